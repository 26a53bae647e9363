"""Bring a results folder of an earlier format up to date.

Nothing of the old format is removed until all of the new is there, so a migration that is killed starts again.
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.folder import FORMAT, ResultsFolder
from wavegrade.intake.senders import is_other_name, is_test_student
from wavegrade.lms import canvas
from wavegrade.results.changes import Published
from wavegrade.results.format_1 import read_format_1
from wavegrade.results.publish import publish
from wavegrade.serialising import from_stored
from wavegrade.term.facts import SetTime, Term
from wavegrade.term.index import TermIndex
from wavegrade.term.latest_attempt import latest_attempt

Stored = dict[str, Any]


def migrate(folder: ResultsFolder, course_lessons: Sequence[Lesson]) -> Term:
    """Bring a locked folder of an earlier format up to today's, and return its term."""
    print(f"Bringing {folder.root} up to format {FORMAT}. Earlier releases will no longer open it.")
    if (own := folder.root / "marks.csv").exists():  # No earlier format wrote one, so it is the instructor's.
        kept = own.rename(own.with_name(f"marks-{datetime.now():%Y%m%d-%H%M%S}.csv"))
        print(f"Your {own.name} is now {kept.name}, since wavegrade writes a file of that name.")
    if folder.format == 3:  # Format 4 only adds to it: markers, reviews of copies, and the claims that fail.
        term = Term.load(folder)
        folder.set_format()
        return term
    term = _read_format_2(folder) if folder.format == 2 else read_format_1(folder, course_lessons)
    for account in term.accounts.values():
        account.is_test = is_test_student(account.lms, account.name)
        account.on_roster = account.listed or None
    term.classes = {lesson: list(term.accounts) for lesson in term.lesson_settings}
    _remember_imports(term, folder)
    if term.lesson_settings:
        folder.save_seed("")  # No earlier format drew a seed, so one with none in its settings had the public one.
    term.save(folder)
    folder.set_format()
    shutil.rmtree(folder.state / "results", ignore_errors=True)
    if term.lesson_settings:
        publish(TermIndex(term, folder))
    return term


def _remember_imports(term: Term, folder: ResultsFolder) -> None:
    """Record each total that a score has had as written. Earlier formats wrote them all to the import files."""
    published = Published.load(folder)
    rows = {student: {key: row["score"] for key, row in theirs.items()} for student, theirs in published.rows.items()}
    keys = {key.name: key for key in term.lesson_settings}
    published.written.totals.clear()

    def remember(student: str) -> None:
        """Add up the student's scores for each assignment and homework, and record those totals as written."""
        totals: dict[str, float] = defaultdict(float)
        for stored_key, score in rows[student].items():
            key = LessonKey(stored_key)
            homework = term.lesson_settings[key][-1].homework if key in term.lesson_settings else ""
            for column in {key.assignment, homework} - {""}:
                totals[column] += float(match[0]) if (match := re.match(r"[\d.]+", score)) else 0
        for column, total in totals.items():
            published.written.totals.setdefault(column, {}).setdefault(student, []).insert(0, round(total, 2))

    for student in rows:
        remember(student)
    for change in reversed(published.changes):
        if change.student in rows and change.notebook in keys:
            rows[change.student][keys[change.notebook]] = change.before
            remember(change.student)
    published.save(folder)


def _read_format_2(folder: ResultsFolder) -> Term:
    """Return the term of a folder of format 2."""
    times: list[tuple[Stored, Any]] = []

    def upgrade(stored: Stored) -> None:
        """Convert a term that format 2 stored to the next format, in place. One that is converted already is left
        alone.
        """
        if "times" in stored:  # A migration was killed after it had saved the term.
            return
        for terms in (each for history in stored["terms"].values() for each in history):
            terms["timezone"] = stored["timezone"]
        stored["hand_ins"] = [{"download": "", "team": ""} | each for each in stored["hand_ins"]]
        _number_attempts(stored["hand_ins"])
        _part_groups_from_work(stored)
        times.extend(_times_set(stored["decisions"]))
        for each in stored["decisions"]:
            each["is_undone"] = not (each["digest"] or each["settled"] or each.get("comment")) and each["score"] is None
            if each["score"] is not None:  # It was given for that attempt, so no earlier one takes its place.
                each["chosen"] = each["latest"] = each["digest"]

    term = Term.load(folder, upgrade)
    for decision, time in times:
        same = [
            each for each in term.hand_ins if (each.lesson, each.digest) == (decision["lesson"], decision["digest"])
        ]
        teams = term.teams.get(decision["lesson"], {})
        own = [each for each in same if each.account == decision["account"]]
        shared = [each for each in same if teams.get(each.account, 0) == teams.get(decision["account"])]
        if counted := latest_attempt(shared or own):
            term.times.append(
                SetTime(counted.first.upload_key, LessonKey(decision["lesson"]), from_stored(time, datetime))
            )
    return term


