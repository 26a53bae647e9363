"""What a check found, as data."""

from dataclasses import dataclass
from typing import Literal

from wavecheck.engine.evidence import Evidence

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Verdict:
    claim: str
    status: Status


@dataclass(frozen=True)
class Judgement:
    """`hint` belongs to a named mistake, and `advice` stands in when there is none.

    `slips` point at lines that do not mean what they seem to, and `note` is about the notebook.
    """

    answer: str
    verdicts: tuple[Verdict, ...]
    mistake: str | None = None
    hint: str = ""
    advice: str = ""
    evidence: Evidence | None = None
    smallest: str = ""
    proved: str = ""
    note: str = ""
    slips: tuple[str, ...] = ()
    cost: tuple[str, float] | None = None
    """The figure that ranks right answers, and this one's amount of it."""
    share: float | None = None
    """The share of the points that is earned, where the requirements are not all worth the same."""

    @property
    def met(self) -> int:
        return sum(verdict.status == "passed" for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return self.met == len(self.verdicts)

    @property
    def headline(self) -> str:
        count = f"all {self.met}" if self.passed else f"{self.met} of {len(self.verdicts)}"
        return f"{self.answer}: {count} checks pass."
