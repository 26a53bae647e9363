"""Name a mistake only when its variant of the reference explains everything, and nothing else does.

A variant must predict the student's whole result on every probe, and differ from the truth in at least three values
across them. When no single mistake does, pairs are tried under the same rule. Half-finished work has more than
two mistakes, so one variant can also be held to the values of one requirement. A wrong diagnosis is worse than none.
Where there are many variants, a pair is tried only if it has one of the nearest, or a mistake of a pair that fits.
So a rival pair with neither can be missed.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result
from wavecheck.engine.comparing import Masks, differences
from wavecheck.engine.modelled.mistakes import Mistake
from wavecheck.engine.requirements import Part, masks_of
from wavecheck.engine.running.runner import AnyCase, Model

LEAST_DIFFERENCES = 3
# A pair must contain one of the few variants that come nearest on their own: all pairs would take seconds.
# If none does, as many of the next nearest are tried.
LEADS = 8
# Nearness is measured on a sample of the probes: from 5 to 10, as far as so many predictions go.
SAMPLE_SIZES, SAMPLE_PREDICTIONS = (5, 10), 1000
# With no more variants than this, all pairs are quick enough to search for a rival of a pair that fits.
FEW_VARIANTS = 50
# Pairs are tried only where a matrix this small goes wrong.
CHEAP_CELLS = 200
NO_STYLE: Mapping[str, Any] = {}


@dataclass(frozen=True, eq=False)
class Variant:
    """The model with some steps replaced."""

    model: Callable[[AnyCase], Model]
    mistake: Mistake
    steps: Mapping[str, Any]
    style: Mapping[str, Any]

    @functools.lru_cache(maxsize=4096)  # noqa: B019 (variants last as long as their check)
    def predict(self, case: AnyCase) -> Result:
        """Return the result that an answer with this mistake gives on a case. Each wrong answer asks for the same."""
        model = self.model(case)
        for name, step in {**self.style, **self.steps}.items():
            setattr(model, name, functools.partial(step, model) if callable(step) else step)
        with np.errstate(all="ignore"):  # a mistake may well divide by zero
            return model.result()

    def plus(self, other: "Variant") -> "Variant":
        """Return the variant that makes both mistakes."""
        return Variant(self.model, self.mistake, {**self.steps, **other.steps}, self.style)

    def combines_with(self, other: "Variant") -> bool:
        """Return True if both mistakes can be made at once. The starter is a whole answer, so it joins no pair."""
        names = {self.mistake.name, other.mistake.name}
        apart = len(names) == 2 and "starter" not in names and self.steps.keys().isdisjoint(other.steps)
        return apart and self.style is other.style


@dataclass(frozen=True)
class Fit:
    """`whole` predicts the student's results. Each of `named` is a mistake that every such explanation contains."""

    whole: Variant
    named: tuple[Variant, ...]
    is_pair: bool


def variants(
    model: Callable[[AnyCase], Model], mistakes: Sequence[Mistake], styles: Sequence[Mapping[str, Any]] = ()
) -> list[Variant]:
    """Return each way of making each mistake, in each style."""
    return [
        Variant(model, mistake, steps, style)
        for style in (NO_STYLE, *styles)
        for mistake in mistakes
        for steps in mistake.variants
        if style.keys().isdisjoint(steps)
    ]


