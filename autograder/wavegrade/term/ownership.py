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
from wavegrade.term.lesson_work import Place
from wavegrade.term.students import Student

NOT_ON_ROSTER = "this id is not on the roster. If it is a listed student's, say whose under [same_student]"


class Flag(NamedTuple):
    note: Note
    is_settled: bool


def ownership_flags(term: Term, places: Mapping[Student, Sequence[Place]]) -> dict[tuple[Student, str], list[Flag]]:
    """Return the flags by student and lesson. One that is settled on a lesson is settled for its whole homework."""
    flags: dict[tuple[Student, str], list[Flag]] = {}
    unclaimed: dict[str, list[str]] = defaultdict(list)
    with_groups = {each.lesson for each in term.hand_ins if each.sent_as and each.upload}
    claimed = {each.origin for each in term.hand_ins}
    for leftover in (each for files in term.leftovers.values() for each in files if each.path not in claimed):
        for lesson in leftover.lessons:
            unclaimed[lesson].append(leftover.path)
    for student, theirs in places.items():
        for place in theirs:
            settled = _settled(place, theirs)
            flags[student, place.lesson.key] = [Flag(suspicion(text), text in settled) for text in _doubts(place)]
            # Settling a group's name gives its other members no work, so it does not clear them.
            is_stranger = _is_unlisted(student) and NOT_ON_ROSTER not in settled
            is_unexplained = _other_name(place) or (_is_alone_in_group(place) and _came_as_a_group(term, place))
            if place.counted and place.worked and (is_stranger or is_unexplained):
                unclaimed[place.lesson.key].append(place.counted.hand_in.origin)
    for student, theirs in places.items():
        for place in theirs:
            homework = _homework(place, theirs)
            if any(each.worked for each in homework):
                continue
            if paths := sorted({path for each in homework for path in unclaimed[each.lesson.key]}):
                more = f", or {len(paths) - 1} more like it," if len(paths) > 1 else ""
                text = f"nothing was found under this id, but {paths[0]}{more} has no sure owner and may be theirs"
            elif place.group and _is_alone_in_group(place) and place.lesson.key in with_groups:
                text = f"nothing was found, and nobody else has the team {place.group.name}: check its spelling"
            else:
                continue
            flags[student, place.lesson.key].append(Flag(suspicion(text), text in _settled(place, theirs)))
    return flags


def _is_alone_in_group(place: Place) -> bool:
    return bool(place.group and len(place.group.members) == 1)


def _came_as_a_group(term: Term, place: Place) -> bool:
    """Return whether the work has a group's name, in an LMS whose own lists do not say who its members are."""
    hand_in = place.counted and place.counted.hand_in
    return bool(hand_in and hand_in.sent_as and not lms_called(term.accounts[hand_in.account].lms).renumbers)


def _homework(place: Place, theirs: Sequence[Place]) -> list[Place]:
    return [each for each in theirs if each is place or each.lesson.key in place.deadline.terms.together]


def _settled(place: Place, theirs: Sequence[Place]) -> set[str]:
    return {text for each in _homework(place, theirs) for text in each.settled}


def _is_unlisted(student: Student) -> bool:
    answers = {account.on_roster for account in student.accounts if account.lms != ANONYMOUS}
    return False in answers and True not in answers


def _other_name(place: Place) -> str:
    """Return the name that the work came under, if that is not the student's and no group explains it."""
    return place.counted.hand_in.sent_as if place.counted and not place.group else ""


def _doubts(place: Place) -> Iterator[str]:
    student = place.student
    if not place.worked:
        return
    if name := _other_name(place):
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
