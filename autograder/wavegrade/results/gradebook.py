"""Read and write nbgrader's gradebook. This is the only module that knows nbgrader's internals: its tables.

It uses plain SQL, since nbgrader's objects add up a student's every score each time that one is loaded. The tables
are those of the version that pyproject.toml pins. Ours, whose names start with `wavegrade_`, lie in the same file, so
that they change in one transaction with the marks.
"""

import contextlib
import hashlib
import json
import math
import os
import shutil
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.roles import answer_of, name_of
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.term.autograded import Autograded
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.marks import GivenMark, Mark, Marking, Outcome
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student

CACHE_KB = 100_000
"""A run reads all the term's rows through their indexes, which SQLite's usual 2 MB cannot hold."""
NEW_ID = "substr(n.id, 1, 8) || lower(hex(randomblob(12)))"
"""A random id that starts as its lesson's does, so that a week's new rows lie together in each index."""
OUR_TABLES = """
    -- The answer that each grade was last given for, and the work that each notebook last stood for.
    CREATE TABLE IF NOT EXISTS wavegrade_answer (grade_id VARCHAR(32) PRIMARY KEY, digest VARCHAR(64));
    CREATE TABLE IF NOT EXISTS wavegrade_work (notebook_id VARCHAR(32) PRIMARY KEY, origin TEXT, digest VARCHAR(64));
    -- A digest of the automatic scores that each notebook has, so that a run need not read its grades.
    CREATE TABLE IF NOT EXISTS wavegrade_scores (notebook_id VARCHAR(32) PRIMARY KEY, digest VARCHAR(64));
    -- GivenMark and SheetLine.
    CREATE TABLE IF NOT EXISTS wavegrade_mark (
        id INTEGER PRIMARY KEY, marker TEXT, time TEXT, code TEXT, score FLOAT, out_of FLOAT, comment TEXT,
        outcome TEXT, grade_id VARCHAR(32));
    CREATE TABLE IF NOT EXISTS wavegrade_sheet_line (
        code TEXT PRIMARY KEY, marker TEXT, account TEXT, lesson TEXT, cell TEXT, work TEXT, answer TEXT, out_of FLOAT,
        share FLOAT);
    -- nbgrader indexes no foreign key, so each look-up would read the whole class.
    CREATE INDEX IF NOT EXISTS wavegrade_grade ON grade (notebook_id);
    CREATE INDEX IF NOT EXISTS wavegrade_comment ON comment (notebook_id);
    CREATE INDEX IF NOT EXISTS wavegrade_submitted_notebook ON submitted_notebook (assignment_id);
    CREATE INDEX IF NOT EXISTS wavegrade_submitted_assignment ON submitted_assignment (student_id);
    CREATE INDEX IF NOT EXISTS wavegrade_mark_grade ON wavegrade_mark (grade_id);
"""
SUBMITTED = """
    submitted_notebook sn JOIN submitted_assignment sa ON sa.id = sn.assignment_id
    JOIN notebook n ON n.id = sn.notebook_id JOIN assignment a ON a.id = n.assignment_id"""
GRADES = """
    grade g JOIN base_cell c ON c.id = g.cell_id
    LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id"""
OUT_OF = "coalesce(gc.max_score, tc.max_score)"
BY_HAND = {
    "grade": "(manual_score IS NOT NULL OR coalesce(extra_credit, 0) OR id IN (SELECT grade_id FROM wavegrade_mark))",
    "comment": "coalesce(manual_comment, '') != ''",
}
"""For each table that holds a row for each cell of each notebook, the rows in which a person has entered something."""
CELL_TABLES = {"GradeCell": "grade_cells", "TaskCell": "task_cells", "SolutionCell": "solution_cells"}


class Submitted(NamedTuple):
    """One notebook of one student, as the gradebook has it."""

    id: str
    submission: str
    """The id of the student's whole assignment, which has the hand-in time."""
    penalty: float | None = None
    time: str | None = None
    due: str | None = None
    origin: str | None = None
    work: str | None = None
    """The digest of the work that its marks were given for, which came from `origin`."""
    scores: str | None = None
    """The digest of its automatic scores."""


