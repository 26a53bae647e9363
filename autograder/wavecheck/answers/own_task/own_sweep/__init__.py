"""Lesson 15: the driver that sweeps the student's own task, and walks its moves."""

import functools
from collections.abc import Iterable
from random import Random

from wavecheck.answers.models import inputs
from wavecheck.answers.models.memory import blank
from wavecheck.answers.models.tasks import TaskCase
from wavecheck.answers.own_task.own_step import SIZES, unrelated
from wavecheck.answers.own_task.own_sweep.mistakes import mistakes
from wavecheck.answers.own_task.own_sweep.model import Sweep, explain
from wavecheck.answers.own_task.task_check import TaskCheck
from wavecheck.engine.requirements import AN_ATTEMPT, Requirement, whole
from wavecheck.engine.running.driver import Driver
from wavefront.tasks import Task, wording


def scaled(task: Task, rng: Random, pairs: Iterable[inputs.Pair]) -> list[TaskCase]:
    """Return a case for each pair of sequences, with all prices multiplied by a random number from 2 to 9."""
    return [TaskCase(a, b, task=task, scale=rng.randint(2, 9)) for a, b in pairs]


def small(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases whose diagonals fit in one block."""
    return scaled(task, rng, [*(unrelated(rng, m, n) for m, n in SIZES), inputs.related(rng, 6, 5)])


def winding(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases with bases to skip at each end and in the middle, in each sequence."""
    patterns = (("TTACG", "ACG"), ("ACGTT", "ACG"), ("ACGTTCA", "ACGCA"), ("AAC", "AAAAC"))
    return scaled(
        task, rng, [*inputs.permute_bases(rng, *patterns, *((b, a) for a, b in patterns)), unrelated(rng, 6, 7)]
    )


def long(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases whose diagonals need two blocks. With the border, 32 bases make a diagonal of 33 cells."""
    return scaled(task, rng, [inputs.related(rng, 32, rng.randint(33, 36)), inputs.related(rng, 35, 32)])


def check_for(task: Task) -> TaskCheck:
    """Build the check of `own_sweep` for a task."""
    one, other = (TaskCase("CATGCA", "CATTGGA", task=task, scale=scale) for scale in (2, 3))
    far_corner = Requirement(
        "returns the score that the kernel left in the far corner",
        functools.partial(small, task),
        "Find the far corner in both halves of your task's figure. Which element does your code read?",
        part=whole("score"),
        needs=(),
    )
    return TaskCheck(
        "own_sweep",
        Driver(),
        Sweep,
        example=TaskCase(*wording.EXAMPLE, task=task, scale=2),
        requirements=(
            far_corner,
            Requirement(
                "launches once for each diagonal, in order, with blocks of 32",
                functools.partial(small, task),
                "Write down the first and the last d that your loop gives.",
                part=whole("d", "block"),
                needs=AN_ATTEMPT,
            ),
            Requirement(
                "returns the path that the kernel's moves give",
                functools.partial(winding, task),
                "Walk this input by hand from the far corner. A move names the neighbour that the cell came from.",
                part=whole("path"),
                needs=AN_ATTEMPT,
            ),
            Requirement(
                "covers a diagonal that is longer than a block",
                functools.partial(long, task),
                "Count the border cells of a diagonal too, and round the number of blocks up.",
                needs=far_corner,
            ),
        ),
        mistakes=tuple(mistakes(task)),
        explain=explain,
        contrast=(one, other, "score"),
        styles=({"fresh": lambda c: blank(c.rules.shape())},),
    )
