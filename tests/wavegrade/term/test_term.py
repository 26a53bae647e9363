"""Week by week, into one folder. In the toy course, 01 has 6 points for code and 02 has 2; each has 2 for words."""

import csv
import errno
import io
import shutil
import sqlite3

import pytest

from tests.support import toy
from tests.support.toy import save, table, zipped
from tests.support.weeks import HOMEWORKS, ONE, TWO, UNMARKED, WEEK_1, WEEK_2, on, times
from wavegrade.folder import ResultsFolder
from wavegrade.results.gradebook import Gradebook
from wavegrade.results.spreadsheet import as_csv


@pytest.fixture
def first(teacher):
    """a is punctual, and b two days late."""
    teacher.set(WEEK_1)
    download = teacher.download("week-1", {f"{student}/{ONE}.ipynb": teacher.notebook(ONE) for student in "ab"})
    teacher.grade(download, "01", roster=times(a=1, b=3))
    assert teacher.scores() == {("a", "01"): "6", ("b", "01"): "3"}
    return download


@pytest.mark.parametrize("only", [["02"], []], ids=["--only 02", "no --only"])
@pytest.mark.parametrize("again", ["untouched", "unchanged", "absent"])
def test_a_second_week_leaves_the_first_as_it_was(teacher, first, only, again):
    kept = (teacher.out / f"collected/a/toy/{ONE}.ipynb").read_bytes()
    one = {"untouched": teacher.starter(ONE), "unchanged": teacher.notebook(ONE), "absent": None}[again]
    members = {
        f"{s}/{name}.ipynb": text for s in "ab" for name, text in [(ONE, one), (TWO, teacher.notebook(TWO))] if text
    }
    teacher.set(WEEK_2)
    for _ in ("once", "and again after marking"):
        teacher.grade(teacher.download("week-2", members), *only, roster=times(a=10, b=8))
        assert teacher.scores() == {("a", "01"): "6", ("a", "02"): "1", ("b", "01"): "3", ("b", "02"): "2"}
    assert (teacher.out / f"collected/a/toy/{ONE}.ipynb").read_bytes() == kept and not teacher.changes()


def test_the_same_work_keeps_its_first_time_and_new_work_does_not(teacher, first, capsys):
    members = {f"a/{ONE}.ipynb": teacher.notebook(ONE), f"b/new/{ONE}.ipynb": teacher.notebook(ONE, words="Better.")}
    teacher.grade(teacher.download("again", members), "01", roster=times(a=4, b=4))
    teacher.settle("b", "01", "--count", "b/new")
    assert teacher.scores() == {("a", "01"): "6", ("b", "01"): "1.5"}
    (change,) = teacher.changes()
    assert (change["student"], change["before"], change["after"]) == ("b", "3 of 8", "1.5 of 8")
    assert f"b/new/{ONE}.ipynb now counts" in change["why"] and "days late are 3, not 2" in change["why"]
    assert change["why"] in capsys.readouterr().out
    assert teacher.page("review/b.html").count('href="files/') == 2


def test_a_corrected_due_date_moves_its_own_week_and_says_why(teacher, first):
    teacher.set(WEEK_1.replace("03-01", "03-02"))
    teacher.grade(first)
    assert teacher.scores()["b", "01"] == "4.5" and "its due date changed" in teacher.changes()[0]["why"]


def test_an_extension_never_shortens(teacher, first):
    teacher.set(WEEK_2 + "[extensions]\nb = 2030-03-04")
    teacher.grade(teacher.download("week-2", {f"b/{TWO}.ipynb": teacher.notebook(TWO)}), "02", roster=times(b=8))
    assert teacher.scores()["b", "02"] == "2"


