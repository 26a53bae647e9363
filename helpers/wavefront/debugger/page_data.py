"""Turn a recording into the plain data that static/recording.js reads. Each value is sent as its text."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from rawsim.recording import Array, Event, RecordedLaunch, Recording, Variable, WrongValue
from rawsim.recording.text import NOTES, format_value
from rawsim.wording import as_typed

_MOST_VALUES = 400_000  # in all the arrays of a recording, as the launches found them
_PATCH = 16
_EXACT_IN_JAVASCRIPT = 1 << 52


def page_data(recording: Recording) -> dict[str, Any]:
    """Return a recording as lists and dicts, in which events, steps, variables and sources go by their index."""
    text = functools.lru_cache(maxsize=None, typed=True)(format_value)
    numbers = {event: number for number, event in enumerate(recording.events)}
    variables: dict[Variable, int] = {}
    arrays = {array: number for launch in recording.launches for number, array in enumerate(launch.arrays)}
    touched: dict[Array, list[int]] = defaultdict(list)
    events = []
    for event in recording.events:
        target = -1
        if event.array:
            target = arrays[event.array]
            touched[event.array].append(event.element)
        elif event.variable:
            target = variables.setdefault(event.variable, len(variables))
        sources = [numbers[each] for each in event.sources]
        index_sources = [numbers[each] for each in event.index_sources]
        place = event.launch, event.step, event.thread, event.depth
        value = _raw_text(event.value) if event.array and event.array.raw else text(event.value)
        events.append(
            [event.kind, *place, target, event.element, value, event.note, event.sender, sources, index_sources]
        )
    sources_of = {launch.source: launch for launch in recording.launches}
    room = max(64, _MOST_VALUES // max(1, len(arrays)))
    return {
        "notes": recording.notes,
        "noteTexts": NOTES,
        "launchCount": recording.launch_count,
        "isThinned": any(b.number > a.number + 1 for a, b in pairwise(recording.launches)),
        "sources": [_source_lines(launch) for launch in sources_of.values()],
        "variables": [[each.name, each.function, each.scope.start, each.scope.stop] for each in variables],
        "events": events,
        "steps": [[s.launch, s.first_thread, s.lines, s.lanes, s.barrier, s.depth] for s in recording.steps],
        "wrong": numbers[recording.wrong] if recording.wrong else None,
        "launches": [
            _launch_data(launch)
            | {
                "source": list(sources_of).index(launch.source),
                "thread": thread,
                "arrays": [_array_data(array, touched[array], room, text) for array in launch.arrays],
            }
            for launch, thread in zip(recording.launches, _busiest_threads(recording), strict=True)
        ],
    }


def busiest_thread(recording: Recording, launch: int, block: int | None = None) -> int:
    """Return the thread of a launch, or of one of its blocks, that has most to show."""
    recorded = recording.launches[launch]
    size = recorded.block_size
    events = [each for each in recording.events if each.launch == launch and block in (None, each.thread // size)]
    return _busiest(events, recorded.threads[0] if block is None else block * size)


def _busiest_threads(recording: Recording) -> list[int]:
    """Return, for each launch, one of the threads that touched memory most often."""
    events: dict[int, list[Event]] = defaultdict(list)
    for event in recording.events:
        events[event.launch].append(event)
    return [_busiest(events[index], launch.threads[0]) for index, launch in enumerate(recording.launches)]


def _busiest(events: list[Event], default: int) -> int:
    """Return the middle one of the threads that touched memory most often."""
    counts = Counter(event.thread for event in events if event.array)
    most = max(counts.values(), default=0)
    busiest = sorted(thread for thread, count in counts.items() if count == most)
    return busiest[len(busiest) // 2] if busiest else default


def wrong_value_text(recording: Recording, title: str, wrong: WrongValue | None) -> str:
    """Say what failed: the title, and then which element is wrong and what it should be."""
    if wrong is None:
        return title
    should = "" if wrong.expected is None else f"should be {format_value(wrong.expected)}"
    if recording.wrong:
        found = f"{recording.wrong.name} is {format_value(recording.wrong.value)}"
        told = f"{found}, and {should}." if should else f"{found}, which is wrong."
    else:
        name = (
            f"{wrong.array}[{wrong.element}]"
            if isinstance(wrong.array, str)
            else f"element {wrong.element} of the result"
        )
        told = f"No thread wrote {name}, which {should or 'is wrong'}."
        if recording.notes:
            told = f"The recording has no last write of {name}, which {should or 'is wrong'}."
    return f"{title.rstrip('.')}. {told}" if title else told


def _launch_data(launch: RecordedLaunch) -> dict[str, Any]:
    """Return one launch's kernel, shape, scalar arguments and first fault, as JSON's types, for the debugger's page."""
    faults = [
        {"text": str(each.error), "places": each.places, "array": each.error.array, "element": each.error.element}
        for each in launch.faults[:1]
    ]
    return {
        "number": launch.number + 1,
        "kernel": launch.kernel,
        "grid": launch.grid,
        "block": launch.block,
        "scalars": [f"{name} = {format_value(value)}" for name, value in launch.scalars.items()],
        "threads": [launch.threads.start, launch.threads.stop],
        "steps": [launch.steps.start, launch.steps.stop],
        "finished": launch.finished,
        "faults": faults,
    }


def _source_lines(launch: RecordedLaunch) -> list[list[Any]]:
    """Return each line's string, its number in the cell where it was typed, and its text, or None if it is hidden."""
    return [
        [*as_typed(launch.source, line), None if line in launch.hidden_lines else text]
        for line, text in enumerate(launch.source.split("\n"), 1)
    ]


def _array_data(array: Array, touched: list[int], room: int, text: Any) -> dict[str, Any]:
    """Describe an array. `runs` has its values at the start, each run after the index of its first element."""
    show = _raw_text if array.raw else text
    runs = []
    for span in [] if array.space == "shared" else _spans_to_send(array, touched, room):
        pairs = zip(array.values[span].tolist(), array.unwritten[span].tolist(), strict=True)
        runs.append([span.start, ["?" if unwritten else show(value) for value, unwritten in pairs]])
    return {
        "name": array.name,
        "space": array.space,
        "shape": array.shape,
        "size": array.values.size,
        "isArgument": array.argument is not None,
        "address": array.address % _EXACT_IN_JAVASCRIPT,
        "itemSize": array.values.itemsize,
        "runs": runs,
    }


def _spans_to_send(array: Array, touched: list[int], room: int) -> list[slice]:
    """Return all of an array or, if it has more than `room` elements, square patches around those that were touched."""
    if array.values.size <= room:
        return [slice(0, array.values.size)]
    width = array.shape[-1] if len(array.shape) > 1 else _PATCH
    places = (divmod(element, width) for element in touched or [0])
    halves = dict.fromkeys((2 * row // _PATCH, 2 * column // _PATCH) for row, column in places)
    patches = dict.fromkeys(
        ((row + i) // 2, (column + j) // 2) for row, column in halves for i in (1, -1) for j in (1, -1)
    )
    spans = [
        slice(row * width + left * _PATCH, row * width + min(width, (left + 1) * _PATCH))
        for top, left in patches
        if top >= 0 and 0 <= left * _PATCH < width
        for row in range(top * _PATCH, (top + 1) * _PATCH)
    ]
    return spans[: room // _PATCH]


def _raw_text(word: int) -> str:
    """Return a word of a struct in hexadecimal, since it could be any type of number."""
    return f"{word:#x}"
