"""Blackboard Learn: "Assignment File Download", and the Grade Center's "Work Offline" table."""

import os
import re
from collections.abc import Collection, Iterator

from wavegrade.lms.system import ImportTable, Line, Lms, Owner
from wavegrade.names import team_label

# ASSIGNMENT_USERNAME_attempt_TIME_file, and a receipt ASSIGNMENT_USERNAME_attempt_TIME.txt. A group's name stands in
# place of the username. The word "attempt" is in the course's language.
NAME = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_]+_(?P<day>\d{4}-\d\d-\d\d)-(?P<clock>\d\d-\d\d-\d\d)(?:_(?P<file>.+)|\.txt)"
)
SENDER = re.compile(r"[^:\n]+: (?P<name>.+) \((?P<student>[^\s()]+)\)")
"""The first line of a receipt, such as `Name: Student One (aone)`."""


def _read_names(names: Collection[str], known: Collection[str]) -> dict[str, Owner]:
    """Return the owner of each of `names` that is Blackboard's."""
    matches = {name: match for name in names if (match := NAME.fullmatch(name))}
    labels = {team_label(each) for each in known}
    sure = {match["head"]: _sure_username(match["head"], labels) for match in matches.values()}
    assignments = {head.removesuffix(username) for head, username in sure.items() if username}
    shared = os.path.commonprefix(list(sure)).rpartition("_")[0] + "_"  # noqa: RUF071
    found = {}
    for name, match in matches.items():
        head, doubt = match["head"], ""
        student = sure[head] or next((head.removeprefix(each) for each in assignments if head.startswith(each)), "")
        if not student:
            student = head.removeprefix(shared) if head.startswith(shared) else head.rpartition("_")[2]
            doubt = f"nothing says where the username starts in {head}; a --roster would tell"
        stated = f"{match['day']} {match['clock'].replace('-', ':')}"
        found[name] = Owner("blackboard", student, (match["file"] or name,), group=student, stated=stated, doubt=doubt)
    return found


def _sure_username(head: str, known: Collection[str]) -> str:
    """Return the end of ASSIGNMENT_USERNAME, where both may hold underscores, or "" if nothing says where it starts."""
    endings = [head[underscore.end() :] for underscore in re.finditer("_(?=.)", head)]
    return next((ending for ending in endings if team_label(ending) in known or len(endings) == 1), "")


def _read_receipt(name: str, data: bytes) -> Owner | None:
    """Return the sender that a receipt names, or None for a file that is no receipt."""
    if not (match := NAME.fullmatch(name)) or match["file"]:
        return None
    sender = SENDER.match(data[:500].decode(errors="replace"))
    if sender and match["head"].endswith(f"_{sender['student']}"):
        return Owner("blackboard", sender["student"], (name,), sender["name"])
    return Owner("blackboard", "", (name,))


def _table(grades: ImportTable) -> Iterator[Line]:
    """Yield the import file's lines. Blackboard finds a column by its header's last number, or makes a new one."""
    yield ["Username", grades.title or grades.name]
    yield from ((entry.id, entry.total) for entry in grades.entries)


BLACKBOARD = Lms(
    key="blackboard",
    title="Blackboard",
    read_names=_read_names,
    read_receipt=_read_receipt,
    ids_are_logins=True,
    id_titles=("username",),
    telltale_titles=("lastaccess", "availability"),
    grade_title=r"(?P<name>.+?) \[Total Pts: [^\]]*\] ?\|\d+",
    ungraded="-*|Needs (Grading|Marking).*|In Progress.*",
    awaiting="Needs (Grading|Marking).*",
    excused="Exempt(ed)?",
    table=_table,
)
