"""The check of an exercise that has no model: it compares with what the teacher's solution gave on the same inputs."""

import os

from wavecheck.engine.awarding import award_exercise
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.judging import judge
from wavecheck.engine.recorded import storage
from wavecheck.engine.tracing import add_trace
from wavecheck.grading import handout
from wavecheck.grading.limits import JUDGED_ELSEWHERE
from wavecheck.student.visible import show_or_raise
from wavecheck.student.workspace import checks_file
from wavefront.errors import SetupError

__all__ = ["award_exercise", "check_exercise"]


def check_exercise(name: str, work: object, file: str) -> None:
    """Check the answer `work` to exercise `name` against the .checks `file`. Show a pass, or raise `CheckFailed`."""
    __tracebackhide__ = True
    if JUDGED_ELSEWHERE in os.environ:
        return
    if name not in (keys := handout.read(checks_file(file)).keys):
        raise SetupError(f"{file} has no check for {name}. Get the notebook and that file again from your instructor.")
    check = check_of(storage.loads(keys[name]))
    show_or_raise(add_trace(judge(check, work), check, work), name, work)
