"""Have nbgrader generate assignments somewhere harmless, and go on past any that it cannot."""

import json
import logging
import re
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from wavecheck.grading.disk import DiskFull, is_full
from wavecheck.grading.limits import Limits
from wavegrade.course.conventions import GENERATE
from wavegrade.course.declarations import require_ids
from wavegrade.course.kinds import notebooks_in
from wavegrade.course.lessons import data_files, point_names
from wavegrade.errors import Refusal

FROM_THE_SOURCE = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS)")


@dataclass(frozen=True)
class Recipe:
    """The settings with which assignments are generated."""

    points: Mapping[str, float]
    term_label: str
    solved: Collection[str]
    """The lessons whose solutions are run. Any other declared lesson is only outlined."""
    seed: str | None
    limits: Limits = Limits()  # noqa: RUF009 (it is frozen)
    hidden_tests: bool = False
    """Keep them, for the grader. Students' copies have none, and use the keys of the last release where they can."""


class Generated(NamedTuple):
    """The result of generating assignments."""

    folders: list[Path]
    """One for each assignment. It does not exist if the whole assignment is broken."""
    broken: dict[str, str]
    """What is wrong with each notebook that is not there."""


def generate(config_of: Callable[[], Config], assignments: Sequence[str], into: Path, recipe: Recipe) -> Generated:
    """Run `nbgrader generate_assignment` with no gradebook, and with a fresh config for each assignment."""
    broken: dict[str, str] = {}
    for assignment in assignments:
        config = config_of()
        source = _apply_recipe(recipe, config) / assignment
        try:
            broken |= _convert(config, assignment, into)
        except Refusal as error:
            broken |= {f"{assignment}/{path.stem}": f"{source}: {error}" for path in notebooks_in(source)}
            shutil.rmtree(into / assignment, ignore_errors=True)
        # An editor's backup, an export or a paired script has the solutions, and nbgrader copies it as it is.
        for name, data in data_files(into / assignment).items():
            if FROM_THE_SOURCE.search(data):
                (into / assignment / name).unlink()
                if not recipe.hidden_tests:
                    print(f"{source / name} is left out, since it has a solution or a hidden test.", file=sys.stderr)
    return Generated([into / assignment for assignment in assignments], broken)


def _apply_recipe(recipe: Recipe, config: Config) -> Path:
    """Set the recipe's points, limits, seed and other choices in nbgrader's `config`. Return the path of source/."""
    places = CourseDirectory(config=config)
    if "wavegrade" not in repr(config.GenerateAssignment.get("preprocessors")):
        config.GenerateAssignment.preprocessors = GENERATE
    elif "theirs" in config.GenerateEither:
        config.GenerateEither.theirs = ["wavegrade.plugins.SetPoints", *config.GenerateEither.theirs]
    config.SetPoints.points = dict(recipe.points)
    config.SetPoints.limits = asdict(recipe.limits)
    config.SetTerm.term = recipe.term_label
    config.MakeChecks.seed = recipe.seed or ""
    config.MakeChecks.solved = list(recipe.solved)
    config.MakeChecks.last_release = "" if recipe.hidden_tests else str(Path(places.root, places.release_directory))
    config.ClearHiddenTests.enabled = not recipe.hidden_tests
    config.CourseDirectory.ignore = [*places.ignore, ".*"]
    config.GenerateAssignment.no_database = True
    config.SaveCells.enabled = False
    return Path(places.root, places.source_directory)


def _convert(config: Config, assignment: str, into: Path) -> dict[str, str]:
    """Generate one assignment, and return what is wrong with each notebook that failed."""
    if re.search(r"[+*?\[]", assignment):
        raise Refusal("nbgrader cannot use a folder with any of + * ? [ in its name. Rename it.")
    config.CourseDirectory.release_directory = str(into)
    config.CourseDirectory.assignment_id = assignment
    quiet = logging.Logger("wavegrade", logging.CRITICAL)
    converter = _Converter(coursedir=CourseDirectory(config=config), config=config, log=quiet)
    converter.broken = {}
    try:
        converter.start()
    except NbGraderException as error:
        if is_full(converter.cause) or isinstance(converter.cause, DiskFull):
            raise DiskFull from converter.cause
        raise Refusal(str(converter.cause or error)) from error
    return converter.broken


class _Converter(GenerateAssignment):
    """nbgrader's generator, changed to record why a notebook failed and go on. Its own drops the whole assignment."""

    broken: dict[str, str]
    cause: Exception | None = None

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        """Prepare an assignment's folder as nbgrader does, and keep any OSError in `cause` before raising it."""
        try:
            super().init_assignment(assignment_id, student_id)
        except OSError as error:
            self.cause = error
            raise

    def convert_single_notebook(self, notebook_filename: str) -> None:
        """Generate one notebook. If that fails, record why in `broken` and go on, unless the disk is full."""
        path = Path(notebook_filename)
        try:
            require_ids(path)
            super().convert_single_notebook(notebook_filename)
        except Exception as error:
            if is_full(error) or isinstance(error, DiskFull):
                self.cause = error
                raise
            cause = error if error.__suppress_context__ else error.__context__ or error
            told = f"{path}: {cause}"
            self.broken[f"{path.parent.name}/{path.stem}"] = (
                told if isinstance(cause, Refusal) else told.splitlines()[0]
            )


def require_known_answers(points: Collection[str], course: Generated, source: Path) -> None:
    """Raise Refusal if the [points] setting names an answer that is in no notebook, not even a broken one."""
    known = [
        point_names(path.stem, cell["metadata"]["nbgrader"]["grade_id"])
        for folder in course.folders
        for path in notebooks_in(folder)
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["metadata"].get("nbgrader", {}).get("grade")
    ]
    paths = (source / f"{key}.ipynb" for key in course.broken)
    unread = b"".join(path.read_bytes() for path in paths if path.is_file())
    for name in set(points) - {name for names in known for name in names}:
        if name.rpartition("/")[2].encode() not in unread:
            answers = ", ".join(dict.fromkeys(names[-1] for names in known))
            raise Refusal(
                f"The settings give points to {name!r}, but no answer is called that. Choose from: {answers}."
            )
