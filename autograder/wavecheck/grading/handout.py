"""The file beside each lesson that has declared exercises: its answer keys, and the lesson as it was handed out."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from wavecheck.grading.cells import read_notebook
from wavefront.errors import SetupError

SUFFIX = ".checks"
FORMAT = 2  # keys of format 1 lack the last two fields of an Example, and load with their defaults
NEEDED = re.compile(r'check_exercise\("\w+", \w+, "([^"/\\]+)"\)')
# Also keeps the grader from taking the file for a damaged notebook, which has a brace near its start.
FIRST_LINE = (
    "The checks of the notebook of the same name need this file. Keep the two in one folder, and leave it as it is."
)


@dataclass(frozen=True)
class Handout:
    """The content of a .checks file.

    `keys` has each exercise's key, with its visible inputs alone. `made_from` is a hash of their source.
    """

    assignment: str
    lesson: str
    keys: dict[str, str]
    notebook: str
    made_from: str = ""


def write(path: Path, handout: Handout) -> None:
    """Write a .checks file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{FIRST_LINE}\n{json.dumps({'format': FORMAT, **asdict(handout)})}\n".encode())


def read(path: Path) -> Handout:
    """Read a .checks file. Raise SetupError if it is missing, damaged or too new."""
    try:
        stored = json.loads(path.read_bytes().partition(b"\n")[2])
        if stored.pop("format") > FORMAT:
            raise SetupError(f"{path.name} was made by a newer Wavefronts. Install the one that your instructor names.")
        return Handout(**stored)
    except FileNotFoundError:
        raise SetupError(
            f"The check needs {path.name}, which was handed out with this notebook, and is not in "
            f"{path.resolve().parent}. Put it there. On Colab, upload it in the Files pane."
        ) from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SetupError(f"{path} is damaged. Get a fresh copy of that file from your instructor.") from None


def find(folder: Path) -> list[Path]:
    """Return the .checks files of an assignment's folder, or else those of a folder of assignments."""
    if here := _of_assignment(folder):
        return here
    inner = sorted({path.parent for path in folder.glob(f"[!.]*/[!.]*{SUFFIX}")})
    return [path for each in inner for path in _of_assignment(each)]


def _of_assignment(folder: Path) -> list[Path]:
    """Return the paths of a folder's .checks files, including any that its notebooks name but that are missing."""
    books = (path.read_bytes() for path in folder.glob("*.ipynb") if path.is_file())
    cells = (cell for data in books if b"check_exercise" in data for cell in read_notebook(data).cells)
    needed = {folder / name for cell in cells if cell.pristine for name in NEEDED.findall(cell.source)}
    return sorted({*folder.glob(f"[!.]*{SUFFIX}"), *needed})
