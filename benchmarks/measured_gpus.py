"""The profile's estimates against times measured on real GPUs.

    git clone https://github.com/AutoTuningAssociation/benchmark_hub hub && git -C hub checkout 8eeb99e
    git clone https://github.com/HiPerCoRe/KTT ktt && git -C ktt checkout 6a8cea9
    uv run python -m benchmarks.measured_gpus hub ktt

The kernels and the measurements are those projects' own. Each kernel has thousands of variants, of which a seeded draw
takes a few. Every third of those, and all on the cards in `held_out_cards`, were held out while the model was made.
"""

import argparse
import gzip
import itertools
import json
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import rawsim

SEED, SAMPLE = 24, 2
SIDE, FILTER, POINTS, VERTICES = 4096, 15, 20_000_000, 600

Variant = tuple[tuple[str, int], ...]  # the value of each macro
Launch = tuple[tuple[int, ...], tuple[int, ...], tuple[Any, ...]]  # a grid, a block and the arguments


def kernel_tuner_times(path: Path) -> dict[Variant, float]:
    """Read each variant's seconds from a cache of Kernel Tuner. Only `use_shmem=1` timed the published source."""
    data, times = json.loads(gzip.decompress(path.read_bytes())), {}
    for row in data["cache"].values():
        if isinstance(row["time"], float) and row.get("use_shmem", 1):
            times[tuple((name, row[name]) for name in data["tune_params_keys"])] = row["time"] / 1e3
    return times


def ktt_times(path: Path) -> dict[Variant, float]:
    """Read each variant's seconds from the output of KTT. Tiles past 16 are slow to compile, and left out."""
    times = {}
    for row in json.loads(gzip.decompress(path.read_bytes()))["Results"]:
        macros = {each["Name"]: each["Value"] for each in row["Configuration"]}
        if row["Status"] == "Ok" and macros["TILE_SIZE_X"] * macros["TILE_SIZE_Y"] <= 16:
            times[tuple(macros.items())] = row["ComputationResults"][0]["Duration"] / 1e6
    return times


def convolution(macros: dict[str, int], module: rawsim.RawModule) -> Launch:
    """Return the launch of a convolution. Its work does not depend on the image, which is left as zeros."""
    sizes = {name.lower(): value for name, value in macros.items()}
    block = sizes["block_size_x"], sizes["block_size_y"]
    grid = math.ceil(SIDE / block[0] / sizes["tile_size_x"]), math.ceil(SIDE / block[1] / sizes["tile_size_y"])
    lengths = SIDE**2, (SIDE + FILTER - 1) ** 2, FILTER**2
    return grid, block, tuple(rawsim.zeros(length, rawsim.float32) for length in lengths)


def point_in_polygon(macros: dict[str, int], module: rawsim.RawModule) -> Launch:
    """Return a launch on the inputs of Kernel Tuner's example: normal points, and a polygon on the unit circle."""
    rng = np.random.default_rng(SEED)
    angles = np.sort(rng.uniform(0, 2 * np.pi, VERTICES))[::-1]
    vertices = rawsim.ndarray((VERTICES, 2), rawsim.float32, module.get_global("d_vertices"))
    vertices[:] = rawsim.asarray(np.stack([np.cos(angles), np.sin(angles)], 1), rawsim.float32)
    points = rawsim.asarray(np.resize(rng.standard_normal(1 << 16, np.float32), 2 * POINTS))
    threads = macros["block_size_x"]
    grid = (math.ceil(POINTS / threads / macros["tile_size"]),)
    return grid, (threads,), (rawsim.zeros(POINTS, rawsim.int32), points, np.int32(POINTS))


@dataclass(frozen=True)
class Kernel:
    """A kernel that was timed. `times` has the file of each card's times in the hub."""

    title: str
    name: str
    source: Path
    times: dict[str, Path]
    read: Callable[[Path], dict[Variant, float]]
    launch: Callable[[dict[str, int], rawsim.RawModule], Launch]
    variants: int = 30
    held_out_cards: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """One variant of a kernel, and the seconds that it took on one card."""

    kernel: Kernel
    variant: Variant
    card: str
    seconds: float
    held_out: bool


