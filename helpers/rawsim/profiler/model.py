"""From a launch's counts to its estimated seconds: each part of the GPU needs some time, and the slowest sets the pace.

Every argument and result has one entry for each launch.
"""

import numpy as np

from rawsim.device.gpus import INTEGER_LANES, ISSUE_WIDTH, Gpu
from rawsim.layout import SECTOR, WARP
from rawsim.profiler.costs import Work
from rawsim.profiler.tables import StaticCosts

# `ran` is the blocks that were counted. `resident` is how many fit on an SM, and `bytes` is the size of the arrays.
SHAPE = np.dtype([(name, np.int64) for name in ("blocks", "ran", "threads", "shared", "resident", "bytes")])
# These all pass through L1, so they make one term, which takes the name of the largest.
THROUGH_L1 = ("L1", "shared", "shared atomics")


def busy_cycles(gpu: Gpu, accesses: np.ndarray, space: str) -> np.ndarray:
    """Return for how long the requests to "global" or "shared" memory keep L1 busy."""
    cycles: np.ndarray = accesses[f"{space}_cycles"] + accesses[f"{space}_one_cycle"] * (gpu.request_cycles - 1)
    return cycles


def issue_cycles(gpu: Gpu, done: Work) -> np.ndarray:
    """Return the cycles that an SM's busiest unit needs for this work."""
    units = [
        done.slots / ISSUE_WIDTH,
        done.integer * WARP / INTEGER_LANES,
        done.single * WARP / gpu.single_lanes,
        done.double * WARP / gpu.double_lanes,
    ]
    return np.asarray(np.max(units, axis=0))


def hottest(shapes: np.ndarray, records: np.ndarray) -> np.ndarray:
    """Return the atomic updates of the busiest address, from Totals or from AccessCounts with the launches last.

    A sample's count is scaled up only if several of its blocks update that address, or if it has just one block.
    """
    across = np.where(shapes["ran"] > 1, records["hottest_across"], records["hottest"])
    return np.asarray(np.maximum(records["hottest"], across * shapes["blocks"] / shapes["ran"]))


def terms(gpu: Gpu, shapes: np.ndarray, counts: np.ndarray, static_costs: StaticCosts) -> dict[str, np.ndarray]:
    """Return the seconds that each part of the GPU needs."""
    totals, accesses, blocks, ran = counts["totals"], counts["accesses"], shapes["blocks"], shapes["ran"]
    scale = blocks / ran
    # An SM's parts serve only its own blocks, so what counts is the SM that gets the most.
    on_one_sm = np.ceil(blocks / gpu.sms) / ran / gpu.clock
    done = Work(
        *(counts["basic_blocks"]["executions"] @ static_costs.basic_blocks + accesses["merges"] @ static_costs.merges).T
    )

    shared = busy_cycles(gpu, accesses, "shared")
    parts = np.array(
        [
            busy_cycles(gpu, accesses, "global").sum(1) + done.exchanges * gpu.request_cycles,
            (shared * (accesses["atomics"] == 0)) @ static_costs.repeats,
            (shared * (accesses["atomics"] > 0)) @ static_costs.repeats,
        ]
    )
    through_l1 = np.where(parts.argmax(0) == np.arange(3)[:, None], parts.sum(0), 0) * on_one_sm

    def array_bytes(counted: np.ndarray) -> np.ndarray:
        """Scale a sample's sectors up to the launch's bytes, which cannot be more than the arrays have."""
        sectors = np.minimum(counted * scale, np.maximum(counted, np.ceil(shapes["bytes"] / SECTOR)))
        return np.asarray(sectors * SECTOR)

    in_l2 = array_bytes(totals["sectors_touched"]) <= gpu.l2_size
    dram_bytes = array_bytes(accesses["sectors_fetched"].sum(1)) + array_bytes(totals["sectors_written"])

    miss = np.where(in_l2, gpu.l2_latency, gpu.dram_latency)
    path, longest = _path(totals, scale, miss)
    return {
        "instructions": issue_cycles(gpu, done) * on_one_sm,
        **dict(zip(THROUGH_L1, through_l1, strict=True)),
        "L2": accesses["l2_sectors"].sum(1) * scale * SECTOR / gpu.l2_rate,
        "DRAM": np.where(in_l2, 0, dram_bytes) / gpu.dram_rate,
        "atomics": hottest(shapes, totals) / gpu.clock,
        "latency": np.maximum(longest, path / (gpu.sms * shapes["resident"])) / gpu.clock,
    }


def as_reported(terms: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the terms with the atomics of both spaces under one name."""
    reported = {name: seconds for name, seconds in terms.items() if name != "shared atomics"}
    return reported | {"atomics": np.hypot(terms["atomics"], terms["shared atomics"])}


def busy_blocks(gpu: Gpu, shapes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For how many blocks there is work: 100 blocks, of which 10 run long and the others leave at once, count as 10."""
    path, longest = _path(counts["totals"], shapes["blocks"] / shapes["ran"], gpu.l2_latency)
    return np.asarray(path / np.maximum(longest, 1))


def _path(totals: np.ndarray, scale: np.ndarray, miss: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return the cycles of all the blocks' critical paths together, and of the longest, if a miss takes `miss`."""
    together = (totals["path_cycles"] + totals["path_misses"] * miss) * scale
    return together, totals["longest_cycles"] + totals["longest_misses"] * miss


def combined(table: np.ndarray) -> np.ndarray:
    """Return the seconds of each launch, from a row for each term."""
    return np.asarray(np.linalg.norm(table, axis=0))
