"""Streams, events and graphs. Work is done as soon as it is asked for, unless a capture is recording it."""

from __future__ import annotations

import itertools
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from rawsim.device import ordering
from rawsim.errors import Partial
from rawsim.settings import add_to_tallies

Work = Callable[[], object]


class Capturing(RuntimeError):
    """Raised when the host would have to wait for a stream whose work is only being recorded."""


@dataclass(eq=False)
class _Capture:
    """The work recorded since `origin` began to capture, with the stream of each piece."""

    origin: Stream
    work: list[tuple[Stream, Work]] = field(default_factory=list)


# Empty unless some stream is capturing, so that other work can skip the look-up of its stream.
captures: dict[Stream, _Capture] = {}


_SHARED_QUEUES = {0: ordering.DEFAULT, 2: ordering.Queue(blocking=True)}


class _Chosen(threading.local):
    """Each Python thread's stack of current streams."""

    def __init__(self) -> None:
        """Start a Python thread's stack of current streams with the default stream."""
        self.stack = [Stream.null]


class Stream(Partial):
    """A queue of work on the device, as CuPy's Stream."""

    __module__ = "rawsim.cuda"
    null: ClassVar[Stream]
    ptds: ClassVar[Stream]
    _numbers = itertools.count(3)

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int = 0) -> None:
        """Create a stream, or with `null` or `ptds` a handle on the default or the per-thread default stream."""
        self.ptr = 0 if null else 2 if ptds else next(self._numbers)
        self.is_non_blocking, self.priority = non_blocking, priority
        self._queue = _SHARED_QUEUES.get(self.ptr) or ordering.Queue(blocking=not non_blocking)
        if self.ptr not in _SHARED_QUEUES:
            ordering.others.add(self._queue)
            weakref.finalize(self, self._queue.close)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.ptr == self.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<Stream {self.ptr}>"

    def __enter__(self) -> Stream:
        """Make this the current stream until the `with` block ends."""
        _chosen.stack.append(self)
        return self.use()

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        """Go back to the previous stream. After an exception, also end this stream's graph capture."""
        _chosen.stack.pop()
        if error and self in captures:  # or a cell that failed half way would block every later one
            _end(captures[self])

    def use(self) -> Stream:
        """Make this the current stream."""
        _chosen.stack[-1] = self
        self.open_queue()
        return self

    def open_queue(self) -> ordering.Queue:
        """Return the stream's queue, and register it for the check for races between streams."""
        if self.ptr:
            ordering.others.add(self._queue)
        return self._queue

    @property
    def done(self) -> bool:
        """True, since work is done at once. To ask counts as waiting for the stream."""
        wait("stream.done", self)
        return True

    def synchronize(self) -> None:
        """Wait for the stream's work."""
        wait("synchronize()", self)

    def record(self, event: Event | None = None) -> Event:
        """Record an event, or a new one, on this stream, and return it."""
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Make later work on this stream wait for an event. If the event is in a capture, join that capture."""
        if event._capture and event._capture in captures.values():
            captures[self] = event._capture
        seen = event._seen  # a list, since an event in a graph learns what it follows at each replay
        submit(lambda: current_queue().begin(seen[0]), self)

    def launch_host_func(self, callback: Callable[[Any], object], arg: object) -> None:
        """Call `callback(arg)` after the stream's earlier work."""
        submit(lambda: callback(arg), self)

    def is_capturing(self) -> bool:
        """Return True between begin_capture() and end_capture()."""
        return self in captures

    def begin_capture(self, mode: int | None = None) -> None:
        """Start to record the work that is sent to this stream, in place of doing it."""
        if self.ptr == 0:
            raise RuntimeError(
                "The default stream cannot capture. Make one with cp.cuda.Stream(), and capture on that."
            )
        if self in captures:
            raise RuntimeError("This stream is capturing already. Call end_capture() first.")
        captures[self] = _Capture(self)

    def end_capture(self) -> Graph:
        """Stop recording, and return the work as a graph."""
        if self not in captures or captures[self].origin != self:
            raise RuntimeError("end_capture() needs a begin_capture() on the same stream before it.")
        return Graph(self, _end(captures[self]))


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)
_chosen = _Chosen()


def _end(capture: _Capture) -> list[tuple[Stream, Work]]:
    """End a capture on every stream that joined it, and return its work."""
    for stream in [stream for stream, joined in captures.items() if joined is capture]:
        del captures[stream]
    return capture.work


