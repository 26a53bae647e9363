"""The `with` blocks that change how launches run, or watch them."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal, NamedTuple, Protocol

from rawsim.errors import KernelError
from rawsim.traces import TracedLaunch


@dataclass
class Tally:
    """What the work inside `with tally()` would have asked of a GPU. The last three need `warps=True`."""

    launches: int = 0
    graph_launches: int = 0
    threads: int = 0
    busy_threads: int = 0
    bytes_read: int = 0
    bytes_written: int = 0
    copies_to_device: int = 0
    copies_to_host: int = 0
    bytes_to_device: int = 0
    bytes_to_host: int = 0
    sectors: int = 0
    lane_steps: int = 0
    warp_steps: int = 0


class Mode(NamedTuple):
    """The part of the settings that the machine code of a launch depends on, or is told of."""

    optimised: bool  # the machine code, from the first launch on
    budget: int | None
    checking: bool = False
    tallying: bool = False
    tracing: bool = False
    extra_hooks: tuple[Any, ...] = ()  # this and the next: see checkers.hooks.Build
    may_sample: bool = False
    sample_size: int = 0  # the blocks that run, if not all do. Such a launch undoes its own stores


class WarpCounting(Protocol):
    """The counter behind `tally(warps=True)`. profiler/warp_tally.py has the class."""

    hooks: tuple[Any, ...]

    def before_launch(self, launcher: Any) -> None:
        """Point the generated code at the tables in which it counts this kernel's sectors and lanes."""

    def after_launch(self, launcher: Any, tallies: tuple[Tally, ...]) -> None:
        """Add the launch's counts to the tallies."""


class Profiling(Protocol):
    """A profile in progress. The class is in rawsim.profiler, whose types cannot be named from here."""

    all_tallies: tuple[Tally, ...]

    def launch(self, kernel: Any, call: Any, settings: Settings, queue: Any, sample: int = 0) -> None:
        """Run a launch, and count it for the profile."""


def _write(text: str, is_note: bool) -> None:
    """Write a kernel's printf output, or a note of the simulator's, to standard output."""
    sys.stdout.write(text)


@dataclass(frozen=True, eq=False)
class Settings:
    """How launches run now: the sum of the `with` blocks that the caller is in."""

    checking: bool = True
    budget: int | None = None
    warps: WarpCounting | None = None
    optimised: bool = False
    found: list[KernelError] | None = None
    traces: tuple[list[TracedLaunch], ...] = ()
    captures: tuple[Any, ...] = ()  # each a runtime.launch_start.Launches
    tallies: tuple[Tally, ...] = ()
    profiler: Profiling | None = None  # the innermost
    show: Callable[[str, bool], None] = _write  # takes what a kernel printed or, with True, a note of ours
    mode: Mode = field(init=False)
    all_tallies: tuple[Tally, ...] = field(init=False)  # all that count launches and copies

    def __post_init__(self) -> None:
        """Derive `mode` and `all_tallies` from the other settings."""
        hooks = self.warps.hooks if self.warps else ()
        mode = Mode(self.optimised, self.budget, self.checking, bool(self.tallies), bool(self.traces), hooks)
        object.__setattr__(self, "mode", mode)
        object.__setattr__(self, "all_tallies", (*self.tallies, *(self.profiler.all_tallies if self.profiler else ())))

    def deliver(self, errors: list[KernelError]) -> None:
        """Raise the first of the errors or, inside `with findings()`, collect them all."""
        if self.found is not None:
            self.found.extend(errors)
        elif errors:
            raise errors[0]


_own: ContextVar[Settings] = ContextVar("rawsim")
_defaults = [Settings()]  # the last is for a Python thread that is in no block of its own
_tally_lock = threading.Lock()


def current() -> Settings:
    """Return the settings in force in this Python thread."""
    return _own.get(_defaults[-1])


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    """Change some of the settings until the block ends."""
    token = _own.set(replace(current(), **changes))
    try:
        yield
    finally:
        _own.reset(token)


@contextmanager
def in_every_thread() -> Iterator[None]:
    """Apply this Python thread's settings to the other threads too, until the block ends."""
    _defaults.append(settings := current())
    try:
        yield
    finally:
        _defaults.remove(settings)


@contextmanager
def checks(level: Literal["all", "bounds"]) -> Iterator[None]:
    """Choose the checks. "bounds" skips the search for races and unwritten memory, which costs time and memory."""
    if level not in ("all", "bounds"):
        raise ValueError(f'checks() takes "all" or "bounds", not {level!r}.')
    with changed(checking=level == "all"):
        yield


@contextmanager
def step_budget(steps: int | float) -> Iterator[None]:
    """Stop any launch whose threads go round loops more than `steps` times in all, with a `timeout`."""
    if isinstance(steps, float) and steps.is_integer():
        steps = int(steps)
    if not isinstance(steps, Integral) or int(steps) < 1:
        raise ValueError(f"step_budget() takes a positive whole number of loop rounds, not {steps!r}.")
    with changed(budget=min(int(steps), 1 << 62)):
        yield


@contextmanager
def findings() -> Iterator[list[KernelError]]:
    """Collect what launches do wrong, each launch's likeliest cause first, in place of raising it."""
    found: list[KernelError] = []
    with changed(found=found):
        yield found


@contextmanager
def trace() -> Iterator[list[TracedLaunch]]:
    """Record each launch, with every access that it makes to global and shared memory."""
    launches: list[TracedLaunch] = []
    with changed(traces=(*current().traces, launches)):
        yield launches


@contextmanager
def optimised() -> Iterator[None]:
    """Use optimised machine code from the first launch on, as a test of that code needs to."""
    with changed(optimised=True):
        yield


def count_launch(tallies: tuple[Tally, ...]) -> None:
    """Add one launch to each tally. It is quicker than add_to_tallies, since a sweep has thousands."""
    with _tally_lock:
        for each in tallies:
            each.launches += 1


def add_to_tallies(**amounts: int) -> None:
    """Add the amounts to the fields of those names in every tally in force."""
    for each in current().all_tallies:
        with _tally_lock:
            for name, amount in amounts.items():
                setattr(each, name, getattr(each, name) + amount)
