"""Find races between streams, and between a stream and a copy to or from the host.

Each allocation remembers the work that used it and that the host has not waited for. New work is compared with that
part of it which its own stream does not follow. The host's own arrays are not watched.

An array operation other than indexing counts as reading all of its inputs. Of the default stream's work from before
there was a non-blocking stream, an allocation remembers only the last launch and the last operation that wrote it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rawsim.device import ordering, streams
from rawsim.device.footprints import READ, ArrayUse, KernelUse, Shadowing, Use
from rawsim.device.memory import Allocation
from rawsim.device.ordering import DEFAULT, Queue
from rawsim.device.stream_report import Side, stream_race
from rawsim.errors import KernelError
from rawsim.layout import STATE, TICK
from rawsim.settings import current

MOST_REMEMBERED = 64  # for each allocation


class Pending(NamedTuple):
    """One use of an allocation that the host has not waited for."""

    queue: Queue
    tick: int
    use: Use


def _unordered(queue: Queue, allocation: Allocation) -> list[Pending]:
    """Return the unfinished uses of an allocation that could run at the same time as new work on `queue`.

    Finished ones are dropped.
    """
    if allocation.last_launch:
        tick, shadowing, views, since = allocation.last_launch
        allocation.pending.append(Pending(DEFAULT, tick, shadowing.use(allocation, views, since)))
        allocation.last_launch = None
    allocation.pending = [each for each in allocation.pending if each.tick > each.queue.finished][-MOST_REMEMBERED:]
    unordered = [each for each in allocation.pending if not queue.follows(each.queue, each.tick)]
    allocation.follower = None if unordered else queue
    return unordered


def tracked_queue(queue: Queue | None = None) -> Queue | None:
    """Return a stream's queue if new work on it could race with another stream, or else None.

    The default is the current stream. After None, an allocation only keeps the last work that wrote it.
    """
    queue = queue or streams.current_queue()
    return None if queue is DEFAULT and ordering.runs_alone(queue) else queue


def are_possible() -> bool:
    """Return True if work that starts now on the current stream could race with another stream."""
    return bool(ordering.others and tracked_queue())


def before_launch(queue: Queue, held: Sequence[Allocation]) -> bool:
    """Save which bytes other streams' launches used, before a new launch overwrites that in shadow memory.

    Return True if the new launch may overlap other work, and so must also record its reads.
    """
    queue.begin()
    for allocation in held:
        if allocation.follower is not queue or allocation.last_launch:
            for each in _unordered(queue, allocation):
                if isinstance(each.use, KernelUse):
                    each.use.footprint(allocation)
    return queue is not DEFAULT or ordering.may_overlap(queue)


def after_launch(
    queue: Queue, held: Sequence[Allocation], shadowed: Sequence[tuple[int, Shadowing]], views: bytes, since: int
) -> list[KernelError]:
    """Record how a launch used its arrays, and return its races with other streams.

    One record stands for launches in a row that take an array alike, as those of a sweep do.
    """
    races, until = [], STATE.now + TICK
    for index, shadowing in shadowed:
        allocation = held[index]
        if allocation.follower is not queue or len(allocation.pending) > 2 * MOST_REMEMBERED:
            races += _races(queue, allocation, use := shadowing.use(allocation, views, since))
            if use.known is not None:
                allocation.pending.append(Pending(queue, queue.tick, use))
                continue
        if allocation.pending:
            last_queue, tick, last = allocation.pending[-1]
            if (
                type(last) is KernelUse
                and last.shadowing is shadowing
                and last_queue is queue
                and tick == queue.tick
                and last.known is None
                and last.view == views[shadowing.view]
            ):
                last.until = until
                continue
        allocation.pending.append(Pending(queue, queue.tick, shadowing.use(allocation, views, since)))
    return races


def record_array_operation(uses: Sequence[tuple[Allocation, ArrayUse]], remember: bool = True) -> list[KernelError]:
    """Record an array operation on the current stream, and return its first race. What it writes is last in `uses`."""
    if not current().checking:
        return []
    if not are_possible():
        allocation, use = uses[-1]
        if remember and use.view.size:
            allocation.pending, allocation.follower = [Pending(DEFAULT, DEFAULT.tick, use)], None
        return []
    queue, races = streams.current_queue(), []
    queue.begin()
    for allocation, use in uses:
        if use.view.size:
            races += _races(queue, allocation, use)
            if remember:
                allocation.pending.append(Pending(queue, queue.tick, use))
    return races[:1]


def _races(queue: Queue, allocation: Allocation, use: Use) -> list[KernelError]:
    """Return the latest race between `use` and the pending work of other streams, in a list of at most one."""
    for other in reversed(_unordered(queue, allocation)):
        if use.access == other.use.access == READ:
            continue
        if max(use.bounds[0], other.use.bounds[0]) < min(use.bounds[1], other.use.bounds[1]):
            theirs, mine = other.use.footprint(allocation), use.footprint(allocation)
            if (byte := mine.race_with(theirs)) is not None:
                return [stream_race(Side(other.queue, other.use, theirs, byte), Side(queue, use, mine, byte))]
    return []
