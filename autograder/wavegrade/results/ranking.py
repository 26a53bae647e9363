"""Rank the right answers to each exercise that asks for it, by the cost that its hidden test found."""

import functools
from collections import defaultdict
from typing import NamedTuple

from rawsim.profiler.results import duration
from wavegrade.term.index import Standing
from wavegrade.term.students import Student


class Rank(NamedTuple):
    """Equal costs share a `place`."""

    place: int
    out_of: int
    cost: str


@functools.lru_cache(maxsize=1)  # Each student's page asks.
def rankings(standing: Standing) -> dict[tuple[str, str], dict[Student, Rank]]:
    """For each lesson's name and test, the entries from the cheapest on."""
    costs: dict[tuple[str, str], dict[Student, tuple[str, float]]] = defaultdict(dict)
    for place in standing.every_place():
        for test, (figure, amount) in standing.tested(place.counted).costs.items():
            costs[place.lesson.name, test][place.student] = figure, amount
    return {key: _ranked(entries) for key, entries in sorted(costs.items())}


def _ranked(costs: dict[Student, tuple[str, float]]) -> dict[Student, Rank]:
    amounts = sorted(amount for _, amount in costs.values())
    return {
        student: Rank(amounts.index(amount) + 1, len(amounts), _told(figure, amount))
        for student, (figure, amount) in sorted(costs.items(), key=lambda item: item[1][1])
    }


def _told(figure: str, amount: float) -> str:
    return f"an estimated {duration(amount)}" if figure == "seconds" else f"{amount:,.0f} {figure.replace('_', ' ')}"
