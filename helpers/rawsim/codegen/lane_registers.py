"""Registers for code that must be quick to compile: each is a row in memory, and instructions loop over the lanes.

LLVM's quick path knows only scalars. Neighbouring instructions share one loop, and a register that is used only there
never goes to memory.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rawsim.analysis.program import Program
from rawsim.checkers.hooks import Build
from rawsim.codegen.context import Context, Lowering
from rawsim.ir import I32, Value
from rawsim.layout import LANE_WORDS, setup
from rawsim.ptx.syntax import Instruction, Reg


class LaneContext(Context):
    """A Context in which every register is varying. Those that outlive a pause stay in the frame throughout."""

    def __init__(self, program: Program, build: Build) -> None:
        """Start a kernel's LLVM function in which registers live in memory, and each instruction loops over lanes."""
        super().__init__(program, build)
        self.divergent = range(len(self.schedule.nodes))
        self._in_frame = set(program.kept_registers)
        used = (register for block in program.flow.blocks for step in block.code for register in step.reads())
        self._maybe_unset = [register for register in dict.fromkeys(used) if register in program.maybe_unset]
        self._rows: dict[Reg, int] = {}
        self._stores: dict[Reg, list[range]] = defaultdict(list)  # the lines of code that store each
        self._loaded: set[Reg] = set()
        # Of the last loop: the registers' values, its lane's first words, and the lines that close it.
        self._known: dict[Reg, Value] = {}
        self._starts: dict[bool, Value] = {}
        self._last_lane: Value | None = None
        self._closing = range(0)

    def start_launch(self) -> None:
        """Emit the loads, at a launch's start, of the arguments and of the address of the registers' memory."""
        super().start_launch()
        self._registers = setup(self.code).registers

    def start_warp(self) -> None:
        """Emit code that zeroes the registers that may be read before they are set, so that results repeat."""
        for register in self._maybe_unset:
            with self.all_lanes():
                self.write(register, self.code.value(0))

    @contextmanager
    def each_lane(self, step: Instruction | None = None, lanes: Value | None = None) -> Iterator[None]:
        """Emit a loop over the running lanes in order, or over `lanes`, around the `with` block."""
        with self.code.each_bit(self.lanes if lanes is None else lanes) as self.lane:
            self._known, self._starts = {}, {}
            yield
            end = len(self.code.lines)
        self._last_lane, self.lane = self.lane, None
        self._closing = range(0)
        self._end_of_loop = range(end, len(self.code.lines))

    @contextmanager
    def all_lanes(self) -> Iterator[None]:
        """Emit a loop over the running lanes around the `with` block, or reopen the last if nothing came after it."""
        lines = self.code.lines
        if self._closing and self._closing.stop == len(lines):
            closing = lines[self._closing.start :]
            del lines[self._closing.start :]
            self.lane = self._last_lane
            yield
            self.lane = None
            self._closing = range(len(lines), len(lines) + len(closing))
            lines += closing
        else:
            with self.each_lane():
                yield
            self._closing = self._end_of_loop

    def lanes_where(self, condition: Callable[[], Value]) -> Value:
        """Emit a loop that builds the mask of the running lanes in which the test that `condition` emits is true."""
        mask = self.code.variable(type=I32, zeroed=True)
        with self.all_lanes():
            assert self.lane is not None
            mask.add(condition().resize(32) << self.lane.resize(32))
        result = mask.get()
        mask.set(0)
        return result

    def compute(self, step: Instruction, lowering: Lowering) -> None:
        """Emit a PTX instruction that has no side effects, inside a loop over the running lanes."""
        with self.all_lanes():
            self.perform(step, lowering)

    def _start(self, register: Reg) -> Value:
        """Emit code for the current lane's base address in the frame or register file that holds a register."""
        in_frame = register in self._in_frame
        if in_frame not in self._starts:
            assert self.lane is not None
            self._starts[in_frame] = (self.frame() if in_frame else self._registers) + self.lane * 8
        return self._starts[in_frame]

    def _offset(self, register: Reg) -> int:
        """Return a register's byte offset in the stack frame or the register file, and reserve one if it has none."""
        if register in self._in_frame:
            return self.frame_layout.slot(register)
        return self._rows.setdefault(register, LANE_WORDS * len(self._rows))

    def read_register(self, register: Reg) -> Value:
        """Emit a load of a PTX register for the current lane, unless this loop already has its value."""
        if register not in self._known:
            self._loaded.add(register)
            address = self._start(register) + self._offset(register)
            self._known[register] = self.code.load(address, f"i{register.bits}")
        return self._known[register]

    def write_register(self, register: Reg, value: Value) -> None:
        """Emit a store of `value` to a PTX register for the current lane."""
        self._known[register] = value
        start, first_line = self._start(register), len(self.code.lines)
        self.code.store(start + self._offset(register), value)
        self._stores[register].append(range(first_line, len(self.code.lines)))

    def finish(self) -> None:
        """Delete the emitted stores of registers that nothing loads, and note the size of the register file."""
        for register in self._stores.keys() - self._loaded:
            for lines in self._stores[register]:
                self.code.lines[lines.start : lines.stop] = [""] * len(lines)
        self.frame_layout.registers_size = LANE_WORDS * len(self._rows)

    def live_at(self, node: int) -> Iterable[Reg]:
        """Return no registers: each lane's are in its own memory, so none needs saving when lanes are suspended."""
        return ()

    def save(self, registers: Iterable[Reg]) -> list[Value]:
        """Emit nothing, and return no values: the registers that outlive a suspension are always in the stack frame."""
        return []

    def restore(self, registers: Iterable[Reg], scalars: Iterator[Value]) -> None:
        """Emit nothing: the registers that outlive a suspension are always in the stack frame."""
