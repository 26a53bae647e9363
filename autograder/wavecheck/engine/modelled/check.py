"""A check that is written with a NumPy model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rawsim.frontend.warnings import describe_unused_values
from wavecheck.engine.check import Check, Diagnosis, both_hints
from wavecheck.engine.comparing import differences
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.modelled.attempts import Contrast, is_an_attempt
from wavecheck.engine.modelled.diagnosis import Variant, variants
from wavecheck.engine.modelled.mistakes import FaultEffect, Mistake, why_step_misfits
from wavecheck.engine.modelled.naming import NamedMistake, name_mistake
from wavecheck.engine.modelled.shrinking import smallest_case
from wavecheck.engine.report import Report
from wavecheck.engine.requirements import AN_ATTEMPT, Advice, Requirement
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.kernel import Kernel, compiler_options
from wavecheck.engine.running.runner import AnyCase
from wavecheck.engine.trial import Failure, Trial

SECOND_MISTAKE = " There is a second mistake behind this one: fix this, then check again."
THE_FAULT_SHOWN = "It causes the fault that is described below."


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelledCheck(Check):
    """A check whose `model` works out the right result. An error in it is raised here, before any student meets it.

    Its cases need a `size`, and a method `simpler` that yields the cases one step simpler. `example` is the lesson's.

    `contrast=(one_case, another, "out")` tells an attempt from a starter or a stored table. A kernel that writes -1
    everywhere gives the same "out" for both cases, so it is not AN_ATTEMPT. One with a wrong recurrence is, even if
    its two results are the same, since it reads other cells than its own.

    `styles` are other right ways to take some steps. One `pointers` looks for the move that gives H's score, and
    another for the largest move. Both are right, but with GAP added in each they give different wrong results.

    `fault_effects` join the mistakes for an answer that has their kind of fault.

    `by_parts=False` names no mistake from one requirement's values alone, where a result is as little as one number.

    `lookalikes` names the mistakes that here always give the same results as some other, so that no report can name
    them. They stay, because without them that other would be named when it is not the cause.
    """

    example: AnyCase
    mistakes: tuple[Mistake, ...]
    styles: tuple[Mapping[str, Any], ...] = ()
    fault_effects: tuple[FaultEffect, ...] = ()
    by_parts: bool = True
    contrast: Contrast | None = None
    lookalikes: tuple[str, ...] = ()

    charges_faults_once = True

    def __post_init__(self) -> None:
        """Raise ValueError if a requirement is ill-defined, or a mistake overrides something that the model lacks."""
        for k, requirement in enumerate(self.requirements):
            if problem := self._why_invalid(requirement, self.requirements[:k]):
                raise ValueError(f'The requirement "{requirement.claim}" of {self.name} {problem}')
        known = (*self.mistakes, *self.fault_effects)
        owners = [(f"The mistake {each.name}", steps) for each in known for steps in each.variants]
        owners += [("A style", style) for style in self.styles]
        for owner, steps in owners:
            for name, step in steps.items():
                if problem := why_step_misfits(self.model, self.example, name, step):
                    raise ValueError(f"{owner} of {self.name} replaces `{name}`, {problem}")

    def _why_invalid(self, requirement: Requirement, earlier: tuple[Requirement, ...]) -> str:
        """Return what is wrong with a requirement's definition, to end a sentence with, or ""."""
        if not (isinstance(requirement.needed, tuple) and all(each in earlier for each in requirement.needed)):
            return "needs something that is not a requirement listed before it."
        if requirement.part is None and not requirement.needed:
            return 'has no `part`, so it would compare nothing. Name its results, as in part=whole("out").'
        if requirement.needs is AN_ATTEMPT and not self.contrast:
            return "needs AN_ATTEMPT, so the answer must have a `contrast` to tell one by."
        return ""

    @cached_property
    def variants(self) -> list[Variant]:
        """Return each way of making each mistake, in each style."""
        return variants(self.model, self.mistakes, self.styles)

    def draw_cases(self, seed: str = "", with_example: bool = False) -> list[list[AnyCase]]:
        """Return the cases of each requirement, perhaps with the lesson's example."""
        cases = super().draw_cases(seed)
        if with_example:
            # It goes to the last requirement, the most general. In `one_pass` it is 9 × 10 cells under 16 × 16
            # threads, so a kernel with no guard fails on it. That must cost "any block", and not "the recurrence".
            cases[-1].insert(0, self.example)
        return cases

    def is_an_attempt(self, trial: Trial) -> bool:
        """Return False for a starter, a stored table, or a result that was worked out by other means."""
        basic_parts = [each.part for each in self.requirements if each.is_basic and each.part]
        return self.contrast is not None and is_an_attempt(trial, self.contrast, basic_parts)

    def diagnose(self, trial: Trial, failures: Sequence[Failure], cases: Sequence[AnyCase]) -> Diagnosis:
        """Name the mistake whose variant of the model predicts the answer's results, and shrink the failing case."""
        failure = failures[0]
        outcome = trial.outcome(failure.case)
        is_endless = bool(outcome.fault and outcome.fault.kind == "timeout")
        state_hint = outcome.run.ending.state_hint
        if not is_endless and state_hint and differences(trial.run(failure.case).result, outcome.result):
            setting = trial.model(failure.case).setting()
            what = f"The check called your function twice with {setting}, and got two different results."
            return Diagnosis(failure, "state-kept", state_hint, Evidence(what))

        parts = self.parts if self.by_parts else []
        named = None if is_endless else name_mistake(trial, self._suspects(trial), parts, failures, cases)
        if not named:
            return Diagnosis(replace(failure, case=smallest_case(trial, failure, None, is_endless)))
        case = smallest_case(trial, named.failure, named)
        hint = _hint(named, trial.outcome(case).faults)
        return Diagnosis(replace(named.failure, case=case), named.variant.mistake.name, hint)

    def _suspects(self, trial: Trial) -> list[Variant]:
        """Return the variants of every mistake, and of the effects of the faults that the answer has shown."""
        kinds = {fault.kind for outcome in trial.outcomes.values() for fault in outcome.faults}
        effects = [each for each in self.fault_effects if each.name in kinds]
        return self.variants + variants(self.model, effects, self.styles)

    def advise(self, report: Report, trial: Trial, failure: Failure) -> Report:
        """If nothing else says why the answer fails, add its unused variables and the first advice that fits."""
        if report.hint or report.warnings:
            return report
        model, fault = trial.model(failure.case), trial.outcome(failure.case).fault

        def fits(advice: Advice) -> bool:
            """Return True if this advice applies to the failure's fault and case, and its cure makes the case pass."""
            if (fault.kind if fault else None) not in advice.faults or (advice.when and not advice.when(model)):
                return False
            return advice.without is None or not trial.fails(advice.without(failure.case), failure.parts)

        # A variable that is never used cannot be what fails on some inputs, once the plainest have passed.
        if isinstance(self.runner, Kernel) and not fault and failure.requirement.is_basic:
            unused = describe_unused_values(trial.work.code, compiler_options(trial.work, model.input().defines))
            report = replace(report, warnings=unused)
        advice = next(filter(fits, failure.requirement.all_advice), Advice(""))
        if advice.is_general:
            return replace(report, general_advice=advice.text)
        return replace(report, advice=advice.text)


def _hint(named: NamedMistake, faults: Sequence[Fault]) -> str:
    """Return the hint for a mistake, or for both of a pair. `faults` are those of the case that the report shows."""
    mistakes = [each.mistake for each in (named.variant, named.second) if each]
    hints = [each.hint for each in mistakes if not isinstance(each, FaultEffect)]
    kinds = {each.name for each in mistakes if isinstance(each, FaultEffect)}
    if fault := next((each for each in faults if each.kind in kinds), None):
        # The report describes only the first fault, so any other is given by its headline.
        hints.append(THE_FAULT_SHOWN if fault is faults[0] else fault.message.partition("\n")[0])
    if len(hints) == 2:
        return both_hints(*hints)
    return hints[0] + SECOND_MISTAKE if named.has_company else hints[0]
