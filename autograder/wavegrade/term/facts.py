"""What is known of a term. Runs add to it and correct it, and grades are worked out from it afresh each time."""

import functools
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.lms import canvas
from wavegrade.serialising import DAMAGED, converter, from_stored, parse_json, to_json

ID_TITLE = " id"
"""A key of `Term.titles`. The `letters` of a name hold no space."""
_as_json = json.JSONEncoder(sort_keys=True).encode


class LmsGrade(NamedTuple):
    """One cell of an LMS's gradebook, as a roster showed it."""

    lms: str
    text: str
    saved: float
    """When that roster was saved. An older one does not replace it."""


@dataclass(eq=False)
class Account:
    """One id under which a person has appeared. Moodle gives a person a new one in each assignment."""

    id: str
    lms: str
    number: str
    """The id as the LMS has it. `id` differs only if someone else had that already."""
    name: str = ""
    names: list[str] = field(default_factory=list)
    """Every spelling of the name so far."""
    listed: bool = False
    former_name: str = ""
    """What an earlier roster called the holder of this id, if that seems to be someone else."""
    email: str = ""
    keys: list[str] = field(default_factory=list)
    """What else the person is known by: a login, or a file that they uploaded."""
    assignment: int = 0
    """Counts Moodle's assignments in the order that they were met."""
    may_be_namesake: bool = False
    on_roster: bool | None = None
    """None until it has come in a run that had a roster."""
    is_test: bool = False
    """It is the LMS's test student, who gets no grades."""
    announced: list[str] = field(default_factory=list)
    """The lessons for which the roster shows a hand-in or an extension."""
    grades: dict[str, LmsGrade] = field(default_factory=dict)
    """What the LMS had for it, under the `letters` of each assignment's name."""

    def known_as(self, id: str) -> bool:
        """Return True if this is the account's id, e-mail address or login."""
        return id == self.id or id.casefold() in (self.email or None, *self.keys)

    def learn(self, keys: Iterable[str]) -> None:
        """Add these ids, e-mail addresses, logins or upload keys to those that identify the account."""
        self.keys = list(dict.fromkeys([*self.keys, *keys]))


@dataclass  # Never changed, but a frozen one is slow to make, and each command makes all the term's.
class HandIn:
    """One notebook, as one download had it. `file` and the values of `beside` name stored files."""

    account: str
    lesson: LessonKey
    origin: str
    file: str
    beside: dict[str, str]
    digest: str
    """Equal for the same work: the same text in the cells, and in the files that they mention."""
    strength: int
    worked: bool
    aside: bool
    """An autosave, a copy in previous/, or another lesson's notebook that also holds one of these answers."""
    notes: list[Note]
    stamp: datetime | None = None
    """The time in its path or its timestamp.txt."""
    listed: datetime | None = None
    """The time on the roster."""
    doubts: list[str] = field(default_factory=list)
    """The flags that its status on the roster raises."""
    upload: int = 0
    """Canvas's number for the file."""
    attempt: int = 0
    """The highest such number among the files that were handed in with it."""
    late: bool = False
    """Canvas says so."""
    modified: float = 0
    rank: list[int] = field(default_factory=list)
    is_incidental: bool = False
    """It came with the first work on other lessons, in a run that named no homework."""
    sent_as: str = ""
    """The name that it came under, if that is not the student's own."""
    may_be_group: bool = False
    """That name could be the student's own, and could be that of a group named after them."""
    marks: dict[str, float] = field(default_factory=dict)
    extra: float = 0
    """The share of each cell's points, and the extra credit, that the student had been given by hand when it came."""
    run: int = 0
    """The run that first saw it. 0 is a folder of format 1."""
    download: str = ""
    """A digest of the whole download."""

    @functools.cached_property
    def key(self) -> str:
        """The key under which the term keeps this notebook's result: its account, lesson and files."""
        beside = _as_json(self.beside) if self.beside else "{}"  # The encoder is slow to start on a list or a table.
        return f"[{_as_json(self.account)}, {_as_json(self.lesson)}, {_as_json(self.file)}, {beside}]"

    @property
    def upload_key(self) -> str:
        """A key that is the same for all the notebooks of one upload."""
        if self.attempt:
            return canvas.upload_key(self.attempt)
        return json.dumps([self.sent_as or self.account, self.download or self.lesson, str(self.stamp)])


@dataclass(frozen=True)
class UnusableFile:
    """A file that is no notebook, from a student who had no work on `lessons`."""

    account: str
    lessons: list[LessonKey]
    origin: str
    file: str
    reason: str
    run: int = 0
    """The run that first saw it, if no work at all came with it."""


@dataclass(frozen=True)
class LessonSettings:
    """What a lesson was graded on."""

    lesson: str
    """The lesson with its points and tests, as a name for `ResultsFolder.read_stored`."""
    required: bool
    due: datetime | None = None
    late_penalty: float = 0
    extensions: dict[str, datetime] = field(default_factory=dict)
    homework: str = ""
    together: list[LessonKey] = field(default_factory=list)
    """All the lessons of that homework."""
    carried: dict[str, tuple[int, float]] | None = None
    """Format 1 kept no settings, only each student's days late and the share that they cost."""
    timezone: str = ""
    """The zone whose clock counts the days."""


@dataclass(frozen=True)
class Decision:
    """The instructor's word on one lesson of one student. A later one replaces it."""

    account: str
    lesson: LessonKey
    digest: str
    """The work that they looked at."""
    settled: list[str]
    score: float | None = None
    out_of: float = 0
    comment: str = ""
    chosen: str = ""
    """The digest of the work that they chose to count."""
    latest: str = ""
    """That of the latest attempt at the time. The choice holds until another comes."""
    is_undone: bool = False
    """It only takes back the one before."""


