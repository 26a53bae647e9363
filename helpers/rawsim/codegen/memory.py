"""Loads, stores and atomics. Each gets its host address from a check: inline if all is plainly well, else by a call."""

from collections.abc import Callable

from rawsim import layout
from rawsim.analysis.short_addresses import OFFSET_BITS
from rawsim.analysis.sites import Site
from rawsim.checkers.access import access
from rawsim.checkers.hooks import InlineAccess, Window
from rawsim.codegen.context import Context, Operation
from rawsim.codegen.floats import as_bits, as_float, in_halves
from rawsim.codegen.integers import extreme
from rawsim.codegen.strides import Strides
from rawsim.ir import Value, Variable
from rawsim.layout import Memory

_LOOK_AHEAD, _LOOK_AHEAD_WITH_HOOKS = 32, 8  # threads; each takes several times as long with hooks
_ATOMICS: dict[str, Callable[[Operation, Value], Value]] = {
    "add": lambda op, old: _float_sum(op, old, op[1]) if op.type[0] == "f" else old + op[1],
    "min": lambda op, old: extreme("min", old, op[1], op.signed),
    "max": lambda op, old: extreme("max", old, op[1], op.signed),
    "and": lambda op, old: old & op[1],
    "or": lambda op, old: old | op[1],
    "xor": lambda op, old: old ^ op[1],
    "exch": lambda op, old: op[1],
    "cas": lambda op, old: old.eq(op[1]).choose(op[2], old),
    "inc": lambda op, old: (old >= op[1]).choose(0, old + 1),
    "dec": lambda op, old: (old.eq(0) | (old > op[1])).choose(op[1], old - 1),
}


def narrow(op: Operation) -> Value:
    """See analysis/short_addresses.py."""
    address = op.source(0, 64)
    region, offset = (address >> layout.WINDOW_BITS) - 1, (address + (1 << OFFSET_BITS - 1)) % (1 << OFFSET_BITS)
    return (region << OFFSET_BITS) + offset


def widen(op: Operation) -> Value:
    short = op.source(0, 32).resize(64)
    start = layout.base_address(1) - (1 << OFFSET_BITS - 1)
    return (short >> OFFSET_BITS << layout.WINDOW_BITS) + short % (1 << OFFSET_BITS) + start


def _float_sum(op: Operation, a: Value, b: Value) -> Value:
    if "f16" in op.type:
        return in_halves(op, lambda x, y: x.op("fadd", y), a, b)
    return as_bits(as_float(a, True).op("fadd", as_float(b, True)), True)


def _item(window: Window, offset: Value, width: int) -> tuple[Value, Value]:
    """The index of the item at `offset`, and whether there is none."""
    index = offset.op("ashr", width.bit_length() - 1)  # LLVM finds the index that the offset was made from
    return index, (index >= window.items) | (offset % width).ne(0)


