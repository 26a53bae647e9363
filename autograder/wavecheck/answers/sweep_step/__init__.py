"""Lesson 2: compute one diagonal, and copy every other cell forward."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from wavecheck.answers.models import advice, inputs, per_cell, per_diagonal
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.sweep_step.mistakes import FAULT_EFFECTS, MISTAKES
from wavecheck.answers.sweep_step.model import ScrambledCase, SweepStep, explain, front
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement
from wavecheck.engine.running.kernel import Kernel


def plain(rng: Random) -> Iterable[KernelCase]:
    """Return every diagonal of a few small square pairs."""
    return per_diagonal.diagonals(rng, [*inputs.permute_bases(rng, *inputs.SQUARE[:2]), inputs.related(rng, 5, 5)])


def scrambled(rng: Random) -> Iterable[KernelCase]:
    """Return every diagonal of a pair whose H is arbitrary throughout."""
    a, b = inputs.related(rng, 5, 5)
    return [ScrambledCase(a, b, d=d, noise=rng.randint(1, 999)) for d in range(2, 11)]


def launches(rng: Random) -> Iterable[KernelCase]:
    """Yield cases with other shapes of matrix and block."""
    for case in per_cell.launches(rng):
        for d in {max(case.m, case.n) + 1, rng.choice((2, case.m + case.n))}:
            yield replace(case, d=d, noise=rng.randint(1, 999))


RECURRENCE = Requirement(
    "gives the inner cells of diagonal d the recurrence",
    plain,
    "Follow one thread through your code: does it take the branch you meant, and with which arguments?",
    part=lambda model: {"out": front(model.case)},
    needs=(),
)
COPIES = Requirement(
    "copies every other cell, borders included",
    scrambled,
    "Follow a thread that is not on diagonal d through your code: what does it write?",
    part=lambda model: {"out": ~front(model.case)},
    needs=AN_ATTEMPT,
)
ANY_SCORING = Requirement("is right for any scoring", per_diagonal.other_scorings, (advice.SCORING,), needs=RECURRENCE)
ANY_LAUNCH = Requirement(per_cell.ANY_LAUNCH, launches, per_cell.ANY_LAUNCH_ADVICE, needs=RECURRENCE)

CHECK = LessonCheck(
    "sweep_step",
    Kernel("const int* H, int* out, const int* a, const int* b, int m, int n, int d"),
    SweepStep,
    example=KernelCase(*inputs.EXAMPLE, block=(8, 8), d=10),
    requirements=(RECURRENCE, COPIES, ANY_SCORING, ANY_LAUNCH),
    mistakes=MISTAKES,
    fault_effects=FAULT_EFFECTS,
    explain=explain,
    contrast=(ScrambledCase(*inputs.UNLIKE[0], d=7, noise=1), ScrambledCase(*inputs.UNLIKE[1], d=7, noise=1), "out"),
)
