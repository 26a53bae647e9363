"""Where the course's notebooks are, and where a student's copy of them is."""

import contextlib
import os
from pathlib import Path

import wavefront
from wavecheck.grading import handout
from wavecheck.student import posted
from wavefront.errors import SetupError

DEFAULT_FOLDER = Path("my-wavefronts")
MAIN_ASSIGNMENT = "wavefronts"
KEPT = "previous"
PACKAGE = Path(wavefront.__file__).resolve().parent


def originals() -> Path:
    """Return the folder of released notebooks: inside the package when it came from a wheel, else in the checkout."""
    for folder in (PACKAGE / "notebooks", PACKAGE.parents[1] / "notebooks"):
        if (folder / MAIN_ASSIGNMENT).is_dir():
            return folder
    raise SetupError("The course's notebooks are missing. In a clone, `wavegrade release` writes them.")


def course_files() -> list[Path]:
    """Return every released file, as `assignment/name`, with the main assignment first."""
    root = originals()
    names = (path.relative_to(root) for path in root.glob("*/**/*") if path.is_file())
    visible = [name for name in names if not any(part.startswith((".", "__")) for part in name.parts)]
    return sorted(visible, key=lambda name: (name.parts[0] != MAIN_ASSIGNMENT, name))


def installed() -> dict[Path, bytes]:
    """Return the content of every released file, by `assignment/name`."""
    return {name: (originals() / name).read_bytes() for name in course_files()}


def notebooks() -> list[Path]:
    """Return every released notebook, as `assignment/name`."""
    return [name for name in course_files() if name.suffix == ".ipynb"]


def locate_folder(given: Path | None) -> Path:
    """Return the student's folder, which need not exist yet.

    One that we made inside it, such as previous/, stands for it.
    """
    here = Path(os.path.expanduser(given)) if given else Path()
    given_above = posted.handed_out(posted.records_in(here.resolve().parent))
    ours = {KEPT, posted.FOLDER, *(name.parts[0] for name in [*notebooks(), *given_above])}
    if here.resolve().name in ours and _holds_lessons(here.resolve().parent):
        folder = here.resolve().parent
    else:
        folder = here if given or _holds_lessons(here) else DEFAULT_FOLDER
    if folder.resolve() in (originals(), originals().with_name("source")):
        raise SetupError(
            f"{folder.resolve()} holds the course's own notebooks, which `git pull` or a new release would replace. "
            f"Work in a folder of your own, such as {DEFAULT_FOLDER}."
        )
    if folder.exists() and not folder.is_dir():
        start = f'To start from it, run `wavefront lab --from "{folder}"`.'
        raise SetupError(
            f"{folder} is a file. {start if folder.suffix == '.zip' else 'Name a folder for the lessons.'}"
        )
    return folder


def given_files(folder: Path) -> dict[Path, bytes]:
    """Return what the student was given, by `assignment/name`.

    That is what was posted, if `folder` was started from that. Else it is this course, or a teacher's own in `folder`.
    """
    if records := posted.records_in(folder):
        return posted.handed_out(records)
    files = installed() if _holds_lessons(folder) or not _has_custom_lessons(folder) else {}
    for path in handout.find(folder):
        ours = _installed_as(path.name)
        if ours and not (path.exists() and path.parent in (folder, folder / ours.parent)):
            continue  # Ours is missing, or is a stray in some other folder, so the installed one serves.
        given = handout.read(path)
        name = Path(Path(given.assignment if path.parent == folder else path.parent).name, Path(given.lesson).name)
        files[Path(f"{name}.ipynb")] = given.notebook.encode()
        files[Path(f"{name}{handout.SUFFIX}")] = path.read_bytes()
    return files


def checks_file(name: str) -> Path:
    """Return the path of a .checks file: beside the notebook, or else, as on Colab, this course's installed one."""
    ours = None if Path(name).exists() else _installed_as(name)
    return originals() / ours if ours else Path(name)


def _installed_as(name: str) -> Path | None:
    """Return this course's file of that name, as `assignment/name`."""
    with contextlib.suppress(SetupError):  # A grader has no notebooks installed.
        return next((each for each in course_files() if each.name == name), None)
    return None


def _has_custom_lessons(folder: Path) -> bool:
    """Return True if the folder has a .checks file of a lesson that is not this course's."""
    return any(not _installed_as(path.name) for path in handout.find(folder))


def existing_folder(given: Path | None) -> Path:
    """Return the student's folder. Raise SetupError if it has no lessons yet."""
    if _has_custom_lessons(here := Path(os.path.expanduser(given or "."))) and not _holds_lessons(
        here.resolve().parent
    ):
        return here
    folder = locate_folder(given)
    if posted.paths_in(folder):
        return folder
    if not given and not folder.exists() and any(Path().glob("*.ipynb")):
        return Path()  # Lessons that were uploaded one by one.
    if not any((folder / name.parent).is_dir() for name in notebooks()) and not any(folder.glob("*.ipynb")):
        raise SetupError(
            f"There are no lessons in {folder.resolve()}. "
            "Start with `wavefront lab`, or name the folder that you gave to it."
        )
    return folder


def _holds_lessons(folder: Path) -> bool:
    """Return True if the folder has a posted record, or any of this course's notebooks."""
    return bool(posted.paths_in(folder)) or any((folder / name).is_file() for name in notebooks())
