"""What a recording holds. A thread's number counts through its block, x fastest, and then through the grid."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rawsim.errors import Dim3, KernelError
from rawsim.traces import unravel
from rawsim.wording import position

Kind = Literal["argument", "assign", "read", "write", "receive", "print"]
# Why a value has no source, or is not to be trusted.
Note = Literal["", "initial", "unwritten", "outside", "unrecorded", "absent", "atomic"]


@dataclass(frozen=True, eq=False)
class Array:
    """An array under the kernel's name for it. `space` is global, shared, const or param.

    `values` is flat, and has the elements as the launch found them. `unwritten` is True for those that held nothing.
    `argument` is its position among the arguments, if it is one. A `raw` array holds structs, cut into plain words.
    `address` stays the same from launch to launch, even if the array was copied from a GPU for each.
    """

    name: str
    space: str
    shape: tuple[int, ...]
    values: np.ndarray
    unwritten: np.ndarray
    argument: int | None = None
    raw: bool = False
    address: int = 0

    def label(self, element: int) -> str:
        """Return an element as the kernel indexes it: `H[12]` through a pointer, and `tile[1][4]` in a 2D variable."""
        if not self.shape:
            return self.name
        if self.argument is not None or not 0 <= element < self.values.size:
            return f"{self.name}[{element}]"
        return self.name + "".join(f"[{index}]" for index in np.unravel_index(element, self.shape))


@dataclass(frozen=True)
class Variable:
    """A thread's own number or pointer, such as `i`, `row[2]` or `p.x`. `scope` has the lines that can name it."""

    name: str
    function: str
    scope: range


@dataclass(slots=True, eq=False)
class Event:
    """One thread sets a variable, reads or writes an element, receives a value from its warp, or prints.

    `sources` are the events that gave it its value, and `index_sources` those that chose its element. A read's source
    is the write that it saw. `sender` is the thread that a shuffle read. A kernel's argument has -1 for its thread and
    its step. `depth` counts the calls of recursive functions that are under way. A declaration with no value is an
    assignment of None, with the note "unwritten". A pointer's value is text, such as "&H[12]".
    """

    kind: Kind
    launch: int
    thread: int
    line: int
    value: Any
    sources: tuple[Event, ...] = ()
    variable: Variable | None = None
    array: Array | None = None
    element: int = 0
    index_sources: tuple[Event, ...] = ()
    note: Note = ""
    sender: int | None = None
    depth: int = 0
    step: int = -1

    @property
    def name(self) -> str:
        """The variable or element that was set or read, as in `best` or `H[12]`. Empty if there is none."""
        if self.array:
            return self.array.label(self.element)
        return self.variable.name if self.variable else ""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} = {self.value!r}, thread {self.thread}, line {self.line}>"


@dataclass(slots=True, eq=False)
class Step:
    """One warp runs one line. `lines` has that line of the source, and then the lines of the calls that led there.

    `first_thread` is the warp's lane 0, and `lanes` has a bit for each lane that takes part.
    """

    launch: int
    first_thread: int
    lines: tuple[int, ...]
    lanes: int = 0
    barrier: bool = False
    depth: int = 0
    events: list[Event] = field(default_factory=list, repr=False)

    def includes(self, thread: int) -> bool:
        """Return True if this thread runs the line."""
        return thread >= self.first_thread and bool(self.lanes >> thread - self.first_thread & 1)


@dataclass(frozen=True)
class Fault:
    """A finding, with the thread and the step of each of its locations that was recorded."""

    error: KernelError
    places: tuple[tuple[int, int], ...]


@dataclass(eq=False)
class RecordedLaunch:
    """One launch. `number` counts from 0 among the driver's launches, and `steps` has indices of Recording.steps.

    `threads` are those that were recorded. If it is not `finished`, the recording stops before they do.
    `hidden_lines` of the source come from a library string. Never show them: they may be another exercise's solution.
    `compiled_lines` are those for which the compiler made code.
    """

    number: int
    kernel: str
    source: str
    grid: Dim3
    block: Dim3
    scalars: dict[str, Any]
    arrays: list[Array]
    threads: range
    finished: bool
    steps: range = range(0)
    faults: list[Fault] = field(default_factory=list)
    hidden_lines: frozenset[int] = frozenset()
    compiled_lines: frozenset[int] = frozenset()

    @property
    def block_size(self) -> int:
        """The number of threads in a block."""
        return math.prod(self.block)

    @property
    def thread_count(self) -> int:
        """The number of threads in the launch, recorded or not."""
        return math.prod(self.grid + self.block)

    def thread_number(self, thread: Dim3, block: Dim3) -> int:
        """Return the number of the thread with this threadIdx and blockIdx."""
        return int(np.ravel_multi_index((*thread, *block), (*self.block, *self.grid), order="F"))

    def thread_name(self, thread: int) -> str:
        """Return words for a thread's flat number, such as "thread 3 of block 0"."""
        return f"thread {self.thread_index(thread)} of {self.block_name(thread)}"

    def thread_index(self, thread: int) -> str:
        """Return a thread's threadIdx as text, such as "3" or "(x=3, y=1)"."""
        return position(unravel(thread % self.block_size, self.block), self.block)

    def block_name(self, thread: int) -> str:
        """Return the name of a thread's block, such as "block 0"."""
        return f"block {position(unravel(thread // self.block_size, self.grid), self.grid)}"


@dataclass(eq=False)
class Recording:
    """Launches as steps and events, in the order in which they ran. Their `launch` is an index into `launches`.

    `focus` is the index of the launch that matters most. `wrong` is the write that left the wrong value, if one was
    named and a thread wrote it. `notes` say what was left out.
    """

    launches: list[RecordedLaunch] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list, repr=False)
    events: list[Event] = field(default_factory=list, repr=False)
    launch_count: int = 0
    focus: int = 0
    wrong: Event | None = None
    notes: list[str] = field(default_factory=list)

    def steps_of(self, thread: int, launch: int = 0) -> list[Step]:
        """Return the steps that a thread takes part in."""
        return [self.steps[index] for index in self.launches[launch].steps if self.steps[index].includes(thread)]

    def variables_after(self, step: Step, thread: int) -> dict[str, Any]:
        """Return the values of a thread's variables that are in scope on a step's line, once that has run."""
        values: dict[Variable, Any] = {}
        for each in self.steps[self.launches[step.launch].steps.start : self.steps.index(step) + 1]:
            for event in each.events if each.includes(thread) else ():
                if event.thread == thread and event.variable and event.depth == step.depth:
                    values[event.variable] = event.value
        # An inner variable starts later, and so hides an outer one of the same name.
        visible = sorted((each for each in values if step.lines[0] in each.scope), key=lambda each: each.scope.start)
        named = {each.name: values[each] for each in visible}
        return {name: value for name, value in named.items() if value is not None}

    def printed(self, launch: int | None = None) -> str:
        """Return what the recorded threads printed, in one launch or in all."""
        return "".join(each.value for each in self.events if each.kind == "print" and launch in (None, each.launch))
