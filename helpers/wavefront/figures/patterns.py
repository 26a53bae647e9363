"""Diagrams of the standard GPU patterns, one for each exercise of the assignment `patterns`."""

from collections.abc import Sequence

from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, MUTED, ORANGE, PALE_BLUE, PAPER, SHADE, SKY, Picture


def _heading(board: Board, i: float, j: float, text: str) -> None:
    """Draw a bold heading that starts at the left edge of cell (i, j)."""
    board.note(i, j - 0.5, text, weight="bold", size=11)


def _row(board: Board, i: float, j: float, values: Sequence[object], fill: str = PAPER) -> None:
    """Draw a row of cells that hold `values`, from cell (i, j) to the right."""
    for place, value in enumerate(values):
        board.cell(i, j + place, value, fill=fill)


def tile_transpose() -> Picture:
    """Draw a tile of 4 × 4 on its way from a matrix, through shared memory, to its place in the transpose."""
    board = Board(10, 26, inches=0.3)
    for i in range(8):
        _row(board, i, 0, [""] * 8)
        _row(board, i, 18, [""] * 8)
    for i in range(4):
        for j in range(4):
            value = 4 * i + j + 1
            board.cell(i, 4 + j, value, size=9, fill=ORANGE if i == 0 else PALE_BLUE)
            board.cell(2 + i, 11 + j, value, size=9, fill=ORANGE if i == 0 else PALE_BLUE)
            board.cell(4 + j, 18 + i, value, size=9, fill=ORANGE if i == 0 else PALE_BLUE)
    board.frame(2, 11, BLUE, rows=4)
    board.frame(4, 18, BLUE, columns=4)
    board.arrow((1.5, 7.7), (3, 10.3), trim=0)
    board.arrow((4, 14.7), (5.5, 17.3), trim=0)
    _heading(board, -1.2, 0, "a")
    _heading(board, 0.8, 11, "the tile")
    _heading(board, -1.2, 18, "out")
    board.key(8.4, 0, ORANGE, "one warp reads a row of a, and puts it in a row of the tile")
    board.frame(9.6, 0.2, BLUE, rows=0.6, columns=0.6, weight=2)
    board.note(9.4, 0.55, "after the barrier, it reads a column of the tile, and writes a row of out")
    return board.finish(
        "A block copies a square of a into a tile, row by row. A column of the tile then becomes a row of out."
    )


def tile_product() -> Picture:
    """Draw the tiles of two matrices that one block multiplies, in three steps, for its tile of the product."""
    board = Board(8, 28, inches=0.28)
    for left, name in ((0, "a"), (11, "b"), (22, "out")):
        for i in range(6):
            _row(board, i, left, [""] * 6)
        _heading(board, -1.2, left, name)
    for step, fill in enumerate((SKY, PALE_BLUE, SHADE)):
        for top, left in ((2, 2 * step), (2 * step, 15)):
            for i in range(2):
                _row(board, top + i, left, [step + 1] * 2, fill)
            board.frame(top, left, MUTED, rows=2, columns=2, weight=1.2)
    for i in (2, 3):
        _row(board, i, 26, [""] * 2, ORANGE)
    board.text(2.5, 8, "×", size=16)
    board.text(2.5, 19, "=", size=16)
    board.key(6.5, 0, ORANGE, "one block's part of the result")
    board.key(7.6, 0, SKY, "the two tiles that it loads in step 1. The others follow in steps 2 and 3")
    return board.finish(
        "A block's tile of the product needs a strip of rows of a and a strip of columns of b. It loads one tile of "
        "each strip in each step."
    )


