"""Move a warp's lanes from node to node, in the order of analysis/schedule.py.

Each node has a mask of the lanes that wait at it. A mask is kept up only while lanes may be waiting there.
"""

from collections import Counter

from rawsim.codegen.context import Context
from rawsim.ir import I32, Value


class Branches:
    """The labels and masks of the nodes. The warp comes to `idle` once no lanes wait at any node."""

    def __init__(self, context: Context) -> None:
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
        """Start the code of a node, with its lanes running."""
        self._context.enter(node)
        if node not in self._carrying_on:
            self._code.place(self._runs[node])
            self._context.lanes = self._masks[node].get()

    def start_at(self, node: int, lanes: Value) -> None:
        """Send lanes to a node, when no others are under way."""
        self._arrive(None, node, lanes, set())
        self._go({node}, occupied=node)

    def resume_in(self, node: int) -> None:
        """Note that the running lanes are the only ones under way."""
        for other in sorted(self.waiting[node]):
            self._masks[other].set(0)

    def others(self, node: int) -> Value:
        """Return the lanes that wait at other nodes."""
        lanes = self._code.value(0, I32)
        for other in sorted(self.waiting[node]):
            lanes |= self._masks[other].get()
        return lanes

    def jump(self, node: int, target: int) -> None:
        """Send all the running lanes to one node."""
        if target in self._carrying_on:
            return
        self._arrive(node, target, self._context.lanes, self.waiting[node])
        self._go(self.waiting[node] | {target}, occupied=target)

    def part(self, node: int, taken: Value) -> None:
        """Send the lanes `taken` to a node's first target, and the others to its second."""
        pending = set(self.waiting[node])
        for target, lanes in zip(self._schedule.targets[node], (taken, self._context.lanes ^ taken), strict=True):
            self._arrive(node, target, lanes, pending)
            pending.add(target)
        self._go(pending)

    def leave(self, node: int) -> None:
        """Go on with other lanes, since the running ones have stopped or finished."""
        self._go(self.waiting[node])

    def finish(self) -> None:
        """Write the tests that pass over a node at which no lanes wait."""
        for node, mask in enumerate(self._masks):
            if node in self._tested:
                self._code.place(self._tests[node])
                self._code.jump_if(mask.get().ne(0), self._runs[node])
                self.leave(node)

    def _arrive(self, source: int | None, target: int, lanes: Value, pending: set[int]) -> None:
        node, counters = self._schedule.nodes[target], self._context.rounds.counters
        if node.block in counters and not node.is_latch:
            repeats = source is not None and self._schedule.nodes[source].is_latch
            counters[node.block].set(counters[node.block].get() + 1 if repeats else 0)
        self._masks[target].set(self._masks[target].get() | lanes if target in pending else lanes)

    def _go(self, pending: set[int], occupied: int | None = None) -> None:
        """Jump to the first of the nodes at which lanes may wait. Some surely do at `occupied`."""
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
