"""Compile CUDA C to PTX, with NVRTC or, where there is none, with clang.

Both are real CUDA compilers: compiling as host C++ would accept code that CUDA refuses. They run with debug information
and no optimiser, since an optimiser deletes bugs and the debug information names the arrays. The headers in include/
are our own, so a profile counts their instructions and not NVIDIA's.
"""

import os
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from types import ModuleType
from typing import NamedTuple

from rawsim.errors import KernelError
from rawsim.frontend import clang, confinement, nvcc, nvrtc
from rawsim.frontend.compiled import MARKS_HEADER, NVCC_HEADER, WARP_REDUCE_HEADER, Compiled, Crashed, Refused
from rawsim.frontend.diagnostics import error_lines, explain, explain_crash, require_text
from rawsim.frontend.source_markers import Markers, find_markers

_FRONT_ENDS = {"nvrtc": (nvrtc, "nvidia-cuda-nvrtc-cu12"), "clang": (clang, "ziglang")}
# Options that tune the code for a GPU. Here they would only clash with ours, or strip the debug information.
_TUNING = re.compile(r"--?(arch|gpu-architecture|dopt|lineinfo|generate-line-info|G|device-debug|ftz|dlto)(=|$)")
_MOST_TRIES = 4
# A whole program compiles its own kernels. By their first option: what compiles a text, optimised or not.
program_compilers: dict[str, Callable[[str, bool], Compiled]] = {}


def _front_end() -> ModuleType:
    """Return the module of the compiler to use. Raise KernelError if none is installed."""
    forced = os.environ.get("RAWSIM_FRONTEND")
    if forced and forced not in _FRONT_ENDS:
        raise KernelError("compile", f"RAWSIM_FRONTEND is {forced!r}. Set it to nvrtc or clang, or unset it.")
    choices = [_FRONT_ENDS[forced]] if forced else list(_FRONT_ENDS.values())
    for front_end, _ in choices:
        if front_end.version():
            return front_end
    packages = " or ".join(f"`pip install {package}`" for _, package in choices)
    raise KernelError("compile", f"The simulator found no CUDA compiler. Install one with {packages}.")


def compiler_version() -> str:
    """Return the name of the compiler in use, such as "NVRTC 12.9". Raise KernelError if there is none."""
    return str(_front_end().version())


def other_compiler() -> str | None:
    """Return the value of RAWSIM_FRONTEND that chooses the compiler which is not in use, if that is installed too."""
    others = (name for name, (front_end, _) in _FRONT_ENDS.items() if front_end is not _front_end())
    return next((name for name in others if _FRONT_ENDS[name][0].version()), None)


def counts_registers(options: Sequence[str] = ()) -> bool:
    """Return True if the compiler includes NVIDIA's assembler, which alone knows how many registers a kernel takes."""
    return program_compilers.keys().isdisjoint(options) and _front_end() is nvrtc


def compile_source(
    source: str,
    options: Sequence[str] = (),
    expressions: Sequence[str] = (),
    optimised_for: int | None = None,
    *,
    marked: bool = False,
) -> Compiled:
    """Compile CUDA C to PTX with debug information, or raise KernelError.

    With `optimised_for`, an architecture such as 75, the PTX is what a GPU would run, with only line numbers. With
    `marked`, it has the markers that some checks need: see source_markers.py.
    """
    if options and options[0] in program_compilers:
        return program_compilers[options[0]](source, optimised_for is not None)
    require_text(source, [*options, *expressions])
    kept = tuple(option for option in options if not _TUNING.match(option))
    if "__reduce_" in source:  # reading a header costs time, which other kernels are spared
        kept += (WARP_REDUCE_HEADER,)
    request = _Request(_front_end(), kept, tuple(expressions), optimised_for, confinement.is_confined())
    try:
        return _with_markers(request, source) if marked else _cached(request, source)
    except Refused as refusal:
        raise explain(str(refusal), source, kept) from None
    except Crashed as crash:
        raise explain_crash(crash) from None


class _Request(NamedTuple):
    """All that decides what a source compiles to."""

    front_end: ModuleType
    options: tuple[str, ...]
    expressions: tuple[str, ...]
    optimised_for: int | None
    confined: bool


@lru_cache(maxsize=128)
def _with_markers(request: _Request, source: str) -> Compiled:
    """Compile a source with marker macros inserted, which keep facts for the checks in its PTX.

    The result is cached.
    """
    with_header = request._replace(options=(*request.options, MARKS_HEADER))
    return compile_with_markers(find_markers(source), partial(_cached, with_header), partial(_cached, request, source))


def compile_with_markers(
    markers: Markers, marked: Callable[[str], Compiled], plain: Callable[[], Compiled]
) -> Compiled:
    """Compile a source with its marker macros, and try again without those on lines that the compiler rejects.

    `marked` compiles a text that has markers, and `plain` compiles the source as it is. Any error that is raised comes
    from the source itself.
    """
    refused: set[int] = set()
    for tried in range(_MOST_TRIES if markers.insertions else 0):
        try:
            return marked(markers.applied(but_lines=refused))
        except (Refused, Crashed, KernelError) as refusal:
            plain()
            if (lines := error_lines(str(refusal))) <= refused:
                break
            refused |= lines if tried else {min(lines)}  # the others may only follow from the first
    return plain()


@lru_cache(maxsize=128)
def _cached(request: _Request, source: str) -> Compiled:
    """Compile a source, or return the result of the same request from before."""
    front_end, options, expressions, optimised_for, confined = request
    text = nvcc.without_c_headers(source) if NVCC_HEADER in options else source
    if confined:
        text = confinement.without_file_access(text, options, expressions)
        options += front_end.CONFINING
    compiled: Compiled = front_end.compile_source(text, options, expressions, optimised_for)
    return compiled
