"""Choose what `cp` is: real CuPy when a tiny kernel runs on a GPU, and the simulator otherwise."""

import functools
import os
import warnings
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from wavefront.device import machine
from wavefront.errors import SetupError

VARIABLE = "WAVEFRONT_BACKEND"
DEBUGGER_HINT = "To step through this launch, run wf.debug() in a new cell."
PROBE = 'extern "C" __global__ void probe(int* out) { out[threadIdx.x] = threadIdx.x + 1; }'


@dataclass(frozen=True)
class Backend:
    """The module that `cp` is, whether it runs on a GPU, and a sentence that says so."""

    module: ModuleType
    on_gpu: bool
    summary: str


def on_gpu() -> bool:
    """Return True if `cp` is real CuPy."""
    return chosen_backend().on_gpu


def announce() -> None:
    """Print one line that says where kernels run."""
    print(chosen_backend().summary)


def requested_backend() -> str:
    """Return the backend that the environment asks for, or ""."""
    return os.environ.get(VARIABLE, "").strip().lower()


@functools.cache
def chosen_backend() -> Backend:
    """Choose CuPy if it can run a kernel and the simulator if not, unless WAVEFRONT_BACKEND says which."""
    if requested_backend() not in ("", "gpu", "sim"):
        raise SetupError(
            f"{VARIABLE} is {requested_backend()!r}. Set it to gpu or sim, or unset it to use a GPU if there is one."
        )
    if requested_backend() == "sim":
        return _simulator(f"{VARIABLE}=sim")
    failure = cupy_failure()
    if failure is None:
        cupy = import_module("cupy")
        return Backend(cupy, True, f"Kernels run on the GPU, through CuPy {cupy.__version__}.")
    if requested_backend() == "gpu":
        raise SetupError(
            f"{VARIABLE}=gpu, but no kernel can run on a GPU here: {failure}\n"
            f"`wavefront doctor` gives the fix. Unset {VARIABLE} to use the simulator."
        )
    driver = machine.driver_version()
    if driver is None:
        return _simulator("no NVIDIA GPU was found")
    if find_spec("cupy") is None:
        return _simulator(f"there is an NVIDIA driver but no CuPy; to use the GPU, {machine.how_to_get_cupy(driver)}")
    return _simulator("CuPy could not run a kernel; `wavefront doctor` says why")


def _simulator(reason: str) -> Backend:
    """Return the simulator as the backend, with the reason for choosing it."""
    import rawsim

    rawsim.KernelError.debugger_hint = DEBUGGER_HINT
    return Backend(rawsim, False, f"Kernels run on the CPU simulator ({reason}).")


def cupy_failure() -> str | None:
    """Return why CuPy cannot run a kernel, or None if it can. Counting devices would miss a broken compiler."""
    try:
        if machine.installed_versions("cupy-cuda12x", "cupy-cuda13x"):
            # Left to itself, CuPy takes any NVRTC wheel ahead of a toolkit's, even one for the wrong CUDA.
            # But it uses an NVRTC that is loaded already, so this loads the one that suits it.
            from rawsim.frontend import nvrtc

            nvrtc.version()
        # A warning on stderr would cost a graded cell its points.
        with warnings.catch_warnings(action="ignore"):
            run_probe(import_module("cupy"))
    except Exception as error:  # A broken installation can raise anything.
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return "CuPy is not installed."
        return f"{type(error).__name__}: {str(error).strip()}"
    return None


def run_probe(cp: ModuleType) -> None:
    """Compile and run a tiny kernel, and raise unless it gives the right numbers."""
    out = cp.zeros(4, dtype=cp.int32)
    cp.RawKernel(PROBE, "probe")((1,), (4,), (out,))
    if (written := out.get().tolist()) != [1, 2, 3, 4]:
        raise SetupError(f"a test kernel wrote {written} in place of [1, 2, 3, 4].")
