"""Small rewrites of the flat instruction list, before it is cut into blocks."""

from collections import Counter, defaultdict

from rawsim.analysis.flow import build_flow, live_registers, read_before_written
from rawsim.analysis.regions import Region
from rawsim.errors import Unsupported
from rawsim.ptx.syntax import BITS, Address, Argument, Instruction, Operand, Reg, Special

_CHANGING = ("clock", "globaltimer")


def is_copy(step: Instruction) -> bool:
    """Return True for an instruction that only copies one operand."""
    return step.op in ("mov", "cvta") and len(step.ins) == len(step.outs) == 1


def written_once(code: list[Instruction]) -> dict[Operand, Instruction]:
    """Return the registers that only one instruction writes, each with that instruction."""
    writes = Counter(register for step in code for register in step.writes())
    return {register: step for step in code for register in step.writes() if writes[register] == 1}


def users(code: list[Instruction]) -> dict[Reg, list[Instruction]]:
    """Return the instructions that read each register."""
    found = defaultdict(list)
    for step in code:
        for register in step.reads():
            found[register].append(step)
    return found


def final_uses(
    step: Instruction, uses: dict[Reg, list[Instruction]], through: tuple[str, ...] = ()
) -> list[Instruction]:
    """Return the instructions that consume a step's results, looking through copies and the opcodes in `through`."""
    seen, pending, found = set(step.writes()), step.writes(), []
    while pending:
        for user in uses.get(pending.pop(), ()):
            if not is_copy(user) and user.op not in through:
                found.append(user)
            elif fresh := set(user.writes()) - seen:
                seen |= fresh
                pending += fresh
    return found


def widen_addresses(code: list[Instruction]) -> list[Instruction]:
    """Return the code with each 32-bit address that is only widened replaced by the 64-bit address itself.

    Newer NVRTCs take a shared variable's address that way.
    """
    taken = [step for step in code if is_copy(step) and isinstance(step.ins[0], Address)]
    short = {out: step.ins[0] for step in taken for out in step.writes() if out.bits == 32}
    result = []
    for step in code:
        if step.op == "cvt" and step.mods == ("u64", "u32") and step.ins[0] in short:
            step = step._replace(op="mov", mods=("u64",), ins=(short[step.reads()[0]],))
        elif short.keys() & step.reads():
            raise Unsupported("arithmetic on a 32-bit address", step.line)
        result.append(step)
    return result


def watch_unset_variables(code: list[Instruction], own: set[Reg]) -> list[Instruction]:
    """Return the code with run-time checks for the use of a variable that has no value.

    Each of the registers `own` that may be read before it is written gets a flag, and a `require` of that flag goes
    before each use.
    """
    flow = build_flow(code)
    unset = live_registers(flow)[flow.blocks[0]] & own
    unset.update(register for step in code if step.op == "unset" for register in step.writes())
    if not unset:
        return code
    uses, flags, pending = users(code), {register: Reg("set", 1) for register in unset}, list(unset)
    watched = [Instruction("mov", ("pred",), (flag,), (0,)) for flag in flags.values()]
    while pending:
        for copy in filter(is_copy, uses[pending.pop()]):
            fresh = [register for register in copy.writes() if register not in flags]
            flags |= {register: Reg("set", 1) for register in fresh}
            pending += fresh
    for step in code:
        if step.op == "unset":
            watched += [Instruction("mov", ("pred",), (flags[r],), (0,)) for r in step.writes()]
            watched += [Instruction("mov", ("unset", f"b{r.bits}"), (r,), (0,)) for r in step.writes()]
            continue
        # These may carry an unset value along without using it: one lane of a shuffle, say, or a struct's padding.
        carries = step.op in ("mov", "selp", "shfl") or (step.op == "st" and "param" in step.mods)
        needed = [] if carries else [flags[register] for register in step.reads() if register in flags]
        watched += [Instruction("require", ins=(flag,), lines=step.lines) for flag in needed]
        source = next((flags[r] for r in step.reads() if r in flags), 1) if is_copy(step) else 1
        watched += [Instruction("mov", ("pred",), (flags[r],), (source,)) for r in step.writes() if r in flags]
        watched.append(step)
    return watched


