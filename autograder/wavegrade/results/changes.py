"""Remember what was last written out, and tell which grades differ from that, and why."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from cattrs.gen import make_dict_unstructure_fn, override

from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.roles import answer_of
from wavegrade.folder import ResultsFolder, read_json
from wavegrade.results.spreadsheet import format_number
from wavegrade.serialising import converter, from_stored, to_json
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import CellScore, Row

Summary = dict[str, Any]


class Change(NamedTuple):
    """One grade that has changed: a line of changes.csv."""

    when: str
    student: str
    notebook: str
    before: str
    after: str
    why: str

    def describe(self, index: TermIndex) -> str:
        """Return the change as a line to print."""
        student = index.student_of.get(self.student)
        who = student.label if student and student.id == self.student else self.student
        return f"{who}, {self.notebook}: {self.before} -> {self.after}, because {self.why}"


@dataclass
class Written:
    """What the import files have held, by column and student's id."""

    totals: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """Each that may be in the LMS, the oldest first."""
    since: dict[str, dict[str, str]] = field(default_factory=dict)
    """When each line that is in a file now was first written."""

    def has(self, column: str, ids: Sequence[str], grade: float) -> bool:
        """Return True if we once wrote `grade` in this column for any of these ids, and forget the grades before it.

        Once an LMS shows it, an older one there would be someone's edit.
        """
        for id in ids:
            if grade in (totals := self.totals.get(column, {}).get(id, [])):
                del totals[: totals.index(grade)]
                return True
        return False

    def add(self, column: str, totals: Mapping[str, float]) -> None:
        """Record that the column's files now hold these totals, which are by student's id."""
        now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        before = self.since.get(column, {})
        since = self.since[column] = {}
        for id, total in totals.items():
            history = self.totals.setdefault(column, {}).setdefault(id, [])
            if history[-1:] == [total]:
                since[id] = before.get(id, now)
            else:
                since[id] = now
                history.append(total)


class WrittenZip(NamedTuple):
    """What a homework's zip of feedback was last made from, and what was said of it."""

    digest: str
    has_pages: bool
    remarks: list[str]


@dataclass
class Published:
    """What was last written out. It is saved after the files, so a run that is killed tells its changes again."""

    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The Summary of each row, by student's id and lesson."""
    changes: list[Change] = field(default_factory=list)
    lms_files: list[str] = field(default_factory=list)
    written: Written = field(default_factory=Written)
    zips: dict[str, WrittenZip] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: ResultsFolder) -> Self:
        """Read what was last written out. In a new folder, nothing was."""
        stored = read_json(folder.state / "published.json") or {}
        stored.pop("term", None)  # Only format 2 has it.
        return from_stored(stored, cls)

    def save(self, folder: ResultsFolder) -> None:
        """Write the record to its folder."""
        folder.write(folder.state / "published.json", to_json(self), durable=True)

    def update(self, rows_of: Mapping[str, Sequence[Row]], index: TermIndex) -> list[Change]:
        """Take in the rows of the students with these ids, and return each grade of theirs that has changed."""
        when = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        changes = []
        for student, rows in rows_of.items():
            now: dict[str, Summary] = {row.lesson.key: _summary(row) for row in rows}
            for key, old in self.rows.pop(student, {}).items():
                lesson = LessonKey(key).name
                if not (new := now.get(key)):
                    changes.append(Change(when, student, lesson, old["score"], "no row", _why_gone(student, index)))
                elif new["score"] != old["score"]:
                    why = "; ".join(_reasons(old, new)) or "it was marked since the last run"
                    changes.append(Change(when, student, lesson, old["score"], new["score"], why))
            if now:
                self.rows[student] = now
        self.changes += changes
        return changes


_AS_IT_IS = override(unstruct_hook=lambda plain: plain)
converter.register_unstructure_hook(Published, make_dict_unstructure_fn(Published, converter, rows=_AS_IT_IS))


def out_of(score: float | None, most: float) -> str:
    """Return a score as text, such as "4 of 6"."""
    return f"{'no score' if score is None else format_number(score)} of {format_number(most)}"


