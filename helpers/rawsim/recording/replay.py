"""Run kept launches again, once for their findings and once for their log, and make a Recording of them."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from rawsim.codegen.log import ENTRY_WORDS, LOG
from rawsim.device import geometry
from rawsim.device.memory import address_of
from rawsim.errors import KernelError, ThreadLocation
from rawsim.layout import WARP
from rawsim.recording.compiled import logging_kernel
from rawsim.recording.events import EventReader, Writes
from rawsim.recording.memory import Arrays
from rawsim.recording.model import Event, Fault, RecordedLaunch, Recording
from rawsim.recording.steps import Entry, group_into_steps
from rawsim.reports import printf
from rawsim.runtime import turns, workspace
from rawsim.runtime.launch_start import Launches, LaunchStart, WrongValue
from rawsim.settings import Settings, changed, current

MOST_ENTRIES = 120_000  # in the logs of one recording. With their events, that is about 50 MB
MOST_ROUNDS = 10_000_000  # of loops, in all threads of a launch, unless step_budget says otherwise
_ROUNDS_OF_AN_ENDLESS_LOOP = 2_000  # that are kept, as entries


@contextmanager
def capture() -> Iterator[Launches]:
    """Keep the start of each launch in the block, of any kernel. A long run is thinned to 512 launches and 64 MiB."""
    launches = Launches()
    with changed(captures=(*current().captures, launches)):
        yield launches


def launch_start(kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0) -> LaunchStart:
    """Keep the start of a launch without running it. Raise KernelError if the launch would be refused."""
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
    runs = [_Run(start) for start in launches.kept]
    focus, thread = _choose_focus(runs, wrong, launch)
    if block is not None:
        thread = block * math.prod(runs[focus].start.block)
    room = most_entries or MOST_ENTRIES
    logs = {focus: runs[focus].log_what_fits(thread, room)}
    room -= len(logs[focus].entries)
    is_whole = len(logs[focus].threads) == runs[focus].threads
    for side, share in ((range(focus - 1, -1, -1), 0.7), (range(focus + 1, len(runs)), 1), (range(focus)[::-1], 1)):
        limit = int(room * share) if is_whole else 0
        for index in (index for index in side if index not in logs):
            log = runs[index].log(range(runs[index].threads), limit) if runs[index].threads <= limit else None
            if log is None or not log.fits:
                break
            logs[index] = log
            limit -= len(log.entries)
            room -= len(log.entries)

    recording = Recording(launch_count=launches.count, focus=sorted(logs).index(focus))
    writes: Writes = {}
    for index in sorted(logs):
        if launches.stride > 1:
            writes.clear()  # a launch that was not kept may have written the same value again
        arrays = _read_log(recording, runs[index], logs[index], writes)
        if wrong and (wrong.launch is None or runs[index].start.number <= wrong.launch):
            recording.wrong = _last_write(recording, arrays, wrong) or recording.wrong
    recording.notes = list(_notes(recording, launches, runs[focus], logs[focus]))
    return recording


@dataclass(frozen=True)
class _Log:
    """The entries of some threads, and what they printed. It `fits` if no entry was dropped for lack of room.

    It is `faithful` if the launch left the same memory as it does with no log.
    """

    entries: np.ndarray
    printed: list[str]
    threads: range
    fits: bool
    faithful: bool


class _Run:
    """One launch, which can be run any number of times."""

    def __init__(self, start: LaunchStart) -> None:
        self.start = start
        self.threads = math.prod(start.grid + start.block)
        self._findings: list[KernelError] | None = None
        self._digest = 0

    def findings(self) -> list[KernelError]:
        """Return the launch's faults, likeliest cause first."""
        if self._findings is None:
            self._findings = []
            self._digest = self._run(self.start.kernel._load(), self._findings)
            if not current().budget:
                for finding in self._findings:
                    name_the_limit(finding, self.start.kernel.name)
        return self._findings

    @property
    def is_endless(self) -> bool:
        """Whether the launch is stopped for making too many loop rounds."""
        return any(finding.out_of_budget for finding in self.findings())

    def log(self, threads: range, room: int, address: int = 0) -> _Log:
        """Run the launch, and keep up to `room` entries of these threads. With `address`, only those about it."""
        launcher = logging_kernel(self.start.kernel).launcher
        entries = np.empty((min(room, _ROUNDS_OF_AN_ENDLESS_LOOP) if self.is_endless else room, ENTRY_WORDS), np.uint64)
        with turns.lock:
            LOG.entries, LOG.capacity, LOG.count = address_of(entries), len(entries), 0
            LOG.first_thread, LOG.end_thread, LOG.watched = threads.start, threads.stop, address
            try:
                digest = self._run(launcher, [])
            finally:
                LOG.capacity = 0
            printed = [printf.output([each], 1) for each in workspace.printed()]
            faithful = digest == self._digest or self.is_endless
            return _Log(entries[: LOG.count].copy(), printed, threads, LOG.count <= len(entries), faithful)

    def log_what_fits(self, thread: int, room: int) -> _Log:
        """Log the whole launch, or else a thread's block, or else its warp, or else as much of that as fits."""
        size = math.prod(self.start.block)
        block = range(thread - thread % size, thread - thread % size + size)
        warp = block[thread % size // WARP * WARP :][:WARP]
        choices = [warp] if self.is_endless else list(dict.fromkeys([range(self.threads), block, warp]))
        for threads in choices[:-1]:
            if len(threads) <= room and (log := self.log(threads, room)).fits:
                return log
        return self.log(choices[-1], room)

    def last_writer(self, wrong: WrongValue) -> int | None:
        """Return the thread that last wrote an element in this launch, or None."""
        kernel = logging_kernel(self.start.kernel)
        address = _address_of(Arrays(self.start, kernel.launcher.program, kernel.variables), wrong)
        if not address:
            return None
        # An access is logged with the address in its register, to which it may add a constant.
        stores = {number: point for number, point in enumerate(kernel.points) if point.kind in ("store", "atomic")}
        for offset in sorted({point.offset for point in stores.values()}, key=abs):
            entries = self.log(range(self.threads), MOST_ENTRIES, address - offset).entries
            for number, thread in entries[::-1, :2].tolist():
                if number in stores and stores[number].offset == offset:
                    return int(thread)
        return None

    def _run(self, launcher: Any, found: list[KernelError]) -> int:
        """Run the launch with every check, add its findings to `found`, and return a hash of its memory."""
        with redirect_stdout(io.StringIO()):
            left = self.start.run(launcher, Settings(budget=current().budget or MOST_ROUNDS, found=found))
        return hash(tuple(each.bytes.tobytes() for each in left.values()))


def name_the_limit(finding: KernelError, kernel: str) -> None:
    """Reword an endless loop's finding to say that the limit was MOST_ROUNDS, which a correct kernel can pass."""
    if finding.out_of_budget:
        headline = (
            f"Stopped: {kernel} was still going after {MOST_ROUNDS:,} loop rounds in all its threads, this view's "
            "limit.\nEither a loop never ends, or the launch is only too long to show: then try a smaller input."
        )
        details = str(finding).partition("\n")[2]
        finding.args = finding.kind, f"{headline}\n{details}", finding.line


def _choose_focus(runs: list[_Run], wrong: WrongValue | None, launch: int | None) -> tuple[int, int]:
    """Return the index of the run that matters most, and the thread that matters most in it."""
    candidates = list(range(len(runs)))
    if launch is not None:
        candidates = [min(candidates, key=lambda index: abs(runs[index].start.number - launch))]
    for index in candidates:
        start = runs[index].start
        for finding in runs[index].findings():
            for place in finding.locations:
                return index, int(np.ravel_multi_index(place.thread + place.block, start.block + start.grid, order="F"))
    if wrong:
        earlier = [index for index in candidates if wrong.launch is None or runs[index].start.number <= wrong.launch]
        for index in reversed(earlier):
            if (thread := runs[index].last_writer(wrong)) is not None:
                return index, thread
        return (earlier or candidates)[-1], 0
    return candidates[len(candidates) // 2], 0


def _address_of(arrays: Arrays, wrong: WrongValue) -> int:
    """Return the device address of a wrong element, or 0 if this launch has no array of its name."""
    if not isinstance(wrong.array, str):
        return int(wrong.array._allocation.base + wrong.array._start + wrong.element * wrong.array.itemsize)
    named = (each for each in arrays.all if each.array.name == wrong.array)
    return next((each.address + wrong.element * each.array.values.itemsize for each in named), 0)


def _last_write(recording: Recording, arrays: Arrays, wrong: WrongValue) -> Event | None:
    """Return the last write to a wrong element in the launch that was read last."""
    address = _address_of(arrays, wrong)
    elements = {each.array: (address - each.address) // each.array.values.itemsize for each in arrays.all}
    for event in reversed(recording.events):
        if event.launch < len(recording.launches) - 1:
            break
        if event.kind == "write" and event.array and elements[event.array] == event.element and event.note != "outside":
            return event
    return None


def _read_log(recording: Recording, run: _Run, log: _Log, writes: Writes) -> Arrays:
    """Add one launch to a recording, and return its arrays."""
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
    reader = EventReader(launch, index, program, arrays, kernel.frame, writes, log.printed)
    entries, events, points = [], reader.events, kernel.points
    for number, thread, a, b, c, d in log.entries.tolist():
        before = len(events)
        depth = reader.read(points[number], thread, a, b, c, d)
        entries.append(Entry(thread, points[number], depth, events[before:]))
    first_step = len(recording.steps)
    for step in group_into_steps(entries, index, launch.block_size):
        for event in step.events:
            event.step = len(recording.steps)
        recording.steps.append(step)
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
    """Return the thread at one location of a finding, and its step there. None if it was not recorded."""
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


def _notes(recording: Recording, launches: Launches, run: _Run, log: _Log) -> Iterator[str]:
    """Yield a sentence for each thing that a recording leaves out, or may have wrong."""
    launch = recording.launches[recording.focus]
    if launches.stride > 1:
        yield f"This long run is thinned to one launch in every {launches.stride:,}."
    if len(recording.launches) < len(launches.kept):
        first, last = (recording.launches[index].number + 1 for index in (0, -1))
        kept = f"launch {first:,}" if first == last else f"launches {first:,} to {last:,}"
        yield f"There was room to record only {kept} of {launches.count:,}."
    if len(log.threads) < run.threads:
        block = launch.thread_name(log.threads.start).partition(" of ")[2]
        kept = block if len(log.threads) == launch.block_size else f"one warp of {block}"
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
