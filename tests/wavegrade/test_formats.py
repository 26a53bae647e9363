"""What an earlier release stored still opens, whole.

Each zip in formats/ has a sample class's `submissions`, and the `results` that its release graded from them, with one
written answer marked by hand. Each in formats/terms/ has a first week of the toy course from Moodle, with lateness, an
extension, marks, and one mark given after the last run. Each in formats/rules/ has a week from Canvas whose
grades a later release's rules change, and each in formats/notebooks/ has every lesson as a student solved it.
Add a zip when the format changes, and never edit one.
"""

import shutil
import zipfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from tests.support.teacher import killed_after
from tests.support.toy import ROOT, grades, save, table
from wavegrade.cli import main
from wavegrade.folder import FORMAT

STORED = sorted((Path(__file__).parent / "formats").glob("*.zip"))
TERMS = sorted((Path(__file__).parent / "formats/terms").glob("*.zip"))


def scores(out):
    return {key: (row["score"], row["max_score"]) for key, row in grades(out).items()}


@pytest.mark.slow
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_stored_class_keeps_its_grades_marks_and_comments(stored, tmp_path):
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(tmp_path)
    out = tmp_path / "results"
    before = scores(out)
    assert len(before) == 18
    (out / "grades.csv").unlink()

    options = ["--out", out, "--course", ROOT, "--settings", save(tmp_path / "settings.toml", ""), "--force"]
    assert main(["grade", *map(str, [tmp_path / "submissions", *options])]) == 0
    assert scores(out) == before
    with Gradebook(f"sqlite:///{out / 'gradebook.db'}") as book:
        assert book.find_grade("question", "03-which-cell-am-i", "wavefronts", "student-01").manual_score == 1.5
    assert "Say why." in (out / "feedback/student-01.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved", sorted((Path(__file__).parent / "formats/notebooks").glob("*.zip")), ids=lambda path: path.stem
)
def test_the_solved_notebooks_of_an_earlier_release_earn_all_points_for_code_with_no_flag(saved, tmp_path):
    options = ["--out", tmp_path / "out", "--course", ROOT, "--settings", save(tmp_path / "settings.toml", "")]
    assert main(["grade", *map(str, [saved, *options])]) == 0
    rows = grades(tmp_path / "out").values()
    assert len(rows) == 15 and {float(row["max_score"]) - float(row["score"]) for row in rows} == {2}
    assert [row["note"] for row in rows if "LOOK" in row["note"]] == []


def test_every_format_is_kept():
    assert STORED[0].name == "1.zip" and [path.stem for path in TERMS] == [str(n) for n in range(1, FORMAT + 1)]


def unpack(teacher, stored):
    shutil.rmtree(teacher.root / "results", ignore_errors=True)
    with zipfile.ZipFile(stored) as archive:
        archive.extractall(teacher.root)
    teacher.out = teacher.root / "results"


def second_week(teacher):
    teacher.set("due = 2030-03-08T12:00:00Z\nlate_penalty = 0.5\n[points]\nquestion = 4")
    members = {"Student One_701_assignsubmission_file/02-roots.ipynb": teacher.notebook("02-roots")}
    members["Student One_701_assignsubmission_file/01-scale.ipynb"] = teacher.starter("01-scale")
    roster = "Identifier,Full name,Last modified (submission)\nParticipant 701,Student One,2030-03-08 10:00 UTC"
    teacher.grade(teacher.download("week-2", members), "02", roster=roster)


def assert_whole(teacher, stored):
    first = {student: score for (student, lesson), score in teacher.scores().items() if lesson == "01"}
    assert first == {"501": "8", "502": "5.6", "503": "5", "504": "3" if stored.stem != "1" else "0", "505": "0"}
    assert teacher.scores()["501", "02"] == "2" and teacher.note("502", "01") == "2 days late, which cost 2.4 points"
    assert [(each["student"], each["before"], each["after"]) for each in teacher.changes()][-1:] == [
        ("502", "4.2 of 8", "5.6 of 8")
    ]
    assert "Say why." in teacher.page("feedback/501.html") and "1 &lt; 2, and 3*4*5." in teacher.page(
        "feedback/501.html"
    )
    assert "Too long." in teacher.page("feedback/503.html") and "Student Five" in teacher.page("report.html")
    assert "A model answer" in teacher.page("autograded/501/toy/01-scale.ipynb")


@pytest.mark.parametrize("stored", TERMS, ids=lambda path: path.stem)
def test_a_stored_week_is_unchanged_by_the_next_and_by_grading_it_again(teacher, stored):
    unpack(teacher, stored)
    second_week(teacher)
    assert_whole(teacher, stored)
    teacher.set((teacher.root / "week-1.toml").read_text())
    teacher.grade(teacher.root / "week-1.zip", "01", roster=(teacher.root / "week-1.csv").read_text())
    assert_whole(teacher, stored)
    assert teacher.note("501", "01") == teacher.note("503", "01") == ""


