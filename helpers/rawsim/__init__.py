"""A CPU simulator behind CuPy's RawKernel interface: `import rawsim as cp`."""

from typing import Any

import numpy as _np

from rawsim import cuda, cupyx, testing
from rawsim.arrays import linalg, random
from rawsim.arrays.creation import (
    arange,
    array,
    asarray,
    ascontiguousarray,
    asfortranarray,
    asnumpy,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from rawsim.arrays.ndarray import ndarray
from rawsim.arrays.routines import ROUTINES as _ROUTINES
from rawsim.device.memory import poison
from rawsim.errors import KernelError, ThreadLocation
from rawsim.errors import missing_name_error as _missing_name_error
from rawsim.frontend import compiler_version
from rawsim.frontend.confinement import confined
from rawsim.profiler.profile import profile, tally
from rawsim.profiler.report import Profile
from rawsim.runtime.kernel import RawKernel, RawModule
from rawsim.settings import Tally, checks, findings, step_budget, trace

__all__ = [
    "KernelError", "Profile", "RawKernel", "RawModule", "Tally", "ThreadLocation", "arange", "array", "asarray",
    "ascontiguousarray", "asfortranarray", "asnumpy", "checks", "compiler_version", "confined", "cuda", "cupyx",
    "empty", "empty_like", "eye", "findings", "full", "full_like", "linalg", "linspace", "ndarray", "ones",
    "ones_like", "poison", "profile", "random", "step_budget", "tally", "testing", "trace", "zeros", "zeros_like",
]  # fmt: skip

# CuPy's types and constants are NumPy's own.
_FROM_NUMPY = """
    bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128 int_ intc intp
    uint uintc uintp longlong ulonglong byte ubyte short ushort half single double integer floating number generic
    dtype iinfo finfo issubdtype newaxis pi e inf nan"""
globals().update(_ROUTINES | {_name: getattr(_np, _name) for _name in _FROM_NUMPY.split()})


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of CuPy's."""
    raise _missing_name_error("cp", name)
