"""Describe why an answer fails: one case, what went wrong on it, the compiler's warnings, and a hint or advice."""

from collections.abc import Sequence
from dataclasses import replace

from rawsim.wording import paragraphs
from wavecheck.engine.budgets import MISSED
from wavecheck.engine.check import Check, Diagnosis
from wavecheck.engine.comparing import first_wrong
from wavecheck.engine.evidence import Counterexample, Evidence, WrongValue
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import Part
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.runner import AnyCase
from wavecheck.engine.trial import VOIDING, WRONG_VALUES, Failure, Trial

ON_A_HIDDEN_INPUT = (
    "This holds on the inputs of your own check, but not on one that only grading uses ({kind}). "
    "Does your answer work for every size and value that the task allows?"
)
OVER_ON_A_HIDDEN_INPUT = (
    "This holds on the inputs of your own check. On one that only grading uses, the values are right and the budget "
    "is missed."
)
OTHER_FAULT = "There is also this fault, from the same mistake or from another. With {setting}:"


def add_explanation(
    report: Report, check: Check, trial: Trial, failures: Sequence[Failure], cases: Sequence[AnyCase]
) -> Report:
    """Return the report with an explanation of its first failure, and with that failure's `counterexample`."""
    visible = [each for each in failures if not trial.model(each.case).hidden]
    if not visible:
        return _explain_hidden(report, trial, failures[0])
    problem = visible[0].problem(trial)
    if problem.whatever_the_input:
        return replace(report, mistake=problem.kind, evidence=Evidence(problem.message))
    diagnosis = check.diagnose(trial, visible, cases)
    failure = diagnosis.failure
    report = replace(report, counterexample=_counterexample(trial, diagnosis))
    if diagnosis.evidence:
        return replace(report, mistake=diagnosis.mistake, hint=diagnosis.hint, evidence=diagnosis.evidence)

    model = trial.model(failure.case)
    problem = failure.problem(trial)
    report = replace(report, evidence=describe(check, trial, failure.case, problem, failure.parts))
    report = replace(report, smallest=model.setting())
    if not (problem.kind or "").startswith(MISSED):  # Right values need no working out from the input.
        report = replace(report, listing=model.listing())
    if trial.fails(failure.case, failure.parts):  # and does not only miss a budget
        report = replace(report, warnings=check.runner.warnings(trial.work, model, trial.outcome(failure.case)))
    report = replace(report, other_fault=_other_faults(trial, problem, (failure.case, *cases)))
    if diagnosis.mistake:
        return replace(report, mistake=diagnosis.mistake, hint=diagnosis.hint)
    if problem is not WRONG_VALUES:
        report = replace(report, mistake=problem.kind, hint=problem.hint)
    return check.advise(report, trial, failure)


def describe(check: Check, trial: Trial, case: AnyCase, problem: Fault, parts: Sequence[Part] = ()) -> Evidence:
    """Return what to show a student for one `problem` on a case: a fault's message, or tables of the wrong values."""
    if problem is not WRONG_VALUES:
        return Evidence(problem.message)
    return check.explain(trial.model(case), trial.outcome(case).result, trial.wrong_values(case, parts))


def _other_faults(trial: Trial, shown: Fault, cases: Sequence[AnyCase]) -> str:
    """Describe one fault of each kind that these cases have besides the one `shown`. Nothing is run for this.

    One mistake often faults on several lines at once, so the kind that is shown counts only in a run without its line.
    """
    others: dict[str | None, str] = {}
    for case in (each for each in cases if each in trial.outcomes and not trial.model(each).hidden):
        # A wrong loop may launch nothing on a tiny input, or outlast the budget of a large one, with no further fault.
        faults = [f for f in trial.outcomes[case].faults if not f.is_minor and f.kind not in VOIDING]
        has_shown = any(_is_same_fault(each, shown) for each in faults)
        for fault in faults:
            is_repeat = has_shown and (fault.kind == shown.kind or _is_early_read(fault, shown))
            if fault.kind not in others and not is_repeat:
                lead = OTHER_FAULT.format(setting=trial.model(case).setting())
                headline, line, story = (*fault.message.split("\n\n"), "", "")[:3]
                others[fault.kind] = paragraphs(lead, headline, line, "\n".join(story.split("\n")[:2]))
    return "\n\n".join(others.values())


def _is_same_fault(one: Fault, other: Fault) -> bool:
    """Return True for faults of one kind on one line. A race goes by either of its two lines, and quotes both."""
    return one.kind == other.kind and (one.line == other.line or _quoted_lines(one) == _quoted_lines(other))


def _is_early_read(fault: Fault, race: Fault) -> bool:
    """Return True for a read of unwritten memory on a line of a `race`: the read that came before its write."""
    return (fault.kind, race.kind) == ("uninitialized", "race") and _quoted_lines(fault) <= _quoted_lines(race)


def _quoted_lines(fault: Fault) -> set[str]:
    """Return the lines of source that a fault's message quotes under its headline."""
    return {line for quote in fault.message.split("\n\n")[1:2] for line in quote.split("\n")}


def _explain_hidden(report: Report, trial: Trial, failure: Failure) -> Report:
    """Say what kind of thing went wrong, and nothing of the input."""
    kind = failure.problem(trial).kind or "error"
    text = OVER_ON_A_HIDDEN_INPUT if kind.startswith(MISSED) else ON_A_HIDDEN_INPUT.format(kind=kind.replace("-", " "))
    advice = failure.requirement.advice
    return replace(report, general_advice=advice if isinstance(advice, str) else "", evidence=Evidence(text))


def _counterexample(trial: Trial, diagnosis: Diagnosis) -> Counterexample:
    """Gather the failing case, its launch or call, its first fault and its first wrong value."""
    failure = diagnosis.failure
    model, outcome = trial.model(failure.case), trial.outcome(failure.case)
    wrong_value = None
    for name, wrong in trial.wrong_values(failure.case, failure.parts).items():
        got, right = outcome.result.get(name), model.expected().get(name)
        if got is not None and right is not None and got.shape == right.shape == wrong.shape:
            index = first_wrong(wrong)
            wrong_value = WrongValue(name, index, got[index], right[index])
            break
    problem, is_named = failure.problem(trial), bool(diagnosis.mistake)
    return Counterexample(failure.case, model.input(), outcome.fault, wrong_value, problem, is_named)
