"""Count a warp's request to global memory: its sectors, its time in L1, and its atomics."""

import ctypes
from typing import Any

from rawsim.ir import I64, Code, Fields, Value
from rawsim.layout import (
    ALL_LANES,
    LINE,
    SCRAMBLE,
    SECTOR,
    WARP,
    Record,
    counting_routine,
    record,
    state,
)
from rawsim.profiler.atomics import updating_lanes
from rawsim.profiler.cache_lines import (
    LANE_ADDRESSES,
    gather_lines,
    least_sectors,
    listed_line,
    sector_bits,
    weigh_lines,
)
from rawsim.profiler.counter_tables import (
    ADDRESSES,
    EXAMPLE_SIZE,
    Access,
    AccessCounts,
    Example,
    Totals,
    running_tables,
)
from rawsim.profiler.critical_path import block_path, count_on_path
from rawsim.profiler.examples import offer_example, rank_of
from rawsim.profiler.reuse import SectorUses

_LINES_A_CYCLE = 4  # that L1 can look up; source 6 in device/gpus.py
_COUNTER_BITS = 11
_ROOM = 2048  # for shapes
_Offsets: Any = ctypes.c_uint64 * (2 * WARP)  # a misaligned item can take two sectors


@record
class _Shape(Record):
    """What evenly spaced lanes ask of memory. It is the same wherever they start, given the place in a cache line."""

    across: int  # this and the next two say which requests it is for
    down: int
    kind: int
    sectors: int
    lines: int
    passes: int
    words: int
    rank: int
    lowest: int  # this and the rest: bytes from the start of the first lane's line to a sector
    highest: int
    offsets: _Offsets


@record
class _Counter(Record):
    """Atomics on one address. Another address with the same hash wears the count down, and takes over at 0."""

    target: int
    count: int
    first_block: int


_SHAPES = (_Shape * _ROOM)()
_COUNTERS = (_Counter * (2 << _COUNTER_BITS))()  # half are for addresses, and half for an address in one access


def forget_atomics(code: Code) -> None:
    """Emit code that zeroes the counts of the atomics on each address."""
    code.fill(code.address_of(_COUNTERS), 0, ctypes.sizeof(_COUNTERS))


@counting_routine
def count_spaced(code: Code, number: Value, first: Value, across: Value, down: Value, rows: Value, warp: Value) -> None:
    """Emit the routine that counts a request to global memory from its Spacing, with no look at each lane's address.

    `rows` has the mask of the lanes, and above it the length of a row. The access is no atomic. The routine returns 0
    if it has counted nothing, as for a request that would be the example.
    """
    tables, declined = running_tables(code), code.label()
    access, lanes, origin = Access.at(tables.accesses, number), rows & ALL_LANES, first & -LINE
    kind = rows | access.words << 40
    shape = _Shape.at(code.address_of(_SHAPES), (((across + down * 65 ^ kind) * SCRAMBLE >> 48) + first % LINE) % _ROOM)
    kind |= first << 57  # its place in its line
    with code.when((shape.across ^ across | shape.down ^ down | shape.kind ^ kind).ne(0), likely=False):
        shape.across, shape.down, shape.kind = across, down, kind
        measure_shape(code, shape, first, lanes, rows >> WARP, access.words)
    uses = SectorUses(code, Totals.at(tables.counts), access.region)
    inside = uses.select_allocation(origin + shape.lowest) & uses.holds(origin + shape.highest)
    code.jump_if(~inside | (shape.rank > Example.at(tables.examples + number * EXAMPLE_SIZE).rank), declined, False)
    uses.start(warp)
    with code.count(0, shape.sectors) as index:
        uses.touch(origin + code.load(shape.place("offsets") + index * 8))
    with code.when(_count_sectors(code, number, uses, shape.sectors, shape.lines, shape.passes, shape.words)):
        block_path(code).waits |= access.wait
    code.give(1)
    code.place(declined)


