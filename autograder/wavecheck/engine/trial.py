"""One answer under test: its run on each case, and what is wrong with that run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from wavecheck.engine.arrays import Result
from wavecheck.engine.budgets import Bound, missed
from wavecheck.engine.requirements import Part, Requirement, masks_of
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.runner import CRASH, AnyCase, Model, Outcome, Runner

# After these faults, values that happen to be right prove nothing.
VOIDING = ("timeout", "kernel-not-launched")
WRONG_VALUES = Fault("wrong-values", "")


@dataclass
class Trial:
    """Runs the answer `work` at most once on each case. `model` gives the reference for a case."""

    runner: Runner
    model: Callable[[AnyCase], Model]
    work: Any
    outcomes: dict[AnyCase, Outcome] = field(default_factory=dict)

    def run(self, case: AnyCase) -> Outcome:
        """Run the answer on a case, even if that has been done before."""
        return self.runner.run(self.work, self.model(case))

    def outcome(self, case: AnyCase) -> Outcome:
        """Return the outcome of the answer's first run on a case."""
        if case not in self.outcomes:
            self.outcomes[case] = self.run(case)
        return self.outcomes[case]

    def wrong_values(self, case: AnyCase, parts: Sequence[Part], actual: Result | None = None) -> Result:
        """Return masks of the values in `parts` that the answer has wrong, or that `actual` has."""
        model = self.model(case)
        return model.wrong_values(self.outcome(case).result if actual is None else actual, masks_of(parts, model))

    def is_wrong(self, case: AnyCase, parts: Sequence[Part]) -> bool:
        """Return True if the values in `parts` are wrong, or a fault makes them worthless."""
        if any(fault.whatever_the_input or fault.kind in VOIDING for fault in self.outcome(case).faults):
            return True
        return bool(self.wrong_values(case, parts))

    def fails(self, case: AnyCase, parts: Sequence[Part]) -> bool:
        """Return True if the run has a fault, or wrong values in `parts`."""
        return bool(self.outcome(case).faults) or self.is_wrong(case, parts)

    def shows(self, fault: Fault, cases: Sequence[AnyCase]) -> bool:
        """Return True if any of the cases has a fault of that kind on that line."""
        return any((f.kind, f.line) == (fault.kind, fault.line) for case in cases for f in self.outcome(case).faults)

    def missed_bounds(self, case: AnyCase, bounds: Sequence[Bound]) -> list[Fault]:
        """Return a fault for each of the bounds that the run misses. A run that did not end has no costs to judge."""
        outcome = self.outcome(case)
        if not bounds or CRASH in outcome.result:
            return []
        faults = (missed(bound, outcome.run.costs[bound.figure], self.model(case).gpu) for bound in bounds)
        return [fault for fault in faults if fault]

    def problems(self, case: AnyCase, parts: Sequence[Part] = (), bounds: Sequence[Bound] = ()) -> list[Fault]:
        """Return all that is wrong with the run, the likeliest cause first. WRONG_VALUES stands for its values."""
        outcome = self.outcome(case)
        found = [fault for fault in outcome.faults if not fault.is_minor]
        has_crashed = found and CRASH in outcome.result
        if not has_crashed and self.wrong_values(case, parts):
            found.append(WRONG_VALUES)
        found += [fault for fault in outcome.faults if fault.is_minor]
        return found + self.missed_bounds(case, bounds)


@dataclass(frozen=True)
class Failure:
    """A requirement that was missed: a `case` that fails, the `parts` that were compared, and all of its `cases`."""

    requirement: Requirement
    case: AnyCase
    parts: tuple[Part, ...]
    cases: Sequence[AnyCase]

    def problem(self, trial: Trial) -> Fault:
        """Return the likeliest cause of this failure."""
        return trial.problems(self.case, self.parts, self.requirement.bounds.get(self.case, ()))[0]
