"""Lesson 1: the recurrence, applied once to every cell."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from wavecheck.answers.models import advice, inputs, per_cell
from wavecheck.answers.models.cases import DEFAULT
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.one_pass.mistakes import MISTAKES
from wavecheck.answers.one_pass.model import OnePass, PassCase, explain
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement
from wavecheck.engine.running.kernel import Kernel
from wavefront import Scoring


def matrices(rng: Random, scoring: Scoring = DEFAULT) -> Iterable[PassCase]:
    """Yield small square cases whose H is finished, arbitrary or all zeros."""
    for a, b in inputs.squares(rng):
        yield PassCase(a, b, scoring)
        yield PassCase(a, b, scoring, noise=rng.randint(1, 999))
    yield PassCase(a, b, scoring, zeros=True)


def other_scorings(rng: Random) -> Iterable[PassCase]:
    """Return a few of those cases under other scorings."""
    return [case for scoring in inputs.other_scorings(rng) for case in list(matrices(rng, scoring))[:4]]


def launches(rng: Random) -> Iterable[PassCase]:
    """Return cases with other shapes of matrix and block, on an arbitrary H."""
    return [replace(PassCase(**vars(case)), noise=rng.randint(1, 999)) for case in per_cell.launches(rng)]


RECURRENCE = Requirement(
    "gives each inner cell the recurrence, from whatever H holds",
    matrices,
    "Follow the thread of that cell through your code: which elements does it read, and what does it write?",
    part=lambda model: {"out": per_cell.inner(model.case)},
    needs=(),
)
BORDERS = Requirement(
    "writes 0 to row 0 and column 0",
    matrices,
    "Follow a thread with i or j equal to 0 through your code: what does it read, and what does it write?",
    part=lambda model: {"out": ~per_cell.inner(model.case)},
    needs=AN_ATTEMPT,
)
ANY_SCORING = Requirement("is right for any scoring", other_scorings, (advice.SCORING,), needs=RECURRENCE)
ANY_LAUNCH = Requirement(per_cell.ANY_LAUNCH, launches, per_cell.ANY_LAUNCH_ADVICE, needs=RECURRENCE)

CHECK = LessonCheck(
    "one_pass",
    Kernel("const int* H, int* out, const int* a, const int* b, int m, int n"),
    OnePass,
    example=PassCase(*inputs.EXAMPLE, block=(8, 8)),
    requirements=(RECURRENCE, BORDERS, ANY_SCORING, ANY_LAUNCH),
    mistakes=MISTAKES,
    explain=explain,
    contrast=(PassCase(*inputs.UNLIKE[0], noise=1), PassCase(*inputs.UNLIKE[1], noise=1), "out"),
)
