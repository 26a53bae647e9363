"""One file to post: a zip of the lessons that are due, from which `wavefront lab --from` starts."""

import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import nbformat

from wavecheck.grading import handout
from wavecheck.grading.hints import HINT, without_hints
from wavecheck.student import posted
from wavecheck.student.posted import linked_only_to
from wavegrade.authoring.release import release
from wavegrade.course.course import Course
from wavegrade.errors import Refusal
from wavegrade.settings import Settings
from wavegrade.site.colab import with_install
from wavegrade.site.repository import Repository
from wavegrade.zips import require_replaceable, write_zip

FOR_COLAB = "for-colab"
READ_ME = """\
This file has:

{lessons}

On your own computer, with Wavefronts installed (in a clone of it, put `uv run` in front):

    wavefront lab --from "{file}"

Give the path of this zip, or of the folder that it was unpacked to. That copies the lessons into my-wavefronts/,
never over your work, and opens JupyterLab. Do the same with each file that is posted. In between, `wavefront lab`
carries on where you were.

On a hub, upload this zip, run this in a notebook beside it, and open the lessons in my-wavefronts/:

    %run -m wavefront lab --copy-only --from "{file}"

On Colab, unpack this zip, choose File > Upload notebook, and pick a lesson{colab}
If the first check asks for a .checks file, upload that in the Files pane.

To hand in, save your lessons, run `wavefront submit`, and upload the zip that it names. With no terminal, run
`import wavefront as wf; wf.submit()` in a cell of a lesson. On Colab, do that in each lesson.
"""
WITH_COPIES = f" from {FOR_COLAB}/. Run its first cell each time."
WITH_NO_COPIES = """. Add this in a new first cell, with the
address of the Wavefronts repository that your instructor names, and run it each time:

    {install}
"""


def write_posted_zip(
    course: Course, settings: Settings, only: Sequence[str], out: Path, *, hints: bool, repository: Repository | None
) -> list[str]:
    """Write the zip, and return the names of the notebooks in it."""
    require_replaceable(out, f"{posted.FOLDER}/*")
    with tempfile.TemporaryDirectory() as scratch:
        notebooks = sorted(release(course, settings, only, Path(scratch)), key=lambda path: path.name)
        if not hints:
            remove_hints(notebooks)
        paths = (path for path in sorted(Path(scratch).rglob("*")) if path.is_file())
        files = {path.relative_to(scratch): path.read_bytes() for path in paths}
    if odd := [name for name in files if not posted.stays_inside(name.as_posix())]:
        raise Refusal(f"{odd[0]} has a colon or a backslash in its name, which Windows cannot store. Rename it.")
    record, names = posted.Record(time.time(), files), [path.stem for path in notebooks]
    colab = WITH_COPIES if repository else WITH_NO_COPIES.format(install=Repository("ADDRESS").install)
    read_me = READ_ME.format(lessons="\n".join(f"    {name}" for name in names), file=out.name, colab=colab)
    members = {Path("README.txt"): read_me.encode(), record.name: record.to_bytes(), **posted.handed_out([record])}
    for name, data in files.items():
        if repository and name.suffix == ".ipynb":
            # Colab has no folder around a notebook, so no link to another lesson would work.
            copy = with_install(nbformat.reads(linked_only_to((), name, data).decode(), 4), repository)
            members[FOR_COLAB / name] = nbformat.writes(copy).encode()
    write_zip(out, {name.as_posix(): data for name, data in members.items()})
    return names


def remove_hints(notebooks: Iterable[Path]) -> None:
    """Remove the hints from released notebooks, and from the fresh copy that a .checks file has of each."""
    found = 0
    for path in notebooks:
        book = nbformat.read(path, 4)
        hinted = [cell for cell in book.cells if cell.cell_type == "markdown" and HINT.search(cell.source)]
        for cell in hinted:
            cell.source = without_hints(cell.source)
        book.cells = [cell for cell in book.cells if cell.source or cell not in hinted or "nbgrader" in cell.metadata]
        found += len(hinted)
        nbformat.write(book, path)
        if (checks := path.with_suffix(handout.SUFFIX)).exists():
            handout.write(checks, replace(handout.read(checks), notebook=path.read_text(encoding="utf-8")))
    if not found:
        print("These lessons have no hints to leave out. A hint is <details><summary>Hint ...</summary>...</details>.")
