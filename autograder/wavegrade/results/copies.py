"""The pairs who share what is rare, as copies.csv and the class report have them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import Any

from wavegrade.lms.system import Line
from wavegrade.term.facts import Copy, CopySide
from wavegrade.term.index import TermIndex

MOST_SHOWN = 200


def table(copies: Sequence[Copy]) -> list[Line]:
    lines = (
        [student, other, copy.answer, f"in {copy.lesson}, {copy.reason}"]
        for copy in copies
        for student, other in product(copy.one.students, copy.other.students)
    )
    return [["student", "other", "answer", "reason"], *lines]


def pairs(copies: Sequence[Copy]) -> list[list[Copy]]:
    return [list(theirs) for _, theirs in groupby(copies, key=lambda copy: copy.pair)]


def section(index: TermIndex) -> dict[str, Any] | None:
    """None for a folder that has not been searched."""
    if index.term.copies is None:
        return None
    found = pairs(index.term.copies)
    return {
        "count": len(found),
        "pairs": found[:MOST_SHOWN],
        "students": {student.id: student for student in index.students},
        "stretches": _stretches,
    }


def _stretches(side: CopySide) -> Iterator[tuple[str, bool]]:
    """The whole answer in pieces, each with whether the other side has it too."""
    done = 0
    for start, end in side.shared:
        yield side.text[done:start], False
        yield side.text[start:end], True
        done = end
    yield side.text[done:], False