def sliding_weights(x: Sequence[int], weights: Sequence[int], at: int) -> Picture:
    """Draw how element `at` of a convolution comes from a window of `x` and the weights."""
    taps = len(weights)
    out = [sum(w * value for w, value in zip(weights, x[i:], strict=False)) for i in range(len(x) - taps + 1)]
    board = Board(5, len(x), inches=0.45)
    _row(board, 0, 0, x)
    _row(board, 0, at, x[at : at + taps], PALE_BLUE)
    _row(board, 2, at, weights, SKY)
    _row(board, 4, 0, out)
    board.cell(4, at, out[at], fill=ORANGE)
    for k in range(taps):
        board.text(1, at + k, "×")
        board.arrow((2.55, at + k), (3.45, at + 0.15 * k), trim=0, weight=1.2)
    for i, name in ((0, "x"), (2, "weights"), (4, "out")):
        board.text(i, -0.8, name, ha="right", weight="bold")
    for j in range(len(x)):
        board.text(-0.85, j, j, color=MUTED, size=8)
    told = " + ".join(f"{w} × {value}" for w, value in zip(weights, x[at:], strict=False))
    board.note(5.2, -0.5, f"out[{at}] = {told} = {out[at]}")
    return board.finish(f"The weights lie under elements {at} to {at + taps - 1} of x. out[{at}] is {told}.")


def halo() -> Picture:
    """Draw a block's tile of 6 × 6, the halo round it, and the five cells that one thread reads."""
    board = Board(8, 20, inches=0.36)
    for i in range(8):
        for j in range(8):
            board.cell(i, j, fill=PAPER if 0 < i < 7 and 0 < j < 7 else PALE_BLUE)
    for i, j in ((2, 6), (4, 6), (3, 5), (3, 7)):
        board.arrow((i, j), (3, 6), trim=0.15, weight=1.2)
    board.cell(3, 6, fill=ORANGE)
    board.frame(1, 1, BLUE, rows=6, columns=6)
    board.numbers(8, 8)
    board.key(1, 9, PAPER, "the block has a thread for each of these")
    board.key(2.2, 9, PALE_BLUE, "the halo: needed too, but has no threads")
    board.key(3.4, 9, ORANGE, "this thread's right neighbour is in the halo")
    return board.finish(
        "A tile of 6 by 6 cells has a halo one cell wide, which makes it 8 by 8. A cell at the tile's edge has one of "
        "its four neighbours in the halo."
    )


def two_trees(values: Sequence[int]) -> Picture:
    """Draw two ways to add up `values` in rounds: with the busy threads spread out, and side by side."""
    count = len(values)
    rounds = count.bit_length() - 1
    board = Board(2 * rounds + 2, 2 * count + 2, inches=0.42)
    for left, title, is_packed in ((0, "Busy threads spread out", False), (count + 2, "Busy threads together", True)):
        held = list(values)
        _row(board, 0, left, held)
        for turn in range(1, rounds + 1):
            gap = count >> turn if is_packed else 1 << turn - 1
            _row(board, 2 * turn, left, [""] * count, SHADE)
            for t in range(gap) if is_packed else range(0, count, 2 * gap):
                held[t] += held[t + gap]
                board.cell(2 * turn, left + t, held[t], fill=ORANGE)
                for source in (t, t + gap):
                    board.arrow((2 * turn - 1.5, left + source), (2 * turn - 0.5, left + t), BLUE, 0.02, weight=1)
        for t in range(count):
            board.text(-0.85, left + t, t, color=MUTED, size=8)
        _heading(board, -1.7, left, title)
    board.key(2 * rounds + 1.3, 0, ORANGE, "this thread adds two numbers")
    board.key(2 * rounds + 1.3, count + 2, SHADE, "this thread is idle")
    return board.finish(
        f"{count} numbers are added in {rounds} rounds, and each round halves the busy threads. On the left, idle "
        "threads lie between the busy ones. On the right, the busy ones are always the first."
    )


