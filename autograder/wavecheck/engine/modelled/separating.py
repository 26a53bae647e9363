"""Find more cases, on which explanations that fit an answer equally well give different results."""

from collections.abc import Iterator, Sequence
from random import Random

from wavecheck.engine.comparing import differences
from wavecheck.engine.modelled.diagnosis import CHEAP_CELLS, LEAST_DIFFERENCES, Fit
from wavecheck.engine.running.runner import AnyCase

# Many rivals are the very same function, so the search must give up early.
MOST_DRAWS = 60


def separating_cases(fit: Fit, probes: Sequence[AnyCase]) -> Iterator[AnyCase]:
    """Yield a few cases for each rival of `fit` on which the two differ. The answer is not run for this.

    Each is one step simpler than a probe, so the task allows it, and it tells nothing of another seed's inputs.
    """
    rng, seen = Random(0), set(probes)
    cheap = [case for case in probes if case.size <= CHEAP_CELLS]
    wanted = dict.fromkeys(fit.rivals, LEAST_DIFFERENCES)
    for probe in rng.choices(cheap, [case.size for case in cheap], k=MOST_DRAWS):
        if fresh := [case for case in probe.simpler() if case not in seen]:
            seen.add(case := rng.choice(fresh))
            predicted = fit.whole.predict(case)
            if apart := [each for each in wanted if wanted[each] and differences(each.predict(case), predicted)]:
                yield case
                wanted |= {each: wanted[each] - 1 for each in apart}
        if not any(wanted.values()):
            return
