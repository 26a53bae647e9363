"""Moodle: "Download all submissions", and the grading worksheet of mod/assign/feedback/offline."""

import re
from collections.abc import Collection, Iterator

from wavegrade.lms.system import EXTENDED, ImportTable, Line, Lms, Upload

# Full Name_PARTICIPANT_assignsubmission_file, as a folder or as the start of a file's name. A group has its own name
# and id there, and the default group no id.
NAME = re.compile(r"(?P<name>.*?)(_(?P<student>\d+))?_assignsubmission_[a-z]*_?(?P<file>.*)")


def _read_names(names: Collection[str], known: Collection[str]) -> dict[str, Upload]:
    return {
        name: Upload("moodle", match["student"] or "", match["file"], match["name"], group=match["name"])
        for name in names
        if "_assignsubmission_" in name and (match := NAME.fullmatch(name))
    }


def _table(grades: ImportTable) -> Iterator[Line]:
    """Moodle skips a line that is older than the grade that it has, so a later edit there is safe."""
    has_emails = any(entry.email for entry in grades.entries)
    width = 6 if has_emails else 5
    yield ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)", "Email address"][:width]
    for entry in grades.entries:
        identifier = f"Participant {entry.id}" if entry.is_own_id else entry.id
        yield (identifier, entry.name, entry.total, grades.most, entry.written, entry.email)[:width]


MOODLE = Lms(
    key="moodle",
    title="Moodle",
    read_names=_read_names,
    renumbers=True,
    id_titles=("identifier",),
    grade_title="Grade(?P<name>)",
    statuses={
        r"\bDraft\b": "Moodle has it as a draft, which was never submitted",
        r"\bExtension granted\b": EXTENDED,
    },
    table=_table,
    is_default=True,
    skips_extra_credit=True,
)