def test_homeworks_have_their_own_terms_and_lms_files_and_say_what_is_due(teacher, capsys):
    teacher.set(HOMEWORKS)
    teacher.grade(teacher.download("one", {f"a/{ONE}.ipynb": teacher.notebook(ONE)}), "first", roster=times(a=2))
    second = teacher.download("two", {f"{s}/{TWO}.ipynb": teacher.notebook(TWO) for s in "ab"})
    teacher.grade(second, "02", roster=times(a=9, b=9))
    assert "second has no LMS files until extra/07-cubes is graded" in capsys.readouterr().out
    teacher.grade(second, "second")
    assert teacher.scores() == {
        **{("a", "01"): "4.5", ("a", "02"): "1", ("a", "07"): "0"},
        **{("b", "01"): "0", ("b", "02"): "2", ("b", "07"): "0"},
    }
    for student, lesson in [("a", ONE), ("a", TWO), ("b", TWO)]:
        teacher.mark(student, lesson, 0)
    teacher.grade(second, "second")
    for name, column in {"first": ["8", "4.5"], "second": ["8", "1", "2"], "toy": ["12", "5.5", "2"]}.items():
        assert [row[name] for row in table(teacher.out / f"lms/canvas-{name}.csv")] == column


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (('"07"', '"01"'), "toy/01-scale is in two homeworks"),
        (('"07"', '"42"'), "In the homework 'second': No lesson or assignment is called '42'"),
        (('"first"', '"toy"'), "'toy' is an assignment"),
        (('"01"', '"00"'), "has nothing to grade"),
    ],
)
def test_homeworks_that_do_not_fit_the_course_are_refused(teacher, first, capsys, change, complaint):
    teacher.set(HOMEWORKS.replace(*change))
    teacher.grade(first, status=1)
    assert complaint in capsys.readouterr().err


def test_each_moodle_homework_gets_its_own_participant_numbers(teacher):
    teacher.set(HOMEWORKS.replace(', "07"', "").replace("late_penalty", "# ") + UNMARKED)
    for homework, lesson, number in [("first", ONE, 501), ("second", TWO, 777)]:
        members = {f"Student One_{number}_assignsubmission_file/{lesson}.ipynb": teacher.notebook(lesson)}
        teacher.grade(teacher.download(homework, members), homework)
    assert teacher.scores() == {("501", "01"): "6", ("501", "02"): "2"}
    for name, line in {"first": ("501", "6"), "second": ("777", "2"), "toy": ("777", "8")}.items():
        (row,) = table(teacher.out / f"lms/moodle-{name}.csv")
        assert (row["Identifier"].removeprefix("Participant "), row["Grade"]) == line


def test_marks_follow_the_work_when_two_students_turn_out_to_be_one(teacher):
    for lesson, people in [(ONE, (1, 2)), (TWO, (7, 8))]:
        members = {f"A B_{number}_assignsubmission_file/{lesson}.ipynb": teacher.notebook(lesson) for number in people}
        teacher.grade(download := teacher.download(lesson, members), lesson)
    assert "LOOK: may be the same person as 1 or 2" in teacher.note("7", "02")
    teacher.mark("7", TWO, 1.5, "Good.")
    teacher.set('[same_student]\n7 = "2"\n8 = 1')
    teacher.grade(download, "02")
    assert teacher.scores() == {("1", "01"): "6", ("1", "02"): "2", ("2", "01"): "6", ("2", "02"): "3.5"}
    assert teacher.note("2", "02") == "" and "Good." in teacher.page("feedback/2.html")
    assert sorted(path.stem for path in (teacher.out / "feedback").iterdir()) == ["1", "2"]


