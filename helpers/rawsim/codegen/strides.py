"""Find the values that grow by the same amount from each thread to the next, in a block that is one row.

Most indexes are of that kind. `x[(first + threadIdx.x) * width]` moves by `width` elements, so if the block's first and
last threads are inside `x`, all are. The code written here runs once for a block: it works out such registers for
thread 0, and the stride of each.
"""

from typing import NamedTuple

from rawsim.analysis.rewrite import is_copy, written_once
from rawsim.codegen.context import PER_BLOCK, Context, Operation
from rawsim.codegen.integers import INTEGERS, convert
from rawsim.ir import Value
from rawsim.layout import setup, thread_at
from rawsim.ptx.syntax import BITS, Address, Argument, Instruction, Operand, Reg, Special

_WHOLE = {f"{kind}{bits}" for kind in "bsu" for bits in (32, 64)}
_ARITHMETIC = {"add", "sub", "neg", "mul", "shl", "shr", "min", "max", "and", "or", "xor", "cvt"}
_SAME_IN_A_ROW = (*PER_BLOCK, "tid.y", "tid.z")


class Stride(NamedTuple):
    """If all of `provided` are true, thread t has thread 0's value plus t times `amount`, wrapped to its width.

    `amount` is None if every thread is known to have the same.
    """

    amount: Value | None = None
    provided: tuple[Value, ...] = ()


class Strides:
    """For a kernel with no loops or calls. Afterwards, `context.read` gives thread 0's value of what has a stride."""

    def __init__(self, context: Context) -> None:
        self._context, code, program = context, context.code, context.program
        self.last = setup(code).threads - 1
        context.number, context.thread = code.value(0), thread_at(code, 0)
        steps = [step for block in program.flow.blocks for step in block.code]
        once = written_once(steps)
        self._known: dict[Reg, Stride] = {}
        for step in filter(_is_plain, steps):
            (out,) = step.writes()
            if out in once and out not in program.maybe_unset and (stride := self._follow(step, out)):
                self._known[out] = stride

    def of(self, operand: Operand, bits: int) -> Stride | None:
        if isinstance(operand, Reg):
            return self._known.get(operand) if operand.bits == bits else None
        if operand == Special("tid.x"):
            return Stride(self._context.code.value(1, f"i{bits}"))
        same = isinstance(operand, Special) and operand.name in _SAME_IN_A_ROW
        return Stride() if same or isinstance(operand, int | Argument | Address) else None

    def _follow(self, step: Instruction, out: Reg) -> Stride | None:
        op = Operation(self._context, step)
        bits = BITS[op.choice(BITS)] if step.op == "cvt" else op.bits
        widths = op.bits, 32 if step.op in ("shl", "shr") else op.bits
        ins = [stride for source in zip(step.ins, widths, strict=False) if (stride := self.of(*source))]
        if len(ins) < len(step.ins) or out.bits != bits:
            return None
        moving = any(each.amount is not None for each in ins)
        stride = self._moved(op, ins, bits) if moving else Stride()
        if step.op == "cvt":
            convert(op)
        else:
            first = op[0] if is_copy(step) else INTEGERS[step.op](op)
            assert isinstance(first, Value)
            self._context.write(out, first)
        return stride

    def _moved(self, op: Operation, ins: list[Stride], bits: int) -> Stride | None:
        """The stride of a result of `bits`, when a source has one."""
        name, provided = op.step.op, [condition for each in ins for condition in each.provided]

        def amount(index: int) -> Value:
            value = ins[index].amount
            if value is None:
                return op.code.value(0, f"i{bits}")
            if value.bits < bits:
                provided.append(self._never_wraps(op[index], value, op.signed))
            return value.resize(bits, signed=True)

        if name in ("mov", "cvta", "cvt"):
            result = amount(0)
        elif name in ("add", "sub"):
            result = amount(0).op(name, amount(1))
        elif name == "neg":
            result = amount(0) * -1
        elif name == "shl" and isinstance(count := op.step.ins[1], int) and 0 <= count < bits:
            result = amount(0) << count
        elif name == "mul" and (ins[0].amount is None or ins[1].amount is None):
            result = amount(0) * op[1] + amount(1) * op[0]
        else:
            return None
        return Stride(result, tuple(dict.fromkeys(provided)))

    def _never_wraps(self, first: Value, amount: Value, signed: bool) -> Value:
        """Whether 32 bits hold the last thread's value. Then they hold all before it, and widening keeps the stride."""
        end = first.resize(64, signed) + amount.resize(64, signed=True) * self.last
        return end.eq(end.resize(32).resize(64, signed))


def _is_plain(step: Instruction) -> bool:
    """Whether it only makes one whole number from others, with no carry, no saturation and nothing to report."""
    arithmetic = step.op in _ARITHMETIC and set(step.mods) <= _WHOLE | {"lo"}
    return (arithmetic or is_copy(step)) and step.type in _WHOLE and len(step.writes()) == 1
