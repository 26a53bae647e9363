"""Copy arrays to CuPy or to the simulator. Arrays that share memory still do, since that can make a race."""

from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from rawsim.settings import changed
from wavefront.errors import InputError

ALIGNMENT = 256  # of an allocation. A copy of x[1:] starts as far past it as x[1:] does, and so has the same sectors


def is_on_device(value: object) -> bool:
    """Return True for an array of the simulator's or of CuPy's."""
    return hasattr(value, "get") and hasattr(value, "dtype")


def is_array(argument: Any) -> bool:
    """Return True for a device array, or for a NumPy array that stands for one: a lone number or struct does not."""
    if isinstance(argument, np.ndarray):
        return argument.ndim > 0 and not argument.dtype.hasobject and not (argument.size == 1 and argument.dtype.names)
    return is_on_device(argument)


def copy_arguments(arguments: Any, cp: ModuleType) -> tuple[Any, ...]:
    """Return a launch's arguments, with each NumPy or device array replaced by a copy that is one of `cp`'s."""
    if not isinstance(arguments, tuple | list):
        raise InputError("A kernel's arguments go in a tuple, such as (H, out, n). For just one, write (out,).")
    arguments = list(arguments)
    for position, argument in enumerate(arguments):
        if is_array(argument) and not argument.flags.c_contiguous:
            if not isinstance(argument, np.ndarray):
                raise InputError(
                    f"Argument {position + 1} is a strided or transposed view. A kernel gets only the address of its "
                    "first element, and would read the wrong ones. Pass cp.ascontiguousarray(...) of it."
                )
            arguments[position] = np.ascontiguousarray(argument)
    copies = copies_of(filter(is_array, arguments), cp)
    return tuple(copies.get(id(argument), argument) for argument in arguments)


def copies_of(arrays: Iterable[Any], cp: ModuleType, homes: Mapping[int, Any] = {}) -> dict[int, Any]:
    """Copy each NumPy or device array to one of `cp`'s. Return the copies by the id of the original.

    An array whose id is in `homes` is copied into that array, and so are its views. The others get new memory.
    """
    copies = {}
    for group in _overlapping_groups(arrays):
        if settled := [array for array in group if id(array) in homes]:
            start, memory = address_of(settled[0]), homes[id(settled[0])].data
        else:
            start = _byte_bounds(group[0])[0]
            if not isinstance(group[0], np.ndarray):
                start -= start % ALIGNMENT
            memory = cp.empty(max(_byte_bounds(array)[1] for array in group) - start, np.uint8).data
        for array in group:
            pointer = memory + (address_of(array) - start)
            copies[id(array)] = cp.ndarray(array.shape, array.dtype, pointer, array.strides)
            copy_into(copies[id(array)], array, cp)
    return copies


def copy_into(target: Any, source: Any, cp: ModuleType) -> None:
    """Copy `source` into `target`, which is one of `cp`'s arrays. No tally or profile counts the copy."""
    with changed(tallies=(), profiler=None):
        if not isinstance(source, cp.ndarray):
            source = cp.asarray(source if isinstance(source, np.ndarray) else source.get())
        target[...] = source


def address_of(array: Any) -> int:
    """Return the address of the first element of a NumPy or device array."""
    return array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr


def _overlapping_groups(arrays: Iterable[Any]) -> list[list[Any]]:
    """Group the arrays whose bytes overlap, each group in the order of its addresses."""
    groups: list[list[Any]] = []
    end = 0
    for array in sorted(arrays, key=lambda x: (id(type(x)), _byte_bounds(x))):
        low, high = _byte_bounds(array)
        if low >= end or type(array) is not type(groups[-1][0]):
            groups.append([])
            end = 0
        groups[-1].append(array)
        end = max(end, high)
    return groups


def _byte_bounds(array: Any) -> tuple[int, int]:
    """Return the address of an array's lowest byte, and the one past its highest."""
    address = address_of(array)
    if not array.size:
        return address, address
    spans = [(length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    low, high = sum(min(0, span) for span in spans), sum(max(0, span) for span in spans)
    return address + low, address + high + array.dtype.itemsize
