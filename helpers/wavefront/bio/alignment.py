"""The best alignment of two sequences of any length, without keeping their matrix.

`gotoh` has the affine and global kinds. This is the first lessons' kind: local, with one price for a gap's every base.

A CPU is quickest along rows, so this fills H a row at a time and keeps only every `stride`-th row. The traceback
then refills one narrow window between two kept rows at a time. Rows hold H[i][j] + gap * (i + j), here called
tilted: a gap then costs nothing, and the chain of left moves along a row becomes one running maximum.
"""

import math
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from wavefront.bio import gotoh, progress
from wavefront.bio.bases import BASES, Codes, Record, bases_of, encode
from wavefront.bio.gotoh import STEP_DIAGONAL, STEP_LEFT, STEP_UP, Cell, Row
from wavefront.bio.memory_limits import require_room_to_align
from wavefront.bio.scoring import DEFAULT_SCORING, AffineScoring, Scoring, require_scoring
from wavefront.errors import InputError, WrongKind

CELLS_WORTH_A_BAR = 50_000_000


@dataclass(frozen=True, repr=False)
class Alignment:
    """The best score, the cell (row, column) that holds it, and the two aligned rows with "-" for a gap."""

    score: int
    end: Cell
    a: str
    b: str

    def __repr__(self) -> str:
        return f"Alignment(score={self.score}, end={self.end}, a={reprlib.repr(self.a)}, b={reprlib.repr(self.b)})"


def align(
    a: str | Record, b: str | Record, scoring: Scoring | AffineScoring = DEFAULT_SCORING, *, mode: str = "local"
) -> Alignment:
    """Return the best local alignment or, with `mode="global"`, the best from end to end, with end gaps charged.

    A local one ends in the first maximum in sweep order (smallest diagonal, then smallest row). With no positive cell
    it is empty, with score 0 at (0, 0). On a tie a path goes diagonally, else up, else left.
    """
    require_scoring(scoring)
    if mode != "local" or isinstance(scoring, AffineScoring):
        matrices = gotoh.Matrices(a, b, scoring, mode)
        score, end, path = matrices.best_path()
        return _alignment_from_path(*matrices.texts, score, end, path)
    a, b = bases_of(a, "A"), bases_of(b, "B")
    a_codes, b_codes = encode(a, b)
    # Long rows are cheaper than many rows, so the matrix is transposed when A is the longer.
    transposed = len(a) > len(b)
    table = _Table(b_codes, a_codes, scoring) if transposed else _Table(a_codes, b_codes, scoring)
    score, end = table.fill(transposed)
    path = table.trace_back(
        score, end, (STEP_DIAGONAL, STEP_LEFT, STEP_UP) if transposed else (STEP_DIAGONAL, STEP_UP, STEP_LEFT)
    )
    if transposed:
        end, path = (end[1], end[0]), [(across, down) for down, across in path]
    return _alignment_from_path(a, b, score, end, path)


def _alignment_from_path(a: str, b: str, score: int, end: Cell, path: list[Cell]) -> Alignment:
    """Build the two aligned rows from the moves that lead back from `end`."""
    row_a = _insert_gaps(a[: end[0]], (down for down, _ in path))
    row_b = _insert_gaps(b[: end[1]], (across for _, across in path))
    return Alignment(score, end, row_a, row_b)


def _insert_gaps(bases: str, steps_back: Iterable[int]) -> str:
    """Return the last bases as an aligned row: a base for each 1 in `steps_back`, and a dash for each 0."""
    backwards = reversed(bases)
    return "".join(next(backwards) if step else "-" for step in steps_back)[::-1]


