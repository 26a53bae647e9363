"""Keep the term's record of copies: search the lessons that have changed, keep evidence, and note a review."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.copies.class_answers import AnswerSet, class_answers
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.pairs import alike_answers, listed_pairs
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.term.facts import Copy, CopySide, Term
from wavegrade.term.index import TermIndex
from wavegrade.term.students import Student


def update_copies(index: TermIndex, graded: Collection[LessonKey], given: CourseText) -> None:
    """Search the lessons that were just `graded`, and any other whose work that counts has changed.

    What was listed stays when a student hands in another answer, and what was reviewed stays whatever happens.
    """
    term = index.term
    copies = list(_with_current_ids(term.copies or [], index))
    listed = {pair[0].pair for pair in listed_pairs(copies)}
    for lesson in index.lessons.values():
        digest = _work_digest(index, lesson)
        if lesson.key not in graded and term.searched.get(lesson.key) == digest:
            continue
        answers = class_answers(index, lesson)
        found = {_evidence(copy): copy for copy in alike_answers(lesson, answers, given)}
        for old in (each for each in copies if each.lesson == lesson.name and each.pair in listed):
            if new := found.get(_evidence(old)):
                found[_evidence(old)] = new._replace(strength=max(new.strength, old.strength), review=old.review)
            elif (is_replaced := _is_replaced(old, answers, lesson, index)) or old.review:
                found[_evidence(old)] = old._replace(is_replaced=is_replaced)
        copies = [*(each for each in copies if each.lesson != lesson.name), *found.values()]
        term.searched[lesson.key] = digest
    term.copies = copies


def review_pair(term: Term, one: Student, other: Student, comment: str | None) -> None:
    """Mark the listed answers that these two share as reviewed. With None for the comment, take that back."""
    ones, others = ({account.id for account in student.accounts} for student in (one, other))

    def is_theirs(copy: Copy) -> bool:
        """Return True if `copy` is between these two students, in either order."""
        sides = set(copy.one.students), set(copy.other.students)
        return any(first & ones and second & others for first, second in (sides, sides[::-1]))

    if not any(is_theirs(copy) for pair in listed_pairs(term.copies or []) for copy in pair):
        raise Refusal(
            f"{one.label} and {other.label} are not listed as a pair. Give two ids from a line of copies.csv."
        )
    review = "" if comment is None else ": ".join(filter(None, [f"{datetime.now(UTC):%Y-%m-%d}", comment.strip()]))
    term.copies = [
        copy._replace(review=review) if is_theirs(copy) and not (copy.review and comment == "") else copy
        for copy in term.copies or []
    ]


def _work_digest(index: TermIndex, lesson: Lesson) -> str:
    """Return a hash of the class's work that counts in a lesson, to tell when to search it for copies again."""
    facts = [
        (work.student.id, work.sure_group and work.sure_group.name, index.result_of(work.counted.hand_in))
        for work in index.class_work(lesson.key)
        if work.counted
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _evidence(copy: Copy) -> tuple[object, ...]:
    """Return a key that identifies a copy from one run to the next: its students, its answer's name and both texts."""
    return copy.pair, copy.answer, frozenset([copy.one.text, copy.other.text])


def _with_current_ids(copies: Sequence[Copy], index: TermIndex) -> Iterator[Copy]:
    """Yield the copies under today's ids, without those whose two sides are no longer two sets of students."""

    def renamed(side: CopySide) -> CopySide:
        """Return one side of a copy with its students' current ids."""
        ids = (index.student_of[id].id for id in side.students if id in index.student_of)
        return side._replace(students=list(dict.fromkeys(ids)))

    for copy in copies:
        one, other = renamed(copy.one), renamed(copy.other)
        if one.students and other.students and not set(one.students) & set(other.students):
            yield copy._replace(one=one, other=other)


def _is_replaced(copy: Copy, answers: Sequence[AnswerSet], lesson: Lesson, index: TermIndex) -> bool:
    """Return True if either student in `copy` has since sent another answer, unless the two are now one group."""
    sides = copy.one, copy.other
    works = [index.work(index.student_of[side.students[0]], lesson.key) for side in sides]
    if works[0].sure_group and works[0].sure_group is works[1].sure_group:
        return False
    return any(
        len({each.digest for each in work.hand_ins}) > 1
        and not any(work.student.id in each.students and each.answers.get(copy.answer) == side.text for each in answers)
        for side, work in zip(sides, works, strict=True)
    )
