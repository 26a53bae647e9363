"""Whose each file is, and which notebook counts. Nothing is run here."""

import io
import os
import tarfile
import unicodedata
import zipfile

import pytest

from tests.support.toy import ROOT, as_bytes, files, read, save, solved, zipped
from wavecheck.grading.cells import read_notebook
from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.limits import Limits
from wavecheck.grading.notes import joined
from wavecheck.grading.recognise import Recogniser
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.intake.download import read_download
from wavegrade.intake.enrol import enrol
from wavegrade.intake.roster import read_roster
from wavegrade.settings import Settings
from wavegrade.term.facts import Term
from wavegrade.term.latest_attempt import latest_attempt
from wavegrade.term.students import students_of

SCALE, ROOTS = LessonKey("toy/01-scale"), LessonKey("toy/02-roots")


@pytest.fixture
def scale(lessons):
    return solved(lessons["01-scale"]).text()


@pytest.fixture
def roots(lessons):
    return solved(lessons["02-roots"]).text()


@pytest.fixture
def term():
    return Term()


@pytest.fixture
def take(tmp_path, lessons, term):
    """Collect these files, as a folder or a zip. Returns what counts by student and lesson, and the files left."""

    def take(members, as_zip=False, roster="", asked=(SCALE, ROOTS)):
        source = save(tmp_path / "class.zip", zipped(members)) if as_zip else tmp_path / "class"
        for name, content in {} if as_zip else members.items():
            save(source / name, content)
        listed = read_roster(save(tmp_path / "roster.csv", roster)) if roster else {}
        term.runs += 1
        with (folder := ResultsFolder(tmp_path / "out")).locked():
            settings = Settings(limits=Limits(file_mb=1))
            seen = read_download(source, folder.scratch, list(lessons.values()), settings, {*listed, *term.accounts})
            intake = enrol(term, folder, seen, listed, asked, 0.01)
        return counts(term), {leftover.path: leftover.reason for leftover in intake.ungraded_files}

    return take


def counts(term):
    found = {}
    for student in students_of(term):
        theirs = [each for each in term.hand_ins if term.accounts[each.account] in student.accounts]
        found[student.id] = {
            key: latest_attempt([each for each in theirs if each.lesson == key])
            for key in sorted({e.lesson for e in theirs})
        }
    return found


def lessons_of(work):
    return {student: list(theirs) for student, theirs in work.items()}


def tarred(members, modified=0):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.pax_headers = len(as_bytes(content)), {"mtime": str(modified)}
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return data.getvalue()


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("path", "student", "lms"),
    [
        ("student-01/01-scale.ipynb", "student-01", ""),
        ("student-01/toy/01-scale.ipynb", "student-01", ""),
        ("student-01/my-work/toy/01-scale.ipynb", "student-01", ""),
        ("submitted/student-01/toy/01-scale.ipynb", "student-01", ""),
        ("Sheet 3/Abgaben/student-01/01-scale.ipynb", "student-01", ""),
        ("inbound/student-01+toy+2030-03-01 10:00:00.000000 UTC+abc/01-scale.ipynb", "student-01", ""),
        ("onestudent_4711_900_01-scale.ipynb", "4711", "canvas"),
        ("önestudent_LATE_4711_900_01-scale-2.ipynb", "4711", "canvas"),
        ("छात्रएक_4711_900_01-scale.ipynb", "4711", "canvas"),
        ("student01_4711_900_01-scale.ipynb", "4711", "canvas"),
        ("01student_4711_900_01-scale.ipynb", "4711", "canvas"),
        ("one_2030_900_01-scale.ipynb", "2030", "canvas"),
        ("one_201111_9000_01-scale.ipynb", "201111", "canvas"),
        ("team_3_LATE_103_9003_01-scale.ipynb", "103", "canvas"),
        ("anon_a1B2c_900_01-scale.ipynb", "anon_a1B2c", "anonymous"),
        ("LATE_anon_12345_900_01-scale.ipynb", "anon_12345", "anonymous"),
        ("Student One_4711_assignsubmission_file/01-scale.ipynb", "4711", "moodle"),
        ("Student One_4711_assignsubmission_file_/01-scale.ipynb", "4711", "moodle"),
        ("Student One_4711_assignsubmission_file_01-scale.ipynb", "4711", "moodle"),
    ],
)
def test_each_layout_says_whose_a_notebook_is(take, term, scale, path, student, lms, as_zip):
    work, leftovers = take({path: scale}, as_zip)
    assert lessons_of(work) == {student: [SCALE]} and not leftovers
    assert term.accounts[student].lms == lms and not work[student][SCALE].notes


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("top", ["Sheet 3/Abgaben", "Sheet 3/Submissions", "Course/Blatt 3/Einreichungen", "week-1"])
def test_folders_above_the_students_are_nobodys(take, scale, top, as_zip):
    members = {f"{top}/{student}/01-scale.ipynb": scale for student in ("a", "b")}
    work, _ = take(members | {f"{top.partition('/')[0]}/list.xlsx": "x"}, as_zip)
    assert list(work) == ["a", "b"]


