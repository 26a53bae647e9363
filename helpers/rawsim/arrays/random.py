"""The common part of `cupy.random`. A seed repeats its numbers here, and they are not the ones a GPU would give."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rawsim.arrays.ndarray import compute_array, ndarray, validate_layout
from rawsim.errors import missing_name_error


@cache
def _generator() -> "np.random.RandomState":
    """Return the one NumPy generator behind `cp.random`, which is made at the first call."""
    return np.random.RandomState()


def _draw(name: str, size: Any, dtype: DTypeLike, *parameters: Any, **options: Any) -> ndarray:
    """Return a device array from NumPy's generator of that name."""
    shape, dtype = validate_layout(() if size is None else size, dtype)
    return compute_array(lambda: getattr(_generator(), name)(*parameters, size=shape, **options).astype(dtype))


def seed(seed: int | None = None) -> None:
    """Restart the random numbers from a seed."""
    _generator().seed(seed)


def random(size: Any = None, dtype: DTypeLike = float) -> ndarray:
    """Return a device array of numbers from 0 up to 1."""
    return _draw("random_sample", size, dtype)


def rand(*size: int, dtype: DTypeLike = float) -> ndarray:
    """Return a device array of numbers from 0 up to 1, with one argument for each axis."""
    return random(size, dtype)


def uniform(low: float = 0.0, high: float = 1.0, size: Any = None, dtype: DTypeLike = float) -> ndarray:
    """Return a device array of numbers from `low` up to `high`."""
    return _draw("uniform", size, dtype, low, high)


def normal(loc: float = 0.0, scale: float = 1.0, size: Any = None, dtype: DTypeLike = float) -> ndarray:
    """Return a device array of normally distributed numbers."""
    return _draw("normal", size, dtype, loc, scale)


def randn(*size: int, dtype: DTypeLike = float) -> ndarray:
    """Return a device array of standard normal numbers, with one argument for each axis."""
    return normal(size=size, dtype=dtype)


def randint(low: int, high: int | None = None, size: Any = None, dtype: DTypeLike = np.int64) -> ndarray:
    """Return a device array of whole numbers from `low` up to `high`, or from 0 up to `low`."""
    return _draw("randint", size, dtype, low, high)


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupy.random`."""
    raise missing_name_error("cp.random", name)
