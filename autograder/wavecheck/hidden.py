"""Grading: the visible checks, on inputs drawn from the course's seed."""

import os

from wavecheck import answers
from wavecheck.engine.awarding import award_points
from wavecheck.engine.judging import judge
from wavecheck.engine.report import Report
from wavecheck.engine.running.rpc_client import cached_for_kernels
from wavecheck.engine.tracing import add_graded_trace
from wavefront.tasks import Task, require_term, task_of

__all__ = ["award"]

PUBLIC_SEED = "wavefronts"


def award(answer: str, work: object, points: float, *, task: object = "", term: str = "") -> float:
    """Show the report on `work`, and return `points` times the share of requirements that it meets.

    The inputs come from the environment variable WAVEFRONT_SEED.

    An answer of lesson 15 also needs the notebook's `task` code, and raises `TaskCodeError` unless that is of this
    `term`. The report comes first, so that an instructor who forgives a wrong term can see what the work is worth.
    """
    if answer not in answers.names() + answers.OWN_TASK:
        raise ValueError(answers.unknown_name_message(answer))
    seed = os.environ.get("WAVEFRONT_SEED") or PUBLIC_SEED
    drawn = answer in answers.OWN_TASK
    earned = award_points(_report(work, answer, task_of(task) if drawn else None, f"hidden {seed}"), points)
    if drawn:
        require_term(task, term)
    return earned


@cached_for_kernels
def _report(work: object, answer: str, task: Task | None, seed: str) -> Report:
    """Judge `work` with the check named `answer`, on the hidden cases that `seed` draws, and return the report."""
    check = answers.load_for_task(answer, task) if task else answers.load(answer)
    return add_graded_trace(judge(check, work, seed), check, work)
