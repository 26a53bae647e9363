"""What a right `ride` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, launching
from wavecheck.answers.models.per_diagonal import span
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence, Highlight
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.driver import Size
from wavecheck.engine.running.values import as_numbers, describe_object

Best = tuple[int, int, int]


class Ride(launching.Sweeper):
    """The model of `ride`, which launches `diagonal` on each diagonal and copies its scores into H."""

    kernel = "diagonal"
    parameters = "const int* H, int* values, const int* a, const int* b, int n, int d, int i_start, int count"
    logged = ("d", "grid", "block")
    block = (32, 1, 1)
    nothing_yet = (0, 0, 0)

    def launch(self, grid: Size, block: Size, *arguments: Any) -> None:
        """Log a launch, check its arguments, and do the kernel's work on them."""
        H, values, a, b, n, d, i_start, count = arguments
        self.note(d, grid, block)
        self.require_sequences(a, b, n=n)
        self.require_matrix("H", H)
        self.require_span(d, i_start, count)
        if values.size < count or values is H:
            raise Stop("wrong-shape", f"For d = {d}, `values` must be an array of its own with {count} elements.")
        if grid[0] * block[0] < count:
            raise Stop(
                "grid-too-small",
                f"Diagonal {d} has {count} cells, but a grid of {launching.without_trailing_ones(grid, 1)} blocks of "
                f"{launching.without_trailing_ones(block, 1)} threads has only {grid[0] * block[0]} threads along x.",
            )
        _, neighbours, scores = self.diagonal_of(H, d)
        self.require_written("H", neighbours)
        values.ravel()[: scores.size] = scores

    def require_span(self, d: int, i_start: int, count: int) -> None:
        """Raise `Stop` unless `i_start` and `count` are those of diagonal d."""
        top, cells = span(self.case.m, self.case.n, d)
        if (i_start, count) != (top, cells) and max(count, cells) > 0:
            truth = f"starts in row {top} and has {cells}" if cells > 0 else "has no inner"
            raise Stop(
                "wrong-extent",
                f"Your driver launched with d = {d}, i_start = {i_start} and count = {count}, but that diagonal "
                f"{truth} cell{'' if cells == 1 else 's'}. Check how they are worked out, and the order of the "
                "kernel's "
                f"arguments:\n    ({self.parameters})",
            )

    def blocks(self, count: int) -> int:
        """Return how many blocks cover `count` cells."""
        return -(-count // self.block[0])

    def shape(self, count: int) -> tuple[Size, Size]:
        """Return the grid and the block of the launch for `count` cells."""
        return (self.blocks(count), 1, 1), self.block

    def sent(self, H: np.ndarray) -> np.ndarray:
        """Return the matrix that the driver passes to the kernel."""
        return H

    def scores(self, values: np.ndarray) -> list[int]:
        """Return the kernel's values as the driver takes them, one for each thread."""
        return values.tolist()

    def row(self, i_start: int, count: int, t: int) -> int:
        """Return the row that the driver takes thread t's score to be in."""
        return i_start + t

    def stitched(self, count: int) -> Iterable[int]:
        """Return the threads whose scores are copied into H."""
        return range(count)

    def stitch(self, H: np.ndarray, d: int, i: int, t: int, score: int) -> None:
        """Copy one thread's score into H."""
        H[i, d - i] = score

    def candidates(self, scores: list[int]) -> Iterable[int]:
        """Return the threads whose scores are compared with the best, in order."""
        return range(len(scores))

    def beats(self, score: int, best: int) -> bool:
        """Return True if `score` replaces the best so far."""
        return score > best

    def record(self, best: Best, score: int, d: int, i: int, t: int) -> Best:
        """Return the new best score, with its row and column."""
        return score, i, d - i

    def unbeaten(self, best: Best, d: int, i: int) -> Best:
        """Return the best score, with its row and column, after a cell that does not beat it."""
        return best

    def finally_best(self, H: np.ndarray, best: Best) -> Best:
        """Return the best score, row and column that the driver gives back."""
        return best

    def returned(self) -> tuple[Any, ...]:
        """Launch each diagonal in turn, copy its scores into H, and return (H, best, row, column)."""
        case = self.case
        H, best = np.zeros_like(case.finished), self.nothing_yet
        for d in self.order()[self.turns]:
            i_start, count = span(case.m, case.n, d)
            values = np.zeros(count, np.int32)
            grid, block = self.shape(count)
            self.try_launch(self.as_launched(grid), block, self.sent(H), values, *case.codes, case.n, d, i_start, count)
            scores = self.scores(values)
            for t in self.stitched(count):
                self.stitch(H, d, self.row(i_start, count, t), t, scores[t])
            for t in self.candidates(scores):
                i, is_record = self.row(i_start, count, t), self.beats(scores[t], best[0])
                best = self.record(best, scores[t], d, i, t) if is_record else self.unbeaten(best, d, i)
        return self.fetched(H), *self.finally_best(H, best)

    def read(self, value: Any) -> Result:
        """Return the answer's (H, best, row, column) as named arrays. Raise `Stop` if any of them is malformed."""
        if not isinstance(value, tuple | list) or len(value) != 4:
            raise Stop(
                "wrong-return", f"ride must return (H, best, row, column), but yours returned {describe_object(value)}."
            )
        result = self.read_matrix(value[0])
        for name, item in zip(("best", "row", "column"), value[1:], strict=True):
            number = as_numbers(item)
            if number is None or number.size != 1:
                raise Stop("wrong-return", f"`{name}` must be one number, but yours is {describe_object(item)}.")
            result[name] = number.reshape(())
        return result


def explain(model: Ride, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe a wrong matrix, order of launches, grid or best cell."""
    if wrong_masks.keys() & {"H", "fetched"}:
        return launching.explain_matrix(model, actual, wrong_masks)
    if "d" in wrong_masks:
        return launching.explain_order(model, actual)
    case, want = model.case, model.result()
    if wrong_masks.keys() & {"grid", "block"}:
        k = min(int(np.argmax(mask.any(axis=1))) for name, mask in wrong_masks.items() if name in ("grid", "block"))
        yours, right = (
            f"grid {launching.without_trailing_ones(each['grid'][k], 1)} and block "
            f"{launching.without_trailing_ones(each['block'][k], 1)}"
            for each in (actual, want)
        )
        count = span(case.m, case.n, k + 2)[1]
        return Evidence(
            f"For d = {k + 2}, where count is {count}, your driver launched with {yours}. It should be {right}."
        )

    H, place = case.finished, (int(want["row"]), int(want["column"]))
    yours, right = (f"best {each['best']} at row {each['row']}, column {each['column']}" for each in (actual, want))
    what = f"Your driver returned {yours}. It should be {right}"
    if not H.any():
        what += ", since no cell is above 0"
    elif np.sum(H[place] == H) > 1:
        what += ": of the cells that tie, the first that the sweep reaches"
    highlights: dict[drawing.Place, Highlight] = {
        (actual["row"].item(), actual["column"].item()): "first",
        place: "input",
    }
    table = drawing.matrix("H", case, H, highlights, place)
    return Evidence(what + ".", (table,), meanings=(("first", "your cell"), ("input", "the right cell")))
