"""The columns of an LMS's gradebook that a term fills, and who must be left out of each."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.lms import lms_called
from wavegrade.lms.moodle import MOODLE
from wavegrade.lms.system import Lms
from wavegrade.names import letters
from wavegrade.results.spreadsheet import format_number
from wavegrade.term.facts import Account, LessonSettings, LmsGrade, Term
from wavegrade.term.groups import Group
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
    rows: dict[Student, list[Row]]
    assignment: int | None
    """The Moodle assignment whose participant numbers it needs. Totals have none, and take each student's latest."""
    parts: list["Column"] = field(default_factory=list)
    """The homeworks that totals add up."""

    def total(self, student: Student) -> float:
        """Return the student's grade in this column."""
        return round(sum([row.rounded for row in self.rows[student]]), 2)

    def account(self, student: Student, lms: Lms) -> Account | None:
        """Return the account under which this LMS knows the student in this column."""
        if not lms.lists_its_ids:
            return next((each for each in student.accounts if each.on_roster and not each.lms), None)
        needed = self.assignment if lms.renumbers else None
        latest = None
        for each in student.accounts:
            fits = each.lms == lms.key and (not needed or each.assignment == needed)
            if fits and (not latest or each.assignment > latest.assignment):
                latest = each
        return latest


WasWritten = Callable[[Column, Student, float], bool]
"""Says whether we have written this grade for this student in this column."""


def columns_of(term: Term, rows: Sequence[Row], remarks: list[str]) -> list[Column]:
    """Return each homework that is graded whole, and then each assignment's totals."""
    homeworks: dict[str, list[Row]] = defaultdict(list)
    assignments: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        assignments[row.lesson.assignment].append(row)
        if homework := row.settings.homework:
            homeworks[homework].append(row)
    columns = []
    for name, theirs in homeworks.items():
        graded = _settings_by_lesson(theirs)
        if waiting := {key for settings in graded.values() for key in settings.together} - {*graded}:
            remarks.append(f"{name} has no LMS files until {', '.join(sorted(waiting))} is graded as part of it.")
        else:
            numbers = [term.moodle[key] for key in graded if key in term.moodle]
            columns.append(_column(name, theirs, numbers[-1] if numbers else None, []))
    totals = []
    for name, theirs in assignments.items():
        if name not in homeworks:
            parts = {settings.homework for settings in _settings_by_lesson(theirs).values()}
            totals.append(_column(name, theirs, None, [each for each in columns if each.name in parts]))
    return columns + totals


def _settings_by_lesson(rows: Sequence[Row]) -> dict[LessonKey, LessonSettings]:
    """Return the settings of each lesson that these rows are for."""
    return {lesson.key: row.settings for lesson, row in {row.lesson: row for row in rows}.items()}


def _column(name: str, rows: Sequence[Row], assignment: int | None, parts: list[Column]) -> Column:
    """Return the column of these rows."""
    by_student: dict[Student, list[Row]] = defaultdict(list)
    for row in rows:
        by_student[row.student].append(row)
    most = sum(lesson.max_score for lesson in dict.fromkeys(row.lesson for row in rows))
    return Column(name, most, dict(by_student), assignment, parts)


Holds = dict[Column, dict[Student, Hold]]


def find_holds(term: Term, columns: Sequence[Column], students: Collection[Student], was_written: WasWritten) -> Holds:
    """Return which of `students` are left out of each column: their grade is not finished, or is not ours to write."""
    holds: Holds = {}
    classes = {lesson: set(ids) for lesson, ids in term.classes.items()}
    for column in columns:
        found = holds[column] = {}
        open_groups: dict[Group, bool] = {}
        for student in students:
            if not (rows := column.rows.get(student)):
                continue
            is_blank = _is_blank(rows)
            causes = chain(
                _holds_from_lms(term, column, columns, student, is_blank, was_written),
                _holds_from_parts(column, student, holds),
                _holds_if_unfinished(rows),
                _holds_if_no_work(student, rows, classes) if is_blank and not column.parts else (),
                _holds_for_group(column, rows, open_groups),
            )
            if hold := next(causes, None):
                found[student] = hold
    return holds


def _holds_from_parts(column: Column, student: Student, holds: Holds) -> Iterator[Hold]:
    """Yield each hold on one of the homeworks that keeps the student out of their totals too."""
    for part in column.parts:
        if (hold := holds[part].get(student)) and hold.holds_totals:
            yield hold._replace(is_inherited=True)


