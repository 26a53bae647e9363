"""What can be told of a GPU's work from the instructions alone. docs/profile.md has the source of each number."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from rawsim.analysis.flow import BARRIERS, WARP_OPERATIONS, Block, is_block_barrier
from rawsim.analysis.sites import ACCESSES
from rawsim.profiler.atomics import Atomic
from rawsim.ptx.syntax import BITS, Address, Instruction, Operand, Reg

NOT_PTX = {"exit", "yield", "require", "widen", "narrow"}  # the simulator adds these
# ptxas leaves no instruction for these: it picks registers, and reads parameters where they lie.
_FREE = NOT_PTX | {"mov", "cvta", "forwarded"}
_SPECIAL = {"sin", "cos", "ex2", "lg2", "tanh", "rsqrt", "rcp", "sqrt"}
_ARITHMETIC = {"add", "sub", "mul", "div", "fma", "mad"}
_ROUTINE = 20  # instructions that ptxas writes for a division, and that a math function is taken to have
_ALU, _SFU, _SHARED, _L1 = 4, 21, 23, 34  # cycles until the result can be used
_WIDEST = 16  # bytes that one load can take


class Work(NamedTuple):
    """One instruction of one warp: its `slots` of issue, and its turns in each unit. `flops` is for each lane."""

    slots: int = 0
    integer: int = 0
    single: int = 0
    double: int = 0
    exchanges: int = 0  # shuffles and accesses to local memory, which pass through L1
    flops: int = 0


def work(step: Instruction) -> Work:
    """Return what one instruction asks of an SM."""
    return _work(step.op, step.mods)


def total_work(steps: Iterable[Instruction]) -> Work:
    """Return what these instructions together ask of an SM."""
    return Work(*map(sum, zip(*map(work, steps), strict=True)))


@cache
def _work(op: str, mods: tuple[str, ...]) -> Work:
    step = Instruction(op, mods)
    if step.op in _FREE or (step.op in ACCESSES and {"param", "const"} & set(step.mods)):
        return Work()
    if step.op in ACCESSES or step.op in WARP_OPERATIONS:
        return Work(1, exchanges=int(step.op == "shfl" or "local" in step.mods))
    if step.op in BARRIERS or step.op in ("bra", "call", "return"):
        return Work(1)
    count = _ROUTINE if step.op in ("div", "rem", "extern") and not {"approx", "full"} & set(step.mods) else 1
    if step.type[0] == "f":
        flops = (step.op in _ARITHMETIC) + (step.op in ("fma", "mad"))
        double = step.type == "f64"
        return Work(count, single=count * (not double), double=count * double, flops=flops)
    count *= 2 if BITS[step.type] == 64 else 1
    return Work(count, integer=count)


def latency(step: Instruction) -> int:
    """Return the cycles until an instruction's result can be used, if it hits in L1."""
    slots = work(step).slots
    if not slots or step.op in ("st", "red"):
        return slots
    if step.op in ACCESSES:
        return _SHARED if "shared" in step.mods else _L1
    if is_block_barrier(step) or step.op == "shfl":
        return _SHARED
    return _SFU if step.op in _SPECIAL else _ALU * slots


class Link(NamedTuple):
    """An instruction takes `cycles` once those at the positions `after` are done, and more if it misses or merges."""

    step: Instruction
    after: list[int]
    cycles: int
    may_miss: bool
    merge_cycles: int


def links(block: Block, atomics: dict[int, Atomic]) -> Iterator[Link]:
    """Yield a Link for each instruction of straight-line code."""
    writers: dict[object, int] = {}  # for a register or a space, the position of the last instruction to write it
    for position, step in enumerate(block.code):
        atomic = atomics.get(id(step))
        real = step._replace(op="red") if atomic and not atomic.waits else step  # nothing waits for an unused result
        # A load cannot move ahead of a store that may be to the same place.
        space = "shared" if "shared" in step.mods else "global"
        ordered = [space] if step.op in ACCESSES and "nc" not in step.mods else []
        after = [writers[source] for source in (*step.reads(), *ordered) if source in writers]
        may_miss = real.op in ("ld", "ldu", "atom") and not {"shared", "local", "const", "param"} & set(step.mods)
        yield Link(step, after, latency(real), may_miss, merge_cycles(atomic) if atomic else 0)
        writers |= dict.fromkeys([space] if real.op in ("st", "red") else step.writes(), position)


