import json
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.toy import ROOT, files, find, read, save
from wavecheck.grading.cells import read_notebook
from wavecheck.grading.dry_run import limits_of
from wavecheck.grading.limits import Limits
from wavegrade.authoring.starters import to_starter
from wavegrade.cli import main
from wavegrade.course.course import Course
from wavegrade.course.declarations import model_answers

KERNEL = """\
k = cp.RawKernel(r'''
extern "C" __global__ void k(int* out) {
    // BEGIN SOLUTION
    //| if (threadIdx.x < 4)
    //|     out[0] = -1;
    out[threadIdx.x] = 42;
    // END SOLUTION
}''', "k")"""


def release(course, *options):
    return main(["release", "--course", str(course), *options])


def test_a_cuda_region_becomes_its_starter():
    assert to_starter(KERNEL).splitlines()[2:-1] == [
        "    // YOUR CODE HERE",
        "    if (threadIdx.x < 4)",
        "        out[0] = -1;",
    ]


def test_a_python_region_without_a_starter_raises_when_run():
    with pytest.raises(NotImplementedError):
        exec(to_starter("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"))


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("// BEGIN SOLUTION\nx", "never ends"),
        ("x\n// END SOLUTION", "never began"),
        ("// BEGIN SOLUTION\n// BEGIN SOLUTION", "inside another"),
        ("x = 1; // BEGIN SOLUTION", "line to itself"),
        ("//| x = 1;", "outside a solution"),
    ],
)
def test_a_malformed_region_is_refused(source, complaint):
    with pytest.raises(ValueError, match=complaint):
        to_starter(source)


def test_release_is_repeatable_and_gives_nothing_away(course):
    assert release(course) == 0
    first = files(course / "notebooks")
    assert sorted(first) == ["extra/07-cubes.ipynb", "toy/00-welcome.ipynb", "toy/01-scale.ipynb", "toy/02-roots.ipynb"]
    for secret in (b"2 * x", b"7001", b"model answer", b"SOLUTION", b"HIDDEN"):
        assert secret not in first["toy/01-scale.ipynb"]
    assert release(course) == 0
    assert files(course / "notebooks") == first
    assert not (course / "gradebook.db").exists()


def test_check_names_each_kind_of_drift_and_writes_nothing(course, capsys):
    release(course)
    assert release(course, "--check") == 0
    (course / "notebooks/toy/01-scale.ipynb").write_text("{}")
    (course / "notebooks/toy/02-roots.ipynb").rename(course / "notebooks/toy/stray.ipynb")
    before = files(course)
    assert release(course, "--check") == 1
    message = capsys.readouterr().err
    for line in ("01-scale.ipynb differs", "02-roots.ipynb is missing", "stray.ipynb has no source"):
        assert line in message
    assert files(course) == before


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"source": "// BEGIN SOLUTION"}, "in cell root, a solution never ends"),
        ({"id": "setup"}, "cell 4 has no id of its own"),
        ({"metadata": {}}, "non-solution cell"),
    ],
)
def test_a_broken_source_leaves_the_last_release_alone(course, capsys, change, complaint):
    release(course)
    before = files(course / "notebooks")
    path = course / "source/toy/02-roots.ipynb"
    book = json.loads(path.read_text())
    book["cells"][3].update(change)
    path.write_text(json.dumps(book))
    assert release(course) == 1
    message = capsys.readouterr().err
    assert "02-roots.ipynb" in message and complaint in message
    assert files(course / "notebooks") == before


def test_only_hands_out_the_chosen_lessons_with_the_ungraded_pages(course, tmp_path):
    assert release(course, "--only", "01", "--out", str(tmp_path / "week-1")) == 0
    assert sorted(files(tmp_path / "week-1")) == ["toy/00-welcome.ipynb", "toy/01-scale.ipynb"]
    assert not (course / "notebooks").exists()


def test_only_never_thins_the_committed_notebooks(course, capsys):
    assert release(course, "--only", "01") == 1
    assert "--out" in capsys.readouterr().err