def get_current_stream(device_id: int = -1) -> Stream:
    """Return this Python thread's current stream."""
    return _chosen.stack[-1]


def current_queue() -> ordering.Queue:
    """Return the current stream's queue."""
    return _chosen.stack[-1]._queue


def recording(stream: Stream | None = None) -> bool:
    """Return True if `stream`, or else the current stream, is capturing its work into a graph."""
    if stream is not None and not isinstance(stream, Stream):
        raise TypeError(f"stream must be a cp.cuda.Stream, not {type(stream).__name__}.")
    return bool(captures) and (stream or get_current_stream()) in captures


def submit(work: Work, stream: Stream | None = None) -> None:
    """Call `work` now with `stream` as the current stream, or add it to the graph if that stream is capturing."""
    if recording(stream):
        stream = stream or get_current_stream()
        captures[stream].work.append((stream, work))
    elif stream is None:
        work()
    else:
        with stream:
            work()


def wait(what: str, stream: Stream | None = None) -> None:
    """Make the host wait for a stream. `what` names the cause, for the error inside a capture."""
    refuse_capture(what, stream)
    ordering.finish((stream or get_current_stream())._queue.mark())


def refuse_capture(what: str, stream: Stream | None = None) -> None:
    """Raise Capturing if the stream is capturing, since `what` has to wait for the device."""
    if recording(stream):
        raise Capturing(
            f"{what} has to wait for the device, and between begin_capture() and end_capture() nothing runs: "
            "launches are only recorded. Move it before the capture, or after graph.launch()."
        )


def wait_for_device() -> None:
    """Make the host wait for every stream."""
    for stream in captures:
        refuse_capture("Synchronizing the device", stream)
    ordering.finish_all()


class Graph(Partial):
    """Captured work, which can be launched again and again."""

    __module__ = "rawsim.cuda"

    def __init__(self, origin: Stream, work: list[tuple[Stream, Work]]) -> None:
        """Keep the work that was captured from the stream `origin`, each piece with the stream that it was sent to."""
        self._work = tuple(work)
        self._forks = {stream for stream, _ in work} - {origin}

    def launch(self, stream: Stream | None = None) -> None:
        """Do the captured work on `stream`, or on the current stream."""
        if not recording(stream):
            add_to_tallies(graph_launches=1)
        submit(self._replay, stream)

    def _replay(self) -> None:
        """Do the captured work. Each stream that joined the capture is a branch that runs beside the rest."""
        branches = {fork: Stream(non_blocking=True) for fork in self._forks}
        try:
            for stream, work in self._work:
                submit(work, branches.get(stream))
        finally:
            for branch in branches.values():
                current_queue().begin(branch._queue.mark())

    def upload(self, stream: Stream | None = None) -> None:
        """Do nothing, since a simulated graph needs no preparing."""


class Event(Partial):
    """A point in a stream's work, which the host and other streams can wait for."""

    __module__ = "rawsim.cuda"

    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        self._timed = not disable_timing
        self._time: float | None = None
        self._capture: _Capture | None = None
        self._seen: list[ordering.Seen] = [{}]

    def record(self, stream: Stream | None = None) -> None:
        """Set the event to follow all work so far on `stream`, or on the current stream."""
        seen = self._seen = [{}]
        submit(lambda: seen.__setitem__(0, current_queue().mark()), stream)
        self._capture = captures.get(stream or get_current_stream())
        self._time = None if self._capture else time.perf_counter()

    def synchronize(self) -> None:
        """Wait for the work before the event."""
        if self._capture:
            refuse_capture("event.synchronize()", self._capture.origin)
        ordering.finish(self._seen[0])

    @property
    def is_finished(self) -> bool:
        """Whether the host has already waited for the work before the event."""
        return all(tick <= queue.finished for queue, tick in self._seen[0].items())

    @property
    def done(self) -> bool:
        """True, since work is done at once. To ask counts as waiting for the event."""
        self.synchronize()
        return True


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """Return the milliseconds between two events on the simulator, which say nothing about a GPU."""
    if not (start_event._timed and end_event._timed):
        raise RuntimeError("An event made with disable_timing=True has no time.")
    if start_event._time is None or end_event._time is None:
        raise RuntimeError("get_elapsed_time() needs two recorded events. Call .record() on each, outside a capture.")
    end_event.synchronize()  # CuPy would have raised unless it was done
    return (end_event._time - start_event._time) * 1000
