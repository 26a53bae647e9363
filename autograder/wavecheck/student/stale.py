"""Notice an answer whose cell was edited but not run again. Python sees only what was run, never the editor."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavecheck.engine.report import shell


@dataclass(frozen=True)
class _Execution:
    """The last run of a cell: its text, the time, and whether Python could parse it."""

    source: str
    at: float
    parsed: bool


# An answer's cell has the answer's name as its id.
_runs: dict[str, _Execution] = {}
_last_failed: dict[str, tuple[object, _Execution | None]] = {}


def watch_cells() -> None:
    """Start noting each cell that the notebook runs."""
    if ipython := shell():
        ipython.events.register("post_run_cell", _remember)


def _remember(result: Any) -> None:
    """Note the text and the time of a cell that has just run."""
    if cell := getattr(getattr(result, "info", None), "cell_id", None):
        _runs[cell] = _Execution(result.info.raw_cell, time.time(), result.error_before_exec is None)


def why_out_of_date(name: str) -> str:
    """Return why the object called `name` cannot be what its cell now says, or "" if nothing proves that."""
    run = _runs.get(name)
    if run is None:
        return ""
    if not run.parsed:
        return (
            f"Python could not run the cell of {name} last time, so this is a check of an earlier version. "
            "Fix the error shown under that cell, and run it again."
        )
    saved = _source_on_disk(name, after=run.at)
    if saved is not None and saved.strip() != run.source.strip():
        return (
            f"You have edited the cell of {name} since you last ran it, so this is a check of the earlier version. "
            "Run that cell (Shift+Enter), then this one."
        )
    return ""


def repeated_check_note(name: str, work: object) -> str:
    """Return a reminder if this very object failed last time too, or "". Running a cell makes a new object."""
    last_work, last_run = _last_failed.get(name, (None, None))
    _last_failed[name] = work, _runs.get(name)
    if work is None or work is not last_work:
        return ""
    if _runs.get(name) is not last_run:
        return (
            f"The cell of {name} ran, but made no new `{name}`, so this is a check of the earlier version. "
            "Is there an error under that cell, or has the name in it changed?"
        )
    return (
        f"The cell of {name} has not been run since the last check. "
        "If you have edited it, run that cell (Shift+Enter), then this one."
    )


def _source_on_disk(cell_id: str, after: float) -> str | None:
    """Return the cell's text in the notebook or in its draft, if that was written after the given time."""
    path = Path(os.environ.get("JPY_SESSION_NAME", ""))
    if path.suffix != ".ipynb":
        return None
    from wavecheck.grading.cells import read_notebook
    from wavecheck.student.unsaved import latest_file

    try:
        if (latest := latest_file(path)).stat().st_mtime <= after:
            return None
        return next((cell.source for cell in read_notebook(latest.read_bytes()).cells if cell_id in cell.names), None)
    except OSError:
        return None
