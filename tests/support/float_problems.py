"""Kernels that do the same floating-point work in right and wrong ways."""

from dataclasses import dataclass, field

import numpy as np

import rawsim as cp
from wavegrade.exercise import Launch, blank

F = np.float32
PRELUDE = """
__device__ float h(float x) { return __uint_as_float((__float_as_uint(x) + 0x1000) & 0xffffe000); }  // half
#define PAIRWISE(T, n, addend) T stack[24]; int top = 0; for (int k = 0; k < (n); k++) \\
    { T v = addend; for (int c = k; c & 1; c >>= 1) v += stack[--top]; stack[top++] = v; } \\
    while (top) s += stack[--top];
"""


def sums(addend, n="n", real="float"):
    """Right and wrong ways to leave in `s` the sum of `addend` for k from 0 to n."""
    up, start = f"for (int k = 0; k < {n}; k++)", f"{real} s = 0;"
    right = {
        "forward": f"{start} {up} s += {addend};",
        "reversed": f"{start} for (int k = {n} - 1; k >= 0; k--) s += {addend};",
        "double": f"double s = 0; {up} s += (double){addend};",
        "pairwise": f"{start} PAIRWISE({real}, {n}, {addend})",
        "tiles": f"{start} for (int t = 0; t < {n}; t += 16) {{ {real} p = 0; "
        f"for (int k = t; k < min(t + 16, {n}); k++) p += {addend}; s += p; }}",
        "strided": f"{start} for (int t = 0; t < 2; t++) for (int k = t; k < {n}; k += 2) s += {addend};",
    }
    narrow = "h" if real == "float" else "(float)"
    wrong = {
        "dropped": f"{start} for (int k = 0; k < {n} - 1; k++) s += {addend};",
        "narrow": f"{start} {up} s = {narrow}(s + {addend});",
        "narrow addends": f"{start} {up} s += {narrow}({addend});",
    }
    return right, wrong


@dataclass
class Problem:
    """A kernel for each way of doing the work: `frame` with that way at its @. The first right way is the solution."""

    parameters: str
    frame: str
    inputs: object
    sizes: list
    right: dict
    wrong: dict
    more_right: dict = field(default_factory=dict)
    more_wrong: dict = field(default_factory=dict)

    def kernel(self, way):
        body = self.frame.replace("@", (self.right | self.wrong | self.more_right | self.more_wrong)[way])
        start = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
        return cp.RawKernel(f'{PRELUDE}extern "C" __global__ void k({self.parameters}) {{ {start} {body} }}', "k")


def each_of(count, dtype=F, **arguments):
    return Launch(-(-count // 32), 32, **arguments, out=blank(count, dtype), count=count)


def normal(rng, *shape):
    return rng.standard_normal(shape).astype(F)
