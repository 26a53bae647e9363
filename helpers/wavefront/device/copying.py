"""Copy device arrays, within CuPy or the simulator or from one to the other. Those that share memory still do."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

from rawsim.settings import changed

ALIGNMENT = 256  # of an allocation. A copy of x[1:] starts as far past it as x[1:] does, and so has the same sectors


def copies_of(arrays: Iterable[Any], cp: ModuleType) -> dict[int, Any]:
    """A copy of each array as one of `cp`'s, by the id of the original."""
    groups: list[list[Any]] = []
    end = 0
    for array in sorted(arrays, key=lambda x: (id(type(x)), _bounds(x))):
        low, high = _bounds(array)
        if low >= end or type(array) is not type(groups[-1][0]):
            groups.append([])
            end = 0
        groups[-1].append(array)
        end = max(end, high)
    copies = {}
    for group in groups:
        start = _bounds(group[0])[0] // ALIGNMENT * ALIGNMENT
        memory = cp.empty(max(_bounds(array)[1] for array in group) - start, np.uint8).data
        for array in group:
            copies[id(array)] = cp.ndarray(array.shape, array.dtype, memory + (array.data.ptr - start), array.strides)
            copy_into(copies[id(array)], array, cp)
    return copies


def copy_into(target: Any, source: Any, cp: ModuleType) -> None:
    """`target` is one of `cp`'s arrays. The copy is no part of the driver's work, so nothing counts it."""
    with changed(tallies=(), profiler=None):
        target[...] = source if isinstance(source, cp.ndarray) else cp.asarray(source.get())


def _bounds(array: Any) -> tuple[int, int]:
    """The address of its lowest byte, and the one past its highest."""
    address = array.data.ptr
    if not array.size:
        return address, address
    spans = [(length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    low, high = sum(min(0, span) for span in spans), sum(max(0, span) for span in spans)
    return address + low, address + high + array.dtype.itemsize
