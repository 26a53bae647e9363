"""Rank the right answers to each exercise that asks for it, by the cost that its hidden test found."""

import functools
from collections import defaultdict
from typing import NamedTuple

from rawsim.profiler.results import duration
from wavegrade.term.index import TermIndex
from wavegrade.term.students import Student


class Rank(NamedTuple):
    """Equal costs share a `place`."""

    place: int
    out_of: int
    cost: str


@functools.lru_cache(maxsize=1)  # Each student's page asks.
def rankings(index: TermIndex) -> dict[tuple[str, str], dict[Student, Rank]]:
    """For each lesson's name and test, the entries from the cheapest on."""
    costs: dict[tuple[str, str], dict[Student, tuple[str, float]]] = defaultdict(dict)
    for work in index.all_work():
        for test, (figure, amount) in index.tested(work.counted).costs.items():
            costs[work.lesson.name, test][work.student] = figure, amount
    return {key: _rank(entries) for key, entries in sorted(costs.items())}


def _rank(costs: dict[Student, tuple[str, float]]) -> dict[Student, Rank]:
    amounts = sorted(amount for _, amount in costs.values())
    return {
        student: Rank(amounts.index(amount) + 1, len(amounts), _describe_cost(figure, amount))
        for student, (figure, amount) in sorted(costs.items(), key=lambda item: item[1][1])
    }


def _describe_cost(figure: str, amount: float) -> str:
    return f"an estimated {duration(amount)}" if figure == "seconds" else f"{amount:,.0f} {figure.replace('_', ' ')}"