@pytest.mark.parametrize(
    ("folders", "roster", "students"),
    [
        ("hw1/V00811111 hw1/V00822222", "", "V00811111 V00822222"),
        ("SectionA_1/a SectionA_1/b Section-B/c Section-B/d", "student\na\nb", "a b c d"),
        ("a/draft a/final b", "", "a b"),
    ],
)
def test_sections_are_told_from_a_students_own_folders(take, scale, folders, roster, students):
    work, _ = take({f"{folder}/01-scale.ipynb": scale for folder in folders.split()}, True, roster)
    assert list(work) == students.split()


def test_a_folder_that_may_hold_several_students_is_flagged(take, scale):
    work, _ = take({f"{folder}/01-scale.ipynb": scale for folder in ("Monday/a", "Monday/b", "c")})
    assert "LOOK: Monday holds a, b" in joined(work["Monday"][SCALE].notes)


@pytest.mark.parametrize("inner", ["2+toy+2030-03-01 10:00:00.0 UTC", "Two_2_assignsubmission_file"])
@pytest.mark.parametrize("layout", ["{}.zip", "one_{0}_90{0}_toy.zip", "One_{}_assignsubmission_file/toy.zip"])
def test_a_name_inside_a_students_own_zip_does_not_say_whose_it_is(take, scale, roots, layout, inner):
    members = {layout.format(number): zipped({"01-scale.ipynb": scale}) for number in (2, 3)}
    work, _ = take({layout.format(1): zipped({f"{inner}/02-roots.ipynb": roots}), **members}, True)
    assert lessons_of(work) == {"1": [ROOTS], "2": [SCALE], "3": [SCALE]}


def test_a_moodle_folder_among_plain_ones_is_still_its_participants(take, scale):
    work, _ = take({f"{folder}/01-scale.ipynb": scale for folder in ("a", "b", "One_1_assignsubmission_file")}, True)
    assert list(work) == ["1", "a", "b"]


def test_one_zip_with_numbers_in_its_name_does_not_make_a_class_canvass(take, scale):
    names = ["a", "b", "c_20301234_1_final"]
    assert list(take({f"{name}.zip": zipped({"01-scale.ipynb": scale}) for name in names})[0]) == names


@pytest.mark.parametrize("date", ["2030_03_01", "2030_12_25", "25_12_2030", "20301225_1200_final", "4711_12_sheet"])
def test_zips_that_only_look_like_canvass_are_a_student_each(take, scale, date):
    work, _ = take({f"{who}_{date}.zip": zipped({"01-scale.ipynb": scale}) for who in ("first", "second")})
    assert list(work) == [f"first_{date}", f"second_{date}"]


def test_a_canvas_name_with_two_readings_is_settled_by_the_class_or_the_roster_or_is_flagged(take, term, scale):
    name = "team_3_103_9003_01-scale.ipynb"
    work, _ = take({name: scale, "two_7_9004_12_scale.ipynb": scale, "one_104_9001_01-scale.ipynb": scale}, True)
    assert list(work) == ["103", "104", "7"] and not work["103"][SCALE].notes
    term.__init__()
    assert list(take({name: scale}, True, "Student,ID\nTeam,3")[0]) == ["3"]
    term.__init__()
    assert "could also mean Canvas's user 3" in joined(take({name: scale}, True)[0]["103"][SCALE].notes)


def test_an_accent_spelled_as_macos_does_makes_no_second_student_and_long_ids_stay_apart(take, scale, roots):
    take({"élève/01-scale.ipynb": scale}, True)
    long = {f"{'x' * 130}{end}/01-scale.ipynb": scale for end in "ab"}
    work, _ = take({unicodedata.normalize("NFD", "élève/02-roots.ipynb"): roots, **long}, True)
    assert len(work) == 3 and list(work["élève"]) == [SCALE, ROOTS]


