"""Start and end a launch's counts, and hand each request to the counter for its kind of memory."""

from rawsim.checkers.locate import locate
from rawsim.ir import Code, Value
from rawsim.layout import (
    SPACES,
    UNKNOWN,
    Memory,
    View,
    counting_routine,
    state,
)
from rawsim.profiler.atomics import updating_lanes
from rawsim.profiler.counter_tables import (
    EITHER,
    GLOBAL,
    SHARED,
    Access,
    AccessCounts,
    running_tables,
)
from rawsim.profiler.critical_path import begin_launch, block_path
from rawsim.profiler.global_requests import count_global, forget_atomics
from rawsim.profiler.shared_requests import count_repeats, count_shared


@counting_routine
def begin_counts(code: Code) -> None:
    """Emit the routine that zeroes the profiler's counters at the start of a launch."""
    tables = running_tables(code)
    code.fill(tables.counts, 0, tables.size)
    begin_launch(code)
    with code.when(tables.has_atomics.ne(0)):
        forget_atomics(code)


@counting_routine
def count_request(code: Code, number: Value, addresses: Value, lanes: Value, warp: Value) -> None:
    """Emit the routine that counts one warp's execution of memory instruction `number`, in global or shared memory.

    `addresses` points to each lane's address, and `lanes` is the mask of the active ones.
    """
    tables, path = running_tables(code), block_path(code)
    access, missed = Access.at(tables.accesses, number), code.variable(0)
    with code.when(access.space.eq(GLOBAL)):
        missed.set(count_global(code, number, addresses, lanes, warp))
    with code.when(access.space.eq(SHARED)):
        count_shared(code, number, addresses, lanes, warp)
    with code.when(access.space.eq(EITHER), likely=False):
        missed.set(count_either(code, number, addresses, lanes, warp))
    path.waits |= missed.get() * access.wait
    with code.when(access.merge_cycles.ne(0), likely=False):
        merged = updating_lanes(access, lanes).ne(lanes).resize(64)
        AccessCounts.at(tables.access_counts, number).merges += merged
        path.turn_cycles += merged * access.merge_cycles


@counting_routine
def count_either(code: Code, number: Value, addresses: Value, lanes: Value, warp: Value) -> None:
    """Emit the routine that counts an access through a generic pointer, as a global and a shared request.

    It returns 1 if the global one has to wait for L2.
    """
    groups = {space: code.variable(0) for space in ("global", "shared")}
    with code.each_bit(lanes) as lane:
        region = locate(code, code.load(addresses + lane * 8))
        with code.when(region.ne(UNKNOWN)):
            space = Memory.at(View.at(state(code).views, region).memory).space
            for name, group in groups.items():
                group.add(space.eq(SPACES[name]).resize(64) << lane)
    with code.when(groups["shared"].get().ne(0)):
        count_shared(code, number, addresses, groups["shared"].get(), warp)
    with code.when(groups["global"].get().ne(0)):
        code.give(count_global(code, number, addresses, groups["global"].get(), warp))


@counting_routine
def end_counts(code: Code, accesses: Value) -> None:
    """Emit the routine that, at a launch's end, adds each access's uncounted repeated requests to its counts."""
    with code.count(0, accesses) as number:
        count_repeats(AccessCounts.at(running_tables(code).access_counts, number))
