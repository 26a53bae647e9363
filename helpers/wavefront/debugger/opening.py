"""`wf.debug` and `wf.show_threads`: find the launches that are meant, record them, and open the debugger."""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

import rawsim
from rawsim.recording import Failure, Launches, last_failure, record_launches
from wavefront.debugger.recorded import Recorded, start_on_simulator
from wavefront.debugger.view import Debugger
from wavefront.errors import InputError
from wavefront.figures.style import RED
from wavefront.views.markup import Notice


def debug(
    kernel: Any = None,
    grid: Any = None,
    block: Any = None,
    args: Any = None,
    *,
    shared_mem: int = 0,
    launch: int | None = None,
    in_block: int | tuple[int, ...] | None = None,
) -> Debugger | Notice:
    """Open the debugger, which steps through a kernel forwards and back, and finds where each value came from.

    Pass a kernel with the grid, block and arguments of one launch; or a kernel from `record` that has been launched; or
    nothing, for the launch that last faulted or the check that last failed. Launches are replayed on the simulator, on
    copies, even where `cp` is real CuPy. The debugger opens at the first fault, if there is one, or else at `launch`,
    which counts from 1, and `in_block`, a blockIdx. Those also say what to keep of a run that is too large to record.
    """
    return _open(kernel, grid, block, args, shared_mem, launch, in_block, at_end=False)


def show_threads(
    kernel: Any, grid: Any = None, block: Any = None, args: Any = None, *, shared_mem: int = 0
) -> Debugger | Notice:
    """Open the debugger at the end of a thread's work, with the cells that it read and wrote marked."""
    return _open(kernel, grid, block, args, shared_mem, None, None, at_end=True)


def _open(
    kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int, launch: Any, in_block: Any, at_end: bool
) -> Debugger | Notice:
    """Record what the arguments name, and return its debugger, or a notice that says why there is none."""
    try:
        found = _find_launches(kernel, grid, block, args, shared_mem)
        if isinstance(found, Notice):
            return found
        number = _launch_number(found.launches, launch)
        start = min(found.launches.kept, key=lambda each: abs(each.number - (number or 0)))
        block_number = None if in_block is None else _block_number(start.grid, in_block)
        recording = found.recording
        if recording is None or launch is not None or in_block is not None:
            recording = record_launches(found.launches, found.wrong, launch=number, block=block_number)
    except rawsim.KernelError as refusal:
        return Notice(f"{refusal}\n\nNo thread ran, so there are none to show yet.", RED)
    if len(recording.launches) < len(found.launches.kept):
        recording = replace(recording, notes=[*recording.notes, "To see another, pass launch= to wf.debug."])
    return Debugger(recording, found.title, found.wrong, block_number, at_end)


def _find_launches(kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int) -> Failure | Notice:
    """Return the launches to open, of which at least one is kept, or a notice if there are none."""
    given = [each is not None for each in (grid, block, args)]
    if all(given):
        launches = Launches()
        launches.add(start_on_simulator(kernel, grid, block, args, shared_mem))
        return Failure(launches)
    if any(given) or not (kernel is None or isinstance(kernel, Recorded)):
        raise InputError(
            "The debugger needs a launch to show. Call wf.debug(kernel, grid, block, args), or make "
            "recorded = wf.record(kernel), launch that in the kernel's place, and call wf.debug(recorded)."
        )
    if kernel is None:
        return _last_failure()
    if kernel.launches.kept:
        return Failure(kernel.launches)
    if kernel.refusal:
        raise kernel.refusal
    return Notice(
        f"No launch of {kernel.name} has been recorded, so there are no threads to show yet.\n"
        "Is your driver finished, and does it launch the kernel that it is handed? Run it, then this cell again."
    )


def _last_failure() -> Failure | Notice:
    """Return the last launch fault or failed check, or a notice if there is none that can be opened."""
    failure = last_failure()
    if failure is None:
        return Notice(
            "There is nothing to open. wf.debug() opens a launch that has just faulted, or the input on which a check "
            "has just failed.\n"
            "To step through any launch, call wf.debug(kernel, grid, block, args)."
        )
    if not failure.launches.kept:
        return Notice(
            "What last failed has no launch to open: it made none, or its arrays hold more than 64 MiB.\n"
            "Try a smaller input, with wf.debug(kernel, grid, block, args)."
        )
    return failure


def _launch_number(launches: Launches, launch: Any) -> int | None:
    """Return a launch's number from 0, given its number from 1."""
    if launch is None:
        return None
    if not isinstance(launch, Integral) or not 1 <= int(launch) <= launches.count:
        raise InputError(f"launch= is a number from 1 to {launches.count:,}, not {launch!r}.")
    return int(launch) - 1


def _block_number(grid: tuple[int, int, int], index: Any) -> int:
    """Return the number of the block with this blockIdx, x fastest."""
    indices = index if isinstance(index, tuple) else (index,)
    try:
        return int(np.ravel_multi_index((*indices, *[0] * (3 - len(indices))), grid, order="F"))
    except (TypeError, ValueError):
        last = math.prod(grid) - 1 if grid[1:] == (1, 1) else tuple(size - 1 for size in grid)
        raise InputError(f"in_block= is a blockIdx of this launch, up to {last}, not {index!r}.") from None
