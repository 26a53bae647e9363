"""What a student sees of a check: in a terminal, in a notebook, and after a slip in using the notebook."""

import json
import os
import time

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import rawsim
from tests.support import answer_cells, bank
from tests.support.declared import judge
from wavecheck import answers, check
from wavecheck.answers.models.cases import Case
from wavecheck.engine.comparing import differences
from wavecheck.engine.rendering.text import WIDTH, _wrapped
from wavecheck.student import stale
from wavegrade.exercise import Call, Exercise

NO_FLOOR = answer_cells.solution("one_pass").replace("max(0, diag)", "diag")
LENGTHS = answer_cells.solution("diagonal_lengths")


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell as a Jupyter kernel would, and returns what it displayed and what it raised."""
    shell = InteractiveShell.instance()
    monkeypatch.setattr(stale, "_runs", {})
    stale.watch_cells()
    shell.user_ns.update(check=check)

    def run(source, cell_id=None, **names):
        shell.user_ns.update(names)
        with capture_output() as captured:
            result = shell.run_cell(source, cell_id=cell_id)
        return captured, result.error_in_exec

    yield run
    InteractiveShell.clear_instance()


def test_a_failure_is_shrunk_and_drawn_with_its_arithmetic():
    text = " ".join(str(answer_cells.failure("one_pass", answer_cells.run_cell("one_pass", NO_FLOOR))).split())
    for part in ("Your scores go below zero", "(m = 1)", "(n = 1)", "[-2]", "the first wrong value", "not tried yet"):
        assert part in text


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("full_sweep", "m + n + 1)", "min(m + n + 1, 18))", "It should launch it for d = 2"),
        ("ride", "return H, best, row,", "return H, best, np.nan,", "at row nan"),
    ],
)
def test_an_odd_result_is_explained_without_a_crash(name, old, new, said):
    answer, work = answers.load(name), answer_cells.run_cell(name, bank.edited(answer_cells.solution(name), (old, new)))
    model = answer.model(Case("A" * 9, "A" * 9))
    got = answer.runner.run(work, model).result
    wrong = differences(got, model.result(), answer.requirements[-1].part(model))
    assert said in answer.explain(answer.model(model.case), got, wrong).what


def test_a_pass_says_what_was_proved(capsys):
    check.one_pass(answer_cells.run_cell("one_pass", answer_cells.solution("one_pass")))
    assert "no access out of bounds, no race" in " ".join(capsys.readouterr().out.split())


def test_a_notebook_gets_html_and_no_traceback_through_the_checks(notebook):
    shown, error = notebook("check.one_pass(work)", work=answer_cells.run_cell("one_pass", NO_FLOOR))
    assert error.mistake == "no-zero-floor"
    assert "<table" in shown.outputs[0].data["text/html"]
    assert "CheckFailed: one_pass" in shown.stdout and ".py" not in shown.stdout


def test_a_students_text_stays_text_in_html(notebook):
    shown, _ = notebook("def diagonal_lengths(m, n): raise ValueError('<b>')\ncheck.diagonal_lengths(diagonal_lengths)")
    assert "&lt;b&gt;" in shown.outputs[0].data["text/html"]


@pytest.mark.parametrize("name", answers.names())
def test_no_hint_holds_a_line_of_the_solution(name):
    given = set(answer_cells.starter(name).splitlines())
    secret = [
        line.strip()
        for line in answer_cells.solution(name).splitlines()
        if line not in given and len(line.strip()) > 20
    ]
    answer = answers.load(name)
    hints = [mistake.hint for mistake in answer.mistakes] + [
        advice.text for each in answer.requirements for advice in each.all_advice
    ]
    assert secret and not [line for line in secret for hint in hints if line in hint]


@pytest.mark.parametrize(
    ("name", "work", "advice"),
    [
        ("one_pass", lambda: "some CUDA", "cp.RawKernel(code"),
        ("one_pass", lambda: np.zeros(3), "an array of shape (3,)"),
        ("one_pass", lambda: bank.right()[0].work(), "which is another answer"),
        ("walk", lambda: ("A", "A"), "without calling the function"),
        ("walk", lambda: lambda moves: None, "walk(moves, a, b, row, column)"),
    ],
)
def test_the_wrong_kind_of_object_is_named(name, work, advice):
    error = answer_cells.failure(name, work())
    assert error.mistake == "wrong-object" and advice in " ".join(str(error).split())


def test_a_cell_that_was_edited_and_not_run_again_is_named(notebook, tmp_path, monkeypatch):
    notebook(answer_cells.starter("diagonal_lengths"), "diagonal_lengths")
    assert notebook("check.diagonal_lengths(diagonal_lengths)")[1].mistake == "starter"
    assert "has not been run since" in " ".join(str(notebook("check.diagonal_lengths(diagonal_lengths)")[1]).split())

    saved = tmp_path / "lesson.ipynb"
    saved.write_text(json.dumps({"cells": [{"id": "diagonal_lengths", "source": LENGTHS}]}))
    os.utime(saved, (time.time() + 5,) * 2)
    monkeypatch.setenv("JPY_SESSION_NAME", str(saved))
    assert notebook("check.diagonal_lengths(diagonal_lengths)")[1].mistake == "cell-not-run-again"
    notebook(LENGTHS, "diagonal_lengths")
    assert notebook("check.diagonal_lengths(diagonal_lengths)")[1] is None


def test_a_cell_that_was_run_again_is_not_said_to_be_unrun(notebook):
    def told():
        return " ".join(str(notebook("check.diagonal_lengths(diagonal_lengths)")[1]).split())

    notebook(answer_cells.starter("diagonal_lengths"), "diagonal_lengths")
    told()
    notebook("1 / 0\n" + LENGTHS, "diagonal_lengths")
    assert "made no new `diagonal_lengths`" in told()
    notebook("diagonal_lengths = None")
    assert "The cell of" not in told() + told()


@pytest.mark.parametrize("loop", ["while True: pass", "while 1: continue", "while True: ...", "while m: pass"])
def test_an_endless_loop_on_one_line_is_stopped(loop):
    assert answer_cells.failure("diagonal_lengths", answer_cells.written("diagonal_lengths", loop)).mistake == "timeout"


def timed(limit):
    """The key of an exercise whose time goes on one copy, and on none of a kernel's lines."""
    exercise = Exercise(lambda x: rawsim.asarray(x).size, lambda rng, n: Call(x=np.zeros(n)))
    exercise.require("counts", [1])
    exercise.budget("is quick", [1], hidden=[1000], seconds=limit)
    return exercise.key("timed", "seed")


