"""What is known of a term. Runs add to it and correct it, and grades are worked out from it afresh each time."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

from wavecheck.grading.notes import Note
from wavegrade.errors import Refusal
from wavegrade.folder import Folder

ID = " id"
"""A key of `Term.titles`. The `letters` of a name hold no space."""


class Shown(NamedTuple):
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
    grades: dict[str, Shown] = field(default_factory=dict)
    """What the LMS had for it, under the `letters` of each assignment's name."""

    def known_as(self, id: str) -> bool:
        """The settings and `settle` may name a person by an id, an e-mail address or a login."""
        return id == self.id or id.casefold() in (self.email or None, *self.keys)

    def learn(self, keys: Iterable[str]) -> None:
        self.keys = list(dict.fromkeys([*self.keys, *keys]))


@dataclass(frozen=True)
class HandIn:
    """One notebook, as one download had it. `file` and the values of `beside` are names for `Folder.kept`."""

    account: str
    lesson: str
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
    marks: dict[str, float] = field(default_factory=dict)
    extra: float = 0
    """The share of each cell's points, and the extra credit, that the student had been given by hand when it came."""
    run: int = 0
    """The run that first saw it. 0 is a folder of format 1."""
    download: str = ""
    """A digest of the whole download."""

    @property
    def key(self) -> str:
        """Its name among the term's results."""
        return json.dumps([self.account, self.lesson, self.file, self.beside], sort_keys=True)

    @property
    def upload_key(self) -> str:
        """Equal for the notebooks that were handed in at one moment."""
        if self.attempt:
            return f"upload {self.attempt}"
        return json.dumps([self.sent_as or self.account, self.download or self.lesson, str(self.stamp)])


@dataclass(frozen=True)
class Stray:
    """A file that is no notebook, from a student who had no work on `lessons`."""

    account: str
    lessons: list[str]
    origin: str
    file: str
    reason: str
    run: int = 0
    """The run that first saw it, if no work at all came with it."""


@dataclass(frozen=True)
class LessonTerms:
    """What a lesson was graded on."""

    lesson: str
    """The lesson with its points and tests, as a name for `Folder.kept`."""
    required: bool
    due: datetime | None = None
    late_penalty: float = 0
    extensions: dict[str, datetime] = field(default_factory=dict)
    homework: str = ""
    together: list[str] = field(default_factory=list)
    """All the lessons of that homework."""
    carried: dict[str, tuple[int, float]] | None = None
    """Format 1 kept no terms, only each student's days late and the share that they cost."""
    timezone: str = ""
    """The zone whose clock counts the days."""


@dataclass(frozen=True)
class Decision:
    """The instructor's word on one lesson of one student. A later one replaces it."""

    account: str
    lesson: str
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


class TimeSet(NamedTuple):
    """When the instructor says that an upload came. It holds for all of `lesson`'s homework."""

    upload: str
    lesson: str
    time: datetime


class Member(NamedTuple):
    """What a roster says of a student who is in a group."""

    team: str
    section: str = ""
    doubt: str = ""
    """Why this may not hold for the lesson."""


class Leftover(NamedTuple):
    """A file that was not graded."""

    path: str
    student: str
    reason: str
    look: bool
    lessons: Sequence[str] = ()
    """Those on which it may be work whose owner is unknown."""


class Side(NamedTuple):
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
    one: Side
    other: Side

    @property
    def pair(self) -> tuple[str, ...]:
        return tuple(sorted(self.one.students + self.other.students))


