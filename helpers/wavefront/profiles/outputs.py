"""What a profiled launch or driver gave, and whether another gave the same. Wrong work is easily fast."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import rawsim
from wavefront.device.variables import nested_values

RESULT = "the result"
# Another order of the work changes a float by far less than these shares of it, and of the largest.
RTOL, ATOL, HALF_RTOL = 1e-3, 1e-4, 1e-2


@dataclass(frozen=True)
class Outputs:
    """`changed` has what was returned and the arrays that changed. `unchanged` names the other array arguments."""

    changed: dict[str, np.ndarray]
    unchanged: tuple[str, ...]
    wrote: bool


def host_copies(arguments: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Return a copy on the host of each argument that is a device array."""
    return {name: value.get() for name, value in arguments.items() if isinstance(value, rawsim.ndarray)}


def outputs_of(before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray], result: Any, wrote: bool) -> Outputs:
    """Collect the arrays that differ between `before` and `after`, and the arrays, numbers and text in `result`."""
    changed = {name: array for name, array in after.items() if array.tobytes() != before[name].tobytes()}
    unchanged = tuple(name for name in after if name not in changed)
    returned = nested_values(result)
    if len(returned) > 1 and all(isinstance(part, int | float | np.number) for part in returned):
        returned = [np.array(returned)]
    for number, part in enumerate(returned):
        if isinstance(part, rawsim.ndarray | np.ndarray | np.generic | int | float | str):
            name = f"part {number + 1} of {RESULT}" if number else RESULT
            changed[name] = part.get() if isinstance(part, rawsim.ndarray) else np.array(part)
    return Outputs(changed, unchanged, wrote)


def differing(one: Outputs, other: Outputs, scratch: Collection[str], read_back: Collection[str]) -> list[str]:
    """Return the names of the outputs in which the two differ, apart from those in `scratch`.

    An array in `read_back` is scratch too, if only one of the two changes it and their other outputs agree.
    """
    first, second = ({k: v for k, v in each.changed.items() if k not in scratch} for each in (one, other))
    if one.wrote != other.wrote:
        return [name for name in first | second if name not in read_back] or [RESULT]
    wrong = [name for name in first if name in second and not _agree(first[name], second[name])]
    skipped = [name for name in first if name in other.unchanged] + [name for name in second if name in one.unchanged]
    if first.keys() & second.keys():
        return wrong + [name for name in skipped if name not in read_back]
    if skipped or not (first and second):
        return skipped or [*first, *second]
    # They have no name in common, so each output of the one with fewer must be among the other's.
    fewer, more = sorted((first, second), key=len)
    return [name for name, array in fewer.items() if not any(_agree(array, each) for each in more.values())]


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    """Return True if the values match. Of arrays in two layouts, padding and the order are left out."""
    if one.dtype.kind not in "biufc" or other.dtype.kind not in "biufc":
        return np.array_equal(one, other)
    if one.shape != other.shape:
        one, other = (np.sort(each[(each != 0) & (each != rawsim.poison(each.dtype))]) for each in (one, other))
        if one.shape != other.shape:
            return False
    if one.dtype.kind not in "fc" and other.dtype.kind not in "fc":
        return np.array_equal(one, other)
    largest = np.abs(one[np.isfinite(one) & (one != rawsim.poison(one.dtype))]).max(initial=0)
    rtol = HALF_RTOL if np.float16 in (one.dtype, other.dtype) else RTOL
    return bool(np.allclose(other, one, rtol, ATOL * float(largest), equal_nan=True))
