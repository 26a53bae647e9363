"""The formgrader's pages. nbgrader draws a notebook's cells and saves their marks; the rest comes from the term."""

import functools
from collections.abc import Callable
from urllib.parse import quote

from jinja2 import ChoiceLoader, PackageLoader
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_xsrf
from tornado import web

from wavecheck.grading.roles import has_tag, is_answer, is_students, name_of
from wavegrade.course.conventions import RUBRIC
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.marking.settle import record
from wavegrade.results import pages, shown_answers
from wavegrade.results.gradebook import markings, open_gradebook
from wavegrade.results.publish import publish_decision
from wavegrade.term.decisions import DecisionInput
from wavegrade.term.facts import Term
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row, once_for_each_group

templates = pages.templates.overlay(
    loader=ChoiceLoader([PackageLoader("wavegrade.marking"), PackageLoader("wavegrade.results")])
)


@functools.lru_cache(maxsize=1)
def _cached_index(folder: ResultsFolder, version: tuple[int, int]) -> TermIndex:
    return TermIndex(Term.load(folder), folder)


class Page(BaseHandler):
    @property
    def folder(self) -> ResultsFolder:
        return self.settings["wavegrade_folder"]

    @functools.cached_property
    def index(self) -> TermIndex:
        status = self.folder.term.stat()
        return _cached_index(self.folder, (status.st_ino, status.st_mtime_ns))

    @functools.cached_property
    def rows(self) -> list[Row]:
        with open_gradebook(self.folder, self.index.term.course) as book:
            return self.index.rows(markings(book))

    def row(self, id: str) -> Row:
        if row := next((row for row in self.rows if row.marking.id == id), None):
            return row
        raise web.HTTPError(404)

    def address(self, row: Row | None) -> str:
        return f"{self.base_url}/formgrader/" + (f"submissions/{row.marking.id}/" if row else "gradebook")

    def fill(self, template: str, **values: object) -> str:
        common = {"base": f"{self.base_url}/formgrader", "address": self.address, "xsrf": self.xsrf_token.decode()}
        return templates.get_template(template).render(common, zone=self.index.term.timezone, **values)


class FirstPage(Page):
    @web.authenticated
    @check_xsrf
    def get(self) -> None:
        self.write(self.fill("first.html", **pages.overview(self.rows)))


class Submission(Page):
    @web.authenticated
    @check_xsrf
    def get(self, id: str, problem: str = "") -> None:
        row = self.row(id)
        typed = {name: self.get_body_argument(name, None) for name in DecisionInput._fields}
        left = sum(
            bool(each.unmarked or each.open_flags)
            for each in once_for_each_group(self.rows)
            if each.lesson is row.lesson
        )
        choices = [(each, self.index.test_points(each)) for each in self.index.choices(row.work)]
        files = pages.files_of(self.index, row)
        resources = {
            **{"base_url": self.base_url, "submission_id": id},
            **{"assignment_id": row.lesson.assignment, "notebook_id": row.lesson.name},
            "top": self.fill(
                "top.html",
                row=row,
                files=files,
                left=left,
                problem=problem,
                typed=typed,
                choices=choices,
            ),
        }
        book = _to_mark(row, shown_answers.marked_up(self.index, row))
        self.write(self.exporter.from_notebook_node(book, resources=resources)[0])

    @web.authenticated
    def post(self, id: str) -> None:
        row, values = (
            self.row(id),
            DecisionInput(*(self.get_body_argument(name, None) for name in DecisionInput._fields)),
        )
        if values.handed_in == self.get_body_argument("time_shown", ""):
            values = values._replace(handed_in=None)  # It was left as it was, and may be another attempt's.
        is_undo = self.get_body_argument("undo", "")
        try:
            with self.folder.locked():
                index = TermIndex(Term.load(self.folder), self.folder)
                record(index, row.student.id, row.lesson.key, None if is_undo else values)
                publish_decision(TermIndex(index.term, self.folder), row.student.id)
            self.redirect(self.address(row), status=303)
        except (Refusal, OSError) as error:
            self.get(id, f"That was not saved to the grade files. {error}")


def _to_mark(row: Row, book: NotebookNode | None) -> NotebookNode:
    """The student's own cells and the graded ones, each written answer under its question."""
    shown = new_notebook(metadata={"language_info": {"name": "python"}})
    for cell in book.cells if book else ():
        if is_answer(cell) and cell.cell_type == "markdown":
            shown.cells.append(new_markdown_cell(shown_answers.question(row.lesson.released, name_of(cell))))
        if is_answer(cell) or is_students(cell) or has_tag(cell, RUBRIC) or name_of(cell) in row.lesson.points:
            shown.cells.append(cell)
    return shown


class Neighbour(Page):
    """Next goes to the next notebook of this lesson that has something left to do, and at last to the first page."""

    @web.authenticated
    def get(self, id: str, way: str, incorrect: str | None) -> None:
        row = self.row(id)
        rows = [each for each in self.rows if each.lesson is row.lesson][:: 1 if way == "next" else -1]
        wanted: Callable[[Row], object] = (
            (lambda each: each.counted and any(part.score < part.points for part in each.parts if not part.unmarked))
            if incorrect
            else (lambda each: each.unmarked or each.open_flags or (way == "prev" and each.counted))
        )
        self.redirect(self.address(next(filter(wanted, rows[rows.index(row) + 1 :]), None)))


class KeptFile(Page):
    """Only ever a download: a student's page, shown here, could run its scripts as the instructor."""

    @web.authenticated
    def get(self, kept: str, name: str) -> None:
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f"attachment; filename*=utf-8''{quote(name)}")
        try:
            self.write(self.folder.read_stored(kept))
        except FileNotFoundError:
            raise web.HTTPError(404) from None
