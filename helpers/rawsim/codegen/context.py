"""What every part of the lowering shares: the function being written, the running thread and its registers."""

from __future__ import annotations

import struct
from collections.abc import Callable, Container

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.analysis.regions import DYNAMIC_SHARED, FIRST_PARAMETER
from rawsim.checkers.findings import report
from rawsim.checkers.hooks import Build, Hooks
from rawsim.errors import Unsupported
from rawsim.ir import Code, Fields, Value, Variable
from rawsim.layout import WARP, Fault, Memory, View, setup, state
from rawsim.ptx.syntax import BITS, Address, Argument, Instruction, Not, Operand, Reg, Special


def _lanes(mask: Callable[[Value], Value]) -> Callable[[Context], Value]:
    return lambda c: mask(c.code.value(1) << c.number % WARP)


# Built-ins that keep their value for a whole block are loaded once, at its start.
PER_BLOCK = {
    f"{name}.{axis}": (record, f"{field}_{axis}")
    for name, record, field in (("ctaid", state, "block"), ("ntid", setup, "block"), ("nctaid", setup, "grid"))
    for axis in "xyz"
}
_SPECIALS: dict[str, Callable[[Context], Value]] = {
    "tid.x": lambda c: c.thread_x(),
    "tid.y": lambda c: c.thread.y,
    "tid.z": lambda c: c.thread.z,
    "laneid": lambda c: c.number % WARP,
    "warpid": lambda c: c.number // WARP,
    "WARP_SZ": lambda c: c.code.value(WARP),
    "smid": lambda c: c.code.value(0),
    "nsmid": lambda c: c.code.value(1),
    "dynamic_smem_size": lambda c: c.view(DYNAMIC_SHARED).size,
    "lanemask_eq": _lanes(lambda bit: bit),
    "lanemask_lt": _lanes(lambda bit: bit - 1),
    "lanemask_le": _lanes(lambda bit: bit + bit - 1),
    "lanemask_ge": _lanes(lambda bit: ~(bit - 1)),
    "lanemask_gt": _lanes(lambda bit: ~(bit + bit - 1)),
} | dict.fromkeys(("clock", "clock64", "globaltimer"), lambda c: c.tick())


class Context:
    thread: Fields
    number: Value  # of the thread in its block

    def __init__(self, program: Program, build: Build) -> None:
        self.program, self.build = program, build
        self.code = Code("launch", 1)
        self.stop = self.code.label()  # the end of the launch
        self.next_thread = self.code.label()
        self.hooks: list[Hooks] = []
        self._per_block: dict[str, Value] = {}
        self._registers: dict[Reg, Variable] = {}
        self._bases: dict[int, Value] = {}

    def load_arguments(self) -> None:
        self._views = state(self.code).views
        self._clock = self.code.variable(0)
        for number, region in enumerate(self.program.regions):
            if region.space in ("shared", "local"):
                self._bases[number] = self.code.value(layout.base_address(number + 1))
            else:
                view = self.view(number)
                self._bases[number] = Memory.at(view.memory).base + view.start if region.space else view.start

    def start_block(self) -> None:
        self._per_block = {name: getattr(record(self.code), field) for name, (record, field) in PER_BLOCK.items()}

    def view(self, region: int) -> Fields:
        return View.at(self._views, region)

    def base(self, region: int) -> Value:
        """The device address of a region; for a local one, of the frame around it; for a number, its value."""
        return self._bases[region]

    def frame(self, deeper: int = 0) -> Value:
        if not self.program.has_calls:
            return self.thread.frames
        return self.thread.frames + (self.thread.depth + deeper) * self.program.frame_size

    def thread_x(self) -> Value:
        """Seeing it count up, LLVM keeps a running value for each index that depends on it, and spills them.

        That costs a kernel with only its bounds to check more than it saves. With hooks, it pays.
        """
        if not self.build.flat:
            return self.thread.x
        return self.number if self.hooks else self.code.opaque(self.number)

    def tick(self) -> Value:
        """clock() only promises to advance, so that a wait on it ends and results repeat."""
        self._clock.add(1)
        return self._clock.get()

    def register(self, register: Reg) -> Variable:
        if register not in self._registers:
            # LLVM may fold a bounds check on an undefined value either way, so one that may be unset is never that.
            unset = register in self.program.maybe_unset
            self._registers[register] = self.code.variable(type=f"i{register.bits}", zeroed=unset)
        return self._registers[register]

    def read(self, operand: Operand, bits: int) -> Value:
        if isinstance(operand, Reg):
            return self.register(operand).get().resize(bits)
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
                address += (self.thread.depth + operand.callee) << layout.DEPTH_SHIFT
            return address.resize(bits)
        if isinstance(operand, Special) and operand.name in PER_BLOCK:
            return self._per_block[operand.name].resize(bits)
        if isinstance(operand, Special) and operand.name in _SPECIALS:
            return _SPECIALS[operand.name](self).resize(bits)
        raise Unsupported(f"the PTX register %{operand.name}")

    def write(self, operand: Operand, value: Value, signed: bool = False) -> None:
        if isinstance(operand, Reg):
            self.register(operand).set(value.resize(operand.bits, signed))

    def record_variables(self, step: Instruction) -> None:
        """Keep the values of the thread's variables, for a finding at this instruction to show."""
        for index, each in enumerate(self.program.variables(self.program.site(step))):
            self.code.store(self.code.address_of(layout.VARIABLES) + 8 * index, self.read(each.value, 64))

    def report(self, fault: Fault, step: Instruction, detail: Value | int = 0) -> None:
        report(self.code, fault, self.program.site(step).number, self.thread, layout.UNKNOWN, detail, 0)


class Operation:
    """One instruction, as the function that lowers it sees it. `op[0]` is its first source, at its own width."""

    def __init__(self, context: Context, step: Instruction) -> None:
        self.context, self.step, self.code, self.mods = context, step, context.code, step.mods
        self.type = step.type
        self.bits, self.signed = BITS[self.type], self.type[0] == "s"

    def __getitem__(self, index: int) -> Value:
        return self.source(index, self.bits)

    def source(self, index: int, bits: int) -> Value:
        return self.context.read(self.step.ins[index], bits)

    def constant(self, value: int) -> Value:
        return self.code.value(value, f"i{self.bits}")

    def choice(self, options: Container[str]) -> str:
        """The modifier that is among `options`, or ""."""
        return next((mod for mod in self.mods if mod in options), "")

    def unsupported(self) -> Unsupported:
        return Unsupported(f"the PTX instruction {'.'.join((self.step.op, *self.mods))}", self.step.line)


# Gives the result, or several, or None if it has written them itself.
Lowering = Callable[[Operation], Value | list[Value] | None]
