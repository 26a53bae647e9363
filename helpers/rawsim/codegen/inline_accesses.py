"""The accesses that optimised code makes by itself: those to a known region, in a pattern that suits vectors.

x[k]                    one item for all lanes
a[ty][k], b[k][tx]      for each row of the block, one item or neighbouring items
a local r[k]            neighbouring items, since the lanes' copies of a local array are interleaved
a local v.y             items a struct apart, likewise
x[n - t], x[3 * t]      items backwards or a few apart, if it is a load and no race is looked for
x[anything]             item by item, or one item in the copy of a loop for a lone lane

A pointer that takes turns at a few arrays, as when two buffers are swapped, picks its array as the kernel runs.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rawsim import layout
from rawsim.analysis import affine
from rawsim.analysis.affine import Wide
from rawsim.analysis.shapes import ONE_THREAD
from rawsim.analysis.sites import ACCESSES, Site
from rawsim.checkers import prefetch, quick_races, summaries, unwritten
from rawsim.checkers.quick_races import Ordering
from rawsim.checkers.read_rules import ReadRules
from rawsim.checkers.rows import SHORTEST_ROW, Row, Window, for_lanes, gather, item_index, joined
from rawsim.codegen.context import Operation
from rawsim.codegen.vector_registers import VectorContext
from rawsim.ir import I32, Value, vector_of
from rawsim.layout import WARP, state
from rawsim.ptx.syntax import Address

_REACH = 1 << 29  # items: a sum of four numbers up to this cannot wrap round in 32 bits
_STEPS = (-1, 0, 1, 2, 3, 4)  # items from lane to lane. Past these, it is quicker to load each than to pick them out
_MOST_ARRAYS = 4  # that one access picks from
_MOST_CHECKED, _MOST_SITES = 48, 200  # sites, from the deepest loops out. Each is slow to compile


class InlineAccesses:
    """The windows on one kernel's regions, which are loaded at the start of a launch."""

    def __init__(self, context: VectorContext, rules: ReadRules) -> None:
        """Choose the accesses that can have an inline fast path, and emit the loads of their arrays' bounds."""
        self._context = context
        program, build = context.program, context.build
        self._granularities = program.shadow_granularity(build.aliased, build.watched)
        if not build.checking:
            self._granularities = [0] * len(self._granularities)
        blocks = sorted(program.flow.blocks, key=lambda block: -len(context.schedule.heads_around(block)))
        sites = (program.site(step) for block in blocks for step in block.code if step.op in ACCESSES)
        reached = [(site.number, regions) for site in sites if (regions := self._reached(site))]
        # A variable or a struct's member, at a fixed address, has little to check.
        checked = [n for n, _ in reached if build.checking and not isinstance(program.sites[n].step.ins[0], Address)]
        too_many = set(checked[_MOST_CHECKED:])
        self._regions = {n: regions for n, regions in reached[:_MOST_SITES] if n not in too_many}
        wanted = dict.fromkeys((each, program.sites[n].width) for n, some in self._regions.items() for each in some)
        self._windows = {key: self._window(*key) for key in wanted}
        for (region, width), window in self._windows.items():
            if self._granularities[region] and self._suits_summaries(region, rules):
                self._windows[region, width] = replace(window, summarised=True)
                summaries.begin(window.memory)

    def _suits_summaries(self, region: int, rules: ReadRules) -> bool:
        """Return True if each race check of an array is inline, and of one item or a row, and some are of a row."""
        program, steps = self._context.program, set()
        if self._context.build.aliased and program.regions[region].space == "global":
            return False
        for block in program.flow.blocks:
            for site in (program.site(step) for step in block.code if step.op in ACCESSES):
                if site.may_touch(region) and not (site.reads and rules.flags(site, block) & layout.KEEPS_NO_READ):
                    steps.add(self._step(site) if self._regions.get(site.number) == [region] else None)
        return 1 in steps and steps <= {0, 1}

    def _step(self, site: Site) -> int | None:
        """Return the items from one lane's address to the next in a row, if that is in _STEPS, and otherwise None."""
        shapes, address = self._context.shapes, site.step.ins[0]
        if shapes.is_uniform(address):
            return 0
        shape = shapes.of(address, 64)
        if not isinstance(shape, Wide) or shapes.row < SHORTEST_ROW:
            return None
        return next((step for step in _STEPS if affine.stride(shape, "x") == step * site.width), None)

    def _reached(self, site: Site) -> list[int]:
        """Return the arrays that an access may reach if it can have an inline fast path, or else none."""
        assert site.origin is not None
        context, program, regions = self._context, self._context.program, sorted(site.origin.regions)
        kinds = {(program.regions[each].space, self._granularities[each]) for each in regions}
        if site.origin.loose or len(kinds) != 1 or len(regions) > _MOST_ARRAYS:
            return []
        ((space, granularity),) = kinds
        if (site.reads and site.writes) or (site.atomic and context.build.checking):
            return []
        if space == "local" and (program.has_calls or len(regions) > 1):
            return []
        if len(regions) > 1 and context.shapes.of(site.step.ins[0], 64) is None:  # lanes may differ in their arrays
            return []
        if granularity not in (0, site.width) or (site.writes and space in ("const", "param")):
            return []
        return regions

    def _picked_window(self, op: Operation, site: Site) -> Window:
        """Emit code that picks, of the arrays that an access may reach, the one that its first lane points into."""
        context = self._context
        window, *others = (self._windows[region, site.width] for region in self._regions[site.number])
        for other in others:
            with context.one_lane(context.lanes.lowest_bit().resize(64)):
                window = other.where((op.source(0, 64) ^ other.start) < 1 << layout.WINDOW_BITS, window)
        return window

    def _window(self, number: int, width: int) -> Window:
        """Emit the loads of a region's bounds and pointers, for accesses of `width` bytes, and return them."""
        context, region = self._context, self._context.program.regions[number]
        start = size = None
        if region.space == "global":  # the very value that its pointers start from, so that LLVM can cancel the two
            start = context.base(number)
        elif region.space in ("shared", "local") and region.size and not region.start % width:
            start, size = context.base(number) + region.start, context.code.value(region.size)
        window = Window.of(context.view(number), width, start, size, max(context.shapes.row, 1))
        return replace(window, offset=context.code.value(region.start)) if region.space == "local" else window

    def way(self, op: Operation, site: Site, how: int) -> Callable[[str], None] | None:
        """Return the function that emits an access's inline fast path, or None if it can have none.

        `how` has the access's flags. That function takes the slow path's label.
        """
        if site.number not in self._regions:
            return None
        context, region = self._context, self._regions[site.number][0]
        shadowed = bool(self._granularities[region]) and not how & layout.KEEPS_NO_READ
        access = _Access(context, op, site, how, region, self._picked_window(op, site), shadowed)
        is_local = access.space == "local"
        shape, step = context.shapes.of(op.step.ins[0], 64), self._step(site)
        if context.is_alone:
            return access.lone_item
        if context.shapes.is_uniform(op.step.ins[0]):
            return access.local_item if is_local else access.one_item
        steps = _STEPS if site.reads and not shadowed else (0, 1)
        if isinstance(shape, Wide) and step is not None and step in steps and not is_local:
            return partial(access.rows, step, affine.stride(shape, "y") == 0)
        return access.scattered if access.parts == 1 and (not is_local or access.unit == site.width) else None


