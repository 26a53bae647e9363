"""The record in each file that an instructor posts: which lessons it hands out, and a fresh copy of each.

It lies in the zip, and then in the student's folder, so it holds however the zip was unpacked. Records are only added.
"""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from wavecheck.markdown import relink
from wavefront.errors import SetupError

FOLDER = "handed-out"
SUFFIX = ".lessons"
FORMAT = 1
# Also keeps the grader from taking the file for a damaged notebook, which has a brace near its start.
FIRST_LINE = "This file tells `wavefront status`, `submit` and `reset` which lessons you were given. Leave it as it is."
_UNSAFE_NAME = re.compile(r"\.\.?|.*[\\:\x00-\x1f].*|", re.DOTALL)


@dataclass(frozen=True)
class Record:
    """The lessons that one posted file hands out."""

    made: float
    """When, in seconds. Of two records that have one file, the later holds."""
    files: dict[Path, bytes]
    """By `assignment/name`."""

    def to_bytes(self) -> bytes:
        """Return the content of the record's file."""
        files = {name.as_posix(): base64.b64encode(data).decode() for name, data in self.files.items()}
        return f"{FIRST_LINE}\n{json.dumps({'format': FORMAT, 'made': self.made, 'files': files})}\n".encode()

    @property
    def name(self) -> Path:
        """The path of the record's file, which is named for its content."""
        return Path(FOLDER, hashlib.sha256(self.to_bytes()).hexdigest()[:12] + SUFFIX)


def stays_inside(name: str) -> bool:
    """Return True if this path, with slashes, names something below a folder on every system."""
    return not any(_UNSAFE_NAME.fullmatch(part) for part in name.split("/"))


def read(data: bytes, called: object) -> Record:
    """Parse a record's file. Raise SetupError, which names it as `called`, if it is damaged or too new."""
    try:
        stored = json.loads(data.partition(b"\n")[2])
        if stored["format"] > FORMAT:
            raise SetupError(f"{called} was made by a newer Wavefronts. Install the one that your instructor names.")
        if not all(map(stays_inside, stored["files"])):
            raise ValueError
        files = {Path(name): base64.b64decode(text, validate=True) for name, text in stored["files"].items()}
        return Record(float(stored["made"]), files)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise SetupError(
            f"{called} is damaged. Delete it, download the posted file again, and run `wavefront lab --from FILE`."
        ) from None


def paths_in(folder: Path) -> list[Path]:
    """Return the paths of the records in a student's folder."""
    return sorted(folder.glob(f"{FOLDER}/[!.]*{SUFFIX}"))


def records_in(folder: Path) -> list[Record]:
    """Read the records in a student's folder."""
    return [read(path.read_bytes(), path) for path in paths_in(folder)]


def handed_out(records: Iterable[Record]) -> dict[Path, bytes]:
    """Return the newest posted content of each file, by path, without links to lessons that have not been posted."""
    files = {name: data for each in sorted(records, key=lambda each: each.made) for name, data in each.files.items()}
    names = sorted(files, key=lambda name: (name.name, name))
    return {name: linked_only_to(files, name, files[name]) for name in names}


def linked_only_to(present: Collection[Path], name: Path, data: bytes) -> bytes:
    """Return the course's file `name` with each link to a notebook that is not `present` turned into plain words.

    A file that is no notebook, or has no such link, comes back as it is.
    """
    dead = set()

    def place_of(path: str) -> str | None:
        """Return the relative address for a link to `path`, or None if that is a notebook which is not present."""
        if path.endswith(".ipynb") and Path(path) not in present:
            dead.add(path)
            return None
        return quote(posixpath.relpath(path, name.parent.as_posix()))

    if name.suffix != ".ipynb":
        return data
    try:
        notebook = json.loads(data)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown" and "nbgrader" not in cell["metadata"]:
                cell["source"] = relink("".join(cell["source"]), name.as_posix(), place_of).splitlines(keepends=True)
    except (ValueError, TypeError, KeyError):
        return data
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace") if dead else data
