"""The columns of an LMS's gradebook that a term fills, and who must be left out of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from wavegrade.lms import lms_called
from wavegrade.names import letters
from wavegrade.results.spreadsheet import format_number
from wavegrade.term.facts import Account, LmsGrade, Term
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student


class Hold(NamedTuple):
    """Why a student is left out of an import file."""

    reason: str
    detail: str = ""
    holds_totals: bool = True
    for_student: str = ""
    """Set if the LMS has the grade that counts, in words for the feedback page."""
    is_inherited: bool = False
    """It is a homework's, and keeps the student out of the totals too."""


NOT_DOWNLOADED = Hold(
    "the roster shows a hand-in or an extension, and no work was found. Download again, or settle it to give 0"
)


@dataclass(frozen=True, eq=False)
class Column:
    """A homework, or the totals of an assignment."""

    name: str
    most: float
    rows: Mapping[Student, Sequence[Row]]
    assignment: int | None
    """The Moodle assignment whose participant numbers it needs. Totals have none, and take each student's latest."""
    parts: list["Column"] = field(default_factory=list)
    """The homeworks that totals add up."""

    def total(self, student: Student) -> float:
        return round(sum(round(row.score or 0, 2) for row in self.rows[student]), 2)

    def account(self, student: Student, lms: str) -> Account | None:
        """Return the account under which this LMS knows the student in this column."""
        system = lms_called(lms)
        if not system.lists_its_ids:
            return next((each for each in student.accounts if each.on_roster and not each.lms), None)
        fitting = [each for each in student.accounts if each.lms == lms]
        if system.renumbers and self.assignment:
            fitting = [each for each in fitting if each.assignment == self.assignment]
        return max(fitting, key=lambda account: account.assignment, default=None)


WasWritten = Callable[[Column, Student, float], bool]
"""Says whether we have written this grade for this student in this column."""


def columns_of(term: Term, rows: Sequence[Row], remarks: list[str]) -> list[Column]:
    """Return each homework that is graded whole, and then each assignment's totals."""
    homeworks: dict[str, list[Row]] = defaultdict(list)
    assignments: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        assignments[row.lesson.assignment].append(row)
        if row.settings.homework:
            homeworks[row.settings.homework].append(row)
    columns = []
    for name, theirs in homeworks.items():
        graded = list(dict.fromkeys(row.lesson.key for row in theirs))
        if waiting := {key for row in theirs for key in row.settings.together} - {*graded}:
            remarks.append(f"{name} has no LMS files until {', '.join(sorted(waiting))} is graded as part of it.")
        else:
            numbers = [term.moodle[key] for key in graded if key in term.moodle]
            columns.append(_column(name, theirs, numbers[-1] if numbers else None, []))
    totals = [
        _column(
            name, theirs, None, [each for each in columns if each.name in {row.settings.homework for row in theirs}]
        )
        for name, theirs in assignments.items()
        if name not in homeworks
    ]
    return columns + totals


def _column(name: str, rows: Sequence[Row], assignment: int | None, parts: list[Column]) -> Column:
    by_student: dict[Student, list[Row]] = defaultdict(list)
    for row in rows:
        by_student[row.student].append(row)
    most = sum({row.lesson.key: row.max_score for row in rows}.values())
    return Column(name, most, dict(by_student), assignment, parts)


def find_holds(term: Term, columns: Sequence[Column], is_ours: WasWritten) -> dict[Column, dict[Student, Hold]]:
    """Return those who are left out of each column: their grade is not finished, or is not ours to write."""
    holds: dict[Column, dict[Student, Hold]] = {}
    classes = {lesson: set(ids) for lesson, ids in term.classes.items()}
    for column in columns:
        found = holds[column] = {}
        for student, rows in column.rows.items():
            held = (holds[part].get(student) for part in column.parts)
            causes = [
                *_holds_from_lms(term, column, columns, student, is_ours),
                *(each._replace(is_inherited=True) for each in held if each and each.holds_totals),
                *_holds_if_unfinished(rows),
                *([] if column.parts else _holds_if_no_work(student, rows, classes)),
            ]
            if causes:
                found[student] = causes[0]
        # Canvas gives one member's line to the whole group.
        open_groups = {
            row.work.group for rows in column.rows.values() for row in rows if any(_holds_if_unfinished([row]))
        }
        for student, rows in column.rows.items():
            if any(row.work.group and not row.work.is_disputed and row.work.group in open_groups for row in rows):
                found.setdefault(student, Hold("another member of their group is not finished"))
    return holds


