"""A counting run executes a launch, or a sample of its blocks, and then puts the arrays back as they were."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rawsim.device.memory import Allocation, address_of
from rawsim.errors import Dim3, KernelError
from rawsim.layout import STATE, Fault
from rawsim.profiler import reuse, sector_clocks
from rawsim.profiler.counter_tables import WarpCounts
from rawsim.profiler.undo import Undo
from rawsim.profiler.visits import Visits
from rawsim.reports import after_launch, findings
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.runtime import workspace
from rawsim.runtime.launcher import Call, Launcher
from rawsim.runtime.plans import Plan
from rawsim.settings import Mode, Settings

_GOLDEN = (5**0.5 - 1) / 2

workspace.on_rewind += [sector_clocks.drop_all, reuse.forget_time]


def count(
    launcher: Launcher, call: Call, settings: Settings, sample: int | None, tables: WarpCounts, l2_size: int
) -> tuple[KernelError | None, int]:
    """Run a launch to count its instructions and memory requests into `tables`, and then undo its stores.

    With `sample`, only that many blocks run. Return the error that it met, or None, and the size of its arrays in
    bytes.
    """
    STATE.tables = tables.address
    mode, blocks = _counting_mode(settings.optimised, settings.budget), _choose_blocks(call[0], sample)
    plan, views, held, size = _prepare(launcher, call, mode, blocks)
    finished = _run(launcher, call, plan, views, held)
    if blocks is not None and size > l2_size:
        _count_sharing(launcher, call, mode, tables)
    return _counting_error(finished) if finished else None, size


def _count_sharing(launcher: Launcher, call: Call, mode: Mode, tables: WarpCounts) -> None:
    """Measure what share of a thread block's sectors its neighbours in x and in y also read, into `tables`.

    A sample's blocks lie far apart, so this runs a block in the middle of the grid with each of those neighbours.
    """
    columns, rows = call[0][0], call[0][1] * call[0][2]
    middle = (rows - 1) // 2 * columns + (columns - 1) // 2
    counts, examples = tables.last.copy(), tables.examples.copy()
    for name, length, step in (("same_across", columns, 1), ("same_down", rows, columns)):
        if length > 1:
            pair = np.array([middle, middle + step])
            _run(launcher, call, *_prepare(launcher, call, mode, pair)[:3])
            both, distinct = tables.last["accesses"]["l2_sectors"], tables.last["accesses"]["sectors_fetched"]
            share = np.minimum(2 * (both - distinct) / np.maximum(both, 1), 1)
            counts["accesses"][name] = np.round(share * counts["accesses"]["l2_sectors"])
    tables.last[...], tables.examples[...] = counts, examples


def check_sample(launcher: Launcher, call: Call, settings: Settings, sample: int, noted: set[object]) -> None:
    """Run and undo some of a launch's blocks with the checks on, and report what they do wrong."""
    mode = Mode(settings.optimised, settings.budget, checking=settings.checking, extra_hooks=(Undo,), may_sample=True)
    blocks = _choose_blocks(call[0], sample)
    plan, views, held, _ = _prepare(launcher, call, mode, blocks)
    for index, shadowing in plan.shadowed if mode.checking else ():
        held[index].last_launch = None  # its entries are about to be covered
        if shadowing.granularity < held[index].granularity:
            held[index].make_shadow(shadowing.granularity)
    with _taken_as_written(held):
        finished = _run(launcher, call, plan, views, held)
    if finished:
        _report_sample(finished, settings, noted)


def _out_of_memory(kernel: str) -> KernelError:
    """Return the error for a launch whose stores could not all be kept for undoing."""
    return KernelError("launch", f"Out of memory: {kernel} writes too much to be profiled here. Use a smaller input.")


@lru_cache(maxsize=16)
def _counting_mode(optimised: bool, budget: int | None) -> Mode:
    """Return the launch settings for a profiling run: no race checks, and hooks that count and undo stores."""
    return Mode(optimised, budget, extra_hooks=(Visits, Undo), may_sample=True)


