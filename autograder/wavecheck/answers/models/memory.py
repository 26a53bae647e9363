"""Arrays as a kernel sees them on the simulator: flat, a stray read gives 0, and a stray write is dropped."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import rawsim

_poison = functools.cache(rawsim.poison)


def read(array: np.ndarray, index: Any) -> np.ndarray:
    """Return the elements of the flat `array` at `index`, with 0 for each index that is out of bounds."""
    padded = np.zeros(array.size + 2, np.int64 if array.dtype.kind == "i" else array.dtype)
    padded[1:-1] = array.ravel()
    return padded.take(index + 1, mode="clip")


def write(array: np.ndarray, index: np.ndarray, values: Any, where: np.ndarray) -> np.ndarray:
    """Return a copy of `array` with `values` written at `index`, `where` True. Of several to one element, the last
    stays.
    """
    places = np.where(where & (index >= 0), index, array.size)  # each stray write goes to one spare element
    if np.shape(values) not in (places.shape, ()):
        places, values = np.broadcast_arrays(places, values)
    result = np.empty(array.size + 1, array.dtype)
    result[:-1] = array.ravel()
    result.put(places, values, mode="clip")
    return result[:-1].reshape(array.shape)


def write_each(array: np.ndarray, index: np.ndarray, values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield copies of `array` with `values` written at `index`, so that each of several to one element stays in one."""
    while index.size:
        _, first = np.unique(index, return_index=True)
        yield write(array, index[first], values[first], np.array(True))
        index, values = np.delete(index, first), np.delete(values, first)


def blank(shape: int | tuple[int, ...], dtype: type = np.int32) -> np.ndarray:
    """Return an array that holds what `cp.empty` does."""
    return np.full(shape, _poison(dtype), dtype)
