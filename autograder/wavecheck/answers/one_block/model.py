"""What a right `one_block` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import best_only
from wavecheck.engine.arrays import Result
from wavecheck.engine.running.kernel import KernelModel

NOW, LAST, BEFORE = range(3)
# A slot is an array, and how many rows above the thread's own.
DIAGONAL, ABOVE, BESIDE = (BEFORE, 1), (LAST, 1), (LAST, 0)


class OneBlock(KernelModel, best_only.Rolling):
    """The model of `one_block`, which sweeps the whole matrix on three rolling diagonals."""

    outputs = ("best",)
    diagonal_slot = DIAGONAL
    gap_slots = (ABOVE, BESIDE)

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: both sequences, a `best` of 0, m and n."""
        a, b = self.case.codes
        return {"a": a, "b": b, "best": np.zeros(1, np.int32), "m": self.case.m, "n": self.case.n}

    def needed(self) -> tuple[int, ...]:
        """Return how many threads the launch needs to cover this case."""
        return (self.case.m,)

    def grid(self) -> tuple[int, ...]:
        """Return the grid of the launch."""
        return (1,)

    def at(self, down: int, right: int) -> np.ndarray:
        """Return the neighbour's score that each thread reads from the rolling diagonals."""
        array, above = self.diagonal_slot if down and right else self.gap_slots[bool(right)]
        return self.rolling[array][1 - above : self.i.size + 1 - above]

    def column(self, d: np.ndarray) -> np.ndarray:
        """Return the column of each thread's cell on each diagonal d."""
        return d - self.i

    def has_cell(self) -> np.ndarray:
        """Return which threads have a cell on each diagonal."""
        return (self.i <= self.case.m) & (self.j >= 1) & (self.j <= self.case.n)

    def counted(self) -> np.ndarray:
        """Return the score that each thread compares with its best so far: that of the cell it has just filled."""
        return self.rolling[NOW][1:]

    def reported(self, mine: np.ndarray) -> int:
        """Return the score that ends up in `best[0]`, given each thread's best."""
        return mine.max()

    def result(self) -> Result:
        """Sweep every diagonal with three rolling arrays, a thread for each row, and return the best score."""
        self.i = np.arange(1, self.block()[0] + 1)
        self.rolling = list(np.zeros((3, self.i.size + 1), np.int64))
        mine = np.zeros_like(self.i)
        self.j = self.column(np.arange(2, self.case.length + 1)[:, None])
        working = self.has_cell()
        for k in self.rounds(*self.j.shape):
            np.copyto(self.rolling[NOW][1:], self.score(), where=working[k])
            np.copyto(mine, self.keep(mine, self.counted()), where=working[k])
            self.rolling.insert(NOW, self.rolling.pop())
        return {"best": np.array([max(0, self.reported(mine))])}
