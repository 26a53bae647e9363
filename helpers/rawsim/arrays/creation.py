"""Make device arrays, and move them between host and device."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rawsim.arrays.ndarray import adopt, compute_array, device_arrays, ndarray, record_new_array, validate_layout
from rawsim.device import streams
from rawsim.settings import add_to_tallies


def _host_values(value: Any) -> Any:
    """Return a value with each device array in it replaced by the NumPy array behind it."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], ndarray | list | tuple):
        return [_host_values(item) for item in value]
    return value._host if isinstance(value, ndarray) else value


def array(
    obj: Any,
    dtype: DTypeLike | None = None,
    copy: bool | None = True,
    order: Any = "K",
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    """Copy a host array, a list or a device array into a new device array."""
    order = order or "K"
    if isinstance(obj, ndarray):
        fits = order in "KA" or obj.flags[order]
        same = not copy and fits and (dtype is None or np.dtype(dtype) == obj.dtype)
        result = obj if same else obj.astype(obj.dtype if dtype is None else dtype, order)
        return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result
    if parts := list(device_arrays(list(obj) if isinstance(obj, tuple) else obj)):
        return compute_array(
            lambda: np.array(_host_values(obj), dtype, order=order, ndmin=ndmin), None, "cp.array()", parts
        )
    with np.errstate(all="ignore"):
        host = obj if type(obj) is np.ndarray else np.asarray(obj, dtype)
        _, dtype = validate_layout(host.shape, host.dtype if dtype is None else dtype)
        host = np.array(host, dtype, order=order, ndmin=ndmin)
    streams.refuse_capture("Copying from the host")
    add_to_tallies(copies_to_device=1, bytes_to_device=host.nbytes)
    result = adopt(host)
    if blocking:
        streams.wait("Copying from the host")
    else:
        record_new_array("cp.asarray()", result)
    return result


def asarray(a: Any, dtype: DTypeLike | None = None, order: Any = None, *, blocking: bool = False) -> ndarray:
    """Return `a` on the device. A device array of the right dtype and order is not copied."""
    return array(a, dtype, False, order, blocking=blocking)


def _in_order(name: str, a: ndarray, dtype: DTypeLike | None, order: str) -> ndarray:
    """Return a device array in C or Fortran order, copied only if it must be."""
    if not isinstance(a, ndarray):
        raise TypeError(f"cp.{name} takes a device array. Send a host array over with cp.asarray() first.")
    return array(a, dtype, False, order, 1)


def ascontiguousarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    """Return a device array in C order, copied only if it must be."""
    return _in_order("ascontiguousarray", a, dtype, "C")


def asfortranarray(a: ndarray, dtype: DTypeLike | None = None) -> ndarray:
    """Return a device array in Fortran order, copied only if it must be."""
    return _in_order("asfortranarray", a, dtype, "F")


def asnumpy(a: Any, stream: Any = None, order: Any = "C", out: Any = None) -> np.ndarray:
    """Return `a` as a NumPy array on the host."""
    return a.get(stream, order, out) if isinstance(a, ndarray) else np.asarray(a, order=order)


def empty(shape: Any, dtype: DTypeLike = float, order: Any = "C") -> ndarray:
    """Make a device array whose elements are unwritten."""
    return ndarray(shape, dtype, order=order)


def zeros(shape: Any, dtype: DTypeLike = float, order: Any = "C") -> ndarray:
    """Make a device array of zeros."""
    shape, dtype = validate_layout(shape, dtype)
    return compute_array(lambda: np.zeros(shape, dtype, order))


def ones(shape: Any, dtype: DTypeLike = float, order: Any = "C") -> ndarray:
    """Make a device array of ones."""
    return full(shape, 1, np.dtype(dtype), order)


def full(shape: Any, fill_value: Any, dtype: DTypeLike | None = None, order: Any = "C") -> ndarray:
    """Make a device array with `fill_value` in every element."""
    value = _host_values(fill_value)
    shape, dtype = validate_layout(shape, np.asarray(value).dtype if dtype is None else dtype)
    return compute_array(
        lambda: np.full(shape, value, dtype, order), None, "cp.full()", list(device_arrays(fill_value))
    )


def _like(a: ndarray | np.ndarray, dtype: DTypeLike | None, order: str, shape: Any) -> dict[str, Any]:
    """Return the shape, dtype and order for an array like `a`, as keyword arguments."""
    if order in "KA":
        order = "F" if a.flags.f_contiguous and not a.flags.c_contiguous else "C"
    return {"shape": a.shape if shape is None else shape, "dtype": a.dtype if dtype is None else dtype, "order": order}


def empty_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    """Make an unwritten device array with the shape and dtype of `a`."""
    return empty(**_like(a, dtype, order, shape))


def zeros_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    """Make a device array of zeros with the shape and dtype of `a`."""
    return zeros(**_like(a, dtype, order, shape))


def ones_like(a: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None) -> ndarray:
    """Make a device array of ones with the shape and dtype of `a`."""
    return ones(**_like(a, dtype, order, shape))


def full_like(
    a: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "K", *, shape: Any = None
) -> ndarray:
    """Make a device array of `fill_value` with the shape and dtype of `a`."""
    return full(fill_value=fill_value, **_like(a, dtype, order, shape))


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None) -> ndarray:
    """Make a device array of the numbers from `start` up to `stop`, `step` apart."""
    start, stop, step = map(_host_values, (0, start, step) if stop is None else (start, stop, step))
    validate_layout(int((stop - start) / step), dtype)
    return compute_array(lambda: np.arange(start, stop, step, dtype=dtype))


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike | None = None) -> ndarray:
    """Make a device array of `num` evenly spaced numbers from `start` to `stop`."""
    validate_layout(num, dtype)
    return compute_array(lambda: np.linspace(_host_values(start), _host_values(stop), num, endpoint, dtype=dtype))


def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> ndarray:
    """Make a device matrix with ones on diagonal `k`, and zeros elsewhere."""
    _, dtype = validate_layout((N, N if M is None else M), dtype)
    return compute_array(lambda: np.eye(N, M, k, dtype))
