"""Integer, bit and predicate instructions. Each is defined for every input, as on a GPU, and none can trap."""

import operator
from collections.abc import Callable

from rawsim.codegen.context import Lowering, Operation
from rawsim.ir import I1, Value
from rawsim.ptx.syntax import BITS, Reg

CARRY = Reg("carry", 1)
_UNSIGNED_NAMES = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def extreme(name: str, a: Value, b: Value | int, signed: bool = False) -> Value:
    """Emit the "min" or the "max" of two integers."""
    return a.intrinsic(("s" if signed else "u") + name, a.code.value(b, a.item))


def _add(op: Operation, a: Value, b: Value, subtract: bool = False) -> Value:
    """Emit PTX's integer add or subtract of `a` and `b`, with saturation or the carry flag if the instruction asks."""
    if "sat" in op.mods:
        return a.intrinsic("ssub.sat" if subtract else "sadd.sat", b)
    combine, carries_in = operator.sub if subtract else operator.add, op.step.op in ("addc", "subc", "madc")
    if "cc" not in op.mods and not carries_in:
        return combine(a, b)
    total: Value = combine(a.resize(2 * a.bits), b.resize(2 * a.bits))
    if carries_in:
        total = combine(total, op.context.read(CARRY, total.bits))
    if "cc" in op.mods:
        op.context.write(CARRY, total >> a.bits)
    return total.resize(a.bits)


def _multiply(op: Operation) -> Value:
    """Emit PTX's integer `mul` or `mul24`, and return the low half, the high half or the whole of the product."""
    narrow = op.step.op.endswith("24")
    if "lo" in op.mods and not narrow:
        return op[0] * op[1]
    a, b = (op.source(index, 24 if narrow else op.bits).resize(2 * op.bits, op.signed) for index in (0, 1))
    if "wide" in op.mods:
        return a * b
    return ((a * b) >> (0 if "lo" in op.mods else 16 if narrow else op.bits)).resize(op.bits)


def _multiply_add(op: Operation) -> Value:
    """Emit PTX's integer `mad`, `madc` or `mad24`: the product of two operands, plus the third."""
    product = _multiply(op)
    return _add(op, product, op.source(2, product.bits))


def _divide(op: Operation) -> Value:
    """Emit PTX's integer `div` or `rem`. Either gives -1 for a divisor of 0."""
    a, b, remainder = op[0], op[1], op.step.op == "rem"
    zero = b.eq(0)
    negate = b.eq(-1) if op.signed else op.code.value(0, I1)  # the smallest integer over -1 would trap
    divisor = (zero | negate).choose(1, b)
    if (a.count or b.count) and not b.text.isdigit():  # no processor divides vectors of integers
        to_double = "sitofp" if op.signed else "uitofp"
        ratio = a.cast(to_double, "double").op("fdiv", divisor.cast(to_double, "double"))
        quotient = ratio.cast("fptosi" if op.signed else "fptoui", a.item)  # exact for 32 bits
        result = a - quotient * divisor if remainder else quotient
    else:
        result = a.op(("s" if op.signed else "u") + op.step.op, divisor)
    return zero.choose(-1, negate.choose(0 if remainder else op.constant(0) - a, result))


def _extreme(op: Operation) -> Value:
    """Emit PTX's integer `min` or `max`. With `.relu`, a negative result becomes 0."""
    result = extreme(op.step.op, op[0], op[1], op.signed)
    return extreme("max", result, 0, True) if "relu" in op.mods else result


def _shift(op: Operation) -> Value:
    """Emit PTX's `shl` or `shr`. A count of the whole width or more shifts every bit out."""
    count = op.source(1, 32)
    amount = extreme("min", count, op.bits - 1).resize(op.bits)
    if op.step.op == "shr" and op.signed:
        return op[0].op("ashr", amount)
    return (count < op.bits).choose(op[0].op("shl" if op.step.op == "shl" else "lshr", amount), 0)