def find_fit(
    singles: Sequence[Variant],
    probes: Sequence[AnyCase],
    observe: Callable[[AnyCase], Result],
    parts: Sequence[Part] = (),
    pairs: bool = True,
) -> Fit | None:
    """Return the variant, or the pair, that predicts what `observe` gives on every probe, or None.

    The probes come smallest first. With `parts`, only those values are looked at. Without `pairs`, none is tried.
    """
    if not singles:
        return None
    model, order = singles[0].model, list(probes)

    @functools.cache
    def right(case: AnyCase) -> Result:
        """Return the right result for a case."""
        return model(case).expected()

    @functools.cache
    def masks(case: AnyCase) -> Masks | None:
        """Return masks of the values to compare on a case, or None for all of them."""
        return masks_of(parts, model(case)) if parts else None

    def differ(one: Callable[[AnyCase], Result], other: Callable[[AnyCase], Result], case: AnyCase) -> Result:
        """Return masks of where the results of the functions `one` and `other` differ on a case."""
        return differences(one(case), other(case), masks(case))

    def fits(variant: Variant) -> bool:
        """Return True if the variant predicts the answer's result on every probe."""
        for k, case in enumerate(order):
            if differ(variant.predict, observe, case):
                if case.size <= CHEAP_CELLS:  # A probe that refutes one variant is likely to refute the next.
                    order.insert(0, order.pop(k))
                return False
        return True

    def stands_out(whole: Variant, rest: Callable[[AnyCase], Result]) -> bool:
        """Return True if `whole` predicts at least LEAST_DIFFERENCES values, over all probes, that `rest` does not
        give.
        """
        counts = (int(mask.sum()) for case in probes for mask in differ(whole.predict, rest, case).values())
        return any(total >= LEAST_DIFFERENCES for total in itertools.accumulate(counts))

    telling = [case for case in probes if differ(observe, right, case)]
    if not telling:
        return None
    if fitting := [variant for variant in singles if fits(variant)]:
        agreed = _common_mistakes([variant] for variant in fitting)
        return Fit(fitting[0], agreed, False) if agreed and stands_out(fitting[0], right) else None

    cheap = [case for case in telling if case.size <= CHEAP_CELLS]
    # Among so many pairs, one is bound to crash or to give the same number every time, if the student's code does.
    if not pairs or not cheap or len({_contents(observe(case)) for case in telling}) < LEAST_DIFFERENCES:
        return None

    size = int(np.clip(SAMPLE_PREDICTIONS // len(singles), *SAMPLE_SIZES))
    sample = dict.fromkeys(cheap[len(cheap) * k // (size + 1)] for k in range(1, size + 1))

    def distance(variant: Variant) -> float:
        """Return how far the variant's predictions are from the answer's results, on a sample of the probes."""
        misses = [differ(variant.predict, observe, case) for case in sample]
        # A probe that is predicted exactly tells most: the other mistake does not show there.
        return sum(1 + sum(mask.mean() for mask in each.values()) for each in misses if each)

    found = _fitting_pairs(singles, sorted(singles, key=distance), fits)
    if not found:
        return None
    x, y = found[0]
    both = x.plus(y)
    if stands_out(both, right) and stands_out(both, x.predict) and stands_out(both, y.predict):
        return Fit(both, _common_mistakes(found), True)
    return None


def _fitting_pairs(
    singles: Sequence[Variant], nearest_first: Sequence[Variant], fits: Callable[[Variant], bool]
) -> list[tuple[Variant, Variant]]:
    """Return the pairs that fit and have one of the nearest variants, and their rivals, in the order of `singles`."""
    untried = dict.fromkeys(singles)

    def pairs_with(leads: Iterable[Variant]) -> Iterator[tuple[Variant, Variant]]:
        """Yield the pairs that fit and have one of the `leads`. None is tried twice."""
        for lead in leads:
            if lead in untried:
                del untried[lead]
                yield from ((lead, other) for other in untried if lead.combines_with(other) and fits(lead.plus(other)))

    found = list(pairs_with(nearest_first[:LEADS])) or list(pairs_with(nearest_first[LEADS : 2 * LEADS]))
    if not found:
        return []
    # A mistake may be named only if no other can take its place, beside any way of making the second.
    kin = [each for each in singles if any(each.mistake is x.mistake and each.style is x.style for x in found[0])]
    found += pairs_with(singles if len(singles) <= FEW_VARIANTS else kin)
    ordered = sorted(sorted(map(singles.index, pair)) for pair in found)
    return [(singles[x], singles[y]) for x, y in ordered]


def _contents(result: Result) -> tuple[bytes, ...]:
    """Return the values of a result in a form that can go in a set."""
    return tuple(np.asarray(array).tobytes() for array in result.values())


def _common_mistakes(explanations: Iterable[Sequence[Variant]]) -> tuple[Variant, ...]:
    """Return the variants of the first explanation whose mistakes are in every other one too."""
    first, *rivals = explanations
    return tuple(v for v in first if all(any(v.mistake.name == r.mistake.name for r in rival) for rival in rivals))
