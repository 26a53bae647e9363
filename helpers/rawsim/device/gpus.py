"""The GPUs that a profile can estimate for. docs/profile.md gives the source of each number, or calls it assumed."""

from dataclasses import dataclass

KiB, MiB = 1 << 10, 1 << 20

# Seconds, on every GPU.
LAUNCH = 5e-6  # of a kernel or of a whole graph, from Python
GRAPH_NODE = 1.2e-6  # for each kernel in a graph
COPY = 10e-6  # before the first byte moves

# For one SM, on every GPU.
ISSUE_WIDTH = 4  # warp instructions a cycle
INTEGER_LANES = 64
REGISTERS = 1 << 16


@dataclass(frozen=True, eq=False)
class Gpu:
    """Rates are in bytes a second and latencies in cycles. Lanes, warps, blocks and shared memory are for one SM."""

    name: str
    architecture: int
    sms: int
    clock: float
    single_lanes: int
    double_lanes: int
    request_cycles: int  # the least for which a request keeps L1 busy
    l2_size: int
    l2_rate: float
    dram_rate: float
    host_rate: float
    l2_latency: int
    dram_latency: int
    warps: int
    blocks: int
    shared: int


GPUS = {
    gpu.name: gpu
    for gpu in (
        Gpu("T4", 75, 40, 1.59e9, 64, 2, 2, 4 * MiB, 1040e9, 234e9, 6.3e9, 236, 574, 32, 16, 64 * KiB),
        Gpu("A6000", 86, 84, 1.80e9, 128, 2, 2, 6 * MiB, 2400e9, 652e9, 12.6e9, 213, 574, 48, 16, 100 * KiB),
        Gpu("A100", 80, 108, 1.41e9, 64, 32, 1, 40 * MiB, 5400e9, 1381e9, 12.6e9, 213, 574, 64, 32, 164 * KiB),
        Gpu("H100", 90, 114, 1.755e9, 128, 64, 1, 50 * MiB, 7000e9, 1704e9, 12.6e9, 266, 652, 64, 32, 228 * KiB),
    )
}


def named(name: str) -> Gpu:
    if not isinstance(name, str) or name.strip().upper() not in GPUS:
        *others, last = (f'"{known}"' for known in GPUS)
        raise ValueError(f"A profile can estimate for gpu={', '.join(others)} or {last}, not {name!r}.")
    return GPUS[name.strip().upper()]
