"""Rank the right answers to each exercise that asks for it, by the cost that its hidden test found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rawsim.profiler.results import duration
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student


class Rank(NamedTuple):
    """One entry's place in a ranking. Equal costs share a place."""

    place: int
    out_of: int
    cost: str


Rankings = dict[tuple[str, str], dict[Student, Rank]]


def rankings(rows: Iterable[Row]) -> Rankings:
    """Rank the students by their answers' cost, cheapest first. Return a ranking for each (lesson's name, test)."""
    costs: dict[tuple[str, str], dict[Student, tuple[str, float]]] = defaultdict(dict)
    for row in rows:
        for test, cost in row.tested.costs.items():
            costs[row.lesson.name, test][row.student] = cost
    return {key: _rank(entries) for key, entries in sorted(costs.items())}


def _rank(costs: dict[Student, tuple[str, float]]) -> dict[Student, Rank]:
    """Return each student's rank, from the cheapest on."""
    amounts = sorted(amount for _, amount in costs.values())
    return {
        student: Rank(bisect_left(amounts, amount) + 1, len(amounts), _describe_cost(figure, amount))
        for student, (figure, amount) in sorted(costs.items(), key=lambda item: item[1][1])
    }


def _describe_cost(figure: str, amount: float) -> str:
    """Return a cost in words, such as "1,024 sectors", or an estimated time."""
    return f"an estimated {duration(amount)}" if figure == "seconds" else f"{amount:,.0f} {figure.replace('_', ' ')}"
