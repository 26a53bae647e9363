"""Add points to a flat program. Each thread that passes a point logs it, with a few values.

There is a point at each store to a variable, each access to memory, each warp operation, barrier and printf, and at
the end of each line. The arithmetic between two points is not logged. It is summed up once, here, as which places
each result depends on, and events.py follows that for each thread.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from rawsim.analysis.flow import WARP_OPERATIONS, build_flow, is_block_barrier
from rawsim.analysis.marks import CHECK_INDICES, MARK_BYTES
from rawsim.analysis.origins import Origins
from rawsim.analysis.regions import Region
from rawsim.analysis.rewrite import is_copy, users, written_once
from rawsim.codegen.log import LOG_POINT, PRINTF, START
from rawsim.ptx.dwarf import dtype_of
from rawsim.ptx.syntax import BITS, Address, Argument, Instruction, Not, Operand, Reg
from rawsim.wording import code_only

# What can hold a value: a register, an argument, the byte of a thread's frame at an offset, or CONDITION.
Place = Reg | Argument | int | str
CONDITION = "condition"  # what the branches on the current line have tested
Kind = Literal["line", "unset", "load", "store", "atomic", "send", "receive", "print", "barrier", "call", "return"]

_NO_WORK = {"bra", "exit", "return", "yield", "require", MARK_BYTES, CHECK_INDICES}
_JUMP = re.compile(r"\b(return|break|continue|goto)\b")


@dataclass(slots=True, eq=False)
class Point:
    """A place in the program at which threads log.

    `moves` says what the work since the last point left in each place. `inputs` are the places that the value comes
    from, and `index_inputs` those of its address. `result` is the register that gets the value. `region` is the array
    that an access points into, if that is known. `is_float` is True if a warp operation is known to send a float.
    """

    kind: Kind
    step: Instruction
    lines: tuple[int, ...]
    moves: list[tuple[Place, tuple[Place, ...]]] = field(default_factory=list)
    inputs: tuple[Place, ...] = ()
    index_inputs: tuple[Place, ...] = ()
    result: Reg | None = None
    offset: int = 0
    region: int | None = None
    is_float: bool = False


class Instrumenter:
    """A rewrite of a flat program, which leaves its `points`, and the first line that sets each local region.

    A call into `hidden_lines` counts as part of the line that makes it. With `yields`, each read that could be waiting
    for another thread lets the others run: a variable in memory hides such a wait from the usual analysis.
    """

    def __init__(self, source: str, hidden_lines: frozenset[int], yields: bool) -> None:
        """Prepare to insert log points into the kernel of `source`.

        Calls into `hidden_lines` get no steps of their own.
        """
        self.points: list[Point] = []
        self.first_lines: dict[int, int] = {}
        self._hidden, self._yields = hidden_lines, yields
        self._jumps = {number for number, text in enumerate(code_only(source).split("\n"), 1) if _JUMP.search(text)}
        self._code = [_log(START)]
        self._lines: tuple[int, ...] = ()
        self._depends: dict[Place, tuple[Place, ...]] = {}  # for each place that was set since the last point
        self._since_point: set[int] = set()  # the id() of each instruction
        self._unlogged = False  # whether this line has done work, and has no point yet

    def __call__(self, code: list[Instruction], regions: list[Region]) -> list[Instruction]:
        """Return the kernel's instructions with a call to the log inserted at each log point."""
        self._regions, self._origins = regions, Origins(code, regions)
        self._users, self._once = users(code), written_once(code)
        reached = {id(step) for block in build_flow(code).blocks for step in block.code}
        for step in code:
            if id(step) not in reached:  # a label, or code that nothing reaches
                self._end_line(step)
                self._code.append(step)
                continue
            lines = tuple(line for line in step.lines if line not in self._hidden) or step.lines[-1:]
            if lines and lines != self._lines and (step.op not in _NO_WORK or self._is_worth_a_step(step)):
                self._end_line(step)
                self._lines = lines
            self._add(step)
        return self._code

    def _is_worth_a_step(self, step: Instruction) -> bool:
        """Return True if a branch or a declaration should be a step in the debugger, though it computes nothing.

        That holds for a conditional branch, a statement such as `break`, and a bare `int v;`.
        """
        if step.op == MARK_BYTES:
            address, size, _ = step.ins
            region = self._regions[address.region] if isinstance(address, Address) else None
            is_number = region is not None and is_shown(region) and region.item is region.type
            return bool(step.lines) and is_number and isinstance(size, int) and size <= 8
        return step.op == "bra" and (len(step.ins) > 1 or step.line in self._jumps)

    def _add(self, step: Instruction) -> None:
        """Append one instruction to the output, with the log points that its kind needs before or after it."""
        self._since_point.add(id(step))
        if self._yields and (step.op == "atom" or (step.op == "ld" and {"volatile", "acquire"} & set(step.mods))):
            self._code.append(Instruction("yield", lines=step.lines))
        if step.op in ("ld", "ldu"):
            self._load(step)
        elif step.op == "st":
            self._store(step)
        elif step.op in ("atom", "red"):
            self._atomic(step)
        elif step.op in WARP_OPERATIONS and step.op != "activemask":
            self._warp_operation(step)
        elif step.op in ("bar", "barrier"):
            self._point("barrier" if is_block_barrier(step) else "line", step)
            self._code.append(step)
            self._depends.update(dict.fromkeys(step.writes(), ()))
        elif step.op == "call":
            self._point("call", step)
            self._code.append(step)
            self._point("return", step)
        elif step.op == "extern" and step.mods[0] == "vprintf":
            self._code.append(step)
            self._point("print", step)
        elif step.op == "trap" or (step.op == "extern" and step.mods[0] == "__assertfail"):
            self._point("line", step)
            self._code.append(step)
        elif step.op == MARK_BYTES and self._is_worth_a_step(step):
            self._code.append(step)
            self._point("unset", step, step.ins[:2])
            self.first_lines.setdefault(self._origins.of(step.ins[0]).only or 0, step.lines[0])
        elif step.op in ("bra", "exit", "return"):
            self._branch(step)
        else:
            self._compute(step)

    def _compute(self, step: Instruction) -> None:
        """Append an arithmetic instruction with no log point, and note which values its results depend on."""
        inputs = self._inputs(*step.ins)
        for register in step.writes():
            # Of `c ? 3 : -3`, only the condition says anything.
            self._depends[register] = inputs or (() if register in self._once else self._inputs(CONDITION))
        if step.op not in _NO_WORK and step.lines:
            self._unlogged = True
        self._code.append(step)

    def _branch(self, step: Instruction) -> None:
        """Append a branch, exit or return, after a log point for the line if it needs one. Note what a branch tests."""
        if step.op == "bra" and (tested := self._inputs(*step.ins[1:])):
            self._depends[CONDITION] = (*tested, CONDITION)
        if self._is_worth_a_step(step):
            self._unlogged = True
        self._end_line(step)
        self._code.append(step)

    def _load(self, step: Instruction) -> None:
        """Append a load, and a log point for each value loaded.

        A load from a known local variable needs no log point.
        """
        address, width = step.ins[0], BITS[step.type] // 8
        self._unlogged = True
        if isinstance(address, Address) and self._regions[address.region].space == "local":
            self._code.append(step)
            for index, out in enumerate(step.outs):
                if isinstance(out, Reg):
                    first = address.offset + step.offset + index * width
                    self._depends[out] = self._inputs_at(*range(first, first + width, min(width, 4)))
            return
        address = self._kept_address(step)
        self._code.append(step)
        for index, out in enumerate(step.outs):
            if isinstance(out, Reg):
                self._access("load", step, index, (address, out)).result = out

    def _store(self, step: Instruction) -> None:
        """Append a store, and a log point for each value stored, unless it is to a local that the debugger hides."""
        address, width = step.ins[0], BITS[step.type] // 8
        region = self._regions[address.region] if isinstance(address, Address) else None
        self._code.append(step)
        if isinstance(address, Address) and region and region.space == "local":
            if step.line:
                self.first_lines.setdefault(address.region, step.line)
            if not is_shown(region):
                for index, value in enumerate(step.ins[1:]):
                    first = address.offset + step.offset + index * width
                    self._depends |= dict.fromkeys(range(first, first + width, min(width, 4)), self._inputs(value))
                return
        self._since_point.discard(id(step))  # a vector's later values are needed after its first point
        for index, value in enumerate(step.ins[1:]):
            self._access("store", step, index, (address, self._as_bits(value, step)), value)

    def _atomic(self, step: Instruction) -> None:
        """Append an atomic, and a log point with its address, the old value and its operands."""
        old = next(iter(step.writes()), Reg("old", BITS[step.type]))
        address = self._kept_address(step)
        operands = [self._as_bits(value, step) for value in step.ins[1:]]
        self._code.append(step._replace(op="atom", outs=(old,)))
        self._access("atomic", step, 0, (address, old, *operands), *step.ins[1:]).result = old

    def _warp_operation(self, step: Instruction) -> None:
        """Append a shuffle, vote or reduction between two log points: for the value sent and the value received."""
        sent: Operand = step.ins[0].register if isinstance(step.ins[0], Not) else step.ins[0]
        inputs = self._inputs(sent)
        self._since_point.discard(id(step))
        self._point("send", step, (self._as_bits(sent, step),)).inputs = inputs
        self._code.append(step)
        result = next(iter(step.writes()), None)
        lane = step.ins[1:3] if step.op == "shfl" else ()
        point = self._point("receive", step, (result or 0, *lane))
        point.result, point.index_inputs = result, self._inputs(*lane[:1])
        while (maker := self._once.get(sent)) and is_copy(maker) and maker.type[0] != "f":
            sent = maker.ins[0]
        point.is_float = step.op == "shfl" and maker is not None and maker.type == "f32" and maker.op != "cvt"

    def _access(
        self, kind: Kind, step: Instruction, index: int, values: tuple[Operand, ...], *stored: Operand
    ) -> Point:
        """Append and return the log point for value number `index` of a load, a store or an atomic."""
        inputs = self._inputs(*stored) or (self._inputs(CONDITION) if stored else ())
        index_inputs = self._inputs(step.ins[0])
        if len(step.outs) > 1:
            self._since_point.discard(id(step))
        point = self._point(kind, step, values)
        point.inputs, point.index_inputs = inputs, index_inputs
        point.offset = step.offset + index * BITS[step.type] // 8
        point.region = self._origins.of(step.ins[0]).only
        return point

    def _kept_address(self, step: Instruction) -> Operand:
        """Return a memory instruction's address operand, copied first if the instruction overwrites that register."""
        return self._copied(step.ins[0], "b64") if step.ins[0] in step.outs else step.ins[0]

    def _as_bits(self, value: Operand, step: Instruction) -> Operand:
        """Return a value as an operand for the log.

        A float constant is first moved into a register, since it has other bits when it is read as 64.
        """
        return self._copied(value, step.type) if isinstance(value, float) else value

    def _copied(self, value: Operand, type: str) -> Reg:
        """Append a `mov` of a value into a new register, and return that register."""
        copy = Reg("logged", BITS[type])
        self._code.append(Instruction("mov", (type,), (copy,), (value,)))
        return copy

    def _inputs(self, *operands: Operand | str) -> tuple[Place, ...]:
        """Return the registers, arguments and frame bytes that the operands derive from, as of the last log point."""
        places = (each.register if isinstance(each, Not) else each for each in operands)
        return self._inputs_at(*(each for each in places if isinstance(each, Reg | Argument | str)))

    def _inputs_at(self, *places: Place) -> tuple[Place, ...]:
        """Return the distinct values at the last log point that these registers or frame bytes were computed from."""
        return tuple(dict.fromkeys(each for place in places for each in self._depends.get(place, (place,))))

    def _moves(self) -> list[tuple[Place, tuple[Place, ...]]]:
        """Return each register or frame byte set since the last log point, with the ones that it was computed from.

        A temporary register that nothing reads later is left out.
        """
        return [
            (place, inputs)
            for place, inputs in self._depends.items()
            if place not in self._once
            or not isinstance(place, Reg)
            or any(id(user) not in self._since_point for user in self._users.get(place, ()))
        ]

    def _end_line(self, step: Instruction) -> None:
        """Close a source line: append a "line" log point if the line has done work that is not logged yet."""
        if self._unlogged or self._moves():
            self._point("line", step)
        self._depends.clear()
        self._since_point.clear()

    def _point(self, kind: Kind, step: Instruction, values: tuple[Operand, ...] = ()) -> Point:
        """Create a log point, append the instruction that logs it with `values`, and return it."""
        number = len(self.points)
        self.points.append(Point(kind, step, self._lines, self._moves()))
        self._code.append(_log(number + (PRINTF if kind == "print" else 0), *values))
        self._depends.clear()
        self._since_point.clear()
        self._unlogged = False
        return self.points[number]


def is_shown(region: Region) -> bool:
    """Return True for a local variable that has a name, and holds numbers or is a pointer."""
    leaves = region.type.leaves() if region.type else []
    has_numbers = any(leaf.kind != "pointer" and dtype_of(leaf) for leaf in leaves)
    is_pointer = region.type is not None and region.type.kind == "pointer"
    return (has_numbers or is_pointer) and not region.name.startswith("__") and bool(region.name)


def _log(number: int, *values: Operand) -> Instruction:
    """Return the instruction that writes log point `number` and up to four values to the log."""
    return Instruction("extern", (LOG_POINT,), ins=(number, *values, 0, 0, 0, 0)[:5])
