"""A profile's counts against NumPy's, which knows nothing of how the simulator gets them."""

import numpy as np
import pytest

import rawsim as cp
from rawsim.codegen import memory
from rawsim.frontend import compile_source
from rawsim.settings import optimised

TYPES = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "unsigned long long", 16: "uint4"}
ROUNDS, SIZE = 5, 1024

# Lines 11 and 12 each have one access to global memory and one to shared memory.
WANDER = """extern "C" __global__ void k(const ITEM* in, ITEM* out, int* index, int* rounds, int* skip) {
    __shared__ ITEM near[SIZE], far[SIZE];
    int t = threadIdx.x + blockDim.x * threadIdx.y, size = blockDim.x * blockDim.y, me = blockIdx.x * size + t;
    for (int i = t; i < SIZE; i += size) near[i] = in[i];
    __syncthreads();
    int count = rounds[me];
    #pragma unroll 1
    for (int r = 0; r < count; r++) {
        int at = index[me * ROUNDS + r];
        if (skip[me * ROUNDS + r]) continue;
        far[at] = in[at];
        out[at] = near[at];
    }
    __syncthreads();
    if (count < 0) out[0] = far[-count];
}"""


def indices(rng, pattern, threads):
    lanes = np.arange(threads)[:, None]
    return {
        "random": lambda: rng.integers(0, SIZE, (threads, ROUNDS)),
        "clustered": lambda: rng.integers(0, 40, (threads, ROUNDS)) + rng.integers(0, SIZE - 40, ROUNDS),
        "strided": lambda: (lanes * rng.choice([-32, -1, 0, 1, 2, 3, 16, 32, 33], ROUNDS) + rng.integers(SIZE)) % SIZE,
    }[pattern]()


def warps_at_work(index, active, size):
    """For each warp in each round, the numbers of its active lanes and the indices that they use."""
    for block in range(0, len(index), size):
        for first in range(block, block + size, 32):
            warp = slice(first, min(first + 32, block + size))
            for r in range(ROUNDS):
                if len(lanes := np.flatnonzero(active[warp, r])):
                    yield lanes, index[warp, r][lanes]