def _why_gone(id: str, index: TermIndex) -> str:
    """Return why the student with this id no longer has a row."""
    if (other := index.student_of.get(id)) and other.id != id:
        return f"this is the same person as {other.id}"
    account = index.term.accounts.get(id)
    return "this is the LMS's test student" if account and account.is_test else "it is not due"


def _summary(row: Row) -> Summary:
    """Return all that a row's score depends on, in the form that is stored."""
    hand_in = row.counted and row.counted.hand_in
    return {
        "score": out_of(row.score, row.max_score),
        "failed": row.score is None,
        "work": hand_in and hand_in.digest,
        "origin": hand_in and hand_in.origin,
        **_summary_of_cells(*row.parts),
        "chosen": [note.text for note in row.work.notes],
        "group": row.work.group and (row.work.group.doubt or row.work.group.name),
        "disputed": row.work.is_disputed,
        "time": row.time and row.time.isoformat(),
        "time_set": bool(row.counted and row.counted.is_time_set),
        "days": row.days_late,
        "due": row.due and _in_utc(row.due),
        "penalty": row.settings.late_penalty,
        "set": row.decision.score if row.decision else None,
    }


@functools.lru_cache(maxsize=4096)
def _summary_of_cells(*parts: CellScore) -> Summary:
    """Return what a summary holds of a row's cells. Many rows have the same."""
    return {
        "points": {answer_of(part.name): format_number(part.points) for part in parts},
        "tests": {answer_of(part.name): format_number(part.score) for part in parts if not part.by_hand},
        "marks": {answer_of(part.name): format_number(part.score) for part in parts if part.by_hand},
        "extra": format_number(sum(part.extra for part in parts)),
    }


@functools.lru_cache(maxsize=4096)
def _in_utc(due: datetime) -> str:
    """Return a due date as a summary has it. Many rows have the same."""
    return due.astimezone(UTC).isoformat()


def _reasons(old: Summary, new: Summary) -> Iterator[str]:
    """Yield each difference between two summaries of a row that may have changed its score."""
    if "work" not in old:  # Format 1 kept only the score.
        return
    differs = {key for key in new if old.get(key) != new[key]}
    if "set" in differs:
        yield "the instructor set the score" if new["set"] is not None else "the score that was set was taken back"
    if "work" in differs:
        yield f"{new['origin']} now counts" if new["work"] else "the work is another student's"
        yield from new["chosen"]
        if new["disputed"]:
            yield new["group"]
    if "failed" in differs:
        yield "it has no score until `wavegrade grade` has run it" if new["failed"] else "the grader has now run it"
    for name in {**old["points"], **new["points"]}:
        before, after = (each["points"].get(name) for each in (old, new))
        mark, earlier = new["marks"].get(name), old["marks"].get(name)
        if before != after:
            kept = f", and its mark keeps its share ({earlier} became {mark})" if mark and earlier else ""
            yield f"{name} is now worth {after or 0}, not {before or 0}{kept}"
        elif mark != earlier:
            yield f"{name} was marked {mark}" if mark else f"the mark for {name} was removed"
        elif old["tests"].get(name) != new["tests"].get(name) and not differs & {"work", "failed"}:
            yield f"the tests now give {name} {new['tests'][name]}, not {old['tests'][name]}"
    if "extra" in differs:
        yield f"its extra credit is now {new['extra']}"
    if "days" in differs:
        days = f"its days late are {new['days']}, not {old['days']}"
        yield days if "work" in differs else f"{_why_other_days(old, new, differs)}, so {days}"
    if "penalty" in differs and new["days"]:
        yield f"the late penalty is now {new['penalty']:g} a day, not {old['penalty']:g}"


def _why_other_days(old: Summary, new: Summary, differs: set[str]) -> str:
    """Return, as a phrase, why the days late changed between two summaries of a row whose work is the same."""
    if "due" in differs:
        return "its due date changed" if "time" in old or not new["group"] else "a member's extension is the group's"
    if "time" in old and "time" in differs:
        return "its hand-in time changed"
    if new["time_set"] and "time" not in old:  # Format 2 recorded no time here, and counted days in another way.
        return "a time that was set holds for its whole upload, and days are counted on the course's clock"
    return "a deadline covers its whole minute, and days are counted on the course's clock"
