"""Estimate how much of a kernel's time would be saved if one of its lines cost nothing.

The parts of a GPU work side by side. Taking a line's load off one part saves time only until another sets the pace, so
the model's terms are combined again without each line.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from rawsim.device.gpus import Gpu
from rawsim.profiler import costs, model
from rawsim.profiler.costs import Work
from rawsim.profiler.tables import WarpCounts


@dataclass(frozen=True)
class Sums:
    """A kernel's counts over all its launches. `hottest` has the time of the busiest address, then each access's.

    `seconds` splits the kernel's time among the terms, in proportion to their squares.
    """

    counts: np.ndarray
    hottest: np.ndarray
    seconds: dict[str, float]


def savings(gpu: Gpu, tables: WarpCounts, sums: Sums, first_line: int) -> dict[int, float]:
    """Return the seconds that each line would save. An instruction with no line belongs to `first_line`."""
    blocks, basic_blocks, accesses = tables.program.flow.blocks, sums.counts["basic_blocks"], sums.counts["accesses"]
    lines = sorted({step.line or first_line for block in blocks for step in block.code})
    index = {line: number for number, line in enumerate(lines)}
    of_access = np.array([index[site.step.line or first_line] for site in tables.sites], int)

    def by_line(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(of_access, amounts, len(lines))

    work = np.zeros((len(lines), len(Work._fields)))
    np.add.at(work, of_access, accesses["merges"][:, None] * tables.static_costs.merges)
    for block, executions in zip(blocks, basic_blocks["executions"].tolist(), strict=True):
        if executions and (steps := [step for step in block.code if id(step) not in tables.joined]):
            of_step = [index[step.line or first_line] for step in steps]
            np.add.at(work, of_step, np.multiply([costs.work(step) for step in steps], executions))
    issue = model.issue_cycles(gpu, Work(*work.sum(0)))

    busy = (
        model.busy_cycles(gpu, accesses, "global") + model.busy_cycles(gpu, accesses, "shared")
    ) * tables.static_costs.repeats
    through_l1 = _rest(by_line(busy) + Work(*work.T).exchanges * gpu.request_cycles)

    stored = accesses["least_sectors"] * [site.writes for site in tables.sites]
    written = stored * sums.counts["totals"]["sectors_written"] / (stored.sum() or 1)

    # Other lines may update the same address as this one, or have a busy one of their own.
    hottest, own = sums.hottest[0], by_line(sums.hottest[1:])
    second, first = np.sort(np.append(own, 0))[-2:]
    others = np.clip(hottest - own, np.where(own == first, second, first), hottest)

    left = {
        "instructions": model.issue_cycles(gpu, Work(*(work.sum(0) - work).T)) / (issue or 1),
        **dict.fromkeys(model.THROUGH_L1, through_l1),
        "L2": _rest(by_line(accesses["l2_sectors"])),
        "DRAM": _rest(by_line(accesses["sectors_fetched"] + written)),
        "atomics": others / (hottest or 1),
        "latency": _path_left(gpu, tables, sums, index, first_line),
    }
    whole = sum(sums.seconds.values())
    without = np.sqrt(whole * sum(seconds * left[name] ** 2 for name, seconds in sums.seconds.items()))
    return dict(zip(lines, np.maximum(whole - without, 0).tolist(), strict=True))


def _rest(amounts: np.ndarray) -> np.ndarray:
    """Return the fraction of the sum that is left without each amount."""
    return np.asarray(1 - amounts / (amounts.sum() or 1))


def _path_left(gpu: Gpu, tables: WarpCounts, sums: Sums, index: dict[int, int], first_line: int) -> np.ndarray:
    """Return the fraction of a block's longest chain that is left without each line.

    Loads that are under way together share one wait, so dropping one of them saves little.
    """
    miss = gpu.dram_latency if sums.seconds["DRAM"] > sums.seconds["L2"] else gpu.l2_latency
    accesses = dict(zip((id(site.step) for site in tables.sites), sums.counts["accesses"], strict=True))
    whole, saved = 0.0, np.zeros(len(index))
    for block, basic_block in zip(tables.program.flow.blocks, sums.counts["basic_blocks"], strict=True):
        if not basic_block["executions"]:
            continue
        of_step = [index[step.line or first_line] for step in block.code]
        here = np.array([-1, *set(of_step)])  # the first entry leaves out no line
        kept = (here != np.array(of_step)[:, None]).astype(float)
        ends: list[np.ndarray] = []
        for link, counts in zip(costs.links(block, tables.atomics), kept, strict=True):
            cycles = float(link.cycles)
            if (access := accesses.get(id(link.step))) is not None:
                cycles += link.may_miss * miss * access["on_path"] / basic_block["on_path"]
                cycles += link.merge_cycles * access["merges"] / basic_block["executions"]
            start = reduce(np.maximum, [ends[before] for before in link.after]) if link.after else 0
            ends.append(start + cycles * counts)
        slots = [costs.work(step).slots for step in block.code] @ kept
        lengths = np.max([slots, *ends], axis=0) * basic_block["on_path"]
        whole += lengths[0]
        saved[here[1:]] += lengths[0] - lengths[1:]
    return 1 - saved / (whole or 1)
