"""Where a thread stops and later goes on: barriers, warp operations, polling, and calls that keep a frame."""

from collections.abc import Callable

from rawsim import layout
from rawsim.analysis.flow import Block, is_block_barrier
from rawsim.codegen.context import Context, Operation
from rawsim.codegen.integers import extreme
from rawsim.codegen.scheduler.warps import each_lane, function_of, matching_lanes
from rawsim.errors import Unsupported
from rawsim.ir import Value
from rawsim.layout import SCRAMBLE, WARP, Fault, setup, state, thread_at
from rawsim.ptx.syntax import Symbol

_POLLS_A_TURN = 256
STACK_LIMIT = 1 << 19  # bytes a thread, as on a GPU


def max_depth(frame_size: int) -> int:
    return max(1, min(layout.MAX_DEPTH - 1, STACK_LIMIT // frame_size))


class Pauses:
    def __init__(self, context: Context) -> None:
        self._context, self._code = context, context.code
        blocks = [block for block in context.program.flow.blocks if block.pauses]
        self.labels = {block: self._code.label() for block in context.program.flow.blocks}
        self.resumes: dict[int, str] = {}
        self._returns: dict[int, str] = {}
        for block in blocks:
            table = self._returns if block.code[-1].op == "call" else self.resumes
            table[context.program.site(block.code[-1]).number] = self._code.label()
        # Every arrival is folded into both. If they end up equal, all threads came to one barrier in one round.
        self._any, self._all = self._code.variable(), self._code.variable()

    def start_pass(self) -> None:
        self._any.set(-self._context.program.yields)
        self._all.set(self._context.program.yields - 1)

    def arrive(self, signature: Value | None) -> None:
        """With None, release_block has to look at the threads one by one."""
        self._any.set(-1 if signature is None else self._any.get() | signature)
        self._all.set(0 if signature is None else self._all.get() & signature)

    def all_together(self) -> Value:
        return self._any.get().eq(self._all.get())

    def lower(self, block: Block, op: Operation) -> Value | list[Value] | None:
        context, code, thread = self._context, self._code, self._context.thread
        site = context.program.site(op.step).number
        saved, restored = context.program.kept[block]
        for register in saved:
            code.store(context.frame() + context.program.slots[register], context.register(register).get())
        result: Callable[[Operation], Value | list[Value] | None] = lambda op: None  # noqa: E731
        for hooks in context.hooks:
            hooks.pause(block)
        if op.step.op == "call":
            self._call(op, site)
        else:
            if op.step.op == "yield":
                thread.polls += 1
                code.jump_if((thread.polls % _POLLS_A_TURN).ne(0), self.labels[block.successors[0]])
            elif is_block_barrier(op.step):
                self._arrive_at_barrier(block, op, site)
                result = _leave_barrier
            else:
                self._arrive_in_warp(op)
                result = _WARP_RESULTS[op.step.op]
            thread.resume = site
            code.jump(context.next_thread)
            code.place(self.resumes[site])
        for register in restored:
            context.register(register).set(
                code.load(context.frame() + context.program.slots[register], f"i{register.bits}")
            )
        for hooks in context.hooks:
            hooks.resume(block)
        return result(op)

    def _arrive_at_barrier(self, block: Block, op: Operation, site: int) -> None:
        thread, reduces = self._context.thread, "red" in op.mods
        if op.step.ins[0] != 0 or len(op.step.ins) != 1 + reduces or "arrive" in op.mods:
            raise Unsupported("named barriers", op.step.line)
        thread.wake = state(self._code).epoch + 1
        if reduces:
            thread.value = op.source(1, 1).resize(64)
        for hooks in self._context.hooks:
            hooks.barrier(block)
        self.arrive(None if reduces else thread.position + site * SCRAMBLE)

    def _arrive_in_warp(self, op: Operation) -> None:
        thread, name = self._context.thread, op.step.op
        if name != "activemask" and "sync" not in op.mods:
            raise op.unsupported()
        thread.wake, thread.operation = layout.AT_WARP_OPERATION, function_of(op.step)
        thread.mask = op.source(-1, 32).resize(64) if op.step.ins else 0
        thread.value = op.source(0, 1 if name == "vote" else op.bits).resize(64) if len(op.step.ins) > 1 else 0

    def _call(self, op: Operation, site: int) -> None:
        context, code, thread = self._context, self._code, self._context.thread
        program = context.program
        with code.when(thread.depth >= max_depth(program.frame_size), likely=False):
            context.report(Fault.TOO_DEEP, op.step, thread.depth)
            code.jump(context.stop)
        code.store(context.frame(1) + 2 * program.locals_size, site)
        code.fill(context.frame(1) + program.locals_size, 1, program.locals_size)
        for region in program.passed:
            code.fill(context.frame(1) + program.locals_size + region.start, 0, region.size)
        thread.depth += 1
        entries = [self.labels[program.flow.functions[x.name]] for x in op.step.ins if isinstance(x, Symbol)]
        if isinstance(op.step.ins[0], Symbol):
            code.jump(entries[0])
        else:
            code.switch(op.source(0, 64), dict(enumerate(entries, start=1)))
            context.report(Fault.BAD_CALL, op.step)
            code.jump(context.stop)
        code.place(self._returns[site])

    def return_(self, op: Operation) -> None:
        context = self._context
        site = self._code.load(context.frame() + 2 * context.program.locals_size)
        context.thread.depth -= 1
        self._code.switch(site, self._returns)
        self._code.jump(context.stop)


def _leave_barrier(op: Operation) -> Value | None:
    if "red" not in op.mods:
        return None
    now = state(op.code)
    return {"popc": now.votes, "and": now.votes.eq(now.voters), "or": now.votes.ne(0)}[op.choice(("popc", "and", "or"))]


def _shuffle(op: Operation) -> list[Value]:
    """As the PTX manual defines it. The value of a lane that is not in the group is undefined, so it is a filler."""
    number, thread = op.context.number, op.context.thread
    width = op.constant(WARP) - op[2].op("ashr", 8)
    with op.code.when((width - 1 >= WARP) | (width & width - 1).ne(0), likely=False):
        op.context.report(Fault.BAD_WIDTH, op.step, width.resize(64, signed=True))
    lane, step, segment = (number % WARP).resize(32), op[1] & 31, op[2] >> 8 & 31
    edge = lane & segment | op[2] & 31 & ~segment
    mode = op.choice(("up", "down", "bfly", "idx"))
    sources = {"up": lane - step, "down": lane + step, "bfly": lane ^ step, "idx": lane & segment | step & ~segment}
    source = sources[mode]
    valid = source.compare("sge" if mode == "up" else "sle", edge)
    chosen = valid.choose(source, lane).resize(64)
    shown = op.code.variable(thread_at(op.code, (number & -WARP) + chosen).shown)
    with op.code.when(~(thread.group >> chosen).resize(1), likely=False):
        op.context.report(Fault.ABSENT_LANE, op.step, thread.mask | chosen << 32)
        run, site = setup(op.code), op.context.program.site(op.step).number
        tried = run.filler_site.eq(0) | run.filler_site.eq(site)
        shown.set(tried.choose(run.filler + run.filler_step * (chosen + site), layout.FILLER))
    return [shown.get().resize(32), valid]


def _reduce(op: Operation) -> Value:
    name, thread = op.choice(("add", "min", "max", "and", "or", "xor")), op.context.thread
    if not name or op.type[0] == "f":
        raise op.unsupported()
    result, number = op.code.variable(thread.shown.resize(32), "i32"), op.context.number
    with each_lane(op.code, number & -WARP, thread.group ^ op.code.value(1) << number % WARP) as (_, other):
        a, b = result.get(), other.shown.resize(32)
        result.set(extreme(name, a, b, op.signed) if name in ("min", "max") else a.op(name, b))
    return result.get()


def _vote(op: Operation) -> Value:
    ballot, group = op.context.thread.ballot, op.context.thread.group
    results = {"ballot": ballot, "all": ballot.eq(group), "any": ballot.ne(0), "uni": ballot.eq(group) | ballot.eq(0)}
    return results[op.choice(results)]


def _match(op: Operation) -> list[Value]:
    lanes = matching_lanes(op.code, op.context.thread)
    unanimous = lanes.eq(op.context.thread.group)
    return [lanes if "any" in op.mods else unanimous.choose(lanes, 0), unanimous]


_WARP_RESULTS: dict[str, Callable[[Operation], Value | list[Value] | None]] = {
    "bar": lambda op: None,
    "barrier": lambda op: None,
    "activemask": lambda op: op.context.thread.group,
    "shfl": _shuffle,
    "vote": _vote,
    "match": _match,
    "redux": _reduce,
}
