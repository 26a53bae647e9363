"""Device memory: NumPy's bytes, with a device address and the maps that the checks keep beside them."""

import ctypes
import itertools
import os
import struct
import weakref
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rawsim import layout

MAX_ARRAY_BYTES = 4 << 30
MAX_SHADOW_BYTES = 2 << 30
_CACHE_LINE = 64
_NO_ENTRIES = np.zeros(0, np.uint8)
_WORTH_COUNTING = 16 << 20
VIEW = struct.Struct("3Q")  # a layout.View

_live: "weakref.WeakValueDictionary[int, Allocation]" = weakref.WeakValueDictionary()
_numbers = itertools.count()
# The allocations whose address has got out, so that a kernel may reach them without being passed them.
exposed: "weakref.WeakSet[Allocation]" = weakref.WeakSet()


class OutOfMemoryError(MemoryError):
    """Raised when the simulated device has no room for an array."""

    __module__ = "rawsim"


def poison(dtype: DTypeLike) -> np.generic:
    """Return the value that `empty` fills an array of this dtype with. A GPU would leave whatever was there before."""
    dtype = np.dtype(dtype)
    value: np.generic = np.full(dtype.itemsize, layout.POISON_BYTE, np.uint8).view(dtype)[0]
    return value


@cache
def capacity() -> int:
    """Return the size of the simulated device's memory in bytes, which is half of the machine's."""
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    except (AttributeError, ValueError, OSError):
        return MAX_ARRAY_BYTES


def in_use() -> int:
    """Return the bytes that all allocations take, with the maps that the checks keep beside them."""
    total = 0
    for allocation in list(_live.values()):
        total += allocation.size + allocation.shadow.size + allocation.summaries.size
        if allocation.unwritten is not None:
            total += allocation.size
    return total


def require_room(size: int) -> None:
    """Raise OutOfMemoryError unless an array of `size` bytes fits."""
    if size > MAX_ARRAY_BYTES:
        raise OutOfMemoryError(
            f"Out of memory: this array needs {size / 2**30:,.1f} GiB, and the simulator's limit for one array is "
            f"{MAX_ARRAY_BYTES >> 30} GiB. Use a smaller input, or a narrower dtype."
        )
    if size > _WORTH_COUNTING and size + in_use() > capacity():
        raise OutOfMemoryError(
            f"Out of memory: this array needs {size / 2**30:,.1f} GiB, and {in_use() / 2**30:,.1f} of the simulator's "
            f"{capacity() / 2**30:,.1f} GiB (half of this machine's memory) are in use. Delete arrays that you no "
            "longer need, or use a smaller input."
        )


def address_of(host: np.ndarray) -> int:
    """Return the host address of a NumPy array's first element."""
    return host.ctypes.data


def aligned_zeros(size: int) -> np.ndarray:
    """Return bytes that start on a cache line, so that no vector spans more lines than it must."""
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-address_of(room) % _CACHE_LINE :][:size]


class Allocation:
    """One piece of device memory. It takes over the bytes of `host`, which must be contiguous in some order of axes."""

    __slots__ = (
        "__weakref__", "base", "bytes", "follower", "granularity", "last_launch", "pending", "record", "shadow",
        "size", "summaries", "unwritten",
    )  # fmt: skip

    def __init__(self, host: np.ndarray, space: str = "global") -> None:
        """Take over the bytes of a NumPy array as device memory in `space`, and give them a new device address."""
        self.bytes = host.ravel("K").view(np.uint8)
        self.size = host.nbytes
        self.unwritten: np.ndarray | None = None
        self.shadow = self.summaries = _NO_ENTRIES
        self.granularity = layout.PAIR << 1  # the finest that the shadow has room for
        # What stream_races.py remembers. While there is only the default stream, a launch leaves the first alone.
        self.last_launch: tuple[Any, ...] | None = None
        self.pending: list[Any] = []
        self.follower: object = None  # a queue that is known to come after all that is pending
        while (tag := _next_tag()) in _live:
            pass
        _live[tag] = self
        self.base = layout.base_address(tag)
        self.record = layout.Memory(self.base, address_of(self.bytes), 0, 0, layout.SPACES[space])

    def view(self, start: int, size: int) -> bytes:
        """Return the bytes by which a kernel is passed `size` bytes of this allocation from `start`: a layout.View."""
        return VIEW.pack(ctypes.addressof(self.record), start, size)

    def mark_unwritten(self) -> None:
        """Fill the allocation with poison, and mark every byte as unwritten."""
        self.bytes.fill(layout.POISON_BYTE)
        self.marks().fill(1)

    def marks(self) -> np.ndarray:
        """Return the array that has a 1 for each unwritten byte. If there is none, make one of zeros."""
        if self.unwritten is None:
            self.unwritten = np.zeros(self.size, np.uint8)
            self.record.unwritten = address_of(self.unwritten)
        return self.unwritten

    def mark_written(self) -> None:
        """Mark every byte as written."""
        self.record.unwritten = 0
        self.unwritten = None

    def make_shadow(self, granularity: int) -> bool:
        """Allocate the race checker's shadow memory, with a pair of entries for every `granularity` bytes.

        Return False if that would take too much memory.
        """
        spans = -(-self.size // (granularity * layout.SPAN))
        size = spans * layout.SPAN * layout.PAIR
        self.shadow = self.summaries = _NO_ENTRIES
        self.granularity, self.record.shadow = layout.PAIR << 1, 0
        if size > MAX_SHADOW_BYTES or (size > _WORTH_COUNTING and size + in_use() > capacity()):
            return False
        # A check loads a whole warp's summaries, even for a shorter row at the array's end.
        both = aligned_zeros(size + (spans + layout.WARP // layout.SPAN) * layout.PAIR)
        self.shadow, self.summaries, self.granularity = both[:size], both[size:], granularity
        self.record.shadow = start = address_of(both)
        self.record.summaries = start + size
        return True


def _next_tag() -> int:
    """Return the next candidate for the high address bits that identify an allocation. They wrap round."""
    return layout.FIRST_ALLOCATION_TAG + next(_numbers) % (layout.TAGS - layout.FIRST_ALLOCATION_TAG)


def owner(address: int) -> Allocation | None:
    """Return the live allocation that a device address belongs to, or None."""
    return _live.get(address >> layout.WINDOW_BITS)


def read_string(address: int) -> bytes | None:
    """Return the C string at a device address, or None if that is not in global or constant memory."""
    allocation = owner(address)
    if allocation is None or not 0 <= (start := address - allocation.base) < allocation.size:
        return None
    return allocation.bytes[start : start + (1 << 16)].tobytes().partition(b"\0")[0]


def clear_shadows() -> None:
    """Zero every allocation's shadow memory, so that the race checker forgets all earlier accesses."""
    for allocation in list(_live.values()):
        if allocation.shadow.size:
            allocation.shadow.fill(0)
            allocation.summaries.fill(0)
            allocation.last_launch, allocation.pending = None, []


NULL = Allocation(np.empty(0, np.uint8))
NULL.base = NULL.record.base = 0


class MemoryPointer:
    """An address in an allocation, as `array.data` and `RawModule.get_global` give."""

    def __init__(self, allocation: Allocation, start: int = 0) -> None:
        self._allocation, self._start = allocation, start

    @property
    def ptr(self) -> int:
        """The device address. From now on, kernels may reach the allocation through it."""
        exposed.add(self._allocation)
        return self._allocation.base + self._start

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return MemoryPointer(self._allocation, self._start + offset)

    def __repr__(self) -> str:
        return f"<MemoryPointer {self.ptr:#x}>"
