"""Integers that follow a pattern across the lanes of a warp, and arithmetic on them.

A warp is some rows of lanes: in a block that is 16 wide, two rows of 16. `threadIdx.y * n + threadIdx.x` is then

    base + 1 * column + n * row

and three numbers stand for all 32. The same functions serve the analysis, where a number is an int or Unknown, and
the lowering, where it is an int or a Value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from rawsim.ir import Value
from rawsim.layout import WARP
from rawsim.ptx.syntax import BITS, Instruction, Operand

MOST_TERMS = 3
_WHOLE = {f"{kind}{bits}" for kind in "bsu" for bits in (32, 64)}
_SPLITTING = {"rem.u32", "div.u32", "and.b32", "shr.u32", "shr.s32"}  # a signed division rounds lanes apart below 0


class Unknown:
    """A number that all lanes share, and that is not known until the kernel runs."""


ANY, ALIGNED = Unknown(), Unknown()  # the second is a multiple of 32
Number = int | Value | Unknown


class Affine(NamedTuple):
    """32 bits: `base + x * column + y * row`, which may wrap round."""

    base: Number
    x: Number
    y: Number


class Term(NamedTuple):
    """`scale * (long long)index`, or with an unsigned index."""

    scale: Number
    of: Affine
    signed: bool


class Wide(NamedTuple):
    """64 bits: `base` plus the terms. Each index stays in 32 bits, so this is exact even where one wraps round."""

    base: Number
    terms: tuple[Term, ...]


Form = Number | Affine | Wide
Source = Callable[[Operand, int], Form | None]  # gives the form of an operand that is read at some width, if it has one


def wrapped(number: int, bits: int) -> int:
    """Return the low `bits` bits of an integer as a two's-complement number."""
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _is_aligned(number: Number) -> bool:
    """Return True if the analysis knows that a number is a multiple of 32."""
    return number is ALIGNED or (isinstance(number, int) and not number % WARP)


def _unknown(aligned: bool) -> Unknown:
    """Return ALIGNED if `aligned`, and otherwise ANY."""
    return ALIGNED if aligned else ANY


def plus(a: Number, b: Number, bits: int) -> Number:
    """Add two values that all lanes share. Constants are folded, ANY gives ANY, and a Value emits an add."""
    if isinstance(a, int):
        if isinstance(b, int):
            return wrapped(a + b, bits)
        a, b = b, a
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return _unknown(_is_aligned(a) and _is_aligned(b))
    return a if b == 0 else a + b


def times(a: Number, b: Number, bits: int) -> Number:
    """Multiply two values that all lanes share. Constants are folded, ANY gives ANY, and a Value emits a mul."""
    if a == 0 or b == 0:
        return 0
    if isinstance(a, int):
        if isinstance(b, int):
            return wrapped(a * b, bits)
        a, b = b, a
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return _unknown(_is_aligned(a) or _is_aligned(b))
    return a if b == 1 else a * b


def resized(number: Number, bits: int, signed: bool = True) -> Number:
    """Truncate a value that all lanes share from 64 bits to 32, or extend it from 32 to 64."""
    if isinstance(number, int):
        return wrapped(number, 32) if signed or bits == 32 else number % (1 << 32)
    return number.resize(bits, signed) if isinstance(number, Value) else number


def _affine(base: Number, x: Number, y: Number) -> Form:
    """Return the lane pattern `base + x * column + y * row`, or just `base` if both strides are 0."""
    return base if x == 0 and y == 0 else Affine(base, x, y)


def add(a: Form, b: Form, bits: int) -> Form | None:
    """Add two affine functions of the lane's index. Return None if the sum has more than MOST_TERMS terms."""
    if isinstance(a, Affine) or isinstance(b, Affine):
        left, right = (each if isinstance(each, Affine) else (each, 0, 0) for each in (a, b))
        return _affine(*(plus(one, other, 32) for one, other in zip(left, right, strict=True)))  # type: ignore[arg-type]
    first, second = (each if isinstance(each, Wide) else Wide(each, ()) for each in (a, b))
    base, terms = plus(first.base, second.base, bits), first.terms + second.terms
    if len(terms) > MOST_TERMS:
        return None
    return Wide(base, terms) if terms else base


def multiply(a: Form, b: Form, bits: int) -> Form | None:
    """Multiply two affine functions of the lane's index. Return None unless one is the same in all lanes."""
    if isinstance(b, Affine | Wide):
        a, b = b, a
    if isinstance(b, Affine | Wide):
        return None
    if isinstance(a, Affine):
        return _affine(*(times(part, b, 32) for part in a))
    if isinstance(a, Wide):
        return Wide(times(a.base, b, 64), tuple(term._replace(scale=times(term.scale, b, 64)) for term in a.terms))
    return times(a, b, bits)


def convert(form: Form, bits: int, signed: bool) -> Form | None:
    """Truncate an affine function of the lane's index from 64 bits to 32, or extend it from 32 to 64."""
    if isinstance(form, Affine):
        return Wide(0, (Term(1, form, signed),))
    if not isinstance(form, Wide):
        return resized(form, bits, signed)
    total: Any = resized(form.base, 32)
    for term in form.terms:
        total = add(total, multiply(term.of, resized(term.scale, 32), 32), 32)  # type: ignore[arg-type]
    return total


def stride(address: Wide, axis: str) -> Number:
    """Return the bytes between neighbouring lanes' addresses along threadIdx's `axis`, which is "x" or "y"."""
    total: Number = 0
    for term in address.terms:
        total = plus(total, times(term.scale, resized(getattr(term.of, axis), 64), 64), 64)
    return total


