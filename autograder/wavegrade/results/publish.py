"""Bring the gradebook and every file that is made from the facts up to date. It can be done again at any time."""

import json
import shlex
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wavecheck.grading.notes import joined
from wavegrade.course.course import CONFIG
from wavegrade.folder import STATE
from wavegrade.progress import progress
from wavegrade.results import copies, pages, shown_answers
from wavegrade.results.changes import Change, Published
from wavegrade.results.entries import Entries, record_lateness
from wavegrade.results.gradebook import define, markings, open_gradebook
from wavegrade.results.import_files import Imports, describe_holds, import_files
from wavegrade.results.spreadsheet import as_csv
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row, once_for_each_group
from wavegrade.term.students import Student

NBGRADER_CONFIG = '''\
"""Written by `wavegrade grade`, so that nbgrader's commands and its formgrader work in this folder."""

c = get_config()  # noqa: F821
c.CourseDirectory.course_id = {course_id!r}
c.CourseDirectory.source_directory = {source!r}
c.CourseDirectory.db_url = "sqlite:///gradebook.db"
c.GenerateFeedback.preprocessors = [
    "wavegrade.plugins.DropRubrics",
    "nbgrader.preprocessors.GetGrades",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
'''


class Outcome(NamedTuple):
    rows: list[Row]
    imports: Imports


def publish(index: TermIndex) -> Outcome:
    """Write everything, and print each grade that has changed. The folder must be claimed, and the term saved."""
    term, folder = index.term, index.folder
    published = Published.load(folder)
    gone = published.rows.keys() - {student.id for student in index.students}
    rows = _record(index, gone, index.students)
    if changes := published.update(rows, index):
        print(f"Grades that changed: {len(changes)}. They are recorded in changes.csv.")
        print("\n".join(f"  {change.describe(index)}" for change in changes), flush=True)

    source = f"{STATE}/source"  # nbgrader lists an assignment only if it has a source folder.
    folder.write(folder.root / CONFIG, NBGRADER_CONFIG.format(course_id=term.course, source=source))
    for lesson in index.lessons.values():
        folder.write(folder.root / source / f"{lesson.key}.ipynb", json.dumps(lesson.master))
    for student in gone:
        for part in ("feedback", "review"):
            (folder.root / part / f"{student}.html").unlink(missing_ok=True)
        for part in ("collected", "autograded"):
            shutil.rmtree(folder.root / part / student, ignore_errors=True)
    return Outcome(rows, _write(index, rows, published, progress(index.students, "Writing", "students")))


def publish_decision(index: TermIndex, student: str) -> None:
    """Write all that a decision on this student's work can change. The folder must be claimed."""
    students = _with_groups(index, student)
    _write_for(index, _record(index, set(), students), students)


def _with_groups(index: TermIndex, id: str) -> set[Student]:
    """Return this student, and each who is graded on the same work."""
    student = index.student_of[id]
    shared = {work.shared_work for work in index.works[student]} - {None}
    return {student, *(work.student for work in index.all_work() if work.shared_work in shared)}


def publish_marks(index: TermIndex, student: str) -> None:
    """Write all that a mark or a comment on this student's work can change. The folder must be claimed."""
    students = _with_groups(index, student)
    with open_gradebook(index.folder, index.term.course) as book:
        rows = index.rows(markings(book))
        record_lateness(book, [row for row in rows if row.student in students])
        book.db.commit()
    _write_for(index, rows, students)


def _write_for(index: TermIndex, rows: Sequence[Row], students: Collection[Student]) -> None:
    """Record the grades that have changed, without printing them, and write the tables and these students' pages."""
    published = Published.load(index.folder)
    published.update(rows, index)
    _write(index, rows, published, students)