class _Table:
    """The tilted matrix of two encoded sequences."""

    def __init__(self, a: Codes, b: Codes, scoring: Scoring) -> None:
        """Prepare to fill the score matrix of two encoded sequences, row by row. Raise if it needs too much memory."""
        self.a = a.tolist()
        self.m, self.n = len(a), len(b)
        self.scoring = scoring
        self.stride = math.isqrt(self.m) + 1
        # The kept rows, the widest window, and a few rows to work in.
        require_room_to_align(self.m, self.n, rows=2 * self.stride + 10)
        # What a diagonal move into each column adds, for each base of A.
        self.gains = {
            code: np.where(b == code, scoring.match, scoring.mismatch).astype(np.int64) + 2 * scoring.gap
            for code in set(self.a)
        }
        # A score of 0 on diagonal d is zero[d].
        self.zero = scoring.gap * np.arange(self.m + self.n + 1, dtype=np.int64)
        self.kept = [self.zero[: self.n + 1]]

    def next_row(self, above: Row, i: int, left: int) -> Row:
        """Compute row i from row i - 1, in the columns from `left` on. Column `left` itself counts as a border."""
        row = self.zero[i + left : i + left + len(above)].copy()
        inner = above[:-1] + self.gains[self.a[i - 1]][left : left + len(above) - 1]
        np.maximum(inner, above[1:], out=inner)
        np.maximum(inner, row[1:], out=inner)
        np.maximum.accumulate(inner, out=row[1:])
        return row

    def fill(self, transposed: bool) -> tuple[int, Cell]:
        """Compute every row, and return the best score and its cell. Keep the rows that `trace_back` restarts from."""
        slow = self.m * self.n >= CELLS_WORTH_A_BAR
        first, end = (0, 0, 0), (0, 0)
        row = self.kept[0]
        for step in progress.range_with_bar(self.m, "Aligning") if slow else range(self.m):
            i = step + 1
            row = self.next_row(row, i, 0)
            if i % self.stride == 0:
                self.kept.append(row)
            scores = row - self.zero[i : i + self.n + 1]
            j = int(scores.argmax())
            rank = (-int(scores[j]), i + j, j if transposed else i)
            if rank < first:
                first, end = rank, (i, j)
        return -first[0], end

    def trace_back(self, score: int, end: Cell, preferred: tuple[Cell, ...]) -> list[Cell]:
        """Return the moves from `end` back to a cell that holds 0, taking the first of `preferred` on a tie."""
        path = []
        i, j = end
        value = score + self.zero[i + j]
        while value > self.zero[i + j]:
            top, left, window = self.window(i, j, value)
            while i > top and value > self.zero[i + j]:
                for move in preferred:
                    source = window[i - move[0] - top][j - move[1] - left]
                    if source + (self.gains[self.a[i - 1]][j - 1] if move == STEP_DIAGONAL else 0) == value:
                        break
                path.append(move)
                i, j, value = i - move[0], j - move[1], source
        return path

    def window(self, i: int, j: int, value: int) -> tuple[int, int, list[Row]]:
        """Recompute the part of the matrix between the last kept row and (i, j) that a best path can cross.

        Return its top row, its left column and its rows.
        """
        top = (i - 1) // self.stride * self.stride
        kept = self.kept[top // self.stride][: j + 1]
        # Even with a match in every row, a path from further left would arrive with less than `value`.
        reachable = kept + (i - top) * (self.scoring.match + 2 * self.scoring.gap) >= value
        left = max(0, int(reachable.argmax()) - 1)
        rows = [kept[left:]]
        for row in range(top + 1, i + 1):
            rows.append(self.next_row(rows[-1], row, left))
        return top, left, rows


def format_alignment(row_a: str, row_b: str, end: Cell | None = None, width: int = 60, *, protein: bool = False) -> str:
    """Format two aligned rows in blocks, with a bar at each match and the positions of each line's ends.

    `end` is the cell in which the alignment ends. Without it, positions count from the start of the alignment. With
    `protein`, the rows are residues, and any two equal ones but X get a bar.
    """
    for row in (row_a, row_b):
        if not isinstance(row, str):
            raise WrongKind(f"An aligned row must be a string such as 'GTT-AC', not {type(row).__name__}.")
    if len(row_a) != len(row_b):
        raise InputError(
            f"Aligned rows are equally long, but A has {len(row_a)} characters and B has {len(row_b)}. "
            'A base with no partner needs a "-" in the other row.'
        )
    if width < 1:
        raise InputError(f"width is the number of columns in a block, so it must be at least 1, but it is {width}.")
    if not row_a:
        return "(an empty alignment)"
    end = end or (_count_bases(row_a), _count_bases(row_b))
    digits = len(str(max(end)))
    known = set(ascii_uppercase) - {"X"} if protein else BASES
    bars = "".join("|" if x == y and x in known else " " for x, y in zip(row_a.upper(), row_b.upper(), strict=True))

    def line(name: str, row: str, last: int, start: int) -> str:
        """Format one line of an aligned row from column `start`, between the positions of its first and last bases."""
        part = row[start : start + width]
        before = last - _count_bases(row[start:])
        return f"{name} {before + bool(_count_bases(part)):>{digits}} {part} {before + _count_bases(part)}"

    return "\n\n".join(
        f"{line('A', row_a, end[0], start)}\n"
        f"{(' ' * (digits + 3) + bars[start : start + width]).rstrip()}\n"
        f"{line('B', row_b, end[1], start)}"
        for start in range(0, len(row_a), width)
    )


def _count_bases(row: str) -> int:
    """Return the number of characters in an aligned row that are not gaps."""
    return len(row) - row.count("-")
