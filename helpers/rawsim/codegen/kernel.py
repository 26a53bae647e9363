"""A whole launch as one function: for each block, give each warp turns until all have finished."""

from rawsim.analysis.flow import PAUSES, Block
from rawsim.analysis.marks import CHECK_INDICES, MARK_BYTES
from rawsim.analysis.program import Program
from rawsim.analysis.shapes import ONE_THREAD, is_pure
from rawsim.checkers.hooks import Build
from rawsim.checkers.registry import CHECKERS
from rawsim.codegen import externs, floats, marks
from rawsim.codegen.branches import Branches
from rawsim.codegen.context import Context, Lowering, Operation
from rawsim.codegen.frames import FrameLayout
from rawsim.codegen.integers import ANY_TYPE, INTEGERS
from rawsim.codegen.lane_registers import LaneContext
from rawsim.codegen.memory import Accesses, narrow, widen
from rawsim.codegen.pauses import Pauses
from rawsim.codegen.scheduler import barriers, blocks
from rawsim.codegen.scheduler.budget import Fuel
from rawsim.codegen.vector_registers import VectorContext
from rawsim.errors import Unsupported
from rawsim.ir import I32, Code
from rawsim.layout import WARP, Fault, setup, state
from rawsim.ptx.syntax import Instruction

# Each is written as if for one thread. If it is not pure, it runs for each lane in turn.
_FOR_ONE_THREAD: dict[str, Lowering] = {
    **ANY_TYPE,
    **externs.FOR_ONE_THREAD,
    "cvt": floats.convert,
    "narrow": narrow,
    "widen": widen,
}


def lower(program: Program, build: Build) -> tuple[Code, FrameLayout]:
    """Translate a kernel to one LLVM function that runs a whole launch. Return it, and the layout of a warp's stack."""
    context = (VectorContext if build.vectors else LaneContext)(program, build)
    _Kernel(context).write()
    context.finish()
    return context.code, context.frame_layout


