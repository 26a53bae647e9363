"""Diagrams of launches: which thread gets which element."""

from __future__ import annotations

from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, MUTED, ORANGE, PALE_BLUE, PAPER, SHADE, Picture


def thread_line(count: int, block: int) -> Picture:
    """Draw the fewest blocks of `block` threads that cover `count` elements, and how each thread finds its number."""
    blocks = -(-count // block)
    board = Board(5, blocks * (block + 0.4), inches=0.46)
    for t in range(blocks * block):
        x = t + 0.4 * (t // block)
        spare = t >= count
        board.cell(1, x, t % block, fill=SHADE if spare else PALE_BLUE)
        board.text(2, x, t, weight="bold")
        if spare:
            board.text(3.6, x, "spare", color=MUTED, size=8)
        else:
            board.arrow((2.3, x), (3.05, x), MUTED, trim=0, weight=1.2)
            board.cell(3.6, x, f"[{t}]", fill=ORANGE)
    for number in range(blocks):
        left = number * (block + 0.4)
        board.frame(1, left, BLUE, columns=block, weight=2)
        board.text(0, left + (block - 1) / 2, number, color=BLUE, weight="bold")
    for i, label in (
        (0, "blockIdx.x"),
        (1, "threadIdx.x"),
        (2, f"t = blockIdx.x * {block} + threadIdx.x"),
        (3.6, "out"),
    ):
        board.text(i, -0.9, label, ha="right", family="monospace", size=9)
    return board.finish(
        f"{blocks} blocks of {block} threads. threadIdx.x restarts in each block, while t runs from 0 to "
        f"{blocks * block - 1}. Threads 0 to {count - 1} each own one element of out, and the rest are spare."
    )


def thread_grid(rows: int, columns: int, block: int) -> Picture:
    """Draw square blocks laid over a matrix, with each cell's place in memory."""
    down, across = -(-rows // block), -(-columns // block)
    height, width = down * block, across * block
    board = Board(height, width, inches=0.29)
    row, column = rows // 2, columns // 2
    for i in range(height):
        for j in range(width):
            if i < rows and j < columns:
                board.cell(i, j, i * columns + j, fill=ORANGE if (i, j) == (row, column) else PALE_BLUE, size=8)
            else:
                board.cell(i, j, fill=SHADE)
    for y in range(down):
        for x in range(across):
            board.frame(y * block, x * block, BLUE, rows=block, columns=block, weight=2)
    board.numbers(height, width, away=1)
    board.note(-2, -0.5, "x: the column, j  →")
    board.text(-0.5, -2.1, "←  y: the row, i", rotation=90, va="top")
    left = width + 0.8
    board.key(0.5, left, PALE_BLUE, "a thread with a cell; the number\nis the cell's place in memory")
    board.key(3, left, ORANGE, f"row {row}, column {column}:\n{row} * {columns} + {column} = {row * columns + column}")
    board.key(5.5, left, SHADE, "a spare thread, which the\nguard sends home")
    board.frame(7.7 + 0.2, left - 0.1 + 0.3, BLUE, rows=0.6, columns=0.6, weight=2)
    board.note(7.7, left + 0.55, f"a block of {block} × {block} threads")
    return board.finish(
        f"{across} × {down} blocks of {block} × {block} threads cover a matrix of {rows} rows and {columns} columns. "
        f"Cells are numbered row by row, so row {row}, column {column} is element {row * columns + column}."
    )


def which_cell(a: str, b: str, d: int) -> Picture:
    """Draw diagonal `d` with its threads' numbers, beside the array that they fill."""
    m, n = len(a), len(b)
    rows = range(max(1, d - n), min(m, d - 1) + 1)
    board = Board(m + 1, n + 4)
    for i in range(m + 1):
        for j in range(n + 1):
            if i in rows and i + j == d:
                board.cell(i, j, f"t={i - rows.start}", fill=ORANGE, size=9)
            else:
                board.cell(i, j, fill=SHADE if i == 0 or j == 0 else PALE_BLUE if i + j < d else PAPER)
    for t, i in enumerate(rows):
        board.arrow((i, d - i + 0.6), (i, n + 1.9), MUTED, trim=0, weight=0.8)
        board.cell(i, n + 2.5, f"[{t}]", fill=ORANGE, size=9)
    board.text(rows.start - 1, n + 2.5, "values", family="monospace")
    board.bases(a, b)
    board.title(f"d = {d},  i_start = {rows.start},  count = {len(rows)}")
    return board.finish(
        f"Diagonal {d} has {len(rows)} cells. Thread 0 has row {rows.start}, column {d - rows.start}; each later "
        "thread is one row down and one column left, and writes the next element of values."
    )


def launches(m: int, n: int) -> Picture:
    """Draw one stack of squares for each launch of a compact sweep: a square is a thread with work."""
    tallest = min(m, n)
    board = Board(tallest + 1, 1.25 * (m + n - 1), inches=0.3)
    for d in range(2, m + n + 1):
        x = 1.25 * (d - 2)
        for t in range(min(m, d - 1) - max(1, d - n) + 1):
            board.cell(tallest - 1 - t, x, t, fill=ORANGE, size=8)
        board.text(tallest + 0.1, x, d)
    board.text(tallest + 0.1, -1, "d", ha="right", weight="bold")
    board.title("The threads with work in each launch", i=-1.4)
    return board.finish(f"{m + n - 1} launches. The threads with work rise from 1 to {tallest} and fall back to 1.")
