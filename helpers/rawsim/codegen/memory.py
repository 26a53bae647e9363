"""Loads, stores and atomics. A warp's access is made inline if all is plainly well, and otherwise by a routine."""

from collections.abc import Callable

from rawsim import layout
from rawsim.analysis.affine import Wide, stride
from rawsim.analysis.short_addresses import OFFSET_BITS
from rawsim.analysis.sites import Site
from rawsim.checkers import unwritten
from rawsim.checkers.findings import keep_variables
from rawsim.checkers.hooks import Request, Spacing
from rawsim.checkers.read_rules import ReadRules
from rawsim.checkers.warp_access import access_lanes, lanes_in_space, quick_access
from rawsim.codegen.context import Context, Operation
from rawsim.codegen.floats import as_bits, as_float, in_halves
from rawsim.codegen.inline_accesses import InlineAccesses
from rawsim.codegen.integers import extreme
from rawsim.codegen.vector_registers import VectorContext
from rawsim.ir import I32, Value, Variable
from rawsim.layout import LANE_WORDS, READS, SPACES, WARP, WRITES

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
    """Emit the conversion of a 64-bit device address in shared memory to 32 bits; see analysis/short_addresses.py."""
    address = op.source(0, 64)
    region, offset = (address >> layout.WINDOW_BITS) - 1, (address + (1 << OFFSET_BITS - 1)) % (1 << OFFSET_BITS)
    return (region << OFFSET_BITS) + offset


def widen(op: Operation) -> Value:
    """Emit the conversion of a 32-bit shared-memory address back to a 64-bit device address."""
    short = op.source(0, 32).resize(64)
    start = layout.base_address(1) - (1 << OFFSET_BITS - 1)
    return (short >> OFFSET_BITS << layout.WINDOW_BITS) + short % (1 << OFFSET_BITS) + start


def _float_sum(op: Operation, a: Value, b: Value) -> Value:
    """Emit the sum for a floating-point atomicAdd, on the operands' bits.

    Subnormal 32-bit floats are flushed to zero.
    """
    if "f16" in op.type:
        return in_halves(op, lambda x, y: x.op("fadd", y), a, b)
    return as_bits(as_float(a, True).op("fadd", as_float(b, True)), True)


class _Request(Request):
    """One load, store or atomic, as the checkers' hooks see it."""

    def __init__(self, op: Operation) -> None:
        """Wrap a load, a store or an atomic for the checkers' hooks."""
        self._op, self._context = op, op.context
        self.site = op.context.program.site(op.step)

    def addresses(self) -> Value:
        """Emit code that stores each lane's device address in layout.ADDRESSES, and return that array's address."""
        op, place = self._op, self._op.code.address_of(layout.ADDRESSES)
        self._context.spill(place, lambda: self._context.address(op.step.ins[0]) + op.step.offset)
        return place

    def pattern(self) -> Value | None:
        """Emit code that packs the lanes' mask and lane 0's address modulo 16 into one word.

        Return None unless the strides between the lanes' addresses are constants.
        """
        context, form = self._context, self._context.form(self._op.step.ins[0], 64)
        if form is None or not isinstance(context, VectorContext):
            return None
        terms = form.terms if isinstance(form, Wide) else ()
        if not all(isinstance(part, int) for term in terms for part in (term.scale, term.of.x, term.of.y)):
            return None
        with context.one_lane(context.code.value(0)):
            return context.evaluate(form, 64) % 16 << WARP | context.lanes.resize(64)

    def spacing(self) -> Spacing | None:
        """Emit code for the first running lane's address and the steps between lanes. Return None if it is uneven."""
        context, form = self._context, self._context.form(self._op.step.ins[0], 64)
        if form is None or not isinstance(context, VectorContext):
            return None
        with context.one_lane(context.lanes.lowest_bit().resize(64)):
            across, down = (context.evaluate(stride(form, axis) if isinstance(form, Wide) else 0, 64) for axis in "xy")
            return Spacing(context.evaluate(form, 64) + self._op.step.offset, across, down, max(context.shapes.row, 1))

    def lanes_in(self, *spaces: str) -> Value | None:
        """Emit code for the mask of the running lanes whose address is in these memory spaces.

        Return None if the access can never reach them.
        """
        reached = self._context.program.spaces(self.site)
        if reached.isdisjoint(spaces):
            return None
        if reached.issubset(spaces):
            return self._context.lanes
        self.addresses()
        return lanes_in_space(self._op.code, self._context.lanes, SPACES[spaces[0]], SPACES[spaces[-1]]).resize(32)


