"""How many blocks an SM can hold at once, by the rules of NVIDIA's occupancy calculator."""

from dataclasses import dataclass
from functools import lru_cache

from rawsim.device.gpus import ISSUE_WIDTH, REGISTERS, Gpu, KiB
from rawsim.layout import WARP


@dataclass(frozen=True)
class Occupancy:
    """`share` is of the SM's warps. `limit` is "warps", "blocks", "registers" or "shared memory"."""

    blocks: int
    share: float
    limit: str


def _rounded_up(size: int, unit: int) -> int:
    """Return `size` rounded up to a multiple of `unit`."""
    return -(-size // unit) * unit


@lru_cache(maxsize=1024)
def occupancy(gpu: Gpu, threads: int, registers: int | None, shared: int) -> Occupancy:
    """Return how many such blocks an SM holds. Unknown `registers` are taken to be no limit."""
    warps = -(-threads // WARP)
    room = {"warps": gpu.warps // warps, "blocks": gpu.blocks}
    if registers:  # each of the SM's quarters has registers of its own
        room["registers"] = REGISTERS // ISSUE_WIDTH // _rounded_up(registers * WARP, 256) * ISSUE_WIDTH // warps
    reserved, unit = (KiB, 128) if gpu.architecture >= 80 else (0, 256)
    if shared + reserved:
        room["shared memory"] = gpu.shared // _rounded_up(shared + reserved, unit)
    limit = min(room, key=room.__getitem__)
    return Occupancy(room[limit], room[limit] * warps / gpu.warps, limit)
