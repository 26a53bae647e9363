"""16-bit floats to and from doubles. LLVM would call a library for this on most processors, and none is linked."""

from rawsim.ir import Value

_INFINITY, _NAN = 0x7C00, 0x7FFF
_TO_WHOLE = {"rn": "rint", "rz": "trunc", "rm": "floor", "rp": "ceil"}


def _times_power_of_2(value: Value, exponent: Value) -> Value:
    """Emit `value * 2 ** exponent` for a double and an integer."""
    return value.op("fmul", ((exponent + 1023) << 52).cast("bitcast", "double"))


def widen(half: Value) -> Value:
    """Emit the conversion of a 16-bit float's bits to a double."""
    bits = half.resize(64)
    exponent, fraction = bits >> 10 & 31, bits & 0x3FF
    whole = exponent.eq(0).choose(fraction, fraction + 0x400).cast("sitofp", "double")
    finite = _times_power_of_2(whole, exponent.eq(0).choose(1, exponent) - 25).cast("bitcast", "i64")
    size = exponent.eq(31).choose(fraction << 42 | 0x7FF << 52, finite)
    return (size | bits >> 15 << 63).cast("bitcast", "double")


def _whole(steps: Value) -> Value:
    """Emit the conversion of a whole double from 0 to 2 ** 52 to an integer. Any other gives some number."""
    return steps.op("fadd", Value(steps.code, "double", f"{2.0**52}")).cast("bitcast", "i64") % (1 << 52)


def narrow(double: Value, mode: str) -> Value:
    """Emit the conversion of a double to a 16-bit float's bits, in the PTX rounding mode `mode`.

    It is scaled so that halves are 1 apart, and then made whole.
    """
    code, bits = double.code, double.cast("bitcast", "i64")
    negative, size = (bits >> 63).ne(0), bits & (1 << 63) - 1
    exponent = (size >> 52).intrinsic("umax", code.value(1023 - 14)) - 1023
    steps = _times_power_of_2(double, code.value(10) - exponent).intrinsic(_TO_WHOLE[mode]).intrinsic("fabs")
    result = ((exponent + 14) << 10) + _whole(steps)
    outwards = {"rm": negative, "rp": ~negative}.get(mode, code.value(mode == "rn", "i1"))
    result = (result < _INFINITY).choose(result, outwards.choose(_INFINITY, _INFINITY - 1))
    result = size.eq(0x7FF << 52).choose(_INFINITY, result) | negative.resize(64) << 15
    return (size > 0x7FF << 52).choose(_NAN, result).resize(16)
