"""The course's plug-ins for nbgrader. Each leaves an assignment that is not ours as nbgrader would treat it."""

import atexit
import contextlib
import functools
import re
import weakref
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader import converters
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor
from nbgrader.utils import is_grade, is_solution
from traitlets import Bool, Dict, List, Unicode, import_item
from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

from wavecheck.grading import extra_files, handout
from wavecheck.grading.cells import as_cells, read_notebook
from wavecheck.grading.execute import execute
from wavecheck.grading.limits import IN_METADATA, Limits
from wavecheck.grading.notes import Note, joined
from wavecheck.grading.rebuild import rebuild, show_as_typed
from wavecheck.grading.roles import has_tag, is_task_code, is_test
from wavecheck.grading.sandbox import Sandbox
from wavecheck.hidden import PUBLIC_SEED
from wavefront.errors import Explained
from wavegrade import settings
from wavegrade.authoring import check_cells
from wavegrade.authoring.needed_cells import needed_cells
from wavegrade.authoring.remarks import Examined
from wavegrade.authoring.starters import to_starter
from wavegrade.course import conventions, declarations, kinds, seeds
from wavegrade.course.lessons import data_files, point_names
from wavegrade.running.isolation import Isolation, isolate

__all__ = [
    "ClearToStarters",
    "ContainedExecute",
    "DropRubrics",
    "MakeChecks",
    "Rebuild",
    "SetPoints",
    "SetTerm",
    "WriteHandout",
    "add_course",
]

OVERRIDE = "To grade all the same, put c.ContainedExecute.no_sandbox = True in nbgrader_config.py."

Resources = dict[str, Any]
Step = tuple[NotebookNode, Resources]


def add_course(c: Config) -> None:
    """Add our plug-ins to an nbgrader config. Call this last in nbgrader_config.py.

    Other assignments keep the preprocessors set above it, or nbgrader's.
    """
    for converter, setting, switch in [
        (converters.GenerateAssignment, "preprocessors", GenerateEither),
        (converters.Autograde, "sanitize_preprocessors", SanitizeEither),
        (converters.Autograde, "autograde_preprocessors", AutogradeEither),
        (converters.GenerateFeedback, "preprocessors", FeedbackEither),
    ]:
        section = c[converter.__name__]
        stock = list(getattr(converter, setting).default())
        theirs = section.get(setting, stock)
        name = f"{__name__}.{switch.__name__}"
        if theirs != [name]:
            c[switch.__name__].theirs = theirs.get_value(stock) if isinstance(theirs, LazyConfigValue) else theirs
            section[setting] = [name]
    if "exporter_class" not in c.Autograde and "exporter_class" not in c.BaseConverter:
        c.Autograde.exporter_class = f"{__name__}.{ProvingExporter.__name__}"


class _CoursePreprocessor(NbGraderPreprocessor):
    """A preprocessor that can find its course's folders and settings."""

    def _converter(self) -> converters.BaseConverter | None:
        """Return the nbgrader converter that is running this preprocessor, if any."""
        owner = self.parent
        while owner is not None and not isinstance(owner, converters.BaseConverter):
            owner = owner.parent
        return owner

    def _course(self) -> CourseDirectory:
        """Return the running converter's course directory, which may have another root than the config's."""
        converter = self._converter()
        return converter.coursedir if converter else CourseDirectory(config=self.config)

    def _seed(self) -> str:
        """Return the seed of the course's hidden tests."""
        return seeds.for_nbgrader(self._course(), self._settings().seed)

    def _settings(self) -> settings.Settings:
        """Read the course's wavegrade.toml."""
        return settings.read_settings(Path(self._course().root, settings.FILE))

    def _path(self, step: str, student: str, resources: Resources) -> Path:
        """Return the path of the current notebook in one of nbgrader's folders, such as source or submitted."""
        names = resources["nbgrader"]
        return Path(self._course().format_path(step, student, names["assignment"]), f"{names['notebook']}.ipynb")

    def _released(self, resources: Resources) -> Path:
        """Return the path of the current notebook's released copy."""
        return self._path(self._course().release_directory, ".", resources)

    def _is_ours(self, resources: Resources) -> bool:
        """Return True if the current notebook is in one of our assignments."""
        source = self._path(self._course().source_directory, ".", resources)
        return kinds.is_ours((source if source.exists() else self._released(resources)).parent)

    def _run(self, steps: Sequence[Any], nb: NotebookNode, resources: Resources) -> Step:
        """Run these preprocessors on the notebook, in order."""
        for step in steps:
            step = import_item(step) if isinstance(step, str) else step
            nb, resources = (step(parent=self) if isinstance(step, type) else step)(nb, resources)
        return nb, resources

    def _tell(self, notes: list[Note], resources: Resources) -> None:
        """Log the notes on a student's notebook as a warning."""
        if notes:
            self.log.warning(
                "%s, %s: %s", *(resources["nbgrader"][key] for key in ("student", "notebook")), joined(notes)
            )


