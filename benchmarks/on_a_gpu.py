"""The profile's estimates against the clock of a GPU.

    python -m benchmarks.on_a_gpu --time    # on a GPU: time every kernel, and save the times in gpu_times/
    python -m benchmarks.on_a_gpu           # anywhere: compare the estimates with the saved times

Timing needs only CuPy. A kernel's launches are replayed from a graph, so Python's time is left out.
"""

import argparse
import json
import math
import statistics
import sys
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "helpers")]

import rawsim
from benchmarks.held_out_kernels import HELD_OUT
from benchmarks.measured_gpus import summary
from benchmarks.probe_kernels import PROBES
from benchmarks.published_kernels import LADDERS, TRANSPOSE, Ladder, Rung
from benchmarks.simulator_kernels import OTHERS, TUNED, Work, reals
from rawsim.device.gpus import GRAPH_NODE
from wavefront.profiles.timing import device_name, model_of

TIMES = ROOT / "benchmarks/gpu_times"
LEAST_SECONDS, REPLAYS = 2e-3, 5
SAMPLE = 4


def as_work(ladder: Ladder, rung: Rung) -> Work:
    """Return a rung of a published ladder, on random inputs."""
    n = 4096 if ladder is TRANSPOSE else ladder.n
    return Work(
        f"{ladder.name}: {rung.name}",
        rung.code,
        lambda: [reals(*shape) for shape in ladder.arrays(n)],
        lambda: [(*rung.shape(n), (n,))],
    )


GROUPS = {
    "probes": PROBES,
    "ladders": [as_work(ladder, rung) for ladder in LADDERS for rung in ladder.rungs],
    "the simulator's": TUNED + OTHERS,
    "held out": HELD_OUT,
}


def launches(cp: Any, work: Work) -> list[tuple[Any, ...]]:
    """Return the grid, the block and the arguments of each launch."""
    arrays = [cp.asarray(array) for array in work.arrays()]
    return [(grid, block, (*arrays, *map(np.int32, numbers))) for grid, block, numbers in work.launches()]


def measure(cp: Any, work: Work) -> float:
    """Return the median seconds of a kernel's launches. A short one is repeated in its graph."""
    kernel, calls = cp.RawKernel(work.cuda, "k"), launches(cp, work)
    kernel.compile()

    def replayed(rounds: int) -> float:
        with cp.cuda.Stream() as stream:
            stream.begin_capture()
            for call in calls * rounds:
                kernel(*call)
            graph, seconds = stream.end_capture(), []
            graph.launch(stream)  # to warm up
            for _ in range(REPLAYS):
                start = stream.record()
                graph.launch(stream)
                (end := stream.record()).synchronize()
                seconds.append(cp.cuda.get_elapsed_time(start, end) / 1e3)
        return statistics.median(seconds) / rounds

    once = replayed(1)
    return once if once > LEAST_SECONDS else replayed(math.ceil(LEAST_SECONDS / once))


def host_costs(cp: Any) -> dict[str, float]:
    """Return the median seconds of a launch from Python, and of copies, each in a run of many."""
    kernel = cp.RawKernel('extern "C" __global__ void k(int* a, int* b, int* c, int n, int d, int i, int j) {}', "k")
    word, large = np.zeros(1, np.int32), np.ones(64 << 20, np.uint8)
    x, y, wait = cp.asarray(word), cp.asarray(large), cp.cuda.Device().synchronize
    launch = partial(kernel, (1,), (32,), (x, x, x, 1, 2, 3, 4))
    actions = {
        "a launch with seven arguments": (2000, launch),
        "a launch and a wait": (500, lambda: (launch(), wait())),
        "4 bytes to the device": (500, partial(cp.asarray, word)),
        "4 bytes to the host": (500, x.get),
        "64 MiB to the device": (2, lambda: (cp.asarray(large), wait())),
        "64 MiB to the host": (2, y.get),
    }
    return {
        name: statistics.median(timeit.repeat(action, wait, number=count)) / count
        for name, (count, action) in actions.items()
    }


def estimate(work: Work, gpu: str) -> tuple[float, str | None]:
    """Return the estimated seconds of a kernel's launches in a graph, and what limits the kernel."""
    kernel, calls = rawsim.RawKernel(work.cuda, "k"), launches(rawsim, work)
    with rawsim.checks("bounds"), rawsim.profile(gpu, None if work in GROUPS["the simulator's"] else SAMPLE) as report:
        for call in calls:
            kernel(*call)
    own = report.kernels["k"]
    return own.seconds + len(calls) * GRAPH_NODE, max(own.causes, key=own.causes.__getitem__)


def save_times() -> None:
    """Time every kernel on the GPU at hand."""
    import cupy

    times = host_costs(cupy) | {work.name: measure(cupy, work) for group in GROUPS.values() for work in group}
    times = {name: float(f"{seconds:.4g}") for name, seconds in times.items()}
    versions = {"CuPy": cupy.__version__, "NVRTC": ".".join(map(str, cupy.cuda.nvrtc.getVersion()))}
    path = TIMES / f"{device_name(cupy).replace(' ', '-')}.json"
    TIMES.mkdir(exist_ok=True)
    path.write_text(json.dumps({"device": device_name(cupy), **versions, "seconds": times}, indent=1) + "\n", "utf-8")
    print(f"Saved {path}")


def saved_times() -> Iterator[tuple[str, dict[str, float]]]:
    """Yield the name of each timed GPU that the profile has a model of, and its kernels' seconds."""
    for path in sorted(TIMES.glob("*.json")):
        saved = json.loads(path.read_text("utf-8"))
        if gpu := model_of(saved["device"]):
            yield gpu, saved["seconds"]


def main() -> None:
    """Time the kernels, or print the errors of their estimates."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--time", action="store_true", help="time the kernels on the GPU at hand")
    parser.add_argument("--verbose", action="store_true", help="print each kernel's times")
    options = parser.parse_args()
    if options.time:
        return save_times()
    rows = ["| Card | Kernels | How many | Estimate ÷ measured | Median | Median error | Worst | Past 1.35× |"]
    rows.append("|---" * 8 + "|")
    for gpu, times in saved_times():
        for title, group in GROUPS.items():
            ratios = []
            for work in group:
                seconds, limit = estimate(work, gpu)
                ratios.append(seconds / times[work.name])
                if options.verbose:
                    print(f"{gpu}, {work.name}: {times[work.name] * 1e6:,.1f} µs, estimated {ratios[-1]:.2f}×, {limit}")
            rows.append(f"| {gpu} | {title} | {summary(ratios)} |")
    print(rawsim.compiler_version(), "", *rows, sep="\n")


if __name__ == "__main__":
    main()
