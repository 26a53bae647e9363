"""The part of races.check_race that needs no report and no extra entries, for a row of lanes at once."""

from dataclasses import dataclass

from rawsim import layout
from rawsim.checkers import extra_entries, prefetch, second_readers
from rawsim.checkers.happens_before import warp_clock
from rawsim.checkers.rows import Row, for_lanes
from rawsim.ir import I1, I64, Code, Value
from rawsim.layout import HAS_EXTRAS, LANE_WORDS, PAIR, SEEN, SEVERAL, THREAD_SHIFT, TICK, WARP, state

_THREAD_AND_FLAGS = TICK - (1 << THREAD_SHIFT)
_THREAD_BITS = HAS_EXTRAS - (1 << THREAD_SHIFT)
_NEEDS_EACH_LANE = layout.WRITES | layout.KEEPS_EVERY_READ | layout.KEEPS_SECOND_READ
_WARP_BITS = HAS_EXTRAS - (WARP << THREAD_SHIFT)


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
    def read(cls, code: Code, thread: Value, shared: Value | bool, barriers: bool, syncwarps: bool) -> "Times":
        """Read the clocks, for an access to shared or to global memory."""
        now = state(code)
        floor = code.value(shared, "i1").choose(now.epoch_start, now.launch_start)
        block_start = now.block_start if barriers and shared is not True else None
        met = warp_clock(code, thread).intrinsic("umax", now.epoch_start) if syncwarps else None
        return cls(now.now, floor, now.epoch_start, block_start, met)

    def is_earlier(self, entry: Value, mine: Value) -> Value:
        """Return whether an entry, and all that is kept beside it, comes before every lane's access."""
        earlier = entry < self.floor
        if self.block_start is not None:
            earlier |= entry - self.block_start < self.epoch_start - self.block_start
        if self.met is not None:
            my_warp = ((entry ^ mine) & (_WARP_BITS | HAS_EXTRAS)).eq(0)
            earlier |= my_warp & (entry - self.epoch_start < self.met - self.epoch_start)
        return earlier

    def is_like(self, entry: Value, mine: Value, bits: int) -> Value:
        """Return whether an entry is from since the last barrier, and agrees with `mine` in these bits."""
        return ((entry ^ mine) & bits).eq(0) & (entry >= self.epoch_start)


def _my_entry(row: Row, times: Times, site: Value) -> Value:
    mine = times.now | row.thread << THREAD_SHIFT | site << 1
    return mine + row.code.constants((lane << THREAD_SHIFT for lane in range(row.count)), I64) if row.count else mine


def _judge(row: Row, entries: list[Value], mine: Value, times: Times, how: Value, writes: bool) -> tuple[Value, Value]:
    """Give up unless an access is in order. Return the new entry, and where to keep a second reader."""
    code, (write, read) = row.code, entries
    alone = code.value(1, I1) if row.others is None else row.others.eq(0)

    def is_ordered(entry: Value) -> Value:
        return times.is_earlier(entry, mine) | times.is_like(entry, mine, _THREAD_AND_FLAGS) & alone

    replaced = is_ordered(read)
    if writes:
        row.doubt_if(~(is_ordered(write) & replaced & alone))
        return mine, code.value(0, I1).splat(row.count)
    row.doubt_if(~is_ordered(write))
    with code.when((how & layout.KEEPS_EVERY_READ).ne(0)):
        row.doubt_if(~(replaced & alone))
    first = replaced.choose(mine, read)
    second = times.is_like(first, mine, _WARP_BITS | SEVERAL) & ~(replaced & alone)
    second = row.where(second & (how & layout.KEEPS_SECOND_READ).ne(0))
    row.doubt_if(second & (first & (HAS_EXTRAS | SEEN | 1)).ne(0))
    return second.choose(first | SEVERAL, first), second


def check_row(row: Row, pair: Value, times: Times, site: Value, how: Value, writes: bool) -> None:
    """Check a plain access against the pairs of entries from the address `pair` on, and record it."""
    mine, entries = _my_entry(row, times, site), row.load(pair, 64, 2)
    entry, second = _judge(row, entries, mine, times, how, writes)
    with row.code.when(second.any()):
        _keep_second(row, pair + 8, entry, mine, second)
    if row.count:
        row.store(pair, [entry, entries[1]] if writes else [entries[0], entry])
    else:
        row.store(pair if writes else pair + 8, [entry])