class _Either(_CoursePreprocessor):
    """A preprocessor that runs `ours` on our assignments, and `theirs` on any other."""

    ours: Sequence[str] = ()
    theirs: List[Any] = List(help="The preprocessors for an assignment that is not ours.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Run the preprocessors that fit the notebook's assignment."""
        return self._run(self.ours if self._is_ours(resources) else self.theirs, nb, resources)


class GenerateEither(_Either):
    """The preprocessors of `nbgrader generate_assignment`, chosen for each assignment."""

    ours = conventions.GENERATE


class SanitizeEither(_Either):
    """The preprocessors that prepare a submission in `nbgrader autograde`, chosen for each assignment."""

    ours = conventions.SANITIZE


class AutogradeEither(_Either):
    """The preprocessors that run and score a submission in `nbgrader autograde`, chosen for each assignment."""

    ours = conventions.AUTOGRADE


class FeedbackEither(_Either):
    """The preprocessors of `nbgrader generate_feedback`, chosen for each assignment."""

    ours = conventions.FEEDBACK


class MakeChecks(_CoursePreprocessor):
    """Put a check and a hidden test in place of each declared exercise."""

    seed = Unicode(None, allow_none=True, help="Used in place of the seed of wavegrade.toml.").tag(config=True)
    solved: List[str] = List(help="If set, any other lesson is only outlined, with nothing run.").tag(config=True)
    last_release = Unicode(help="A folder whose keys are used again, while their source is the same.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Replace a declared notebook's declarations, and leave its keys in `resources` for `WriteHandout`."""
        source = self._path(self._course().source_directory, ".", resources)
        if kinds.is_declared(source):
            nb = declarations.with_nbgrader_metadata(nb)
            examined, made_from = self._examined(nb, source)
            nb.cells = check_cells.with_checks(nb, examined, source.stem + handout.SUFFIX)
            resources["keys"] = {name: each.visible_key for name, each in examined.items()}, made_from
        return nb, resources

    def _examined(self, nb: NotebookNode, source: Path) -> tuple[dict[str, Examined], str]:
        """Return each exercise's keys, and a digest of what they were made from.

        They are empty for an outline, the last release's if they still fit, or else new.
        """
        lesson = f"{source.parent.name}/{source.stem}"
        if "solved" in self.config.MakeChecks and lesson not in self.solved:
            return check_cells.empty_keys(nb), ""
        made_from = check_cells.source_digest(needed_cells(nb), source.parent)
        if self.last_release and (
            kept := check_cells.released_keys(Path(self.last_release, lesson + handout.SUFFIX), made_from)
        ):
            return kept, made_from
        seed = self._seed() if self.seed is None else self.seed
        for_students = self.config.ClearHiddenTests.get("enabled", True)
        return check_cells.examine_notebook(nb, source.parent, seed, for_students=for_students), made_from


class WriteHandout(_CoursePreprocessor):
    """Write what a student's checks and `wavefront status` need, beside a lesson that `MakeChecks` has been through."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Write the lesson's .checks file, if it has keys."""
        if "keys" in resources:
            path = self._released(resources)
            # The grader's own copy keeps its hidden tests, and has no use for a second notebook.
            book = nbformat.writes(nb) + "\n" if self.config.ClearHiddenTests.get("enabled", True) else ""
            visible, made_from = resources.pop("keys")
            given = handout.Handout(resources["nbgrader"]["assignment"], path.stem, visible, book, made_from)
            handout.write(path.with_suffix(handout.SUFFIX), given)
        return nb, resources


class ClearToStarters(ClearSolutions, _CoursePreprocessor):
    """Leave a starter that runs, in CUDA C or Python, where nbgrader would leave a Python stub."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Replace the solutions with starters, and drop the widgets and pictures that would show them."""
        self._starters = self._is_ours(resources) or any(map(conventions.has_starter_lines, nb.cells))
        nb.cells = [cell for cell in nb.cells if not has_tag(cell, conventions.NEEDS_PLUGINS)]
        nb, resources = super().preprocess(nb, resources)
        # The saved state of a thread view quotes the solution, and a model answer's picture outlives its text.
        nb.metadata.pop("widgets", None)
        for cell in filter(is_solution, nb.cells):
            for name in list(cell.get("attachments", ())):
                if name not in unquote(cell.source):
                    del cell.attachments[name]
        return nb, resources

    def preprocess_cell(self, cell: NotebookNode, resources: Resources, cell_index: int) -> Step:
        """Put the starter in place of a code cell's solutions, and leave any other cell to nbgrader."""
        try:
            starter = to_starter(cell.source) if self._starters and cell.cell_type == "code" else cell.source
        except ValueError as error:
            raise ValueError(f"in cell {cell.get('id')}, {error}") from None
        if starter == cell.source:
            return super().preprocess_cell(cell, resources, cell_index)
        if self.enforce_metadata and not is_solution(cell):
            raise RuntimeError(f"the non-solution cell {cell.get('id')} has a solution region. Mark it as an answer")
        cell.source = starter
        return cell, resources


class DropRubrics(NbGraderPreprocessor):
    """Keep the model answers out of feedback. nbconvert's own setting for tags would hide them from the marker too."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Drop the cells that are tagged as rubrics."""
        nb.cells = [cell for cell in nb.cells if not has_tag(cell, conventions.RUBRIC)]
        return nb, resources


class SetPoints(_CoursePreprocessor):
    """Give each graded cell the points that the instructor's settings name for it, and the notebook their limits."""

    points = Dict(None, allow_none=True, help="Used in place of the [points] table of wavegrade.toml.").tag(config=True)
    limits = Dict(help="With `points`, used in place of the [limits] table.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Set the points in each graded cell's metadata and text, and any unusual limits in the notebook's metadata."""
        if self.points is None:
            chosen = self._settings()
            table = chosen.points
            limits = chosen.limits
        else:
            table = self.points
            limits = Limits(**self.limits)
        if limits != Limits():
            nb.metadata[IN_METADATA] = asdict(limits)
        for cell in filter(is_grade, nb.cells):
            names = point_names(resources["nbgrader"]["notebook"], cell.metadata.nbgrader.grade_id)
            if (points := next((table[name] for name in names if name in table), None)) is not None:
                cell.metadata.nbgrader.points = points
                if not is_solution(cell):
                    cell.source = re.sub(
                        r"(?<=\bpoints=)[\d.]+|(?<=\bworth )[\d.]+(?= point)", str(points), cell.source
                    )
        return nb, resources


class SetTerm(_CoursePreprocessor):
    """In a lesson that draws a task, name the term that its codes are drawn for, and that its hidden tests accept."""

    term = Unicode(None, allow_none=True, help="Used in place of the term of wavegrade.toml.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Fill in each `term=""` of a lesson that has a task code."""
        if any(map(is_task_code, nb.cells)):
            term = self._settings().term if self.term is None else self.term
            for cell in nb.cells:
                cell.source = cell.source.replace('term=""', f'term="{term}"')
        return nb, resources


class Rebuild(_CoursePreprocessor):
    """Move the student's work into the released notebook, so that a copied or deleted cell costs nothing."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Return the rebuilt notebook, and log what had to be repaired."""
        book, notes = rebuild(nbformat.read(self._released(resources), 4), as_cells(nb.cells))
        show_as_typed(book)
        self._tell(notes, resources)
        return book, resources


class ContainedExecute(_CoursePreprocessor):
    """Run the cells that a grade depends on, in the sandbox and within the limits of `wavegrade grade`."""

    no_sandbox = Bool(False, help="Run student code even if no sandbox works here.").tag(config=True)

    def prepared(self) -> tuple[Isolation, str]:
        """Return the sandbox and the seed. The first call in each run of nbgrader probes the sandbox."""
        run = self._converter() or self
        if run not in _PREPARED:
            course = self._course()
            steps = course.source_directory, course.submitted_directory, course.autograded_directory
            secrets = [Path(course.root, step) for step in (".", *steps)]
            isolation = isolate(secrets, self.no_sandbox, OVERRIDE)
            (run.log.info if isolation.holds else run.log.warning)(isolation.description.removeprefix("WARNING: "))
            if (seed := self._seed()) == PUBLIC_SEED:
                run.log.warning(
                    "Hidden tests use the public seed, as this course's earlier grades did. "
                    f"For a private one, set `seed` in {settings.FILE}."
                )
            _PREPARED[run] = isolation, seed
        return _PREPARED[run]

    def preprocess(self, nb: NotebookNode, resources: Resources) -> Step:
        """Run the submission in the sandbox, and fill in its outputs."""
        chosen = self._settings()
        (isolation, seed) = self.prepared()
        sandbox = _shared_sandbox(chosen.limits, isolation)
        submitted = self._path(self._course().submitted_directory, resources["nbgrader"]["student"], resources)
        saved = read_notebook(submitted.read_bytes()).cells
        files = extra_files.in_folder(saved, submitted.parent, chosen.limits.beside_mb).files
        files |= data_files(self._released(resources).parent)
        self._tell(execute(nb, saved, sandbox, seed, files), resources)
        for cell in filter(is_test, nb.cells):
            cell.source = check_cells.without_key(cell.source)
        return nb, resources


class ProvingExporter(NotebookExporter):
    """An exporter that probes the sandbox first.

    nbgrader makes its exporter before it touches a submission, so a refusal here changes no file and no grade.
    """

    def __init__(self, **options: Any) -> None:
        """Before `nbgrader autograde` grades one of our assignments, probe the sandbox, and stop if it fails."""
        super().__init__(**options)
        converter = self.parent
        if not isinstance(converter, converters.Autograde):
            return
        course = converter.coursedir
        source = Path(course.format_path(course.source_directory, ".", "."))
        if any(map(kinds.is_ours, source.glob(course.assignment_id))):
            try:
                with contextlib.chdir(course.root):
                    ContainedExecute(parent=converter).prepared()
            except Explained as error:
                converter.log.error("%s", error)
                raise converters.NbGraderException(str(error)) from None


_PREPARED = weakref.WeakKeyDictionary[object, tuple[Isolation, str]]()


@functools.cache
def _shared_sandbox(limits: Limits, isolation: Isolation) -> Sandbox:
    """Return one sandbox for all notebooks.

    nbgrader makes new preprocessors for each, and a sandbox is slow to start.
    """
    sandbox = isolation.sandbox(limits)
    atexit.register(sandbox.close)
    return sandbox
