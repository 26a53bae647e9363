"""wf.profile: what it runs, what it says, and what it draws."""

import re

import numpy as np
import pytest

import rawsim as cp
import wavefront as wf
from rawsim.profiler.results import Request, measured_error
from tests.support import stand_in_cupy
from wavefront.errors import InputError
from wavefront.profiles.lanes import draw_request
from wavefront.profiles.timing import model_of

GATHER = cp.RawKernel(
    """extern "C" __global__ void gather(const int* x, int* out, int step) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;  // <script>$1 & $2</script>
    out[t] = x[t * step];
}""",
    "gather",
)


def gather(step, blocks=1, **options):
    arrays = np.arange(32 * blocks * step, dtype=np.int32), np.zeros(32 * blocks, np.int32)
    return wf.profile(GATHER, (blocks,), (32,), (*arrays, step), **options)


def repeat(kernel, x, times):
    out = cp.zeros(32, cp.int32)
    for _ in range(times):
        kernel((1,), (32,), (x, out, 1))
    x[:] = 0
    return out.get()


def test_a_launch_shows_the_source_as_text_with_each_lines_cost():
    view = gather(8)
    page = view._repr_html_()
    assert (view.lines[3].sectors, view.measured) == (32 + 4, None) and repr(view).startswith("gather: an estimated")
    assert "&lt;script&gt;" in page and "<script>" not in page and ">18</td>" in page
    assert "reads x, in 32 sectors: 1,024 bytes move, and 128 are used" in page


def test_a_lines_saving_is_a_share_of_the_whole_estimate():
    view = gather(8, 512)
    saving = view.lines[3].seconds / view.seconds
    assert 0.05 < saving < 0.5 and f"</span> {saving:.0%}</td>" in view._repr_html_()


def test_a_driver_runs_on_copies_and_gives_its_result():
    x = cp.arange(32, dtype=cp.int32)
    view = wf.profile(repeat, GATHER, x, times=40)
    assert view.result.tolist() == x.tolist() == list(range(32))
    assert view.name == "repeat" and "there are 40 launches" in repr(view) and "graph" in repr(view)


def test_a_driver_that_is_not_written_yet_gets_a_sentence():
    view = wf.profile(lambda kernel: None, GATHER)
    assert "nothing to profile yet" in view._repr_html_()
    with pytest.raises(InputError, match="nothing to profile yet"):
        wf.compare(gather(1), view)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: wf.profile(GATHER), r"Call profile\("),
        (lambda: wf.profile(GATHER.code, (1,), (32,), ()), r"Call profile\("),
        (lambda: wf.profile(GATHER, (1,), (32,), (), shared=4), r"Call profile\("),
        (lambda: wf.compare(gather(1)), r"wf.profile\(.*wf.compare\("),
        (lambda: wf.roofline(GATHER), r"wf.profile\(.*wf.roofline\("),
        (lambda: wf.roofline(gather(1), gather(1, gpu="H100")), "same gpu"),
        (lambda: gather(1).show_line(2), "Lines that did: 3"),
        (lambda: gather(1).show_line(3, "scatter"), "launched: gather"),
    ],
)
def test_a_wrong_call_is_told_the_right_one(call, advice):
    with pytest.raises(InputError, match=advice):
        call()


TILE = "__shared__ int s[32][32]; int u = threadIdx.x % 32; s[threadIdx.x / 32][u] = t; __syncthreads(); int a = 0;"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "blocks", "threads", "words"),
    [
        ("x[t * 8] = t;", 512, 1024, "Scattered memory bounds it: on line 2 a warp touches 32 sectors"),
        (TILE + "for (int i = 0; i < 32; i++) a += s[u][i] * i; x[t] = a;", 512, 1024, "takes 31 passes, where 1"),
        ("atomicAdd(x, t);", 512, 1024, "Atomics bound it: on line 2"),
        ("x[t] += 1;", 4096, 1024, "main memory bounds it"),
        ("float a = t; for (int i = 0; i < 50; i++) a = a * 0.7 + i; x[t] = a;", 512, 256, "Arithmetic in double"),
        ("if (t % 8 == 0) for (int i = 1; i < 50; i++) x[t / 8] += t / (t % 77 + i);", 512, 1024, "Idle lanes"),
        ("int a = t; for (int i = 0; i < 9999; i++) a = a * a + i; x[t] = a;", 1, 32, "a launch has 32 threads"),
        ("x[t] = 1;", 1, 32, "Give it a larger input"),
    ],
)
def test_the_sentence_names_the_planted_cause(body, blocks, threads, words):
    code = f'extern "C" __global__ void k(int* x) {{ int t = blockIdx.x * blockDim.x + threadIdx.x;\n{body} }}'
    view = wf.profile(cp.RawKernel(code, "k"), (blocks,), (threads,), (cp.zeros(1 << 22, cp.int32),), sample=2)
    assert words in repr(view) and "Likeliest cure" in view._repr_html_()


