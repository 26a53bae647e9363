"""Move a warp's lanes from node to node, in the order of analysis/schedule.py.

Each node has a mask of the lanes that wait at it. A mask is kept up only while lanes may be waiting there.
"""

from collections import Counter

from rawsim.codegen.context import Context
from rawsim.ir import I32, Value


class Branches:
    """The labels and masks of the nodes. The warp comes to `idle` once no lanes wait at any node."""

    def __init__(self, context: Context) -> None:
        """Create the LLVM labels of each basic block, and the variable for the mask of the lanes that wait at it."""
        self._context, self._code, self._schedule = context, context.code, context.schedule
        self.waiting = self._schedule.waiting(context.divergent)
        self.idle = self._code.label()
        self._masks = [self._code.variable(type=I32) for _ in self.waiting]
        self._tests = [self._code.label() for _ in self.waiting]  # for when it may have no lanes
        self._runs = [self._code.label() for _ in self.waiting]
        self._tested: set[int] = set()
        # A node that only the one before leads to just carries on its code, which lets loops over lanes be shared.
        entered = Counter(target for targets in self._schedule.targets for target in targets)
        starts = set(context.program.flow.functions.values())
        waited_at = set().union(*self.waiting)
        self._carrying_on = {
            node + 1
            for node, targets in enumerate(self._schedule.targets)
            if targets == [node + 1] and entered[node + 1] == 1 and node + 1 not in waited_at
            if self.waiting[node] == self.waiting[node + 1] and self._schedule.nodes[node + 1].block not in starts
        }

    def begin(self, node: int) -> None:
        """Start emitting a basic block or loop latch, with the lanes that wait at it as the running ones."""
        self._context.enter(node)
        if node not in self._carrying_on:
            self._code.place(self._runs[node])
            self._context.lanes = self._masks[node].get()

    def start_at(self, node: int, lanes: Value) -> None:
        """Emit a jump that starts `lanes` at a basic block, when no other lanes of the warp are in progress."""
        self._arrive(None, node, lanes, set())
        self._go({node}, occupied=node)

    def resume_in(self, node: int) -> None:
        """Emit code that clears the masks of lanes waiting elsewhere, when lanes resume alone in block `node`."""
        for other in sorted(self.waiting[node]):
            self._masks[other].set(0)

    def others(self, node: int) -> Value:
        """Emit code for the mask of the diverged lanes that wait at other basic blocks while `node` runs."""
        lanes = self._code.value(0, I32)
        for other in sorted(self.waiting[node]):
            lanes |= self._masks[other].get()
        return lanes

    def jump(self, node: int, target: int) -> None:
        """Emit an unconditional branch of all running lanes to basic block `target`.

        The warp goes on at the earliest block where lanes wait.
        """
        if target in self._carrying_on:
            return
        self._arrive(node, target, self._context.lanes, self.waiting[node])
        self._go(self.waiting[node] | {target}, occupied=target)

    def leave_loop(self, latch: int, target: int) -> None:
        """Emit a branch of the running lanes to `target`, out of a loop's copy, which they entered at `latch`."""
        self._arrive(None, target, self._context.lanes, self.waiting[latch])
        self._go(self.waiting[latch] | {target}, occupied=target)

    def part(self, node: int, taken: Value) -> None:
        """Emit a divergent branch: the lanes `taken` go to the block's first successor, and the rest to its second."""
        pending = set(self.waiting[node])
        for target, lanes in zip(self._schedule.targets[node], (taken, self._context.lanes ^ taken), strict=True):
            self._arrive(node, target, lanes, pending)
            pending.add(target)
        self._go(pending)

    def leave(self, node: int) -> None:
        """Emit a jump to the next basic block where other lanes wait, once the running ones have stopped."""
        self._go(self.waiting[node])

    def finish(self) -> None:
        """Emit, for each basic block that may be reached with no lanes, the test that skips it if its mask is empty."""
        for node, mask in enumerate(self._masks):
            if node in self._tested:
                self._code.place(self._tests[node])
                self._code.jump_if(mask.get().ne(0), self._runs[node])
                self.leave(node)

    def _arrive(self, source: int | None, target: int, lanes: Value, pending: set[int]) -> None:
        """Emit code that adds `lanes` to the mask of basic block `target`, and at a loop's header sets its counter."""
        node, counters = self._schedule.nodes[target], self._context.rounds.counters
        if node.block in counters and not node.is_latch:
            repeats = source is not None and self._schedule.nodes[source].is_latch
            counters[node.block].set(counters[node.block].get() + 1 if repeats else 0)
        self._masks[target].set(self._masks[target].get() | lanes if target in pending else lanes)

    def _go(self, pending: set[int], occupied: int | None = None) -> None:
        """Emit a jump to the earliest of the `pending` basic blocks, or to `idle` if there is none.

        Lanes surely wait at `occupied`, so its mask is not tested.
        """
        if not pending:
            self._code.jump(self.idle)
            return
        first = min(pending)
        for other in sorted(self.waiting[first] - pending):
            self._masks[other].set(0)
        if first == occupied:
            self._code.jump(self._runs[first])
        else:
            self._tested.add(first)
            self._code.jump(self._tests[first])
