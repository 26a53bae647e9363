"""Count a warp's request to shared memory: its passes, bank conflicts and atomics."""

from rawsim.ir import I8, Code, Fields, Value
from rawsim.layout import (
    LINE,
    WARP,
    counting_routine,
)
from rawsim.profiler.atomics import Merge, updating_lanes
from rawsim.profiler.cache_lines import LANE_ADDRESSES, LANE_BYTES, banks_of, gather_lines, weigh_lines
from rawsim.profiler.counter_tables import (
    Access,
    AccessCounts,
    running_tables,
)
from rawsim.profiler.examples import offer_example


def _weigh_banks(code: Code, addresses: Value, lanes: Value, words: Value) -> tuple[Value, Value]:
    """Emit code that counts the distinct words that `lanes` use. Return those in the fullest bank, and those in all."""
    active = lanes.resize(32).unpacked().resize(32, signed=True)
    bits = words.resize(32).splat(WARP) << banks_of(code.load(addresses, LANE_ADDRESSES)) & active
    wanted = lanes.intrinsic("ctpop") * words.intrinsic("ctpop")
    most, distinct = code.variable(1), code.variable(wanted)
    with code.when(bits.reduce("or").resize(64).intrinsic("ctpop").ne(wanted)):  # some lanes share a bank
        weigh_lines(code, gather_lines(code, addresses, lanes, words), most, distinct)
    return most.get(), distinct.get()


@counting_routine
def lanes_served_together(code: Code, access: Value, addresses: Value, lanes: Value, width: Value) -> None:
    """Emit the routine that returns how many lanes of a 64- or 128-bit shared access are served at once.

    That is as many as fill the 32 banks. It doubles for a load in which every lane reads what lane ^ 1 reads, or every
    lane what lane ^ 2 reads. NVIDIA does not document this: the rule is from programmers' published measurements with
    Nsight Compute.
    """
    every, size = code.load(addresses, LANE_ADDRESSES), code.value(LINE) // width
    for distance, low_lanes in ((1, 0x55555555), (2, 0x33333333)):
        differ = every.ne(every.picked(lane ^ distance for lane in range(WARP))).mask().resize(64)
        with code.when((differ & lanes & lanes >> distance & low_lanes).eq(0) & Access.at(access).writes.eq(0)):
            code.give(size * 2)
    code.give(size)


@counting_routine
def wide_passes(code: Code, addresses: Value, lanes: Value, words: Value, size: Value, conflicts: Value) -> None:
    """Emit the routine that returns the shared-memory passes of a wide request, served `size` lanes at a time.

    If `conflicts` is 0, each group takes one pass.
    """
    passes = code.variable(0)
    with code.count(0, WARP, size) as first:
        group = lanes & (code.value(1) << size) - 1 << first
        with code.when(group.ne(0) & conflicts.eq(0)):
            passes.add(1)
        with code.when(group.ne(0) & conflicts.ne(0)):
            passes.add(_weigh_banks(code, addresses, group, words)[0])
    code.give(passes.get())


def count_repeats(counts: Fields) -> None:
    """Emit code that adds the cost of a shared access's repeated requests to its counts, and resets `repeats`."""
    counts.shared_requests += counts.repeats
    counts.shared_passes += counts.repeats * counts.last_passes
    counts.least_passes += counts.repeats * counts.last_least_passes
    counts.shared_cycles += counts.repeats * counts.last_cycles
    counts.shared_one_cycle += counts.last_cycles.eq(1).choose(counts.repeats, 0)
    counts.repeats = 0


@counting_routine
def count_shared(code: Code, number: Value, addresses: Value, lanes: Value, warp: Value) -> None:
    """Emit the routine that counts the passes, bank conflicts and atomics of one warp's request to shared memory."""
    access, counts = (
        Access.at(running_tables(code).accesses, number),
        AccessCounts.at(running_tables(code).access_counts, number),
    )
    most, distinct = _weigh_banks(code, addresses, lanes, access.words)
    passes, least, cycles = code.variable(most), code.variable(1), code.variable(most)
    with code.when(access.width > 4):
        size = lanes_served_together(code, access, addresses, lanes, access.width)
        passes.set(wide_passes(code, addresses, lanes, access.words, size, most - 1))
        least.set(wide_passes(code, addresses, lanes, access.words, size, 0))
        cycles.set(passes.get())
    with code.when(access.joined_width > access.width.intrinsic("umax", code.value(4))):
        size = lanes_served_together(code, access, addresses, lanes, access.joined_width)
        cycles.set(wide_passes(code, addresses, lanes, access.words, size, most - 1))
    with code.when(access.atomic.ne(0), likely=False):  # lanes share a read of one word, but update it in turn
        updating, banks = updating_lanes(access, lanes), code.variable(code.value(0, I8).splat(WARP), LANE_BYTES)
        with code.each_bit(updating) as lane:
            bank = code.value(1) << (code.load(addresses + lane * 8) >> 2) % WARP
            banks.add(bank.resize(32).unpacked().cast_whole("zext", LANE_BYTES))
        by_address = access.merge.eq(Merge.SAME_ADDRESS)
        cycles.set(by_address.choose(most, banks.get().reduce("umax").resize(64)))
        counts.shared_atomics += lanes.intrinsic("ctpop")
        counts.atomics += lanes.intrinsic("ctpop")
        counts.atomic_updates += by_address.choose(distinct, updating.intrinsic("ctpop"))
    count_repeats(counts)
    counts.last_passes, counts.last_least_passes, counts.last_cycles = passes.get(), least.get(), cycles.get()
    counts.repeats = 1
    waste = access.atomic.ne(0).choose(cycles.get().intrinsic("umax", least.get()), passes.get()) - least.get()
    offer_example(code, number, addresses, lanes, warp, waste, shared=True)