def pointers_in_registers(code: list[Instruction], regions: list[Region]) -> list[Instruction]:
    """Return the code with each pointer that is kept in local memory for no need also kept in a register.

    NVRTC does that with `this` and with references, which hides what they point to. The stores stay, for the debugger.
    A pointer that may be read before it is set is left alone, so that the read is reported.
    """
    slots = {
        number: Reg("slot", 64)
        for number, region in enumerate(regions)
        if (region.space, region.size) == ("local", 8) and (region.type is None or region.type.kind == "pointer")
    }
    for step in code:
        for index, operand in enumerate(step.ins):
            if isinstance(operand, Address) and operand.region in slots:
                is_whole = (step.mods, operand.offset + step.offset) == (("u64",), regions[operand.region].start)
                if not (step.op in ("ld", "st") and index == 0 and is_whole) or operand.callee:
                    del slots[operand.region]

    def rewritten(step: Instruction) -> list[Instruction]:
        """Return the instructions that take the place of one."""
        slot = slots.get(step.ins[0].region) if step.ins and isinstance(step.ins[0], Address) else None
        if slot is None:
            return [step]
        if step.op == "ld":
            return [step._replace(op="mov", ins=(slot,), offset=0)]
        return [step, Instruction("mov", ("u64",), (slot,), step.ins[1:], lines=step.lines)]

    if not slots:
        return code
    unset = read_before_written(build_flow([each for step in code for each in rewritten(step)]))
    slots = {number: slot for number, slot in slots.items() if slot not in unset}
    return [each for step in code for each in rewritten(step)]


def forward_constants(code: list[Instruction], keep_places: bool = False) -> list[Instruction]:
    """Return the code with copies of parameters, addresses and built-ins replaced by their sources.

    With `keep_places`, each copy that goes leaves a `forwarded`, which does nothing and can be counted.
    """
    once = written_once(code)
    known: dict[Operand, Operand] = {}
    for step in filter(is_copy, code):
        source, target = known.get(step.ins[0], step.ins[0]), step.outs[0]
        steady = isinstance(source, Special) and not source.name.startswith(_CHANGING)
        steady = steady or isinstance(source, Argument) or (isinstance(source, Address) and not source.callee)
        if steady and isinstance(target, Reg) and target in once and target.bits == BITS[step.type]:
            known[target] = source
    result = []
    for step in code:
        if not (is_copy(step) and step.outs[0] in known):
            result.append(
                step._replace(
                    ins=tuple(known.get(x, x) if isinstance(x, Reg) else x for x in step.ins),
                    visible=tuple(each._replace(value=known.get(each.value, each.value)) for each in step.visible),
                )
            )
        elif keep_places:
            result.append(Instruction("forwarded", lines=step.lines))
    return result


def split_local_vectors(code: list[Instruction], regions: list[Region]) -> list[Instruction]:
    """Return the code with each vector access to a fixed place in a local variable made member by member.

    The lanes' copies of a `float4` are then interleaved by floats, so that one member of all lanes is a plain vector.
    """
    result = []
    for step in code:
        loads = step.op == "ld"
        values = step.outs if loads else step.ins[1:]
        if not (step.op in ("ld", "st") and len(values) > 1 and _fits_a_local(step, len(values), regions)):
            result.append(step)
            continue
        mods = tuple(mod for mod in step.mods if mod != f"v{len(values)}")
        for index, value in enumerate(values):
            part = step._replace(mods=mods, offset=step.offset + index * BITS[step.type] // 8)
            result.append(part._replace(outs=(value,)) if loads else part._replace(ins=(step.ins[0], value)))
    return result


def _fits_a_local(step: Instruction, count: int, regions: list[Region]) -> bool:
    """Return True if an access to `count` values is surely aligned, and inside one local variable."""
    address = step.ins[0]
    if not isinstance(address, Address) or (region := regions[address.region]).space != "local":
        return False
    start, width = address.offset + step.offset, count * BITS[step.type] // 8
    return start % width == 0 and region.start <= start <= region.start + region.size - width


def yield_when_polling(code: list[Instruction]) -> list[Instruction]:
    """Return the code with a `yield` before each atomic or volatile load whose result is compared.

    A thread that spins on a flag then lets others run.
    """
    uses, result = users(code), []
    for step in code:
        polls = step.op == "atom" or (step.op == "ld" and {"volatile", "acquire", "relaxed"} & set(step.mods))
        if polls and any(user.op == "setp" for user in final_uses(step, uses, ("and", "shr", "bfe", "cvt"))):
            result.append(Instruction("yield", lines=step.lines))
        result.append(step)
    return result
