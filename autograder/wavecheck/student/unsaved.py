"""Read a notebook as the student sees it, with the typing that they have not saved.

Our JupyterLab extension (labextension/static/drafts.js) keeps a draft of each lesson that has unsaved typing.
Other editors show a program only what is saved, so there a cell asks the student to save, and waits.
"""

import sys
from pathlib import Path

from wavecheck.grading.cells import read_notebook
from wavefront.errors import SetupError

# JupyterLab's file browser, nbgrader and the grader all pass over a folder of this name.
DRAFTS = "__pycache__"
# The extension knows the prompt by its first words, and answers it once the drafts are up to date.
PROMPT = "Save each open lesson (Ctrl+S, or Cmd+S on a Mac), then press Enter here: "
SAVE_FIRST = "Unsaved typing in the course's JupyterLab counts. In any other editor, save first."


def draft_of(notebook: Path) -> Path:
    """Return the path of a notebook's draft."""
    return notebook.parent / DRAFTS / f"{notebook.name}.unsaved"


def latest_file(notebook: Path) -> Path:
    """Return the notebook's draft if that has typing which is newer than the notebook, and otherwise the notebook."""
    draft = draft_of(notebook)
    if draft.is_file() and draft.stat().st_size and draft.stat().st_mtime_ns >= notebook.stat().st_mtime_ns:
        return draft
    return notebook


def read_with_unsaved(notebook: Path) -> bytes:
    """Return the notebook's content with its unsaved typing."""
    latest = latest_file(notebook)
    data = latest.read_bytes()
    if latest != notebook and read_notebook(data).damaged:
        raise SetupError(
            f"The unsaved typing in {notebook.name} could not be read. Save that lesson in JupyterLab, and try again."
        )
    return data


def wait_for_the_editor() -> bool:
    """In a cell, wait until all that the student sees is on the disk. Return False if there is no editor to ask."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    request = kernel.get_parent() if kernel else {}
    # An editor names the cell that it runs. A program that runs a whole notebook would never answer.
    if not (request.get("metadata", {}).get("cellId") and request["content"].get("allow_stdin")):
        return False
    input(PROMPT)
    return True
