"""Diagrams of what a kernel keeps when it does not keep the matrix, and of where it keeps it."""

from __future__ import annotations

from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, GREEN, MUTED, ORANGE, PALE_BLUE, PAPER, PURPLE, SHADE, SKY, Picture

_ROLLING = (("before", 2, PALE_BLUE), ("last", 1, SKY), ("now", 0, ORANGE))


def rolling(a: str, b: str, d: int, row: int) -> Picture:
    """Draw three diagonals of the matrix, beside the three arrays that hold them by row."""
    m, n = len(a), len(b)
    board = Board(m + 1, n + 8)
    fills = {d - age: fill for _, age, fill in _ROLLING}
    for i in range(m + 1):
        for j in range(n + 1):
            board.cell(i, j, fill=fills.get(i + j, PAPER if i and j else SHADE))
    board.frame(row, d - row, "black")
    for place, (name, age, fill) in enumerate(_ROLLING):
        x = n + 2.6 + 1.9 * place
        board.text(-1, x, name, family="monospace")
        for i in range(m + 1):
            board.cell(i, x, f"[{i}]", fill=fill if 0 <= d - age - i <= n else PAPER, size=8)
    board.frame(row, x, "black")
    board.bases(a, b)
    return board.finish(
        f"Diagonals {d - 2}, {d - 1} and {d} of the matrix, and three arrays named before, last and now that hold "
        f"them with one slot for each row. The cell in row {row} of diagonal {d} is now[{row}]."
    )


def tile_front(rows: int, columns: int, d: int) -> Picture:
    """Draw a matrix cut into tiles, with tile-diagonal `d` under way."""
    board = Board(rows, columns, inches=0.66)
    for r in range(rows):
        for c in range(columns):
            board.cell(r, c, r + c, fill=ORANGE if r + c == d else PALE_BLUE if r + c < d else PAPER)
            board.frame(r, c, BLUE, weight=1)
    r = min(rows - 1, d // 2)
    for dr, dc in ((-1, -1), (-1, 0), (0, -1)):
        board.arrow((r + dr, d - r + dc), (r, d - r))
    board.numbers(rows, columns, away=0.72)
    board.key(0.3, columns + 0.4, PALE_BLUE, "finished tiles")
    board.key(1.2, columns + 0.4, ORANGE, f"launch d = {d}:\none block for each tile")
    return board.finish(f"{rows} × {columns} tiles, each labelled r + c. The tiles labelled {d} go in one launch.")


def tile_edges(size: int) -> Picture:
    """Draw a tile's shared matrix twice: with the border that it loads, and with the edges that it stores."""
    board = Board(size + 3, 2 * size + 8, inches=0.44)
    for left, edge, title in ((0, 0, "S, loaded from"), (size + 5, size, "S, stored to")):
        for i in range(size + 1):
            for j in range(size + 1):
                board.cell(i, left + j, fill=PURPLE if (i, j) == (0, edge) else PAPER if i and j else SHADE)
            board.text(i, left - 0.85, "TILE" if i == size else i, color=MUTED, size=8, ha="right")
            board.text(-0.85, left + i, "TILE" if i == size else i, color=MUTED, size=8)
        board.frame(edge, left + 1, BLUE, columns=size, weight=3)
        board.frame(1, left + edge, GREEN, rows=size, weight=3)
        board.text(edge, left + size / 2, "top", color=BLUE, weight="bold", backgroundcolor=PAPER)
        board.text(size / 2, left + edge, "left", color=GREEN, weight="bold", rotation=90, va="center")
        board.note(-1.8, left - 0.5, title, weight="bold", size=11)
        board.key(size + 1.4, left, PURPLE, "corners[r]")
    board.arrow((size / 2, size + 1), (size / 2, size + 3.4), trim=0)
    board.text(size / 2 - 0.6, size + 2.2, "sweep")
    return board.finish(
        "Before the sweep, row 0 of S comes from top, column 0 from left and S[0][0] from corners. After it, "
        "the last row goes to top, the last column to left, and the end of row 0 to corners."
    )


def one_row(columns: int, at: int) -> Picture:
    """Draw two rows of a matrix, and the single array that holds the front edge of them."""
    board = Board(5, columns, inches=0.55)
    names = {(0, at - 1): "diag", (0, at): "up", (1, at - 1): "left", (1, at): "?"}
    for j in range(columns):
        board.cell(0, j, names.get((0, j), ""), fill=PALE_BLUE if j >= at else SHADE)
        board.cell(1, j, names.get((1, j), ""), fill=SKY if j < at else ORANGE if j == at else PAPER)
        board.cell(3, j, {at - 1: "left", at: "up"}.get(j, ""), fill=SKY if j < at else PALE_BLUE)
    for i, label in ((0, "the row before"), (1, "this row"), (3, "what the thread keeps")):
        board.text(i, -0.8, label, ha="right")
    board.text(4, (at - 1) / 2, "overwritten", color=MUTED)
    board.text(4, (at + columns - 1) / 2, "not yet", color=MUTED)
    return board.finish(
        "One array holds this row up to the current cell, and the row before from there on. "
        "It has the left and up neighbours, but the diagonal neighbour has been overwritten."
    )


def layouts(count: int, length: int) -> Picture:
    """Draw `count` sequences stored one after another and interleaved, with the bases that one step of a warp reads."""
    board = Board(5.5, count * length, inches=0.44)
    in_rows = [(t, j) for t in range(count) for j in range(length)]
    interleaved = [(t, j) for j in range(length) for t in range(count)]
    for line, order, title in ((0.8, in_rows, "One sequence after another"), (3.6, interleaved, "Interleaved")):
        board.title(title, i=line - 1.1)
        for place, (t, j) in enumerate(order):
            board.cell(line, place, f"{t}:{j}", fill=ORANGE if j == 1 else PALE_BLUE, size=9)
    board.key(5.1, 0, ORANGE, "read together at j = 1. The label t:j is base j of sequence t.")
    return board.finish(
        "With sequences stored one after another, the bases that the threads read together lie far apart. "
        "Interleaved, they lie side by side."
    )


def two_memories() -> Picture:
    """Draw the host's memory beside the device's, with a pointer into each and the copy between them."""
    board = Board(5.4, 13, inches=0.55)
    for left, title, name, colour in ((0, "the host's memory", "a", SKY), (8, "the device's memory", "a_gpu", ORANGE)):
        board.frame(0.5, left, MUTED, rows=4.2, columns=5, weight=1.2)
        board.text(-0.4, left + 2, title)
        for k, code in enumerate((3, 2, 3, 3)):
            board.cell(1, left + 0.5 + k, code, fill=colour)
        pointer = 3.4, 3.5 if left else 0.5
        board.cell(*pointer, name, fill=PALE_BLUE, size=8.5)
        board.arrow(pointer, (1.3, left + 0.5), BLUE, trim=0.08 if left else 0.2)
    board.arrow((1, 4.6), (1, 7.4), trim=0.05)
    board.text(0.5, 6, "cudaMemcpy", size=9)
    return board.finish(
        "The host's memory holds an array, and two pointers. The pointer a leads to that array. The pointer a_gpu "
        "leads to a second array, in the device's memory. cudaMemcpy copies the first array to the second."
    )