@dataclass
class Term:
    course: str = ""
    runs: int = 0
    accounts: dict[str, Account] = field(default_factory=dict)
    hand_ins: list[HandIn] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    terms: dict[str, list[LessonTerms]] = field(default_factory=dict)
    """For each lesson that has been graded. The last is in force."""
    decisions: list[Decision] = field(default_factory=list)
    times: list[TimeSet] = field(default_factory=list)
    teams: dict[str, dict[str, Member]] = field(default_factory=dict)
    """By lesson and account."""
    classes: dict[str, list[str]] = field(default_factory=dict)
    """For each lesson, the accounts that were due to do it."""
    titles: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each LMS, the header of each assignment's column under the `letters` of its name, and under ID of the ids."""
    results: dict[str, str] = field(default_factory=dict)
    """For a hand-in's key, the fingerprint of the run whose scores it has."""
    same_student: dict[str, str] = field(default_factory=dict)
    moodle: dict[str, int] = field(default_factory=dict)
    """The Moodle assignment that each lesson was handed in to."""
    timezone: str = ""
    leftovers: dict[str, list[Leftover]] = field(default_factory=dict)
    """By download."""
    remarks: list[str] = field(default_factory=list)
    """What the last run said of how it graded."""
    copies: list[Copy] | None = None
    """As the last run found them, in all the term's work. Only a run has the course's solutions to set aside."""

    def add_hand_ins(self, hand_ins: Sequence[HandIn], download: str, lessons: Collection[str]) -> None:
        """Reading the very same download again corrects what was read before: whose a file is, and its time."""
        earlier = [each for each in self.hand_ins if each.download == download and each.lesson in lessons]
        first = {(each.origin, each.lesson): each for each in earlier}
        self.hand_ins = [each for each in self.hand_ins if each.download != download or each.lesson not in lessons]
        for each in hand_ins:
            old = first.get((each.origin, each.lesson), each)
            self.hand_ins.append(replace(each, download=download, run=old.run, marks=old.marks, extra=old.extra))

    def add_leftovers(self, leftovers: Sequence[Leftover], name: str, lessons: Collection[str]) -> None:
        """Replace those of the download with this name. Work on other lessons that has no owner yet stays."""
        earlier = self.leftovers.get(name, ())
        self.leftovers[name] = [
            *leftovers,
            *(each for each in earlier if each.lessons and not {*each.lessons} & {*lessons}),
        ]

    def save(self, folder: Folder) -> None:
        """One rename, so a run either happened or did not."""
        folder.write(folder.term, _encoded(self), durable=True)

    @classmethod
    def load(cls, folder: Folder, upgrade: Callable[[dict[str, Any]], None] = lambda stored: None) -> Self:
        """Read the term. `upgrade` may change what is stored, as plain tables, before it is read."""
        if not folder.term.exists() and not folder.gradebook.exists():
            return cls()
        try:
            upgrade(stored := json.loads(folder.term.read_bytes(), object_hook=_decoded))
            term: Any = cls(**stored)
            term.accounts = {id: Account(**each) for id, each in term.accounts.items()}
            for account in term.accounts.values():
                account.grades = {name: Shown(*each) for name, each in account.grades.items()}
            term.times = [TimeSet(*each) for each in term.times]
            term.teams = {key: {id: Member(*each) for id, each in ids.items()} for key, ids in term.teams.items()}
            term.hand_ins = [HandIn(**each | {"notes": [Note(*n) for n in each["notes"]]}) for each in term.hand_ins]
            term.strays = [Stray(**each) for each in term.strays]
            term.terms = {key: [LessonTerms(**each) for each in history] for key, history in term.terms.items()}
            term.decisions = [Decision(**each) for each in term.decisions]
            term.leftovers = {key: [Leftover(*each) for each in files] for key, files in term.leftovers.items()}
            term.copies = term.copies and [
                Copy._make([*each[:-2], *map(Side._make, each[-2:])]) for each in term.copies
            ]
        except (FileNotFoundError, ValueError, TypeError, KeyError) as error:
            raise Refusal(
                f"{folder.term} is missing or damaged ({error}), and holds the term's hand-ins. Restore a copy of the "
                "folder, or grade each download again into a new one."
            ) from error
        return term


def _encoded(fact: Any) -> str:
    return json.dumps(asdict(fact), default=lambda moment: {"//time": moment.isoformat()})


def _decoded(table: dict[str, Any]) -> Any:
    """No id and no file's name starts with two slashes."""
    return datetime.fromisoformat(table["//time"]) if "//time" in table else table
