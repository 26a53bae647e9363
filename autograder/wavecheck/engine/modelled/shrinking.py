"""Shrink a failing case to a small one that fails in the same way."""

from collections.abc import Callable

from wavecheck.engine.comparing import differences
from wavecheck.engine.modelled.naming import NamedMistake
from wavecheck.engine.requirements import masks_of
from wavecheck.engine.running.runner import AnyCase
from wavecheck.engine.trial import Failure, Trial

# Shrinking stops after so many tries, or once it has run matrices of so many cells in all.
SHRINK_TRIES, SHRINK_CELLS = 400, 12_000
# Each run of an endless loop uses up a whole budget, so those get few runs.
SHRINK_TRIES_ON_TIMEOUT = 12


def smallest_case(trial: Trial, failure: Failure, named: NamedMistake | None, is_endless: bool = False) -> AnyCase:
    """Return a small case that fails in the same way: by the named mistake, with the same fault or with none."""
    start = named.case if named else failure.case
    fault = trial.outcome(start).fault

    def fails_alike(case: AnyCase) -> bool:
        """Return True if the answer fails this case as it did the first, with the same mistake and fault."""
        outcome = trial.outcome(case)
        if named and not named.spoils(trial, case):
            return False
        masks = masks_of(failure.parts, trial.model(case)) if named and named.partial else None
        if named and differences(named.fit.whole.predict(case), outcome.result, masks):
            return False
        if fault and outcome.fault:
            return (outcome.fault.kind, outcome.fault.hint) == (fault.kind, fault.hint)
        return not fault and not outcome.fault and trial.is_wrong(case, failure.parts)

    return _shrink(start, fails_alike, SHRINK_TRIES_ON_TIMEOUT if is_endless else SHRINK_TRIES)


def _shrink(case: AnyCase, fails: Callable[[AnyCase], bool], tries: int) -> AnyCase:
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
