"""Diagrams of what the lanes of a warp do together: the sectors that they touch, and the values that they pass on."""

from __future__ import annotations

from collections.abc import Sequence

from wavefront.figures.board import Board
from wavefront.figures.style import (
    BLUE,
    MUTED,
    ORANGE,
    PALE_BLUE,
    PAPER,
    SHADE,
    SKY,
    Picture,
    new_figure,
    picture,
    tidy_chart,
)

_INTS_IN_A_SECTOR = 8


def row_and_column(rows: int, columns: int) -> Picture:
    """Draw a matrix twice, with the sectors that `rows` neighbouring threads touch along a row and down a column."""
    board = Board(rows + 1, 2 * columns + 2, inches=0.27)
    ways = ("Along a row", [(0, t) for t in range(rows)]), ("Down a column", [(t, 0) for t in range(rows)])
    for left, (title, cells) in zip((0, columns + 2), ways, strict=True):
        sectors = {(i, j // _INTS_IN_A_SECTOR) for i, j in cells}
        for i in range(rows):
            for j in range(columns):
                fetched = (i, j // _INTS_IN_A_SECTOR) in sectors
                if (i, j) in cells:
                    board.cell(i, left + j, cells.index((i, j)), fill=ORANGE, size=8)
                else:
                    board.cell(i, left + j, fill=PALE_BLUE if fetched else PAPER)
            for j in range(0, columns, _INTS_IN_A_SECTOR):
                board.frame(i, left + j, MUTED, columns=_INTS_IN_A_SECTOR, weight=1)
        board.note(-1.3, left - 0.5, title, weight="bold", size=11)
    board.key(rows + 0.5, 0, ORANGE, "wanted by the thread with that number")
    board.key(rows + 0.5, columns + 2, PALE_BLUE, "moved too, since it is in the same sector")
    return board.finish(
        f"{rows} threads each take one cell of a matrix. Along a row their cells lie side by side. Down a column each "
        "lies in a sector of its own, whose seven other cells are moved for nothing."
    )


def by_diagonals(m: int, n: int, d: int, row: int) -> Picture:
    """Draw one cell and its three neighbours in H, and in the array that has a row for each diagonal."""
    board = Board(m + n + 1, n + m + 7, inches=0.42)
    names = {(row, d - row): "?", (row - 1, d - row): "up", (row, d - row - 1): "left", (row - 1, d - row - 1): "diag"}
    fills = {d: ORANGE, d - 1: SKY, d - 2: PALE_BLUE}
    left = n + 5
    for i in range(m + 1):
        for j in range(n + 1):
            for y, x in ((i, j), (i + j, left + i)):
                board.cell(y, x, names.get((i, j), ""), fill=fills.get(i + j, PAPER if i and j else SHADE), size=9)
        board.text(-0.85, left + i, i, color=MUTED, size=8)
    for diagonal in range(m + n + 1):
        board.text(diagonal, left - 0.85, diagonal, color=MUTED, size=8)
    board.numbers(m + 1, n + 1)
    board.note(-1.7, -0.5, "H[i][j]", weight="bold", size=11, family="monospace")
    board.note(-1.7, left - 0.5, "D[i + j][i]", weight="bold", size=11, family="monospace")
    board.arrow((m / 2, n + 1), (m / 2, left - 1.6), trim=0)
    board.key(m + 2, 0, ORANGE, f"diagonal d = {d}")
    board.key(m + 3, 0, SHADE, "the border, which holds 0")
    return board.finish(
        "Each diagonal of H becomes a row of D, and a cell's row in H becomes its column in D. A cell's left "
        "neighbour then lies straight above it, its up neighbour one place before that, and its diagonal neighbour "
        "above the up neighbour."
    )


def halving(values: Sequence[int]) -> Picture:
    """Draw the rounds in which lanes find their largest value by shuffling down. Their number is a power of two."""
    rounds = len(values).bit_length() - 1
    board = Board(2 * rounds + 1, len(values), inches=0.46)
    held = list(values)
    for turn in range(rounds + 1):
        live = len(values) >> turn
        for lane, value in enumerate(held):
            fill = SHADE if lane >= live else ORANGE if live == 1 else PALE_BLUE
            board.cell(2 * turn, lane, value if lane < live else "", fill=fill)
        for lane in range(live // 2):
            board.arrow((2 * turn + 0.5, lane + live // 2), (2 * turn + 1.5, lane), BLUE, trim=0.02, weight=1.2)
            held[lane] = max(held[lane], held[lane + live // 2])
        if live > 1:
            board.note(2 * turn + 1, len(values), f"each looks {live // 2} along, and keeps the larger")
    for lane in range(len(values)):
        board.text(-0.85, lane, lane, color=MUTED, size=8)
    board.text(-0.85, -0.8, "lane", color=MUTED, size=8, ha="right")
    return board.finish(f"{len(values)} lanes halve their distance {rounds} times, and lane 0 ends with {held[0]}.")


def lane_front(lanes: int, strip: int, columns: int, step: int) -> Picture:
    """Draw a step of a warp whose lanes each have `strip` rows, a column behind the lane above."""
    board = Board(lanes * strip, columns + 7, inches=0.5 if strip == 1 else 0.32)
    for lane in range(lanes):
        now, top = step - lane, lane * strip
        for i in range(top, top + strip):
            for j in range(columns):
                board.cell(i, j, fill=ORANGE if j == now else SKY if j == now - 1 else SHADE if j < now else PAPER)
        board.frame(top, 0, MUTED, rows=strip, columns=columns, weight=1.2)
        board.text(top + (strip - 1) / 2, -0.8, f"lane {lane}", ha="right")
        if lane:
            board.arrow((top - 1, now), (top, now), trim=0.05)
    for j in range(columns):
        board.text(-0.85, j, j, color=MUTED, size=8)
    board.text(-0.85, -0.8, "j", color=MUTED, size=8, ha="right")
    keys = (ORANGE, f"computed in step {step}"), (SKY, "from the step before, in registers"), (SHADE, "earlier steps")
    for line, (colour, words) in enumerate(keys):
        board.key(line * (0.8 if strip == 1 else 1.3), columns + 0.6, colour, words)
    rows = "one row" if strip == 1 else f"{strip} rows"
    return board.finish(
        f"{lanes} lanes have {rows} each. In step {step}, lane 0 is at column {step} and each other lane is one column "
        "behind the lane above it. An arrow brings it the lowest score that that lane computed in the step before."
    )


def plot_lengths(lengths: Sequence[int]) -> Picture:
    """Draw a database that is sorted by length, as the table with a column for each sequence."""
    figure = new_figure(6.4, 2.4)
    axes = figure.add_subplot(xlim=(0, len(lengths)), ylim=(max(lengths), 0), facecolor=SHADE)
    axes.stairs(lengths, fill=True, color=SKY)
    axes.text(0.25, 0.7, "bases", transform=axes.transAxes, ha="center")
    axes.text(0.8, 0.2, "padding", transform=axes.transAxes, ha="center", color=MUTED)
    tidy_chart(axes, "sequence t", "base j")
    return picture(figure, f"{len(lengths):,} sequences, from {max(lengths)} bases down to {min(lengths)}.")
