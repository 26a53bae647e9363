"""Cell updates a second on every rung of the course, beside CPU aligners: `python -m benchmarks.ladder`.

It needs only what the GPU check needs. On the simulator it runs small inputs, which proves the scores and no more.
`--estimates T4` runs nothing in full, and gives the profile's estimate for each rung at the size that a GPU gets.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / folder) for folder in ("helpers", "autograder")]

import rawsim
import wavefront as wf
from benchmarks.strips import STRIPS
from rawsim.device.gpus import GPUS
from tests.support.lessons import lesson
from wavefront.profiles.timing import device_name, model_of

SCORING = wf.Scoring()
STRICT = wf.Scoring(2, -3, 5)


@dataclass(frozen=True)
class Sizes:
    """The side of the square for each rung, the copies of the 94 orchids, and the number of reads."""

    full: int
    compact: int
    one_block: int
    tiles: int
    peers: int
    query: int
    copies: int
    reads: int


ON_A_GPU = Sizes(2_000, 8_000, 1_024, 100_000, peers=4_000, query=740, copies=2_500, reads=512_000)
SIMULATED = Sizes(40, 200, 100, 300, peers=300, query=21, copies=1, reads=32)


@dataclass(frozen=True)
class Rung:
    name: str
    cells: int
    run: Callable[[], Any]
    expected: Callable[[], Any]
    sample: int = 1
    """How many blocks of each launch an estimate runs."""


def best_score(a: np.ndarray, b: np.ndarray, scoring: wf.Scoring = SCORING) -> int:
    """Row by row, in linear memory and independent of the sweeps. A run of moves from the left is a running maximum."""
    row, ramp, best = np.zeros(len(b) + 1, np.int32), scoring.gap * np.arange(len(b) + 1, dtype=np.int32), 0
    pairs = {base: np.where(b == base, scoring.match, scoring.mismatch).astype(np.int32) for base in set(a.tolist())}
    for base in a.tolist():
        row[1:] = np.maximum(np.maximum(row[:-1] + pairs[base], row[1:] - scoring.gap), 0)
        row = np.maximum.accumulate(row + ramp) - ramp
        best = max(best, int(row.max()))
    return best


def pair(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Random DNA, and a copy in which one base in five was drawn again."""
    random = np.random.default_rng(side)
    a, noise = random.integers(0, 4, (2, side), dtype=np.int32)
    return a, np.where(random.random(side) < 0.2, noise, a)


@cache
def score_of_pair(side: int) -> int:
    return best_score(*pair(side))


def on_a_pair(name: str, side: int, score: Callable[[np.ndarray, np.ndarray], Any]) -> Rung:
    return Rung(f"{name}, {side:,}²", side * side, partial(score, *pair(side)), partial(score_of_pair, side))


