"""Write the student notebooks, or say how the written ones have drifted from their source."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wavecheck.grading import handout
from wavecheck.grading.disk import scratch_folder
from wavegrade.course.course import Course
from wavegrade.course.generating import Recipe
from wavegrade.course.lessons import read_lessons
from wavegrade.settings import Settings


def release(course: Course, settings: Settings, only: Sequence[str], target: Path) -> list[Path]:
    """Write the students' notebooks under `target`, and return their paths.

    Each assignment's whole folder is replaced, but only once every assignment has been generated.
    """
    written: list[Path] = []
    with _generated(course, settings, only) as folders:
        target.mkdir(parents=True, exist_ok=True)
        # A rename is atomic only within one file system.
        with scratch_folder(target) as swap:
            for folder in folders:
                staged = shutil.copytree(folder, Path(swap, "new", folder.name)) if folder.exists() else None
                if (target / folder.name).exists():
                    (target / folder.name).rename(Path(swap, f"old-{folder.name}"))
                if staged:
                    written += sorted(staged.rename(target / folder.name).glob("*.ipynb"))
    return written


def drift(course: Course, settings: Settings, only: Sequence[str], target: Path) -> list[str]:
    """Return a line for each file that `release` would add, change or remove."""
    lines = []
    with _generated(course, settings, only) as folders:
        for folder in folders:
            wanted, found = _contents(folder), _contents(target / folder.name)
            for name in sorted(wanted.keys() | found.keys()):
                if wanted.get(name) != found.get(name):
                    how = "is missing" if name not in found else "differs" if name in wanted else "has no source"
                    lines.append(f"{target / folder.name / name} {how}")
    return lines


@contextmanager
def _generated(course: Course, settings: Settings, only: Sequence[str]) -> Iterator[Sequence[Path]]:
    """Generate the chosen lessons and their assignments' ungraded pages, and yield their temporary folders.

    A folder with nothing chosen does not exist.
    """
    chosen = course.keys(only)
    recipe = Recipe(settings.points, settings.term, chosen, settings.seed, settings.limits)
    with scratch_folder() as scratch:
        folders, broken = course.generate(course.assignments(), scratch, recipe)
        course.skip_broken_drafts(broken, chosen, only)
        for lesson in read_lessons(folders) if only else []:
            if lesson.points and lesson.key not in chosen:
                Path(scratch, f"{lesson.key}.ipynb").unlink()
                Path(scratch, lesson.key + handout.SUFFIX).unlink(missing_ok=True)
        for folder in folders:
            if not any(key.startswith(f"{folder.name}/") and key not in broken for key in chosen):
                shutil.rmtree(folder, ignore_errors=True)
        yield folders


def _contents(folder: Path) -> dict[Path, bytes]:
    """Return the bytes of each file under `folder`, with Unix line ends."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder): path.read_bytes().replace(b"\r\n", b"\n")
        for path in files
        if not {".ipynb_checkpoints", "__pycache__"} & set(path.parts)
    }
