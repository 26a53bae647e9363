"""The common part of `cupy.random`. A seed repeats its numbers here, and they are not the ones a GPU would give."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rawsim.arrays.ndarray import compute_array, ndarray, validate_layout
from rawsim.errors import missing_name_error


@cache
def _generator() -> "np.random.RandomState":
    return np.random.RandomState()


def _draw(name: str, size: Any, dtype: DTypeLike, *parameters: Any, **options: Any) -> ndarray:
    shape, dtype = validate_layout(() if size is None else size, dtype)
    return compute_array(lambda: getattr(_generator(), name)(*parameters, size=shape, **options).astype(dtype))


def seed(seed: int | None = None) -> None:
    _generator().seed(seed)


def random(size: Any = None, dtype: DTypeLike = float) -> ndarray:
    return _draw("random_sample", size, dtype)


def rand(*size: int, dtype: DTypeLike = float) -> ndarray:
    return random(size, dtype)


def uniform(low: float = 0.0, high: float = 1.0, size: Any = None, dtype: DTypeLike = float) -> ndarray:
    return _draw("uniform", size, dtype, low, high)


def normal(loc: float = 0.0, scale: float = 1.0, size: Any = None, dtype: DTypeLike = float) -> ndarray:
    return _draw("normal", size, dtype, loc, scale)


def randn(*size: int, dtype: DTypeLike = float) -> ndarray:
    return normal(size=size, dtype=dtype)


def randint(low: int, high: int | None = None, size: Any = None, dtype: DTypeLike = np.int64) -> ndarray:
    return _draw("randint", size, dtype, low, high)


def __getattr__(name: str) -> Any:
    raise missing_name_error("cp.random", name)
