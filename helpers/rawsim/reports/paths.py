"""Answer questions about the ways from one instruction of a kernel to another, for the advice in a report."""

from collections.abc import Callable, Container

from rawsim.analysis.flow import Block, Flow, loops, reachable
from rawsim.ptx.syntax import Instruction

Test = Callable[[Instruction], bool]


def _never(step: Instruction) -> bool:
    """Return False for any instruction. It is the default `stop` test, which stops no path."""
    return False


class Paths:
    """The ways through a kernel's instructions. In each method, a way ends at the first step that passes `stop`."""

    def __init__(self, flow: Flow) -> None:
        """Index a kernel's loops and instructions, to answer questions about paths through its control flow."""
        self._flow, self._loops = flow, loops(flow)
        self._places = {id(step): (block, n) for block in flow.blocks for n, step in enumerate(block.code)}

    def loops_around(self, step: Instruction) -> set[Block]:
        """Return the header block of each loop that contains an instruction."""
        return {head for head, body in self._loops.items() if self._places[id(step)][0] in body}

    def leads(self, start: Instruction, end: Instruction, stop: Test = _never) -> bool:
        """Return True if a control-flow path goes from `start` to `end` without passing a `stop` instruction."""
        return any(step is end for step in self._after(start, stop))

    def leads_in_one_round(self, start: Instruction, end: Instruction) -> bool:
        """Return True if a path goes from `start` to `end` within one iteration of every loop that holds both."""
        shared = self.loops_around(start) & self.loops_around(end)
        return any(step is end for step in self._after(start, _never, shared))

    def between(self, start: Instruction, end: Instruction, wanted: Test, stop: Test = _never) -> Instruction | None:
        """Return a `wanted` instruction on some path from `start` to `end` that passes no `stop` one, or None."""
        steps = self._after(start, lambda step: step is end or stop(step))
        return next((step for step in filter(wanted, steps) if self.leads(step, end, stop)), None)

    def _after(self, start: Instruction, stop: Test, closed: Container[Block] = ()) -> list[Instruction]:
        """Return the instructions reachable from `start` up to any `stop` one, sorted by line.

        The back edges of the loops whose headers are in `closed` are not followed.
        """
        found: list[Instruction] = []

        def onward(block: Block, first: int = 0) -> list[Block]:
            """Collect a block's instructions from index `first`.

            Return its successors, or none after a `stop` instruction.
            """
            for step in block.code[first:]:
                found.append(step)
                if stop(step):
                    return []
            return [to for to in block.successors if not (to in closed and (block, to) in self._flow.back_edges)]

        block, index = self._places[id(start)]
        reachable(onward(block, index + 1), onward)
        return sorted(found, key=lambda step: step.lines[::-1])  # so that a report is the same each time