class SetTime(NamedTuple):
    """When the instructor says that an upload came. It holds for all of `lesson`'s homework."""

    upload: str
    lesson: LessonKey
    time: datetime


class TeamMember(NamedTuple):
    """What a roster says of a student who is in a group."""

    team: str
    section: str = ""
    doubt: str = ""
    """Why this may not hold for the lesson."""


class UngradedFile(NamedTuple):
    """A file that was not graded."""

    path: str
    student: str
    reason: str
    look: bool
    lessons: tuple[str, ...] = ()
    """Those on which it may be work whose owner is unknown."""


class CopySide(NamedTuple):
    """One answer, and whose it is: a student's, or a group's."""

    students: list[str]
    text: str
    shared: list[list[int]]
    """The start and end of each stretch of the text that the other side has too."""


class Copy(NamedTuple):
    """Two answers to one task that share what is rare in the class."""

    lesson: str
    answer: str
    is_code: bool
    reason: str
    one: CopySide
    other: CopySide
    strength: float = 1
    """1 is enough to list the pair. Weaker answers list it only together."""
    is_replaced: bool = False
    """One of the two has since handed in another answer."""
    review: str = ""
    """When the instructor marked it as reviewed, and their comment."""

    @property
    def pair(self) -> tuple[str, ...]:
        """The ids of the students on both sides, in order."""
        return tuple(sorted(self.one.students + self.other.students))


@dataclass
class Term:
    """All that is known of one run of the course."""

    course: str = ""
    runs: int = 0
    accounts: dict[str, Account] = field(default_factory=dict)
    hand_ins: list[HandIn] = field(default_factory=list)
    unusable_files: list[UnusableFile] = field(default_factory=list)
    lesson_settings: dict[LessonKey, list[LessonSettings]] = field(default_factory=dict)
    """For each lesson that has been graded. The last is in force."""
    decisions: list[Decision] = field(default_factory=list)
    times: list[SetTime] = field(default_factory=list)
    teams: dict[str, dict[str, TeamMember]] = field(default_factory=dict)
    """By lesson and account."""
    classes: dict[str, list[str]] = field(default_factory=dict)
    """For each lesson, the accounts that were due to do it."""
    titles: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each LMS, the header of each assignment's column under the `letters` of its name, and under ID of the ids."""
    results: dict[str, str] = field(default_factory=dict)
    """For a hand-in's key, the fingerprint of the run whose scores it has."""
    same_student: dict[str, str] = field(default_factory=dict)
    moodle: dict[LessonKey, int] = field(default_factory=dict)
    """The Moodle assignment that each lesson was handed in to."""
    timezone: str = ""
    ungraded_files: dict[str, list[UngradedFile]] = field(default_factory=dict)
    """By download."""
    remarks: list[str] = field(default_factory=list)
    """What the last run said of how it graded."""
    copies: list[Copy] | None = None
    """All that runs have found, too weak to list or not. Only a run has the course's solutions to set aside."""
    searched: dict[LessonKey, str] = field(default_factory=dict)
    """For each lesson, a digest of the work in which copies were last looked for."""

    def add_hand_ins(self, hand_ins: Sequence[HandIn], download: str, lessons: Collection[LessonKey]) -> None:
        """Add a download's hand-ins. Reading the very same download again corrects whose each file is, and its time."""
        earlier = [each for each in self.hand_ins if each.download == download and each.lesson in lessons]
        first = {(each.origin, each.lesson): each for each in earlier}
        self.hand_ins = [each for each in self.hand_ins if each.download != download or each.lesson not in lessons]
        for each in hand_ins:
            old = first.get((each.origin, each.lesson), each)
            self.hand_ins.append(replace(each, download=download, run=old.run, marks=old.marks, extra=old.extra))

    def add_ungraded_files(self, leftovers: Sequence[UngradedFile], name: str, lessons: Collection[LessonKey]) -> None:
        """Replace those of the download with this name. Work on other lessons that has no owner yet stays."""
        earlier = self.ungraded_files.get(name, ())
        self.ungraded_files[name] = [
            *leftovers,
            *(each for each in earlier if each.lessons and not {*each.lessons} & {*lessons}),
        ]

    def save(self, folder: ResultsFolder) -> None:
        """Write the term to its folder. That is one rename, so a run either happened or did not."""
        folder.write(folder.term, to_json(self), durable=True)

    @classmethod
    def load(cls, folder: ResultsFolder, upgrade: Callable[[dict[str, Any]], None] = lambda stored: None) -> Self:
        """Read the term. `upgrade` may change what is stored, as plain tables, before it is read."""
        if not folder.term.exists() and not folder.gradebook.exists():
            return cls()
        try:
            stored = parse_json(folder.term.read_bytes())
            upgrade(stored)
            return from_stored(stored, cls)
        except (FileNotFoundError, *DAMAGED) as error:
            raise Refusal(
                f"{folder.term} is missing or damaged ({error}), and holds the term's hand-ins. Restore a copy of the "
                "folder, or grade each download again into a new one."
            ) from error


_STORED_NAMES: dict[str, Any] = {
    "lesson_settings": override(rename="terms"),
    "unusable_files": override(rename="strays"),
    "ungraded_files": override(rename="leftovers"),
    "times": override(omit_if_default=False),  # A term that lacks it is taken for one of format 2.
}
converter.register_structure_hook(Term, make_dict_structure_fn(Term, converter, **_STORED_NAMES))
converter.register_unstructure_hook(Term, make_dict_unstructure_fn(Term, converter, **_STORED_NAMES))