def _number_attempts(hand_ins: list[Stored]) -> None:
    """Give each of format 2's hand-ins the number of its Canvas attempt."""
    highest: dict[tuple[str, str], int] = defaultdict(int)
    for each in hand_ins:
        key = each["account"], each["download"] or each["origin"]
        highest[key] = max(highest[key], each["upload"])
    for each in hand_ins:
        each["attempt"] = highest[each["account"], each["download"] or each["origin"]]


def _part_groups_from_work(stored: Stored) -> None:
    """Keep only the sender's copy of a group's hand-in, where its path names one. Format 2 gave each member one."""
    copies: dict[tuple[str, str, str], list[Stored]] = defaultdict(list)
    stored["teams"] = {}
    first_runs: dict[tuple[str, str], Stored] = {}
    for each in sorted(stored["hand_ins"], key=lambda each: each["run"]):
        first = first_runs.setdefault((each["account"], each["lesson"]), dict(each))
        copies[each["download"], each["origin"], each["lesson"]].append(each)
        if team := each.pop("team"):
            # Format 2 gave a roster's groups to every lesson in the run.
            is_later = first["team"] != team and first["worked"] and first["digest"] != each["digest"]
            doubt = f"the group {team} came with a later download, and may be another homework's" if is_later else ""
            stored["teams"].setdefault(each["lesson"], {})[each["account"]] = [team, "", doubt]
            each["sent_as"] = _canvas_group(each["origin"], stored["accounts"])
            each["notes"] = [note for note in each["notes"] if Note(*note) != Note(f"handed in for the group {team}")]
    stored["hand_ins"] = []
    for (_, origin, lesson), same in copies.items():
        accounts = {each["account"]: stored["accounts"][each["account"]] for each in same}
        senders = [
            id
            for id, account in accounts.items()
            if re.search(rf"(^|[/_]){re.escape(account['number'])}([/_+]|\.(zip|tar|tgz))", origin)
            and (account["lms"] != "moodle" or any(name in origin for name in account["names"]))
        ]
        if len(same) > 1 and len(senders) != 1:
            for each in same:
                each["sent_as"] = stored["teams"][lesson][each["account"]][0]
        stored["hand_ins"] += [each for each in same if len(senders) != 1 or each["account"] in senders]


def _canvas_group(origin: str, accounts: Mapping[str, Stored]) -> str:
    """Return the group's name that Canvas gave to a file, or "" if it has its student's name or is not Canvas's."""
    for upload in canvas.read_names(origin.split("/"), accounts).values():
        if upload.student in accounts and is_other_name(upload.name, accounts[upload.student]["name"]):
            return upload.name
    return ""


def _times_set(decisions: list[Stored]) -> Iterator[tuple[Stored, Any]]:
    """Take the times out of the decisions, and yield the last for each piece of work, unless it was taken back."""
    latest: dict[tuple[str, str, str], tuple[Stored, Any]] = {}
    last_work: dict[tuple[str, str], str] = {}
    for each, following in zip(decisions, [*decisions[1:], None], strict=False):
        whose, time = (each["account"], each["lesson"]), each.pop("handed_in")
        if each["digest"]:
            latest.pop((*whose, each["digest"]), None)
            latest[*whose, each["digest"]], last_work[whose] = (each, time), each["digest"]
        elif not following or following["lesson"] != each["lesson"] or following["account"] != each["account"]:
            latest.pop((*whose, last_work.get(whose, "")), None)  # A blank that nothing follows is an undo.
    yield from ((decision, time) for decision, time in latest.values() if time)
