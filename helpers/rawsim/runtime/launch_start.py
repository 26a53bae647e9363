"""Keep what a launch starts from, so that the debugger can run it again, and remember what last failed."""

from __future__ import annotations

import copy
import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rawsim.device.memory import NULL, VIEW, Allocation, exposed
from rawsim.errors import Dim3, KernelError
from rawsim.layout import Memory
from rawsim.runtime.launcher import Call, Launcher
from rawsim.settings import Settings

MOST_BYTES = 64 << 20  # of one launch's arrays, and of all that one `Launches` keeps
MOST_LAUNCHES = 512
_LEAST_CHARGE = 32 << 10  # bytes that take as long to copy as a start takes to make
_ALLOWANCE_AFTER_A_FAULT = 1 << 30


class Contents(NamedTuple):
    """A copy of one allocation: its bytes, its map of unwritten bytes, and its number in layout.SPACES."""

    data: np.ndarray
    unwritten: np.ndarray | None
    space: int


class LaunchStart:
    """A launch of a RawKernel, with a copy of all the memory that it can reach, by device address.

    `number` counts from 0 among a driver's launches. `exact` is False if the copy was made after the launch.
    `ends` is True once the launch has been seen to run to its end, and `is_faultless` if all checks then passed.
    `addresses` has, by position, where each argument lay if it was copied here from another device.
    """

    def __init__(self, kernel: Any, call: Call) -> None:
        """Snapshot a launch for the debugger: its arguments, and a copy of all the memory that it can reach."""
        self.kernel = kernel
        self.grid: Dim3 = call[0]
        self.block: Dim3 = call[1]
        self.arguments, self.shared_mem, views, held = call[2:]
        self.number = 0
        self.exact = True
        self.ends = self.is_faultless = False
        self.addresses: dict[int, int] = {}
        self._views, self._held = views, held
        self._others = list(exposed) if kernel._load().program.has_loose_pointers else []
        self.memory = {
            each.base: Contents(
                each.bytes.copy(), None if each.unwritten is None else each.unwritten.copy(), each.record.space
            )
            for each in _reachable(kernel._load(), held)
        }
        self.nbytes = sum(each.data.size for each in self.memory.values())

    @property
    def has_device_variables(self) -> bool:
        """Whether the kernel uses a __device__ variable, which keeps its value from one launch to the next."""
        regions = self.kernel._load().program.regions
        return any(each.symbol and each.space == "global" and each.name and each.type for each in regions)

    def pointer(self, position: int) -> tuple[int, int]:
        """Return the device address of a pointer argument, and how many bytes it may reach."""
        record, start, size = VIEW.unpack_from(self._views, position * VIEW.size)
        return Memory.from_address(record).base + start, size

    def run(self, launcher: Launcher, settings: Settings) -> dict[int, Allocation]:
        """Run the launch on fresh copies of its memory, and return those by address. Nothing else is changed.

        Each copy has the device address of its original, so that a pointer which is stored in memory still works.
        """
        copies = {base: _allocation_at(base, contents) for base, contents in self.memory.items()}
        views = self._views + launcher.workspace.tail + b"".join(each.view(0, each.size) for each in self._others)
        redirected = b""
        for record, start, size in VIEW.iter_unpack(views):
            if record and (base := Memory.from_address(record).base) in copies:
                record = ctypes.addressof(copies[base].record)
            redirected += VIEW.pack(record, start, size)
        held = [copies.get(each.base, each) for each in (*self._held, *launcher.variables, *self._others)]
        launcher = copy.copy(launcher)
        launcher.needs_more = False
        launcher.launch(
            (self.grid, self.block, self.arguments, self.shared_mem, redirected, held), settings, None, set()
        )
        return copies


def _reachable(launcher: Launcher, held: Sequence[Allocation]) -> set[Allocation]:
    """Return the allocations that a launch with these arguments can read or write."""
    others = exposed if launcher.program.has_loose_pointers else ()
    return {*held, *launcher.variables, *others} - {NULL}


