"""Weigh what each two answers to one task have in common, by how few others have it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from wavegrade.copies.features import Feature

SMALLEST_CLASS = 30
"""A smaller class is weighed as one of this size, or nothing in it could be rare."""


@dataclass(frozen=True)
class Similarity:
    """What the answers at two positions have in common."""

    one: int
    other: int
    weight: float
    """A feature that these two alone have weighs 1."""
    share: float
    """The part that they have in common, of all that is rare in the two."""
    keys: list[int]


def most_holders(answers: int) -> int:
    """Return how many of so many answers may have a feature that is still rare: 8 of 60, and 18 of 300."""
    return max(2, math.ceil(math.sqrt(answers)))


def similarities(answers: Sequence[Sequence[Feature]], given: Collection[int]) -> Iterator[Similarity]:
    """Yield a Similarity for each two `answers` that share a rare feature which is not among the `given`."""
    holders: dict[int, set[int]] = defaultdict(set)
    features = {}
    for position, answer in enumerate(answers):
        for feature in answer:
            if feature.key not in given:
                holders[feature.key].add(position)
                features[feature.key] = feature
    rare = {key: positions for key, positions in holders.items() if len(positions) <= most_holders(len(answers))}
    everyone = max(len(answers), SMALLEST_CLASS)

    weights, totals = {}, [0.0] * len(answers)
    shared: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for key, positions in rare.items():
        # One choice counts once. If three students wrote `count >> 5`, and two of them `1 + (count >> 5)`, the sum
        # is a choice that two made out of three, and not out of the whole class.
        out_of = min((len(rare[part.key]) for part in features[key].parts if part.key in rare), default=everyone)
        weights[key] = max(0, math.log(out_of / max(2, len(positions)))) / math.log(everyone / 2)
        for position in positions if weights[key] else ():
            totals[position] += weights[key]
        for pair in combinations(sorted(positions), 2):
            shared[pair].append(key)
    for (one, other), keys in shared.items():
        if weight := math.fsum(weights[key] for key in keys):
            yield Similarity(one, other, weight, weight / math.sqrt(totals[one] * totals[other]), keys)
