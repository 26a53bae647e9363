"""The zip that a student hands in: write it, and read the lessons back out of an earlier one."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from wavecheck.grading import extra_files
from wavecheck.grading.cells import SavedNotebook, read_notebook
from wavecheck.grading.dry_run import limits_of

NOT_A_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


@dataclass(frozen=True)
class Entry:
    """One lesson in a zip: its notebook, and the files that the notebook's code names."""

    notebook: bytes
    files: dict[str, bytes]

    @cached_property
    def reading(self) -> SavedNotebook:
        """The notebook's cells."""
        return read_notebook(self.notebook)

    def has_same_work(self, other: "Entry") -> bool:
        """Return True if the cells say the same, whatever their outputs, and the files are the same."""
        return self.reading.digest == other.reading.digest and self.files == other.files


def files_named_by(files: dict[str, bytes], reading: SavedNotebook) -> dict[str, bytes]:
    """Return those of `files` that the notebook's code names."""
    sizes = {name: len(data) for name, data in files.items()}
    return extra_files.choose_named(reading.cells, sizes, files.__getitem__, limits_of(reading).beside_mb).files


def read_entries(path: Path) -> dict[str, Entry]:
    """Return the lessons in a zip, by their notebooks' file names. A missing or damaged zip has none."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(each.filename): archive.read(each) for each in archive.infolist()}
    except (FileNotFoundError, *NOT_A_ZIP):
        return {}
    entries = {}
    for name, data in members.items():
        if name.suffix == ".ipynb" and not name.name.startswith("."):
            below = [each for each in members if name.parent in each.parents]
            files = {each.relative_to(name.parent).as_posix(): members[each] for each in below}
            entries[name.name] = Entry(data, files_named_by(files, read_notebook(data)))
    return entries


def make_zip(assignment: str, entries: Iterable[tuple[str, Entry]]) -> bytes:
    """Return a zip of these lessons, in a folder named for the assignment."""
    members: dict[str, bytes] = {}
    for name, entry in entries:
        # Notebooks from different folders may have different files of one name, and must then stay apart.
        for folder in itertools.chain([assignment], (f"{assignment}-{number}" for number in itertools.count(2))):
            own = {f"{folder}/{each}": data for each, data in {name: entry.notebook, **entry.files}.items()}
            if all(members.get(each, data) == data for each, data in own.items()):
                members |= own
                break
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()
