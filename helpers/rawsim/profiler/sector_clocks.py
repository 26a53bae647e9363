"""The room in which a counting run notes when it last touched and saved each sector of an allocation."""

import ctypes
import weakref

import numpy as np

from rawsim.device.memory import Allocation, address_of
from rawsim.layout import SECTOR, SectorClocks

_clocks: "weakref.WeakKeyDictionary[Allocation, np.ndarray]" = weakref.WeakKeyDictionary()


def provide(allocation: Allocation) -> None:
    """Allocate the timestamps of when a profiling run last used and last saved each 32-byte sector of an allocation."""
    sectors = allocation.size // SECTOR + 4  # to the end of the last cache line
    _clocks[allocation] = clocks = np.zeros(sectors * ctypes.sizeof(SectorClocks), np.uint8)
    allocation.record.sector_clocks, allocation.record.size = address_of(clocks), allocation.size


def drop_all() -> None:
    """Free the per-sector timestamps that profiling gave to allocations."""
    for allocation in list(_clocks):
        allocation.record.sector_clocks = allocation.record.size = 0
    _clocks.clear()
