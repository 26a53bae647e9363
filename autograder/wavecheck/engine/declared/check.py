"""A check that is declared in a notebook, and whose reference is a key."""

import functools
import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wavecheck.engine.check import Check, Diagnosis, both_hints
from wavecheck.engine.declared.model import RecordedModel, changes
from wavecheck.engine.declared.provenance import DriverTrial
from wavecheck.engine.declared.wrong_values import explain
from wavecheck.engine.recorded.key import Behaviour, Example, Key, MistakeRecord, RequirementRecord
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import Requirement
from wavecheck.engine.running.function import Function
from wavecheck.engine.running.kernel import Kernel
from wavecheck.engine.running.runner import NO_FAULTS, AnyCase, Runner
from wavecheck.engine.trial import WRONG_VALUES, Failure, Trial

ALIKE = 1e-5  # the relative difference between wrong values that still counts as the same mistake
LEAST_TELLING = 3  # examples whose wrong values must be those of a mistake that is named beside a race
PLAIN_NUMBER = 300  # a smaller input has no argument above this, unless the failing one had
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
        """Name the recorded mistake, or pair, that behaves as the answer does on every visible example.

        Its hint is its name. The failure is shown on the smallest input of the ladder that has it too.
        """
        failure = self._on_smallest_input(trial, failures)
        if self.key.mistakes and failures[0].problem(trial).kind != "timeout":
            seen, scratch = self.behaviour(trial), self.scratch_checksum(trial)
            for mistake in sorted((*self.key.mistakes, *self.key.pairs), key=lambda each: not each.scratch):
                if mistake.scratch in (0, scratch) and self.are_alike(mistake.behaviour, seen):
                    return Diagnosis(failure, mistake.hint, mistake.hint)
            beside = [pair for pair in itertools.permutations(self.key.mistakes, 2) if self._add_up(*pair, seen)]
            if len(beside) == 1:
                hint = both_hints(*(each.hint for each in beside[0]))
                return Diagnosis(failure, hint, hint)
        return Diagnosis(failure)

    def _add_up(self, racing: MistakeRecord, other: MistakeRecord, seen: Sequence[Behaviour]) -> bool:
        """Return True if the answer behaves as a mistake that races does, together with an `other` that does not.

        A key has no such pairs. But a race mostly leaves the values right, and there they must be the other's.
        """
        if not _races(racing.behaviour) or _races(other.behaviour):
            return False
        both = [
            Behaviour(y.values, tuple(sorted({*x.symptoms, *y.symptoms})), has_values=x.values is None)
            for x, y in zip(racing.behaviour, other.behaviour, strict=True)
        ]
        telling = sum(each.has_values and each.values is not None for each in both)
        return telling >= LEAST_TELLING and self.are_alike(both, seen)

    def _on_smallest_input(self, trial: Trial, failures: Sequence[Failure]) -> Failure:
        """Return the first failure, moved to the key's smallest input that fails in the same way, if one does."""
        first = failures[0]
        problem = first.problem(trial)
        if first.case.is_precision_case or not trial.fails(first.case, ()):
            return first
        failed = {each.requirement.claim for each in failures if trial.fails(each.case, ())}
        largest = max(PLAIN_NUMBER, _largest_number(first.case))
        for rung in self.key.ladder:
            if rung.example.given.elements > first.case.given.elements:
                break
            suits = rung.claim in failed and _largest_number(rung.example) <= largest
            found = trial.problems(rung.example) if suits else []
            if found and (found[0].kind, found[0].line) == (problem.kind, problem.line):
                return replace(first, case=rung.example)
        return first

    def advise(self, report: Report, trial: Trial, failure: Failure) -> Report:
        """Add the teacher's hint, if what failed is what that is about: a budget's costs, or else the values."""
        if failure.case.is_precision_case:
            return replace(report, hint=SMALL_ERROR)
        is_about_costs = not trial.fails(failure.case, ())
        is_about_values = failure.problem(trial) is WRONG_VALUES and not report.warnings
        if is_about_costs if failure.requirement.is_budget else is_about_values:
            return replace(report, general_advice=failure.requirement.all_advice[0].text)
        return report

    def behaviour(self, trial: Trial) -> tuple[Behaviour, ...]:
        """Return the answer's faults, missed limits and wrong values on each visible example, to match with known
        mistakes.
        """
        return tuple(self._behaviour_on(trial, each) for each in self.key.examples if not each.hidden)

    def _behaviour_on(self, trial: Trial, example: Example) -> Behaviour:
        """Return the answer's kinds of fault and missed limits on one example, with its values if they are wrong."""
        problems = trial.problems(example)
        symptoms = {problem.kind or "error" for problem in problems}
        for requirement in self.requirements:
            for bound in requirement.bounds.get(example, ()):
                if trial.missed_bounds(example, [bound]):
                    symptoms.add(f"{bound.figure} {bound.limit}")
        compared = {name: each for name, each in trial.outcome(example).result.items() if name not in self.key.scratch}
        values = changes(example.given.arrays, compared) if WRONG_VALUES in problems else None
        return Behaviour(values, tuple(sorted(symptoms)))

    def scratch_checksum(self, trial: Trial) -> int:
        """Return a checksum of the scratch arrays that the answer changes on the visible examples, or 0 if none."""
        changed = (changes(ex.given.arrays, trial.outcome(ex).result) for ex in self.key.examples if not ex.hidden)
        arrays = (each[name] for each in changed for name in self.key.scratch if name in each)
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))

    def are_alike(self, one: Sequence[Behaviour], other: Sequence[Behaviour]) -> bool:
        """Return True if two answers have the same symptoms, and nearly the same wrong values, on each example."""
        key = replace(self.key, rtol=max(self.key.rtol, ALIKE))
        for example, first, second in zip(key.examples, one, other, strict=False):
            if first.symptoms != second.symptoms:
                return False
            if not (first.has_values and second.has_values):
                continue
            start = example.given.arrays
            if RecordedModel(key, example).differences(start | (second.values or {}), start | (first.values or {})):
                return False
        return True


def _largest_number(example: Example) -> int:
    """Return the largest size of a whole number among an example's arguments, or 0 if there is none."""
    return max((abs(int(x)) for x in example.given.arguments.values() if isinstance(x, int | np.integer)), default=0)


def _races(behaviour: Sequence[Behaviour]) -> bool:
    """Return True if there is a race on any example."""
    return any("race" in each.symptoms for each in behaviour)


def check_of(key: Key) -> DeclaredCheck:
    """Return the check that has `key` as its reference."""
    first = key.examples[0]
    watched_for = NO_FAULTS if first.launched else ""
    runner: Runner = Kernel() if key.is_kernel else Function(tuple(first.given.arguments), watched_for)
    requirements = tuple(_requirement(key, each) for each in key.requirements)
    model = functools.partial(RecordedModel, key)
    return DeclaredCheck(key.name, runner, model, requirements, explain, key, ranked_by=key.ranked_by)


def _requirement(key: Key, record: RequirementRecord) -> Requirement:
    """Convert a requirement as `key` stores it to a `Requirement`, whose cases are the key's examples."""
    bounds = {key.examples[number]: own for number, own in record.examples}
    return Requirement(record.claim, lambda rng: bounds, record.hint, needs=(), points=record.points, bounds=bounds)
