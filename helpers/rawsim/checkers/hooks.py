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
from typing import NamedTuple, Protocol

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
    whole_warps: bool = False  # whether blockDim.x is a multiple of 32


class RoundCounts(Protocol):
    """The rounds that the running lanes have made of the loops around them."""

    def position(self, block: Block) -> Value:
        """Emit code that packs into one word the iteration counts of the loops with barriers around a basic block."""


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
        """The iteration counters of the loops that hold a barrier or a warp function."""

    def column_place(self, name: str) -> Value:
        """Emit code for the address of the warp's 32 consecutive values of the Thread field `name`."""


class Spacing(NamedTuple):
    """The first running lane's device address, and the bytes to the next lane's and to the next row's."""

    first: Value
    across: Value
    down: Value
    row: int  # lanes


class Request(ABC):
    """The running lanes' execution of one load, store or atomic."""

    site: Site

    @abstractmethod
    def addresses(self) -> Value:
        """Emit code that stores each lane's device address in an array, and return that array's address."""

    @abstractmethod
    def pattern(self) -> Value | None:
        """Emit code for a key of the lanes' address pattern, so that a repeat need not be counted afresh.

        It is equal for two executions of this instruction whose addresses differ by one multiple of 16. Return None if
        that is not known without a look at each address.
        """

    @abstractmethod
    def spacing(self) -> Spacing | None:
        """Emit code for where the lanes' addresses start, and how far apart they are.

        Return None unless they are known to be evenly spaced, apart from an index that overflows.
        """

    @abstractmethod
    def lanes_in(self, *spaces: str) -> Value | None:
        """Emit code for the mask of the lanes whose address is in these memory spaces, or return None if none ever is.

        The spaces must be neighbours in layout.SPACES.
        """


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
        """Attach a checker to the kernel being compiled. Any code emitted here runs at the start of the launch."""
        self.running, self.program, self.code = running, running.program, running.code

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return True if this checker should add code to a kernel that is built with these options.

        By default it does.
        """
        return True

    @staticmethod
    def called_access(code: Code, access: CalledAccess) -> None:
        """Emit this checker's part of the routine that fully checks one thread's access.

        All kernels share that routine, wanted or not, so test a field of the launch.
        """

    @staticmethod
    def refused_access(code: Code, thread: Fields, site: Value, region: Value, address: Value) -> None:
        """Emit this checker's code for an out-of-bounds or otherwise refused access to global or shared memory.

        All kernels share it.
        """

    def request(self, request: Request) -> None:
        """Emit this checker's code for just before a warp's load, store or atomic, which has not been checked yet."""

    def fence(self, step: Instruction) -> None:
        """Emit this checker's code for when the running lanes come to a __threadfence() or one of its kin."""

    def start_block(self) -> None:
        """Emit this checker's code for the start of a thread block. By default there is none."""

    def start_warp(self) -> None:
        """Emit this checker's code for when the threads of a warp start. By default there is none."""

    def enter(self, block: Block) -> None:
        """Emit this checker's code for when the running lanes enter a basic block. By default there is none."""

    def end_warp_turn(self) -> None:
        """Emit this checker's code for when each lane of a warp has finished or must wait for other warps."""

    def finish_lanes(self) -> None:
        """Emit this checker's code for when the running lanes reach the end of the kernel. By default there is none."""

    def end_launch(self) -> None:
        """Emit this checker's code for when the launch is over, or was stopped. By default there is none."""
