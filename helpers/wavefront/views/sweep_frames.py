"""One frame of the sweep: the matrix at diagonal d, its three figures and its place on the occupancy plot."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from wavefront.device.copying import is_on_device
from wavefront.errors import InputError
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, PAPER, RULE, SCORES, SHADE
from wavefront.views.drawing import PALE_ORANGE, Box, Cells, Drawing, Label, Line, Shape, dot, rules

Painter = Callable[[int], Any]

_WIDTH, _HEIGHT = 760, 400
_MATRIX = Box(44, 48, 374, 334)
_PLOT = Box(492, 168, 248, 186)
_PANEL_X = 446
_LARGEST_CELL = 36
_SMALLEST_PATCH = 2  # smaller cells are merged into patches, since each frame holds its own image
_POWERS_OF_TEN = ("1", "10", "100", "1,000", "10k", "100k", "1M", "10M")


class SweepFrames:
    """Draws any moment of the sweep that filled `H`, in the colours of `painter` or else in ours."""

    def __init__(self, H: NDArray[np.int32], a: str, b: str, painter: Painter | None) -> None:
        """Lay out the frames of the sweep that filled `H`. `painter` is the student's colouring, or None for ours."""
        self.H, self.a, self.b, self.painter = H, a, b, painter
        self.m, self.n = len(a), len(b)
        self.last = self.m + self.n
        self.best = _best_so_far(H)
        side = min(_LARGEST_CELL, _MATRIX.width / (self.n + 1), _MATRIX.height / (self.m + 1))
        # A very long, thin matrix is stretched, or it would be a hairline.
        self.cell_height, self.cell_width = (max(side, min(_LARGEST_CELL, 100 / size)) for size in H.shape)
        self.patch = [math.ceil(_SMALLEST_PATCH / size) for size in (self.cell_height, self.cell_width)]
        self.scores = H
        for axis, step in enumerate(self.patch):
            self.scores = np.maximum.reduceat(self.scores, np.arange(0, H.shape[axis], step), axis)

    def rows(self, d: int) -> range:
        """Return the rows in which diagonal d has an inner cell."""
        return range(max(1, d - self.n), min(self.m, d - 1) + 1)

    def frame(self, d: int) -> Drawing:
        """Draw the sweep as it stands at diagonal d."""
        score, row, column = self.best[d]
        place = f"at row {row:,}, column {column:,}" if score else "no match yet"
        alt = (
            f"The sweep of {self.m:,} against {self.n:,} bases at diagonal {d:,} of {self.last:,}. "
            f"Cells with work: {len(self.rows(d)):,}. Best score so far: {score:,}, {place}."
        )
        figures = [
            *_statistic(0, "diagonal d", d, f"2 to {self.last:,}", INK),
            *_statistic(80, "cells with work", len(self.rows(d)), f"of {self.H.size:,}", INK),
            *_statistic(184, "best score so far", score, f"at ({row}, {column})" if score else "", BLUE),
        ]
        return Drawing(_WIDTH, _HEIGHT, [*self._matrix(d), *self._bases(d), *figures, *self._occupancy(d)], alt)

    def _centre(self, i: int, j: int) -> tuple[float, float]:
        """Return the (x, y) in the drawing of the middle of cell (i, j)."""
        return _MATRIX.x + (j + 0.5) * self.cell_width, _MATRIX.y + (i + 0.5) * self.cell_height

    def _matrix(self, d: int) -> list[Shape]:
        """Return the shapes of the matrix, with a ring on the best cell so far."""
        rgba = self._our_colours(d) if self.painter is None else self._downsample(self._painted(self.painter, d))
        on_paper = rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:]
        size = (self.n + 1) * self.cell_width, (self.m + 1) * self.cell_height
        area = Cells(_MATRIX.x, _MATRIX.y, *size, np.rint(255 * on_paper).astype(np.uint8))
        shapes: list[Shape] = [area, Box(area.x, area.y, *size, None, RULE)]
        side = min(self.cell_width, self.cell_height)
        if side >= 18 and self.painter is None:
            shapes += rules(area, RULE, 1)
            for (i, j), value in np.ndenumerate(self.H):
                if i + j <= d or not (i and j):
                    ink = PAPER if on_paper[i, j].mean() < 0.42 else INK if i and j else MUTED
                    shapes.append(Label(*self._centre(i, j), str(value), min(13, side / 2), ink, "middle"))
        score, row, column = self.best[d]
        if score:
            centre, radius = self._centre(row, column), max(7, 0.45 * side)
            shapes += [dot(*centre, radius, None, PAPER, 4.5), dot(*centre, radius, None, BLUE, 2.5)]
        return shapes

    def _our_colours(self, d: int) -> NDArray[np.float64]:
        """Return the default RGBA colour of each cell at diagonal d."""
        tall, wide = self.patch
        i, j = np.indices(self.scores.shape) * np.array(self.patch)[:, None, None]
        rgba = SCORES(0.85 * self.scores / max(1, self.best[-1][0]))
        rgba[i + j > d] = to_rgba(SHADE)
        rows = np.array(self.rows(d))
        rgba[rows // tall, (d - rows) // wide] = to_rgba(ORANGE)
        if self.patch == [1, 1]:
            rgba[0] = rgba[:, 0] = to_rgba(PAPER)
        return rgba

    def _painted(self, painter: Painter, d: int) -> NDArray[np.float32]:
        """Call the student's painter, and raise unless it returns an RGBA array of the right shape."""
        painted = painter(d)
        rgba = np.asarray(painted.get() if is_on_device(painted) else painted)
        shape = (self.m + 1, self.n + 1, 4)
        if rgba.shape != shape or rgba.dtype.kind != "f":
            got = "None" if painted is None else f"{rgba.dtype} values of shape {rgba.shape}"
            raise InputError(
                f"frames({d}) returned {got}. It must return floats from 0 to 1 of shape {shape}: "
                "red, green, blue and alpha for each cell, borders included."
            )
        return np.nan_to_num(rgba).clip(0, 1).astype(np.float32)

    def _downsample(self, rgba: NDArray[np.float32]) -> NDArray[np.float32]:
        """Keep the brightest pixel of each patch, since sampling would lose a diagonal that is one cell wide."""
        (tall, wide), (rows, columns) = self.patch, self.scores.shape
        padded = np.pad(rgba, [(0, rows * tall - self.m - 1), (0, columns * wide - self.n - 1), (0, 0)], "edge")
        brightness = np.maximum(np.maximum(padded[..., 0], padded[..., 1]), padded[..., 2])
        pick = brightness.reshape(rows, tall, columns, wide).swapaxes(1, 2).reshape(rows, columns, -1).argmax(2)
        i, j = np.indices(pick.shape)
        return padded[i * tall + pick // wide, j * wide + pick % wide]

    def _bases(self, d: int) -> list[Shape]:
        """Return the shapes of the two sequences along the matrix's edges."""
        size = min(13, self.cell_width + 0.5, self.cell_height + 0.5)
        if size < 7:
            title = f"A, {self.m:,} bases, runs down. B, {self.n:,} bases, runs across."
            return [Label(_MATRIX.x, _MATRIX.y - 16, title, 12, MUTED)]
        shapes: list[Shape] = [
            Label(_MATRIX.x - 31, self._centre(1, 0)[1], "A", 12, MUTED, "middle", True),
            Label(_MATRIX.x - 31, self._centre(1, 0)[1] + 15, "↓", 12, MUTED, "middle", True),
            Label(self._centre(0, 1)[0] - 4, _MATRIX.y - 31, "B →", 12, MUTED, bold=True),
        ]
        rows = self.rows(d)
        left, top = self._centre(rows[0], d - rows[-1])
        width, height = len(rows) * self.cell_width, len(rows) * self.cell_height
        shapes.append(Box(_MATRIX.x - 20, top - self.cell_height / 2, 18, height, PALE_ORANGE, radius=3))
        shapes.append(Box(left - self.cell_width / 2, _MATRIX.y - 20, width, 18, PALE_ORANGE, radius=3))
        for i, base in enumerate(self.a, 1):
            shapes.append(Label(_MATRIX.x - 11, self._centre(i, 0)[1], base, size, INK, "middle"))
        for j, base in enumerate(self.b, 1):
            shapes.append(Label(self._centre(0, j)[0], _MATRIX.y - 11, base, size, INK, "middle"))
        return shapes

    def _occupancy(self, d: int) -> list[Shape]:
        """Return the shapes of the plot of threads with work in each launch."""
        left, right, bottom = _PLOT.x, _PLOT.x + _PLOT.width, _PLOT.y + _PLOT.height

        def height_of(count: float) -> float:
            """Return the y in the drawing for this many threads, on the plot's log scale."""
            return bottom - _PLOT.height * math.log(count / 0.7) / math.log(self.H.size / 0.7)

        def point(k: int) -> tuple[float, float]:
            """Return the (x, y) in the drawing of diagonal k's point on the plot."""
            return left + _PLOT.width * (k - 2) / max(1, self.last - 2), height_of(len(self.rows(k)))

        # On a log scale the curve bends at its ends, so a long one is sampled most densely there.
        steps = np.geomspace(1, min(self.m, self.n), 40).round().astype(int).tolist()
        samples = sorted({d, *(1 + k for k in steps), *(self.last + 1 - k for k in steps)})
        done = [point(k) for k in samples if k <= d]
        x, y = point(d)
        shapes: list[Shape] = [Line([(left, bottom), *done, (x, bottom)], None, fill=PALE_ORANGE)]
        for power, name in enumerate(_POWERS_OF_TEN[: len(str(self.H.size))]):
            level = height_of(10**power)
            shapes += [Line([(left, level), (right, level)], SHADE), Label(left - 9, level, name, 10, MUTED, "end")]
        return [
            *shapes,
            Label(_PANEL_X, _PLOT.y - 38, "Threads in each launch (log scale)", 12, INK, bold=True),
            Line([(left, _PLOT.y), (right, _PLOT.y)], MUTED, 1.5, dashed=True),
            Label(right, _PLOT.y - 11, f"one for every cell: {self.H.size:,}", 11, MUTED, "end"),
            Line([point(k) for k in samples], RULE, 2),
            Line(done, ORANGE, 3),
            Line([(left, bottom), (right, bottom)], MUTED),
            Line([(x, y), (x, bottom)], INK),
            dot(x, y, 5, ORANGE, INK, 1.5),
            Label((left + right) / 2, height_of(min(self.m, self.n)) - 16, "with work to do", 11, INK, "middle"),
            Label(left, bottom + 13, "2", 10, MUTED, "middle"),
            Label(right, bottom + 13, f"{self.last:,}", 10, MUTED, "middle"),
            Label((left + right) / 2, bottom + 20, "diagonal d", 11, MUTED, "middle"),
        ]


def _statistic(offset: float, name: str, value: int, detail: str, colour: str) -> list[Shape]:
    """Return the shapes of one large number, with its name above and a detail below."""
    x = _PANEL_X + offset
    return [
        Label(x, 37, name, 11.5, MUTED),
        Label(x, 64, f"{value:,}", 26 if value < 1000 else 21, colour, bold=True),
        Label(x, 90, detail, 11.5, MUTED),
    ]


def _best_so_far(H: NDArray[np.int32]) -> list[tuple[int, int, int]]:
    """Return, for each d, the (score, row, column) of the first maximum on diagonals 0 to d."""
    m, n = H.shape[0] - 1, H.shape[1] - 1
    best = [(0, 0, 0)]
    for d in range(1, m + n + 1):
        scores = H[:, ::-1].diagonal(n - d)
        row = max(0, d - n) + int(scores.argmax())
        best.append((int(scores.max()), row, d - row) if scores.max() > best[-1][0] else best[-1])
    return best
