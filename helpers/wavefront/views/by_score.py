"""The slider that plays the wavefront algorithm, one score a step, beside a sweep that has done as much work."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from wavefront import edits
from wavefront.bio.bases import Codes, Record, encode
from wavefront.errors import InputError
from wavefront.figures.style import BLUE, MUTED, ORANGE, RULE, SHADE
from wavefront.views.animation import Animation, frame_steps
from wavefront.views.drawing import Box, Cells, Drawing, Label, Shape

_LONGEST = 1000
_SIDE, _MARGIN, _TOP = 304, 24, 52
_COLOURS = (255 * np.array([to_rgb(colour) for colour in (SHADE, BLUE, ORANGE)])).round().astype(np.uint8)
_NEVER = 2**30


def animate_by_score(a: str | Record, b: str | Record) -> Animation:
    """Show a slider over the cells that WFA visits for an edit distance, beside as many cells of a sweep."""
    codes = encode(a, b)
    m, n = map(len, codes)
    if not 0 < min(m, n) <= max(m, n) <= _LONGEST:
        raise InputError(f"This shows from 1 to {_LONGEST:,} bases each way, and was given {m:,} × {n:,}. Show a part.")
    by_score = _first_visits(*codes)
    distance = int(by_score[m, n])
    visited = np.bincount(by_score[by_score != _NEVER]).cumsum()
    in_sweep_order = np.add(*np.indices(by_score.shape)).ravel().argsort(kind="stable").argsort()
    by_sweep = np.searchsorted(visited, in_sweep_order.reshape(by_score.shape), side="right")
    panels = {"By score (WFA)": _downsample(by_score), "By diagonal, after as many cells": _downsample(by_sweep)}
    scores = frame_steps(0, distance)
    frames = {s: _frame(panels, s, scores.step, int(visited[s]), by_score.size, s == distance) for s in scores}
    return Animation(scores, frames, "score", "s")


def _first_visits(a: Codes, b: Codes) -> NDArray[np.int64]:
    """Return a matrix of the edit score at which the wavefront algorithm first reaches each cell."""
    first = np.full((len(a) + 1, len(b) + 1), _NEVER)
    for score, front in reversed(list(enumerate(edits.fronts(a, b)))):
        for k, landed, reached in zip(*front, strict=True):
            for i in range(landed, reached + 1):
                first[i, i + k] = score
    return first


def _downsample(scores: NDArray[np.int64]) -> NDArray[np.int64]:
    """Shrink to one cell for each pixel at most, keeping the earliest score, so that a thin line survives."""
    step = -(-max(scores.shape) // _SIDE)
    for axis, size in enumerate(scores.shape):
        scores = np.minimum.reduceat(scores, np.arange(0, size, step), axis)
    return scores


def _frame(panels: dict[str, NDArray[np.int64]], s: int, step: int, visited: int, cells: int, done: bool) -> Drawing:
    """Draw both panels as they stand at score `s`."""
    shapes: list[Shape] = []
    for place, (title, scores) in enumerate(panels.items()):
        x = _MARGIN + place * (_SIDE + _MARGIN)
        height, width = (max(2, round(size * _SIDE / max(scores.shape))) for size in scores.shape)
        rgb = _COLOURS[(scores <= s).astype(int) + ((s - step < scores) & (scores <= s))]
        shapes += [Label(x, _TOP - 13, title, colour=MUTED), Cells(x, _TOP, width, height, rgb)]
        shapes.append(Box(x, _TOP, width, height, None, RULE))
    told = f"Score {s}: {visited:,} of {cells:,} cells visited ({visited / cells:.1%})."
    if done:
        told += " WFA has finished."
    shapes.append(Label(_MARGIN, 17, told, 13, bold=True))
    alt = f"{told} WFA's cells lie along the best path, and the sweep's fill a triangle in the top left corner."
    return Drawing(2 * _SIDE + 3 * _MARGIN, _TOP + height + 14, shapes, alt)