class _Access:
    """The emitter of one load's or store's inline fast path.

    Its code jumps to the label `doubt` to take the slow path.
    """

    def __init__(
        self, context: VectorContext, op: Operation, site: Site, how: int, region: int, window: Window, shadowed: bool
    ) -> None:
        """Prepare to emit one access's fast path.

        `window` has its array's bounds, and `shadowed` asks for a race check.
        """
        self.context, self.code, self.op, self.site = context, context.code, op, site
        self.window, self.shadowed, self.how = window, shadowed, how
        self.space, self.unit = context.program.regions[region].space, context.program.local_units[region]
        self.is_short_lived = context.program.regions[region].short_lived  # so that a store may come too late
        self.ordering = Ordering(
            self.space == "shared", bool(context.program.divergence.after), context.program.has_syncwarps
        )
        self.parts = 8 * site.width // op.bits

    def values(self) -> list[Value]:
        """Emit code for the values that a store writes, one for each part of a vector store. A load has none."""
        return [self.op[1 + part] for part in range(self.parts)] if self.site.writes else []

    def take(self, values: list[Value]) -> None:
        """Emit code that writes the loaded values to the instruction's result registers."""
        for out, value in zip(self.op.step.outs, values, strict=True):
            self.context.write(out, value, self.op.signed)

    def offset_of(self, address: Value, doubt: str, step: int = 0, active: Value | None = None) -> Value:
        """Emit a bounds check at a device address, and return its offset in the allocation.

        It is of one item, or of a whole row whose items are `step` apart. If that is out of bounds or misaligned, the
        code jumps to the slow path at `doubt`. In shared memory, which has spare bytes on both sides, a row may reach
        past its array if its `active` items do not, as in `if (t > 0) x = s[t - 1]`.
        """
        offset = address + self.op.step.offset - self.window.start
        room = self.window.row_starts if step else self.window.items
        if step > 1:
            room = room.intrinsic("usub.sat", self.code.value((step - 1) * (self.context.shapes.row - 1)))
        is_outside = item_index(offset, self.site.width) >= room
        if active is None or step != 1 or self.space != "shared":
            self.code.jump_if(is_outside, doubt, likely=False)
        else:
            with self.code.when(is_outside, likely=False):
                for end in (active.lowest_bit(), active.highest_bit()):
                    index = item_index(offset + end.resize(64) * self.site.width, self.site.width)
                    self.code.jump_if(index >= self.window.items, doubt, likely=False)
        return offset + self.window.offset

    def shared_item(self, lanes: Value, doubt: str) -> Row:
        """Emit and return a Row, which tells the checks that all of `lanes` access the same element."""
        others = None if self.context.shapes.row == ONE_THREAD else lanes & lanes - 1
        return Row(self.context.first + lanes.lowest_bit().resize(64), doubt, others=others)

    def one_item(self, doubt: str) -> None:
        """Emit the fast path for an access whose lanes all use one address. A store writes the last lane's value."""
        lanes = self.context.lanes
        last = lanes.highest_bit()
        place = self.offset_of(self.op.source(0, 64), doubt)
        self.take(self.make(self.shared_item(lanes, doubt), place, [each.at(last) for each in self.values()]))

    def lone_item(self, doubt: str) -> None:
        """Emit the fast path for a lane that runs alone."""
        context, lane = self.context, self.context.lane
        assert lane is not None
        place = self.offset_of(self.op.source(0, 64), doubt)
        if self.space == "local":
            place = self.local_place(place, lane)
        self.take(self.make(Row(context.first + lane, doubt), place, self.values()))

    def local_place(self, offset: Value, lane: Value | int) -> Value:
        """Emit code for where a lane has the item at an aligned offset in local memory."""
        if self.unit == self.site.width:
            return self.context.frames + offset * WARP + lane * self.unit
        return self.context.frames + layout.local_place(offset, self.unit, lane)

    def local_item(self, doubt: str) -> None:
        """Emit the fast path for a local-memory access in which each lane uses the same offset of its own copy."""
        context = self.context
        row = Row(context.first, doubt, None if context.shapes.row == ONE_THREAD else context.lanes.unpacked())
        if self.unit != self.site.width:
            address = self.op.step.ins[0]
            offset = address.offset + self.op.step.offset if isinstance(address, Address) else None
            before = None if offset is None or offset % self.site.width else offset % self.unit
            row = replace(row, spacing=self.unit, before=before)
        place = self.local_place(self.offset_of(self.op.source(0, 64), doubt), 0)
        self.take(self.make(row, place, self.values()))

    def rows(self, step: int, all_alike: bool, doubt: str) -> None:
        """Emit the fast path for an access as one vector or scalar for each run of lanes that share threadIdx.y.

        `step` is the items from one lane to the next. With `all_alike`, every run has the same addresses.
        """
        code, context, length = self.code, self.context, self.context.shapes.row
        if all_alike and length < WARP and step == 1 and self.site.reads and not self.shadowed:
            first_row = context.lanes % (1 << length)
            repeated = first_row * sum(1 << start for start in range(0, WARP, length))
            code.jump_if((context.lanes & ~repeated).ne(0), doubt, likely=False)
            row = Row(context.first, doubt, first_row.resize(length).unpacked())
            values = self.make(row, self.offset_of(self.address_of(0, 0, length - 1, doubt), doubt, step), [])
            self.take([value.picked(lane % length for lane in range(WARP)) for value in values])
            return
        loaded = [self.row(index, step, doubt) for index in range(WARP // length)]
        self.take([joined(list(part)) for part in zip(*loaded, strict=True)])

    def row(self, index: int, step: int, doubt: str) -> list[Value]:
        """Emit the checks and the load or store for run `index` of the lanes that share threadIdx.y.

        Return what it loads.
        """
        code, context, length = self.code, self.context, self.context.shapes.row
        start, type = index * length, vector_of(length, f"i{self.op.bits}")
        lanes = context.lanes & (1 << length) - 1 << start
        loaded = [code.variable(code.value(0, f"i{self.op.bits}").splat(length), type) for _ in self.op.step.outs]
        with code.when(lanes.ne(0) if length < WARP else code.value(1, "i1"), likely=True):
            address = self.address_of(index, 0, length - 1, doubt) + min(step, 0) * (length - 1) * self.site.width
            active = (lanes >> start).resize(length)
            active = active if step >= 0 else active.intrinsic("bitreverse")
            place = self.offset_of(address, doubt, abs(step), active)
            if step:
                row = Row(context.first + start, doubt, active.unpacked(), spacing=(step > 1) * step * self.site.width)
                values = [each.picked(range(start, start + length)) if each.count else each for each in self.values()]
            else:
                row, last = self.shared_item(lanes, doubt), lanes.highest_bit()
                values = [each.at(last) for each in self.values()]
            for variable, value in zip(loaded, self.make(row, place, values), strict=True):
                variable.set(value.picked(reversed(range(length))) if step < 0 else value.splat(length))
        return [variable.get() for variable in loaded]

    def address_of(self, row: int, first: Value | int, last: Value | int, doubt: str) -> Value:
        """Emit code for the address of lane `first` in a run of lanes that share threadIdx.y.

        It jumps to the slow path at `doubt` if a 32-bit index overflows by lane `last`.
        """
        evaluate, form = self.context.evaluate, self.context.form(self.op.step.ins[0], 64)
        assert isinstance(form, Wide)
        address, columns = evaluate(form.base, 64), (self.code.value(last, I32) - first).resize(64)
        for term in form.terms:
            base, x, y = (evaluate(part, 32) for part in term.of)
            index = (base + y * row + x * first).resize(64, term.signed)
            address += index * evaluate(term.scale, 64)
            if term.of.x != 0:
                end = index + x.resize(64, signed=True) * columns
                self.code.jump_if(end.ne(end.resize(32).resize(64, term.signed)), doubt, likely=False)
        return address

    def has_marks(self) -> Value:
        """Emit a test of whether the array has a map of unwritten bytes. Shared and local memory always do."""
        return self.window.marks.ne(0) if self.space not in ("shared", "local") else self.code.value(1, "i1")

    def has_shadow(self) -> Value:
        """Emit a test of whether the array has shadow memory. One that is too large has none."""
        return self.window.shadow.ne(0) if self.space == "global" else self.code.value(1, "i1")

    def doubt_after_fault(self, doubt: str) -> None:
        """Emit a jump to the slow path for a load whose race check is left out until there is a fault."""
        if self.how & layout.KEEPS_NO_READ:
            self.code.jump_if(state(self.code).faulted.ne(0), doubt, likely=False)

    def make(self, row: Row, place: Value, values: list[Value]) -> list[Value]:
        """Emit the checks for unwritten bytes and races, and then the load or store, for `row`'s lanes.

        `place` is their offset in the allocation. Return what is loaded.
        """
        code, window, site = self.code, self.window, self.site
        bits, checking = self.op.bits, self.context.build.checking
        if checking and (site.reads or self.is_short_lived):
            with code.when(self.has_marks()):
                unwritten.check_row(row, window.marks + place, bits, self.parts, site.reads)
        self.doubt_after_fault(row.doubt)
        if self.space == "global" and row.count:
            prefetch.following_rows(window.data + place, row.count * (row.spacing or site.width))
        if self.shadowed:
            with code.when(self.has_shadow(), likely=True):
                access = code.value(site.number), code.value(self.how), site.writes, self.ordering
                quick_races.check(row, window, place.op("ashr", site.width.bit_length() - 1), *access)
        if site.reads:
            return row.load(window.data + place, bits, self.parts)
        if checking:
            with code.when(self.has_marks()):
                unwritten.clear_row(row, window.marks + place, bits, self.parts)
        row.store(window.data + place, values)
        return []

    def scattered(self, doubt: str) -> None:
        """Emit the fast path for arbitrary addresses: one bounds check for all lanes, then a load or store for each.

        Gathers and scatters are no quicker.
        """
        code, context, window, site = self.code, self.context, self.window, self.site
        form, indices, items = context.form(self.op.step.ins[0], 64), context.scratch(0), context.scratch(1)
        stride, one = None, Row(context.first, doubt)
        if self.space == "local":
            start = context.frames + window.offset * WARP
            code.store(indices, self.indices(doubt) * WARP + code.constants(range(WARP), I32))
        elif isinstance(form, Wide) and context.shapes.row == WARP:
            start, stride = self.strided(form, doubt)
            if self.shadowed:
                steps = code.constants(range(WARP), I32) * (stride // site.width).resize(32)
                code.store(indices, steps + ((start - window.offset) // site.width).resize(32))
        else:
            start = window.offset
            code.store(indices, self.indices(doubt))
        # An idle lane has the index 0, so that a load can do all lanes, with no loop to mispredict.
        loading = code.value(-1, I32) if stride is None else context.lanes

        def places_in(array: Value) -> Callable[[Value], Value]:
            """Return a function that emits the host address of a lane's item, in the allocation's data or marks."""
            origin = array + start
            if stride is not None:
                return lambda lane: origin + lane * stride
            return lambda lane: origin + code.load(indices + lane * 4, I32).resize(64) * site.width

        data_of, marks_of = places_in(window.data), places_in(window.marks)
        if context.build.checking and (site.reads or self.is_short_lived):
            with code.when(self.has_marks()):
                unwritten.check_scattered(one, loading, marks_of, self.op.bits, site.reads)
        self.doubt_after_fault(doubt)
        if self.shadowed:
            with code.when(self.has_shadow(), likely=True):
                row, pairs = Row(context.first, doubt, context.lanes.unpacked()), window.pairs(site.width)
                access = code.value(site.number), code.value(self.how), site.writes, self.ordering
                quick_races.check_scattered(row, pairs, indices, *access)
        if context.build.checking and site.writes:
            with code.when(self.has_marks()), code.each_bit(context.lanes) as lane:
                unwritten.clear_row(one, marks_of(lane), self.op.bits, 1)
        prefetches = stride is not None and self.space == "global" and not context.program.has_loops
        ahead, bits = prefetch.DATA if prefetches else None, self.op.bits
        if site.reads:
            self.take([gather(loading, data_of, bits, items, ahead)])
            return
        code.store(items, self.op[1].splat(WARP))
        for_lanes(
            context.lanes,
            lambda lane: one.store(data_of(lane), one.load(items + lane * site.width, bits)),
            ahead,
        )
        if ahead and stride is not None:
            ahead.plan(window.data + start, stride)

    def strided(self, form: Wide, doubt: str) -> tuple[Value, Value]:
        """Emit a bounds check of the first and last lanes of a strided access, which jumps to `doubt` if it fails.

        Return lane 0's offset in the allocation, and the bytes from one lane to the next.
        """
        code, context = self.code, self.context
        first = context.lanes.lowest_bit()
        last = context.lanes.highest_bit()
        start, stride = self.address_of(0, first, last, doubt), context.evaluate(affine.stride(form, "x"), 64)
        # A huge stride could wrap round, and leave both ends inside the array with lanes between them outside.
        odd = stride.ne(stride.resize(32).resize(64, signed=True)) | (stride % self.site.width).ne(0)
        code.jump_if(odd, doubt, likely=False)
        self.offset_of(start + stride * (last - first).resize(64), doubt)
        return self.offset_of(start, doubt) - stride * first.resize(64), stride

    def indices(self, doubt: str) -> Value:
        """Emit a bounds check of each lane, which jumps to `doubt` if it fails. Return their items' 32-bit indices.

        An idle lane gets 0.
        """
        code, context, window, width = self.code, self.context, self.window, self.site.width
        form, origin = context.indexed(self.op.step.ins[0], 64), window.start - self.op.step.offset
        if isinstance(form, Wide) and all(
            isinstance(term.scale, int) and 0 < abs(term.scale) < _REACH and not term.scale % width
            for term in form.terms
        ):
            base = item_index(context.evaluate(form.base, 64) - origin + _REACH * width, width)
            code.jump_if(base >= 2 * _REACH, doubt, likely=False)
            indices, wrong = (base - _REACH).resize(32), code.value(0, "i1")
            for term in form.terms:
                assert isinstance(term.scale, int)
                index, reach = context.evaluate(term.of, 32), _REACH * width // abs(term.scale)
                indices += index * (term.scale // width)
                # In a plain x[i], no int is large enough to wrap the sum round to below 2 * _REACH.
                if not (term.signed and term.scale == width and len(form.terms) == 1):
                    wrong |= index + reach >= 2 * reach if term.signed else index >= reach
        else:
            whole = item_index(self.op.source(0, 64) - origin, width)
            indices, wrong = whole.resize(32), whole >= 2 * _REACH
        indices = context.lanes.unpacked().choose(indices | wrong.resize(32, signed=True), 0)
        limit = window.items.intrinsic("umin", code.value(2 * _REACH)).resize(32)
        code.jump_if(indices.reduce("umax") >= limit, doubt, likely=False)
        return indices
