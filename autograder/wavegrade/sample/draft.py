"""A student's copy of one lesson, to solve and to spoil."""

import copy
import json
from random import Random
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from wavecheck.grading.roles import is_code_answer, is_task_code, name_of
from wavefront.tasks import code_in, task_of
from wavefront.tasks.codes import ALPHABET, DRAWN, full_code
from wavegrade.authoring.starters import to_solution
from wavegrade.course.lessons import Lesson

WRITTEN_ANSWER = "A made-up answer, for trying the formgrader: mark it as you please."


class StudentCopy:
    """A made-up student's copy of a lesson. `earned` is the share of its points that each answer should get."""

    def __init__(self, lesson: Lesson, source: NotebookNode) -> None:
        """Start a made-up student's notebook as `lesson` was released, and keep the solutions from `source`."""
        self.lesson = lesson
        answers = [cell for cell in source.cells if is_code_answer(cell)]
        self.sources = {name_of(cell): cell.source for cell in answers if not is_task_code(cell)}
        self.task_codes = {name_of(cell): code_in([cell.source]) for cell in answers if is_task_code(cell)}
        self.cells: list[Any] = copy.deepcopy(lesson.released.cells)
        self.metadata = dict(lesson.released.metadata)
        self.earned = dict.fromkeys(self.sources, 0.0)
        self.filename: str | None = f"{lesson.name}.ipynb"
        self.cut_before: str | None = None

    def cell(self, name: str) -> NotebookNode:
        """Return the cell with this id."""
        return next(cell for cell in self.cells if cell.get("id") == name)

    def solve(self, name: str) -> None:
        """Fill in one answer with its solution."""
        self.write(name, to_solution(self.sources[name]), earns=1)

    def draw_task(self, student: str, term_label: str) -> None:
        """Fill in a task code of the student's own, for the one task that the source solves."""
        chance = Random(student)
        codes = iter(lambda: full_code(term_label, "".join(chance.choices(ALPHABET, k=DRAWN))), None)
        for name, solved in self.task_codes.items():
            self.cell(name).source = f'task_code = "{next(each for each in codes if task_of(each) == task_of(solved))}"'

    def solve_all(self, student: str = "", term_label: str = "") -> None:
        """Fill in the task code, every solution and every written answer."""
        self.draw_task(student, term_label)
        for name in self.sources:
            self.solve(name)
        for cell in self.cells:
            if cell.cell_type == "markdown" and cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = WRITTEN_ANSWER

    def write(self, name: str, source: str, *, earns: float) -> None:
        """Set an answer's text, and the share of its points that it should earn."""
        self.cell(name).source = source
        self.earned[name] = earns

    def unsolve(self, name: str) -> None:
        """Put an answer back to its starter."""
        self.write(name, next(cell.source for cell in self.lesson.released.cells if cell.id == name), earns=0)

    def add(self, source: str, *, before: str | None) -> None:
        """Add a code cell above the cell named `before`, or at the end."""
        index = self.cells.index(self.cell(before)) if before else len(self.cells)
        self.cells.insert(index, new_code_cell(source, id=f"added-{len(self.cells)}"))

    @property
    def score(self) -> float:
        """The points that the notebook should earn."""
        return sum(share * self.lesson.points[f"{name}-points"] for name, share in self.earned.items())

    def text(self) -> str:
        """Return the content of the notebook's file."""
        has_ids = all("id" in cell for cell in self.cells)
        book = {
            **self.lesson.released,
            "cells": self.cells,
            "metadata": self.metadata,
            "nbformat_minor": 5 if has_ids else 4,
        }
        text = json.dumps(book, indent=1, sort_keys=True)
        return text[: text.index(f'"id": "{self.cut_before}"')] if self.cut_before else text
