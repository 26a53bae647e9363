"""A row of lanes may reach past either end of a shared array, as long as only its idle lanes do."""

import itertools
from contextlib import nullcontext

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised

# `s` comes first in shared memory, and `after` shows a store that strays.
CODE = """extern "C" __global__ void k(int* out, int shift, int low, int high, int waits) {
    __shared__ int s[64], after[64];
    int t = threadIdx.x, v = 0;
    s[t] = t, after[t] = 1000;
    __syncthreads();
    if (low <= t && t < high) v = s[t + shift];
    if (waits) __syncthreads();
    if (low <= t && t < high) s[t + shift] = 2 * v;
    if (!waits) s[t] += 1;
    __syncthreads();
    out[t] = s[t] + after[t];
}"""
SHIFTS = (-31, -8, -1, 1, 8, 31)


def run(mode, shift, low, high, waits=1):
    out = cp.zeros(64, cp.int32)
    with mode(), cp.findings() as found:
        cp.RawKernel(CODE, "k")((1,), (64,), (out, shift, low, high, waits))
    return out.tolist(), found


def inside(shift):
    return max(0, -shift), min(64, 64 - shift)


@pytest.mark.parametrize("shift", SHIFTS)
def test_only_the_active_lanes_read_and_write(shift):
    low, high = inside(shift)
    expected = np.arange(64)
    expected[low + shift : high + shift] *= 2
    assert run(optimised, shift, low, high) == ((expected + 1000).tolist(), [])


@pytest.mark.parametrize(("shift", "level"), list(itertools.product(SHIFTS, ("bounds", "all"))))
def test_one_more_lane_is_out_of_bounds(shift, level):
    low, high = inside(shift)
    with cp.checks(level):
        _, found = run(optimised, shift, low - 1, high + 1)
    element = -1 if shift < 0 else 64
    assert [(each.kind, each.line, each.element) for each in found] == [("bounds", line, element) for line in (6, 8)]


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_race_at_the_edge_is_found_as_it_is_lane_by_lane(shift):
    slowly, quickly = (
        list(map(str, run(mode, shift, *inside(shift), waits=0)[1])) for mode in (nullcontext, optimised)
    )
    assert quickly == slowly and "Race" in quickly[0]
