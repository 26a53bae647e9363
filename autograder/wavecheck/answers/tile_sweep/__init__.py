"""Lesson 8: the driver that sweeps over tiles."""

from random import Random

from wavecheck.answers.models import inputs
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.models.tiling import Tiled
from wavecheck.answers.tile_sweep.mistakes import MISTAKES
from wavecheck.answers.tile_sweep.model import TileSweep, explain
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.driver import Driver
from wavefront import Scoring


def tilings(rng: Random, *shapes: tuple[int, int, int]) -> list[Tiled]:
    """Return a case for each (m, n, side). The sequences' ends match, so that the last tile counts."""
    scoring = inputs.other_scoring(rng)
    pairs = [inputs.related(rng, m, n) for m, n, _ in shapes]
    return [Tiled(a, b[:-1] + a[-1], scoring, shape[2]) for (a, b), shape in zip(pairs, shapes, strict=True)]


def any_shape(rng: Random) -> list[Tiled]:
    """Return cases with whole and partial tiles, in matrices of every shape."""
    shapes = [(4, 4, 2), (6, 9, 3), (9, 6, 3), (7, 17, 4), (18, 5, 4), (1, 5, 2), (5, 1, 2), (2, 3, 8), (3, 4, 1)]
    return tilings(rng, *shapes, (rng.randint(33, 40), rng.randint(65, 70), 32))


BEST_SCORE = Requirement(
    "returns the best score, as the kernel computed it",
    any_shape,
    "Draw the tiles for this input, and write d, `r_start` and the number of blocks beside each diagonal.",
    part=whole("best"),
    needs=(),
)
ORDER = Requirement(
    "launches once for each tile-diagonal, in order",
    any_shape,
    "Write down the first and the last d that your loop gives. Is the launch directly inside that loop?",
    part=whole("d"),
    needs=AN_ATTEMPT,
)
BLOCKS = Requirement(
    "gives each launch one block for each of its tiles, from row r_start down",
    any_shape,
    "For that diagonal, work out its first and its last row of tiles by hand.",
    part=whole("grid", "r_start"),
    needs=AN_ATTEMPT,
)

CHECK = LessonCheck(
    "tile_sweep",
    Driver(("kernel", "a", "b", "size")),
    TileSweep,
    example=Tiled(*inputs.EXAMPLE, side=4),
    requirements=(BEST_SCORE, ORDER, BLOCKS),
    mistakes=MISTAKES,
    explain=explain,
    contrast=(Tiled(*inputs.UNLIKE[0], Scoring(5, -4, 3), 8), Tiled(*inputs.UNLIKE[0], Scoring(7, -1, 4), 8), "best"),
)
