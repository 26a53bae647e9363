"""A few flat shapes, drawn as SVG for a live view or as pixels for a still picture or a GIF.

Matplotlib takes a tenth of a second a figure, too long for views that prepare a hundred frames or follow a slider.
"""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from wavefront.figures.style import INK, PAPER, Picture

Point = tuple[float, float]

PALE_ORANGE = "#FBEBC8"

_STILL_SHARPNESS = 1.5
_OVERSAMPLING = 2  # Pillow does not smooth its lines, so they are drawn large and shrunk


@dataclass(frozen=True)
class Box:
    """A rectangle, whose corners may be rounded."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1
    radius: float = 0

    def svg(self) -> str:
        """Return the box as an SVG element."""
        return (
            f'<rect x="{self.x:.1f}" y="{self.y:.1f}" width="{self.width:.1f}" height="{self.height:.1f}" '
            f'rx="{self.radius:g}" {_paint(self.fill, self.stroke, self.weight)}/>'
        )

    def draw(self, image: Image.Image, scale: float) -> None:
        """Draw the box on a Pillow image."""
        spill = self.weight / 2 if self.stroke else 0  # SVG centres a stroke on the edge; Pillow puts it inside
        corners = (self.x - spill, self.y - spill, self.x + self.width + spill, self.y + self.height + spill)
        ImageDraw.Draw(image).rounded_rectangle(
            [round(scale * v) for v in corners],
            round(scale * (self.radius + spill)) if self.radius else 0,
            self.fill,
            self.stroke,
            round(scale * self.weight),
        )


@dataclass(frozen=True)
class Line:
    """A line through `points`, or with `fill` the area inside them."""

    points: Sequence[Point]
    stroke: str | None
    weight: float = 1
    fill: str | None = None
    dashed: bool = False

    def svg(self) -> str:
        """Return the line as an SVG element."""
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in self.points)
        dashes = ' stroke-dasharray="4"' if self.dashed else ""
        return f'<polyline points="{points}" {_paint(self.fill, self.stroke, self.weight)}{dashes}/>'

    def draw(self, image: Image.Image, scale: float) -> None:
        """Draw the line on a Pillow image."""
        pen = ImageDraw.Draw(image)
        points = [(scale * x, scale * y) for x, y in self.points]
        if self.fill:
            pen.polygon(points, self.fill)
        if self.stroke:
            for piece in _dashes(points, 4 * scale) if self.dashed else [points]:
                pen.line(piece, self.stroke, max(1, round(scale * self.weight)), "curve")


@dataclass(frozen=True)
class Label:
    """Text, with `y` at its middle."""

    x: float
    y: float
    text: str
    size: float = 12
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False

    def svg(self) -> str:
        """Return the label as an SVG element."""
        weight = ' font-weight="bold"' if self.bold else ""
        return (
            f'<text x="{self.x:.1f}" y="{self.y + 0.35 * self.size:.1f}" font-size="{self.size:.1f}" '
            f'fill="{self.colour}" text-anchor="{self.anchor}"{weight}>{html.escape(self.text)}</text>'
        )

    def draw(self, image: Image.Image, scale: float) -> None:
        """Draw the label on a Pillow image."""
        anchor = {"start": "ls", "middle": "ms", "end": "rs"}[self.anchor]
        place = (scale * self.x, scale * (self.y + 0.35 * self.size))
        ImageDraw.Draw(image).text(place, self.text, self.colour, _font(scale * self.size, self.bold), anchor)


@dataclass(frozen=True)
class Cells:
    """A (rows, columns, 3) array of bytes, stretched without smoothing so that each pixel is a cell."""

    x: float
    y: float
    width: float
    height: float
    rgb: NDArray[np.uint8]

    def svg(self) -> str:
        """Return the cells as an SVG element."""
        data = base64.b64encode(_png(Image.fromarray(self.rgb))).decode("ascii")
        return (
            f'<image x="{self.x:.1f}" y="{self.y:.1f}" width="{self.width:.1f}" height="{self.height:.1f}" '
            f'preserveAspectRatio="none" style="image-rendering:pixelated" href="data:image/png;base64,{data}"/>'
        )

    def draw(self, image: Image.Image, scale: float) -> None:
        """Draw the cells on a Pillow image."""
        size = (max(1, round(scale * self.width)), max(1, round(scale * self.height)))
        cells = Image.fromarray(self.rgb).resize(size, Image.Resampling.NEAREST)
        image.paste(cells, (round(scale * self.x), round(scale * self.y)))


Shape = Box | Line | Label | Cells


@dataclass(frozen=True)
class Drawing:
    """Shapes on the figures' own paper, which keeps them legible in any theme."""

    width: int
    height: int
    shapes: Sequence[Shape]
    alt: str

    def svg(self) -> str:
        """Return an SVG element that shrinks to fit a narrow page."""
        return (
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" aria-label="{html.escape(self.alt)}" '
            f'font-family="system-ui,sans-serif" stroke-linejoin="round" '
            f'style="display:block;width:100%;max-width:{self.width}px;border-radius:6px;background:{PAPER};'
            f'user-select:none">{"".join(shape.svg() for shape in self.shapes)}</svg>'
        )

    def image(self, scale: float) -> Image.Image:
        """Render the shapes as a Pillow image, with `scale` pixels to a unit."""
        size = (round(scale * self.width) * _OVERSAMPLING, round(scale * self.height) * _OVERSAMPLING)
        image = Image.new("RGB", size, PAPER)
        for shape in self.shapes:
            shape.draw(image, scale * _OVERSAMPLING)
        return image.reduce(_OVERSAMPLING)

    def picture(self) -> Picture:
        """Render the shapes as a still picture."""
        # A palette makes the file a third of the size, and a saved notebook holds it.
        small = self.image(_STILL_SHARPNESS).quantize(256)
        return Picture(_png(small), self.alt, self.width)


