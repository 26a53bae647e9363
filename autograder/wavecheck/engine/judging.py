"""Try an answer against each requirement of a check, and give the verdicts."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from wavecheck.engine.check import Check
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.explaining import add_explanation
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.runner import CRASH, AnyCase
from wavecheck.engine.trial import Failure, Trial
from wavecheck.engine.verdicts import Status, Verdict

Cases = Sequence[Sequence[AnyCase]]
"""The cases of each of a check's requirements."""


def judge(check: Check, work: Any, seed: str = "", with_example: bool = False, explain: bool = True) -> Report:
    """Return the report on the answer `work`. Without `explain` it has only verdicts, which take far less time."""
    if reason := check.refuse(work):
        skipped = tuple(Verdict(each.claim, "skipped", each.points) for each in check.requirements)
        return Report(check.name, skipped, "wrong-object", evidence=Evidence(reason))
    return judge_trial(check, check.trial(work), check.draw_cases(seed, with_example), explain)


def judge_trial(check: Check, trial: Trial, cases: Cases | None = None, explain: bool = True) -> Report:
    """Return the report on an answer that the check has not refused."""
    cases = cases or check.draw_cases()
    tried = list(_try_requirements(check, trial, cases))
    statuses = {requirement: status for requirement, status, _ in tried}
    failures = [failure for _, _, failure in tried if failure]
    every_case = list(dict.fromkeys(case for group in cases for case in group))
    verdicts = []
    for requirement, own_cases in zip(check.requirements, cases, strict=True):
        status = statuses[requirement]
        claimed = [requirement.part] if requirement.part else check.parts
        is_flawed = status == "passed" and bool(failures) and any(trial.fails(case, claimed) for case in own_cases)
        verdicts.append(Verdict(requirement.claim, status, requirement.points, is_flawed))
    report = Report(check.name, tuple(verdicts))
    if check.ranked_by:
        report = replace(report, cost=_ranking_cost(check, trial, every_case))
    if not failures:
        return replace(report, proved=f"Right on {len(every_case)} inputs{check.runner.watched_for}.")
    return add_explanation(report, check, trial, failures, every_case) if explain else report


def passes(check: Check, trial: Trial, cases: Cases | None = None) -> bool:
    """Return True if the answer meets every requirement. This stops at the first that it misses."""
    return all(status == "passed" for _, status, _ in _try_requirements(check, trial, cases or check.draw_cases()))


def _try_requirements(check: Check, trial: Trial, cases: Cases) -> Iterator[tuple[Requirement, Status, Failure | None]]:
    """Yield each requirement with its status, budgets last.

    One mistake costs one requirement, so that an answer which is nearer to right never earns less. Take a kernel that
    gets every inner cell right, and reads b[-1] on the border. That fault costs it one requirement, and the others are
    still tried, since the values that they build on are right.
    """
    failures: list[Failure] = []
    sound: list[Requirement] = []  # those whose values are right, whatever their faults
    in_order = sorted(zip(check.requirements, cases, strict=True), key=lambda pair: pair[0].is_budget)
    for k, (requirement, own_cases) in enumerate(in_order):
        if not _is_ready(check, trial, requirement, sound, failures):
            yield requirement, "skipped", None
            continue
        parts = (requirement.part,) if requirement.part else tuple(each.part for each in sound if each.part)
        group = [*own_cases, *_cases_with_hazards(trial, requirement)]
        later = in_order[k + 1 :]
        should_charge = functools.partial(_should_charge_fault, check, trial, tuple(failures), later)
        failure = None
        for case in group:
            if (
                trial.is_wrong(case, parts)
                or any(map(should_charge, trial.outcome(case).faults))
                or trial.missed_bounds(case, requirement.bounds.get(case, ()))
            ):
                failure = Failure(requirement, case, parts, group)
                failures.append(failure)
                break
        yield requirement, _status(trial, failure, failures), failure

        is_built_on = requirement.part or any(requirement in each.needed for each, _ in later)
        if is_built_on and not (failure and any(trial.is_wrong(each, parts) for each in group)):
            # Values that a race left are right by luck, and nothing can be built on them.
            races = (fault for each in group for fault in trial.outcome(each).faults if fault.kind == "race")
            if not any(map(should_charge, races)):
                sound.append(requirement)


def _status(trial: Trial, failure: Failure | None, failures: Sequence[Failure]) -> Status:
    """Return a tried requirement's status. One whose run ended in an earlier one's error had no result to judge."""
    if not failure:
        return "passed"
    outcome = trial.outcome(failure.case)
    error = outcome.fault if CRASH in outcome.result else None
    return "skipped" if error and any(trial.shows(error, each.cases) for each in failures[:-1]) else "failed"


def _is_ready(
    check: Check, trial: Trial, requirement: Requirement, sound: Sequence[Requirement], failures: Sequence[Failure]
) -> bool:
    """Return True if `requirement` can be tried, given the `sound` ones so far and the `failures`. If not, it is
    skipped.
    """
    if requirement.is_budget and any(not each.requirement.is_budget for each in failures):
        return False  # doing less than the task is always cheap
    if requirement.needs is AN_ATTEMPT:
        return any(each.is_basic for each in sound) or check.is_an_attempt(trial)
    return all(each in sound for each in requirement.needed)


def _cases_with_hazards(trial: Trial, requirement: Requirement) -> list[AnyCase]:
    """Return the cases run so far that had a kind of fault which `requirement` forbids, such as a race."""
    return [
        case for case, outcome in trial.outcomes.items() if any(f.kind in requirement.hazards for f in outcome.faults)
    ]


def _should_charge_fault(
    check: Check,
    trial: Trial,
    failures: Sequence[Failure],
    later: Sequence[tuple[Requirement, Sequence[AnyCase]]],
    fault: Fault,
) -> bool:
    """Return False if the check charges a fault once, and another requirement loses points for this one.

    Say that a kernel computes row 0 like any other, and so reads H[-1] there. That fault shows on the cases of
    "gives each inner cell the recurrence" too. But "writes 0 to row 0" comes later, shows the same fault and has wrong
    values. It will fail anyway, so it pays, and the recurrence passes.
    """
    if not check.charges_faults_once:
        return True
    if any(fault.kind in each.requirement.hazards or trial.shows(fault, each.cases) for each in failures):
        return False
    return not any(
        fault.kind in each.hazards
        or (each.part and trial.shows(fault, cases) and any(trial.is_wrong(case, [each.part]) for case in cases))
        for each, cases in later
    )


def _ranking_cost(check: Check, trial: Trial, cases: Sequence[AnyCase]) -> tuple[str, float] | None:
    """Return the figure that ranks answers and this one's amount, if it is right on every case, whatever it costs."""
    cheap_first = sorted(cases, key=lambda case: trial.model(case).gpu is not None)
    if any(trial.fails(case, check.parts) for case in cheap_first):
        return None
    last_budget = [each for each in check.requirements if each.is_budget][-1]
    spent = trial.outcome(list(last_budget.bounds)[-1]).run.costs[check.ranked_by].amount
    return None if spent is None else (check.ranked_by, spent)
