"""The debugger as a cell's output: a widget where Python runs, and one thread's story anywhere else."""

from __future__ import annotations

import base64
import functools
import gzip
import html
import json
import re
from importlib.resources import files
from numbers import Integral
from typing import Any

from rawsim.recording import Recording, WrongValue, thread_story
from rawsim.recording.replay import paused_garbage_collector
from wavefront.debugger.page_data import busiest_thread, page_data, wrong_value_text
from wavefront.errors import InputError
from wavefront.views.markup import MONOSPACE, STILL_OR_LIVE

_STEPS_IN_A_STILL = 16


class Debugger:
    """A `recording`, which opens on one `thread` of its focus. `story` tells any thread's steps as plain text."""

    def __init__(
        self, recording: Recording, title: str, wrong: WrongValue | None, block: int | None, at_end: bool
    ) -> None:
        """Open a recording, and choose the first thread to show, such as one in `block` or the one at fault.

        `wrong` is the element that a check found wrong, if any. With `at_end`, it opens at the end of the thread's
        work.
        """
        self.recording = recording
        self._at_end = at_end
        self._wrong = wrong_value_text(recording, title, wrong)
        launch = recording.launches[recording.focus]
        places = [place for fault in launch.faults for place in fault.places]
        self._step: int | None = None
        if block is not None:
            self.thread = busiest_thread(recording, recording.focus, block)
        elif places:
            self.thread, self._step = places[0]
        elif recording.wrong and recording.wrong.launch == recording.focus:
            self.thread, self._step = recording.wrong.thread, recording.wrong.step
        else:
            self.thread = busiest_thread(recording, recording.focus)

    def story(self, thread: int | None = None, launch: int | None = None) -> str:
        """Return what one thread did, line by line. Its number counts through the grid, and `launch` counts from 1."""
        numbers = [each.number + 1 for each in self.recording.launches]
        if launch is not None and launch not in numbers:
            raise InputError(f"Launch {launch!r} was not recorded. Open it with wf.debug(..., launch={launch!r}).")
        index = self.recording.focus if launch is None else numbers.index(launch)
        threads = self.recording.launches[index].threads
        if thread is not None and (not isinstance(thread, Integral) or thread not in threads):
            raise InputError(f"The threads that were recorded are {threads[0]:,} to {threads[-1]:,}, not {thread!r}.")
        return thread_story(self.recording, index, self.thread if thread is None else int(thread), most_steps=10_000)

    def data(self) -> dict[str, Any]:
        """Return all that the page needs, as JSON's types."""
        opening = {"launch": self.recording.focus, "thread": self.thread, "step": self._step, "atEnd": self._at_end}
        return page_data(self.recording) | {"opening": opening, "wrongText": self._wrong}

    def __repr__(self) -> str:
        """Return the debugger as plain text: what failed, and the first thread's story."""
        faults = self.recording.launches[self.recording.focus].faults
        headlines = [str(fault.error).partition("\n")[0] for fault in faults[:1]]
        story = thread_story(self.recording, self.recording.focus, self.thread, _STEPS_IN_A_STILL)
        return "\n\n".join(filter(None, [self._wrong, *headlines, *self.recording.notes, story]))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the debugger for Jupyter: a live widget, with one thread's story as text where widgets cannot show."""
        text = repr(self)
        still = (
            f'<pre style="{MONOSPACE};line-height:1.4;white-space:pre-wrap;color:inherit">{html.escape(text)}</pre>'
            "<p><small>One thread's story. Run this cell in Jupyter to step through all of them.</small></p>"
        )
        with paused_garbage_collector():
            data = packed(self.data())
        bundle, metadata = _widget_class()(data=data)._repr_mimebundle_()
        return bundle | {"text/plain": text, "text/html": still, STILL_OR_LIVE: {}}, metadata


def packed(data: dict[str, Any]) -> str:
    """Return the page's data as compressed JSON, in base 64."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=3, mtime=0)).decode()


def standalone_html(data: dict[str, Any]) -> str:
    """Return HTML that shows a live debugger in any page, with no Python and no other file."""
    return (
        f'<style>{_static("debugger.css")}</style><div class="wfd-host" data-recording="{packed(data)}"></div>'
        f'<script type="module">{_script()}\n'
        'const host = document.querySelector(".wfd-host:not(.taken)");\n'
        'host.classList.add("taken");\n'
        "openDebugger(host, host.dataset.recording);</script>"
    )


def _static(name: str) -> str:
    """Return the text of a file in the debugger's static/ folder."""
    return (files("wavefront.debugger") / "static" / name).read_text(encoding="utf-8")


def _script() -> str:
    """Return the page's modules as one, since a widget's module has no address from which to import the others."""
    text = "\n".join(map(_static, ("recording.js", "panels.js", "debugger.js")))
    return re.sub(r"^import [^;]*;\n", "", text, flags=re.MULTILINE)


@functools.cache
def _widget_class() -> Any:
    """Return the widget's class. anywidget is imported late, since a terminal and a grader never need it."""
    import anywidget
    import traitlets

    class DebuggerWidget(anywidget.AnyWidget):
        _esm = _script()
        _css = _static("debugger.css")
        data = traitlets.Unicode().tag(sync=True)

    return DebuggerWidget
