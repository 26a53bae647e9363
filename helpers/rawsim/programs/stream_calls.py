"""A program's streams, events and graphs, which are the simulator's own behind a handle each."""

import itertools
from typing import TypeVar

from rawsim.device import streams
from rawsim.device.attributes import GPU
from rawsim.device.streams import Event, Graph, Stream
from rawsim.programs.calls import CallFailed, Code, Run

_NON_BLOCKING, _DISABLE_TIMING = 1, 2  # flags, as in runtime_types.h
_Kind = TypeVar("_Kind", Stream, Event, Graph)
_ESTIMATES = (
    f"Note: there is no GPU here, so the times between events are estimates for a {GPU.name}, not measurements. They "
    "add up the launches and copies, as if none overlapped, and leave out the host's own work."
)


class StreamCalls:
    """The streams, events and graphs of one run."""

    def __init__(self, run: Run) -> None:
        """Start one run's table of handles for streams, events and graphs, with only the default streams in it."""
        self._run = run
        self._objects: dict[int, object] = {0: Stream.null, 1: Stream.null, 2: Stream.ptds}
        self._handles = itertools.count(0x5700, 16)
        self._untimed: set[Event] = set()
        self._times: dict[Event, float] = {}

    def stream(self, handle: int) -> Stream:
        """Return the stream that a handle stands for, or fail the call."""
        return self._get(handle, Stream)

    def close(self) -> None:
        """Drop the program's streams, events and unfinished captures, so that they cannot affect later launches."""
        for stream in [stream for stream in streams.captures if stream in self._objects.values()]:
            del streams.captures[stream]
        self._objects.clear()
        if not streams.captures:
            streams.wait_for_device()

    def _get(self, handle: int, kind: type[_Kind]) -> _Kind:
        """Return the stream, event or graph that a handle stands for.

        Raise CallFailed if it is not a live one of `kind`.
        """
        if not isinstance(found := self._objects.get(handle), kind):
            name = kind.__name__.lower()
            message = f"Bad {name}: {self._run.call} was given one that has not been created, or has been destroyed."
            raise CallFailed(Code.cudaErrorInvalidResourceHandle, message, mistake=True)
        return found

    def _add(self, out: int, made: object) -> None:
        """Give a new stream, event or graph a handle, and write that to the program's pointer `out`."""
        handle = next(self._handles)
        self._run.process.write_number(self._run.require_pointer(out), "Q", handle)
        self._objects[handle] = made

    def cudaStreamCreateWithFlags(self, out: int, flags: int) -> None:
        """Make a stream."""
        self._add(out, Stream(non_blocking=bool(flags & _NON_BLOCKING)))

    def cudaStreamDestroy(self, handle: int) -> None:
        """Forget a stream. Its work goes on."""
        if not self.stream(handle).ptr:
            raise CallFailed(Code.cudaErrorInvalidResourceHandle, "The default stream cannot be destroyed.")
        del self._objects[handle]

    def cudaStreamSynchronize(self, handle: int) -> None:
        """Wait for a stream's work."""
        self.stream(handle).synchronize()

    # Work is done at once, so a query finds it done. A callback is run by the program itself, after the wait.
    cudaStreamQuery = cudaLaunchHostFunc = cudaStreamAddCallback = cudaStreamSynchronize

    def cudaStreamWaitEvent(self, stream: int, event: int) -> None:
        """Make a stream's later work wait for an event."""
        self.stream(stream).wait_event(self._get(event, Event))

    def cudaEventCreateWithFlags(self, out: int, flags: int) -> None:
        """Make an event."""
        self._add(out, event := Event())
        if flags & _DISABLE_TIMING:
            self._untimed.add(event)

    def cudaEventDestroy(self, handle: int) -> None:
        """Forget an event."""
        self._times.pop(self._get(handle, Event), None)
        del self._objects[handle]

    def cudaEventRecord(self, handle: int, stream: int) -> None:
        """Set an event to follow a stream's work so far, and give it the estimated time."""
        event = self._get(handle, Event)
        event.record(self.stream(stream))
        if event not in self._untimed:
            self._times[event] = self._run.seconds
            self._run.is_timing = self._run.build.times_events

    def cudaEventSynchronize(self, handle: int) -> None:
        """Wait for the work before an event."""
        self._get(handle, Event).synchronize()

    cudaEventQuery = cudaEventSynchronize

    def cudaEventElapsedTime(self, out: int, start: int, end: int) -> None:
        """Give the estimated milliseconds between two events."""
        first, last = self._get(start, Event), self._get(end, Event)
        if first not in self._times or last not in self._times:
            message = "cudaEventElapsedTime needs two events that have been recorded, with timing."
            raise CallFailed(Code.cudaErrorInvalidResourceHandle, message)
        if not last.is_finished:
            message = "cudaEventElapsedTime was called before the host had waited for the second event."
            advice = "On a GPU it fails unless that work happens to be done. Call cudaEventSynchronize on it first."
            self._run.notes.setdefault("early", f"Note: on {self._run.line_name(self._run.line)}, {message} {advice}")
            last.synchronize()
        milliseconds = 1000 * (self._times[last] - self._times[first])
        self._run.process.write_number(self._run.require_pointer(out), "f", milliseconds)
        self._run.notes["estimates"] = _ESTIMATES

    def cudaStreamBeginCapture(self, handle: int) -> None:
        """Start to record a stream's work in place of doing it."""
        stream = self.stream(handle)
        if not stream.ptr:
            raise CallFailed(Code.cudaErrorStreamCaptureUnsupported, "The default stream cannot capture.")
        if stream.is_capturing():
            raise CallFailed(Code.cudaErrorIllegalState, "This stream is capturing already.")
        stream.begin_capture()

    def cudaStreamEndCapture(self, handle: int, out: int) -> None:
        """Stop recording, and give the work as a graph."""
        try:
            self._add(out, self.stream(handle).end_capture())
        except RuntimeError:
            raise CallFailed(Code.cudaErrorIllegalState, "No capture was begun on this stream.") from None

    def cudaGraphInstantiate(self, out: int, graph: int) -> None:
        """Give a graph a second handle, by which it is launched."""
        self._add(out, self._get(graph, Graph))

    def cudaGraphLaunch(self, graph: int, stream: int) -> None:
        """Do a graph's work on a stream."""
        self._get(graph, Graph).launch(self.stream(stream))

    def cudaGraphDestroy(self, handle: int) -> None:
        """Forget one handle of a graph."""
        self._get(handle, Graph)
        del self._objects[handle]

    cudaGraphExecDestroy = cudaGraphDestroy