def dot(x: float, y: float, radius: float, fill: str | None, stroke: str | None = None, weight: float = 1) -> Box:
    """Return a circle centred on (x, y)."""
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, stroke, weight, radius)


def rules(area: Cells, colour: str, weight: float) -> list[Shape]:
    """Return the lines between the cells of `area`, as two zigzags, which are far shorter than a line each."""
    rows, columns = area.rgb.shape[:2]
    xs = np.linspace(area.x, area.x + area.width, columns + 1)
    ys = np.linspace(area.y, area.y + area.height, rows + 1)
    down = [(x, y) for k, x in enumerate(xs) for y in (ys[0], ys[-1])[:: (-1) ** k]]
    across = [(x, y) for k, y in enumerate(ys) for x in (xs[0], xs[-1])[:: (-1) ** k]]
    return [
        Line(down, colour, weight),
        Line(across, colour, weight),
        Box(area.x, area.y, area.width, area.height, None, colour, weight),
    ]


def _paint(fill: str | None, stroke: str | None, weight: float) -> str:
    """Return the SVG attributes for a fill and a stroke."""
    return f'fill="{fill or "none"}"' + (f' stroke="{stroke}" stroke-width="{weight:g}"' if stroke else "")


def _dashes(points: Sequence[Point], length: float) -> Iterable[list[Any]]:
    """Cut a line into dashes of about this length."""
    for start, end in pairwise(np.array(points)):
        stops = np.linspace(start, end, max(2, round(float(np.hypot(*(end - start))) / length)))
        yield from ([tuple(a), tuple(b)] for a, b in zip(stops[::2], stops[1::2], strict=False))


def _png(image: Image.Image) -> bytes:
    """Return an image as the bytes of a PNG file."""
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()


@cache
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    """Load matplotlib's DejaVu Sans at this size, for Pillow."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", name)
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
