"""Tell Moodle's assignments apart. Each numbers its participants afresh, and its numbers hold for no other.

A download does not name its assignment, so we count assignments from 1, in the order that they are met.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Protocol

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.names import letters

NEW = 0
"""Stands for an assignment that has not been met before."""


class Participant(Protocol):
    """One person in one assignment."""

    number: str
    name: str
    names: list[str]
    assignment: int
    may_be_namesake: bool


def find_assignment(people: Collection[tuple[str, str]], known: Sequence[Participant]) -> int | None:
    """Return the assignment that has these people, NEW if they have other numbers now, and None if all are strangers.

    Each of `people` is a participant number and the `letters` of a name.
    """
    votes = Counter(
        each.assignment for each in known if any((each.number, letters(name)) in people for name in each.names)
    )
    if votes:
        return votes.most_common(1)[0][0]
    names = {name for _, name in people}
    return NEW if any(letters(each.name) in names for each in known) else None


def number_assignment(
    participants: Sequence[Participant],
    others: Sequence[Participant],
    lessons: Sequence[LessonKey],
    assignment_of: dict[LessonKey, int],
) -> None:
    """Give a download's participants the number of their assignment, and enter its lessons in `assignment_of`.

    `others` are the participants of earlier downloads who are not in this one.
    """
    number = next((each.assignment for each in participants if each.assignment), NEW)
    if number == NEW and lessons and all(lesson in assignment_of for lesson in lessons):
        # No participant is known and no lesson is new: these are latecomers, unless their names are there already.
        last = max(assignment_of[lesson] for lesson in lessons)
        taken = {letters(each.name) for each in others if each.assignment == last}
        namesakes = [each for each in participants if letters(each.name) in taken]
        number = NEW if namesakes else last
        if len(namesakes) == 1:
            namesakes[0].may_be_namesake = True
    if number == NEW:
        number = 1 + max((each.assignment for each in others), default=0)
    for participant in participants:
        participant.assignment = participant.assignment or number
    _enter_lessons(assignment_of, lessons, number)


def _enter_lessons(assignment_of: dict[LessonKey, int], lessons: Sequence[LessonKey], assignment: int) -> None:
    """Record the assignment whose participant numbers each of these lessons' grades need."""
    if new := [lesson for lesson in lessons if lesson not in assignment_of]:
        assignment_of |= dict.fromkeys(new, assignment)
    elif lessons:
        # Students who are ahead send next week's lesson to this week's assignment, and next week's own download
        # corrects that. A download whose assignment has its lesson already is only being graded again.
        own = [lesson.name for lesson, number in assignment_of.items() if number == assignment]
        if all(name < lessons[0].name for name in own):
            assignment_of[lessons[-1]] = assignment
