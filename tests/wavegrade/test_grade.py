"""`wavegrade grade` from end to end, on the toy course."""

import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from nbgrader.api import Gradebook, get_alembic_version
from sqlalchemy import text

from tests.support import toy
from tests.support.toy import grades, save, solved, table
from wavecheck.grading.containment import bubblewrap, choice
from wavecheck.student.search_path import path_with_our_commands
from wavegrade.cli import main
from wavegrade.folder import ResultsFolder
from wavegrade.running import pool
from wavegrade.times import read_time

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = f"=1+1, {MARKUP}"


def grade(root, *options):
    paths = [root / "class", "--out", root / "out", "--course", root / "course"]
    return main(["grade", *map(str, [*paths, "--jobs", 1, *options])])


def scores(root):
    return {key: row["score"] for key, row in grades(root / "out").items()}


def mark(root, student, cell, score, comment=None):
    with Gradebook(f"sqlite:///{root / 'out/gradebook.db'}") as book:
        given = book.find_grade(cell, "01-scale", "toy", student)
        given.manual_score, given.needs_manual_grade = score, False
        if comment:
            book.find_comment(cell, "01-scale", "toy", student).manual_comment = comment
        book.db.commit()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, lessons):
    root = tmp_path_factory.mktemp("first-run")
    toy.make_course(root / "course")
    for name in ("01-scale", "02-roots", "07-cubes"):
        save(root / f"class/all/{name}.ipynb", solved(lessons[name]))
    save(root / "class/all/timestamp.txt", "2030-03-02 13:00:00.000000 UTC")
    draft = solved(lessons["01-scale"])
    draft.write("negate", f"def negate(x):\n    raise ValueError({MARKUP!r})", earns=0)
    draft.cell("question").source = MARKUP
    save(root / f"class/{FORMULA}/{MARKUP}.ipynb", draft)
    save(root / f"class/{FORMULA}/{MARKUP}.txt", "notes")
    assert grade(root) == 0
    return root


@pytest.fixture
def root(first_run, tmp_path):
    """A graded class of two that the test may change."""
    return Path(shutil.copytree(first_run, tmp_path / "root"))


def test_each_student_has_a_row_for_each_lesson_and_optional_ones_only_if_tried(first_run):
    assert [list(row.values())[:4] for row in table(first_run / "out/grades.csv")] == [
        [f"'{FORMULA}", "01-scale", "4", "8"],
        [f"'{FORMULA}", "02-roots", "0", "4"],
        ["all", "01-scale", "6", "8"],
        ["all", "02-roots", "2", "4"],
        ["all", "07-cubes", "2", "4"],
    ]
    assert (first_run / "out/grades.csv").read_text().startswith("student,notebook,score,max_score,note\n")
    assert "missing" in grades(first_run / "out")[f"'{FORMULA}", "02-roots"]["note"]
    with Gradebook(f"sqlite:///{first_run / 'out/gradebook.db'}") as book:
        assert book.find_submission("toy", "all").score == 8


def test_text_from_students_stays_text(first_run):
    for path in (f"feedback/{FORMULA}.html", "report.html", f"autograded/{FORMULA}/toy/01-scale.ipynb"):
        assert "&lt;img src=x" in (first_run / "out" / path).read_text()
    for path in (first_run / "out").rglob("*.html"):
        assert "<img" not in path.read_text()


def test_a_students_id_starts_no_formula_in_an_import_file(root):
    mark(root, FORMULA, "question", 1)
    main(["settle", str(root / "out"), FORMULA, "02"])
    assert table(root / "out/lms/canvas-toy.csv")[1]["Student"] == f"'{FORMULA}"


def test_feedback_has_the_diagnosis_and_no_hidden_test(first_run):
    page = (first_run / f"out/feedback/{FORMULA}.html").read_text()
    assert "ValueError" in page and "7001" not in page and "share(" not in page


def test_a_later_run_on_fewer_lessons_keeps_the_grades_of_the_others(root):
    before = scores(root)
    assert grade(root, "--only", "02") == 0
    assert scores(root) == before


