"""A pointer that takes turns at a few arrays is held to the bounds and the history of the one that it points into."""

from contextlib import nullcontext

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised

CODE = """extern "C" __global__ void k(int* out, int* x, int* y, int* z, int rounds, int reach, int waits) {{
    {arrays}
    int t = threadIdx.x, *from = x, *spare = y, *to = z;
    from[t] = t;
    __syncthreads();
    for (int round = 0; round < rounds; round++) {{
        to[t] = from[t] + (t < 63 + reach ? from[t + 1] : 0) + from[0];
        int* held = from;
        from = to, to = spare, spare = held;
        if (round < waits) __syncthreads();
    }}
    out[t] = from[t];
}}"""
SHARED = "__shared__ int a[65], b[65], c[64]; x = a, y = b, z = c; if (threadIdx.x == 0) a[64] = b[64] = 0;"


def run(space, mode, rounds, reach=0, waits=99):
    kernel = cp.RawKernel(CODE.format(arrays=SHARED if space == "shared" else ""), "k")
    whole, out = cp.zeros(194, cp.int32), cp.zeros(64, cp.int32)
    arrays = [whole[:65], whole[65:130], whole[130:]]
    if space != "views":
        arrays = [each.copy() for each in arrays]
    with mode(), cp.findings() as found:
        kernel((1,), (64,), (out, *arrays, rounds, reach, waits))
    return out.tolist(), found


@pytest.fixture(params=["shared", "global", pytest.param("views", marks=pytest.mark.slow)])
def space(request):
    return request.param


def test_each_round_reads_what_the_last_one_wrote(space):
    expected = np.arange(64)
    for _ in range(5):
        expected = expected + np.append(expected[1:], 0) + expected[0]
    assert run(space, optimised, 5) == (expected.tolist(), [])


def test_only_the_shorter_array_is_overrun(space):
    assert run(space, optimised, 1, reach=1)[1] == []
    (error,) = run(space, optimised, 2, reach=1)[1]
    assert (error.kind, error.line, error.element) == ("bounds", 7, 194 if space == "views" else 64)


def test_a_race_in_a_later_round_is_found_as_it_is_lane_by_lane(space):
    slowly, quickly = (list(map(str, run(space, mode, 4, waits=2)[1])) for mode in (nullcontext, optimised))
    assert quickly == slowly and "Race" in quickly[0]
