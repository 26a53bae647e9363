"""Moodle: "Download all submissions", and the grading worksheet of mod/assign/feedback/offline."""

import re
from collections.abc import Collection, Iterator, Sequence

from wavegrade.lms.system import EXTENDED, FeedbackFile, ImportTable, Line, Lms, Owner
from wavegrade.names import folder_name

# Full Name_PARTICIPANT_assignsubmission_file, as a folder or as the start of a file's name. A group has its own name
# and id there, and the default group no id.
NAME = re.compile(r"(?P<name>.*?)(_(?P<student>\d+))?_assignsubmission_[a-z]*_?(?P<file>.*)")


def _read_names(names: Collection[str], known: Collection[str]) -> dict[str, Owner]:
    """Return the owner of each of `names` that is Moodle's."""
    return {
        name: Owner("moodle", match["student"] or "", (match["file"],), match["name"], group=match["name"])
        for name in names
        if "_assignsubmission_" in name and (match := NAME.fullmatch(name))
    }


def _table(grades: ImportTable) -> Iterator[Line]:
    """Yield the import file's lines. Moodle skips one that is older than the grade that it has, so a later edit is
    safe.
    """
    has_emails = any(entry.email for entry in grades.entries)
    width = 6 if has_emails else 5
    yield ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)", "Email address"][:width]
    for entry in grades.entries:
        identifier = f"Participant {entry.id}" if entry.is_own_id else entry.id
        yield (identifier, entry.name, entry.total, grades.most, entry.written, entry.email)[:width]


def _feedback_file(path: Sequence[str], sender: str) -> FeedbackFile | None:
    """Return the file for "Upload multiple feedback files in a zip" (mod/assign/feedback/file/importziplib.php).

    Moodle takes what follows a folder's first underscore for a participant's number, or in a group assignment for a
    group's id. So the folder gets the id that the download's had.
    """
    owner = next(iter(_read_names(path, ()).values()), None)
    if not owner or not owner.student:
        return None
    name = folder_name(owner.name).replace("_", " ")
    return FeedbackFile(f"{name}_{owner.student}_assignsubmission_file_/feedback.html", owner.student)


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
    feedback_file=_feedback_file,
    is_default=True,
    skips_extra_credit=True,
)