def test_a_second_run_grades_only_what_changed(root, lessons, capsys):
    before = (root / "out/grades.csv").read_bytes()
    assert grade(root) == 0
    assert "Notebooks graded: 0; unchanged since the last run: 4" in capsys.readouterr().out
    assert (root / "out/grades.csv").read_bytes() == before

    draft = solved(lessons["02-roots"])
    draft.unsolve("root")
    save(root / "class/all/02-roots.ipynb", draft)
    assert grade(root) == 0
    assert "Notebooks graded: 1; unchanged since the last run: 3" in capsys.readouterr().out
    assert scores(root)["all", "02-roots"] == "0"


def test_manual_work_outlives_a_mended_test_and_an_added_one(root, capsys):
    mark(root, "all", "question", 1.5, "Nearly.")
    mark(root, FORMULA, "negate-points", 1)
    book = toy.read(path := root / "course/source/toy/01-scale.ipynb")
    mended = toy.find(book, "double-points")
    mended.source = mended.source.replace("14002", "0")
    book.cells.append(toy.hidden_test("both", 5, "assert negate(double(1)) == -2"))
    toy.write(path, book)

    assert grade(root) == 0
    assert "Notebooks graded: 2;" in capsys.readouterr().out
    assert scores(root)["all", "01-scale"] == f"{3 + 2 + 1.5 + 5}"
    assert scores(root)[f"'{FORMULA}", "01-scale"] == f"{3 + 1}"
    assert grades(root / "out")["all", "01-scale"]["max_score"] == "13"
    assert grades(root / "out")["all", "01-scale"]["note"].endswith("lacked were put in: both-points")
    assert "Nearly." in (root / "out/feedback/all.html").read_text()


def test_a_mark_for_an_answer_that_has_changed_stands_and_is_flagged(root, lessons):
    mark(root, "all", "question", 2)
    draft = solved(lessons["01-scale"])
    draft.cell("question").source = "Second thoughts."
    save(root / "class/all/01-scale.ipynb", draft)
    grade(root)
    row = grades(root / "out")["all", "01-scale"]
    assert row["score"] == "8" and "LOOK: question has changed since it was marked" in row["note"]


def test_removing_a_marked_cell_keeps_a_copy_of_the_gradebook(root):
    mark(root, "all", "question", 2)
    book = toy.read(path := root / "course/source/toy/01-scale.ipynb")
    book.cells.remove(toy.find(book, "question"))
    toy.write(path, book)
    grade(root)
    assert scores(root)["all", "01-scale"] == "6"
    with Gradebook(f"sqlite:///{next((root / 'out').glob('gradebook-*.db'))}") as copy:
        assert copy.find_grade("question", "01-scale", "toy", "all").manual_score == 2


def test_lateness_costs_a_share_a_day_unless_extended(root):
    settings = "due = 2030-03-01T12:00:00Z\nlate_penalty = 0.25\n"
    save(root / "course/wavegrade.toml", settings)
    grade(root)
    row = grades(root / "out")["all", "01-scale"]
    assert (row["score"], row["note"]) == ("3", "2 days late, which cost 3 points")
    assert "LOOK: its hand-in time is unknown" in grades(root / "out")[f"'{FORMULA}", "01-scale"]["note"]

    save(root / "course/wavegrade.toml", settings + "[extensions]\nall = 2030-03-05")
    grade(root)
    assert scores(root)["all", "01-scale"] == "6"


def test_the_roster_adds_the_absent_and_the_lms_files_use_the_lms_ids(root, lessons):
    started = datetime.now(UTC).replace(microsecond=0)
    shutil.rmtree(root / "class")
    save(root / "course/wavegrade.toml", "[points]\nquestion = 0")
    save(root / "class/onestudent_4711_900_01-scale.ipynb", solved(lessons["01-scale"]))
    grade(root, "--roster", save(root / "roster.csv", 'Student,ID\n"One, Student",4711\n"Two, Student",4712'))
    assert (root / "out/lms/canvas-toy.csv").read_text().splitlines()[:4] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,toy",
        "    Points Possible,,,,,8",
        '"One, Student",4711,,,,6',
        '"Two, Student",4712,,,,0',
    ]
    shutil.rmtree(root / "class")
    save(root / "class/Student Three_1_assignsubmission_file/02-roots.ipynb", solved(lessons["02-roots"]))
    grade(root)
    header, line = (root / "out/lms/moodle-toy.csv").read_text().splitlines()[:2]
    assert header == "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)"
    # Moodle skips a line whose date is older than the grade that it has.
    assert line.startswith("Participant 1,Student Three,2,8,") and read_time(line.split(",")[-1], None) >= started


