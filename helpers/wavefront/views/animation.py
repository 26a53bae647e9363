"""The slider that plays a sweep, one diagonal a step."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from PIL import Image

from wavefront.bio.bases import Record, bases_of
from wavefront.bio.memory_limits import require_room
from wavefront.bio.reference import sweep
from wavefront.bio.scoring import DEFAULT_SCORING, Scoring
from wavefront.errors import InputError, WrongKind
from wavefront.views.drawing import Drawing
from wavefront.views.markup import STILL_OR_LIVE
from wavefront.views.sweep_frames import Painter, SweepFrames

_MOST_FRAMES = 100
_WIDGET = "application/vnd.jupyter.widget-view+json"
# The class of the slider that the JupyterLab extension hands the keys to, after a click on the picture.
_MAIN_SLIDER = "wavefront-main-slider"


class Animation(ipywidgets.VBox):
    """The slider, its play button and its frames, which are all drawn beforehand. Its `still` is the middle one."""

    # ipywidgets 7 displays a widget through this method, which would leave the still out.
    _ipython_display_ = None

    def __init__(
        self, diagonals: range, frames: Mapping[int, Drawing], unit: str = "diagonal", letter: str = "d"
    ) -> None:
        """Build a slider and a play button over these `frames`. `unit` and `letter` label the slider."""
        self.frames, self.label = frames, f"{unit} {letter}"
        self.milliseconds = min(400, 10 * round(800 / len(frames)))
        start = diagonals[len(diagonals) // 2]
        span = {"value": start, "min": diagonals[0], "max": diagonals[-1], "step": diagonals.step}
        position = ipywidgets.IntSlider(description=self.label, layout={"flex": "1 1 auto", "width": "auto"}, **span)
        position.add_class(_MAIN_SLIDER)
        play = ipywidgets.Play(interval=self.milliseconds, show_repeat=False, **span)
        play.set_trait("repeat" if play.has_trait("repeat") else "_repeat", True)  # ipywidgets 8, or 7
        ipywidgets.jslink((position, "value"), (play, "value"))
        screen = _stacked if hasattr(ipywidgets, "Stack") else _sent_at_each_step
        picture = screen(position, {d: frame.svg() for d, frame in frames.items()})

        advice = "Press play, drag the slider, or click it and step with ← and →."
        if diagonals.step > 1:
            advice += f" This long sweep is thinned to {len(frames)} frames, one every {diagonals.step} {unit}s."
        hint = ipywidgets.HTML(f'<div style="font-size:12px;line-height:1.5;opacity:0.8">{advice}</div>')
        self.still = frames[start]
        layout = {"width": "100%", "max_width": f"{self.still.width}px"}
        super().__init__([picture, ipywidgets.HBox([play, position]), hint], layout=layout)
        self.add_class("wavefront-view")

    def __repr__(self) -> str:
        return f"<Figure: {self.still.alt}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Return the animation for Jupyter: a live widget, with a still picture where widgets cannot show."""
        note = "<p><small>A still picture. Run this cell in Jupyter to move it.</small></p>"
        return {
            "text/plain": repr(self),
            "text/html": self.still.picture()._repr_html_() + note,
            _WIDGET: {"version_major": 2, "version_minor": 0, "model_id": self.model_id},
            STILL_OR_LIVE: {},
        }

    def save_gif(self, path: str | Path) -> None:
        """Write the frames as a GIF that loops, resting on the last."""
        # Stacked, the frames share one palette, which keeps colours steady and lets each store only what changed.
        pixels = np.vstack([np.asarray(frame.image(1)) for frame in self.frames.values()])
        strip = Image.fromarray(pixels).quantize(255)
        height = self.still.height
        first, *rest = (strip.crop((0, top, strip.width, top + height)) for top in range(0, strip.height, height))
        durations = [self.milliseconds] * len(rest) + [2000]
        first.save(path, "gif", save_all=True, append_images=rest, duration=durations, loop=0)


def frame_steps(first: int, last: int) -> range:
    """Return evenly spaced steps that end on `last`, and are few enough to draw beforehand."""
    return range(last, first - 1, (first - 1 - last) // _MOST_FRAMES)[::-1]


def _stacked(position: ipywidgets.IntSlider, svgs: Mapping[int, str]) -> ipywidgets.Widget:
    """Return a widget whose frames follow the slider in the browser, without asking Python."""
    layout, style = ipywidgets.Layout(margin="0", width="100%"), ipywidgets.widgets.widget_string.HTMLStyle()
    pages = [ipywidgets.HTML(svg, layout=layout, style=style) for svg in svgs.values()]
    # A page for every d, so that the slider's value is the page's index even in a thinned sweep.
    by_d = [pages[max(0, d - position.min) // position.step] for d in range(position.max + 1)]
    stack = ipywidgets.Stack(by_d, selected_index=position.value)
    ipywidgets.jsdlink((position, "value"), (stack, "selected_index"))
    return stack


def _sent_at_each_step(position: ipywidgets.IntSlider, svgs: Mapping[int, str]) -> ipywidgets.Widget:
    """Return a widget to which Python sends each frame, for ipywidgets 7, which has no Stack."""
    picture = ipywidgets.HTML(layout={"margin": "0", "width": "100%"})
    ipywidgets.dlink((position, "value"), (picture, "value"), lambda d: svgs[d - (d - position.min) % position.step])
    return picture


def animate(
    a: str | Record, b: str | Record, scoring: Scoring = DEFAULT_SCORING, frames: Painter | None = None
) -> Animation:
    """Show a slider over the sweep of `a` against `b`, with the work and the best score at each diagonal.

    `frames`, if given, paints the matrix: `frames(d)` returns an (m + 1, n + 1, 4) array of red, green, blue and alpha,
    from 0 to 1. It is called once a frame, before anything shows. A long sweep is thinned to 100 frames at most.
    """
    if frames is not None and not callable(frames):
        raise WrongKind(
            "frames must be a function from d to that diagonal's picture. Pass its name without calling it."
        )
    a, b = bases_of(a, "A"), bases_of(b, "B")
    if not (a and b):
        raise InputError(f"Sequence {'B' if a else 'A'} is empty, so there is no diagonal to show.")
    require_room(len(a), len(b))
    drawer = SweepFrames(sweep(a, b, scoring), a, b, frames)
    diagonals = frame_steps(2, drawer.last)
    return Animation(diagonals, {d: drawer.frame(d) for d in diagonals})
