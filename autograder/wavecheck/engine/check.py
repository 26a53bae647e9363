"""A check: an exercise's requirements, with the runner and the reference that they are tried with."""

import abc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar

from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import Part, Requirement
from wavecheck.engine.running.runner import AnyCase, Model, Runner
from wavecheck.engine.trial import Failure, Trial


@dataclass(frozen=True)
class Diagnosis:
    """The failure that a report shows, with the known mistake behind it if there is one.

    `evidence` replaces the description of the failing case, where no one case shows the mistake.
    """

    failure: Failure
    mistake: str | None = None
    hint: str = ""
    evidence: Evidence | None = None


def both_hints(first: str, second: str) -> str:
    """Return the hint for two mistakes that are made at once."""
    return f"{first} There is a second mistake too, unless one slip makes both. {second}"


@dataclass(frozen=True, eq=False)
class Check(abc.ABC):
    """What the engine needs of an exercise. `ModelledCheck` and `DeclaredCheck` are the two ways to write one.

    `model(case)` is the reference for a case, and `explain(model, got, wrong)` describes wrong values.
    `ranked_by` is the figure, if any, that ranks right answers on the last case of the last budget.
    """

    name: str
    runner: Runner
    model: Callable[[AnyCase], Model]
    requirements: tuple[Requirement, ...]
    explain: Callable[[Any, Result, Result], Evidence]
    ranked_by: str = field(default="", kw_only=True)

    charges_faults_once: ClassVar[bool] = False
    """If True, a fault costs one requirement. Otherwise it costs each that has a case on which it shows."""

    @property
    def parts(self) -> list[Part]:
        """The parts of the result that the requirements are about."""
        return [each.part for each in self.requirements if each.part]

    def refuse(self, work: Any) -> str | None:
        """Return why `work` cannot be checked at all, or None."""
        return self.runner.refuse(self.name, work)

    def trial(self, work: Any) -> Trial:
        """Return a new `Trial`, which runs the answer `work` on this check's cases and remembers each outcome."""
        return Trial(self.runner, self.model, work)

    def draw_cases(self, seed: str = "", with_example: bool = False) -> list[list[AnyCase]]:
        """Return the cases of each requirement. Each list is drawn apart, so adding to one changes no other."""
        return [list(each.cases(Random(f"{seed} {self.name} {k}"))) for k, each in enumerate(self.requirements)]

    def is_an_attempt(self, trial: Trial) -> bool:
        """Return True if a wrong answer is a real try, and not the starter or a stored table. By default none is."""
        return False

    @abc.abstractmethod
    def diagnose(self, trial: Trial, failures: Sequence[Failure], cases: Sequence[AnyCase]) -> Diagnosis:
        """Name the mistake behind the failures, if a known one fits, and choose the case to show."""

    @abc.abstractmethod
    def advise(self, report: Report, trial: Trial, failure: Failure) -> Report:
        """Add the requirement's advice, where it fits, to a report that names no known mistake."""
