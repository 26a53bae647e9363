"""Runs inside a lesson's kernel, so that its views give what a page with no kernel can show."""

from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from wavefront.debugger.view import Debugger
from wavefront.views.animation import Animation

FRAMES = "application/vnd.wavegrade.frames+json"
RECORDING = "application/vnd.wavegrade.recording+json"


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Make this kernel display each view as a still picture, and each animation as its frames."""
    formatter = shell.display_formatter.mimebundle_formatter  # type: ignore[union-attr]
    formatter.for_type(Debugger, _recording)
    formatter.for_type(Animation, _frames)


def _recording(debugger: Debugger) -> dict[str, Any]:
    """Return a debugger's recording, from which the page makes a live debugger."""
    return {RECORDING: debugger.data()}


def _frames(sweep: Animation) -> dict[str, Any]:
    """Return an animation's frames, as SVG."""
    frames = [[d, frame.svg()] for d, frame in sweep.frames.items()]
    return {FRAMES: {"frames": frames, "milliseconds": sweep.milliseconds, "label": sweep.label}}
