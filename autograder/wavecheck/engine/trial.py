"""A student's work on one answer, and which of its requirements that work meets."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import rawsim
from wavecheck.answers.models.cases import Case
from wavecheck.engine.modelled.check import AN_ATTEMPT, Check, Part, Requirement, differences, masks_of, truth
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.kernel import Kernel, unwritten
from wavecheck.engine.running.runner import Fault, Outcome, Result
from wavecheck.engine.verdicts import Verdict

# After these faults, values that happen to be right prove nothing.
VOIDING = ("timeout", "kernel-not-launched")


@dataclass
class Trial:
    """Runs the work at most once on each case."""

    answer: Check
    work: Any
    outcomes: dict[Case, Outcome] = field(default_factory=dict)

    def run(self, case: Case) -> Outcome:
        return self.answer.runner.run(self.work, self.answer.model(case))

    def outcome(self, case: Case) -> Outcome:
        if case not in self.outcomes:
            self.outcomes[case] = self.run(case)
        return self.outcomes[case]

    def is_wrong(self, case: Case, parts: Sequence[Part]) -> bool:
        outcome = self.outcome(case)
        if any(fault.whatever_the_input or fault.kind in VOIDING for fault in outcome.faults):
            return True
        return bool(wrong_values(self.answer, case, outcome.result, parts))

    def fails(self, case: Case, parts: Sequence[Part]) -> bool:
        return bool(self.outcome(case).faults) or self.is_wrong(case, parts)

    def shows(self, fault: Fault, cases: Sequence[Case]) -> bool:
        """Whether any of the cases has a fault of that kind on that line."""
        return any((f.kind, f.line) == (fault.kind, fault.line) for case in cases for f in self.outcome(case).faults)

    def is_an_attempt(self) -> bool:
        """False for a starter, a stored table, or a result that was worked out by other means."""
        if self.answer.contrast is None:
            return False
        first, second, name = self.answer.contrast
        if self._results_differ(first, second, name) or self._is_left_for_later(first):
            return True
        if isinstance(self.answer.runner, Kernel):
            return self._reads_other_cells(first)
        # A driver's two cases differ only in the stand-in's scoring, which this result has not followed. After
        # `return 0` it follows nothing, and the launches may still earn their shares. After `return wf.sweep(A, B)` it
        # follows the sequences, so it comes from elsewhere.
        if not isinstance(self.answer.runner, Driver):
            return False
        return not self._results_differ(first, replace(first, a="A" * first.m, b="C" * first.n), name)

    def _reads_other_cells(self, case: Case) -> bool:
        """Return True if a thread reads an argument at an index where it writes nothing.

        A slip can make the result ignore the sequences, as when a match and a mismatch score the same. But such a
        kernel still reads them, or its neighbours. A starter, a stored table and a plain copy do not.
        """
        if any(fault.kind == "timeout" for fault in self.outcome(case).faults):
            return False
        with rawsim.trace() as launches:
            self.run(case)
        for launch in launches:
            arguments = [number for number, array in enumerate(launch.arrays) if array.argument is not None]
            accesses = launch.accesses[np.isin(launch.accesses["array"], arguments)]
            places = accesses[["block", "thread", "element"]]
            if set(places[accesses["read"]].tolist()) - set(places[accesses["write"]].tolist()):
                return True
        return False

    def _is_left_for_later(self, case: Case) -> bool:
        """Whether the basic values are not written yet, as by a `one_pass` that so far writes only the borders."""
        got = self.outcome(case).result
        masks = masks_of((each.part for each in self.answer.basics if each.part), self.answer.model(case))
        return all(name in got and (unwritten(got[name]) | np.logical_not(mask)).all() for name, mask in masks.items())

    def _results_differ(self, one: Case, other: Case, name: str) -> bool:
        first, second = self.outcome(one).result, self.outcome(other).result
        return name in first and name in second and bool(differences(first, second, {name: True}))


@dataclass(frozen=True)
class Failure:
    """A requirement that was missed: the first of its `cases` to fail, and the `parts` that were compared."""

    requirement: Requirement
    case: Case
    parts: tuple[Part, ...]
    cases: Sequence[Case]


def wrong_values(answer: Check, case: Case, got: Result, parts: Sequence[Part]) -> Result:
    return differences(got, truth(answer.model, case), masks_of(parts, answer.model(case)))


def try_requirements(trial: Trial, cases: Sequence[Sequence[Case]]) -> Iterator[tuple[Verdict, Failure | None]]:
    """One mistake costs one requirement, so that an answer which is nearer to right never earns less.

    Take a kernel that gets every inner cell right, and reads b[-1] on the border. That fault costs it one requirement,
    and the others are still tried, since the values that they build on are right.
    """
    answer = trial.answer
    failures: list[Failure] = []
    sound: list[Requirement] = []  # those whose values are right, whatever their faults
    for k, requirement in enumerate(answer.requirements):
        if not _is_ready(trial, requirement, sound):
            yield Verdict(requirement.claim, "skipped"), None
            continue
        parts = (requirement.part,) if requirement.part else tuple(each.part for each in sound if each.part)
        group = [*cases[k], *_with_hazards(trial, requirement)]
        later = list(zip(answer.requirements, cases, strict=True))[k + 1 :]
        is_unpaid = functools.partial(_is_unpaid, trial, tuple(failures), later)
        failing = (c for c in group if trial.is_wrong(c, parts) or any(map(is_unpaid, trial.outcome(c).faults)))
        if case := next(failing, None):
            failures.append(Failure(requirement, case, parts, group))
            yield Verdict(requirement.claim, "failed"), failures[-1]
        else:
            yield Verdict(requirement.claim, "passed"), None

        is_built_on = requirement.part or any(requirement in _needed(answer, each) for each, _ in later)
        if is_built_on and not (case and any(trial.is_wrong(each, parts) for each in group)):
            # Values that a race left are right by luck, and nothing can be built on them.
            races = (fault for each in group for fault in trial.outcome(each).faults if fault.kind == "race")
            if not any(map(is_unpaid, races)):
                sound.append(requirement)


def _needed(answer: Check, requirement: Requirement) -> tuple[Requirement, ...]:
    needs = answer.needs(requirement)
    return () if needs is AN_ATTEMPT else needs


def _is_ready(trial: Trial, requirement: Requirement, sound: Sequence[Requirement]) -> bool:
    answer = trial.answer
    if answer.needs(requirement) is AN_ATTEMPT:
        return any(each in sound for each in answer.basics) or trial.is_an_attempt()
    return all(each in sound for each in _needed(answer, requirement))


def _with_hazards(trial: Trial, requirement: Requirement) -> list[Case]:
    """The cases run so far with a fault that is left to this requirement: for "has no race", all that raced."""
    return [
        case for case, outcome in trial.outcomes.items() if any(f.kind in requirement.hazards for f in outcome.faults)
    ]


def _is_unpaid(
    trial: Trial, failures: Sequence[Failure], later: Sequence[tuple[Requirement, Sequence[Case]]], fault: Fault
) -> bool:
    """Whether no other requirement has failed with this fault, or is going to.

    Say that a kernel computes row 0 like any other, and so reads H[-1] there. That fault shows on the cases of
    "gives each inner cell the recurrence" too. But "writes 0 to row 0" comes later, shows the same fault and has wrong
    values. It will fail anyway, so it pays, and the recurrence passes.
    """
    if any(fault.kind in each.requirement.hazards or trial.shows(fault, each.cases) for each in failures):
        return False
    return not any(
        fault.kind in each.hazards
        or (each.part and trial.shows(fault, cases) and any(trial.is_wrong(case, [each.part]) for case in cases))
        for each, cases in later
    )
