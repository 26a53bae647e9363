"""`wavefront reset LESSON`: a fresh copy, with the old one kept."""

from argparse import Namespace
from pathlib import Path

from wavecheck.grading import handout
from wavecheck.student import workspace
from wavecheck.student.workspace import KEPT
from wavecheck.student.writing import keep_copy, write_or_explain
from wavefront.errors import InputError

# The copy is made by labextension/static/unsaved.js, which other editors lack.
IF_OPEN = (
    "If it is open in the JupyterLab that `wavefront lab` started, choose File > Reload Notebook from Disk: "
    f"whatever you had not saved goes to {KEPT}/.\n"
    "If it is open anywhere else, first keep your unsaved typing with Save As, under a new name."
)


def run(options: Namespace) -> int:
    """Replace a lesson with a fresh copy, and keep the old one in previous/."""
    folder = workspace.existing_folder(options.folder)
    given = workspace.given_files(folder)
    name = find_lesson(options.lesson, [name for name in given if name.suffix == ".ipynb"])
    current = folder / (name.name if (folder / name.name).with_suffix(handout.SUFFIX).exists() else name)
    if current.is_file() and current.read_bytes() == given[name]:
        print(f"{current} is a fresh copy already, as it was last saved.\n{IF_OPEN}")
        return 0
    if current.exists():
        print(f"Your old copy is now {keep_copy(current, folder)}.")
    write_or_explain(current, given[name])
    print(f"{current} is fresh.\n{IF_OPEN}")
    return 0


def find_lesson(wanted: str, names: list[Path]) -> Path:
    """Return the one notebook that has this number, or this text in its name. Raise InputError otherwise."""
    text = "/".join(Path(wanted.lower().removesuffix(".ipynb")).parts[-2:])
    if text.isdecimal():
        found = [name for name in names if name.name.startswith(f"{int(text):02}-")]
        found = [name for name in found if name.parts[0] == workspace.MAIN_ASSIGNMENT] or found
    else:
        found = [name for name in names if text and text in (name.as_posix() if "/" in text else name.stem)]
    if len(found) != 1:
        problem = f"{wanted!r} could mean any of these" if found else f"No lesson is called {wanted!r}. These exist"
        raise InputError("\n  ".join([f"{problem}:", *(name.stem for name in found or names)]))
    return found[0]
