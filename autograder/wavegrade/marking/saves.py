"""The formgrader's three saves. Each writes the grade files before it answers, so that they never lag behind it."""

from collections.abc import Callable

from nbgrader.api import MissingEntry, SubmittedNotebook
from nbgrader.server_extensions.formgrader import apihandlers
from tornado import web

from wavegrade.errors import Refusal
from wavegrade.marking.handlers import Page
from wavegrade.results.publish import publish_marks


class _Save(Page):
    def save(self, stock: Callable[[str], None], id: str, find: Callable[[], SubmittedNotebook]) -> None:
        """Hold the folder while nbgrader saves to the notebook that `find` returns, and then write the files."""
        try:
            with self.folder.locked():
                stock(id)
                publish_marks(self.index, find().student.id)
        except MissingEntry:
            raise web.HTTPError(404) from None
        except (Refusal, OSError) as error:
            self.clear()
            self.set_status(503)
            self.finish({"problem": f"The last change is not in the grade files. {error} Then make it again."})


class _Grade(_Save, apihandlers.GradeHandler):
    @web.authenticated
    def put(self, id: str) -> None:
        self.save(super().put, id, lambda: self.gradebook.find_grade_by_id(id).notebook)


class _Comment(_Save, apihandlers.CommentHandler):
    @web.authenticated
    def put(self, id: str) -> None:
        self.save(super().put, id, lambda: self.gradebook.find_comment_by_id(id).notebook)


class _Flag(_Save, apihandlers.FlagSubmissionHandler):
    @web.authenticated
    def post(self, id: str) -> None:
        self.save(super().post, id, lambda: self.gradebook.find_submission_notebook_by_id(id))


SAVES = {
    apihandlers.GradeHandler: _Grade,
    apihandlers.CommentHandler: _Comment,
    apihandlers.FlagSubmissionHandler: _Flag,
}
"""Ours, in place of each of nbgrader's."""
