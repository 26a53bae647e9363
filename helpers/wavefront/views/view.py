"""A widget that carries a still picture, for pages with no live kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import ipywidgets

from wavefront.views.drawing import Drawing
from wavefront.views.markup import STILL_OR_LIVE

_WIDGET = "application/vnd.jupyter.widget-view+json"
# The class of the slider that labextension/ hands the keys to, after a click on the picture.
MAIN_SLIDER = "wavefront-main-slider"


class View(ipywidgets.VBox):
    """A box of widgets that also displays a still picture of itself."""

    # ipywidgets 7 displays a widget through this method, which would leave the still out.
    _ipython_display_ = None

    def __init__(self, children: Sequence[ipywidgets.Widget], still: Drawing) -> None:
        self.still = still
        super().__init__(children, layout={"width": "100%", "max_width": f"{still.width}px"})
        self.add_class("wavefront-view")

    def __repr__(self) -> str:
        return f"<Figure: {self.still.alt}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        note = "<p><small>A still picture. Run this cell in Jupyter to move it.</small></p>"
        return {
            "text/plain": repr(self),
            "text/html": self.still.picture()._repr_html_() + note,
            _WIDGET: {"version_major": 2, "version_minor": 0, "model_id": self.model_id},
            STILL_OR_LIVE: {},
        }


def slider(description: str, **settings: Any) -> ipywidgets.IntSlider:
    """Return a slider that fills its row."""
    layout = {"flex": "1 1 auto", "width": "auto"}
    return ipywidgets.IntSlider(description=description, layout=layout, **settings)


def hint(text: str) -> ipywidgets.HTML:
    """Return a line of small help text."""
    return ipywidgets.HTML(f'<div style="font-size:12px;line-height:1.5;opacity:0.8">{text}</div>')
