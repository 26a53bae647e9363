"""Choose among a student's attempts at a lesson, so that a late one never lowers a grade by itself."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn
from wavegrade.term.lateness import Deadline
from wavegrade.term.latest_attempt import Attempt, latest_attempt

ROUNDING = 1e-9


def candidate_attempts(hand_ins: Sequence[HandIn], times: Mapping[str, datetime], deadline: Deadline) -> list[Attempt]:
    """Return the attempts that could count: the latest, and each before it back to the last that was on time."""
    found: list[Attempt] = []
    while counted := latest_attempt(hand_ins, times):
        if found and found[-1].hand_in.digest == counted.hand_in.digest:
            found.pop()  # The same work came twice, and its first upload is the attempt.
        found.append(counted)
        if not counted.hand_in.worked or not deadline.may_be_late(counted):
            break
        earlier = (each for each in hand_ins if each.upload_key != counted.hand_in.upload_key)
        hand_ins = [each for each in earlier if each.worked and not each.aside]
    return found


def choose_attempt(
    attempts: Sequence[Attempt], lesson: Lesson, deadline: Deadline, tested: Callable[[Attempt], Autograded]
) -> tuple[Attempt, list[Note]]:
    """Return the one of `candidate_attempts` that counts, with a flag if that is not the latest."""
    best = attempts[-1]
    for later in reversed(attempts[:-1]):
        if tested(best).failed and not tested(later).failed:
            text = f"{best.hand_in.origin} came earlier and may be worth more, but has not been run: grade again"
            return attempts[0], [Note(text, look=True, private=True)]
        if tested(later).failed or _least_gain(later, best, lesson, deadline, tested) > -ROUNDING:
            best = later
    latest = attempts[0]
    if best.hand_in.digest == latest.hand_in.digest:
        return best, []
    how = "came late" if latest.sent or latest.hand_in.late else "may have come late"
    if latest.hand_in.is_incidental:
        how = "came with later lessons"
    text = f"attempt {latest.attempts} {how} and could lower the score, so an earlier one counts"
    return best, [Note(text, look=True)]


def _least_gain(
    later: Attempt, earlier: Attempt, lesson: Lesson, deadline: Deadline, tested: Callable[[Attempt], Autograded]
) -> float:
    """Return how many more points `later` earns than `earlier`, with the open marks at their worst for it.

    A mark stands whichever attempt counts. Only those that were there when `later` came are used, so that marking
    never changes which attempt is being marked.
    """
    marks = later.first.marks

    def worth(attempt: Attempt, cell: str, open_mark: float) -> float:
        """Return one cell's points in an attempt, less the late penalty. An unmarked answer gets `open_mark`."""
        score = marks[cell] * lesson.points[cell] if cell in marks else tested(attempt).scores.get(cell)
        return (open_mark if score is None else score) * (1 - deadline.least_cost(attempt))

    gain = later.first.extra * (deadline.least_cost(earlier) - deadline.least_cost(later))
    for cell, points in lesson.points.items():
        gain += min(worth(later, cell, mark) - worth(earlier, cell, mark) for mark in (0, points))
    return gain
