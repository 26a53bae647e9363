"""The known ways to get `own_sweep` wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wavecheck.answers.models import launching
from wavecheck.answers.models.tasks import Place
from wavecheck.answers.own_task.own_sweep.model import Sweep
from wavecheck.engine.modelled.mistakes import Mistake
from wavefront.tasks import Task


def _from_the_border(walk: list[Place]) -> list[Place]:
    """Return a walk without the steps that it takes along the border."""
    return walk[max(0, sum(not (p and q) for p, q in walk) - 1) :]


def _from_corner(down: int, across: int) -> dict[str, Any]:
    """Return model overrides for a driver that takes its score and its path from the wrong corner.

    `down` and `across` are 0 or 1, counted from the starting corner. The right one is (1, 1).
    """

    def corner(c: Sweep) -> Place:
        """Return that corner, in rows and columns from the starting one."""
        return down * c.case.m, across * c.case.n

    return {
        "score": lambda c, H: H[c.rules.slot(*corner(c))],
        "path": lambda c, moves: [c.rules.cell(*each) for each in c.rules.walk(moves.ravel().tolist(), corner(c))],
    }


def mistakes(task: Task) -> Iterator[Mistake]:
    """Yield the known mistakes of `own_sweep` for a task."""
    elsewhere = [_from_corner(0, 0), _from_corner(0, 1), _from_corner(1, 0)]
    yield Mistake(
        "first-diagonals-skipped",
        "Your loop starts after d = 0. In this lesson the kernel fills the border too, from the starting corner on.",
        {"first": lambda c: 1},
        {"first": lambda c: 2},
    )
    yield Mistake(
        "last-diagonal-skipped",
        "Your loop ends before d = m + n, the far corner's diagonal. `range` and `<` stop one short.",
        last=lambda c: c.case.m + c.case.n - 1,
    )
    yield Mistake(
        "extra-diagonals",
        "Your driver launches for a diagonal that holds no cell. The last is d = m + n.",
        last=lambda c: c.case.m + c.case.n + 1,
    )
    yield Mistake(
        "diagonals-backwards",
        "Your driver takes d from last to first. Whatever your corner, d is counted from it, and so goes up.",
        order=lambda c: range(c.last(), -1, -1),
    )
    yield Mistake(
        "score-from-elsewhere",
        f"Your score is from another element of `H`. It should be the far corner's, at the {task.far_corner}.",
        {"score": lambda c, H: H[-1, -1]},
        {"score": lambda c, H: H[0, 0]},
        {"score": lambda c, H: H[c.rules.cell(c.case.m, c.case.n)]},
        {"score": lambda c, H: H[c.case.m, c.case.n]},
        {"score": lambda c, H: H.max()},
        {"score": lambda c, H: H.min()},
        *({"score": steps["score"]} for steps in elsewhere),
    )
    # Under the same name, so that neither is the other's rival where only the scores are compared.
    yield Mistake(
        "score-from-elsewhere",
        f"Your score and your walk both come from another corner than the far one, which is at the {task.far_corner}. "
        "That one mistake spoils the score and the path.",
        *elsewhere,
    )
    yield Mistake(
        "no-walk",
        "Your path has one cell at most. Does your walk start in the far corner, go on until a move is 0, and keep "
        "every cell?",
        {"path": lambda c, moves: []},
        {"path": lambda c, moves: Sweep.path(c, moves)[:1]},
        {"path": lambda c, moves: Sweep.path(c, moves)[-1:]},
    )
    yield Mistake(
        "path-backwards",
        "Your path runs from the far corner to the start. A walk finds it in that order: is it turned round just once?",
        path=lambda c, moves: Sweep.path(c, moves)[::-1],
    )
    yield Mistake(
        "path-lacks-a-corner",
        "Your path lacks a cell at one end, or at both. It has the starting corner and the far corner too.",
        *({"path": lambda c, moves, part=part: Sweep.path(c, moves)[part]} for part in np.s_[1:, :-1, 1:-1]),
    )
    yield Mistake(
        "path-in-other-numbers",
        "Your path has the right cells, under other numbers. Give each as (row, column), counted from the top left.",
        {"path": lambda c, moves: c.rules.walk(moves.ravel().tolist())},
        {"path": lambda c, moves: [(j, i) for i, j in Sweep.path(c, moves)]},
    )
    yield Mistake(
        "path-stops-at-the-border",
        "Your walk stops where it meets the border. It goes on along the border, to the one cell whose move is 0.",
        path=lambda c, moves: [c.rules.cell(*each) for each in _from_the_border(c.rules.walk(moves.ravel().tolist()))],
    )
    yield launching.grid_and_block_swapped(lambda c, d: Sweep.shape(c, d)[::-1])
    yield Mistake(
        "wrong-block",
        "Your driver chooses its own block. The Requirements fix it at 32 threads.",
        *({"block": (size, 1, 1)} for size in (8, 16, 64, 128, 256)),
    )
