"""What profile() leaves alone, what it refuses, and what its estimate responds to."""

import numpy as np
import pytest

import rawsim as cp
from benchmarks.estimates import estimate
from benchmarks.published_kernels import LADDERS, REDUCTION, SGEMM
from rawsim.device.gpus import GPUS
from rawsim.device.occupancy import occupancy

with_nvrtc = pytest.mark.skipif("NVRTC" not in cp.compiler_version(), reason="only NVRTC knows the registers")


def kernel(body, parameters="int* x", before="", options=()):
    thread = "int t = blockIdx.x * blockDim.x + threadIdx.x;"
    return cp.RawKernel(f'{before}extern "C" __global__ void k({parameters}) {{ {thread}\n{body} }}', "k", options)


def profiled(launched, grid, block, *arguments, gpu="T4", sample=None, **options):
    with cp.profile(gpu, sample) as report:
        launched(grid, block, arguments, **options)
    return report


ADD = kernel("x[t] += t;")


def test_a_profiled_launch_takes_effect_once(capsys):
    code = '__device__ int calls; extern "C" __global__ void k(char* x) { x[2] += ++calls; printf("hello\\n"); }'
    once, x = cp.RawKernel(code, "k"), cp.zeros(3, cp.int8)
    reports = [profiled(once, (1,), (1,), x) for _ in range(2)]
    assert x.tolist() == [0, 0, 1 + 2] and capsys.readouterr().out == "hello\n" * 2
    assert repr(reports[0]) == repr(reports[1]) and "Estimate for the T4" in repr(reports[0])


@pytest.mark.parametrize("sample", [None, 2])
@pytest.mark.parametrize(
    ("body", "kind"),
    [("x[t + 9999] = 1;", "bounds"), ("x[0] = t;", "race"), ("int a[2]; a[x[t] + 2] = 1;", "bounds")],
)
def test_faults_are_still_found_in_the_code_as_written(body, kind, sample):
    with pytest.raises(cp.KernelError) as raised:
        profiled(kernel(body), (4,), (32,), cp.zeros(128, cp.int32), sample=sample)
    assert (raised.value.kind, raised.value.line) == (kind, 2)
    assert ("This was a sample" in str(raised.value)) == bool(sample)


def test_a_race_between_sampled_blocks_names_them():
    with pytest.raises(cp.KernelError) as raised:
        profiled(kernel("x[0] = t;"), (100,), (1,), cp.zeros(1, cp.int32), sample=2)
    late, early = (each.block[0] for each in raised.value.locations)
    assert 0 < early < 50 <= late


@pytest.mark.parametrize("sample", [None, 1])
def test_memory_that_was_not_written_is_still_unwritten_afterwards(sample):
    x = cp.empty(64, cp.int32)
    profiled(kernel("if (t < 32) x[t + 32 * (gridDim.x > 1)] = 1;"), (1,), (64,), x, sample=sample)
    with pytest.raises(cp.KernelError, match=rf"read x\[{0 if sample else 32}\], which nothing had written"):
        ADD((1,), (64,), (x,))


def test_a_sample_scales_the_counts_and_leaves_the_arrays():
    x = cp.arange(6400, dtype=cp.int32)
    sampled, more = (profiled(ADD, (100,), (64,), x, sample=sample) for sample in (3, 1000))
    assert x.tolist() == list(range(6400))
    whole = profiled(ADD, (100,), (64,), x)
    for report in (sampled, more):
        assert (report.requests, report.sectors, report.instructions) == (400, 1600, whole.instructions)
        assert report.seconds == pytest.approx(whole.seconds)


def test_a_sample_is_spread_over_the_rows_and_columns_of_a_grid():
    triangle = kernel("if (blockIdx.x < blockIdx.y) x[blockIdx.y * 64 + blockIdx.x] = 1;")
    report = profiled(triangle, (64, 64), (1,), cp.zeros(4096, cp.int32), sample=64)
    assert report.requests == pytest.approx(64 * 63 / 2, rel=0.15)


@pytest.mark.parametrize("bad", [{"gpu": "V100"}, {"gpu": None}, *({"sample": n} for n in (0, -1, 0.5, True, "2"))])
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValueError, match=r'"T4", .* or "H100 SXM"|how many blocks'), cp.profile(**bad):
        pass


def test_with_no_launch_there_is_nothing_to_report():
    with cp.profile() as report:
        pass
    assert (report.seconds, report.limit, report.registers, report.sectors, report.lines) == (0, None, None, 0, {})