def test_an_instructors_own_file_is_not_lost_to_the_new_one_of_its_name(teacher):
    unpack(teacher, TERMS[2])
    save(teacher.out / "marks.csv", "mine")
    teacher.settle("501", "01")
    assert [path.read_text() for path in teacher.out.glob("marks-*.csv")] == ["mine"]


def test_a_stored_folder_keeps_its_markers_and_takes_a_sheet_that_went_out_from_it(teacher):
    unpack(teacher, TERMS[3])
    assert main(["read-sheets", str(teacher.out), str(teacher.root / "assistant-2.xlsx")]) == 0
    marks = [(each["marker"], each["mark"], each["status"]) for each in table(teacher.out / "marks.csv")]
    assert marks[:2] == [("assistant-1", "1.5", "counts"), ("assistant-2", "1", "conflicts")]


def test_each_stored_grade_that_a_new_rule_changes_is_listed_with_the_reason(teacher, capsys):
    unpack(teacher, Path(__file__).parent / "formats/rules/2.zip")
    before, listed = teacher.scores(), len(teacher.changes())
    teacher.set((teacher.root / "week-1.toml").read_text())
    teacher.grade(teacher.root / "week-1.zip", "week-1", roster=(teacher.root / "week-1.csv").read_text())
    expected = {
        "101": ("6", "2", "a deadline covers its whole minute"),
        "102": ("4.5", "1.5", "days are counted on the course's clock"),
        "103": ("8", "2", "a member's extension is the group's"),
        "104": ("8", "2", ""),
        "105": ("6", "2", "came late and could lower the score"),
        "106": ("4.5", "1.5", "a time that was set holds for its whole upload"),
        "107": ("2", "2", "the members of the group solo sent different work"),
        "108": ("6", "2", ""),
        "999": (None, None, "test student"),
    }
    after, changes, said = teacher.scores(), teacher.changes()[listed:], capsys.readouterr().out
    for id, (one, two, reason) in expected.items():
        assert (after.get((id, "01")), after.get((id, "02"))) == (one, two)
        theirs = [each for each in changes if each["student"] == id]
        assert reason in " ".join(each["why"] for each in theirs) and reason in said
        changed = {lesson for lesson in ("01", "02") if before[id, lesson] != after.get((id, lesson))}
        assert {each["notebook"][:2] for each in theirs} == changed
    assert "Good." in teacher.page("feedback/103.html") and "Hand in sooner." in teacher.page("feedback/106.html")


def test_a_stored_groups_two_attempts_and_a_final_score_stand_and_another_weeks_group_is_flagged(teacher):
    """The second week was graded with no --only, and its group of 104 and 105 was given the first lesson too."""
    unpack(teacher, Path(__file__).parent / "formats/rules/2-attempts.zip")
    teacher.set((teacher.root / "week-1.toml").read_text())
    teacher.grade(teacher.root / "week-1.zip", "week-1", roster=(teacher.root / "week-1.csv").read_text())
    teacher.settle("101", "01")  # The flag that it had before, on a second download from Canvas.
    assert teacher.imported("canvas-week-1") == {"101": "6", "102": "6", "103": "6"}
    assert teacher.scores()["105", "01"] == "0" and "may be another homework's" in teacher.note("105", "01")


@pytest.mark.parametrize("stored", TERMS[:2], ids=lambda path: path.stem)
def test_an_earlier_folder_keeps_the_public_seed_and_knows_the_grades_that_it_wrote(teacher, stored, capsys):
    unpack(teacher, stored)
    teacher.set((teacher.root / "week-1.toml").read_text())
    roster = "Identifier,Full name,Grade\nParticipant 501,Student One,7\nParticipant 502,Student Two,4.20"
    teacher.grade(teacher.root / "week-1.zip", "01", roster=roster)
    assert "a seed that anyone can read, as this folder always has" in capsys.readouterr().out
    assert teacher.imported("moodle-toy").get("502") == "5.6" and "501" not in teacher.imported("moodle-toy")


def test_a_folder_of_the_first_format_can_be_settled_with_no_course_at_hand(teacher):
    unpack(teacher, TERMS[0])
    teacher.settle("Student Four", "01", "--score", "4")
    assert teacher.scores()["504", "01"] == "4" and teacher.scores()["502", "01"] == "5.6"


@pytest.mark.slow
@pytest.mark.parametrize("stored", TERMS[:2], ids=lambda path: path.stem)
def test_a_migration_that_is_killed_at_any_step_loses_nothing(teacher, stored):
    for renames in range(1000):
        unpack(teacher, stored)
        with killed_after(renames) as renamed:
            second_week(teacher)
        second_week(teacher)
        assert_whole(teacher, stored)
        if (
            "format.json" in renamed and renamed[-1] == "published.json"
        ):  # The migration and its first writing-out are over.
            break
    assert (20 if stored.stem == "1" else 10) < renames < 100
