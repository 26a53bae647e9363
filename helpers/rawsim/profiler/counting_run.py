"""A rehearsal runs a launch, or a sample of its blocks, and then puts the arrays back as they were."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from rawsim.device.memory import Allocation, address_of
from rawsim.errors import KernelError
from rawsim.layout import STATE
from rawsim.profiler import sector_clocks
from rawsim.profiler.tables import WarpCounts
from rawsim.reports import after_launch, interrupt
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.runtime.launcher import Call, Launcher
from rawsim.runtime.plans import Plan
from rawsim.settings import Mode, Settings

_GOLDEN = (5**0.5 - 1) / 2


def count(
    launcher: Launcher, call: Call, settings: Settings, sample: int | None, tables: WarpCounts
) -> tuple[KernelError | None, int]:
    """Rehearse a launch to fill `tables`. Returns what spoilt the counts, if anything, and the arrays' bytes."""
    STATE.tables = tables.address
    plan, views, held, size = _prepare(launcher, call, settings.counting_mode, sample)
    finished = _run(launcher, call, plan, views, held)
    return after_launch.counting_run_error(finished) if finished else None, size


def check_sample(launcher: Launcher, call: Call, settings: Settings, sample: int, noted: set[object]) -> None:
    """Rehearse some of a launch's blocks with the checks on, and report what they do wrong."""
    mode = Mode(settings.optimised, settings.budget, checking=settings.checking, undoing=True)
    plan, views, held, _ = _prepare(launcher, call, mode, sample)
    for index, shadowing in plan.shadowed if mode.checking else ():
        held[index].last_launch = None  # its entries are about to be covered
        if shadowing.granularity < held[index].granularity:
            held[index].make_shadow(shadowing.granularity)
    with _taken_as_written(held):
        finished = _run(launcher, call, plan, views, held)
    if finished:
        after_launch.report_sample(finished, settings, noted)


def _prepare(
    launcher: Launcher, call: Call, mode: Mode, sample: int | None
) -> tuple[Plan, bytes, list[Allocation], int]:
    """Choose the blocks that will run. Returns the plan, the Views, the allocations and their bytes."""
    grid, block, _, shared_mem, views, held = call
    if launcher.needs_more:
        views, held = launcher.with_more(views, held)
    distinct, size = {*held}, 0
    for allocation in distinct:
        size += allocation.size
        if not allocation.record.sector_clocks:
            sector_clocks.provide(allocation)
    STATE.sample_size = 0
    if sample and sample < (blocks := grid[0] * grid[1] * grid[2]):
        STATE.sample, STATE.sample_size = address_of(_sampled_blocks(blocks, sample)), sample
    return launcher.plans[grid, block, shared_mem, mode, len(held), len(distinct), False], views, held, size


def _run(launcher: Launcher, call: Call, plan: Plan, views: bytes, held: list[Allocation]) -> FinishedLaunch | None:
    """Run the launch. Return None if all went well."""
    try:
        if plan.optimised:
            eventful = plan.run(plan.head + views)
        else:
            eventful, plan = launcher.plans.run_unoptimised(plan, views, held)
    except KeyboardInterrupt as stop:
        interrupt.explain(launcher.finished_launch(*call[:3], plan.head + views), stop)
        raise
    except BaseException:  # from another signal's handler
        launcher.workspace.take_findings()
        raise
    return launcher.finished_launch(*call[:3], plan.head + views) if eventful else None


@contextmanager
def _taken_as_written(allocations: Iterable[Allocation]) -> Iterator[None]:
    """Earlier samples wrote nothing, so a sample cannot be blamed for reading that. Nor does it clear any mark."""
    marked = [(allocation.record, allocation.record.unwritten) for allocation in allocations]
    try:
        for record, _ in marked:
            record.unwritten = 0
        yield
    finally:
        for record, marks in marked:
            record.unwritten = marks


@lru_cache(maxsize=256)  # which also keeps the array alive while the launch reads it
def _sampled_blocks(blocks: int, count: int) -> np.ndarray:
    """One block from each of `count` equal shares of the grid. Even steps could all land in one of its columns."""
    edges = np.arange(count + 1) * blocks // count
    return edges[:-1] + (np.diff(edges) * ((0.5 + np.arange(count) * _GOLDEN) % 1)).astype(np.int64)
