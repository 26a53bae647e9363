"""`status` and `submit` for a student who has no terminal."""

import json
import sys
from importlib import import_module
from numbers import Integral
from pathlib import Path

from wavecheck.student import workspace
from wavecheck.student.review import Reviewer, being_graded, lesson_number, show_status
from wavecheck.student.unsaved import SAVE_FIRST, wait_for_the_editor
from wavecheck.student.write_zips import write_zips
from wavefront.errors import SetupError, WrongKind


def status(*lessons: int) -> None:
    """Show which of your answers pass: `wf.status()`, or `wf.status(1, 2)` for those lessons alone."""
    if not being_graded():
        reviewer, _, only = _start(lessons)
        with reviewer:
            show_status(reviewer, only)


def submit(*lessons: int) -> None:
    """Check your answers and write the zip to hand in: `wf.submit()`, or `wf.submit(1, 2)` for those lessons alone."""
    if being_graded():
        return
    reviewer, folder, only = _start(lessons)
    with reviewer:
        targets = write_zips(reviewer, only, folder, "".join(f"-{number:02}" for number in only if _on_colab()))
    if _on_colab():
        for target in targets:
            import_module("google.colab.files").download(str(target))
    else:
        print("To download it, right-click it in the file browser.")


def _on_colab() -> bool:
    """Return True if this code runs in Google Colab."""
    return "google.colab" in sys.modules


def _start(lessons: tuple[int, ...]) -> tuple[Reviewer, Path, list[int]]:
    """Return a reviewer of the notebooks in reach, their folder, and the numbers of the lessons to check."""
    if not all(isinstance(number, Integral) for number in lessons):
        raise WrongKind("Give lessons' numbers with no quotes or brackets, as in wf.status(1, 2) or wf.submit(1, 2).")
    if not _on_colab():
        folder = workspace.existing_folder(None)
        caught_up = wait_for_the_editor()
        print(f"Checking the notebooks in {folder.resolve()}.")
        print("" if caught_up else f"{SAVE_FIRST}\n")
        return Reviewer(folder), folder, list(lessons)
    # Colab keeps the open notebook in the browser, and gives each notebook a machine of its own.
    reply = import_module("google.colab._message").blocking_request("get_ipynb", request="", timeout_sec=60)
    if not reply:
        raise SetupError("Colab did not hand over this notebook. Choose File > Download > .ipynb, and hand that in.")
    reviewer = Reviewer(Path(), {Path("this notebook.ipynb"): json.dumps(reply["ipynb"]).encode()})
    here = [lesson_number(name) for name, copies in reviewer.copies.items() if copies and lesson_number(name)]
    if not here or not set(lessons) <= set(here):
        raise SetupError("On Colab this sees only the open notebook. Run it, with no numbers, in each lesson.")
    return reviewer, Path(), here
