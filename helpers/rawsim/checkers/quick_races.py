"""The part of races.check_race that needs no report and no extra entries, for a row of lanes at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from rawsim import layout
from rawsim.checkers import extra_entries, prefetch, second_readers, summaries
from rawsim.checkers.happens_before import warp_clock
from rawsim.checkers.rows import SHORTEST_ROW, Row, Window, for_lanes
from rawsim.ir import I1, I8, I32, I64, Code, Value, vector_of
from rawsim.layout import (
    HAS_EXTRAS,
    PAIR,
    SEEN,
    SEVERAL,
    SPACES,
    SPAN,
    THREAD_SHIFT,
    TICK,
    WARP,
    Memory,
    late_routine,
    state,
)

_THREAD_AND_FLAGS = TICK - (1 << THREAD_SHIFT)
_THREAD_BITS = HAS_EXTRAS - (1 << THREAD_SHIFT)
_WARP_BITS = HAS_EXTRAS - (WARP << THREAD_SHIFT)
# The lanes of a row, as its vectors hold them. In this order AVX2 parts the writes from the reads without moving any
# between the halves of a register, which is slow. It is its own inverse.
_ORDER = (0, 2, 1, 3, 4, 6, 5, 7)


@dataclass(frozen=True)
class Ordering:
    """Whether an access is to shared memory, and whether its kernel may have barriers, and __syncwarp()."""

    shared: Value | bool
    barriers: bool
    syncwarps: bool

    @property
    def in_block(self) -> bool:
        """Whether a barrier can order an entry that is recent enough to matter."""
        return self.barriers and self.shared is not True

    @property
    def is_simple(self) -> bool:
        """Whether a recent entry is only in order if it is the thread's own."""
        return not (self.in_block or self.syncwarps)


@dataclass(frozen=True)
class Times:
    """The readings of the clock that order an entry before a warp's present access.

    An entry is earlier if it is from before `floor`, from this block before `epoch_start`, or from this warp before
    `met`. `block_start` and `met` are None where they can add nothing.
    """

    now: Value
    floor: Value
    epoch_start: Value
    block_start: Value | None
    met: Value | None

    @classmethod
    def read(cls, code: Code, thread: Value, ordering: Ordering) -> "Times":
        """Emit loads of the times of the last launch, block, barrier and __syncwarp(), for an access's race check."""
        now = state(code)
        floor = code.value(ordering.shared, I1).choose(now.epoch_start, now.launch_start)
        block_start = now.block_start if ordering.in_block else None
        met = warp_clock(code, thread).intrinsic("umax", now.epoch_start) if ordering.syncwarps else None
        return cls(now.now, floor, now.epoch_start, block_start, met)

    def is_recent(self, entry: Value) -> Value:
        """Emit a test of whether a shadow entry is not from before `floor`. AVX2 compares only with a sign."""
        return entry.compare("sge", self.floor)

    def is_earlier(self, entry: Value, mine: Value) -> Value:
        """Emit a test of whether the access in a shadow entry, and its overflow, happens before every lane's access."""
        earlier = ~self.is_recent(entry)
        if self.block_start is not None:
            earlier |= entry - self.block_start < self.epoch_start - self.block_start
        if self.met is not None:
            my_warp = ((entry ^ mine) & (_WARP_BITS | HAS_EXTRAS)).eq(0)
            earlier |= my_warp & (entry - self.epoch_start < self.met - self.epoch_start)
        return earlier

    def is_like(self, entry: Value, mine: Value, bits: int) -> Value:
        """Emit a test of whether a shadow entry is from since the last barrier, and equals `mine` in these `bits`."""
        return ((entry ^ mine) & bits).eq(0) & entry.compare("sge", self.epoch_start)


def _my_entry(row: Row, times: Times, site: Value, span: int = 1) -> Value:
    """Emit code for the row's new shadow entries: the present time, a thread and the instruction's number.

    Each is for `span` lanes.
    """
    mine, steps = times.now | row.thread << THREAD_SHIFT | site << 1, _ORDER[: row.count]
    return mine + row.code.constants((step * span << THREAD_SHIFT for step in steps), I64) if steps else mine


def _reordered(lanes: Value) -> Value:
    """Emit code that turns a row's mask from the lanes' order to _ORDER, or back."""
    return lanes & 0b10011001 | (lanes & 0b00100010) << 1 | (lanes & 0b01000100) >> 1


def _load_pairs(row: Row, pair: Value) -> list[Value]:
    """Emit a load of the shadow entries at `pair`. Return those for writes, and those for reads."""
    if not row.count:
        return row.load(pair, 64, 2)
    whole = row.code.load(pair, vector_of(2 * row.count, I64))
    return [whole.picked(2 * lane + part for lane in _ORDER[: row.count]) for part in range(2)]


def _store_pairs(row: Row, pair: Value, write: Value, read: Value) -> None:
    """Emit a store of a whole row's shadow entries at `pair`."""
    order = (part * row.count + place for place in _ORDER[: row.count] for part in range(2))
    row.code.store(pair, write.picked(order, read))


