"""Lesson 8: a block for each tile of a tile-diagonal, keeping only the edges."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from wavecheck.answers.models import advice, inputs
from wavecheck.answers.models.cases import DEFAULT
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.tile.mistakes import FAULT_EFFECTS, MISTAKES
from wavecheck.answers.tile.model import EDGES, Tile, TileCase, explain
from wavecheck.engine.requirements import Advice, Requirement, whole
from wavecheck.engine.running.kernel import Kernel
from wavefront import Scoring


def diagonals(rng: Random, side: int, down: int, across: int, scoring: Scoring = DEFAULT) -> Iterable[TileCase]:
    """Yield cases for each tile-diagonal of a pair that has `down` by `across` tiles."""
    a, b = inputs.related(rng, down * side, across * side)
    for d in range(down + across - 1):
        for high in ("", (*EDGES, "best")[(d + 2) % 4]):
            yield TileCase(a, b, scoring, side, d, rng.randint(1, 999), high)


def plain(rng: Random) -> list[TileCase]:
    """Return cases with tiles of 32, whose first bases match so that each corner counts."""
    cases = list(diagonals(rng, 32, 2, 3))
    a, b = ("".join("A" if k % 32 == 0 else base for k, base in enumerate(text)) for text in (cases[0].a, cases[0].b))
    return [*(replace(case, a=a, b=b) for case in cases), replace(cases[4], a=a, b=b, high="corners")]


def any_tile(rng: Random) -> Iterable[TileCase]:
    """Return cases with other sizes of tile, and another scoring."""
    return [
        *plain(rng)[2:6],
        *diagonals(rng, 1, 3, 3),
        *diagonals(rng, 2, 4, 5),
        *diagonals(rng, 5, 4, 3, inputs.other_scoring(rng)),
    ]


BEST_SCORE = Requirement(
    "raises best[0] to the best score of the launch's tiles",
    plain,
    "Before `sweep_tile`, all of row 0 and column 0 of S must be loaded. For threads 0 and 1, write down "
    "which cells of S they fill, and from which slots.",
    part=whole("best"),
    needs=(),
)
NEW_EDGES = Requirement(
    "stores each tile's bottom row in top and its rightmost column in left, and no more",
    plain,
    "For thread 0, write down which cells of S it stores, and in which slots. Is that after the sweep?",
    part=whole("top", "left"),
    needs=BEST_SCORE,
)
CORNER = Requirement(
    "stores the corner for the next tile in its row",
    plain,
    "Draw this tile and the one to its right. Which cell of this tile's S is that tile's S[0][0]?",
    part=whole("corners"),
    needs=BEST_SCORE,
)
ANYTHING = Requirement(
    "has no race, and is right for any TILE, any number of blocks and any scoring",
    any_tile,
    (
        Advice(
            "Does each thread touch only its own slots, with one thread for the corner? And has every thread "
            "finished loading before any starts to sweep?",
            faults=("race",),
        ),
        advice.SCORING,
    ),
    hazards=("race", "barrier"),
    needs=BEST_SCORE,
)

CHECK = LessonCheck(
    "tile",
    Kernel("const int* a, const int* b, int* top, int* left, int* corners, int* best, int d, int r_start"),
    Tile,
    example=TileCase("TGTTACGG", "GGTTGACT", side=2, d=3),
    requirements=(BEST_SCORE, NEW_EDGES, CORNER, ANYTHING),
    mistakes=MISTAKES,
    fault_effects=FAULT_EFFECTS,
    explain=explain,
)
