"""The known ways to get `ride` wrong."""

from typing import Any

import numpy as np

from wavecheck.answers.models import launching
from wavecheck.answers.ride.model import Best, Ride
from wavecheck.engine.modelled.mistakes import Mistake, starter


def _only(some: slice) -> Any:
    """Return a model override that uses only the slice `some` of a diagonal's threads."""
    return lambda c, count: range(count)[some]


def _put(where: Any) -> dict[str, Any]:
    """Return model overrides for a driver that stores each score in H at the index `where(d, i, t)`."""
    return {"stitch": lambda c, H, d, i, t, score: H.__setitem__(where(d, i, t), score)}


def _argmax(H: np.ndarray, order: Any) -> Best:
    """Return the best score of H, with the first cell that has it in NumPy's `order`."""
    return H.max(), *np.unravel_index(H.ravel(order).argmax(), H.shape, order)  # type: ignore[return-value]


MISTAKES = (
    starter("launches nothing, and returns zeros", order=lambda c: []),
    *launching.MISTAKES,
    Mistake(
        "device-matrix-stale",
        "Every launch of yours reads a matrix of zeros. The kernel cannot see what you stitch into H on the host: "
        "send it the current H each time.",
        sent=lambda c, H: np.zeros_like(H),
    ),
    Mistake(
        "values-not-stitched",
        "The kernel's values never reach H, so every launch reads zeros. Do you fetch `values` after the launch, and "
        "store each in H itself, not in a copy?",
        {"stitch": lambda c, *_: None},
        {"stitch": lambda c, *_: None, "candidates": lambda c, scores: []},
    ),
    Mistake(
        "diagonal-reversed",
        "Your driver stores each diagonal bottom first. `values[0]` is the top cell, in row `i_start`.",
        {"row": lambda c, i_start, count, t: i_start + count - 1 - t},
        {"scores": lambda c, values: values[::-1].tolist()},
    ),
    Mistake(
        "stitched-in-wrong-cell",
        "Your driver stores the values in other cells than the ones their threads computed. `values[t]` belongs "
        "in row `i_start + t`, and in the column that makes row and column add up to d.",
        *({"row": lambda c, i_start, count, t, k=k: t + k} for k in (0, 1)),
        *({"row": lambda c, i_start, count, t, k=k: i_start + t + k} for k in (-1, 1)),
        _put(lambda d, i, t: (d - i, i)),
        _put(lambda d, i, t: (i, d - t)),
        _put(lambda d, i, t: (i - 1, d - i - 1)),
        _put(lambda d, i, t: (i, d - i - 1)),
        _put(lambda d, i, t: (i, d - i + t)),
        _put(lambda d, i, t: (i, d - i + 2 * t)),
        _put(lambda d, i, t: (i, d)),
        _put(lambda d, i, t: (t, d - i)),
    ),
    Mistake(
        "corner-for-best",
        "Your driver reports the bottom right corner, or the best of the last diagonal only. A local alignment "
        "may end anywhere, so the best must be kept across all diagonals.",
        {"finally_best": lambda c, H, best: (H[-1, -1], c.case.m, c.case.n)},
        {"finally_best": lambda c, H, best: (H[-1, -1], c.case.m, c.case.n) if H[-1, -1] else (0, 0, 0)},
    ),
    Mistake(
        "place-always-updated",
        "Your best score is right, but `row` and `column` end as the last cell of the sweep. They may change only when "
        "`best` does. Are they set outside that test, or also used for the cell that you are stitching?",
        unbeaten=lambda c, best, d, i: (best[0], i, d - i),
    ),
    Mistake(
        "best-never-raised",
        "Your driver updates `row` and `column`, but never `best`, so each positive score looks like a record.",
        record=lambda c, best, score, d, i, t: (best[0], i, d - i),
    ),
    Mistake(
        "some-values-not-stitched",
        "Your driver stores only some of each diagonal's values. All `count` of them belong in H: look at the "
        "limits of that loop, and at whether the store is inside it, and outside any `if`.",
        *(
            {"stitched": _only(some), **also}
            for some in (slice(1), slice(-1, None), slice(1, None), slice(-1))
            for also in ({}, {"candidates": lambda c, scores: c.stitched(len(scores))})
        ),
        {"stitch": lambda c, H, d, i, t, score: Ride.stitch(c, H, d, i, t, score) if score > H.max() else None},
    ),
    Mistake(
        "flat-index-on-host",
        "Your driver indexes H with one number, as a kernel would. On the host H is a 2D array, and a cell is "
        "`H[row, column]`.",
        stitch=lambda c, H, d, i, t, score: H.__setitem__(i * (c.case.n + 1) + d - i, score),
    ),
    Mistake(
        "last-tie-wins",
        "Of several best cells, your driver keeps the last one. Can a score that only equals the best replace it?",
        {"beats": lambda c, score, best: score >= best},
        {"beats": lambda c, score, best: score >= max(best, 1)},
    ),
    Mistake(
        "bottom-tie-wins",
        "Of several best cells on one diagonal, your driver keeps the bottom one, not the top. Do you go through them "
        "backwards, or let a later one win a tie, as `>=` or a `max` of tuples does?",
        candidates=lambda c, scores: reversed(range(len(scores))),
    ),
    Mistake(
        "ties-by-row",
        "Of several best cells, your driver picks the first by row or by column, as `argmax` of the whole matrix does. "
        "The first in the sweep is the one on the smallest diagonal.",
        *({"finally_best": lambda c, H, best, order=order: _argmax(H, order)} for order in "CF"),
    ),
    Mistake(
        "best-starts-below-zero",
        "When no cell is above 0, your driver reports cell (1, 1). The best so far starts as 0, in row 0, column 0.",
        nothing_yet=(-1, 0, 0),
    ),
    Mistake(
        "best-not-tracked",
        "At least one of best, row and column always comes back as 0. Does a higher score set all three, under the "
        "names that you return?",
        {"finally_best": lambda c, H, best: (0, 0, 0)},
        {"finally_best": lambda c, H, best: (best[0], 0, 0)},
        {"finally_best": lambda c, H, best: (best[0], best[1], 0)},
    ),
    Mistake(
        "best-of-one-cell",
        "Your driver compares only one cell of each diagonal with the best. Is that test inside the loop over values?",
        {"candidates": lambda c, scores: [len(scores) - 1]},
        {"candidates": lambda c, scores: [0]},
    ),
    Mistake(
        "row-and-column-swapped",
        "Your best score is right, but its row and column are the wrong way round.",
        record=lambda c, best, score, d, i, t: (score, d - i, i),
    ),
    Mistake(
        "best-cell-misplaced",
        "Your best score is right, but you report another cell than the one you stored it in. Its row is "
        "`i_start + t`, and its column is d minus that row.",
        {"record": lambda c, best, score, d, i, t: (score, t, d - t)},
        {"record": lambda c, best, score, d, i, t: (score, t + 1, d - t - 1)},
        {"record": lambda c, best, score, d, i, t: (score, t, d - i)},
        {"record": lambda c, best, score, d, i, t: (score, i, d - t)},
        {"record": lambda c, best, score, d, i, t: (score, t, d)},
        {"record": lambda c, best, score, d, i, t: (score, i, d)},
        {"record": lambda c, best, score, d, i, t: (score, i - t, d - i + t)},
        {"record": lambda c, best, score, d, i, t: (score, d, t)},
        {"record": lambda c, best, score, d, i, t: (score, i, t)},
        {"record": lambda c, best, score, d, i, t: (score, i - 1, d - i - 1)},
    ),
    Mistake(
        "grid-rounded-down",
        "Your driver launches too few blocks for some diagonals: 33 cells need two. Does your grid come from `count`, "
        "and is it rounded up? `//` rounds down.",
        {"blocks": lambda c, count: count // 32},
        {"blocks": lambda c, count: 1},
    ),
    Mistake(
        "grid-too-large",
        "Your driver launches more blocks than some diagonals need. Does the grid come from this diagonal's `count`, "
        "and count blocks, not threads? Exactly 32 cells need just one.",
        {"blocks": lambda c, count: count // 32 + 1},
        {"blocks": lambda c, count: (count + 31) // 32 + 1},
        {"blocks": lambda c, count: count},
        {"blocks": lambda c, count: -(-min(c.case.m, c.case.n) // 32)},
        {"blocks": lambda c, count: -(-c.case.m // 32)},
    ),
    launching.grid_and_block_swapped(lambda c, count: Ride.shape(c, count)[::-1]),
    Mistake(
        "wrong-block",
        "Your driver chooses its own block. The Requirements fix it at 32 threads, whatever the diagonal's length.",
        *({"block": (size, 1, 1)} for size in (8, 16, 64, 128, 256)),
        {"shape": lambda c, count: ((1, 1, 1), (count, 1, 1))},
    ),
)
