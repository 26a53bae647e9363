"""The files that an LMS imports: one for each homework, and one of totals for each assignment.

A student whose grade is not finished has no line. That is "no change" in each LMS, where an empty cell is not:
Canvas takes it for a grade to erase.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from wavegrade.lms import SYSTEMS
from wavegrade.lms.system import ANONYMOUS, ImportLine, ImportTable, Lms
from wavegrade.names import letters, list_names
from wavegrade.results.columns import Column, Hold, columns_of, find_holds
from wavegrade.results.spreadsheet import as_csv
from wavegrade.term.facts import ID_TITLE, Term
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student


@dataclass
class Written:
    """What the import files have held, by column and student."""

    totals: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """Each that may be in the LMS, the oldest first."""
    since: dict[str, dict[str, str]] = field(default_factory=dict)
    """When each line that is in a file now was first written."""

    def is_ours(self, column: Column, student: Student, grade: float) -> bool:
        """Return whether we wrote this grade. Once an LMS shows it, an older one there would be someone's edit."""
        for account in student.accounts:
            if grade in (totals := self.totals.get(column.name, {}).get(account.id, [])):
                del totals[: totals.index(grade)]
                return True
        return False

    def add(self, column: Column, students: Sequence[Student]) -> None:
        """Record that the column's files now hold these students."""
        now, before = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", self.since.get(column.name, {})
        since = self.since[column.name] = {}
        for student in students:
            totals = self.totals.setdefault(column.name, {}).setdefault(student.id, [])
            is_same = totals[-1:] == [column.total(student)]
            since[student.id] = before.get(student.id, now) if is_same else now
            if not is_same:
                totals.append(column.total(student))


class Imports(NamedTuple):
    files: dict[str, str]
    """Each file's content, under its name."""
    holds: dict[Column, dict[Student, Hold]]
    remarks: list[str]
    """What else the instructor should know before importing them."""

    def graded_in_lms(self) -> dict[Row, str]:
        """Return the rows whose score is not the grade that counts, each with the reason as its student reads it."""
        return {
            row: hold.for_student
            for column, holds in self.holds.items()
            for student, hold in holds.items()
            if hold.for_student and not hold.is_inherited
            for row in column.rows[student]
        }


def import_files(term: Term, rows: Sequence[Row], written: Written) -> Imports:
    """Make the import files, and add what they hold to `written`."""
    files, remarks = {}, list[str]()
    columns = columns_of(term, rows, remarks)
    holds = find_holds(term, columns, written.is_ours)
    used = {account.lms for account in term.accounts.values()} | term.titles.keys()
    for column in columns:
        finished = [student for student in column.rows if student not in holds[column]]
        written.add(column, finished)
        for lms in (each for each in SYSTEMS if each.is_default or each.key in used):
            titles = term.titles.get(lms.key, {})
            entries = list(_import_lines(lms, column, finished, written.since[column.name], remarks))
            grades = ImportTable(
                column.name, titles.get(letters(column.name), ""), titles.get(ID_TITLE, ""), column.most, entries
            )
            files[f"{lms.key}-{column.name}.csv"] = as_csv(lms.table(grades))
            if lms.key in used and not column.parts:
                remarks += _import_remarks(lms, column, finished, titles)
    if hidden := {row.student for row in rows if _is_anonymous(row.student)}:
        remarks.append(
            f"Canvas cannot import the grades of {len(hidden)} students, as it gave only anonymous ids, so its files "
            "leave them out. Type their scores into SpeedGrader, or download and grade again once names are shown."
        )
    return Imports(files, holds, remarks)


def describe_holds(holds: Mapping[Column, Mapping[Student, Hold]]) -> Iterator[str]:
    """Yield the lines that say who is left out of each column, and why."""
    for column, students in holds.items():
        if students:
            what = f"the totals of {column.name}" if column.parts else f"the import files of {column.name}"
            yield f"Left out of {what}: {len(students)} of {len(column.rows)} students."
        by_reason: dict[str, list[str]] = defaultdict(list)
        for student, hold in students.items():
            if not hold.is_inherited:
                by_reason[hold.reason].append(f"{student.label} [{hold.detail}]" if hold.detail else student.label)
        yield from (f"  {reason}: {list_names(names, 8, '; ')}" for reason, names in by_reason.items())


def _is_anonymous(student: Student) -> bool:
    return all(account.lms == ANONYMOUS for account in student.accounts)


def _import_lines(
    lms: Lms, column: Column, students: Sequence[Student], since: Mapping[str, str], remarks: list[str]
) -> Iterator[ImportLine]:
    unknown = []
    for student in (each for each in students if not _is_anonymous(each)):
        account, total = column.account(student, lms.key), column.total(student)
        if not account and any(each.lms == lms.key for each in student.accounts):
            if total:
                unknown.append(student.id)
            continue
        id = account.number if account else student.id
        yield ImportLine(id, bool(account), student.name, student.email, total, since[student.id])
        if account and lms.skips_extra_credit and total > column.most:
            remarks.append(f"{lms.title} will skip {student.id} in {column.name}: extra credit exceeds the maximum.")
    if unknown:
        remarks.append(
            f"{lms.key}-{column.name}.csv leaves out {list_names(unknown)}, whose ids for an import there are unknown. "
            f"Grade it again with {lms.title}'s own class list as --roster."
        )


def _import_remarks(lms: Lms, column: Column, students: Sequence[Student], titles: Mapping[str, str]) -> Iterator[str]:
    if not lms.renumbers and titles.keys() - {ID_TITLE} and letters(column.name) not in titles:
        yield (
            f"{lms.title}'s class list has no assignment called {column.name}, so an import could overwrite a grade "
            "that was given there. Give the homework and the assignment one name."
        )
    totals: dict[str, set[float]] = defaultdict(set)
    for student in students:
        if group := column.rows[student][0].work.sure_group:
            totals[group.name].add(column.total(student))
    if lms.grades_whole_groups and (uneven := [name for name, theirs in totals.items() if len(theirs) > 1]):
        yield (
            f"Members of {list_names(uneven)} have different grades in {column.name}. Before you import them, tick "
            f'"Assign grades to each student individually" in {lms.title}.'
        )
