"""The rule that picks, of all that a student handed in for a lesson, the latest attempt and its time."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from wavecheck.grading.notes import Note, suspicion
from wavegrade.term.facts import HandIn

FAR_FUTURE = datetime(9000, 1, 1, tzinfo=UTC)
SAME_MOMENT = 2
"""Files saved within this many seconds of each other were copied together. A zip keeps no finer time."""


@dataclass(frozen=True)
class Attempt:
    hand_in: HandIn
    first: HandIn
    """The same work, as it first came."""
    time: datetime | None
    """When that was."""
    is_time_set: bool
    """The instructor gave that time."""
    late: bool
    """Canvas called that upload late."""
    sent: datetime | None
    """When `hand_in` itself came."""
    attempts: int
    notes: list[Note]


def latest_attempt(hand_ins: Sequence[HandIn], times: Mapping[str, datetime] | None = None) -> Attempt | None:
    """Return the latest attempt. `times` has those that the instructor set, by `HandIn.upload_key`.

    Work beats a starter, a whole notebook a fragment, and the real one a copy set aside. Then the latest is taken.
    """
    if not hand_ins:
        return None

    def time(hand_in: HandIn) -> datetime | None:
        """The roster outranks a timestamp.txt, which a student could have written, even if it came in a later run."""
        listed = (each.listed for each in hand_ins if _is_same_file(each, hand_in) and each.stamp == hand_in.stamp)
        return hand_in.listed or min(filter(None, listed), default=None) or hand_in.stamp

    def latest(candidates: list[HandIn]) -> list[HandIn]:
        return _drop_older(_drop_older(candidates, lambda each: each.upload), time)

    best = max(map(_merit, hand_ins))
    level = latest([each for each in hand_ins if _merit(each) == best])
    is_dated = len({each.digest for each in level}) == 1
    newest = max(each.modified for each in level)
    chosen = max(
        (each for each in level if each.modified >= newest - SAME_MOMENT), key=lambda each: (each.run, each.rank)
    )

    # The same work keeps its first time. If that is unknown, a later one does not stand in for it.
    same = [each for each in hand_ins if each.digest == chosen.digest]
    first_run = min(each.run for each in same)
    earliest = [each for each in same if any(one.run == first_run and _is_same_file(one, each) for one in same)]
    when = min(filter(None, map(time, same))) if any(map(time, earliest)) else None
    first = min(same, key=lambda each: (each.attempt or math.inf, each.run, (time(each) or FAR_FUTURE).timestamp()))
    # Canvas takes its mark away when the due date is moved there, so its latest word holds.
    late = max((each for each in same if each.attempt == first.attempt), key=lambda each: each.run).late
    set_time, set_sent = ((times or {}).get(each.upload_key) for each in (first, chosen))

    notes = [*chosen.notes, *map(suspicion, chosen.doubts)]
    rivals = [each for each in hand_ins if each.digest != chosen.digest and not each.aside]
    # Canvas downloads one attempt of each student's, so the numbers within a download give only the order of attaching.
    attached = [each for each in rivals if each.upload and each.download and each.download == chosen.download]
    if attempts := {each.digest for each in rivals if _merit(each) == best and each.worked}:
        which = "the latest" if is_dated else "the latest, as far as its file shows"
        if is_dated and any(_merit(each) == best for each in attached):
            which, is_dated = "the last that was attached", False
        text = f"{len(attempts) + 1} different attempts were handed in, and {chosen.origin} counts as {which}"
        notes.append(Note(text, look=not is_dated))
    for each in rivals:
        if each.strength < chosen.strength and (each in attached or each in latest([each, chosen])):
            notes.append(Note(f"{each.origin} is incomplete, so {chosen.origin} counts", look=True))
    count = len({each.digest for each in rivals if each.worked}) + 1
    notes = list(dict.fromkeys(notes))
    return Attempt(chosen, first, set_time or when, bool(set_time), late, set_sent or time(chosen), count, notes)


def _merit(hand_in: HandIn) -> tuple[bool, int, bool]:
    return hand_in.worked, hand_in.strength, not hand_in.aside


def _is_same_file(one: HandIn, other: HandIn) -> bool:
    return (one.origin, one.file) == (other.origin, other.file)


def _drop_older(hand_ins: list[HandIn], key: Callable[[HandIn], Any]) -> list[HandIn]:
    """Without those that `key` shows to be older than another. One that has no such key stays."""
    last = max(filter(None, map(key, hand_ins)), default=None)
    return [each for each in hand_ins if not key(each) or key(each) == last]
