"""Gotoh's recurrence, a row at a time: affine gaps and a table of scores, local or global.

H is a cell's best score, E the best that ends in a move from the left, and F the best that ends in a move from above.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavefront.bio.bases import Codes, Record
from wavefront.bio.memory_limits import MATRIX_LIMIT, require_bytes, require_room_to_align
from wavefront.bio.scoring import INT32_MAX, AffineScoring, Scoring
from wavefront.errors import InputError

Row = NDArray[np.int64]
Cell = tuple[int, int]

STEP_DIAGONAL, STEP_UP, STEP_LEFT = (1, 1), (1, 0), (0, 1)
NEVER = -(2**62)


class Rows(NamedTuple):
    """One row of each of H, E and F."""

    H: Row
    E: Row
    F: Row


class Matrices:
    """H, E and F for two sequences, worked out as they are needed."""

    def __init__(self, a: str | Record, b: str | Record, scoring: Scoring | AffineScoring, mode: str) -> None:
        """Clean and encode two sequences for an alignment with affine gaps. `mode` is "local" or "global"."""
        if mode not in ("local", "global"):
            raise InputError(f'mode is "local" (the best stretch) or "global" (from end to end), but it is {mode!r}.')
        if not isinstance(scoring, AffineScoring):
            scoring = AffineScoring(scoring.gap, scoring.gap, match=scoring.match, mismatch=scoring.mismatch)
        self.texts = scoring.letters_of(a, "A"), scoring.letters_of(b, "B")
        self.a: Codes = scoring.codes_of(self.texts[0])
        self.b: Codes = scoring.codes_of(self.texts[1])
        self.m, self.n = len(self.a), len(self.b)
        self.local = mode == "local"
        self.table = scoring.table.astype(np.int64)
        self.open, self.extend = scoring.open, scoring.extend
        self.ramp = self.extend * np.arange(self.n + 1, dtype=np.int64)

    def first_row(self) -> Rows:
        """Return row 0 of H, E and F."""
        never = np.full(self.n + 1, NEVER)
        gaps = np.concatenate([[NEVER], -self.open - self.ramp[:-1]])
        return Rows(np.zeros_like(gaps), never, never) if self.local else Rows(np.append(0, gaps[1:]), gaps, never)

    def rows_below(self, above: Rows, top: int, last: int) -> Iterator[Rows]:
        """Yield rows `top` + 1 to `last`, in as many columns as `above` has."""
        width = len(above.H)
        b, ramp = self.b[: width - 1], self.ramp[:width]
        for code in self.a[top:last].tolist():
            F = np.maximum(above.H - self.open, above.F - self.extend)
            H = np.maximum(F, 0 if self.local else NEVER)
            np.maximum(H[1:], above.H[:-1] + self.table[code][b], out=H[1:])
            # Opening costs no less than extending, so no gap is best opened from another: E is one running maximum.
            E = np.append(NEVER, (np.maximum.accumulate(H + ramp) - ramp)[:-1] - self.open)
            above = Rows(np.maximum(H, E), E, F)
            yield above

    def full_matrix(self) -> NDArray[np.int32]:
        """Compute and return all of H."""
        require_bytes(self.m, self.n, 4, MATRIX_LIMIT)
        if max(int(np.abs(self.table).max()), self.open) * (self.m + self.n) > INT32_MAX:
            raise InputError("With this scoring, a cell could overflow a 32-bit int. Scale the scores down.")
        H = np.empty((self.m + 1, self.n + 1), dtype=np.int32)
        first = self.first_row()
        H[0] = first.H
        for i, rows in enumerate(self.rows_below(first, 0, self.m), 1):
            H[i] = rows.H
        return H

    def best_path(self) -> tuple[int, Cell, list[Cell]]:
        """Return the best score, its cell, and the moves back from there. Only one row in about √m is kept."""
        stride = math.isqrt(self.m) + 1
        require_room_to_align(self.m, self.n, rows=6 * stride + 10)
        rows = self.first_row()
        kept = [rows]
        first, end = (0, 0), (0, 0)
        for i, rows in enumerate(self.rows_below(kept[0], 0, self.m), 1):
            if i % stride == 0:
                kept.append(rows)
            j = int(rows.H.argmax())
            if (rank := (-int(rows.H[j]), i + j)) < first:
                first, end = rank, (i, j)
        score, end = (-first[0], end) if self.local else (int(rows.H[-1]), (self.m, self.n))
        return score, end, self._trace_back(end, kept, stride)

    def _trace_back(self, end: Cell, kept: list[Rows], stride: int) -> list[Cell]:
        """Return the moves back from `end`. A tie goes diagonally, else up, else left, and to the shorter gap."""
        path: list[Cell] = []
        i, j = end
        gap = None
        while i > 0:
            top = (i - 1) // stride * stride
            start = Rows(*(row[: j + 1] for row in kept[top // stride]))
            window = [start, *self.rows_below(start, top, i)]
            while i > top:
                above, (H, E, F) = window[i - top - 1].H, window[i - top]
                if gap:
                    move = gap
                elif self.local and H[j] == 0:
                    return path
                elif j and H[j] == above[j - 1] + self.table[self.a[i - 1], self.b[j - 1]]:
                    move = STEP_DIAGONAL
                else:
                    move = STEP_UP if H[j] == F[j] else STEP_LEFT
                if move != STEP_DIAGONAL:
                    score, source = (F[j], above[j]) if move == STEP_UP else (E[j], H[j - 1])
                    gap = None if score == source - self.open else move
                path.append(move)
                i, j = i - move[0], j - move[1]
        return path if self.local else path + [STEP_LEFT] * j
