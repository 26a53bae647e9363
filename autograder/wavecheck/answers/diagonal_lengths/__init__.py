"""Lesson 6: how many threads have work in each launch."""

from collections.abc import Iterable
from random import Random

from wavecheck.answers.diagonal_lengths.mistakes import MISTAKES
from wavecheck.answers.diagonal_lengths.model import Lengths, explain
from wavecheck.answers.models import inputs
from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.requirements import Advice, Requirement, whole
from wavecheck.engine.running.function import Function


def sized(*sizes: tuple[int, int]) -> Iterable[Case]:
    """Return a case for each (m, n)."""
    return [Case("A" * m, "A" * n) for m, n in sizes]


def squares(rng: Random) -> Iterable[Case]:
    """Return cases in which m equals n."""
    return sized(*((size, size) for size in (3, 2, 1, rng.randint(4, 7), rng.randint(10, 20))))


def oblongs(rng: Random) -> Iterable[Case]:
    """Return cases in which m and n differ, each both ways round."""
    sizes = [(2, 3), (1, rng.randint(2, 9)), (rng.randint(3, 6), rng.randint(8, 14)), (rng.randint(17, 25), 40)]
    return sized(*sizes, *(size[::-1] for size in sizes))


ANY_SQUARE = Requirement(
    "counts the inner cells on each diagonal of a square matrix",
    squares,
    "For that diagonal, work out its first and its last row by hand, and compare them with what your code gets.",
    part=whole("lengths"),
    needs=(),
)
ANY_SHAPE = Requirement(
    "is right whichever of m and n is the larger",
    oblongs,
    (
        Advice(
            "It works when m equals n. What limits the length of a diagonal when they differ?",
            when=lambda model: model.case.m != model.case.n,
        ),
    ),
    needs=ANY_SQUARE,
)

CHECK = LessonCheck(
    "diagonal_lengths",
    Function(("m", "n")),
    Lengths,
    example=Case(*inputs.EXAMPLE),
    requirements=(ANY_SQUARE, ANY_SHAPE),
    mistakes=MISTAKES,
    explain=explain,
)
