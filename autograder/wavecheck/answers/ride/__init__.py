"""Lesson 4: the driver that resizes each launch, stitches the diagonals together and keeps the best cell."""

from collections.abc import Iterable
from random import Random

import numpy as np

from wavecheck.answers.models import inputs, launching
from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.ride.mistakes import MISTAKES
from wavecheck.answers.ride.model import Ride, explain
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.driver import Driver

# On one diagonal; on two, with the later one in the smaller row; in the smaller column; along one row; one column.
TIES = (
    ("AACC", "CCAA"), ("AC", "CGGGA"), ("CGGGA", "AC"), ("A", "ACAGA"), ("CAGAC", "C"), ("ACG", "GCA"), ("CG", "GAC"),
    ("GAC", "CG"),
)  # fmt: skip
NO_MATCH = (("AAA", "CCCC"), ("G", "T"), ("AG", "CT"))


def small(rng: Random) -> list[Case]:
    """Return cases whose diagonals fit in one block."""
    return launching.with_secret_scoring(
        rng, [*inputs.permute_bases(rng, inputs.SQUARE[0], *inputs.OBLONG), inputs.related(rng, 5, 7)]
    )


def small_and_long(rng: Random) -> Iterable[Case]:
    """Return the small cases, and one with diagonals of 32 and 33 cells."""
    return [*small(rng), *launching.with_secret_scoring(rng, [inputs.related(rng, 34, rng.randint(35, 37))])]


def launches(rng: Random) -> Iterable[Case]:
    """Return a few small cases, and one whose diagonals need three blocks."""
    return [*small(rng)[:3], *launching.with_secret_scoring(rng, [inputs.related(rng, 66, 65)])]


def one_best(rng: Random) -> Iterable[Case]:
    """Return cases for finding the best cell."""
    patterns = [("ACGT", "ACGT"), ("TTACGC", "ACGAA"), ("ACG", "TTACGTT"), ("GGTTAC", "AC"), ("A", "ACC"), ("CCA", "A")]
    cases = launching.with_secret_scoring(
        rng, [*inputs.permute_bases(rng, *patterns), *(inputs.related(rng, 6, 7) for _ in range(3))]
    )
    return [case for case in cases if np.sum(case.finished == case.finished.max()) == 1]


BEST = whole("best", "row", "column")


MATRIX = Requirement(
    "returns the matrix that the kernel computed, as a NumPy array",
    small_and_long,
    "Take your loop through this input by hand: what does the kernel get as H, and where does each value go?",
    part=whole("H", "fetched"),
    needs=(),
)
LAUNCHES = Requirement(
    "launches once for each diagonal, in order, with the fewest blocks of 32",
    launches,
    "Work out your grid by hand for a count of 1, of 32 and of 33.",
    part=whole("d", "grid", "block"),
    needs=AN_ATTEMPT,
)
BEST_CELL = Requirement(
    "returns the best score, with its row and column",
    one_best,
    "Find where your code changes best, row and column: is it for every cell, and for all three together?",
    part=BEST,
    needs=MATRIX,
)
FIRST_BEST = Requirement(
    "keeps the first of several best cells, and gives 0, 0, 0 when no cell is above 0",
    lambda rng: launching.with_secret_scoring(rng, inputs.permute_bases(rng, *TIES, *NO_MATCH)),
    "What does your code do with a score that equals the best so far?",
    part=BEST,
    needs=MATRIX,
)

CHECK = LessonCheck(
    "ride",
    Driver(),
    Ride,
    example=Case(*inputs.EXAMPLE),
    requirements=(MATRIX, LAUNCHES, BEST_CELL, FIRST_BEST),
    mistakes=MISTAKES,
    explain=explain,
    contrast=launching.CONTRAST,
)
