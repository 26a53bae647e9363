"""Record what the instructor decided about a flag, a time, a score or the work that counts."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from wavegrade.errors import Refusal
from wavegrade.names import letters
from wavegrade.term.facts import Decision, TimeSet
from wavegrade.term.index import Standing
from wavegrade.term.latest_attempt import counting
from wavegrade.term.lesson_work import Place
from wavegrade.term.scoring import FLAGGED, Row
from wavegrade.term.students import Student
from wavegrade.times import read_time, why_too_far, zone_named


class Typed(NamedTuple):
    """Each value is as it was typed: "" removes the one that was set before, and None keeps it."""

    score: str | None = None
    handed_in: str | None = None
    comment: str | None = None
    work: str | None = None
    """The work that is to count: a part of its path, or the start of its digest."""


def decide(standing: Standing, row: Row, typed: Typed) -> None:
    """Settle the row's flags, for the whole of a group, and add what was typed to the term."""
    term, place = standing.term, row.place
    chosen = _chosen(standing, place, typed.work)
    left_open = [FLAGGED]
    own: dict[str, Any] = {}
    if typed.score is not None:
        own |= {"score": _score(typed.score, row.max_score), "out_of": row.max_score}
    if typed.comment is not None:
        own |= {"comment": typed.comment.strip()}
    if typed.handed_in is not None:
        # An LMS shows the time of the latest attempt, so a time is that one's unless another is chosen.
        timed = chosen or (place.timed.hand_in.digest if place.timed else "")
        _set_time(standing, place, timed, typed.handed_in)
        if place.counted and timed != place.digest and typed.handed_in.strip():
            left_open += [note for note in place.deadline.doubts(place.counted) if note not in row.settled]
    settled = [note.text for note in row.looks + row.settled if note not in left_open]
    for each in _deciding_together(standing, place):
        before = each.decision or Decision("", each.lesson.key, "", [])
        choice = each.chosen if chosen is None else chosen
        decision = replace(
            before, digest=choice or each.digest, settled=settled, chosen=choice, latest=each.latest, is_undone=False
        )
        _put(term.decisions, each, replace(decision, **own) if each is place else decision)


def reopen(standing: Standing, row: Row) -> None:
    """Take back all that was decided for the row. The rest of a group keep their own comments."""
    place = row.place
    uploads = {each.upload_key for each in place.hand_ins}
    _remove_times(standing, uploads, place.lesson.key)
    for each in _deciding_together(standing, place):
        comment = each.decision.comment if each.decision and each is not place else ""
        _put(standing.term.decisions, each, Decision("", each.lesson.key, "", [], comment=comment, is_undone=True))


def _deciding_together(standing: Standing, place: Place) -> list[Place]:
    """Return this place, and those of the group's other members who have no final score of their own."""
    members = place.sure_group.members if place.sure_group and place.counted else []
    others = [standing.place(student, place.lesson.key) for student in members if student is not place.student]
    return [place, *(each for each in others if not each.decision or each.decision.score is None)]


def _put(decisions: list[Decision], place: Place, decision: Decision) -> None:
    """Replace what was decided under any of the student's ids. The decision stays with the id that sent the work."""
    ids = [account.id for account in place.student.accounts]
    sender = place.counted.hand_in.account if place.counted else ""
    decided = {each.account for each in decisions if each.lesson == decision.lesson}
    decisions += [Decision(id, decision.lesson, "", [], is_undone=True) for id in ids if id in decided]
    decisions.append(replace(decision, account=sender if sender in ids else place.student.id))


def _chosen(standing: Standing, place: Place, text: str | None) -> str | None:
    """Return the digest of the work that `text` names. With no text, return that."""
    if not text:
        return text
    choices = standing.choices(place)
    found = [each for each in choices if each.digest.startswith(text) and len(text) > 5]
    found = found or [each for each in choices if text in each.origin]
    if len(found) != 1:
        listed = "".join(f"\n  {each.digest[:8]}  {each.origin}" for each in choices) or " none"
        raise Refusal(f"{text!r} is not one piece of work. Give a code, or a part of a path, from these:{listed}")
    return found[0].digest


def _set_time(standing: Standing, place: Place, digest: str, text: str) -> None:
    """Set the time of the upload in which the work with this digest first came."""
    offered = [*place.hand_ins, *(place.group.hand_ins if place.group else ())]
    if not (counted := counting([each for each in offered if each.digest == digest])):
        if text.strip():
            raise Refusal("Nothing was handed in, so there is no time to set. Give a final score.")
        return
    upload, due, zone = counted.first.upload_key, place.deadline.due, place.deadline.terms.timezone
    try:
        time = read_time(text, zone_named(zone), near=due) if text.strip() else None
    except ValueError as error:
        raise Refusal(f"Cannot use the time {text!r}: {error}.") from None
    if time and (far := why_too_far(time, due, zone)):
        raise Refusal(f"Cannot use the time {text!r}: {far}. Write it with its whole year, or give a final score.")
    _remove_times(standing, {upload}, place.lesson.key)
    if time:
        standing.term.times.append(TimeSet(upload, place.lesson.key, time))


def _remove_times(standing: Standing, uploads: set[str], lesson: str) -> None:
    term = standing.term
    term.times = [each for each in term.times if not (each.upload in uploads and standing.shares_times(each, lesson))]


def _score(text: str, most: float) -> float | None:
    if not text.strip():
        return None
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not 0 <= score <= most:
        raise Refusal(f"The score is {text!r}, and must be a number from 0 to {most:g}.")
    return score


def find_student(standing: Standing, wanted: str) -> Student:
    found = [each for each in standing.students if each.known_as(wanted)]
    found = found or [each for each in standing.students if each.name and letters(each.name) == letters(wanted)]
    if len(found) != 1:
        problem = f"{wanted!r} could be {' or '.join(each.id for each in found)}" if found else f"Nobody is {wanted!r}"
        raise Refusal(f"{problem}. Give a student's id as grades.csv has it.")
    return found[0]
