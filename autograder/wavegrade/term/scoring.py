"""Work out a score from the facts: the work that counts, the tests, the marks, the settings and a decision."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from wavecheck.grading.notes import Note, suspicion
from wavegrade.course.lessons import Lesson
from wavegrade.lms.system import EXTENDED
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import Decision, LessonSettings, UnusableFile
from wavegrade.term.latest_attempt import Attempt
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.marks import NO_MARK, Mark, Marking
from wavegrade.term.ownership import Flag
from wavegrade.term.students import Student

FLAGGED = suspicion("you flagged it in the formgrader")


class CellScore(NamedTuple):
    """One graded cell."""

    name: str
    score: float
    points: float
    extra: float
    by_hand: bool
    unmarked: bool


@dataclass(slots=True, eq=False)
class Row:
    """One lesson of one student: a line of grades.csv, and what it comes from."""

    work: LessonWork
    student: Student
    lesson: Lesson
    counted: Attempt | None
    """The attempt that counts, if any was handed in."""
    parts: list[CellScore]
    marking: Marking
    days_late: int
    penalty: float
    score: float | None
    """None if the grader failed."""
    rounded: float
    """What it adds to a total: the score to two decimals, or 0 with none."""
    notes: list[Note]
    settled: list[Note]
    tested: Autograded
    unmarked: int
    """How many answers wait for a mark."""
    open_flags: list[Note]
    """The flags that are not settled."""

    @property
    def settings(self) -> LessonSettings:
        """The lesson's settings that are in force."""
        return self.work.deadline.settings

    @property
    def decision(self) -> Decision | None:
        """The instructor's latest decision on it, if there is one."""
        return self.work.decision

    @property
    def due(self) -> datetime | None:
        """The student's due date, with any extension."""
        return self.work.deadline.due

    @property
    def time(self) -> datetime | None:
        """When the work that counts came, if that is known."""
        return self.counted.time if self.counted else None

    @property
    def max_score(self) -> float:
        """What the lesson is worth."""
        return self.lesson.max_score

    @property
    def is_set(self) -> bool:
        """True if the instructor has set a final score."""
        return self.decision is not None and self.decision.score is not None


def once_for_each_group(rows: Sequence[Row]) -> list[Row]:
    """Return the rows, with only the first of those that have one group's work."""
    first: dict[object, Row] = {}
    for row in rows:
        first.setdefault(row.work.shared_work or row, row)
    return list(first.values())


def score(
    work: LessonWork, tested: Autograded, marking: Marking, unusable: Sequence[UnusableFile], flags: Sequence[Flag]
) -> Row:
    """Return one student's row for a lesson: test scores plus marks, less the late penalty, or the score that was set.

    `flags` are the doubts about whose the work is.
    """
    lesson, counted, decision = work.lesson, work.counted, work.decision
    untested = None if counted else 0  # One of nbgrader's task cells has no test, and waits for its mark.
    parts = [
        _score_cell(name, points, tested.scores.get(name, untested), marking.marks.get(name, NO_MARK))
        for name, points in lesson.points.items()
    ]
    days, share = work.deadline.cost(counted)
    earned = sum(part.score + part.extra for part in parts)
    penalty = share * max(0, earned)
    total = None if tested.failed else earned - penalty

    notes = _notes_on_work(work, tested, unusable)
    if decision and decision.score is not None:
        total = decision.score * (lesson.max_score / decision.out_of if decision.out_of else 1)
        penalty = 0
        notes.append(Note("the instructor set this score"))
        if decision.digest != work.digest:
            notes.append(suspicion("other work has come in since the score was set; the score stands"))
    elif counted:
        notes += _notes_on_lateness(work, counted, days, penalty)
    for name in lesson.points:
        if name in marking.marks or name in marking.log:
            notes += marking.flags(name, work.settled)
    notes, settled = _close_settled_flags(notes, work, flags)
    if marking.flagged:
        notes.append(FLAGGED)
    is_set = decision and decision.score is not None
    unmarked = 0 if is_set or total is None else sum(part.unmarked for part in parts)
    open_flags = [note for note in notes if note.look]
    return Row(
        work,
        work.student,
        lesson,
        counted,
        parts,
        marking,
        days,
        penalty,
        total,
        round(total or 0, 2),
        notes,
        settled,
        tested,
        unmarked,
        open_flags,
    )


def _notes_on_lateness(work: LessonWork, counted: Attempt, days: int, penalty: float) -> Iterator[Note]:
    """Yield what lateness cost, and each doubt about the time."""
    if days:
        unit = "point" if round(penalty, 2) == 1 else "points"
        cost = f", which cost {round(penalty, 2):g} {unit}" if penalty else ""
        yield Note(f"{days} {'day' if days == 1 else 'days'} late{cost}")
    if work.has_answers and (counted.time or not days):
        yield from work.deadline.doubts(counted)


def _close_settled_flags(notes: list[Note], work: LessonWork, flags: Sequence[Flag]) -> tuple[list[Note], list[Note]]:
    """Return all the notes, with each settled flag as a plain note, and then the flags that were settled."""
    if not notes and not flags:
        return [], []
    notes = list(dict.fromkeys([*notes, *(flag.note for flag in flags)]))
    texts = {*work.settled, *(flag.note.text for flag in flags if flag.is_settled)}
    settled = [note for note in notes if note.look and note.text in texts]
    return [note._replace(look=False) if note in settled else note for note in notes], settled


def _notes_on_work(work: LessonWork, tested: Autograded, unusable: Sequence[UnusableFile]) -> list[Note]:
    """Return the notes on what was handed in, and on what could not be used."""
    counted = work.counted
    if not counted:
        notes = [Note("this notebook is missing: it was not handed in")]
    else:
        notes = [*counted.notes, *work.notes, *tested.notes]
        if suspicion(EXTENDED) in notes and not work.deadline.cost(counted)[1]:
            notes = [note for note in notes if note != suspicion(EXTENDED)]
        if work.sure_group and len(work.sure_group.members) > 1:
            notes.append(Note(f"handed in as a group: {work.sure_group.name}"))
    if work.group and work.is_disputed:
        fix = "Correct the roster's `team` and grade again, or choose the work that counts"
        notes.append(suspicion(f"{work.group.doubt}, so each has only their own. {fix}"))
    if not unusable:
        return notes
    # The latest upload, since an earlier attempt may count.
    last_run = max((each.run for each in work.hand_ins if each.digest == work.latest), default=0)
    if not work.has_answers:
        names = ", ".join(dict.fromkeys(file.origin for file in unusable[:3]))
        notes.append(Note(f"these files could not be used in its place: {names}", look=True))
    elif later := [each.origin for each in unusable if each.run > last_run]:
        notes.append(Note(f"{later[-1]} came in a later download, and could not be used", look=True))
    return notes


@functools.lru_cache(maxsize=4096, typed=True)
def _score_cell(name: str, points: float, tested: float | None, mark: Mark) -> CellScore:
    """Return one cell's score: its mark, or else its test's. A mark is a share of what the cell was worth then."""
    if mark.score is None:
        return CellScore(name, tested or 0, points, mark.extra, by_hand=False, unmarked=tested is None and points > 0)
    scaled = mark.score if mark.out_of in (0, points) else mark.score * points / mark.out_of
    return CellScore(name, scaled, points, mark.extra, by_hand=True, unmarked=False)