def merge_cycles(atomic: Atomic) -> int:
    """Return the cycles that a warp takes to merge its lanes' values for an atomic."""
    return sum(map(latency, atomic.extra))


@dataclass(frozen=True)
class CriticalPath:
    """The `cycles` that a warp on its own takes through straight-line code, if every load hits in L1.

    `waits` numbers the global loads, by id(), with their place in a chain of loads. In `x[i[t]] + y[t]`, both `i` and
    `y` are 1, since they are under way together, and `x` is 2.
    """

    cycles: int
    waits: dict[int, int]


def critical_path(block: Block, atomics: dict[int, Atomic]) -> CriticalPath:
    """Return the longest chain of dependent instructions in a basic block."""
    ends: list[int] = []
    loads: list[int] = []
    waits = {}
    for link in links(block, atomics):
        ends.append(max((ends[before] for before in link.after), default=0) + link.cycles)
        loads.append(max((loads[before] for before in link.after), default=0) + link.may_miss)
        if link.may_miss:
            waits[id(link.step)] = loads[-1]
    return CriticalPath(max([*ends, sum(work(step).slots for step in block.code)]), waits)


def joined_loads(blocks: list[Block]) -> tuple[set[int], dict[int, int]]:
    """Return the id() of each shared load that ptxas would fold into one before it, and the new widths of those.

    `ld [p]`, `ld [p+4]`, `ld [p+8]` and `ld [p+12]` become one load, if p is known to be a multiple of 16 and no store
    comes between them.
    """
    alignments = _alignments([step for block in blocks for step in block.code])
    joined: set[int] = set()
    widths: dict[int, int] = {}
    for block in blocks:
        sources: dict[Operand, Operand] = {}
        started: dict[tuple[Operand, int], tuple[int, int]] = {}  # the first load's id() and offset
        for step in block.code:
            if step.op == "widen":
                sources[step.outs[0]] = step.ins[0]
            elif step.op == "ld" and "shared" in step.mods and "volatile" not in step.mods:
                base, offset = sources.get(step.ins[0], step.ins[0]), step.offset
                if isinstance(base, Address):
                    base, offset = Address(base.region, 0), offset + base.offset
                key = base, offset // _alignment(base, alignments)
                first, first_offset = started.setdefault(key, (id(step), offset))
                if first != id(step):
                    joined.add(id(step))
                    widths[first] = max(widths.get(first, 0), 1 << (offset ^ first_offset).bit_length())
            elif step.op in ("st", "atom", "red") and "shared" in step.mods:
                started.clear()
            if started and step.outs:
                started = {key: load for key, load in started.items() if key[0] not in step.outs}
    return joined, widths


def _alignment(operand: Operand, known: dict[Reg, int]) -> int:
    """Return a power of two, up to _WIDEST, that divides the operand."""
    if isinstance(operand, Reg):
        return known.get(operand, _WIDEST)
    if isinstance(operand, Address | int):
        value = (operand.offset if isinstance(operand, Address) else operand) | _WIDEST
        return value & -value
    return 1


def _alignments(code: list[Instruction]) -> dict[Reg, int]:
    """Return the alignment of each register. Each starts at _WIDEST, and falls with the instructions that write it."""
    known: dict[Reg, int] = {}
    while True:
        before = Counter(known.values())
        for step in code:
            parts, result = [_alignment(operand, known) for operand in step.ins], 1
            if step.op in ("mov", "cvt", "cvta", "widen", "narrow", "add", "sub", "or", "xor", "selp", "neg"):
                result = min(parts[:2])
            elif step.op == "and":
                result = max(parts)
            elif step.op == "shl":
                result = parts[0] << min(step.ins[1], 4) if isinstance(step.ins[1], int) else parts[0]
            elif step.op in ("mul", "mad") and "hi" not in step.mods:
                result = min([parts[0] * parts[1], *parts[2:]])
            for register in step.writes():
                known[register] = min(known.get(register, _WIDEST), result)
        if Counter(known.values()) == before:
            return known
