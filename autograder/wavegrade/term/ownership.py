"""Flag each disagreement between the files and the roster about who is who.

While some work has no sure owner, a student with no work may be that owner, and is flagged too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note, suspicion
from wavegrade.lms import lms_called
from wavegrade.term.facts import Term
from wavegrade.term.lesson_work import LessonWork

NOT_ON_ROSTER = "this id is not on the roster. If it is a listed student's, say whose under [same_student]"


class Flag(NamedTuple):
    """A doubt about whose some work is."""

    note: Note
    is_settled: bool


class UnsureWork(NamedTuple):
    """What the class handed in for one lesson that could also be the work of a student who has none."""

    paths: list[str]
    """The files that have no sure owner."""
    may_have_groups: bool
    """Some work may be a group's, whose members only a column that was typed into the roster can name."""


def ownership_flags(
    work: LessonWork, homework: Sequence[LessonWork], unsure_work: Callable[[LessonKey], UnsureWork]
) -> list[Flag]:
    """Return the flags on one lesson of a student's `homework`. Settling one on any lesson settles it on all."""
    if work.has_answers:
        texts = _identity_doubts(work)
    elif any(each.has_answers for each in homework):
        return []
    else:
        texts = _why_work_may_be_lost(work, [unsure_work(each.lesson.key) for each in homework])
    return [Flag(suspicion(text), _is_settled(text, homework)) for text in texts]


def find_unsure_work(
    term: Term,
    lesson: LessonKey,
    class_work: Iterable[LessonWork],
    homework_of: Callable[[LessonWork], list[LessonWork]],
) -> UnsureWork:
    """Return the paths of a lesson's files whose owner is in doubt, and whether any of its work may be a group's."""
    paths = [each.path for files in term.ungraded_files.values() for each in files if lesson in each.lessons]
    if paths:
        paths = list(set(paths) - {each.origin for each in term.hand_ins})
    may_have_groups = False
    for work in class_work:
        if not work.counted or not work.has_answers:
            continue
        hand_in = work.counted.hand_in
        # Moodle's worksheet lists the members of each of its groups.
        has_listed_members = bool(hand_in.sent_as) and lms_called(term.accounts[hand_in.account].lms).renumbers
        is_stranger = work.student.is_unlisted and not _is_settled(NOT_ON_ROSTER, homework_of(work))
        lacks_partners = _is_alone_in_group(work) and hand_in.sent_as and not has_listed_members
        # Settling a group's name gives its other members no work, so it does not clear them.
        if is_stranger or _other_name(work) or lacks_partners:
            paths.append(hand_in.origin)
        has_partners = work.group is not None and not _is_alone_in_group(work)
        if (hand_in.may_be_group or has_partners) and not has_listed_members:
            may_have_groups = True
    return UnsureWork(paths, may_have_groups)


def _why_work_may_be_lost(work: LessonWork, unsure: Sequence[UnsureWork]) -> Iterator[str]:
    """Yield the reason, if there is one, why a student with no answers may have done the homework."""
    if paths := sorted({path for each in unsure for path in each.paths}):
        more = f", or {len(paths) - 1} more like it," if len(paths) > 1 else ""
        yield f"nothing was found under this id, but {paths[0]}{more} has no sure owner and may be theirs"
    elif work.group and _is_alone_in_group(work):
        if any(each.may_have_groups for each in unsure):
            yield f"nothing was found, and nobody else has the team {work.group.name}: check its spelling"
    elif not work.group and not work.counted and any(each.may_have_groups for each in unsure):
        yield (
            "nothing was found under this id, but others may have handed in as groups. If this student is in one, "
            "give its members the same `team` in the roster, and grade again"
        )


def _is_alone_in_group(work: LessonWork) -> bool:
    """Return True if the student is in a group that has no other known member."""
    return bool(work.group and len(work.group.members) == 1)


def _is_settled(text: str, homework: Sequence[LessonWork]) -> bool:
    """Return True if the instructor has settled the flag with this text on any lesson of the homework."""
    return any(text in each.settled for each in homework)


def _other_name(work: LessonWork) -> str:
    """Return the name that the work came under, if that is not the student's and no group explains it."""
    return work.counted.hand_in.sent_as if work.counted and not work.group else ""


def _identity_doubts(work: LessonWork) -> Iterator[str]:
    """Yield each reason why work that has answers may not be this student's."""
    student = work.student
    if name := _other_name(work):
        yield (
            f"it came under the name {name}, which is not this student's. If that is a group, give its members the "
            "same `team` in the roster, and grade again"
        )
    if student.is_unlisted:
        yield NOT_ON_ROSTER
    for account in student.accounts:
        if account.former_name:
            yield f"an earlier roster gave this id to {account.former_name}, whose work this may be"
    if student.doubts:
        fix = "grade with each Moodle worksheet, or say which under [same_student]"
        yield f"may be the same person as {' or '.join(student.doubts)}, who has the same name: {fix}"
