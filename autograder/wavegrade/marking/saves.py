"""The formgrader's three saves. Each writes the grade files before it answers, so that they never lag behind it."""

from collections.abc import Callable

from nbgrader.server_extensions.formgrader import apihandlers
from tornado import web

from wavegrade.errors import Refusal
from wavegrade.marking.handlers import Page
from wavegrade.results.gradebook import open_gradebook


class _Save(Page):
    def save(self, stock: Callable[[str], None], id: str, is_mark: bool = False) -> None:
        """Lock the folder while nbgrader saves the grade, comment or notebook with this id, and write the files."""
        try:
            with self.session.writing() as publisher:
                index = publisher.index
                stock(id)
                with open_gradebook(index.folder, index.term.course) as book:
                    student = index.student_of.get(book.student_of(id) or "")
                    if is_mark:
                        book.log_formgrader_mark(id, self.session.marker)
                publisher.publish_students([student] if student else [])
        except (Refusal, OSError) as error:
            self.clear()
            self.set_status(503)
            self.finish({"problem": f"The last change is not in the grade files. {error} Then make it again."})


class _Grade(_Save, apihandlers.GradeHandler):
    @web.authenticated
    def put(self, id: str) -> None:
        """Save a mark through nbgrader's handler, log who gave it, and write the results again."""
        self.save(super().put, id, is_mark=True)


class _Comment(_Save, apihandlers.CommentHandler):
    @web.authenticated
    def put(self, id: str) -> None:
        """Save a comment through nbgrader's handler, and write the results again."""
        self.save(super().put, id)


class _Flag(_Save, apihandlers.FlagSubmissionHandler):
    @web.authenticated
    def post(self, id: str) -> None:
        """Toggle a notebook's flag through nbgrader's handler, and write the results again."""
        self.save(super().post, id)


SAVES = {
    apihandlers.GradeHandler: _Grade,
    apihandlers.CommentHandler: _Comment,
    apihandlers.FlagSubmissionHandler: _Flag,
}
"""Ours, in place of each of nbgrader's."""