class _Kernel:
    """The emitter of the LLVM function that runs one kernel's launch."""

    def __init__(self, context: Context) -> None:
        """Emit the start of the launch's function, attach the checkers, and map opcodes to what emits them."""
        self.context, self.program, self.code = context, context.program, context.code
        blocks.begin_launch(self.code, self.code.parameters[0])
        context.start_launch()
        wanted = [hooks for hooks in CHECKERS if hooks.wanted(self.program, context.build)]
        context.hooks = [hooks(context) for hooks in (*wanted, *context.build.extra_hooks)]
        self.branches, self.fuel, accesses = Branches(context), Fuel(self.code, context.stop), Accesses(context)
        self.pauses = Pauses(context, self.branches, self.fuel)
        self.for_the_warp: dict[str, Lowering] = {
            **externs.FOR_THE_WARP,
            MARK_BYTES: marks.mark_bytes,
            CHECK_INDICES: marks.check_indices,
            **dict.fromkeys(("ld", "ldu"), accesses.load),
            **dict.fromkeys(("atom", "red"), accesses.atomic),
            "st": accesses.store,
            "return": self.pauses.return_,
            "exit": self.finish_lanes,
        }

    def write(self) -> None:
        """Emit the whole launch: a loop over its blocks, in which each warp runs in turn from barrier to barrier."""
        code, context = self.code, self.context
        with blocks.each_block(code, context.build.may_sample) as block:
            code.jump_if(blocks.begin_block(code, block).ne(0), context.stop, likely=False)
            context.start_block()
            for hooks in context.hooks:
                hooks.start_block()
            again = code.label()
            code.place(again)
            with code.count(0, (setup(code).threads + (WARP - 1)) // WARP) as index:
                context.start_turn(index)
                self.write_turn()
            if self.program.threads_wait:
                code.jump_if(barriers.release_block(code).ne(0), again)
        code.place(context.stop)
        for hooks in context.hooks:
            hooks.end_launch()
        code.give(blocks.end_launch(code))

    def write_turn(self) -> None:
        """Emit the code that runs one warp until each of its lanes has finished, or must wait for another warp."""
        code, context = self.code, self.context
        start, end = code.label(), code.label()
        if self.program.has_pauses:
            self.pauses.start_turn()
        code.place(start)
        context.lanes = code.value(1, I32) if context.build.row == ONE_THREAD else context.warp.present.resize(32)
        context.start_warp()
        for hooks in context.hooks:
            hooks.start_warp()
        self.branches.start_at(0, context.lanes)
        for node in range(len(context.schedule.nodes)):
            self.write_node(node)
        self.branches.finish()
        code.place(self.branches.idle)
        if self.program.has_pauses:
            self.pauses.choose_lanes(start, end)
        code.place(end)
        for hooks in context.hooks:
            hooks.end_warp_turn()

    def write_node(self, node: int) -> None:
        """Emit one basic block with its closing branch, or a loop's latch, which charges a round to the budget."""
        context, branches = self.context, self.branches
        branches.begin(node)
        self.pauses.regroup(node)
        block, targets = context.block, context.schedule.targets[node]
        if context.schedule.nodes[node].is_latch:
            self.charge_round(block)
            if isinstance(context, VectorContext) and block in context.shapes.lone_loops:
                with self.code.when((context.lanes & context.lanes - 1).eq(0), likely=False):
                    self.write_lone_loop(context, node)
            branches.jump(node, targets[0])
            return
        self.write_steps(node)
        if not targets:
            branches.leave(node)
        elif len(targets) == 1:
            branches.jump(node, targets[0])
        elif node in context.divergent:
            branches.part(node, context.lanes_where(lambda: context.read(block.code[-1].ins[1], 1)))
        else:
            with self.code.when(context.read(block.code[-1].ins[1], 1)):
                branches.jump(node, targets[0])
            branches.jump(node, targets[1])

    def write_steps(self, node: int) -> None:
        """Emit a basic block's hooks and instructions, up to its closing branch."""
        context = self.context
        for hooks in context.hooks:
            hooks.enter(context.block)
        for step in context.block.code:
            if step.op in PAUSES:
                self.pauses.lower(node, Operation(context, step))
            elif step.op != "bra":
                self.write_step(step)

    def write_lone_loop(self, context: VectorContext, latch: int) -> None:
        """Emit a scalar copy of a loop, in which the one lane that is at its latch makes the rest of its rounds."""
        code, schedule = self.code, context.schedule
        head = schedule.targets[latch][0]
        exits = sorted({target for node in range(head, latch) for target in schedule.targets[node] if target > latch})
        labels = {node: code.label() for node in (*range(head, latch + 1), *exits)}
        with context.alone(head, latch):
            for node in range(head, latch + 1):
                context.enter(node)
                code.place(labels[node])
                if node == latch:
                    self.charge_round(context.block)
                else:
                    self.write_steps(node)
                *taken, otherwise = schedule.targets[node]
                if taken:
                    code.jump_if(context.read(context.block.code[-1].ins[1], 1), labels[taken[0]])
                code.jump(labels[otherwise])
            for target in exits:
                code.place(labels[target])
                context.rejoin(target)
                self.branches.leave_loop(latch, target)

    def charge_round(self, head: Block) -> None:
        """Emit code that charges the running lanes' round of the loop with this header to the budget."""
        context = self.context
        light = all(is_pure(step) or step.op == "bra" for each in context.schedule.loops[head] for step in each.code)
        self.fuel.burn(context.lanes, self.line_of_loop(head), lambda: context.thread, light)

    def line_of_loop(self, head: Block) -> int | None:
        """Return a source line by which to name the loop with this header, or None if it has none."""
        repeating = [block for block in head.predecessors if (block, head) in self.program.flow.back_edges]
        return next((step.line for block in (head, *repeating) for step in block.code if step.line), None)

    def write_step(self, step: Instruction) -> None:
        """Emit one PTX instruction that neither branches nor suspends lanes.

        Raise Unsupported if the simulator lacks it.
        """
        context, op = self.context, Operation(self.context, step)
        if step.op in externs.LEFT_OUT_INSTRUCTIONS:
            raise Unsupported(externs.LEFT_OUT_INSTRUCTIONS[step.op], step.line)
        if step.op in self.for_the_warp:
            self.for_the_warp[step.op](op)
            return
        lowering = _FOR_ONE_THREAD.get(step.op) or (floats.FLOATS if op.type[0] == "f" else INTEGERS).get(step.op)
        if lowering is None:
            raise op.unsupported()
        if step.op in ("div", "rem") and op.type[0] != "f":
            with context.each_faulty_lane(context.lanes_where(lambda: op[1].eq(0))):
                context.report(Fault.DIVISION_BY_ZERO, step)
        if is_pure(step):
            context.compute(step, lowering)
        else:
            with context.each_lane(step):
                context.perform(step, lowering)

    def finish_lanes(self, op: Operation) -> None:
        """Emit a kernel's `exit`: run the checkers' hooks, and take the running lanes out of the warp's live ones."""
        for hooks in self.context.hooks:
            hooks.finish_lanes()
        if self.program.has_pauses:
            self.context.warp.alive &= ~self.context.lanes.resize(64)
            state(self.code).departed = 1
