"""Tell for whom the files under one name count: that student, or each member of the group that has that name."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from wavegrade.errors import Refusal
from wavegrade.intake.download import DownloadedFile
from wavegrade.intake.roster import RosterEntry
from wavegrade.lms import lms_called
from wavegrade.names import GROUP_WORD, is_name_of, letters, team_label, words

GROUP = re.compile(rf"(?i)(\w+ )?{GROUP_WORD}(?![^\W\d]).*")


class Sender(NamedTuple):
    """Whoever the paths name: a student, or perhaps a group."""

    lms: str
    id: str
    group: str
    """What the group is called, if it is one. A group may have a student's number as its id."""


def files_by_sender(files: Sequence[DownloadedFile]) -> dict[Sender, list[DownloadedFile]]:
    """Return the files that have an owner, by whom their paths name."""
    sent: dict[Sender, list[DownloadedFile]] = defaultdict(list)
    for file in files:
        if owner := file.owner:
            sent[Sender(owner.lms, owner.student, owner.group)].append(file)
    return sent


def name_on_files(files: Sequence[DownloadedFile]) -> str:
    """Return the name that the LMS gave to one sender's files."""
    return files[0].owner.name if files[0].owner else ""


def group_members(sender: Sender, roster: Mapping[str, RosterEntry]) -> list[str]:
    """Return the roster's ids of the group that the sender is, or [] if the roster has no group of that name."""
    if not sender.group or (sender.group == sender.id and sender.id in roster):
        return []
    return team_members(sender.group, roster)


def team_members(team: str, roster: Mapping[str, RosterEntry]) -> list[str]:
    """Return the roster's ids of those in this team, however each line spells it."""
    label = team_label(team)
    return [id for id, each in roster.items() if each.team and team_label(each.team) == label]


def members_of(sender: Sender, roster: Mapping[str, RosterEntry]) -> list[str]:
    """Return the ids of the students to credit with a sender's files, or [] for a group whose members are unknown."""
    if group := group_members(sender, roster):
        # Moodle puts all who have no group into one, and only one of them can have handed in.
        return group if sender.id or len(group) == 1 else []
    listed = roster.get(sender.id)
    if listed and lms_called(sender.lms).renumbers and listed.name:
        if letters(listed.name) in letters(sender.group):
            return [sender.id]
        if listed.lms == sender.lms and not words(listed.name) & words(sender.group):
            return []
    elif listed:
        return [sender.id]
    return [sender.id] if sender.id and not GROUP.fullmatch(sender.group) else []


def why_not_graded(sender: Sender, roster: Mapping[str, RosterEntry]) -> str:
    """Return why the files of a group with unknown members were not graded, and the fix."""
    other = f"participant {sender.id} is {roster[sender.id].name}, so " if sender.id in roster else ""
    if lms_called(sender.lms).renumbers:
        fix = "only this assignment's grading worksheet can name. Give that, with its Group column, as --roster"
    else:
        fix = "are unknown. Give each that name in a `team` column of the --roster"
    return f"not graded: {other}{sender.group} seems to be a group, whose members {fix}"


def is_other_name(written: str, listed_name: str, exactly: bool = False) -> bool:
    """Return True if `written`, the name on a student's files, is not their `listed_name` on the roster.

    With no listed name, return True only if it looks like a group's.
    """
    if not listed_name:
        return re.search(rf"\b{GROUP_WORD}|{GROUP_WORD}[\W_]*(\d|$)", written.casefold()) is not None
    return bool(written) and not any(is_name_of(part, listed_name, exactly) for part in written.split(" - "))


def match_by_name(sent: Mapping[Sender, list[DownloadedFile]], roster: Mapping[str, RosterEntry]) -> dict[Sender, str]:
    """Return the roster's id of each sender whom only a name can find there, unless two people have that name."""
    called: dict[frozenset[str], set[str]] = defaultdict(set)
    for id, listed in roster.items():
        for name in filter(None, [listed.name, id]):
            called[frozenset(words(name))].add(id)
    claims: dict[str, list[Sender]] = defaultdict(list)
    for sender, files in sent.items():
        if not lms_called(sender.lms).lists_its_ids and members_of(sender, roster) == [sender.id]:
            ids = {id for part in name_on_files(files).split(" - ") for id in called[frozenset(words(part))]}
            if len(ids) == 1 and sender.id not in roster:
                claims[ids.pop()].append(sender)
    return {senders[0]: id for id, senders in claims.items() if len({sender.id for sender in senders}) == 1}


def is_test_student(lms: str, name: str) -> bool:
    """Return True for the name of the account with which an instructor sees the course as a student does."""
    return letters(name) in lms_called(lms).test_students


def require_own_roster(sent: Collection[Sender], roster: Mapping[str, RosterEntry]) -> None:
    """Refuse the class list of another assignment, where the LMS gives each assignment its own ids."""
    senders = [sender for sender in sent if lms_called(sender.lms).renumbers]
    if not senders or not any(each.lms for each in roster.values()):
        return
    if not any(sender.id in roster or group_members(sender, roster) for sender in senders):
        raise Refusal(
            f"Nobody in this download, such as {senders[0].group} ({senders[0].id}), is on the roster. "
            f"{lms_called(senders[0].lms).title} numbers participants afresh in each assignment: give the grading "
            "worksheet of the same assignment."
        )
