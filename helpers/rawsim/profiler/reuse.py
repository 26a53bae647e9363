"""Count how long ago a request's sectors were last used. caches.py tells from that which of them a cache has lost.

Warps run one after another here, and side by side on a GPU. So time within a block is not the order of the run: it is
the number of requests that a warp has made, and at a barrier all warps catch up with the one that made most. Between
blocks, time is the simulator's clock. A sector's `touched` holds both: the clock at the start of the block, and in the
bits below that the time within it.
"""

from rawsim.checkers.locate import locate
from rawsim.ir import I1, Code, Fields, Value
from rawsim.layout import (
    CLOCK_SHIFT,
    SECTOR,
    TICK,
    UNKNOWN,
    WINDOW_BITS,
    Memory,
    Record,
    SectorClocks,
    View,
    record,
    state,
)
from rawsim.profiler.counter_tables import GAP_BUCKETS


@record
class _BlockTime(Record):
    """The time of the running warp, the time at which its phase began, and the latest that any warp has reached."""

    phase: int  # the clock at its start
    warp: int
    now: int
    phase_start: int
    latest: int


_TIME = _BlockTime()
_LATELY = 64 * TICK  # a sector came with its partner in the same 64 bytes if that was used this recently


def _advance_time(code: Code, totals: Fields, warp: Value) -> Value:
    """Emit code that counts one more request by this warp. Return its time in the block, counted in requests."""
    time, launch = _BlockTime.at(code.address_of(_TIME)), state(code)
    with code.when(time.phase.ne(launch.epoch_start), likely=False):
        time.latest = (time.phase < launch.block_start).choose(0, time.latest)
        time.phase, time.phase_start, time.warp = launch.epoch_start, time.latest, -1
    now = time.warp.eq(warp).choose(time.now, time.phase_start) + 1
    later = (now > time.latest).resize(64)
    time.warp, time.now, time.latest = warp, now, time.latest + later
    totals.time_in_blocks += later
    return now & TICK - 1


def forget_time() -> None:
    """Reset the timestamp that the cache model keeps, before the simulator's clock is rewound."""
    _TIME.phase = 0


def region_of(code: Code, likely: Value, address: Value) -> Value:
    """Emit code that finds the number of the array that holds an address, or UNKNOWN.

    It tries region `likely` first.
    """
    region = code.variable(likely)
    with code.when(likely.ne(UNKNOWN), likely=True):
        base = Memory.at(View.at(state(code).views, likely).memory).base
        region.set((base >> WINDOW_BITS).eq(address >> WINDOW_BITS).choose(likely, UNKNOWN))
    with code.when(region.get().eq(UNKNOWN), likely=False):
        region.set(locate(code, address))
    return region.get()


class SectorUses:
    """The sectors of one request: how many are new to the block and to the launch, and when the rest were used."""

    def __init__(self, code: Code, totals: Fields, region: Value) -> None:
        """Emit the counters for one warp's request to global memory, which is likely to be to the array `region`."""
        self._code, self._totals = code, totals
        self.new_to_block, self.new_to_launch, self._new_pairs = (code.variable(0) for _ in range(3))
        self._last_in_block, self._last_in_launch = code.variable(0), code.variable(0)
        self._region, self._tag = code.variable(region), code.variable(-1)
        self._base, self.array_bytes, self._clocks = (code.variable(0) for _ in range(3))
        self._block_start, self._launch_start = state(code).block_start, state(code).launch_start
        self._lately = self._block_start.intrinsic("umax", self._launch_start + _LATELY) - _LATELY

    def start(self, warp: Value) -> None:
        """Emit code that advances a warp's time by this request. It must come before `touch`."""
        self._now = self._block_start | _advance_time(self._code, self._totals, warp)

    def select_allocation(self, address: Value) -> Value:
        """Emit code that looks up the allocation of an address, for `touch` to use.

        Return a condition that is false if it has none, or if this is no counting run.
        """
        code = self._code
        with code.when(self._tag.get().ne(address >> WINDOW_BITS)):
            self._tag.set(address >> WINDOW_BITS)
            self.array_bytes.set(0)
            self._region.set(region_of(code, self._region.get(), address))
            with code.when(self._region.get().ne(UNKNOWN) & state(code).undoing.ne(0)):
                memory = Memory.at(View.at(state(code).views, self._region.get()).memory)
                self._base.set(memory.base)
                self._clocks.set(memory.sector_clocks)
                self.array_bytes.set(memory.size)
        return self.holds(address)

    def holds(self, address: Value) -> Value:
        """Emit a test of whether an address lies in the allocation that `select_allocation` last found."""
        return address - self._base.get() < self.array_bytes.get()

    def touch(self, address: Value) -> None:
        """Emit code that timestamps the sector at an address, and counts it if it is new to the block or the launch."""
        sector = (address - self._base.get()) // SECTOR
        clocks, partner = SectorClocks.at(self._clocks.get(), sector), SectorClocks.at(self._clocks.get(), sector ^ 1)
        last, done = clocks.touched, self._code.label()
        with self._code.when(last >= self._block_start, likely=True):
            self._last_in_block.set(last)
            self._code.jump(done)
        new_to_launch = last < self._launch_start
        self.new_to_block.add(1)
        self.new_to_launch.add(new_to_launch.resize(64))
        self._new_pairs.add((new_to_launch & (partner.touched < self._lately)).resize(64))
        self._last_in_launch.set(new_to_launch.choose(self._last_in_launch.get(), last))
        self._code.place(done)
        clocks.touched = self._now

    def count_read(self, sectors: Value) -> None:
        """Emit code that adds a read's `sectors` to the histograms of the time since each sector's last use.

        The gap of its last sector stands for the others.
        """
        totals = self._totals
        gap = (self._now - self._last_in_block.get()).intrinsic("abs", self._code.value(0, I1))
        self._add(totals.place("gaps_in_block"), gap, sectors - self.new_to_block.get())
        with self._code.when(self.new_to_block.get().ne(0), likely=False):
            totals.pairs_fetched += self._new_pairs.get()
            totals.sectors_read_first += self.new_to_block.get()
            ticks = (self._block_start >> CLOCK_SHIFT) - (self._last_in_launch.get() >> CLOCK_SHIFT)
            self._add(totals.place("gaps_between_blocks"), ticks, self.new_to_block.get() - self.new_to_launch.get())

    def _add(self, histogram: Value, gap: Value, sectors: Value) -> None:
        """Emit code that adds `sectors` to the histogram's bucket for `gap`. The bucket is the gap's length in bits."""
        code = self._code
        bits = code.value(64) - gap.intrinsic("ctlz", code.value(0, I1))
        place = histogram + bits.intrinsic("umin", code.value(GAP_BUCKETS - 1)) * 8
        code.store(place, code.load(place) + sectors)
