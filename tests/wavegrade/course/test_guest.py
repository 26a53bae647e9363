"""The course as a guest in a department's nbgrader, beside an assignment that has nothing to do with it."""

import os
import shutil
import subprocess
import sys

import pytest
from nbgrader.api import Gradebook
from nbgrader.validator import Validator

from tests.support import toy
from tests.support.formgrader import formgrader
from tests.support.lessons import LESSONS
from tests.support.toy import ROOT, cell, files, find, read, save, write
from wavecheck.student.search_path import path_with_our_commands
from wavegrade.authoring.starters import to_solution
from wavegrade.cli import main
from wavegrade.course import conventions

LESSON = "01-three-ways-into-a-cell.ipynb"
DEPARTMENT = """
c = get_config()
c.CourseDirectory.course_id = "cs101"
c.Exchange.root = {exchange!r}
c.ClearSolutions.code_stub = {{"python": "pass  # the department's stub"}}
"""
OUR_LINES = "from wavegrade.plugins import add_course\nadd_course(c)\n"


def theirs():
    """Its first cell writes a file that the answer reads, which only a run of every cell provides."""
    answer = (
        "def load():\n    #| hide\n    ### BEGIN SOLUTION\n    return open('data.txt').read()\n    ### END SOLUTION"
    )
    return toy.notebook(
        cell("first", "open('data.txt', 'w').write('7')"),
        cell("load", answer, solution=True),
        cell("test", "assert load() == '7'\n### BEGIN HIDDEN TESTS\npass\n### END HIDDEN TESTS", grade=True, points=1),
    )


@pytest.fixture(autouse=True)
def private_jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with_our_commands())
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))


def department(root, lines, ours=True):
    (exchange := root.parent / "exchange").mkdir(exist_ok=True)
    exchange.chmod(0o777)
    save(root / "nbgrader_config.py", DEPARTMENT.format(exchange=str(exchange)) + lines)
    write(root / "source/loading/problem.ipynb", theirs())
    if ours:
        save(root / "source/wavefronts" / LESSON, (ROOT / "source/wavefronts" / LESSON).read_bytes())
    return root


def nbgrader(folder, *arguments):
    done = subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def answered(path, name, source):
    find(book := read(path), name).source = source
    return write(path, book)


def solution():
    return to_solution(find(read(ROOT / "source/wavefronts" / LESSON), "one_pass").source)


@pytest.mark.slow
def test_release_fetch_validate_submit_collect_autograde_and_feedback(tmp_path):
    course, home = department(tmp_path / "course", OUR_LINES), tmp_path / "home"
    save(home / "nbgrader_config.py", DEPARTMENT.format(exchange=str(tmp_path / "exchange")))
    instructor = formgrader(course)
    for assignment in ("loading", "wavefronts"):
        assert instructor.generate_assignment(assignment)["success"]
        assert instructor.release_assignment(assignment)["success"]
    nbgrader(home, "fetch_assignment", "loading", "wavefronts")
    lesson = home / "wavefronts" / LESSON
    assert lesson.read_bytes() == (ROOT / "notebooks/wavefronts" / LESSON).read_bytes()

    answered(lesson, "question", "Because.")
    untouched = nbgrader(home, "validate", str(lesson))
    assert "Success" not in untouched and "one_pass: 0 of" in untouched
    save(home / "wavefronts/mytools.py", "READY = True")
    answered(lesson, "one_pass", f"from mytools import READY\na, b = cp.asarray(a), cp.asarray(b)\n{solution()}")
    assert "Success" in nbgrader(home, "validate", str(lesson))
    answered(home / "loading/problem.ipynb", "load", "def load():\n    return open('data.txt').read()")

    for assignment in ("loading", "wavefronts"):
        nbgrader(home, "submit", assignment)
        assert instructor.collect(assignment)["success"]
    nbgrader(course, "autograde", "*")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "cs101") as book:
        (student,) = book.students
        assert {each.name: each.score for each in student.submissions} == {"loading": 1, "wavefronts": 4}
    assert (
        instructor.generate_feedback("wavefronts")["success"] and instructor.release_feedback("wavefronts")["success"]
    )
    nbgrader(home, "fetch_feedback", "wavefronts")
    (page,) = home.glob("wavefronts/feedback/*/*.html")
    assert "checks pass" in page.read_text() and "award" not in page.read_text()

    # wavegrade reads the same exchange, and takes no notice of the other assignment.
    assert (
        main(["grade", str(tmp_path / "exchange/cs101"), "--course", str(course), "--out", str(tmp_path / "out")]) == 0
    )
    assert [row["score"] for row in toy.grades(tmp_path / "out").values()] == ["4"]


@pytest.mark.slow
def test_another_assignment_comes_out_exactly_as_under_stock_nbgrader(tmp_path):
    made = {}
    for name, lines in {"stock": "", "two lines": OUR_LINES}.items():
        instructor = formgrader(course := department(tmp_path / name, lines, ours=False))
        assert instructor.generate_assignment("loading")["success"]
        shutil.copytree(course / "release/loading", course / "submitted/s/loading")
        answered(course / "submitted/s/loading/problem.ipynb", "load", "load = lambda: open('data.txt').read()")
        assert instructor.autograde("loading", "s")["success"]
        assert instructor.get_submission("loading", "s")["score"] == 1
        assert instructor.generate_feedback("loading")["success"]
        graded = [(each.source, each.outputs) for each in read(course / "autograded/s/loading/problem.ipynb").cells]
        made[name] = files(course / "release"), graded, files(course / "feedback")
    assert made["stock"] == made["two lines"]
    assert b"the department's stub" in made["stock"][0]["loading/problem.ipynb"]


def test_every_lesson_ends_in_the_same_cell_for_stock_nbgrader():
    first, *others = (list(page.cells.values())[-1] for page in LESSONS)
    assert first.id == conventions.NEEDS_PLUGINS and others == [first] * len(others)


@pytest.mark.parametrize(
    "page",
    [LESSONS[0], pytest.param(next(page for page in LESSONS if page.is_declared), marks=pytest.mark.slow)],
    ids=["with a model", "declared"],
)
def test_without_our_lines_nbgrader_refuses_a_lesson_and_gives_them(tmp_path, page):
    course = department(tmp_path / "course", "", ours=False)
    save(course / "source/wavefronts" / page.path.name, page.path.read_bytes())
    outcome = formgrader(course).generate_assignment("wavefronts")
    assert not outcome["success"] and not list(course.glob("release/*/*"))
    assert all(line in outcome["log"] for line in OUR_LINES.splitlines())


@pytest.mark.slow
def test_validate_holds_an_answer_to_the_graders_limit(tmp_path):
    book = read(ROOT / "notebooks/wavefronts" / LESSON)
    book.metadata["wavefronts_limits"] = {"seconds": 1}
    find(book, "one_pass").source = f"import time; time.sleep(3600)\n{solution()}"
    find(book, "question").source = "Because."
    (failure,) = Validator().validate(os.fspath(write(tmp_path / "renamed.ipynb", book)))["failed"]
    assert "ran past the limit of 1 s" in failure["raw_error"]
