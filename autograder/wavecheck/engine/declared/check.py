"""A check that is declared in a notebook, and whose reference is a key."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from wavecheck.engine.check import Check, Diagnosis
from wavecheck.engine.declared.model import RecordedModel, changes
from wavecheck.engine.declared.provenance import DriverTrial
from wavecheck.engine.declared.wrong_values import explain
from wavecheck.engine.recorded.key import Behaviour, Example, Key, RequirementRecord
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import Requirement
from wavecheck.engine.running.function import Function
from wavecheck.engine.running.kernel import Kernel
from wavecheck.engine.running.runner import NO_FAULTS, AnyCase, Runner
from wavecheck.engine.trial import WRONG_VALUES, Failure, Trial

ALIKE = 1e-5  # the relative difference between wrong values that still counts as the same mistake
# A requirement's hint is about its values, and would mislead beside these faults.
SELF_EXPLANATORY = ("race", "barrier", "not-from-kernels")
SMALL_ERROR = (
    "The error is small, but more than another order of the additions would make. "
    "Is a value kept in fewer bits than the task's, or an addend left out?"
)


@dataclass(frozen=True, eq=False)
class DeclaredCheck(Check):
    """The check of a key. Its cases are the key's examples."""

    key: Key

    def trial(self, work: Any) -> Trial:
        """Start a trial of the answer `work`. A driver's also looks at where its results come from."""
        return super().trial(work) if self.key.is_kernel else DriverTrial(self.runner, self.model, work, key=self.key)

    def diagnose(self, trial: Trial, failures: Sequence[Failure], cases: Sequence[AnyCase]) -> Diagnosis:
        """Name the recorded mistake that behaves as the answer does on every visible example. Its hint is its name."""
        failure = failures[0]
        if self.key.mistakes and failure.problem(trial).kind != "timeout":
            seen = self.behaviour(trial)
            for mistake in self.key.mistakes:
                if self.are_alike(mistake.behaviour, seen):
                    return Diagnosis(failure, mistake.hint, mistake.hint)
        return Diagnosis(failure)

    def advise(self, report: Report, trial: Trial, failure: Failure) -> Report:
        """Add the hint that the teacher gave the requirement."""
        if report.mistake in SELF_EXPLANATORY:
            return report
        if failure.case.is_precision_case:
            report = replace(report, hint=SMALL_ERROR)
        return replace(report, advice=failure.requirement.all_advice[0].text)

    def behaviour(self, trial: Trial) -> tuple[Behaviour, ...]:
        """Return how the answer strays on each visible example, as a key records a mistake."""
        return tuple(self._behaviour_on(trial, each) for each in self.key.examples if not each.hidden)

    def _behaviour_on(self, trial: Trial, example: Example) -> Behaviour:
        problems = trial.problems(example)
        symptoms = {problem.kind or "error" for problem in problems}
        for requirement in self.requirements:
            for bound in requirement.bounds.get(example, ()):
                if trial.missed_bounds(example, [bound]):
                    symptoms.add(f"{bound.figure} {bound.limit}")
        values = changes(example.given.arrays, trial.outcome(example).result) if WRONG_VALUES in problems else None
        return Behaviour(values, tuple(sorted(symptoms)))

    def are_alike(self, one: Sequence[Behaviour], other: Sequence[Behaviour]) -> bool:
        """Return True if two answers have the same symptoms, and nearly the same wrong values, on each example."""
        key = replace(self.key, rtol=max(self.key.rtol, ALIKE))
        for example, first, second in zip(key.examples, one, other, strict=False):
            if first.symptoms != second.symptoms:
                return False
            start = example.given.arrays
            if RecordedModel(key, example).differences(start | (second.values or {}), start | (first.values or {})):
                return False
        return True


def check_of(key: Key) -> DeclaredCheck:
    """Return the check that has `key` as its reference."""
    first = key.examples[0]
    watched_for = NO_FAULTS if first.launched else ""
    runner: Runner = Kernel() if key.is_kernel else Function(tuple(first.given.arguments), watched_for)
    requirements = tuple(_requirement(key, each) for each in key.requirements)
    model = functools.partial(RecordedModel, key)
    return DeclaredCheck(key.name, runner, model, requirements, explain, key, ranked_by=key.ranked_by)


def _requirement(key: Key, record: RequirementRecord) -> Requirement:
    bounds = {key.examples[number]: own for number, own in record.examples}
    return Requirement(record.claim, lambda rng: bounds, record.hint, needs=(), points=record.points, bounds=bounds)
