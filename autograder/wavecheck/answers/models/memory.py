"""Arrays as a kernel sees them on the simulator: flat, a stray read gives 0, and a stray write is dropped."""

from typing import Any

import numpy as np

import rawsim

_ZERO = np.int64(0)


def read(array: np.ndarray, index: Any) -> np.ndarray:
    """Return the elements of the flat `array` at `index`, with 0 for each index that is out of bounds."""
    inside = np.asarray(index, np.int64).view(np.uint64) < array.size  # a negative index turns huge
    return np.where(inside, array.take(index, mode="clip"), _ZERO if array.dtype.kind == "i" else 0)


def write(array: np.ndarray, index: np.ndarray, values: Any, where: np.ndarray) -> np.ndarray:
    """Return a copy of `array` with `values` written at `index`, `where` True. Of several to one element, the last
    stays.
    """
    index, values, where = np.broadcast_arrays(index, values, where)
    keep = where & (index >= 0) & (index < array.size)
    result = array.copy()
    result.put(index[keep], values[keep])
    return result


def blank(shape: int | tuple[int, ...], dtype: type = np.int32) -> np.ndarray:
    """Return an array that holds what `cp.empty` does."""
    return np.full(shape, rawsim.poison(dtype), dtype)
