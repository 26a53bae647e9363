"""The known ways to get `diagonal_lengths` wrong."""

from wavecheck.engine.modelled.mistakes import Mistake, starter


def _of_a_square(side: int, last: int) -> list[int]:
    """Return the lengths of a square matrix's diagonals, from 2 to `last`."""
    return [side - abs(side + 1 - d) for d in range(2, last + 1)]


def _with_plateau(m: int, n: int, extra: int) -> list[int]:
    """Return lengths that rise, stay level for `extra` diagonals too many, and fall."""
    rising = list(range(1, min(m, n)))
    return rising + [min(m, n)] * (abs(m - n) + extra) + rising[::-1]


def _rising_to(height: int, other: int) -> list[int]:
    """Return lengths that rise to `height`, stay level, and fall."""
    return [*range(1, height), *[height] * (other - height + 1), *range(height - 1, 0, -1)]


MISTAKES = (
    starter("returns 1 for every diagonal", count=lambda c, top, bottom: 1),
    Mistake(
        "borders-counted",
        "Your counts include cells of row 0 or column 0. Those are never computed, so they are not work.",
        {"top": lambda c, d, m, n: max(0, d - n), "bottom": lambda c, d, m, n: min(m, d)},
        {"top": lambda c, d, m, n: max(0, d - n), "bottom": lambda c, d, m, n: min(m, d), "first": lambda c: 0},
        {"top": lambda c, d, m, n: max(0, d - n)},
        {"bottom": lambda c, d, m, n: min(m, d)},
        {"sizes": lambda c: (c.case.m + 1, c.case.n + 1)},
    ),
    Mistake(
        "count-off-by-one",
        "Each of your counts is one short. From row 3 to row 5 there are three rows, not two.",
        count=lambda c, top, bottom: bottom - top,
    ),
    Mistake(
        "count-miscalculated",
        "Your counts are not the number of rows that each diagonal crosses. Try m = n = 2 by hand: is a sign, a "
        "bracket or a 1 out of place?",
        {"count": lambda c, top, bottom: bottom - top - 1},
        {"count": lambda c, top, bottom: bottom - top + 2},
        {"count": lambda c, top, bottom: top - bottom + 1},
        {"count": lambda c, top, bottom: bottom + top - 1},
    ),
    Mistake(
        "list-not-built",
        "Your list has one count at most. Is each count appended inside the loop, with the list made before it "
        "and the `return` after it?",
        *({"kept": kept} for kept in (slice(1), slice(-1, None), slice(0))),
    ),
    Mistake(
        "diagonals-counted-from-zero",
        "Your loop has the right number of turns, but d starts too low. d is row plus column, so it is 2 for the "
        "first inner cell and m + n for the last.",
        *({"first": lambda c, k=k: k, "last": lambda c, k=k: sum(c.sizes()) - 2 + k} for k in (0, 1)),
    ),
    Mistake(
        "longest-for-all",
        "Your counts are all the same. The diagonals start with one cell, grow, and shrink again.",
        {"count": lambda c, top, bottom: min(c.sizes())},
        {"count": lambda c, top, bottom: (c.case.m + 1) * (c.case.n + 1)},
        {"count": lambda c, top, bottom: c.case.m * c.case.n},
    ),
    Mistake(
        "threads-for-cells",
        "Your counts are rounded up to whole blocks. The task is the cells, which are the threads with work.",
        {"count": lambda c, top, bottom: (bottom - top + 32) // 32 * 32},
    ),
    Mistake(
        "first-row-off-by-one",
        "Past the longest diagonal your counts are one out. The top cell is then in column n, so its row is d - n.",
        *({"top": lambda c, d, m, n, k=k: max(1, d - n + k)} for k in (-1, 1)),
    ),
    Mistake(
        "last-diagonal-skipped",
        "Your list ends before d = m + n, the corner's diagonal. `range` and `<` stop one short.",
        {"last": lambda c: sum(c.sizes()) - 1},
        {"last": lambda c: sum(c.sizes()) - 2},
    ),
    Mistake(
        "first-diagonal-skipped",
        "Your list starts after d = 2, the diagonal of cell (1, 1).",
        first=lambda c: 3,
    ),
    Mistake(
        "square-assumed",
        "Your counts are those of a square matrix. When m and n differ, the shorter one caps them, and they stay "
        "at that height for a while.",
        *(
            {"returned": lambda c, side=side: _of_a_square(side(c.case.m, c.case.n), c.case.m + c.case.n)}
            for side in (max, min)
        ),
    ),
    Mistake(
        "shorter-side-assumed",
        "Your counts always rise to the length of the same side, even when that is the longer one. A diagonal has "
        "at most one cell in each row and in each column, so the shorter side caps it.",
        {"returned": lambda c: _rising_to(c.case.m, c.case.n)},
        {"returned": lambda c: _rising_to(c.case.n, c.case.m)},
    ),
    Mistake(
        "longest-miscounted",
        "Your counts rise and fall as they should, but the longest diagonal comes up the wrong number of times. "
        "Try m = n by hand: how many diagonals have the full length?",
        *({"returned": lambda c, k=k: _with_plateau(c.case.m, c.case.n, k)} for k in (0, 2)),
    ),
    Mistake(
        "extra-diagonals",
        "Your list has entries for diagonals with no inner cell. The first is d = 2, and the last d = m + n.",
        *({"first": lambda c, d=d: d} for d in (0, 1)),
        {"first": lambda c: 0, "count": lambda c, top, bottom: max(0, bottom - top + 1)},
        {"last": lambda c: sum(c.sizes()) + 1},
    ),
    Mistake(
        "lengths-never-shrink",
        "Your counts never come down again. Past the longest diagonal, the top cell moves down a row each time.",
        {"top": lambda c, d, m, n: 1},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: min(n, d - 1)},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: min(m, n, d - 1)},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: d - 1},
    ),
    Mistake(
        "lengths-not-capped",
        "Your counts rise past what the matrix can hold. A diagonal has at most one cell in each row, and at most "
        "one in each column.",
        {"bottom": lambda c, d, m, n: d - 1},
        {"top": lambda c, d, m, n: d - n},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: min(d - 1, m + n + 1 - d)},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: min(d - 1, m + n + 1 - d, m)},
        {"top": lambda c, d, m, n: 1, "bottom": lambda c, d, m, n: min(d - 1, m + n + 1 - d, n)},
    ),
    Mistake(
        "m-and-n-confused",
        "Your code uses the same size for both ends of a diagonal. Its last row is limited by m, the number of "
        "rows; its first row by n, the number of columns.",
        {"top": lambda c, d, m, n: max(1, d - m)},
        {"bottom": lambda c, d, m, n: min(n, d - 1)},
    ),
    Mistake(
        "min-and-max-swapped",
        "Your code takes a minimum where it needs a maximum, or the reverse. The first row is at least 1, and the "
        "last row at most m.",
        {"top": lambda c, d, m, n: min(1, d - n), "bottom": lambda c, d, m, n: max(m, d - 1)},
        {"top": lambda c, d, m, n: min(1, d - n)},
        {"bottom": lambda c, d, m, n: max(m, d - 1)},
    ),
    Mistake(
        "last-row-left-out",
        "Your counts are those of a matrix with one row and one column fewer. Inner cells run from 1 to m and "
        "from 1 to n, both ends included.",
        {
            "top": lambda c, d, m, n: max(1, d - n + 1),
            "bottom": lambda c, d, m, n: min(m - 1, d - 1),
            "count": lambda c, top, bottom: max(0, bottom - top + 1),
        },
    ),
)