class SheetLine(NamedTuple):
    """One answer, as it stood when it went out in a marker's sheet."""

    code: str
    marker: str
    account: str
    lesson: str
    cell: str
    work: str
    answer: str
    """The digests of the notebook's work, and of this answer in it."""
    out_of: float
    share: float | None
    """That of the mark which it had already."""


@contextlib.contextmanager
def open_gradebook(folder: ResultsFolder, course_id: str) -> Iterator["Gradebook"]:
    """Open the folder's gradebook, or make it. All changes are one transaction, which an exception takes back."""
    try:
        if not folder.gradebook.exists():
            _create(folder, course_id)
        with contextlib.closing(sqlite3.connect(folder.gradebook)) as db, db:
            db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            db.executescript(OUR_TABLES)
            yield Gradebook(db, folder, course_id)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            fix = "Free some space and run this again: nothing is lost."
        else:
            fix = (
                "If another program has it open, close that and run this again. If it is damaged, restore a copy, "
                "or move it away to start a gradebook with no manual marks."
            )
        raise Refusal(f"Cannot use {folder.gradebook}: {error}. {fix}") from error


def _create(folder: ResultsFolder, course_id: str) -> None:
    """Have nbgrader make its tables. Given an empty file, it would spend seconds running `alembic` for its version."""
    from alembic.script import ScriptDirectory
    from nbgrader import api, dbutil
    from sqlalchemy import URL, exc

    draft = folder.scratch / "new.db"
    with contextlib.closing(sqlite3.connect(draft)) as db, db:
        db.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        db.execute("INSERT INTO alembic_version VALUES (?)", [ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()])
    try:
        # Written into a URL by hand, a path would end at its first ? and lose its % signs.
        api.Gradebook(URL.create("sqlite", database=str(draft)), course_id).close()
    except exc.DatabaseError as error:
        raise error.orig or error from None
    os.replace(draft, folder.gradebook)


