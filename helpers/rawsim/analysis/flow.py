"""Control flow: basic blocks, loops, and the registers that a waiting thread must keep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from rawsim.ptx.syntax import Instruction, Reg, Symbol

BARRIERS = {"bar", "barrier"}
WARP_OPERATIONS = {"shfl", "vote", "match", "redux", "activemask"}
# After these a thread's registers do not survive: other threads run, or another activation of its own function.
PAUSES = BARRIERS | WARP_OPERATIONS | {"yield", "call"}
_ENDS = {"exit", "return", "trap"}


def is_block_barrier(step: Instruction) -> bool:
    """Return True for __syncthreads() and its kin."""
    return step.op in BARRIERS and "warp" not in step.mods


def is_warp_operation(step: Instruction) -> bool:
    """Return True for a warp function or __syncwarp()."""
    return step.op in WARP_OPERATIONS or (step.op in BARRIERS and "warp" in step.mods)


@dataclass(eq=False)
class Block:
    """Straight-line code. A conditional branch has its target first among `successors`."""

    code: list[Instruction] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)
    predecessors: list["Block"] = field(default_factory=list)

    @property
    def pauses(self) -> bool:
        """Whether it ends in a barrier, a warp function, a yield or a call, where the lanes may be suspended."""
        return bool(self.code) and self.code[-1].op in PAUSES


@dataclass(frozen=True)
class Flow:
    """`blocks` starts with the kernel's first block, and has each block before its successors, loops apart."""

    blocks: list[Block]
    functions: dict[str, Block]
    back_edges: set[tuple[Block, Block]]


def build_flow(code: list[Instruction]) -> Flow:
    """Cut a flat list of instructions into basic blocks, and link them."""
    blocks, labels, functions = [Block()], {}, {}
    for step in code:
        if step.op == "label":
            if blocks[-1].code or len(blocks) == 1:
                blocks.append(Block())
            labels[step.ins[0]] = blocks[-1]
            if step.mods and isinstance(step.ins[0], Symbol):
                functions[step.ins[0].name] = blocks[-1]
        else:
            blocks[-1].code.append(step)
            if step.op == "bra" or step.op in PAUSES or step.op in _ENDS:
                blocks.append(Block())
    for block, following in pairwise(blocks):
        last = block.code[-1] if block.code else Instruction("")
        if last.op == "bra":
            block.successors = [labels[last.ins[0]], following][: len(last.ins)]
        elif last.op not in _ENDS:
            block.successors = [following]
    ordered, back_edges = _depth_first([*functions.values(), blocks[0]])
    for block in ordered:
        for successor in block.successors:
            successor.predecessors.append(block)
    return Flow(ordered, functions, back_edges)


def _depth_first(roots: list[Block]) -> tuple[list[Block], set[tuple[Block, Block]]]:
    """Return the blocks in reverse postorder, and the edges that lead back."""
    finished: dict[Block, bool] = {}
    order, back_edges = [], set()
    for root in roots:
        finished[root] = False
        stack = [(root, iter(root.successors))]
        while stack:
            block, rest = stack[-1]
            if (successor := next(rest, None)) is None:
                finished[block] = True
                order.append(stack.pop()[0])
            elif successor not in finished:
                finished[successor] = False
                stack.append((successor, iter(successor.successors)))
            elif not finished[successor]:
                back_edges.add((block, successor))
    return order[::-1], back_edges


def reachable(starts: Iterable[Block], neighbours: Callable[[Block], Iterable[Block]]) -> set[Block]:
    """Return the basic blocks reachable from `starts`, those included, along the edges that `neighbours` gives."""
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen


def loops(flow: Flow) -> dict[Block, set[Block]]:
    """Return the set of basic blocks in each loop, by the loop's header."""
    bodies: dict[Block, set[Block]] = {}
    for latch, head in flow.back_edges:
        before = reachable([latch], lambda block, head=head: [] if block is head else block.predecessors)  # type: ignore[misc]
        bodies.setdefault(head, set()).update(before & reachable([head], lambda block: block.successors))
    return bodies


def live_registers(flow: Flow, reads: Callable[[Instruction], list[Reg]] = Instruction.reads) -> dict[Block, set[Reg]]:
    """Return the registers that may be read, before being written, from the start of each block."""
    live: dict[Block, set[Reg]] = {block: set() for block in flow.blocks}
    written: dict[Block, set[Reg]] = {block: set() for block in flow.blocks}
    for block in flow.blocks:
        for step in block.code:
            live[block].update(register for register in reads(step) if register not in written[block])
            written[block].update(step.writes())
    pending = list(flow.blocks)
    while pending:
        block = pending.pop()
        fresh = set().union(*(live[successor] for successor in block.successors)) - written[block] - live[block]
        if fresh:
            live[block] |= fresh
            pending += block.predecessors
    return live


def read_before_written(flow: Flow) -> set[Reg]:
    """Return the registers that the kernel, or a function that it calls, may read before it writes them."""
    live = live_registers(flow)
    return live[flow.blocks[0]].union(*(live[block] for block in flow.functions.values()))


def kept_registers(flow: Flow) -> dict[Block, list[Reg]]:
    """Return, for each basic block that ends where threads may be suspended, the registers to save across that."""
    if not any(block.pauses for block in flow.blocks):
        return {}
    live = live_registers(flow)
    order = {r: n for n, r in enumerate(r for block in flow.blocks for step in block.code for r in step.writes())}
    kept = {}
    for block in (block for block in flow.blocks if block.pauses):
        last = block.code[-1]
        # What a warp operation was given stays too, so that a finding after it can show that variable.
        needed = live[block.successors[0]].difference(last.writes()).union(last.reads() if last.outs else ())
        kept[block] = sorted(needed & order.keys(), key=order.__getitem__)
    return kept
