"""Enter a download and its roster in the term: the accounts, the groups, and whose each hand-in is."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from wavegrade.lms import canvas, lms_called
from wavegrade.names import letters
from wavegrade.term.facts import Account, Decision, HandIn, TeamMember, Term, UngradedFile, UnusableFile
from wavegrade.times import format_time


class Intake(NamedTuple):
    """What one download has added to the term."""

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
    with_teams = _with_known_teams(term, roster, lessons if is_named else {each.lesson for each in earlier})
    members = {sender: members_of(sender, with_teams) for sender in sent}
    decided = remove_misassigned_work(term, sent, members, lessons)
    entered = enter_accounts(term, sent, members, roster, lessons)

    reader = _SenderReader(
        term=term,
        folder=folder,
        roster=roster,
        with_teams=with_teams,
        lessons=lessons,
        beside_mb=beside_mb,
        earlier={(each.account, each.origin, each.lesson): each for each in earlier},
        name_uses=Counter(letters(name_on_files(theirs)) for theirs in sent.values()),
    )
    for sender, theirs in sent.items():
        reader.read(sender, theirs, {member: entered[account_key(sender, member)] for member in members[sender]})

    meant = lessons if is_named else _newly_worked(term, reader.hand_ins, download) or lessons
    hand_ins = [replace(each, is_incidental=each.lesson not in meant) for each in reader.hand_ins]
    _enter_class(term, entered, roster, lessons, is_correction=bool(earlier))
    _enter_teams(term, entered, roster, meant)
    term.add_hand_ins(hand_ins, download, lessons)
    _move_decisions(term, decided, hand_ins)
    accounts = {account.id for account in entered.values() if not account.is_test}
    return Intake(hand_ins, reader.ungraded(files), accounts)


@dataclass
class _SenderReader:
    """Turns each sender's files into hand-ins, and notes whose the other files are."""

    term: Term
    folder: ResultsFolder
    roster: Mapping[str, RosterEntry]
    with_teams: Mapping[str, RosterEntry]
    """The roster, with the groups that earlier runs knew."""
    lessons: Collection[LessonKey]
    beside_mb: float
    earlier: Mapping[tuple[str, str, LessonKey], HandIn]
    """What an earlier run read from this very download, by account, origin and lesson."""
    name_uses: Mapping[str, int]
    hand_ins: list[HandIn] = field(default_factory=list)
    account_of: dict[DownloadedFile, str] = field(default_factory=dict)
    unclaimed: dict[DownloadedFile, list[LessonKey]] = field(default_factory=dict)
    """For a file whose owner is unknown, the lessons on which it may be work."""

    def read(self, sender: Sender, files: list[DownloadedFile], accounts: Mapping[str, Account]) -> None:
        """Give the sender's files to each of `accounts`, which are by the roster's ids."""
        if not accounts:
            _leave_ungraded(files, why_not_graded(sender, self.roster), look=True)
            self.unclaimed[files[0]] = list(self.lessons)
            return
        first = next(iter(accounts.values()))
        if first.is_test:
            _leave_ungraded(files, f"{lms_called(sender.lms).title}'s test student is not a student", look=False)
            return
        written = name_on_files(files)
        sent_as = _foreign_name(sender, written, first, self.with_teams, self.name_uses)
        found = [
            replace(each, sent_as=sent_as, may_be_group=_may_be_group(sender, written, first), run=self.term.runs)
            for each in make_hand_ins(files, self.lessons, self.beside_mb, self.folder.store)
        ]
        missing = sorted(set(self.lessons) - {each.lesson for each in found if each.worked})
        has_team = any(self.with_teams[id].team for id in accounts if id in self.with_teams)
        if sent_as and not found and not has_team:
            self.unclaimed[files[0]] = missing
        team = _team_entries(list(accounts), self.roster)
        for account in accounts.values():
            for each in found:
                before = self.earlier.get((account.id, each.origin, each.lesson), each)
                listed, doubts = _time_and_doubts(self.term, team, before)
                self.hand_ins.append(replace(each, account=account.id, listed=listed, doubts=doubts))
            account.learn(canvas.upload_key(each.upload) for each in found if each.upload)
            self.account_of |= dict.fromkeys(files, account.id)
            if missing:
                _store_unusable_files(self.term, self.folder, account.id, missing, files)

    def ungraded(self, files: Sequence[DownloadedFile]) -> list[UngradedFile]:
        """Return those of the download's files that were not graded."""
        found = []
        for file in files:
            lessons = self.unclaimed.get(file, [])
            if not file.owner:
                lessons = [match.lesson for match in file.matches if match.worked and match.lesson in self.lessons]
            if file.reason:
                student = self.account_of.get(file, "")
                found.append(UngradedFile(file.path, student, file.reason, file.look, tuple(lessons)))
        return found


def _leave_ungraded(files: Sequence[DownloadedFile], reason: str, look: bool) -> None:
    """Give each file the reason why it is not graded, and say whether the instructor should look at it."""
    for file in files:
        file.reason = reason
        file.look = look


def _move_decisions(term: Term, decisions: Sequence[Decision], hand_ins: Sequence[HandIn]) -> None:
    """Give the decisions of removed accounts to whoever has the same work now. Their own decisions outrank these."""
    owners = {(each.lesson, each.digest): each.account for each in hand_ins}
    term.decisions[:0] = [
        replace(each, account=owner) for each in decisions if (owner := owners.get((each.lesson, each.digest)))
    ]


def _may_be_group(sender: Sender, written: str, account: Account) -> bool:
    """Return True if `written`, the name that Canvas put on the sender's files, could be a group's and not the
    student's.
    """
    if sender.lms != canvas.CANVAS.key:
        return False
    if account.listed:
        return not canvas.is_sortable_name(written, account.name)
    return bool(account.on_roster) or written != account.name


def download_digest(name: str, files: Sequence[DownloadedFile]) -> str:
    """Return a digest of a download's name and files. One that a file browser leaves in a folder is not counted."""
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
    """Return when the roster says that `team` handed in, and the flags that it raises.

    Where the roster lacks a column, those of `before`, the same hand-in from an earlier run, are kept.
    """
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
    """Return True if the roster of any of these entries has this column, even a blank one."""
    return any(column in each.source.columns for each in team.values())


def _with_known_teams(
    term: Term, roster: Mapping[str, RosterEntry], lessons: Collection[LessonKey]
) -> Mapping[str, RosterEntry]:
    """Return the roster, with the term's known groups for `lessons` filled in where it has no team column."""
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
    """Return the lessons that this download is the first of the term to have any work on."""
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
    term: Term, folder: ResultsFolder, account: str, lessons: list[LessonKey], files: list[DownloadedFile]
) -> None:
    """Keep what came in place of a notebook, such as a PDF, for the instructor."""
    alone = not any(file.matches for file in files)
    for file in files:
        if file.look or (file.reason == UNMENTIONED and not file.path.endswith(".py")):
            stray = UnusableFile(
                account, lessons, file.path, folder.store(file.read()) if file.copy else "", file.reason
            )
            if stray not in [replace(each, run=0) for each in term.unusable_files if each.account == account]:
                term.unusable_files.append(replace(stray, run=term.runs if alone else 0))
