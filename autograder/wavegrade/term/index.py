"""Gather each student's facts, lesson by lesson, for scoring."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.folder import ResultsFolder
from wavegrade.term.attempts import candidate_attempts, choose_attempt
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn, SetTime, Term, UnusableFile
from wavegrade.term.groups import groups_of
from wavegrade.term.lateness import Deadline
from wavegrade.term.latest_attempt import Attempt, latest_attempt
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.ownership import ownership_flags
from wavegrade.term.scoring import Marking, Row, score
from wavegrade.term.students import Student, students_of
from wavegrade.times import format_time

MOST_CHOICES = 12


class TermIndex:
    def __init__(self, term: Term, folder: ResultsFolder) -> None:
        self.term, self.folder = term, folder
        self.students = students_of(term)
        self.student_of = {account.id: student for student in self.students for account in student.accounts}
        stored = [Lesson.from_json(folder.read_stored(history[-1].lesson)) for history in term.lesson_settings.values()]
        self.lessons = {lesson.key: lesson for lesson in sorted(stored, key=lambda lesson: lesson.name)}
        # Where two ids have turned out to be one student, a final score under either stands.
        latest = {(each.account, each.lesson): each for each in term.decisions if each.account in self.student_of}
        ranked = sorted(latest.values(), key=lambda each: (each.score is not None, not each.is_undone))
        self._decisions = {(self.student_of[each.account], each.lesson): each for each in ranked}
        self._strays: dict[Student | None, list[UnusableFile]] = defaultdict(list)
        for stray in term.unusable_files:
            self._strays[self.student_of.get(stray.account)].append(stray)
        self._sent: dict[tuple[Student, str], list[HandIn]] = defaultdict(list)
        self._opened: dict[str, int] = {}
        self._results: dict[tuple[str, str, str], str] = {}
        self._tested: dict[str, Autograded] = {}
        for each in (each for each in term.hand_ins if each.account in self.student_of):
            self._sent[self.student_of[each.account], each.lesson].append(each)
            if each.worked:
                self._opened[each.lesson] = min(each.run, self._opened.get(each.lesson, each.run))
            if each.key in term.results:
                self._results[each.account, each.lesson, each.digest] = term.results[each.key]
        self._groups = groups_of(term, self.student_of, self._sent)
        self._times = {lesson: self._times_for(lesson) for lesson in self.lessons}
        self.works = {student: list(self._works(student)) for student in self.students}
        self._ownership = ownership_flags(term, self.works)

    def _times_for(self, lesson: LessonKey) -> dict[str, datetime]:
        """Return the time that the instructor set for each upload, on any lesson of this one's homework."""
        return {each.upload: each.time for each in self.term.times if self.shares_times(each, lesson)}

    def shares_times(self, time: SetTime, lesson: LessonKey) -> bool:
        return self.term.lesson_settings[time.lesson][-1].homework == self.term.lesson_settings[lesson][-1].homework

    def _works(self, student: Student) -> Iterator[LessonWork]:
        """An optional assignment counts for those who handed in any of it."""
        works = [self._work(student, lesson) for lesson in self.lessons.values()]
        tried = {work.lesson.assignment for work in works if work.hand_ins or work.is_disputed}
        return (work for work in works if work.deadline.settings.required or work.lesson.assignment in tried)

    def _work(self, student: Student, lesson: Lesson) -> LessonWork:
        key, terms = (student, lesson.key), self.term.lesson_settings[lesson.key][-1]
        group, decision, times = self._groups.get(key), self._decisions.get(key), self._times[lesson.key]
        shared = group if group and not group.doubt else None
        hand_ins, members = (shared.hand_ins, shared.members) if shared else (self._sent.get(key, []), [student])
        # An extension never shortens, and one member's is the whole group's.
        extensions = [until for id, until in terms.extensions.items() if any(each.known_as(id) for each in members)]
        deadline = Deadline(terms, terms.due and max([terms.due, *extensions]), self._opened.get(lesson.key, 0))
        attempts = candidate_attempts(hand_ins, times, deadline)
        counted, notes = choose_attempt(attempts, lesson, deadline, self.tested) if attempts else (None, [])
        work = LessonWork(student, lesson, deadline, group, hand_ins, attempts, counted, notes, decision)
        if work.chosen:
            same = [each for each in (group.hand_ins if group else hand_ins) if each.digest == work.chosen]
            if chosen := latest_attempt(same, times):
                which = (
                    f"the work of {format_time(chosen.time, terms.timezone)}" if chosen.time else chosen.hand_in.origin
                )
                note = Note(f"the instructor chose {which} to count")
                return replace(work, counted=chosen, notes=[note], hand_ins=[*hand_ins, *same])
        return work

    def all_work(self) -> list[LessonWork]:
        return [work for works in self.works.values() for work in works]

    def work(self, student: Student, lesson: LessonKey) -> LessonWork:
        return next(work for work in self.works[student] if work.lesson.key == lesson)

    def result_of(self, hand_in: HandIn) -> str:
        """Return the fingerprint of the run that scored this work, or "" if none has."""
        same_work = self._results.get((hand_in.account, hand_in.lesson, hand_in.digest), "")
        return self.term.results.get(hand_in.key, same_work)

    def test_points(self, hand_in: HandIn) -> float:
        """Return the points that the tests gave this work."""
        return sum(score or 0 for score in self._autograded(hand_in).scores.values())

    def tested(self, counted: Attempt | None) -> Autograded:
        return self._autograded(counted.hand_in) if counted else Autograded()

    def _autograded(self, hand_in: HandIn) -> Autograded:
        if (name := self.result_of(hand_in)) not in self._tested:
            self._tested[name] = Autograded.read(self.folder, name)
        return self._tested[name]

    def unusable_files(self, work: LessonWork) -> list[UnusableFile]:
        members = work.sure_group.members if work.sure_group else [work.student]
        return [each for member in members for each in self._strays[member] if work.lesson.key in each.lessons]

    def choices(self, work: LessonWork) -> list[HandIn]:
        """Return each piece of work that the instructor could count here: the student's attempts, and their group's."""
        found: dict[str, HandIn] = {}
        for each in chain(work.hand_ins, work.group.hand_ins if work.group else ()):
            if each.worked and self.result_of(each):
                found.setdefault(each.digest, each)
            if len(found) == MOST_CHOICES:
                break
        return list(found.values())

    def rows(self, markings: Mapping[tuple[str, str], Marking], only: Student | None = None) -> list[Row]:
        """`markings` is by student and lesson. A group's work is marked once, under any of its members."""
        teams: dict[object, list[Marking]] = defaultdict(list)
        for work in self.all_work():
            if work.shared_work:
                teams[work.shared_work].append(markings.get((work.student.id, work.lesson.key), Marking()))
        rows = []
        for work in self.works[only] if only else self.all_work():
            student, key = work.student, work.lesson.key
            marking = _merge_markings(markings.get((student.id, key), Marking()), teams.get(work.shared_work, ()))
            strays, flags = self.unusable_files(work), self._ownership.get((student, key), [])
            rows.append(score(work, self.tested(work.counted), marking, strays, flags))
        return rows


def _merge_markings(marking: Marking, shared: Sequence[Marking]) -> Marking:
    for each in shared:
        marks, comments = {**each.marks, **marking.marks}, {**each.comments, **marking.comments}
        marking = replace(marking, marks=marks, comments=comments)
    return marking
