"""The simulator against its targets: `uv run --with numba python -m benchmarks.simulator [PART ...]`.

The part `against_pocl` needs a Python that has PoCL, named by POCL_PYTHON:

    micromamba create -p /tmp/pocl -c conda-forge pocl-cpu pyopencl numpy
    export POCL_PYTHON=/tmp/pocl/bin/python
"""

import itertools
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

import rawsim as cp
from benchmarks import simulator_kernels as kernels
from benchmarks import simulator_work as work
from benchmarks.published_kernels import SGEMM, Rung

SIDE = 8_000
Row = tuple[str, str, str]


def timed(
    run: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """The best time, and the result. CPU time depends less on what else the machine is doing."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = run()
        seconds.append(clock() - start)
    return min(seconds), result


def on_dna(sweep: work.Sweep, side: int) -> Callable[[], int]:
    return partial(sweep, *np.random.default_rng(0).integers(0, 4, (2, side), dtype=np.int32))


def on_simulator(each: kernels.Work, setting: Callable[[], Any]) -> tuple[float, float]:
    """The best time of three runs, after one that compiles, and the sum of the result."""
    kernel, launches, seconds = cp.RawKernel(each.cuda, "k"), list(each.launches()), []
    for _ in range(4):
        arrays = [cp.asarray(array) for array in each.arrays()]
        with setting():
            start = time.process_time()
            for grid, block, numbers in launches:
                kernel(grid, block, (*arrays, *numbers))
            seconds.append(time.process_time() - start)
    return min(seconds[1:]), float(arrays[0].get().sum(dtype=np.float64))


def against_pocl() -> Iterator[Row]:
    if "POCL_PYTHON" not in os.environ:
        yield "against PoCL", "POCL_PYTHON is not set: see the top of benchmarks/simulator.py", ""
        return
    targets = ["0.4 / 0.7", "0.3 / 0.7", "0.25 / 0.3", "0.6 / 2.0", *["0.5 / 1.0"] * len(kernels.OTHERS)]
    for each, target in zip(kernels.TUNED + kernels.OTHERS, targets, strict=True):
        command = [os.environ["POCL_PYTHON"], kernels.__file__, each.name]
        printed = subprocess.check_output(command, env=os.environ | {"POCL_CPU_MAX_CU_COUNT": "1"})
        peer, total = map(float, printed.split())
        runs = [on_simulator(each, partial(cp.checks, level)) for level in ("bounds", "all")]
        assert all(np.isclose(got, total, rtol=1e-3) for _, got in runs), each.name
        ratios = " / ".join(f"{seconds / peer:.2f}" for seconds, _ in runs)
        yield f"{each.name}, bounds / all checks, against {peer:.2f} s on one core of PoCL", ratios, f"≤ {target}"


def against_gcc() -> Iterator[Row]:
    peer, score = timed(on_dna(work.compiled_by_gcc(), SIDE))
    yield f"the compact loop order in C, `gcc -O2`, {SIDE:,}²", f"{peer:.2f} s", ""
    levels: tuple[Literal["bounds", "all"], ...] = ("bounds", "all")
    for (sweep, level), target in zip(
        itertools.product((work.compact, work.tiled), levels), (1.5, 6, 8, 20), strict=True
    ):
        with cp.checks(level):
            seconds, got = timed(on_dna(sweep, SIDE))
        assert got == score
        yield f"{sweep.__name__}, {level} checks", f"{seconds / peer:.2f}×", f"≤ {target}×"


def against_numba() -> Iterator[Row]:
    if not find_spec("numba"):
        yield "against Numba's simulator", "Numba is not installed", "≥ 1,000×"
        return
    peer, score = timed(on_dna(work.simulated_by_numba(), 320), repeats=1)
    seconds, got = timed(on_dna(work.compact, 320), repeats=20)
    assert got == score
    yield "against Numba's simulator, 320², all checks", f"{peer / seconds:,.0f}× faster", "≥ 1,000×"


def latencies() -> Iterator[Row]:
    H, codes, edits = cp.zeros((9, 9), cp.int32), cp.zeros(8, cp.int32), itertools.count()

    def edit() -> None:
        kernel = cp.RawKernel(f"{work.ADVANCE}// edit {next(edits)}", "advance", work.OPTIONS)
        kernel((1,), (32,), (H, codes, codes, 8, 9, 1, 8))
        H.get()

    median = statistics.median(timed(edit, 1, time.perf_counter)[0] for _ in range(21))
    yield "edit a kernel, compile, first result", f"{median * 1e3:.0f} ms", "≤ 150 ms"

    tiny = cp.RawKernel('extern "C" __global__ void tiny(int* x, int n) { x[0] = n; }', "tiny")

    def launches() -> None:
        for n in range(20_000):
            tiny((1,), (1,), (codes, n))

    yield "a launch of a tiny kernel", f"{timed(launches)[0] / 20_000 * 1e6:.1f} µs", "≤ 10 µs"
    with cp.cuda.Stream():
        seconds, _ = timed(launches)
    cp.cuda.Device().synchronize()
    yield "the same on a stream", f"{seconds / 20_000 * 1e6:.1f} µs", "≤ 10 µs"


def growth() -> Iterator[Row]:
    costs = []
    for side in (2_530, SIDE):
        seconds, _ = timed(on_dna(work.compact, side))
        tracemalloc.start()
        on_dna(work.compact, side)()
        costs.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    time_ratio, memory_ratio = np.divide(costs[1], costs[0])
    yield "ten times the cells, compact, all checks", f"{time_ratio:.1f}× time, {memory_ratio:.1f}× memory", "about 10×"


def extremes() -> Iterator[Row]:
    x = cp.zeros(1024, cp.int32)

    def run(body: str, blocks: int = 1, threads: int = 32) -> list[cp.KernelError]:
        code = f'extern "C" __global__ void k(int* x) {{ int t = threadIdx.x;\n{body} }}'
        with cp.findings() as found:
            cp.RawKernel(code, "k")((blocks,), (threads,), (x,))
        return found

    for lines in (500, 2_000):
        body = "".join(f"x[t] += {k};\n" for k in range(lines))
        yield f"the first launch of {lines:,} lines of accesses", f"{timed(partial(run, body), 1)[0]:.1f} s", "in step"
    one_lane = "if (t == 5) for (int i = 0; i < 20000000; i++) x[t] += x[32 + (x[t] + i) % 64] ^ i;"
    yield "20 million rounds in one lane", f"{timed(partial(run, one_lane), 2)[0]:.2f} s", ""
    locking = "while (atomicCAS(x, 0, 1)) {} __threadfence(); x[1]++; __threadfence(); atomicExch(x, 0);"
    x.fill(0)
    yield "65,536 threads take one lock", f"{timed(partial(run, locking, 256, 256))[0]:.2f} s", ""
    for name, threads, body in (
        ("one thread", 1, "for (;;) x[t] += x[t + 32];"),
        ("one lane of a warp", 32, "while (t == 5) x[t] += x[32 + (x[t] & 63)];"),
        ("a warp", 32, "for (;;) x[7 * t] += x[7 * t + 1];"),
        ("barriers", 256, "for (;;) { x[t]++; __syncthreads(); }"),
        ("a lock", 32, "while (atomicCAS(x + 1000, 0, 1)) {}"),
    ):
        seconds, found = timed(partial(run, body, 1, threads), 1)
        assert found[0].kind == "timeout"
        yield f"an endless loop is stopped: {name}", f"{seconds:.1f} s", "≤ 5 s"


def profiles() -> Iterator[Row]:
    def product(rung: Rung, n: int) -> Callable[[], None]:
        return partial(SGEMM.launch, cp, rung, n, SGEMM.zeros(cp, n))

    def profiled(run: Callable[[], Any], sample: int | None = None) -> float:
        with cp.profile(sample=sample) as report:
            run()
        return report.seconds

    runs: dict[str, Callable[[], Any]] = {
        "compact, 4,000²": on_dna(work.compact, 4_000),
        "compact, 320²": on_dna(work.compact, 320),
        "tiled, 4,000²": on_dna(work.tiled, 4_000),
        **{f"{rung.name} product, 512²": product(rung, 512) for rung in SGEMM.rungs},
    }
    for name, run in runs.items():
        repeats = 30 if name.endswith("320²") else 3  # enough to reach optimised code
        ratio = timed(partial(profiled, run), repeats)[0] / timed(run, repeats)[0]
        yield f"a profile against all checks: {name}", f"{ratio:.1f}×", "≤ 3×"
    # A comment makes each a new kernel, so that compiling is timed too.
    fresh = (replace(rung, code=f"{rung.code} // new") for rung in SGEMM.rungs)
    slowest = max(timed(partial(profiled, product(rung, 4096), 4), repeats=1)[0] for rung in fresh)
    yield "the slowest first profile of a 4,096² product, `sample=4`", f"{slowest:.1f} s", "< 20 s"


def main() -> None:
    print(f"{cp.compiler_version()}\n\n| Work | Measured | Target |\n|---|---|---|")
    parts = {
        part.__name__: part
        for part in (against_pocl, against_gcc, against_numba, latencies, growth, extremes, profiles)
    }
    for name in sys.argv[1:] or parts:
        for row in parts[name]():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