def test_a_crash_of_the_grader_is_no_zero_and_stops_nobody_else(root, monkeypatch):
    working = pool.grade_notebook
    save(root / "course/wavegrade.toml", "[points]\nquestion = 0")
    with monkeypatch.context() as patch:
        patch.setattr(pool, "grade_notebook", lambda *work: 1 / 0 if work[0].name == "02-roots" else working(*work))
        assert grade(root, "--force") == 1
    row = grades(root / "out")["all", "02-roots"]
    assert row["score"] == "" and "the grader failed" in row["note"]
    assert scores(root)["all", "07-cubes"] == "2"
    assert "all" not in [line["Identifier"] for line in table(root / "out/lms/moodle-toy.csv")]
    assert grade(root, "--only", "01") == 0
    assert "all" in [line["Identifier"] for line in table(root / "out/lms/moodle-toy.csv")]
    assert scores(root)["all", "02-roots"] == "2"


def test_a_missing_sandbox_is_the_first_thing_said(root, monkeypatch, capsys):
    monkeypatch.setattr(bubblewrap, "why_unavailable", lambda: "bubblewrap needs Linux")
    monkeypatch.setattr(choice, "strongest", choice.Containment)
    assert grade(root) == 1
    assert "--no-sandbox" in capsys.readouterr().err
    assert grade(root, "--no-sandbox") == 0
    first = capsys.readouterr().out.partition("\n")[0]
    assert first.startswith("WARNING: there is no sandbox") and first.endswith("bubblewrap needs Linux")


def test_folders_that_would_lose_work_are_refused(root, capsys):
    assert grade(root, "--out", root / "class/out") == 1
    assert "overlap" in capsys.readouterr().err
    assert grade(root, "--out", save(root / "mine/grades.csv", "precious").parent) == 1
    assert "did not write" in capsys.readouterr().err
    with ResultsFolder(root / "out").locked():
        assert grade(root) == 1
    assert "Another wavegrade" in capsys.readouterr().err
    save(root / "out/gradebook.db", "not a database, but long enough to be taken for one")
    assert grade(root) == 1
    assert "restore a copy" in capsys.readouterr().err


KILL_AT = """
import os, signal, sys
from wavecheck.grading.containment import bubblewrap, choice
from wavegrade.cli import main

def replace(source, target, rename=os.replace):
    if sys.argv[1] in str(target):
        os.kill(os.getpid(), signal.SIGKILL)
    rename(source, target)

os.replace = replace
main(sys.argv[2:])
"""


@pytest.mark.slow
def test_a_process_killed_at_each_stage_ends_in_the_same_grades(first_run, root):
    shutil.rmtree(root / "out")
    for stage in ("/files/", "/runs/", "term.json", "gradebook.db", "feedback/all", "published.json"):
        command = [sys.executable, "-c", KILL_AT, stage, "grade", "class", "--out", "out", "--course", "course"]
        assert subprocess.run(command, cwd=root, capture_output=True).returncode == -signal.SIGKILL
    assert grade(root) == 0
    assert (root / "out/grades.csv").read_bytes() == (first_run / "out/grades.csv").read_bytes()


@pytest.mark.slow
def test_the_gradebook_has_the_version_that_nbgrader_would_give_it(first_run, monkeypatch):
    monkeypatch.setenv("PATH", path_with_our_commands())
    with Gradebook(f"sqlite:///{first_run / 'out/gradebook.db'}") as book:
        assert book.db.execute(text("SELECT * FROM alembic_version")).all() == [(get_alembic_version(),)]
