"""The routines that make a warp's access for a kernel, when that has no quicker way of its own.

They find the lanes' addresses in layout.ADDRESSES, and the parts of a store's values in the rows of layout.HANDED. They
leave the parts of a load's values in the rows of layout.RESULTS, or for an atomic the host address to update. Their
result has a bit for each lane that made a new finding, and 32 bits higher, for each that loaded unwritten bytes.
"""

from collections.abc import Callable
from functools import cache

from rawsim import layout
from rawsim.checkers import prefetch, quick_races, summaries, unwritten
from rawsim.checkers.access import access
from rawsim.checkers.locate import locate
from rawsim.checkers.quick_races import Ordering, Times
from rawsim.checkers.rows import Row, Window, for_lanes, item_index
from rawsim.ir import I8, I32, I64, Code, Value, Variable, vector_of
from rawsim.layout import (
    LANE_WORDS,
    PAIR,
    READS,
    SPACES,
    UNKNOWN,
    WARP,
    WIDEST,
    WRITES,
    View,
    Warp,
    late_routine,
    local_place,
    routine,
    setup,
    state,
    thread_at,
)

_FEW_LANES = 1


def _address(code: Code, lane: Value) -> Value:
    """Emit a load of one lane's device address for the present access, from layout.ADDRESSES."""
    return code.load(code.address_of(layout.ADDRESSES) + lane * 8)


def _copy_part(code: Code, target: Value, source: Value, size: Value) -> None:
    """Emit a copy of 1, 2, 4 or 8 bytes, chosen at run time, with no call to memcpy."""
    for each in (4, 8, 1, 2):
        with code.when(size.eq(each)):
            code.copy(target, source, each)


@routine
def access_lanes(
    code: Code, warp: Value, lanes: Value, site: Value, region: Value, how: Value, part: Value, width: Value
) -> None:
    """Emit the slow-path routine that fully checks and makes a warp's access, one lane after another.

    The access has `width` bytes, in parts of `part` bytes.
    """
    now, result, staged = state(code), code.variable(0), code.address_of(layout.STAGED)
    # An optimiser may reach one array from another's pointer, so there the address alone says whose it is.
    known, kind = setup(code).for_counts.ne(0).choose(UNKNOWN, region), how & (READS | WRITES)
    carried = code.address_of(layout.COPIED_MARKS)

    def each_part(rows: Value, lane: Value, other: Value, outwards: bool) -> None:
        """Emit a copy of a lane's values from the per-lane arrays at `rows` to the address `other`, or the reverse."""
        row = code.variable(rows + lane * part)
        with code.count(0, width, part) as offset:
            _copy_part(code, *((other + offset, row.get()) if outwards else (row.get(), other + offset)), part)
            row.add(LANE_WORDS)

    with code.each_bit(lanes) as lane:
        found, kept = now.found, unwritten.kept_marks(code, site, lane)
        with code.when(kind.eq(WRITES)):
            each_part(code.address_of(layout.HANDED), lane, staged, outwards=True)
        with code.when((how & layout.KEEPS_MARKS).ne(0)):
            code.fill(carried, 0, WIDEST)
        with code.when((how & layout.COPIES_MARKS).ne(0)):
            code.copy(carried, kept, WIDEST)
        host = access(code, known, _address(code, lane), site, width, how, thread_at(code, Warp.at(warp).first + lane))
        result.add(now.found.ne(found).resize(64) << lane)
        with code.when((how & layout.KEEPS_MARKS).ne(0)), code.when(code.load(carried, f"i{8 * WIDEST}").ne(0)):
            code.copy(kept, carried, WIDEST)
            result.add(code.value(1 << WARP) << lane)
        with code.when(kind.eq(READS)):
            each_part(code.address_of(layout.RESULTS), lane, host, outwards=False)
        with code.when(kind.eq(WRITES)):
            each_part(code.address_of(layout.HANDED), lane, host, outwards=True)
        with code.when(kind.eq(READS | WRITES)):
            code.store(code.address_of(layout.RESULTS) + lane * 8, host)
    code.give(result.get())


@cache
def quick_access(kind: int, bits: int, parts: int, checking: bool) -> Callable[..., Value]:
    """Return a function that emits a call to the routine for a warp's accesses of one kind and size.

    That routine tries the fast checks before it calls access_lanes.
    """

    def body(code: Code, warp: Value, lanes: Value, site: Value, region: Value, how: Value) -> None:
        """Emit the routine that checks and makes a warp's access of this kind and size."""
        _QuickAccess(code, kind, bits, parts, checking).write(warp, lanes, site, region, how)

    return late_routine(f"access_{kind}_{bits}_{parts}_{checking:d}", body)


