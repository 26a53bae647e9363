"""Name what lies at a logged address: an element of an array, or one of a thread's variables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rawsim.analysis.program import Program
from rawsim.analysis.regions import DYNAMIC_SHARED, FIRST_PARAMETER, Region
from rawsim.arrays.ndarray import ndarray
from rawsim.layout import WINDOW_BITS, base_address
from rawsim.ptx.dwarf import CType, dtype_of
from rawsim.ptx.offsets import offset_of
from rawsim.recording.data_classes import Array, Variable
from rawsim.recording.instrument import Point, is_shown
from rawsim.recording.values import common_dtype, decoder, instruction_dtype
from rawsim.runtime.launch_start import LaunchStart

_MOST_NUMBERS = 1024  # of one local array


@dataclass(frozen=True)
class Located:
    """An array, with its region and the address at which the simulator has it."""

    array: Array
    region: int | None
    address: int


class Arrays:
    """The arrays of one launch. `all` has them in the kernel's order."""

    def __init__(self, start: LaunchStart, program: Program, variables: dict[int, int]) -> None:
        """Find the arrays. `variables` has the address of each region that is a __device__ or __constant__ variable."""
        self._start = start
        self._by_tag: dict[int, list[Located]] = defaultdict(list)
        self.all: list[Located] = []
        for number, region in enumerate(program.regions):
            position = number - FIRST_PARAMETER
            if region.space and 0 <= position < len(program.parameters):
                offset = offset_of(position, program.parameters, start.arguments)
                address, size = start.pointer(position)
                if not address:  # it is null, or points to no memory of the device
                    address = offset
                elif offset and region.item and region.item.size:  # the whole array is shown
                    region = replace(region, name=f"({region.name} - {offset // region.item.size})")
                self._add(region, number, address, size, position)
            elif region.space == "shared" and (size := start.shared_mem if number == DYNAMIC_SHARED else region.size):
                self._add(region, number, base_address(number + 1), size)
            elif region.type and region.name and variables.get(number) in start.memory:  # not the compiler's own
                self._add(region, number, variables[number], region.size)

    def find(self, point: Point, address: int) -> Located | None:
        """Return the array that an access is meant for, though it may lie outside it. None for the compiler's own."""
        candidates = self._by_tag[address >> WINDOW_BITS]
        if len(candidates) == 1:
            return candidates[0]
        for each in candidates:
            if each.region == point.region:
                return each
        for each in candidates:
            if 0 <= address - each.address < each.array.values.nbytes:
                return each
        base = base_address(address >> WINDOW_BITS)
        if not candidates and point.region is None and base in self._start.memory:  # through a pointer in memory
            dtype = instruction_dtype(point.step)
            kind = {"f": "float", "u": "uint", "i": "int"}[dtype.kind]
            region = Region(f"array {len(self.all) + 1}", "global", type=CType(kind, kind, dtype.itemsize))
            self._add(region, None, base, self._start.memory[base].data.size)
        return candidates[0] if candidates else None

    def pointer_text(self, address: int) -> str:
        """Return a pointer's value as text, such as `&tile[1][0]`, or in hexadecimal if it points into no array."""
        candidates = self._by_tag.get(address >> WINDOW_BITS)
        if not address or not candidates:
            return f"{address:#x}" if address else "NULL"
        inside = (each for each in candidates if 0 <= address - each.address < each.array.values.nbytes)
        located = next(inside, candidates[0])
        element, rest = divmod(address - located.address, located.array.values.itemsize)
        if located.array.raw or rest:
            return f"byte {address - located.address} of {located.array.name}"
        return f"&{located.array.label(element)}"

    def _add(self, region: Region, number: int | None, address: int, size: int, position: int | None = None) -> None:
        """Register the `size` bytes at a device address as an Array, with its dtype, shape and values at launch."""
        passed = None if position is None else self._start.arguments[position]
        dtype = common_dtype(region.item)
        if dtype is None and isinstance(passed, ndarray) and passed.dtype.kind in "biuf":
            dtype = passed.dtype
        raw = dtype is None
        if dtype is None:
            dtype = np.dtype(np.uint8 if size % 4 else np.uint32)
        count = size // dtype.itemsize
        base = base_address(address >> WINDOW_BITS)
        span = slice(address - base, address - base + count * dtype.itemsize)
        if contents := self._start.memory.get(base):
            values = contents.data[span].view(dtype)
            marks = contents.unwritten
            unwritten = np.zeros(count, bool) if marks is None else marks[span][:: dtype.itemsize] != 0
        else:
            values, unwritten = np.zeros(count, dtype), np.ones(count, bool)
        original = address if position is None else self._start.addresses.get(position, address)
        shape = _shape(region, passed, count)
        array = Array(region.name, region.space, shape, values, unwritten, position, raw, original)
        self.all.append(Located(array, number, address))
        self._by_tag[address >> WINDOW_BITS].append(self.all[-1])


def _shape(region: Region, passed: Any, count: int) -> tuple[int, ...]:
    """Return the shape of `count` numbers: that of the array that was passed, or else the declared one."""
    if isinstance(passed, ndarray) and passed.size == count:
        return passed.shape or (1,)
    if region.type and region.type.kind != "pointer" and (declared := math.prod(region.type.shape)):
        if declared == count:
            return region.type.shape
        if region.type.kind == "array" and count % declared == 0:
            return (*region.type.shape, count // declared)
    return (count,)


# For an offset in a thread's frame: the variable that starts there, its size, and what reads its bits. A pointer has
# None for that, since only its launch can say what it points to.
Frame = dict[int, tuple[Variable, int, Callable[[int], Any] | None]]


def frame_variables(program: Program, declared: Callable[[int, Region], Variable | None]) -> Frame:
    """Map each offset in a thread's stack frame to the variable there, its size and its decoder.

    `declared` finds a region's declaration, or returns None to leave it out.
    """
    frame: Frame = {}
    for number, region in enumerate(program.regions):
        if region.space == "local" and region.type and is_shown(region) and (variable := declared(number, region)):
            if region.type.kind == "pointer":
                frame[region.start] = variable, region.type.size, None
            for suffix, offset, dtype in _numbers_in(region.type):
                part = replace(variable, name=variable.name + suffix)
                frame[region.start + offset] = part, dtype.itemsize, decoder(dtype)
    return frame


def _numbers_in(ctype: CType) -> Iterator[tuple[str, int, np.dtype]]:
    """Yield each number in a C type: what follows the variable's name, such as `[2].x`, its offset and its type."""
    if ctype.kind == "array":
        item = ctype.parts[0]
        for count, index in zip(range(_MOST_NUMBERS), np.ndindex(ctype.shape), strict=False):
            for suffix, offset, dtype in _numbers_in(item):
                yield "".join(f"[{each}]" for each in index) + suffix, count * item.size + offset, dtype
    elif ctype.kind == "struct":
        for name, member, start in zip(ctype.member_names, ctype.parts, _member_offsets(ctype), strict=False):
            prefix = f".{name}" if name and not name.startswith("__") else ""
            yield from ((prefix + suffix, start + offset, dtype) for suffix, offset, dtype in _numbers_in(member))
    elif ctype.kind != "pointer" and (known := dtype_of(ctype)):
        yield "", 0, known


def _member_offsets(struct: CType) -> list[int]:
    """Return where each member starts. Empty for a union, bit fields or a packed struct, which are not shown."""
    offsets, end = [], 0
    for member in struct.parts:
        offsets.append(end + -end % max((leaf.size or 1 for leaf in member.leaves()), default=1))
        end = offsets[-1] + member.size
    return offsets if end <= struct.size else []
