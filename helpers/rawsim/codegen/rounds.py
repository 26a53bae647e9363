"""Count the rounds of each loop that holds a barrier or a warp function, to tell whether threads meet in one round.

Lanes that run together are in the same round of every loop, so each count is a scalar.
"""

from rawsim.analysis.divergence import unit
from rawsim.analysis.flow import Block, is_warp_operation
from rawsim.analysis.program import Program
from rawsim.analysis.schedule import Schedule
from rawsim.ir import Code, Value, Variable
from rawsim.layout import SCRAMBLE


class Rounds:
    """The counters, by the first block of their loop."""

    def __init__(self, code: Code, program: Program, schedule: Schedule) -> None:
        """Emit an iteration counter for each loop that contains a barrier or a warp function."""
        self._code, self._program, self._schedule = code, program, schedule
        self._with_warp_functions = {
            head
            for head, body in schedule.loops.items()
            if any(block.pauses and is_warp_operation(block.code[-1]) for block in body)
        }
        counted = self._with_warp_functions | program.divergence.loops.keys()
        self.counters = {head: code.variable(zeroed=True) for head in program.flow.blocks if head in counted}

    def around(self, block: Block) -> list[Variable]:
        """Return the iteration counters of the loops around a basic block that hold a barrier or a warp function."""
        return [self.counters[head] for head in self._schedule.heads_around(block) if head in self.counters]

    def position(self, block: Block) -> Value:
        """Emit code that packs into one word the iteration counts of the loops with barriers around a basic block.

        Threads that meet at a barrier must agree on it.
        """
        position = self._code.value(0)
        heads = [head for head in self._schedule.heads_around(block) if head in self._program.divergence.loops]
        for depth, head in enumerate(heads, start=1):
            position += self.counters[head].get() * unit(depth)
        return position

    def call(self, block: Block) -> Value:
        """Emit code for a hash of the warp function that ends a basic block and its loops' iteration counts.

        checkers/warp_calls.py compares these, to tell whether lanes make the same call. It is 0 where the counts say
        nothing.
        """
        program = self._program
        heads = [head for head in self._schedule.heads_around(block) if head in self._with_warp_functions]
        # Rounds say nothing in a loop that polls a flag, in code that an optimiser has unrolled, or across a call.
        polls = any(
            each.pauses and each.code[-1].op == "yield" for head in heads for each in self._schedule.loops[head]
        )
        if polls or program.for_counts or program.has_calls:
            return self._code.value(0)
        call = self._code.value(program.site(block.code[-1]).number)
        for head in heads:
            call = call * SCRAMBLE + self.counters[head].get()
        return call