def _holds_if_unfinished(rows: Sequence[Row]) -> Iterator[Hold]:
    if any(row.score is None for row in rows):
        yield Hold("the grader failed on a notebook")
    if any(row.open_flags for row in rows):
        yield Hold("a notebook needs a look")
    if any(row.unmarked for row in rows):
        yield Hold("a written answer is not marked")


def _is_blank(rows: Sequence[Row]) -> bool:
    """Return whether nothing was handed in for these rows, and the instructor has not looked at them."""
    return not any(row.counted or row.score or row.work.was_decided for row in rows)


def _holds_if_no_work(student: Student, rows: Sequence[Row], classes: Mapping[str, set[str]]) -> Iterator[Hold]:
    """Yield each reason why a student with no work has not earned a 0."""
    if not _is_blank(rows):
        return
    pairs = [(account, row.lesson.key) for row in rows for account in student.accounts]
    if any(lesson in account.announced for account, lesson in pairs):
        yield NOT_DOWNLOADED
    if any(row.due and row.due != row.settings.due and row.due > datetime.now(UTC) for row in rows):
        yield Hold("their extension has not run out")
    if not any(account.id in classes.get(lesson, ()) for account, lesson in pairs):
        yield Hold("they were not on the roster when it was graded", holds_totals=False)


def _holds_from_lms(
    term: Term, column: Column, columns: Sequence[Column], student: Student, is_ours: WasWritten
) -> Iterator[Hold]:
    for account in student.accounts:
        for name, shown in account.grades.items():
            lms = lms_called(shown.lms)
            if re.fullmatch(lms.ungraded, shown.text, re.IGNORECASE):
                is_awaiting = shown.text and re.fullmatch(lms.awaiting, shown.text, re.IGNORECASE)
                if is_awaiting and name == letters(column.name) and _is_blank(column.rows[student]):
                    yield NOT_DOWNLOADED
                continue
            if lms.renumbers:
                writers = _writers(column, columns, account) if account is column.account(student, lms.key) else []
            else:
                writers = [column] if name == letters(column.name) else []
            if writers and re.fullmatch(lms.excused, shown.text, re.IGNORECASE):
                said = f"{lms.title} shows that you are excused from {column.name}"
                yield Hold(f"{lms.title} shows them as excused", for_student=said)
            elif writers and not _was_written(shown, column, writers, student, is_ours):
                detail = f"{shown.text} there, {format_number(column.total(student))} here"
                said = f"your grade for {column.name} is the one in {lms.title}"
                yield Hold(f"{lms.title} has a grade that Wavefronts did not write", detail, for_student=said)
            elif _is_unmatched(term, column, shown, student) and _is_blank(column.rows[student]):
                yield Hold(
                    f"they sent nothing, and may be excused: {lms.title} has no assignment called {column.name}. Give "
                    "the homework and the assignment one name, or settle it"
                )


def _writers(column: Column, columns: Sequence[Column], account: Account) -> list[Column]:
    """Return the columns whose files may have put a grade in this account's Moodle assignment."""
    homeworks = [each for each in columns if each.assignment == account.assignment]
    if len(homeworks) == 1:
        return [column] if column in homeworks else []
    return [*homeworks, *(each for each in columns if each.assignment is None)]


def _was_written(
    shown: LmsGrade, column: Column, writers: Sequence[Column], student: Student, is_ours: WasWritten
) -> bool:
    try:
        grade = round(float(shown.text.replace(",", ".")), 2)
    except ValueError:
        return False
    return any(is_ours(each, student, grade) for each in writers) or grade == column.total(student)


def _is_unmatched(term: Term, column: Column, shown: LmsGrade, student: Student) -> bool:
    """Return whether an LMS lists its assignments, and none has the name of this column or of its totals."""
    names = {letters(column.name), letters(column.rows[student][0].lesson.assignment)}
    return (
        not column.parts and not lms_called(shown.lms).renumbers and not names & term.titles.get(shown.lms, {}).keys()
    )
