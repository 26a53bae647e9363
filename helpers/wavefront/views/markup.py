"""Text beside a view, in the page's own colours so that it suits any theme."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any

import numpy as np

import rawsim
from wavefront.figures.style import BLUE, RED

# Claimed by the JupyterLab extension, which shows an output's HTML until its widget is live.
STILL_OR_LIVE = "application/vnd.wavefront.view+json"
MONOSPACE = "font-family:var(--jp-code-font-family,monospace);font-size:12.5px"


@dataclass(frozen=True, repr=False)
class Notice:
    """Stands in for a view that cannot be drawn, and says why."""

    text: str
    colour: str = BLUE

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        """Return the notice as a coloured box of HTML, for Jupyter."""
        return callout(self.text, self.colour)


def callout(text: str, colour: str = RED) -> str:
    """Return HTML for a message, with its line breaks kept and its first line in bold."""
    first, newline, rest = html.escape(text).partition("\n")
    return (
        f'<pre style="{MONOSPACE};line-height:1.45;white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;'
        f"margin:6px 0;padding:8px 12px;max-width:820px;color:inherit;background:{colour}14;"
        f'border-left:4px solid {colour};border-radius:4px"><b>{first}</b>{newline}{rest}</pre>'
    )


def number(value: Any) -> str:
    """Format an element's value in a few characters, or as ? for memory that nothing wrote."""
    kind = value.dtype.kind
    if kind not in "biuf":
        return "·"
    if value.dtype.itemsize >= 4 and value == rawsim.poison(value.dtype):
        return "?"
    return f"{value:.4g}" if kind == "f" else str(np.int64(value) if kind == "b" else value)