class Accesses:
    def __init__(self, context: Context) -> None:
        self._context, self._code = context, context.code
        program, build = context.program, context.build
        self._granularities = (
            program.shadow_granularity(build.aliased, build.watched) if build.checking else [0] * len(program.regions)
        )
        self._inline = {site.number: region for site in program.sites if (region := self._inlines(site)) is not None}
        wanted = dict.fromkeys((region, program.sites[number].width) for number, region in self._inline.items())
        self.restart: str | None = None  # the label at which the thread can start again; see kernel.py
        self._checked: dict[int, tuple[Value, Value]] = {}  # by site: thread 0's host address, and the stride
        self._marks: dict[int, list[Variable]] = {}  # by the site of a load that keeps marks: those of each value
        self._windows = {key: self._window(*key) for key in wanted}

    def check_for_block(self, otherwise: str) -> None:
        """Check each access that has a stride for all threads at once, whether they will come to it or not."""
        context, code, strides = self._context, self._code, Strides(self._context)
        for number, region in self._inline.items():
            site = context.program.sites[number]
            stride = strides.of(site.step.ins[0], 64)
            if stride is None or context.program.regions[region].space == "local":
                continue
            window = self._windows[region, site.width]
            amount = code.value(0) if stride.amount is None else stride.amount
            offset = context.read(site.step.ins[0], 64) + site.step.offset - window.start
            # A huge stride could wrap round, and leave both ends inside the array with threads between them outside.
            doubt = amount.ne(amount.resize(32).resize(64, signed=True)) | (amount % site.width).ne(0)
            for end in (offset, offset + amount * strides.last):
                doubt |= _item(window, end, site.width)[1]
            for condition in stride.provided:
                doubt |= ~condition
            code.jump_if(doubt, otherwise, likely=False)
            self._checked[number] = window.data + offset, amount

    def check_each(self) -> None:
        """From here on, each access is checked where it stands, and an unusual one is a call."""
        self.restart, self._checked = None, {}

    def _inlines(self, site: Site) -> int | None:
        """The region of a site whose common case is simple enough to go inline."""
        program, build = self._context.program, self._context.build
        if not build.inline or site.origin is None or (region := site.origin.only) is None:
            return None
        space = program.regions[region].space
        special = (site.atomic and build.checking) or self._granularities[region] not in (0, site.width)
        if (
            special
            or (space == "local" and (program.has_calls or (site.reads and site.writes)))
            or (site.writes and space in ("const", "param"))
        ):
            return None
        return region

    def _window(self, number: int, width: int) -> Window:
        code, region, view = self._code, self._context.program.regions[number], self._context.view(number)
        memory, fixed = Memory.at(view.memory), region.space in ("shared", "local")
        start = code.value(region.start) if fixed else view.start
        size = code.value(region.size) if fixed and region.size else view.size
        return Window(
            self._context.base(number) + (region.start if fixed else 0),
            # No items if the region is misaligned. Written as a choice, LLVM would test it at every access.
            (size // width).intrinsic("usub.sat", start % width << layout.WINDOW_BITS),
            start if region.space == "local" else memory.data + start,
            memory.unwritten + start,
            code.value(1, "i1") if region.space == "shared" else memory.unwritten.ne(0),
            memory.shadow + start // width * layout.PAIR,
            code.value(1, "i1") if region.space == "shared" else memory.shadow.ne(0),
        )

    def host_address(self, op: Operation, stored: list[Value] | None = None) -> Value:
        context, code = self._context, self._code
        site = context.program.site(op.step)
        assert site.origin is not None
        if site.number in self._checked:
            first, stride = self._checked[site.number]
            address = first + stride * context.number
            if site.writes:
                code.prefetch(address + stride * _LOOK_AHEAD)
            return address
        address = op.source(0, 64) + op.step.offset if op.step.offset else op.source(0, 64)
        for hooks in context.hooks:
            hooks.address(site, address)
        keeps, copied = site.keeps_marks and context.build.checking, self._copied_marks(site, op.bits)
        if keeps:
            self._marks[site.number] = [code.variable(0, f"i{op.bits}") for _ in op.step.outs]

        def call() -> Value:
            for index, value in enumerate(stored or ()):
                code.store(code.address_of(layout.STAGED) + index * value.bits // 8, value)
            context.record_variables(op.step)
            how = layout.READS * site.reads | layout.WRITES * site.writes | layout.ATOMIC * site.atomic
            how |= layout.MAY_READ_UNSET * site.may_read_unset | layout.READS_WHOLE * site.reads_whole
            how |= layout.KEEPS_MARKS * keeps | layout.COPIES_MARKS * bool(copied)
            for index, marks in enumerate([each.get() for each in self._marks[site.number]] if keeps else copied):
                code.store(code.address_of(layout.COPIED_MARKS) + index * op.bits // 8, marks)
            # An optimiser may reach one array from another's pointer, so there the address alone says whose it is.
            known = layout.UNKNOWN if context.program.for_counts else region
            host = access(code, known, address, site.number, site.width, how, context.thread)
            for index, kept in enumerate(self._marks[site.number] if keeps else ()):
                kept.set(code.load(code.address_of(layout.COPIED_MARKS) + index * op.bits // 8, f"i{op.bits}"))
            return host

        region = layout.UNKNOWN if site.origin.only is None else site.origin.only
        if site.number not in self._inline:
            return call()
        if self.restart:
            return self._common_case(site, region, address, self.restart)
        result, slow, done = code.variable(), code.label(), code.label()
        for marks in copied:
            code.jump_if(marks.ne(0), slow, likely=False)
        result.set(self._common_case(site, region, address, slow))
        code.jump(done)
        code.place(slow)
        result.set(call())
        code.place(done)
        return result.get()

    def _copied_marks(self, site: Site, bits: int) -> list[Value]:
        """Return the marks of each value that a store copies. The list is empty if the store marks all as written."""
        if not self._context.build.checking:
            return []
        return [
            self._marks[each[0]][each[1]].get() if each else self._code.value(0, f"i{bits}") for each in site.copies
        ]

    def _common_case(self, site: Site, region: int, address: Value, slow: str) -> Value:
        context, code = self._context, self._code
        window, space = self._windows[region, site.width], context.program.regions[region].space
        offset = address - window.start
        index, missing = _item(window, offset, site.width)
        code.jump_if(missing, slow, likely=False)
        place = offset + context.thread.frames if space == "local" else offset

        granularity = self._granularities[region]
        ahead = (
            self._prefetch(window, offset, site.width, bool(granularity)) if space == "global" and site.writes else None
        )
        for hooks in context.hooks:
            hooks.inline_access(InlineAccess(site, region, space, granularity, window, offset, place, slow, ahead))
        return window.data + place if space == "local" else code.element(window.data, index, site.width)

    def _prefetch(self, window: Window, offset: Value, width: int, shadowed: bool) -> Value:
        """Threads that step down a column miss the cache each time, and the checks keep a CPU from looking ahead."""
        code = self._code
        previous = code.variable(zeroed=True)
        threads = _LOOK_AHEAD_WITH_HOOKS if self._context.hooks else _LOOK_AHEAD
        ahead = offset + (offset - previous.get()) * threads
        previous.set(offset)
        code.prefetch(window.data + ahead)
        if shadowed:
            code.prefetch(window.shadow + ahead * (layout.PAIR // width))
        return ahead

    def load(self, op: Operation) -> list[Value]:
        address, size = self.host_address(op), op.bits // 8
        return [self._code.load(address + size * lane, f"i{op.bits}") for lane in range(len(op.step.outs))]

    def store(self, op: Operation) -> None:
        values = [op[index] for index in range(1, len(op.step.ins))]
        address = self.host_address(op, values)
        for lane, value in enumerate(values):
            self._code.store(address + op.bits // 8 * lane, value)

    def atomic(self, op: Operation) -> Value:
        if not (name := op.choice(_ATOMICS)) or ("f16" in op.type and name != "add"):
            raise op.unsupported()
        address = self.host_address(op)
        old = self._code.load(address, f"i{op.bits}")
        self._code.store(address, _ATOMICS[name](op, old))
        return old
