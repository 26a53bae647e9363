"""The moments at which a checker or a counter may add code to a kernel.

A hook runs while the kernel is being lowered, and writes code that will run at its moment. To count barriers:

    class BarrierCount(Hooks):
        def barrier(self, block):
            state(self.code).barriers += 1

Then list the class in roster.py.
"""

from dataclasses import dataclass
from typing import Protocol

from rawsim.analysis.flow import Block
from rawsim.analysis.program import Program
from rawsim.analysis.sites import Site
from rawsim.ir import Code, Fields, Value
from rawsim.ptx.syntax import Instruction


@dataclass(frozen=True)
class Build:
    """The choices that one kernel's machine code is built for. Without `inline`, every access is a call."""

    optimised: bool = False
    inline: bool = False
    checking: bool = True
    tallying: bool = True
    extra_hooks: "tuple[type[Hooks], ...]" = ()  # beside those of roster.py
    aliased: bool = False  # this and the next: see Program.shadow_granularity
    watched: bool = False
    may_sample: bool = False  # whether a launch may run only some of its blocks
    flat: bool = False  # whether a block is one row, so that a thread's number is its threadIdx.x


class Running(Protocol):
    """The kernel being lowered, and the thread whose turn it is."""

    program: Program
    build: Build
    code: Code
    thread: Fields
    number: Value  # of the thread in its block
    stop: str  # the label that ends the launch


@dataclass(frozen=True)
class Window:
    """A region as a row of items of one width: how many, and where their data, marks and shadow begin."""

    start: Value
    items: Value
    data: Value
    unwritten: Value
    has_marks: Value
    shadow: Value
    has_shadow: Value


@dataclass(frozen=True)
class InlineAccess:
    """An aligned access, `offset` bytes into a region that was known when the kernel was lowered.

    `place` counts from the window's `data` and `unwritten`. A hook that sees anything unusual jumps to `slow`, where
    the access starts again as a CalledAccess.
    """

    site: Site
    region: int
    space: str
    granularity: int  # see Program.shadow_granularity
    window: Window
    offset: Value
    place: Value
    slow: str
    ahead: Value | None  # for a store to global memory, a guess at the offset of one that is soon to come


@dataclass(frozen=True)
class CalledAccess:
    """An access as the routine in access.py sees it. `offset` and `place` count from the start of `memory`."""

    thread: Fields
    site: Value
    width: Value
    how: Value  # layout.READS and the like
    region: Value
    memory: Fields
    address: Value
    offset: Value
    place: Value


class Hooks:
    """Each access reaches either `inline_access` or `called_access`, or if it is refused, `refused_access`."""

    def __init__(self, running: Running) -> None:
        """Code written here runs at the start of the launch."""
        self.running, self.program, self.code = running, running.program, running.code

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        return True

    @staticmethod
    def called_access(code: Code, access: CalledAccess) -> None:
        """All kernels share this code, so it runs whether the hooks are wanted or not: test a field of the launch."""

    @staticmethod
    def refused_access(code: Code, thread: Fields, site: Value, region: Value, address: Value) -> None:
        """An access to global or shared memory was out of bounds or misaligned. All kernels share this code too."""

    def address(self, site: Site, address: Value) -> None:
        """The thread has worked out the address of an access, which has not been checked yet."""

    def inline_access(self, access: InlineAccess) -> None:
        """The thread is about to make the access."""

    def fence(self, step: Instruction) -> None:
        """The thread comes to a __threadfence() or one of its kin."""

    def start_block(self) -> None:
        """A block of threads begins."""

    def start_turn(self) -> None:
        """A thread is about to start, or to go on after a wait."""

    def start_thread(self) -> None:
        """The thread starts."""

    def enter(self, block: Block) -> None:
        """The thread starts a piece of straight-line code."""

    def edge(self, source: Block, target: Block) -> None:
        """The thread goes from one piece of straight-line code to the next."""

    def barrier(self, block: Block) -> None:
        """The thread comes to the __syncthreads() that ends `block`."""

    def pause(self, block: Block) -> None:
        """The thread stops at the end of `block`: for a barrier, a warp operation, other threads, or a call."""

    def resume(self, block: Block) -> None:
        """The thread goes on after that."""

    def end_warp_turn(self) -> None:
        """Every lane of the thread's warp has gone as far as it can, until other warps have had their turns."""

    def finish_thread(self) -> None:
        """The thread has come to the end of the kernel."""

    def end_launch(self) -> None:
        """The launch is over, or was stopped."""