def test_each_kernel_has_its_own_lines_and_profiles_nest():
    x = cp.zeros(32, cp.int32)
    with cp.profile() as outer:
        ADD((1,), (32,), (x,))
        inner = profiled(kernel("\nfor (int i = 0; i < 99; i++) atomicAdd(x, i);"), (1,), (32,), x, gpu="H100")
    assert list(outer.kernels) == ["k", "k (2)"] and outer.requests == 2 + inner.requests
    assert outer.kernels["k"].lines[2].requests == 2 and outer.lines[3].requests == inner.requests == 99
    assert int(x[0]) == 32 * sum(range(99))


@pytest.mark.slow
def test_a_long_launch_with_an_early_return_is_counted_to_its_end():
    """The optimiser joins the two stores. Taken for a missed barrier, that would stop it after ten million rounds."""
    body = """int* p = x + t; if (threadIdx.x) { *p = 0; return; }
        int v = *p; __syncthreads();
        #pragma unroll 1
        for (int i = 0; i < 100000; i++) v = v * v ^ i;
        *p = v;"""
    with cp.step_budget(10**8):
        report = profiled(kernel(body), (110,), (2,), cp.zeros(220, cp.int32))
    assert report.requests == 110 * 3


def test_calls_that_are_not_inlined_keep_their_lanes_together():
    before = "__device__ __noinline__ int down(int* x, int n) { return n ? x[n] ^ down(x, n - 1) * x[n] : 0; }\n"
    arrays = cp.zeros(8, cp.int32), cp.zeros(32, cp.int32)
    report = profiled(kernel("out[t] = down(x, t % 4);", "int* x, int* out", before), (1,), (32,), *arrays)
    assert (report.lines[1].requests, report.lines[3].requests) in ((3, 1), (6, 1))


@pytest.mark.parametrize(
    ("gpu", "threads", "registers", "shared", "share", "limit"),
    [
        ("T4", 256, 32, 0, 1, "warps"),
        ("T4", 32, 32, 0, 0.5, "blocks"),
        ("T4", 256, 65, 0, 0.75, "registers"),
        ("T4", 128, 32, 20_000, 0.375, "shared memory"),
        ("A6000", 1024, 37, 8192, 2 / 3, "warps"),
        ("A100", 128, 40, 0, 0.75, "registers"),
        ("A100", 128, None, 41 * 1024, 3 / 16, "shared memory"),
    ],
)
def test_occupancy(gpu, threads, registers, shared, share, limit):
    fit = occupancy(GPUS[gpu], threads, registers, shared)
    assert (fit.share, fit.limit) == (pytest.approx(share), limit)


HUNGRY = "float r[96]; for (int i = 0; i < 96; i++) r[i] = x[i + t];\n" + (
    "for (int k = 0; k < n; k++) {\n#pragma unroll\nfor (int i = 0; i < 96; i++) r[i] *= r[(i + 7) % 96]; }\n"
    "#pragma unroll\nfor (int i = 0; i < 96; i++) out[t * 96 + i] = r[i];"
)


@with_nvrtc
@pytest.mark.slow
def test_registers_are_the_real_ones():
    arguments, parameters = (
        (cp.ones(2000, cp.float32), cp.zeros(96 << 10, cp.float32), 1),
        "float* x, float* out, int n",
    )
    free = profiled(kernel(HUNGRY, parameters), (1,), (256,), *arguments)
    held = profiled(kernel(HUNGRY, parameters, options=("--maxrregcount=40",)), (1,), (256,), *arguments)
    assert free.registers >= 96 and free.spilled_bytes == 0 and free.occupancy_limit == "registers"
    assert held.registers <= 40 and held.spilled_bytes > 0 and held.occupancy == 1
    with pytest.raises(cp.KernelError, match="T4 would refuse it"):
        profiled(kernel(HUNGRY, parameters), (1,), (1024,), *arguments)


def test_only_nvrtc_knows_the_registers():
    report = profiled(ADD, (1,), (32,), cp.zeros(32, cp.int32))
    assert ("registers unknown" in repr(report)) == (report.registers is None) == ("clang" in cp.compiler_version())


