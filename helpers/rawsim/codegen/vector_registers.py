"""Registers for optimised code. By its shape, each is a constant, a scalar, the numbers of a pattern, or a vector."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rawsim.analysis import affine
from rawsim.analysis.affine import Affine, Form, Unknown, Wide
from rawsim.analysis.program import Program
from rawsim.analysis.shapes import Shapes
from rawsim.checkers.hooks import Build
from rawsim.codegen import lane_masks
from rawsim.codegen.context import Context, Lowering
from rawsim.codegen.integers import CARRY
from rawsim.ir import I32, Value, Variable, vector_of
from rawsim.layout import LANE_WORDS, WARP
from rawsim.ptx.syntax import Instruction, Operand, Reg, Special

# As vectors, these would become 32 calls or 32 copies of long code. So would those that `_suits_vectors` turns down.
_LANE_BY_LANE = {"lg2", "sin", "cos", "tanh", "testp", "bfe", "bfi"}


def _suits_vectors(step: Instruction, shapes: Shapes) -> bool:
    """Return True if an instruction compiles well as one vector operation, and False if it should loop over lanes."""
    if step.op in _LANE_BY_LANE:
        return False
    if step.op == "cvt":
        return not {"rz", "rm", "rp", "sat"} & set(step.mods) or step.mods[-2:] == ("f32", "f32")
    if step.type not in ("s64", "u64"):
        return True
    if step.op in ("div", "rem"):  # by a power of 2, it is a shift
        return isinstance(divisor := shapes.of(step.ins[1], 64), int) and divisor > 0 and divisor.bit_count() == 1
    return "hi" not in step.mods


class VectorContext(Context):
    """A Context that runs the lanes as one vector."""

    def __init__(self, program: Program, build: Build) -> None:
        """Start a kernel's LLVM function in which a warp is one vector, and find its uniform and affine registers."""
        super().__init__(program, build)
        self.shapes = Shapes(program, self.schedule, build.row, build.whole_warps)
        self.divergent = self.shapes.divergent
        self._variables: dict[tuple[Reg, int], Variable] = {}
        self._masked: set[Reg] = set()
        self._order = {r: None for block in program.flow.blocks for step in block.code for r in step.writes()}
        self._scratch: list[Value] = []
        self._lone: dict[Reg, Variable] | None = None  # see `alone`
        self._changed: set[Reg] = set()  # by the lone lane
        self._indexed: dict[Reg, Wide] = {}  # see `indexed`
        # In a loop over lanes: the rows in which it finds its operands, and leaves its results.
        self._inputs: dict[Reg, Value] = {}
        self._outputs: dict[Reg, Value] = {}

    def enter(self, node: int) -> None:
        """Set the basic block whose code is emitted next, and which registers it must write under the lanes' mask."""
        super().enter(node)
        self._masked, self._indexed = self.shapes.masked.get(node, set()), {}

    def start_turn(self, index: Value) -> None:
        """Start a warp's turn, and clear the registers that are written under a mask.

        Otherwise LLVM would keep their lanes from one turn to the next.
        """
        super().start_turn(index)
        masked = set().union(*self.shapes.masked.values())
        for register in (each for each in self._order if each in masked):
            variable = self._vector(register)
            variable.set(Value(self.code, variable.type, "zeroinitializer"))

    def start_warp(self) -> None:
        """Emit code that zeroes the registers that may be read before they are set, so that results repeat."""
        for register in filter(self.program.maybe_unset.__contains__, self._order):
            self._assign(register, 0)

    def _variable(self, register: Reg, part: int, type: str) -> Variable:
        """Return the LLVM stack variable for one part of a PTX register, and create it at the first use."""
        if (register, part) not in self._variables:
            # LLVM may fold a bounds check on an undefined value either way, so one that may be unset is never that.
            unset = register in self.program.maybe_unset
            self._variables[register, part] = self.code.variable(type=type, zeroed=unset)
        return self._variables[register, part]

    def _vector(self, register: Reg) -> Variable:
        """Return the LLVM variable that holds all 32 lanes of a register that varies.

        For a predicate it is a bit mask.
        """
        return self._variable(register, 0, I32 if register.bits == 1 else vector_of(WARP, f"i{register.bits}"))

    def _scalars(self, register: Reg) -> dict[int, Variable]:
        """Return the LLVM variables for the run-time coefficients of a uniform or affine register, by coefficient."""
        shape = self.shapes.of(register, register.bits)
        parts = enumerate(() if shape is None else affine.parts(shape, register.bits))
        return {
            index: self._variable(register, index, f"i{bits}")
            for index, (part, bits) in parts
            if isinstance(part, Unknown)
        }

    def _is_varying(self, register: Reg) -> bool:
        """Return True if a register is neither uniform nor affine across the lanes, and so is kept as a vector."""
        return self.shapes.of(register, register.bits) is None

    def form(self, operand: Operand, bits: int) -> Form | None:
        """Emit loads of an operand's coefficients, and return it as an affine function of the lane, or else None."""
        shape = self.shapes.of(operand, bits)
        if shape is None or isinstance(shape, int):
            return shape
        numbers = [part for part, _ in affine.parts(shape, bits)]
        if isinstance(operand, Reg) and operand.bits == bits:
            for index, variable in self._scalars(operand).items():
                numbers[index] = variable.get()
        elif isinstance(numbers[0], Unknown):
            with self.one_lane(self.code.value(0)):
                numbers[0] = super().read(operand, bits)
        return affine.with_parts(shape, numbers)

    def indexed(self, operand: Operand, bits: int) -> Form | None:
        """Return an operand as `form` does, but let a vector stand for a 32-bit value that has no pattern.

        So an address that this basic block has made from such an index need not be a vector of 64 bits.
        """
        form = self.form(operand, bits)
        if form is not None or not isinstance(operand, Reg) or operand.bits != bits:
            return form
        return Affine(self.read(operand, bits), 0, 0) if bits == 32 else self._indexed.get(operand)

    def address(self, operand: Operand) -> Value:
        """Emit code for an access's address, afresh from its indices, so that no vector of 64 bits is kept for it."""
        form = self.indexed(operand, 64)
        return super().address(operand) if form is None else self.evaluate(form, 64)

    @contextmanager
    def one_lane(self, lane: Value) -> Iterator[None]:
        """Make the code emitted in the `with` block read only this lane's values, as scalars."""
        outer, self.lane = self.lane, lane
        yield
        self.lane = outer

    @property
    def is_alone(self) -> bool:
        """Whether the code that is being emitted is for a lane that runs alone."""
        return self._lone is not None

    @contextmanager
    def alone(self, first: int, stop: int) -> Iterator[None]:
        """Emit the `with` block for the one running lane, with scalars for the varying registers of a range of nodes.

        Each way out of it must `rejoin`.
        """
        steps = [step for node in self.schedule.nodes[first:stop] for step in node.block.code]
        used = dict.fromkeys(register for step in steps for register in (*step.reads(), *step.writes()))
        self._changed = {register for step in steps for register in step.writes()}
        with self.one_lane(self.lanes.lowest_bit().resize(64)):
            self._lone = {
                register: self.code.variable(
                    self.read_register(register) if register in self.shapes.live[first] else 0, f"i{register.bits}"
                )
                for register in filter(self._is_varying, used)
            }
            yield
        self._lone = None

    def rejoin(self, node: int) -> None:
        """Emit code that puts what a lone lane has changed, and still needs at `node`, back into the warp's vectors."""
        for register, variable in (self._lone or {}).items():
            if register in self._changed and register in self.shapes.live[node]:
                self._write_vector(register, variable.get(), masked=True)

    def evaluate(self, form: Form, bits: int) -> Value:
        """Emit code for the value of an affine function of the lane's index.

        It is a scalar if it is uniform or in a loop over lanes, and otherwise a vector.
        """
        if isinstance(form, Wide):
            total = self.evaluate(form.base, 64)
            for term in form.terms:
                total += self.evaluate(term.of, 32).resize(64, term.signed) * self.evaluate(term.scale, 64)
            return total
        if isinstance(form, Affine):
            lane = self.code.constants(range(WARP), I32) if self.lane is None else self.lane.resize(32)
            total = self.evaluate(form.base, 32)
            for stride, place in ((form.x, lane.__mod__), (form.y, lane.__floordiv__)):
                if stride != 0:
                    total += place(self.shapes.row) * self.evaluate(stride, 32)
            return total
        assert isinstance(form, int | Value)
        return self.code.value(form, f"i{bits}")

    def read(self, operand: Operand, bits: int) -> Value:
        """Emit code for the value of a PTX operand at `bits` wide.

        Built-ins such as threadIdx come from their lane pattern.
        """
        if isinstance(operand, Special) and (form := self.form(operand, 32 if bits < 64 else 64)) is not None:
            return self.evaluate(form, bits).resize(bits)
        return super().read(operand, bits)

    def compare(self, predicate: str, a: Operand, b: Operand, bits: int) -> Value:
        """Emit an `icmp` of two PTX operands, on their coefficients where that is quicker than on vectors."""
        lanes = None
        if self.lane is None and bits >= 32:
            lanes = lane_masks.compare(self.code, predicate, self.form(a, bits), self.form(b, bits), self.shapes.row)
        return super().compare(predicate, a, b, bits) if lanes is None else lanes.unpacked()

    def read_register(self, register: Reg) -> Value:
        """Emit code for a PTX register's value: a vector, or a scalar if it is uniform or in a loop over lanes."""
        if (form := self.form(register, register.bits)) is not None:
            return self.evaluate(form, register.bits)
        if self._lone and register in self._lone:
            return self._lone[register].get()
        if register in self._inputs:
            return self.load_lanes(self._inputs[register], max(register.bits, 8)).resize(register.bits)
        value = self._vector(register).get()
        if register.bits == 1:
            value = value.unpacked()
        return value if self.lane is None else value.at(self.lane)

    def write_register(self, register: Reg, value: Value) -> None:
        """Emit code that sets a PTX register in the running lanes."""
        self._indexed.pop(register, None)
        if not self._is_varying(register):
            self._assign(register, value.at(self.lanes.lowest_bit()) if value.count else value)
        elif self._lone and register in self._lone:
            self._lone[register].set(value)
        elif self.lane is not None and not self.is_alone:
            value = value.resize(max(register.bits, 8))
            if register not in self._outputs:
                self._outputs[register] = self._next_row()
            self.code.store(self._outputs[register] + self.lane * (value.bits // 8), value)
        else:
            self._write_vector(register, value, register in self._masked or register is CARRY)

    def _write_vector(self, register: Reg, value: Value, masked: bool) -> None:
        """Emit code that sets a register's vector: in the running lanes if `masked`, and otherwise in all."""
        variable, value = self._vector(register), value.splat(WARP)
        if masked:
            value = self.lanes.unpacked().choose(
                value, variable.get().unpacked() if register.bits == 1 else variable.get()
            )
        variable.set(value.mask() if register.bits == 1 else value)

    def _assign(self, register: Reg, form: Form) -> None:
        """Emit code that sets a register to an affine function of the lane, kept as coefficients or as a vector."""
        shape = self.shapes.of(register, register.bits)
        if shape is None:
            self.write_register(register, self.evaluate(form, register.bits))
            return
        parts = affine.parts(affine.laid_out_like(form, shape), register.bits)
        for index, variable in self._scalars(register).items():
            variable.set(self.evaluate(*parts[index]))

    def scratch(self, index: int) -> Value:
        """Return the address of scratch array `index` on the stack, with a word for each lane.

        Any instruction may use it.
        """
        while index >= len(self._scratch):
            self._scratch.append(self.code.scratch(LANE_WORDS))
        return self._scratch[index]

    def _next_row(self) -> Value:
        """Return the first scratch array that the present loop over lanes does not use for an operand or a result."""
        return self.scratch(len(self._inputs) + len(self._outputs))

    @contextmanager
    def each_lane(self, step: Instruction | None = None, lanes: Value | None = None) -> Iterator[None]:
        """Emit a loop over the running lanes in order, or over `lanes`, around the `with` block.

        The operands of `step` go through memory.
        """
        if self.is_alone:
            yield
            return
        for register in filter(self._is_varying, dict.fromkeys(step.reads() if step else ())):
            row = self._next_row()
            self.code.store(row, self.read(register, max(register.bits, 8)))
            self._inputs[register] = row
        with self.code.each_bit(self.lanes if lanes is None else lanes) as self.lane:
            yield
        outputs, self.lane, self._inputs, self._outputs = self._outputs, None, {}, {}
        for register, row in outputs.items():
            self.fill(register, row, max(register.bits, 8))

    def all_lanes(self) -> AbstractContextManager[None]:
        """Return a `with` block that does nothing, since vector code already covers all lanes."""
        return nullcontext()

    def fill(self, operand: Operand, address: Value, bits: int, signed: bool = False) -> None:
        """Emit code that loads each running lane's item of an array at `address` into the PTX register `operand`."""
        if isinstance(operand, Reg) and not self._is_varying(operand):
            with self.one_lane(self.lanes.lowest_bit().resize(64)):
                self.write(operand, self.load_lanes(address, bits), signed)
        else:
            super().fill(operand, address, bits, signed)

    def lanes_where(self, condition: Callable[[], Value]) -> Value:
        """Emit code for the mask of the running lanes in which the test that `condition` emits is true."""
        holds = condition()
        return holds.mask() & self.lanes if holds.count else holds.choose(self.lanes, 0)

    def compute(self, step: Instruction, lowering: Lowering) -> None:
        """Emit a PTX instruction that has no side effects: on affine coefficients, as a vector, or lane by lane."""
        if self.shapes.follow(step, self.shapes.of) is not None:
            form = self.shapes.follow(step, self.form)
            assert form is not None
            self._assign(step.writes()[0], form)
        elif _suits_vectors(step, self.shapes) or all(map(self.shapes.is_uniform, step.ins)):
            is_wide = [register.bits for register in step.writes()] == [64] and not self.is_alone
            address = self.shapes.follow(step, self.indexed) if is_wide else None
            self.perform(step, lowering)
            if isinstance(address, Wide):
                self._indexed[step.writes()[0]] = address
        else:
            with self.each_lane(step):
                self.perform(step, lowering)

    def live_at(self, node: int) -> Iterable[Reg]:
        """Return the registers that lanes must save if they are suspended at the start of basic block `node`."""
        return [register for register in self._order if register in self.shapes.live[node]]

    def save(self, registers: Iterable[Reg]) -> list[Value]:
        """Emit code that stores the running lanes' varying registers in the stack frame.

        Return the uniform values of the others, for the caller to save.
        """
        scalars = []
        for register in registers:
            if self._is_varying(register):
                value = self.read(register, max(register.bits, 8))
                self.code.store_where(self.frame() + self.frame_layout.slot(register), value, self.lanes.unpacked())
            scalars += [variable.get() for variable in self._scalars(register).values()]
        return scalars

    def restore(self, registers: Iterable[Reg], scalars: Iterator[Value]) -> None:
        """Emit code that reloads the registers that `save` stored.

        No other lanes are under way, so whole vectors are loaded.
        """
        masked, self._masked = self._masked, set()
        for register in registers:
            if self._is_varying(register):
                self.fill(register, self.frame() + self.frame_layout.slot(register), max(register.bits, 8))
            for variable in self._scalars(register).values():
                variable.set(next(scalars).resize(int(variable.type[1:])))
        self._masked = masked
