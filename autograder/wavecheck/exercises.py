"""The check of an exercise that has no model: it compares with what the teacher's solution gave on the same inputs."""

import functools
import os
from dataclasses import replace

from wavecheck.engine.recorded import storage
from wavecheck.engine.recorded.judging import earned, judge
from wavecheck.engine.recorded.key import Key
from wavecheck.engine.report import Report, show
from wavecheck.engine.running.rpc_client import cached_for_kernels
from wavecheck.grading import handout
from wavecheck.grading.limits import JUDGED_ELSEWHERE
from wavecheck.student.visible import conclude
from wavecheck.student.workspace import checks_file
from wavefront.errors import SetupError

__all__ = ["award_exercise", "check_exercise"]


def check_exercise(name: str, work: object, file: str) -> None:
    """Show what `work` was proved to do, or raise `CheckFailed`. `file` was handed out with the notebook."""
    __tracebackhide__ = True
    if JUDGED_ELSEWHERE in os.environ:
        return
    if name not in (keys := handout.read(checks_file(file)).keys):
        raise SetupError(f"{file} has no check for {name}. Get the notebook and that file again from your instructor.")
    key = storage.loads(keys[name])
    report, total = judge(key, work), sum(each.points for each in key.requirements)
    conclude(replace(report, share=total and earned(key, report) / total), name, work)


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
