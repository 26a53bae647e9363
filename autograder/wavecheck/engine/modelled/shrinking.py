"""Say why an answer fails: name its mistake if one fits, find a small input that shows it, and choose the words."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from rawsim.frontend import warnings
from wavecheck.answers.models.cases import Case
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.modelled.check import Advice, Idle, Omission, differences, masks_of, truth
from wavecheck.engine.modelled.diagnosis import Diagnosis, Variant, diagnose
from wavecheck.engine.report import Report
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.kernel import Kernel, KernelModel, options_for
from wavecheck.engine.running.runner import CRASH, Result
from wavecheck.engine.trial import Failure, Trial, wrong_values

# Shrinking stops after so many tries, or once it has run matrices of so many cells in all.
SHRINK_TRIES, SHRINK_CELLS = 400, 12_000
# Each run of an endless loop uses up a whole budget, so those get few runs.
SHRINK_TRIES_ON_TIMEOUT = 12
SECOND_MISTAKE = " There is a second mistake behind this one: mend this, then check again."


def explained(report: Report, trial: Trial, failures: list[Failure], probes: list[Case]) -> Report:
    failure = failures[0]
    fault = trial.outcome(failure.case).fault
    if fault and fault.whatever_the_input:
        return replace(report, mistake=fault.kind, evidence=Evidence(fault.message))
    endless = bool(fault and fault.kind == "timeout")
    if not endless and _changes_between_calls(trial, failure.case):
        what = f"The check called your function twice with {trial.answer.model(failure.case).setting()}, and got two "
        return replace(
            report,
            mistake="state-kept",
            hint=trial.outcome(failure.case).state_hint,
            evidence=Evidence(what + "different results."),
        )

    named = None if endless else next(filter(None, _namings(trial, failures, probes)), None)
    failure = named.failure if named else failure
    case = _smallest(trial, failure, named, SHRINK_TRIES_ON_TIMEOUT if endless else SHRINK_TRIES)
    model, outcome = trial.answer.model(case), trial.outcome(case)
    if fault := outcome.fault:
        evidence = Evidence(fault.message)
    else:
        evidence = trial.answer.explain(
            model, outcome.result, wrong_values(trial.answer, case, outcome.result, failure.parts)
        )
    report = replace(report, evidence=evidence, smallest=model.setting())
    kernel = None
    if isinstance(trial.answer.runner, Kernel) and isinstance(model, KernelModel):
        kernel = trial.work.code, options_for(trial.work, model.defines())
        report = replace(report, slips=warnings.describe_warnings(*kernel))
    if named:
        mistake = named.variant.mistake
        return replace(report, mistake=mistake.name, hint=mistake.hint + SECOND_MISTAKE * named.has_company)
    if fault:
        report = replace(report, mistake=fault.kind, hint=fault.hint)
    if report.hint or report.slips:
        return report
    # A variable that is never used cannot be what fails on some inputs, once the plainest have passed.
    is_basic = failure.requirement in trial.answer.basics
    unused = warnings.describe_unused_values(*kernel) if kernel and not fault and is_basic else ()
    return replace(report, slips=unused, advice=_advice(trial, failure, case))


def _changes_between_calls(trial: Trial, case: Case) -> bool:
    first = trial.outcome(case)
    return bool(first.state_hint and differences(trial.run(case).result, first.result))


@dataclass(frozen=True)
class _Named:
    """The mistake that the report tells of, and a case that shows it. If `partial`, only the failure's parts agree."""

    diagnosis: Diagnosis
    variant: Variant
    failure: Failure
    case: Case
    partial: bool

    @property
    def has_company(self) -> bool:
        return self.diagnosis.is_pair or self.partial


_predict = functools.lru_cache(maxsize=1024)(Variant.predict)


