"""Choose which mistake a report names, and a failing case that shows that mistake."""

from collections.abc import Sequence
from dataclasses import dataclass

from wavecheck.engine.arrays import Result
from wavecheck.engine.comparing import differences
from wavecheck.engine.modelled.diagnosis import CHEAP_CELLS, Fit, Variant, find_fit
from wavecheck.engine.modelled.mistakes import Idle, Omission
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.runner import CRASH, AnyCase
from wavecheck.engine.trial import Failure, Trial


@dataclass(frozen=True)
class NamedMistake:
    """The mistake that a report names, and a case that shows it. If `partial`, only the failure's parts agree.

    `second` is the other mistake of a pair, if that is known too.
    """

    fit: Fit
    variant: Variant
    failure: Failure
    case: AnyCase
    partial: bool
    second: Variant | None

    @property
    def has_company(self) -> bool:
        """Whether the answer has another mistake too."""
        return self.fit.is_pair or self.partial

    def spoils(self, trial: Trial, case: AnyCase) -> bool:
        """Return True if this mistake alone would give wrong values on `case`, among those that the failure is about.

        If the answer faults there and has no other mistake, any wrong value counts.
        """
        predicted = self.variant.predict(case)
        if trial.outcome(case).fault and not self.has_company:
            return bool(differences(predicted, trial.model(case).expected()))
        return bool(trial.wrong_values(case, self.failure.parts, predicted))


def name_mistake(
    trial: Trial, variants: Sequence[Variant], by_parts: bool, failures: Sequence[Failure], cases: Sequence[AnyCase]
) -> NamedMistake | None:
    """Name the mistake that explains the whole result, or else, if `by_parts`, one failed requirement's values."""

    def observe(case: AnyCase) -> Result:
        """Return the answer's result on a case."""
        return trial.outcome(case).result

    probes = sorted(cases, key=lambda case: case.size)
    fit = find_fit(variants, probes, observe)
    if not fit:
        # What a race leaves depends on the order of the threads, which a variant need not predict. Where few runs are
        # free of one, the small ones may do: their threads are one warp, and run in step.
        race_free = [case for case in probes if not trial.outcome(case).raced]
        if len(race_free) < len(probes) / 3:
            race_free = [case for case in probes if case in race_free or case.size <= CHEAP_CELLS]
        if len(probes) / 3 <= len(race_free) < len(probes):
            fit = find_fit(variants, race_free, observe)
    if fit and (named := _mistake_shown_by(trial, failures[0], fit, partial=False)):
        return named
    if not by_parts:
        return None
    # A fault explains itself better than another requirement can.
    for failure in failures[:1] if trial.outcome(failures[0].case).fault else failures:
        # Many a driver that is wrong in other ways returns the same few scores. Its launches tell more.
        if not failure.parts or (isinstance(trial.runner, Driver) and failure.requirement.is_basic):
            continue
        probes = sorted(failure.cases, key=lambda case: case.size)
        if any(CRASH in observe(case) for case in probes):
            continue
        fit = find_fit(variants, probes, observe, failure.parts)
        if fit and (named := _mistake_shown_by(trial, failure, fit, partial=True)):
            return named
    return None


def _mistake_shown_by(trial: Trial, failure: Failure, fit: Fit, partial: bool) -> NamedMistake | None:
    """Return the first mistake of `fit` that would itself give wrong values on one of the failure's cases, or None."""
    # A kernel that writes only out of bounds leaves what an idle one leaves, but "you write nothing" is false of it.
    fault = trial.outcome(failure.case).fault
    suspects = [each for each in fit.named if not (fault and isinstance(each.mistake, Idle))]
    if fault and fault.kind == "bounds":
        suspects = [each for each in suspects if not isinstance(each.mistake, Omission)]
    # Two mistakes may cancel on a case that either one spoils alone.
    failing = (case for case in (failure.case, *failure.cases) if trial.fails(case, failure.parts))
    others = {each: next((other for other in suspects if other is not each), None) for each in suspects}
    candidates = (
        NamedMistake(fit, each, failure, case, partial, others[each]) for case in failing for each in suspects
    )
    return next((named for named in candidates if named.spoils(trial, named.case)), None)
