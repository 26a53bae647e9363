"""One finished launch in the student's terms: from regions and addresses to arrays, elements and threads."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.analysis.regions import FIRST_PARAMETER, Region
from rawsim.arrays.ndarray import ndarray
from rawsim.errors import Dim3, ThreadLocation
from rawsim.layout import Fault, Finding, LaunchSetup, Memory, State, View
from rawsim.ptx.dwarf import dtype_of
from rawsim.ptx.offsets import OFFSET, offset_of
from rawsim.traces import unravel
from rawsim.wording import position

_ELSEWHERE = Region("", "global")


@dataclass(frozen=True)
class Place:
    """A region as the kernel indexes it: `size` bytes from `address`, in elements of `item` bytes.

    `shape` is that of the array behind it, if its elements are the kernel's; () for a variable that is no array.
    """

    region: Region
    address: int
    size: int
    item: int
    shape: tuple[int, ...]
    array: ndarray | None

    @property
    def name(self) -> str:
        """The name of the array or variable, or words for one that has none."""
        return self.region.name or ("a local variable" if self.region.space == "local" else "an array")

    def offset(self, address: int) -> int:
        """Return the bytes from the region's start to a device address, which may lie outside it."""
        offset = address - self.address
        if self.region.space == "local":  # drop the depth of the frame
            half = 1 << layout.DEPTH_SHIFT - 1
            return (offset + half) % (2 * half) - half
        return ctypes.c_int64(offset).value

    def element(self, address: int) -> int:
        """Return the flat index of the element at a device address."""
        return self.offset(address) // self.item

    def indices(self, element: int) -> tuple[int, ...]:
        """Return the index on each axis of a flat index. Only the first can be out of range."""
        indices = []
        for size in reversed(self.shape[1:]):
            element, index = divmod(element, max(size, 1))
            indices.append(index)
        return (element, *reversed(indices))


@dataclass(frozen=True)
class FinishedLaunch:
    """A launch that has ended, with copies of what it left, which the next launch does not change.

    `packet` is what the machine code was handed: a layout.LaunchSetup, then a View for each region.
    """

    program: Program
    source: str
    grid: Dim3
    block: Dim3
    arguments: Sequence[Any]
    packet: bytes
    state: State
    found: list[tuple[int, Fault, Finding]]  # the site, the fault and the record of each, in the order found
    block_starts: np.ndarray  # the clock at the start of each block that ran
    printed: list[bytes]  # see codegen/printing.py
    traced: np.ndarray  # a row for each access; see checkers/tracing.py

    @cached_property
    def setup(self) -> LaunchSetup:
        """The LaunchSetup that the machine code was handed."""
        return LaunchSetup.from_buffer_copy(self.packet)

    @cached_property
    def scalars(self) -> dict[str, int | float]:
        """The arguments that are numbers, by the names of their parameters."""
        pairs = zip(self.program.parameters, self.arguments, strict=True)
        numbers = [(p.name, v) for p, v in pairs if p.type.kind in ("bool", "int", "uint", "float")]
        return {name: np.asarray(value).item() for name, value in numbers if not name.startswith(OFFSET)}

    def place(self, number: int, width: int = 1) -> Place:
        """Return the address, size and shape that array or variable `number` had in this launch.

        `width` is the size of an element where no type says.
        """
        region = self.program.regions[number] if number < len(self.program.regions) else _ELSEWHERE
        view = View.from_buffer_copy(self.packet, ctypes.sizeof(LaunchSetup) + number * ctypes.sizeof(View))
        address = Memory.from_address(view.memory).base + view.start
        passed = self.arguments[number - FIRST_PARAMETER] if 0 <= number - FIRST_PARAMETER < len(self.arguments) else 0
        array = passed if isinstance(passed, ndarray) else None
        item = region.item.size if region.item and region.item.kind != "void" and region.item.size else width
        if address and (offset := offset_of(number - FIRST_PARAMETER, self.program.parameters, self.arguments)):
            size = max(0, view.size - offset)
            return Place(region, address + offset, size, item, (size // item,), None)
        if array is not None and array.itemsize == item and array.ndim:
            shape = array.shape
        elif region.type and region.type.kind != "pointer" and region.type.size == view.size:
            shape = region.type.shape
        else:
            shape = (view.size // item,)
        return Place(region, address, view.size, item, shape, array)

    def dtype(self, place: Place) -> np.dtype:
        """Return the NumPy dtype of an array's or variable's elements, or raw bytes of their size if it has none."""
        known = dtype_of(place.region.item) if place.region.item else None
        return np.dtype(f"V{place.item}") if known is None else known

    def location(self, line: int | None, block: int, thread: int, write: bool = False) -> ThreadLocation:
        """Return a thread's location, from the flat numbers of its block and of itself."""
        return ThreadLocation(line, unravel(thread, self.block), unravel(block, self.grid), write)

    def who(self, location: ThreadLocation) -> str:
        """Return words for a thread, such as "thread 3 of block 0"."""
        return f"thread {position(location.thread, self.block)} of block {position(location.block, self.grid)}"

    def block_of(self, entry: int) -> int:
        """Return the number of the block that made the access in a shadow-memory entry, from the entry's timestamp."""
        return int(np.searchsorted(self.block_starts, np.uint64(entry), "right")) - 1
