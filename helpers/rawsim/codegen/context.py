"""What every part of the lowering shares: the function being written, the running warp and its lanes.

Code is written for all the running lanes at once, in one of two ways. Optimised code keeps a register as a scalar, a
pattern or a vector (vector_registers.py). Code that must be quick to compile loops over the lanes (lane_registers.py).
"""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rawsim import layout
from rawsim.analysis.affine import Form
from rawsim.analysis.flow import Block
from rawsim.analysis.program import Program
from rawsim.analysis.regions import DYNAMIC_SHARED, FIRST_PARAMETER
from rawsim.analysis.schedule import Schedule
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import Build, Hooks
from rawsim.codegen.frames import FrameLayout
from rawsim.codegen.rounds import Rounds
from rawsim.errors import Unsupported
from rawsim.ir import Code, Fields, Value, vector_of
from rawsim.layout import WARP, Fault, Memory, View, setup, state, thread_at
from rawsim.ptx.syntax import BITS, Address, Argument, Instruction, Not, Operand, Reg, Special


def _lane_mask(mask: Callable[[Value], Value]) -> Callable[[Context], Value]:
    """Return a function that emits a %lanemask register, by applying `mask` to each lane's own bit."""
    return lambda c: mask(c.code.value(1) << c.column("number") % WARP)


# Built-ins that keep their value for a whole block are loaded once, at its start.
_PER_BLOCK = {
    f"{name}.{axis}": (record, f"{field}_{axis}")
    for name, record, field in (("ctaid", state, "block"), ("ntid", setup, "block"), ("nctaid", setup, "grid"))
    for axis in "xyz"
}
_SPECIALS: dict[str, Callable[[Context], Value]] = {
    "tid.x": lambda c: c.column("x"),
    "tid.y": lambda c: c.column("y"),
    "tid.z": lambda c: c.column("z"),
    "laneid": lambda c: c.column("number") % WARP,
    "warpid": lambda c: c.first // WARP,
    "WARP_SZ": lambda c: c.code.value(WARP),
    "smid": lambda c: c.code.value(0),
    "nsmid": lambda c: c.code.value(1),
    "dynamic_smem_size": lambda c: c.view(DYNAMIC_SHARED).size,
    "lanemask_eq": _lane_mask(lambda bit: bit),
    "lanemask_lt": _lane_mask(lambda bit: bit - 1),
    "lanemask_le": _lane_mask(lambda bit: bit + bit - 1),
    "lanemask_ge": _lane_mask(lambda bit: ~(bit - 1)),
    "lanemask_gt": _lane_mask(lambda bit: ~(bit + bit - 1)),
} | dict.fromkeys(("clock", "clock64", "globaltimer"), lambda c: c.tick())


