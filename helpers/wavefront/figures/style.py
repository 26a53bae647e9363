"""The look that every figure shares, and the picture that a notebook displays."""

from __future__ import annotations

import base64
import html
import io
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
ORANGE = "#E69F00"  # the diagonal being computed
BLUE = "#0072B2"
SKY = "#56B4E9"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"

# Figures bring their own paper, so one picture is legible in light and dark themes.
PAPER = "#FFFFFF"
INK = "#1F2933"
MUTED = "#616E7C"
RULE = "#CBD2D9"
SHADE = "#EEF1F4"
PALE_BLUE = "#CDE8F8"

SCORES = LinearSegmentedColormap.from_list("scores", [PAPER, "#A7E3CF", GREEN, "#00402F"])

_SCREEN_DPI = 96
_SHARPNESS = 1.5


@dataclass(frozen=True)
class Picture:
    """A finished figure. It shows itself, with its alt text, as a cell's last value or through `display`."""

    png: bytes = field(repr=False)
    alt: str
    width: int

    def save(self, path: str | Path) -> None:
        """Write the picture as a PNG file."""
        Path(path).write_bytes(self.png)

    def _repr_html_(self) -> str:
        """Return the picture as an HTML image with its alt text, for Jupyter."""
        data = base64.b64encode(self.png).decode("ascii")
        return (
            f'<img alt="{html.escape(self.alt)}" width="{self.width}" '
            f'style="max-width:100%;height:auto;border-radius:6px" src="data:image/png;base64,{data}">'
        )

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"


def new_figure(width: float, height: float) -> Figure:
    """Return a blank figure, sized in inches, that pyplot does not know of and so never shows twice."""
    figure = Figure(figsize=(width, height), facecolor=PAPER)
    FigureCanvasAgg(figure)
    return figure


def picture(figure: Figure, alt: str) -> Picture:
    """Render `figure`, cropped to what is drawn so that no label is clipped."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_SCREEN_DPI * _SHARPNESS, bbox_inches="tight", pad_inches=0.15)
    png = buffer.getvalue()
    pixels_wide = int.from_bytes(png[16:20], "big")  # the first field of a PNG's header chunk
    return Picture(png, alt, round(pixels_wide / _SHARPNESS))


def tidy_chart(axes: Axes, xlabel: str, ylabel: str) -> None:
    """Give a line or bar chart its labels, a faint grid and no box."""
    axes.set_xlabel(xlabel, color=INK)
    axes.set_ylabel(ylabel, color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(which="both", colors=MUTED)
    axes.grid(axis="y", color=SHADE)
    axes.set_axisbelow(True)