def _namings(trial: Trial, failures: list[Failure], probes: list[Case]) -> Iterator[_Named | None]:
    """From the whole result if that can be explained, and else from the values of one failed requirement."""
    yield _named(trial, failures[0], _diagnosis(trial, sorted(probes, key=lambda case: case.size)), partial=False)
    # A result of one number says too little, and a fault explains itself better than another requirement can.
    if not trial.answer.pairs:
        return
    for failure in failures[: 1 if trial.outcome(failures[0].case).fault else None]:
        # Many a driver that is wrong in other ways returns the same few scores. Its launches tell more.
        if isinstance(trial.answer.runner, Driver) and failure.requirement in trial.answer.basics:
            continue
        cases = sorted(failure.cases, key=lambda case: case.size)
        if failure.parts and not any(
            CRASH in trial.outcome(case).result or trial.outcome(case).raced for case in cases
        ):
            found = diagnose(trial.answer, cases, lambda case: trial.outcome(case).result, failure.parts)
            yield _named(trial, failure, found, partial=True)


def _named(trial: Trial, failure: Failure, found: Diagnosis | None, partial: bool) -> _Named | None:
    """Of two mistakes, the one that the failed requirement shows."""
    if not found:
        return None
    # A kernel that writes only out of bounds leaves what an idle one leaves, but "you write nothing" is false of it.
    faulty = trial.outcome(failure.case).fault
    suspects = [each for each in found.named if not (faulty and isinstance(each.mistake, Idle))]
    if faulty and faulty.kind == "bounds":
        suspects = [each for each in suspects if not isinstance(each.mistake, Omission)]
    # Two mistakes may cancel on a case that either one spoils alone.
    failing = (case for case in (failure.case, *failure.cases) if trial.fails(case, failure.parts))
    candidates = (_Named(found, each, failure, case, partial) for case in failing for each in suspects)
    return next((named for named in candidates if _shows(trial, named, named.case)), None)


def _shows(trial: Trial, named: _Named, case: Case) -> bool:
    """Whether the mistake, made alone, spoils this case. Beside a fault, it may spoil any part of the result."""
    predicted = _predict(named.variant, case)
    if trial.outcome(case).fault and not named.has_company:
        return bool(differences(predicted, truth(trial.answer.model, case)))
    return bool(wrong_values(trial.answer, case, predicted, named.failure.parts))


def _diagnosis(trial: Trial, probes: list[Case]) -> Diagnosis | None:
    def observe(case: Case) -> Result:
        return trial.outcome(case).result

    if found := diagnose(trial.answer, probes, observe):
        return found
    # What a race leaves depends on the order of the threads, which a variant need not predict.
    race_free = [case for case in probes if not trial.outcome(case).raced]
    return diagnose(trial.answer, race_free, observe) if len(probes) / 3 <= len(race_free) < len(probes) else None


def _smallest(trial: Trial, failure: Failure, named: _Named | None, tries: int) -> Case:
    """A small case that fails in the same way: by the named mistake, with the same fault or with none."""
    start = named.case if named else failure.case
    fault = trial.outcome(start).fault

    def fails_alike(case: Case) -> bool:
        outcome = trial.outcome(case)
        if named and not _shows(trial, named, case):
            return False
        masks = masks_of(failure.parts, trial.answer.model(case)) if named and named.partial else None
        if named and differences(outcome.result, _predict(named.diagnosis.whole, case), masks):
            return False
        if fault and outcome.fault:
            return (outcome.fault.kind, outcome.fault.hint) == (fault.kind, fault.hint)
        return not fault and not outcome.fault and trial.is_wrong(case, failure.parts)

    return _shrink(start, fails_alike, tries)


def _shrink(case: Case, fails: Callable[[Case], bool], tries: int) -> Case:
    """Step to a simpler case that still fails, until there is none."""
    seen, cells = {case}, 0
    candidates = case.simpler()
    while len(seen) <= tries and cells < SHRINK_CELLS and (candidate := next(candidates, None)):
        if candidate not in seen:
            seen.add(candidate)
            cells += candidate.size
            if fails(candidate):
                case, candidates = candidate, candidate.simpler()
    return case


def _advice(trial: Trial, failure: Failure, case: Case) -> str:
    """The first piece of the requirement's advice that fits the case shown, or ""."""
    fault = trial.outcome(case).fault

    def fits(advice: Advice) -> bool:
        if (fault.kind if fault else None) not in advice.faults or not advice.when(trial.answer.model(case)):
            return False
        return advice.without is None or not trial.fails(advice.without(case), failure.parts)

    return next((advice.text for advice in failure.requirement.all_advice if fits(advice)), "")