class Context(ABC):
    """The kernel being lowered. A subclass says where its registers are kept."""

    warp: Fields
    first: Value  # the number of the warp's first thread
    frames: Value
    lanes: Value  # 32 bits: those that are running
    block: Block
    divergent: Container[int]  # the nodes at whose branch lanes may part

    def __init__(self, program: Program, build: Build) -> None:
        """Start an empty LLVM function for a kernel's launch, with its order of basic blocks and its stack layout."""
        self.program, self.build = program, build
        self.code = Code("launch", 1)
        self.stop = self.code.label()  # the end of the launch
        self.hooks: list[Hooks] = []
        self.schedule = Schedule(program.flow)
        self.rounds = Rounds(self.code, program, self.schedule)
        self.frame_layout = FrameLayout(program)
        self.lane: Value | None = None  # inside a loop over lanes
        self._per_block: dict[str, Value] = {}
        self._bases: dict[int, Value] = {}

    def start_launch(self) -> None:
        """Emit the loads, at a launch's start, of each array's device address and each scalar argument's value."""
        self._views = state(self.code).views
        self._clock = self.code.variable(0)
        for number, region in enumerate(self.program.regions):
            if region.space in ("shared", "local"):
                self._bases[number] = self.code.value(layout.base_address(number + 1))
            else:
                view = self.view(number)
                self._bases[number] = Memory.at(view.memory).base + view.start if region.space else view.start

    def start_block(self) -> None:
        """Emit the loads of blockIdx, blockDim and gridDim, at the start of a thread block."""
        self._per_block = {name: getattr(record(self.code), field) for name, (record, field) in _PER_BLOCK.items()}

    def start_turn(self, index: Value) -> None:
        """Make warp `index` of the block the one that later code works on, and emit the load of its stack's address."""
        self.warp, self.first = layout.warp_at(self.code, index), index * WARP
        self.frames = self.warp.frames

    def enter(self, node: int) -> None:
        """Set the current basic block, whose code is emitted next, to that of entry `node` in the schedule."""
        self.block = self.schedule.nodes[node].block

    def view(self, region: int) -> Fields:
        """Return a handle by which generated code loads the memory, start and size of array or variable `region`."""
        return View.at(self._views, region)

    def base(self, region: int) -> Value:
        """Return the operand, loaded at the launch's start, with the device address of array or variable `region`.

        For a local it is the address of the frame around it, and for a scalar parameter its value.
        """
        return self._bases[region]

    def frame(self, deeper: int = 0) -> Value:
        """Emit code for the host address of the running lanes' stack frame, or of the one `deeper` calls down."""
        if not self.program.has_calls:
            return self.frames
        return self.frames + (self.warp.depth + deeper) * setup(self.code).frame_size

    @property
    def thread(self) -> Fields:
        """A handle on the Thread record of the current lane in a loop over lanes, or else of the first running lane."""
        return thread_at(
            self.code, self.first + (self.lanes.lowest_bit().resize(64) if self.lane is None else self.lane)
        )

    def column_place(self, name: str) -> Value:
        """Emit code for the address of the warp's 32 consecutive values of the Thread field `name`."""
        return thread_at(self.code, self.first).place(name)

    def column(self, name: str) -> Value:
        """Emit a load of the Thread field `name`: a vector for the warp, or a scalar inside a loop over lanes."""
        return self.load_lanes(self.column_place(name), 64)

    def load_lanes(self, address: Value, bits: int) -> Value:
        """Emit a load from an array of one item for each lane: all as a vector, or in a loop over lanes that lane's."""
        if self.lane is None:
            return self.code.load(address, vector_of(WARP, f"i{bits}"))
        return self.code.load(address + self.lane * (bits // 8), f"i{bits}")

    def tick(self) -> Value:
        """Emit code for the next value of CUDA's clock().

        It only promises to advance, so that a wait ends and results repeat.
        """
        self._clock.add(1)
        return self._clock.get()

    def read(self, operand: Operand, bits: int) -> Value:
        """Emit code for the value of a PTX operand at `bits` wide. Call it inside `all_lanes` or `each_lane`."""
        if isinstance(operand, Reg):
            return self.read_register(operand).resize(bits)
        if isinstance(operand, float):
            operand = int.from_bytes(struct.pack({16: "<e", 32: "<f", 64: "<d"}[bits], operand), "little")
        if isinstance(operand, int):
            return self.code.value(operand, f"i{bits}")
        if isinstance(operand, Not):
            return ~self.read(operand.register, bits)
        if isinstance(operand, Argument):
            return self.base(FIRST_PARAMETER + operand.index).resize(bits)
        if isinstance(operand, Address):
            address = self.base(operand.region) + operand.offset
            if self.program.has_calls and self.program.regions[operand.region].space == "local":
                address += (self.warp.depth + operand.callee) << layout.DEPTH_SHIFT
            return address.resize(bits)
        if isinstance(operand, Special) and operand.name in _PER_BLOCK:
            return self._per_block[operand.name].resize(bits)
        if isinstance(operand, Special) and operand.name in _SPECIALS:
            return _SPECIALS[operand.name](self).resize(bits)
        raise Unsupported(f"the PTX register %{operand.name}")

    def address(self, operand: Operand) -> Value:
        """Emit code for the address operand of a load, a store or an atomic, as `read` does."""
        return self.read(operand, 64)

    def compare(self, predicate: str, a: Operand, b: Operand, bits: int) -> Value:
        """Emit an `icmp` of two PTX operands at `bits` wide. Call it inside `all_lanes` or `each_lane`."""
        return self.read(a, bits).compare(predicate, self.read(b, bits))

    def write(self, operand: Operand, value: Value, signed: bool = False) -> None:
        """Emit code that sets a PTX register to `value` in the running lanes.

        Call it inside `all_lanes` or `each_lane`.
        """
        if isinstance(operand, Reg):
            self.write_register(operand, value.resize(operand.bits, signed))

    def spill(self, address: Value, compute: Callable[[], Value]) -> None:
        """Emit code that stores each lane's result of `compute` in an array at `address`.

        Idle lanes' items may change too.
        """
        with self.all_lanes():
            value = compute()
            if self.lane is None:
                self.code.store(address, value.splat(WARP))
            else:
                self.code.store(address + self.lane * (value.bits // 8), value)

    def fill(self, operand: Operand, address: Value, bits: int, signed: bool = False) -> None:
        """Emit code that loads each running lane's item of an array at `address` into the PTX register `operand`."""
        with self.all_lanes():
            self.write(operand, self.load_lanes(address, bits), signed)

    def record_variables(self, step: Instruction) -> None:
        """Emit code that copies one lane's source variables to layout.VARIABLES, for a fault's report to show."""
        for index, each in enumerate(self.program.variables(self.program.site(step))):
            self.code.store(self.code.address_of(layout.VARIABLES) + 8 * index, self.read(each.value, 64))

    def report(self, fault: Fault, step: Instruction, detail: Value | int = 0) -> None:
        """Emit code that records a fault at an instruction, for the current lane's thread."""
        report(self.code, fault, self.program.site(step).number, self.thread, layout.UNKNOWN, detail, 0)

    @contextmanager
    def each_faulty_lane(self, lanes: Value) -> Iterator[None]:
        """Emit a loop over the lanes of a mask around the `with` block, on a path that is marked as unlikely."""
        with self.code.when(lanes.ne(0), likely=False), self.each_lane(lanes=lanes):
            yield

    def perform(self, step: Instruction, lowering: Lowering) -> None:
        """Emit a PTX instruction by calling `lowering`, and write its results.

        Call it inside `all_lanes` or `each_lane`.
        """
        op = Operation(self, step)
        results = lowering(op)
        for out, value in zip(step.outs, [results] if isinstance(results, Value) else results or (), strict=False):
            self.write(out, value, op.signed)

    def form(self, operand: Operand, bits: int) -> Form | None:
        """Return an operand as an affine function of the lane's index, or None if unknown, as it is by default."""
        return None

    def finish(self) -> None:
        """Clean up the generated function once all of it has been emitted. By default, do nothing."""
        return

    @abstractmethod
    def start_warp(self) -> None:
        """Emit code that initialises the registers of a warp whose threads are starting."""

    @abstractmethod
    def each_lane(self, step: Instruction | None = None, lanes: Value | None = None) -> AbstractContextManager[None]:
        """Emit a loop over the running lanes in order, or over `lanes`, around the `with` block.

        `step` is the instruction that the loop is for, if any.
        """

    @abstractmethod
    def all_lanes(self) -> AbstractContextManager[None]:
        """Return a `with` block whose emitted code applies to all running lanes, as vectors or in a loop.

        That code must only compute.
        """

    @abstractmethod
    def lanes_where(self, condition: Callable[[], Value]) -> Value:
        """Emit code for the mask of the running lanes in which the test that `condition` emits is true."""

    @abstractmethod
    def compute(self, step: Instruction, lowering: Lowering) -> None:
        """Emit a PTX instruction that has no side effects, for all running lanes, by calling `lowering`."""

    @abstractmethod
    def read_register(self, register: Reg) -> Value:
        """Emit code for a PTX register's value, at its own width."""

    @abstractmethod
    def write_register(self, register: Reg, value: Value) -> None:
        """Emit code that sets a PTX register in the running lanes."""

    @abstractmethod
    def live_at(self, node: int) -> Iterable[Reg]:
        """Return the registers that lanes must save if they are suspended at the start of basic block `node`."""

    @abstractmethod
    def save(self, registers: Iterable[Reg]) -> list[Value]:
        """Emit code that saves these registers in the stack frame before lanes are suspended.

        Return the uniform values, which the caller must save.
        """

    @abstractmethod
    def restore(self, registers: Iterable[Reg], scalars: Iterator[Value]) -> None:
        """Emit code that reloads the registers that `save` stored, taking the uniform values from `scalars`."""


class Operation:
    """One instruction, as the function that lowers it sees it. `op[0]` is its first source, at its own width."""

    def __init__(self, context: Context, step: Instruction) -> None:
        """Wrap one PTX instruction with its type, width and sign, for the function that emits its code."""
        self.context, self.step, self.code, self.mods = context, step, context.code, step.mods
        self.type = step.type
        self.bits, self.signed = BITS[self.type], self.type[0] == "s"

    def __getitem__(self, index: int) -> Value:
        """Emit code for the value of source operand `index`, at the instruction's own width."""
        return self.source(index, self.bits)

    def source(self, index: int, bits: int) -> Value:
        """Emit code for the value of the instruction's source operand `index`, at `bits` wide."""
        return self.context.read(self.step.ins[index], bits)

    def constant(self, value: int) -> Value:
        """Return an LLVM integer constant as wide as the PTX instruction's type."""
        return self.code.value(value, f"i{self.bits}")

    def choice(self, options: Container[str]) -> str:
        """Return the PTX instruction's first modifier that is among `options`, such as "rz", or "" if none is."""
        return next((mod for mod in self.mods if mod in options), "")

    def unsupported(self) -> Unsupported:
        """Return the Unsupported exception that names this PTX instruction and its line."""
        return Unsupported(f"the PTX instruction {'.'.join((self.step.op, *self.mods))}", self.step.line)


# Gives the result, or several, or None if it has written them itself.
Lowering = Callable[[Operation], Value | list[Value] | None]
