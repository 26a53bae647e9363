"""What each student, or each group, wrote for each task."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wavecheck import answers
from wavecheck.grading.cells import SavedCell, as_cells, read_notebook
from wavecheck.grading.rebuild import as_typed, rebuild
from wavecheck.grading.roles import ANSWERED, answer_of, has_tag, is_students, name_of
from wavegrade.copies.features import LONGEST
from wavegrade.course.lessons import Lesson
from wavegrade.term.autograded import Autograded
from wavegrade.term.index import TermIndex
from wavegrade.term.lesson_work import LessonWork


@dataclass(frozen=True, eq=False)
class AnswerSet:
    """The answers that one student, or one group, handed in for one lesson."""

    students: list[str]
    team: str
    answers: dict[str, str]
    """Those that differ from their starters."""
    losses: dict[str, tuple[float, str]]
    """For each answer that lost points, its score and what the checks called the mistake."""


def class_answers(index: TermIndex, lesson: Lesson) -> list[AnswerSet]:
    """Return each student's answers in the attempt that counts for a lesson. A group's shared work is there once."""
    sharing: dict[tuple[str, str], list[LessonWork]] = defaultdict(list)
    for work in index.class_work(lesson.key):
        if work.has_answers:
            team = work.sure_group.name if work.sure_group else ""
            sharing[team, work.digest if team else work.student.id].append(work)
    found = []
    for (team, _), members in sharing.items():
        counted = members[0].counted
        assert counted
        typed = typed_answers(lesson, read_notebook(index.folder.read_stored(counted.hand_in.file)).cells)
        students = [work.student.id for work in members]
        found.append(AnswerSet(students, team, typed, dict(_losses(lesson, index.tested(counted)))))
    return found


def typed_answers(lesson: Lesson, saved: list[SavedCell]) -> dict[str, str]:
    """Return each answer that differs from its starter, with the code that it uses from the student's other cells."""
    cells = rebuild(lesson.released, saved)[0].cells
    own = as_cells(cell for cell in cells if is_students(cell) and cell.cell_type == "code")
    return {
        name_of(cell): (_with_helpers(cell.source, own) if cell.cell_type == "code" else as_typed(cell))[:LONGEST]
        for cell in cells
        if has_tag(cell, ANSWERED)
    }


def _with_helpers(source: str, own: Sequence[SavedCell]) -> str:
    """Return an answer's code, followed by each of the student's `own` cells that defines a name which it uses."""
    parts, unused = [source], list(own)
    for part in parts:
        wanted = set(re.findall(r"\b(\w+)\(|\b([A-Z]\w+)", part))
        names = {called or constant for called, constant in wanted}
        parts += [cell.source for cell in unused if cell.defined & names]
        unused = [cell for cell in unused if not cell.defined & names]
    return "\n\n".join(parts)


def _losses(lesson: Lesson, tested: Autograded) -> Iterator[tuple[str, tuple[float, str]]]:
    """Yield each answer that lost points, with its score and its named mistake."""
    for test, points in lesson.tests.items():
        if (score := tested.scores.get(test)) is not None and score < points:
            yield answer_of(test), (score, tested.mistakes.get(test, ""))


def is_foreseen(answer: str, mistake: str) -> bool:
    """Return True if the checks have a hint for this mistake, as for those that many make.

    A declared exercise names a mistake by that hint.
    """
    known = answers.load(answer).mistakes if answer in answers.names() else ()
    return " " in mistake or any(each.name == mistake for each in known)
