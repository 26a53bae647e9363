"""What L1 and L2 lose, seen in the bytes that the profile charges to L2 and to DRAM."""

import numpy as np
import pytest

import rawsim as cp
from rawsim.device.gpus import GPUS

pytestmark = pytest.mark.slow
T4, MiB = GPUS["T4"], 1 << 20


def moved(body, grid, block, words, sample=None, index=None):
    """Return the bytes that a kernel moves through L2 and DRAM on a T4. It adds up words of `x` in `sum`."""
    code = f"""extern "C" __global__ void k(const int* x, const int* index, int* out) {{
        int t = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x, sum = 0;
        {body}
        if (sum == 1) *out = 1; }}"""
    arrays = cp.zeros(words, cp.int32), cp.asarray([0] if index is None else index, cp.int32), cp.zeros(1, cp.int32)
    with cp.checks("bounds"), cp.profile("T4", sample) as report:
        cp.RawKernel(code, "k")(grid, block, arrays)
    terms = report.costliest.terms
    return terms["L2"] * T4.l2_rate, terms["DRAM"] * T4.dram_rate


def rounds_over(words):
    """Each thread goes eight times through its own words."""
    return f"for (int i = 0; i < 8 * {words}; i++) sum += ((volatile int*)x)[i % {words} * threads + t];"


@pytest.mark.parametrize(("words", "through_l2", "from_dram"), [(6, 1, 0), (64, 8, 8)])
@pytest.mark.parametrize("sample", [None, 2])
def test_what_the_threads_on_an_sm_come_back_to_has_to_fit(words, through_l2, from_dram, sample):
    size = 160 * 256 * words * 4  # 24 or 256 KiB on each SM
    l2, dram = moved(rounds_over(words), (160,), (256,), size // 4, sample)
    assert (l2 / size, dram / size) == pytest.approx((through_l2, from_dram), rel=0.1)


def test_what_is_changed_and_lost_is_written_back_each_time():
    size = 160 * 256 * 64 * 4
    body = rounds_over(64).replace("sum += ", "++")
    assert moved(body, (160,), (256,), size // 4, sample=2)[1] / size == pytest.approx(16, rel=0.1)


def test_l2_serves_what_is_too_much_for_l1():
    size = 8 * 1024 * 64 * 4
    l2, dram = moved(rounds_over(64), (8,), (1024,), size // 4)
    assert (l2 / size, dram) == pytest.approx((8, 0), rel=0.1)


def test_shared_memory_takes_room_from_l1():
    body = "__shared__ int s[%d]; s[threadIdx.x] = t; __syncthreads(); sum = s[0];" + rounds_over(11).replace("%", "%%")
    little, much = (moved(body % size, (160,), (256,), 160 * 256 * 11)[0] for size in (256, 4096))
    assert much > 2 * little


def test_warps_that_read_the_same_stream_side_by_side_fetch_it_once():
    body = "for (int i = threadIdx.x % 32; i < 1 << 18; i += 32) sum += x[i];"
    assert moved(body, (1,), (256,), 1 << 18)[0] == pytest.approx(MiB, rel=0.05)


@pytest.mark.parametrize("sample", [None, 4])
@pytest.mark.parametrize(("table", "least", "most"), [(MiB, 0.9, 1.5), (16 * MiB, 2.5, 4)])
def test_a_gather_at_random_goes_to_dram_if_its_table_is_too_large(table, least, most, sample):
    """L2 holds a quarter of the large table, so three reads in four fetch 64 bytes: three times the table in all."""
    count = 1 << 20
    index = np.random.default_rng(0).integers(0, table // 4, count)
    dram = moved("sum = x[index[t]];", (count // 256,), (256,), table // 4, sample, index)[1]
    assert least < (dram - 4 * count) / table < most


@pytest.mark.parametrize("sample", [None, 2])
def test_a_stencils_neighbours_share_its_rows(sample):
    body = "for (int y = 0; y < 3; y++) sum += x[(blockIdx.y + y) * 2048 + t];"
    assert moved(body, (8, 1022), (256,), 2 * MiB, sample)[1] == pytest.approx(8 * MiB, rel=0.1)


@pytest.mark.parametrize("sample", [None, 2])
def test_each_row_of_blocks_fetches_a_large_array_again(sample):
    body = "for (int i = 0; i < 64; i++) sum += x[i * threads + t];"
    assert moved(body, (160, 4), (256,), 64 * 160 * 256, sample)[1] == pytest.approx(40 * MiB, rel=0.35)
