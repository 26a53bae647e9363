"""A lesson as the grader needs it: the notebook that students were given, and the hidden tests."""

import base64
import copy
import functools
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import nbformat
from nbformat import NotebookNode

from wavecheck.grading import handout
from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.roles import has_points, is_test, name_of

NO_KEY = 'key="")'


@dataclass(frozen=True, eq=False)
class Lesson:
    """A generated notebook, with and without its hidden tests, and the data files beside it."""

    assignment: str
    name: str
    master: NotebookNode
    """The released notebook with its hidden tests. It holds no solution."""
    files: dict[str, bytes]
    model_answers: dict[str, str] = field(default_factory=dict)
    """What the source has in the cell of each written answer, rubric included. For the marker's eyes only."""

    @functools.cached_property
    def released(self) -> NotebookNode:
        """The notebook that students were given."""
        from nbgrader.preprocessors import ClearHiddenTests  # It takes half a second to load, and a score needs none.

        return ClearHiddenTests().preprocess(copy.deepcopy(self.master), {})[0]

    def to_json(self) -> str:
        """Return the lesson as JSON, to keep in a results folder."""
        files = {name: base64.b64encode(data).decode() for name, data in self.files.items()}
        return json.dumps([self.assignment, self.name, self.master, files, self.model_answers], sort_keys=True)

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """Read a lesson that `to_json` wrote."""
        assignment, name, master, files, answers = json.loads(text)
        data = {name: base64.b64decode(content) for name, content in files.items()}
        return cls(assignment, name, nbformat.from_dict(master), data, model_answers=answers)

    @functools.cached_property
    def key(self) -> LessonKey:
        """The lesson's `assignment/name`."""
        return LessonKey.of(self.assignment, self.name)

    @functools.cached_property
    def points(self) -> dict[str, float]:
        """The points of each graded cell, by its name."""
        graded = (cell for cell in self.master.cells if has_points(cell))
        return {name_of(cell): float(cell.metadata.nbgrader.points) for cell in graded}

    @functools.cached_property
    def max_score(self) -> float:
        """What the lesson is worth."""
        return sum(self.points.values())

    @property
    def is_outline(self) -> bool:
        """Whether its declared exercises still lack their keys and points."""
        return any(is_test(cell) and NO_KEY in cell.source for cell in self.master.cells)

    @property
    def tests(self) -> dict[str, float]:
        """The points that need no marker."""
        return {name_of(cell): self.points[name_of(cell)] for cell in self.master.cells if is_test(cell)}

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of all that a score could depend on, which leaves out the prose."""
        cells = [cell for cell in self.master.cells if cell.cell_type == "code" or "nbgrader" in cell.metadata]
        files = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        return hashlib.sha256(json.dumps([cells, files], sort_keys=True).encode()).hexdigest()


def read_lessons(folders: Iterable[Path]) -> list[Lesson]:
    """Read assignments that were generated with their hidden tests left in."""
    lessons = []
    for folder in folders:
        files = data_files(folder)
        paths = sorted(folder.glob("*.ipynb"))
        for path in paths:
            others = {other.stem + handout.SUFFIX for other in paths if other != path}
            own = {name: data for name, data in files.items() if name not in others}
            lessons.append(Lesson(folder.name, path.stem, nbformat.read(path, 4), own))
    return lessons


def data_files(folder: Path) -> dict[str, bytes]:
    """Return the content of each file in an assignment's folder that is not a notebook."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".ipynb")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def point_names(notebook: str, grade_id: str) -> list[str]:
    """Return what the [points] setting may call a graded cell, the most particular name first."""
    answer = grade_id.removesuffix("-points")
    return [f"{notebook}/{answer}", f"{notebook.partition('-')[0]}/{answer}", answer]
