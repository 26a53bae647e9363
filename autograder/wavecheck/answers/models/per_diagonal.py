"""A 1D launch with one thread for each cell of a diagonal, and the ways to get it wrong."""

import functools
from collections.abc import Iterable
from random import Random
from typing import Any

import numpy as np

from wavecheck.answers.models import inputs
from wavecheck.answers.models.cases import DEFAULT, KernelCase
from wavecheck.answers.models.recurrence import Recurrence
from wavecheck.engine.arrays import Result
from wavecheck.engine.modelled.mistakes import WRITE_IT, Idle, Mistake
from wavecheck.engine.running.kernel import KernelModel
from wavefront import Scoring


def span(m: int, n: int, d: int) -> tuple[int, int]:
    """Return the first row of diagonal d, `i_start`, and its number of inner cells, `count`."""
    i_start = max(1, d - n)
    return i_start, min(m, d - 1) - i_start + 1


@functools.lru_cache(maxsize=1024)
def unfinished(case: KernelCase) -> np.ndarray:
    """Return the score matrix as it stands before diagonal d. The cells from d on hold zeros, or noise if the case
    asks. It is read-only.
    """
    d = np.indices(case.finished.shape).sum(axis=0)
    H = np.where(d < case.d, case.finished, case.arbitrary() if case.noise else 0)
    H.flags.writeable = False
    return H


class PerDiagonal(KernelModel, Recurrence):
    """The model of a kernel that has one thread for each cell of a diagonal."""

    def __init__(self, case: KernelCase) -> None:
        """Set up H as it stands before the case's diagonal, and that diagonal's first row and length."""
        super().__init__(case)
        self.H = unfinished(case)
        self.i_start, self.count = span(case.m, case.n, self.case.d)

    def scalars(self) -> dict[str, int]:
        """Return the kernel's arguments that are numbers."""
        return {"n": self.case.n, "d": self.case.d, "i_start": self.i_start, "count": self.count}

    def needed(self) -> tuple[int, ...]:
        """Return how many threads the launch needs to cover this case."""
        return (self.count,)

    def number(self) -> np.ndarray:
        """Return the number of each thread within the whole launch."""
        return self.threads.in_grid[0]

    def row(self) -> np.ndarray:
        """Return the row of each thread's cell."""
        return self.i_start + self.t

    def column(self) -> np.ndarray:
        """Return the column of each thread's cell."""
        return self.case.d - self.i

    def guard(self) -> Any:
        """Return which threads get past the guard, as those with a cell do."""
        return self.t < self.count

    def spread(self) -> Result:
        """Return the result "several blocks work" for the model: whether over a block of threads pass the guard."""
        return self.observed(int(np.sum(self.guard())))

    def observed(self, busy_threads: int) -> Result:
        """Return the result "several blocks work": whether more threads touched memory than one block has.

        The values cannot show this, since blocks that repeat block 0 leave the same ones as idle blocks.
        """
        return {"several blocks work": np.array(busy_threads > self.block()[0])}

    @functools.cached_property
    def t(self) -> np.ndarray:
        """The number of each thread."""
        return self.number()

    @functools.cached_property
    def i(self) -> np.ndarray:
        """The row of each thread."""
        return self.row()

    @functools.cached_property
    def j(self) -> np.ndarray:
        """The column of each thread."""
        return self.column()


def diagonals(rng: Random, pairs: Iterable[inputs.Pair], scoring: Scoring = DEFAULT) -> Iterable[KernelCase]:
    """Yield every diagonal of each pair, with exactly as many threads as it has cells."""
    for a, b in pairs:
        noise = rng.randint(1, 999)
        yield from (KernelCase(a, b, scoring, d=d, noise=noise if d % 2 else 0) for d in range(2, len(a) + len(b) + 1))


def plain(rng: Random) -> Iterable[KernelCase]:
    """Return every diagonal of several small pairs, under the default scoring."""
    return diagonals(rng, [*inputs.permute_bases(rng, *inputs.SQUARE[:2], *inputs.OBLONG), inputs.related(rng, 5, 7)])


def other_scorings(rng: Random) -> Iterable[KernelCase]:
    """Yield every diagonal of a small pair, under other scorings."""
    for scoring in inputs.other_scorings(rng):
        yield from diagonals(rng, inputs.permute_bases(rng, inputs.SQUARE[0]), scoring)


def spare_threads(rng: Random) -> Iterable[KernelCase]:
    """Yield cases with one block that is larger than the diagonal."""
    for a, b in inputs.permute_bases(rng, *inputs.OBLONG[:2]):
        for d in range(2, len(a) + len(b) + 1):
            yield KernelCase(a, b, block=(rng.choice((5, 8, 32)),), d=d, noise=rng.randint(1, 999))


def several_blocks(rng: Random) -> Iterable[KernelCase]:
    """Yield diagonals that fill several blocks exactly."""
    for block, blocks in ((1, 3), (2, 2), (2, 3), (3, 2), (4, 3), (32, 2)):
        count = block * blocks
        a, b = inputs.related(rng, count + 2, count)
        yield from (KernelCase(a, b, block=(block,), d=d) for d in (count + 1, count + 3))


def ragged_blocks(rng: Random) -> Iterable[KernelCase]:
    """Yield cases with several blocks, the last of them part full or wholly spare."""
    for block, count, spare in ((2, 3, 0), (4, 5, 1), (3, 7, 0), (8, 3, 2), (32, 37, 0)):
        a, b = inputs.related(rng, count, count + 3)
        yield from (KernelCase(a, b, block=(block,), spare=spare, d=d, noise=7) for d in (count + 1, count + 4))