def _funnel(op: Operation) -> Value:
    """Emit PTX's funnel shift `shf`, which shifts two 32-bit words as one and keeps 32 bits."""
    pair = op[1].resize(64) << 32 | op[0].resize(64)
    count = (extreme("min", op[2], 32) if "clamp" in op.mods else op[2] & 31).resize(64)
    return (pair << count >> 32 if "l" in op.mods else pair >> count).resize(32)


def _field(op: Operation, first: int) -> tuple[Value, Value]:
    """Emit code for a bit field's position and length, from operands `first` and `first + 1`.

    They are wide enough that no shift by them overflows.
    """
    position, length = (extreme("min", op.source(n, 32) & 255, op.bits).resize(128) for n in (first, first + 1))
    return position, length


def _extract(op: Operation) -> Value:
    """Emit PTX's `bfe`, which extracts a bit field, and extends its sign if the type is signed."""
    position, length = _field(op, 1)
    moved = op[0].resize(128, op.signed).op("ashr", position)
    spare = op.code.value(128, "i128") - extreme("max", length, 1)
    return length.eq(0).choose(0, (moved << spare).op("ashr" if op.signed else "lshr", spare)).resize(op.bits)


def _insert(op: Operation) -> Value:
    """Emit PTX's `bfi`, which inserts the low bits of the first operand into a bit field of the second."""
    position, length = _field(op, 2)
    mask = (((op.code.value(1, "i128") << length) - 1) << position).resize(op.bits)
    return op[1] & ~mask | (op[0].resize(128) << position).resize(op.bits) & mask


def _leading_zeros(value: Value) -> Value:
    """Emit a count of an integer's leading zero bits, as 32 bits."""
    return value.intrinsic("ctlz", value.code.value(0, I1)).resize(32)


def _find_bit(op: Operation) -> Value:
    """Emit PTX's `bfind`: the position of the highest bit that is no sign bit, or -1 if there is none."""
    value = op[0] ^ op[0].op("ashr", op.bits - 1) if op.signed else op[0]
    zeros = _leading_zeros(value)
    return value.eq(0).choose(-1, zeros if "shiftamt" in op.mods else zeros ^ (op.bits - 1))


def _permute(op: Operation) -> Value:
    """Emit PTX's `prmt`, which picks four of the eight bytes of two words, as __byte_perm does."""
    if len(op.mods) > 1:
        raise op.unsupported()
    pair, result = op[1].resize(64) << 32 | op[0].resize(64), op.constant(0)
    for index in range(4):
        selector = op[2] >> 4 * index
        byte = (pair >> ((selector & 7) * 8).resize(64)).resize(8)
        result |= (selector & 8).ne(0).choose(byte.op("ashr", 7), byte).resize(32) << 8 * index
    return result


def _lookup(op: Operation) -> Value:
    """Emit PTX's `lop3`: the bitwise function of three operands whose truth table is the fourth."""
    result, inputs = op.constant(0), (op[0], op[1], op[2])
    for row in range(8):
        a, b, c = (value if row >> bit & 1 else ~value for value, bit in zip(inputs, (2, 1, 0), strict=True))
        result |= (op[3] >> row).resize(1).choose(a & b & c, 0)
    return result


