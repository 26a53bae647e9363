"""The autograder zip, laid out and run as Gradescope's published specification says."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.gradescope import results, script, unpack
from tests.support.toy import ROOT, cell, files, read, save, solved, write, zipped
from wavegrade.course.course import Course
from wavegrade.gradescope import __main__ as inside
from wavegrade.gradescope import build
from wavegrade.sample.draft import StudentCopy

EVERY_PROBE = True


def test_run_autograder_scores_each_test_and_says_what_it_could_not_use(course, tmp_path, lessons, capsys):
    root = unpack(course, tmp_path)
    assert "points to 8." in capsys.readouterr().out
    assert not any(b"SOLUTION" in content for content in files(root / "source/lessons").values())
    (root / "venv").symlink_to(sys.prefix)

    save(root / "submission/essay.pdf", "%PDF")
    answer = results(root)
    assert "No notebook of this assignment was found" in answer["output"]
    assert [test["score"] for test in answer["tests"]] == [0, 0, 0]

    draft = solved(lessons["01-scale"])
    draft.write("negate", "def negate(x):\n    return 1 / 0", earns=0)
    save(root / "submission/toy-submission.zip", zipped({"toy/01-scale.ipynb": draft}))
    answer = results(root)
    assert [(test["name"], test["score"], test["max_score"]) for test in answer["tests"]] == [
        ("01-scale: double", 4, 4),
        ("01-scale: negate", 0, 2),
        ("02-roots: root", 0, 2),
    ]
    assert "ZeroDivisionError" in answer["tests"][1]["output"] and "essay.pdf" in answer["output"]


def test_a_lesson_that_restates_the_graded_one_is_not_taken_for_it(course, tmp_path):
    later = read(course / "source/extra/07-cubes.ipynb")
    later.cells.insert(2, cell("restated", "def root(x):\n    return math.isqrt(x)", locked=True, tags=["setup"]))
    write(course / "source/extra/07-cubes.ipynb", later)
    root = unpack(course, tmp_path, "--only", "02")
    # With no metadata, only the lesson itself can show that the cell was given.
    bare = [{"cell_type": each.cell_type, "source": each.source} for each in later.cells if "BEGIN" not in each.source]
    save(root / "submission/07-cubes.ipynb", json.dumps({"cells": bare}))
    inside.run(root)
    told = json.loads((root / "results/results.json").read_text())
    assert [test["score"] for test in told["tests"]] == [0] and told["output"] == inside.NOT_FOUND


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("uv") and shutil.which("bwrap")), reason="setup.sh would install system packages")
def test_setup_builds_an_environment_that_grades_a_real_lesson(tmp_path):
    root = unpack(ROOT, tmp_path, "--only", "04", "--settings", str(save(tmp_path / "settings.toml", "")))
    script(root, "bash", "source/setup.sh")
    _, (lesson,) = Course(ROOT).lessons({}, ["04"])
    draft = StudentCopy(lesson, read(ROOT / f"source/{lesson.key}.ipynb"))
    draft.solve("advance")
    save(root / "submission" / draft.filename, draft)
    assert [(test["score"], test["max_score"]) for test in results(root)["tests"]] == [(0, 4), (3, 3)]


def test_the_zip_needs_the_same_packages_when_conda_installed_the_checkout(monkeypatch):
    from_pip = {Requirement(line).name for line in build.requires("wavefronts") if "extra ==" not in line}
    monkeypatch.setattr(build, "requires", lambda name: ["nbgrader==0.9.6"])
    assert {Requirement(line).name for line in build._requirements()} == from_pip > {"nbgrader", "llvmlite"}


def test_a_lesson_that_has_used_up_its_time_says_so(course, tmp_path, lessons, monkeypatch):
    root = unpack(course, tmp_path)
    save(root / "submission/01-scale.ipynb", solved(lessons["01-scale"]))
    monkeypatch.setattr(inside, "SECONDS", 0)
    inside.run(root)
    first = json.loads((root / "results/results.json").read_text())["tests"][0]
    assert first["score"] == 0 and "all the time that grading may take" in first["output"]


def test_there_is_a_results_file_whatever_becomes_of_the_grader(course, tmp_path, lessons, monkeypatch, capsys):
    root = unpack(course, tmp_path)
    save(root / "submission/01-scale.ipynb", solved(lessons["01-scale"]))
    save(root / "venv/bin/python", "#!/bin/sh\nkill -KILL $$").chmod(0o755)
    with pytest.raises(subprocess.CalledProcessError):
        script(root, "./run_autograder")
    killed = json.loads((root / "results/results.json").read_text())
    assert killed["score"] == 0 and "not your grade" in killed["output"]

    shutil.rmtree(root / "results")
    monkeypatch.setattr(inside, "grade_notebook", lambda *given: 1 / 0)
    inside.run(root)
    assert json.loads((root / "results/results.json").read_text()) == killed
    assert "ZeroDivisionError" in capsys.readouterr().out


LIBRARIES = Path(sysconfig.get_path("purelib"))
PROBE = """
import os
found = [os.getuid() != 0]
for path in ("source/settings.json", "source/lessons", "results", "source/packages/wavecheck/models"):
    found.append(os.access(os.path.join({root!r}, path), os.R_OK))
raise ValueError(found)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.skipif(not all(each.stat().st_mode & 1 for each in LIBRARIES.parents), reason="the libraries are private")
def test_with_neither_sandbox_student_code_is_a_user_who_cannot_read_the_seed():
    with tempfile.TemporaryDirectory() as scratch:
        (top := Path(scratch)).chmod(0o755)
        root = unpack(ROOT, top, "--only", "04", "--settings", str(save(top / "settings.toml", 'seed = "ours"')))
        python = Path(sys.executable).resolve()
        if not all(each.stat().st_mode & 1 for each in python.parents):
            leave_out = shutil.ignore_patterns("test", "site-packages", "*.a", "*.opt-?.pyc")
            shutil.copytree(sys.base_prefix, root / "python", symlinks=True, ignore=leave_out)
            python = root / "python/bin" / python.name
        script(root, python, "-m", "venv", "--without-pip", "venv")
        no_landlock = "import wavecheck.grading.containment.landlock as it; it.version = lambda: 0"
        save(next(root.glob("venv/lib/*/site-packages")) / "ours.pth", f"{LIBRARIES}\n{no_landlock}\n")
        save(top / "bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)

        _, (lesson,) = Course(ROOT).lessons({}, ["04"])
        draft = StudentCopy(lesson, read(ROOT / f"source/{lesson.key}.ipynb"))
        draft.solve_all()
        draft.cell("ride").source += PROBE.format(root=str(root))
        save(root / "submission" / draft.filename, draft)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", str(top / "bin"), prepend=os.pathsep)
            told = results(root)
    assert [test["score"] for test in told["tests"]] == [4, 3]
    assert "[True, False, False, False, False]" in told["output"]
