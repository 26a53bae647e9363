"""Diagrams of the recurrence: what a cell is made from, and so what it waits for."""

from __future__ import annotations

from wavefront.bio.reference import sweep
from wavefront.bio.scoring import Scoring
from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, GREEN, INK, MUTED, ORANGE, PALE_BLUE, PAPER, RED, SHADE, SKY, Picture

_WAYS_IN = ((-1, -1), (-1, 0), (0, -1))


def three_ways(a: str, b: str, i: int, j: int, *, finished: bool = False) -> Picture:
    """Draw cell (i, j) with its three neighbours and each way's cost. Its own score shows only if `finished`."""
    scoring = Scoring()
    H = sweep(a, b, scoring)
    x, y = a[i - 1], b[j - 1]
    s, verdict = (scoring.match, "a match") if x == y else (scoring.mismatch, "a mismatch")
    ways = (
        ("diagonal", BLUE, s, f"{x} over {y}, {verdict}"),
        ("up", GREEN, -scoring.gap, f"{x} over a gap"),
        ("left", RED, -scoring.gap, f"a gap over {y}"),
    )
    board = Board(3, 3, inches=0.72)
    board.cell(2, 2, H[i, j] if finished else "?", fill=ORANGE, size=16)
    for line, ((di, dj), (name, colour, change, meaning)) in enumerate(zip(_WAYS_IN, ways, strict=True)):
        row, column = 2 + 2 * di, 2 + 2 * dj
        board.cell(row, column, H[i + di, j + dj], fill=PALE_BLUE, size=16)
        board.arrow((row, column), (2, 2), colour, weight=2.4)
        price = f"{change:+}".replace("-", "−")
        board.text(
            (row + 2) / 2 - 0.28 * (dj != 0), (column + 2) / 2 + 0.3 * (di != 0) - 0.1 * (di * dj), price, size=11
        )
        board.note(0.9 * line - 0.08, 3.3, f"{name}: {price}", color=colour, weight="bold", size=11)
        board.note(0.9 * line + 0.24, 3.3, f"the alignment ends with {meaning}")
    for place, back in ((0, 1), (2, 0)):
        board.text(place, -0.8, a[i - 1 - back] if i > back else "", weight="bold", size=13)
        board.text(place, -1.1, f"row {i - back}", ha="right", color=MUTED, size=9)
        board.text(-0.75, place, b[j - 1 - back] if j > back else "", weight="bold", size=13)
        board.text(-1.1, place, f"column {j - back}", color=MUTED, size=9)
    return board.finish(
        f"Three arrows lead into row {i}, column {j}: from the diagonal neighbour, {H[i - 1, j - 1]}, adding {s} for "
        f"{verdict}; from above, {H[i - 1, j]}, and from the left, {H[i, j - 1]}, each less {scoring.gap} for a gap."
    )


def dependencies(rows: int, columns: int) -> Picture:
    """Draw a patch of cells, with an arrow from each to every cell that waits for it."""
    spread = 1.8
    board = Board(spread * (rows - 1) + 1, spread * (columns - 1) + 1, inches=0.4)
    for i in range(rows):
        for j in range(columns):
            board.cell(spread * i, spread * j, fill=PALE_BLUE)
            for di, dj in _WAYS_IN:
                if i + di >= 0 and j + dj >= 0:
                    start = (spread * (i + di), spread * (j + dj))
                    board.arrow(start, (spread * i, spread * j), MUTED, trim=0.3, weight=1.2)
    board.title("An arrow means: must be finished before", i=-1.2)
    return board.finish("A grid of cells. Arrows run from each to the cells right of it, below it, and below right.")


def diagonals(a: str, b: str, d: int) -> Picture:
    """Draw every cell labelled i + j, with diagonal `d` and the two that it reads picked out."""
    m, n = len(a), len(b)
    fills = {d: ORANGE, d - 1: SKY, d - 2: PALE_BLUE}
    board = Board(m + 1, n + 1)
    for i in range(m + 1):
        for j in range(n + 1):
            fill = fills.get(i + j, PAPER) if i and j else SHADE
            board.cell(i, j, i + j, fill=fill, ink=MUTED if fill in (PAPER, SHADE) else INK)
    row = (max(1, d - n) + min(m, d - 1)) // 2
    for di, dj in _WAYS_IN:
        board.arrow((row + di, d - row + dj), (row, d - row), weight=1.4)
    board.bases(a, b)
    board.key(1, n + 1.6, ORANGE, f"d = {d}: computed now,\nall at once")
    board.key(2.6, n + 1.6, SKY, "d − 1: read for up and left")
    board.key(3.8, n + 1.6, PALE_BLUE, "d − 2: read for diagonal")
    return board.finish(
        f"The matrix with i + j in each cell. The cells numbered {d} form a line from top right to bottom left. "
        f"Arrows into one of them come only from cells numbered {d - 1} and {d - 2}."
    )