def _dot(op: Operation) -> Value:
    """Emit PTX's `dp2a` or `dp4a`: a dot product of packed bytes or halves, added to the third operand."""
    signs = [mod[0] == "s" for mod in op.mods if mod in BITS]
    count, skip, total = int(op.step.op[2]), 2 * ("hi" in op.mods), op[2]
    for index in range(count):
        a = (op[0] >> 32 // count * index).resize(32 // count).resize(32, signs[0])
        total += a * (op[1] >> 8 * (index + skip)).resize(8).resize(32, signs[1])
    return total


def _byte_distances(op: Operation) -> Value:
    """Emit PTX's `vabsdiff4`: the absolute differences of four pairs of bytes, packed or summed."""
    signs = [mod[0] == "s" for mod in op.mods if mod in BITS][1:]
    if "sat" in op.mods:
        raise op.unsupported()
    total = op[2] if "add" in op.mods else op.constant(0)
    for shift in range(0, 32, 8):
        a, b = ((op[index] >> shift).resize(8).resize(32, signs[index]) for index in (0, 1))
        total += (a - b).intrinsic("abs", op.code.value(0, I1)) << (0 if "add" in op.mods else shift)
    return total


def _compare(op: Operation) -> Value:
    """Emit the integer comparison of a PTX `setp` or `set`, and return the condition."""
    name = _UNSIGNED_NAMES.get(op.mods[0], op.mods[0])
    predicate = name if name in ("eq", "ne") else ("s" if op.signed else "u") + name
    return op.context.compare(predicate, op.step.ins[0], op.step.ins[1], op.bits)


def set_predicate(compare: Callable[[Operation], Value]) -> Lowering:
    """Return a function that emits PTX's `setp` or `set`, given `compare`, which emits the comparison."""

    def lower(op: Operation) -> list[Value]:
        """Emit the comparison, combine it with a further predicate if there is one, and return the results."""
        outcome = compare(op)
        results = [outcome, ~outcome] if len(op.step.outs) > 1 else [outcome]
        if logic := op.choice(_LOGIC):
            results = [_LOGIC[logic](result, op.source(2, 1)) for result in results]
        if op.step.op == "setp":
            return results
        return [results[0].choose(0x3F800000 if op.choice(BITS) == "f32" else -1, 0)]

    return lower


def _move(op: Operation) -> Value | list[Value]:
    """Emit PTX's `mov`, which copies a register, splits one into several, or packs several into one."""
    outs, ins = len(op.step.outs), len(op.step.ins)
    if outs > 1:
        return [(op[0] >> op.bits // outs * index).resize(op.bits // outs) for index in range(outs)]
    packed = op.source(0, op.bits // ins).resize(op.bits)
    for index in range(1, ins):
        packed |= op.source(index, op.bits // ins).resize(op.bits) << op.bits // ins * index
    return packed


def convert(op: Operation) -> None:
    """Emit PTX's `cvt` from one integer type to another, and write its result register."""
    target, value = op.choice(BITS), op[0]
    bits, signed = BITS[target], target[0] == "s"
    if "sat" in op.mods:
        low, high = (-1 << bits - 1, (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
        value = extreme("min", extreme("max", value.resize(128, op.signed), low, True), high, True)
    op.context.write(op.step.outs[0], value.resize(bits, op.signed), signed)


ANY_TYPE: dict[str, Lowering] = {
    "mov": _move,
    "cvta": _move,  # every space has its own tags, so there is only one kind of address
    "selp": lambda op: op.source(2, 1).choose(op[0], op[1]),
}
INTEGERS: dict[str, Lowering] = {
    **dict.fromkeys(("add", "addc"), lambda op: _add(op, op[0], op[1])),
    **dict.fromkeys(("sub", "subc"), lambda op: _add(op, op[0], op[1], subtract=True)),
    **dict.fromkeys(("mul", "mul24"), _multiply),
    **dict.fromkeys(("mad", "madc", "mad24"), _multiply_add),
    **dict.fromkeys(("div", "rem"), _divide),
    **dict.fromkeys(("min", "max"), _extreme),
    **dict.fromkeys(("shl", "shr"), _shift),
    **dict.fromkeys(("dp2a", "dp4a"), _dot),
    **dict.fromkeys(("setp", "set"), set_predicate(_compare)),
    **dict.fromkeys(_LOGIC, lambda op: _LOGIC[op.step.op](op[0], op[1])),
    "sad": lambda op: extreme("max", op[0], op[1], op.signed) - extreme("min", op[0], op[1], op.signed) + op[2],
    "vabsdiff4": _byte_distances,
    "abs": lambda op: op[0].intrinsic("abs", op.code.value(0, I1)),
    "neg": lambda op: op.constant(0) - op[0],
    "not": lambda op: ~op[0],
    "cnot": lambda op: op[0].eq(0).resize(op.bits),
    "popc": lambda op: op[0].intrinsic("ctpop"),
    "clz": lambda op: _leading_zeros(op[0]),
    "brev": lambda op: op[0].intrinsic("bitreverse"),
    "bfind": _find_bit,
    "bfe": _extract,
    "bfi": _insert,
    "shf": _funnel,
    "prmt": _permute,
    "lop3": _lookup,
}