def follow(step: Instruction, source: Source) -> Form | None:
    """Return an integer instruction's result as an affine function of the lane's index, or None if it is not one.

    `source` gives each operand as such a function.
    """
    name, bits, signed = step.op, BITS[step.type], step.type[0] == "s"
    if f"{name}.{'.'.join(step.mods)}" in _SPLITTING and step.writes()[0].bits == 32:
        return _split(name, signed, source(step.ins[0], 32), source(step.ins[1], 32))
    if name not in _RULES or not set(step.mods) <= _WHOLE | {"lo", "wide"} or len(step.writes()) != 1:
        return None
    result_bits = BITS[step.mods[0]] if name == "cvt" else 2 * bits if "wide" in step.mods else bits
    if step.writes()[0].bits != result_bits:
        return None
    widths = bits, 32 if name == "shl" else bits, result_bits
    forms: list[Any] = [source(*each) for each in zip(step.ins, widths, strict=False)]
    if bits != result_bits and all(form is not None for form in forms):
        forms[:2] = [convert(form, result_bits, signed) for form in forms[:2]]
    return None if any(form is None for form in forms) else _RULES[name](*forms, result_bits)


def _split(name: str, signed: bool, number: Form | None, by: Form | None) -> Form | None:
    """Return the warp's part or the lane's part of a thread's number, as in `t / 32` and `t % 32`, or None.

    The first lane's number must be a multiple of 32, so that the lanes differ only in their low five bits. Where that
    number is a Value, the analysis has shown it to be one.
    """
    if not (isinstance(number, Affine) and (number.x, number.y) == (1, 0) and isinstance(by, int)):
        return None
    base = number.base
    if not (isinstance(base, Value) or base is ALIGNED):
        return None
    keeps_lane = (name == "rem" and by > 0 and by % WARP == 0) or (name == "and" and by % WARP == WARP - 1)
    drops_lane = {"div": by > 0 and by % WARP == 0, "and": by % WARP == 0, "shr": 5 <= by < 32}.get(name)
    if not (keeps_lane or drops_lane):
        return None
    if isinstance(base, Value):
        base = base.op({"rem": "urem", "div": "udiv", "and": "and", "shr": "ashr" if signed else "lshr"}[name], by)
    else:
        base = _unknown(name in ("rem", "and"))
    return Affine(base, 1, 0) if keeps_lane else base


def _multiply_add(a: Form, b: Form, c: Form, bits: int) -> Form | None:
    """Return `a * b + c` for affine functions of the lane's index, or None if the result is not affine."""
    product = multiply(a, b, bits)
    return None if product is None else add(product, c, bits)


def _shift(a: Form, count: Form, bits: int) -> Form | None:
    """Return `a << count` for an affine function of the lane's index, or None unless `count` is a constant in range."""
    return multiply(a, 1 << count, bits) if isinstance(count, int) and 0 <= count < bits else None


_RULES: dict[str, Callable[..., Form | None]] = {
    "add": add,
    "sub": lambda a, b, bits: _multiply_add(b, -1, a, bits),
    "neg": lambda a, bits: multiply(a, -1, bits),
    "mul": multiply,
    "mad": _multiply_add,
    "shl": _shift,
    "cvt": lambda a, bits: a,
}


def parts(form: Form, bits: int) -> list[tuple[Number, int]]:
    """Return the coefficients of an affine function of the lane's index, each with its width in bits."""
    if isinstance(form, Affine):
        return [(part, 32) for part in form]
    if isinstance(form, Wide):
        return [(form.base, 64), *(part for term in form.terms for part in [(term.scale, 64), *parts(term.of, 32)])]
    return [(form, bits)]


def with_parts(form: Form, numbers: list[Number]) -> Form:
    """Return an affine function with the structure of `form` and these coefficients, in the order of `parts`."""
    if isinstance(form, Affine):
        return Affine(*numbers)
    if isinstance(form, Wide):
        starts = range(1, len(numbers), 4)
        terms = zip(starts, form.terms, strict=True)
        return Wide(numbers[0], tuple(Term(numbers[n], Affine(*numbers[n + 1 : n + 4]), t.signed) for n, t in terms))
    return numbers[0]


def laid_out_like(form: Form, other: Form) -> Form:
    """Give a value that all lanes share the structure of the affine function `other`, with strides of 0.

    Return any other form as it is.
    """
    if isinstance(form, Affine | Wide) or not isinstance(other, Affine | Wide):
        return form
    if isinstance(other, Affine):
        return Affine(form, 0, 0)
    return Wide(form, tuple(term._replace(scale=0) for term in other.terms))


def join(a: Form | None, b: Form | None) -> Form | None:
    """Merge the affine patterns of two assignments to one register: coefficients that differ become Unknown.

    None stands for a value with no pattern across the lanes, and is the result if the two cannot be merged.
    """
    if a is None or b is None:
        return None
    if a == b:
        return a
    a, b = laid_out_like(a, b), laid_out_like(b, a)
    if isinstance(a, Wide) and isinstance(b, Wide) and [t.signed for t in a.terms] != [t.signed for t in b.terms]:
        return None
    pairs = zip(parts(a, 0), parts(b, 0), strict=True)
    return with_parts(
        a,
        [one if one == other else _unknown(_is_aligned(one) and _is_aligned(other)) for (one, _), (other, _) in pairs],
    )
