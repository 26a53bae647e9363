"""Find the registers that never hold a subnormal float, so that an instruction with `.ftz` need not flush them."""

from rawsim.analysis.rewrite import is_copy, users
from rawsim.ptx.syntax import BITS, Instruction, Operand, Reg

_FLUSHING = {"add", "sub", "mul", "div", "fma", "mad", "neg", "abs", "min", "max", "rcp", "sqrt", "rsqrt", "cvt"}
_KEEPING_NORMAL = {"neg", "abs", "min", "max", "sqrt", "rsqrt"}
_LEAST_NORMAL = 1 << 23  # as a float's bits
_LARGE = 27 << 23  # 2 ** -100. A sum with so large a term is 0, or at least 2 ** -124


def needs_flush(step: Instruction) -> bool:
    """Return True if an instruction has `.ftz`, and may give a subnormal even once its operands are flushed."""
    adds_large = step.op in ("add", "sub") and any(isinstance(x, int) and x % (1 << 31) >= _LARGE for x in step.ins)
    return "ftz" in step.mods and step.op not in _KEEPING_NORMAL and not adds_large


def _passed_on(step: Instruction) -> tuple[Operand, ...]:
    """Return the operands of which a copy or a choice gives one unchanged. Any other instruction has none."""
    return step.ins[:2] if step.op == "selp" or is_copy(step) else ()


def _keeps_normal(step: Instruction) -> bool:
    """Return True if an instruction gives no subnormal float, unless a register that it passes on has one."""
    if any(register.bits != 32 for register in step.writes()):
        return False
    if step.op == "cvt" and "f32" in step.mods and step.type[0] in "su":
        return True
    if step.op in _FLUSHING:
        return "ftz" in step.mods and step.type == "f32" and set(step.mods) & set(BITS) == {"f32"}
    sources = _passed_on(step)
    return bool(sources) and all(
        each.bits == 32 if isinstance(each, Reg) else isinstance(each, int) and not 0 < each % (1 << 31) < _LEAST_NORMAL
        for each in sources
    )


def never_subnormal(code: list[Instruction]) -> set[Reg]:
    """Return the registers that only ever get flushed results, normal constants, or copies of those."""
    doubtful = {register for step in code if not _keeps_normal(step) for register in step.writes()}
    uses, pending = users(code), list(doubtful)
    while pending:
        source = pending.pop()
        for step in uses.get(source, ()):
            if source in _passed_on(step):
                fresh = set(step.writes()) - doubtful
                doubtful |= fresh
                pending += fresh
    return {register for step in code for register in step.writes()} - doubtful
