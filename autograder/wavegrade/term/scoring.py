"""A score, as a plain function of the facts: the work that counts, the tests, the marks, the terms and a decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from wavecheck.grading.notes import Note, suspicion
from wavecheck.grading.roles import answer_of
from wavegrade.course.lessons import Lesson
from wavegrade.lms.system import EXTENDED
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import Decision, LessonSettings, UnusableFile
from wavegrade.term.latest_attempt import Attempt
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.ownership import Flag
from wavegrade.term.students import Student

FLAGGED = suspicion("you flagged it in the formgrader")


@dataclass(frozen=True, slots=True)
class Mark:
    """What a person gave for one cell."""

    score: float | None = None
    out_of: float = 0
    extra: float = 0
    outdated: bool = False
    """It was given for an answer that has changed since."""


@dataclass(frozen=True)
class Marking:
    """All that a person has entered in the formgrader for one notebook."""

    id: str = ""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    comments: Mapping[str, str] = field(default_factory=dict)
    flagged: bool = False


@dataclass(frozen=True, slots=True)
class CellScore:
    """One graded cell."""

    name: str
    score: float
    points: float
    extra: float
    by_hand: bool
    unmarked: bool


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """One lesson of one student: a line of grades.csv, and what it comes from."""

    work: LessonWork
    parts: list[CellScore]
    marking: Marking
    days_late: int
    penalty: float
    score: float | None
    """None if the grader failed."""
    notes: list[Note]
    settled: list[Note]
    mistakes: list[tuple[str, str]]

    @property
    def student(self) -> Student:
        return self.work.student

    @property
    def lesson(self) -> Lesson:
        return self.work.lesson

    @property
    def settings(self) -> LessonSettings:
        return self.work.deadline.settings

    @property
    def counted(self) -> Attempt | None:
        return self.work.counted

    @property
    def decision(self) -> Decision | None:
        return self.work.decision

    @property
    def due(self) -> datetime | None:
        return self.work.deadline.due

    @property
    def time(self) -> datetime | None:
        return self.counted.time if self.counted else None

    @property
    def max_score(self) -> float:
        return sum(self.lesson.points.values())

    @property
    def is_set(self) -> bool:
        return self.decision is not None and self.decision.score is not None

    @property
    def unmarked(self) -> int:
        return 0 if self.is_set or self.score is None else sum(part.unmarked for part in self.parts)

    @property
    def open_flags(self) -> list[Note]:
        return [note for note in self.notes if note.look]


def once_for_each_group(rows: Sequence[Row]) -> list[Row]:
    """Return the rows, with only the first of those that have one group's work."""
    first: dict[object, Row] = {}
    for row in rows:
        first.setdefault(row.work.shared_work or row, row)
    return list(first.values())


def score(
    work: LessonWork, tested: Autograded, marking: Marking, strays: Sequence[UnusableFile], flags: Sequence[Flag]
) -> Row:
    """Work out one row. `flags` are the doubts about whose the work is."""
    lesson, counted, decision = work.lesson, work.counted, work.decision
    untested = None if counted else 0  # One of nbgrader's task cells has no test, and waits for its mark.
    parts = [
        _score_cell(name, points, tested.scores.get(name, untested), marking) for name, points in lesson.points.items()
    ]
    days, share = work.deadline.cost(counted)
    earned = sum(part.score + part.extra for part in parts)
    penalty = share * max(0, earned)
    total = None if tested.failed else earned - penalty

    notes = _notes_on_work(work, tested, strays)
    if decision and decision.score is not None:
        most = sum(lesson.points.values())
        total, penalty = decision.score * (most / decision.out_of if decision.out_of else 1), 0
        notes.append(Note("the instructor set this score"))
        if decision.digest != work.digest:
            notes.append(suspicion("other work has come in since the score was set; the score stands"))
    elif counted:
        if days:
            unit = "point" if round(penalty, 2) == 1 else "points"
            cost = f", which cost {round(penalty, 2):g} {unit}" if penalty else ""
            notes.append(Note(f"{days} {'day' if days == 1 else 'days'} late{cost}"))
        if work.has_answers and (counted.time or not days):
            notes += work.deadline.doubts(counted)
    notes += [
        suspicion(f"{answer_of(name)} has changed since it was marked by hand; the mark stands")
        for name, mark in marking.marks.items()
        if mark.outdated and name in lesson.points
    ]
    notes = list(dict.fromkeys([*notes, *(flag.note for flag in flags)]))
    texts = {*work.settled, *(flag.note.text for flag in flags if flag.is_settled)}
    settled = [note for note in notes if note.look and note.text in texts]
    notes = [note._replace(look=False) if note in settled else note for note in notes]
    if marking.flagged:
        notes.append(FLAGGED)
    mistakes = [each for each in tested.mistakes.items() if answer_of(each[0]) in tested.answers]
    return Row(work, parts, marking, days, penalty, total, notes, settled, mistakes)


def _notes_on_work(work: LessonWork, tested: Autograded, strays: Sequence[UnusableFile]) -> list[Note]:
    counted = work.counted
    if not counted:
        notes = [Note("this notebook is missing: it was not handed in")]
    else:
        notes = [*counted.notes, *work.notes, *tested.notes]
        if not work.deadline.cost(counted)[1]:
            notes = [note for note in notes if note != suspicion(EXTENDED)]
        if work.sure_group and len(work.sure_group.members) > 1:
            notes.append(Note(f"handed in as a group: {work.sure_group.name}"))
    if work.group and work.is_disputed:
        fix = "Correct the roster's `team` and grade again, or choose the work that counts"
        notes.append(suspicion(f"{work.group.doubt}, so each has only their own. {fix}"))
    # The latest upload, since an earlier attempt may count.
    last_run = max((each.run for each in work.hand_ins if each.digest == work.latest), default=0)
    if strays and not work.has_answers:
        names = ", ".join(dict.fromkeys(stray.origin for stray in strays[:3]))
        notes.append(Note(f"these files could not be used in its place: {names}", look=True))
    elif later := [each.origin for each in strays if each.run > last_run]:
        notes.append(Note(f"{later[-1]} came in a later download, and could not be used", look=True))
    return notes


def _score_cell(name: str, points: float, tested: float | None, marking: Marking) -> CellScore:
    """A mark is a share of what the cell was worth when it was given."""
    mark = marking.marks.get(name, Mark())
    if mark.score is None:
        return CellScore(name, tested or 0, points, mark.extra, by_hand=False, unmarked=tested is None and points > 0)
    scaled = mark.score if mark.out_of in (0, points) else mark.score * points / mark.out_of
    return CellScore(name, scaled, points, mark.extra, by_hand=True, unmarked=False)
