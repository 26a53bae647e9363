"""Read a launch's log into events, and link each to the events that its value came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rawsim.analysis.program import Program
from rawsim.layout import DEPTH_SHIFT, FIRST_ALLOCATION_TAG, WARP, WINDOW_BITS
from rawsim.ptx.syntax import BITS, Argument
from rawsim.recording.addresses import Arrays, Frame, Located
from rawsim.recording.data_classes import Event, RecordedLaunch, Variable
from rawsim.recording.instrument import CONDITION, Place, Point
from rawsim.recording.values import atomic_result, decoder, instruction_dtype, shuffle_source

Sources = tuple[Event, ...]
Held = dict[Place, Sources]
# By an element's address, and block if it is shared: the write that it holds, and that write's bits.
Writes = dict[Any, tuple[Event, int]]

_MOST_SOURCES = 64  # of one value. Work that no variable holds could pile up any number
_FLOAT, _INT = decoder(np.dtype(np.float32)), decoder(np.dtype(np.int32))


@dataclass(slots=True)
class _Thread:
    """`held` has the sources of each of a thread's places, and `callers` the same for each call that is under way."""

    number: int
    held: Held
    lines: tuple[int, ...] = ()
    callers: list[Held] = field(default_factory=list)
    sent: tuple[Point, Sources, int] | None = None  # what it gave to the warp operation at which it waits
    group: dict[int, tuple[Point, Sources, int]] | None = None  # the same for every thread that took part in that

    def sources(self, places: tuple[Place, ...]) -> Sources:
        """Return the events from which this thread's registers or frame bytes `places` got their values."""
        if len(places) == 1:
            return self.held.get(places[0], ())
        found = {event: None for place in places for event in self.held.get(place, ())}
        return tuple(found)[:_MOST_SOURCES]