def _holds_for_group(column: Column, rows: Sequence[Row], open_groups: dict[Group, bool]) -> Iterator[Hold]:
    """Yield a hold if a partner is not finished, since Canvas gives one member's line to the whole group."""
    for group in (row.work.group for row in rows if row.work.group and not row.work.is_disputed):
        if group not in open_groups:
            theirs = [row for member in group.members for row in column.rows.get(member, ()) if row.work.group is group]
            open_groups[group] = any(_holds_if_unfinished(theirs))
        if open_groups[group]:
            yield Hold("another member of their group is not finished")


def _holds_if_unfinished(rows: Sequence[Row]) -> Iterator[Hold]:
    """Yield each reason why these rows' scores may still change."""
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
    """Yield each reason not to send the LMS a 0 for a student who handed in nothing, such as an open extension."""
    pairs = [(account, row.lesson.key) for row in rows for account in student.accounts]
    if any(lesson in account.announced for account, lesson in pairs):
        yield NOT_DOWNLOADED
    if any(row.due and row.due != row.settings.due and row.due > datetime.now(UTC) for row in rows):
        yield Hold("their extension has not run out")
    if not any(account.id in classes.get(lesson, ()) for account, lesson in pairs):
        yield Hold("they were not on the roster when it was graded", holds_totals=False)


def _holds_from_lms(
    term: Term, column: Column, columns: Sequence[Column], student: Student, is_blank: bool, was_written: WasWritten
) -> Iterator[Hold]:
    """Yield each reason not to overwrite the student's grade in the LMS, such as an excuse or a grade by hand."""
    for account, shown, is_of_column in _lms_grades(column, student, all_columns=is_blank):
        lms = lms_called(shown.lms)
        if _fits(lms.ungraded, shown.text):
            if is_blank and is_of_column and shown.text and _fits(lms.awaiting, shown.text):
                yield NOT_DOWNLOADED
            continue
        writers: Sequence[Column] = []
        if is_of_column:
            writers = _writers(column, columns, account) if lms.renumbers else [column]
        if writers and _fits(lms.excused, shown.text):
            said = f"{lms.title} shows that you are excused from {column.name}"
            yield Hold(f"{lms.title} shows them as excused", for_student=said)
        elif writers and not _is_our_grade(shown, column, writers, student, was_written):
            detail = f"{shown.text} there, {format_number(column.total(student))} here"
            said = f"your grade for {column.name} is the one in {lms.title}"
            yield Hold(f"{lms.title} has a grade that Wavefronts did not write", detail, for_student=said)
        elif is_blank and _is_unmatched(term, column, shown, student):
            yield Hold(
                f"they sent nothing, and may be excused: {lms.title} has no assignment called {column.name}. Give "
                "the homework and the assignment one name, or settle it"
            )


@functools.cache
def _fits(pattern: str, text: str) -> bool:
    """Return True if the whole of `text` matches the regular expression, in any case."""
    return re.fullmatch(pattern, text, re.IGNORECASE) is not None


def _lms_grades(column: Column, student: Student, all_columns: bool) -> Iterator[tuple[Account, LmsGrade, bool]]:
    """Yield (account, grade, whether it is this column's) for the student's grades in the LMS's exports.

    Only this column's are yielded, unless `all_columns`.
    """
    for account in student.accounts:
        # Moodle's worksheet has one column of grades, with no assignment's name.
        is_participant = account.lms == MOODLE.key and account is column.account(student, MOODLE)
        own = "" if is_participant else letters(column.name)
        if all_columns:
            yield from ((account, grade, name == own) for name, grade in account.grades.items())
        elif own in account.grades:
            yield account, account.grades[own], True


def _writers(column: Column, columns: Sequence[Column], account: Account) -> list[Column]:
    """Return the columns whose files may have put a grade in this account's Moodle assignment."""
    homeworks = [each for each in columns if each.assignment == account.assignment]
    if len(homeworks) == 1:
        return [column] if column in homeworks else []
    return [*homeworks, *(each for each in columns if each.assignment is None)]


def _is_our_grade(
    shown: LmsGrade, column: Column, writers: Sequence[Column], student: Student, was_written: WasWritten
) -> bool:
    """Return True if a grade in the LMS is one that we wrote, or would write."""
    try:
        grade = round(float(shown.text.replace(",", ".")), 2)
    except ValueError:
        return False
    return any(was_written(each, student, grade) for each in writers) or grade == column.total(student)


def _is_unmatched(term: Term, column: Column, shown: LmsGrade, student: Student) -> bool:
    """Return whether an LMS lists its assignments, and none has the name of this column or of its totals."""
    names = {letters(column.name), letters(column.rows[student][0].lesson.assignment)}
    return (
        not column.parts and not lms_called(shown.lms).renumbers and not names & term.titles.get(shown.lms, {}).keys()
    )