def check(row: Row, window: Window, element: Value, site: Value, how: Value, writes: bool, ordering: Ordering) -> None:
    """Emit the fast race check and shadow update for a plain access to consecutive elements, or to one.

    `element` is the number of the first in its allocation.
    """
    code = row.code
    if row.active is None:
        if window.summarised:
            summaries.close(window.memory, element)
        _check_row(row, window.shadow + element * PAIR, Times.read(code, row.thread, ordering), site, how, writes)
        return
    routine = (_summarised if window.summarised else _consecutive)(writes, ordering.is_simple)
    doubted = routine(code, window.memory, element, row.active.mask(), row.thread, site, how)
    code.jump_if(doubted.ne(0), row.doubt, likely=False)


def check_scattered(
    row: Row, pairs: Value, indices: Value, site: Value, how: Value, writes: bool, ordering: Ordering
) -> None:
    """Emit the fast race check and shadow update for a warp's plain access to any elements.

    `indices` is the address of a 32-bit number for each lane, which counts elements from the shadow entries at `pairs`.
    """
    assert row.active is not None
    routine = _scattered(writes, ordering.is_simple)
    doubted = routine(row.code, pairs, row.active.mask(), row.thread, site, how, ordering.shared, indices)
    row.code.jump_if(doubted.ne(0), row.doubt, likely=False)


@cache
def _summarised(writes: bool, simple: bool) -> Callable[..., Value]:
    """Return a function that emits a call to the routine that checks consecutive elements by their summaries.

    Where those cannot tell, it closes them, and checks each element.
    """

    def body(code: Code, address: Value, element: Value, lanes: Value, first: Value, site: Value, how: Value) -> None:
        """Emit the routine, which returns 1 if it is in doubt."""
        memory, doubt, count = Memory.at(address), code.label(), WARP // SPAN
        times = Times.read(code, first, Ordering(memory.space.eq(SPACES["shared"]), not simple, not simple))
        code.jump_if((element % SPAN).ne(0) | ((lanes & 0x01010101) * 0xFF).ne(lanes), doubt)
        prefetch.following_rows(summaries.place(memory, element), count * PAIR)
        used = lanes.resize(32).cast_whole("bitcast", vector_of(count, I8)).picked(_ORDER[:count]).resize(64, True)
        for case, active in (
            (lanes.eq(layout.ALL_LANES), code.value(-1, f"i{count}").unpacked()),
            (code.value(1, I1), used.ne(0)),
        ):
            with code.when(case):
                row, summary = Row(first, doubt, active), summaries.place(memory, element)
                row.doubt_if(_load_pairs(row, summary)[0].eq(summaries.closed(memory)))
                _check_row(row, summary, times, site, how, writes, SPAN)
                code.give(0)
        code.place(doubt)
        last = lanes.highest_bit()
        summaries.close_summaries(code, memory, element + lanes.lowest_bit(), element + last)
        code.give(_consecutive(writes, simple)(code, memory, element, lanes, first, site, how))

    return late_routine(f"check_summarised_{writes:d}_{simple:d}", body)


@cache
def _consecutive(writes: bool, simple: bool) -> Callable[..., Value]:
    """Return a function that emits a call to the routine that checks lanes' consecutive elements for races."""

    def body(code: Code, address: Value, element: Value, lanes: Value, first: Value, site: Value, how: Value) -> None:
        """Emit the routine, which returns 1 if it is in doubt."""
        memory, doubt = Memory.at(address), code.label()
        pair, shared = memory.shadow + element * PAIR, memory.space.eq(SPACES["shared"])
        times = Times.read(code, first, Ordering(shared, not simple, not simple))
        with code.when(~shared):
            prefetch.following_rows(pair, WARP * PAIR)
        with code.count(0, WARP, SHORTEST_ROW) as start:
            some = (lanes >> start).resize(SHORTEST_ROW)
            for case, active in ((some.eq(-1), code.value(-1, I8)), (some.ne(-1) & some.ne(0), _reordered(some))):
                with code.when(case):
                    _check_row(
                        Row(first + start, doubt, active.unpacked()), pair + start * PAIR, times, site, how, writes
                    )
        code.give(0)
        code.place(doubt)
        code.give(1)

    return late_routine(f"check_consecutive_{writes:d}_{simple:d}", body)


@cache
def _scattered(writes: bool, simple: bool) -> Callable[..., Value]:
    """Return a function that emits a call to the routine that checks lanes' scattered elements for races."""

    def body(
        code: Code, pairs: Value, lanes: Value, first: Value, site: Value, how: Value, shared: Value, indices: Value
    ) -> None:
        """Emit the routine, which returns 1 if it is in doubt."""
        times, doubt = Times.read(code, first, Ordering(shared.ne(0), not simple, not simple)), code.label()

        def pair_of(lane: Value | int) -> Value:
            """Emit code for the address of the shadow entries of a lane's element."""
            return pairs + code.load(indices + lane * 4, I32).resize(64) * PAIR

        def check_lane(lane: Value) -> None:
            """Emit one lane's check."""
            _check_row(Row(first + lane, doubt), pair_of(lane), times, site, how, writes)

        for_lanes(lanes.resize(32), check_lane, prefetch.SHADOW)
        if writes:
            with code.when(lanes.resize(32).eq(-1) & shared.eq(0)):
                prefetch.SHADOW.plan(pair_of(0), pair_of(1) - pair_of(0))
        code.give(0)
        code.place(doubt)
        code.give(1)

    return late_routine(f"check_scattered_{writes:d}_{simple:d}", body)


