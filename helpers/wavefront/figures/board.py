"""Drawing on squared paper: the cells, labels and arrows that matrices and diagrams are made of.

One unit is one cell. Cell (i, j) is centred on x = j, y = i, and y grows downwards, as in a matrix.
"""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Rectangle

from wavefront.figures.style import INK, MUTED, PAPER, RULE, Picture, new_figure, picture

Point = tuple[float, float]  # (row, column)


class Board:
    """A sheet of `rows` × `columns` cells, each `inches` wide. Labels may hang over its edges."""

    def __init__(self, rows: float, columns: float, inches: float = 0.42) -> None:
        """Start a blank figure of `rows` × `columns` cells, each `inches` wide, with no axes showing."""
        self.figure = new_figure(columns * inches, rows * inches)
        self.axes: Axes = self.figure.add_axes((0, 0, 1, 1))
        # The limits are fixed, so shapes go in by add_artist: add_patch would measure each one to widen them.
        self.axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        self.axes.set_axis_off()

    def cell(self, i: float, j: float, text: object = "", fill: Any = PAPER, ink: str = INK, size: float = 10) -> None:
        """Draw cell (i, j), with text in it."""
        self.axes.add_artist(Rectangle((j - 0.5, i - 0.5), 1, 1, facecolor=fill, edgecolor=RULE, clip_on=False))
        if text != "":
            self.text(i, j, text, color=ink, size=size)

    def frame(self, i: float, j: float, colour: str, rows: float = 1, columns: float = 1, weight: float = 2.5) -> None:
        """Outline the cells from (i, j) down and to the right."""
        box = Rectangle((j - 0.5, i - 0.5), columns, rows, fill=False, edgecolor=colour, linewidth=weight)
        box.set(clip_on=False, zorder=3)
        self.axes.add_artist(box)

    def text(self, i: float, j: float, text: object, **style: Any) -> None:
        """Draw text centred on (i, j)."""
        style = {"ha": "center", "va": "center_baseline", "color": INK, "size": 10, "zorder": 5, **style}
        self.axes.text(j, i, str(text), parse_math=False, **style)

    def note(self, i: float, j: float, text: str, **style: Any) -> None:
        """Draw text that starts at (i, j) and runs to the right."""
        self.text(i, j, text, **({"ha": "left", "va": "center", "linespacing": 1.4} | style))

    def key(self, i: float, j: float, colour: str, text: str) -> None:
        """Draw one line of a legend."""
        self.axes.add_artist(Rectangle((j - 0.3, i - 0.3), 0.6, 0.6, facecolor=colour, edgecolor=RULE, clip_on=False))
        self.note(i, j + 0.55, text)

    def arrow(self, start: Point, end: Point, colour: str = INK, trim: float = 0.28, weight: float = 1.8) -> None:
        """Draw an arrow between two centres, with the share `trim` of its length cut off each end."""
        (i, j), di, dj = start, end[0] - start[0], end[1] - start[1]
        tail, head = (j + dj * trim, i + di * trim), (j + dj * (1 - trim), i + di * (1 - trim))
        arrow = FancyArrowPatch(tail, head, arrowstyle="-|>", mutation_scale=6 + 3 * weight, shrinkA=0, shrinkB=0)
        arrow.set(color=colour, linewidth=weight, zorder=4, clip_on=False)
        self.axes.add_artist(arrow)

    def numbers(self, rows: int, columns: int, away: float = 0.85) -> None:
        """Draw row numbers down the left and column numbers along the top."""
        for i in range(rows):
            self.text(i, -away, i, color=MUTED, size=8)
        for j in range(columns):
            self.text(-away, j, j, color=MUTED, size=8)

    def bases(self, a: str, b: str) -> None:
        """Draw sequence A down the rows and B along the columns, from row and column 1, with their numbers."""
        self.numbers(len(a) + 1, len(b) + 1, away=1.5)
        for i, base in enumerate(a, 1):
            self.text(i, -0.92, base, weight="bold", size=11)
        for j, base in enumerate(b, 1):
            self.text(-0.92, j, base, weight="bold", size=11)

    def title(self, text: str, i: float = -2.3) -> None:
        """Draw a title at the left of row `i`."""
        self.note(i, -0.5, text, size=11, weight="bold")

    def finish(self, alt: str) -> Picture:
        """Render the board as a picture with this alt text."""
        return picture(self.figure, alt)