@pytest.mark.parametrize(
    "path",
    [
        *("one_4711_900_toy-submission.zip", "One_4711_assignsubmission_file/toy-submission.zip", "4711.zip"),
        *("4711/a.zip", "4711.tar.gz", "4711/work.tgz", "one_4711_900_work.tar-1.gz"),
    ],
)
def test_a_students_archive_is_opened_inside_the_class_zip(take, scale, roots, path):
    pack = zipped if path.endswith(".zip") else tarred
    work, leftovers = take({path: pack({f"{SCALE}.ipynb": scale, f"{ROOTS}.ipynb": roots})}, as_zip=True)
    assert lessons_of(work) == {"4711": [SCALE, ROOTS]} and not leftovers


def test_a_tar_whose_time_is_no_number_does_not_stop_the_class(take, scale):
    assert lessons_of(take({"s.tgz": tarred({"01-scale.ipynb": scale}, "nan")})[0]) == {"s": [SCALE]}


def test_a_course_with_only_one_of_our_lessons_takes_no_other_for_it():
    paths = [path for path in ROOT.glob("notebooks/*/*.ipynb") if not path.name.startswith("00")]
    readings = {path: read_notebook(path.read_bytes()) for path in paths}
    for path in paths:
        recognise = Recogniser({f"course/{path.stem}": read(path)})
        taken = [each for each in paths if recognise("work.ipynb", readings[each])]
        assert taken == [path]


def test_cells_outrank_the_file_name(take, scale, roots):
    work = take({"s/01-scale.ipynb": roots, "s/final.ipynb.txt": scale})[0]["s"]
    assert (work[ROOTS].hand_in.origin, work[SCALE].hand_in.origin) == ("s/01-scale.ipynb", "s/final.ipynb.txt")
    assert "renamed to final.ipynb.txt" in joined(work[SCALE].notes)


@pytest.mark.parametrize(
    ("loser", "winner", "note"),
    [
        ("s+toy+2030-03-01 09:00:00.0 UTC/01-scale.ipynb", "s+toy+2030-03-02 08:00:00.0 UTC/01-scale.ipynb", "2 diff"),
        ("s_1_99_01-scale.ipynb", "s_1_100_01-scale.ipynb", "LOOK"),
        ("s_1_99_01-scale.ipynb", "s_1_100_01-scale-Copy1.ipynb", "LOOK"),
        ("s/01-scale.ipynb", "s/01-scale (1).ipynb", "LOOK"),
        ("s/attempt 9/01-scale.ipynb", "s/attempt 10/01-scale.ipynb", "LOOK"),
        ("s/previous/01-scale-1.ipynb", "s/toy/01-scale.ipynb", ""),
        ("s/previous/01-scale-1.ipynb", "s/01-scale.ipynb", ""),
        ("s/backup/01-scale-2.ipynb", "s/01-scale.ipynb", "LOOK"),
        ("s/01-scale-Copy1.ipynb", "s/01-scale.ipynb", "LOOK"),
    ],
)
def test_the_latest_attempt_counts(take, scale, loser, winner, note):
    work, _ = take({winner: scale.replace("2 * x", "x + x"), loser: scale}, as_zip=True)
    ((counted,),) = [theirs.values() for theirs in work.values()]
    said = joined(counted.notes)
    assert counted.hand_in.origin == winner
    assert note in said and ("LOOK" in said) == (note == "LOOK") and bool(said) == bool(note)


def test_with_no_stated_time_the_file_saved_last_counts(take, scale, tmp_path):
    os.utime(save(tmp_path / "class/s/01-scale (1).ipynb", scale.replace("2 * x", "x + x")), (1e9, 1e9))
    assert take({"s/01-scale.ipynb": scale})[0]["s"][SCALE].hand_in.origin == "s/01-scale.ipynb"


def test_an_older_download_does_not_replace_a_newer_upload(take, scale):
    take({"s_1_5950_01-scale.ipynb": scale}, True)
    work, _ = take({"s_1_5001_01-scale.ipynb": scale.replace("2 * x", "x")}, True)
    assert work["1"][SCALE].hand_in.upload == 5950
    assert "2 different" in (said := joined(work["1"][SCALE].notes)) and "LOOK" not in said


