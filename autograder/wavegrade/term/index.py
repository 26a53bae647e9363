"""Gather each student's facts, lesson by lesson, for scoring."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.folder import Folder
from wavegrade.term.attempts import choose, contenders
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn, Stray, Term, TimeSet
from wavegrade.term.groups import groups_of
from wavegrade.term.lateness import Deadline
from wavegrade.term.latest_attempt import Counted, counting
from wavegrade.term.lesson_work import Place
from wavegrade.term.ownership import ownership_flags
from wavegrade.term.scoring import Marking, Row, score
from wavegrade.term.students import Student, students_of
from wavegrade.times import shown

MOST_CHOICES = 12


class Standing:
    def __init__(self, term: Term, folder: Folder) -> None:
        self.term, self.folder = term, folder
        self.students = students_of(term)
        self.student_of = {account.id: student for student in self.students for account in student.accounts}
        stored = [Lesson.from_json(folder.kept(history[-1].lesson)) for history in term.terms.values()]
        self.lessons = {lesson.key: lesson for lesson in sorted(stored, key=lambda lesson: lesson.name)}
        # Where two ids have turned out to be one student, a final score under either stands.
        latest = {(each.account, each.lesson): each for each in term.decisions if each.account in self.student_of}
        ranked = sorted(latest.values(), key=lambda each: (each.score is not None, not each.is_undone))
        self._decisions = {(self.student_of[each.account], each.lesson): each for each in ranked}
        self._strays: dict[Student | None, list[Stray]] = defaultdict(list)
        for stray in term.strays:
            self._strays[self.student_of.get(stray.account)].append(stray)
        self._work: dict[tuple[Student, str], list[HandIn]] = defaultdict(list)
        self._opened: dict[str, int] = {}
        self._results: dict[tuple[str, str, str], str] = {}
        self._tested: dict[str, Autograded] = {}
        for each in (each for each in term.hand_ins if each.account in self.student_of):
            self._work[self.student_of[each.account], each.lesson].append(each)
            if each.worked:
                self._opened[each.lesson] = min(each.run, self._opened.get(each.lesson, each.run))
            if each.key in term.results:
                self._results[each.account, each.lesson, each.digest] = term.results[each.key]
        self._groups = groups_of(term, self.student_of, self._work)
        self._times = {lesson: self._times_for(lesson) for lesson in self.lessons}
        self.places = {student: list(self._places(student)) for student in self.students}
        self._ownership = ownership_flags(term, self.places)

    def _times_for(self, lesson: str) -> dict[str, datetime]:
        """Return the time that the instructor set for each upload, on any lesson of this one's homework."""
        return {each.upload: each.time for each in self.term.times if self.shares_times(each, lesson)}

    def shares_times(self, time: TimeSet, lesson: str) -> bool:
        return self.term.terms[time.lesson][-1].homework == self.term.terms[lesson][-1].homework

    def _places(self, student: Student) -> Iterator[Place]:
        """An optional assignment counts for those who handed in any of it."""
        places = [self._place(student, lesson) for lesson in self.lessons.values()]
        tried = {place.lesson.assignment for place in places if place.hand_ins or place.is_disputed}
        return (place for place in places if place.deadline.terms.required or place.lesson.assignment in tried)

    def _place(self, student: Student, lesson: Lesson) -> Place:
        key, terms = (student, lesson.key), self.term.terms[lesson.key][-1]
        group, decision, times = self._groups.get(key), self._decisions.get(key), self._times[lesson.key]
        shared = group if group and not group.doubt else None
        hand_ins, members = (shared.hand_ins, shared.members) if shared else (self._work.get(key, []), [student])
        # An extension never shortens, and one member's is the whole group's.
        extensions = [until for id, until in terms.extensions.items() if any(each.known_as(id) for each in members)]
        deadline = Deadline(terms, terms.due and max([terms.due, *extensions]), self._opened.get(lesson.key, 0))
        attempts = contenders(hand_ins, times, deadline)
        counted, notes = choose(attempts, lesson, deadline, self.tested) if attempts else (None, [])
        place = Place(student, lesson, deadline, group, hand_ins, attempts, counted, notes, decision)
        if place.chosen:
            same = [each for each in (group.hand_ins if group else hand_ins) if each.digest == place.chosen]
            if chosen := counting(same, times):
                which = f"the work of {shown(chosen.time, terms.timezone)}" if chosen.time else chosen.hand_in.origin
                note = Note(f"the instructor chose {which} to count")
                return replace(place, counted=chosen, notes=[note], hand_ins=[*hand_ins, *same])
        return place

    def every_place(self) -> list[Place]:
        return [place for places in self.places.values() for place in places]

    def place(self, student: Student, lesson: str) -> Place:
        return next(place for place in self.places[student] if place.lesson.key == lesson)

    def result_of(self, hand_in: HandIn) -> str:
        """Return the fingerprint of the run that scored this work, or "" if none has."""
        same_work = self._results.get((hand_in.account, hand_in.lesson, hand_in.digest), "")
        return self.term.results.get(hand_in.key, same_work)

    def tests_give(self, hand_in: HandIn) -> float:
        """Return the points that the tests gave this work."""
        return sum(score or 0 for score in self._autograded(hand_in).scores.values())

    def tested(self, counted: Counted | None) -> Autograded:
        return self._autograded(counted.hand_in) if counted else Autograded()

    def _autograded(self, hand_in: HandIn) -> Autograded:
        if (name := self.result_of(hand_in)) not in self._tested:
            self._tested[name] = Autograded.read(self.folder, name)
        return self._tested[name]

    def strays(self, place: Place) -> list[Stray]:
        members = place.sure_group.members if place.sure_group else [place.student]
        return [each for member in members for each in self._strays[member] if place.lesson.key in each.lessons]

    def choices(self, place: Place) -> list[HandIn]:
        """Return each piece of work that the instructor could count here: the student's attempts, and their group's."""
        found: dict[str, HandIn] = {}
        for each in chain(place.hand_ins, place.group.hand_ins if place.group else ()):
            if each.worked and self.result_of(each):
                found.setdefault(each.digest, each)
            if len(found) == MOST_CHOICES:
                break
        return list(found.values())

    def rows(self, markings: Mapping[tuple[str, str], Marking], only: Student | None = None) -> list[Row]:
        """`markings` is by student and lesson. A group's work is marked once, under any of its members."""
        teams: dict[object, list[Marking]] = defaultdict(list)
        for place in self.every_place():
            if place.shared_work:
                teams[place.shared_work].append(markings.get((place.student.id, place.lesson.key), Marking()))
        rows = []
        for place in self.places[only] if only else self.every_place():
            student, key = place.student, place.lesson.key
            marking = _with_shared(markings.get((student.id, key), Marking()), teams.get(place.shared_work, ()))
            strays, flags = self.strays(place), self._ownership.get((student, key), [])
            rows.append(score(place, self.tested(place.counted), marking, strays, flags))
        return rows


def _with_shared(marking: Marking, shared: Sequence[Marking]) -> Marking:
    for each in shared:
        marks, comments = {**each.marks, **marking.marks}, {**each.comments, **marking.comments}
        marking = replace(marking, marks=marks, comments=comments)
    return marking
