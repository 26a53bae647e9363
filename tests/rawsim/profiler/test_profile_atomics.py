"""The profile charges a warp's atomics as ptxas compiles them. With nvdisasm on the PATH, the table is checked too."""

import functools

import numpy as np
import pytest

import rawsim as cp
from tests.support.sass import count, needs_nvdisasm, sass

ONCE = "\n#pragma unroll 1\n"
# What one warp does, and its updates on a T4 and on an A100. v is the lane's number, z is 0, and n is 3.
CASES = {
    "atomicMax(x, v);": (1, 1),
    "atomicSub(x + blockIdx.x + n, v);": (1, 1),
    "atomicOr(x + y[n], v);": (1, 1),
    "atomicAdd(&total, v);": (1, 1),
    "atomicAdd(s, v);": (1, 1),
    "y[t] = atomicAdd(x, v);": (1, 1),
    "atomicAdd((unsigned long long*)x, 1ull);": (1, 1),
    "y[t] = atomicInc((unsigned*)x, ~0u);": (1, 1),
    ONCE + "for (int i = 0; i < n; i++) atomicAdd(x + i, v);": (3, 3),
    "if (v < 20) atomicAdd(x, n);": (1, 1),
    "if (v < 20) y[t] = atomicAdd(x, 1);": (1, 1),
    # These need a full warp, at least on a T4.
    "if (v < 20) atomicMax(x, v);": (20, 1),
    "if (v < 20) y[t] = atomicAdd(x, v);": (20, 20),
    # The A100 counts the lanes on each shared address in hardware.
    "atomicAdd(s + v % 4, 1);": (32, 4),
    "atomicAdd(s + v % 4, 2);": (32, 32),
    # The lanes are on one address, but the compiler cannot know it.
    "atomicAdd(x + z, 1);": (32, 32),
    "atomicAdd(x + t / 32, 1);": (32, 32),
    "atomicAdd(x + threadIdx.y, 1);": (32, 32),
    "int* p = x; if (z) y[t] = 1, p = x + n; atomicAdd(p, 1);": (32, 32),
    "int i = 0; while (y[32 + t] > i) i += n; atomicAdd(x + i, 1);": (32, 32),
    ONCE + "for (int i = 0; i <= z; i++) atomicAdd(x + i, 1);": (32, 32),
    # It never merges these.
    "y[t] = atomicMax(x, v);": (32, 32),
    "atomicExch(x, v);": (32, 32),
    "atomicCAS(x, 0, v);": (32, 32),
    "atomicInc((unsigned*)x, 99);": (32, 32),
    "atomicAdd((float*)x, 1.0f);": (32, 32),
    "atomicAdd((float*)s, 1.0f);": (32, 32),
    "atomicAdd((unsigned long long*)x, (unsigned long long)v);": (32, 32),
}
SOURCE = "__device__ int total;\n" + "\n".join(
    f"""extern "C" __global__ void k{number}(int* x, int* y, int n) {{ __shared__ int s[32];
    int t = threadIdx.x, v = y[t], z = y[32 + t]; s[t] = 0; __syncthreads();
    {body}
    __syncthreads(); y[64 + t] = s[t]; }}"""
    for number, body in enumerate(CASES)
)
MODULE = cp.RawModule(code=SOURCE)
each_case = pytest.mark.parametrize("body", CASES)


@pytest.mark.slow
@each_case
def test_a_warps_updates(body):
    kernel, found = MODULE.get_function(f"k{list(CASES).index(body)}"), []
    for gpu in ("T4", "A100"):
        y = cp.asarray(np.pad(np.arange(32, dtype=np.int32), (0, 64)))
        with cp.checks("bounds"), cp.profile(gpu) as report:
            kernel((1,), (32,), (cp.zeros(8, cp.int32), y, 3))
        found.append(report.atomic_updates)
    assert tuple(found) == CASES[body] and report.atomics >= 20


@functools.cache
def compiled(architecture):
    return sass(SOURCE, architecture)


@needs_nvdisasm
@each_case
def test_the_table_is_what_ptxas_does(body):
    """A merged atomic is made by one lane, under a predicate. One that needs a full warp has a second for the rest."""
    for architecture, updates in zip((75, 80), CASES[body], strict=True):
        code = compiled(architecture)[f"k{list(CASES).index(body)}"]
        atomics = [each for each in code if count([each], r"RED\.|ATOM")]
        merges = any(each.startswith("@") or "POPC" in each for each in atomics)
        assert merges == (updates < 32)
        if "v < 20" in body:
            assert (len(atomics) == 2) == (updates == 20)


def seconds(body, gpu="T4"):
    code = f"""extern "C" __global__ void k(int* x, const int* y) {{ __shared__ float s[32]; int t = threadIdx.x;
        int v = y[t]; if (t < 32) s[t] = 0; __syncthreads(); {body}
        __syncthreads(); if (s[0] < 0) atomicExch(x, 1); }}"""
    with cp.profile(gpu, sample=2) as report:
        cp.RawKernel(code, "k")((4000,), (256,), (cp.zeros(1, cp.int32), cp.zeros(256, cp.int32)))
    return report.costliest.terms


def test_merging_saves_turns_and_costs_shuffles():
    merged, apart = seconds("atomicMax(x, v);"), seconds("atomicMax(x + v, v);")
    assert apart["atomics"] == pytest.approx(32 * merged["atomics"])
    assert merged["L1"] > apart["L1"] + apart["shared"] and merged["instructions"] > apart["instructions"]


def test_a_float_in_shared_memory_takes_a_load_and_a_swap_for_each_turn():
    floats, ints = seconds("atomicAdd(s + v, 1.0f);"), seconds("atomicAdd((int*)s + v, 1);")
    assert 1.7 < floats["atomics"] / ints["atomics"] <= 2
