"""A teacher's own course, from `wavegrade init` to grades, by each way of grading."""

import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbgrader.api import Gradebook

from tests.support.gradescope import results, unpack
from tests.support.toy import files
from wavecheck.engine.recorded import storage
from wavecheck.grading import handout
from wavecheck.student.commands import main as wavefront
from wavecheck.student.search_path import path_with_our_commands
from wavegrade.authoring.new_course import LESSON
from wavegrade.authoring.starters import to_solution
from wavegrade.cli import main
from wavegrade.course.declarations import read_source

pytestmark = pytest.mark.slow
SECRETS = (b"a[i] + b[i]", b"tile[x][y]", b"rng.random", b"another warp")
ENVIRONMENT = os.environ | {"PATH": path_with_our_commands()}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    course = tmp_path_factory.mktemp("own") / "GPU course"
    assert main(["init", str(course)]) == 0
    assert main(["release", "--course", str(course)]) == 0
    return course


def student(own, folder):
    """Earns 2 of 3 for `add`, which has no guard, and 3 of 4 for `transpose`, whose tile is not padded."""
    shutil.copytree(own / "notebooks/homework", folder)
    solutions = {cell.id: to_solution(cell.source) for cell in read_source(own / LESSON).cells}
    book = nbformat.read(folder / LESSON.name, 4)
    for cell in book.cells:
        if cell.id in ("add", "transpose"):
            cell.source = solutions[cell.id].replace("if (i < n)", "").replace("[33]", "[32]")
    nbformat.write(book, folder / LESSON.name)
    return folder


def test_the_release_repeats_and_has_no_solution_or_hidden_input(own, monkeypatch):
    released = files(own / "notebooks")
    assert len(released) == 2 and not any(secret in data for data in released.values() for secret in SECRETS)
    keys = handout.read(own / "notebooks/homework/01-first-kernels.checks").keys
    assert [each.given.arguments["n"] for each in storage.loads(keys["add"]).examples] == [32, 64, 256, 5, 100]
    monkeypatch.setenv("WAVEFRONT_SEED", "another seed")
    assert main(["release", "--check", "--course", str(own)]) == 0


def test_status_submit_reset_and_grade(own, tmp_path, capsys):
    folder = student(own, tmp_path / "my homework")
    assert wavefront(["submit", str(folder)]) == 0
    said = capsys.readouterr().out
    assert "2 of 3 checks pass; not yet: leaves spare threads idle" in said and "not yet: has no bank conflict" in said
    assert zipfile.ZipFile(folder / "homework-submission.zip").namelist() == ["homework/01-first-kernels.ipynb"]

    (tmp_path / "class/student-01").mkdir(parents=True)
    shutil.copy(folder / "homework-submission.zip", tmp_path / "class/student-01")
    shutil.copytree(own / "notebooks", tmp_path / "class/student-02")
    assert main(["grade", str(tmp_path / "class"), "--out", str(tmp_path / "out"), "--course", str(own)]) == 0
    assert "could not be used" not in capsys.readouterr().out
    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["score"]) for row in csv.DictReader(file)] == [5, 0]
    feedback = b"".join(files(tmp_path / "out/feedback").values())
    assert b"lies in one bank" in feedback and b"award_exercise" not in feedback

    assert wavefront(["reset", "1", str(folder)]) == 0
    assert (folder / LESSON.name).read_bytes() == (own / "notebooks/homework" / LESSON.name).read_bytes()
    assert wavefront(["status", str(folder)]) == 0
    assert "homework: 0 of 3 answers done" in capsys.readouterr().out


def test_no_lesson_is_left_out_for_want_of_its_checks(own, tmp_path, capsys):
    (student(own, tmp_path / "homework") / "01-first-kernels.checks").unlink()
    assert wavefront(["submit", str(tmp_path / "homework")]) == 1
    assert "needs 01-first-kernels.checks" in capsys.readouterr().err


def test_nbgraders_own_commands(own, tmp_path):
    course = shutil.copytree(own, tmp_path / "course")
    folder = student(own, course / "submitted/student-01/homework")

    def nbgrader(*words, cwd=course):
        return subprocess.run(["nbgrader", *words], cwd=cwd, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE).stdout

    assert b"lies in one bank" in nbgrader("validate", LESSON.name, cwd=folder)
    for command in ("generate_assignment", "autograde", "generate_feedback"):
        nbgrader(command, "homework")
    assert files(course / "notebooks") == files(own / "notebooks")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        assert (
            book.find_submission("homework", "student-01").code_score,
            book.find_assignment("homework").max_score,
        ) == (5, 8)
    assert b"award_exercise" not in b"".join(files(course / "feedback").values())


def test_gradescope(own, tmp_path):
    root = unpack(own, tmp_path)
    assert not any(secret in data for data in files(root / "source/lessons").values() for secret in SECRETS)
    (root / "venv").symlink_to(sys.prefix)
    student(own, root / "submission")
    answer = results(root)
    assert [(test["score"], test["max_score"]) for test in answer["tests"]] == [(2, 3), (3, 4)], json.dumps(answer)
    assert answer["output"] == ""


def test_the_site(own, tmp_path):
    assert main(["site", "--out", str(tmp_path / "site"), "--course", str(own)]) == 0
    page = (tmp_path / "site/homework/01-first-kernels.html").read_text()
    assert 'class="math' in page and 'href="01-first-kernels.checks"' in page and "0 of 3 checks pass" in page
    assert (tmp_path / "site/homework/01-first-kernels.checks").exists()
    assert not any(secret in data for data in files(tmp_path / "site").values() for secret in SECRETS)