def _write(index: TermIndex, rows: Sequence[Row], published: Published, students: Iterable[Student]) -> Imports:
    """Write the class's tables and these students' pages. The import files come first, as they matter most."""
    term, folder = index.term, index.folder
    imports = import_files(term, rows, published.written)
    try:
        for name, content in imports.files.items():
            folder.write(folder.root / "lms" / name, content)
    except OSError:
        imports.files.clear()  # A file that could not be brought up to date must not be imported.
        raise
    finally:
        for name in set(published.lms_files) - imports.files.keys():
            (folder.root / "lms" / name).unlink(missing_ok=True)
    lines = ([row.student.id, row.lesson.name, row.score, row.max_score, joined(row.notes)] for row in rows)
    folder.write(folder.root / "grades.csv", as_csv([["student", "notebook", "score", "max_score", "note"], *lines]))
    by_student = {student: list(theirs) for student, theirs in groupby(rows, key=lambda row: row.student)}
    kept = imports.graded_in_lms()
    for student in students:
        if student in by_student:
            _write_student(index, by_student[student], kept)
    folder.write(folder.root / "report.html", pages.report(index, rows, published.changes, imports))
    if term.copies is not None:
        folder.write(folder.root / "copies.csv", as_csv(copies.table(term.copies)))
    folder.write(folder.root / "changes.csv", as_csv([Change._fields, *published.changes]))
    published.lms_files = list(imports.files)
    published.save(folder)
    return imports


def print_summary(out: Path, outcome: Outcome) -> None:
    """Print who waits, what is left to do, and where the files are."""
    rows, imports = outcome
    for line in [*imports.remarks, *describe_holds(imports.holds)]:
        print(line)
    looks, unmarked = sum(bool(row.open_flags) for row in rows), sum(row.unmarked for row in once_for_each_group(rows))
    if looks:
        print(f"Notebooks that need a look: {looks}.")
    if unmarked:
        print(f"Written answers that count as 0 until marked: {unmarked}.")
    if unmarked and not any(part.by_hand for row in rows for part in row.parts):
        print("If you will not mark them, put `question = 0` under [points] in wavegrade.toml, and grade again.")
    if looks or unmarked:
        print(f"Next: wavegrade mark {shlex.quote(str(out))}")
    print(f"Grades: {out / 'grades.csv'}\nImport files: {out / 'lms'}\nReport: {out / 'report.html'}")


def _record(index: TermIndex, gone: set[str], students: Collection[Student]) -> list[Row]:
    """One transaction: the lessons, these students' automatic scores, and the marks of work that has changed hands."""
    dues = {key: history[-1].due for key, history in index.term.lesson_settings.items()}
    with open_gradebook(index.folder, index.term.course) as book:
        entries = Entries(book, define(book, index.folder, list(index.lessons.values()), dues))
        works = [work for student in students for work in index.works[student]]
        for work in works:
            entries.make_room(work)
        entries.move_marks(list(_changes_of_hands(index, entries, gone)))
        entries.record_work(index.all_work())
        for student in gone:
            entries.forget(student)
        for work in works:
            entries.record(work, index.tested(work.counted))
        rows = index.rows(markings(book))
        record_lateness(book, rows)
        book.db.commit()
    return rows


def _changes_of_hands(index: TermIndex, entries: Entries, gone: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each lesson whose work was one student's and is now another's, with the two."""
    owners: dict[tuple[str, object], list[str]] = defaultdict(list)
    for work in index.all_work():
        for each in work.hand_ins:
            owners[each.lesson, (each.origin, each.digest)].append(work.student.id)
    for (giver, lesson), marked in entries.work().items():
        joined_to = [index.student_of[giver].id] if giver in gone and giver in index.student_of else []
        takers = owners.get((lesson, marked)) or joined_to
        if takers and giver not in takers:
            yield lesson, giver, next((id for id in joined_to if id in takers), takers[0])


def _write_student(index: TermIndex, rows: Sequence[Row], kept: Mapping[Row, str]) -> None:
    folder, student = index.folder, rows[0].student.id
    books = {row: shown_answers.marked_up(index, row) for row in rows}
    for row, book in books.items():
        collected, autograded = (
            folder.root / part / student / f"{row.lesson.key}.ipynb" for part in ("collected", "autograded")
        )
        if row.counted:
            folder.write(collected, folder.read_stored(row.counted.hand_in.file))
            folder.write(autograded, json.dumps(book))
        else:
            collected.unlink(missing_ok=True)
            autograded.unlink(missing_ok=True)
        for name in pages.files_of(index, row):
            folder.write(folder.root / "review/files" / name, folder.read_stored(name.partition("/")[0]))
    for part, page in zip(("feedback", "review"), pages.student_pages(index, rows, books, kept), strict=True):
        folder.write(folder.root / part / f"{student}.html", page)