def _counting_error(finished: FinishedLaunch) -> KernelError | None:
    """Return what went wrong in a run of the optimised code, to be raised if the checked run finds nothing."""
    if finished.state.overflowed:
        return _out_of_memory(finished.program.name)
    errors, _ = findings.explain(_without_absent_lanes(finished))
    preface = "No profile: this kernel passes the checks, but goes wrong once it is optimised, as for a GPU."
    return _with_message(errors[0], f"{preface}\n\n{errors[0]}") if errors else None


def _report_sample(finished: FinishedLaunch, settings: Settings, noted: set[object]) -> None:
    """Print a sampled launch's output, and raise or collect its faults with a note that it was a sample.

    Shuffles from inactive lanes are left out, since only the arrays show whether they matter.
    """
    if finished.state.overflowed:
        raise _out_of_memory(finished.program.name)
    found: list[KernelError] = []
    after_launch.report(_without_absent_lanes(finished), [], replace(settings, found=found, traces=()), noted)
    caveat = (
        "This was a sample: the other blocks did not run, and earlier launches in the profile left the arrays as they "
        "were. If the kernel depends on either, profile it without sample=."
    )
    settings.deliver([_with_message(error, f"{error}\n\n{caveat}") for error in found])


def _without_absent_lanes(finished: FinishedLaunch) -> FinishedLaunch:
    """Return a finished launch without its findings of shuffles that read from an inactive lane."""
    return replace(finished, found=[each for each in finished.found if each[1] != Fault.ABSENT_LANE])


def _with_message(error: KernelError, message: str) -> KernelError:
    """Replace an error's message in place, and return the error."""
    error.args = error.kind, message, error.line
    return error


def _prepare(
    launcher: Launcher, call: Call, mode: Mode, blocks: np.ndarray | None
) -> tuple[Plan, bytes, list[Allocation], int]:
    """Set up a profiling run of these blocks, or of all if `blocks` is None.

    Return the launch plan, the packed arguments, the allocations and their total bytes.
    """
    grid, block, _, shared_mem, views, held = call
    if launcher.needs_more:
        views, held = launcher.with_more(views, held)
    distinct, size = {*held}, 0
    for allocation in distinct:
        size += allocation.size
        if not allocation.record.sector_clocks:
            sector_clocks.provide(allocation)
    STATE.sample_size = 0
    if blocks is not None:
        STATE.sample, STATE.sample_size = address_of(blocks), len(blocks)
        mode = mode._replace(sample_size=len(blocks))
    return launcher.plans[grid, block, shared_mem, mode, len(held), len(distinct), False], views, held, size


def _run(launcher: Launcher, call: Call, plan: Plan, views: bytes, held: list[Allocation]) -> FinishedLaunch | None:
    """Run a prepared launch. Return it as a FinishedLaunch if it left anything to report, or else None."""
    eventful, plan = launcher.run(call, plan, views, held)
    return launcher.finished_launch(*call[:3], plan.head + views) if eventful else None


@contextmanager
def _taken_as_written(allocations: Iterable[Allocation]) -> Iterator[None]:
    """Treat these allocations as fully written in the `with` block.

    Earlier sampled launches were undone, so a read of what they would have written is no fault.
    """
    marked = [(allocation.record, allocation.record.unwritten) for allocation in allocations]
    try:
        for record, _ in marked:
            record.unwritten = 0
        yield
    finally:
        for record, marks in marked:
            record.unwritten = marks


@lru_cache(maxsize=256)
def _choose_blocks(grid: Dim3, count: int | None) -> np.ndarray | None:
    """Pick one block from each of `count` equal shares of the grid. Return None if that would be all of them.

    Even steps could all land in one of the grid's columns.
    """
    blocks = grid[0] * grid[1] * grid[2]
    if not count or count >= blocks:
        return None
    edges = np.arange(count + 1) * blocks // count
    return edges[:-1] + (np.diff(edges) * ((0.5 + np.arange(count) * _GOLDEN) % 1)).astype(np.int64)
