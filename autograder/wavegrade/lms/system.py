"""What must be known of an LMS to read its downloads and class lists, and to write its import file."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

ANONYMOUS = "anonymous"
"""Stands for the LMS of an id that was made up for anonymous marking, and cannot be imported."""

EXTENDED = "the LMS shows an extension, which counts only if it is under `extensions` too"
"""A flag from `Lms.statuses` that matters only where the work would otherwise be late."""

Line = Sequence[str | float | None]


@dataclass(frozen=True)
class Owner:
    """What a downloaded file's path says: whose the file is, and how and when it came."""

    lms: str
    """Empty for a plain folder and for nbgrader's exchange."""
    student: str
    inner: tuple[str, ...]
    """The file's path within the student's own submission, with no prefix of the LMS's."""
    name: str = ""
    group: str = ""
    """The part of the path that is a group's name, if a group sent it."""
    stated: str = ""
    """The hand-in time, as the path gives it."""
    upload: int = 0
    """Canvas's number for the file. It grows with each file that is uploaded."""
    late: bool = False
    doubt: str = ""


class ImportLine(NamedTuple):
    """One student's line in an import file."""

    id: str
    is_own_id: bool
    """The id is one that this LMS gave."""
    name: str
    email: str
    total: float
    written: str
    """When this total was first written."""


class ImportTable(NamedTuple):
    """The finished grades of one homework. `title` and `id_title` are headers of the LMS's own export, if known."""

    name: str
    title: str
    id_title: str
    most: float
    entries: Sequence[ImportLine]


class FeedbackFile(NamedTuple):
    """One student's or group's file in a zip of feedback."""

    name: str
    id: str
    """The student's or the group's, by which the LMS finds whose it is."""
    pack: Callable[[bytes], bytes] = bytes
    """Turns a page into the file's content."""


@dataclass(frozen=True, eq=False)
class Lms:
    """One learning management system. Titles of columns are in lower case, with only their letters and digits."""

    key: str
    title: str

    # Its downloads
    read_names: Callable[[Collection[str], Collection[str]], dict[str, Owner]] = lambda names, known: {}
    """Takes the names of files and folders, and the ids that are known already. Returns those that are its own."""
    has_distinct_names: bool = True
    """False if only a name's place in the download tells it from a name that a student chose."""
    read_receipt: Callable[[str, bytes], Owner | None] = lambda name, data: None
    """Recognises a file that the LMS added itself, and returns what it says of the sender."""
    ids_are_logins: bool = False
    renumbers: bool = False
    """It gives each person a new id in each assignment, and has a class list for each assignment."""
    lists_its_ids: bool = True
    """False if its class list lacks the ids of its downloads, so that only names can join the two."""
    test_students: Collection[str] = ()
    """The names of the account with which an instructor sees the course as a student does."""

    # Its class list
    id_titles: Sequence[str] = ()
    """The first that is there holds the ids."""
    telltale_titles: Collection[str] = ()
    """If there are any, a table needs one of them to be this LMS's."""
    id_prefix: str = ""
    has_lines_with_no_id: bool = False
    grade_title: str = ""
    """A pattern for the header of a column of grades, as it is written. Its group `name` is the assignment's."""
    ungraded: str = "-?"
    awaiting: str = ""
    excused: str = ""
    """Patterns for a cell of such a column: with no grade, with none though work has come, and excused."""
    statuses: Mapping[str, str] = field(default_factory=dict)
    """For a pattern in a Status column, the flag that it raises."""

    # Its import file
    table: Callable[[ImportTable], Iterable[Line]] = lambda grades: ()
    is_default: bool = False
    """Its file is written even if no student came from it."""
    skips_extra_credit: bool = False
    grades_whole_groups: bool = False
    """Unless it is told otherwise, it gives each line's grade to that student's whole group."""

    # Its zip of feedback, if it takes one
    feedback_file: Callable[[Sequence[str], str], FeedbackFile | None] | None = None
    """Takes the parts of a downloaded file's path, and its sender's id. Returns the file to send back, or None."""
