"""Write the code for the instructions that analysis/marks.py makes."""

from rawsim import layout
from rawsim.checkers.findings import keep_variables
from rawsim.checkers.unwritten import mark_lanes
from rawsim.codegen.context import Operation
from rawsim.ir import Value
from rawsim.layout import Fault
from rawsim.ptx.syntax import Address


def check_indices(op: Operation) -> None:
    """Emit code that reports each lane with an index outside its own dimension, as in `tile[0][9]`."""
    code, context, count = op.code, op.context, len(op.step.ins) // 2

    def is_outside() -> Value:
        """Emit a test of whether any of the indices is at or above its limit, as an unsigned number."""
        outside = code.value(0, "i1")
        for index, limit in zip(op.step.ins[:count], op.step.ins[count:], strict=True):
            if isinstance(limit, int) and limit:
                outside |= context.compare("uge", index, limit, 64)
        return outside

    with context.each_faulty_lane(context.lanes_where(is_outside)):
        context.report(Fault.BAD_INDEX, op.step)
        context.record_variables(op.step)
        for position, slot in enumerate(range(len(layout.VARIABLES) - count, len(layout.VARIABLES))):
            code.store(code.address_of(layout.VARIABLES, 8 * slot), op.source(position, 64))
        keep_variables(code, context.program.site(op.step).number, context.thread)


def mark_bytes(op: Operation) -> None:
    """Emit code that marks a local variable's bytes as unwritten or as out of scope, in the running lanes."""
    context, (address, size, mark) = op.context, op.step.ins
    assert isinstance(address, Address) and isinstance(size, int) and isinstance(mark, int)
    if context.build.checking:
        marks, unit = context.frame() + context.frame_layout.marks, context.program.local_units[address.region]
        mark_lanes(op.code, context.warp, context.lanes, marks, address.offset, size, unit, mark)
