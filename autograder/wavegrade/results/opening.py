"""Open a results folder of any format."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from wavegrade.course.lessons import Lesson
from wavegrade.folder import FORMAT, ResultsFolder
from wavegrade.term.facts import Term
from wavegrade.term.index import TermIndex


@contextlib.contextmanager
def open_index(out: Path) -> Iterator[TermIndex]:
    """Lock a folder that `wavegrade grade` has written, and yield its term."""
    folder = ResultsFolder(out.resolve())
    folder.require_grades()
    with folder.locked():
        yield TermIndex(open_term(folder), folder)


def open_term(folder: ResultsFolder, course_lessons: Sequence[Lesson] = ()) -> Term:
    """Return the term of a locked folder, which is first brought up to today's format."""
    if folder.format == FORMAT:
        return Term.load(folder)
    from wavegrade.results.migration import migrate  # It loads most of the grader.

    return migrate(folder, course_lessons)
