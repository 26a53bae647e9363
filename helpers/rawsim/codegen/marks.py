"""Write the code for the instructions that analysis/marks.py makes."""

from rawsim import layout
from rawsim.analysis.marks import MARK_BYTES
from rawsim.codegen.context import Lowering, Operation
from rawsim.layout import Fault
from rawsim.ptx.syntax import Address


def check_indices(op: Operation, restart: str | None) -> None:
    """`restart` is the label at which the thread can start again with every report in place; see kernel.py."""
    code, context, count = op.code, op.context, len(op.step.ins) // 2
    indices, outside = [op.source(position, 64) for position in range(count)], code.value(0, "i1")
    for index, limit in zip(indices, op.step.ins[count:], strict=True):
        if isinstance(limit, int) and limit:
            outside |= index >= limit
    if restart:
        code.jump_if(outside, restart, likely=False)
        return
    with code.when(outside, likely=False):
        context.record_variables(op.step)
        for slot, index in enumerate(indices, len(layout.VARIABLES) - count):
            code.store(code.address_of(layout.VARIABLES) + 8 * slot, index)
        context.report(Fault.BAD_INDEX, op.step)


def _mark_bytes(op: Operation) -> None:
    address, size, mark = op.step.ins
    assert isinstance(address, Address) and isinstance(size, int) and isinstance(mark, int)
    if op.context.build.checking:
        op.code.fill(op.context.frame() + op.context.program.locals_size + address.offset, mark, size)


MARKS: dict[str, Lowering] = {MARK_BYTES: _mark_bytes}
