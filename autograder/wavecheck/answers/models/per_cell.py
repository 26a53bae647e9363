"""A 2D launch with one thread for each cell of the matrix, and the ways to get it wrong."""

import functools
from collections.abc import Iterable
from random import Random
from typing import Any

import numpy as np

from wavecheck.answers.models import advice, inputs
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import write
from wavecheck.engine.modelled.mistakes import Idle, Mistake
from wavecheck.engine.running.kernel import KernelModel

ANY_LAUNCH = "is right for any size of matrix, any block and spare threads"
ANY_LAUNCH_ADVICE = (advice.OBLONG, *advice.LAUNCH)


class PerCell(KernelModel):
    """The model of a kernel that has one thread for each cell of the matrix."""

    def needed(self) -> tuple[int, ...]:
        """Return how many threads the launch needs to cover this case."""
        return self.case.n + 1, self.case.m + 1

    def position(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and the column of each thread."""
        return self.threads.in_grid[1], self.threads.in_grid[0]

    @functools.cached_property
    def i(self) -> np.ndarray:
        """The row of each thread."""
        return self.position()[0]

    @functools.cached_property
    def j(self) -> np.ndarray:
        """The column of each thread."""
        return self.position()[1]

    def guard(self) -> np.ndarray:
        """Return which threads get past the guard, as those inside the matrix do."""
        return (self.i <= self.case.m) & (self.j <= self.case.n)

    def on_border(self) -> np.ndarray:
        """Return which threads take their cell to be in row 0 or column 0."""
        return (self.i == 0) | (self.j == 0)

    def writes(self) -> Any:
        """Return which of the threads that pass the guard write their cell."""
        return True

    def out_width(self) -> int:
        """Return the width that the written element's index is worked out with."""
        return self.case.n + 1

    def place(self) -> np.ndarray:
        """Return the index at which each thread writes."""
        return self.i * self.out_width() + self.j

    def store(self, array: np.ndarray, values: Any) -> np.ndarray:
        """Return a copy of `array` after each thread has written its value."""
        return write(array, self.place(), values, self.guard() & self.writes())


def inner(case: KernelCase) -> np.ndarray:
    """Return a mask of the cells that are not in row 0 or column 0."""
    mask = np.ones((case.m + 1, case.n + 1), dtype=bool)
    mask[0] = mask[:, 0] = False
    return mask


def launches(rng: Random) -> Iterable[KernelCase]:
    """Yield matrices of every shape, under blocks that are small, oblong, or larger than the matrix."""
    for k, (a, b) in enumerate(inputs.oblongs(rng)):
        yield KernelCase(a, b, block=[(4, 2), (2, 3), (8, 8), (1, 1)][k % 4], spare=int(k % 3 == 2))
        yield KernelCase(a, b, block=[(3, 5), (16, 16), (5, 1), (2, 2)][k % 4])
    yield KernelCase(*inputs.related(rng, 20, 37), block=(16, 4))
    yield KernelCase(*inputs.related(rng, 37, 20), block=(8, 8))


def _swapped(c: PerCell) -> tuple[np.ndarray, np.ndarray]:
    """Return each thread's position with row and column exchanged."""
    return PerCell.position(c)[::-1]


MISTAKES = (
    Mistake(
        "x-and-y-swapped",
        "Your threads take their row from x and their column from y. The launch is laid out the other way: "
        "x counts columns.",
        position=_swapped,
    ),
    Mistake(
        "block-index-ignored",
        "Every block works on the same top left cells. `threadIdx` restarts in each block: which built-in says "
        "which block this is, and which how large a block is?",
        position=lambda c: c.threads.thread_idx[::-1],
    ),
    Mistake(
        "block-size-assumed",
        "Your threads find their cell as if a block had one fixed size. Ask `blockDim`.",
        *({"position": lambda c, k=k: (c.threads.block_idx * k + c.threads.thread_idx)[::-1]} for k in (8, 16)),
    ),
    Mistake(
        "guard-too-tight",
        "The last row or the last column is never written. The matrix has m + 1 rows and n + 1 columns, so row m "
        "and column n are in it.",
        {"guard": lambda c: (c.i < c.case.m) & (c.j < c.case.n)},
        {"guard": lambda c: (c.i < c.case.m) & (c.j <= c.case.n)},
        {"guard": lambda c: (c.i <= c.case.m) & (c.j < c.case.n)},
    ),
    Mistake(
        "guard-too-loose",
        "Threads beyond the matrix write too. A launch holds whole blocks, so a thread must stop if its row is past "
        "m, and also if its column is past n.",
        {"guard": lambda c: c.i >= 0},
        {"guard": lambda c: (c.i <= c.case.m) | (c.j <= c.case.n)},
        {"guard": lambda c: (c.i <= c.case.m + 1) & (c.j <= c.case.n + 1)},
    ),
    Mistake(
        "m-and-n-swapped",
        "Your guard compares the row with n and the column with m. A has m bases and runs down the rows.",
        guard=lambda c: (c.i <= c.case.n) & (c.j <= c.case.m),
    ),
    Mistake(
        "written-transposed",
        "Your threads write with row and column exchanged. The matrix is stored row after row, so it is the row "
        "that is multiplied by the width.",
        place=lambda c: c.j * c.out_width() + c.i,
    ),
    Mistake(
        "borders-unwritten",
        "Your kernel leaves cells of row 0 or column 0 unwritten, and the output may start as garbage. Follow one of "
        "their threads through your code: does it reach a line that stores a value?",
        {"writes": lambda c: ~c.on_border()},
        {"writes": lambda c: c.i > 0},
        {"writes": lambda c: c.j > 0},
    ),
    Mistake(
        "only-borders-written",
        "Your kernel writes row 0 and column 0, and no inner cell. Does the thread of an inner cell get past every "
        "`return`, and does it then store its result in the output array?",
        writes=lambda c: c.on_border(),
    ),
    Idle(
        "nothing-written",
        "Your kernel writes nothing at all. A kernel returns nothing: does each thread reach a line that stores its "
        "result in the output array?",
        writes=lambda c: False,
    ),
)

BORDER_MISTAKES = (
    Mistake(
        "borders-computed",
        "Threads of row 0 or column 0 go on as if theirs were inner cells. They have no base, and no neighbour on one "
        "side. Do you test for a 0 in either index, and do those threads then skip the recurrence?",
        {"on_border": lambda c: c.i < 0},
        {"on_border": lambda c: (c.i == 0) & (c.j == 0)},
        {"on_border": lambda c: c.i == 0},
        {"on_border": lambda c: c.j == 0},
        {"on_border": lambda c: (c.i != 0) | (c.j == 0)},
    ),
    Mistake(
        "border-too-wide",
        "Your kernel treats row 1 and column 1 as border. They belong to the first bases; only row 0 and column 0 "
        "are border.",
        on_border=lambda c: (c.i <= 1) | (c.j <= 1),
    ),
)