class EventReader:
    """A reader of one launch's log. `writes` has those of earlier launches, and gets this one's."""

    def __init__(
        self,
        launch: RecordedLaunch,
        index: int,
        program: Program,
        arrays: Arrays,
        frame: Frame,
        writes: Writes,
        printed: Sequence[str],
    ) -> None:
        """Prepare to turn one launch's log into events, and add an "argument" event for each scalar argument."""
        self._launch, self._index, self._program = launch, index, program
        self._arrays, self._frame, self._writes, self._printed = arrays, frame, writes, printed
        self._block_size = launch.block_size
        self._threads: dict[int, _Thread] = {}
        self._pointers: dict[int, str] = {}
        self._local_regions = {number + 1 for number, region in enumerate(program.regions) if region.space == "local"}
        self.events: list[Event] = []
        self._arguments: Held = {}
        for position, parameter in enumerate(program.parameters):
            if parameter.name in launch.scalars:
                variable = Variable(parameter.name, launch.kernel, range(0))
                self.events.append(Event("argument", index, -1, 0, launch.scalars[parameter.name], (), variable))
                self._arguments[Argument(position)] = (self.events[-1],)

    def read(self, point: Point, number: int, a: int, b: int, c: int, d: int) -> int:
        """Turn one log entry into events, and return the thread's call depth.

        The entry says that thread `number` passed the log point `point`, with the values `a` to `d`.
        """
        thread = self._threads.get(number)
        if thread is None:
            thread = self._threads[number] = _Thread(number, dict(self._arguments))
        if point.lines != thread.lines:
            thread.lines = point.lines
            thread.held[CONDITION] = ()
        kind = point.kind
        inputs = thread.sources(point.inputs) if point.inputs else ()
        index_inputs = thread.sources(point.index_inputs) if point.index_inputs else ()
        if point.moves:
            thread.held.update([(place, thread.sources(places)) for place, places in point.moves])
        if kind == "line":
            pass
        elif kind == "store":
            self._store(point, thread, a + point.offset, b, inputs, index_inputs)
            thread.held[CONDITION] = ()  # it need have no part in the line's next statement
        elif kind in ("load", "atomic"):
            loaded = self._load(point, thread, a + point.offset, b, index_inputs)
            if point.result:
                thread.held[point.result] = loaded
            if kind == "atomic":
                result = atomic_result(point.step, b, c, d)
                self._store(point, thread, a + point.offset, result, loaded + inputs, index_inputs)
        elif kind == "unset":
            self._unset(point, thread, a, b)
        elif kind == "send":
            thread.sent, thread.group = (point, inputs, a), None
        elif kind == "receive":
            self._receive(point, thread, a, b, c, index_inputs)
        elif kind == "print" and a < len(self._printed):
            self._event("print", point, thread, self._printed[a])
        elif kind == "call":
            thread.callers.append(dict(thread.held))
            return len(thread.callers) - 1
        elif kind == "return":
            passed = [place for each in self._program.passed for place in range(each.start, each.start + each.size)]
            thread.held = thread.callers.pop() | {place: thread.held.get(place, ()) for place in passed}
        return len(thread.callers)

    def _event(self, kind: Any, point: Point, thread: _Thread, value: Any, sources: Sources = ()) -> Event:
        """Append and return a new Event of this kind, for the thread at the log point's line."""
        event = Event(kind, self._index, thread.number, point.lines[0] if point.lines else 0, value, sources)
        event.depth = len(thread.callers)
        self.events.append(event)
        return event

    def _in_frame(self, thread: _Thread, address: int) -> tuple[Held, int, int] | None:
        """Decode an address in a thread's local memory. Return None for any other address.

        The result has the events that set each offset of that stack frame, the address's offset, and the frame's call
        depth.
        """
        tag = address >> WINDOW_BITS
        if tag >= FIRST_ALLOCATION_TAG or tag % (1 << DEPTH_SHIFT - WINDOW_BITS) not in self._local_regions:
            return None
        depth = address >> DEPTH_SHIFT
        offset = address % (1 << WINDOW_BITS) - (1 << WINDOW_BITS - 1)
        return thread.callers[depth] if depth < len(thread.callers) else thread.held, offset, depth

    def _load(self, point: Point, thread: _Thread, address: int, bits: int, index_inputs: Sources) -> Sources:
        """Add a "read" event for each array element that a logged load covers.

        Return the events behind the loaded value.
        """
        width = BITS[point.step.type] // 8
        if local := self._in_frame(thread, address):
            held, offset, _ = local
            return tuple({each: None for at in range(offset, offset + width, 4) for each in held.get(at, ())})
        located = self._arrays.find(point, address)
        if located is None:
            return index_inputs
        reads = []
        for element, key, part in self._elements(located, thread, address, width, bits):
            event = self._access("read", point, thread, located, element, part, index_inputs)
            reads.append(event)
            if not event.note:
                self._link_read(event, located, key, part)
        return tuple(reads)

    def _link_read(self, read: Event, located: Located, key: Any, bits: int) -> None:
        """Set a read event's source to the write event whose value it saw, or its note to why there is none."""
        write, written = self._writes.get(key, (None, 0))
        if write and write.launch != self._index and located.array.unwritten[read.element]:
            write = None  # the address has been used again, for another array
        if write and written == bits:
            read.sources = (write,)
        elif located.array.space != "shared" and _bits_at_start(located, read.element) != bits:
            read.note = "unrecorded"
        elif located.array.unwritten[read.element]:
            read.note = "unwritten" if len(self._launch.threads) >= self._block_size else "unrecorded"
        else:
            read.note = "initial"

    def _store(
        self, point: Point, thread: _Thread, address: int, bits: int, inputs: Sources, index_inputs: Sources
    ) -> None:
        """Add a "write" event for each array element, or an "assign" for each variable, that a logged store covers."""
        width = BITS[point.step.type] // 8
        if local := self._in_frame(thread, address):
            held, offset, depth = local
            for at in range(offset, offset + width, 4):
                held[at] = inputs
            for at in range(offset, offset + width):
                if (found := self._frame.get(at)) and at + found[1] <= offset + width:
                    part = bits >> 8 * (at - offset)
                    value = found[2](part) if found[2] else self._pointer_text(thread, part)
                    event = self._event("assign", point, thread, value, inputs)
                    event.variable, event.index_sources, event.depth = found[0], index_inputs, depth
                    for part in range(at, at + found[1], 4):
                        held[part] = (event,)
        elif located := self._arrays.find(point, address):
            for element, key, part in self._elements(located, thread, address, width, bits):
                event = self._access("write", point, thread, located, element, part, index_inputs)
                event.sources = inputs
                if not event.note:
                    self._writes[key] = event, part
                    event.note = "atomic" if point.kind == "atomic" else ""

    def _pointer_text(self, thread: _Thread, address: int) -> str:
        """Return the value of a pointer variable, as the element or the thread's own variable that it points to."""
        if address not in self._pointers:
            local = self._in_frame(thread, address)
            found = self._frame.get(local[1]) if local else None
            self._pointers[address] = f"&{found[0].name}" if found else self._arrays.pointer_text(address)
        return self._pointers[address]

    def _unset(self, point: Point, thread: _Thread, address: int, size: int) -> None:
        """Add an "assign" event with the value None for a variable that is declared without a value."""
        if local := self._in_frame(thread, address):
            held, offset, _ = local
            for at in range(offset, offset + size):
                if at in self._frame:
                    event = self._event("assign", point, thread, None)
                    event.variable, event.note = self._frame[at][0], "unwritten"
                    held[at] = (event,)

    def _elements(
        self, located: Located, thread: _Thread, address: int, width: int, bits: int
    ) -> list[tuple[int, Any, int]]:
        """Return (index, key, value's bits) for each array element that an access covers.

        The key is that of the element's last write in `writes`.
        """
        size = located.array.values.itemsize
        first, inside = divmod(address - located.address, size)
        bits &= (1 << 8 * width) - 1
        found = []
        for element in range(first, first + max(1, width // size)):
            key: Any = located.array.address + element * size
            if located.array.space == "shared":
                key = key, self._index, thread.number // self._block_size
            part = bits >> 8 * size * (element - first) & (1 << 8 * size) - 1
            if width < size and 0 <= element < located.array.values.size:
                write, whole = self._writes.get(key, (None, 0))
                if not write or write.launch != self._index:
                    whole = _bits_at_start(located, element)
                part = whole & ~((1 << 8 * width) - 1 << 8 * inside) | bits << 8 * inside
            found.append((element, key, part))
        return found

    def _access(
        self, kind: Any, point: Point, thread: _Thread, located: Located, element: int, bits: int, chosen_by: Sources
    ) -> Event:
        """Append and return the "read" or "write" event for one array element, noted if it is out of bounds."""
        array = located.array
        event = self._event(kind, point, thread, decoder(array.values.dtype)(bits))
        event.array, event.element, event.index_sources = array, element, chosen_by
        if not 0 <= element < array.values.size:
            event.note = "outside"
        return event

    def _receive(self, point: Point, thread: _Thread, bits: int, distance: int, limits: int, chosen: Sources) -> None:
        """Add the event for the value that a lane got from a shuffle, a vote or a reduction.

        Its sources are those of the one lane that a shuffle read, or else of all the lanes that took part.
        """
        lane = thread.number % self._block_size % WARP
        first = thread.number - lane
        if thread.group is None:  # it is the first to go on, so all that took part are still waiting
            lanes = (self._threads.get(number) for number in range(first, first + WARP))
            waiting = [each for each in lanes if each and each.sent and each.group is None]
            waiting = [each for each in waiting if each.sent and each.sent[0].step.mods == point.step.mods]
            group = {each.number: each.sent for each in waiting if each.sent}
            for each in waiting:
                each.group = group
        group = thread.group or {}
        if point.step.op == "shfl":
            sender = first + shuffle_source(point.step, lane, distance, limits)
            _, sources, _ = group.get(sender, (point, (), 0))
            value = _shuffled_value(
                point, bits, sources or group[thread.number][1], group.get(sender, group[thread.number])[2]
            )
            event = self._event("receive", point, thread, value, sources)
            event.sender, event.index_sources = sender, chosen
            if sender not in group:
                is_in_block = sender // self._block_size == thread.number // self._block_size
                event.note = "unrecorded" if is_in_block and sender not in self._launch.threads else "absent"
        else:
            sources = tuple({each: None for _, sent, _ in group.values() for each in sent})[:_MOST_SOURCES]
            dtype = instruction_dtype(point.step) if point.step.op == "redux" else np.dtype(np.uint32)
            event = self._event("receive", point, thread, decoder(dtype)(bits), sources)
        if point.result:
            thread.held[point.result] = (event,)


def _shuffled_value(point: Point, bits: int, sources: Sources, sent: int) -> Any:
    """Decode a shuffle's 32-bit result as a float, an unsigned or an int.

    PTX does not say which, so it is inferred from the events behind the value that was sent.
    """
    for source in sources:
        if isinstance(source.value, float) and source.value == _FLOAT(sent):
            return _FLOAT(bits)
        if source.value == sent % (1 << 32) and sent % (1 << 32) >> 31:
            return bits % (1 << 32)
    return _FLOAT(bits) if point.is_float else _INT(bits)


def _bits_at_start(located: Located, element: int) -> int:
    """Return the bits that an element held when the launch began."""
    return int.from_bytes(located.array.values[element : element + 1].tobytes(), "little")
