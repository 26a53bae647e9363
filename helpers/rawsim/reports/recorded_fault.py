"""One recorded fault, with the phrases that every report is built from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rawsim import layout
from rawsim.analysis.sites import Site
from rawsim.cells import is_program
from rawsim.errors import KernelError, Kind, ThreadLocation
from rawsim.layout import Fault, Finding
from rawsim.reports.finished_launch import FinishedLaunch, Place
from rawsim.wording import capitalised, line_name, paragraphs, plural, quote

_NOWHERE = layout.UNKNOWN % (1 << 64)
_MOST_SCALARS = 8


@dataclass(frozen=True)
class RecordedFault:
    """One fault at one site, as the first thread to meet it saw it."""

    launch: FinishedLaunch
    site: Site
    kind: Fault
    record: Finding

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self.launch.program.name

    @property
    def verb(self) -> str:
        """What the thread did at the site: "read", "wrote" or "atomically updated"."""
        return verb_of(self.site)

    @cached_property
    def place(self) -> Place | None:
        """The array or variable that was accessed, if it is known."""
        return None if self.record.region == _NOWHERE else self.launch.place(self.record.region, self.site.width)

    @property
    def element(self) -> int | None:
        """The flat index that was accessed, if the array is known."""
        return self.place.element(self.record.pointer) if self.place else None

    @property
    def indexed(self) -> str:
        """The accessed element as text, such as `tile[1][4]` or `H[12] (row 1, column 2)`."""
        place, element = self.place, self.element
        assert place is not None and element is not None
        if not place.region.name or (not place.shape and not element):
            return place.name
        if place.array is None:
            return place.name + "".join(f"[{index}]" for index in place.indices(element))
        if len(place.shape) == 2:
            return "{}[{}] (row {}, column {})".format(place.name, element, *place.indices(element))
        return f"{place.name}[{element}]" + (f" (index {place.indices(element)})" if len(place.shape) > 2 else "")

    @property
    def in_program(self) -> bool:
        """Whether the kernel belongs to a whole program, so that advice must speak of C and not of CuPy."""
        return is_program(self.launch.source)

    def line(self, line: int | None) -> str:
        """Return a line's name in a message, such as "line 7"."""
        return line_name(self.launch.source, line)

    def seen(self, site: Site | None = None, thread: int | None = None, block: int | None = None) -> ThreadLocation:
        """Return the line, thread and block of the faulting thread. Each argument that is given replaces that part."""
        site, record = site or self.site, self.record
        block, thread = record.block if block is None else block, record.thread if thread is None else thread
        return self.launch.location(site.step.line, block, thread, site.writes)

    @property
    def launched(self) -> str:
        """A phrase with the launch's scalar arguments, such as "launched with d=10", or ""."""
        values = [_assignment(name, value) for name, value in self.launch.scalars.items()]
        return f"launched with {', '.join(values[:_MOST_SCALARS])}" if values else ""

    @property
    def variables(self) -> str:
        """Sentences with the values of the thread's variables, in the kernel and in each function that it was in."""
        if not self.record.has_variables:
            return ""
        shown: dict[str, list[str]] = {}
        for each, word in zip(self.launch.program.variables(self.site), self.record.variables, strict=False):
            dtype = np.dtype(f"<{'u' if each.kind == 'bool' else each.kind[0]}{each.size}")
            value = np.frombuffer(word.to_bytes(8, "little"), dtype)[0].item()
            shown.setdefault(each.function, []).append(_assignment(each.name, value))
        who = "The first of them" if self.others else "That thread"
        if self.kind == Fault.RACE:  # which has named two
            who = capitalised(self.launch.who(self.seen()))
        return " ".join(
            f"In {function}, it had {', '.join(values)}." if function else f"{who} had {', '.join(values)}."
            for function, values in shown.items()
        )

    @property
    def others(self) -> str:
        """A sentence such as " 3 more threads do the same.", or "" if only one thread had the fault."""
        count = self.record.threads - 1
        return f" {plural(count, 'more thread')} {'does' if count == 1 else 'do'} the same." if count else ""

    @property
    def first_seen(self) -> str:
        """Sentences on the first thread to meet the fault, the launch's arguments and that thread's variables."""
        seen = ", ".join(filter(None, [f"First seen in {self.launch.who(self.seen())}", self.launched]))
        return "\n".join(filter(None, [f"{seen}.{self.others}", self.variables]))

    def error(
        self,
        kind: Kind,
        headline: str,
        *details: str,
        locations: tuple[ThreadLocation, ...] = (),
        other: Site | None = None,
        also: tuple[int, ...] = (),
    ) -> KernelError:
        """Build the error: the headline, the quoted lines, then the details.

        `other` is a second site to quote, and `also` has more lines to quote.
        """
        locations = locations or (self.seen(),)
        lines = [*also, *self.site.step.lines, *(other.step.lines if other else ()), *(each.line for each in locations)]
        calls = dict.fromkeys(site.step.lines for site in (self.site, other) if site and len(set(site.step.lines)) > 1)
        called = [
            f"{capitalised(self.line(chain[0]))} was reached from {', and that from '.join(map(self.line, chain[1:]))}."
            for chain in calls
        ]
        message = paragraphs(headline, quote(self.launch.source, *lines), "\n".join(filter(None, [*called, *details])))
        return KernelError(
            kind, message, locations[0].line, self.place.name if self.place else None, self.element, locations
        )


def _assignment(name: str, value: float) -> str:
    """Format a name and its value as `name=value`."""
    return f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"


def verb_of(site: Site) -> str:
    """Return what a site does to memory: "read", "wrote" or "atomically updated"."""
    return "atomically updated" if site.reads and site.writes else "wrote" if site.writes else "read"
