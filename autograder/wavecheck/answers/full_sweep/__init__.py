"""Lesson 2: the driver that swaps two buffers."""

from collections.abc import Iterable
from random import Random

from wavecheck.answers.full_sweep.mistakes import FAULT_EFFECTS, MISTAKES
from wavecheck.answers.full_sweep.model import FullSweep, explain
from wavecheck.answers.models import inputs, launching
from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.driver import Driver


def small(rng: Random) -> Iterable[Case]:
    """Return cases whose matrix one block covers."""
    return launching.with_secret_scoring(
        rng, [*inputs.permute_bases(rng, inputs.SQUARE[0], *inputs.OBLONG), inputs.related(rng, 5, 7)]
    )


def larger(rng: Random) -> Iterable[Case]:
    """Return cases whose matrix needs several blocks."""
    sizes = ((8, 3), (3, 8), (7, 16), (16, 7), (rng.randint(9, 15), rng.randint(24, 30)), (rng.randint(24, 30), 2))
    return launching.with_secret_scoring(rng, [inputs.related(rng, m, n) for m, n in sizes])


MATRIX = Requirement(
    "returns the matrix that the kernel computed, as a NumPy array",
    small,
    "Take your loop through this input by hand: which buffer does each launch read, and which does it write?",
    part=whole("H", "fetched"),
    needs=(),
)
ORDER = Requirement(
    "launches once for each diagonal, in order, each launch reading what the last one wrote",
    small,
    "Write down the first and the last d that your loop gives, and where the buffers trade places.",
    part=whole("d", "chained"),
    needs=AN_ATTEMPT,
)
GRID = Requirement(
    "covers a matrix of any size with 8 × 8 blocks",
    larger,
    "The grid is (blocks across, blocks down). Count row 0 and column 0, and round up.",
    part=whole("block", "reach"),
    needs=AN_ATTEMPT,
)

CHECK = LessonCheck(
    "full_sweep",
    Driver(),
    FullSweep,
    example=Case(*inputs.EXAMPLE),
    requirements=(MATRIX, ORDER, GRID),
    mistakes=MISTAKES,
    fault_effects=FAULT_EFFECTS,
    explain=explain,
    contrast=launching.CONTRAST,
)
