"""`cupyx.profiler.benchmark`. The simulator's own seconds say nothing about a GPU, so it gives a profile's estimate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rawsim.cuda import Device
from rawsim.device import streams
from rawsim.device.attributes import GPU
from rawsim.errors import missing_name_error
from rawsim.profiler.profile import profile
from rawsim.wording import plural

MOST_WARMUPS, MOST_REPEATS = 1, 3


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """Estimated seconds for each call. `cpu_times` are the part that goes on launches and copies."""

    name: str
    cpu_times: np.ndarray
    gpu_times: np.ndarray

    def to_str(self, show_gpu: bool = False) -> str:
        """Format the mean times on one line, as CuPy's result does."""
        rows = [("CPU", self.cpu_times)]
        if show_gpu:
            rows.append(("GPU-0", self.gpu_times[0]))
        times = "".join(f"    {label}: {seconds.mean() * 1e6:9.3f} us" for label, seconds in rows)
        return f"{self.name:20}:{times}    (an estimate for the {GPU.name}, not a measurement)"

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def benchmark(
    func: Callable[..., object],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: tuple[int, ...] | None = None,
) -> Estimate:
    """Call `func(*args, **kwargs)` a few times, and estimate how long its launches and copies would take on a GPU."""
    if not callable(func):
        raise ValueError("benchmark() takes the function itself, not its result: benchmark(f, (x, y)).")
    if not isinstance(args, tuple):
        raise ValueError("args is a tuple of the function's arguments. For only one, write (x,) with a comma.")
    if not (isinstance(n_repeat, int) and isinstance(n_warmup, int) and n_repeat > 0):
        raise ValueError(f"n_repeat is a whole number from 1, and n_warmup from 0: not {n_repeat!r} and {n_warmup!r}.")
    for device in devices or ():
        Device(device)
    name = name or getattr(func, "__name__", None)
    if not isinstance(name, str):
        raise ValueError('This function has no name of its own. Give it one: benchmark(..., name="sum").')
    warmups = min(n_warmup, MOST_WARMUPS)
    for _ in range(warmups):
        func(*args, **(kwargs or {}))
    cpu, gpu = [], []
    for _ in range(min(n_repeat, MOST_REPEATS)):
        streams.wait("benchmark()")
        with profile(GPU.name) as report:
            func(*args, **(kwargs or {}))
        cpu.append(report.causes.get("launches", 0.0) + report.causes.get("copies", 0.0))
        gpu.append(report.seconds)
        if sum(gpu) > max_duration:
            break
    streams.wait("benchmark()")
    print(
        f"Note: there is no GPU, so the simulator ran {name} {plural(max(warmups, 0) + len(gpu), 'time')} and "
        f"estimates its time on a {GPU.name}. That counts RawKernel launches and copies, and no other CuPy call."
        + (" It made none, so the times are 0." if not any(gpu) else "")
    )
    return Estimate(name, np.array(cpu), np.array([gpu]))


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupyx.profiler`."""
    raise missing_name_error("cupyx.profiler", name)
