"""Tell a loop that waits for another thread from one that only tests an atomic's result as it works."""

from collections import defaultdict

from rawsim.analysis.flow import Block
from rawsim.ptx.syntax import Instruction, Reg

_STEPPING = {"add", "sub", "mul", "mad", "shl", "shr", "div"}


def only_waits(body: set[Block]) -> bool:
    """Return True if a loop is a spin-wait: no counter that it advances affects when it ends.

    while (atomicCAS(lock, 0, 1)) {}                        waits
    for (i = 0; i < n; i++) if (atomicCAS(x + i, 0, 1))     does not
    """
    writers: dict[Reg, list[Instruction]] = defaultdict(list)
    for block in body:
        for step in block.code:
            for register in step.writes():
                writers[register].append(step)

    def sources(step: Instruction) -> dict[int, Instruction]:
        """Return, by id(), the loop's instructions that an instruction's operands depend on, directly or not."""
        found: dict[int, Instruction] = {}
        pending = [step]
        while pending:
            user = pending.pop()
            # What an atomic returns depends on its address, and not on the value that it is given.
            for operand in user.ins[:1] if user.op == "atom" else user.reads():
                fresh = [each for each in writers.get(operand, ()) if id(each) not in found]  # type: ignore[arg-type]
                found |= {id(each): each for each in fresh}
                pending += fresh
        return found

    exits = [block.code[-1] for block in body if not body.issuperset(block.successors)]
    deciding = (step for branch in exits for step in sources(branch).values())
    return not any(step.op in _STEPPING and id(step) in sources(step) for step in deciding)