def _check_row(row: Row, pair: Value, times: Times, site: Value, how: Value, writes: bool, span: int = 1) -> None:
    """Emit the comparison of a row's shadow entries at `pair` with its accesses, and their update.

    With a `span` above 1, the entries are summaries.
    """
    code, mine, (write, read) = row.code, _my_entry(row, times, site, span), _load_pairs(row, pair)
    alone = code.value(1, I1) if row.others is None else row.others.eq(0)
    keeps_every, keeps_second = ((how & flag).ne(0) for flag in (layout.KEEPS_EVERY_READ, layout.KEEPS_SECOND_READ))
    done = code.label()

    def is_ordered(entry: Value, own_counts: Value | int) -> Value:
        """Emit a test of whether a shadow entry's access happens before this one, or is the same thread's own."""
        return times.is_earlier(entry, mine) | times.is_like(entry, mine, _THREAD_AND_FLAGS) & own_counts

    def record(entry: Value) -> None:
        """Emit the store of `entry` as the elements' last write or last read in shadow memory."""
        if row.active is not None:
            entry = row.active.choose(entry, write if writes else read)
            _store_pairs(row, pair, *((entry, read) if writes else (write, entry)))
        else:
            row.store(pair if writes else pair + 8, [entry])

    for entry in (write, read) if writes else (write,):
        with code.when(row.where(times.is_recent(entry)).any()):
            row.doubt_if(~is_ordered(entry, alone))
    if writes:
        row.doubt_if(~alone)
        record(mine)
        return
    replacing = code.label()
    with code.when(alone | ~(keeps_every | keeps_second)):
        code.jump_if(~row.where(times.is_recent(read)).any(), replacing)
    replaced = is_ordered(read, 1)  # of several lanes that read one item, the first replaces its own entry
    code.jump_if(~row.where(~(replaced & alone)).any(), replacing, likely=False)
    code.jump_if(keeps_every, row.doubt, likely=False)
    if not row.count and row.others is None:  # which LLVM does not work out
        replaced = code.value(0, I1)
    first = replaced.choose(mine, read)
    with code.when(keeps_second, likely=True):
        second = row.where(times.is_like(first, mine, _WARP_BITS | SEVERAL) & ~(replaced & alone))
        if span > 1:  # a summary has no room for a second reader
            row.doubt_if(second)
        else:
            with code.when(second.any(), likely=True):
                row.doubt_if(second & (first & (HAS_EXTRAS | SEEN | 1)).ne(0))
                _keep_second(row, pair + 8, first, mine.at(0), second)
                record(second.choose(first | SEVERAL, first))
                code.jump(done)
    with code.when(row.where(replaced).any()):
        record(first)
    code.jump(done)
    code.place(replacing)
    record(mine)
    code.place(done)


def _keep_second(row: Row, slot: Value, first: Value, mine: Value, wanted: Value) -> None:
    """Emit code that records the lanes `wanted` as their elements' second readers; see second_readers.py."""
    if row.others is not None:  # if the first of these lanes is the first reader, the next is second
        following = mine & ~(WARP - 1 << THREAD_SHIFT) | row.others.lowest_bit().resize(64) << THREAD_SHIFT
        mine = ((first ^ mine) & _THREAD_BITS).eq(0).choose(following, mine)
    second_readers.add(row.code, slot, mine, _reordered(wanted.mask()).resize(64) if row.count else 1)


def check_atomic(row: Row, pair: Value, times: Times, site: Value) -> None:
    """Emit the fast race check and shadow update for one lane's atomic, which no thread uses as a flag.

    All of the kernel's atomics must have device scope.
    """
    code, mine = row.code, _my_entry(row, times, site) | 1
    write, read = row.load(pair, 64, 2)
    done, replacing = code.label(), code.label()
    with code.when(times.is_recent(read), likely=False):
        row.doubt_if(~times.is_earlier(read, mine))
    code.jump_if(~times.is_recent(write), replacing)
    # Beside an atomic, an extra entry that is no atomic has raced with it.
    row.doubt_if((write & (state(code).faulted * HAS_EXTRAS | SEEN | 1)).ne(1))
    with code.when(times.is_like(write, mine, _WARP_BITS)):
        code.jump_if(times.is_like(write, mine, _THREAD_AND_FLAGS) | times.is_earlier(write, mine), replacing)
        extra_entries.add(code, pair, mine, code.value(1, I1))
        code.jump(done)
    code.jump_if(~replace(times, met=None).is_earlier(write, mine), done)  # a __syncwarp() orders no other warp
    code.place(replacing)
    code.store(pair, mine)
    code.place(done)
