"""Group a launch's log into steps, in each of which the lanes of one warp run one line together."""

from rawsim.layout import WARP
from rawsim.recording.data_classes import Event, Step
from rawsim.recording.instrument import Point


class StepMaker:
    """A maker of one launch's steps, which it appends to `steps`. Lanes that pass a point together log lowest first."""

    def __init__(self, steps: list[Step], launch: int, block_size: int) -> None:
        """Prepare to group the log of launch number `launch` into debugger steps, which are appended to `steps`."""
        self._steps, self._launch, self._block_size = steps, launch, block_size
        self._step: Step | None = None
        self._passed: set[Point] = set()  # in this step
        self._point: Point | None = None  # of the last entry
        self._thread = 0

    def add(self, point: Point, thread: int, depth: int, events: list[Event]) -> None:
        """Add one log entry's events to the current debugger step, or to a new one if the warp or line changed."""
        if not point.lines and not events:
            return
        lane = thread % self._block_size % WARP
        step = self._step
        goes_along = point is self._point and thread > self._thread
        if step is None or step.first_thread != thread - lane or step.depth != depth:
            step = self._start_step(point, thread - lane, depth)
        elif not goes_along and (step.lines != point.lines or step.barrier or point in self._passed):
            step = self._start_step(point, thread - lane, depth)  # another line, or another round of a loop on one line
        self._point, self._thread = point, thread
        self._passed.add(point)
        step.barrier = point.kind == "barrier"
        step.lanes |= 1 << lane
        step.events += events
        for event in events:
            event.step = len(self._steps) - 1

    def _start_step(self, point: Point, first_thread: int, depth: int) -> Step:
        """Append and return an empty Step for the warp that starts at `first_thread`, on the log point's line."""
        self._step = Step(self._launch, first_thread, point.lines or (0,), depth=depth)
        self._steps.append(self._step)
        self._passed.clear()
        return self._step
