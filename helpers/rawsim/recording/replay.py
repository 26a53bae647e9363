"""Choose which launches and threads to record, and make a Recording of their logs."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import numpy as np

from rawsim.device import geometry
from rawsim.errors import KernelError, ThreadLocation
from rawsim.recording.addresses import Arrays
from rawsim.recording.data_classes import Event, Fault, RecordedLaunch, Recording
from rawsim.recording.events import EventReader, Writes
from rawsim.recording.logging_kernel import logging_kernel
from rawsim.recording.runs import MOST_ENTRIES, Log, Run, address_of_element
from rawsim.recording.steps import StepMaker
from rawsim.runtime.launch_start import Launches, LaunchStart, WrongValue
from rawsim.settings import changed, current


@contextmanager
def capture() -> Iterator[Launches]:
    """Copy the arguments and memory of each launch in the `with` block, so that the debugger can run it again.

    A long run is thinned to 512 launches and 64 MiB.
    """
    launches = Launches()
    with changed(captures=(*current().captures, launches)):
        yield launches


def launch_start(kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0) -> LaunchStart:
    """Return a copy of a launch's arguments and memory, without running it.

    Raise KernelError if the launch would be refused.
    """
    launcher = kernel._load()
    grid, block = geometry.dimensions(grid, block)
    shared_mem = geometry.shared_bytes(shared_mem, kernel.shared_size_bytes, kernel._dynamic_shared)
    views, held = launcher.signature.bind(tuple(args))
    return LaunchStart(kernel, (grid, block, tuple(args), shared_mem, views, held))


def record_launch(kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0) -> Recording:
    """Record one launch of a simulator kernel, on copies of its arrays."""
    launches = Launches()
    launches.add(launch_start(kernel, grid, block, args, shared_mem))
    return record_launches(launches)


def record_launches(
    launches: Launches,
    wrong: WrongValue | None = None,
    *,
    launch: int | None = None,
    block: int | None = None,
    most_entries: int | None = None,
) -> Recording:
    """Record the launch that matters most, then those before it and after it, for as long as there is room.

    That is number `launch`, or else the first with a fault, the one that left the `wrong` value, or the middle one.
    If it is too large, one block is kept: number `block`, or else the one at fault, the one that wrote the wrong value,
    or the first.
    """
    runs = [Run(start, is_known_to_end=start.ends or wrong is not None) for start in launches.kept]
    focus = _choose_focus(runs, wrong, launch)
    thread = focus.thread if block is None else block * math.prod(runs[focus.run].start.block)
    has_target = focus.reason != "middle" and block is None
    logs = _log_around(runs, focus.run, thread, has_target, most_entries or MOST_ENTRIES)
    recording = Recording(launch_count=launches.count, focus=sorted(logs).index(focus.run))
    # A write is the one that left the wrong value only if no later one can have been missed.
    is_all_kept = len(logs) == len(runs) and all(len(logs[index].threads) == runs[index].threads for index in logs)
    has_last_write = is_all_kept or (focus.reason == "wrong" and launch is None and block is None)
    has_last_write = has_last_write and logs[focus.run].fits and launches.stride == 1
    writes: Writes = {}
    with paused_garbage_collector():
        for index in sorted(logs):
            if launches.stride > 1:
                writes.clear()  # a launch that was not kept may have written the same value again
            arrays = _read_log(recording, runs[index], logs[index], writes)
            if wrong and has_last_write and (wrong.launch is None or runs[index].start.number <= wrong.launch):
                recording.wrong = _last_write(recording, arrays, wrong) or recording.wrong
    recording.notes = list(_notes(recording, launches, runs[focus.run], logs[focus.run]))
    return recording


@contextmanager
def paused_garbage_collector() -> Iterator[None]:
    """Turn off Python's garbage collector in the `with` block. It would take half the time of making a recording."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _log_around(runs: list[Run], focus: int, thread: int, has_target: bool, room: int) -> dict[int, Log]:
    """Log launch `focus` and, if all of it fits in `room` entries, as many neighbouring launches as fit.

    Earlier ones are preferred. Return the logs by index.
    """
    logs = {focus: runs[focus].log_what_fits(thread, has_target, room)}
    if len(logs[focus].threads) < runs[focus].threads:
        return logs
    room -= len(logs[focus].entries)
    earlier, later = range(focus - 1, -1, -1), range(focus + 1, len(runs))
    for side, share in ((earlier, 0.7), (later, 1), (earlier, 1)):
        limit = int(room * share)
        for index in (index for index in side if index not in logs):
            log = runs[index].log(range(runs[index].threads), limit) if runs[index].threads <= limit else None
            if log is None or not log.fits:
                break
            logs[index] = log
            limit -= len(log.entries)
            room -= len(log.entries)
    return logs


class _Focus(NamedTuple):
    """The index of the run that matters most, the thread that matters most in it, and why."""

    run: int
    thread: int
    reason: Literal["fault", "wrong", "middle"]


