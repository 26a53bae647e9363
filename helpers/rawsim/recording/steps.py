"""Group a launch's log into steps, in each of which the lanes of one warp run one line together.

The log need not be in that order. Within each turn that a warp got, the lanes that are furthest behind go next, so that
lanes which a branch has parted meet again after it.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rawsim.layout import WARP
from rawsim.recording.instrument import Point
from rawsim.recording.model import Event, Step


class Entry(NamedTuple):
    """One thread passing one point, at some depth in calls, with the events that it made there."""

    thread: int
    point: Point
    depth: int
    events: list[Event]


def group_into_steps(entries: list[Entry], launch: int, block_size: int) -> Iterator[Step]:
    """Yield the steps of a launch, in order."""
    step = None
    passed: set[Point] = set()  # in this step. To come to one again is another round of a loop on one line
    for first_thread, turn in groupby(entries, lambda entry: entry.thread - entry.thread % block_size % WARP):
        for together in _in_lockstep(list(turn)):
            point, depth = together[0].point, together[0].depth
            if not point.lines and not any(entry.events for entry in together):
                continue
            lines = point.lines or (0,)
            same_line = step and (step.first_thread, step.lines, step.depth) == (first_thread, lines, depth)
            if step is None or not same_line or step.barrier or point in passed:
                if step:
                    yield step
                step = Step(launch, first_thread, lines, depth=depth)
                passed.clear()
            passed.add(point)
            step.barrier = point.kind == "barrier"
            for entry in together:
                step.lanes |= 1 << entry.thread - first_thread
                step.events += entry.events
    if step:
        yield step


def _in_lockstep(turn: list[Entry]) -> Iterator[list[Entry]]:
    """Yield, in order, the entries that the lanes of a warp made together."""
    lanes: dict[int, list[Entry]] = defaultdict(list)
    for entry in reversed(turn):
        lanes[entry.thread].append(entry)
    # By barriers passed, depth and place in the program: what each lane that stands there has still to do.
    waiting: dict[tuple[int, int, tuple[int, int]], list[list[Entry]]] = defaultdict(list)
    for rest in reversed(lanes.values()):
        waiting[0, -rest[-1].depth, rest[-1].point.order].append(rest)
    while waiting:
        key = min(waiting)
        group = waiting.pop(key)
        together = [rest.pop() for rest in group]
        yield together
        barriers = key[0] + (together[0].point.kind == "barrier")
        for rest in group:
            if rest:
                waiting[barriers, -rest[-1].depth, rest[-1].point.order].append(rest)
