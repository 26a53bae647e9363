"""`wavegrade check` tries both compilers, and redoes only what has changed."""

import nbformat
import pytest

from rawsim.frontend import other_compiler
from tests.support.guide import ADD, DECLARED, DRIVER, DRIVER_DECLARED, SETUP
from wavegrade.authoring import worker
from wavegrade.authoring.check_cells import declaration_cells, examine_notebook
from wavegrade.authoring.needed_cells import cells_behind
from wavegrade.authoring.new_course import LESSON, lesson_from
from wavegrade.authoring.remarks import Examined
from wavegrade.cli import main
from wavegrade.course.declarations import with_nbgrader_metadata

DOUBLE = "def double(x):\n    # BEGIN SOLUTION\n    return FACTOR * x\n    # END SOLUTION"
DOUBLE_DECLARED = """\
from wavegrade.exercise import Call, Exercise

def inputs(rng, n):
    return Call(rng.integers(9, size=n))

exercise = Exercise(double, inputs)
exercise.require("doubles", [5])"""
CELLS = (ADD, DECLARED, DRIVER, DRIVER_DECLARED, "FACTOR = 2", DOUBLE, DOUBLE_DECLARED)


def notebook(*cells):
    return lesson_from("".join(f"```python\n{cell}\n```\n" for cell in (SETUP, *cells)))


def test_only_the_exercises_that_a_change_can_reach_are_run_again(tmp_path, monkeypatch, capsys):
    run = []

    def examine(job, folder, compiler=""):
        names = [name for step in job["steps"] for name in step["completes"]]
        run.extend(names)
        kind = "problem" if "broken" in str(job) else "note"
        return {name: Examined(1, remarks=[(kind, f"about {name}")]) for name in names}

    def run_after(old="", new=""):
        run.clear()
        nbformat.write(notebook(*(cell.replace(old, new) for cell in CELLS)), course / LESSON)
        main(["check", "--course", str(course)])
        assert capsys.readouterr().out.count("about ") == 3
        return list(run)

    monkeypatch.setattr(worker, "examine_in_subprocess", examine)
    course = tmp_path / "course"
    assert main(["init", str(course)]) == 0
    everything = ["add", "add_on_gpu", "double"]
    assert run_after() == everything and run_after() == []
    for old, new, reached in [
        ("hidden=[33]", "hidden=[34]", ["add"]),
        ("a[i] + b[i];\n", "b[i] + a[i];\n", ["add", "add_on_gpu"]),
        ("FACTOR = 2", "FACTOR = 3", ["double"]),
    ]:
        assert run_after(old, new) == reached and run_after() == reached
    assert run_after("doubles", "broken") == run_after("doubles", "broken") == ["double"]
    (course / LESSON).with_name("data.txt").write_text("ACGT")
    assert run_after() == everything
    (course / "wavegrade.toml").write_text('seed = "another private seed"')
    assert run_after() == everything


def test_an_exercise_rests_on_an_earlier_declaration_whose_names_it_uses():
    borrowing = "exercise = Exercise(double, inputs)"
    book = with_nbgrader_metadata(notebook(ADD, DECLARED, DOUBLE, borrowing))
    behind = cells_behind(book, "double", declaration_cells(book)["double"])
    assert DECLARED.strip() in [cell.source for cell in behind]


@pytest.mark.slow
def test_an_answer_that_only_the_other_compiler_fails_is_noted(tmp_path):
    assert other_compiler(), "this test needs both compilers"
    right = "int i = blockIdx.x * 32 + threadIdx.x; if (i < n) out[i] = a[i] + b[i];"
    declared = DECLARED + f"exercise.accept('''\n#ifndef __clang__\n{right}\n#endif\n''')"
    remarks = examine_notebook(with_nbgrader_metadata(notebook(ADD, declared)), tmp_path, None, thorough=True)[
        "add"
    ].remarks
    margins = [text for _, text in remarks if text.startswith("The margins")]
    assert len(margins) == 2 and "NVRTC" in margins[0] and "clang" in margins[1]
    (note,) = (text for kind, text in remarks if kind != "ok" and "Accepted" in text)
    assert note.startswith("With clang") and "Accepted answer 2 loses" in note
