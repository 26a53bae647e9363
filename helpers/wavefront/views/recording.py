"""A kernel that remembers its launches."""

from __future__ import annotations

from typing import Any

from wavefront.device.simulation import simulated_kernel
from wavefront.views.replay import Snapshot

MOST_BYTES = 64 << 20
MOST_LAUNCHES = 512


class Recorded:
    """Launches as `kernel` does. `len()` counts the launches, and `snapshots` holds one in every `stride` of them."""

    def __init__(self, kernel: Any) -> None:
        simulated_kernel(kernel)  # refuses anything else now, and not at the first launch
        self.code, self.name, self.options = kernel.code, kernel.name, kernel.options
        self.snapshots: list[Snapshot] = []
        self.stride = 1
        self._kernel = kernel
        self._launches = 0
        self._bytes = 0

    backend = property(lambda self: self._kernel.backend)
    max_dynamic_shared_size_bytes = property(lambda self: self._kernel.max_dynamic_shared_size_bytes)

    def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
        if self._launches % self.stride == 0:
            self._keep(Snapshot(self._kernel, grid, block, args, options.get("shared_mem", 0)))
        self._launches += 1
        self._kernel(grid, block, args, **options)

    def __len__(self) -> int:
        return self._launches

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.name}, with a record of {len(self):,} launch{'' if len(self) == 1 else 'es'}>"

    def _keep(self, snapshot: Snapshot) -> None:
        self.snapshots.append(snapshot)
        self._bytes += snapshot.nbytes
        while len(self.snapshots) > 1 and (self._bytes > MOST_BYTES or len(self.snapshots) > MOST_LAUNCHES):
            self.snapshots = self.snapshots[::2]
            self.stride *= 2
            self._bytes = sum(kept.nbytes for kept in self.snapshots)


def record(kernel: Any) -> Recorded:
    """Wrap a kernel so that `show_threads` can replay its launches. The launches themselves run as before.

    Each launch's arrays are copied to the host first. A long run is thinned evenly, to 512 launches and 64 MiB.
    """
    return Recorded(kernel)
