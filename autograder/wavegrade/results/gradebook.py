"""Open nbgrader's gradebook, keep its lessons in step with ours, and read what a person has marked there."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from alembic.script import ScriptDirectory
from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR
from nbgrader.utils import is_grade, is_locked, is_solution, is_task
from sqlalchemy import URL, text
from sqlalchemy.exc import DatabaseError

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.roles import name_of
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.term.scoring import Mark, Marking

PREPARE = (
    # The answer that each grade was last given for, and the work that each notebook last stood for. They live in the
    # gradebook so that they change in the same transaction as the grades.
    "CREATE TABLE IF NOT EXISTS wavegrade_answer (grade_id VARCHAR(32) PRIMARY KEY, digest VARCHAR(64))",
    "CREATE TABLE IF NOT EXISTS wavegrade_work (notebook_id VARCHAR(32) PRIMARY KEY, origin TEXT, digest VARCHAR(64))",
    # nbgrader indexes no foreign key, so each look-up would read the whole class.
    "CREATE INDEX IF NOT EXISTS wavegrade_grade ON grade (notebook_id)",
    "CREATE INDEX IF NOT EXISTS wavegrade_comment ON comment (notebook_id)",
    "CREATE INDEX IF NOT EXISTS wavegrade_submitted_notebook ON submitted_notebook (assignment_id)",
)
SUBMITTED = """
    SELECT sn.id, sa.student_id AS student, a.name || '/' || n.name AS lesson, sn.flagged, sn.late_submission_penalty,
           sa.timestamp, a.duedate
    FROM submitted_notebook sn JOIN submitted_assignment sa ON sa.id = sn.assignment_id
    JOIN notebook n ON n.id = sn.notebook_id JOIN assignment a ON a.id = n.assignment_id"""
MARKED = """
    SELECT g.*, c.name, coalesce(gc.max_score, tc.max_score) AS out_of
    FROM grade g JOIN base_cell c ON c.id = g.cell_id
    LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id
    WHERE g.manual_score IS NOT NULL OR g.extra_credit"""
COMMENTED = "SELECT m.*, c.name FROM comment m JOIN base_cell c ON c.id = m.cell_id WHERE m.manual_comment != ''"
RESCALE = """
    UPDATE grade SET manual_score = manual_score * :new / :old, auto_score = auto_score * :new / :old
    WHERE cell_id = :cell"""


@contextlib.contextmanager
def open_gradebook(folder: ResultsFolder, course_id: str) -> Iterator[api.Gradebook]:
    try:
        if not folder.gradebook.exists():
            _create(folder, course_id)
        # Written into a URL by hand, a path would end at its first ? and lose its % signs.
        with api.Gradebook(URL.create("sqlite", database=str(folder.gradebook)), course_id) as book:
            for statement in PREPARE:
                book.db.execute(text(statement))
            book.db.commit()
            yield book
    except (DatabaseError, sqlite3.DatabaseError, api.InvalidEntry) as error:
        cause = str(getattr(error, "orig", error))
        fix = (
            "Free some space and run this again: nothing is lost."
            if "full" in cause or "I/O" in cause
            else "If another program has it open, close that and run this again. If it is damaged, restore a copy, "
            "or move it away to start a gradebook with no manual marks."
        )
        raise Refusal(f"Cannot use {folder.gradebook}: {cause}. {fix}") from error


def _create(folder: ResultsFolder, course_id: str) -> None:
    """Given an empty file, nbgrader would spend seconds running `alembic` from the PATH, to learn its own version."""
    with contextlib.closing(sqlite3.connect(folder.scratch / "new.db")) as db, db:
        db.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        db.execute("INSERT INTO alembic_version VALUES (?)", [ScriptDirectory(ALEMBIC_DIR).get_current_head()])
    api.Gradebook(URL.create("sqlite", database=str(folder.scratch / "new.db")), course_id).close()
    os.replace(folder.scratch / "new.db", folder.gradebook)


def markings(book: api.Gradebook) -> dict[tuple[str, str], Marking]:
    """By student and lesson."""
    marks: dict[str, dict[str, Mark]] = defaultdict(dict)
    comments: dict[str, dict[str, str]] = defaultdict(dict)
    for row in book.db.execute(text(MARKED)):
        outdated = row.manual_score is not None and bool(row.needs_manual_grade)
        marks[row.notebook_id][row.name] = Mark(row.manual_score, row.out_of, row.extra_credit or 0, outdated)
    for row in book.db.execute(text(COMMENTED)):
        comments[row.notebook_id][row.name] = row.manual_comment
    return {
        (row.student, row.lesson): Marking(row.id, marks[row.id], comments[row.id], bool(row.flagged))
        for row in book.db.execute(text(SUBMITTED))
    }


def define(
    book: api.Gradebook, folder: ResultsFolder, lessons: Sequence[Lesson], dues: Mapping[LessonKey, datetime | None]
) -> dict[str, api.Notebook]:
    """What `nbgrader generate_assignment` records, which it refuses to change once there are submissions."""
    db, notebooks = book.db, dict[str, Any]()
    for lesson in lessons:
        assignment = _found(db, api.Assignment, {"course_id": book.course_id}, name=lesson.assignment)
        theirs = {dues[each.key] for each in lessons if each.assignment == lesson.assignment}
        assignment.duedate = in_utc(theirs.pop()) if len(theirs) == 1 else None
        notebook = notebooks[lesson.key] = _found(db, api.Notebook, {}, name=lesson.name, assignment_id=assignment.id)
        notebook.kernelspec = json.dumps(lesson.master.metadata.get("kernelspec", {}))
        wanted = _cells(lesson)
        stored = {(type(cell), cell.name): cell for cell in [*notebook._base_cells, *notebook.source_cells]}
        _remove(db, folder, [cell for key, cell in stored.items() if key not in wanted])
        for (kind, name), columns in wanted.items():
            cell = stored.get((kind, name)) or kind(name=name, notebook_id=notebook.id)
            old, new = getattr(cell, "max_score", None), columns.get("max_score")
            if old and new and old != new:
                db.execute(text(RESCALE), {"old": old, "new": new, "cell": cell.id})
            # A mark keeps its share. While a cell is worth nothing, only its old maximum can tell that share.
            for column, value in (columns | ({"max_score": old} if old and not new else {})).items():
                setattr(cell, column, value)
            db.add(cell)
        db.flush()
        db.expire(notebook)
    return notebooks


def _found(db: Any, kind: Any, defaults: dict[str, str], **identity: str) -> Any:
    if (row := db.query(kind).filter_by(**identity).one_or_none()) is None:
        db.add(row := kind(**identity, **defaults))
        db.flush()
    return row


def _remove(db: Any, folder: ResultsFolder, cells: list[Any]) -> None:
    """A cell that left the lesson takes its grades along, so a gradebook with manual work in them is kept."""
    rows = [row for cell in cells if isinstance(cell, api.BaseCell) for row in [*cell.grades, *cell.comments]]
    if any(row.manual_comment if isinstance(row, api.Comment) else _by_hand(row) for row in rows):
        backup = folder.root / f"gradebook-{datetime.now():%Y%m%d-%H%M%S-%f}.db"
        shutil.copy(folder.gradebook, backup)
        gone = ", ".join(sorted({cell.name for cell in cells}))
        print(f"The lesson no longer has {gone}. What was marked there is kept in {backup}.")
    for row in [*rows, *cells]:
        db.delete(row)


def _cells(lesson: Lesson) -> dict[tuple[Any, str], dict[str, Any]]:
    cells: dict[tuple[Any, str], dict[str, Any]] = {}
    for cell in lesson.master.cells:
        name, kind = name_of(cell), cell.cell_type
        if name in lesson.points:
            table = api.GradeCell if is_grade(cell) else api.TaskCell
            cells[table, name] = {"max_score": lesson.points[name], "cell_type": kind}
        if is_solution(cell):
            cells[api.SolutionCell, name] = {}
        if is_solution(cell) or is_locked(cell) or is_task(cell):
            checksum = cell.metadata.nbgrader.get("checksum")
            source = {"cell_type": kind, "locked": is_locked(cell), "source": cell.source, "checksum": checksum}
            cells[api.SourceCell, name] = source
    return cells


def _by_hand(grade: api.Grade) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def in_utc(moment: datetime | None) -> datetime | None:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else None
