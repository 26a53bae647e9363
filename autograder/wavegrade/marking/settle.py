"""Save one decision on a notebook, from `wavegrade settle` or the formgrader."""

from pathlib import Path

from wavegrade.errors import Refusal
from wavegrade.results.changes import out_of
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.term.decisions import DecisionInput, decide, find_student, reopen
from wavegrade.term.index import TermIndex
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.scoring import Row


def settle(out: Path, student: str, lesson: str, values: DecisionInput | None) -> None:
    """Record a decision, print its score, and write the results. With no `values`, take the decision back."""
    with open_index(out) as index:
        row = record_decision(index, _find_work(index, student, lesson), values)
        done = "reopened" if values is None else "settled"
        print(f"{row.student.id}, {row.lesson.name}: {done}, with {out_of(row.score, row.max_score)}.", flush=True)
        for note in row.open_flags:
            print(f"It still needs a look: {note.text}.", flush=True)
        from wavegrade.results.publish import Publisher  # The score is shown before this has loaded.

        publisher = Publisher(index)
        known = publisher.zips.remarks
        publisher.publish_all()
        partners = index.sharing(row.work)
    for other in (each for student in partners for each in publisher.rows_of[student] if each.lesson is row.lesson):
        if other.score != row.score:
            score = out_of(other.score, other.max_score)
            print(f"The group's grades differ: {other.student.label} has {score}. A final score is for one student.")
    for remark in publisher.zips.remarks:
        if remark not in known:
            print(remark)
    for column, holds in publisher.imports.holds.items():
        hold = holds.get(row.student)
        if hold and not hold.is_inherited and any(each.lesson is row.lesson for each in column.rows[row.student]):
            print(f"Left out of the import files of {column.name}, since {hold.reason}.")


def record_decision(index: TermIndex, work: LessonWork, values: DecisionInput | None) -> Row:
    """Add a decision to the term of a locked folder, save it, and return the row as it then is."""
    partners = index.partners(work.student)
    with open_gradebook(index.folder, index.term.course) as book:
        row = index.row(work, book.markings(partners))
        if values is None:
            reopen(index, row)
        else:
            decide(index, row, values)
        index.term.save(index.folder)
        index.reread_decisions(work)
        if row.marking.flagged:
            book.remove_flag(row.marking.id)
        return index.row(index.work(work.student, work.lesson.key), book.markings(partners))


def _find_work(index: TermIndex, student: str, lesson: str) -> LessonWork:
    """Return the student's work on the one lesson that has this key, or whose name starts so."""
    theirs = index.student_work(find_student(index, student))
    found = [work for work in theirs if work.lesson.key == lesson or work.lesson.name.startswith(lesson.zfill(2))]
    if len(found) != 1:
        names = ", ".join(work.lesson.name for work in theirs)
        raise Refusal(f"{lesson!r} is not one lesson. Give the start of one of: {names}.")
    return found[0]
