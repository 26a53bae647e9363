"""Give each register a shape across the lanes of a warp: uniform, affine in threadIdx, or varying.

A shape is a form of affine.py, or None for varying. A register that is written while other lanes wait with a value of
their own in it is varying, whatever it is given. So the shapes decide at which branches lanes part, and those in turn
decide the shapes.
"""

from itertools import pairwise

from rawsim import layout
from rawsim.analysis import affine
from rawsim.analysis.affine import ALIGNED, ANY, Affine, Form
from rawsim.analysis.flow import Block, is_block_barrier, live_registers, reachable
from rawsim.analysis.program import Program
from rawsim.analysis.rewrite import is_copy
from rawsim.analysis.schedule import Schedule
from rawsim.analysis.short_addresses import OFFSET_BITS
from rawsim.errors import Dim3
from rawsim.layout import WARP
from rawsim.ptx.syntax import BITS, Address, Instruction, Not, Operand, Reg, Special

ONE_THREAD, RAGGED = -1, 0  # in place of a row's length
_MOST_COPIED = 600  # instructions of one kernel; see Shapes.lone_loops
# The instructions whose results depend on their operands alone. A carry flag is a further, hidden operand.
PURE = {
    *("mov", "cvta", "cvt", "selp", "set", "setp", "testp", "narrow", "widen"),
    *("add", "sub", "mul", "mad", "fma", "div", "rem", "neg", "abs", "min", "max", "mul24", "mad24", "sad"),
    *("and", "or", "xor", "not", "cnot", "shl", "shr", "shf", "popc", "clz", "brev", "bfind", "bfe", "bfi"),
    *("prmt", "lop3", "dp2a", "dp4a", "vabsdiff4", "copysign"),
    *("rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"),
}


def is_pure(step: Instruction) -> bool:
    """Return True if an instruction only computes results from its operands."""
    return step.op in PURE and "cc" not in step.mods


def row_length(block: Dim3) -> int:
    """Return how many consecutive lanes of a warp share threadIdx.y, for blocks of this size.

    Return RAGGED if that differs between warps, and ONE_THREAD for a block of one thread.
    """
    x, y, z = block
    if y == z == 1:
        return ONE_THREAD if x == 1 else WARP
    if x % WARP == 0:
        return WARP
    return x if WARP % x == 0 and (z == 1 or x * y % WARP == 0) else RAGGED


