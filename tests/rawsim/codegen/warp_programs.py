"""Seeded random kernels in which lanes part, loop, meet and use memory. Some are planted with hazards."""

import random

import numpy as np

SIZE = 512
BLOCKS = [(32,), (64,), (40,), (1,), (16, 4), (8, 8), (5, 7), (32, 2), (4, 4, 4), (16, 3)]
HEAD = f"""
__device__ __noinline__ int steps(int n, int* r) {{ return n <= 0 ? r[n & 3] : steps(n - 1 - (n & 1), r) * 3 + n; }}
extern "C" __global__ void k(int* out, int* g, const int* in, const unsigned char* bytes, int* sums, int n) {{
__shared__ int s[{SIZE}], tile[16][32];
int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), T = blockDim.x * blockDim.y * blockDim.z;
int i = blockIdx.x * T + t, a = t, b = n, c = in[i], r[4] = {{1, t, 3, n}};
for (int j = t; j < {SIZE}; j += T) s[j] = tile[j / 32][j % 32] = j;
__syncthreads();
"""
OWN = {"s": ["t", "2 * t", "T - 1 - t", "t + n"], "g": ["i", "3 * i", "i + n", f"{SIZE - 1} - i"]}
ANYWHERE = [
    "t",
    "t + 1",
    "n",
    "threadIdx.x",
    "threadIdx.y",
    "threadIdx.x * n + threadIdx.y",
    "t ^ 1",
    "(a & 255)",
    "99 - t",
    "threadIdx.x % 32",
    "(i >> 5) + (i & 31)",
]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.hazards = seed % 2
        self.calls = seed % 7 == 0
        self.counters = []

    def value(self, depth=2):
        pick = self.rng.choice
        if not depth:
            return pick(["a", "b", "c", "t", "n", "3", "(int)threadIdx.x", "(int)threadIdx.y", *self.counters])
        x, y = self.value(depth - 1), self.value(self.rng.randrange(depth))
        forms = [f"({x} {op} {y})" for op in "+-*^&"] + [
            f"max({x}, {y})",
            f"({x} < {y} ? {x} : 7)",
            f"({x} / ({y} | 1))",
        ]
        forms += [f"in[{pick(ANYWHERE)}]", f"bytes[{pick(ANYWHERE)}]", f"r[{x} & 3]", f"(int)((long long){x} * n >> 3)"]
        return pick(forms + [f"steps({x} & 7, r)"] * self.calls)

    def condition(self):
        return self.rng.choice([f"{self.value(1)} & 1", "t < n", "t % 3", "threadIdx.y", "n > 2", "t == 5", "t > 0"])

    def element(self, array):
        if array == "tile":
            return self.rng.choice(["tile[threadIdx.y][threadIdx.x & 31]", "tile[threadIdx.y][n]", "tile[n][t % 32]"])
        return f"{array}[{self.rng.choice(ANYWHERE + ['threadIdx.x - 1'] * self.hazards)}]"

    def barrier(self):
        return self.rng.choice(["", "", "__syncwarp();", "__syncthreads();"]) if self.hazards else "__syncthreads();"

    def together(self):
        """Return statements that all threads of the block must come to."""
        pick, v = self.rng.choice, self.rng.choice("abc")
        array = pick(["s", "g"] if self.hazards else ["s"])
        write = f"if ({self.condition()}) {array}[{pick(OWN[array])}] = {self.value()};"
        return pick(
            [
                f"{write}\n{self.barrier()}\n{v} += {self.element(array)};\n{self.barrier()}",
                f"{v} += {self.element(array)};\n{v} += {self.element(array)};\n"
                f"{self.barrier()}\n{write}\n__syncthreads();",
                f"{v} += {self.element('tile')};",
                f"{v} += __shfl_up_sync(~0u, {self.value(1)}, {pick(['1', 'n', 't & 3'])}, {pick([8, 32])});",
                f"{v} += __shfl_down_sync(~0u, {self.value(1)}, {pick(['1', 'n'])}, {pick([8, 32])});",
                f"{{ unsigned m = __ballot_sync(~0u, t & 16); if (t & 16) {v} += __shfl_xor_sync(m, {v}, 3); }}",
                f"{v} ^= __ballot_sync(~0u, {self.condition()});",
                f"{v} += __shfl_sync(0xff << (t & 24), {v}, 0, 8);",
                f"{v} += __reduce_max_sync(~0u, {self.value(1)});",
                f"{v} += __syncthreads_count({self.condition()});",
            ]
        )

    def statement(self, depth, converged):
        rng, v = self.rng, self.rng.choice("abc")
        kind = rng.choice(
            ["set", "set", "memory", "together", "together", *(["if", "if", "loop", "loop"] * bool(depth))]
        )
        if kind == "together" and (converged or (self.hazards and rng.random() < 0.1)):
            return self.together()
        if kind == "memory":
            return rng.choice(
                [
                    f"r[{self.value(1)} & 3] = {v};",
                    f"r[n & 3] += {v};",
                    f"out[i] += {v};",
                    f"atomicAdd(sums + ({self.value(1)} & 7), {v});",
                ]
            )
        if kind == "if":
            sides = (self.statements(depth - 1, False) for _ in range(2))
            return "if ({}) {{\n{}\n}} else {{\n{}\n}}".format(self.condition(), *sides)
        if kind == "loop":
            counter, even = f"k{depth}", rng.random() < 0.5
            limit = "n" if even else f"({self.value(1)} & 3)"
            self.counters.append(counter)
            leave = "" if even else f"if ({self.condition()}) {rng.choice(['break', 'continue'])};\n"
            body = self.statements(depth - 1, converged and even) + "\n" + leave + self.statement(0, False)
            self.counters.pop()
            return f"for (int {counter} = 0, end = {limit}; {counter} < end; {counter}++) {{\n{body}\n}}"
        return f"{v} = {self.value()};"

    def statements(self, depth, converged):
        return "\n".join(self.statement(depth, converged) for _ in range(self.rng.randint(1, 2 + depth)))


def program(seed):
    """Return a kernel's source, and its block."""
    writer = Writer(seed)
    leave = writer.rng.choice(["", "", "if (t >= T - 3 && t > 0) return;"])
    parts = writer.statements(2, True), leave, writer.statements(2, True)
    return HEAD + "\n".join(parts) + "\nout[i] += a + b * 3 + c * 5 + r[0] + r[1] + r[2] + r[3];\n}", writer.rng.choice(
        BLOCKS
    )


def arguments(cp):
    """Return new arguments for a launch of any of these kernels."""
    rng = np.random.default_rng(0)
    inputs = rng.integers(-99, 99, SIZE, np.int32), rng.integers(0, 256, SIZE, np.uint8)
    out, g, sums = cp.zeros(SIZE, cp.int32), cp.arange(SIZE, dtype=cp.int32), cp.zeros(8, cp.int32)
    return out, g, *map(cp.asarray, inputs), sums, 3


def arrays_left(cp, code, block):
    """Return the arrays that a launch leaves."""
    out, g, _, _, sums, _ = given = arguments(cp)
    cp.RawKernel(code, "k")((2,), block, given)
    return [each.get().tolist() for each in (out, g, sums)]


def outcome(cp, code, block):
    """Return the arrays that a launch leaves on the simulator, and its findings."""
    with cp.findings() as found:
        return arrays_left(cp, code, block), found
