"""What each of the `answers` declares: requirements, a reference, and the known ways to get it wrong."""

import difflib
import enum
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from wavecheck.answers.models.cases import Case
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.running.runner import Model, Result, Runner

# Which values to compare. {"best": True, "H": H > 0} means all of "best", and the positive cells of "H".
Masks = Mapping[str, Any]
Part = Callable[[Any], Masks]  # from a model to its masks
Contrast = tuple[Case, Case, str]


@functools.lru_cache(maxsize=1024)
def _result(model: Any, case: Case) -> Result:
    return model(case).result()


def truth(model: Any, case: Case) -> Result:
    return _result(model, case)


class Mistake:
    """A name, a hint, and the steps of the model that the mistake replaces.

        Mistake("row-off-by-one", "Each thread works one row too low.", row=lambda c: c.i_start + c.t + 1)

    is the model with its method `row` replaced. A mistake that shows in several ways lists a mapping for each, as in
    `{"row": one_too_low}, {"row": one_too_high}`. The hint must be true of any code that behaves like one of these
    variants, so it speaks of what the code does.
    """

    def __init__(self, name: str, hint: str, *variants: Mapping[str, Any], **steps: Any) -> None:
        self.name, self.hint = name, hint
        self.variants = (*variants, steps) if steps else variants
        if not self.variants or not all(self.variants):
            raise ValueError(f"The mistake {name} replaces no step. Name one of the model's, as in row=lambda c: 0.")


class Omission(Mistake):
    """A value is left out. A stray read gives 0 and so looks the same, and this is never named beside one."""


class Idle(Mistake):
    """Doing no work at all. Code whose every access goes astray gives the same results, and a fault besides."""


WRITE_IT = "Write your code where its cell says YOUR CODE HERE, and run that cell (Shift+Enter) before the check."


def starter(behaviour: str, *variants: Mapping[str, Any], **steps: Any) -> Mistake:
    hint = (
        f"Your answer {behaviour}, as the starter does. {WRITE_IT} If you have: is a step still missing, or a line of "
        "the starter left over?"
    )
    return Mistake("starter", hint, *variants, **steps)


@dataclass(frozen=True)
class Advice:
    """What to look at when no mistake can be named. Like a diagnosis, it is shown only if the evidence fits.

        Advice("It works with +3, -3 and 2.", without=lambda case: replace(case, scoring=DEFAULT))

    is shown only if the failing case passes `without` its unusual scoring. `when` is a test of the failing case's
    model. `faults` are the kinds of fault that it may stand beside, where None means wrong values with no fault.
    """

    text: str
    when: Callable[[Any], bool] = lambda model: True
    without: Callable[[Any], Case] | None = None
    faults: tuple[str | None, ...] = (None,)


class _Attempt(enum.Enum):
    ANY = "an attempt"


AN_ATTEMPT = _Attempt.ANY


@dataclass(frozen=True)
class Requirement:
    """One claim, worth one share of the points. In `one_pass`:

        RECURRENCE = Requirement("gives each inner cell the recurrence", ..., part=inner_cells, needs=())
        BORDERS = Requirement("writes 0 to row 0 and column 0", ..., part=border_cells, needs=AN_ATTEMPT)
        ANY_SCORING = Requirement("is right for any scoring", ..., needs=RECURRENCE)

    RECURRENCE needs nothing, so it is always tried. BORDERS is tried even if the recurrence is wrong, but not on a
    starter or a stored table. ANY_SCORING is tried only if the values of RECURRENCE are right. A tuple needs several.

    `part` picks the values to compare. ANY_SCORING has none, so it compares the parts above it that were right. A
    kernel with wrong borders therefore loses one share, and not a second for wrong borders under another scoring.

    With `hazards=("race",)`, a race counts against this claim alone, in whichever case it shows.
    Plain text as `advice` is shown beside wrong values. Of several pieces, the first that fits is shown.
    """

    claim: str
    cases: Callable[[Random], Iterable[Case]]
    advice: str | tuple[Advice, ...]
    part: Part | None = None
    hazards: tuple[str, ...] = ()
    needs: "Requirement | tuple[Requirement, ...] | _Attempt" = field(kw_only=True)

    @property
    def all_advice(self) -> tuple[Advice, ...]:
        return (Advice(self.advice),) if isinstance(self.advice, str) else self.advice


