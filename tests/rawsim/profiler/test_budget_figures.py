"""The figures that tell a pattern from its slow forms."""

import numpy as np
import pytest

import rawsim as cp


def profiled(body):
    start = "__shared__ int s[256]; int t = threadIdx.x; s[t] = x[t]; __syncthreads();"
    code = f'extern "C" __global__ void k(const int* x, int* out) {{ {start} {body} }}'
    with cp.profile() as report:
        cp.RawKernel(code, "k")((2,), (256,), (cp.asarray(np.arange(256, dtype=np.int32) % 8), cp.zeros(8, np.int32)))
    return report


@pytest.mark.parametrize(
    ("body", "in_global", "in_shared"),
    [
        ("atomicAdd(out + x[t], 1);", 512, 0),
        ("atomicAdd(s + x[t], 1); __syncthreads(); if (t < 8) atomicAdd(out + t, s[t]);", 16, 512),
        ("atomicAdd(x[t] < 2 ? out : s, 1);", 128, 384),
    ],
)
def test_atomics_are_counted_by_their_memory(body, in_global, in_shared):
    report = profiled(body)
    assert (report.global_atomics, report.shared_atomics, report.atomics) == (
        in_global,
        in_shared,
        in_global + in_shared,
    )


def test_idle_lanes_tell_a_divergent_reduction_from_a_packed_one_and_from_shuffles():
    finish = "if (t == 0) atomicAdd(out, s[0]);"
    divergent = "for (int d = 1; d < 256; d *= 2) { if (t % (2 * d) == 0) s[t] += s[t + d]; __syncthreads(); }"
    packed = "for (int d = 128; d; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }"
    shuffles = (
        "int v = x[t]; for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d); if (t % 32 == 0) s[t / 32] = v;"
        "__syncthreads(); if (t == 0) { for (int w = 1; w < 8; w++) v += s[w]; atomicAdd(out, v); }"
    )
    idle = [profiled(body).idle_lanes for body in (divergent + finish, packed + finish, shuffles)]
    assert idle[0] > 2 * max(idle[1:]) > 0
