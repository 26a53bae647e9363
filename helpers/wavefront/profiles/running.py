"""Profile a launch or a driver on the simulator, and time it too where there is a GPU."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import rawsim
from wavefront.device import backend
from wavefront.device.kernels import is_kernel, variables_kept
from wavefront.device.simulation import moved_to
from wavefront.errors import InputError
from wavefront.profiles.outputs import Outputs, host_copies, outputs_of
from wavefront.profiles.page import Measured, ProfileView
from wavefront.profiles.timing import device_name, measure, model_of
from wavefront.views.replay import Snapshot

_USAGE = (
    "profile needs a launch or a driver. Call profile(kernel, grid, block, args) for one launch, or "
    "profile(driver, kernel, ...) with the arguments that the driver takes."
)


def profile(
    what: Any,
    /,
    *args: Any,
    gpu: str | None = None,
    sample: int | None = None,
    name: str | None = None,
    **options: Any,
) -> ProfileView:
    """Show where the time of `kernel(grid, block, args)` or of `driver(...)` would go on a GPU.

    Pass the kernel or the driver first, then what you would call it with. It runs on the simulator, on copies of any
    device arrays. `gpu` is "T4", "RTX 2080 Ti", "RTX 3090", "A4000", "A6000", "A100", "H100" or "H100 SXM": by default
    the one at hand, or else the T4. `sample=n` runs only n blocks of each launch, so the result means nothing. `name`
    labels it in a comparison.
    """
    cp = backend.chosen_backend().module if backend.on_gpu() else None
    device = device_name(cp) if cp else ""
    gpu = (model_of(device) or "T4") if gpu is None else gpu
    if is_kernel(what):
        if len(args) != 3 or options.keys() - {"shared_mem"}:
            raise InputError(_USAGE)
        launch = Snapshot(what, args[0], args[1], args[2], options.get("shared_mem", 0))
        copies = launch.fresh_arguments()
        names = [parameter.name for parameter in launch.kernel._load().program.parameters]
        arguments = dict(zip(names, copies, strict=False))
        run = functools.partial(launch.kernel, launch.grid, launch.block, copies, **options)
        with variables_kept(rawsim, launch.kernel):
            report, result, outputs = _profiled(run, arguments, gpu, sample)
    elif callable(what):
        with moved_to(rawsim, what, args, options, on_copies=True) as (driver, copies, named):
            arguments = dict(zip(_parameters(driver), copies, strict=False)) | named
            report, result, outputs = _profiled(functools.partial(driver, *copies, **named), arguments, gpu, sample)
    else:
        raise InputError(_USAGE)
    measured = Measured(device, measure(cp, what, args, options)) if cp and report.limit else None
    return ProfileView(report, name or getattr(what, "name", None) or _name_of(what), result, measured, outputs)


def _profiled(
    run: Callable[[], Any], arguments: dict[str, Any], gpu: str, sample: int | None
) -> tuple[rawsim.Profile, Any, Outputs | None]:
    """Profile `run()`. Return the report, its result, and its outputs, of which a sample has none."""
    if sample is not None:
        with rawsim.profile(gpu, sample) as report:
            return report, run(), None
    before = host_copies(arguments)
    with rawsim.tally() as tally, rawsim.profile(gpu) as report:
        result = run()
    return report, result, outputs_of(before, host_copies(arguments), result, tally.bytes_written > 0)


def _parameters(driver: Any) -> Iterator[str]:
    """Yield a name for each argument that is passed to `driver` by position."""
    names = [each.name for each in inspect.signature(driver).parameters.values() if each.kind < each.VAR_POSITIONAL]
    yield from names
    yield from (f"argument {number}" for number in itertools.count(len(names) + 1))


def _name_of(driver: Any) -> str:
    """Return a function's name, looking through a partial, or "driver" if it has none."""
    return str(getattr(getattr(driver, "func", driver), "__name__", "driver"))
