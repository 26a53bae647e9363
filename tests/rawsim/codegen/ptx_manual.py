"""What the PTX manual says that each computing instruction gives, in Python's exact numbers.

An instruction is spelt as in PTX, such as "mul.hi.s32". Operands and results are bit patterns.
"""

import math
import operator
import re
from fractions import Fraction

import numpy as np

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
COMPARE = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
WHOLE = {"rni": round, "rzi": math.trunc, "rmi": math.floor, "rpi": math.ceil}
ROUND = {mode[:2]: function for mode, function in WHOLE.items()}


def size(type):
    return 1 if type == "pred" else int(type[1:])


def number(word, type, flush=False):
    word %= 1 << size(type)
    if type in FLOATS:
        value = float(np.array(word, f"u{size(type) // 8}").view(FLOATS[type]))
        return math.copysign(0, value) if flush and type == "f32" and abs(value) < 2.0**-126 else value
    return word - (word >> size(type) - 1 << size(type)) * (type[0] == "s")


def pattern(value, type):
    if type in FLOATS:
        return int(np.array(value, FLOATS[type]).view(f"u{size(type) // 8}"))
    return int(value) % (1 << size(type))


def rounded(exact, type, mode):
    """The float of `type` that a nonzero Fraction rounds to."""
    info = np.finfo(FLOATS[type])
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = abs(ROUND[mode](exact / step) * step)
    if result > Fraction(float(info.max)):
        result = math.inf if mode in ("rn", "rp" if exact > 0 else "rm") else info.max
    return float(result) if exact > 0 else -float(result)


def _field(a, position, length, bits, signed):
    position, length = position & 255, length & 255
    top = a >> min(position + length - 1, bits - 1) & 1 if signed and length else 0
    return sum((a >> position + k & 1 if k < length and position + k < bits else top) << k for k in range(bits))


def _permute(a, b, c):
    pair, selectors = (b << 32 | a).to_bytes(8, "little"), (c >> 4 * k for k in range(4))
    return int.from_bytes(bytes(255 * (pair[s & 7] >> 7) if s & 8 else pair[s & 7] for s in selectors), "little")


