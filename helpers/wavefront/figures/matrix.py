"""A score matrix, or a matrix of moves, with the bases on its axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavefront.bio.bases import Record
from wavefront.device.copying import is_on_device
from wavefront.errors import InputError, WrongKind
from wavefront.figures.board import Board
from wavefront.figures.style import (
    BLUE,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    RED,
    SCORES,
    SHADE,
    Picture,
    new_figure,
    picture,
)

Cell = tuple[int, int]

_MOST_NUMBERED = 20  # rows or columns; past this the numbers would be too small to read
_MOST_LETTERED = 60
_MOST_PIXELS = 700
_STEPS = {1: (-1, -1), 2: (-1, 0), 3: (0, -1)}


def plot_matrix(
    H: Any,
    a: str | Record,
    b: str | Record,
    *,
    title: str = "",
    diagonal: int | None = None,
    path: Sequence[Cell] = (),
    expected: Any = None,
) -> Picture:
    """Draw the score matrix `H` of the sequences `a` (rows) and `b` (columns).

    A small matrix shows its numbers and a large one is a heat map. `diagonal` marks the cells with
    i + j == diagonal, `path` marks a list of (row, column), and cells that differ from `expected` are crossed out.
    """
    a, b = _letters(a), _letters(b)
    scores = _on_host(H, a, b)
    wrong = np.zeros(scores.shape, bool) if expected is None else scores != _on_host(expected, a, b)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    alt = (
        f"{title or 'Score matrix'}: {len(a)} bases of A down the rows, {len(b)} of B along the columns. "
        f"The highest score is {scores.max()}, at row {row}, column {column}."
    )
    if wrong.any():
        alt += f" {wrong.sum()} cells are marked as wrong."
    draw = _draw_numbered if max(scores.shape) <= _MOST_NUMBERED else _draw_heat_map
    return draw(scores, a, b, title, diagonal, path, wrong, alt)


def plot_moves(moves: Any, a: str | Record, b: str | Record, *, title: str = "", path: Sequence[Cell] = ()) -> Picture:
    """Draw each cell's move as an arrow to the neighbour it came from, or a dot for a stop."""
    a, b = _letters(a), _letters(b)
    codes = _on_host(moves, a, b)
    if max(codes.shape) > 2 * _MOST_NUMBERED:
        raise InputError(f"plot_moves draws at most {2 * _MOST_NUMBERED} rows and columns. Use plot_matrix with path=.")
    board = Board(*codes.shape)
    for (i, j), code in np.ndenumerate(codes):
        mark = "" if code in _STEPS else "·" if code == 0 else f"{code}?"
        board.cell(i, j, mark, fill=ORANGE if (i, j) in path else SHADE if code == 0 else PAPER)
        if code in _STEPS:
            di, dj = _STEPS[code]
            board.arrow((i - di / 2, j - dj / 2), (i + di / 2, j + dj / 2), trim=0.22, weight=1.2)
    board.bases(a, b)
    board.title(title)
    return board.finish(f"{title or 'Moves'}: an arrow in each cell points to where its score came from; a dot stops.")


def _letters(sequence: str | Record) -> str:
    """Return the text of a string or a record."""
    if isinstance(sequence, Record):
        return sequence.sequence
    if not isinstance(sequence, str):
        raise WrongKind('The axes need the sequences as text, such as "TGTTACGG", not their codes.')
    return sequence


def _on_host(matrix: Any, a: str, b: str) -> NDArray[Any]:
    """Return a matrix as a NumPy array. Raise if its shape does not suit the sequences."""
    if matrix is None:
        raise InputError("The matrix to draw is None. Is the function that makes it finished, and does it return it?")
    array = np.asarray(matrix.get() if is_on_device(matrix) else matrix)
    if array.shape != (len(a) + 1, len(b) + 1):
        raise InputError(
            f"The matrix has shape {array.shape}, but sequences of {len(a)} and {len(b)} bases need "
            f"{(len(a) + 1, len(b) + 1)}: a row for each base of A, a column for each of B, and the borders."
        )
    return array


