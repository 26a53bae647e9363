"""What a student's lessons would earn: a verdict on each answer, and whatever else could cost points."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import nbformat.reader
from nbformat import NotebookNode

from wavecheck.grading import extra_files
from wavecheck.grading.cells import SavedNotebook, read_notebook
from wavecheck.grading.dry_run import AnswerStatus, dry_run, limits_of
from wavecheck.grading.limits import Limits
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.recognise import Match, Recogniser, precedence
from wavecheck.grading.roles import ANSWERED, has_tag, is_answer, name_of
from wavecheck.grading.sandbox import Sandbox
from wavecheck.student import posted, workspace
from wavecheck.student.unsaved import latest_file, read_with_unsaved
from wavefront.errors import InputError

NOT_FOUND = (
    "your code needs a file or a module that grading will not have. A file is handed in if it lies in the notebook's "
    'folder or below, and your code gives its path from there, as in open("data/gene.fa") or import mytools.'
)


@dataclass(frozen=True)
class LessonFile:
    """A file of the student's that holds a lesson."""

    path: Path
    data: bytes
    reading: SavedNotebook
    match: Match

    def files_beside(self) -> extra_files.ExtraFiles:
        """Return the files in its folder that its code names."""
        limit_mb = limits_of(self.reading).beside_mb
        return extra_files.in_folder(self.reading.cells, self.path.parent, limit_mb, only_named=True)


@dataclass(frozen=True)
class Review:
    """The result of one lesson's dry run, as `status` prints it.

    `name` is the lesson's own, as `assignment/file`. `book` is the notebook as it was rebuilt and run.
    """

    name: Path
    verdicts: list[AnswerStatus]
    warnings: list[str]
    copy: LessonFile | None
    book: NotebookNode
    files: dict[str, bytes] = field(default_factory=dict)

    def __str__(self) -> str:
        """Return the lesson's name, a line with a tick box for each answer, and any warnings."""
        lines = [f"  [{'x' if each.done else ' '}] {each.answer:<18}{each.detail}" for each in self.verdicts]
        heading = self.name.stem
        if self.copy and latest_file(self.copy.path) != self.copy.path:
            heading += " (with the typing that you have not saved)"
        return "\n".join([heading, *lines, *(f"  Warning: {warning}" for warning in self.warnings)])


def being_graded() -> bool:
    """Return True inside a notebook that is being graded, where `status` and `submit` do nothing."""
    return "NBGRADER_EXECUTION" in os.environ