class _QuickAccess:
    """The emitter of the routine that checks and makes a warp's accesses of one kind and size."""

    def __init__(self, code: Code, kind: int, bits: int, parts: int, checking: bool) -> None:
        """Prepare to emit the routine for accesses of `kind` (READS, WRITES or both), of `parts` values of `bits`."""
        self.code, self.kind, self.bits, self.parts, self.checking = code, kind, bits, parts, checking
        self.width = bits // 8 * parts

    def write(self, address: Value, lanes: Value, site: Value, known: Value, how: Value) -> None:
        """Emit the routine's body: find the array, try the whole warp at once, and then go lane by lane."""
        code, warp = self.code, Warp.at(address)
        self.site, self.how, self.first = site, how, warp.first

        def slowly(some: Value) -> Value:
            """Emit a call to the slow path, access_lanes, for the lanes `some`, and return its result."""
            return access_lanes(code, warp, some, site, known, how, self.bits // 8, self.width)

        region, unusual = code.variable(known), code.label()
        with code.when(known.eq(UNKNOWN)):
            region.set(locate(code, _address(code, lanes.lowest_bit())))
            code.jump_if(region.get().eq(UNKNOWN), unusual, likely=False)
        window = self.window = Window.of(View.at(state(code).views, region.get()), self.width)
        space = window.memory.space
        if self.kind & WRITES:
            code.jump_if(space >= SPACES["local" if self.kind & READS else "const"], unusual, likely=False)
        result, self.lanes = code.variable(0), lanes
        with code.when(space.eq(SPACES["local"])):
            frame, unit = warp.frames, window.memory.unit
            self.each_lane(result, slowly, lambda offset, lane: frame + local_place(offset, unit, lane))
        if self.checking:
            self.granularity = code.load(setup(code).granularities + region.get(), I8).resize(64)
            self.ordering = Ordering(space.eq(SPACES["shared"]), barriers=True, syncwarps=True)
            self.times = Times.read(code, self.first, self.ordering)
            may_race = (how & layout.KEEPS_NO_READ).eq(0) | state(code).faulted.ne(0)
            with code.when(self.granularity.ne(0) & window.shadow.ne(0) & may_race):
                with code.when(summaries.are_in_use(window.memory)):
                    self.close_summaries()
                with code.when(self.granularity.eq(self.width)):
                    if self.kind == READS | WRITES:  # an atomic's check cannot be made twice
                        self.each_lane(result, slowly, shadowed=True, one_pair=True)
                    else:
                        self.try_whole_warp(lanes, shadowed=True)
                self.each_lane(result, slowly, shadowed=True)
        self.try_whole_warp(lanes, shadowed=False)
        self.each_lane(result, slowly)
        code.place(unusual)
        code.give(slowly(lanes))

    def close_summaries(self) -> None:
        """Emit code that closes the summaries of the elements that the lanes access within bounds."""
        code, window, shift = self.code, self.window, self.granularity.lowest_bit()
        with code.each_bit(self.lanes) as lane:
            offset = _address(code, lane) - window.start
            with code.when(item_index(offset, self.width) < window.items):
                place = offset + window.offset
                summaries.close_summaries(code, window.memory, place >> shift, place + (self.width - 1) >> shift)

    def try_whole_warp(self, lanes: Value, shadowed: bool) -> None:
        """Emit code that checks all lanes at once and, if all is well, makes the access and returns.

        It falls through if there are few lanes, or a check is in doubt.
        """
        code, window, width, doubt = self.code, self.window, self.width, self.code.label()
        code.jump_if(lanes.intrinsic("ctpop") <= _FEW_LANES, doubt)
        row, leader = Row(self.first, doubt, lanes.resize(32).unpacked()), lanes.lowest_bit()
        offsets = code.load(code.address_of(layout.ADDRESSES), vector_of(WARP, I64)) - window.start
        indices = item_index(offsets, width)
        row.doubt_if(indices >= window.items)
        if self.kind != READS | WRITES and width <= 8:
            start = _address(code, leader) - leader * width - window.start
            apart = row.where(offsets.ne(start + code.constants(range(0, WARP * width, width), I64))).any()
            with code.when(~apart & (start // width + WARP <= window.items)):
                self.make(row, start + window.offset, code.value(0), shadowed, one_pair=True)
                code.give(0)
        self.scattered(row, indices.resize(32), shadowed)
        code.give(0)
        code.place(doubt)

    def scattered(self, row: Row, indices: Value, shadowed: bool) -> None:
        """Emit the checks and the loads or stores for lanes that are in bounds, at the arbitrary items `indices`."""
        assert row.active is not None
        code, window, lanes, kept = self.code, self.window, row.active.mask(), self.code.scratch(4 * WARP)
        code.store(kept, indices)
        one = Row(self.first, row.doubt)

        def place_of(lane: Value) -> Value:
            """Emit code for the offset of a lane's item in the allocation."""
            return window.offset + code.load(kept + lane * 4, I32).resize(64) * self.width

        if self.checking:
            with code.when(window.marks.ne(0)), code.each_bit(lanes) as lane:
                self.check_marks(one, place_of(lane))
        if shadowed:
            access = self.site, self.how, self.kind == WRITES, self.ordering
            quick_races.check_scattered(row, window.pairs(self.width), kept, *access)
        if self.checking and self.kind == WRITES:
            with code.when(window.marks.ne(0)), code.each_bit(lanes) as lane:
                self.clear_marks(one, place_of(lane))
        for_lanes(lanes, lambda lane: self.move(one, place_of(lane), lane), prefetch.DATA)
        if self.kind == WRITES:
            with code.when(lanes.eq(-1) & window.memory.space.eq(SPACES["global"])):
                first = place_of(code.value(0))
                prefetch.DATA.plan(window.data + first, place_of(code.value(1)) - first)

    def each_lane(
        self,
        result: Variable,
        slowly: Callable[[Value], Value],
        place_of: Callable[[Value, Value], Value] = lambda offset, lane: offset,
        shadowed: bool = False,
        one_pair: bool = False,
    ) -> None:
        """Emit a loop that checks and makes the access for each lane, and then a return.

        A lane in doubt goes to `slowly`.
        """
        code, window = self.code, self.window
        with code.each_bit(self.lanes) as lane:
            done = code.label()
            with code.unless_doubted(done) as doubt:
                row, offset = Row(self.first + lane, doubt), _address(code, lane) - window.start
                row.doubt_if(item_index(offset, self.width) >= window.items)
                self.make(row, place_of(offset + window.offset, lane), lane, shadowed, one_pair)
            result.add(slowly(code.value(1) << lane))
            code.place(done)
        code.give(result.get())

    def make(self, row: Row, place: Value, lane: Value, shadowed: bool, one_pair: bool = False) -> None:
        """Emit the checks and the load or store of consecutive items at offset `place`, for lanes from `lane` on."""
        code, window = self.code, self.window
        if self.checking:
            with code.when(window.marks.ne(0)):
                self.check_marks(row, place)
        if shadowed and one_pair:
            self.check_races(row, place // self.width)
        elif shadowed:
            shift = self.granularity.lowest_bit()
            with code.count(place >> shift, (place + (self.width - 1) >> shift) + 1) as element:
                self.check_races(row, element)
        if self.checking and self.kind == WRITES:
            with code.when(window.marks.ne(0)):
                self.clear_marks(row, place)
        self.move(row, place, lane)

    def check_marks(self, row: Row, place: Value) -> None:
        """Emit a jump to the slow path, taken if the bytes at offset `place` are read unwritten, or out of scope."""
        unwritten.check_row(row, self.window.marks + place, self.bits, self.parts, bool(self.kind & READS))

    def clear_marks(self, row: Row, place: Value) -> None:
        """Emit code that marks the bytes that the lanes store at offset `place` as written."""
        unwritten.clear_row(row, self.window.marks + place, self.bits, self.parts)

    def move(self, row: Row, place: Value, lane: Value) -> None:
        """Emit the copy of the lanes' items between the array at offset `place` and the routine's per-lane buffers.

        For an atomic, it only hands back the host address.
        """
        code, bits, parts = self.code, self.bits, self.parts
        host, rows = self.window.data + place, range(0, parts * LANE_WORDS, LANE_WORDS)
        if self.kind == READS:
            for offset, value in zip(rows, row.load(host, bits, parts), strict=True):
                code.store(code.address_of(layout.RESULTS, offset) + lane * (bits // 8), value)
        elif self.kind == WRITES:
            places = (code.address_of(layout.HANDED, offset) + lane * (bits // 8) for offset in rows)
            row.store(host, [row.load(each, bits)[0] for each in places])
        else:
            code.store(code.address_of(layout.RESULTS) + lane * 8, host)

    def check_races(self, row: Row, element: Value) -> None:
        """Emit the fast race check of an atomic or a plain access, to the allocation's elements from `element` on."""
        if self.kind == READS | WRITES:
            quick_races.check_atomic(row, self.window.shadow + element * PAIR, self.times, self.site)
        else:
            quick_races.check(row, self.window, element, self.site, self.how, self.kind == WRITES, self.ordering)


@routine
def lanes_in_space(code: Code, lanes: Value, first_space: Value, last_space: Value) -> None:
    """Emit the routine that returns the mask of those of `lanes` whose address is in a range of memory spaces.

    The addresses are in layout.ADDRESSES.
    """
    found, tag, inside = code.variable(0), code.variable(-1), code.variable(0)
    with code.each_bit(lanes) as lane:
        address = _address(code, lane)
        with code.when(tag.get().ne(address >> layout.WINDOW_BITS)):
            tag.set(address >> layout.WINDOW_BITS)
            inside.set(0)
            region = locate(code, address)
            with code.when(region.ne(UNKNOWN)):
                space = layout.Memory.at(View.at(state(code).views, region).memory).space
                inside.set(((space >= first_space) & (space <= last_space)).resize(64))
        found.add(inside.get() << lane)
    code.give(found.get())
