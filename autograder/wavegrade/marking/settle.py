"""Save one decision, from `wavegrade settle` or the formgrader."""

from pathlib import Path

from nbgrader import api

from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.results.changes import out_of
from wavegrade.results.gradebook import markings, open_gradebook
from wavegrade.results.migration import open_term
from wavegrade.results.publish import publish
from wavegrade.term.decisions import DecisionInput, decide, find_student, reopen
from wavegrade.term.index import TermIndex


def record_and_publish(out: Path, student: str, lesson: str, values: DecisionInput | None) -> None:
    """With no `values`, take the decision back."""
    folder = ResultsFolder(out.resolve())
    folder.require_grades()
    with folder.locked():
        index = TermIndex(open_term(folder), folder)
        whose, key = record(index, student, lesson, values)
        rows, imports = publish(TermIndex(index.term, folder))
    row = next(row for row in rows if (row.student.id, row.lesson.key) == (whose, key))
    done = "reopened" if values is None else "settled"
    print(f"{whose}, {row.lesson.name}: {done}, with {out_of(row.score, row.max_score)}.")
    for note in row.open_flags:
        print(f"It still needs a look: {note.text}.")
    for column, holds in imports.holds.items():
        if row in column.rows.get(row.student, ()) and (hold := holds.get(row.student)) and not hold.is_inherited:
            print(f"Left out of the import files of {column.name}, since {hold.reason}.")


def record(index: TermIndex, student: str, lesson: str, values: DecisionInput | None) -> tuple[str, str]:
    """Add the decision to the facts of a claimed folder. Returns the student's id and the lesson's key."""
    with open_gradebook(index.folder, index.term.course) as book:
        theirs = index.rows(markings(book), find_student(index, student))
    rows = [row for row in theirs if row.lesson.key == lesson or row.lesson.name.startswith(lesson.zfill(2))]
    if len(rows) != 1:
        raise Refusal(
            f"{lesson!r} is not one lesson. Give the start of one of: {', '.join(row.lesson.name for row in theirs)}."
        )
    if values is None:
        reopen(index, rows[0])
    else:
        decide(index, rows[0], values)
    index.term.save(index.folder)
    if rows[0].marking.flagged:
        with open_gradebook(index.folder, index.term.course) as book:
            book.db.get(api.SubmittedNotebook, rows[0].marking.id).flagged = False
            book.db.commit()
    return rows[0].student.id, rows[0].lesson.key
