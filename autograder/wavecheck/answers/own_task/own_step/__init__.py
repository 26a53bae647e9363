"""Lesson 15: the kernel that fills one diagonal of the student's own task."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from random import Random
from typing import Any

import numpy as np

from wavecheck.answers.models import advice, inputs
from wavecheck.answers.models.tasks import Rules, TaskCase, solved
from wavecheck.answers.own_task.own_step.mistakes import mistakes
from wavecheck.answers.own_task.own_step.model import PARAMETERS, Step, explain
from wavecheck.answers.own_task.task_check import TaskCheck
from wavecheck.engine.comparing import Masks
from wavecheck.engine.requirements import AN_ATTEMPT, Advice, Requirement
from wavecheck.engine.running.kernel import Kernel
from wavefront.tasks import Task, wording
from wavefront.tasks.task import WAYS

# Down to one base, and on both sides of a multiple of 4, where the padding changes.
SIZES = ((1, 1), (1, 4), (3, 1), (2, 3), (4, 2), (3, 3), (4, 7), (8, 5))
# How many cells to find at which one, two and three ways give the score.
TIED = {1: 2, 2: 3, 3: 1}
# Chance seldom makes a tie of all three in a common subsequence.
THREE_WAYS = ("CAGA", "GACA")
MOST_TRIES = 300


def front(model: Step) -> np.ndarray:
    """Return a mask of the elements that hold the cells of diagonal d."""
    return np.asarray(model.solved.p + model.solved.q == model.case.d)


def inner(model: Step) -> np.ndarray:
    """Return a mask of the elements that hold the inner cells of diagonal d."""
    return front(model) & (model.solved.p > 0) & (model.solved.q > 0)


def both(mask: np.ndarray) -> Masks:
    """Return masks that apply `mask` to both `H` and `moves`."""
    return {"H": mask, "moves": mask}


def diagonals(task: Task, pairs: Iterable[inputs.Pair], first: int = 0, **more: Any) -> list[TaskCase]:
    """Return a case for each diagonal of each pair, from diagonal `first` on."""
    return [TaskCase(a, b, task=task, d=d, **more) for a, b in pairs for d in range(first, len(a) + len(b) + 1)]


def unrelated(rng: Random, m: int, n: int) -> inputs.Pair:
    """Draw two random sequences of m and n bases."""
    return "".join(rng.choices(inputs.BASES, k=m)), "".join(rng.choices(inputs.BASES, k=n))


def plain(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases for every diagonal with an inner cell, of several small pairs."""
    return diagonals(task, [*(unrelated(rng, m, n) for m, n in SIZES), inputs.related(rng, 6, 5)], first=2)


def borders(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases for the first diagonals, which hold border cells."""
    return [case for case in diagonals(task, [unrelated(rng, 2, 5), unrelated(rng, 5, 3)]) if case.d in range(6)]


def ties(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases that cover each set of moves that can win a cell, alone or tied, so that a wrong tie rule shows."""
    wanted = {frozenset(ways): cells for count, cells in TIED.items() for ways in combinations(WAYS, count)}
    cases = []
    a, b = inputs.permute_bases_alike(rng, *THREE_WAYS)
    planted = a[:: -1 if task.from_bottom else 1], b[:: -1 if task.from_right else 1]
    for pair in chain([planted], (unrelated(rng, rng.randint(3, 6), rng.randint(3, 6)) for _ in range(MOST_TRIES))):
        case = TaskCase(*pair, task=task)
        for (p, q), ways in solved(case).tied().items():
            if wanted[ways]:
                wanted[ways] -= 1
                cases.append(replace(case, d=p + q))
        if not any(wanted.values()):
            break
    return list(dict.fromkeys(cases))


def whole_sweep(task: Task, rng: Random) -> list[TaskCase]:
    """Return cases for every diagonal of two small pairs."""
    return diagonals(task, [unrelated(rng, 2, 4), unrelated(rng, 4, 1)])


def launches(task: Task, rng: Random) -> Iterator[TaskCase]:
    """Yield cases with spare threads and with several blocks."""
    yield from diagonals(task, [unrelated(rng, 3, 2), unrelated(rng, 2, 4)], block=(rng.choice((7, 8, 32)),))
    for block, count, spare in ((1, 3, 0), (2, 4, 0), (3, 7, 0), (4, 5, 1), (32, 37, 0)):
        a, b = inputs.related(rng, count - 1, count + 2)
        yield from (TaskCase(a, b, block=(block,), spare=spare, d=d, task=task) for d in (count - 1, count + 3))
    for scoring in inputs.other_scorings(rng) if task.uses_scoring else ():
        yield from diagonals(task, [inputs.related(rng, 4, 3)], scoring=scoring)


def _border_by_formula(c: Step, H: Sequence[int], way: str, p: int, q: int) -> int:
    """Score a border cell as its distance from the corner times one price, and not from its neighbour."""
    if c.recurrence == "warping":
        return Rules.border_score(c, H, way, p, q)
    return (p + q) * (c.price(way, p, q) or 0)


BY_HAND = Advice(
    "Take this cell through your code by hand. Which row and column does its thread find, at which indices does it "
    "read the neighbours, and at which does it write?",
    faults=advice.WRONG_OR_ASTRAY,
)


def check_for(task: Task) -> TaskCheck:
    """Build the check of `own_step` for a task."""

    def drawn(cases: Callable[[Task, Random], Iterable[TaskCase]]) -> Callable[[Random], Iterable[TaskCase]]:
        """Return the case generator `cases` with this task filled in as its first argument."""
        return functools.partial(cases, task)

    one, other = (TaskCase(a, b, task=task, d=3) for a, b in (("AAA", "AAA"), ("AAA", "TTT")))
    inner_cells = Requirement(
        "gives the inner cells of diagonal d their scores",
        drawn(plain),
        (BY_HAND,),
        part=lambda model: {"H": inner(model)},
        needs=(),
    )
    return TaskCheck(
        "own_step",
        Kernel(PARAMETERS),
        Step,
        example=TaskCase(*wording.EXAMPLE, block=(32,), d=5, task=task),
        requirements=(
            inner_cells,
            Requirement(
                "gives its border cells their scores and moves",
                drawn(borders),
                wording.describe_border(task),
                part=lambda model: both(front(model) & ~inner(model)),
                needs=AN_ATTEMPT,
            ),
            Requirement(
                "gives its inner cells their moves, by your tie rule",
                drawn(ties),
                wording.describe_ties(task),
                part=lambda model: {"moves": inner(model)},
                needs=inner_cells,
            ),
            Requirement(
                "changes nothing outside diagonal d",
                drawn(whole_sweep),
                (Advice("Which thread writes there? Each should write only its own cell.", faults=(None, "race")),),
                part=lambda model: both(~front(model)),
                needs=inner_cells,
            ),
            Requirement(
                "works for any launch and any scoring" if task.uses_scoring else "works for any launch",
                drawn(launches),
                (advice.SCORING, *advice.LAUNCH),
                needs=inner_cells,
            ),
        ),
        mistakes=mistakes(task),
        explain=explain,
        contrast=(one, other, "H"),
        styles=({"border_score": _border_by_formula},),
    )