def test_a_group_is_marked_once(teacher):
    download = teacher.download("groups", {f"Red_7_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})
    roster = "Identifier,Full name,Group\nParticipant 7,A,Blue\nParticipant 8,B,Red\nParticipant 9,C,Red"
    teacher.grade(download, "01", roster=roster)
    teacher.mark("8", ONE, 2)
    teacher.grade(download, "01", roster=roster)
    assert teacher.scores() == {("7", "01"): "0", ("8", "01"): "8", ("9", "01"): "8"}


def test_a_time_that_is_set_for_one_member_holds_for_the_group(teacher):
    teacher.set("due = 2030-03-01T12:00:00Z\nlate_penalty = 0.5")
    download = teacher.download("groups", {f"{id}/{ONE}.ipynb": teacher.notebook(ONE) for id in "ac"})
    teacher.grade(download, "01", roster="student,team\na,red\nb,red\nc,blue")
    teacher.settle("b", "01", "--handed-in", "2030-03-02 09:00 UTC")
    assert teacher.scores() == {("a", "01"): "3", ("b", "01"): "3", ("c", "01"): "6"}
    teacher.settle("b", "01", "--undo", "--score", "0", status=1)
    teacher.settle("b", "01", "--undo")
    assert set(teacher.scores().values()) == {"6"}


def test_anonymous_canvas_ids_are_said_to_be_unimportable(teacher, capsys):
    teacher.grade(teacher.download("class", {f"anon_a1B_900_{ONE}.ipynb": teacher.notebook(ONE)}))
    assert "Canvas cannot import" in capsys.readouterr().out and "anon_" not in teacher.page("lms/canvas-toy.csv")


def test_a_mark_keeps_its_share_when_the_points_change_and_the_run_says_so(teacher, first, capsys):
    teacher.mark("a", ONE, 2)
    for points, score in [(2, "8"), (1, "7"), (0, "6"), (5, "11")]:
        teacher.set(f"{WEEK_1}[points]\nquestion = {points}")
        teacher.grade(first, "01")
        assert (teacher.scores()["a", "01"], teacher.note("a", "01")) == (score, "")
    assert "question is now worth 1, not 2, and its mark keeps its share (2 became 1)" in capsys.readouterr().out


def test_new_points_leave_a_lesson_that_was_not_asked_for(teacher, first):
    teacher.set(f"{WEEK_2}[points]\nquestion = 5")
    teacher.grade(teacher.download("week-2", {f"a/{TWO}.ipynb": teacher.notebook(TWO)}), "02")
    assert [row["max_score"] for row in table(teacher.out / "grades.csv")] == ["8", "7"] * 2


def test_names_times_and_the_absent_stay_when_the_roster_is_left_out(teacher, first):
    teacher.grade(first, "01", roster="student,name\na,Student A\nc,Student C")
    before = [teacher.page(name) for name in ("grades.csv", "lms/canvas-toy.csv")]
    teacher.grade(first, "01")
    assert [teacher.page(name) for name in ("grades.csv", "lms/canvas-toy.csv")] == before
    assert "Student C,,,c,,0" in before[1] and teacher.scores()["b", "01"] == "3"


def test_the_run_says_which_grades_are_from_earlier_runs(teacher, first, capsys):
    teacher.grade(first, "01", roster="student,name\na,First Holder")
    other = teacher.download("another-class", {f"c/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(other, "01", roster="student,name\na,Someone Else\nc,C")
    assert "from earlier runs, not from this download: a (01), b (01)." in capsys.readouterr().out
    assert "LOOK: an earlier roster gave this id to First Holder" in teacher.note("a", "01")


@pytest.mark.parametrize("name", ["what? #1", "100%41 [a]"])
def test_marks_survive_a_path_that_is_special_in_a_url(teacher, first, name):
    teacher.mark("a", ONE, 2)
    teacher.out = shutil.move(teacher.out, teacher.root / name)
    teacher.grade(first, "01")
    assert teacher.scores()["a", "01"] == "8"


def full_database():
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorname = "SQLITE_FULL"
    return error


@pytest.mark.parametrize(
    ("owner", "step", "error"),
    [
        (Gradebook, "add_notebook", full_database()),
        (ResultsFolder, "write", OSError(errno.ENOSPC, "No space left on device")),
    ],
)
def test_a_full_disk_is_a_message_and_costs_nothing(teacher, first, monkeypatch, capsys, owner, step, error):
    def fail(*arguments, **options):
        raise error

    late = teacher.download("late", {f"c/{ONE}.ipynb": teacher.notebook(ONE)})
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fail)
        teacher.grade(late, "01", status=1)
    assert "Free some space" in capsys.readouterr().err
    teacher.grade(late, "01")
    assert teacher.scores() == {("a", "01"): "6", ("b", "01"): "3", ("c", "01"): "6"}


def test_a_flag_stays_settled_until_other_work_comes(teacher, first):
    untimed = teacher.download("mail", {f"c/{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(untimed, "01")
    assert "LOOK" in teacher.note("c", "01")
    teacher.settle("c", "1")
    teacher.grade(untimed, "01")
    assert "LOOK" not in teacher.note("c", "01") and "Settled: 1" in teacher.page("report.html")
    teacher.settle("c", "01", "--handed-in", on(2))
    assert teacher.scores()["c", "01"] == "4.5"
    teacher.grade(teacher.download("mail", {f"c/{ONE}.ipynb": teacher.notebook(ONE, words="More.")}), "01")
    assert "LOOK: its hand-in time is unknown" in teacher.note("c", "01")


def test_a_lesson_with_no_due_date_is_not_flagged_for_an_unknown_time(teacher):
    teacher.set(HOMEWORKS.replace('["02", "07"]', '["07"]'))
    teacher.grade(teacher.download("mail", {f"c/{TWO}.ipynb": teacher.notebook(TWO)}), "02")
    assert "LOOK" not in teacher.note("c", "02")


def test_a_time_that_is_set_holds_for_all_of_one_canvas_upload(teacher):
    teacher.set(WEEK_1)
    upload = zipped({f"toy/{name}.ipynb": teacher.notebook(name) for name in (ONE, TWO)})
    teacher.grade(teacher.download("class", {"one_LATE_4711_900_toy-submission.zip": upload}))
    assert "LOOK: Canvas calls it late" in teacher.note("4711", "02")
    teacher.settle("4711", "01", "--handed-in", "Mar 3 at 10:00am UTC")
    assert teacher.scores() == {("4711", "01"): "3", ("4711", "02"): "1"} and "LOOK" not in teacher.note("4711", "02")


def test_a_student_who_sent_only_a_pdf_has_a_link_and_can_be_given_a_score(teacher, first, capsys):
    download = teacher.download("more", {f"a/{ONE}.ipynb": teacher.notebook(ONE), "c/my work.pdf": "%PDF"})
    teacher.grade(download, "01")
    assert f'href="review/c.html#{ONE}"' in teacher.page("report.html")
    assert "my%20work.pdf" in teacher.page("review/c.html")
    assert next(teacher.out.glob("review/files/*/my work.pdf")).read_text() == "%PDF"
    teacher.settle("c", "01", "--score", "9", status=1)
    assert "from 0 to 8" in capsys.readouterr().err
    teacher.settle("c", "01", "--score", "5,5", "--comment", "Send the *notebook* next time.")
    teacher.grade(download, "01")
    assert teacher.scores()["c", "01"] == "5.5" and "LOOK" not in teacher.note("c", "01")
    assert "<em>notebook</em>" in teacher.page("feedback/c.html")
    teacher.settle("c", "01", "--undo")
    assert teacher.scores()["c", "01"] == "0" and "LOOK" in teacher.note("c", "01")


def test_feedback_shows_the_students_work_and_none_of_our_suspicions(teacher):
    notebook = teacher.notebook(ONE, words="1000*1000*2000 < 3e9").replace("2 * x", "2 * x  # BEGIN SOLUTION")
    teacher.grade(download := teacher.download("class", {f"a/{ONE}.ipynb": notebook}))
    teacher.mark("a", ONE, 2, "**Well** done.", extra=0.5)
    teacher.grade(download)
    page = teacher.page("feedback/a.html")
    for shown in ("return -x", "what Scaling is for", "1000*1000*2000 &lt; 3e9", "<strong>Well", "0.5 extra credit"):
        assert shown in page
    assert "only the instructor" not in page and "model answer" not in page.lower()
    assert "only the instructor" in teacher.page("review/a.html")


def test_a_task_cell_waits_for_its_mark(teacher, monkeypatch, capsys):
    book = toy.read(path := teacher.course / f"source/toy/{TWO}.ipynb")
    book.cells.append(toy.cell("sketch", "Draw it.", markdown=True, task=True, locked=True, points=3))
    toy.write(path, book)
    monkeypatch.setattr("tests.support.teacher._generated", {})
    teacher.grade(teacher.download("class", {f"a/{TWO}.ipynb": teacher.notebook(TWO)}), "02")
    assert "until marked: 2" in capsys.readouterr().out


@pytest.mark.parametrize("text", ["=1+1", " -1", "a;=1+1", "a;\n@b"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_field_starts_a_formula_whichever_delimiter_a_spreadsheet_expects(text, delimiter):
    fields = [field for line in csv.reader(io.StringIO(as_csv([["x", text]])), delimiter=delimiter) for field in line]
    assert not any(field.lstrip().startswith(tuple("=+-@")) for field in fields)


def test_a_folder_whose_facts_are_lost_is_not_taken_for_a_new_one(teacher, first, capsys):
    save(teacher.out / ".wavegrade/term.json", "{")
    teacher.grade(first, status=1)
    assert "Restore a copy" in capsys.readouterr().err
