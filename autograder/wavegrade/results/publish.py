"""Bring the gradebook and every file that is made from the facts up to date. It can be done again at any time.

Every grade is worked out afresh from the facts. Only the writing is spared where nothing has changed.
"""

import functools
import json
import shlex
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from wavecheck.grading.notes import joined
from wavecheck.grading.roles import answer_of
from wavegrade.folder import NBGRADER_CONFIG, STATE
from wavegrade.lms.system import Line
from wavegrade.results import copies, report
from wavegrade.results.changes import Change, Published
from wavegrade.results.feedback_zips import FeedbackZips
from wavegrade.results.gradebook import Gradebook, Submitted, open_gradebook
from wavegrade.results.import_files import ImportFiles, describe_holds
from wavegrade.results.ranking import rankings
from wavegrade.results.spreadsheet import as_csv
from wavegrade.results.student_pages import StudentPages
from wavegrade.term.index import TermIndex
from wavegrade.term.marks import Outcome
from wavegrade.term.scoring import Row, once_for_each_group
from wavegrade.term.students import Student

CONFIG_TEXT = '''\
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
GRADES_HEADER = ("student", "notebook", "score", "max_score", "note")
MARKS_HEADER = ("student", "notebook", "answer", "mark", "out_of", "marker", "when", "status", "comment")


class Publisher:
    """Writes a results folder, which must be locked and have its term saved.

    It remembers the rows, so that after `publish_all` a mark or a decision costs little more than its own students.
    """

    def __init__(self, index: TermIndex) -> None:
        """Prepare to write the results of the term `index`, and load the record of what was last written."""
        self.index = index
        self.rows_of: dict[Student, list[Row]] = {}
        self._published = Published.load(index.folder)
        self.imports = ImportFiles(index.term, self._published.written)
        self.zips = FeedbackZips(index, self._published.zips)
        self._pages = StudentPages(index)
        self._parts = report.Memo()

    @property
    def rows(self) -> list[Row]:
        """Every row, student by student."""
        return [row for rows in self.rows_of.values() for row in rows]

    def publish_all(self) -> None:
        """Write everything, and print each grade that has changed."""
        index = self.index
        gone = self._published.rows.keys() - {student.id for student in index.students}
        with open_gradebook(index.folder, index.term.course) as book:
            dues = {key: history[-1].due for key, history in index.term.lesson_settings.items()}
            book.define_lessons(list(index.lessons.values()), dues)
            submitted = _add_notebooks(book, index)
            if moves := dict(_changes_of_owner(index, submitted, gone)):
                book.move_marks(moves)
                submitted = book.submitted()
            for student in gone:
                book.remove_student(student)
            self._score(book, None, submitted)
        changes = self._published.update({id: [] for id in sorted(gone)} | self._by_id(index.students), index)
        if changes:
            print(f"Grades that changed: {len(changes)}. They are recorded in changes.csv.")
            print("\n".join(f"  {change.describe(index)}" for change in changes), flush=True)
        self._write_for_nbgrader()
        self._remove_pages(gone)
        self.imports.set_rows(self.rows)
        self._write(index.students)

    def publish_students(self, students: Sequence[Student]) -> None:
        """Write all that a mark or a decision on these students' work can change. `publish_all` must have run."""
        students = list(dict.fromkeys(each for student in students for each in self.index.partners(student)))
        with open_gradebook(self.index.folder, self.index.term.course) as book:
            self._score(book, students, book.submitted(students))
        self._published.update(self._by_id(students), self.index)
        self.imports.replace_rows([row for student in students for row in self.rows_of[student]])
        self._write(students)

    def _by_id(self, students: Sequence[Student]) -> dict[str, list[Row]]:
        """Return the rows of each of these students, by their id."""
        return {student.id: self.rows_of[student] for student in students}

    def _score(
        self, book: Gradebook, only: Sequence[Student] | None, submitted: Mapping[tuple[str, str], Submitted]
    ) -> None:
        """Work out the rows of `only` these students, or of all, and record them in the gradebook."""
        index = self.index
        students = index.students if only is None else only
        for student in students:
            for work in index.student_work(student):
                book.record_work(submitted[student.id, work.lesson.key], work, index.tested(work.counted))
        markings = book.markings(None if only is None else {each for one in only for each in index.partners(one)})
        for student in students:
            self.rows_of[student] = index.rows(student, markings)
        book.record_lateness([row for student in students for row in self.rows_of[student]], submitted)

    def _write_for_nbgrader(self) -> None:
        """Write the config and the lessons that nbgrader's own commands need in this folder."""
        folder = self.index.folder
        source = f"{STATE}/source"  # nbgrader lists an assignment only if it has a source folder.
        folder.write(folder.root / NBGRADER_CONFIG, CONFIG_TEXT.format(course_id=self.index.term.course, source=source))
        for lesson in self.index.lessons.values():
            folder.write(folder.root / source / f"{lesson.key}.ipynb", json.dumps(lesson.master))

    def _remove_pages(self, ids: set[str]) -> None:
        """Delete the feedback, the review page and the notebooks of the students with these ids."""
        root = self.index.folder.root
        for id in ids:
            for part in ("feedback", "review"):
                (root / part / f"{id}.html").unlink(missing_ok=True)
            for part in ("collected", "autograded"):
                shutil.rmtree(root / part / id, ignore_errors=True)

    def _write(self, students: Sequence[Student]) -> None:
        """Write the class's tables and these students' pages. The import files come first, as they matter most."""
        index, folder = self.index, self.index.folder
        lms_files: list[str] = []
        try:
            for name, content in self.imports.files.items():
                folder.write(folder.root / "lms" / name, content)
            lms_files += self.imports.files
            self._write_table("grades.csv", GRADES_HEADER, _grade_lines)
            self._pages.write(
                [self.rows_of[student] for student in students], self.imports.graded_in_lms(), rankings(self.rows)
            )
            lms_files += self.zips.write(self.imports, self._pages)
        finally:
            # A file that is no longer made, or could not be brought up to date, must not be uploaded.
            for name in set(self._published.lms_files) - set(lms_files):
                (folder.root / "lms" / name).unlink(missing_ok=True)
        self._write_table("marks.csv", MARKS_HEADER, _mark_lines)
        page = report.render(index, self.rows_of, self._published.changes, self.imports, self.remarks, self._parts)
        folder.write(folder.root / "report.html", page)
        if index.term.copies is not None:
            table = self._parts.get("copies.csv", None, lambda: as_csv(copies.table(index.term.copies or [])))
            folder.write(folder.root / "copies.csv", table)
        changes = self._published.changes
        chunks = (tuple(changes[start : start + 100]) for start in range(0, len(changes), 100))
        lines = (self._parts.get("changes.csv", chunk, functools.partial(as_csv, chunk)) for chunk in chunks)
        folder.write(folder.root / "changes.csv", as_csv([Change._fields]) + "".join(lines))
        self._parts.drop_unused()
        self._published.lms_files = lms_files
        self._published.save(folder)

    def _write_table(self, name: str, header: Line, lines_of: Callable[[Row], Iterator[Line]]) -> None:
        """Write a CSV file with the lines that `lines_of` gives for each row."""
        parts = [as_csv([header])]
        for rows in self.rows_of.values():
            lines = (line for row in rows for line in lines_of(row))
            parts.append(self._parts.get(name, tuple(rows), functools.partial(as_csv, lines)))
        self.index.folder.write(self.index.folder.root / name, "".join(parts))

    @property
    def remarks(self) -> list[str]:
        """What the instructor should know before uploading the files in lms/."""
        return [*self.imports.remarks, *self.zips.remarks]

    def print_summary(self, out: Path) -> None:
        """Print who is left out of the import files, what is left to do, and where the files are."""
        rows = self.rows
        for line in [*self.remarks, *describe_holds(self.imports.holds)]:
            print(line)
        flagged = sum(bool(row.open_flags) for row in rows)
        unmarked = sum(row.unmarked for row in once_for_each_group([row for row in rows if row.unmarked]))
        if flagged:
            print(f"Notebooks that need a look: {flagged}.")
        if unmarked:
            print(f"Written answers that count as 0 until marked: {unmarked}.")
        if unmarked and not any(part.by_hand for row in rows for part in row.parts):
            print("If you will not mark them, put `question = 0` under [points] in wavegrade.toml, and grade again.")
        if flagged or unmarked:
            print(f"Next: wavegrade mark {shlex.quote(str(out))}")
        print(f"Grades: {out / 'grades.csv'}\nImport files: {out / 'lms'}\nReport: {out / 'report.html'}")


def publish(index: TermIndex) -> Publisher:
    """Write all the grade files and pages of a results folder, and return the `Publisher` that did.

    The folder must be locked, and its term saved.
    """
    publisher = Publisher(index)
    publisher.publish_all()
    return publisher


def _add_notebooks(book: Gradebook, index: TermIndex) -> dict[tuple[str, str], Submitted]:
    """Give the gradebook each student and notebook that it lacks, and return all its notebooks."""
    submitted = book.submitted()
    for student in index.students:
        if works := index.student_work(student):
            book.put_student(student)
        for work in works:
            if (student.id, work.lesson.key) not in submitted:
                submitted[student.id, work.lesson.key] = book.add_notebook(work)
    return submitted


def _changes_of_owner(
    index: TermIndex, submitted: Mapping[tuple[str, str], Submitted], gone: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield (old, new) gradebook ids for each submitted notebook whose work has turned out to be another student's."""
    owners: dict[tuple[str, str | None, str | None], list[str]] = defaultdict(list)
    for work in index.all_work():
        for each in work.hand_ins:
            owners[each.lesson, each.origin, each.digest].append(work.student.id)
    for (giver, lesson), notebook in submitted.items():
        joined_to = [index.student_of[giver].id] if giver in gone and giver in index.student_of else []
        takers = owners.get((lesson, notebook.origin, notebook.work)) or joined_to
        if takers and giver not in takers:
            taker = next((id for id in joined_to if id in takers), takers[0])
            if (taker, lesson) in submitted:
                yield notebook.id, submitted[taker, lesson].id


def _grade_lines(row: Row) -> Iterator[Line]:
    """Yield a row's one line of grades.csv."""
    yield row.student.id, row.lesson.name, row.score, row.max_score, joined(row.notes)


def _mark_lines(row: Row) -> Iterator[Line]:
    """Yield a line for every mark that was given in this notebook, with who gave it and what became of it."""
    marking = row.marking
    for name in {**marking.marks, **marking.log}:
        where = row.student.id, row.lesson.name, answer_of(name)
        counting = marking.counting_entry(name)
        for each in marking.log.get(name, ()):
            status = str(each.outcome)
            if each.outcome == Outcome.TAKEN:
                status = "counts" if each is counting else "comment" if each.score is None else "replaced"
            yield *where, each.score, each.out_of, each.marker, each.time, status, each.comment
        if not counting and (mark := marking.marks.get(name)) and mark.score is not None:
            yield *where, mark.score, mark.out_of, "", "", "counts", ""
