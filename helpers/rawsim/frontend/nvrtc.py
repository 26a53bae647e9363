"""NVIDIA's run-time compiler, found wherever it is installed and run in a process of its own."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

from rawsim.frontend.compiled import HEADERS, SOURCE_NAME, Compiled, Crashed, Refused, Resources
from rawsim.frontend.compiler_process import worker

# CuPy's own options, then the oldest GPU that both CUDA 12 and 13 know. -G keeps the optimiser from deleting bugs.
_OPTIONS = ("--std=c++17", "-ftz=true", "--device-as-default-execution-space")
_FOR_CHECKS = ("-arch=compute_75", "-G")
_FOR_COUNTS = ("-arch=compute_75", "-lineinfo")
# In C++20, `import "file";` is an error that tells whether the file is there. See confinement.py.
CONFINING = ("-Dimport=import_",)
_USAGE = re.compile(
    r"Compiling entry function '([^']+)'.*?(\d+) bytes spill stores, (\d+) bytes spill loads.*?Used (\d+) registers",
    re.S,
)
_NAMES = ("libnvrtc.so.12", "libnvrtc.so.13", "nvrtc64_120_0.dll", "nvrtc64_130_0.dll")
_WHEEL_FOLDERS = ("cuda_nvrtc/lib", "cuda_nvrtc/bin", "cu13/lib", "cu13/bin/x86_64")
_TOOLKIT_FOLDERS = ("lib", "lib64", "bin", "bin/x64", "Library/bin")


def candidates() -> Iterator[Path]:
    """Yield each path at which the NVRTC library may be: in a wheel, conda, a toolkit, or the loader's own path."""
    folders = [Path(entry, "nvidia", folder) for entry in sys.path for folder in _WHEEL_FOLDERS]
    roots = [sys.prefix, *map(os.environ.get, ("CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME")), "/usr/local/cuda"]
    folders += [Path(root, folder) for root in roots if root for folder in _TOOLKIT_FOLDERS]
    yield from (folder / name for folder in folders for name in _NAMES if os.path.isfile(folder / name))
    yield from map(Path, _NAMES)


def _cuda_of_cupy() -> str:
    """Return the major version of CUDA that the installed CuPy wheel was built for, or "" with no such wheel."""
    return next((cuda for cuda in ("12", "13") if any(metadata.distributions(name=f"cupy-cuda{cuda}x"))), "")


@cache
def _library() -> tuple[ctypes.CDLL, tuple[str, ...]] | None:
    """Load NVRTC, and return it with the files that the compiler's own process must load, in order."""
    # CuPy uses whichever NVRTC this process has loaded, so the one that suits it comes first.
    cuda = _cuda_of_cupy()
    for path in sorted(candidates(), key=lambda path: cuda not in path.name):
        # NVRTC opens its builtins by bare name, which finds a wheel's copy only if that is loaded already.
        builtins = path.parent.glob("*nvrtc-builtins*") if path.is_absolute() else ()
        files = (
            *(str(each) for each in builtins if ".alt" not in each.name and each.suffix not in (".a", ".lib")),
            str(path),
        )
        try:
            return [ctypes.CDLL(file) for file in files][-1], files
        except OSError:
            continue
    return None


def version() -> str | None:
    """Return such as "NVRTC 12.9", or None if NVRTC cannot be loaded."""
    if (loaded := _library()) is None:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    loaded[0].nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"NVRTC {major.value}.{minor.value}"


def compile_source(
    source: str, options: Sequence[str], expressions: Sequence[str], optimised_for: int | None
) -> Compiled:
    """Compile CUDA C to PTX, for the checks or, with `optimised_for`, for a profile. Raise Refused or Crashed."""
    if optimised_for is None:
        return _compile(source, (*_FOR_CHECKS, *options), expressions)
    compiled = _compile(source, (*_FOR_COUNTS, *options), expressions)
    architecture = optimised_for
    if "redux.sync" in compiled.ptx:  # older GPUs have no such instruction
        architecture = max(architecture, 80)
    # Naming a real architecture runs ptxas as well, which needs no GPU.
    log = _compile(source, (f"-arch=sm_{architecture}", "--ptxas-options=-v", *options), expressions).log
    resources = {
        name: Resources(int(registers), int(stored), int(loaded))
        for name, stored, loaded, registers in _USAGE.findall(log)
    }
    return replace(compiled, resources=resources)


def _compile(source: str, options: Sequence[str], expressions: Sequence[str]) -> Compiled:
    """Run NVRTC once, in the compilers' process."""
    loaded = _library()
    assert loaded is not None
    own = _OPTIONS[1:] if any("std=" in option for option in options) else _OPTIONS
    flags = [flag.encode() for flag in (*own, *options, f"-I{HEADERS}")]
    names = [expression.encode() for expression in expressions]
    try:
        ptx, symbols, log = worker.run("nvrtc", loaded[1], SOURCE_NAME, source.encode(), flags, names)
    except Crashed:
        if expressions:  # NVRTC crashes on the name of a template that has an error. Without names, it reports that.
            _compile(source, options, ())
        raise
    if ptx is None:
        raise Refused(log)
    return Compiled(ptx, dict(zip(expressions, symbols, strict=True)), log)
