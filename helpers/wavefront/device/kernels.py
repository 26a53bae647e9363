"""Make the same kernel or module for the simulator or for CuPy, with what its variables hold.

A *variable* here is a __device__ or __constant__ one. In both libraries, all kernels and modules of the same code and
options share theirs.
"""

import functools
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np

import rawsim
from rawsim import RawKernel, RawModule  # a notebook may put a wrapper in place of cp.RawKernel
from wavefront.device.copying import copies_of, copy_into
from wavefront.errors import WrongKind


def is_module(value: Any) -> bool:
    """Return True for a RawModule that was made from CUDA source."""
    return isinstance(getattr(value, "code", None), str) and hasattr(value, "get_function")


def is_kernel(value: Any) -> bool:
    """Return True for anything but a module that has CUDA source as its `code`, as a RawKernel has."""
    return isinstance(getattr(value, "code", None), str) and not is_module(value)


def library_of(value: Any) -> ModuleType | None:
    """Return the simulator or CuPy, if `value` is one of its kernels or modules, made from CUDA source."""
    if isinstance(value, RawKernel | RawModule):
        return rawsim
    cupy = sys.modules.get("cupy")
    made_by_cupy = any(type(value) is getattr(cupy, name, None) for name in ("RawKernel", "RawModule"))
    return cupy if made_by_cupy and isinstance(value.code, str) else None


def simulated_kernel(kernel: Any, options: Iterable[str] | None = None) -> Any:
    """Return a simulator kernel of the same code, with the kernel's own compiler options unless others are given."""
    if not is_kernel(kernel):
        raise WrongKind(f"Expected a kernel made by cp.RawKernel(code, name), not {type(kernel).__name__}.")
    kernel = inspect.unwrap(kernel)
    recipe = _recipe(kernel) | ({} if options is None else {"options": tuple(options)})
    if library_of(kernel) is not rawsim:
        for theirs, ours in paired_variables(kernel, rawsim):
            copy_into(ours, theirs, rawsim)
    return _cached_kernel(kernel.name, shared_limit_of(kernel), **recipe)


def shared_limit_of(kernel: Any) -> int | None:
    """Return a kernel's max_dynamic_shared_size_bytes or None, without compiling a simulator kernel."""
    if isinstance(kernel, RawKernel):
        return kernel._dynamic_shared
    try:
        return int(kernel.max_dynamic_shared_size_bytes)
    except Exception:  # if CuPy cannot compile it, the simulator will say why
        return None


@functools.lru_cache(maxsize=256)
def _cached_kernel(name: str, shared_limit: int | None, **recipe: Any) -> Any:
    """Return a simulator kernel for this code and these options, and the same one for the same arguments."""
    kernel = rawsim.RawKernel(name=name, **recipe)
    kernel._dynamic_shared = shared_limit
    return kernel


def _recipe(compiled: Any) -> dict[str, Any]:
    """Return the arguments of RawModule that make a kernel's or a module's code again."""
    expressions = getattr(compiled._module if isinstance(compiled, RawKernel) else compiled, "name_expressions", None)
    if is_kernel(compiled) and library_of(compiled) not in (rawsim, None):
        expressions = compiled.__getstate__()["name_expressions"]  # CuPy's kernel shows them only to pickle
    recipe = {"code": compiled.code, "options": tuple(compiled.options), "name_expressions": expressions or None}
    defaults = {"backend": "nvrtc", "enable_cooperative_groups": False}
    return recipe | {name: getattr(compiled, name, default) for name, default in defaults.items()}


def version_for(cp: ModuleType, compiled: Any) -> Any:
    """Return a version of a kernel or a module that `cp` can use."""
    if is_module(compiled):
        return compiled if library_of(compiled) is cp else cp.RawModule(**_recipe(compiled))
    if cp is rawsim:
        return simulated_kernel(compiled)
    if not isinstance(compiled := inspect.unwrap(compiled), RawKernel):
        return compiled
    real = cp.RawModule(**_recipe(compiled)).get_function(compiled.name)
    if (limit := shared_limit_of(compiled)) is not None:
        real.max_dynamic_shared_size_bytes = limit
    return real


def paired_variables(value: Any, cp: ModuleType) -> Iterator[tuple[Any, Any]]:
    """If `value` is a kernel or a module, yield the bytes of each of its variables: its own array, and `cp`'s."""
    value = inspect.unwrap(value) if is_kernel(value) else value
    if not (library := library_of(value)):
        return
    recipe = _recipe(value)
    try:
        sizes = RawModule(**recipe)._load().variable_sizes()
    except rawsim.KernelError:  # it is raised again at the launch
        return
    for name, size in sizes.items():
        with suppress(RuntimeError):  # CuPy's compiler may drop a variable
            own, other = (
                each.ndarray((size,), np.uint8, each.RawModule(**recipe).get_global(name)) for each in (library, cp)
            )
            yield own, other


@contextmanager
def variables_kept(cp: ModuleType, *values: Any) -> Iterator[None]:
    """When the block ends, put back what `cp`'s variables of these kernels and modules hold now."""
    before = [(home, *copies_of([home], cp).values()) for each in values for _, home in paired_variables(each, cp)]
    try:
        yield
    finally:
        for home, content in before:
            copy_into(home, content, cp)
