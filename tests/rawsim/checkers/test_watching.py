"""What checks(), tally() and trace() change and report."""

import numpy as np
import pytest

import rawsim as cp

GATHER = cp.RawKernel(
    """extern "C" __global__ void gather(const int* x, int* out, int across, int along, int n) {
        int t = threadIdx.x, sum = 0;
        if (t >= n) return;
        for (int j = 0; j < 8; j++) sum += x[t * across + j * along];
        out[t] = sum;
    }""",
    "gather",
)


def gather(across, along, n=32):
    GATHER((1,), (32,), (cp.zeros(256, cp.int32), cp.zeros(32, cp.int32), across, along, n))


def test_bounds_checks_alone_let_a_race_through():
    race = cp.RawKernel('extern "C" __global__ void k(int* x) { x[0] = threadIdx.x; }', "k")
    with cp.checks("bounds"):
        race((1,), (2,), (cp.zeros(1, cp.int32),))
    with pytest.raises(cp.KernelError, match="Race"):
        race((1,), (2,), (cp.zeros(1, cp.int32),))
    with pytest.raises(ValueError, match='"all" or "bounds"'), cp.checks("none"):
        pass


def test_a_tally_counts_threads_bytes_and_copies():
    with cp.tally() as bill:
        gather(8, 1, n=5)
        cp.asarray(np.zeros(3, np.int32)).get()
        with pytest.raises(cp.KernelError):
            gather(8, 1, n=0.5)  # which launches nothing
    assert bill == cp.Tally(
        launches=1, threads=32, busy_threads=5, bytes_read=160, bytes_written=20,
        copies_to_device=1, copies_to_host=1, bytes_to_device=12, bytes_to_host=12,
    )  # fmt: skip


@pytest.mark.parametrize(("across", "along", "sectors"), [(8, 1, 8 * 32 + 4), (1, 32, 8 * 4 + 4), (0, 1, 8 + 4)])
def test_a_warp_pays_for_each_sector_that_it_touches_in_each_round(across, along, sectors):
    with cp.tally(warps=True) as bill:
        gather(across, along)
    assert (bill.sectors, bill.lane_steps) == (sectors, bill.warp_steps)


def test_lanes_that_return_early_are_idle():
    with cp.tally(warps=True) as bill:
        gather(1, 32, n=16)
    assert 0.5 < bill.lane_steps / bill.warp_steps < 0.55


def test_a_trace_has_every_access_of_every_thread():
    with cp.trace() as launches:
        gather(8, 1, n=2)
    (launch,) = launches
    mine = launch.accesses[launch.accesses["thread"] == 1]
    assert [array.name for array in launch.arrays] == ["x", "out"] and len(launch.accesses) == 18
    assert mine[["array", "element", "line", "write"]].tolist() == [
        *((0, element, 4, False) for element in range(8, 16)),
        (1, 1, 5, True),
    ]
