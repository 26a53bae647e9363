"""The known ways to get `one_block` wrong."""

import itertools
from typing import Any

from wavecheck.answers.models import best_only, recurrence
from wavecheck.answers.one_block.model import ABOVE, BEFORE, BESIDE, DIAGONAL, LAST, NOW
from wavecheck.engine.modelled.mistakes import FaultEffect, Mistake

SLOTS = (DIAGONAL, ABOVE, BESIDE, (BEFORE, 0), (NOW, 0))


def _inside(rows: int = 0, first: int = 1, columns: int = 0) -> dict[str, Any]:
    """Return model overrides for a kernel that skips the last `rows` and `columns`, and the columns before `first`."""
    return {"has_cell": lambda c: (c.i <= c.case.m - rows) & (c.j >= first) & (c.j <= c.case.n - columns)}


# As one warp runs them: all its threads read before any writes, and of several writes the last thread's stays.
FAULT_EFFECTS = (
    FaultEffect(
        "race",
        {"diagonal_slot": (NOW, 1)},
        *({"gap_slots": ((NOW, 1), slot)} for slot in (ABOVE, BESIDE, (NOW, 0))),
        {"gap_slots": (ABOVE, (NOW, 1))},
        {"reported": lambda c, mine: mine[-1]},
        {"reported": lambda c, mine: next((score for score in mine[::-1] if score > 0), 0)},
    ),
    FaultEffect("bounds", _inside(first=0)),
)

MISTAKES = (
    *best_only.MISTAKES,
    *recurrence.BASES,
    best_only.no_growth("Is each score stored in `now[i]`", {"at": lambda c, down, right: c.i * 0}),
    Mistake(
        "returned-without-a-cell",
        "Your best score is right for one row, and 0 for more, as when a thread with no cell on a diagonal "
        "returns. It may have one on the next, and it must still reach the `atomicMax`: put an `if` around the "
        "work.",
        reported=lambda c, mine: mine[0] if c.case.m == 1 else 0,
    ),
    Mistake(
        "diagonal-wrong-neighbour",
        "Your diagonal move starts from the wrong slot. That neighbour is one row up and one column left: on "
        "which diagonal does that put it, and in which row?",
        *({"diagonal_slot": slot} for slot in SLOTS[1:]),
    ),
    Mistake(
        "gap-wrong-neighbour",
        "Your move from above or from the left starts from the wrong slot. Both neighbours are on diagonal d - 1, "
        "one in the row above and one in the thread's own row. Do the arrays change names just once in each turn?",
        *(
            {"gap_slots": slots}
            for slots in itertools.combinations(SLOTS, 2)
            if slots not in ((ABOVE, BESIDE), (DIAGONAL, ABOVE), (DIAGONAL, BESIDE))
        ),
    ),
    Mistake(
        "last-and-before-swapped",
        "Your diagonal move reads diagonal d - 1, and a gap reads d - 2. Are `last` and `before` exchanged, or do the "
        "arrays change names twice in one turn of the loop?",
        *({"diagonal_slot": ABOVE, "gap_slots": (DIAGONAL, slot)} for slot in ((BEFORE, 0), BESIDE)),
    ),
    Mistake(
        "cells-left-out",
        "Your best score misses cells at an edge of the matrix. Is row i's cell in column d - i? Do rows 1 to m and "
        "columns 1 to n all pass your guard, both ends included? Does `mine` see the newest score?",
        *(_inside(*edges) for edges in itertools.product((0, 1), (1, 2), (0, 1)) if edges != (0, 1, 0)),
        *({"column": lambda c, d, k=k: d - c.i + k} for k in (-1, 1)),
        {"counted": lambda c: c.rolling[LAST][1:]},
    ),
    Mistake(
        "m-and-n-swapped",
        "Your guard compares the row with n and the column with m. A has m bases and runs down the rows.",
        has_cell=lambda c: (c.i <= c.case.n) & (c.j >= 1) & (c.j <= c.case.m),
    ),
)