SHARED = "__shared__ int s[8192]; int u = threadIdx.x; s[u * 32] = t; __syncthreads();"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "body", "blocks"),
    [
        ("DRAM", "x[t] += 1;", 1 << 14),
        ("atomics", "atomicAdd(x, x[t + 1]);", 1 << 12),
        ("L2", "x[t % 1024 * 1024 + t / 1024] = 1;", 1 << 11),
        ("atomics", SHARED + "for (int i = 0; i < 99; i++) atomicAdd(s, i); __syncthreads(); x[t] = s[0];", 1 << 10),
        ("shared", SHARED + "int a = 0; for (int i = 0; i < 99; i++) a += s[(u ^ i) * 32]; x[t] = a;", 1 << 10),
        ("instructions", "double a = t; for (int i = 0; i < 99; i++) a = a * a + 1; x[t] = a > 5;", 1 << 10),
        ("latency", "if (t) return; int a = 0; for (int i = 0; i < 9999; i++) a = x[a + 8 * i]; x[0] = a;", 1),
        ("launches", "x[t] = 1;", 1),
    ],
)
def test_the_limit_names_what_the_kernel_was_written_to_overload(limit, body, blocks):
    sample = None if limit == "L2" else 4  # a sample cannot see that other blocks fill the same sectors
    report = profiled(kernel(body), (blocks,), (256,), cp.zeros(1 << 22, cp.int32), sample=sample)
    assert report.limit == limit
    empty, whole = (
        profiled(kernel(""), (blocks,), (256,), cp.zeros(1, cp.int32), sample=4).costliest,
        report.costliest.seconds,
    )
    saved = sum(line.seconds for line in report.lines.values())
    assert saved == pytest.approx(whole - empty.seconds, abs=0.1 * whole) and saved <= whole


def test_atomics_on_a_counter_for_each_block_are_not_taken_for_one_counter():
    x = cp.zeros(4096, cp.int32)
    one, each = (
        profiled(kernel(f"atomicAdd(&x[{at}], t);"), (4096,), (256,), x, sample=4).costliest.terms["atomics"]
        for at in ("0", "blockIdx.x")
    )
    assert one == pytest.approx(4096 * each)


# Costs that a kernel can have or lack. Each takes one line, and adds to `a`.
COSTS = {
    "arithmetic": "for (int i = 0; i < 60; i++) a = a * a + i;",
    "main memory": "a += x[t * 2];",
    "a table": "a += y[u * 8];",
    "conflicts": "for (int i = 0; i < 3; i++) a += s[(u ^ i) % 32 * 32];",
    "a counter": "atomicAdd(y + 4096 + u % 8 * 8, 1);",
    "the same counter": "atomicMax(y + 4096 + u % 8 * 8, t);",
    "another counter": "atomicAdd(y + 8192 + u % 8 * 8, 1);",
    "spread atomics": "atomicAdd(y + 9000 + t % 1024, 1);",
    "a chain of loads": "for (int i = 0; i < 20; i++) a = x[a % 64 + 4096 * i];",
    "one thread's chain": "if (u == 0) for (int i = 0; i < 600; i++) a = a * a + i;",
    "a load": "int b = x[u + 1000];",
    "a load beside it": "int c = y[u];",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("blocks", "costs"),
    [
        (4096, ("arithmetic", "main memory", "conflicts")),
        (4096, ("a table", "main memory", "a counter")),
        (1024, ("a counter", "another counter")),
        (1024, ("a counter", "the same counter", "spread atomics")),
        (1, ("a chain of loads", "one thread's chain")),
        (1, ("a load", "a load beside it")),
    ],
)
def test_a_lines_seconds_are_what_removing_it_saves(blocks, costs):
    def with_only(kept):
        start = "__shared__ int s[1024]; int u = threadIdx.x, a = t, b = 1, c = 2; s[u * 4] = t; __syncthreads(); {"
        lines = [COSTS[name] if name in kept else "" for name in costs]
        body = "\n".join([start, *lines, "if ((a ^ b ^ c) == 123456789) y[0] = s[1]; }"])
        arrays = cp.zeros(1 << 21, cp.int32), cp.zeros(1 << 14, cp.int32)
        with cp.checks("bounds"):
            return profiled(kernel(body, "int* x, int* y"), (blocks,), (256,), *arrays).costliest

    whole = with_only(costs)
    for line, name in enumerate(costs, 3):
        saved = whole.seconds - with_only(set(costs) - {name}).seconds
        assert whole.lines[line].seconds == pytest.approx(saved, abs=0.08 * whole.seconds), name


