"""Bounds that are checked once for a block give the results and the reports of a check at every access."""

import random

import pytest

import rawsim as cp
from rawsim.checkers.hooks import Build
from rawsim.codegen.context import Context
from rawsim.codegen.strides import Strides
from rawsim.settings import optimised

SIZE = 200
WITH_A_STRIDE = [
    "x[(a + t * b) + c]",
    "x[(unsigned)(a + t * b) + c]",
    "x[a + t * w]",
    "*(int*)((char*)x + a + t * b)",
    "x[max(a, 2) * 3 - (-t << 1) * b]",
    "x[(int)(c + t * w) + threadIdx.y]",
    "x[(long long)(a - t) * b + c]",
    "(x + a)[2]",
]
WITHOUT = [
    "x[a + t * (t - b)]",
    "x[a + (b << t % 8)]",
    "x[a + (t ^ b)]",
    "x[t == 1 ? a : t]",
    "x[x[t] * b + a]",
    "x[__mulhi(t, b) + a]",
]


def reading(element):
    code = f"""
    extern "C" __global__ void k(int* out, const int* x, int a, int b, long long c, long long w, int n) {{
        int t = blockIdx.x * blockDim.x + threadIdx.x;
        int unset;
        if (t > 0) unset = t;
        if (t < n) out[t] = {element};
    }}"""
    return cp.RawKernel(code, "k")


def launches():
    """Small numbers, which end near either end of x; then a sum that wraps inside the block, and huge strides."""
    rng = random.Random(0)
    for _ in range(60):
        blocks, threads = rng.choice((1, 3)), rng.choice((1, 2, 3, 33))
        a, b, c, w = (rng.choice((0, 1, -1, 2, 4, -4, rng.randrange(SIZE))) for _ in range(4))
        yield blocks, threads, (a, b, c, w, rng.choice((blocks * threads, rng.randrange(blocks * threads))))
    for edge in (2**31 - 2, -(2**31) + 1, -2, 1):
        for b in (1, -1, 2**30, -(2**31)):
            for c in (100 - edge, 100 - edge % 2**32):
                yield 1, 5, (edge, b, c, 0, 5)
    for w in (2**30, 2**32, 2**32 + 1, 2**60, 2**61, 2**62):
        yield 1, 5, (7, 1, 7, w, 5)
    for a in (-3, -2, SIZE - 5, SIZE - 4, SIZE - 3, SIZE - 2):
        yield 1, 5, (a, 1, 0, 1, 5)


def outcome(kernel, blocks, threads, numbers):
    out, x = cp.zeros(blocks * threads, cp.int32), cp.arange(-5, SIZE + 5, dtype=cp.int32)[5:-5]
    with cp.findings() as found:
        kernel((blocks,), (threads,), (out, x, *numbers))
    return out.get().tolist(), [str(error) for error in found]


@pytest.mark.parametrize(
    "element", [WITH_A_STRIDE[0], *(pytest.param(each, marks=pytest.mark.slow) for each in WITH_A_STRIDE[1:] + WITHOUT)]
)
def test_the_same_as_with_all_checks(element):
    kernel, faulty = reading(element), []
    for launch in launches():
        expected = outcome(kernel, *launch)
        with optimised(), cp.checks("bounds"):
            assert outcome(kernel, *launch) == expected, launch
        faulty.append(bool(expected[1]))
    assert 10 < sum(faulty) < len(faulty) - 10


@pytest.mark.parametrize("element", [*WITH_A_STRIDE, *WITHOUT, "x[unset]"])
def test_which_addresses_have_a_stride(element):
    program = reading(element)._load().program
    context = Context(program, Build(flat=True))
    context.load_arguments()
    context.start_block()
    load = [site.step for site in program.sites if site.step.op == "ld"][-1]
    assert (Strides(context).of(load.ins[0], 64) is not None) == (element in WITH_A_STRIDE)
