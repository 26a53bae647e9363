"""The order in which a warp runs a kernel's basic blocks, and where its other lanes may be waiting meanwhile.

Lanes that take different ways wait at different blocks. The warp always runs the first block at which any lane waits,
so they come together again after an `if`:

    0   if (t < 5)          all lanes
    1       a();            lanes 0 to 4, while the others wait at 2
    2   else b();           the others, while lanes 0 to 4 wait at 3
    3   c();                all lanes

A loop's blocks lie side by side, and are followed by its *latch*, where lanes wait for the next round.
"""

import math
from collections.abc import Container
from dataclasses import dataclass

from rawsim.analysis.flow import Block, Flow, loops


@dataclass(frozen=True)
class Node:
    """A basic block, or with `is_latch` the latch of the loop that starts at that block."""

    block: Block
    is_latch: bool = False


class Schedule:
    """The nodes in order. All else names a node by its index, and `targets` has the nodes that each leads to."""

    def __init__(self, flow: Flow) -> None:
        """Order a kernel's basic blocks and loop latches so that diverged lanes come together again early."""
        self._flow = flow
        self.loops = loops(flow)
        self._arrange(self._loops_side_by_side())
        self.loops_are_side_by_side = self._only_latches_lead_back()
        if not self.loops_are_side_by_side:
            self._arrange(self._latches_last())

    def _arrange(self, nodes: list[Node]) -> None:
        """Adopt this order of the nodes, and work out each node's index and the indices of its successors."""
        self.nodes = nodes
        self.index = {node: index for index, node in enumerate(nodes)}
        self.targets = [[self.index[target] for target in self._targets(node)] for node in nodes]

    def _targets(self, node: Node) -> list[Node]:
        """Return a node's successors. A back edge leads to its loop's latch, and a latch to its loop's header."""
        if node.is_latch:
            return [Node(node.block)]
        return [Node(each, (node.block, each) in self._flow.back_edges) for each in node.block.successors]

    def _loops_side_by_side(self) -> list[Node]:
        """Return the nodes in an order that keeps each loop's basic blocks together, followed by its latch."""
        place = {block: index for index, block in enumerate(self._flow.blocks)}
        around: dict[Block, list[float]] = {block: [] for block in place}
        for head in sorted(self.loops, key=place.__getitem__):
            for block in self.loops[head]:
                around[block].append(place[head])
        keys = {Node(block): (*around[block], place[block]) for block in place}
        keys |= {Node(head, True): (*around[head], math.inf) for head in self.loops}
        return sorted(keys, key=keys.__getitem__)

    def _only_latches_lead_back(self) -> bool:
        """Return True if, in the present order, every backward edge starts at a latch.

        A `goto` into a loop can spoil that.
        """
        edges = ((source, target) for source, targets in enumerate(self.targets) for target in targets)
        return all(source < target or self.nodes[source].is_latch for source, target in edges)

    def _latches_last(self) -> list[Node]:
        """Return the fallback order of the nodes: all basic blocks in reverse postorder, then all loops' latches."""
        blocks = self._flow.blocks
        return [*map(Node, blocks), *(Node(block, True) for block in reversed(blocks) if block in self.loops)]

    def heads_around(self, block: Block) -> list[Block]:
        """Return the header of each loop that contains `block`, outermost first."""
        heads = (head for head, body in self.loops.items() if block in body)
        return sorted(heads, key=lambda head: self.index[Node(head)])

    def waiting(self, divergent: Container[int]) -> list[set[int]]:
        """Return, for each basic block or latch, the others at which a warp's diverged lanes may wait while it runs.

        `divergent` has the nodes at whose branch lanes may part.
        """
        waiting: list[set[int]] = [set() for _ in self.nodes]
        changed = True
        while changed:
            changed = False
            for index, targets in enumerate(self.targets):
                taken = [targets] if index in divergent else [[target] for target in targets]
                for some in ([], *taken):  # with none, its lanes have all stopped, or it had none
                    if pending := waiting[index].union(some):
                        first = min(pending)
                        pending.remove(first)
                        if not pending <= waiting[first]:
                            waiting[first] |= pending
                            changed |= first <= index
        return waiting
