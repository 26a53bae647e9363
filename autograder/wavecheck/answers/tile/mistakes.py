"""The known ways to get `tile` wrong."""

import functools
from typing import Any

import numpy as np

from wavecheck.answers.models.memory import blank, read
from wavecheck.answers.tile.model import Tile
from wavecheck.engine.modelled.mistakes import WRITE_IT, FaultEffect, Idle, Mistake


def _slots(names: tuple[str, ...], other: Any) -> list[dict[str, Any]]:
    """Return model overrides that index edge arrays with the wrong function `other`.

    There is one for loads, for stores and for both, in all the arrays in `names` and in each alone.
    """
    return [
        {f"{access}_{name}": other for access in accesses for name in some}
        for some in dict.fromkeys([names, *((name,) for name in names)])
        for accesses in (("load", "store"), ("load",), ("store",))
    ]


def _stores(top: Any, left: Any) -> list[dict[str, Any]]:
    """Return variants that store `top(S)` as the new top edge, `left(S)` as the new left edge, or both."""
    new_top, new_left = {"new_top": lambda s, S: top(S)}, {"new_left": lambda s, S: left(S)}
    return [new_top | new_left, new_top, new_left]


def _unloaded(spoil: Any) -> list[dict[str, Any]]:
    """Return variants in which `spoil(scores)` is what S holds of both its top row and its left column, or of one."""

    def sides(spoiled: tuple[str, ...], s: Tile, r: int, c: int) -> list[np.ndarray]:
        """Return the top row and the left column of S."""
        return [spoil(s.loaded(name, r, c)) if name in spoiled else s.loaded(name, r, c) for name in ("top", "left")]

    return [{"sides": functools.partial(sides, some)} for some in (("top", "left"), ("top",), ("left",))]


FAULT_EFFECTS = (
    FaultEffect(
        "uninitialized",
        {"corner": lambda s, r, c: blank(1)[0]},
        *_unloaded(lambda scores: blank(scores.size)),
        *_unloaded(lambda scores: np.append(scores[1:], blank(1))),  # loaded into S[0][t], and not S[0][t + 1]
    ),
)

MISTAKES = (
    Idle(
        "nothing-written",
        f"Your kernel changes nothing, like the starter. {WRITE_IT} If you have: is the call of `sweep_tile` "
        "still a comment?",
        sweeps=False,
    ),
    Mistake(
        "edges-not-stored",
        "Your kernel sweeps its tile, but leaves `top` or `left` as it was. S vanishes when the block ends. Are both "
        "edges copied out of it after the sweep, and are they the new edges, not the border?",
        *({"stores": some} for some in ((), ("corners",), ("top", "corners"), ("left", "corners"))),
    ),
    Mistake(
        "corner-not-updated",
        "`corners[r]` keeps the corner of this tile. The next tile in the row starts further right, so its corner "
        "is another cell of the same row of S.",
        {"stores": ("top", "left")},
        {"new_corner": lambda s, S: S[0, 0]},
    ),
    Mistake(
        "wrong-corner-stored",
        "What your kernel saves in `corners` is another cell's score than the next tile's corner. That tile is to the "
        "right, so its corner is at the right-hand end of this tile's top border, as it was before the sweep.",
        *(
            {"new_corner": lambda s, S, at=at: S[at]}
            for at in ((-1, -1), (-1, 0), (0, -2), (1, -1), (-2, -2), (0, 1), (-1, 1))
        ),
    ),
    Mistake(
        "corner-not-loaded",
        "When your sweep starts, S[0][0] does not hold this tile's corner. The tile on the left has overwritten that "
        "score in `top` and `left`, and saved it in `corners[r]`.",
        {"corner": lambda s, r, c: 0},
        *(
            {"corner": lambda s, r, c, name=name, k=k: read(s.arrays[name], s.slots(name, r, c) - k)[0]}
            for name in ("top", "left")
            for k in (0, 1)
        ),
    ),
    Mistake(
        "corner-slot-wrong",
        "Your blocks use the wrong slot of `corners`. It has one for each row of tiles, and this block's row is r.",
        *_slots(("corners",), lambda s, name, r, c: np.array([c])),
        *_slots(("corners",), lambda s, name, r, c: np.array([r - s.arrays["r_start"]])),
        *_slots(("corners",), lambda s, name, r, c: np.array([0])),
        *_slots(("corners",), lambda s, name, r, c: np.array([r * s.case.side])),
        *_slots(("corners",), lambda s, name, r, c: np.array([r + 1])),
    ),
    Mistake(
        "slots-within-tile",
        "Your threads use slot t of `top` or `left`, whichever tile is theirs. Those arrays span the whole "
        "sequences: which variables hold this thread's slots?",
        *_slots(("top", "left"), lambda s, name, r, c: s.t),
    ),
    Mistake(
        "row-and-column-swapped",
        "Your threads index `top` by their row or `left` by their column. `top` has a slot for each column of the "
        "matrix, and `left` one for each row.",
        *_slots(("top", "left"), lambda s, name, r, c: Tile.slots(s, name, c, r)),
    ),
    Mistake(
        "slot-off-by-one",
        "Your threads use the slot beside their own in `top` or `left`. Those arrays have no border: only the "
        "indices into S are moved on by one.",
        *_slots(("top", "left"), lambda s, name, r, c: Tile.slots(s, name, r, c) + 1),
        *_slots(("top", "left"), lambda s, name, r, c: Tile.slots(s, name, r, c) - 1),
    ),
    Mistake(
        "edges-swapped",
        "Your kernel takes a row of S for a column. The first index of S is the row: `top` goes with rows of S, "
        "and `left` with its columns.",
        *(
            loads | stores
            for loads in ({}, {"sides": lambda s, r, c: Tile.sides(s, r, c)[::-1]})
            for stores in ({}, _stores(lambda S: S[1:, -1], lambda S: S[-1, 1:])[0])
            if loads or stores
        ),
    ),
    Mistake(
        "border-zeroed",
        "Your kernel starts its tile from a border of zeros. Only the matrix has such a border; a tile's comes "
        "from the tiles above it and to its left.",
        {"sides": lambda s, r, c: (0, 0)},
        {"sides": lambda s, r, c: (0, 0), "corner": lambda s, r, c: 0},
    ),
    Mistake(
        "edge-off-by-one",
        "Your kernel stores cells of S that are one row or column short of the edge. S has a border, so its inner "
        "cells run from 1 to TILE, and thread t's is number t + 1.",
        *_stores(lambda S: S[-1, :-1], lambda S: S[:-1, -1]),
        *_stores(lambda S: S[-2, 1:], lambda S: S[1:, -2]),
        *_stores(lambda S: S[-2, :-1], lambda S: S[:-1, -2]),
    ),
    Mistake(
        "bases-of-another-tile",
        "Your blocks sweep with the wrong bases. `sweep_tile` needs pointers to this tile's own: those of `a` "
        "start at its first row, and those of `b` at its first column.",
        {"starts": lambda s, r, c: (0, 0)},
        {"starts": lambda s, r, c: (r, c)},
        {"starts": lambda s, r, c: Tile.starts(s, c, r)},
    ),
)
