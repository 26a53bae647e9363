"""Lesson 7: the whole sweep in one block, on three rolling diagonals."""

from collections.abc import Iterable
from random import Random

from wavecheck.answers.models import advice, best_only, inputs
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.one_block.mistakes import FAULT_EFFECTS, MISTAKES
from wavecheck.answers.one_block.model import OneBlock
from wavecheck.answers.one_block.sharing import SIDE, SharedKernel
from wavecheck.engine.requirements import Advice, Requirement, whole

# Each best alignment goes through a cell in which two moves tie.
TIES = (("CGGC", "ACGC"), ("ACCG", "AACGA"), ("AGGAC", "AGAC"))


def plain(rng: Random) -> list[KernelCase]:
    """Return small cases, with one thread for each row."""
    return [KernelCase(a, b) for a, b in (*best_only.pairs(rng), *TIES)]


def spare_threads(rng: Random) -> list[KernelCase]:
    """Return cases with more threads than rows."""
    pairs = [*inputs.permute_bases(rng, *best_only.REVEALING[:4], *inputs.OBLONG), inputs.related(rng, 37, 20)]
    return [KernelCase(a, b, block=(len(a) + (1, 2, 27)[k % 3],)) for k, (a, b) in enumerate(pairs)]


def any_size(rng: Random) -> Iterable[KernelCase]:
    """Return cases of every size.

    The long ones match only at their far ends, and the square shows how work is shared.
    """
    tall, wide = inputs.permute_bases(rng, ("A" * 1021 + "CGT", "CGT"), ("CGT", "A" * 1100 + "CGT"))
    return [*spare_threads(rng), KernelCase(*tall), KernelCase(*wide), KernelCase(*inputs.related(rng, SIDE, SIDE))]


def other_scorings(rng: Random) -> Iterable[KernelCase]:
    """Return small cases under other scorings."""
    pairs = inputs.permute_bases(rng, *best_only.REVEALING[:7], inputs.SQUARE[0])
    return [KernelCase(a, b, scoring) for scoring in inputs.other_scorings(rng) for a, b in pairs]


BEST_SCORE = Requirement(
    "leaves the best score of the matrix in best[0]",
    plain,
    "Follow the thread of that row through the loop: for each d, what is its column, which three slots does "
    "it read, and what do `now[i]` and `mine` become?",
    part=whole("best"),
    needs=(),
)
NO_RACE = Requirement(
    "has no race, and brings every thread to every barrier",
    lambda rng: [*plain(rng)[:6], *spare_threads(rng)],
    (
        Advice(
            "On each diagonal a thread should write only `now[i]`, read only from `last` and `before`, and "
            "then wait for the others, in every round of the loop.",
            faults=("race",),
        ),
    ),
    part=whole(),
    hazards=("race", "barrier"),
    needs=BEST_SCORE,
)
ANY_SIZE = Requirement(
    "gives each row its own thread, for any n, any m up to 1,024, and spare threads",
    any_size,
    (
        Advice(
            "The same input works with exactly m threads. What does a thread do whose row is past m?",
            without=advice.in_one_exact_block,
            faults=advice.WRONG_OR_ASTRAY,
        ),
        Advice(
            "It works on short sequences. Is any array, or any loop, too short for this input?",
            when=lambda model: max(model.case.m, model.case.n) > 30,
            faults=(None, "bounds"),
        ),
    ),
    needs=BEST_SCORE,
)
ANY_SCORING = Requirement("is right for any scoring", other_scorings, (advice.SCORING,), needs=BEST_SCORE)

CHECK = LessonCheck(
    "one_block",
    SharedKernel("const int* a, const int* b, int* best, int m, int n"),
    OneBlock,
    example=KernelCase(*inputs.EXAMPLE),
    requirements=(BEST_SCORE, NO_RACE, ANY_SIZE, ANY_SCORING),
    mistakes=MISTAKES,
    fault_effects=FAULT_EFFECTS,
    explain=lambda model, got, wrong: best_only.explain(model.case, "best[0]", got["best"][0]),
    by_parts=False,
    lookalikes=("always-match", "one-sequence-twice"),
)