def test_a_graph_costs_less_than_its_launches_and_copies_cost_too():
    x, stream = cp.zeros(32, cp.int32), cp.cuda.Stream()
    with cp.profile() as direct:
        for _ in range(50):
            ADD((1,), (32,), (x,))
    with cp.profile() as replayed, stream:
        stream.begin_capture()
        for _ in range(50):
            ADD((1,), (32,), (x,))
        stream.end_capture().launch()
        stream.synchronize()
    with cp.profile() as copied:
        cp.asarray(np.zeros(6_300_000, np.uint8))
    assert replayed.sectors == direct.sectors and replayed.seconds < direct.seconds / 2
    assert (direct.limit, copied.limit) == ("launches", "copies") and copied.seconds == pytest.approx(1e-3, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("ladder", LADDERS, ids=lambda ladder: ladder.name)
def test_a_published_ladder_comes_out_in_its_order(ladder):
    is_clang = "clang" in cp.compiler_version()
    # The divergent reduction was timed with a slow `%`, which clang turns into an `&`.
    rungs = [rung for rung in ladder.rungs if not (is_clang and rung.name == "divergent")]
    figures = [ladder.figure(estimate(ladder, rung).seconds) for rung in rungs]
    assert all(np.diff(figures) > 0) and all(np.diff([rung.published for rung in rungs]) > 0)
    if ladder in (SGEMM, REDUCTION):
        most = 2 if is_clang else 1.35
        ratios = [figure / rung.published for figure, rung in zip(figures, rungs, strict=True)]
        assert all(1 / most < ratio < most for ratio in ratios), ratios


@pytest.mark.slow
@pytest.mark.parametrize("ladder", LADDERS, ids=lambda ladder: ladder.name)
def test_each_rung_computes_what_it_should(ladder):
    n, rng = 1 << 16 if ladder is REDUCTION else 128, np.random.default_rng(0)
    inputs = [rng.integers(0, 9, shape).astype(np.float32) for shape in ladder.arrays(n)[:-1]]
    for rung in ladder.rungs:
        out = ladder.zeros(cp, n)[-1]
        ladder.launch(cp, rung, n, [*map(cp.asarray, inputs), out])
        if ladder is REDUCTION:
            assert float(out.sum()) == inputs[0].sum()
        else:
            np.testing.assert_array_equal(out.get(), inputs[0] @ inputs[1] if ladder is SGEMM else inputs[0].T)


def arithmetic(gpu, blocks, threads=128):
    busy = kernel("float a = t; for (int i = 0; i < 999; i++) a = a * a + 1; if (a == 5) *x = 1;")
    return profiled(busy, (blocks,), (threads,), cp.zeros(1, cp.int32), gpu=gpu, sample=1).costliest.terms


@pytest.mark.slow
def test_a_short_launch_runs_at_the_start_clock_and_a_long_one_at_the_full_clock():
    def slowing(gpu):
        few, many = GPUS[gpu].sms * 10, GPUS[gpu].sms * 200_000
        return arithmetic(gpu, few)["instructions"] / few / (arithmetic(gpu, many)["instructions"] / many)

    assert slowing("A100") == pytest.approx(1410 / 765, rel=0.02) and slowing("T4") == pytest.approx(1)


@pytest.mark.slow
def test_five_warps_keep_the_four_schedulers_as_long_as_eight():
    four, five, eight = (arithmetic("T4", 1, 32 * warps)["instructions"] for warps in (4, 5, 8))
    assert five == pytest.approx(eight) == pytest.approx(2 * four)


@with_nvrtc
@pytest.mark.slow
def test_spilled_registers_take_time():
    arguments = cp.ones(200_000, cp.float32), cp.zeros(96 * 160 * 256, cp.float32), 200
    free, held = (
        profiled(kernel(HUNGRY, "float* x, float* out, int n", options=options), (160,), (256,), *arguments, sample=1)
        for options in ((), ("--maxrregcount=40",))
    )
    assert held.seconds > 3 * free.seconds


@pytest.mark.parametrize("name", ["A4000", "rtx 2080 ti", " RTX 3090"])
def test_the_measured_cards_can_be_named(name):
    assert profiled(ADD, (1,), (32,), cp.zeros(32, cp.int32), gpu=name).gpu.upper() == name.strip().upper()


@pytest.mark.slow
def test_a_sample_that_outlasts_the_unoptimised_code_is_counted_once_and_undone():
    long, x = kernel("for (int i = 0; i < 20000; i++) ((volatile int*)x)[t] += 2;"), cp.zeros(1 << 20, cp.int32)
    report = profiled(long, (1 << 14,), (64,), x, sample=2)
    assert report.requests == 2 * 20000 << 15 and not x.any()
