"""An import file holds only finished grades, and never one that the LMS has from someone else."""

import os

import pytest

from tests.support.toy import save, table
from tests.support.weeks import ONE, TWO, UNMARKED, WEEKS, on
from wavegrade.cli import main


def export(*lines, columns="first (71),second (72)"):
    """Canvas's gradebook export."""
    top = [f"Student,ID,SIS Login ID,Section,{columns},Current Score", "    Points Possible,,,,8.00,4.00,(read only)"]
    return "\n".join([*top, *(f'"{name}, Student",{id},s{id},A,{grades},0' for name, id, grades in lines)])


def worksheet(*lines):
    header = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)"
    rows = (
        f'Participant {id},Student {name},{name}@example.org,{status},"{grade}",8.00,{on(1)}'
        for name, id, status, grade in lines
    )
    return "\n".join([header, *rows])


@pytest.fixture
def canvas(teacher):
    teacher.set(WEEKS + UNMARKED)
    return teacher.download("one", {f"onestudent_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})


@pytest.fixture
def moodle(teacher):
    teacher.set(WEEKS + UNMARKED)
    return teacher.download("one", {f"Student One_501_assignsubmission_file/{ONE}.ipynb": teacher.notebook(ONE)})


@pytest.mark.parametrize("shown", ["EX", "5.5", '"5,50"', "B+", "complete"])
@pytest.mark.parametrize(("name", "id"), [("One", "101"), ("Two", "102")], ids=["with work", "with none"])
def test_one_who_is_excused_or_was_graded_by_hand_is_left_as_they_are(teacher, canvas, capsys, shown, name, id):
    lines = [(n, i, f"{shown if i == id else ''},") for n, i in [("One", "101"), ("Two", "102"), ("Three", "103")]]
    teacher.grade(canvas, "first", roster=export(*lines))
    expected = {each: grade for each, grade in {"101": "6", "102": "0", "103": "0"}.items() if each != id}
    assert teacher.imported("canvas-first") == teacher.imported("canvas-toy") == expected
    reason = "shows them as excused" if shown == "EX" else "has a grade that Wavefronts did not write"
    assert f"Canvas {reason}: {name}, Student ({id})" in capsys.readouterr().out
    assert reason in teacher.page("report.html") and ">LMS</a>" in teacher.page("report.html")
    assert "0 of 0 points" in (page := teacher.page(f"feedback/{id}.html")) and "not in the total above" in page
    teacher.grade(canvas, "first")
    assert teacher.imported("canvas-first") == expected


def test_a_grade_that_we_wrote_is_ours_to_change_until_the_lms_has_shown_a_later_one(teacher, canvas):
    teacher.grade(canvas, "first", roster=export(("One", 101, ","), ("Two", 102, ",")))
    late = teacher.download("late", {f"twostudent_102_9002_{ONE}.ipynb": teacher.notebook(ONE)})
    for shown, grade in [("0.00", "5"), ("5.00", "5"), ("0.00", None), ("", "5")]:
        teacher.grade(late, "first", roster=export(("One", 101, "6.00,"), ("Two", 102, f"{shown},")))
        teacher.settle("102", "01", "--score", "5")
        assert teacher.imported("canvas-first").get("102") == grade


def test_next_weeks_export_tells_of_an_excuse_and_an_older_one_does_not_take_it_back(teacher, canvas):
    old = save(teacher.root / "old.csv", export(("One", 101, ","), ("Two", 102, ",")))
    os.utime(old, (1e9, 1e9))
    again = ["grade", *map(str, [canvas, "--roster", old, "--out", teacher.out, "--course", teacher.course])]
    assert main(again) == 0
    second = teacher.download("two", {f"onestudent_101_9101_{TWO}.ipynb": teacher.notebook(TWO)})
    teacher.grade(second, "second", roster=export(("One", 101, "6.00,"), ("Two", 102, "EX,")))
    assert main(again) == 0
    assert teacher.imported("canvas-first") == {"101": "6"} and teacher.imported("canvas-toy") == {"101": "8"}
    assert teacher.imported("canvas-second") == {"101": "2", "102": "0"}


def test_canvass_own_title_is_used_and_an_unknown_one_gives_no_zero(teacher, canvas, capsys):
    lines = ("One", 101, ","), ("Two", 102, "EX,")
    teacher.grade(canvas, "first", roster=export(*lines, columns="Homework 1 (71),Essay (72)"))
    assert teacher.imported("canvas-first") == {"101": "6"}
    assert "Canvas has no assignment called first" in capsys.readouterr().out
    teacher.grade(canvas, "first", roster=export(*lines, columns="FIRST! (71),Essay (72)"))
    assert table(teacher.out / "lms/canvas-first.csv")[1]["FIRST! (71)"] == "6"
    assert "shows them as excused" in capsys.readouterr().out


def test_an_unmarked_answer_or_an_open_flag_waits_and_the_run_says_for_what(teacher, capsys):
    teacher.set(WEEKS)
    members = {f"onestudent_101_9001_{ONE}.ipynb": teacher.notebook(ONE), "twostudent_102_9002_essay.pdf": "%PDF"}
    download = teacher.download("one", members)
    teacher.grade(download, "first", roster=export(("One", 101, ","), ("Two", 102, ","), ("Three", 103, ",")))
    assert teacher.imported("canvas-first") == teacher.imported("moodle-first") == {"103": "0"}
    said = capsys.readouterr().out
    assert "Left out of the import files of first: 2 of 3 students." in said and "question = 0" in said
    assert "not marked: One, Student (101)" in said and "needs a look: Two, Student (102)" in said
    teacher.mark("101", ONE, 1.5)
    teacher.settle("102", "01", "--score", "3")
    assert teacher.imported("canvas-first") == {"101": "7.5", "102": "3", "103": "0"}


def test_an_instructor_who_marks_no_written_answer_says_so_once(teacher, canvas, capsys):
    teacher.grade(canvas, "first")
    assert teacher.imported("canvas-first") == {"101": "6"} and "until marked" not in capsys.readouterr().out
    assert "to be marked" not in teacher.page("feedback/101.html")


@pytest.mark.parametrize(
    "roster", [export(("One", 101, ","), ("Test", 999, ",")).replace("Test, Student", "Student, Test"), None]
)
def test_canvass_test_student_is_not_a_student(teacher, roster):
    teacher.set(WEEKS + UNMARKED)
    members = {f"{who}_{ONE}.ipynb": teacher.notebook(ONE) for who in ("onestudent_101_9001", "studenttest_999_9002")}
    teacher.grade(teacher.download("one", members), "first", roster=roster)
    assert teacher.scores() == {("101", "01"): "6"} and teacher.imported("canvas-first") == {"101": "6"}
    assert "test student is not a student" in teacher.page("report.html")


def test_a_moodle_draft_is_flagged_until_it_is_submitted(teacher, moodle):
    teacher.grade(moodle, "first", roster=worksheet(("One", 501, "Draft (not submitted) - 2 days overdue", "")))
    teacher.grade(moodle, "first")
    assert "LOOK: Moodle has it as a draft" in teacher.note("501", "01") and not teacher.imported("moodle-first")
    teacher.grade(moodle, "first", roster=worksheet(("One", 501, "Submitted for grading", "")))
    assert teacher.imported("moodle-first") == {"501": "6"}


def test_a_grade_typed_into_moodle_stays_though_it_equals_another_weeks(teacher, moodle):
    teacher.grade(moodle, "first", roster=worksheet(("One", 501, "", ""), ("Two", 502, "", "5,50")))
    first = teacher.page("lms/moodle-first.csv")
    assert teacher.imported("moodle-first") == {"501": "6"}
    second = teacher.download("two", {f"Student Two_702_assignsubmission_file/{TWO}.ipynb": teacher.notebook(TWO)})
    teacher.grade(second, "second", roster=worksheet(("One", 701, "", "6.00"), ("Two", 702, "", "")))
    assert teacher.imported("moodle-second") == {"702": "2"} and teacher.imported("moodle-toy") == {}
    assert teacher.page("lms/moodle-first.csv") == first


def test_one_who_was_not_on_that_weeks_roster_gets_no_zero_for_it(teacher, canvas):
    teacher.grade(canvas, "first", roster=export(("One", 101, ","), ("Two", 102, ",")))
    second = teacher.download("two", {f"onestudent_101_9101_{TWO}.ipynb": teacher.notebook(TWO)})
    teacher.grade(second, "second", roster=export(("One", 101, ","), ("Three", 103, ",")))
    assert teacher.imported("canvas-first") == {"101": "6", "102": "0"}
    assert teacher.imported("canvas-second") == {"101": "2", "103": "0"}


def test_an_import_file_that_cannot_be_brought_up_to_date_is_removed(teacher, canvas, monkeypatch):
    teacher.grade(canvas, "first")
    rename = os.replace

    def full_for_imports(source, target):
        if "lms" in target.parts:
            raise OSError(28, "No space left on device")
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full_for_imports)
        teacher.settle("101", "01", "--score", "1", status=1)
    assert not any((teacher.out / "lms").iterdir())
    teacher.grade(canvas, "first")
    assert teacher.imported("canvas-first") == {"101": "1"}


def test_a_corrected_roster_takes_back_a_zero(teacher):
    teacher.set(WEEKS + UNMARKED)
    download = teacher.download("one", {f"onestudent_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=export(("One", 101, ","), ("Other", 102, ",")))
    teacher.grade(download, "first", roster=export(("One", 101, ",")))
    assert teacher.imported("canvas-first") == {"101": "6"}


def test_late_with_no_penalty_is_not_flagged(teacher):
    teacher.set(WEEKS.replace("late_penalty = 0.25", "") + UNMARKED)
    download = teacher.download("one", {f"onestudent_LATE_101_9001_{ONE}.ipynb": teacher.notebook(ONE)})
    teacher.grade(download, "first", roster=export(("One", 101, ",")))
    assert teacher.imported("canvas-first") == {"101": "6"}


def test_one_column_totals_have_one_who_missed_a_week(teacher):
    teacher.set(WEEKS + UNMARKED)
    roster = 'Student,ID,toy (70)\n"One, Student",101,{0}\n"Two, Student",102,{0}'
    both = {f"{n}student_{id}_9{id}_{ONE}.ipynb": teacher.notebook(ONE) for n, id in [("one", 101), ("two", 102)]}
    teacher.grade(teacher.download("one", both), "first", roster=roster.format(""))
    second = teacher.download("two", {f"onestudent_101_9901_{TWO}.ipynb": teacher.notebook(TWO)})
    teacher.grade(second, "second", roster=roster.format("6.00"))
    teacher.settle("102", "02", "--score", "1")
    assert teacher.imported("canvas-toy") == {"101": "8", "102": "7"}


def test_a_final_score_is_imported_though_the_names_differ(teacher):
    teacher.set(WEEKS + UNMARKED)
    roster = 'Student,ID,Week 1: Scaling (70),Quiz (9)\n"One, Student",101,,3\n"Two, Student",102,,3'
    d = teacher.download(
        "one", {f"onestudent_101_9901_{ONE}.ipynb": teacher.notebook(ONE), "twostudent_102_9902_a.pdf": "%PDF"}
    )
    teacher.grade(d, "first", roster=roster)
    teacher.settle("102", "01", "--score", "4")
    assert teacher.imported("canvas-first") == {"101": "6", "102": "4"}


def test_an_extension_that_has_not_run_out_gives_no_zero_yet(teacher, canvas):
    for year, grade in [(2199, None), (2020, "0")]:
        dates = f"due = 2020-03-01\nextensions = {{ 102 = {year}-03-05 }}"
        teacher.set(f'[[homework]]\nname = "first"\nlessons = ["01"]\n{dates}{UNMARKED}')
        teacher.grade(canvas, "first", roster=export(("One", 101, ","), ("Two", 102, ",")))
        assert teacher.imported("canvas-first").get("102") == grade
