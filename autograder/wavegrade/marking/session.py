"""What the marking server keeps between requests, so that a mark does not cost as much as the whole term."""

import contextlib
from collections.abc import Iterator

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.marking.settle import record_decision
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.publish import Publisher, publish
from wavegrade.term.decisions import DecisionInput, find_student
from wavegrade.term.facts import Term
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student


class Session:
    """One person's marking of a results folder. All is read again if another program has changed the folder."""

    def __init__(self, publisher: Publisher, marker: str) -> None:
        """Start from a `publisher` that has just written everything, while the folder is still locked."""
        self.folder: ResultsFolder = publisher.index.folder
        self.marker = marker
        self._publisher = publisher
        self._version: object = self._current_version()

    def read(self) -> tuple[TermIndex, dict[Student, list[Row]]]:
        """Return the term and each student's rows, as they are now."""
        if self._version != self._current_version():
            try:
                with self.writing():
                    pass
            except (Refusal, OSError):  # Another program is writing, so the pages are drawn from what it has saved.
                index = TermIndex(Term.load(self.folder), self.folder)
                with open_gradebook(self.folder, index.term.course) as book:
                    markings = book.markings()
                return index, {student: index.rows(student, markings) for student in index.students}
        return self._publisher.index, self._publisher.rows_of

    @contextlib.contextmanager
    def writing(self) -> Iterator[Publisher]:
        """Lock the folder for one change, and yield a publisher that is up to date with it."""
        with self.folder.locked():
            if self._version != self._current_version():
                self._publisher = publish(TermIndex(Term.load(self.folder), self.folder))
            self._version = None  # If the change fails halfway, nothing that is in memory is used again.
            yield self._publisher
            self._version = self._current_version()

    def decide(self, student: str, lesson: LessonKey, values: DecisionInput | None) -> None:
        """Save a decision on one notebook, and write all that it changes."""
        with self.writing() as publisher:
            index = publisher.index
            work = index.work(find_student(index, student), lesson)
            lessons = [each.lesson.key for each in index.homework(work)]
            unsure = list(map(index.unsure_work, lessons))
            record_decision(index, work, values)
            students = [work.student]
            if list(map(index.unsure_work, lessons)) != unsure:  # That changes the flags of all who have no work.
                students += [each.student for each in index.class_work(lesson) if not each.has_answers]
            publisher.publish_students(students)

    def _current_version(self) -> object:
        """Return what changes whenever any program changes the term, the gradebook or the written files."""
        paths = self.folder.term, self.folder.gradebook, self.folder.state / "published.json"
        return [(each.st_ino, each.st_mtime_ns, each.st_size) for each in (path.stat() for path in paths)]
