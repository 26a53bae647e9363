"""Enter a download and its roster in the term: the accounts, the groups, and whose each hand-in is."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.folder import ResultsFolder
from wavegrade.intake.accounts import account_key, enter_accounts, remove_misassigned_work
from wavegrade.intake.download import DownloadedFile
from wavegrade.intake.hand_ins import UNMENTIONED, make_hand_ins
from wavegrade.intake.roster import RosterEntry
from wavegrade.intake.senders import (
    Sender,
    files_by_sender,
    group_members,
    is_other_name,
    members_of,
    name_on_files,
    require_own_roster,
    team_members,
    why_not_graded,
)
from wavegrade.lms import lms_called
from wavegrade.names import letters
from wavegrade.term.facts import Account, HandIn, TeamMember, Term, UngradedFile, UnusableFile
from wavegrade.times import format_time


class Intake(NamedTuple):
    hand_ins: list[HandIn]
    ungraded_files: list[UngradedFile]
    accounts: set[str]


def enrol(
    term: Term,
    folder: ResultsFolder,
    files: Sequence[DownloadedFile],
    roster: Mapping[str, RosterEntry],
    lessons: Collection[LessonKey],
    beside_mb: float,
    name: str = "",
    is_named: bool = True,
) -> Intake:
    """Add the hand-ins of `lessons` to the term.

    `name` is the download's: under another name, the same files are a hand-in of their own. `is_named` is False if
    neither --only nor a homework says which of the lessons the download is for.
    """
    sent = files_by_sender(files)
    require_own_roster(sent, roster)
    download = download_digest(name, files)
    earlier = [each for each in term.hand_ins if each.download == download and each.lesson in lessons]
    stated = {(each.account, each.origin, each.lesson): each for each in earlier}
    with_teams = _with_known_teams(term, roster, lessons if is_named else {each.lesson for each in earlier})
    members = {sender: members_of(sender, with_teams) for sender in sent}
    decided = remove_misassigned_work(term, sent, members, lessons)
    entered = enter_accounts(term, sent, members, roster, lessons)
    uses = Counter(letters(name_on_files(theirs)) for theirs in sent.values())

    hand_ins, whose, unclaimed = [], dict[DownloadedFile, str](), dict[DownloadedFile, list[LessonKey]]()
    for sender, theirs in sent.items():
        if not members[sender]:
            for file in theirs:
                file.look, file.reason = True, why_not_graded(sender, roster)
            unclaimed[theirs[0]] = list(lessons)
            continue
        accounts = [entered[account_key(sender, member)] for member in members[sender]]
        if accounts[0].is_test:
            for file in theirs:
                file.look, file.reason = False, f"{lms_called(sender.lms).title}'s test student is not a student"
            continue
        collected = make_hand_ins(theirs, lessons, beside_mb, folder.store)
        sent_as = _foreign_name(sender, name_on_files(theirs), accounts[0], with_teams, uses)
        missing = sorted(set(lessons) - {each.lesson for each in collected if each.worked})
        if sent_as and not collected and not any(with_teams[id].team for id in members[sender] if id in with_teams):
            unclaimed[theirs[0]] = missing
        team = _team_entries(members[sender], roster)
        for account in accounts:
            for each in collected:
                before = stated.get((account.id, each.origin, each.lesson), each)
                listed, doubts = _time_and_doubts(term, team, before)
                hand_ins.append(
                    replace(each, account=account.id, listed=listed, doubts=doubts, sent_as=sent_as, run=term.runs)
                )
            # An upload keeps its number when an anonymous id gives way to the real one.
            account.learn(f"upload {each.upload}" for each in collected if each.upload)
            whose |= dict.fromkeys(theirs, account.id)
            if missing:
                _store_unusable_files(
                    term, folder, account.id, missing, theirs, alone=not any(file.matches for file in theirs)
                )

    meant = lessons if is_named else _newly_worked(term, hand_ins, download) or lessons
    hand_ins = [replace(each, is_incidental=each.lesson not in meant) for each in hand_ins]
    _enter_class(term, entered, roster, lessons, is_correction=bool(earlier))
    _enter_teams(term, entered, roster, meant)
    term.add_hand_ins(hand_ins, download, lessons)
    owners = {(each.lesson, each.digest): each.account for each in hand_ins}
    term.decisions[:0] = [
        replace(each, account=owner) for each in decided if (owner := owners.get((each.lesson, each.digest)))
    ]
    for file in (file for file in files if not file.owner):
        unclaimed[file] = [match.lesson for match in file.matches if match.worked and match.lesson in lessons]
    leftovers = [
        UngradedFile(file.path, whose.get(file, ""), file.reason, file.look, tuple(unclaimed.get(file, ())))
        for file in files
        if file.reason
    ]
    return Intake(hand_ins, leftovers, {account.id for account in entered.values() if not account.is_test})


def download_digest(name: str, files: Sequence[DownloadedFile]) -> str:
    """Without the files that were not read: one that a file browser leaves in a folder makes it no other download."""
    read = [(file.parts, file.modified, file.digest) for file in files if file.digest]
    return hashlib.sha256(repr((name, read)).encode()).hexdigest()


def _foreign_name(
    sender: Sender, written: str, account: Account, roster: Mapping[str, RosterEntry], uses: Mapping[str, int]
) -> str:
    """Return the name on the sender's files if it is not the student's own. No two senders get the same one."""
    if group_members(sender, roster):
        return sender.group if sender.id else ""
    listed = roster.get(sender.id)
    # Canvas has one form of each name, on its files and in its own export, which always has sections.
    exactly = bool(listed and listed.lms == sender.lms and "section" in listed.source.columns)
    if not is_other_name(written, account.name if account.listed else "", exactly):
        return ""
    return written if uses[letters(written)] == 1 else f"{written}_{sender.id}"


def _team_entries(members: Sequence[str], roster: Mapping[str, RosterEntry]) -> dict[str, RosterEntry]:
    """Return the roster's lines of these members. For a lone sender with no time there, return their whole team's."""
    team = {id: roster[id] for id in members if id in roster}
    own = team.get(members[0]) if len(members) == 1 else None
    if own and own.team and not own.handed_in and "time" in own.source.columns:
        return {id: roster[id] for id in team_members(own.team, roster)}
    return team


def _time_and_doubts(term: Term, team: Mapping[str, RosterEntry], before: HandIn) -> tuple[datetime | None, list[str]]:
    """Return a hand-in's time and flags by the roster. `before` has what was read for it in an earlier run."""
    statuses = sorted({text for listed in team.values() for text in listed.doubts})
    doubts = statuses if _has_column(team, "status") else before.doubts
    if not _has_column(team, "time"):
        return before.listed, doubts
    time = max(filter(None, (each.handed_in for each in team.values())), default=None)
    if time and before.listed and time > before.listed and any(each.source.has_lms_times for each in team.values()):
        is_same_zone = term.lesson_settings[before.lesson][-1].timezone == term.timezone
        if is_same_zone:
            text = f"the worksheet has a later upload, of {format_time(time, term.timezone)}: download the work again"
            return before.listed, [*statuses, text]
    return time, doubts


