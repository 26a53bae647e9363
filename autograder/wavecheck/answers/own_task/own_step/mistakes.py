"""The known ways to get `own_step` wrong."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any

from wavecheck.answers.models.cases import DEFAULT
from wavecheck.answers.models.tasks import Place, steps_along
from wavecheck.answers.own_task.own_step.model import Step
from wavecheck.engine.modelled.mistakes import WRITE_IT, Idle, Mistake
from wavefront.tasks import Task, wording
from wavefront.tasks.task import LAYOUTS, MOVES, PADDED_TO, RECURRENCES, WAYS


def _only(keep: Callable[[Step, int], bool]) -> dict[str, Any]:
    """Return model overrides for a kernel that skips each cell of the diagonal that `keep` rejects."""
    return {"taken": lambda c: [p for p in Step.taken(c) if keep(c, p)]}


def _floored(c: Step, H: Sequence[int], p: int, q: int) -> Place:
    """Score an inner cell with Smith-Waterman's floor of 0, which no task has."""
    score, move = Step.inner(c, H, p, q)
    return max(score, 0), move


def _mistakes_of_place(task: Task) -> Iterator[Mistake]:
    """Yield the mistakes in which cell a thread takes, and where it stores it."""
    yield Idle(
        "nothing-written",
        f"Your kernel writes nothing. {WRITE_IT} If you have: do threads with a cell get past the guard, and do they "
        "store its score?",
        taken=lambda c: (),
    )
    yield Mistake(
        "another-layout",
        f"Your kernel finds cells as if they were stored otherwise. Yours are stored {wording.STORED[task.layout]}. "
        "Find one cell in the right half of your task's figure, and count the elements that come before it.",
        *({"layout": layout} for layout in LAYOUTS if layout != task.layout),
        *({"layout": layout, "padded": lambda c, count: count} for layout in LAYOUTS[:2] if layout != task.layout),
    )
    if task.layout in LAYOUTS[:2]:
        yield Mistake(
            "line-length-wrong",
            "Your kernel has the wrong length for a line. Count a slot for the border too, and round up to a multiple "
            f"of {PADDED_TO}: 3 and 4 slots both become 4, and 5 become 8.",
            {"padded": lambda c, count: count},
            {"padded": lambda c, count: count // PADDED_TO * PADDED_TO},
            {"padded": lambda c, count: count // PADDED_TO * PADDED_TO + PADDED_TO},
            {"padded": lambda c, count: Step.padded(c, count - 1)},
            {"padded": lambda c, count: Step.padded(c, c.case.m + c.case.n + 2 - count)},
        )
    else:
        by_row = task.layout == "diagonals by row"
        yield Mistake(
            "line-length-wrong",
            f"Your kernel has the wrong length for a line. It has a slot for each {'row' if by_row else 'column'}, the "
            "border's included.",
            {"shape": lambda c: (0, Step.shape(c)[1] - 1)},
            {"shape": lambda c: (0, c.case.m + c.case.n + 2 - Step.shape(c)[1])},
            {"shape": lambda c: (0, c.case.m + c.case.n + 1)},
        )
        yield Mistake(
            "line-wrong",
            "Your kernel looks in the wrong line. A cell's line is its own diagonal, counted from your corner: that is "
            "d for the new cell, and less for its neighbours.",
            {"slot": lambda c, p, q: (sum(c.cell(p, q)), Step.slot(c, p, q)[1])},
            {"slot": lambda c, p, q: (c.case.d, Step.slot(c, p, q)[1])},
            {"slot": lambda c, p, q: (max(p + q, c.case.d - 1), Step.slot(c, p, q)[1])},
        )
    yield Mistake(
        "counted-from-the-corner",
        "Your kernel stores each cell by how far it is from the starting corner. The layout goes by row and column, "
        "which are counted from the top left wherever the sweep starts.",
        cell=lambda c, p, q: (p, q),
    )
    corners = {(bottom, right) for bottom in (False, True) for right in (False, True)}
    yield Mistake(
        "another-corner",
        f"Your kernel sweeps from another corner than yours, which is the {task.corner}. Diagonal 0 is that one cell, "
        "and d grows with each step away from it.",
        *(
            {"from_bottom": bottom, "from_right": right}
            for bottom, right in sorted(corners - {(task.from_bottom, task.from_right)})
        ),
    )
    yield Mistake(
        "wrong-bases",
        f"Your kernel compares other bases than the cell's own. {wording.describe_bases(task)}",
        {"base": lambda c, steps, length, backwards: steps - 1},
        {"base": lambda c, steps, length, backwards: length - steps - 1 if backwards else steps - 1},
        {"base": lambda c, steps, length, backwards: length - steps if backwards else steps},
    )
    yield Mistake(
        "too-few-threads-assumed",
        "Your kernel misses cells of the later diagonals, as if there were a thread for each row or for each column. A "
        "launch may have only one for each cell, so thread 0 must take a cell at one end of the diagonal.",
        _only(lambda c, p: p < c.launched()),
        _only(lambda c, p: c.case.d - p < c.launched()),
        _only(lambda c, p: c.case.m - p < c.launched()),
        _only(lambda c, p: c.case.n - c.case.d + p < c.launched()),
    )
    yield Mistake(
        "block-index-ignored",
        "Your kernel fills only as many cells as one block has threads. Which built-in says which block this is?",
        {"taken": lambda c: steps_along(c.case, c.case.d)[: c.block()[0]]},
        {"taken": lambda c: steps_along(c.case, c.case.d)[-c.block()[0] :]},
    )
    yield Mistake(
        "far-edge-left-out",
        "Your kernel leaves out the row or the column that is furthest from the start. There are m + 1 rows and n + 1 "
        "columns.",
        _only(lambda c, p: p < c.case.m),
        _only(lambda c, p: c.case.d - p < c.case.n),
        _only(lambda c, p: p < c.case.m and c.case.d - p < c.case.n),
    )


def _mistakes_of_value(task: Task) -> Iterator[Mistake]:
    """Yield the mistakes in a cell's score or move."""
    for other in (each for each in RECURRENCES if each != task.recurrence):
        yield Mistake(
            "another-recurrence",
            f"Your kernel scores as {wording.NAMES[other]} does, and your task is {wording.NAMES[task.recurrence]}. "
            "Hold each way in against the table in your task.",
            recurrence=other,
        )
    yield Mistake(
        "wrong-way-kept",
        f"Your kernel keeps the worst of the ways in. In your task the best is the {wording.lowest_or_highest(task)}.",
        keeps_lowest=lambda c: not task.keeps_lowest,
    )
    yield Mistake(
        "tie-order",
        f"Your kernel gives a tie to the wrong way in. {wording.describe_ties(task)}",
        *({"ties": order} for order in permutations(WAYS) if order != task.ties),
    )
    yield Mistake(
        "border-not-written",
        "Your kernel leaves the border cells alone. In this lesson nothing else fills them: their threads must.",
        stored=lambda c, score, move, is_inner: (score, move) if is_inner else (None, None),
    )
    yield Mistake(
        "inner-cells-not-written",
        "Your kernel fills the border, and leaves the inner cells alone. Do their threads reach a line that stores?",
        stored=lambda c, score, move, is_inner: (None, None) if is_inner else (score, move),
    )
    yield Mistake(
        "border-moves-wrong",
        "Your border cells do not hold the move that leads into them, so a walk could not follow the border home. Only "
        "the starting corner has move 0.",
        {"stored": lambda c, score, move, is_inner: (score, move if is_inner else 0)},
        {"stored": lambda c, score, move, is_inner: (score, move if is_inner else None)},
        {"stored": lambda c, score, move, is_inner: (score, move if is_inner or not move else 5 - move)},
    )
    yield Mistake(
        "moves-not-written",
        "Your kernel stores scores and no moves. A cell's move has the same index in `moves` as its score has in `H`.",
        stored=lambda c, score, move, is_inner: (score, None),
    )
    yield Mistake(
        "moves-swapped",
        f"Your kernel has two moves swapped. {MOVES['vertical']} comes from another row of the same column, "
        f"and {MOVES['horizontal']} from another column of the same row.",
        {"stored": lambda c, score, move, is_inner: (score, 5 - move if move > 1 else move)},
        {"stored": lambda c, score, move, is_inner: (score, 5 - move if move > 1 and is_inner else move)},
    )
    if task.recurrence != "common":
        yield Mistake(
            "border-of-zeros",
            f"Your border is all zeros, as it was in the lessons. {wording.describe_border(task)}",
            {"stored": lambda c, score, move, is_inner: (score * is_inner, move)},
            {"stored": lambda c, score, move, is_inner: (score * is_inner, move * is_inner)},
        )
    if task.uses_scoring:
        yield Mistake("floor-at-zero", "Your inner cells never go below 0. Your task has no floor.", inner=_floored)
        yield Mistake(
            "scoring-hard-coded",
            "Your kernel always scores +3, -3 and 2. Write `MATCH`, `MISMATCH` and `GAP`: the check tries others.",
            scoring=DEFAULT,
        )
    if task.recurrence == "overlap":
        yield Mistake(
            "free-gaps-misplaced",
            "Your gaps are not free in just the two places that your task names: one column for the vertical way, "
            "and one row for the horizontal way. They must be free in both, and nowhere else.",
            {"is_free": lambda c, way, p, q: way == "vertical" and q == 0},
            {"is_free": lambda c, way, p, q: way == "horizontal" and p == c.case.m},
            {"is_free": lambda c, way, p, q: not (p and q)},
            {"is_free": lambda c, way, p, q: not (p and q) or Step.is_free(c, way, p, q)},
            {"is_free": lambda c, way, p, q: q == c.case.n if way == "vertical" else p == 0},
        )
    if task.recurrence == "common":
        yield Mistake(
            "closed-way-taken",
            "Your kernel can take the diagonal way between bases that differ. It is closed there, even in a tie.",
            price=lambda c, way, p, q: Step.price(c, way, p, q) or 0,
        )
    if task.recurrence == "warping":
        yield Mistake(
            "distance-wrong",
            "Your kernel adds something other than the distance between the two codes. From C to T it is 2, and from T "
            "to C as well.",
            {"distance": lambda c, x, y: x - y},
            {"distance": lambda c, x, y: y - x},
            {"distance": lambda c, x, y: int(x != y)},
            {"distance": lambda c, x, y: (x - y) ** 2},
        )
        yield Mistake(
            "distance-on-one-way",
            "Your kernel adds the distance only on the diagonal way. In time warping all three ways add it.",
            price=lambda c, way, p, q: Step.price(c, way, p, q) if way == "diagonal" else 0,
        )


def mistakes(task: Task) -> tuple[Mistake, ...]:
    """Return the known mistakes of `own_step` for a task."""
    return *_mistakes_of_place(task), *_mistakes_of_value(task)
