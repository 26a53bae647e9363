"""Lesson 9: sort a database by length, and lay it out with a sequence in each column."""

from collections.abc import Iterable
from random import Random

from wavecheck.answers.interleave.mistakes import MISTAKES
from wavecheck.answers.interleave.model import Interleave, explain
from wavecheck.answers.models.database import Database
from wavecheck.answers.models.lesson_check import LessonCheck
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.function import Function


def databases(rng: Random) -> Iterable[Database]:
    """Yield cases that each hold a few sequences. Those of one length are equal, so any order of ties is right."""
    lengths = [(2, 4, 3), (1, 2), (3, 1, 5, 2), (2, 3, 1), (4, 1), (3,), (2, 5, 2, 3, 5), rng.sample(range(1, 40), 9)]
    for some in lengths:
        texts = {n: "".join(rng.choices("ACGT", k=n - 1)) + rng.choice("CGT") for n in some}
        yield Database("A", "").holding(*(texts[n] for n in some))


def with_ties(rng: Random) -> Iterable[Database]:
    """Return the cases of `databases`, and one with different sequences of equal length, whose order is ambiguous."""
    first, second, third = rng.sample("CGT", 3)
    return [*databases(rng), Database("A", "").holding(first, second, third + first, second + third)]


ORDER = Requirement(
    "lists the indices from longest to shortest",
    databases,
    "What does your code sort, and by which key?",
    part=whole("lengths"),
    needs=(),
)
COLUMNS = Requirement(
    "starts column t with sequence order[t]",
    with_ties,
    "Take your loop through this input by hand: which sequence does each turn copy, and to where?",
    part=whole("columns"),
    needs=AN_ATTEMPT,
)
TABLE = Requirement(
    "returns an int32 table of the right shape, stored row after row",
    databases,
    "Look at the line that makes `bases`, and at anything that is done to it afterwards.",
    part=whole("shape", "dtype", "row after row"),
    needs=AN_ATTEMPT,
)

CHECK = LessonCheck(
    "interleave",
    Function(("sequences",)),
    Interleave,
    example=Database("A", "TGTTACGG", more=("GGTTGACTA",)),
    requirements=(ORDER, COLUMNS, TABLE),
    mistakes=MISTAKES,
    explain=explain,
    contrast=(Database("A", "CG", more=("TTC",)), Database("A", "GT", more=("CGG",)), "_bases"),
)
