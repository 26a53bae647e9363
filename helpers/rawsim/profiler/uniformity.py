"""Find the operands that a compiler can prove equal in all the lanes of a warp that reach an instruction together."""

from collections import defaultdict

from rawsim.analysis.flow import PAUSES, Block, Flow, loops, reachable
from rawsim.analysis.program import Program
from rawsim.ptx.syntax import Instruction, Not, Operand, Reg, Special

_SAME_IN_A_BLOCK = ("ctaid", "nctaid", "ntid")


def uniform_operands(program: Program, architecture: int) -> dict[int, list[bool]]:
    """Return, for the id() of each atomic, whether each of its operands is the same in all lanes."""
    flow = program.flow
    varying: dict[Block, set[Reg]] = defaultdict(set)  # at the start of each block
    bodies, divergent, found = loops(flow), set(), {}
    known = -1
    while known < (known := sum(map(len, varying.values()))):
        for block in flow.blocks:
            now = set(varying[block])
            for step in block.code:
                uniform = [_is_uniform(operand, now) for operand in step.ins]
                if step.op in ("atom", "red"):
                    found[id(step)] = uniform
                if step.op == "bra" and len(uniform) == 2 and not uniform[1] and block not in divergent:
                    divergent.add(block)
                    for join, registers in _joins(flow, bodies, block):
                        varying[join] |= registers
                if _has_uniform_result(program, step, uniform, architecture):
                    now.difference_update(step.writes())
                else:
                    now.update(step.writes())
            for successor in block.successors:
                varying[successor] |= now
    return found


def _is_uniform(operand: Operand, varying: set[Reg]) -> bool:
    """Return True if an operand is the same in all lanes, given the set of registers that vary between lanes."""
    if isinstance(operand, Special):
        return operand.name.startswith(_SAME_IN_A_BLOCK)
    return (operand.register if isinstance(operand, Not) else operand) not in varying


def _has_uniform_result(program: Program, step: Instruction, uniform: list[bool], architecture: int) -> bool:
    """Return True if ptxas could prove an instruction's result equal in all lanes.

    `uniform` says which operands are.
    """
    if architecture >= 90 and (step.op == "vote" or (step.op == "shfl" and "idx" in step.mods)):
        return all(uniform[1:])
    if step.op in PAUSES or step.op == "atom":
        return False
    if step.op == "ld" and (origin := program.site(step).origin):
        return all(uniform) and all(program.regions[number].space != "local" for number in origin.regions)
    return all(uniform)


def _joins(flow: Flow, bodies: dict[Block, set[Block]], branch: Block) -> list[tuple[Block, set[Reg]]]:
    """Return each block where lanes that part at `branch` meet again, with the registers that they wrote meanwhile."""

    def onward(block: Block) -> list[Block]:
        """Return a basic block's successors, without the back edges of loops."""
        return [successor for successor in block.successors if (block, successor) not in flow.back_edges]

    def written(blocks: set[Block]) -> set[Reg]:
        """Return the registers that any instruction of these basic blocks writes."""
        return {register for block in blocks for step in block.code for register in step.writes()}

    one, other = (reachable({side}.intersection(onward(branch)), onward) for side in branch.successors)
    apart, together = one ^ other, one & other
    edges = [(block, successor) for block in (branch, *apart) for successor in block.successors]
    changed = written(apart)
    joins = [(target, changed) for _, target in edges if target in together]
    for head, body in bodies.items():
        if branch in body and any(source in body and target not in body for source, target in edges):
            # The lanes leave this loop in different rounds.
            changed = written(body)
            joins += [(target, changed) for block in body for target in block.successors if target not in body]
            # If the branch is the one that repeats the loop, ptxas does not trust its counters inside it either.
            latches = [branch, *(side for side in branch.successors if all(step.op == "bra" for step in side.code))]
            if any((latch, head) in flow.back_edges for latch in latches):
                joins.append((head, changed))
    return joins