def _has_column(team: Mapping[str, RosterEntry], column: str) -> bool:
    """The roster has a place for this, even a blank one."""
    return any(column in each.source.columns for each in team.values())


def _with_known_teams(
    term: Term, roster: Mapping[str, RosterEntry], lessons: Collection[LessonKey]
) -> Mapping[str, RosterEntry]:
    """Return the roster, with each member still in their group of `lessons` unless it has a `team` for them."""
    known = dict(roster)
    for lesson in lessons:
        for id, member in term.teams.get(lesson, {}).items():
            if not (account := term.accounts.get(id)):
                continue
            listed = roster.get(account.number) or RosterEntry(account.name, account.lms, None)
            if "team" not in listed.source.columns:
                known[account.number] = replace(listed, team=member.team)
    return known


def _newly_worked(term: Term, hand_ins: Sequence[HandIn], download: str) -> set[LessonKey]:
    """Return the lessons on which this download brings, or brought, the first work."""
    first = {each.lesson: each.download for each in sorted(term.hand_ins, key=lambda each: -each.run) if each.worked}
    return {each.lesson for each in hand_ins if each.worked and first.get(each.lesson, download) == download}


def _enter_class(
    term: Term,
    entered: Mapping[tuple[str, str], Account],
    roster: Mapping[str, RosterEntry],
    lessons: Collection[LessonKey],
    is_correction: bool,
) -> None:
    """Record who was due to do `lessons`: those on the roster, or with no roster all who are known.

    A roster adds to those of earlier downloads, as another section's does, and replaces that of its own download.
    """
    if is_correction and not roster:
        return
    ids = [account.id for account in entered.values()] if roster else list(term.accounts)
    for lesson in lessons:
        kept = () if is_correction else term.classes.get(lesson, ())
        term.classes[lesson] = list(dict.fromkeys([*kept, *ids]))


def _enter_teams(
    term: Term,
    entered: Mapping[tuple[str, str], Account],
    roster: Mapping[str, RosterEntry],
    lessons: Collection[LessonKey],
) -> None:
    """Put the roster's groups in force for `lessons` alone. A blank takes a student out of their group."""
    for (_, id), account in entered.items():
        if (listed := roster.get(id)) and "team" in listed.source.columns:
            for lesson in lessons:
                teams = term.teams.setdefault(lesson, {})
                teams.pop(account.id, None)
                if listed.team:
                    teams[account.id] = TeamMember(listed.team, listed.section)


def _store_unusable_files(
    term: Term, folder: ResultsFolder, account: str, lessons: list[LessonKey], files: list[DownloadedFile], alone: bool
) -> None:
    """Keep what came in place of a notebook, such as a PDF, for the instructor. `alone` if no notebook came with it."""
    for file in files:
        if file.look or (file.reason == UNMENTIONED and not file.path.endswith(".py")):
            stray = UnusableFile(
                account, lessons, file.path, folder.store(file.read()) if file.copy else "", file.reason
            )
            if stray not in [replace(each, run=0) for each in term.unusable_files if each.account == account]:
                term.unusable_files.append(replace(stray, run=term.runs if alone else 0))
