"""Give points in a hidden test."""

import functools

from wavecheck.engine.declared.check import check_of
from wavecheck.engine.judging import judge
from wavecheck.engine.recorded import storage
from wavecheck.engine.report import Report, show
from wavecheck.engine.running.rpc_client import cached_for_kernels
from wavecheck.engine.tracing import add_graded_trace


def award_points(report: Report, points: float) -> float:
    """Show a report, and return the share of `points` that it earns."""
    show(report, or_print=True)
    return report.share_of(points)


def award_exercise(work: object, points: float, key: str) -> float:
    """Show the report on `work`, and return its share of `points`. This `key` has the hidden inputs too."""
    return award_points(_report(work, key), points)


_load_key = functools.lru_cache(maxsize=16)(storage.loads)


@cached_for_kernels
def _report(work: object, key: str) -> Report:
    """Judge the answer `work` against the key that is stored in the text `key`, and return the report."""
    check = check_of(_load_key(key))
    return add_graded_trace(judge(check, work), check, work)
