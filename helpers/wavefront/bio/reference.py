"""Smith-Waterman in plain NumPy, one anti-diagonal at a time: the truth that kernels are compared with."""

import numpy as np
from numpy.typing import NDArray

from wavefront.bio import gotoh
from wavefront.bio.bases import Codes, Record, encode
from wavefront.bio.memory_limits import MATRIX_LIMIT, require_bytes
from wavefront.bio.scoring import DEFAULT_SCORING, AffineScoring, Scoring, require_int32, require_scoring

Matrix = NDArray[np.int32]

STOP, DIAGONAL, UP, LEFT = range(4)


def sweep(
    a: str | Record, b: str | Record, scoring: Scoring | AffineScoring = DEFAULT_SCORING, *, mode: str = "local"
) -> Matrix:
    """Return the finished matrix H, with `a` down the rows and `b` along the columns. `mode` is as in `align`."""
    require_scoring(scoring)
    if mode != "local" or isinstance(scoring, AffineScoring):
        return gotoh.Matrices(a, b, scoring, mode).full_matrix()
    return matrix(*encode(a, b), scoring)


def matrix(a: Codes, b: Codes, scoring: Scoring) -> Matrix:
    """Return the finished matrix H of two sequences that are already encoded."""
    m, n = len(a), len(b)
    require_bytes(m, n, 4, MATRIX_LIMIT)
    require_int32(scoring, m, n)
    H = np.zeros((m + 1, n + 1), dtype=np.int32)
    for d in range(2, m + n + 1):
        i = np.arange(max(1, d - n), min(m, d - 1) + 1)
        j = d - i
        s = np.where(a[i - 1] == b[j - 1], scoring.match, scoring.mismatch)
        gapped = np.maximum(H[i - 1, j], H[i, j - 1]) - scoring.gap
        H[i, j] = np.maximum(np.maximum(H[i - 1, j - 1] + s, gapped), 0)
    return H


def best_cell(H: Matrix) -> tuple[int, int, int]:
    """Return (best, row, column) of the first maximum in sweep order, or (0, 0, 0) if no cell is positive."""
    best = int(H.max())
    if best <= 0:
        return 0, 0, 0
    rows, columns = np.nonzero(np.equal(H, best))
    first = np.argmin(rows + columns)  # Rows ascend, so a tie on one diagonal goes to the smallest row.
    return best, int(rows[first]), int(columns[first])


def moves(H: Matrix, a: Codes, b: Codes, scoring: Scoring) -> Matrix:
    """Return each cell's move: STOP where its score is 0, else DIAGONAL, UP or LEFT, in that order on a tie."""
    inner = H[1:, 1:]
    s = np.where(a[:, None] == b[None, :], np.int32(scoring.match), np.int32(scoring.mismatch))
    result = np.full(H.shape, STOP, dtype=np.int32)
    result[1:, 1:] = np.select(
        [inner == 0, inner == H[:-1, :-1] + s, inner == H[:-1, 1:] - scoring.gap], [STOP, DIAGONAL, UP], LEFT
    )
    return result
