"""Record one launch, and find the part of each thread's work that comes out the same on any GPU and with a pencil.

A thread is certain until it first meets a value that is not: one that depends on the order of threads, was never
written, or was rounded. All that it does after that is left out, since that value may have steered it. From then on
the rest of its block is certain only until it next takes a value from another thread.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import rawsim
from rawsim.recording import Event, Step, record_launch
from wavecheck.engine.running.execution import options_for
from wavecheck.engine.running.inputs import Input
from wavecheck.engine.running.wire import KernelText
from wavecheck.quiz.inputs import LONGEST_SHOWN
from wavecheck.quiz.listing import Listing, is_pencil_number
from wavefront.device.kernels import simulated_kernel

MOST_ROUNDS = 100_000  # of loops, in all threads
_TESTS_OR_TRUNCATES = re.compile(r"[<>]|[=!]=|\b(int|long|unsigned)\b|floor|ceil|round|trunc|rint")
Element = tuple[str, int]
"""An array's name, and a flat index."""


class Trace:
    """One launch of a kernel. Raises KernelError if it does not compile or start.

    For each thread, `steps` has the steps that it runs, `events` all that it does, and `certain` the start of that.
    `stopped` has the line at which a thread stops being certain, and `first_doubts` the events that stop one.
    Of the writes in `rounded`, only the place is certain. `barriers` has the lines of those before each event.
    """

    def __init__(self, kernel: KernelText, given: Input) -> None:
        """Compile the kernel, launch it on `given`, and record every step. Raise KernelError if it cannot run."""
        self.kernel, self.given = kernel, given
        self.options = options_for(kernel, given.defines)
        self.listing = Listing(kernel.code, self.options)
        compiled = simulated_kernel(rawsim.RawKernel(kernel.code, kernel.name, self.options, kernel.backend))
        with rawsim.step_budget(MOST_ROUNDS):
            arguments = tuple(given.fresh().values())
            self.recording = record_launch(compiled, given.grid, given.block, arguments, given.shared_mem)
        self.launch = self.recording.launches[0]
        self.faults = [fault.error for fault in self.launch.faults]
        arguments_given = (each for each in self.launch.arrays if each.argument is not None)
        self.long_arrays = {each.name for each in arguments_given if _is_long(each.values)}
        self.steps: dict[int, list[Step]] = defaultdict(list)
        self.events: dict[int, list[Event]] = defaultdict(list)
        self.certain: dict[int, list[Event]] = defaultdict(list)
        self.stopped: dict[int, int] = {}
        self.rounded: set[Event] = set()
        self.first_doubts: set[Event] = set()
        self.barriers: dict[Event, tuple[int, ...]] = {}
        self.writes: dict[str, list[Event]] = defaultdict(list)  # by the element's name
        for event in self.recording.events:
            if event.kind == "write":
                self.writes[event.name].append(event)
        if not self.recording.notes and not self.launch.hidden_lines:  # Either means that steps are missing.
            self._follow_threads()

    def without(self, line: int) -> "Trace":
        """Return the trace of the same launch, with one line of the kernel deleted."""
        return Trace(replace(self.kernel, code=self.listing.without(line)), self.given)

    def effort(self, event: Event, with_value: bool = True) -> float:
        """Estimate the pencil steps that lead to an event. Other threads that pass on equal values count once."""
        needed = _origins(event, with_value)
        own = sum(each.thread == event.thread for each in needed)
        others = [each for each in needed if each.thread not in (event.thread, -1)]
        passed = {(each.line, each.value) for each in others if each.kind in ("write", "receive")}
        return own + 4 * len(passed) + self.certain[event.thread].index(event) / 4 + len(others) / 100

    def callers(self, event: Event) -> tuple[int, ...]:
        """Return the lines of the calls that are under way at an event."""
        return self.recording.steps[event.step].lines[1:]

    def has_fixed_turn(self, event: Event) -> bool:
        """Return False for an event in one of several calls in an expression. C leaves their order open."""
        return all(self.listing.is_whole(line) and self.listing.calls(line) == 1 for line in self.callers(event))

    def uses_the_arrays(self, event: Event) -> bool:
        """Return True if an event's value comes from what the arrays held at the start."""
        return any(each.note == "initial" for each in _origins(event, True))

    def long_array_reads(self, thread: int) -> frozenset[Element]:
        """Return the elements of long arrays that a sheet must show, for a student to follow this thread."""
        events = self.certain[thread]
        if any(self._may_come_from_another_thread(each) for each in events):
            events = self.recording.events
        reads = ((each.array.name, each.element) for each in events if each.note == "initial" and each.array)
        return frozenset((name, at) for name, at in reads if name in self.long_arrays)

    def _follow_threads(self) -> None:
        """Fill in each thread's steps and events, and stop it where it is no longer certain."""
        events, listing = self.recording.events, self.listing
        atomics = [each for each in events if each.note == "atomic"]
        self._updated = {(each.array, each.element) for each in atomics}
        self._unseen = {each.sources[0] for each in atomics} if listing.discards_atomics() else set()
        self._writable = {each.array for each in events if each.kind == "write"}
        self._writable |= {each for each in self.launch.arrays if not listing.is_read_only(each.name)}
        floats = [each.name for each in events if isinstance(each.value, float)]
        self._floats = {"float", "double", *(re.split(r"\W", name)[0] for name in floats)}
        has_no_order = "volatile" in listing.code or any(each.kind in ("race", "bounds") for each in self.faults)
        doubted_blocks: set[int] = set()
        passed: dict[int, tuple[int, ...]] = defaultdict(tuple)
        for step, thread, own in self._turns():
            self.barriers |= dict.fromkeys(own, passed[thread])
            if step.barrier:
                passed[thread] += step.lines[:1]
            self.steps[thread].append(step)
            self.events[thread] += own
            if thread in self.stopped:
                continue
            block = thread // self.launch.block_size
            certain, goes_on = self._certain_part(step, own, has_no_order or block in doubted_blocks)
            self.certain[thread] += certain
            if not goes_on:
                self.stopped[thread] = step.lines[-1]
                doubted_blocks.add(block)

    def _turns(self) -> Iterator[tuple[Step, int, list[Event]]]:
        """Yield each step once for each of its threads, with that thread's events."""
        for step in self.recording.steps:
            by_thread = defaultdict(list)
            for event in step.events:
                by_thread[event.thread].append(event)
            for thread in filter(step.includes, range(step.first_thread, step.first_thread + 32)):
                yield step, thread, by_thread[thread]

    def _certain_part(self, step: Step, events: list[Event], doubts_others: bool) -> tuple[list[Event], bool]:
        """Return a thread's `events` in a step, up to the first whose value could differ on a GPU or by hand.

        Also return True if there was no such event.
        """
        line = step.lines[0]
        may_round = self.listing.may_round(line)
        if self.listing.varies(line):
            return [], False
        if (may_round or self._may_divide_floats(line)) and not self._only_keeps_floats(line, events):
            return [], False
        for count, event in enumerate(events):
            if event in self._unseen:
                continue
            is_rounded = isinstance(event.value, float) and not is_pencil_number(event.value)
            is_rounded |= may_round and event.kind != "read"
            if event.kind == "write" and event.note != "outside" and (is_rounded or event.note == "atomic"):
                self.rounded.add(event)
            elif is_rounded or self._is_doubtful(event, doubts_others):
                self.first_doubts.add(event)
                return events[:count], False
        return events, True

    def _may_divide_floats(self, line: int) -> bool:
        """Return True if the line has a float, and divides by something other than a power of 2."""
        words = self.listing.words(line)
        has_floats = not self._floats.isdisjoint(words) or any(re.match(r"\d+\.", each) for each in words)
        return has_floats and self.listing.divides(line)

    def _only_keeps_floats(self, line: int, events: list[Event]) -> bool:
        """Return True if a line's results are floats, which show any rounding. A test or a truncation hides it."""
        results = [each.value for each in events if each.kind != "read"]
        is_hidden = _TESTS_OR_TRUNCATES.search(self.listing.lines.get(line, ""))
        return bool(results) and all(isinstance(each, float) for each in results) and not is_hidden

    def _is_doubtful(self, event: Event, doubts_others: bool) -> bool:
        """Return True if an event's value is undefined, or may depend on the order of threads."""
        if event.note not in ("", "initial") or (doubts_others and self._may_come_from_another_thread(event)):
            return True
        is_updated = (event.array, event.element) in self._updated
        return event.kind == "read" and (is_updated or not self.rounded.isdisjoint(event.sources))

    def _may_come_from_another_thread(self, event: Event) -> bool:
        """Return True if the event receives a value from the warp, or reads an array that another thread may write."""
        is_shared_read = event.kind == "read" and event.array in self._writable and event not in self._unseen
        return is_shared_read or event.kind == "receive"


def _is_long(values: np.ndarray) -> bool:
    """Return True for an array that a sheet does not show whole."""
    return values.size > LONGEST_SHOWN and bool((values != values[0]).any())


def _origins(event: Event, with_value: bool) -> set[Event]:
    """Return an event, with all that chose its element and, if `with_value`, all that gave it its value."""
    found = {event}
    waiting = [*event.index_sources, *(event.sources if with_value else ())]
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += each.sources + each.index_sources
    return found
