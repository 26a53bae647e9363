"""Try work against each requirement of a key, and build the report around the first that fails."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wavecheck.engine.declared.model import Flaw, alike, behaviour, flaws
from wavecheck.engine.declared.provenance import Provenance
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.recorded.key import Behaviour, Example, Key, Requirement
from wavecheck.engine.report import Report
from wavecheck.engine.running.execution import ExampleRun, refusal, run
from wavecheck.engine.running.runner import HEADROOM, NO_FAULTS
from wavecheck.engine.verdicts import Verdict

ON_A_HIDDEN_INPUT = (
    "This holds on the inputs of your own check, but not on one that only grading uses ({kind}). "
    "Does your answer work for every size and value that the task allows?"
)
OVER_ON_A_HIDDEN_INPUT = (
    "This holds on the inputs of your own check. On one that only grading uses, the values are right and the budget "
    "is missed."
)

Runs = Callable[[int], ExampleRun]
"""The run on the example of that number."""


def runs_of(key: Key, work: Any) -> Runs:
    @functools.cache
    def on(number: int) -> ExampleRun:
        example = key.examples[number]
        return run(work, example.given, HEADROOM * example.effort, key.gpu if example.profiled else None)

    return on if key.is_kernel else Provenance(key, work, on).judged


def judge(key: Key, work: Any) -> Report:
    if reason := refusal(key.name, work, key.examples[0].given):
        skipped = tuple(Verdict(each.claim, "skipped") for each in key.requirements)
        return Report(key.name, skipped, "wrong-object", evidence=Evidence(reason))
    report = judge_runs(key, runs := runs_of(key, work))
    return replace(report, cost=_cost(key, runs)) if key.ranked_by else report


def _cost(key: Key, runs: Runs) -> tuple[str, float] | None:
    """Only an answer that is right on every example has one, whichever budgets it keeps."""
    numbers = sorted(range(len(key.examples)), key=lambda number: key.examples[number].profiled)
    if any(flaws(key, key.examples[number], runs(number)) for number in numbers):
        return None
    last, _ = [each for each in key.requirements if each.is_budget][-1].examples[-1]
    spent = runs(last).costs[key.ranked_by].amount
    return None if spent is None else (key.ranked_by, spent)


def judge_runs(key: Key, runs: Runs) -> Report:
    """Budgets are tried only once every other requirement holds: doing less than the task is always cheap."""
    failures = {each: first_flaw(key, each, runs) for each in key.requirements if not each.is_budget}
    if not any(failures.values()):
        failures |= {each: first_flaw(key, each, runs) for each in key.requirements if each.is_budget}
    verdicts = tuple(
        Verdict(each.claim, "skipped" if each not in failures else "failed" if failures[each] else "passed")
        for each in key.requirements
    )
    failed = [(each, *failure) for each, failure in failures.items() if failure]
    if not failed:
        watched = NO_FAULTS * key.examples[0].launched
        return Report(key.name, verdicts, proved=f"Right on {len(key.examples)} inputs{watched}.")
    requirement, example, flaw = min(failed, key=lambda failure: failure[1].hidden)
    if example.hidden:
        told = OVER_ON_A_HIDDEN_INPUT if flaw.kind.startswith("budget-") else ON_A_HIDDEN_INPUT
        evidence = Evidence(told.format(kind=flaw.kind.replace("-", " ")))
        return Report(key.name, verdicts, advice=requirement.hint, evidence=evidence)
    if flaw.kind in ("compile", "argument"):
        return Report(key.name, verdicts, flaw.kind, evidence=flaw.evidence)
    seen = behaviour_of(key, runs) if key.mistakes and flaw.kind != "timeout" else ()
    known = next((each.hint for each in key.mistakes if seen and alike(key, each.behaviour, seen)), "")
    return Report(
        key.name,
        verdicts,
        mistake=known or (None if flaw.kind in ("wrong-values", "error") else flaw.kind),
        hint=known or flaw.hint,
        advice="" if known or flaw.kind in ("race", "barrier", "not-from-kernels") else requirement.hint,
        evidence=flaw.evidence,
        smallest=str(example.given),
    )


def first_flaw(key: Key, requirement: Requirement, runs: Runs) -> tuple[Example, Flaw] | None:
    for number, bounds in requirement.examples:
        if found := flaws(key, key.examples[number], runs(number), bounds):
            return key.examples[number], found[0]
    return None


def behaviour_of(key: Key, runs: Runs) -> tuple[Behaviour, ...]:
    return tuple(behaviour(key, number, runs(number)) for number, each in enumerate(key.examples) if not each.hidden)


def earned(key: Key, report: Report) -> float:
    pairs = zip(key.requirements, report.verdicts, strict=True)
    return sum(each.points for each, verdict in pairs if verdict.status == "passed")
