"""Which work on the device is sure to have ended before other work starts.

The simulator does all work at once, so this follows what a GPU would promise. Each stream has a queue, which counts
ticks, and knows the tick up to which it comes after each other queue:

    kernel(..., stream=first)            work at tick 1 of first
    second.wait_event(first.record())    second has seen first's tick 1, and first goes on to tick 2
    kernel(..., stream=first)            work at tick 2, which second has not seen
    first.synchronize()                  tick 2 is finished, for every queue
"""

from __future__ import annotations

Seen = dict["Queue", int]


class Queue:
    """One stream's place in the order of work: its own tick, and the tick of each other queue that it comes after."""

    __slots__ = ("blocking", "closed", "finished", "seen", "tick", "used")

    def __init__(self, blocking: bool) -> None:
        """Start a stream's queue with no work. A `blocking` one synchronises implicitly with the default stream."""
        self.blocking = blocking  # whether it takes turns with the default stream
        self.tick, self.used, self.finished = 1, 0, 0
        self.seen: Seen = {}
        self.closed = False  # whether its stream is gone

    def follows(self, other: Queue, tick: int) -> bool:
        """Return True if new work on this stream is sure to start after `other`'s work up to `tick` has ended."""
        return other is self or tick <= other.finished or tick <= self.seen.get(other, 0)

    def _wait_for(self, seen: Seen) -> None:
        """Make this stream's later work come after the given tick of each queue in `seen`."""
        for queue, tick in seen.items():
            if not self.follows(queue, tick):
                self.seen[queue] = tick

    def begin(self, after: Seen | None = None) -> None:
        """Note that work is about to be sent to this stream, which must first wait for the work in `after`.

        This also applies CUDA's implicit waits between the default stream and blocking streams.
        """
        if after:
            self._wait_for(after)
        self.used = self.tick
        if self is DEFAULT:
            while _ahead:
                self._wait_for(_ahead.pop()._so_far())
        elif self.blocking and self not in _ahead:  # if it is, the default queue has had no work since it last waited
            self._wait_for(DEFAULT._so_far())
            _ahead.add(self)

    def _so_far(self) -> Seen:
        """Advance this queue's tick, and return the last tick of each queue that it has done or waited for."""
        self.seen = {queue: tick for queue, tick in self.seen.items() if tick > queue.finished}
        self.tick += 1
        return self.seen | {self: self.tick - 1}

    def mark(self) -> Seen:
        """Return what an event recorded on this stream now comes after: the last tick of each queue."""
        self.begin()
        return self._so_far()

    def close(self) -> None:
        """Note that the queue's stream has been deleted, so that it can be forgotten once its work has finished."""
        self.closed = True


DEFAULT = Queue(blocking=True)
# Every other queue that has work under way, or may get some. While there is none, work can skip most of this.
others: set[Queue] = set()
_ahead: set[Queue] = set()  # the blocking queues with work that the default one has yet to wait for


def finish(seen: Seen) -> None:
    """Note that the host has waited for each queue in `seen` up to its tick there."""
    for queue, tick in seen.items():
        queue.finished = max(queue.finished, tick)
    for queue in tuple(others):
        if queue.closed and queue.used <= queue.finished:
            others.discard(queue)


def finish_all() -> None:
    """Note that the host has waited for all work on the device."""
    finish({queue: queue._so_far()[queue] for queue in (DEFAULT, *others)})


def runs_alone(queue: Queue) -> bool:
    """Return True if this is the default queue, and no other work can be under way beside it."""
    return not (_ahead or may_overlap(queue))


def may_overlap(queue: Queue) -> bool:
    """Return True if work on `queue` may run beside other work."""
    return queue is not DEFAULT or False in [other.blocking for other in tuple(others)]