@counting_routine
def measure_shape(code: Code, address: Value, first: Value, lanes: Value, row: Value, item: Value) -> None:
    """Emit the routine that fills in a _Shape from its steps. `item` has a bit for each word that one lane takes."""
    shape, addresses, shift = _Shape.at(address), code.scratch(ADDRESSES), row.lowest_bit()
    every, own = (
        shape.across * (lane & row - 1) + shape.down * (lane >> shift)
        for lane in (code.constants(range(WARP), I64), lanes.lowest_bit())
    )
    code.store(addresses, first + every - own)
    passes, words = code.variable(), code.variable()
    shape.lines = gather_lines(code, addresses, lanes, item)
    weigh_lines(code, shape.lines, passes, words)
    shape.passes, shape.words, shape.sectors, shape.lowest, shape.highest = passes.get(), words.get(), 0, LINE, 0
    with code.count(0, shape.lines) as index, code.each_bit(sector_bits(listed_line(code, index).words)) as bit:
        offset = (listed_line(code, index).number - first // LINE) * LINE + (bit >> 3) * SECTOR
        code.store(shape.place("offsets") + shape.sectors * 8, offset)
        shape.sectors += 1
        shape.lowest, shape.highest = shape.lowest.intrinsic("smin", offset), shape.highest.intrinsic("smax", offset)
    shape.rank = rank_of(shape.sectors - least_sectors(shape.words), lanes, shared=False)


@counting_routine
def count_global(code: Code, number: Value, addresses: Value, lanes: Value, warp: Value) -> None:
    """Emit the routine that counts the sectors, cycles and atomics of one warp's request to global memory.

    It returns 1 if the request has to wait for L2.
    """
    tables = running_tables(code)
    access, counts, totals = (
        Access.at(tables.accesses, number),
        AccessCounts.at(tables.access_counts, number),
        Totals.at(tables.counts),
    )
    sectors, lines, passes, words = (code.variable(0) for _ in range(4))
    uses = SectorUses(code, totals, access.region)
    uses.start(warp)
    lines.set(gather_lines(code, addresses, lanes, access.words))
    weigh_lines(code, lines.get(), passes, words)
    with code.count(0, lines.get()) as index:
        address, used = listed_line(code, index).number * LINE, sector_bits(listed_line(code, index).words)
        sectors.add(used.intrinsic("ctpop"))
        with code.when(uses.select_allocation(address), likely=True), code.each_bit(used) as bit:
            uses.touch(address + (bit >> 3) * SECTOR)
    waits = _count_sectors(code, number, uses, sectors.get(), lines.get(), passes.get(), words.get())
    with code.when(access.atomic.ne(0), likely=False):
        counts.atomics += lanes.intrinsic("ctpop")
        updating = updating_lanes(access, lanes)
        counts.atomic_updates += updating.intrinsic("ctpop")
        counts.atomic_passes += _atomic_passes(code, addresses, updating)
        with code.each_bit(updating) as lane:
            target = code.load(addresses + lane * 8)
            _count_update(code, totals, target, 0)
            _count_update(code, counts, target ^ number * SCRAMBLE, 1 << _COUNTER_BITS)
    offer_example(code, number, addresses, lanes, warp, sectors.get() - least_sectors(words.get()), shared=False)
    code.give(waits.resize(64))


def count_l1_cycles(counts: Fields, lines: Value, passes: Value) -> None:
    """Emit code that adds the time for which a request keeps L1 busy: to look up its lines, or to read their banks."""
    cycles = passes.intrinsic("umax", (lines + _LINES_A_CYCLE - 1) // _LINES_A_CYCLE)
    counts.global_cycles += cycles
    counts.global_one_cycle += cycles.eq(1).resize(64)


def _count_sectors(
    code: Code, number: Value, uses: SectorUses, sectors: Value, lines: Value, passes: Value, words: Value
) -> Value:
    """Emit code that adds a request to its access's counts, once `uses` has touched its sectors.

    Return a test of whether it has to wait for L2.
    """
    tables = running_tables(code)
    access, counts = Access.at(tables.accesses, number), AccessCounts.at(tables.access_counts, number)
    writes, totals = access.writes.ne(0), Totals.at(tables.counts)
    stores, onward = writes & access.atomic.eq(0), writes.choose(sectors, uses.new_to_block.get())
    counts.requests += 1
    counts.sectors += sectors
    counts.least_sectors += least_sectors(words)
    count_l1_cycles(counts, lines, passes)
    counts.array_bytes = uses.array_bytes.get()
    with code.when(~stores):
        uses.count_read(sectors)
    with code.when(onward.ne(0)):
        counts.l2_sectors += onward
        counts.l2_lines += lines.intrinsic("umin", onward)
        totals.sectors_touched += uses.new_to_launch.get()
        counts.sectors_fetched += stores.choose(0, uses.new_to_launch.get())
        count_on_path(code, counts)
    return onward.ne(0)


def _atomic_passes(code: Code, addresses: Value, lanes: Value) -> Value:
    """Emit code that sums, over the sectors that `lanes` update, the most lanes that share one address in each."""
    every, passes = code.load(addresses, LANE_ADDRESSES), code.variable(0)

    def sharing(lane: Value, size: int) -> Value:
        """Emit code for the mask of the lanes whose addresses lie in the same `size` bytes as this lane's."""
        apart = every ^ code.load(addresses + lane * 8).splat(WARP)
        return (apart < code.value(size).splat(WARP)).mask().resize(64) & lanes

    with code.each_bit(lanes) as lane:
        in_sector = sharing(lane, SECTOR)
        with code.when(in_sector.lowest_bit().eq(lane)):
            most = code.variable(1)
            with code.each_bit(in_sector & in_sector - 1) as other:  # the first lane is counted with its twins
                most.set(most.get().intrinsic("umax", sharing(other, 1).intrinsic("ctpop")))
            passes.add(most.get())
    return passes.get()


def _count_update(code: Code, record: Fields, target: Value, first_counter: int) -> None:
    """Emit code that counts an atomic on address `target`, and updates the record's highest count for one address."""
    block, slot = state(code).block, (target >> 2) * SCRAMBLE >> 64 - _COUNTER_BITS
    counter = _Counter.at(code.address_of(_COUNTERS), slot + first_counter)
    with code.when(counter.count.eq(0)):
        counter.target, counter.first_block = target, block
    counter.count += counter.target.eq(target).choose(1, -1)
    with code.when(counter.target.eq(target)):
        record.hottest = record.hottest.intrinsic("umax", counter.count)
        across = counter.first_block.ne(block).choose(counter.count, 0)
        record.hottest_across = record.hottest_across.intrinsic("umax", across)
