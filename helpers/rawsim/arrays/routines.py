"""Arithmetic, reductions and rearrangements. NumPy does the work, and each table says how its names are wrapped."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rawsim.arrays import creation, unwritten
from rawsim.arrays.ndarray import ROUTINES, compute_array, device_arrays, ndarray, validate_layout
from rawsim.device import streams

_ELEMENTWISE = """
    add subtract multiply divide true_divide floor_divide remainder mod fmod power negative positive absolute abs sign
    square sqrt cbrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan arctan2 hypot sinh
    cosh tanh floor ceil rint trunc maximum minimum fmax fmin equal not_equal less less_equal greater greater_equal
    logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor invert left_shift right_shift
    isnan isinf isfinite conjugate"""
_METHODS = """
    sum prod max min argmax argmin mean std var any all cumsum cumprod clip round dot take repeat argsort nonzero"""
_FUNCTIONS = """
    amax amin around where sort unique bincount count_nonzero flatnonzero argwhere searchsorted unravel_index diff
    matmul outer tile roll pad diag tril triu copy array_equal concatenate stack vstack hstack"""
_VIEW_METHODS = "reshape ravel transpose squeeze swapaxes diagonal"
_VIEW_FUNCTIONS = "flip fliplr flipud expand_dims broadcast_to moveaxis"
_TAKE_LISTS = {"concatenate", "stack", "vstack", "hstack"}
# The size of what these give depends on the values, so the host waits for the device before it can allocate.
_WAITING = {"nonzero", "flatnonzero", "argwhere", "unique", "bincount"}
_REDUCTIONS = """
    sum prod max min amax amin argmax argmin mean std var any all dot matmul count_nonzero array_equal allclose
    linalg.norm"""
_BINARY = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "pow": "power", "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
    "lshift": "left_shift", "rshift": "right_shift", "matmul": "matmul",
}  # fmt: skip
_ONE_WAY = {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
    "neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert",
}  # fmt: skip


def _host(value: Any) -> Any:
    """Return the NumPy arrays behind the device arrays in a value. Raise if it has a host array."""
    if isinstance(value, np.ndarray) and value.ndim:
        raise TypeError(
            "A device array and a NumPy array cannot be combined. Bring the first to the host with .get(), "
            "or send the second to the device with cp.asarray()."
        )
    if isinstance(value, list | tuple):
        return type(value)(map(_host, value))
    return value._host if isinstance(value, ndarray) else value


def _require_device(name: str, value: object) -> None:
    """Raise unless an operand of `cp.name` is a device array or a number."""
    if isinstance(value, list | tuple | str | np.ndarray) or value is None:
        _host(value)
        raise TypeError(f"cp.{name} takes device arrays and numbers, not {type(value).__name__}. Use cp.asarray().")


def wrap_computation(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a NumPy function so that it takes device arrays, and gives new ones."""
    reduces = name in _REDUCTIONS.split()

    def routine(*inputs: Any, out: ndarray | None = None, **options: Any) -> Any:
        """Check the operands, run the NumPy function on them, and return device arrays, or fill `out`."""
        elementwise = isinstance(function, np.ufunc) and not function.signature
        if isinstance(function, np.ufunc) and len(inputs) > function.nin:
            inputs, out = inputs[:-1], inputs[-1]
        operands = inputs if elementwise or name == "where" else inputs[:1]
        if name in _TAKE_LISTS and operands and isinstance(operands[0], list | tuple):
            operands = tuple(operands[0])
        for value in operands:
            _require_device(name, value)
        if name in _WAITING or (name == "where" and len(inputs) == 1):
            streams.wait(f"cp.{name}()")
        arguments, keywords = _host(inputs), {key: _host(value) for key, value in options.items()}
        label, read = f"cp.{name}()", list(device_arrays((*inputs, *options.values())))
        if elementwise and math.prod(getattr(value, "size", 1) for value in arguments) > 1 << 24:
            validate_layout(np.broadcast_shapes(*map(np.shape, arguments)), np.result_type(*arguments))
        if out is not None:
            _require_device(name, out)
            out._write(label, lambda: function(*arguments, out=out._host, **keywords), read)
            return out

        def compute() -> Any:
            """Call the NumPy function on the host arrays behind the arguments."""
            if elementwise:
                return function(*arguments, **keywords)
            with warnings.catch_warnings(action="ignore"):  # such as for the mean of nothing
                return function(*arguments, **keywords)

        with np.errstate(all="ignore"):
            first = compute()
        if isinstance(first, tuple):
            return tuple(
                compute_array(partial(lambda n: compute()[n], n), part, label, read) for n, part in enumerate(first)
            )
        aliases = any(isinstance(value, np.ndarray) and np.may_share_memory(first, value) for value in arguments)
        result = compute_array(
            compute, first.copy() if aliases and isinstance(first, np.ndarray) else first, label, read
        )
        if reduces and read and not streams.recording():
            unwritten.require_some_written(result._allocation, (read[0]._allocation, read[0]._host), label)
        return result

    routine.__name__ = name
    return routine


