"""Draw and keep a private seed for the hidden tests: in a results folder, or for nbgrader or Gradescope."""

import contextlib
import secrets
from pathlib import Path

import filelock
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from wavecheck.grading.disk import write_whole
from wavecheck.hidden import PUBLIC_SEED
from wavegrade.course.kinds import is_ours
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.settings import FILE

FOLDER = ".wavegrade-seeds"
EXAMPLE_SEED = "a few words of your own"
"""The manual shows it, so it is no secret."""


def for_results(folder: ResultsFolder, chosen: str | None) -> str | None:
    """Choose the seed of the hidden tests, save it in the results folder, and return it.

    It is the settings' `chosen` one, or else the folder's own, or else a new one. None stands for the public seed,
    which only an old folder has.
    """
    kept = folder.seed
    if chosen and (chosen != EXAMPLE_SEED or kept in ("", EXAMPLE_SEED)):
        seed = chosen
    else:
        seed = secrets.token_hex(16) if kept is None else kept
    folder.save_seed(seed)
    return seed or None


def for_gradescope(root: Path, chosen: str | None) -> str:
    """Return the `chosen` seed, or else the one kept for the course's Gradescope zips."""
    path = root / FOLDER / "gradescope"
    return chosen or _read(path) or _keep(path, secrets.token_hex(16))


def for_nbgrader(course: CourseDirectory, chosen: str | None) -> str:
    """Return the `chosen` seed, or else the one kept for the course.

    The first seed is kept even if it was chosen. Grades with no kept seed therefore come from the public one.
    """
    path = Path(course.root, FOLDER, "nbgrader")
    if chosen:
        with contextlib.suppress(Refusal):
            if not path.exists():
                _keep(path, chosen)
        return chosen
    return _read(path) or _keep(path, PUBLIC_SEED if _has_graded(course) else secrets.token_hex(16))


def _read(path: Path) -> str | None:
    """Return the seed kept in a file, or None if there is no file."""
    try:
        seed = path.read_text(encoding="utf-8").removesuffix("\n")
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot read the seed in {path} ({error}). Fix that, or set `seed` in {FILE}.") from error
    if not seed:
        raise Refusal(f"{path} should hold the seed, and is empty. Restore it, or delete it to draw a new seed.")
    return seed


def _keep(path: Path, seed: str) -> str:
    """Write the seed, whole or not at all, where git ignores it. Return it, or the one that another run kept."""
    try:
        path.parent.mkdir(exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        # A group that may write in the course, as its assistants do, grades with the same seed.
        mode = 0o660 if path.parents[1].stat().st_mode & 0o020 else 0o600
        with filelock.FileLock(path.parent / "lock"):
            if not path.exists():
                write_whole(path, f"{seed}\n".encode(), mode=mode)
    except OSError as error:
        raise Refusal(f"Cannot keep a private seed in {path.parent} ({error}). Set `seed` in {FILE}.") from error
    return _read(path) or seed


def _has_graded(course: CourseDirectory) -> bool:
    """Return True if the gradebook has the score of a test in one of our assignments."""
    if course.db_url.startswith("sqlite:///") and not Path(course.db_url.removeprefix("sqlite:///")).exists():
        return False
    with Gradebook(course.db_url, course.course_id) as book:
        for assignment in book.assignments:
            if not is_ours(Path(course.format_path(course.source_directory, ".", assignment.name))):
                continue
            for work in assignment.submissions:
                folder = Path(course.format_path(course.submitted_directory, work.student_id, assignment.name))
                # Before any test is run, nbgrader gives 0 to each notebook that was not handed in.
                for notebook in work.notebooks:
                    scores = [grade.auto_score for grade in notebook.grades if grade.auto_score is not None]
                    if any(scores) or (scores and (folder / f"{notebook.name}.ipynb").exists()):
                        return True
    return False