class Instruction:
    """`takes` and `gives` are the operands' types. Calling it gives the result's value, or None where any will do."""

    def __init__(self, spelling):
        self.op, *self.mods = spelling.split(".")
        self.types = [mod for mod in self.mods if re.fullmatch(r"[busf]\d+|pred", mod)]
        t = self.type = self.types[-1]
        wide = f"{t[0]}{2 * size(t)}" if "wide" in self.mods else t
        self.approximate = "approx" in self.mods
        self.gives = {"setp": "pred", "cvt": self.types[0], "popc": "u32", "clz": "u32"}.get(self.op, wide)
        unary = "abs neg not mov popc clz brev bfind cvt rcp sqrt rsqrt sin cos ex2 lg2"
        self.takes = {
            **dict.fromkeys(unary.split(), (t,)),
            **dict.fromkeys(("mad", "fma", "sad", "prmt", "shf", "dp4a", "vabsdiff4"), (t, t, wide)),
            **dict.fromkeys(("shl", "shr"), (t, "u32")),
            "bfe": (t, "u32", "u32"),
            "selp": (t, t, "pred"),
        }.get(self.op, (t, t))

    def choice(self, options, default=None):
        return next((mod for mod in self.mods if mod in options), default)

    def __call__(self, *words):
        values = [number(word, type, "ftz" in self.mods) for word, type in zip(words, self.takes, strict=True)]
        if self.op in ("mov", "selp"):
            return values[0 if self.op == "mov" or values[2] else 1]
        if self.op == "setp":
            if self.mods[0] in ("nan", "num"):
                return int(any(map(math.isnan, values)) == (self.mods[0] == "nan"))
            if any(map(math.isnan, values)):
                return int(self.mods[0].endswith("u"))
            return int(COMPARE[self.mods[0][:2]](*values))
        result = (self._convert if self.op == "cvt" else self._float if self.type in FLOATS else self._integer)(*values)
        if result is not None and "sat" in self.mods:
            result = 0.0 if math.isnan(result) or result <= 0 else min(result, 1)
        return result if result is None else number(pattern(result, self.gives), self.gives, "ftz" in self.mods)

    def _integer(self, a, b=None, c=None):
        bits, signed = size(self.type), self.type[0] == "s"

        def product():
            if self.op == "mul24":
                return math.prod(number(x, f"{self.type[0]}24") for x in (a, b)) >> 16 * ("hi" in self.mods)
            return a * b >> bits * ("hi" in self.mods)

        def quotient():
            return math.trunc(Fraction(a, b))

        def lanes():
            return [[number(x >> 8 * k, self.type[0] + "8") for x in (a, b)] for k in range(4)]

        def funnel():
            count = min(c, 32) if "clamp" in self.mods else c & 31
            return (b << 32 | a) << count >> 32 if "l" in self.mods else (b << 32 | a) >> count

        return {
            "add": lambda: a + b, "sub": lambda: a - b, "mul": product, "mul24": product, "mad": lambda: product() + c,
            "div": lambda: quotient() if b else None, "rem": lambda: a - b * quotient() if b else None,
            "min": lambda: min(a, b), "max": lambda: max(a, b), "abs": lambda: abs(a), "neg": lambda: -a,
            "and": lambda: a & b, "or": lambda: a | b, "xor": lambda: a ^ b, "not": lambda: ~a,
            "shl": lambda: a << min(b, bits), "shr": lambda: a >> min(b, bits), "shf": funnel,
            "popc": lambda: a.bit_count(), "clz": lambda: bits - a.bit_length(), "sad": lambda: abs(a - b) + c,
            "brev": lambda: int(f"{a:0{bits}b}"[::-1], 2), "prmt": lambda: _permute(a, b, c),
            "bfind": lambda: bits - a.bit_length() if a and "shiftamt" in self.mods else a.bit_length() - 1,
            "bfe": lambda: _field(a, b, c, bits, signed),
            "dp4a": lambda: c + sum(x * y for x, y in lanes()),
            "vabsdiff4": lambda: c + sum(abs(x - y) for x, y in lanes()),
        }[self.op]()  # fmt: skip

    def _float(self, *values):
        if self.op in ("min", "max"):
            numbers = [value for value in values if not math.isnan(value)] or [math.nan]
            return (min if self.op == "min" else max)(numbers, key=lambda x: (x, math.copysign(1, x)))
        exactly = {
            "add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv,
            "fma": lambda a, b, c: a * b + c, "rcp": lambda a: 1 / a,
        }  # fmt: skip
        plainly = {
            "neg": np.negative, "abs": np.abs, "copysign": lambda a, b: np.copysign(b, a), "sqrt": np.sqrt,
            "rsqrt": lambda a: 1 / np.sqrt(a), "sin": np.sin, "cos": np.cos, "ex2": np.exp2, "lg2": np.log2,
        }  # fmt: skip
        if self.op == "fma" and math.isinf(values[2]) and all(map(math.isfinite, values[:2])):
            return values[2]
        if self.op == "sqrt" and 0 < values[0] < math.inf:
            root = Fraction(math.isqrt(int(Fraction(values[0]) * 4**999)), 2**999)
            return rounded(root, self.type, self.choice(ROUND, "rn"))
        plain = float((exactly | plainly)[self.op](*map(np.float64, values)))
        divides_by_zero = self.op in ("div", "rcp") and not values[-1]
        if self.op in plainly or divides_by_zero or not all(map(math.isfinite, values)):
            return plain
        mode = self.choice(ROUND, "rn")
        if exact := exactly[self.op](*map(Fraction, values)):
            return rounded(exact, self.type, mode)
        if mode == "rm" and self.op in ("add", "sub", "fma"):  # a sum of zero is -0, unless both terms are +0
            flipped = [-value for value in values] if self.op != "fma" else [-values[0], values[1], -values[2]]
            return -exactly[self.op](*flipped)
        return plain

    def _convert(self, a):
        if self.type in FLOATS and (mode := self.choice(WHOLE)) and math.isfinite(a):
            a = math.copysign(WHOLE[mode](a), a)
        if self.gives in FLOATS:
            return rounded(Fraction(a), self.gives, self.choice(ROUND, "rn")) if a and math.isfinite(a) else a
        if self.type not in FLOATS:
            return a
        bits = size(self.gives)
        if math.isnan(a):
            return 1 << bits - 1 if 64 in (bits, size(self.type)) else 0
        low = -(1 << bits - 1) if self.gives[0] == "s" else 0
        return min(max(a, low), low + (1 << bits) - 1)