def private_counts(blocks: Sequence[Sequence[int]], bins: int) -> Picture:
    """Draw blocks that each count their own values, and then add their counts to the global ones."""
    width = len(blocks[0])
    columns = len(blocks) * (width + 1) - 1
    board = Board(7, columns, inches=0.36)
    middle = (columns - 1) / 2
    for number, values in enumerate(blocks):
        left = number * (width + 1)
        centre = left + (width - 1) / 2
        _row(board, 0, left, values)
        _row(board, 3, centre - (bins - 1) / 2, [values.count(each) for each in range(bins)], PALE_BLUE)
        board.text(-1, centre, f"block {number}", color=MUTED)
        board.arrow((0.7, centre), (2.3, centre), BLUE, trim=0)
        board.arrow((3.7, centre), (5.3, middle + (centre - middle) / 5), trim=0)
    totals = [sum(values.count(each) for values in blocks) for each in range(bins)]
    _row(board, 6, middle - (bins - 1) / 2, totals, ORANGE)
    for each in range(bins):
        board.text(6.9, middle - (bins - 1) / 2 + each, f"{each}s", color=MUTED, size=8)
    for i, name in ((0, "values"), (3, "shared counts"), (6, "global counts")):
        board.text(i, -0.9, name, ha="right", weight="bold")
    return board.finish(
        f"Each of {len(blocks)} blocks counts its {width} values in {bins} shared counters. Those are added to the "
        f"global counts, which end as {totals}."
    )


def doubling(values: Sequence[int]) -> Picture:
    """Draw the rounds of a scan, in which each thread adds the number 1, 2, 4... places before its own."""
    rounds = (len(values) - 1).bit_length()
    board = Board(2 * rounds + 2, len(values), inches=0.46)
    held = list(values)
    _row(board, 0, 0, held)
    for turn in range(1, rounds + 1):
        gap = 1 << turn - 1
        held = [value + held[t - gap] if t >= gap else value for t, value in enumerate(held)]
        for t, value in enumerate(held):
            board.cell(2 * turn, t, value, fill=ORANGE if t < 2 * gap else PALE_BLUE)
            if t >= gap:
                board.arrow((2 * turn - 1.5, t - gap), (2 * turn - 0.5, t), BLUE, trim=0.02, weight=1.1)
        board.note(2 * turn - 1, len(values), f"each looks {gap} to its left, and adds")
    for t in range(len(values)):
        board.text(-0.85, t, t, color=MUTED, size=8)
    board.key(2 * rounds + 1.2, 0, ORANGE, "finished: the sum of everything up to here")
    return board.finish(f"In {rounds} rounds, {list(values)} becomes its running sums, {held}.")


def sparse_rows(matrix: Sequence[Sequence[int]], row: int) -> Picture:
    """Draw a sparse matrix beside its three arrays, with one `row` marked in each."""
    entries = [(i, j, value) for i, line in enumerate(matrix) for j, value in enumerate(line) if value]
    starts = [sum(i < first for i, _, _ in entries) for first in range(len(matrix) + 1)]
    left = len(matrix[0]) + 4
    board = Board(6, left + len(entries), inches=0.4)
    for i, line in enumerate(matrix):
        for j, value in enumerate(line):
            board.cell(i, j, value or "", fill=ORANGE if value and i == row else PAPER if value else SHADE)
    board.numbers(len(matrix), len(matrix[0]))
    for k, (i, j, value) in enumerate(entries):
        board.text(-0.85, left + k, k, color=MUTED, size=8)
        board.cell(0, left + k, value, fill=ORANGE if i == row else PAPER)
        board.cell(1.2, left + k, j, fill=ORANGE if i == row else PAPER)
    for i, start in enumerate(starts):
        board.text(2.65, left + i, i, color=MUTED, size=8)
        board.cell(3.5, left + i, start, fill=PALE_BLUE if i in (row, row + 1) else PAPER)
    for height, name in ((0, "values"), (1.2, "columns"), (3.5, "starts")):
        board.text(height, left - 0.8, name, ha="right", weight="bold")
    told = f"Row {row} starts at entry {starts[row]}, and stops before entry {starts[row + 1]}."
    board.note(5, -0.5, told)
    return board.finish(f"A matrix with {len(entries)} numbers that are not 0, and its three arrays. {told}")