def test_points_come_from_the_settings_in_a_handout_and_never_in_the_committed_notebooks(course, tmp_path, capsys):
    (course / "wavegrade.toml").write_text('[points]\ndouble = 10\n"02/question" = 5')
    assert release(course) == release(course, "--out", str(tmp_path / "handout")) == 0
    assert capsys.readouterr().out.count("leaves out your `points`. For notebooks to hand out, add --out") == 1
    assert "4 points" in find(read(course / "notebooks/toy/01-scale.ipynb"), "double-points").source
    scale, roots = (read(tmp_path / f"handout/toy/{name}.ipynb") for name in ("01-scale", "02-roots"))
    assert find(scale, "double-points").source == "# double is worth 10 points."
    assert [find(book, "question").metadata.nbgrader.points for book in (scale, roots)] == [2, 5]


def test_a_handout_carries_the_limits_that_status_will_use(course, tmp_path):
    (course / "wavegrade.toml").write_text("[limits]\nseconds = 45")
    assert release(course, "--out", str(tmp_path / "handout")) == 0
    assert limits_of(read_notebook((tmp_path / "handout/toy/01-scale.ipynb").read_bytes())) == Limits(seconds=45)


def test_a_rubric_is_in_the_points_that_its_question_is_worth():
    source = ROOT / "source/wavefronts/03-which-cell-am-i.ipynb"
    assert model_answers(source, {"question": 2})["question"].count("1 point:") == 2
    assert model_answers(source, {"question": 5})["question"].count("2.5 points:") == 2


@pytest.mark.parametrize(
    ("settings", "options", "complaint"),
    [
        ("", ["--only", "42"], "No lesson or assignment is called '42'"),
        ("", ["--only", "week-1"], "The settings name no homework"),
        ("[[homework]]\nname = 'week-1'\nlessons = [1]", ["--only", "week1"], "The homeworks are: week-1"),
        ("[points]\ndubble = 1", [], "no answer is called that. Choose from: cube, question, double"),
        ("[points]\ndouble = -1", [], "must be a number of at least 0"),
        ("[[homework]]\nname = 'a'\nlessons = [1]\nterm = 'spring'", [], "Move it above the first"),
        ("sede = 1", [], "no setting called 'sede'"),
        ("due = 'Friday'", [], "must be a date with no quotes"),
        ("late_penalty = 0.1", [], "needs a due date"),
        ("due = 2030-03-01\nlate_penalty = 10", [], "from 0 to 1"),
        ("limits = 3", [], "must be a table"),
        ("[limits", [], "line 1|end of document"),
    ],
)
def test_a_bad_setting_is_named(course, capsys, settings, options, complaint):
    (course / "wavegrade.toml").write_text(settings)
    assert release(course, *options, "--out", str(course / "handout")) == 1
    assert re.search(complaint, capsys.readouterr().err)


DECLARES = new_notebook(cells=[new_code_cell("from wavegrade.exercise import Exercise\nExercise(half, None)")])


@pytest.mark.parametrize(
    ("folder", "draft"), [("extra", '{"cells": ['), ("new", nbformat.writes(DECLARES))], ids=["cut", "new"]
)
def test_a_broken_draft_is_left_out_and_stops_only_itself(course, tmp_path, capsys, folder, draft):
    save(course / "source" / folder / "09-draft.ipynb", draft)
    assert release(course) == 0
    assert "draft is left out" in capsys.readouterr().err
    assert {path.name for path in (course / "notebooks").iterdir()} == {"toy", "extra"}
    assert [each.name for each in Course(course).lessons({}, ["toy"])[1]] == ["01-scale", "02-roots"]
    assert capsys.readouterr().err == ""
    assert release(course, "--only", "09", "01", "--out", str(tmp_path / "week")) == 1
    assert "09-draft.ipynb" in capsys.readouterr().err


def test_one_digit_is_a_lessons_number(course):
    for name in ("10-ten", "12-twelve", "3-three", "30-thirty"):
        shutil.copy(course / "source/toy/01-scale.ipynb", course / f"source/toy/{name}.ipynb")
    for word, name in {"1": "01-scale", "01": "01-scale", "10": "10-ten", "3": "3-three", "3-": "3-three"}.items():
        assert Course(course).keys([word]) == [f"toy/{name}"]
