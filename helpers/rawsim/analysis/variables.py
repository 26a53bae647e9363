"""The student's own variables at each memory access, for a finding to show."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rawsim.analysis.flow import Block, Flow
from rawsim.analysis.rewrite import is_copy, written_once
from rawsim.layout import VARIABLES
from rawsim.ptx.dwarf import Local, Span
from rawsim.ptx.syntax import Function, Instruction, Reg, Visible

MAX_SHOWN = len(VARIABLES)


def corrected(function: Function, known: list[Local]) -> list[Local]:
    """Return a function's local variables without the DWARF register locations that hold on only one branch.

        one branch     neg r2, r1;  mov r11, r2
        the other      mov r11, r1               and here it says that `t` has moved from r1 to r11

    After the branches r11 holds `k`, and may not hold `t`. So a register with several writes is a variable's home only
    if each of them is said to move it there. If not, the variable stays in the register that it was copied from.
    """
    after_writes: dict[Reg, set[int]] = defaultdict(set)
    for index, step in enumerate(function.body):
        for register in step.writes():
            after_writes[register].add(index + 1)

    def homes(local: Local) -> Iterator[tuple[Span, str]]:
        """Yield each (label range, register) that holds a variable whichever branch a thread took."""
        previous = None
        for span, name in local.homes:
            register, start = function.registers.get(name), function.labels.get(span[0], 0)
            writes = after_writes[register] if register else set()
            moves = {function.labels.get(each[0]) for each, home in local.homes if home == name}
            if len(writes) > 1 and start in writes and not writes <= moves:
                copy = function.body[start - 1]
                if not previous or copy.op != "mov" or copy.ins != (function.registers.get(previous),):
                    continue
                name = previous
            previous = name
            yield span, name

    return [replace(local, homes=tuple(homes(local))) for local in known]


def in_scope(function: Function, known: list[Local], index: int) -> Iterator[tuple[Local, Reg]]:
    """Yield the variables that the debug information places in a register at one instruction of a function."""

    def within(span: Span) -> bool:
        """Return True if the instruction at `index` lies between a pair of labels."""
        return function.labels.get(span[0], index + 1) <= index < function.labels.get(span[1], 0)

    # Inner scopes come last, and so hide outer variables of the same name.
    for local in {local.name: local for local in known if within(local.scope)}.values():
        register = next((function.registers.get(name) for span, name in local.homes if within(span)), None)
        # A finding tells the kernel's parameters anyway.
        if register and not (local.is_parameter and function.entry):
            yield local, register


def readable(flow: Flow, kept: dict[Block, list[Reg]]) -> dict[int, tuple[Visible, ...]]:
    """Return, by each instruction's id(), the student's variables that hold a value on every path to it.

    That leaves out `j` before it is set, and a variable that was last needed before a barrier: a waiting thread
    keeps only the registers that it will use again.
    """
    wanted = {each.value for block in flow.blocks for step in block.code for each in step.visible}
    at_end: dict[Block, set[object]] = {}
    unset = _unsetting([step for block in flow.blocks for step in block.code])

    def follow(step: Instruction, held: set[object]) -> None:
        """Update the set of registers that hold a value, for the effect of one instruction."""
        if id(step) in unset:
            held.difference_update(step.writes())
        else:
            held.update(wanted.intersection(step.writes()))

    def at_start(block: Block) -> set[object]:
        """Return the registers that hold a value at the end of all of a basic block's predecessors seen so far."""
        known = [at_end[earlier] for earlier in block.predecessors if earlier in at_end]
        return set.intersection(*known) if known and block is not flow.blocks[0] else set()

    changed = True
    while changed:
        changed = False
        for block in flow.blocks:
            held = at_start(block)
            for step in block.code:
                follow(step, held)
            if block in kept:
                held &= {*kept[block], *block.code[-1].writes()}
            changed |= held != at_end.get(block)
            at_end[block] = held

    found = {}
    for block in flow.blocks:
        held = at_start(block)
        for step in block.code:
            found[id(step)] = _holding(step, held)
            follow(step, held)
    return found


def _unsetting(code: list[Instruction]) -> set[int]:
    """Return the id() of each instruction that gives a register no value: a bare declaration's marker, or its copy."""
    once, found, empty = written_once(code), set(), set[object]()
    for step in code:
        if is_copy(step) and ("unset" in step.mods or step.ins[0] in empty):
            found.add(id(step))
            empty.update(register for register in step.writes() if register in once)
    return found


def _holding(step: Instruction, held: set[object]) -> tuple[Visible, ...]:
    """Return the student's variables in scope at an instruction whose value is no register, or is one in `held`."""
    return tuple(each for each in step.visible if each.value in held or not isinstance(each.value, Reg))[:MAX_SHOWN]