def test_a_broken_file_is_flagged_though_it_was_attached_before_a_whole_one(take, scale):
    work, _ = take({"s_1_99_01-scale.ipynb": scale[:200], "s_1_100_01-scale-Copy1.ipynb": scale}, True)
    assert "LOOK: s_1_99_01-scale.ipynb is incomplete" in joined(work["1"][SCALE].notes)


def test_a_broken_upload_does_not_replace_a_whole_notebook(take, scale, tmp_path):
    take({"s/01-scale.ipynb": scale})
    counted = take({"s/01-scale.ipynb": scale[:200]})[0]["s"][SCALE]
    assert ResultsFolder(tmp_path / "out").read_stored(counted.hand_in.file).decode() == scale
    assert "LOOK: s/01-scale.ipynb is incomplete" in joined(counted.notes)


@pytest.mark.parametrize("base", ["", '||||||| base\n   "execution_count": 1,\n'])
def test_git_conflict_markers_are_damage_only_where_the_cells_differ(take, scale, base):
    line = '   "execution_count": null,\n'
    harmless = scale.replace(line, f"<<<<<<< HEAD\n{line}{base}=======\n{line.replace('null', '3')}>>>>>>> main\n")
    source = next(each for each in scale.splitlines(True) if "2 * x" in each)
    real = scale.replace(source, f"<<<<<<< HEAD\n{source}=======\n{source.replace('2 *', '3 *')}>>>>>>> main\n")
    work, _ = take({"a/01-scale.ipynb": scale, "b/01-scale.ipynb": harmless, "c/01-scale.ipynb": real})
    assert harmless != scale and len({work[each][SCALE].hand_in.digest for each in "abc"}) == 1
    assert not work["b"][SCALE].notes and "damaged" in joined(work["c"][SCALE].notes)


@pytest.mark.parametrize(
    ("notebook", "helper"),
    [
        ("s/toy/01-scale.ipynb", "s/toy/mytools.py"),
        ("s_1_900_01-scale.ipynb", "s_1_901_mytools-1.py"),
        ("S_1_assignsubmission_file_01-scale.ipynb", "S_1_assignsubmission_file_mytools.py"),
    ],
)
def test_a_helper_beside_the_notebook_goes_with_it_in_each_layout(take, scale, notebook, helper):
    work, leftovers = take({notebook: scale.replace("return 2 * x", "import mytools"), helper: "x = 1"})
    assert "mytools.py" in next(iter(work.values()))[SCALE].hand_in.beside and not leftovers


def test_files_beside_a_notebook_stop_at_the_limit_and_the_mentioned_come_first(take, scale):
    members = {"s/a.txt": "a" * 6000, "s/data/z.gb": "z" * 7000, "s/other/b.txt": "b", "s/c.txt": "c"}
    counted = take({"s/01-scale.ipynb": scale.replace("2 * x", "open('data/z.gb')"), **members})[0]["s"][SCALE]
    assert sorted(counted.hand_in.beside) == ["c.txt", "data/z.gb"] and "a.txt is past the" in joined(counted.notes)


def test_every_other_file_is_listed_and_none_is_changed(take, scale, tmp_path):
    members = {
        "s/01-scale.ipynb": scale,
        "s/essay.pdf": "%PDF",
        "s/other.ipynb": '{"cells": [{"cell_type": "code", "source": "1"}]}',
        "s/broken.zip": b"PK\3\4 and no more",
        "s/broken.tar.gz": b"\x1f\x8b and no more",
        "nobody.ipynb": scale,
    }
    _, leftovers = take(members)
    assert sorted(leftovers) == sorted(members.keys() - {"s/01-scale.ipynb"})
    assert "does not say whose" in leftovers["nobody.ipynb"]
    assert files(tmp_path / "class") == {name: as_bytes(content) for name, content in members.items()}