def _draw_numbered(
    scores: NDArray[Any],
    a: str,
    b: str,
    title: str,
    diagonal: int | None,
    path: Sequence[Cell],
    wrong: NDArray[np.bool_],
    alt: str,
) -> Picture:
    """Draw a small score matrix with its numbers, and with the diagonal, the path and the `wrong` cells marked."""
    board = Board(*scores.shape)
    top = max(int(scores.max()), 1)
    for (i, j), score in np.ndenumerate(scores):
        text = score if abs(int(score)) < 10_000 else "?"  # memory that nothing wrote
        depth = 0.75 * max(score, 0) / top
        if (i, j) in path or (i + j == diagonal and i and j):
            board.cell(i, j, text, fill=ORANGE)
        elif wrong[i, j]:
            board.cell(i, j, text, fill="#FBE3D4")
            board.axes.plot([j + 0.16, j + 0.42], [i - 0.42, i - 0.16], color=RED, linewidth=1.4)
            board.axes.plot([j + 0.16, j + 0.42], [i - 0.16, i - 0.42], color=RED, linewidth=1.4)
        elif i == 0 or j == 0:
            board.cell(i, j, text, fill=SHADE, ink=MUTED)
        else:
            board.cell(i, j, text, fill=SCORES(depth), ink=PAPER if depth > 0.65 else INK)
    for start, end in pairwise(path):
        board.arrow(start, end, trim=0.33, weight=1.3)
    board.bases(a, b)
    board.title(title)
    return board.finish(alt)


def _draw_heat_map(
    scores: NDArray[Any],
    a: str,
    b: str,
    title: str,
    diagonal: int | None,
    path: Sequence[Cell],
    wrong: NDArray[np.bool_],
    alt: str,
) -> Picture:
    """Draw a large score matrix as a heat map, with the diagonal, the path and the `wrong` cells marked."""
    m, n = len(a), len(b)
    height = float(np.clip(6.5 * m / max(n, 1), 2.2, 4.8))
    figure = new_figure(float(np.clip(height * n / max(m, 1), 2.2, 6.5)) + 1.2, height)
    axes = figure.add_subplot()
    extent = (-0.5, n + 0.5, m + 0.5, -0.5)
    image = axes.imshow(_downsample(scores), cmap=SCORES, vmin=0, extent=extent, aspect="auto", interpolation="nearest")
    figure.colorbar(image, ax=axes, label="score", fraction=0.05, pad=0.03)
    if wrong.any():
        marks = np.ma.masked_equal(_downsample(wrong), False)
        axes.imshow(marks, cmap=SCORES.from_list("wrong", [RED, RED]), extent=extent, aspect="auto")
    if diagonal is not None:
        rows = np.arange(max(1, diagonal - n), min(m, diagonal - 1) + 1)
        axes.plot(diagonal - rows, rows, color=ORANGE, linewidth=3)
    if len(path):
        axes.plot([j for _, j in path], [i for i, _ in path], color=ORANGE, linewidth=2)
        axes.plot(path[0][1], path[0][0], "o", color=BLUE, clip_on=False)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set(xlabel=f"B, {n:,} bases", ylabel=f"A, {m:,} bases")
    if max(m, n) <= _MOST_LETTERED:
        axes.set_yticks(range(1, m + 1), list(a), size=7)
        axes.set_xticks(range(1, n + 1), list(b), size=7)
        axes.tick_params(length=0)
    axes.set_title(title, loc="left", size=11, weight="bold", color=INK, pad=10, parse_math=False)
    return picture(figure, alt)


def _downsample(matrix: NDArray[Any]) -> NDArray[Any]:
    """Shrink a matrix by keeping each patch's maximum, since sampling would lose a ridge that is one cell wide."""
    for axis, size in enumerate(matrix.shape):
        matrix = np.maximum.reduceat(matrix, np.arange(0, size, -(-size // _MOST_PIXELS)), axis=axis)
    return matrix
