"""What a right `tile_sweep` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from wavecheck.answers.models import launching
from wavecheck.answers.models.tiling import fill_tile
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.driver import Size
from wavecheck.engine.running.values import describe_object

PURPOSES = {
    "a": "one for each row of the padded matrix",
    "b": "one for each column of the padded matrix",
    "top": "one for each column of the padded matrix",
    "left": "one for each row of the padded matrix",
    "corners": "one for each row of tiles",
    "best": "it holds the best score",
}


class TileSweep(launching.Aligner):
    """The model of `tile_sweep`, which launches `tile` on each diagonal of tiles."""

    kernel = "tile"
    parameters = "const int* a, const int* b, int* top, int* left, int* corners, int* best, int d, int r_start"
    logged = ("d", "grid", "r_start")

    def arguments(self) -> tuple[Any, ...]:
        """Return the arguments that the student's driver is called with: both sequences, and the tile's side."""
        return *super().arguments(), self.case.side

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        case = self.case
        return f"{case}, size = {case.side}, which makes down = {case.down} and across = {case.across}"

    def launch(self, grid: Size, block: Size, *arguments: Any) -> None:
        """Log a launch, check its arguments, and do the kernel's work on them."""
        a, b, top, left, corners, best, d, r_start = arguments
        case, side = self.case, self.case.side
        self.note(d, grid, r_start)
        self.require_sequences(a, b)
        self.require_arrays(a=a, b=b, top=top, left=left, corners=corners, best=best)
        if block != (side, 1, 1):
            raise Stop(
                "wrong-block",
                f"Your driver launched with grid {launching.without_trailing_ones(grid, 1)} and block "
                f"{launching.without_trailing_ones(block, 1)}. "
                f"A block sweeps one tile with `size` threads, so it should be ({side},).",
            )
        for r in range(r_start, r_start + grid[0]):
            c = d - r
            if r not in case.rows_of(d):
                raise Stop(
                    "tile-outside",
                    f"Your driver launched with d = {d}, r_start = {r_start} and grid "
                    f"{launching.without_trailing_ones(grid, 1)}. "
                    f"That gives block {r - r_start} the tile in row {r}, column {c}, but the rows of tiles run from "
                    f"0 to {case.down - 1} and the columns from 0 to {case.across - 1}.",
                )
            rows, columns = slice(r * side, (r + 1) * side), slice(c * side, (c + 1) * side)
            S = fill_tile(top[columns], left[rows], corners[r], a[rows], b[columns], case.scoring)
            top[columns], left[rows], corners[r] = S[-1, 1:], S[1:, -1], S[0, -1]
            best[0] = max(best[0], S[1:, 1:].max())

    def require_arrays(self, **arrays: np.ndarray) -> None:
        """Raise `Stop` unless the launch's arrays suit the kernel."""
        case = self.case
        rows, columns = case.down * case.side, case.across * case.side
        needed = dict(zip(arrays, (rows, columns, columns, rows, case.down, 1), strict=True))
        for name, array in arrays.items():
            if array.ndim != 1 or array.size < needed[name]:
                raise Stop(
                    "wrong-shape",
                    f"Your driver passed the kernel an array of shape {array.shape} as `{name}`, which needs "
                    f"{needed[name]} elements: {PURPOSES[name]}.",
                    self.why_too_short(name, arrays, needed),
                )
            self.require_written(name, array[: needed[name]])

    def why_too_short(self, name: str, arrays: dict[str, np.ndarray], needed: dict[str, int]) -> str:
        """Return the likely reason that the array `name` is shorter than needed."""
        if name in ("a", "b"):
            return f"Your driver passes `{name}` without its padding. The kernel reads whole tiles, the last one too."
        if sorted(array.size for array in arrays.values()) == sorted(needed.values()):
            return f"Have two arrays changed places in your launch? The kernel's arguments are `{self.parameters}`."
        return ""

    def tiles(self) -> tuple[int, int]:
        """Return the numbers of tiles down and across."""
        return self.case.down, self.case.across

    def first(self) -> int:
        """Return the first tile-diagonal that is launched."""
        return 0

    def last(self) -> int:
        """Return the last tile-diagonal that is launched."""
        return sum(self.tiles()) - 2

    def order(self) -> Iterable[int]:
        """Return the tile-diagonals, in the order in which they are launched."""
        return range(self.first(), self.last() + 1)

    def r_start(self, d: int, down: int, across: int) -> int:
        """Return the first row of tiles on tile-diagonal d."""
        return max(0, d - across + 1)

    def r_end(self, d: int, down: int, across: int) -> int:
        """Return the last row of tiles on tile-diagonal d."""
        return min(down - 1, d)

    def blocks(self, r_start: int, r_end: int) -> int:
        """Return how many blocks cover those rows."""
        return r_end - r_start + 1

    def shape(self, blocks: int) -> tuple[Size, Size]:
        """Return the grid and the block of a launch of so many blocks."""
        return (blocks, 1, 1), (self.case.side, 1, 1)

    def scalars(self, d: int, r_start: int, r_end: int) -> tuple[int, int]:
        """Return the numbers that the driver passes to the kernel."""
        return d, r_start

    def returned(self) -> int:
        """Launch each tile-diagonal in turn, as a right `tile_sweep` does, and return the best score."""
        a, b = self.case.padded()
        top, left, corners, best = (np.zeros(size, np.int32) for size in (b.size, a.size, self.case.down, 1))
        for d in self.order():
            rows = self.r_start(d, *self.tiles()), self.r_end(d, *self.tiles())
            grid, block = self.shape(self.blocks(*rows))
            self.try_launch(self.as_launched(grid), block, a, b, top, left, corners, best, *self.scalars(d, *rows))
        return int(best[0])

    def read(self, value: Any) -> Result:
        """Return the answer's score as the array `best`. Raise `Stop` unless it is an integer."""
        if not isinstance(value, Integral):
            raise Stop("wrong-return", f"tile_sweep must return an `int`, but yours returned {describe_object(value)}.")
        return {"best": np.array(value)}


def explain(model: TileSweep, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe a wrong score, and the launches that explain it."""
    case, want = model.case, model.result()
    launched = {
        (r, d - r)
        for d, grid, r_start in zip(actual["d"], actual["grid"], actual["r_start"], strict=True)
        for r in range(r_start, r_start + grid[0])
    }
    rows, columns = range(min(case.down, 8)), range(min(case.across, 8))
    tiles = Table(
        "d of each tile; those that got no block are wrong",
        tuple(map(str, columns)),
        tuple((str(r), tuple(Entry(str(r + c), "" if (r, c) in launched else "wrong") for c in columns)) for r in rows),
    )
    what = f"Your driver returned {actual['best']}, and should return {want['best']}. " if "best" in wrong_masks else ""
    if not np.array_equal(actual["d"], want["d"]):
        return Evidence(what + launching.describe_launch_order(actual["d"], want["d"]), (tiles,))
    for k, d in enumerate(want["d"]):
        yours, right = (
            f"grid {launching.without_trailing_ones(each['grid'][k], 1)} and r_start = {each['r_start'][k]}"
            for each in (actual, want)
        )
        if yours != right:
            return Evidence(f"{what}For d = {d}, it launched with {yours}. That should be {right}.", (tiles,))
    return Evidence(
        f"{what}Its launches have the right sizes. Does each get the same `top`, `left`, `corners` and `best`, in "
        "that order, and is `best[0]` read after the last?"
    )
