"""Turn logged bits into numbers, and work out what the log leaves out: an atomic's result and a shuffle's source."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rawsim.layout import WARP
from rawsim.ptx.dwarf import CType, dtype_of
from rawsim.ptx.syntax import BITS, Instruction

_ATOMICS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "add": lambda old, a, b: old + a,
    "min": lambda old, a, b: min(old, a),
    "max": lambda old, a, b: max(old, a),
    "and": lambda old, a, b: old & a,
    "or": lambda old, a, b: old | a,
    "xor": lambda old, a, b: old ^ a,
    "exch": lambda old, a, b: a,
    "cas": lambda old, a, b: b if old == a else old,
    "inc": lambda old, a, b: 0 if old >= a else old + 1,
    "dec": lambda old, a, b: a if old == 0 or old > a else old - 1,
}


@cache
def decoder(dtype: np.dtype) -> Callable[[int], Any]:
    """Return a function that reads the low bits of an integer as a number of this dtype."""
    mask = (1 << 8 * dtype.itemsize) - 1
    if dtype.kind == "f":
        unpack, size = struct.Struct(f"<{dtype.char}").unpack, dtype.itemsize
        return lambda bits: unpack((bits & mask).to_bytes(size, "little"))[0]
    if dtype.kind == "b":
        return lambda bits: bool(bits & mask)
    sign = (mask + 1) // 2 if dtype.kind == "i" else 0
    return lambda bits: (bits & mask ^ sign) - sign


def instruction_dtype(step: Instruction) -> np.dtype:
    """Return the type of number that an instruction works on. Plain bits count as a signed integer."""
    letter = {"f": "f", "u": "u"}.get(step.type[0], "i")
    return np.dtype(f"{letter}{max(1, BITS[step.type] // 8)}")


def common_dtype(ctype: CType | None) -> np.dtype | None:
    """Return the type that all the numbers in a C type have, or None if they differ."""
    dtypes = {dtype_of(leaf) for leaf in ctype.leaves()} if ctype else set()
    return dtypes.pop() if len(dtypes) == 1 else None


def atomic_result(step: Instruction, old: int, a: int, b: int) -> int:
    """Return the bits that an atomic leaves in memory, given those that it found and those of its operands."""
    if step.type == "f16x2":
        half = step._replace(mods=("add", "f16"))
        return atomic_result(half, old, a, 0) | atomic_result(half, old >> 16, a >> 16, 0) << 16
    dtype = instruction_dtype(step)
    operation = next(_ATOMICS[mod] for mod in step.mods if mod in _ATOMICS)
    result = operation(*map(decoder(dtype), (old, a, b)))
    if dtype.kind != "f":
        return int(result) % (1 << 8 * dtype.itemsize)
    with np.errstate(all="ignore"):
        return int.from_bytes(np.array(result).astype(dtype).tobytes(), "little")


def shuffle_source(step: Instruction, lane: int, distance: int, limits: int) -> int:
    """Return the lane that a shuffle reads, as the PTX manual defines it. Past the edge, a lane reads itself."""
    distance %= WARP
    segment = limits >> 8 & 31
    edge = lane & segment | limits & 31 & ~segment
    if "up" in step.mods:
        return lane - distance if lane - distance >= edge else lane
    if "down" in step.mods:
        source = lane + distance
    elif "bfly" in step.mods:
        source = lane ^ distance
    else:
        source = lane & segment | distance & ~segment
    return source if source <= edge else lane
