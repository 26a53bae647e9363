"""A requirement: one line of a check's report, with its cases, its points and its advice."""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from random import Random
from typing import Any

from wavecheck.engine.budgets import Bound
from wavecheck.engine.comparing import Masks
from wavecheck.engine.running.runner import AnyCase, Model

Part = Callable[[Any], Masks]
"""Picks the values that a requirement is about. It takes the model of a case."""


@dataclass(frozen=True)
class Advice:
    """What to look at when no mistake can be named. Like a diagnosis, it is shown only if the evidence fits.

        Advice("It works with +3, -3 and 2.", without=lambda case: replace(case, scoring=DEFAULT))

    is shown only if the failing case passes `without` its unusual scoring. `when` is a test of the failing case's
    model. `faults` are the kinds of fault that it may stand beside, where None means wrong values with no fault.
    """

    text: str
    when: Callable[[Any], bool] | None = None
    without: Callable[[Any], AnyCase] | None = None
    faults: tuple[str | None, ...] = (None,)

    @property
    def is_general(self) -> bool:
        """Whether it is given whatever the failing case is, and so says nothing of this answer."""
        return self.when is None and self.without is None


class _Attempt(enum.Enum):
    ANY = "an attempt"


AN_ATTEMPT = _Attempt.ANY


@dataclass(frozen=True, eq=False)
class Requirement:
    """One claim, with the cases that it is tried on. In `one_pass`:

        RECURRENCE = Requirement("gives each inner cell the recurrence", ..., part=inner_cells, needs=())
        BORDERS = Requirement("writes 0 to row 0 and column 0", ..., part=border_cells, needs=AN_ATTEMPT)
        ANY_SCORING = Requirement("is right for any scoring", ..., needs=RECURRENCE)

    RECURRENCE needs nothing, so it is always tried. BORDERS is tried even if the recurrence is wrong, but not on a
    starter or a stored table. ANY_SCORING is tried only if the values of RECURRENCE are right. A tuple needs several.

    `part` picks the values to compare. ANY_SCORING has none, so it compares the parts above it that were right. A
    kernel with wrong borders therefore loses one share, and not a second for wrong borders under another scoring.

    With `hazards=("race",)`, a race counts against this claim alone, in whichever case it shows.
    Plain text as `advice` is shown beside wrong values. Of several pieces, the first that fits is shown.

    A requirement with `bounds` on the costs of its cases is a budget.
    """

    claim: str
    cases: Callable[[Random], Iterable[AnyCase]]
    advice: str | tuple[Advice, ...]
    part: Part | None = None
    hazards: tuple[str, ...] = ()
    _: KW_ONLY
    needs: "Requirement | tuple[Requirement, ...] | _Attempt"
    points: float = 1
    bounds: Mapping[AnyCase, tuple[Bound, ...]] = field(default_factory=dict)

    @property
    def all_advice(self) -> tuple[Advice, ...]:
        """The advice, with plain text made into an `Advice`."""
        return (Advice(self.advice),) if isinstance(self.advice, str) else self.advice

    @property
    def needed(self) -> tuple["Requirement", ...]:
        """The requirements whose values must be right before this one is tried."""
        if self.needs is AN_ATTEMPT:
            return ()
        return (self.needs,) if isinstance(self.needs, Requirement) else self.needs

    @property
    def is_basic(self) -> bool:
        """Whether it needs nothing."""
        return self.needs == ()

    @property
    def is_budget(self) -> bool:
        """Whether it bounds any cost."""
        return any(self.bounds.values())


def whole(*names: str) -> Part:
    """Return a `Part` that selects every element of the results with these names."""
    return lambda model: dict.fromkeys(names, True)


def masks_of(parts: Iterable[Part], model: Model) -> Masks:
    """Return masks of the values that are in any of the parts."""
    masks: dict[str, Any] = {}
    for part in parts:
        for name, mask in part(model).items():
            masks[name] = masks.get(name, False) | mask
    return masks