def test_paths_that_leave_the_folder_and_sizes_past_the_limit_are_refused(take, scale, roots, tmp_path):
    link = zipfile.ZipInfo("s/link.ipynb")
    link.external_attr = 0o120777 << 16
    members = {
        "s/01-scale.ipynb": scale,
        "s/../../02-roots.ipynb": roots,
        f"{tmp_path}/02-roots.ipynb": roots,
        "s/out.tgz": tarred({"../02-roots.ipynb": roots}),
        link: "01-scale.ipynb",
        "s/big.ipynb": roots + " " * 2**20,
        "s/many.zip": zipped({f"{number}.txt": " " * 2**20 for number in range(5)}),
        "s/many.tgz": tarred({"a.txt": " " * 5 * 2**20, "02-roots.ipynb": roots}),
        "s/deep.zip": zipped({"a.zip": zipped({"b.zip": zipped({"02-roots.ipynb": roots})})}),
    }
    work, leftovers = take(members, as_zip=True)
    assert lessons_of(work) == {"s": [SCALE]}
    reasons = "\n".join(leftovers.values())
    assert reasons.count("its path leaves the folder") == 3 and reasons.count("unpacks to more than 4 MB") == 2
    for reason in ("a link", "larger than the limit of 1 MB", "a zip inside 3 others"):
        assert reason in reasons
    assert sorted(path.name for path in tmp_path.iterdir()) == ["class.zip", "out"]


def test_a_link_to_a_classmates_work_is_not_followed(take, scale, tmp_path):
    (tmp_path / "class/t").mkdir(parents=True)
    (tmp_path / "class/t/01-scale.ipynb").symlink_to("../s/01-scale.ipynb")
    work, leftovers = take({"s/01-scale.ipynb": scale})
    assert not work["t"] and "a link" in leftovers["t/01-scale.ipynb"]


def test_a_folder_with_no_notebook_is_refused(take):
    with pytest.raises(Refusal, match=r"(?s)No student's notebook.*s/essay\.pdf"):
        take({"s/essay.pdf": "%PDF"})


def test_a_timestamp_that_cannot_be_read_is_flagged_and_the_students_own_does_not_count(take, scale):
    members = {
        "a/timestamp.txt": "2030-03-02 03:00:00 XYZT",
        "b/timestamp.txt": "2030-03-02 03:00:00 -0500",
        "b/toy/timestamp.txt": "2030-01-01 00:00:00 UTC",
    }
    work, leftovers = take(members | {"a/01-scale.ipynb": scale, "b/toy/01-scale.ipynb": scale})
    assert work["a"][SCALE].time is None and "LOOK: its hand-in time" in joined(work["a"][SCALE].notes)
    assert "XYZT is no one time zone" in leftovers["a/timestamp.txt"]
    assert work["b"][SCALE].time.isoformat() == "2030-03-02T08:00:00+00:00"


def test_a_timestamp_that_was_uploaded_to_moodle_is_the_students_own(take, scale):
    members = {"01-scale.ipynb": scale, "timestamp.txt": "2030-01-01 00:00:00 UTC"}
    work, _ = take({f"One_1_assignsubmission_file/{name}": content for name, content in members.items()}, True)
    assert work["1"][SCALE].time is None


def moodle(notebook, name, **people):
    return {f"{who}_{number[1:]}_assignsubmission_file/{name}.ipynb": notebook for number, who in people.items()}


def worksheet(*lines, header="Identifier,Full name,Email address"):
    return "\n".join([header, *(f"Participant {line}" for line in lines)])


def test_moodles_new_number_is_the_same_person_and_a_reused_one_is_not(take, scale, roots):
    take(moodle(scale, "01-scale", p501="Student One", p502="Student Two"), True)
    work, _ = take(moodle(roots, "02-roots", p777="Student One", p501="Student Three"), True)
    assert lessons_of(work) == {"501": [SCALE, ROOTS], "502": [SCALE], "501-2": [ROOTS]}


def test_namesakes_stay_apart_and_flagged_until_worksheets_or_the_settings_tell_them_apart(take, term, scale, roots):
    first, second = moodle(scale, "01-scale", p1="A B", p2="A B"), moodle(roots, "02-roots", p7="A B", p8="A B")
    assert list(take(first, True)[0]) == ["1", "2"] and not any(each.doubts for each in students_of(term))
    assert list(take(second, True)[0]) == ["1", "2", "7", "8"]
    assert [each.doubts for each in students_of(term)] == [["7", "8"], ["7", "8"], ["1", "2"], ["1", "2"]]

    term.same_student = {"7": "1", "8": "2"}
    assert counts(term)["1"][ROOTS].hand_in.account == "7"
    term.same_student = {}
    take(first, True, worksheet("1,A B,x@example.org", "2,A B,y@example.org"))
    work, _ = take(second, True, worksheet("7,A B,Y@example.org", "8,A B,x@example.org"))
    assert {student: theirs[ROOTS].hand_in.account for student, theirs in work.items()} == {"1": "8", "2": "7"}
    assert not any(each.doubts for each in students_of(term))


