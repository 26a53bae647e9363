"""Where lanes stop and later go on: barriers, warp functions, polling, and calls that keep a frame.

Lanes that stop save their registers, and leave a *key*: a number for the place to resume at, and how many scalars they
saved. The rest of the warp runs on. See scheduler/groups.py for how they are chosen again.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rawsim.analysis.flow import is_block_barrier
from rawsim.analysis.polling import only_waits
from rawsim.analysis.schedule import Node
from rawsim.checkers.unwritten import mark_lanes
from rawsim.codegen import warp_functions
from rawsim.codegen.branches import Branches
from rawsim.codegen.context import Context, Operation
from rawsim.codegen.frames import max_depth
from rawsim.codegen.scheduler import groups
from rawsim.codegen.scheduler.budget import Fuel
from rawsim.errors import Unsupported
from rawsim.ir import I32, Value
from rawsim.layout import UNWRITTEN, Fault, state
from rawsim.ptx.syntax import Reg, Symbol

_POLLS_A_TURN = 256
_AT_FUNCTION, _AT_NODE, _AFTER_NODE = range(3)  # keys rise with the nodes, and in this order for each


def _key(node: int, where: int) -> int:
    """Return the number of a place where suspended lanes resume: a function's start, or a block's start or end."""
    return groups.START + 1 + 3 * node + where


class Pauses:
    """Writes the code that stops lanes, and that sends them on."""

    def __init__(self, context: Context, branches: Branches, fuel: Fuel) -> None:
        """Create the labels and variables by which a warp's lanes are suspended and resumed."""
        self._context, self._code, self._program = context, context.code, context.program
        self._branches, self._fuel = branches, fuel
        code, schedule = self._code, context.schedule
        self._resumes: dict[int, str] = {}
        self._turn, self._dispatch = code.label(), code.label()
        self._key, self._lanes = code.variable(type=I32), code.variable(type=I32)
        self._polls, self._last_poll = code.variable(zeroed=True), code.variable(zeroed=True)
        calls = [schedule.index[Node(block)] for block in self._program.kept if block.code[-1].op == "call"]
        waiting = schedule.waiting(range(len(schedule.nodes))) if calls else []
        self._regrouping = set().union(*(waiting[node] for node in calls))

    def start_turn(self) -> None:
        """Emit a jump to the code that resumes a warp wherever its lanes were suspended."""
        self._code.jump(self._turn)

    def choose_lanes(self, start: str, end: str) -> None:
        """Emit the warp's dispatcher, which picks the next lanes that can run and jumps to where they resume.

        It jumps to the label `end` if there are none. `start` is the label of the kernel's start.
        """
        code, warp, choose = self._code, self._context.warp, self._code.label()
        code.place(choose)
        code.jump_if((warp.ready | warp.waiting).eq(0), end, likely=True)
        self._key.set(groups.next_group(code, warp).resize(32))
        self._lanes.set(warp.group.resize(32))
        code.jump(self._dispatch)

        for block in self._program.flow.functions.values():
            node = self._context.schedule.index[Node(block)]
            code.place(self._resumes.setdefault(_key(node, _AT_FUNCTION), code.label()))
            self._branches.start_at(node, self._lanes.get())

        code.place(self._turn)
        self._key.set(warp.resume.resize(32))
        with code.when(self._key.get().eq(0), likely=False):
            warp.ready |= warp.resting
            warp.resting = 0
            code.jump(choose)
        warp.resume = 0
        self._lanes.set(warp.alive.resize(32))
        code.place(self._dispatch)
        self._polls.set(0)
        self._last_poll.set(0)
        code.switch(self._key.get(), {groups.START: start, **self._resumes})
        code.jump(end)

    @contextmanager
    def _stopping(self, node: int, where: int, registers: Iterable[Reg]) -> Iterator[int]:
        """Emit code that saves the running lanes' registers, suspends them, and restores them when they resume.

        The `with` block gets the number of the place to resume at, and emits the code that records what they wait for.
        """
        code, context = self._code, self._context
        counters = context.rounds.around(context.block)
        scalars = [counter.get() for counter in counters] + context.save(registers)
        context.frame_layout.scalars = max(context.frame_layout.scalars, len(scalars))
        for index, scalar in enumerate(scalars):
            code.store(groups.scalar_place(context.frames, index), scalar.resize(64))
        yield _key(node, where) | len(scalars) << 32
        self._branches.leave(node)

        code.place(self._resumes.setdefault(_key(node, where), code.label()))
        context.lanes = self._lanes.get()
        self._branches.resume_in(node)
        saved = (code.load(groups.scalar_place(context.frames, index)) for index in itertools.count())
        for counter in counters:
            counter.set(next(saved))
        context.restore(registers, saved)

    @contextmanager
    def _maybe_stopping(self) -> Iterator[str]:
        """Yield a label that the code of the `with` block can jump to, to skip suspending the lanes.

        Both ways join after the block.
        """
        code, context = self._code, self._context
        lanes, onward = code.variable(context.lanes, I32), code.label()
        yield onward
        lanes.set(context.lanes)
        code.place(onward)
        context.lanes = lanes.get()

    def _park(self, key: Value | int, site: int = 0, peers: Value | int = -1, position: Value | int = 0) -> None:
        """Emit a call that records where each running lane resumes (`key`), and the instruction that it waits at."""
        groups.park(self._code, self._context.warp, self._context.lanes, key, site, peers, position)

    def regroup(self, node: int) -> None:
        """Emit code that suspends lanes at a basic block's start, until others that made a call have caught up."""
        if node not in self._regrouping:
            return
        context = self._context
        with self._maybe_stopping() as onward:
            self._code.jump_if(context.warp.ready.eq(0), onward)
            with self._stopping(node, _AT_NODE, context.live_at(node)) as key:
                self._park(key)
                context.warp.ready |= context.lanes.resize(64)

    def lower(self, node: int, op: Operation) -> None:
        """Emit the barrier, warp function, call or yield that ends basic block `node`, and may suspend its lanes."""
        if op.step.op == "call":
            self._call(node, op)
        elif op.step.op == "yield":
            self._poll(node)
        elif op.step.op == "activemask":
            self._give_all(op, self._context.lanes)
        elif is_block_barrier(op.step):
            self._barrier(node, op)
        else:
            self._warp_function(node, op)

    def _after(self, node: int) -> AbstractContextManager[int]:
        """Return a `with` block that emits the suspension of the running lanes at the end of basic block `node`."""
        return self._stopping(node, _AFTER_NODE, self._program.kept[self._context.block])

    def _give_all(self, op: Operation, result: Value) -> None:
        """Emit code that writes one value to the instruction's result register in every running lane."""
        with self._context.all_lanes():
            self._context.write(op.step.outs[0], result)

    def _barrier(self, node: int, op: Operation) -> None:
        """Emit __syncthreads() or its counting kin: suspend the running lanes until the whole block has arrived."""
        code, context, warp, now = self._code, self._context, self._context.warp, state(self._code)
        site, counts = self._program.site(op.step).number, "red" in op.mods
        if op.step.ins[0] != 0 or len(op.step.ins) != 1 + counts or "arrive" in op.mods:
            raise Unsupported("named barriers", op.step.line)
        if counts:
            now.next_votes += context.lanes_where(lambda: op.source(1, 1)).intrinsic("ctpop").resize(64)
            now.next_voters += context.lanes.intrinsic("ctpop").resize(64)
        with self._after(node) as key:
            position = context.rounds.position(context.block)
            with code.when(warp.alive.resize(32).eq(context.lanes), likely=True):
                warp.resume, warp.site, warp.position = key, site, position
                code.jump(self._branches.idle)
            self._park(key, site, position=position)
        if counts:
            results = {"popc": now.votes, "and": now.votes.eq(now.voters), "or": now.votes.ne(0)}
            self._give_all(op, results[op.choice(results)])

    def _warp_function(self, node: int, op: Operation) -> None:
        """Emit a shuffle, vote, match, reduction or __syncwarp(), which waits for the other lanes of its mask."""
        code, context = self._code, self._context
        with self._maybe_stopping() as done:
            warp_functions.try_inline(op, done)
            with self._maybe_stopping() as met:
                code.jump_if(warp_functions.meet(op).ne(0), met, likely=True)
                with self._after(node) as key:
                    self._park(key, self._program.site(op.step).number)
                    context.warp.waiting |= context.lanes.resize(64)
            warp_functions.take_results(op)

    def _poll(self, node: int) -> None:
        """Emit a yield before a flag is polled, which suspends the lanes now and then so that others can set it.

        They are suspended at once if that may let another lane set it. Lanes that compete for one word, as for a lock,
        then go on one by one. Together, all but one would fail in each round. A GPU's do, so a run that counts warps
        keeps them together.
        """
        code, context, block = self._code, self._context, self._context.block
        heads, lanes = context.schedule.heads_around(block), context.lanes.resize(64)
        competing = stuck = code.value(0, "i1")
        if heads and only_waits(context.schedule.loops[heads[-1]]):
            last, this = self._last_poll.get(), lanes | node + 1 << 32
            self._last_poll.set(this)
            stuck = last.eq(this) & (self._branches.others(node).resize(64) | context.warp.ready).ne(0)
            if {"cas", "exch"} & set(block.successors[0].code[0].mods) and not context.build.extra_hooks:
                competing = (last | this).eq(last) & (last >> 32).eq(node + 1) & (last - this).ne(0)
        self._polls.add(1)
        with self._maybe_stopping() as onward:
            code.jump_if(~(competing | stuck | self._polls.get().eq(_POLLS_A_TURN)), onward, likely=True)
            self._polls.set(0)
            with self._after(node) as key:
                self._park(key, peers=competing.choose(0, lanes))
                context.warp.ready |= competing.choose(lanes, 0)
                context.warp.resting |= competing.choose(0, lanes)

    def _call(self, node: int, op: Operation) -> None:
        """Emit a call that is not inlined: check the depth, suspend the lanes, and start them in a new stack frame."""
        code, context, program = self._code, self._context, self._program
        self._fuel.burn(context.lanes, op.step.line, lambda: context.thread)
        with code.when(context.warp.depth >= max_depth(program), likely=False):
            context.report(Fault.TOO_DEEP, op.step, context.warp.depth)
            code.jump(context.stop)
        if context.build.checking:
            marks = context.frame(1) + context.frame_layout.marks
            for region, unit in zip(program.regions, program.local_units, strict=True):
                if region.space == "local":
                    mark = 0 if any(region is each for each in program.passed) else UNWRITTEN
                    mark_lanes(code, context.warp, context.lanes, marks, region.start, region.size, unit, mark)
        index = context.schedule.index
        functions = [program.flow.functions[each.name] for each in op.step.ins if isinstance(each, Symbol)]
        keys = [_key(index[Node(function)], _AT_FUNCTION) for function in functions]
        with self._after(node) as key:
            self._park(key)
            with context.each_lane(op.step):
                target = code.value(keys[0] if isinstance(op.step.ins[0], Symbol) else 0)
                if not isinstance(op.step.ins[0], Symbol):
                    for address, each in enumerate(keys, start=1):
                        target = op.source(0, 64).eq(address).choose(each, target)
                    with code.when(target.eq(0), likely=False):
                        context.report(Fault.BAD_CALL, op.step)
                        code.jump(context.stop)
                groups.enter_function(code, context.warp, context.thread, target)

    def return_(self, op: Operation) -> None:
        """Emit the return from a function that is not inlined, after which the lanes resume in their callers."""
        groups.leave_function(self._code, self._context.warp, self._context.lanes)
