"""The part of races.check_race that needs no report and no extra entries, for a row of lanes at once."""

from dataclasses import dataclass

from rawsim import layout
from rawsim.checkers import extra_entries, second_readers
from rawsim.checkers.happens_before import warp_clock
from rawsim.checkers.rows import Row
from rawsim.ir import I1, I64, Code, Value
from rawsim.layout import HAS_EXTRAS, PAIR, SEEN, SEVERAL, THREAD_SHIFT, TICK, WARP, state

_THREAD_AND_FLAGS = TICK - (1 << THREAD_SHIFT)
_THREAD_BITS = HAS_EXTRAS - (1 << THREAD_SHIFT)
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
        """Emit loads of the times of the last launch, block, barrier and __syncwarp(), for an access's race check."""
        now = state(code)
        floor = code.value(shared, "i1").choose(now.epoch_start, now.launch_start)
        block_start = now.block_start if barriers and shared is not True else None
        met = warp_clock(code, thread).intrinsic("umax", now.epoch_start) if syncwarps else None
        return cls(now.now, floor, now.epoch_start, block_start, met)

    def is_earlier(self, entry: Value, mine: Value) -> Value:
        """Emit a test of whether the access in a shadow entry, and its overflow, happens before every lane's access."""
        earlier = entry < self.floor
        if self.block_start is not None:
            earlier |= entry - self.block_start < self.epoch_start - self.block_start
        if self.met is not None:
            my_warp = ((entry ^ mine) & (_WARP_BITS | HAS_EXTRAS)).eq(0)
            earlier |= my_warp & (entry - self.epoch_start < self.met - self.epoch_start)
        return earlier

    def is_like(self, entry: Value, mine: Value, bits: int) -> Value:
        """Emit a test of whether a shadow entry is from since the last barrier, and equals `mine` in these `bits`."""
        return ((entry ^ mine) & bits).eq(0) & (entry >= self.epoch_start)


def _my_entry(row: Row, times: Times, site: Value) -> Value:
    """Emit code for each lane's new shadow entry: the present time, its thread and the instruction's number."""
    mine = times.now | row.thread << THREAD_SHIFT | site << 1
    return mine + row.code.constants((lane << THREAD_SHIFT for lane in range(row.count)), I64) if row.count else mine


def check_row(row: Row, pair: Value, times: Times, site: Value, how: Value, writes: bool) -> None:
    """Emit the fast race check and shadow update for a plain access to consecutive elements, or to one.

    `pair` is the address of the first element's shadow entries.
    """
    code, mine, (write, read) = row.code, _my_entry(row, times, site), row.load(pair, 64, 2)
    alone = code.value(1, I1) if row.others is None else row.others.eq(0)
    keeps_every, keeps_second = ((how & flag).ne(0) for flag in (layout.KEEPS_EVERY_READ, layout.KEEPS_SECOND_READ))
    done = code.label()

    def is_ordered(entry: Value) -> Value:
        """Emit a test of whether a shadow entry's access happens before this one, or is the same thread's own."""
        return times.is_earlier(entry, mine) | times.is_like(entry, mine, _THREAD_AND_FLAGS) & alone

    def record(entry: Value) -> None:
        """Emit the store of `entry` as the elements' last write or last read in shadow memory."""
        if row.count:
            row.store(pair, [entry, read] if writes else [write, entry])
        else:
            row.store(pair if writes else pair + 8, [entry])

    for entry in (write, read) if writes else (write,):
        with code.when(row.where(entry >= times.floor).any(), likely=False):
            row.doubt_if(~is_ordered(entry))
    if writes:
        row.doubt_if(~alone)
        record(mine)
        return
    with code.when(~row.where(read >= times.floor).any() & (alone | ~(keeps_every | keeps_second))):
        record(mine)
        code.jump(done)
    replaced = is_ordered(read)
    with code.when(keeps_every):
        row.doubt_if(~(replaced & alone))
    first = replaced.choose(mine, read)
    second = row.where(times.is_like(first, mine, _WARP_BITS | SEVERAL) & ~(replaced & alone))
    with code.when(keeps_second & second.any()):
        row.doubt_if(second & (first & (HAS_EXTRAS | SEEN | 1)).ne(0))
        _keep_second(row, pair + 8, first, mine, second)
        record(second.choose(first | SEVERAL, first))
        code.jump(done)
    with code.when(row.where(replaced).any()):
        record(first)
    code.place(done)


def _keep_second(row: Row, slot: Value, first: Value, mine: Value, wanted: Value) -> None:
    """Emit code that records the lanes `wanted` as their elements' second readers; see second_readers.py."""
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


def check_atomic(row: Row, pair: Value, times: Times, site: Value) -> None:
    """Emit the fast race check and shadow update for one lane's atomic, which no thread uses as a flag.

    All of the kernel's atomics must have device scope.
    """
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
