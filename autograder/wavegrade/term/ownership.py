"""Flag each disagreement between the files and the roster about who is who.

While some work has no sure owner, a student with no work may be that owner, and is flagged too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from wavecheck.grading.notes import Note, suspicion
from wavegrade.lms import lms_called
from wavegrade.lms.system import ANONYMOUS
from wavegrade.term.facts import Term
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.students import Student

NOT_ON_ROSTER = "this id is not on the roster. If it is a listed student's, say whose under [same_student]"


class Flag(NamedTuple):
    note: Note
    is_settled: bool


def ownership_flags(term: Term, works: Mapping[Student, Sequence[LessonWork]]) -> dict[tuple[Student, str], list[Flag]]:
    """Return the flags by student and lesson. One that is settled on a lesson is settled for its whole homework."""
    flags: dict[tuple[Student, str], list[Flag]] = {}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    with_groups = {each.lesson for each in term.hand_ins if each.sent_as and each.upload}
    claimed = {each.origin for each in term.hand_ins}
    for leftover in (each for files in term.ungraded_files.values() for each in files if each.path not in claimed):
        for lesson in leftover.lessons:
            unclaimed[lesson].append(leftover.path)
    for student, theirs in works.items():
        for work in theirs:
            settled = _settled_flags(work, theirs)
            flags[student, work.lesson.key] = [
                Flag(suspicion(text), text in settled) for text in _identity_doubts(work)
            ]
            # Settling a group's name gives its other members no work, so it does not clear them.
            is_stranger = _is_unlisted(student) and NOT_ON_ROSTER not in settled
            is_unexplained = _other_name(work) or (_is_alone_in_group(work) and _came_as_a_group(term, work))
            if work.counted and work.has_answers and (is_stranger or is_unexplained):
                unclaimed[work.lesson.key].append(work.counted.hand_in.origin)
    for student, theirs in works.items():
        for work in theirs:
            homework = _same_homework(work, theirs)
            if any(each.has_answers for each in homework):
                continue
            if paths := sorted({path for each in homework for path in unclaimed[each.lesson.key]}):
                more = f", or {len(paths) - 1} more like it," if len(paths) > 1 else ""
                text = f"nothing was found under this id, but {paths[0]}{more} has no sure owner and may be theirs"
            elif work.group and _is_alone_in_group(work) and work.lesson.key in with_groups:
                text = f"nothing was found, and nobody else has the team {work.group.name}: check its spelling"
            else:
                continue
            flags[student, work.lesson.key].append(Flag(suspicion(text), text in _settled_flags(work, theirs)))
    return flags


def _is_alone_in_group(work: LessonWork) -> bool:
    return bool(work.group and len(work.group.members) == 1)


def _came_as_a_group(term: Term, work: LessonWork) -> bool:
    """Return whether the work has a group's name, in an LMS whose own lists do not say who its members are."""
    hand_in = work.counted and work.counted.hand_in
    return bool(hand_in and hand_in.sent_as and not lms_called(term.accounts[hand_in.account].lms).renumbers)


def _same_homework(work: LessonWork, theirs: Sequence[LessonWork]) -> list[LessonWork]:
    return [each for each in theirs if each is work or each.lesson.key in work.deadline.settings.together]


def _settled_flags(work: LessonWork, theirs: Sequence[LessonWork]) -> set[str]:
    return {text for each in _same_homework(work, theirs) for text in each.settled}


def _is_unlisted(student: Student) -> bool:
    answers = {account.on_roster for account in student.accounts if account.lms != ANONYMOUS}
    return False in answers and True not in answers


def _other_name(work: LessonWork) -> str:
    """Return the name that the work came under, if that is not the student's and no group explains it."""
    return work.counted.hand_in.sent_as if work.counted and not work.group else ""


def _identity_doubts(work: LessonWork) -> Iterator[str]:
    student = work.student
    if not work.has_answers:
        return
    if name := _other_name(work):
        yield (
            f"it came under the name {name}, which is not this student's. If that is a group, give its members the "
            "same `team` in the roster, and grade again"
        )
    if _is_unlisted(student):
        yield NOT_ON_ROSTER
    for account in student.accounts:
        if account.former_name:
            yield f"an earlier roster gave this id to {account.former_name}, whose work this may be"
    if student.doubts:
        fix = "grade with each Moodle worksheet, or say which under [same_student]"
        yield f"may be the same person as {' or '.join(student.doubts)}, who has the same name: {fix}"