class Accesses:
    """Lowers one kernel's accesses."""

    def __init__(self, context: Context) -> None:
        """Prepare to emit a kernel's loads, stores and atomics, with inline fast paths if the build has them."""
        self._context, self._code = context, context.code
        self._rules = ReadRules(context.program, context.build.aliased)
        self._inline = None
        if isinstance(context, VectorContext) and context.build.inline:
            self._inline = InlineAccesses(context, self._rules)
        self._marked: dict[int, Variable] = {}  # by the site of a load that keeps marks: the lanes that got any

    def load(self, op: Operation) -> None:
        """Emit a PTX load for the running lanes, with its checks."""

        def take_values() -> None:
            """Emit code that moves what the slow path loaded from layout.RESULTS to the result registers."""
            for part, out in enumerate(op.step.outs):
                self._context.fill(out, self._code.address_of(layout.RESULTS, part * LANE_WORDS), op.bits, op.signed)

        self._access(op, take_values)

    def store(self, op: Operation) -> None:
        """Emit a PTX store for the running lanes, with its checks."""
        self._access(op, lambda: None)

    def atomic(self, op: Operation) -> None:
        """Emit a PTX atomic for the running lanes, with its checks. The lanes make their updates in order."""
        context, code, name = self._context, self._code, op.choice(_ATOMICS)
        if not name or ("f16" in op.type and name != "add"):
            raise op.unsupported()

        def update(op: Operation) -> Value:
            """Emit one lane's read, change and write at its checked host address, and return the old value."""
            address = context.load_lanes(code.address_of(layout.RESULTS), 64)
            old = code.load(address, f"i{op.bits}")
            code.store(address, _ATOMICS[name](op, old))
            return old

        self._access(op, lambda: None)
        with context.each_lane(op.step._replace(ins=op.step.ins[1:])):
            context.perform(op.step, update)

    def _how(self, site: Site) -> int:
        """Return an access's bit flags for the checking routines, such as READS, WRITES and ATOMIC."""
        flags = {
            READS: site.reads,
            WRITES: site.writes,
            layout.ATOMIC: site.atomic,
            layout.MAY_READ_UNSET: site.may_read_unset,
            layout.READS_WHOLE: site.reads_whole,
            layout.KEEPS_MARKS: site.keeps_marks and self._context.build.checking,
        }
        rules = self._rules.flags(site, self._context.block) if self._context.build.checking else 0
        return rules | sum(flag for flag, holds in flags.items() if holds)

    def _access(self, op: Operation, after_call: Callable[[], None]) -> None:
        """Emit a load, a store or an atomic's check: the hooks, any inline fast path, and the call to the slow path.

        `after_call` emits what must follow that call.
        """
        context, code, request = self._context, self._code, _Request(op)
        site, how = request.site, self._how(request.site)
        for hooks in context.hooks:
            hooks.request(request)
        if how & layout.KEEPS_MARKS:
            self._marked.setdefault(site.number, code.variable(type=I32)).set(0)  # a loop may have two copies
        copied = self._copied_lanes(site)
        inline, done = self._inline and self._inline.way(op, site, how), code.label()
        if inline:
            with code.unless_doubted(done) as doubt:
                if copied is not None:
                    code.jump_if(copied.ne(0), doubt, likely=False)
                inline(doubt)
        request.addresses()
        for part in range(len(op.step.ins) - 1 if op.step.op == "st" else 0):
            context.spill(code.address_of(layout.HANDED, part * LANE_WORDS), lambda part=part: op[1 + part])  # type: ignore[misc]
        outcome = self._call(op, site, how, copied)
        if how & layout.KEEPS_MARKS:
            self._marked[site.number].set((outcome >> WARP).resize(32))
        if context.program.variables(site):
            with context.each_faulty_lane(outcome.resize(32)):
                context.record_variables(op.step)
                keep_variables(code, site.number, context.thread)
        after_call()
        if inline:
            code.place(done)

    def _copied_lanes(self, site: Site) -> Value | None:
        """Emit code for the mask of the lanes in which a store copies unwritten bytes. Return None if it never does."""
        if not (site.copies and self._context.build.checking):
            return None
        lanes = self._code.value(0, I32)
        for load, _ in filter(None, site.copies):
            lanes |= self._marked[load].get()
        return lanes

    def _call(self, op: Operation, site: Site, how: int, copied: Value | None) -> Value:
        """Emit a call to the routine of checkers/warp_access.py that checks and makes an access.

        Its result has the masks of the lanes that faulted, and that loaded unwritten bytes.
        """
        assert site.origin is not None
        context, code, part = self._context, self._code, op.bits // 8
        where = (
            context.warp,
            context.lanes,
            site.number,
            layout.UNKNOWN if site.origin.only is None else site.origin.only,
        )
        outcome, done = code.variable(), code.label()
        if copied is not None:
            with code.when(copied.ne(0), likely=False):
                for index, source in enumerate(site.copies):
                    load, load_index = source or (0, 0)
                    marked = self._marked[load].get() if source else 0
                    unwritten.pass_marks(code, site.number, index * part, load, load_index * part, part, marked)
                outcome.set(access_lanes(code, *where, how | layout.COPIES_MARKS, part, site.width))
                code.jump(done)
        is_signal = site.atomic and context.build.checking and not self._rules.is_plain_atomic(site)
        if context.build.inline and not is_signal:
            routine = quick_access(how & (READS | WRITES), op.bits, site.width // part, context.build.checking)
            outcome.set(routine(code, *where, how))
        else:
            outcome.set(access_lanes(code, *where, how, part, site.width))
        code.place(done)
        return outcome.get()
