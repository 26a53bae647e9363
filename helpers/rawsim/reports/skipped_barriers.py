"""Name the statements by which some threads of a block can miss a barrier that others come to."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rawsim.analysis.flow import Block, Flow, is_block_barrier, loops, reachable
from rawsim.analysis.rewrite import users
from rawsim.ptx.syntax import Instruction, Operand, Special
from rawsim.wording import code_only, line_name

_JUMP = re.compile(r"\b(continue|break|return|goto)\b")


def explain_skips(flow: Flow, source: str, barriers: list[Instruction]) -> dict[int, str]:
    """Return, by line, a sentence on each condition that sends only some threads to one of the barriers."""
    text = defaultdict(str, enumerate(code_only(source).split("\n"), 1))  # after a #line, any number can come up
    varying = _varying_lines(flow)
    told = {}
    for barrier in (block for block in flow.blocks if block.code and any(block.code[-1] is b for b in barriers)):
        for line, avoided in _deciding_branches(flow, barrier):
            if line not in varying:
                continue
            # A jump on a line of its own leaves no instruction that has that line.
            opens = text[line].rstrip().endswith((")", "{")) and _JUMP.match(text[line + 1].strip())
            jumps = [each for each in avoided if _JUMP.search(text[each])]
            if opens:
                jumps.append(line + 1)
            if re.search(r"\b(for|while)\b", text[line]) and not re.search(r"\bif\b", text[line]):
                told[line] = f"The loop on {line_name(source, line)} can end sooner for some threads than for others."
            elif jumps and (jump := _JUMP.search(text[jumps[0]])):
                told[jumps[0]] = f"The `{jump[1]}` on {line_name(source, jumps[0])} takes a thread past the barrier."
            else:
                told[line] = f"The `if` on {line_name(source, line)} decides which threads come to the barrier."
    return dict(sorted(told.items()))


def _deciding_branches(flow: Flow, barrier: Block) -> Iterator[tuple[int, list[int]]]:
    """Yield each branch of which only one side leads to the barrier: its line, and the other side's first lines.

    A branch before the barrier must lead there in this round of the barrier's loop, and one after it in the next.
    """
    bodies = loops(flow)
    rounds = {(latch, head) for latch, head in flow.back_edges if barrier in bodies[head]}
    before = reachable([barrier], lambda block: [p for p in block.predecessors if (p, block) not in rounds])
    ever = reachable([barrier], lambda block: block.predecessors)
    for block in filter(ever.__contains__, flow.blocks):
        leading, closed = (before, rounds) if block in before else (ever, set())
        away = [each for each in block.successors if each not in leading or (block, each) in closed]
        if len(block.successors) == 2 and len(away) == 1 and (line := block.code[-1].line):
            later = (step for each in reachable(away, lambda b: b.successors) for step in each.code)
            # To return early is legal, so a side that does nothing more is no way round.
            if any(step.op in ("st", "atom", "red") or is_block_barrier(step) for step in later):
                own = away[0].code if len(away[0].predecessors) == 1 else []
                yield line, [line, *(step.line for step in own if step.line)]


def _varying_lines(flow: Flow) -> set[int | None]:
    """Return the lines that compare something which depends on the thread's number."""
    code = [step for block in flow.blocks for step in block.code]
    uses, lines = users(code), set()
    pending = [step for step in code if step.op == "atom" or any(map(_is_thread_index, step.ins))]
    while pending:
        step = pending.pop()
        if step.op in ("setp", "bra"):
            lines.add(step.line)
        pending += [user for register in step.writes() for user in uses.pop(register, ())]
    return lines


def _is_thread_index(operand: Operand) -> bool:
    """Return True for a built-in register that differs between a block's threads."""
    return isinstance(operand, Special) and operand.name.startswith(("tid", "lane", "warpid"))
