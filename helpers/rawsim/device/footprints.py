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
from rawsim.device.memory import VIEW, Allocation

if TYPE_CHECKING:
    from rawsim.analysis.program import Program

READ, WRITE, ATOMIC = 1, 2, 4
# For each set of those, the ones that race with it. Two reads do not, nor two atomics.
_RACES_WITH = np.array([0, 6, 7, 7, 3, 7, 7, 7], np.uint8)


@dataclass(frozen=True)
class Footprint:
    """From byte `start` on, how each `granularity` bytes were used; for a launch, the site that wrote or read."""

    start: int
    granularity: int
    accesses: np.ndarray
    sites: np.ndarray | None = None

    @property
    def stop(self) -> int:
        return self.start + self.granularity * len(self.accesses)

    def index(self, byte: int) -> int:
        return (byte - self.start) // self.granularity

    def race_with(self, other: Footprint) -> int | None:
        """The first byte that both use, in ways that race."""
        start, stop = max(self.start, other.start), min(self.stop, other.stop)
        if start >= stop:
            return None
        granularity = math.gcd(self.granularity, other.granularity, self.start - other.start)
        racing = _RACES_WITH[self._spread(start, stop, granularity)] & other._spread(start, stop, granularity)
        return start + granularity * int(racing.astype(bool).argmax()) if racing.any() else None

    def _spread(self, start: int, stop: int, granularity: int) -> np.ndarray:
        accesses = self.accesses[self.index(start) : self.index(stop - 1) + 1].repeat(self.granularity // granularity)
        return accesses[(start - self.start) % self.granularity // granularity :][: (stop - start) // granularity]


@dataclass(eq=False)
class ArrayUse:
    """The operation called `name` read or wrote `view[key]`, which lies in the memory that starts at `origin`."""

    name: str
    access: int
    origin: int
    view: np.ndarray
    key: Any = ...

    @cached_property
    def bounds(self) -> tuple[int, int]:
        low, high = byte_bounds(self.view)
        return low - self.origin, high - self.origin

    def footprint(self, allocation: Allocation) -> Footprint:
        view, item, (low, high) = self.view, self.view.itemsize, self.bounds
        if self.key is ... and view.flags.forc:
            return Footprint(low, item, np.broadcast_to(np.uint8(self.access), view.size))
        accesses, first = np.zeros((high - low) // item, np.uint8), (view.ctypes.data - self.origin - low) // item
        np.ndarray(view.shape, np.uint8, accesses, first, [step // item for step in view.strides])[self.key] = (
            self.access
        )
        return Footprint(low, item, accesses)


@dataclass(eq=False)
class KernelUse:
    """Launches of one kernel had the bytes within `bounds`, as `view` says, while the clock went `since` to `until`.

    Which of them they used is read from the entries in shadow memory, and only if someone asks.
    """

    shadowing: Shadowing
    view: bytes
    bounds: tuple[int, int]
    since: int
    until: int
    known: Footprint | None = None

    @property
    def name(self) -> str:
        return self.shadowing.program.name

    @property
    def access(self) -> int:
        return READ | WRITE

    def footprint(self, allocation: Allocation) -> Footprint:
        if self.known is None:
            self.known = self._from_entries(np.empty(0, np.uint8) if allocation.shadow is None else allocation.shadow)
        return self.known

    def _from_entries(self, shadow: np.ndarray) -> Footprint:
        program, granularity = self.shadowing.program, self.shadowing.granularity
        first, last = self.bounds[0] // granularity, -(-self.bounds[1] // granularity)
        entries = shadow.view(np.uint64).reshape(-1, 2)[first:last]
        ours = (entries >= np.uint64(self.since)) & (entries < np.uint64(self.until))
        used = ours[:, 0] | ours[:, 1]
        low, high = (int(used.argmax()), len(used) - int(used[::-1].argmax())) if used.any() else (0, 0)
        sites = (entries[low:high] % (1 << layout.THREAD_SHIFT) >> 1).astype(np.uint16) * ours[low:high]
        by_site = [0] + [ATOMIC * s.writes if s.atomic else WRITE if s.writes else READ for s in program.sites[1:]]
        wrote, read = np.array(by_site, np.uint8)[sites].T
        return Footprint(
            (first + low) * granularity, granularity, wrote | read, np.where(wrote, sites[:, 0], sites[:, 1])
        )


class Shadowing:
    """How launches of a kernel shadow the array that is their `region`. `view` is its part of the parameters' Views."""

    def __init__(self, program: Program, source: str, region: int, granularity: int) -> None:
        self.program, self.source, self.region, self.granularity = program, source, region, granularity
        start = (region - FIRST_PARAMETER) * VIEW.size
        self.view = slice(start, start + VIEW.size * (region < FIRST_PARAMETER + len(program.parameters)))

    def use(self, allocation: Allocation, views: bytes, since: int) -> KernelUse:
        """For the launch that got these Views, and began when the clock stood at `since`."""
        view = views[self.view]
        _, start, size = VIEW.unpack(view) if view else (0, 0, allocation.size)
        return KernelUse(self, view, (start, start + size), since + layout.TICK, layout.STATE.now + layout.TICK)


Use = ArrayUse | KernelUse
