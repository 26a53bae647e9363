"""A failure as data: a sentence, tables with marked entries, and the arithmetic. `rendering` draws it."""

from dataclasses import dataclass
from typing import Any, Literal

from wavecheck.engine.budgets import MISSED
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.inputs import Input

Highlight = Literal["", "wrong", "first", "input"]
LEGEND: dict[Highlight, str] = {"first": "the first wrong value", "wrong": "also wrong", "input": "what it comes from"}


@dataclass(frozen=True)
class Entry:
    """One value in a table. `first` is the wrong value that is discussed, and `input` one that it comes from."""

    text: str
    highlight: Highlight = ""
    colour: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Table:
    """A titled grid of entries, with a label for each column and row."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Entry, ...]], ...]


@dataclass(frozen=True)
class Evidence:
    """What went wrong, in a sentence, with any tables and the arithmetic (`working`) that show it."""

    what: str
    tables: tuple[Table, ...] = ()
    working: str = ""
    meanings: tuple[tuple[Highlight, str], ...] = ()  # of the highlights that are not used as LEGEND says

    @property
    def legend(self) -> dict[Highlight, str]:
        """What each of the highlights in the tables means."""
        used = {cell.highlight for table in self.tables for _, cells in table.rows for cell in cells}
        legend = LEGEND.copy()
        if "first" not in used:
            legend["wrong"] = "wrong"
        return {highlight: words for highlight, words in (legend | dict(self.meanings)).items() if highlight in used}


@dataclass(frozen=True)
class Trace:
    """What a second, watched run of the failing case showed.

    `findings` are sentences that point at the cause. `chain` follows the wrong value back, and `steps` is the kernel's
    source with the steps that led to it, under a `title`.
    """

    printed: str = ""
    findings: tuple[str, ...] = ()
    chain: str = ""
    title: str = ""
    steps: str = ""
    can_be_debugged: bool = False


@dataclass(frozen=True)
class WrongValue:
    """The element at `index` of the result `name`, as the answer has it and as it should be."""

    name: str
    index: tuple[int, ...]
    got: Any
    right: Any


@dataclass(frozen=True, eq=False)
class Counterexample:
    """The case that a report shows, with all that is needed to run it again.

    `input` is its launch or its call. A modelled driver's leaves out the stand-in kernel, which is passed first.
    `wrong_value` is the first in the order of memory. There is none if the values are right or have the wrong shape.
    `problem` is what the report is about: a fault, wrong values or a missed budget. `is_named` is True if a known
    mistake explains it.
    """

    case: Any
    input: Input
    fault: Fault | None
    wrong_value: WrongValue | None
    problem: Fault
    is_named: bool

    @property
    def is_endless(self) -> bool:
        """Whether the run was stopped for going on too long."""
        return any(each and each.kind == "timeout" for each in (self.fault, self.problem))

    @property
    def is_explained(self) -> bool:
        """Whether steps would add nothing to the report: it is about a known mistake, an endless loop or a budget."""
        return self.is_named or self.is_endless or (self.problem.kind or "").startswith(MISSED)
