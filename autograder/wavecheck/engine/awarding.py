"""Give the points for a declared exercise. Hidden tests import this through `wavecheck.exercises`."""

import functools

from wavecheck.engine.recorded import storage
from wavecheck.engine.recorded.judging import earned, judge
from wavecheck.engine.recorded.key import Key
from wavecheck.engine.report import Report, show
from wavecheck.engine.running.rpc_client import cached_for_kernels


def award_exercise(work: object, points: float, key: str) -> float:
    """Show the report on `work`, and return its share of `points`. This `key` has the hidden inputs too."""
    loaded = _loaded(key)
    report = _report(work, loaded)
    show(report, or_print=True)
    total = sum(each.points for each in loaded.requirements)
    return float(points if report.passed else total and points * earned(loaded, report) / total)


_loaded = functools.lru_cache(maxsize=16)(storage.loads)


@cached_for_kernels
def _report(work: object, key: Key) -> Report:
    return judge(key, work)
