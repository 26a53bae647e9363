"""Questions that the thread view asks of one launch's trace."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rawsim.traces import TracedLaunch
from wavefront.views.replay import Replay


@dataclass(frozen=True)
class Race:
    """Two threads, each with whether it writes, and the element of `launch.arrays[array]` that they contest."""

    array: int
    element: int
    threads: dict[int, bool]


class Activity:
    """Who touched what. A thread's number counts through its block, then through the grid."""

    def __init__(self, launch: TracedLaunch, replay: Replay) -> None:
        self.launch, self.values, self.findings = launch, replay.values, replay.findings
        self.block_size = math.prod(launch.block)
        self.threads = self.block_size * math.prod(launch.grid)
        self.sizes = [math.prod(array.shape) for array in launch.arrays]
        self._accesses = launch.accesses
        self._owners = self._accesses["block"] * self.block_size + self._accesses["thread"]
        self.counts = np.bincount(self._owners, minlength=self.threads)
        self.culprits = [
            self.number(location.thread, location.block)
            for finding in self.findings[:1]
            for location in finding.locations
        ]
        self.race = self._race()
        # A trace that was cut short says nothing of the threads after its end.
        self.traced = self.threads if launch.complete else int(self._owners.max(initial=0)) + 1

    def number(self, thread: Sequence[int], block: Sequence[int]) -> int:
        return int(np.ravel_multi_index((*thread, *block), (*self.launch.block, *self.launch.grid), order="F"))

    def most_telling(self) -> int:
        """The thread at fault, or else the middle one of those that did most."""
        busiest = np.flatnonzero(self.counts == self.counts.max())
        return self.culprits[0] if self.culprits else int(busiest[len(busiest) // 2] if self.counts.any() else 0)

    def of(self, thread: int) -> NDArray[Any]:
        """Its accesses, in order."""
        return self._accesses[self._owners == thread]

    def inside(self, accesses: NDArray[Any]) -> NDArray[np.bool_]:
        return (accesses["element"] >= 0) & (accesses["element"] < np.array(self.sizes, int)[accesses["array"]])

    def strays(self) -> NDArray[np.int64]:
        """The threads that reached outside an array."""
        return np.unique(self._owners[~self.inside(self._accesses)])

    def uses(self, array: int, accesses: NDArray[Any]) -> NDArray[np.uint8]:
        """For each element, 1 if one of `accesses` read it, 2 if one wrote it, and 3 if both."""
        accesses = accesses[(accesses["array"] == array) & self.inside(accesses)]
        uses = np.zeros(self.sizes[array], np.uint8)
        uses[accesses["element"][accesses["read"]]] = 1
        uses[accesses["element"][accesses["write"]]] |= 2
        return uses

    def of_block(self, block: int) -> NDArray[Any]:
        return self._accesses[self._accesses["block"] == block]

    def users(self, array: int, element: int, block: int) -> tuple[list[int], list[int]]:
        """The threads that wrote an element, and those that only read it. `block` says whose shared memory."""
        chosen = (self._accesses["array"] == array) & (self._accesses["element"] == element)
        if self.launch.arrays[array].space == "shared":
            chosen &= self._accesses["block"] == block
        writers = np.unique(self._owners[chosen & self._accesses["write"]])
        return writers.tolist(), np.setdiff1d(self._owners[chosen], writers).tolist()

    def _race(self) -> Race | None:
        names = [array.name for array in self.launch.arrays]
        for finding in self.findings:
            if finding.kind == "race" and finding.array in names and finding.element is not None:
                threads = {self.number(seen.thread, seen.block): seen.write for seen in finding.locations}
                return Race(names.index(finding.array), finding.element, threads)
        return None