@dataclass(frozen=True)
class Check:
    """All that the checks know of one answer. A slip in it is refused here, before any student meets it.

    `explain(model, got, wrong)` draws a failure.

    `contrast=(one_case, another, "out")` tells an attempt from a starter or a stored table. A kernel that writes -1
    everywhere gives the same "out" for both cases, so it is not AN_ATTEMPT. One with a wrong recurrence is, even if
    its two results are the same, since it reads other cells than its own.

    `styles` are other right ways to take some steps. One `pointers` looks for the move that gives H's score, and
    another for the largest move. Both are right, but with GAP added in each they give different wrong results.

    `pairs=False` stops the search for two mistakes at once, where a result is as little as one number.

    `lookalikes` names the mistakes that here always give the same results as some other, so that no report can name
    them. They stay, because without them that other would be named when it is not the cause.
    """

    name: str
    runner: Runner
    model: type[Model]
    example: Case
    requirements: tuple[Requirement, ...]
    mistakes: tuple[Mistake, ...]
    explain: Callable[[Any, Result, Result], Evidence]
    styles: tuple[Mapping[str, Any], ...] = ()
    pairs: bool = True
    contrast: Contrast | None = None
    lookalikes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for k, requirement in enumerate(self.requirements):
            if problem := self._unsound(requirement, self.requirements[:k]):
                raise ValueError(f'The requirement "{requirement.claim}" of {self.name} {problem}')
        owners = [(f"The mistake {each.name}", steps) for each in self.mistakes for steps in each.variants]
        for owner, steps in (*owners, *(("A style", style) for style in self.styles)):
            for name, step in steps.items():
                if problem := self._misfit(name, step):
                    raise ValueError(f"{owner} of {self.name} replaces `{name}`, {problem}")

    def needs(self, requirement: Requirement) -> tuple[Requirement, ...] | _Attempt:
        needs = requirement.needs
        return (needs,) if isinstance(needs, Requirement) else needs

    @property
    def basics(self) -> tuple[Requirement, ...]:
        """The requirements that need nothing."""
        return tuple(each for each in self.requirements if self.needs(each) == ())

    def _unsound(self, requirement: Requirement, earlier: tuple[Requirement, ...]) -> str:
        needs = self.needs(requirement)
        if needs is not AN_ATTEMPT and not (isinstance(needs, tuple) and all(each in earlier for each in needs)):
            return "needs something that is not a requirement listed before it."
        if requirement.part is None and (needs == () or needs is AN_ATTEMPT):
            return 'has no `part`, so it would compare nothing. Name its results, as in part=whole("out").'
        if needs is AN_ATTEMPT and not self.contrast:
            return "needs AN_ATTEMPT, so the answer must have a `contrast` to tell one by."
        return ""

    def _misfit(self, name: str, step: Any) -> str:
        """Why `step` cannot stand in for what the model calls `name`, or ""."""
        model = self.model if hasattr(self.model, name) else self.model(self.example)
        title = self.model.__name__
        if not hasattr(model, name):
            close = difflib.get_close_matches(name, dir(model), n=1)
            return f"which {title} does not have." + (f" Did you mean `{close[0]}`?" if close else "")
        own = getattr(model, name)
        if isinstance(own, property):
            return f"a property of {title}, which cannot be replaced. Make it a method."
        if not inspect.isfunction(own):
            is_value = own is not None and not callable(own) and callable(step)
            return f"a value of {title}, with a function. Give a value." if is_value else ""
        is_static = isinstance(inspect.getattr_static(model, name), staticmethod) or model is not self.model
        passed = ("self",) * is_static + own.__code__.co_varnames[: own.__code__.co_argcount]
        if not callable(step) or not (own.__code__.co_flags & inspect.CO_VARARGS or _takes(step, len(passed))):
            return f"a method of {title}, with something that does not take ({', '.join(passed)})."
        return ""


def _takes(step: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(step).bind(*range(count))
    except TypeError:
        return False
    return True


def whole(*names: str) -> Part:
    """The part that is all of these results."""
    return lambda model: dict.fromkeys(names, True)


def masks_of(parts: Iterable[Part], model: Model) -> Masks:
    """The values that are in any of the parts."""
    masks: dict[str, Any] = {}
    for part in parts:
        for name, mask in part(model).items():
            masks[name] = masks.get(name, False) | mask
    return masks


def differences(got: Result, want: Result, masks: Masks | None = None) -> Result:
    """For each name under which the results differ, a mask of where: a single True if they differ in shape."""
    wrong = {}
    for name in masks if masks is not None else [name for name in want | got if not name.startswith("_")]:
        if name not in got or name not in want or got[name].shape != want[name].shape:
            wrong[name] = np.array(True)
            continue
        if want[name].dtype.kind == "f":
            unequal = ~np.isclose(got[name], want[name], rtol=1e-6, atol=1e-5, equal_nan=True)
        else:
            unequal = np.asarray(got[name] != want[name])
        if masks is not None:
            unequal = unequal & masks[name]
        if unequal.any():
            wrong[name] = unequal
    return wrong
