"""Time a launch or a driver on a real GPU. The GPU check uses this too, so it needs nothing but NumPy."""

import io
import time
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

import numpy as np

from rawsim.device.gpus import GPUS
from wavefront.device.copying import is_array
from wavefront.device.kernels import is_kernel
from wavefront.device.simulation import moved_to

_TIMED_RUNS = 3  # after one to warm up


def model_of(device: str) -> str | None:
    """Return the profile's name for a device, if it has one: "A100" for "NVIDIA A100-SXM4-40GB"."""
    words = f" {device.replace('-', ' ').replace('H100 80GB HBM3', 'H100 SXM')} "
    fitting = [known for known in GPUS if f" {known} " in words and f" {known} Ti " not in words]
    return max(fitting, key=len, default=None)


def device_name(cp: ModuleType) -> str:
    """Return the name of the GPU in use."""
    return str(cp.cuda.runtime.getDeviceProperties(cp.cuda.Device().id)["name"].decode())


def measure(cp: ModuleType, what: Any, args: tuple[Any, ...], options: dict[str, Any]) -> float:
    """Return the seconds of the quickest of a few runs, from the call until the device is idle."""
    if is_kernel(what):
        args = *args[:2], tuple(cp.asarray(x) if isinstance(x, np.ndarray) and is_array(x) else x for x in args[2])
    seconds = []
    for _ in range(1 + _TIMED_RUNS):
        with moved_to(cp, what, args, options, on_copies=True) as (work, copies, named), redirect_stdout(io.StringIO()):
            cp.cuda.Device().synchronize()
            start = time.perf_counter()
            work(*copies, **named)
            cp.cuda.Device().synchronize()
            seconds.append(time.perf_counter() - start)
    return min(seconds[1:])
