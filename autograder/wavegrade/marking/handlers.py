"""The formgrader's pages. nbgrader draws a notebook's cells and saves their marks; the rest comes from the term."""

import functools
from urllib.parse import quote

from jinja2 import ChoiceLoader, PackageLoader
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_xsrf
from tornado import web

from wavecheck.grading.roles import has_tag, is_answer, is_students, name_of
from wavegrade.course.conventions import RUBRIC
from wavegrade.errors import Refusal
from wavegrade.marking.session import Session
from wavegrade.results import report, shown_answers, templating
from wavegrade.results.student_pages import files_of
from wavegrade.term.decisions import DecisionInput
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row, once_for_each_group
from wavegrade.term.students import Student

templates = templating.templates.overlay(
    loader=ChoiceLoader([PackageLoader("wavegrade.marking"), PackageLoader("wavegrade.results")])
)


class Page(BaseHandler):
    """A request of the marking server, with the term as it is now."""

    @property
    def session(self) -> Session:
        """What the server keeps between requests."""
        return self.settings["wavegrade_session"]

    @functools.cached_property
    def _term(self) -> tuple[TermIndex, dict[Student, list[Row]]]:
        """The term's index, and each student's rows, read once for this request."""
        return self.session.read()

    @property
    def index(self) -> TermIndex:
        """The term."""
        return self._term[0]

    @functools.cached_property
    def rows(self) -> list[Row]:
        """Every row, student by student."""
        return [row for rows in self._term[1].values() for row in rows]

    def row(self, id: str) -> Row:
        """Return the row of the submitted notebook with this id, or answer that there is none."""
        if row := next((row for row in self.rows if row.marking.id == id), None):
            return row
        raise web.HTTPError(404)

    def address(self, row: Row | None) -> str:
        """Return the address of a row's page, or of the first page."""
        return f"{self.base_url}/formgrader/" + (f"submissions/{row.marking.id}/" if row else "gradebook")

    def fill(self, template: str, **values: object) -> str:
        """Return one of our templates, filled with these values and those that all share."""
        common = {"base": f"{self.base_url}/formgrader", "address": self.address, "xsrf": self.xsrf_token.decode()}
        return templates.get_template(template).render(common, zone=self.index.term.timezone, **values)


class FirstPage(Page):
    """The page of what is left to mark."""

    @web.authenticated
    @check_xsrf
    def get(self) -> None:
        """Show the page."""
        self.write(self.fill("first.html", memo=report.Memo(), **report.overview(self._term[1])))


class Submission(Page):
    """The page of one student's notebook."""

    @web.authenticated
    @check_xsrf
    def get(self, id: str, problem: str = "") -> None:
        """Show the notebook, under its score, its flags and any `problem` with the last decision."""
        row = self.row(id)
        typed = {name: self.get_body_argument(name, None) for name in DecisionInput._fields}
        in_lesson = once_for_each_group([each for each in self.rows if each.lesson is row.lesson])
        left = sum(bool(each.unmarked or each.open_flags) for each in in_lesson)
        choices = [(each, self.index.test_points(each)) for each in self.index.choices(row.work)]
        files = files_of(self.index, row)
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
        book = _to_mark(row, shown_answers.with_model_answers(self.index, row))
        self.write(self.exporter.from_notebook_node(book, resources=resources)[0])

    @web.authenticated
    def post(self, id: str) -> None:
        """Save a decision, and show the notebook again."""
        row, values = (
            self.row(id),
            DecisionInput(*(self.get_body_argument(name, None) for name in DecisionInput._fields)),
        )
        if values.handed_in == self.get_body_argument("time_shown", ""):
            values = values._replace(handed_in=None)  # It was left as it was, and may be another attempt's.
        is_undo = self.get_body_argument("undo", "")
        try:
            self.session.decide(row.student.id, row.lesson.key, None if is_undo else values)
            self.redirect(self.address(row), status=303)
        except (Refusal, OSError) as error:
            self.get(id, f"That was not saved to the grade files. {error}")


def _to_mark(row: Row, book: NotebookNode | None) -> NotebookNode:
    """Return a notebook of the student's own cells and the graded ones, each written answer under its question."""
    shown = new_notebook(metadata={"language_info": {"name": "python"}})
    for cell in book.cells if book else ():
        if is_answer(cell) and cell.cell_type == "markdown":
            shown.cells.append(new_markdown_cell(shown_answers.question(row.lesson.released, name_of(cell))))
        if is_answer(cell) or is_students(cell) or has_tag(cell, RUBRIC) or name_of(cell) in row.lesson.points:
            shown.cells.append(cell)
    return shown


class Neighbour(Page):
    """The Next and Previous links."""

    @web.authenticated
    def get(self, id: str, way: str, incorrect: str | None) -> None:
        """Go to the lesson's next notebook that has something left to do, or back one, or else to the first page."""
        row = self.row(id)
        rows = [each for each in self.rows if each.lesson is row.lesson]
        if way == "prev":
            rows.reverse()

        def is_wanted(each: Row) -> bool:
            """Return True if the link should stop at this row: it has work left to do or, with `incorrect`, lost
            points.
            """
            if incorrect:
                return bool(each.counted) and any(part.score < part.points for part in each.parts if not part.unmarked)
            return bool(each.unmarked or each.open_flags or (way == "prev" and each.counted))

        self.redirect(self.address(next(filter(is_wanted, rows[rows.index(row) + 1 :]), None)))


class StoredFile(Page):
    """A file that was handed in."""

    @web.authenticated
    def get(self, kept: str, name: str) -> None:
        """Send the file as a download. A student's page, shown here, could run its scripts as the instructor."""
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f"attachment; filename*=utf-8''{quote(name)}")
        try:
            self.write(self.session.folder.read_stored(kept))
        except FileNotFoundError:
            raise web.HTTPError(404) from None
