"""Run a student's kernel or driver on the simulator, even where `cp` is real CuPy."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import rawsim
from wavefront.device.copying import copies_of, copy_into
from wavefront.device.kernels import (
    is_kernel,
    is_module,
    library_of,
    paired_variables,
    simulated_kernel,
    variables_kept,
    version_for,
)
from wavefront.device.variables import dict_variable, globals_of, map_nested, nested_values, reachable_variables


@contextmanager
def simulated_cp(function: Callable[..., Any]) -> Iterator[None]:
    """Inside the block, replace the CuPy, kernels and arrays in `function`'s variables with the simulator's."""
    with moved_to(rawsim, function):
        yield


@contextmanager
def moved_to(cp: ModuleType, function: Any, *values: Any, on_copies: bool = False) -> Iterator[list[Any]]:
    """Yield `function` and `values` with their kernels, modules and arrays converted to `cp`'s.

    Inside the block, the function's variables are converted too. What is written to a converted array is copied back at
    the end. With `on_copies`, no array is changed. A __device__ or __constant__ variable counts as an array.
    """
    cupy: Any = sys.modules.get("cupy")
    leaves_cupy = cp is rawsim and cupy not in (None, rawsim)
    if not (leaves_cupy or on_copies):
        yield [function, *values]
        return
    real_array = getattr(cupy, "ndarray", ())

    def is_copied(value: Any) -> bool:
        """Return True for an array that must be copied to `cp`."""
        return isinstance(value, real_array) or (on_copies and isinstance(value, rawsim.ndarray))

    def is_cupys(value: Any) -> bool:
        """Return True for the real CuPy or one of its kernels or modules, when those are to be replaced."""
        return leaves_cupy and (value is cupy or library_of(value) is cupy)

    def must_move(value: Any) -> bool:
        """Return True if the value, or anything nested in it, must be converted to `cp`'s."""
        return any(is_cupys(part) or is_copied(part) for part in nested_values(value))

    # A notebook may hold gigabytes on the GPU, so only the arrays that the code names are copied.
    namespace, given = globals_of(function), [function, *values]
    reachable = list(reachable_variables(given, namespace))
    variables = [variable for variable in reachable if must_move(variable.value)]
    variables += [dict_variable(namespace, name) for name, value in namespace.items() if is_cupys(value)]
    if leaves_cupy:  # for a driver that imports it. This comes last, since CuPy itself may import it until then
        variables.append(dict_variable(sys.modules, "cupy"))
    held = [part for value in (*given, *(variable.value for variable in reachable)) for part in nested_values(value)]
    homes = [(own, home) for part in held for own, home in paired_variables(part, cp) if is_copied(own)]
    arrays = {id(part): part for part in (*held, *(own for own, _ in homes)) if is_copied(part)}

    def move(value: Any) -> Any:
        """Return `cp`'s version of a kernel, a module, an array or CuPy itself, and any other value as it is."""
        if is_kernel(value) or is_module(value):
            return version_for(cp, value)
        return cp if is_cupys(value) else copies.get(id(value), value)

    with variables_kept(cp, *(held if on_copies else ())):
        copies = copies_of(arrays.values(), cp, {id(own): home for own, home in homes})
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
    simulated = simulated_kernel(kernel)
    with (
        moved_to(rawsim, driver, kernel, *args) as (moved, _, *given),  # the kernel's variables move too
        rawsim.checks(checks),
        rawsim.tally(warps) as tally,
    ):
        result = moved(simulated, *given)
    return Bill(result, tally)
