"""What it takes to tell that the threads of a block are at the same barrier for the same time.

Each thread keeps a `position`: the rounds it has made of the loops around it that hold a barrier, outermost in the
high bits. Threads that meet at a barrier must agree on it.
"""

from dataclasses import dataclass

from rawsim.analysis.flow import Block, Flow, is_block_barrier, loops, reachable

FIELD_BITS = 21
DEEPEST = 3  # loops nested deeper than this share the last field


def unit(depth: int) -> int:
    """Return what one iteration adds to the word that packs a thread's loop counters.

    `depth` is 1 for the outermost loop.
    """
    return 1 << 63 - FIELD_BITS * min(depth, DEEPEST)


@dataclass(frozen=True)
class Divergence:
    """`loops` are those that hold a barrier. `after` has, for each barrier, the blocks that come after it."""

    loops: dict[Block, set[Block]]
    after: dict[Block, set[Block]]

    def depth(self, *blocks: Block) -> int:
        """Return how many loops that contain a barrier also contain all these basic blocks."""
        return sum(body.issuperset(blocks) for body in self.loops.values())


def find_divergence(flow: Flow) -> Divergence:
    """Find the loops that hold a barrier, and the blocks that come after each barrier."""
    barriers = [block for block in flow.blocks if block.code and is_block_barrier(block.code[-1])]
    if not barriers:
        return Divergence({}, {})

    def onward(block: Block) -> list[Block]:
        """Return a basic block's successors, without the back edges of loops."""
        return [successor for successor in block.successors if (block, successor) not in flow.back_edges]

    inevitable = _postdominators(flow)
    bodies = {head: body for head, body in loops(flow).items() if body.intersection(barriers)}
    after = {}
    for barrier in barriers:
        around = set().union(*(body for body in bodies.values() if barrier in body))
        after[barrier] = reachable([*onward(barrier), *(inevitable[barrier] - around - {barrier})], onward)
    return Divergence(bodies, after)


def _postdominators(flow: Flow) -> dict[Block, set[Block]]:
    """Return the blocks that lie on every way out of the kernel from each block."""
    after: dict[Block, set[Block]] = {}
    changed = True
    while changed:
        changed = False
        for block in reversed(flow.blocks):
            known = [after[successor] for successor in block.successors if successor in after]
            if known or not block.successors:
                merged = {block}.union(set.intersection(*known) if known else ())
                changed |= merged != after.get(block)
                after[block] = merged
    return {block: after.get(block, set()) for block in flow.blocks}
