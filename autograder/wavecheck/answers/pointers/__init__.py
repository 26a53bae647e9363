"""Lesson 5: the move that made each cell of a finished matrix."""

from collections.abc import Iterable
from random import Random

from wavecheck.answers.models import advice, inputs, per_cell
from wavecheck.answers.models.cases import DEFAULT, KernelCase
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.pointers.mistakes import MISTAKES, STYLES
from wavecheck.answers.pointers.model import Pointers, explain, ways
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement
from wavecheck.engine.running.kernel import Kernel
from wavefront import Scoring

# Between them, each two of the three moves tie in some cell.
TIES = (("ACCA", "CACC"), ("AACC", "CCAA"), ("ACACAC", "AACCAA"), ("AACCAA", "ACACAC"), ("ACGTAC", "ACTACG"))


def plain(rng: Random, scoring: Scoring = DEFAULT) -> Iterable[KernelCase]:
    """Return small square cases."""
    return [KernelCase(a, b, scoring) for a, b in inputs.squares(rng)]


def ties(rng: Random) -> Iterable[KernelCase]:
    """Return cases with cells in which moves tie."""
    return [KernelCase(a, b) for a, b in inputs.permute_bases(rng, *TIES)]


def anything(rng: Random) -> Iterable[KernelCase]:
    """Return cases with other scorings, shapes and blocks."""
    return [*(case for scoring in inputs.other_scorings(rng) for case in plain(rng, scoring)), *per_cell.launches(rng)]


MOVES = Requirement(
    "names the move that gives each positive cell its score",
    plain,
    "Follow the thread of that cell through your code: what does it compare, and which branch does it take?",
    part=lambda model: {"moves": ways(model.case) == 1},
    needs=(),
)
STOPS = Requirement(
    "marks each cell where H is 0 as a stop, borders included",
    plain,
    "Follow a thread whose score is 0 through your code: is anything tested before that, or written after it?",
    part=lambda model: {"moves": model.H == 0},
    needs=AN_ATTEMPT,
)
TIE_ORDER = Requirement(
    "prefers diagonal, then up, then left on a tie",
    ties,
    "When two moves give the same score, which of your tests has the last word?",
    part=lambda model: {"moves": ways(model.case) > 1},
    needs=MOVES,
)
ANYTHING = Requirement(
    "is right for any scoring, any size of matrix and any launch",
    anything,
    (advice.SCORING, *per_cell.ANY_LAUNCH_ADVICE),
    needs=MOVES,
)

CHECK = LessonCheck(
    "pointers",
    Kernel("const int* H, int* moves, const int* a, const int* b, int m, int n"),
    Pointers,
    example=KernelCase(*inputs.EXAMPLE, block=(8, 8)),
    requirements=(MOVES, STOPS, TIE_ORDER, ANYTHING),
    mistakes=MISTAKES,
    explain=explain,
    contrast=(KernelCase(*inputs.UNLIKE[0]), KernelCase(*inputs.UNLIKE[1]), "moves"),
    styles=STYLES,
    lookalikes=("gap-on-diagonal",),
)
