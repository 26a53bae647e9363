"""The moments at which a checker or a counter may add code to a kernel.

A hook runs while the kernel is being lowered, and writes code that will run at its moment, once for a warp. To count
the threads that finish:

    class Finishers(Hooks):
        def finish_lanes(self):
            state(self.code).finishers += self.running.lanes.intrinsic("ctpop").resize(64)

Then list the class in registry.py.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from rawsim.analysis.flow import Block
from rawsim.analysis.program import Program
from rawsim.analysis.shapes import RAGGED
from rawsim.analysis.sites import Site
from rawsim.ir import Code, Fields, Value
from rawsim.ptx.syntax import Instruction


@dataclass(frozen=True)
class Build:
    """The choices that one kernel's machine code is built for.

    With `vectors` a warp is one vector, and otherwise a loop. Without `inline`, every access gets the full checks.
    """

    optimised: bool = False
    vectors: bool = False
    inline: bool = False
    checking: bool = True
    tallying: bool = True
    extra_hooks: "tuple[type[Hooks], ...]" = ()  # beside those of registry.py
    aliased: bool = False  # this and the next: see Program.shadow_granularity
    watched: bool = False
    may_sample: bool = False  # whether a launch may run only some of its blocks
    row: int = RAGGED  # see shapes.row_length


class RoundCounts(Protocol):
    """The rounds that the running lanes have made of the loops around them."""

    def position(self, block: Block) -> Value:
        """Return their position, as analysis/divergence.py defines it."""


class Running(Protocol):
    """The kernel being lowered, and the lanes that are running."""

    program: Program
    build: Build
    code: Code
    warp: Fields
    first: Value  # the number of the warp's first thread
    frames: Value
    lanes: Value  # a mask of 32 bits
    block: Block
    stop: str  # the label that ends the launch

    @property
    def rounds(self) -> RoundCounts:
        """The loops' counters."""

    def column_place(self, name: str) -> Value:
        """Return the address of the warp's part of a field of Thread."""


class Request(ABC):
    """The running lanes' execution of one load, store or atomic."""

    site: Site

    @abstractmethod
    def addresses(self) -> Value:
        """Store the lanes' device addresses in a row of words, and return where that is."""

    @abstractmethod
    def pattern(self) -> Value | None:
        """Return a word that is equal for two requests of this site whose addresses differ by one multiple of 16.

        Return None if that is not known without a look at each address.
        """

    @abstractmethod
    def lanes_in(self, *spaces: str) -> Value | None:
        """Return the lanes that reach these neighbouring spaces, or None if none ever does."""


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
    """A checker or a counter. Every access is a `request`, and those that get the full checks are also `called`."""

    def __init__(self, running: Running) -> None:
        """Code written here runs at the start of the launch."""
        self.running, self.program, self.code = running, running.program, running.code

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if this build of a kernel needs these hooks."""
        return True

    @staticmethod
    def called_access(code: Code, access: CalledAccess) -> None:
        """Add to the full checks. All kernels share this code, wanted or not, so test a field of the launch."""

    @staticmethod
    def refused_access(code: Code, thread: Fields, site: Value, region: Value, address: Value) -> None:
        """Add code, which all kernels share, for a bad access to global or shared memory."""

    def request(self, request: Request) -> None:
        """Add code for when the lanes are about to make an access, which has not been checked yet."""

    def fence(self, step: Instruction) -> None:
        """Add code for when the lanes come to a __threadfence() or one of its kin."""

    def start_block(self) -> None:
        """Add code for when a block of threads begins."""

    def start_warp(self) -> None:
        """Add code for when all the threads of a warp start."""

    def enter(self, block: Block) -> None:
        """Add code for when the lanes start a basic block."""

    def end_warp_turn(self) -> None:
        """Add code for when every lane has gone as far as it can, until other warps have had their turns."""

    def finish_lanes(self) -> None:
        """Add code for when the lanes come to the end of the kernel."""

    def end_launch(self) -> None:
        """Add code for when the launch is over, or was stopped."""