def passes_of(lanes, used, width, load):
    at = dict(zip(lanes, used, strict=True))
    paired = load and any(all(at[lane] == at[lane ^ d] for lane in at if lane ^ d in at) for d in (1, 2))
    groups = lanes // ((256 if paired else 128) // width)
    words = (np.unique(every_byte(used[groups == group], width) // 4) for group in set(groups))
    return sum(np.bincount(each % 32).max() for each in words)


def every_byte(used, width, start=0):
    return (start + used[:, None] * width + np.arange(width)).ravel()


@pytest.mark.parametrize("width", TYPES)
@pytest.mark.parametrize("pattern", ["random", "clustered", "strided"])
def test_requests_sectors_and_passes_equal_numpys(pattern, width):
    kernel = cp.RawKernel(WANDER, "k", (f"-DITEM={TYPES[width]}", f"-DSIZE={SIZE}", f"-DROUNDS={ROUNDS}"))
    dtype = np.dtype(f"u{4 if width == 16 else width}")
    for seed, block in enumerate([(32, 1), (1, 1), (50, 1), (7, 11), (128, 1), (16, 16)]):
        rng, size = np.random.default_rng([seed, width]), block[0] * block[1]
        threads, shift, uneven = 3 * size, int(rng.integers(8)) * width, seed % 4 != 0
        index = indices(rng, pattern, threads)
        rounds = rng.integers(0, ROUNDS + 1, threads) if uneven else np.full(threads, ROUNDS)
        skip = rng.random((threads, ROUNDS)) < 0.3 * uneven
        source = cp.zeros(SIZE * width + shift, cp.uint8)[shift:].view(dtype)
        arrays = source, cp.zeros_like(source), *(cp.asarray(x, cp.int32) for x in (index, rounds, skip))
        with cp.checks("bounds"), cp.profile() as report:
            kernel((3,), block, arrays)

        warps = list(warps_at_work(index, (np.arange(ROUNDS) < rounds[:, None]) & ~skip, size))
        requests = [used for _, used in warps]
        for line, start in ((11, shift), (12, 0)):
            sectors = sum(len(np.unique(every_byte(used, width, start) // 32)) for used in requests)
            assert (report.lines[line].requests, report.lines[line].sectors) == (len(requests), sectors)
        for line in (11, 12):
            passes = sum(passes_of(lanes, used, width, load=line == 12) for lanes, used in warps)
            assert (report.lines[line].shared_requests, report.lines[line].shared_passes) == (len(requests), passes)
        if requests:
            assert report.lines[12].active_lanes == pytest.approx(np.mean([len(used) for used in requests]))
        assert report.sectors == sum(line.sectors for line in report.lines.values())


@pytest.mark.parametrize(
    ("item", "index", "passes", "least"),
    [
        ("float4", "t", 4, 4),
        ("float4", "t % 8 * 8 + t / 8", 32, 4),  # each quarter of the warp on four banks
        ("float4", "t % 8", 4, 4),
        ("float4", "0", 2, 2),
        ("float4", "t / 2", 2, 2),
        ("float4", "t / 4 * 2 + t % 2", 2, 2),
        ("float4", "t / 16 * 4 + t % 16 / 8 + t % 8 / 4 * 8", 4, 2),
        ("float2", "t", 2, 2),
        ("float2", "t / 2", 1, 1),
        ("float2", "t % 16 * 16 + t / 16", 32, 2),
    ],
)
def test_a_wide_shared_load_goes_by_quarters_or_halves(item, index, passes, least):
    code = f"""extern "C" __global__ void k({item}* x, const int* zero) {{ __shared__ {item} s[256];
        int t = threadIdx.x; for (int i = t; i < 256; i += 32) s[i] = x[i]; __syncthreads(); int z = *zero;
        x[t] = s[{index} + z]; }}"""
    with cp.profile() as report:
        cp.RawKernel(code, "k")((1,), (32,), (cp.zeros(1024, cp.float32), cp.zeros(1, cp.int32)))
    assert (report.lines[3].shared_passes, report.lines[3].least_passes) == (passes, least)


def test_loads_that_ptxas_joins_cost_what_the_wide_load_does():
    def seconds(load):
        code = f"""extern "C" __global__ void k(float* x) {{ __shared__ __align__(16) float s[1024];
            int t = threadIdx.x; for (int i = t; i < 1024; i += 32) s[i] = i; __syncthreads(); float a = 0;
            #pragma unroll 1
            for (int i = 0; i < 200; i++) {{ float* p = s + 4 * ((t % 8 * 8 + t / 8) ^ i); {load} }}
            x[t] = a; }}"""
        with cp.profile() as report:
            cp.RawKernel(code, "k")((1,), (32,), (cp.zeros(32, cp.float32),))
        return report.costliest.terms["shared"]

    wide = seconds("float4 v = *(float4*)p; a += v.x * v.y + v.z * v.w;")
    assert seconds("a += p[0] * p[1] + p[2] * p[3];") == pytest.approx(wide)


NESTED = """extern "C" __global__ void k(int* out, const int* outer, const int* inner) {
    int t = threadIdx.x, rows = outer[t];
    #pragma unroll 1
    for (int i = 0; i < 4; i++) {
        int count = i < rows ? inner[t * 4 + i] : 0;
        #pragma unroll 1
        for (int j = 0; j < count; j++)
            atomicAdd(&out[t * (i + 1) + 9 * j], 1);
        PAUSE;
    }
}"""


@pytest.mark.parametrize("pause", ["", "__syncthreads()", "__syncwarp()"])
def test_lanes_wait_for_each_other_at_the_end_of_an_inner_loop(pause):
    rng, t = np.random.default_rng(0), np.arange(64)
    outer, inner = rng.integers(0, 5, 64), rng.integers(0, 7, (64, 4))
    arrays = cp.zeros(512, cp.int32), cp.asarray(outer, cp.int32), cp.asarray(inner, cp.int32)
    with cp.profile() as report, cp.tally(warps=True) as bill:
        cp.RawKernel(NESTED, "k", (f"-DPAUSE={pause}",))((1,), (64,), arrays)
    requests = [
        (t * (i + 1) + 9 * j)[active]
        for warp in (0, 1)
        for i in range(4)
        for j in range(7)
        if (active := (t // 32 == warp) & (i < outer) & (j < inner[:, i])).any()
    ]
    line = report.lines[8]
    assert (line.requests, line.sectors) == (len(requests), sum(len(np.unique(used // 8)) for used in requests))
    assert report.atomics == line.atomics == sum(map(len, requests)) == int(arrays[0].sum())
    assert bill.sectors == report.sectors


BRANCHES = """extern "C" __global__ void k(float* x, float* y, int run) {
    int t = threadIdx.x;
    if (t / run % 2)
        for (int i = 0; i < run + 200; i++) x[t] = x[t] * 3 + y[64];
    else
        for (int i = 0; i < run + 200; i++) y[t] = y[t] * 5 - x[64];
}"""


def test_a_divergent_warp_pays_for_both_paths():
    def count(run):
        with cp.profile() as report, cp.tally(warps=True) as bill:
            cp.RawKernel(BRANCHES, "k")((1,), (64,), (cp.zeros(65, cp.float32), cp.zeros(65, cp.float32), run))
        return report, bill.lane_steps / bill.warp_steps

    (together, busy), (apart, half_busy) = count(32), count(16)
    assert together.active_lanes == 32 and busy == 1
    assert apart.lines[4].active_lanes == pytest.approx(16, abs=0.5) and half_busy == pytest.approx(0.5, abs=0.01)
    assert apart.instructions / together.instructions == pytest.approx(2 * 216 / 232, rel=0.05)


def test_instructions_are_those_of_the_optimised_ptx():
    code = 'extern "C" __global__ void k(float* x, float a) { int t = threadIdx.x; x[t] = a * x[t] + t; }'
    body = compile_source(code, optimised_for=75).ptx.partition("{")[2].partition("}")[0]
    written = [line for line in map(str.strip, body.split("\n")) if line.endswith(";") and line[0] != "."]
    with cp.profile() as report:
        cp.RawKernel(code, "k")((1,), (40,), (cp.zeros(40, cp.float32), cp.float32(2)))
    assert (report.instructions, report.active_lanes) == (2 * len(written), 20)


def test_a_pointer_that_may_be_global_or_shared_counts_where_it_leads():
    code = """extern "C" __global__ void k(int* x, int* out, int few) {
        __shared__ int s[1024];
        int t = threadIdx.x;
        s[t * 32] = t;
        int* p = t < few ? &s[t * 32] : &x[t];
        __syncthreads();
        out[t] = *p;
    }"""
    with cp.profile() as report:
        cp.RawKernel(code, "k")((1,), (32,), (cp.zeros(32, cp.int32), cp.zeros(32, cp.int32), 8))
    line = report.lines[7]
    assert (line.requests, line.sectors, line.shared_requests, line.shared_passes) == (2, 3 + 4, 1, 8)


@pytest.mark.slow
@pytest.mark.parametrize("block", [(64,), (16, 4), (4, 16)])
@pytest.mark.parametrize("item", TYPES.values())
def test_evenly_spaced_requests_count_as_they_do_address_by_address(item, block, monkeypatch):
    code = f"""extern "C" __global__ void k(void* out, const void* in, int across, int down, int low, int high) {{
        int x = threadIdx.x, y = threadIdx.y, t = y * blockDim.x + x;
        if (t >= low && t < high && t != high - low)
            for (int i = 0; i < 5; i++)
                (({item}*)out)[t + 64 * i] = ((const {item}*)in)[2100 + x * across + y * down + 3 * i];
    }}"""
    arrays = cp.zeros(4 * 320, cp.float32), cp.zeros(4 * 6400, cp.float32)

    def profiles(kernel):
        for across in (0, 1, 2, 8, 32, 33, 36, 64, -1, -33):
            for down, *ends in ((0, 0, 64), (100, 0, 64), (1, 0, 64), (-17, 3, 22), (32, 20, 45)):
                with optimised(), cp.profile() as report:
                    kernel((1,), block, (*arrays, across, down, *ends))
                yield report.sectors, report.seconds, str(report)

    quickly = list(profiles(cp.RawKernel(code, "k")))
    monkeypatch.setattr(memory._Request, "spacing", lambda self: None)
    assert quickly == list(profiles(cp.RawKernel(code + "\n// built again", "k")))