def _keep_second(row: Row, slot: Value, first: Value, mine: Value, wanted: Value) -> None:
    code, place = row.code, second_readers.place(row.code, slot)
    if row.count:
        row.doubt_if(slot // PAIR % second_readers.RUN > second_readers.RUN - row.count)
        slots = slot + code.constants(range(0, row.count * PAIR, PAIR), I64)
        code.store_where(place, second_readers.word(slots, mine), wanted)
        return
    if row.others is not None:  # if the first of these lanes is the first reader, the next is the second
        following = mine & ~(WARP - 1 << THREAD_SHIFT) | row.others.lowest_bit().resize(64) << THREAD_SHIFT
        mine = ((first ^ mine) & _THREAD_BITS).eq(0).choose(following, mine)
    code.store(place, second_readers.word(slot, mine))


def check_scattered(row: Row, pairs: Value, times: Times, site: Value, how: Value, writes: bool) -> None:
    """Check and record a plain access by a whole warp's row, given the address of each lane's pair.

    The pairs are copied side by side and judged at once. Two lanes with one element show when the entries go back.
    """
    assert row.active is not None
    code, mine, side = row.code, _my_entry(row, times, site), 0 if writes else 8
    places, copies, fresh = code.scratch(LANE_WORDS), code.scratch(WARP * PAIR), code.scratch(LANE_WORDS)
    code.store(places, pairs)
    for_lanes(row.active.mask(), lambda lane: code.copy(copies + lane * PAIR, code.load(places + lane * 8), PAIR))
    prefetch.fetch(code, 3, shadowed=True)
    entries = row.load(copies, 64, 2)
    entry, second = _judge(row, entries, mine, times, how, writes)
    changed, done = row.where(entry.ne(entries[side // 8])).mask(), code.label()
    code.jump_if(changed.eq(0), done)
    may_repeat, kept = _may_repeat(pairs, row.active), code.label()
    with code.when(second.any()):
        code.jump_if(may_repeat, row.doubt)
        spots = code.scratch(LANE_WORDS)
        code.store(spots, second_readers.place(code, pairs + 8))
        code.store(fresh, second_readers.word(pairs + 8, mine))
        with code.each_bit(second.mask()) as lane:
            code.store(code.load(spots + lane * 8), code.load(fresh + lane * 8))
    code.store(fresh, entry)
    with code.when(~may_repeat):
        for_lanes(changed, lambda lane: code.store(code.load(places + lane * 8) + side, code.load(fresh + lane * 8)))
        code.jump(kept)
    with code.each_bit(changed) as lane:
        slot = code.load(places + lane * 8) + side
        is_first = code.load(slot).eq(code.load(copies + lane * PAIR + side))
        code.store(slot, is_first.choose(code.load(fresh + lane * 8), code.load(slot)))
        # If an earlier lane has the same element, it can stand for this one only as a reader that no write follows.
        code.jump_if(~is_first & (how & _NEEDS_EACH_LANE).ne(0), row.doubt)
    code.place(kept)
    prefetch.fetch(code, 3, shadowed=True)
    code.place(done)


def _may_repeat(addresses: Value, active: Value) -> Value:
    """Return false if the addresses only rise, or only fall, from the first active lane to the last."""
    lanes, following = active.mask(), addresses.picked([*range(1, WARP), WARP - 1])
    gapless = (lanes + (lanes & addresses.code.value(0, lanes.type) - lanes) & lanes).eq(0)
    pairs = lanes & lanes >> 1
    return ~gapless | ((addresses >= following).mask() & pairs).ne(0) & ((addresses <= following).mask() & pairs).ne(0)


def check_atomic(row: Row, pair: Value, times: Times, site: Value) -> None:
    """Check one lane's atomic that is no signal, in a kernel whose atomics are all of full scope, and record it."""
    code, mine = row.code, _my_entry(row, times, site) | 1
    write, read = row.load(pair, 64, 2)
    row.doubt_if(~times.is_earlier(read, mine))
    with code.when(write >= times.floor):
        # Beside an atomic, an extra entry that is no atomic has raced with it.
        row.doubt_if(~write.resize(1) | (write & SEEN).ne(0) | (write & HAS_EXTRAS).ne(0) & state(code).faulted.ne(0))
    own = times.is_like(write, mine, _THREAD_AND_FLAGS)
    replaced = own | times.is_earlier(write, mine)
    with code.when(replaced):
        code.store(pair, mine)
    with code.when(~replaced & times.is_like(write, mine, _WARP_BITS)):
        extra_entries.add(code, pair, mine, code.value(1, "i1"))
