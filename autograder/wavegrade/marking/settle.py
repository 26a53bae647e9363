"""Save one decision, from `wavegrade settle` or the formgrader."""

from pathlib import Path

from nbgrader import api

from wavegrade.errors import Refusal
from wavegrade.folder import Folder
from wavegrade.results.changes import out_of
from wavegrade.results.gradebook import markings, open_gradebook
from wavegrade.results.migration import open_term
from wavegrade.results.publish import publish
from wavegrade.term.decisions import Typed, decide, find_student, reopen
from wavegrade.term.index import Standing


def record_and_publish(out: Path, student: str, lesson: str, values: Typed | None) -> None:
    """With no `values`, take the decision back."""
    folder = Folder(out.resolve())
    folder.require_grades()
    with folder.claimed():
        standing = Standing(open_term(folder), folder)
        whose, key = record(standing, student, lesson, values)
        rows, imports = publish(Standing(standing.term, folder))
    row = next(row for row in rows if (row.student.id, row.lesson.key) == (whose, key))
    done = "reopened" if values is None else "settled"
    print(f"{whose}, {row.lesson.name}: {done}, with {out_of(row.score, row.max_score)}.")
    for note in row.looks:
        print(f"It still needs a look: {note.text}.")
    for column, waits in imports.waits.items():
        if row in column.rows.get(row.student, ()) and (wait := waits.get(row.student)) and not wait.is_inherited:
            print(f"Left out of the import files of {column.name}, since {wait.reason}.")


def record(standing: Standing, student: str, lesson: str, values: Typed | None) -> tuple[str, str]:
    """Add the decision to the facts of a claimed folder. Returns the student's id and the lesson's key."""
    with open_gradebook(standing.folder, standing.term.course) as book:
        theirs = standing.rows(markings(book), find_student(standing, student))
    rows = [row for row in theirs if row.lesson.key == lesson or row.lesson.name.startswith(lesson.zfill(2))]
    if len(rows) != 1:
        raise Refusal(
            f"{lesson!r} is not one lesson. Give the start of one of: {', '.join(row.lesson.name for row in theirs)}."
        )
    if values is None:
        reopen(standing, rows[0])
    else:
        decide(standing, rows[0], values)
    standing.term.save(standing.folder)
    if rows[0].marking.flagged:
        with open_gradebook(standing.folder, standing.term.course) as book:
            book.db.get(api.SubmittedNotebook, rows[0].marking.id).flagged = False
            book.db.commit()
    return rows[0].student.id, rows[0].lesson.key