def kernels(hub: Path, ktt: Path | None) -> list[Kernel]:
    """Return the kernels whose sources are at hand."""
    unused, geforce = hub / "currently_unused", ("RTX 2080 Ti", "RTX 3090")
    found = [
        Kernel(
            "convolution",
            "convolution_kernel",
            hub / "kernels/convolution_milo.cu",
            {card: hub / f"cachefiles/convolution_milo/{card}.json.gz" for card in ("A100", "A6000", "A4000")},
            kernel_tuner_times,
            convolution,
            held_out_cards=("A4000",),
        ),
        Kernel(
            "point in polygon",
            "cn_pnpoly",
            unused / "kernels/pnpoly.cu",
            {card: unused / f"cachefiles/pnpoly/{card.replace(' ', '_')}.json.gz" for card in geforce},
            kernel_tuner_times,
            point_in_polygon,
        ),
    ]
    if ktt:
        source = ktt / "Examples/KernelTunerConvolution/KernelTunerConvolution.cu"
        files = (unused / f"cachefiles/KTT data/KTConvolutionOutput_{card}.json.gz" for card in ("2080Ti", "3090"))
        times = dict(zip(geforce, files, strict=True))
        found.append(Kernel("KTT's convolution", "Convolution", source, times, ktt_times, convolution, variants=12))
    return found


def draw(kernel: Kernel) -> Iterator[Row]:
    """Yield a row on each card for each of the variants that the seed picks from those that ran on all."""
    times = {card: kernel.read(path) for card, path in kernel.times.items()}
    everywhere = sorted(set.intersection(*map(set, times.values())))
    for number, variant in enumerate(random.Random(SEED).sample(everywhere, kernel.variants)):
        for card, seconds in times.items():
            yield Row(kernel, variant, card, seconds[variant], number % 3 == 2 or card in kernel.held_out_cards)


def prepare(row: Row) -> tuple[rawsim.RawKernel, Launch]:
    """Compile a row's variant, and return it with its launch."""
    options = tuple(f"-D{name}={value}" for name, value in row.variant)
    module = rawsim.RawModule(code=row.kernel.source.read_text(), options=options, name_expressions=[row.kernel.name])
    return module.get_function(row.kernel.name), row.kernel.launch(dict(row.variant), module)


def estimate(row: Row) -> float:
    """Return the estimated seconds of a row's kernel, without its launch."""
    kernel, launch = prepare(row)
    with rawsim.checks("bounds"), rawsim.findings(), rawsim.profile(row.card, SAMPLE) as report:
        kernel(*launch)
    return sum(each.seconds for each in report.kernels.values())


def summary(ratios: list[float]) -> str:
    """Return the table's cells for these ratios of estimate to measurement. An error is a ratio or its inverse."""
    errors = [max(ratio, 1 / ratio) for ratio in ratios]
    return (
        f"{len(ratios)} | {min(ratios):.2f} to {max(ratios):.2f} | {statistics.median(ratios):.2f} | "
        f"{statistics.median(errors):.2f}× | {max(errors):.2f}× | {sum(error > 1.35 for error in errors)}"
    )


def print_table(results: list[tuple[Row, float]]) -> None:
    """Print the errors of these estimates by kernel and card, for the tuned rows and then for the others."""
    print("| Rows | Kernel | Card | Variants | Estimate ÷ measured | Median | Median error | Worst | Past 1.35× |")
    print("|---" * 9 + "|")
    for held_out, label in ((False, "tuned"), (True, "held out")):
        groups = defaultdict(list)
        for row, seconds in results:
            if row.held_out == held_out:
                groups[row.kernel.title, row.card].append(seconds / row.seconds)
        for (title, card), ratios in groups.items():
            print(f"| {label} | {title} | {card} | {summary(ratios)} |")
        if groups:
            print(f"| **{label}** | all | | {summary(list(itertools.chain(*groups.values())))} |")


def main() -> None:
    """Estimate every row, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hub", type=Path, help="a clone of AutoTuningAssociation/benchmark_hub")
    parser.add_argument("ktt", type=Path, nargs="?", help="a clone of HiPerCoRe/KTT, for one more kernel")
    arguments = parser.parse_args()
    chosen = kernels(arguments.hub, arguments.ktt)
    for path in (path for kernel in chosen for path in (kernel.source, *kernel.times.values())):
        if not path.is_file():
            parser.error(f"{path} is missing. Run this with --help to see how to get it.")
    print(f"{rawsim.compiler_version()}\n")
    print_table([(row, estimate(row)) for kernel in chosen for row in draw(kernel)])


if __name__ == "__main__":
    main()
