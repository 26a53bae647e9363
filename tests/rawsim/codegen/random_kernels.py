"""Seeded random functions in the C++ that CUDA and gcc share, free of undefined behaviour.

Signed arithmetic is done on narrowed operands, so that it cannot overflow. Every float passes through `tame`, which
keeps it clear of infinities and of the subnormals that a GPU flushes to zero.
"""

from random import Random

import numpy as np

INTEGERS = ("signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long", "u64", "bool")
FLOATS = ("float", "double")
INPUTS, OUTPUTS = 6, 12
EDGES = (0, 1, 2, 7, 31, 32, 127, 128, 255, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1)

PRELUDE = """
typedef unsigned long long u64;
template <class T> DEVICE T tame(T x) { T size = x < 0 ? -x : x; return size > T(1e-9) && size < T(1e9) ? x : T(1.5); }
template <class T> DEVICE T divisor(T x) { return x == 0 || x == T(-1) ? T(3) : x; }
DEVICE u64 bits(double x) { union { double real; u64 whole; } both; both.real = x; return both.whole; }
"""


class Writer:
    def __init__(self, seed):
        self.random, self.variables, self.loops, self.helper = Random(seed), {}, 0, None

    def pick(self, *options):
        return self.random.choice(options)

    def value(self, type, depth=3):
        """An expression of any type, converted to `type`."""
        source = self.pick(type, type, *INTEGERS[4:8], self.pick(*INTEGERS), self.pick(*FLOATS))
        text = self.leaf(source) if depth <= 0 else (self.real if source in FLOATS else self.whole)(source, depth - 1)
        if type in FLOATS:
            return f"tame(({type})({text}))"
        return f"({type})({'(long long)' * (source in FLOATS)}({text}))"

    def leaf(self, type):
        if self.random.random() < 0.8:
            name = self.pick(*self.variables)
            return f"tame(({type}){name})" if type in FLOATS else f"({type})(long long){name}"
        if type in FLOATS:
            return f"({type}){self.random.uniform(-99, 99):.4f}"
        return f"({type}){self.pick(*EDGES, self.random.getrandbits(64))}ull"

    def whole(self, type, depth):
        wide = "long long" if type == "long long" else "u64" if type == "u64" else self.pick("int", "unsigned")
        size, narrow = (64, "int") if wide in ("long long", "u64") else (32, "short")
        small = narrow if wide in ("int", "long long") else wide

        def a(of=wide):
            return self.value(of, depth)

        return self.pick(
            lambda: f"({wide}){a(small)} {self.pick('+', '-', '*')} ({wide}){a(small)}",
            lambda: f"{a()} {self.pick('&', '|', '^')} {a()}",
            lambda: f"{a()} {self.pick('/', '%')} divisor({a()})",
            lambda: f"{a()} >> ({a('unsigned')} % {size})",
            lambda: f"{a('u64' if size == 64 else 'unsigned')} << ({a('unsigned')} % {size})",
            lambda: self.condition(depth),
            lambda: f"{self.condition(depth)} ? {a()} : {a()}",
            lambda: f"{self.pick('min', 'max')}({a()}, {a()})",
            lambda: self.pick(f"~{a()}", f"-({wide}){a(small)}", f"abs((int){a('short')})"),
            lambda: f"table[{a('unsigned')} % 5]" if self.helper else a(),
            lambda: f"{self.helper}({a('int')}, {a('float')})" if self.helper else a(),
        )()

    def real(self, type, depth):
        f = "f" * (type == "float")

        def a():
            return self.value(type, depth)

        text = self.pick(
            *[lambda: f"{a()} {self.pick('+', '-', '*', '/')} {a()}"] * 3,
            lambda: f"{self.pick('floor', 'ceil', 'trunc', 'rint', 'fabs')}{f}({a()})",
            lambda: f"sqrt{f}(fabs{f}({a()}))",
            lambda: f"{self.pick('fmin', 'fmax', 'copysign')}{f}({a()}, {a()})",
            lambda: f"fma{f}({a()}, {a()}, {a()})",
            lambda: f"{self.condition(depth)} ? -{a()} : {a()}",
        )()
        return f"tame(({type})({text}))"

    def condition(self, depth):
        if depth > 0 and self.random.random() < 0.3:
            return f"({self.pick('', '!')}{self.condition(depth - 1)} {self.pick('&&', '||')} {self.condition(0)})"
        type = self.pick(*INTEGERS, *FLOATS)
        return f"({self.value(type, depth)} {self.pick('<', '<=', '>', '>=', '==', '!=')} {self.value(type, depth)})"

    def statements(self, depth, looping=False):
        return "\n".join(self.statement(depth, looping) for _ in range(self.random.randint(1, 3)))

    def statement(self, depth, looping):
        kind = self.pick("set", "set", "store", *["leave"] * looping, *["if", "for", "do", "switch"] * (depth > 0))
        if kind == "set":
            name = self.pick(*self.variables)
            return f"{name} = {self.value(self.variables[name], 2)};"
        if kind == "store":
            return f"table[{self.value('unsigned', 1)} % 5] ^= {self.value('int', 2)};"
        if kind == "leave":
            return f"if {self.condition(0)} {self.pick('break', 'continue')};"
        first, second = (self.statements(depth - 1, looping or kind in ("for", "do")) for _ in range(2))
        self.loops += 1
        i = f"i{self.loops}"
        return {
            "if": f"if {self.condition(1)} {{\n{first}\n}} else {{\n{second}\n}}",
            "for": f"for (int {i} = {self.value('unsigned', 0)} % 6; {i} > 0; {i}--) {{\n{first}\n}}",
            "do": f"{{ int {i} = 0; do {{\n{first}\n}} while (++{i} < 4 && {self.condition(0)}); }}",
            "switch": f"switch ({self.value('int', 1)} & 3) {{\ncase 0: {first}\ncase 2: break;\ndefault: {second}\n}}",
        }[kind]


def function(seed):
    """`void f<seed>(const u64* in, u64* out)`, which takes INPUTS words and gives OUTPUTS, and its helper."""
    writer = Writer(seed)
    writer.variables = {"p": "int", "q": "float"}
    helper = f"DEVICE int g{seed}(int p, float q) {{ return {writer.value('int', 2)}; }}"
    types = [writer.pick(*INTEGERS), writer.pick(*INTEGERS), "int", "u64", "float", "double"]
    writer.variables, writer.helper = {f"v{k}": type for k, type in enumerate(types)}, f"g{seed}"
    lines = [
        f"{type} v{k} = " + (f"tame(({type})(int)in[{k}] / 1000);" if type in FLOATS else f"({type})in[{k}];")
        for k, type in enumerate(types)
    ]
    lines += ["int table[5] = {1, -2, 3, -4, v2};", *(writer.statements(2) for _ in range(2))]
    lines += [f"out[{k}] = {'bits' * (type in FLOATS)}(v{k});" for k, type in enumerate(types)]
    lines += [f"for (int k = 0; k < 5; k++) out[6 + k] = table[k];\nout[11] = {writer.value('u64')};"]
    return f"{helper}\nDEVICE void f{seed}(const u64* in, u64* out) {{\n" + "\n".join(lines) + "\n}\n"


def inputs(seed, threads):
    """A row of words for each thread. Half of the rows have edge values."""
    random = np.random.default_rng(seed)
    words = random.integers(0, 2**64, (threads, INPUTS), np.uint64)
    words[: threads // 2] = random.choice(np.array(EDGES, np.uint64), (threads // 2, INPUTS))
    return words