def test_the_settings_may_join_an_id_to_an_address(take, term, scale):
    term.same_student = {"b": "A@example.org"}
    assert list(take({"b/01-scale.ipynb": scale}, True, "student,email\na,a@example.org")[0]) == ["b"]


@pytest.mark.parametrize("again", [("first", [SCALE, ROOTS]), ("second", [SCALE])])
def test_grading_a_moodle_download_again_leaves_each_lesson_in_its_assignment(take, term, scale, roots, again):
    """Students who are ahead, and those who send last week's lesson again, put both lessons in both downloads."""
    downloads = {
        name: moodle(scale, "01-scale", **people) | moodle(roots, "02-roots", **people)
        for name, people in [("first", {"p1": "A"}), ("second", {"p7": "A"})]
    }
    for name, asked in [("first", [SCALE, ROOTS]), ("second", [SCALE, ROOTS]), again]:
        take(downloads[name], True, asked=asked)
    assert term.moodle == {SCALE: 1, ROOTS: 2}


def test_a_lone_namesake_in_a_second_download_of_one_lesson_is_not_taken_for_the_first(take, term, scale):
    take(moodle(scale, "01-scale", p1="A B", p3="C D"), True)
    assert list(take(moodle(scale, "01-scale", p2="A B"), True)[0]) == ["1", "2", "3"]
    assert students_of(term)[0].doubts == ["2"]


def test_an_address_joins_a_changed_name_and_a_shared_one_joins_nobody(take, scale, roots):
    shared = ["2,C,none@example.org", "3,D,none@example.org"]
    take(moodle(scale, "01-scale", p1="Old Name"), True, worksheet("1,Old Name,a@example.org", *shared))
    work, _ = take(moodle(roots, "02-roots", p7="New"), True, worksheet("7,New,a@example.org", "8,E,none@example.org"))
    assert lessons_of(work) == {"1": [SCALE, ROOTS], "2": [], "3": [], "8": []}


def test_a_login_joins_a_folder_to_its_canvas_id_and_an_upload_an_anonymous_id(take, scale, roots):
    take({"s01/01-scale.ipynb": scale}, True)
    take({"anon_aB3_901_02-roots.ipynb": roots}, True)
    work, _ = take({"one_4711_901_02-roots.ipynb": roots}, True, "Student,ID,SIS Login ID\nOne,4711,s01")
    assert lessons_of(work) == {"s01": [SCALE, ROOTS]}


def test_another_assignments_worksheet_is_refused(take, scale):
    with pytest.raises(Refusal, match="worksheet of the same assignment"):
        take(moodle(scale, "01-scale", p777="One"), True, worksheet("501,One,"))


@pytest.mark.parametrize("group", ["Group A", "The Aligners"])
def test_a_moodle_groups_work_is_its_members_and_not_the_participants_with_its_number(take, scale, group):
    lines = ["7,Student Seven,Group B", f"8,Student Eight,{group}", f"9,Student Nine,{group}"]
    work, _ = take(moodle(scale, "01-scale", p7=group), True, worksheet(*lines, header="Identifier,Full name,Group"))
    assert lessons_of(work) == {"7": [], "8": [SCALE], "9": [SCALE]}


@pytest.mark.parametrize(("group", "roster"), [("Group A", ""), ("The Aligners", worksheet("7,Student Seven,"))])
def test_a_group_whose_members_are_unknown_gets_a_message(take, scale, group, roster):
    work, leftovers = take(moodle(scale, "01-scale", p7=group), True, roster)
    assert not any(work.values()) and "Group column" in next(iter(leftovers.values()))


@pytest.mark.parametrize("course", ["", "cs101/"])
def test_what_an_exchange_handed_out_needs_no_look(tmp_path, lessons, scale, course):
    handed_in = "inbound/student-01+toy+2030-03-01 10:00:00.000000 UTC+abc/01-scale.ipynb"
    files = {handed_in: scale, "outbound/toy/01-scale.ipynb": scale, "feedback/0f.html": "<p>", "stray.ipynb": scale}
    source = save(tmp_path / "exchange.zip", zipped({course + name: data for name, data in files.items()}))
    seen = read_download(source, tmp_path, list(lessons.values()), Settings(), ())
    assert [file.parts[-1] for file in seen if file.look] == ["stray.ipynb"]
    assert [file.owner.student for file in seen if file.owner] == ["student-01"]