@pytest.mark.parametrize(("index", "passes"), [("t", 1), ("t * 2", 2), ("t * 32", 32), ("t * 33", 1), ("0", 1)])
def test_the_drawing_of_banks_has_the_passes_that_were_counted(index, passes):
    code = f"""extern "C" __global__ void k(int* x) {{ __shared__ int s[1056]; int t = threadIdx.x;
        for (int i = t; i < 1056; i += 32) s[i] = i; __syncthreads();
        int a = s[{index} + x[t]];
        x[t] = a; }}"""
    view = wf.profile(cp.RawKernel(code, "k"), (1,), (32,), (np.zeros(32, np.int32),))
    assert view.lines[3].shared_passes == passes
    if passes > 1:
        assert f"reads s, in {passes} passes" in draw_request(view.costliest.examples[3], 3).alt


@pytest.mark.parametrize(("index", "passes", "lanes"), [("t % 8 * 8 + t / 8", 32, 8), ("t", 4, 8), ("t / 2", 2, 16)])
def test_the_drawing_of_a_wide_request_has_the_passes_that_were_counted(index, passes, lanes):
    code = f"""extern "C" __global__ void k(int4* x) {{ __shared__ int4 s[64]; int t = threadIdx.x;
        s[t] = x[t], s[t + 32] = x[t]; __syncthreads();
        int4 a = s[{index}];
        x[t].x = a.x * a.y + a.z * a.w; }}"""
    view = wf.profile(cp.RawKernel(code, "k"), (1,), (32,), (np.zeros(128, np.int32),))
    assert view.lines[3].shared_passes == passes
    drawing = draw_request(view.costliest.examples[3], 3)
    assert f"in {passes} passes: wide values go {lanes} lanes at a time" in drawing.alt


ONE_LONG_BLOCK = cp.RawKernel(
    """extern "C" __global__ void k(int* x, int which) { int t = blockIdx.x * blockDim.x + threadIdx.x, a = t;
    if (blockIdx.x == which) for (int i = 0; i < 9999; i++) a = a * 31 ^ i;
    x[t] = a; }""",
    "k",
)


def test_a_sample_gives_no_verdict_on_blocks_that_it_did_not_see():
    """Whether it misses the long block or hits it."""
    x = cp.zeros(64 * 32, cp.int32)
    views = [wf.profile(ONE_LONG_BLOCK, (64,), (32,), (x, which), sample=4) for which in range(16)]
    assert {view.limit for view in views} == {"launches", "latency"}
    for view in views:
        assert "from a sample of its blocks" in view.headline
        assert "A sample cannot tell" in repr(view) and "without sample=" in repr(view)
        assert "no change to the kernel" not in view._repr_html_()
    for sample in (None, 64):
        assert "sample" not in repr(wf.profile(ONE_LONG_BLOCK, (64,), (32,), (x, 3), sample=sample))


def test_advice_from_an_even_sample_says_what_it_assumes():
    assert "only if the blocks that the sample left out are like" in repr(gather(8, 4096, sample=2))


@pytest.mark.slow
def test_two_profiles_stand_side_by_side_and_on_a_roofline():
    apart, together = gather(8, 4096, sample=2), gather(1, 4096, sample=2)
    both = wf.compare(apart, together)
    assert f"{apart.seconds / together.seconds:.1f}× faster" in repr(both) and "gather (2)" in both._repr_html_()
    assert "integer operations" in wf.roofline(apart, together.report).alt and "A roofline" in both._repr_html_()