class Reviewer(contextlib.ExitStack):
    """Finds the lessons in a student's folder by their cells, as the grader will, and runs them."""

    def __init__(self, folder: Path, unsaved: dict[Path, bytes] | None = None) -> None:
        """Read the notebooks in the student's `folder`, and work out which lesson each is.

        On Colab, where the open notebook is no file, `unsaved` has its content, and is read in place of the folder.
        """
        super().__init__()
        self._folder = folder
        self._sandboxes = dict[Limits, Sandbox]()
        given = workspace.given_files(folder)
        # Work that was begun before a file was posted must still be handed in.
        earlier = {name for name in workspace.course_files() if name not in given and (folder / name).is_file()}
        self._given = given | {name: (workspace.originals() / name).read_bytes() for name in sorted(earlier)}
        self._released = {
            name: nbformat.reader.reads(data.decode()) for name, data in self._given.items() if name.suffix == ".ipynb"
        }
        names = {name.with_suffix("").as_posix(): name for name in self._released}
        recognise = Recogniser({key: self._released[name] for key, name in names.items()})
        self.copies: dict[Path, list[LessonFile]] = {name: [] for name in self._released}
        for path, data in (unsaved or self._in_folder()).items():
            reading = read_notebook(data)
            for match in recognise(path.name, reading):
                self.copies[names[match.lesson]].append(LessonFile(path, data, reading, match))
        for name in earlier.intersection(self._released):
            if not any(each.match.worked for each in self.copies[name]):
                del self._released[name], self.copies[name]
        self._sees_all = unsaved is None

    def _in_folder(self) -> dict[Path, bytes]:
        """Return the content of each notebook in the student's folders, the oldest first."""
        folders = {self._folder, *(self._folder / name.parent for name in self._released)}
        paths = (path for folder in folders for path in folder.glob("*.ipynb") if path.is_file())
        return {path: read_with_unsaved(path) for path in sorted(paths, key=lambda path: (path.stat().st_mtime, path))}

    def lessons(self, only: Sequence[int]) -> dict[str, list[Path]]:
        """Return the notebooks that hold answers, by assignment.

        An optional one counts once it is started or posted.
        """
        graded = [name for name, book in self._released.items() if any(map(is_answer, book.cells))]
        is_posted = bool(posted.paths_in(self._folder))
        if unknown := sorted(set(only) - set(map(lesson_number, graded))):
            if unknown[0] in map(lesson_number, self._released):
                raise InputError(f"Lesson {unknown[0]} has no answers, so there is nothing to check or to hand in.")
            if is_posted:
                raise InputError(f"Lesson {unknown[0]} is not among those that `wavefront lab --from` has given you.")
            raise InputError(f"There is no lesson {unknown[0]}. Give the numbers that start the lessons' names.")
        lessons: dict[str, list[Path]] = {}
        for name in graded:
            if (lesson_number(name) in only or not only) and (self._sees_all or self.copies[name]):
                lessons.setdefault(name.parts[0], []).append(name)
        started = {
            name.parts[0] for name in graded for each in self.copies[name] if each.match.worked or each.match.damaged
        }
        optional = {name.parts[0] for name in workspace.notebooks()} - {workspace.MAIN_ASSIGNMENT, *started}
        return {key: names for key, names in lessons.items() if only or is_posted or key not in optional}

    def review(self, name: Path, always: bool = False) -> Review:
        """Do a dry run of a lesson. One with no code of the student's is not run, unless `always`."""
        copy = self.counted_copy(name)
        reading = copy.reading if copy else SavedNotebook([], damaged=False)
        limits = limits_of(reading)
        near = copy.files_beside() if copy else None
        files = near.files if near else {}
        given = {
            each.relative_to(name.parent).as_posix(): data
            for each, data in self._given.items()
            if each.suffix != ".ipynb" and each.parts[0] == name.parts[0]
        }
        done = dry_run(self._released[name], reading, self._sandbox(limits), files | given, always)
        warnings = list(self._file_warnings(name, copy))
        # A verdict says what its own cells raised, and the grader puts back what the student never had.
        warnings += [f"{note.text}." for note in done.notes if note.kind not in ("answer", "error", "restored")]
        if near and not all(verdict.done for verdict in done.verdicts):
            errors = {output.get("ename") for cell in done.book.cells for output in cell.get("outputs", [])}
            if near.too_big:
                left = ", ".join(near.too_big[:5])
                warnings.append(f"grading takes {limits.beside_mb:g} MB of files beside a notebook, so not {left}.")
            elif errors & {"FileNotFoundError", "ModuleNotFoundError"}:
                warnings.append(NOT_FOUND)
        return Review(name, done.verdicts, warnings, copy, done.book, files)

    def answered(self, name: Path, reading: SavedNotebook) -> set[str]:
        """Return the names of the answers that have been started in this copy of a lesson."""
        book, _ = rebuild(self._released[name], reading.cells)
        return {name_of(cell) for cell in book.cells if has_tag(cell, ANSWERED)}

    def _sandbox(self, limits: Limits) -> Sandbox:
        """Return the sandbox for these limits, which is made on first use."""
        if limits not in self._sandboxes:
            self._sandboxes[limits] = Sandbox(limits)
            self.callback(self._sandboxes[limits].close)
        return self._sandboxes[limits]

    def counted_copy(self, name: Path) -> LessonFile | None:
        """Return the student's file that counts for a lesson, or None.

        Work beats a starter, and a whole notebook a fragment. Then the file of the right name, else the newest.
        """
        return max(
            reversed(self.copies[name]),
            key=lambda each: (*precedence(each.match), each.path == self._folder / name),
            default=None,
        )

    def _file_warnings(self, name: Path, copy: LessonFile | None) -> Iterator[str]:
        """Yield a warning if a lesson's file is missing or damaged, or if its work is in a file of another name."""
        start_again = f"`wavefront reset {name.stem}`"
        if copy is None:
            yield f"{name.as_posix()} is missing. Put it back, or start again with {start_again}."
            return
        counted = self._relative_name(copy)
        if copy.match.damaged:
            yield f"{counted} is damaged, so only its whole cells count. {start_again} keeps it aside."
        if copy.path != self._folder / name and (self._folder / name.parent).is_dir():
            yield f"your work is in {counted}, so that file counts, and not {name.as_posix()}."
        for other in self.copies[name]:
            if other.match.worked and other.reading.digest != copy.reading.digest:
                yield f"{self._relative_name(other)} has other work on this lesson, but only {counted} counts."

    def _relative_name(self, copy: LessonFile) -> str:
        """Return a file's path from the student's folder."""
        return copy.path.relative_to(self._folder).as_posix()


def show_status(reviewer: Reviewer, only: Sequence[int]) -> None:
    """Do a dry run of the lessons numbered in `only`, or of all, and print which answers pass."""
    for assignment, names in reviewer.lessons(only).items():
        done = []
        for name in names:
            lesson = reviewer.review(name)
            print(lesson)
            done += [verdict.done for verdict in lesson.verdicts]
        print(f"\n{assignment}: {sum(done)} of {len(done)} answers done.\n")
        if not all(done):
            print("An answer's check, in its notebook, shows a failing input and gives a hint.\n")


def lesson_number(name: Path) -> int:
    """Return the number that starts a lesson's name, or 0."""
    return int(digits[0]) if (digits := re.match(r"\d+", name.stem)) else 0
