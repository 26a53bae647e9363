"""The pairs who share what is rare, as copies.csv and the class report have them."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from wavegrade.copies.pairs import listed_pairs
from wavegrade.lms.system import Line
from wavegrade.term.facts import Copy, CopySide
from wavegrade.term.index import TermIndex

MOST_SHOWN = 200


def table(copies: Sequence[Copy]) -> list[Line]:
    """Return the lines of copies.csv: one for each listed pair of students and each answer."""
    lines: list[Line] = [["student", "other", "answer", "reason"]]
    for copy in (copy for pair in listed_pairs(copies) for copy in pair):
        reason = f"in {copy.lesson}, {_reason(copy)}"
        lines += [[*ids, copy.answer, reason] for ids in product(copy.one.students, copy.other.students)]
    return lines


def unreviewed_pairs(copies: Sequence[Copy]) -> list[list[Copy]]:
    """Return the listed pairs that have an answer which nobody has reviewed."""
    return [pair for pair in listed_pairs(copies) if not all(copy.review for copy in pair)]


def section(index: TermIndex) -> dict[str, Any] | None:
    """Return what the report's section on copies shows, or None for a folder that has not been searched."""
    if index.term.copies is None:
        return None
    found = unreviewed_pairs(index.term.copies)
    return {
        "count": len(found),
        "pairs": found[:MOST_SHOWN],
        "reviewed": [pair for pair in listed_pairs(index.term.copies) if all(copy.review for copy in pair)],
        "students": index.student_of,
        "stretches": _stretches,
        "reason": _reason,
    }


def _reason(copy: Copy) -> str:
    """Return why two answers are listed, and what has happened since."""
    parts = [copy.reason]
    if copy.is_replaced:
        parts.append("another answer has been handed in since")
    if copy.review:
        parts.append(f"reviewed on {copy.review}")
    return "; ".join(parts)


def _stretches(side: CopySide) -> Iterator[tuple[str, bool]]:
    """Yield the whole answer in pieces, each with whether the other side has it too."""
    done = 0
    for start, end in side.shared:
        yield side.text[done:start], False
        yield side.text[start:end], True
        done = end
    yield side.text[done:], False