def test_beside_a_gpu_the_measured_time_stands_next_to_the_estimate(monkeypatch):
    cupy = stand_in_cupy.install(monkeypatch)
    names = {"cp": cupy, "kernel": cupy.RawKernel(GATHER.code, "gather")}
    exec("def driver(): kernel((1,), (32,), (cp.zeros(32, 'i4'), cp.zeros(32, 'i4'), 1))", names)

    on_host = np.zeros(32, np.int32), np.zeros(32, np.int32), 1
    for view in wf.profile(names["driver"]), wf.profile(names["kernel"], (1,), (32,), on_host):
        assert view.sectors == 8 and "on the A100. Measured on the NVIDIA A100-SXM4-40GB: " in view._repr_html_()
    launches = names["kernel"].launches
    assert len(launches) == 8 and isinstance(launches[-1][0], cupy.ndarray) and names["cp"] is cupy


def test_the_ragged_end_of_a_loop_is_drawn_only_on_request():
    code = """extern "C" __global__ void k(int* x, const int* lengths) { int t = threadIdx.x, n = lengths[t];
        for (int j = 0; j < n; j++) x[j * 32 + t] += 1; }"""
    lengths = np.repeat(np.int32([65, 64, 63]), [18, 11, 3])
    view = wf.profile(cp.RawKernel(code, "k"), (1,), (32,), (np.zeros((65, 32), np.int32), lengths))
    drawn = re.findall('alt="([^"]*)', view._repr_html_())
    assert not any("idle" in alt for alt in drawn) and view.show_line(2).alt.startswith("Line 2: ")


def test_one_spare_sector_does_not_put_a_few_lanes_before_a_full_warp():
    code = 'extern "C" __global__ void k(int* x) { int t = threadIdx.x; if (t < 32 || t % 16 == 0) x[t] = 1; }'
    view = wf.profile(cp.RawKernel(code, "k"), (1,), (64,), (np.zeros(64, np.int32),))
    assert view.sectors == 6 and len(view.costliest.examples[1].offsets) == 32 and "<img" in view._repr_html_()


def test_lanes_are_drawn_taking_turns_at_a_shared_atomic():
    request = Request("s", "shared", "atomic", 4, 4, 0, {lane: 4 * (lane % 2) for lane in range(32)}, 0, 0)
    assert "updates s, in 16 turns" in draw_request(request, 1).alt


@pytest.mark.parametrize(("skipped", "sectors"), [(0, 4), (1, 5), (8, 4)])
def test_a_slice_keeps_its_place_among_the_sectors(skipped, sectors):
    arguments = cp.zeros(64, cp.int32)[skipped:], np.zeros(32, np.int32), 1
    assert wf.profile(GATHER, (1,), (32,), arguments).sectors == sectors + 4


@pytest.mark.parametrize(
    ("device", "known"),
    [
        ("NVIDIA A100-SXM4-40GB", "A100"),
        ("NVIDIA H100 80GB HBM3", "H100 SXM"),
        ("NVIDIA RTX A4000", "A4000"),
        ("NVIDIA GeForce RTX 2080 Ti", "RTX 2080 Ti"),
        ("NVIDIA GeForce RTX 3090", "RTX 3090"),
        ("NVIDIA GeForce RTX 3090 Ti", None),
        ("NVIDIA GeForce RTX 2080", None),
        ("NVIDIA RTX A1000", None),
    ],
)
def test_a_device_is_matched_to_its_model(device, known):
    assert model_of(device) == known


@pytest.mark.parametrize(("gpu", "untested"), [("T4", True), ("H100 SXM", False)])
def test_a_profile_tells_the_error_that_the_benchmark_measured(gpu, untested):
    kernel = cp.RawKernel('extern "C" __global__ void k(int* x) { x[threadIdx.x] = 1; }', "k")
    view = wf.profile(kernel, (1,), (32,), (cp.zeros(32, cp.int32),), gpu=gpu)
    for text in (repr(view), repr(view.report), view._repr_html_(), wf.compare(view, view)._repr_html_()):
        assert measured_error(gpu) in text
        assert ("None was timed on the" in text) == untested