def _wrap_view(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a NumPy function that gives a view of its first argument where it can."""

    def routine(a: ndarray, *inputs: Any, **options: Any) -> ndarray:
        """Run the NumPy function on a device array, and return a view of it, or a copy if NumPy copied."""
        _require_device(name, a)
        return a._derive(lambda: function(a._host, *inputs, **options))

    routine.__name__ = name
    return routine


def _wrap_comparison(name: str) -> Callable[..., Any]:
    """Wrap `isclose` or `allclose`, which unlike the rest send a host array to the device themselves."""
    compare = wrap_computation(name, getattr(np, name))

    def routine(a: Any, b: Any, *inputs: Any, **options: Any) -> Any:
        """Send both operands to the device, unless they are numbers, and compare them."""
        return compare(*(x if np.isscalar(x) else creation.asarray(x) for x in (a, b)), *inputs, **options)

    routine.__name__ = name
    return routine


def _copyto(dst: ndarray, src: Any, casting: Any = "same_kind") -> None:
    """Copy `src` into the device array `dst`."""
    _require_device("copyto", dst)
    source = _host(src)
    dst._write("cp.copyto()", lambda: np.copyto(dst._host, source, casting), list(device_arrays(src)))


def _operators(method: str, routine: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """Return the plain, reflected and in-place methods of one binary operator."""
    return {
        f"__{method}__": routine,
        f"__r{method}__": lambda self, other: routine(other, self),
        f"__i{method}__": lambda self, other: routine(self, other, out=self),
    }


ROUTINES.update(
    {name: wrap_computation(name, getattr(np, name)) for name in (_ELEMENTWISE + _METHODS + _FUNCTIONS).split()}
)
ROUTINES.update({name: _wrap_view(name, getattr(np, name)) for name in f"{_VIEW_METHODS} {_VIEW_FUNCTIONS}".split()})
ROUTINES.update({name: getattr(creation, name) for name in ("empty_like", "zeros_like", "ones_like", "full_like")})
ROUTINES.update({name: _wrap_comparison(name) for name in ("isclose", "allclose")})
ROUTINES.update(copyto=_copyto, shape=lambda a: a.shape, ndim=lambda a: a.ndim, size=lambda a: a.size)

_members = {name: wrap_computation(name, getattr(np.ndarray, name)) for name in [*_METHODS.split(), "flatten"]}
_members |= {name: _wrap_view(name, getattr(np.ndarray, name)) for name in [*_VIEW_METHODS.split(), "view"]}
_members |= {f"__{method}__": ROUTINES[name] for method, name in _ONE_WAY.items()}
_members["__divmod__"] = lambda self, other: (self // other, self % other)
for _method, _name in _BINARY.items():
    _members |= _operators(_method, ROUTINES[_name])
for _name, _member in _members.items():
    setattr(ndarray, _name, _member)
