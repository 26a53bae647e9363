"""What a check found, as data."""

from dataclasses import dataclass, field
from typing import Literal

from wavecheck.engine.evidence import Counterexample, Evidence, Trace

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Verdict:
    """Whether one requirement passed, and what it is worth beside the others.

    It may pass `despite_a_flaw` on its cases: a fault or wrong values, for which another requirement loses points.
    """

    claim: str
    status: Status
    points: float = 1
    despite_a_flaw: bool = False

    @property
    def text(self) -> str:
        """The claim, with what a reader must know of its status."""
        if self.status == "skipped":
            return f"{self.claim} (not tried yet)"
        return f"{self.claim} (apart from what fails another check)" if self.despite_a_flaw else self.claim


@dataclass(frozen=True)
class Judgement:
    """The verdicts on one answer, and the explanation of its first failure.

    `hint` belongs to a named mistake or a fault, and `advice` stands in when no mistake is named. That rests on
    evidence, but `general_advice` is the same for any answer. `smallest` and `listing` give the failing input.
    `other_fault` has the faults that the evidence does not show, which may be other mistakes.
    `warnings` point at lines that do not mean what they seem to, and `note` is about the notebook.
    """

    answer: str
    verdicts: tuple[Verdict, ...]
    mistake: str | None = None
    hint: str = ""
    advice: str = ""
    evidence: Evidence | None = None
    smallest: str = ""
    proved: str = ""
    general_advice: str = ""
    listing: str = ""
    trace: Trace = field(default_factory=Trace)
    note: str = ""
    other_fault: str = ""
    warnings: tuple[str, ...] = ()
    cost: tuple[str, float] | None = None
    """The figure that ranks right answers, and this one's amount of it."""
    counterexample: Counterexample | None = field(default=None, compare=False, repr=False)
    """The failing case. There is none if that is hidden, or if the answer fails whatever the input."""

    @property
    def met(self) -> int:
        """How many requirements passed."""
        return sum(verdict.status == "passed" for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        """Whether every requirement passed."""
        return self.met == len(self.verdicts)

    @property
    def earned(self) -> float:
        """The points of the requirements that passed."""
        return sum(verdict.points for verdict in self.verdicts if verdict.status == "passed")

    def share_of(self, points: float) -> float:
        """Return the earned share of `points`, as a plain float: nbgrader gives full marks for a NumPy number."""
        if self.passed:
            return float(points)
        total = sum(verdict.points for verdict in self.verdicts)
        return float(points * self.earned / total) if total else 0.0

    @property
    def headline(self) -> str:
        """The first line of the report."""
        count = f"all {self.met}" if self.passed else f"{self.met} of {len(self.verdicts)}"
        return f"{self.answer}: {count} checks pass."
