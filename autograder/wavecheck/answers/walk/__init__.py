"""Lesson 5: follow the moves back, and spell out the alignment."""

from collections.abc import Iterable, Iterator
from random import Random

import numpy as np

from wavecheck.answers.models import inputs
from wavecheck.answers.models.cases import DEFAULT
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.answers.walk.mistakes import MISTAKES
from wavecheck.answers.walk.model import Walk, WalkCase, explain
from wavecheck.engine.requirements import Requirement, whole
from wavecheck.engine.running.function import Function
from wavefront.bio.reference import DIAGONAL

# Runs of gaps each way, a path that ends inside the matrix, and one that ends on each border.
GAPPED = (("CGATCT", "CGCT"), ("CGCT", "CGATCT"), ("TTACGTCA", "GACGCA"), ("ACGTAC", "TTACTACG"), ("GGACTG", "ACG"))


def walks(rng: Random, pairs: Iterable[inputs.Pair]) -> Iterator[tuple[WalkCase, list[int]]]:
    """Yield a case that starts from each cell of each pair, with the moves that its walk takes."""
    for a, b in pairs:
        scoring = rng.choice((DEFAULT, inputs.other_scoring(rng)))
        model = Walk(WalkCase(a, b, scoring))
        for start in np.ndindex(model.moves.shape):
            model.case = WalkCase(a, b, scoring, start)
            yield model.case, [model.moves[cell] for cell in model.path()[:-1]]


def straight(rng: Random) -> Iterable[WalkCase]:
    """Return the walks that take only diagonal moves."""
    pairs = [*inputs.permute_bases(rng, inputs.SQUARE[0], GAPPED[2]), inputs.related(rng, 6, 7)]
    return [case for case, moves in walks(rng, pairs) if set(moves) == {DIAGONAL}]


def gapped(rng: Random) -> Iterable[WalkCase]:
    """Return walks that take more than one kind of move."""
    pairs = [*inputs.permute_bases(rng, *GAPPED), inputs.related(rng, 7, 7)]
    return [case for case, moves in walks(rng, pairs) if len(set(moves)) > 1 and (len(moves) > 3 or rng.random() < 0.3)]


def stops(rng: Random) -> Iterable[WalkCase]:
    """Return the walks that start on a stop."""
    return [case for case, moves in walks(rng, inputs.permute_bases(rng, ("ACG", "CAGT"), ("G", "G"))) if not moves]


ROWS = whole("row_a", "row_b")


DIAGONAL_MOVES = Requirement(
    "spells out diagonal moves as two strings, left to right",
    straight,
    "Take your loop through that walk by hand, noting i, j and both rows after each turn.",
    part=ROWS,
    needs=(),
)
GAPS = Requirement(
    "puts a - in the right row for each move up or left",
    gapped,
    "Diagonal moves work. For each of the other two: which sequence gives a base, and which index changes?",
    needs=DIAGONAL_MOVES,
)
STOPS = Requirement(
    "adds nothing for a stop, even when it starts on one",
    stops,
    "Does your code look at the first cell's move before it adds anything?",
    needs=DIAGONAL_MOVES,
)

CHECK = LessonCheck(
    "walk",
    Function(("moves", "a", "b", "row", "column")),
    Walk,
    example=WalkCase(*inputs.EXAMPLE, start=(6, 7)),
    requirements=(DIAGONAL_MOVES, GAPS, STOPS),
    mistakes=MISTAKES,
    explain=explain,
)
