"""Accepted and rejected answers, and the margins of budgets."""

import pytest

from tests.support.guide import ADD, DECLARED, DRIVER, DRIVER_DECLARED, add_with, ran
from wavegrade.authoring.examining import examine
from wavegrade.authoring.starters import to_solution
from wavegrade.errors import Refusal

BARE = DECLARED[: DECLARED.index("exercise.accept")]
BUDGET = "reads side by side"
INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
STRIDED = "int i = threadIdx.x * gridDim.x + blockIdx.x; if (i < n) out[i] = a[i] + b[i];"
RIGHT = f"int i = {INDEX}; if (i < n) out[i] = b[i] + a[i];"


def remarks(declare, declared=BARE):
    exercise = ran(ADD, declared)["exercise"]
    declare(exercise)
    return examine(exercise, "add", ADD, lambda text: ran(text)["add"], "seed", False).remarks


def texts(found, kind):
    return "\n".join(text for each, text in found if each == kind)


def test_the_guides_exercise_has_no_note_and_shows_its_margins():
    found = remarks(lambda exercise: None, DECLARED)
    assert {kind for kind, _ in found} == {"ok"}
    assert "at most 144: right answers reach 96 (67%), and the nearest that loses has 768 (533%)" in texts(found, "ok")


@pytest.mark.parametrize("form", ["region", "list", "cell", "source", "kernel"])
def test_an_answer_is_run_in_each_form(form):
    def written(old, new):
        region = RIGHT.replace(old, new)
        cell = to_solution(ADD).replace(old, new)
        kernel = add_with(old, new)
        return {"region": region, "list": [region], "cell": cell, "source": kernel.code, "kernel": kernel}[form]

    def declare(exercise):
        exercise.accept(written("i < n", "n > i"))
        exercise.accept(written("i < n", "i < n && n != 33"))

    found = remarks(declare)
    assert "Accepted answer 1 earns full points" in texts(found, "ok")
    assert texts(found, "problem").startswith("Accepted answer 2 loses 'adds any length'.")


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda each: each.accept(STRIDED), f"Accepted answer 1 loses {BUDGET!r}"),
        (lambda each: each.accept("int i = ;"), "Accepted answer 1 does not compile"),
        (lambda each: each.accept([RIGHT, RIGHT]), "The solution has 1"),
        (lambda each: each.accept(len), "Accepted answer 1 cannot be checked"),
        (lambda each: each.reject(RIGHT, loses=BUDGET), f"Rejected answer 1 does not lose {BUDGET!r}"),
        (lambda each: each.reject(STRIDED, loses="is fast"), "the exercise's claims are 'adds whole blocks'"),
        (lambda each: each.reject(STRIDED.replace("+ b", "- b"), loses=BUDGET), "is wrong, so"),
    ],
)
def test_an_answer_that_is_not_judged_as_declared_is_a_problem(declare, said):
    assert said in texts(remarks(declare), "problem")


def test_a_budget_that_rejects_nothing_is_noted_even_if_a_wrong_answer_misses_it():
    found = remarks(lambda each: each.reject(STRIDED.replace("+ b", "- b"), loses="adds any length"))
    assert not texts(found, "problem")
    assert f"The budget {BUDGET!r} rejects nothing" in texts(found, "note") and "exercise.accept" in texts(
        found, "note"
    )


def test_a_thin_margin_on_a_figure_that_varies_is_noted():
    found = remarks(lambda each: None, BARE.replace("sectors=", "instructions=times(1.05), sectors="))
    assert "within 10% of the limit on instructions in" in texts(found, "note")


def test_a_drivers_other_answers_are_indented_to_fit():
    exercise = ran(ADD, DRIVER, DRIVER_DECLARED)["exercise"]
    body = "out = cp.zeros(len(a), cp.float32)\nadd((1,), (128,), (cp.asarray(b), cp.asarray(a), out, len(a)))\n"
    exercise.accept(body + "return out.get()")
    exercise.reject(body + "out.get()\nreturn out.get()", loses="launches once")
    found = examine(exercise, "add_on_gpu", DRIVER, lambda text: ran(ADD, text)["add_on_gpu"], "seed", False)
    assert {kind for kind, _ in found.remarks} == {"ok"} and "copies_to_host at most 1" in texts(found.remarks, "ok")


@pytest.mark.parametrize("declare", [lambda each: each.accept(3), lambda each: each.reject(RIGHT, loses=None)])
def test_what_is_no_answer_or_no_claim_is_refused(declare):
    with pytest.raises(Refusal):
        declare(ran(ADD, BARE)["exercise"])
