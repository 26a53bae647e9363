"""Record what the instructor decided about a flag, a time, a score or the work that counts."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.errors import Refusal
from wavegrade.names import letters
from wavegrade.term.facts import Decision, SetTime
from wavegrade.term.index import TermIndex
from wavegrade.term.latest_attempt import latest_attempt
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.scoring import FLAGGED, Row
from wavegrade.term.students import Student
from wavegrade.times import read_time, why_too_far, zone_named


class DecisionInput(NamedTuple):
    """A decision as it was typed. In each field, "" removes the value that was set before, and None keeps it."""

    score: str | None = None
    handed_in: str | None = None
    comment: str | None = None
    work: str | None = None
    """The work that is to count: a part of its path, or the start of its digest."""


def decide(index: TermIndex, row: Row, typed: DecisionInput) -> None:
    """Record in the term the score, comment, time or attempt that the instructor `typed`, and settle the row's flags.

    The flags are settled for the whole of a group.
    """
    term, work = index.term, row.work
    chosen = _find_chosen_work(index, work, typed.work)
    left_open = [FLAGGED]
    own: dict[str, Any] = {}
    if typed.score is not None:
        own |= {"score": _parse_score(typed.score, row.max_score), "out_of": row.max_score}
    if typed.comment is not None:
        own |= {"comment": typed.comment.strip()}
    if typed.handed_in is not None:
        # An LMS shows the time of the latest attempt, so a time is that one's unless another is chosen.
        timed = chosen or (work.timed.hand_in.digest if work.timed else "")
        _set_time(index, work, timed, typed.handed_in)
        if work.counted and timed != work.digest and typed.handed_in.strip():
            left_open += [note for note in work.deadline.doubts(work.counted) if note not in row.settled]
    settled = [note.text for note in row.open_flags + row.settled if note not in left_open]
    for each in _decided_together(index, work):
        before = each.decision or Decision("", each.lesson.key, "", [])
        choice = each.chosen if chosen is None else chosen
        decision = replace(
            before, digest=choice or each.digest, settled=settled, chosen=choice, latest=each.latest, is_undone=False
        )
        _replace_decision(term.decisions, each, replace(decision, **own) if each is work else decision)


def reopen(index: TermIndex, row: Row) -> None:
    """Take back all that was decided for the row. The rest of a group keep their own comments."""
    work = row.work
    uploads = {each.upload_key for each in work.hand_ins}
    _remove_times(index, uploads, work.lesson.key)
    for each in _decided_together(index, work):
        comment = each.decision.comment if each.decision and each is not work else ""
        _replace_decision(
            index.term.decisions, each, Decision("", each.lesson.key, "", [], comment=comment, is_undone=True)
        )


def _decided_together(index: TermIndex, work: LessonWork) -> list[LessonWork]:
    """Return `work`, and the same lesson's work of each partner who has no final score of their own."""
    members = work.sure_group.members if work.sure_group and work.counted else []
    others = [index.work(student, work.lesson.key) for student in members if student is not work.student]
    return [work, *(each for each in others if not each.decision or each.decision.score is None)]


def _replace_decision(decisions: list[Decision], work: LessonWork, decision: Decision) -> None:
    """Replace what was decided under any of the student's ids. The decision stays with the id that sent the work."""
    ids = [account.id for account in work.student.accounts]
    sender = work.counted.hand_in.account if work.counted else ""
    decided = {each.account for each in decisions if each.lesson == decision.lesson}
    decisions += [Decision(id, decision.lesson, "", [], is_undone=True) for id in ids if id in decided]
    decisions.append(replace(decision, account=sender if sender in ids else work.student.id))


def _find_chosen_work(index: TermIndex, work: LessonWork, text: str | None) -> str | None:
    """Return the digest of the attempt that `text` names by its code or a part of its path, or refuse.

    An empty `text`, or None, is returned as it is.
    """
    if not text:
        return text
    choices = index.choices(work)
    found = [each for each in choices if each.digest.startswith(text) and len(text) > 5]
    found = found or [each for each in choices if text in each.origin]
    if len(found) != 1:
        listed = "".join(f"\n  {each.digest[:8]}  {each.origin}" for each in choices) or " none"
        raise Refusal(f"{text!r} is not one piece of work. Give a code, or a part of a path, from these:{listed}")
    return found[0].digest


def _set_time(index: TermIndex, work: LessonWork, digest: str, text: str) -> None:
    """Set the time of the upload in which the work with this digest first came."""
    offered = [*work.hand_ins, *(work.group.hand_ins if work.group else ())]
    if not (counted := latest_attempt([each for each in offered if each.digest == digest])):
        if text.strip():
            raise Refusal("Nothing was handed in, so there is no time to set. Give a final score.")
        return
    upload, due, zone = counted.first.upload_key, work.deadline.due, work.deadline.settings.timezone
    try:
        time = read_time(text, zone_named(zone), near=due) if text.strip() else None
    except ValueError as error:
        raise Refusal(f"Cannot use the time {text!r}: {error}.") from None
    if time and (far := why_too_far(time, due, zone)):
        raise Refusal(f"Cannot use the time {text!r}: {far}. Write it with its whole year, or give a final score.")
    _remove_times(index, {upload}, work.lesson.key)
    if time:
        index.term.times.append(SetTime(upload, work.lesson.key, time))


def _remove_times(index: TermIndex, uploads: set[str], lesson: LessonKey) -> None:
    """Remove the times that the instructor set for these uploads, in this lesson's homework."""
    term = index.term
    term.times = [each for each in term.times if not (each.upload in uploads and index.shares_times(each, lesson))]


def _parse_score(text: str, most: float) -> float | None:
    """Return a typed score, or None for a blank. Refuse one that is no number from 0 to `most`."""
    if not text.strip():
        return None
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not 0 <= score <= most:
        raise Refusal(f"The score is {text!r}, and must be a number from 0 to {most:g}.")
    return score


def find_student(index: TermIndex, wanted: str) -> Student:
    """Return the one student with this id, e-mail address, login or name."""
    found = [each for each in index.students if each.known_as(wanted)]
    found = found or [each for each in index.students if each.name and letters(each.name) == letters(wanted)]
    if len(found) != 1:
        problem = f"{wanted!r} could be {' or '.join(each.id for each in found)}" if found else f"Nobody is {wanted!r}"
        raise Refusal(f"{problem}. Give a student's id as grades.csv has it.")
    return found[0]
