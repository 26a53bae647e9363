"""The rule that picks, of all that a student handed in for a lesson, the latest attempt and its time."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from wavecheck.grading.notes import Note, suspicion
from wavecheck.grading.recognise import precedence
from wavegrade.term.facts import HandIn

FAR_FUTURE = datetime(9000, 1, 1, tzinfo=UTC)
SAME_MOMENT = 2
"""Files saved within this many seconds of each other were copied together. A zip keeps no finer time."""


class Attempt(NamedTuple):
    """One piece of a student's work on a lesson, and when it came."""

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

    chosen, is_dated = _choose(hand_ins)
    first, time, late = _first_arrival([each for each in hand_ins if each.digest == chosen.digest])
    rivals = [each for each in hand_ins if each.digest != chosen.digest and not each.aside]
    notes = [*chosen.notes, *map(suspicion, chosen.doubts)]
    if rivals:
        notes += _notes_on_rivals(chosen, rivals, hand_ins, is_dated)
    set_time = times.get(first.upload_key) if times else None
    set_sent = times.get(chosen.upload_key) if times else None
    return Attempt(
        hand_in=chosen,
        first=first,
        time=set_time or time,
        is_time_set=bool(set_time),
        late=late,
        sent=set_sent or _time_of(chosen, hand_ins),
        attempts=len({each.digest for each in rivals if each.worked}) + 1,
        notes=list(dict.fromkeys(notes)),
    )


def _choose(hand_ins: Sequence[HandIn]) -> tuple[HandIn, bool]:
    """Return the hand-in that counts, which is the latest of the most complete, and whether that order is certain."""
    if len(hand_ins) == 1:
        return hand_ins[0], True
    best = max(map(_merit, hand_ins))
    newest = _newest([each for each in hand_ins if _merit(each) == best], hand_ins)
    saved = max(each.modified for each in newest)
    last_saved = (each for each in newest if each.modified >= saved - SAME_MOMENT)
    return max(last_saved, key=lambda each: (each.run, each.rank)), len({each.digest for each in newest}) == 1


def _time_of(hand_in: HandIn, hand_ins: Sequence[HandIn]) -> datetime | None:
    """Return when a file came. A roster's time, even a later run's, outranks a timestamp.txt, which can be forged."""
    if hand_in.listed or len(hand_ins) == 1:
        return hand_in.listed or hand_in.stamp
    listed = (each.listed for each in hand_ins if _is_same_file(each, hand_in) and each.stamp == hand_in.stamp)
    return min(filter(None, listed), default=hand_in.stamp)


def _newest(candidates: list[HandIn], hand_ins: Sequence[HandIn]) -> list[HandIn]:
    """Return the candidates that neither an upload's number nor a time shows to be older than another."""
    return _drop_older(_drop_older(candidates, lambda each: each.upload), lambda each: _time_of(each, hand_ins))


def _first_arrival(same: list[HandIn]) -> tuple[HandIn, datetime | None, bool]:
    """Return the first of these copies of one piece of work, its time, and whether Canvas calls it late."""
    times = [_time_of(each, same) for each in same]
    if len(same) == 1:
        return same[0], times[0], same[0].late
    timed = list(zip(same, times, strict=True))
    first, _ = min(timed, key=lambda pair: (pair[0].attempt or math.inf, pair[0].run, pair[1] or FAR_FUTURE))
    # If the first time is unknown, a later one does not stand in for it.
    first_run = min(each.run for each in same)
    earliest = [each for each in same if each.run == first_run]
    is_known = any(time and _is_same_file(one, each) for each, time in timed for one in earliest)
    # Canvas takes its mark away when the due date is moved there, so its latest word holds.
    late = max((each for each in same if each.attempt == first.attempt), key=lambda each: each.run).late
    return first, min(filter(None, times)) if is_known else None, late


def _notes_on_rivals(
    chosen: HandIn, rivals: Sequence[HandIn], hand_ins: Sequence[HandIn], is_dated: bool
) -> Iterator[Note]:
    """Yield why `chosen` counts and other work does not. It `is_dated` if a time or a number shows it to be last."""
    attached = [each for each in rivals if each.upload and each.download and each.download == chosen.download]
    if others := {each.digest for each in rivals if _merit(each) == _merit(chosen) and each.worked}:
        which = "the latest" if is_dated else "the latest, as far as its file shows"
        if is_dated and any(_merit(each) == _merit(chosen) for each in attached):
            which = "the last that was attached"
            is_dated = False
        text = f"{len(others) + 1} different attempts were handed in, and {chosen.origin} counts as {which}"
        yield Note(text, look=not is_dated)
    for each in rivals:
        if each.strength < chosen.strength and (each in attached or each in _newest([each, chosen], hand_ins)):
            yield Note(f"{each.origin} is incomplete, so {chosen.origin} counts", look=True)


def _merit(hand_in: HandIn) -> tuple[bool, int, bool]:
    """Return a sort key for hand-ins: work beats a starter, a whole notebook a fragment, and the real file a backup."""
    return *precedence(hand_in), not hand_in.aside


def _is_same_file(one: HandIn, other: HandIn) -> bool:
    """Return True if two hand-ins have the same path in their downloads, and the same content."""
    return (one.origin, one.file) == (other.origin, other.file)


def _drop_older(hand_ins: list[HandIn], key: Callable[[HandIn], Any]) -> list[HandIn]:
    """Return the hand-ins without those that `key` shows to be older than another. One with no such key stays."""
    last = max(filter(None, map(key, hand_ins)), default=None)
    return [each for each in hand_ins if not key(each) or key(each) == last]
