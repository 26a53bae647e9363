"""Find the accesses by which threads signal to each other: atomics, and the `volatile` ones that serve as flags."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import dropwhile

from rawsim.analysis.flow import Block, Flow, is_block_barrier, loops, reachable
from rawsim.analysis.origins import Origin, Origins
from rawsim.analysis.regions import Region
from rawsim.analysis.rewrite import final_uses
from rawsim.ptx.syntax import Instruction, Reg

FENCES = {"membar", "fence"}
_ORDERED = {"relaxed", "acquire", "release"}


def is_atomic(step: Instruction) -> bool:
    """Return True for an atomic update, or a load or store with a memory order."""
    return step.op in ("atom", "red") or (step.op in ("ld", "st") and not _ORDERED.isdisjoint(step.mods))


def releases(step: Instruction) -> bool:
    """Return True for an instruction with release semantics: a fence, or an atomic access that has one built in."""
    if step.op in FENCES:
        return not {"acquire", "proxy"} & set(step.mods)
    return is_atomic(step) and bool({"release", "acq_rel"} & set(step.mods))


def has_block_scope(step: Instruction) -> bool:
    """Return True for `__threadfence_block()`, `atomicAdd_block` and their kin. Without clusters, each block is one."""
    return bool({"cta", "cluster"} & set(step.mods))


def may_overlap(a: Origin, b: Origin) -> bool:
    """Return True if two pointers may lead into one array. Two parameters are taken to be two arrays."""
    return a.loose or b.loose or bool(a.regions & b.regions)


def may_alias(a: Origin, b: Origin, regions: list[Region]) -> bool:
    """Return True if two pointers may lead into one array, even if only because it was passed twice."""
    return may_overlap(a, b) or all(any(regions[n].space == "global" for n in each.regions) for each in (a, b))


def is_matched(step: Instruction, uses: dict[Reg, list[Instruction]]) -> bool:
    """Return True if a step's result is tested for one exact value, as in `atomicInc(done, n) == n - 1`."""
    tests = final_uses(step, uses, ("cvt", "add", "sub"))
    return any(test.op == "setp" and test.mods[0] in ("eq", "ne") for test in tests)


def volatile_flags(flow: Flow, regions: list[Region], origins: Origins) -> set[int]:
    """Return the id() of each volatile access that counts as atomic. The others are data, which can race.

        while (*flag == 0) {}                   a flag: a loop waits for it
        __threadfence(); *turn += 1;            a flag: it is written after a fence, and others test it
        if (v > *best) { lock(); ...            a flag, if the kernel has a fence: it is tested before any atomic
        if (last) sum += partial[k];            data

    All loads of a flag's array count, and all stores that an atomic or such a load may read.
    """
    code = [step for block in flow.blocks for step in block.code]
    loads, stores = ([step for step in code if step.op == op and "volatile" in step.mods] for op in ("ld", "st"))
    if not loads and not stores:
        return set()

    def arrays(steps: Iterable[Instruction]) -> set[Origin]:
        """Return the set of arrays that each of these accesses may point into."""
        return {origins.of(step.ins[0]) for step in steps}

    def touches(step: Instruction, some: set[Origin]) -> bool:
        """Return True if an access may reach one of the arrays in `some`."""
        return any(may_overlap(origins.of(step.ins[0]), each) for each in some)

    def loads_behind(steps: Iterable[Instruction]) -> list[Instruction]:
        """Return the volatile loads that decide where these branches go, or which address these accesses use."""
        operands = (step.ins[-1] if step.op == "bra" else step.ins[0] for step in steps)
        found = _sources([each for each in operands if isinstance(each, Reg)], code, regions, origins)
        return [step for step in loads if id(step) in found]

    atomics, flags = list(filter(is_atomic, code)), arrays(loads_behind(_ends_of_waits(flow)))
    if after_fence := _steps_after(flow, releases, set()):
        tested = loads_behind(step for step in code if step.op in ("bra", "ld", "st", "atom", "red"))
        after_atomic = _steps_after(flow, is_atomic, flow.back_edges)
        raised = [step for step in stores if id(step) in after_fence]
        signalled = arrays([*raised, *(step for step in atomics if id(step) in after_fence)])
        flags |= arrays(step for step in tested if id(step) not in after_atomic or touches(step, signalled))
        flags |= arrays(step for step in raised if touches(step, arrays(atomics)))
    readers = flags | arrays(atomics)
    read = [step for step in stores if any(may_alias(origins.of(step.ins[0]), each, regions) for each in readers)]
    return {id(step) for step in (*read, *(step for step in loads if touches(step, flags)))}


def _steps_after(flow: Flow, test: Callable[[Instruction], bool], closed: set[tuple[Block, Block]]) -> set[int]:
    """Return the id() of each instruction that passes `test`, or is reachable from one by edges not in `closed`."""
    found: set[int] = set()

    def onward(block: Block) -> list[Block]:
        """Return a basic block's successors, without those along `closed` edges."""
        return [successor for successor in block.successors if (block, successor) not in closed]

    starts = [block for block in flow.blocks if any(map(test, block.code))]
    for block in starts:
        found.update(map(id, dropwhile(lambda step: not test(step), block.code)))
    later = reachable((successor for block in starts for successor in onward(block)), onward)
    return found | {id(step) for block in later for step in block.code}


def _ends_of_waits(flow: Flow) -> Iterable[Instruction]:
    """Yield the exit branches of each possible spin loop: one that has a volatile load and no barrier."""
    for body in loops(flow).values():
        code = [step for block in body for step in block.code]
        if any(step.op == "ld" and "volatile" in step.mods for step in code) and not any(map(is_block_barrier, code)):
            yield from (block.code[-1] for block in body if not body.issuperset(block.successors))


def _sources(registers: list[Reg], code: list[Instruction], regions: list[Region], origins: Origins) -> set[int]:
    """Return the id() of each step whose result may flow into these registers, also by local or shared memory."""
    writers: dict[Reg | int, list[Instruction]] = defaultdict(list)
    for step in code:
        for register in step.writes():
            writers[register].append(step)
        for region in origins.of(step.ins[0]).regions if step.op == "st" else ():
            if regions[region].space in ("local", "shared"):
                writers[region].append(step)
    found: set[int] = set()
    pending: list[Reg | int] = [*registers]
    while pending:
        for step in writers.pop(pending.pop(), ()):
            found.add(id(step))
            pending += step.reads()
            if step.op == "ld":
                pending += origins.of(step.ins[0]).regions
    return found
