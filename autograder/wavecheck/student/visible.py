"""`check`, with one attribute for each answer of the course."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from wavecheck.engine.evidence import Evidence
from wavecheck.engine.report import CheckFailed, Report, shell, show
from wavecheck.engine.verdicts import Verdict
from wavecheck.grading.limits import JUDGED_ELSEWHERE
from wavecheck.student import stale
from wavefront.errors import InputError
from wavefront.tasks import TaskCodeError, task_of

if TYPE_CHECKING:
    from wavecheck.engine.check import Check

SEED = "visible"


class Checks:
    """`check.<answer>(<answer>)` shows what the answer was proved to do, or raises `CheckFailed`."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Return the function that checks the answer `name`, as in `check.diagonal(diagonal)`.

        It does nothing while a notebook is graded by the judge.
        """
        if JUDGED_ELSEWHERE in os.environ and not name.startswith("_"):
            return lambda work, task_code=None: None
        from wavecheck import answers

        if name not in answers.names() + answers.OWN_TASK:
            raise AttributeError(answers.unknown_name_message(name))

        def check_answer(work: object, task_code: object = None) -> None:
            """Judge `work` on the visible cases. Show the report if it passes, and raise if it does not."""
            __tracebackhide__ = True
            from wavecheck.engine.judging import judge
            from wavecheck.engine.tracing import add_trace

            answer = _check_for_task(name, task_code) if name in answers.OWN_TASK else answers.load(name)
            show_or_raise(add_trace(judge(answer, work, SEED, with_example=True), answer, work), name, work)

        check_answer.__name__ = check_answer.__qualname__ = name
        check_answer.__doc__ = f"Check your `{name}` against its Requirements."
        return check_answer

    def __call__(self, *_: object) -> None:
        """Raise an error that shows how to name the answer to check."""
        raise TypeError("Say which answer to check, as in check.one_pass(one_pass).")

    def __dir__(self) -> list[str]:
        """Return the answers' names, for tab completion."""
        from wavecheck import answers

        return list(answers.names() + answers.OWN_TASK)


def show_or_raise(report: Report, name: str, work: object) -> None:
    """Show the report, with a note if `work` is not what the cell of `name` now says. Raise unless it is a pass."""
    __tracebackhide__ = True
    if reason := stale.why_out_of_date(name):
        report = replace(report, note=reason, mistake=None if report.passed else "cell-not-run-again")
    elif not report.passed:
        report = replace(report, note=stale.repeated_check_note(name, work))
    show(report, or_print=report.passed)
    if not report.passed:
        raise CheckFailed(str(report), report.mistake)


def _check_for_task(name: str, task_code: object) -> "Check":
    """Return the check of one of lesson 15's answers for a task code.

    Show a report and raise if the code is invalid.
    """
    __tracebackhide__ = True
    from wavecheck import answers

    if task_code is None:
        raise InputError(f"This check also needs your task code: check.{name}({name}, task_code).")
    try:
        return answers.load_for_task(name, task_of(task_code))
    except TaskCodeError as error:
        report = Report(name, (Verdict("has a valid task code", "failed"),), "task-code", evidence=Evidence(str(error)))
    show(report, or_print=False)
    raise CheckFailed(str(report), report.mistake)


check = Checks()
stale.watch_cells()
if os.environ.get("NBGRADER_VALIDATING") and shell():
    from wavecheck.student.validate import fill_points_cells

    fill_points_cells(shell(), check)
