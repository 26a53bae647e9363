"""Run a student's driver with a correct stand-in for its kernel, so that a wrong kernel costs the driver nothing.

The model does the stand-in's work, in a way that the driver is not told. Only a driver that launches it and uses what
it wrote can return the right result.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.running.calling import ENDLESS, Crash, Stop, crash_of
from wavecheck.engine.running.execution import Run, received
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.function import Function, FunctionModel
from wavecheck.engine.running.rpc_client import RemoteFunction, call_remote
from wavecheck.engine.running.runner import CRASH, HEADROOM, Outcome
from wavecheck.engine.running.stand_in import drive, empty_kernel, kernel_from_notebook

Size = tuple[int, ...]


class DriverModel(FunctionModel):
    """The model of a driver, and of the kernel that it launches.

    `returned` calls `try_launch` with NumPy arrays, and a student's driver calls it through the stand-in.
    `arguments` are those that follow the kernel.
    """

    kernel: ClassVar[str]
    parameters: ClassVar[str]
    # What `launch` notes in `log` of each launch.
    logged: ClassVar[tuple[str, ...]]

    def __init__(self, case: Any) -> None:
        """Start with an empty log of launches, and none refused."""
        super().__init__(case)
        self.log: list[tuple[Any, ...]] = []
        self.refusal: Stop | None = None

    def launch(self, grid: Size, block: Size, *arguments: Any) -> None:
        """Do the kernel's work on its arguments, in place."""
        raise NotImplementedError

    def try_launch(self, grid: Size, block: Size, *arguments: Any) -> None:
        """Make a launch. If it is refused it does nothing, and the driver goes on, so that others can earn points."""
        try:
            self.launch(grid, block, *arguments)
        except Stop as stop:
            if stop.fault.kind == "timeout":
                raise
            self.refusal = self.refusal or stop

    def observe(self, call: Callable[[], Any]) -> tuple[Result, BaseException | None]:
        """Make `call`, and return its result as named arrays, and any error. A refused launch comes first."""
        result, error = super().observe(call)
        if self.refusal:
            return {CRASH: np.array(self.refusal.fault.kind), **self.seen()}, self.refusal
        return result, error

    def seen(self) -> Result:
        """Return what was logged of the launches, as an array for each name in `logged`."""
        return {name: np.array([entry[k] for entry in self.log]) for k, name in enumerate(self.logged)}

    def note(self, *entry: Any) -> None:
        """Log a launch. Raise `Stop` if there have been far too many."""
        self.log.append(entry)
        if len(self.log) > 4 * self.case.size:
            raise Stop("timeout", f"Your driver launched {len(self.log)} times, and was still going.", ENDLESS)

    def as_launched(self, grid: Size) -> Size:
        """Return the grid that really runs: CuPy launches one block where it is asked for none."""
        return tuple(max(1, size) for size in grid)

    def require_written(self, name: str, cells: np.ndarray) -> None:
        """Raise `Stop` if the kernel would read any of `cells` unwritten."""
        if unwritten(cells).any():
            raise Stop(
                "uninitialized",
                f"The kernel read elements of `{name}` that nothing had written. `cp.empty` leaves whatever was in "
                f"memory; what should `{name}` hold at the start?",
            )


@dataclass(frozen=True)
class Driver(Function):
    """The runner of a driver that is handed its kernel."""

    parameters: tuple[str, ...] = ("kernel", "a", "b")
    watched_for: str = ", with every launch inspected"

    def run(self, work: Any, model: Any) -> Outcome:
        """Call `work` with a stand-in kernel, whose work the model does."""
        ending = call_remote(
            work,
            drive,
            empty_kernel(model.kernel, model.parameters),
            model.arguments(),
            HEADROOM * model.effort(),
            isinstance(work, RemoteFunction),
            callback=functools.partial(_do_launch, model),
        )
        outcome = model.outcome(Run(ending=received(work, ending)))
        if model.log or outcome.fault:
            return outcome
        message = "Your driver never launched the `kernel` that it was given."
        if other := call_remote(work, kernel_from_notebook):
            message += f" The check passes a kernel of its own, so launch that parameter, and not `{other}`."
        return replace(outcome, faults=(Fault("kernel-not-launched", message),))


def _do_launch(
    model: DriverModel, grid: Size, block: Size, arrays: list[np.ndarray], arguments: list[Any], line: str
) -> tuple[dict[int, np.ndarray], Crash | None]:
    """Have the model do one launch of the stand-in kernel. Return the arrays that changed, and any crash."""
    copies, refused = [np.array(array) for array in arrays], model.refusal
    try:
        passed = [copies[each[0]] if isinstance(each, list) else int(each) for each in arguments]
        model.try_launch(tuple(map(int, grid)), tuple(map(int, block)), *passed)
    except (Stop, Exception) as error:
        return {}, crash_of(error)
    if model.refusal and not refused:
        model.refusal.fault = replace(model.refusal.fault, message=model.refusal.fault.message + line)
    return {k: copy for k, copy in enumerate(copies) if copy.tobytes() != arrays[k].tobytes()}, None
