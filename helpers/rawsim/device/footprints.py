"""The bytes of one allocation that a launch or an array operation read and wrote."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from rawsim import layout
from rawsim.analysis.regions import FIRST_PARAMETER
from rawsim.checkers.summaries import latest_entries
from rawsim.device.memory import VIEW, Allocation

if TYPE_CHECKING:
    from rawsim.analysis.program import Program
    from rawsim.analysis.sites import Site

READ, WRITE, ATOMIC = 1, 2, 4
# For each set of those, the ones that race with it. Two reads do not, nor two atomics.
_RACES_WITH = np.array([0, 6, 7, 7, 3, 7, 7, 7], np.uint8)


@dataclass(frozen=True)
class Footprint:
    """How one piece of work used each `granularity` bytes from byte `start` on.

    For a launch, `sites` has the site that wrote them, or else read them.
    """

    start: int
    granularity: int
    accesses: np.ndarray
    sites: np.ndarray | None = None

    @property
    def stop(self) -> int:
        """The offset in the allocation just past the last byte that this record of accesses covers."""
        return self.start + self.granularity * len(self.accesses)

    def index(self, byte: int) -> int:
        """Return the index in `accesses` that covers a byte of the allocation."""
        return (byte - self.start) // self.granularity

    def race_with(self, other: Footprint) -> int | None:
        """Return the first byte where these accesses conflict with another's, such as a write with a read, or None."""
        start, stop = max(self.start, other.start), min(self.stop, other.stop)
        if start >= stop:
            return None
        granularity = math.gcd(self.granularity, other.granularity, self.start - other.start)
        racing = _RACES_WITH[self._spread(start, stop, granularity)] & other._spread(start, stop, granularity)
        return start + granularity * int(racing.astype(bool).argmax()) if racing.any() else None

    def _spread(self, start: int, stop: int, granularity: int) -> np.ndarray:
        """Return the READ, WRITE and ATOMIC flags of the bytes from `start` to `stop`, one for each `granularity`."""
        accesses = self.accesses[self.index(start) : self.index(stop - 1) + 1].repeat(self.granularity // granularity)
        return accesses[(start - self.start) % self.granularity // granularity :][: (stop - start) // granularity]


@dataclass(eq=False)
class ArrayUse:
    """One read or write of `view[key]` by the array operation `name`. The allocation starts at address `origin`."""

    name: str
    access: int
    origin: int
    view: np.ndarray
    key: Any = ...
    is_of_program: bool = False

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The first byte of the view in its allocation, and the byte after its last."""
        low, high = byte_bounds(self.view)
        return low - self.origin, high - self.origin

    def footprint(self, allocation: Allocation) -> Footprint:
        """Return a map of which bytes of the allocation the array operation read or wrote."""
        view, item = self.view, self.view.itemsize
        low, high = self.bounds
        if self.key is ... and view.flags.forc:
            return Footprint(low, item, np.broadcast_to(np.uint8(self.access), view.size))
        accesses = np.zeros((high - low) // item, np.uint8)
        first = (view.ctypes.data - self.origin - low) // item
        like_view = np.ndarray(view.shape, np.uint8, accesses, first, [step // item for step in view.strides])
        like_view[self.key] = self.access
        return Footprint(low, item, accesses)


@dataclass(eq=False)
class KernelUse:
    """The use of the bytes within `bounds` by launches of one kernel, while the clock went from `since` to `until`.

    Which of the bytes they used is read from shadow memory, and only if someone asks.
    """

    shadowing: Shadowing
    view: bytes
    bounds: tuple[int, int]
    since: int
    until: int
    known: Footprint | None = None

    @property
    def name(self) -> str:
        """The kernel's name."""
        return self.shadowing.program.name

    @property
    def access(self) -> int:
        """The flags READ | WRITE, since a kernel may have done either until its footprint says more."""
        return READ | WRITE

    def footprint(self, allocation: Allocation) -> Footprint:
        """Return a map of which bytes the launches read or wrote, built from shadow memory at the first call."""
        if self.known is None:
            self.known = self._from_entries(allocation)
        return self.known

    def _from_entries(self, allocation: Allocation) -> Footprint:
        """Build the footprint from the shadow-memory entries whose timestamps fall within these launches."""
        program, granularity = self.shadowing.program, self.shadowing.granularity
        first, last = self.bounds[0] // granularity, -(-self.bounds[1] // granularity)
        entries = latest_entries(allocation.shadow, allocation.summaries, first, last)
        ours = (entries >= np.uint64(self.since)) & (entries < np.uint64(self.until))
        used = ours[:, 0] | ours[:, 1]
        low, high = (int(used.argmax()), len(used) - int(used[::-1].argmax())) if used.any() else (0, 0)
        sites = (entries[low:high] % (1 << layout.THREAD_SHIFT) >> 1).astype(np.uint16) * ours[low:high]
        by_site = [0, *map(_access_of, program.sites[1:])]
        wrote, read = np.array(by_site, np.uint8)[sites].T
        return Footprint(
            (first + low) * granularity, granularity, wrote | read, np.where(wrote, sites[:, 0], sites[:, 1])
        )


def _access_of(site: Site) -> int:
    """Return READ, WRITE or ATOMIC for a memory instruction, or 0 for an atomic load, which races with nothing."""
    if site.atomic:
        return ATOMIC if site.writes else 0
    return WRITE if site.writes else READ


class Shadowing:
    """How launches of a kernel shadow the array that is their `region`. `view` is its part of the parameters' Views."""

    def __init__(self, program: Program, source: str, region: int, granularity: int) -> None:
        """Describe how a kernel tracks array `region` in shadow memory: two entries for every `granularity` bytes."""
        self.program, self.source, self.region, self.granularity = program, source, region, granularity
        start = (region - FIRST_PARAMETER) * VIEW.size
        is_parameter = region < FIRST_PARAMETER + len(program.parameters)
        self.view = slice(start, start + VIEW.size) if is_parameter else slice(0, 0)

    def use(self, allocation: Allocation, views: bytes, since: int) -> KernelUse:
        """Return a record of the bytes of `allocation` that a launch was passed, and of the clock while it ran.

        `views` has the launch's packed arguments, and `since` is the clock before it began.
        """
        view = views[self.view]
        _, start, size = VIEW.unpack(view) if view else (0, 0, allocation.size)
        return KernelUse(self, view, (start, start + size), since + layout.TICK, layout.STATE.now + layout.TICK)


Use = ArrayUse | KernelUse
