"""Run a student's kernel or driver on the simulator, even where `cp` is real CuPy."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import rawsim
from rawsim import RawKernel  # a notebook may put a wrapper in place of cp.RawKernel
from wavefront.device.copying import copies_of, copy_into
from wavefront.device.variables import dict_variable, globals_of, map_nested, nested_values, reachable_variables
from wavefront.errors import WrongKind


def is_kernel(value: Any) -> bool:
    """Return True for anything that has CUDA source as its `code`, as a RawKernel has."""
    return isinstance(getattr(value, "code", None), str)


def simulated_kernel(kernel: Any, options: Iterable[str] | None = None) -> Any:
    """Return a simulator kernel of the same code, with the kernel's own compiler options unless others are given."""
    if not is_kernel(kernel):
        raise WrongKind(f"Expected a kernel made by cp.RawKernel(code, name), not {type(kernel).__name__}.")
    options = tuple(kernel.options if options is None else options)
    return _cached_kernel(
        kernel.code, kernel.name, options, getattr(kernel, "backend", "nvrtc"), shared_limit_of(kernel)
    )


def shared_limit_of(kernel: Any) -> int | None:
    """Return a kernel's max_dynamic_shared_size_bytes or None, without compiling a simulator kernel."""
    if isinstance(kernel, RawKernel):
        return kernel._dynamic_shared
    try:
        return int(kernel.max_dynamic_shared_size_bytes)
    except Exception:  # if CuPy cannot compile it, the simulator will say why
        return None


@functools.lru_cache(maxsize=256)
def _cached_kernel(code: str, name: str, options: tuple[str, ...], backend: str, shared_limit: int | None) -> Any:
    """Return a simulator kernel for this code and these options, and the same one for the same arguments."""
    kernel = rawsim.RawKernel(code, name, options, backend)
    kernel._dynamic_shared = shared_limit
    return kernel


def kernel_for(cp: ModuleType, kernel: Any) -> Any:
    """Return a version of `kernel` that `cp` can launch."""
    if cp is rawsim:
        return simulated_kernel(kernel)
    if not isinstance(kernel, RawKernel):
        return kernel
    real = cp.RawKernel(kernel.code, kernel.name, kernel.options, kernel.backend)
    if (limit := shared_limit_of(kernel)) is not None:
        real.max_dynamic_shared_size_bytes = limit
    return real


@contextmanager
def simulated_cp(function: Callable[..., Any]) -> Iterator[None]:
    """Inside the block, replace the CuPy, kernels and arrays in `function`'s variables with the simulator's."""
    with moved_to(rawsim, function):
        yield


@contextmanager
def moved_to(cp: ModuleType, function: Any, *values: Any, on_copies: bool = False) -> Iterator[list[Any]]:
    """Yield `function` and `values` with their kernels and arrays converted to `cp`'s.

    Inside the block, the function's variables are converted too. What is written to a converted array is copied back at
    the end. With `on_copies`, no array is changed.
    """
    cupy: Any = sys.modules.get("cupy")
    leaves_cupy = cp is rawsim and cupy not in (None, rawsim)
    if not (leaves_cupy or on_copies):
        yield [function, *values]
        return
    real_array, real_kernel = getattr(cupy, "ndarray", ()), getattr(cupy, "RawKernel", ())

    def is_copied(value: Any) -> bool:
        """Return True for an array that must be copied to `cp`."""
        return isinstance(value, real_array) or (on_copies and isinstance(value, rawsim.ndarray))

    def is_cupys(value: Any) -> bool:
        """Return True for the real CuPy module or one of its kernels, when those are to be replaced."""
        return leaves_cupy and (value is cupy or (isinstance(value, real_kernel) and is_kernel(value)))

    def must_move(value: Any) -> bool:
        """Return True if the value, or anything nested in it, must be converted to `cp`'s."""
        return any(is_cupys(part) or is_copied(part) for part in nested_values(value))

    # A notebook may hold gigabytes on the GPU, so only the arrays that the code names are copied.
    namespace, given = globals_of(function), [function, *values]
    variables = [variable for variable in reachable_variables(given, namespace) if must_move(variable.value)]
    variables += [dict_variable(namespace, name) for name, value in namespace.items() if is_cupys(value)]
    if leaves_cupy:  # for a driver that imports it. This comes last, since CuPy itself may import it until then
        variables.append(dict_variable(sys.modules, "cupy"))
    held = [*given, *(variable.value for variable in variables)]
    arrays = {id(part): part for value in held for part in nested_values(value) if is_copied(part)}
    copies = copies_of(arrays.values(), cp)

    def move(value: Any) -> Any:
        """Return `cp`'s version of a kernel, an array or the CuPy module, and any other value as it is."""
        if is_kernel(value):
            return kernel_for(cp, value)
        return cp if is_cupys(value) else copies.get(id(value), value)

    moved = [map_nested(value, move) if on_copies or must_move(value) else value for value in given]
    try:
        for variable in variables:
            variable.assign(map_nested(variable.value, move))
        yield moved
    finally:
        for variable in variables:
            variable.assign(variable.value)
    if not on_copies:
        for key, array in arrays.items():
            copy_into(array, copies[key], cupy)


@dataclass(frozen=True, repr=False)
class Bill:
    """What a driver returned, as `result`, and each count of the simulator's tally as an attribute."""

    result: Any
    _tally: Any

    def __getattr__(self, name: str) -> Any:
        """Return one of the run's counts, such as `launches`, by name."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._tally, name)

    def __repr__(self) -> str:
        return repr(self._tally)


def bill(
    driver: Callable[..., Any], kernel: Any, *args: Any, warps: bool = False, checks: Literal["all", "bounds"] = "all"
) -> Bill:
    """Run `driver(kernel, *args)` on the simulator, and count its launches, threads, copies and bytes.

    With `warps`, also count the memory sectors and the idle lanes of each warp. `checks` is as in `rawsim.checks`.
    """
    kernel = simulated_kernel(kernel)
    with moved_to(rawsim, driver, *args) as (moved, *given), rawsim.checks(checks), rawsim.tally(warps) as tally:
        result = moved(kernel, *given)
    return Bill(result, tally)
