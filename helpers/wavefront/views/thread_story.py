"""What one thread did, told line by line in the kernel's own source."""

from __future__ import annotations

import html
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rawsim.wording import as_typed
from wavefront.figures.style import BLUE, INK, ORANGE, PAPER, RED
from wavefront.views.activity import Activity
from wavefront.views.markup import MONOSPACE, callout
from wavefront.views.panels import ThreadMap

_MOST_CHIPS = 4
_MOST_LINES = 16
_MOST_NAMED = 3
_CELL = "padding:1px 8px 1px 0;border:none;vertical-align:baseline;max-width:none"


def story(activity: Activity, threads: ThreadMap, thread: int) -> str:
    """HTML: who the thread is, each line at which it touched memory, and the launch's findings."""
    inside, block = (", ".join(map(str, index[: threads.dimensions])) for index in threads.indices(thread))
    who = (
        f"<b>threadIdx.x = {inside}, blockIdx.x = {block}</b>"
        if threads.dimensions == 1
        else f"<b>threadIdx = ({inside}), blockIdx = ({block})</b>"
    )
    accesses = activity.of(thread)
    if len(accesses):
        deeds = _lines(activity, accesses)
    elif thread >= activity.traced:
        deeds = "<div>The trace ends before this thread.</div>"
    else:
        deeds = "<div>This thread is idle: it read no array and wrote none.</div>"
    if not activity.launch.complete:
        deeds += f"<div>Only the first {len(activity.launch.accesses):,} accesses of this launch were traced.</div>"
    findings = "".join(_folded(str(finding)) for finding in activity.findings[:2])
    return f'<div style="line-height:1.6;margin:6px 0 0;font-size:13px">{who}{deeds}{findings}</div>'


def who_touched(activity: Activity, threads: ThreadMap, array: int, index: int, block: int) -> str:
    """HTML: the threads that wrote one cell and that read it. `block` says whose shared memory."""
    deeds = []
    for verb, users in zip(("written", "read"), activity.users(array, index, block), strict=True):
        if users:
            more = f" and {len(users) - _MOST_NAMED:,} more" if len(users) > _MOST_NAMED else ""
            deeds.append(f"{verb} by {', '.join(map(threads.name, users[:_MOST_NAMED]))}{more}")
    nobody = "no thread touched it" if activity.launch.complete else "no thread that was traced touched it"
    name = html.escape(f"{activity.launch.arrays[array].name}[{index}]")
    return f'<div style="line-height:1.6;font-size:13px"><b>{name}:</b> {"; ".join(deeds) or nobody}.</div>'


def _lines(activity: Activity, accesses: NDArray[Any]) -> str:
    source = activity.launch.source.split("\n")
    lines = _in_order(accesses["line"])
    rows = []
    for line in lines[:_MOST_LINES]:
        here = accesses[accesses["line"] == line]
        chips = _chips(activity, here[here["read"]], "read") + _chips(activity, here[here["write"]], "wrote")
        text = source[line - 1].strip() if 0 < line <= len(source) else ""
        string, number = as_typed(activity.launch.source, line) if line else ("", "")
        place = f"{html.escape(string)} {number}".strip()
        rows.append(
            f'<tr style="background:none">'
            f'<td style="{_CELL};text-align:right;white-space:nowrap;opacity:0.65">{place}</td>'
            f'<td style="{_CELL};text-align:left">{html.escape(text.split("//")[0])}</td>'
            f'<td style="{_CELL};text-align:left">{chips}</td></tr>'
        )
    more = f"<div>And {len(lines) - _MOST_LINES} more lines.</div>" if len(lines) > _MOST_LINES else ""
    style = f"{MONOSPACE};margin:0;color:inherit;table-layout:auto;border-collapse:collapse"
    return f'<table style="{style}">{"".join(rows)}</table>{more}'


def _chips(activity: Activity, accesses: NDArray[Any], verb: str) -> str:
    arrays = activity.launch.arrays
    places = _in_order(accesses["element"] * len(arrays) + accesses["array"])
    chips = []
    for place in places[:_MOST_CHIPS]:
        element, k = divmod(place, len(arrays))
        text = f"{arrays[k].name}[{element}]"
        fill, ink = (BLUE, PAPER) if verb == "read" else (ORANGE, INK)
        if not 0 <= element < activity.sizes[k]:
            text, fill, ink = f"{text}, outside", RED, PAPER
        style = f"background:{fill};color:{ink};border-radius:4px;padding:0 5px;white-space:nowrap"
        chips.append(f'<span style="{style}">{html.escape(text)}</span>')
    if len(places) > _MOST_CHIPS:
        chips.append(f"and {len(places) - _MOST_CHIPS:,} more")
    return f"{verb} {' '.join(chips)} " if chips else ""


def _in_order(values: NDArray[Any]) -> list[int]:
    """Each value once, in the order of first appearance."""
    return values[np.sort(np.unique(values, return_index=True)[1])].tolist()


def _folded(message: str) -> str:
    headline = html.escape(message.partition("\n")[0])
    summary = f'<summary style="cursor:pointer"><b style="color:{RED}">✗</b> {headline}</summary>'
    return f'<details style="margin-top:4px">{summary}{callout(message)}</details>'
