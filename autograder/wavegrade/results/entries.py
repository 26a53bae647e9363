"""Write each student's automatic scores into the gradebook, and never change what a person gave."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nbgrader import api
from sqlalchemy import DateTime, bindparam, column, table, text

from wavecheck.grading.roles import answer_of
from wavegrade.results.gradebook import SUBMITTED, in_utc
from wavegrade.term.autograded import Autograded
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.scoring import Row

ANSWER = table("wavegrade_answer", column("grade_id"), column("digest"))
WORK = table("wavegrade_work", column("notebook_id"), column("origin"), column("digest"))
PENALTY = text(
    "UPDATE submitted_notebook SET late_submission_penalty = :penalty "
    "WHERE id = :id AND late_submission_penalty IS NOT :penalty"
)
HANDED_IN = text(
    "UPDATE submitted_assignment SET timestamp = :time "
    "WHERE id = (SELECT assignment_id FROM submitted_notebook WHERE id = :id) AND timestamp IS NOT :time"
).bindparams(bindparam("time", type_=DateTime))
BY_HAND = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


class Entries:
    """It works on plain rows, since nbgrader's objects add up a student's every score each time that one is loaded."""

    def __init__(self, book: api.Gradebook, notebooks: Mapping[str, api.Notebook]) -> None:
        self._db, self._notebooks = book.db, notebooks
        self._cells = {
            (key, kind): {cell.id: cell.name for cell in cells + notebook.task_cells}
            for key, notebook in notebooks.items()
            for kind, cells in [(api.Grade, notebook.grade_cells), (api.Comment, notebook.solution_cells)]
        }
        self._ids = {(row.student, row.lesson): row.id for row in self._db.execute(text(SUBMITTED))}

    def make_room(self, work: LessonWork) -> None:
        student, notebook = work.student, self._notebooks[work.lesson.key]
        names = {"last_name": student.name or student.id, "first_name": "", "email": student.email or None}
        self._put(api.Student, {"id": student.id}, names)
        submission = self._put(
            api.SubmittedAssignment, {"student_id": student.id, "assignment_id": notebook.assignment_id}
        )
        submitted = self._put(api.SubmittedNotebook, {"assignment_id": submission.id, "notebook_id": notebook.id})
        self._ids[student.id, work.lesson.key] = submitted.id
        for kind in BY_HAND:
            there = {row.cell_id for row in self._rows(kind, submitted.id)}
            for cell in self._cells[work.lesson.key, kind].keys() - there:
                self._db.execute(kind.__table__.insert().values(notebook_id=submitted.id, cell_id=cell))

    def work(self) -> dict[tuple[str, str], tuple[str, str] | None]:
        """By student and lesson, the origin and digest of the work that their marks were given for."""
        recorded = {row.notebook_id: (row.origin, row.digest) for row in self._db.execute(WORK.select())}
        return {key: recorded.get(id) for key, id in self._ids.items()}

    def record_work(self, works: Iterable[LessonWork]) -> None:
        self._db.execute(WORK.delete())
        for work in works:
            if work.counted:
                hand_in, submitted = work.counted.hand_in, self._ids[work.student.id, work.lesson.key]
                self._db.execute(
                    WORK.insert().values(notebook_id=submitted, origin=hand_in.origin, digest=hand_in.digest)
                )

    def move_marks(self, moves: Sequence[tuple[str, str, str]]) -> None:
        """Each move is a lesson, the student who had its work, and the one whose it has turned out to be.

        A mark that the second has already is not replaced, unless it is about to move too, as when two swap.
        """
        for kind, columns in BY_HAND.items():
            waiting = {
                row.id: self._ids[taker, lesson]
                for lesson, giver, taker in moves
                if (taker, lesson) in self._ids
                for row in self._rows(kind, self._ids[giver, lesson])
                if _has(row, columns)
            }
            while waiting:
                id, target = waiting.popitem()
                row = self._db.execute(kind.__table__.select().filter_by(id=id)).one()
                there = next(each for each in self._rows(kind, target) if each.cell_id == row.cell_id)
                if there.id in waiting or not _has(there, columns):
                    # The two rows change places, so the mark keeps the record of what it was given for.
                    for moved, to in [(row.id, "moving"), (there.id, row.notebook_id), (row.id, target)]:
                        self._db.execute(self._update(kind, moved, {"notebook_id": to}))

    def record(self, work: LessonWork, tested: Autograded) -> None:
        if tested.failed:
            return
        key, submitted = work.lesson.key, self._ids[work.student.id, work.lesson.key]
        for grade in self._rows(api.Grade, submitted):
            name = self._cells[key, api.Grade][grade.cell_id]
            score, digest = tested.scores.get(name, 0), tested.answers.get(answer_of(name), "")
            before = self._db.execute(ANSWER.select().where(ANSWER.c.grade_id == grade.id)).first()
            if not before or before.digest != digest:
                self._db.execute(ANSWER.insert().prefix_with("OR REPLACE").values(grade_id=grade.id, digest=digest))
            changed = before and (before.digest != digest or not math.isclose(grade.auto_score or 0, score or 0))
            needs_mark = score is None if grade.manual_score is None else bool(grade.needs_manual_grade or changed)
            self._set(api.Grade, grade, {"auto_score": score, "needs_manual_grade": needs_mark})
        for comment in self._rows(api.Comment, submitted):
            answered = self._cells[key, api.Comment][comment.cell_id] in tested.answers
            self._set(api.Comment, comment, {"auto_comment": None if answered else "No response."})

    def forget(self, student: str) -> None:
        """Remove one who has turned out to be another, unless a mark of theirs could not be moved."""
        theirs = [id for (owner, _), id in self._ids.items() if owner == student]
        if any(
            _has(row, columns) for kind, columns in BY_HAND.items() for id in theirs for row in self._rows(kind, id)
        ):
            return
        for kind, name, values in [
            (api.Grade, "notebook_id", theirs),
            (api.Comment, "notebook_id", theirs),
            (api.SubmittedNotebook, "id", theirs),
            (api.SubmittedAssignment, "student_id", [student]),
            (api.Student, "id", [student]),
        ]:
            self._db.execute(kind.__table__.delete().where(kind.__table__.c[name].in_(values)))

    def _rows(self, kind: Any, submitted: str) -> list[Any]:
        return self._db.execute(kind.__table__.select().filter_by(notebook_id=submitted)).all()

    def _put(self, kind: Any, identity: dict[str, str], values: dict[str, Any] | None = None) -> Any:
        query = kind.__table__.select().filter_by(**identity)
        if (row := self._db.execute(query).first()) is None:
            self._db.execute(kind.__table__.insert().values(**identity, **values or {}))
            return self._db.execute(query).one()
        self._set(kind, row, values or {})
        return row

    def _set(self, kind: Any, row: Any, values: dict[str, Any]) -> None:
        if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
            self._db.execute(self._update(kind, row.id, changed))

    @staticmethod
    def _update(kind: Any, id: str, values: dict[str, Any]) -> Any:
        return kind.__table__.update().filter_by(id=id).values(**values)


def record_lateness(book: api.Gradebook, rows: Iterable[Row]) -> None:
    """With it, nbgrader's own totals and exports agree with ours, unless the instructor has set a score."""
    for row in sorted(rows, key=lambda row: row.time.timestamp() if row.time else 0):
        book.db.execute(PENALTY, {"id": row.marking.id, "penalty": row.penalty or None})
        book.db.execute(HANDED_IN, {"id": row.marking.id, "time": in_utc(row.time)})


def _has(row: Any, columns: tuple[str, ...]) -> bool:
    return any(getattr(row, name) not in (None, "") for name in columns)
