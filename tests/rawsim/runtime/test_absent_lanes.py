"""A shuffle from a lane that takes no part is a fault when its value matters, and only then."""

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised


def launch(body, x, threads=11, grid=1):
    code = f"""extern "C" __global__ void k(ITEM* x) {{ int t = threadIdx.x; ITEM v = x[t];
        unsigned all = __activemask(); {body}
    }}"""
    type = {"int32": "int", "uint32": "unsigned", "float32": "float", "float64": "double"}[x.dtype.name]
    with cp.findings() as found:
        cp.RawKernel(code, "k", (f"-DITEM={type}",))((grid,), (threads,), (x,))
    return found


def fold(step):
    return f"for (int d = 8; d; d /= 2) {{ ITEM w = __shfl_down_sync(all, v, d); {step}; }} if (!t) x[0] = v;"


@pytest.mark.parametrize(
    ("dtype", "step"),
    [
        *((dtype, step) for dtype in ("i4", "u4", "f4", "f8") for step in ("v += w", "v = min(v, w)", "v = max(v, w)")),
        *(("u4", step) for step in ("v &= w", "v |= w", "v ^= w", "v *= w", "v = v && w", "v = v > 1 || w == 0")),
    ],
)
def test_a_fold_over_a_short_warp_is_a_fault_whatever_it_folds_with(dtype, step):
    (found,) = launch(fold(step), cp.ones(11, dtype))
    assert (found.kind, found.line) == ("barrier", 2) and "does not exist: the block has 11 threads" in str(found)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("if (t < 4) x[t] = __shfl_down_sync(0xf, v, 1);", "lane 4, which is not in the mask 0x0000000f"),
        ("if (t > 5) return; x[t] = __shfl_xor_sync(~0u, v, 2);", "lane 6, which had returned"),
        ('if (t < 2) printf("%d ", __shfl_sync(3, v, 9));', "lane 9"),
        ("if (t < 2) x[t] = __shfl_sync(3, v, 8) - __shfl_sync(3, v, 9);", "lane 8"),
        ("if (t < 2) x[__shfl_sync(3, v, 9)] = 1;", "lane 9"),
    ],
)
def test_the_shuffle_is_blamed_first_with_the_reason(body, why):
    found = launch(body, cp.ones(32, cp.int32), 32)[0]
    assert str(found).startswith("Absent lane") and why in str(found)


def test_of_two_shuffles_the_one_that_matters_is_blamed():
    body = "ITEM w = __shfl_down_sync(all, v, 1); if (t < 10) v += w;\nx[t] = __shfl_down_sync(all, v, 2);"
    assert [each.line for each in launch(body, cp.ones(11, cp.int32))] == [3]


@pytest.mark.parametrize("mode", [optimised, lambda: cp.checks("all"), lambda: cp.checks("bounds")])
@pytest.mark.parametrize(
    ("body", "threads", "first"),
    [
        (fold("if (t + d < 11) v += w"), 11, 66),
        (fold("v += w * (t + d < 11)"), 11, 66),
        (fold("v += w"), 16, 136),
        (fold("if (w > v) v = w"), 16, 16),
        ("__shared__ ITEM s[11]; s[t] = __shfl_down_sync(all, v, 1); __syncthreads(); if (!t) x[0] = s[9];", 11, 11),
    ],
)
def test_a_value_that_is_dropped_is_no_fault(body, threads, first, mode):
    x = cp.arange(1, 17, dtype=cp.int32)
    with mode():
        assert launch(body, x, threads) == []
    assert x.tolist() == [first, *range(2, 17)]


def test_the_launch_takes_effect_once(capsys):
    x = cp.ones(11, cp.int32)
    body = 'ITEM w = __shfl_down_sync(all, v, 1); if (!t) { atomicAdd(x, w); printf("once"); }'
    with cp.tally() as bill, cp.trace() as launches:
        assert launch(body, x) == []
    assert (int(x[0]), capsys.readouterr().out, bill.threads, len(launches)) == (2, "once", 11, 1)


@pytest.mark.parametrize("used", [True, False])
def test_a_late_launch_on_an_array_too_large_to_copy_each_time_is_judged_too(used):
    x = cp.ones(1 << 19, cp.int32)
    body = f"ITEM w = __shfl_down_sync(all, v, 1); if (t < 10 + {used:d}) x[t] += w;"
    assert launch(body, x, 32) == []
    assert len(launch(body, x, 11)) == used
    np.testing.assert_array_equal(x[:9].get(), 4)