class Gradebook:
    """An open gradebook. Only `set_mark` and `set_comment` change what a person gave."""

    def __init__(self, db: sqlite3.Connection, folder: ResultsFolder, course_id: str) -> None:
        """Wrap the open database `db` of a results folder's gradebook."""
        self._db = db
        self._folder = folder
        self._course_id = course_id

    # What people have entered

    def markings(self, students: Iterable[Student] | None = None) -> dict[tuple[str, str], Marking]:
        """Return what has been entered for these students, or for all, by student's id and lesson."""
        query = f"SELECT sn.id, sa.student_id, a.name || '/' || n.name, sn.flagged FROM {SUBMITTED}"
        notebooks = self._select(query, "sa.student_id", None if students is None else [each.id for each in students])
        ids = None if students is None else [id for id, *_ in notebooks]
        marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        query = f"""SELECT g.notebook_id, c.name, g.manual_score, {OUT_OF}, g.extra_credit, g.needs_manual_grade
            FROM {GRADES} WHERE (g.manual_score IS NOT NULL OR g.extra_credit)"""
        for id, name, score, out_of, extra, needs_mark in self._select(query, "g.notebook_id", ids):
            marks[id][name] = Mark(score, out_of, extra or 0, outdated=score is not None and bool(needs_mark))
        comments: dict[str, dict[str, str]] = defaultdict(dict)
        query = """SELECT m.notebook_id, c.name, m.manual_comment FROM comment m JOIN base_cell c ON c.id = m.cell_id
            WHERE m.manual_comment != ''"""
        for id, name, comment in self._select(query, "m.notebook_id", ids):
            comments[id][name] = comment
        log: dict[str, dict[str, list[GivenMark]]] = defaultdict(dict)
        query = """SELECT g.notebook_id, c.name, m.* FROM wavegrade_mark m JOIN grade g ON g.id = m.grade_id
            JOIN base_cell c ON c.id = g.cell_id"""
        for id, name, *entry, _ in sorted(self._select(query, "g.notebook_id", ids), key=lambda row: row[2]):
            log[id].setdefault(name, []).append(GivenMark(*entry))
        return {
            (student, lesson): Marking(id, marks[id], comments[id], bool(flagged), log[id])
            for id, student, lesson, flagged in notebooks
        }

    def set_mark(self, notebook: str, cell: str, share: float) -> None:
        """Give a cell of this submitted notebook a share of its points."""
        grade, out_of = self._grade(notebook, cell)
        self._update("grade", grade, manual_score=round(share * out_of, 10), needs_manual_grade=False)

    def set_comment(self, notebook: str, cell: str, comment: str) -> None:
        """Replace the comment on a cell of this submitted notebook."""
        self._db.execute(
            """UPDATE comment SET manual_comment = ?
            WHERE notebook_id = ? AND cell_id IN (SELECT id FROM base_cell WHERE name = ?)""",
            [comment, notebook, cell],
        )

    def log_mark(self, notebook: str, cell: str, mark: GivenMark) -> None:
        """Add a mark for a cell of this submitted notebook to the log, which gives it its id and time."""
        values = mark._asdict() | {"id": None, "time": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"}
        self._insert("wavegrade_mark", **values, grade_id=self._grade(notebook, cell)[0])

    def log_formgrader_mark(self, grade: str, marker: str) -> None:
        """Log who gave the mark that the formgrader has just saved in the grade with this id."""
        query = f"SELECT g.notebook_id, c.name, g.manual_score, {OUT_OF} FROM {GRADES} WHERE g.id = ?"
        notebook, cell, score, out_of = self._db.execute(query, [grade]).fetchone()
        if score is not None:
            self.log_mark(notebook, cell, GivenMark(0, marker, "", "", score, out_of, "", Outcome.TAKEN))

    def remove_flag(self, notebook: str) -> None:
        """Take away the flag that the formgrader set on a submitted notebook."""
        self._update("submitted_notebook", notebook, flagged=False)

    def student_of(self, id: str) -> str | None:
        """Return the id of the student who has the submitted notebook, the grade or the comment with this id."""
        query = f"""SELECT sa.student_id FROM {SUBMITTED} WHERE sn.id IN (
            SELECT :id UNION SELECT notebook_id FROM grade WHERE id = :id
            UNION SELECT notebook_id FROM comment WHERE id = :id)"""
        return next((student for (student,) in self._db.execute(query, {"id": id})), None)

    def add_sheet_lines(self, lines: Iterable[SheetLine]) -> None:
        """Record the lines of sheets that are about to go out."""
        for line in lines:
            self._insert("wavegrade_sheet_line", **line._asdict())

    def sheet_line(self, code: str) -> SheetLine | None:
        """Return the line that went out under this code, if any did."""
        found = self._db.execute("SELECT * FROM wavegrade_sheet_line WHERE code = ?", [code]).fetchone()
        return SheetLine(*found) if found else None

    def _grade(self, notebook: str, cell: str) -> tuple[str, float]:
        """Return the id of a cell's grade in a submitted notebook, and the cell's points."""
        query = f"SELECT g.id, {OUT_OF} FROM {GRADES} WHERE g.notebook_id = ? AND c.name = ?"
        return self._db.execute(query, [notebook, cell]).fetchone()

    # Lessons

    def define_lessons(self, lessons: Sequence[Lesson], dues: Mapping[LessonKey, datetime | None]) -> None:
        """Record what `nbgrader generate_assignment` does, which it refuses to change once there are submissions."""
        self._db.execute("INSERT OR IGNORE INTO course VALUES (?)", [self._course_id])
        for lesson in lessons:
            theirs = {dues[each.key] for each in lessons if each.assignment == lesson.assignment}
            due = _stored_time(theirs.pop()) if len(theirs) == 1 else None
            assignment = self._put("assignment", {"name": lesson.assignment}, course_id=self._course_id, duedate=due)
            kernelspec = json.dumps(lesson.master.metadata.get("kernelspec", {}))
            notebook = self._put("notebook", {"name": lesson.name, "assignment_id": assignment}, kernelspec=kernelspec)
            self._define_cells(notebook, lesson)

    def _define_cells(self, notebook: str, lesson: Lesson) -> None:
        """Bring a lesson's cells in the gradebook up to date."""
        from nbgrader.utils import is_grade, is_locked, is_solution, is_task

        kept = set()
        for cell in lesson.master.cells:
            identity = {"name": name_of(cell), "notebook_id": notebook}
            if name_of(cell) in lesson.points:
                kind = "GradeCell" if is_grade(cell) else "TaskCell"
                id = self._put("base_cell", identity | {"type": kind})
                self._set_points(CELL_TABLES[kind], id, lesson.points[name_of(cell)], cell.cell_type)
                kept.add(id)
            if is_solution(cell):
                id = self._put("base_cell", identity | {"type": "SolutionCell"})
                kept.add(self._put("solution_cells", {"id": id}))
            if is_solution(cell) or is_locked(cell) or is_task(cell):
                checksum = cell.metadata.nbgrader.get("checksum")
                values = {"cell_type": cell.cell_type, "locked": is_locked(cell), "source": cell.source}
                kept.add(self._put("source_cell", identity, checksum=checksum, **values))
        query = """SELECT id, name FROM base_cell WHERE notebook_id = :id
            UNION SELECT id, name FROM source_cell WHERE notebook_id = :id"""
        if gone := {id: name for id, name in self._db.execute(query, {"id": notebook}) if id not in kept}:
            self._remove_cells(gone)

    def _set_points(self, table: str, cell: str, points: float, cell_type: str) -> None:
        """Set what a cell is worth. Each mark keeps its share."""
        (old,) = self._db.execute(f"SELECT max_score FROM {table} WHERE id = ?", [cell]).fetchone() or (0,)
        if old and points and old != points:
            self._db.execute(
                """UPDATE grade SET manual_score = manual_score * :new / :old, auto_score = auto_score * :new / :old
                WHERE cell_id = :cell""",
                {"old": old, "new": points, "cell": cell},
            )
        # While a cell is worth nothing, only its old maximum can tell a mark's share.
        self._put(table, {"id": cell}, max_score=points or old, cell_type=cell_type)

    def _remove_cells(self, names: Mapping[str, str]) -> None:
        """Remove the cells with these ids, and their grades. A gradebook with manual work in them is copied first."""
        if any(self._rows_by_hand(table, "cell_id", names) for table in BY_HAND):
            backup = self._folder.root / f"gradebook-{datetime.now():%Y%m%d-%H%M%S-%f}.db"
            shutil.copy(self._folder.gradebook, backup)
            gone = ", ".join(sorted(set(names.values())))
            print(f"The lesson no longer has {gone}. What was marked there is kept in {backup}.")
        for table in BY_HAND:
            self._delete(table, "cell_id", names)
        for table in (*CELL_TABLES.values(), "base_cell", "source_cell"):
            self._delete(table, "id", names)

    # Students' work

    def student_names(self) -> dict[str, str]:
        """Return each student's name, by id."""
        return {id: name or "" for id, name in self._db.execute("SELECT id, last_name FROM student")}

    def submitted(self, students: Iterable[Student] | None = None) -> dict[tuple[str, str], Submitted]:
        """Return the notebooks of these students, or of all, by student's id and lesson."""
        query = f"""SELECT sa.student_id, a.name || '/' || n.name, sn.id, sa.id, sn.late_submission_penalty,
            sa.timestamp, a.duedate, w.origin, w.digest, s.digest FROM {SUBMITTED}
            LEFT JOIN wavegrade_work w ON w.notebook_id = sn.id LEFT JOIN wavegrade_scores s ON s.notebook_id = sn.id"""
        found = self._select(query, "sa.student_id", None if students is None else [each.id for each in students])
        return {row[:2]: Submitted._make(row[2:]) for row in found}

    def put_student(self, student: Student) -> None:
        """Add a student, or bring their name and address up to date."""
        name = student.name or student.id
        self._put("student", {"id": student.id}, last_name=name, first_name="", email=student.email or None)

    def add_notebook(self, work: LessonWork) -> Submitted:
        """Add a student's notebook, and return it."""
        query = f"""SELECT a.id, n.id, {NEW_ID} FROM notebook n JOIN assignment a ON a.id = n.assignment_id
            WHERE a.name = ? AND n.name = ?"""
        assignment, notebook, id = self._db.execute(query, [work.lesson.assignment, work.lesson.name]).fetchone()
        submission = self._put("submitted_assignment", {"student_id": work.student.id, "assignment_id": assignment})
        self._insert("submitted_notebook", id=id, assignment_id=submission, notebook_id=notebook, flagged=False)
        self._add_cell_rows(id)
        return Submitted(id, submission)

    def _add_cell_rows(self, notebook: str) -> None:
        """Give a submitted notebook each grade and each comment that it lacks."""
        cells = """FROM submitted_notebook sn JOIN notebook n ON n.id = sn.notebook_id
            JOIN base_cell c ON c.notebook_id = n.id WHERE sn.id = ?"""
        new = f"SELECT {NEW_ID}, sn.id, c.id"
        self._db.execute(
            f"""INSERT OR IGNORE INTO grade (id, notebook_id, cell_id, needs_manual_grade) {new}, 1 {cells}
            AND c.type != 'SolutionCell'""",
            [notebook],
        )
        self._db.execute(
            f"INSERT OR IGNORE INTO comment (id, notebook_id, cell_id) {new} {cells} AND c.type != 'GradeCell'",
            [notebook],
        )

    def record_work(self, notebook: Submitted, work: LessonWork, tested: Autograded) -> None:
        """Record which work a notebook stands for, and its automatic scores."""
        origin = work.counted.hand_in.origin if work.counted else None
        if (origin, work.digest or None) != (notebook.origin, notebook.work):
            values = [notebook.id, origin, work.digest or None]
            self._db.execute("INSERT OR REPLACE INTO wavegrade_work VALUES (?, ?, ?)", values)
        facts = work.deadline.settings.lesson, tested.failed, tested.scores, tested.answers
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()
        if digest != notebook.scores:
            self._add_cell_rows(notebook.id)
            if not tested.failed:
                self._record_scores(notebook.id, tested)
            self._db.execute("INSERT OR REPLACE INTO wavegrade_scores VALUES (?, ?)", [notebook.id, digest])

    def _record_scores(self, notebook: str, tested: Autograded) -> None:
        """Write each cell's automatic score. A mark whose answer or test score has changed needs marking again."""
        query = """SELECT g.id, c.name, g.auto_score, g.manual_score, g.needs_manual_grade, a.digest FROM grade g
            JOIN base_cell c ON c.id = g.cell_id LEFT JOIN wavegrade_answer a ON a.grade_id = g.id
            WHERE g.notebook_id = ?"""
        for id, name, old_score, mark, needed_mark, old_answer in self._db.execute(query, [notebook]).fetchall():
            score, answer = tested.scores.get(name, 0), tested.answers.get(answer_of(name), "")
            self._db.execute("INSERT OR REPLACE INTO wavegrade_answer VALUES (?, ?)", [id, answer])
            is_same = old_answer is None or (old_answer == answer and math.isclose(old_score or 0, score or 0))
            needs_mark = score is None if mark is None else bool(needed_mark) or not is_same
            self._update("grade", id, auto_score=score, needs_manual_grade=needs_mark)
        query = "SELECT m.id, c.name FROM comment m JOIN base_cell c ON c.id = m.cell_id WHERE m.notebook_id = ?"
        for id, name in self._db.execute(query, [notebook]).fetchall():
            self._update("comment", id, auto_comment=None if name in tested.answers else "No response.")

    def record_lateness(self, rows: Iterable[Row], submitted: Mapping[tuple[str, str], Submitted]) -> None:
        """Record the penalties and times of all of some students' rows, so that nbgrader's totals agree with ours."""
        stored: dict[str, str | None] = {}
        times: dict[str, list[datetime]] = defaultdict(list)
        for row in rows:
            notebook = submitted[row.student.id, row.lesson.key]
            if notebook.penalty != (row.penalty or None):
                self._update("submitted_notebook", notebook.id, late_submission_penalty=row.penalty or None)
            stored[notebook.submission] = notebook.time
            if row.time:
                times[notebook.submission].append(row.time)
        for id, old in stored.items():
            if (latest := _stored_time(max(times[id], default=None))) != old:
                self._update("submitted_assignment", id, timestamp=latest)

    def move_marks(self, moves: Mapping[str, str]) -> None:
        """Move the marks and comments of each of these submitted notebooks to the one whose work they were given for.

        What the second has already is not replaced, unless it is about to move too, as when two swap.
        """
        for notebook in moves.values():
            self._add_cell_rows(notebook)
        for table, by_hand in BY_HAND.items():
            waiting = {id: moves[notebook] for id, notebook in self._rows_by_hand(table, "notebook_id", moves)}
            while waiting:
                id, target = waiting.popitem()
                source, cell = self._db.execute(
                    f"SELECT notebook_id, cell_id FROM {table} WHERE id = ?", [id]
                ).fetchone()
                query = f"SELECT id, {by_hand} FROM {table} WHERE notebook_id = ? AND cell_id = ?"
                other, is_taken = self._db.execute(query, [target, cell]).fetchone()
                if other in waiting or not is_taken:
                    # The two rows change places, so the mark keeps the record of what it was given for.
                    for moved, to in [(id, "moving"), (other, source), (id, target)]:
                        self._update(table, moved, notebook_id=to)
        self._delete("wavegrade_scores", "notebook_id", [*moves, *moves.values()])

    def remove_student(self, student: str) -> None:
        """Remove a student who has turned out to be another, unless a mark of theirs could not be moved."""
        theirs = [id for (id,) in self._select(f"SELECT sn.id FROM {SUBMITTED}", "sa.student_id", [student])]
        if any(self._rows_by_hand(table, "notebook_id", theirs) for table in BY_HAND):
            return
        for table in (*BY_HAND, "wavegrade_work", "wavegrade_scores"):
            self._delete(table, "notebook_id", theirs)
        self._delete("submitted_notebook", "id", theirs)
        self._delete("submitted_assignment", "student_id", [student])
        self._delete("student", "id", [student])

    # SQL

    def _rows_by_hand(self, table: str, column: str, values: Iterable[str]) -> list[tuple[str, str]]:
        """Return the id and notebook of each grade or comment that a person entered, where `column` is in `values`."""
        return self._select(f"SELECT id, notebook_id FROM {table} WHERE {BY_HAND[table]}", column, values)

    def _select(self, query: str, column: str, values: Iterable[str] | None) -> list[Any]:
        """Return the rows of a query in which `column` has one of `values`. With None for those, return all."""
        if values is None:
            return self._db.execute(query).fetchall()
        query += f" AND {column} = ?" if "WHERE" in query else f" WHERE {column} = ?"
        return [row for value in values for row in self._db.execute(query, [value])]

    def _put(self, table: str, identity: Mapping[str, str], **values: object) -> str:
        """Make sure that the table has a row with this identity and these values, and return its id."""
        where = " AND ".join(f"{column} = :{column}" for column in identity)
        found = self._db.execute(f"SELECT {', '.join(['id', *values])} FROM {table} WHERE {where}", identity).fetchone()
        if not found:
            return self._insert(table, **identity, **values)
        if found[1:] != tuple(values.values()):
            self._update(table, found[0], **values)
        return found[0]

    def _insert(self, table: str, **values: Any) -> str:
        """Add a row and return its id. In nbgrader's tables, that is drawn unless it is given."""
        if not table.startswith("wavegrade_"):
            values = {"id": uuid.uuid4().hex} | values
        places = ", ".join(f":{column}" for column in values)
        self._db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({places})", values)
        return values.get("id", "")

    def _update(self, table: str, id: str, **values: object) -> None:
        """Set these columns in the table's row with this id."""
        changes = ", ".join(f"{column} = :{column}" for column in values)
        self._db.execute(f"UPDATE {table} SET {changes} WHERE id = :id", values | {"id": id})

    def _delete(self, table: str, column: str, values: Iterable[str]) -> None:
        """Delete the table's rows in which `column` has one of `values`."""
        self._db.executemany(f"DELETE FROM {table} WHERE {column} = ?", [[value] for value in values])


def _stored_time(moment: datetime | None) -> str | None:
    """Return a time as the gradebook stores it, which is in UTC."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}" if moment else None
