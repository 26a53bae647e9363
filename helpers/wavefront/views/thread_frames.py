"""The thread view's picture: a launch's threads beside its arrays, with one thread's cells picked out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rawsim.wording import plural
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, PALE_BLUE, PAPER, RED, RULE, SHADE
from wavefront.views.activity import Activity
from wavefront.views.drawing import PALE_ORANGE, Box, Drawing, Label, Line, Shape, dot, text_width
from wavefront.views.markup import number
from wavefront.views.panels import Panel, ThreadMap, array_panel

_WIDTH = 860
_MAP = Box(40, 78, 256, 256)
_ARRAYS = Box(316, 44, 536, 240)  # its height is that of the tallest array
_GUTTER, _HEADING = 28, 34  # the room left of an array, and above it
_MOST_MARKS = 400

# Both are indexed as Activity.uses counts: untouched, read, written, both.
_BY_ANY = (PAPER, PALE_BLUE, PALE_ORANGE, "#EBD9EA")
_BY_PICKED = (PAPER, BLUE, ORANGE, ORANGE)
_IDLE, _LIGHT_WORK, _MOST_WORK, _STRAYED, _UNTRACED = _THREAD_COLOURS = (SHADE, "#C4EBDD", "#6CCBAA", "#F2AE85", PAPER)


class ThreadFrames:
    """Draws one launch, with any of its threads picked."""

    def __init__(self, activity: Activity) -> None:
        self.activity, self.launch = activity, activity.launch
        self.map = ThreadMap(self.launch.grid, self.launch.block, _MAP)
        self.panels = _arranged([array.shape for array in self.launch.arrays], [a.name for a in self.launch.arrays])
        self._bottom = max(panel.y + panel.height for panel in [self.map.panel, *self.panels])
        self._strays = activity.strays()
        self._threads = self._thread_map()
        self._uses = [activity.uses(k, self.launch.accesses) for k in range(len(self.panels))]

    def frame(self, thread: int, element: tuple[int, int] | None = None) -> Drawing:
        """`element` is an array's number and an index into it, to outline."""
        accesses = self.activity.of(thread)
        shapes = [*self._title(), *self._threads, *self._picked(thread)]
        for k in range(len(self.panels)):
            shapes += self._array(k, thread, accesses)
        if element:
            shapes.append(self.panels[element[0]].mark(element[1], None, INK, 2.5))
        shapes += [*self._race(thread), *self._key(self._bottom + 22)]
        return Drawing(_WIDTH, math.ceil(self._bottom + 58), shapes, self._alt(thread, accesses))

    def element_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The array under a point, by its number, and the index there."""
        for k, panel in enumerate(self.panels):
            if (index := panel.cell_at(x, y)) is not None and index < self.activity.sizes[k]:
                return k, index
        return None

    def _title(self) -> list[Shape]:
        launch, used = self.launch, self.map.dimensions
        settings = [
            f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in launch.scalars.items()
        ]
        text = ",  ".join([f"grid {launch.grid[:used]}", f"block {launch.block[:used]}", *settings])
        left = 28 + text_width(launch.kernel, 15, True)
        while left + text_width(text, 12) > _WIDTH - 12 and len(text) > 1:
            text = text[:-2] + "…"
        return [Label(16, 21, launch.kernel, 15, bold=True), Label(left, 22, text, 12, MUTED)]

    def _thread_map(self) -> list[Shape]:
        activity, panel = self.activity, self.map.panel
        counts = activity.counts
        kinds = (counts > 0).astype(np.uint8) + ((counts == counts.max()) & (counts > 0))
        kinds[self._strays] = _THREAD_COLOURS.index(_STRAYED)
        kinds[activity.traced :] = _THREAD_COLOURS.index(_UNTRACED)
        levels = np.full(panel.rows * panel.columns, _THREAD_COLOURS.index(_UNTRACED), np.uint8)
        levels[self.map.cell(np.arange(activity.threads))] = kinds
        self._kinds = {_THREAD_COLOURS[kind] for kind in np.unique(kinds)}
        busy = f"{np.count_nonzero(counts):,} touch memory" if self.launch.complete else "not all traced"
        shapes = [
            *_heading(panel, plural(activity.threads, "thread"), busy),
            *panel.shaded(levels, _THREAD_COLOURS, PAPER),
            *self.map.block_edges(),
        ]
        if self.map.dimensions == 2:
            shapes += panel.indices(1)
        elif self.map.dimensions == 1 and panel.numbered:
            for thread, count in enumerate(counts):
                shapes += panel.number(self.map.cell(thread), str(thread), INK if count else "#9AA5B1")
        return shapes

    def _picked(self, thread: int) -> list[Shape]:
        panel, cell = self.map.panel, self.map.cell(thread)
        label = panel.number(cell, str(thread), PAPER, True) if self.map.dimensions == 1 else []
        return [panel.mark(cell, INK, INK), *label]

    def _array(self, k: int, thread: int, accesses: NDArray[Any]) -> list[Shape]:
        array, panel, block = self.launch.arrays[k], self.panels[k], thread // self.map.size
        shared = array.space == "shared"
        everyone = self.activity.uses(k, self.activity.of_block(block)) if shared else self._uses[k]
        mine = self.activity.uses(k, accesses)
        cells = np.flatnonzero(mine).tolist()
        outside = accesses["element"][(accesses["array"] == k) & ~self.activity.inside(accesses)]
        if len(outside):
            shapes = _heading(panel, array.name, f"[{outside[0]}] is outside", RED)
        else:
            shapes = _heading(panel, array.name, "shared" if shared else "")
        if len(cells) > _MOST_MARKS:
            shapes += panel.shaded(np.where(mine, mine + 4, everyone), _BY_ANY + _BY_PICKED)
        else:
            shapes += panel.shaded(everyone, _BY_ANY)
            for cell in sorted(cells, key=lambda cell: mine[cell]):
                shapes.append(panel.mark(cell, _BY_PICKED[mine[cell]], BLUE if mine[cell] == 3 else None))
        shapes += panel.indices(1 if len(array.shape) > 1 else panel.columns)
        if panel.numbered and array.name in self.activity.values:
            for cell, value in enumerate(self.activity.values[array.name].flat):
                ink = PAPER if mine[cell] == 1 else INK if mine[cell] else MUTED
                shapes += panel.number(cell, number(value), ink, bool(mine[cell]))
        return shapes

    def _race(self, thread: int) -> list[Shape]:
        """Both threads and their cell in red, tied together while either of them is the one picked."""
        race = self.activity.race
        if race is None:
            return []
        panel, threads = self.panels[race.array], self.map.panel
        shapes: list[Shape] = [panel.mark(race.element, None, RED, 3)]
        for rival, bend in zip(sorted(race.threads), (-1, 1), strict=False):
            cell = self.map.cell(rival)
            shapes.append(threads.mark(cell, None, RED, 3))
            if thread in race.threads:
                start, end = threads.centre(cell), panel.centre(race.element)
                start, end = (start[0], start[1] + bend * threads.side / 2), (end[0], end[1] + bend * panel.side / 2)
                curve = _arc(start, end, 26 * bend)
                shapes += [Line(curve, RED, 1.5), dot(*end, 3, RED)]
                x, y = curve[len(curve) // 2]
                shapes += _tag(x, y, "writes" if race.threads[rival] else "reads")
        return shapes

    def _key(self, y: float) -> list[Shape]:
        names = {_IDLE: "idle", _LIGHT_WORK: "busy", _MOST_WORK: "busiest", _STRAYED: "out of bounds"}
        if _LIGHT_WORK not in self._kinds:
            names[_MOST_WORK] = "busy"
        names[_UNTRACED] = "not traced"
        threads = [(INK, None, "picked"), *((fill, RULE, name) for fill, name in names.items() if fill in self._kinds)]
        picked: list[tuple[str, str | None, str]] = [(BLUE, None, "read"), (ORANGE, None, "written")]
        others = [(_BY_ANY[1], RULE, "read"), (_BY_ANY[2], RULE, "written")]
        if any((uses == 3).any() for uses in self._uses):
            picked.append((ORANGE, BLUE, "both"))
            others.append((_BY_ANY[3], RULE, "both"))
        if self.activity.race:
            threads.append((PAPER, RED, "in a race"))
        left = _ARRAYS.x + _GUTTER
        return [
            *_swatches(_MAP.x, y, threads[:3]),
            *_swatches(_MAP.x, y + 19, threads[3:]),
            Label(left, y, "By the picked thread:", 11, MUTED),
            *_swatches(left + 128, y, picked),
            Label(left, y + 19, "By the others:", 11, MUTED),
            *_swatches(left + 128, y + 19, others),
        ]

    def _alt(self, thread: int, accesses: NDArray[Any]) -> str:
        launch, race = self.launch, self.activity.race
        alt = (
            f"A launch of {launch.kernel} with {plural(self.activity.threads, 'thread')}, beside its arrays. "
            f"Picked: {self.map.name(thread)}, with {plural(int(accesses['read'].sum()), 'read')} and "
            f"{plural(int(accesses['write'].sum()), 'write')}."
        )
        if race:
            rivals = " and ".join(map(self.map.name, race.threads))
            alt += f" A race on {launch.arrays[race.array].name}[{race.element}] joins {rivals}."
        return alt


def _arranged(shapes: list[tuple[int, ...]], names: list[str]) -> list[Panel]:
    """Lay the arrays out like words on a page, the matrices first."""
    matrices = [k for k, shape in enumerate(shapes) if len(shape) > 1]
    panels: dict[int, Panel] = {}
    x, y, tallest = _ARRAYS.x, _ARRAYS.y, 0.0
    for k in [*matrices, *(k for k in range(len(shapes)) if k not in matrices)]:
        width = _ARRAYS.width / (2 if k in matrices and len(matrices) > 1 else 1) - _GUTTER - 4
        panel = array_panel(shapes[k], width, _ARRAYS.height if k in matrices else _ARRAYS.height / 3)
        room = _GUTTER + max(panel.width, text_width(names[k], 12, True) + 105)
        if x > _ARRAYS.x and x + room > _ARRAYS.x + _ARRAYS.width:
            x, y, tallest = _ARRAYS.x, y + _HEADING + tallest + 12, 0
        panels[k] = panel.at(x + _GUTTER, y + _HEADING)
        x, tallest = x + room + 4, max(tallest, panel.height)
    return [panels[k] for k in range(len(shapes))]


def _heading(panel: Panel, name: str, detail: str, colour: str = MUTED) -> list[Shape]:
    y = panel.y - 24
    return [
        Label(panel.x, y, name, 12, bold=True),
        Label(panel.x + text_width(name, 12, True) + 7, y, detail, 11, colour, bold=colour == RED),
    ]


def _swatches(x: float, y: float, entries: list[Any]) -> list[Shape]:
    shapes: list[Shape] = []
    for fill, stroke, name in entries:
        shapes += [Box(x, y - 6, 12, 12, fill, stroke, 1 if stroke == RULE else 2, 2), Label(x + 17, y, name, 11)]
        x += 29 + text_width(name, 11)
    return shapes


def _tag(x: float, y: float, text: str) -> list[Shape]:
    return [Box(x - 25, y - 8, 50, 16, RED, radius=8), Label(x, y - 0.5, text, 11, PAPER, "middle", True)]


def _arc(start: tuple[float, float], end: tuple[float, float], sag: float) -> list[tuple[float, float]]:
    along = np.linspace(0, 1, 25)
    x, y = (first + (last - first) * along for first, last in zip(start, end, strict=True))
    return list(zip(x, y + 4 * sag * along * (1 - along), strict=True))
