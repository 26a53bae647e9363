"""The files that an LMS imports: one for each homework, and one of totals for each assignment.

A student whose grade is not finished has no line. That is "no change" in each LMS, where an empty cell is not:
Canvas takes it for a grade to erase.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from wavegrade.lms import SYSTEMS
from wavegrade.lms.system import ImportLine, ImportTable, Lms
from wavegrade.names import letters, list_names
from wavegrade.results.changes import Written
from wavegrade.results.columns import Column, Hold, Holds, columns_of, find_holds
from wavegrade.results.spreadsheet import as_csv
from wavegrade.term.facts import ID_TITLE, Term
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student


class ImportFiles:
    """The import files of a term, and who is left out of each."""

    def __init__(self, term: Term, written: Written) -> None:
        """Start with no files. `written` is kept up to date with what they hold."""
        self._term = term
        self._written = written
        self.columns: list[Column] = []
        self.holds: Holds = {}
        self.files: dict[str, str] = {}
        """Each file's content, under its name."""
        self._remarks: dict[Column | None, list[str]] = {}

    @property
    def remarks(self) -> list[str]:
        """What else the instructor should know before importing them."""
        return [remark for remarks in self._remarks.values() for remark in remarks]

    def set_rows(self, rows: Sequence[Row]) -> None:
        """Make every file from the class's rows."""
        remarks: list[str] = []
        students = dict.fromkeys(row.student for row in rows)
        self.columns = columns_of(self._term, rows, remarks)
        self.holds = find_holds(self._term, self.columns, students, self._was_written)
        if anonymous := sum(student.is_anonymous for student in students):
            remarks.append(
                f"Canvas cannot import the grades of {anonymous} students, as it gave only anonymous ids, so its files "
                "leave them out. Type their scores into SpeedGrader, or download and grade again once names are shown."
            )
        self.files = {}
        self._remarks = {None: remarks}
        for column in self.columns:
            self._make_files(column)

    def replace_rows(self, rows: Sequence[Row]) -> None:
        """Take in new rows for all the lessons of some students, and make again the files that they change."""
        new = {(row.student, row.lesson): row for row in rows}
        students = dict.fromkeys(row.student for row in rows)
        changed = set()
        for column, student in product(self.columns, students):
            if student in column.rows:
                before = column.total(student)
                column.rows[student] = [new[student, row.lesson] for row in column.rows[student]]
                if column.total(student) != before:
                    changed.add(column)
        for column, found in find_holds(self._term, self.columns, students, self._was_written).items():
            kept = {student: hold for student, hold in self.holds[column].items() if student not in students}
            if (holds := kept | found) != self.holds[column]:
                self.holds[column] = dict(sorted(holds.items(), key=lambda item: item[0].id))
                changed.add(column)
            if column in changed:
                self._make_files(column)

    def graded_in_lms(self) -> dict[Row, str]:
        """Return the rows whose score is not the grade that counts, each with the reason as its student reads it."""
        return {
            row: hold.for_student
            for column, holds in self.holds.items()
            for student, hold in holds.items()
            if hold.for_student and not hold.is_inherited
            for row in column.rows[student]
        }

    def _was_written(self, column: Column, student: Student, grade: float) -> bool:
        """Return True if an import file gave the student this grade in this column, and it is not superseded."""
        return self._written.has(column.name, [account.id for account in student.accounts], grade)

    def _make_files(self, column: Column) -> None:
        """Make a column's file for each LMS."""
        term = self._term
        totals = {student: column.total(student) for student in column.rows if student not in self.holds[column]}
        self._written.add(column.name, {student.id: total for student, total in totals.items()})
        used = {account.lms for account in term.accounts.values()} | term.titles.keys()
        remarks = self._remarks[column] = []
        for lms in (each for each in SYSTEMS if each.is_default or each.key in used):
            titles = term.titles.get(lms.key, {})
            lines = list(_import_lines(lms, column, totals, self._written.since[column.name], remarks))
            title = titles.get(letters(column.name), "")
            table = ImportTable(column.name, title, titles.get(ID_TITLE, ""), column.most, lines)
            self.files[f"{lms.key}-{column.name}.csv"] = as_csv(lms.table(table))
            if lms.key in used and not column.parts:
                remarks += _import_remarks(lms, column, list(totals), titles)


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


def _import_lines(
    lms: Lms, column: Column, totals: Mapping[Student, float], since: Mapping[str, str], remarks: list[str]
) -> Iterator[ImportLine]:
    """Yield each student's line for one LMS, and add to `remarks` whom it cannot take."""
    unknown = []
    for student, total in totals.items():
        if student.is_anonymous:
            continue
        account = column.account(student, lms)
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
    """Yield what could go wrong when a column is imported into an LMS."""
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