class Shapes:
    """The shapes of one kernel's registers, in blocks whose `row_length` is `row`.

    With `whole_warps`, blockDim.x is a multiple of 32.

    `divergent` has the nodes at whose branch lanes may part, and `masked` the registers that each node must leave
    alone in other lanes. `live` has those that a node, or a finding after it, may read. `lone_loops` has the
    headers of the loops that also get scalar code.
    """

    def __init__(self, program: Program, schedule: Schedule, row: int, whole_warps: bool = False) -> None:
        """Work out which registers are uniform, affine in threadIdx or varying, and which branches may diverge."""
        self._program, self.row, self._whole_warps = program, row, whole_warps
        self._shapes: dict[Reg, Form | None] = dict.fromkeys(program.maybe_unset, 0)
        self._widened = _widened_regions(program)
        live = live_registers(program.flow, program.registers_read)
        self.live = [live[node.block] for node in schedule.nodes]
        self.divergent: set[int] = set()
        blocks = {index: node.block for index, node in enumerate(schedule.nodes) if not node.is_latch}
        while True:
            waiting = schedule.waiting(self.divergent)
            self.masked = {index: self._masked(block, waiting[index]) for index, block in blocks.items()}
            while sum(self._follow(block, self.masked[index]) for index, block in blocks.items()):
                pass
            divergent = {index for index, block in blocks.items() if self._parts_lanes(block)}
            if divergent == self.divergent:
                break
            self.divergent = divergent
        self.lone_loops = self._lone_loops(schedule)

    def _lone_loops(self, schedule: Schedule) -> set[Block]:
        """Return the headers of the loops that get a second, scalar copy, for a lane that is left alone in them.

        Those are the first innermost loops that come after lanes may have parted, and in which they never stop.
        """
        if self._program.has_calls or not schedule.loops_are_side_by_side:
            return set()
        parted = reachable((schedule.nodes[node].block for node in self.divergent), lambda block: block.successors)
        heads, room = set(), _MOST_COPIED
        for head in (block for block in self._program.flow.blocks if block in schedule.loops and block in parted):
            body = schedule.loops[head]
            size = sum(len(block.code) for block in body)
            if size <= room and body & schedule.loops.keys() == {head} and not any(block.pauses for block in body):
                heads.add(head)
                room -= size
        return heads

    def _masked(self, block: Block, waiting: set[int]) -> set[Reg]:
        """Return the registers that a basic block writes and that lanes waiting at the nodes `waiting` still need."""
        written = {register for step in block.code for register in step.writes()} if waiting else set()
        return set().union(*(written & self.live[other] for other in waiting))

    def _parts_lanes(self, block: Block) -> bool:
        """Return True if a basic block ends in a branch whose condition may differ between lanes."""
        return len(block.successors) > 1 and self.of(block.code[-1].ins[1], 1) is None

    def _follow(self, block: Block, masked: set[Reg]) -> bool:
        """Update whether each register that a basic block writes is uniform, affine or varying.

        Return True on a change.
        """
        changed = False
        for step in block.code:
            if written := step.writes():
                shape = self._result(step)
                for register in written:
                    new = None if register in masked else affine.join(self._shapes.get(register, shape), shape)
                    changed |= register not in self._shapes or new != self._shapes[register]
                    self._shapes[register] = new
        return changed

    def _result(self, step: Instruction) -> Form | None:
        """Return how an instruction's result varies across lanes: uniform, affine, or None for no pattern."""
        if (form := self.follow(step, self.of)) is not None:
            return form
        if self.row == ONE_THREAD or is_block_barrier(step) or step.op == "activemask":
            return ANY
        if is_pure(step) or (step.op in ("ld", "ldu") and not self._may_be_local(step)):
            return ANY if all(self.is_uniform(operand) for operand in step.ins) else None
        return None

    def _may_be_local(self, step: Instruction) -> bool:
        """Return True if a load may read local memory, where each lane has its own copy."""
        return "local" in self._program.spaces(self._program.site(step))

    def follow(self, step: Instruction, source: affine.Source) -> Form | None:
        """Return the result of a copy or of integer arithmetic as an affine function of the lane, or None.

        `source` gives each operand as such a function.
        """
        if is_copy(step):
            out, bits = step.outs[0], BITS[step.type]
            return source(step.ins[0], bits) if isinstance(out, Reg) and out.bits == bits else None
        if id(step) in self._widened:
            address, region = step.ins[0], self._widened[id(step)]
            bits = address.bits if isinstance(address, Reg) else 32
            short = source(address, bits)
            if short is not None and bits == 64:
                short = affine.convert(short, 32, signed=False)
            wide = None if short is None else affine.convert(short, 64, signed=False)
            shift = layout.base_address(region + 1) - (region << OFFSET_BITS) - (1 << OFFSET_BITS - 1)
            return None if wide is None else affine.add(wide, shift, 64)
        return affine.follow(step, source)

    def is_uniform(self, operand: Operand) -> bool:
        """Return True if all the lanes that run together have the same value of an operand."""
        shape = self.of(operand, operand.bits if isinstance(operand, Reg) else 32)
        return shape is not None and not isinstance(shape, Affine | affine.Wide)

    def of(self, operand: Operand, bits: int) -> Form | None:
        """Return how an operand read as `bits` wide varies across lanes: a constant, ANY (uniform), affine, or None."""
        if isinstance(operand, Not):
            return ANY if self.is_uniform(operand.register) else None
        if isinstance(operand, Reg):
            shape = self._shapes.get(operand, None if operand.name == "carry" else 0)
            if operand.bits == bits:
                return shape
            return ANY if self.is_uniform(operand) else None
        if isinstance(operand, Special):
            shape = self._special(operand.name)
            return None if isinstance(shape, Affine) and bits != 32 else shape
        if isinstance(operand, int):
            return affine.wrapped(operand, bits)
        if isinstance(operand, Address) and bits == 64:
            space = self._program.regions[operand.region].space
            if space == "shared" or (space == "local" and not self._program.has_calls):
                return layout.base_address(operand.region + 1) + operand.offset
        return ANY

    def _special(self, name: str) -> Form | None:
        """Return how a built-in register such as "tid.x" varies across lanes: ANY (uniform), affine, or None."""
        if name == "ntid.x" and self._whole_warps:
            return ALIGNED
        if self.row == ONE_THREAD or not name.startswith(("tid", "lane")):
            return ANY
        if self.row == RAGGED or name.startswith("lanemask"):
            return None
        if self.row == WARP:
            return {"tid.x": Affine(ALIGNED, 1, 0), "laneid": Affine(0, 1, 0)}.get(name, ANY)
        shapes = {"tid.x": Affine(0, 1, 0), "tid.y": Affine(ANY, 0, 1), "laneid": Affine(0, 1, self.row)}
        return shapes.get(name, ANY)


def _widened_regions(program: Program) -> dict[int, int]:
    """Find each `widen` of a 32-bit shared address that feeds an access to one known array.

    Map its id() to that array.
    """
    found = {}
    for block in program.flow.blocks if program.for_counts else ():
        for step, following in pairwise(block.code):
            if step.op == "widen" and following.op in ("ld", "st") and following.ins[0] is step.outs[0]:
                origin = program.site(following).origin
                if origin and origin.only is not None:
                    found[id(step)] = origin.only
    return found
