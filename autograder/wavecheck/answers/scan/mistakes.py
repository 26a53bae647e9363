"""The known ways to get `scan` wrong."""

from wavecheck.answers.models import best_only
from wavecheck.answers.scan.model import Scan
from wavecheck.engine.modelled.mistakes import FaultEffect, Mistake

# A second `diag` that is declared inside the loop keeps its value from round to round, and so from row to row.
# If nothing else is stored in it, that value is the last diagonal move.
KEPT = {"first_diag": lambda c: c.diag}
FAULT_EFFECTS = (FaultEffect("uninitialized", KEPT, {**KEPT, "next_diag": lambda c, score: c.diagonal()}),)

# Alone, this is the same as having no move from the left. Beside another mistake, `left` may still be read.
LEFT_STAYS_ZERO = {"next_left": lambda c, score: score * 0}

MISTAKES = (
    *(each.also(LEFT_STAYS_ZERO) if each.name == "left-move-missing" else each for each in best_only.MISTAKES),
    best_only.no_growth(
        "Is each score stored in `rows[k]`, is `diag` updated for the next cell", {"stored": lambda c, score: score * 0}
    ),
    Mistake(
        "diagonal-overwritten",
        "Your diagonal move starts from a score of the current row. The next cell's diagonal neighbour is what "
        "`rows[k]` held before this cell overwrote it. Is that what `diag` gets, and what the move uses?",
        {"next_diag": lambda c, score: score},
        {"next_diag": lambda c, score: c.stored(score)},
        {"next_diag": lambda c, score: c.beside},
    ),
    Mistake(
        "diagonal-updated-early",
        "Your diagonal move starts from the cell straight above. Does it use `diag`, and does `diag` still hold this "
        "cell's neighbour then, or already the next cell's?",
        diagonal=lambda c: c.saved() + c.s(),
    ),
    Mistake(
        "diag-and-left-swapped",
        "Your diagonal move and your move from the left start from each other's neighbour. Are `diag` and `left` "
        "exchanged where they are set, or where they are used?",
        next_diag=lambda c, score: score,
        next_left=lambda c, score: c.saved(),
    ),
    Mistake(
        "move-carried-for-score",
        "What your kernel hands on as `diag` has GAP or the pair's score in it already. `diag` is a neighbour's "
        "plain score: what `rows[k]` held before you overwrote it.",
        {"saved": lambda c: c.up()},
        {"next_diag": lambda c, score: c.diagonal()},
    ),
    Mistake(
        "best-carried-for-score",
        "Your kernel hands on the best score so far in place of this cell's own. `mine` only keeps the record; "
        "`rows[k]` and `left` are neighbours of later cells.",
        {"stored": lambda c, score: c.mine},
        {"next_left": lambda c, score: c.mine},
        {"stored": lambda c, score: c.mine, "next_left": lambda c, score: c.mine},
    ),
    Mistake(
        "base-off-by-one",
        "Your kernel compares the base before the right one. Here `i` and `j` count from 0, and `rows` has no "
        "border, so nothing is taken away from them.",
        {"query_index": lambda c: c.i - 1},
        *(
            {"base_index": index, **also}
            for index in (lambda c: Scan.base_index(c) - 1, lambda c: Scan.base_index(c) - c.given["along"])
            for also in ({}, {"query_index": lambda c: c.i - 1})
        ),
    ),
    Mistake(
        "base-from-wrong-place",
        "Your threads do not read their own sequence's base j from `bases`. That table holds all the sequences: "
        "which variable says where this thread's base j is?",
        {"base_index": lambda c: c.t * 0 + c.j},
        {"base_index": lambda c: c.t * 0 + c.j - 1},
        {"base_index": lambda c: c.t},
        {"base_index": lambda c: c.t * c.given["lengths"] + c.j},
        {"base_index": lambda c: c.t * c.given["across"] + c.j},
    ),
    Mistake(
        "query-by-column",
        "Your kernel looks up the query by the column. The query runs down the rows, and `base` already holds "
        "this row's.",
        {"query_index": lambda c: c.j},
        {"query_index": lambda c: c.base_index()},
    ),
)