def _allocation_at(base: int, contents: Contents) -> Allocation:
    """Return a new allocation with these contents, which kernels see at the device address `base`."""
    allocation = Allocation(contents.data.copy())
    allocation.base = allocation.record.base = base
    allocation.record.space = contents.space
    if contents.unwritten is not None:
        allocation.marks()[:] = contents.unwritten
    return allocation


@dataclass
class Launches:
    """The starts of a driver's launches. Of its `count` launches, `kept` has one in every `stride`."""

    kept: list[LaunchStart] = field(default_factory=list)
    count: int = 0
    stride: int = 1
    _bytes: int = 0

    @property
    def wants_next(self) -> bool:
        """Whether the next launch's memory should be copied. A long run keeps only one launch in every `stride`."""
        return self.count % self.stride == 0

    def add(self, start: LaunchStart | None) -> None:
        """Count a launch, and keep its snapshot if there is one. If too many are kept, drop every second one."""
        if start:
            start.number = self.count
            self.kept.append(start)
            self._bytes += start.nbytes
        self.count += 1
        while len(self.kept) > 1 and (self._bytes > MOST_BYTES or len(self.kept) > MOST_LAUNCHES):
            self.kept = self.kept[::2]
            self.stride *= 2
            self._bytes = sum(each.nbytes for each in self.kept)


@dataclass(frozen=True)
class WrongValue:
    """An element that ended with a wrong value.

    `array` is the kernel's name for the array, or the simulator's array itself. `element` is a flat index. `launch`
    counts from 0, and None stands for the last launch that wrote the element.
    """

    array: Any
    element: int
    expected: Any = None
    launch: int | None = None


@dataclass(frozen=True)
class Failure:
    """What the debugger opens when it is given nothing. `title` says what failed.

    `answer` is the name of the answer whose check failed, and is empty for a launch that faulted. With no launches
    kept, their arrays were too large. `recording` is theirs, if a check has already made one.
    """

    launches: Launches
    wrong: WrongValue | None = None
    title: str = ""
    answer: str = ""
    recording: Any = None


_last: list[Failure] = []


def remember_failure(
    launches: Launches, wrong: WrongValue | None = None, title: str = "", answer: str = "", recording: Any = None
) -> None:
    """Make these launches what `last_failure` returns."""
    _last[:] = [Failure(launches, wrong, title, answer, recording)]


def forget_failure(answer: str) -> None:
    """Forget the last failure, which a new check of `answer` has outdated, unless it is another answer's check."""
    _last[:] = [each for each in _last if each.answer not in ("", answer)]


def last_failure() -> Failure | None:
    """Return the launch that last faulted or the check that last failed, whichever came later."""
    return _last[0] if _last else None


def before_launch(kernel: Any, call: Call, settings: Settings) -> LaunchStart | None:
    """Snapshot a launch's memory for each open capture, and return a snapshot for the debugger in case it faults.

    To copy before every launch would slow a sweep. So each kernel has an allowance, which covers its first launches.
    """
    launcher: Launcher = kernel._load()
    for launches in settings.captures:
        launches.add(LaunchStart(kernel, call) if launches.wants_next else None)
    if launcher.copy_allowance <= 0 or settings.found is not None:
        return None
    size = sum(each.size for each in _reachable(launcher, call[5]))
    launcher.copy_allowance -= max(size, _LEAST_CHARGE)
    return LaunchStart(kernel, call) if launcher.copy_allowance >= 0 and size <= MOST_BYTES else None


def after_fault(kernel: Any, call: Call, start: LaunchStart | None, error: KernelError) -> None:
    """Save a faulting launch for the debugger, with its snapshot `start`, or else with its memory as it is now.

    It also lets the kernel's next launches be copied beforehand.
    """
    launcher: Launcher = kernel._load()
    if sum(each.size for each in _reachable(launcher, call[5])) <= MOST_BYTES:
        launcher.copy_allowance = _ALLOWANCE_AFTER_A_FAULT
        if start is None:
            start = LaunchStart(kernel, call)
            start.exact = False
        start.ends = not error.out_of_budget
    error.can_be_debugged = start is not None
    launches = Launches()
    launches.add(start)
    remember_failure(launches)
