"""Diagrams of sweeps that start in other corners, and are stored in other ways."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, PALE_BLUE, PAPER, SHADE, Picture
from wavefront.tasks.task import WALL, Task

Place = tuple[int, int]

_CORNERS = {"top left": (0, 0), "top right": (0, 1), "bottom left": (1, 0), "bottom right": (1, 1)}
_BACK = {1: (1, 1), 2: (1, 0), 3: (0, 1)}


def corners(m: int, n: int, d: int) -> Picture:
    """Draw one matrix swept from each of its corners, up to diagonal `d`."""
    board = Board(m + 1, 4 * (n + 2) - 1, inches=0.34)
    for number, (name, (bottom, right)) in enumerate(_CORNERS.items()):
        left = number * (n + 2)
        for i in range(m + 1):
            for j in range(n + 1):
                steps = (m - i if bottom else i) + (n - j if right else j)
                fill = ORANGE if steps == d else PALE_BLUE if steps < d else PAPER
                board.cell(i, left + j, steps, fill=fill, ink=MUTED if steps > d else INK, size=9)
        board.frame(m * bottom, left + n * right, BLUE)
        board.text(-1.1, left + n / 2, f"from the {name}", weight="bold")
    return board.finish(
        "Four copies of a matrix, each swept from another corner. Each cell shows how many rows and columns it is from "
        f"that corner, and the cells numbered {d} form a slanting line in each."
    )


def worked_task(
    task: Task,
    a: str,
    b: str,
    scores: np.ndarray,
    moves: np.ndarray,
    path: Sequence[Place],
    held: Mapping[Place, Place],
    shape: tuple[int, ...],
    framed: Place,
) -> Picture:
    """Draw a task's example: its score matrix with moves and path, beside the same scores as the array `H` stores them.

    `held` maps each used index of `H`, which has this `shape`, to its cell. The cell `framed` is outlined in both.
    """
    m, n = len(a), len(b)
    spread = 1.55
    left = spread * n + 3.6
    board = Board(max(spread * m + 3.4, shape[0]), left + shape[1], inches=0.35)
    down, across = -1 if task.from_bottom else 1, -1 if task.from_right else 1

    def draw(y: float, x: float, cell: Place) -> None:
        """Draw the score of `cell` at (y, x), coloured if it is on the path or the border."""
        on_border = cell[0] == path[0][0] or cell[1] == path[0][1]
        fill = ORANGE if cell in path else PALE_BLUE if on_border else PAPER
        board.cell(y, x, "10⁶" if scores[cell] == WALL else str(scores[cell]).replace("-", "−"), fill=fill, size=9)
        if cell == framed:
            board.frame(y, x, "black")

    for i, j in np.ndindex(m + 1, n + 1):
        draw(spread * i, spread * j, (i, j))
        if back := _BACK.get(int(moves[i, j])):
            start = spread * (i - down * back[0]), spread * (j - across * back[1])
            colour, weight = (INK, 1.8) if (i, j) in path else (MUTED, 0.9)
            board.arrow(start, (spread * i, spread * j), colour, trim=0.33, weight=weight)
    for i, base in enumerate(a + " " if task.from_bottom else " " + a):
        board.text(spread * i, -1, base, weight="bold", size=11)
        board.text(spread * i, -1.6, i, color=MUTED, size=8)
    for j, base in enumerate(b + " " if task.from_right else " " + b):
        board.text(-1, spread * j, base, weight="bold", size=11)
        board.text(-1.6, spread * j, j, color=MUTED, size=8)
    board.title("The matrix: scores, and moves as arrows", i=-2.5)

    for line, slot in np.ndindex(*shape):
        if (line, slot) in held:
            draw(line, left + slot, held[line, slot])
        else:
            board.cell(line, left + slot, "·", fill=SHADE, ink=MUTED)
    for line in range(shape[0]):
        board.text(line, left - 0.7, f"line {line}", color=MUTED, size=8, ha="right")
    for slot in range(shape[1]):
        board.text(-0.9, left + slot, slot, color=MUTED, size=8)
    board.text(-1.5, left + (shape[1] - 1) / 2, "slot", color=MUTED, size=8)
    board.note(-2.5, left - 0.5, "The same scores in H", size=11, weight="bold")
    for x, colour, text in ((-0.2, ORANGE, "the path"), (3, PALE_BLUE, "border"), (5.8, SHADE, "unused")):
        board.key(spread * m + 1.5, x, colour, text)
    return board.finish(
        f"The matrix of {a} and {b}, swept from the {task.corner}. Its scores, row by row, are {scores.tolist()}, and "
        f"its moves {moves.tolist()}. Beside it, the same scores in {shape[0]} lines of {shape[1]} slots."
    )