MISTAKES = (
    Idle(
        "nothing-written",
        f"Your kernel writes nothing, like the starter. {WRITE_IT} If you have: do threads with work get past the "
        "guard, and do they store their score?",
        {"guard": lambda c: c.t < 0},
        {"place": lambda c: -1},
    ),
    Mistake(
        "block-index-ignored",
        "Every block works on the first cells of the diagonal. Your thread number restarts in each block. "
        "Which built-in says which block this is?",
        number=lambda c: c.threads.thread_idx[0],
    ),
    Mistake(
        "thread-index-ignored",
        "All the threads of a block work on one cell. Which built-in tells them apart?",
        {"number": lambda c: c.threads.block_idx[0]},
        {"number": lambda c: (c.threads.block_idx * c.threads.block_dim)[0]},
    ),
    Mistake(
        "block-offset-wrong",
        "Your thread numbers are right in block 0 and wrong after it. Before block k come k whole blocks, each of "
        "`blockDim.x` threads, whatever size the launch chose.",
        {"number": lambda c: (c.threads.block_idx + c.threads.thread_idx)[0]},
        {"number": lambda c: (c.threads.block_idx * c.grid()[0] + c.threads.thread_idx)[0]},
        *({"number": lambda c, k=k: (c.threads.block_idx * k + c.threads.thread_idx)[0]} for k in (32, 128)),
    ),
    Mistake(
        "thread-number-scrambled",
        "Your thread number is not blocks before this one × threads in a block + place in this block. "
        "Check which of `blockIdx`, `blockDim` and `threadIdx` plays each part.",
        {"number": lambda c: (c.threads.thread_idx * c.threads.block_dim + c.threads.block_idx)[0]},
        {"number": lambda c: (c.threads.block_idx * c.threads.thread_idx + c.threads.block_dim)[0]},
        {"number": lambda c: (c.threads.block_idx + c.threads.block_dim * c.threads.thread_idx)[0]},
        {"number": lambda c: (c.threads.block_idx + c.threads.block_dim + c.threads.thread_idx)[0]},
        {"number": lambda c: (c.threads.block_idx * c.threads.thread_idx)[0]},
    ),
    Mistake(
        "start-row-ignored",
        "Your thread 0 always takes the same row. Past the longest diagonal, the top cell is further down: "
        "which parameter says where?",
        {"row": lambda c: c.t},
        {"row": lambda c: c.t + 1},
    ),
    Mistake(
        "row-off-by-one",
        "Each thread works one row away from its own. `i_start` is already the row of the top cell, which belongs to "
        "thread 0.",
        {"row": lambda c: c.i_start + c.t + 1},
        {"row": lambda c: c.i_start + c.t - 1},
    ),
    Mistake(
        "rows-counted-upwards",
        "Your threads climb the matrix as their number grows. `i_start` is the top of the diagonal.",
        row=lambda c: c.i_start - c.t,
    ),
    Mistake(
        "column-wrong",
        "Your threads find their row, but their column is not on diagonal d. Every cell of it has i + j = d, where i "
        "is the row, not the thread number.",
        {"column": lambda c: c.case.d - c.t},
        {"column": lambda c: c.case.d - c.i_start},
        {"column": lambda c: c.case.d - c.i_start + c.t},
        {"column": lambda c: c.case.d - c.t - 1},
        {"column": lambda c: c.case.n - c.t},
        {"column": lambda c: c.case.n - c.i},
        {"column": lambda c: c.count - c.t},
        {"column": lambda c: c.i_start - c.t},
        {"column": lambda c: c.t},
        {"column": lambda c: c.case.d - c.i - 1},
        {"column": lambda c: c.case.d - c.i + 1},
        {"column": lambda c: c.case.d + c.i},
        {"column": lambda c: c.i - c.case.d},
    ),
    Mistake(
        "guard-too-tight",
        "The last cell of the diagonal is left out. Threads 0 to count - 1 all have work.",
        guard=lambda c: c.t < c.count - 1,
    ),
    Mistake(
        "guard-on-row",
        "Your guard compares the row with `count`. But `count` is how many cells the diagonal has, so it limits the "
        "thread number.",
        {"guard": lambda c: c.i < c.count},
        {"guard": lambda c: c.i <= c.count},
    ),
    Mistake(
        "row-limited-by-n",
        "Your guard turns away rows past n. But n counts columns, and A may be the longer sequence. `count` says how "
        "many threads have work.",
        *({"guard": lambda c, k=k: (c.i < c.case.n + k) & (c.t < c.count)} for k in (0, 1)),
    ),
    Mistake(
        "first-thread-left-out",
        "The top cell of the diagonal is left out. Thread numbers start at 0, and thread 0 has work.",
        guard=lambda c: (c.t > 0) & (c.t < c.count),
    ),
    Mistake(
        "cell-score-arguments",
        "Your threads call the recurrence with another number in place of n, the row or the column. It is declared "
        "as `cell_score(H, a, b, n, i, j)`.",
        {"width": lambda c: c.count + 1},
        {"width": lambda c: c.case.d + 1},
        {"cell": lambda c: (c.i, c.case.d + 0 * c.i)},
        {"cell": lambda c: (c.t, c.j)},
        {"cell": lambda c: (c.i_start + 0 * c.i, c.j)},
    ),
)
