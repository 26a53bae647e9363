"""`this` and references are followed to their arrays, wherever the compiler keeps them."""

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised

CODE = """#include <cooperative_groups.h>
namespace cg = cooperative_groups;
extern "C" __global__ void k(int* x, int sets) {{
    int t = threadIdx.x;
    {body}
}}"""


def kernel(body):
    return cp.RawKernel(CODE.format(body=body), "k")


def test_a_groups_functions_use_no_pointer_that_must_be_looked_up():
    summing = kernel(
        """auto warp = cg::tiled_partition<32>(cg::this_thread_block());
        for (int d = 16; d; d /= 2) t += warp.shfl_xor(t, d);
        x[threadIdx.x] = t;"""
    )
    x = cp.zeros(64, cp.int32)
    with optimised():
        summing((1,), (64,), (x, 1))
    assert x.tolist() == np.arange(64).reshape(2, 32).sum(1).repeat(32).tolist()
    assert not summing._load().program.has_loose_pointers


@pytest.mark.parametrize(
    "setting", ["if (sets) held.p = x;", "int* p = x; Held other; if (sets) other.p = p; held = other;"]
)
def test_a_pointer_in_a_struct_is_still_reported_if_it_is_unset(setting):
    storing = kernel(f"struct Held {{ int* p; }} held; {setting}\nheld.p[t] = 7;")
    x = cp.zeros(4, cp.int32)
    storing((1,), (4,), (x, 1))
    assert x.tolist() == [7] * 4
    with cp.findings() as found:
        storing((1,), (4,), (x, 0))
    assert found[0].kind == "uninitialized"
