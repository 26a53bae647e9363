"""A requirement is tried when what it needs holds, and a slip in an answer's definition is refused on loading."""

import numpy as np
import pytest

from wavecheck.answers.models.cases import Case
from wavecheck.engine.judging import judge
from wavecheck.engine.modelled.check import ModelledCheck
from wavecheck.engine.modelled.mistakes import Mistake
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.function import Function, FunctionModel

pytestmark = pytest.mark.no_compiler
SHORT, LONG = Case("AA", "A"), Case("AAAAA", "A")


class Powers(FunctionModel):
    base = 2

    def __init__(self, case):
        super().__init__(case)
        self.x = case.m

    @property
    def fixed(self):
        return 1

    def arguments(self):
        return (self.case.m,)

    def power(self, k):
        return self.x**k

    def returned(self):
        return [self.power(k) for k in (1, 2, 3)]

    def read(self, value):
        return dict(zip("xyz", map(np.array, value), strict=True))


def claim(part, case=SHORT, **more):
    return Requirement(f"gets {part}", lambda rng: [case], "", part and whole(part), **more)


def powers(*requirements, mistakes=(), **more):
    return ModelledCheck(
        "powers", Function(("x",)), Powers, requirements, None, example=SHORT, mistakes=mistakes, **more
    )


def statuses(answer, work):
    return " ".join(each.status for each in judge(answer, work, "", with_example=False, explain=False).verdicts)


X, Y = claim("x", needs=()), claim("y", needs=())
CONTRAST = SHORT, LONG, "z"


@pytest.mark.parametrize(
    ("needs", "work", "expected"),
    [
        (Y, lambda x: [0, x**2, x**3], "failed passed passed"),
        (Y, lambda x: [x, 0, x**3], "passed failed skipped"),
        ((X, Y), lambda x: [0, x**2, x**3], "failed passed skipped"),
        ((X, Y), lambda x: [x, x**2, 0], "passed passed failed"),
        (AN_ATTEMPT, lambda x: [0, 0, x**3], "failed failed passed"),
        (AN_ATTEMPT, lambda x: [0, 0, 8], "failed failed skipped"),
    ],
)
def test_a_requirement_is_tried_when_what_it_needs_holds(needs, work, expected):
    assert statuses(powers(X, Y, claim("z", needs=needs), contrast=CONTRAST), work) == expected


def test_a_requirement_with_no_part_can_be_needed():
    larger = claim(None, LONG, needs=X)
    answer = powers(X, larger, claim("z", needs=larger))
    assert statuses(answer, lambda x: [x, 0, x**3]) == "passed passed passed"
    assert statuses(answer, lambda x: [2, 0, x**3]) == "passed failed skipped"


@pytest.mark.parametrize(
    ("requirements", "message"),
    [
        ((claim(None, needs=()),), "no `part`"),
        ((X, claim(None, needs=AN_ATTEMPT)), "no `part`"),
        ((claim("z", needs=X), X), "listed before it"),
        ((X, claim("z", needs="gets x")), "listed before it"),
        ((X, claim("z", needs=AN_ATTEMPT)), "must have a `contrast`"),
    ],
)
def test_a_requirement_that_cannot_be_judged_is_refused(requirements, message):
    with pytest.raises(ValueError, match=message):
        powers(*requirements)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"powr": lambda c, k: 0}, "slip of powers replaces `powr`, which Powers does not have. Did you mean `power`"),
        ({"power": lambda c: 0}, r"does not take \(self, k\)"),
        ({"power": 0}, r"does not take \(self, k\)"),
        ({"base": lambda c: 3}, "Give a value"),
        ({"fixed": 0}, "cannot be replaced"),
        ({}, "replaces no step"),
    ],
)
def test_a_step_that_does_not_fit_the_model_is_refused(steps, message):
    with pytest.raises(ValueError, match=message):
        powers(X, mistakes=(Mistake("slip", "", **steps),))


def test_a_style_is_checked_too():
    with pytest.raises(ValueError, match="A style of powers replaces `bass`"):
        powers(X, styles=({"bass": 3},))


def test_a_step_may_be_a_value_that_the_model_sets_for_itself():
    (variant,) = powers(X, mistakes=(Mistake("ones", "", x=1),)).variants
    assert variant.predict(LONG)["z"] == 1