def copies_twice(x):
    return rawsim.asarray(x).size + 0 * rawsim.asarray(x).size


def seconds(function, size):
    with rawsim.profile("T4") as report:
        function(np.zeros(size))
    return report.seconds


def test_a_narrowly_missed_time_says_so_and_where_the_time_goes():
    text = " ".join(str(judge(timed(0.9999 * seconds(copies_twice, 1)), copies_twice)).split())
    assert "is just over" in text and "What takes longest: copies" in text


def test_a_budget_missed_on_a_hidden_input_casts_no_doubt_on_the_values():
    text = " ".join(str(judge(timed(seconds(copies_twice, 2)), copies_twice)).split())
    assert "the values are right and the budget is missed" in text


@pytest.mark.parametrize("first", [np.array(1), np.int32(1), np.True_])
def test_a_number_in_a_returned_tuple_may_be_of_any_kind(first):
    exercise = Exercise(lambda n: (True, n), lambda rng, n: Call(n=n))
    exercise.require("pairs", [3])
    assert judge(exercise.key("pair", "seed"), lambda n: (first, n)).passed


def test_a_line_never_ends_inside_a_shape():
    for room in range(12):
        assert "(16, 2, 1)" in _wrapped(f"{'x' * (WIDTH - room)} (16, 2, 1)")
