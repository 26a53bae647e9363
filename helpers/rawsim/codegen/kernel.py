"""A whole launch as one function: for each block, give each thread turns until all have finished."""

from rawsim import layout
from rawsim.analysis.flow import PAUSES, Block
from rawsim.analysis.marks import CHECK_INDICES
from rawsim.analysis.program import Program
from rawsim.checkers.hooks import Build
from rawsim.checkers.roster import ROSTER
from rawsim.codegen import floats
from rawsim.codegen.context import Context, Lowering, Operation
from rawsim.codegen.externs import EXTERNS, LEFT_OUT_INSTRUCTIONS
from rawsim.codegen.integers import ANY_TYPE, INTEGERS
from rawsim.codegen.marks import MARKS, check_indices
from rawsim.codegen.memory import Accesses, narrow, widen
from rawsim.codegen.pauses import Pauses
from rawsim.codegen.scheduler import barriers, blocks, budget, warps
from rawsim.errors import Unsupported
from rawsim.ir import Code, Value, Variable
from rawsim.layout import WARP, setup, state, thread_at
from rawsim.ptx.syntax import Instruction

_MOST_COPIED = 300  # instructions


def lower(program: Program, build: Build) -> Code:
    return _Kernel(Context(program, build)).code


class _Kernel:
    def __init__(self, context: Context) -> None:
        self.context, self.program, self.code = context, context.program, context.code
        code = self.code
        blocks.begin_launch(code, code.parameters[0])
        context.load_arguments()
        self.accesses, self.pauses = Accesses(context), Pauses(context)
        wanted = [hooks for hooks in ROSTER if hooks.wanted(self.program, context.build)]
        context.hooks = [hooks(context) for hooks in (*wanted, *context.build.extra_hooks)]
        self.fuel = code.variable(budget.first_ration(code))
        self.lowerings: dict[str, Lowering] = {
            **ANY_TYPE,
            **EXTERNS,
            **MARKS,
            CHECK_INDICES: lambda op: check_indices(op, self.accesses.restart),
            **dict.fromkeys(("ld", "ldu"), self.accesses.load),
            **dict.fromkeys(("atom", "red"), self.accesses.atomic),
            "st": self.accesses.store,
            "cvt": floats.convert,
            "narrow": narrow,
            "widen": widen,
            "forwarded": lambda op: None,
            "return": self.pauses.return_,
            "exit": self.finish_thread,
        }
        with blocks.each_block(code, context.build.may_sample) as block:
            code.jump_if(blocks.begin_block(code, block, self.program.threads_wait).ne(0), context.stop, likely=False)
            context.start_block()
            for hooks in context.hooks:
                hooks.start_block()
            self.run_block()
        code.place(context.stop)
        for hooks in context.hooks:
            hooks.end_launch()
        code.give(blocks.end_launch(code))

    def run_block(self) -> None:
        """A short kernel with only its bounds to check is written twice.

        The first copy is for a block whose accesses with a stride (see strides.py) are all in bounds, and does not
        check those again. A thread that meets another, unusual access before its first store leaves it for good, and
        starts again in the second, which checks everything and finishes the block. So the first has few checks, no
        calls to come back from and no variables to keep for a report, and its values fit in registers.
        """
        code, context, program = self.code, self.context, self.program
        plain = context.build.inline and not (context.hooks or program.threads_wait or program.has_loops)
        if not plain or sum(len(block.code) for block in program.flow.blocks) > _MOST_COPIED:
            self.run_threads(code.variable(0))
            return
        cursor, second_copy, done = code.variable(0), code.label(), code.label()
        if context.build.flat:
            self.accesses.check_for_block(otherwise=second_copy)
        self.accesses.restart = second_copy
        self.run_threads(cursor)
        code.jump(done)
        code.place(second_copy)
        cursor.set(code.opaque(cursor.get()))  # or the first copy would keep what the second works out from it
        self.accesses.check_each()
        self.pauses, context.next_thread = Pauses(context), code.label()
        self.run_threads(cursor)
        code.place(done)

    def run_threads(self, cursor: Variable) -> None:
        """From the thread at `cursor` on, until all of the block have finished."""
        code, context, program = self.code, self.context, self.program
        threads, again, turn = setup(code).threads, code.label(), code.label()
        code.place(again)
        self.pauses.start_pass()
        epoch = state(code).epoch

        code.place(turn)
        context.number = cursor.get()
        context.thread = thread_at(code, context.number)
        for hooks in context.hooks:
            hooks.start_turn()
        if program.threads_wait:
            code.jump_if(context.thread.wake > epoch, context.next_thread, likely=False)
            code.switch(context.thread.resume, self.pauses.resumes)
        self.start_thread()
        for block in program.flow.blocks:
            self.lower_block(block)

        code.place(context.next_thread)
        cursor.add(1)
        if program.has_warp_operations:
            # A warp runs on to the next barrier before the next warp starts.
            with code.when((cursor.get() % WARP).eq(0) | cursor.get().eq(threads)):
                first = context.number & -WARP
                cursor.set(warps.release_lanes(code, first).ne(0).choose(first, cursor.get()))
        with code.when((cursor.get() > context.number | WARP - 1) | cursor.get().eq(threads)):
            for hooks in context.hooks:
                hooks.end_warp_turn()
        code.jump_if(cursor.get() < threads, turn, likely=True)
        if program.threads_wait:
            cursor.set(0)
            with code.when(self.pauses.all_together()):
                barriers.next_epoch(code)
                code.jump(again)
            code.jump_if(barriers.release_block(code).ne(0), again)

    def start_thread(self) -> None:
        if self.program.has_calls:
            self.context.thread.depth = 0
        if self.program.yields:
            self.context.thread.polls = 0
        for hooks in self.context.hooks:
            hooks.start_thread()

    def finish_thread(self, op: Operation) -> None:
        context = self.context
        for hooks in context.hooks:
            hooks.finish_thread()
        if self.program.threads_wait:
            context.thread.wake = layout.FINISHED
            self.pauses.arrive(None)
        self.code.jump(context.next_thread)

    def lower_block(self, block: Block) -> None:
        code, context = self.code, self.context
        code.place(self.pauses.labels[block])
        for hooks in context.hooks:
            hooks.enter(block)
        for step in block.code:
            if step.op == "bra" and len(step.ins) > 1:
                with code.when(context.read(step.ins[1], 1)):
                    self.go(block, block.successors[0])
            elif step.op != "bra":
                self.lower_step(block, step)
        if block.successors:
            self.go(block, block.successors[-1])
        else:
            code.jump(context.stop)

    def lower_step(self, block: Block, step: Instruction) -> None:
        op = Operation(self.context, step)
        if step.op in LEFT_OUT_INSTRUCTIONS:
            raise Unsupported(LEFT_OUT_INSTRUCTIONS[step.op], step.line)
        if step.op == "call":
            self.burn_fuel(step.line)
        lowering = self.lowerings.get(step.op) or (floats.FLOATS if op.type[0] == "f" else INTEGERS).get(step.op)
        if step.op in PAUSES:
            results = self.pauses.lower(block, op)
        elif lowering is None:
            raise op.unsupported()
        else:
            results = lowering(op)
        if step.op in ("st", "atom", "red", "extern"):
            self.accesses.restart = None  # to start the thread again would now repeat this step's effect
        for out, value in zip(step.outs, [results] if isinstance(results, Value) else results or (), strict=False):
            self.context.write(out, value, op.signed)

    def go(self, source: Block, target: Block) -> None:
        """Take an edge, counting it if it is a round of a loop."""
        if (source, target) in self.program.flow.back_edges:
            self.burn_fuel(next((step.line for step in (*target.code, *source.code) if step.line), None))
        for hooks in self.context.hooks:
            hooks.edge(source, target)
        self.code.jump(self.pauses.labels[target])

    def burn_fuel(self, line: int | None) -> None:
        self.fuel.add(-1)
        with self.code.when(self.fuel.get().eq(0), likely=False):
            self.fuel.set(budget.refuel(self.code, line or 0, self.context.thread))
            self.code.jump_if(self.fuel.get().eq(0), self.context.stop)