def _choose_focus(runs: list[Run], wrong: WrongValue | None, launch: int | None) -> _Focus:
    """Choose the launch and thread to debug: the first fault, the last writer of `wrong`, or the middle launch.

    If `launch` is given, only the kept launch nearest to that number is searched.
    """
    candidates = list(range(len(runs)))
    if launch is not None:
        candidates = [min(candidates, key=lambda index: abs(runs[index].start.number - launch))]
    for index in candidates:
        start = runs[index].start
        for finding in runs[index].findings():
            for place in finding.locations:
                thread = int(np.ravel_multi_index(place.thread + place.block, start.block + start.grid, order="F"))
                return _Focus(index, thread, "fault")
    if wrong:
        earlier = [index for index in candidates if wrong.launch is None or runs[index].start.number <= wrong.launch]
        for index in reversed(earlier):
            if (writer := runs[index].last_writer(wrong)) is not None:
                return _Focus(index, writer, "wrong")
        return _Focus((earlier or candidates)[-1], 0, "middle")
    return _Focus(candidates[len(candidates) // 2], 0, "middle")


def _last_write(recording: Recording, arrays: Arrays, wrong: WrongValue) -> Event | None:
    """Return the last write to a wrong element in the launch that was read last."""
    address = address_of_element(arrays, wrong)
    elements = {each.array: (address - each.address) // each.array.values.itemsize for each in arrays.all}
    for event in reversed(recording.events):
        if event.launch < len(recording.launches) - 1:
            break
        if event.kind == "write" and event.array and elements[event.array] == event.element and event.note != "outside":
            return event
    return None


def _read_log(recording: Recording, run: Run, log: Log, writes: Writes) -> Arrays:
    """Turn one launch's log into steps, events and faults, append them to the recording, and return its arrays."""
    start, index = run.start, len(recording.launches)
    kernel = logging_kernel(start.kernel)
    program = kernel.launcher.program
    arrays = Arrays(start, program, kernel.variables)
    scalars = {
        parameter.name: np.asarray(value).item()
        for parameter, value in zip(program.parameters, start.arguments, strict=True)
        if parameter.type.kind in ("bool", "int", "uint", "float") and not parameter.name.startswith("__")
    }
    launch = RecordedLaunch(
        start.number, program.name, start.kernel.code, start.grid, start.block, scalars, [], log.threads, log.fits
    )
    launch.hidden_lines = kernel.hidden_lines
    launch.compiled_lines = frozenset(line for point in kernel.points for line in point.lines)
    reader = EventReader(launch, index, program, arrays, kernel.frame, writes, log.printed)
    events, first_step = reader.events, len(recording.steps)
    steps = StepMaker(recording.steps, index, launch.block_size)
    for number, thread, a, b, c, d in log.entries.tolist():
        point, before = kernel.points[number], len(events)
        depth = reader.read(point, thread, a, b, c, d)
        steps.add(point, thread, depth, events[before:])
    recording.events += events
    launch.steps = range(first_step, len(recording.steps))
    launch.arrays = [each.array for each in arrays.all]
    recording.launches.append(launch)
    for error in run.findings():
        places = (_step_of(recording, launch, error, location) for location in error.locations)
        launch.faults.append(Fault(error, tuple(filter(None, places))))
    return arrays


def _step_of(
    recording: Recording, launch: RecordedLaunch, error: KernelError, location: ThreadLocation
) -> tuple[int, int] | None:
    """Return the thread and the recorded step that one of an error's locations refers to, or None if not recorded."""
    thread = launch.thread_number(location.thread, location.block)
    own = [index for index in launch.steps if recording.steps[index].includes(thread)]
    on_line = [index for index in own if recording.steps[index].lines[0] == location.line] or own[-1:]
    for index in own if error.array else ():
        for event in recording.steps[index].events:
            is_element = event.array and event.array.name == error.array and event.element == error.element
            is_access = error.kind != "race" or (event.kind == "write") == location.write
            if event.thread == thread and is_element and is_access and (index in on_line or launch.hidden_lines):
                return thread, index
    if not on_line:
        return None
    return thread, on_line[-1 if error.kind in ("barrier", "timeout") else 0]


def _notes(recording: Recording, launches: Launches, run: Run, log: Log) -> Iterator[str]:
    """Yield a sentence for each thing that a recording leaves out, or may have wrong."""
    launch = recording.launches[recording.focus]
    if launches.stride > 1:
        yield f"This long run is thinned to one launch in every {launches.stride:,}."
    if len(recording.launches) < len(launches.kept):
        first, last = (recording.launches[index].number + 1 for index in (0, -1))
        kept = f"launch {first:,}" if first == last else f"launches {first:,} to {last:,}"
        yield f"There was room to record only {kept} of {launches.count:,}."
    if len(log.threads) < run.threads:
        kept = launch.block_name(log.threads.start)
        if len(log.threads) < launch.block_size:
            kept = f"one warp of {kept}" if len(log.threads) > 1 else launch.thread_name(log.threads.start)
        yield f"This launch is too large to record whole, so only {kept} was kept."
    if not log.fits:
        yield f"The recording stops after its first {len(launch.steps):,} steps."
    if not run.start.exact:
        yield (
            "This starts from the arrays as the faulty launch left them, so values may differ from the first time. "
            "Run that launch's cell again, and the debugger will have its true start."
        )
    if not log.faithful:
        yield "The results of this launch are undefined, and this run of it gave other values than an ordinary run."
