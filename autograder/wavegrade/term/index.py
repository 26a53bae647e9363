"""Gather each student's facts, lesson by lesson, for scoring."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.folder import ResultsFolder
from wavegrade.term.attempts import candidate_attempts, choose_attempt
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn, SetTime, Term, UnusableFile
from wavegrade.term.groups import Group, groups_of
from wavegrade.term.lateness import Deadline
from wavegrade.term.latest_attempt import Attempt, latest_attempt
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.marks import Marking
from wavegrade.term.ownership import UnsureWork, find_unsure_work, ownership_flags
from wavegrade.term.scoring import Row, score
from wavegrade.term.students import Student, students_of
from wavegrade.times import format_time

MOST_CHOICES = 12


Markings = Mapping[tuple[str, str], Marking]
"""What people have entered for each notebook, by student's id and lesson."""


class TermIndex:
    """A term's facts by student and lesson, and what follows from them. Each part is worked out on first use."""

    def __init__(self, term: Term, folder: ResultsFolder) -> None:
        """Join the term's accounts into students, and load its lessons from the results `folder`."""
        self.term = term
        self.folder = folder
        self.students = students_of(term)
        self.student_of = {account.id: student for student in self.students for account in student.accounts}
        stored = [Lesson.from_json(folder.read_stored(each[-1].lesson)) for each in term.lesson_settings.values()]
        self.lessons = {lesson.key: lesson for lesson in sorted(stored, key=lambda lesson: lesson.name)}
        self._required = {key for key, history in term.lesson_settings.items() if history[-1].required}
        self._unusable: dict[Student | None, list[UnusableFile]] = defaultdict(list)
        for file in term.unusable_files:
            self._unusable[self.student_of.get(file.account)].append(file)
        self._sent: dict[tuple[Student, str], list[HandIn]] = defaultdict(list)
        self._opened: dict[str, int] = {}
        for each in term.hand_ins:
            if student := self.student_of.get(each.account):
                self._sent[student, each.lesson].append(each)
                if each.worked and each.run < self._opened.get(each.lesson, math.inf):
                    self._opened[each.lesson] = each.run
        self._groups: dict[LessonKey, dict[Student, Group]] = {}
        self._work: dict[LessonKey, dict[Student, LessonWork]] = defaultdict(dict)
        self._results: dict[LessonKey, dict[str, Autograded]] = defaultdict(dict)
        self._gathered = functools.cache(folder.read_gathered)
        self._unsure: dict[LessonKey, UnsureWork] = {}
        self._due: dict[Student, list[LessonWork]] = {}
        self._read_decisions()

    def reread_results(self, lessons: Iterable[LessonKey]) -> None:
        """Take in the scores of a run that graded these lessons."""
        self._due.clear()
        self._gathered.cache_clear()
        results = self.term.results
        for lesson in lessons:
            keys = (each.key for each in self.term.hand_ins if each.lesson == lesson)
            self.folder.gather_runs(lesson, (results[key] for key in keys if key in results))
            self._work.pop(lesson, None)
            self._results.pop(lesson, None)
            self._unsure.pop(lesson, None)

    def reread_decisions(self, work: LessonWork) -> None:
        """Take in a new decision on this work."""
        self._read_decisions()
        for student in self.partners(work.student):
            self._due.pop(student, None)
            for by_student in self._work.values():
                by_student.pop(student, None)
        for each in self.homework(work):
            self._unsure.pop(each.lesson.key, None)

    def _read_decisions(self) -> None:
        """Index the term's decisions and set times."""
        term = self.term
        # Where two ids have turned out to be one student, a final score under either stands.
        latest = {(each.account, each.lesson): each for each in term.decisions if each.account in self.student_of}
        ranked = sorted(latest.values(), key=lambda each: (each.score is not None, not each.is_undone))
        self._decisions = {(self.student_of[each.account], each.lesson): each for each in ranked}
        self._times = {
            lesson: {each.upload: each.time for each in term.times if self.shares_times(each, lesson)}
            for lesson in self.lessons
        }

    def shares_times(self, time: SetTime, lesson: LessonKey) -> bool:
        """Return True if a hand-in time that the instructor set applies to `lesson`, being for the same homework."""
        settings = self.term.lesson_settings
        return settings[time.lesson][-1].homework == settings[lesson][-1].homework

    def group(self, student: Student, lesson: LessonKey) -> Group | None:
        """Return the student's group in this lesson, if they have one."""
        if lesson not in self._groups:
            self._groups[lesson] = groups_of(self.term, lesson, self.student_of, self._sent)
        return self._groups[lesson].get(student)

    def partners(self, student: Student) -> list[Student]:
        """Return this student, and all who are in a group with them in any lesson."""
        groups = filter(None, (self.group(student, lesson) for lesson in self.lessons))
        return list(dict.fromkeys([student, *(member for group in groups for member in group.members)]))

    def work(self, student: Student, lesson: LessonKey) -> LessonWork:
        """Return the student's work on this lesson."""
        known = self._work[lesson]
        if student not in known:
            known[student] = self._find_work(student, self.lessons[lesson])
        return known[student]

    def _find_work(self, student: Student, lesson: Lesson) -> LessonWork:
        """Gather the student's hand-ins and deadline for a lesson, and choose the attempt that counts."""
        key = lesson.key
        settings = self.term.lesson_settings[key][-1]
        group = self.group(student, key)
        if group and not group.doubt:
            hand_ins, members = group.hand_ins, group.members
        else:
            hand_ins, members = self._sent.get((student, key), []), [student]
        # An extension never shortens, and one member's is the whole group's.
        due = settings.due
        for id, until in settings.extensions.items():
            if due and until > due and any(each.known_as(id) for each in members):
                due = until
        deadline = Deadline(settings, due, self._opened.get(key, 0))
        attempts = candidate_attempts(hand_ins, self._times[key], deadline)
        counted, notes = choose_attempt(attempts, lesson, deadline, self.tested) if attempts else (None, [])
        decision = self._decisions.get((student, key))
        work = LessonWork(student, lesson, deadline, group, hand_ins, attempts, counted, notes, decision)
        return self._with_chosen_attempt(work) if work.chosen else work

    def _with_chosen_attempt(self, work: LessonWork) -> LessonWork:
        """Return the work with the attempt that the instructor chose as the one that counts."""
        same = [each for each in (work.group.hand_ins if work.group else work.hand_ins) if each.digest == work.chosen]
        if not (chosen := latest_attempt(same, self._times[work.lesson.key])):
            return work
        zone = work.deadline.settings.timezone
        which = f"the work of {format_time(chosen.time, zone)}" if chosen.time else chosen.hand_in.origin
        note = Note(f"the instructor chose {which} to count")
        return replace(work, counted=chosen, notes=[note], hand_ins=[*work.hand_ins, *same])

    def is_due(self, student: Student, lesson: LessonKey) -> bool:
        """Return True if the student has a row for this lesson. An optional assignment is due once it is tried."""
        if lesson in self._required:
            return True
        works = (self.work(student, key) for key in self.lessons if key.assignment == lesson.assignment)
        return any(work.hand_ins or work.is_disputed for work in works)

    def student_work(self, student: Student) -> list[LessonWork]:
        """Return the student's work on each lesson that they are due."""
        if student not in self._due:
            self._due[student] = [self.work(student, key) for key in self.lessons if self.is_due(student, key)]
        return self._due[student]

    def class_work(self, lesson: LessonKey) -> list[LessonWork]:
        """Return the work on this lesson of each student who is due it."""
        return [self.work(student, lesson) for student in self.students if self.is_due(student, lesson)]

    def all_work(self) -> list[LessonWork]:
        """Return every student's work, student by student."""
        return [work for student in self.students for work in self.student_work(student)]

    def homework(self, work: LessonWork) -> list[LessonWork]:
        """Return this work, and the student's work on the other lessons of its homework."""
        others = (key for key in work.deadline.settings.together if key != work.lesson.key and key in self.lessons)
        return [work, *(self.work(work.student, key) for key in others if self.is_due(work.student, key))]

    def result_of(self, hand_in: HandIn) -> str:
        """Return the fingerprint of the run that scored this work, or "" if none has."""
        results = self.term.results
        if hand_in.key in results:
            return results[hand_in.key]
        sent = self._sent.get((self.student_of[hand_in.account], hand_in.lesson), [])
        same = (each for each in reversed(sent) if (each.account, each.digest) == (hand_in.account, hand_in.digest))
        return next((results[each.key] for each in same if each.key in results), "")

    def test_points(self, hand_in: HandIn) -> float:
        """Return the points that the tests gave this work."""
        return sum(score or 0 for score in self._autograded(hand_in).scores.values())

    def tested(self, attempt: Attempt | None) -> Autograded:
        """Return an attempt's automatic scores and notes, or an empty result if there is no attempt."""
        return self._autograded(attempt.hand_in) if attempt else Autograded()

    def _autograded(self, hand_in: HandIn) -> Autograded:
        """Return the hand-in's automatic scores and notes, which are read from the results folder once."""
        known = self._results[hand_in.lesson]
        if not (result := known.get(hand_in.key)):
            fingerprint = self.result_of(hand_in)
            copy = self._gathered(hand_in.lesson).pop(fingerprint, None)
            result = known[hand_in.key] = Autograded.read(self.folder, fingerprint, copy)
        return result

    def unusable_files(self, work: LessonWork) -> list[UnusableFile]:
        """Return the files that the student, or their group, sent in place of this lesson's notebook."""
        if not self._unusable:
            return []
        members = work.sure_group.members if work.sure_group else [work.student]
        key = work.lesson.key
        return [each for member in members for each in self._unusable.get(member, ()) if key in each.lessons]

    def choices(self, work: LessonWork) -> list[HandIn]:
        """Return each piece of work that the instructor could count here: the student's attempts, and their group's."""
        found: dict[str, HandIn] = {}
        for each in chain(work.hand_ins, work.group.hand_ins if work.group else ()):
            if each.worked and self.result_of(each):
                found.setdefault(each.digest, each)
            if len(found) == MOST_CHOICES:
                break
        return list(found.values())

    def sharing(self, work: LessonWork) -> list[Student]:
        """Return all who are graded on this very work: the student alone, or members of their group."""
        if not work.group or not work.shared_work:
            return [work.student]
        members = sorted(work.group.members, key=lambda member: member.id)
        return [each for each in members if self.work(each, work.lesson.key).shared_work == work.shared_work]

    def row(self, work: LessonWork, markings: Markings) -> Row:
        """Return the score of this work. A group's is marked once, under any of its members."""
        key = work.lesson.key
        marking = markings.get((work.student.id, key)) or Marking()
        if work.group:
            others = (each for each in self.sharing(work) if each is not work.student)
            marking = marking.merged([markings.get((each.id, key)) or Marking() for each in others])
        flags = ownership_flags(work, self.homework(work), self.unsure_work)
        return score(work, self.tested(work.counted), marking, self.unusable_files(work), flags)

    def rows(self, student: Student, markings: Markings) -> list[Row]:
        """Return a row for each lesson that the student is due. `markings` must have their partners' too."""
        return [self.row(work, markings) for work in self.student_work(student)]

    def unsure_work(self, lesson: LessonKey) -> UnsureWork:
        """Return what the class handed in for a lesson that could also be another student's."""
        if lesson not in self._unsure:
            self._unsure[lesson] = find_unsure_work(self.term, lesson, self.class_work(lesson), self.homework)
        return self._unsure[lesson]
