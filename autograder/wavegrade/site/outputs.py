"""A cell's outputs as HTML that needs no kernel.

myst-nb renders outputs inside Sphinx, after our code has run. Each output must be searched for solutions as the reader
will see it, so it is rendered here.
"""

import json
from collections.abc import Iterable
from html import escape
from typing import Any

from nbformat import NotebookNode

from wavefront.debugger.view import standalone_html
from wavegrade.site.secrets import Secrets
from wavegrade.site.views import FRAMES, RECORDING

_WITHHELD = "<p><em>This output quotes the answer, so it is left out here. Run the lesson to see it.</em></p>"
_NO_DEBUGGER = "<p><em>In the notebook, the debugger opens here on your own kernel.</em></p>"


def as_html(outputs: Iterable[NotebookNode], secrets: Secrets) -> str:
    """Return a cell's outputs as HTML, without any line that would give an answer away."""
    outputs = list(outputs)
    # A check that fails shows its report, and then raises an error that only points to it.
    errors = [output for output in outputs if output.output_type == "error"]
    shown = [output for output in outputs if output not in errors] or errors
    parts = filter(None, (_html(output, secrets) for output in shown))
    return "".join(f'<div class="output">{_without(secrets, part)}</div>' for part in parts)


def _without(secrets: Secrets, markup: str) -> str:
    """Return the HTML without its secret lines, or only a note if it still has a secret."""
    if secrets.in_html(markup):
        markup = secrets.without_lines(markup)
    return _WITHHELD if secrets.in_html(markup) else markup


def _html(output: NotebookNode, secrets: Secrets) -> str:
    """Return one output as HTML."""
    if output.output_type == "stream":
        # What goes to stderr is about this run, such as a progress bar, and not about the lesson.
        return _text(output.text) if output.name == "stdout" else ""
    if output.output_type == "error":
        return _text(f"{output.ename}: {output.evalue}".removesuffix(": "))
    data = output.data
    if FRAMES in data:
        return _player(**data[FRAMES])
    if RECORDING in data:
        return _debugger(data[RECORDING], secrets)
    if markup := data.get("text/html") or data.get("image/svg+xml"):
        return markup
    if "image/png" in data:
        return f'<img alt="{escape(data.get("text/plain", ""))}" src="data:image/png;base64,{data["image/png"]}">'
    return _text(data.get("text/plain", ""))


def _debugger(recording: dict[str, Any], secrets: Secrets) -> str:
    """Return a live debugger, unless its kernel is an answer. A string that restates an answer is left out of it."""
    for source in recording["sources"]:
        secret = {string for string, _, text in source if text and secrets.in_text(text)}
        if "" in secret:  # the kernel's own string
            return _NO_DEBUGGER
        source[:] = [[string, number, None if string in secret else text] for string, number, text in source]
    for fault in (fault for launch in recording["launches"] for fault in launch["faults"]):
        fault["text"] = secrets.without_lines(fault["text"])
        if secrets.in_text(fault["text"]):
            return _NO_DEBUGGER
    return standalone_html(recording)


def _text(text: str) -> str:
    """Return plain text as HTML, or "" if it is blank."""
    return f"<pre>{escape(text.rstrip())}</pre>" if text.strip() else ""


def _player(frames: list[Any], milliseconds: int, label: str) -> str:
    """Return the HTML of an animation, which static/sweep.js plays. Without that, the middle frame shows."""
    middle = len(frames) // 2
    d, svg = frames[middle]
    data = json.dumps(frames).replace("<", r"\u003c")
    return (
        f'<div class="sweep" data-milliseconds="{milliseconds}"><div class="sweep-frame">{svg}</div>'
        '<div class="sweep-controls"><button type="button">Play</button>'
        f'<label>{escape(label)} <input type="range" min="0" max="{len(frames) - 1}" value="{middle}"></label>'
        f'<span class="sweep-d">{d}</span></div><script type="application/json">{data}</script></div>'
    )
