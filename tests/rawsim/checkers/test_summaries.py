"""Optimised code keeps one summary for eight elements. Its reports must be those of code that keeps none."""

import os
import random
from contextlib import nullcontext

import numpy as np
import pytest

import rawsim as cp
from rawsim.settings import optimised

BLOCKS, THREADS, STEPS, SIZE = 2, 64, 5, 200
ACCESSES = ["sum += a[at + t];", "sum += a[at + t];", "a[at + t] = ++value;", "sum += a[at];", "a[at] = ++value;"]


def kernel_for(space, means):
    lines = [f"if (what == {n} && low <= t && t < high) {access}" for n, access in enumerate(ACCESSES)]
    lines += [f"if (what == {n}) {call};" for n, call in enumerate(means, len(ACCESSES))]
    shared = f"__shared__ int a[{SIZE}]; for (int i = t; i < {SIZE}; i += {THREADS}) a[i] = 0; __syncthreads();"
    body = "\n".join(lines)
    code = f"""extern "C" __global__ void k(const int* script, int* x) {{
        int t = threadIdx.y * blockDim.x + threadIdx.x, sum = 0, value = 1000 * t + 100 * blockIdx.x;
        {shared if space == "shared" else "int* a = x;"}
        for (int step = 0; step < {STEPS}; step++) {{
            const int* row = script + (blockIdx.x * {STEPS} + step) * 4;
            int what = row[0], at = row[1], low = row[2], high = row[3];
            {body}
        }}
    }}"""
    return cp.RawKernel(code, "k")


def random_step(rng, means):
    """Mostly whole eights of threads on whole eights of elements, which is what a summary can stand for."""
    what = rng.choice([0, 1, 2, 0, 1, 2, 3, 4, *range(len(ACCESSES), len(ACCESSES) + len(means))])
    low = rng.choice([0, 0, 0, 8, 32, 40, 3])
    high = low + 1 if what == 4 else rng.choice([64, 64, low + 8, low + 16, low + 24, low + 5])
    return what, rng.choice([64, 64, 64, 64, 128, 0, 32, 56, 72, 63, 144]), low, high


def report(kernel, block, script, mode):
    x = cp.zeros(SIZE, cp.int32)
    with mode(), cp.findings() as found:
        for each in script:  # the second launch finds the first one's summaries
            kernel((BLOCKS,), block, (cp.asarray(each), x))
    return [str(each) for each in found]


@pytest.mark.parametrize(
    ("space", "means", "block"),
    [
        ("global", [], (64,)),
        ("shared", ["__syncthreads()"], (64,)),
        pytest.param("global", ["__syncthreads()", "__syncwarp()"], (64,), marks=pytest.mark.slow),
        pytest.param("global", ["__syncthreads()"], (16, 4), marks=pytest.mark.slow),
        pytest.param("shared", ["__syncthreads()", "__syncwarp()"], (8, 8), marks=pytest.mark.slow),
    ],
)
def test_findings_do_not_depend_on_summaries(space, means, block, monkeypatch):
    monkeypatch.setattr("rawsim.runtime.plans._SECONDS_AN_INSTRUCTION", 1e6)
    kernel, rng, verdicts = kernel_for(space, means), random.Random(len(means)), set()
    for _ in range(int(os.environ.get("RANDOM_SCRIPTS", "200"))):
        script = np.array([random_step(rng, means) for _ in range(2 * BLOCKS * STEPS)], np.int32).reshape(2, -1, 4)
        script[:, :, 0][np.random.default_rng(rng.getrandbits(32)).random(script.shape[:2]) < rng.random()] = -1
        expected, got = (report(kernel, block, script, mode) for mode in (nullcontext, optimised))
        assert got == expected, script.tolist()
        verdicts.add(bool(expected))
    assert verdicts == {True, False}


FILL = 'extern "C" __global__ void k(int* x, int at) { x[at + threadIdx.x] += 1; }'


def test_neighbouring_threads_on_neighbouring_elements_leave_the_elements_own_entries_untouched():
    x = cp.zeros(256, cp.int32)
    with optimised():
        cp.RawKernel(FILL, "k")((1,), (128,), (x, 64))
    assert x._allocation.summaries.any() and not x._allocation.shadow.any()


@pytest.mark.parametrize(("first", "second"), [(64, 64), (64, 65), (65, 64), (0, 96), (0, 97), (0, 160)])
def test_a_race_between_streams_is_found_at_the_same_element(first, second):
    def found_in(mode):
        kernel, x = cp.RawKernel(FILL, "k"), cp.zeros(256, cp.int32)
        cp.cuda.Device().synchronize()
        with mode(), cp.findings() as found:
            with cp.cuda.Stream(non_blocking=True):
                for at in (first, second):
                    kernel((1,), (32,), (x, at))
            for at in (32, 63, 128):
                with cp.cuda.Stream(non_blocking=True):
                    kernel((1,), (2 + at % 2,), (x, at + 64 * (at == 32)))
            cp.cuda.Device().synchronize()
        return [str(each) for each in found]

    assert found_in(optimised) == found_in(nullcontext)


@pytest.mark.parametrize("mode", [nullcontext, optimised])
def test_a_copy_of_unwritten_bytes_races_with_an_access_that_only_a_summary_has(mode):
    code = """struct Box { int inside; };
    extern "C" __global__ void k(Box* x, const Box* unset) {
        int t = threadIdx.x;
        if (t < 32) x[t].inside = t;
        else x[t - 32] = unset[t];
    }"""
    with mode(), cp.findings() as found:
        cp.RawKernel(code, "k")((1,), (64,), (cp.zeros(32, cp.int32), cp.empty(64, cp.int32)))
    assert [(each.kind, each.line) for each in found] == [("race", 5)]
