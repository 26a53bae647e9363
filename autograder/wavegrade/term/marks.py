"""What people have given for a notebook's cells: the marks that count, and every mark that anyone gave."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

from wavecheck.grading.notes import Note, suspicion
from wavecheck.grading.roles import answer_of


class Mark(NamedTuple):
    """The mark that counts for one cell."""

    score: float | None = None
    out_of: float = 0
    extra: float = 0
    outdated: bool = False
    """It was given for an answer that has changed since."""

    @property
    def share(self) -> float | None:
        """The score as a share of the cell's points, which stays the same if those change."""
        return _share(self.score, self.out_of)


NO_MARK = Mark()


class Outcome(StrEnum):
    """What became of a mark when it came in. The values are stored."""

    TAKEN = "taken"
    AGREES = "agrees"
    CONFLICTS = "conflicts"
    ANSWER_CHANGED = "answer changed"


class GivenMark(NamedTuple):
    """One entry in the log of marks, to which entries are only ever added."""

    id: int
    marker: str
    time: str
    code: str
    """That of its line in a sheet. It is empty for a mark from the formgrader."""
    score: float | None
    out_of: float
    comment: str
    outcome: str

    @property
    def share(self) -> float | None:
        """The score as a share of what the cell was worth then."""
        return _share(self.score, self.out_of)

    def describe(self) -> str:
        """Return who gave what, as the start of a sentence."""
        what = "no mark" if self.score is None else f"{self.score:g} of {self.out_of:g}"
        comment = f" (“{' '.join(self.comment.split())}”)" if self.comment else ""
        return f"{self.marker} gave {what}{comment}"


@dataclass(slots=True)
class Marking:
    """All that people have entered for one notebook. Each table is by a cell's name."""

    id: str = ""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    comments: Mapping[str, str] = field(default_factory=dict)
    flagged: bool = False
    log: Mapping[str, list[GivenMark]] = field(default_factory=dict)

    def merged(self, partners: Sequence[Self]) -> Self:
        """Return this marking, with the partners' marks and comments wherever it has none of its own."""
        marks, comments, log = dict(self.marks), dict(self.comments), dict(self.log)
        for each in partners:
            marks = {**each.marks, **marks}
            comments = {**each.comments, **comments}
            for name, entries in each.log.items():
                log[name] = sorted([*log.get(name, ()), *entries])
        return replace(self, marks=marks, comments=comments, log=log)

    def counting_entry(self, name: str) -> GivenMark | None:
        """Return the log's entry for the mark that counts. One that was given outside wavegrade has none."""
        share = self.marks[name].share if name in self.marks else None
        taken = (each for each in reversed(self.log.get(name, ())) if each.outcome == Outcome.TAKEN)
        return next((each for each in taken if share is not None and is_same_share(each.share, share)), None)

    def flags(self, name: str, settled: Collection[str] = ()) -> Iterator[Note]:
        """Yield a flag for each mark of this cell that is in doubt, or that came in and was not taken.

        A decision stores the texts that it `settled`, so a flag that was settled in a shorter wording keeps that.
        """
        mark, entries = self.marks.get(name, NO_MARK), self.log.get(name, [])
        if mark.outdated:
            yield suspicion(f"{answer_of(name)} has changed since it was marked by hand; the mark stands")
        for entry in entries:
            if entry.outcome == Outcome.TAKEN:
                continue
            later = [each for each in entries if each.id > entry.id]
            if any((each.code, each.marker) == (entry.code, entry.marker) for each in later):
                continue  # Its sheet was corrected.
            if entry.outcome == Outcome.ANSWER_CHANGED and not any(each.outcome == Outcome.TAKEN for each in later):
                yield suspicion(f"{entry.describe()} for {answer_of(name)}, which has changed since; that is not used")
            elif entry.outcome == Outcome.CONFLICTS and not self._is_resolved(name, entry):
                standing = self.counting_entry(name)
                first = f"{standing.marker}'s" if standing else "the earlier"
                text = f"{entry.describe()} for {answer_of(name)}, but {first} mark differs, and stands"
                counted = standing or mark
                if counted.score is not None and text not in settled:
                    text += f" at {counted.score:g} of {counted.out_of:g}"
                yield suspicion(text)

    def _is_resolved(self, name: str, conflict: GivenMark) -> bool:
        """Return True if a conflicting mark now agrees with the one that counts, or the answer was marked again.

        A marker who only corrects their old sheet has not seen the conflict. A mark on one member's page does not
        resolve it for a partner who keeps the old mark.
        """
        if is_same_share(conflict.share, self.marks.get(name, NO_MARK).share):
            return True
        standing = self.counting_entry(name)
        if standing and standing.id < conflict.id:
            return False
        scored = [each for each in self.log[name] if each.score is not None]
        old_lines = {(each.code, each.marker) for each in scored if each.code and each.id < conflict.id}
        later = (each for each in scored if each.id > conflict.id and each.outcome == Outcome.TAKEN)
        return any((each.code, each.marker) not in old_lines for each in later)


def is_same_share(one: float | None, other: float | None) -> bool:
    """Return True if two marks are the same but for rounding, or if neither is there."""
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-9)


def _share(score: float | None, out_of: float) -> float | None:
    """Return `score` as a fraction of `out_of`, or None if there is no score."""
    return None if score is None else score / (out_of or 1)