def skewed_sweep(kernel: Any, a: np.ndarray, b: np.ndarray) -> int:
    m, n, on_device = len(a), len(b), (wf.cp.asarray(a), wf.cp.asarray(b))
    D = wf.cp.zeros((m + n + 1, m + 1), wf.cp.int32)
    for d in range(2, m + n + 1):
        i_start = max(1, d - n)
        count = min(m, d - 1) - i_start + 1
        kernel(((count + 31) // 32,), (32,), (D, *on_device, m, d, i_start, count))
    return int(D.max())


def pairwise(sizes: Sizes) -> Iterator[Rung]:
    two, seven, eight = lesson(2).definitions(), lesson(7).definitions("genes"), lesson(8).definitions()
    yield on_a_pair("full matrix", sizes.full, lambda a, b: two["full_sweep"](two["sweep_step"], a, b).max())
    yield on_a_pair("compact", sizes.compact, partial(seven["by_diagonals"], seven["advance"]))
    yield on_a_pair("by diagonals", sizes.compact, partial(skewed_sweep, lesson(10).definitions()["skewed"]))

    a, b = pair(sizes.compact)
    with wf.cp.cuda.Stream() as stream:
        H, on_device = wf.cp.zeros((len(a) + 1, len(b) + 1), wf.cp.int32), (wf.cp.asarray(a), wf.cp.asarray(b))
        stream.begin_capture()
        seven["launch_all"](seven["advance"], H, *on_device)
        graph = stream.end_capture()

    def replay(*_: object) -> int:
        with stream:
            H.fill(0)
            graph.launch(stream)
            return int(H.max())

    yield on_a_pair("graph", sizes.compact, replay)
    yield on_a_pair("one block", sizes.one_block, partial(seven["by_one_block"], seven["one_block"]))
    for size in (32, 64):
        kernel = wf.cp.RawKernel(eight["tile"].code, "tile", (*SCORING.defines, f"-DTILE={size}"))
        yield on_a_pair(f"tiles of {size}", sizes.tiles, partial(eight["tile_sweep"], kernel, size=size))


@dataclass(frozen=True)
class Database:
    """Copies of some sequences, longest first. It is on the device already, as it is when one query follows another."""

    name: str
    query: np.ndarray
    sequences: list[np.ndarray]
    copies: int
    scoring: wf.Scoring
    sample: int

    def rungs(self, sprint: bool) -> Iterator[Rung]:
        cp, m, count = wf.cp, len(self.query), len(self.sequences) * self.copies
        order, columns = lesson(9).definitions()["interleave"](self.sequences)
        lengths = np.repeat([len(self.sequences[index]) for index in order], self.copies).astype(np.int32)
        query, on_device = cp.asarray(self.query), cp.asarray(lengths)

        def expected() -> np.ndarray:
            scores = [best_score(self.query, self.sequences[index], self.scoring) for index in order]
            return np.repeat(scores, self.copies)

        def rung(name: str, code: str, strip: int, lanes: int, table: Any, arguments: Callable[[Any], Any]) -> Rung:
            kernel = cp.RawKernel(code, name.split(":")[0], (*self.scoring.defines, f"-DSTRIP={strip}"))

            def search() -> np.ndarray:
                best = cp.zeros(count, cp.int32)
                kernel(((count * lanes + 127) // 128,), (128,), (query, table, on_device, *arguments(best)))
                return best.get()

            return Rung(f"{name}, {count:,} {self.name}", m * int(lengths.sum()), search, expected, self.sample)

        def with_scratch(best: Any) -> tuple[Any, ...]:
            return cp.zeros_like(in_columns), best, m, count

        in_rows = cp.asarray(np.repeat(columns.T, self.copies, axis=0))
        cascade = lesson(11).definitions()["cascade"].code
        yield rung(
            "cascade: a warp each", cascade, -(-m // 32), 32, in_rows, lambda best: (best, m, count, len(columns))
        )
        in_columns = cp.asarray(np.repeat(columns, self.copies, axis=1))
        scan = lesson(9).definitions()["scan"].code
        yield rung("scan: a thread each", scan, 1, 1, in_columns, lambda best: (*with_scratch(best), 1, count))
        yield rung("strips: a thread each", STRIPS, 16, 1, in_columns, with_scratch)
        if sprint:
            yield rung("sprint: 8 lanes each", lesson(12).definitions()["sprint"].code, 16, 8, in_columns, with_scratch)


def databases(sizes: Sizes) -> Iterator[Rung]:
    orchids = [wf.encode("A", orchid.sequence)[1] for orchid in wf.orchids()]
    yield from Database("orchids", orchids[0][: sizes.query], orchids, sizes.copies, SCORING, sample=1).rungs(
        sprint=False
    )
    # Like lesson 12's, whose kernel takes a query of at most 128 bases, and no N.
    region, random = wf.encode("A", wf.bundled("globin-region").sequence)[1], np.random.default_rng(12)
    kinds = min(sizes.reads, 1_280)
    places = zip(random.integers(0, len(region) - 100, kinds), random.integers(20, 101, kinds), strict=True)
    reads, probe = [region[at : at + n] for at, n in places], wf.encode(wf.bundled("HBB").sequence[:128], "A")[0]
    yield from Database("reads", probe, reads, sizes.reads // kinds, STRICT, sample=16).rungs(sprint=True)


def peers(sizes: Sizes) -> Iterator[Rung]:
    texts = ["".join("ACGT"[code] for code in codes) for codes in pair(sizes.peers)]
    yield on_a_pair("NumPy sweep", sizes.peers, lambda *_: wf.sweep(texts[0], texts[1]).max())
    if find_spec("Bio"):
        from Bio.Align import PairwiseAligner

        aligner = PairwiseAligner(mode="local", match_score=3, mismatch_score=-3, gap_score=-2)
        yield on_a_pair("Biopython", sizes.peers, lambda *_: aligner.score(*texts))
    if find_spec("parasail"):
        import parasail

        matrix = parasail.matrix_create("ACGT", 3, -3)
        yield on_a_pair("parasail", sizes.peers, lambda *_: parasail.sw_scan_sat(*texts, 2, 2, matrix).score)


def rate(rung: Rung) -> float:
    """Billions of cells a second, in the best of three runs. The first also compiles."""
    seconds, expected = [], rung.expected()
    for _ in range(3):
        start = time.perf_counter()
        score = rung.run()
        seconds.append(time.perf_counter() - start)
        if not np.array_equal(score, expected):
            raise SystemExit(f"{rung.name} scored {score}, and should have scored {expected}.")
    return rung.cells / min(seconds) / 1e9


def estimate(rung: Rung, gpu: str) -> float:
    with rawsim.profile(gpu, rung.sample) as report:
        rung.run()
    return rung.cells / report.seconds / 1e9


def estimates_elsewhere(gpu: str | None) -> dict[str, float]:
    """From a Python whose lessons use the simulator, since this one's use the GPU."""
    if gpu is None:
        return {}
    command = [sys.executable, "-m", "benchmarks.ladder", "--estimates", gpu, "--json"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimates", choices=GPUS, metavar="GPU", help=f"one of {', '.join(GPUS)}")
    parser.add_argument("--json", action="store_true", help="print the estimates as one line of JSON")
    options = parser.parse_args()
    if options.estimates:
        os.environ["WAVEFRONT_BACKEND"] = "sim"
        rungs = (rung for family in (pairwise, databases) for rung in family(ON_A_GPU))
        estimates = {rung.name: estimate(rung, options.estimates) for rung in rungs}
        lines = [f"\n| Rung | GCUPS, estimated for the {options.estimates} |\n|---|---|"]
        lines += [f"| {name} | {each:,.3f} |" for name, each in estimates.items()]
        print(json.dumps(estimates) if options.json else "\n".join(lines))
        return
    sizes = ON_A_GPU if wf.on_gpu() else SIMULATED
    rates = {rung.name: rate(rung) for family in (peers, pairwise, databases) for rung in family(sizes)}
    estimates = estimates_elsewhere(model_of(device_name(wf.cp)) if wf.on_gpu() else None)
    print("\n| Rung | GCUPS | × NumPy sweep | GCUPS, estimated |\n|---|---|---|---|")
    for name, each in rates.items():
        estimated = f"{estimates[name]:,.3f}" if name in estimates else ""
        print(f"| {name} | {each:,.3f} | {each / next(iter(rates.values())):,.1f} | {estimated} |")
    aside = " These rates are the simulator's, and not a GPU's. For a GPU's, as estimated, add --estimates T4."
    print("\nEvery score is right." + ("" if wf.on_gpu() else aside))


if __name__ == "__main__":
    main()
