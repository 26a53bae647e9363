"""Weigh what each two answers to one task have in common, by how few others have it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from wavegrade.copies.features import Trait

SMALLEST_CLASS = 30
"""A smaller class is weighed as one of this size, or nothing in it could be rare."""


@dataclass(frozen=True)
class Likeness:
    one: int
    other: int
    weight: float
    """A trait that these two alone have weighs 1."""
    share: float
    """The part that they have in common, of all that is rare in the two."""
    keys: list[int]


def most_holders(answers: int) -> int:
    """What more than this many have is not rare: 8 of 60, and 18 of 300."""
    return max(2, math.ceil(math.sqrt(answers)))


def likenesses(answers: Sequence[Sequence[Trait]], given: Collection[int]) -> Iterator[Likeness]:
    """One for each pair of places in `answers` that shares a rare trait which is not among the `given`."""
    holders: dict[int, set[int]] = defaultdict(set)
    traits = {}
    for place, answer in enumerate(answers):
        for trait in answer:
            if trait.key not in given:
                holders[trait.key].add(place)
                traits[trait.key] = trait
    rare = {key: places for key, places in holders.items() if len(places) <= most_holders(len(answers))}
    everyone = max(len(answers), SMALLEST_CLASS)

    weights, totals = {}, [0.0] * len(answers)
    shared: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for key, places in rare.items():
        # One choice counts once. If three students wrote `count >> 5`, and two of them `1 + (count >> 5)`, the sum
        # is a choice that two made out of three, and not out of the whole class.
        out_of = min((len(rare[part.key]) for part in traits[key].parts if part.key in rare), default=everyone)
        weights[key] = max(0, math.log(out_of / max(2, len(places)))) / math.log(everyone / 2)
        for place in places if weights[key] else ():
            totals[place] += weights[key]
        for pair in combinations(sorted(places), 2):
            shared[pair].append(key)
    for (one, other), keys in shared.items():
        if weight := math.fsum(weights[key] for key in keys):
            yield Likeness(one, other, weight, weight / math.sqrt(totals[one] * totals[other]), keys)
