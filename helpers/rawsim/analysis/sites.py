"""Sites: the instructions that a finding can point at, numbered, with what is known of each memory access."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rawsim.analysis.flow import PAUSES, Block, Flow, is_block_barrier, reachable
from rawsim.analysis.marks import CHECK_INDICES
from rawsim.analysis.origins import Origin, Origins
from rawsim.analysis.regions import Region
from rawsim.analysis.rewrite import final_uses, is_copy, users, written_once
from rawsim.analysis.signals import is_atomic, volatile_flags
from rawsim.errors import Unsupported
from rawsim.ptx.syntax import BITS, Address, Instruction, Operand, Reg

MAX_SITES = (1 << 15) - 1
ACCESSES = {"ld", "ldu", "st", "atom", "red"}
_OTHER_SITES = PAUSES | {"div", "rem", "extern", "require", "trap", CHECK_INDICES}


@dataclass(frozen=True)
class Site:
    """An instruction that a finding can point at. unwritten.py explains the fields from `may_read_unset` on."""

    number: int
    step: Instruction
    origin: Origin | None = None
    width: int = 0
    atomic: bool = False
    sets_a_bit_field: bool = False
    may_read_unset: bool = False
    reads_whole: bool = False
    keeps_marks: bool = False  # whether a store takes over the marks of what this loads
    copies: tuple[tuple[int, int] | None, ...] = ()  # for each value stored: that load's site, and which of its values

    @property
    def reads(self) -> bool:
        """Whether the access reads."""
        return self.step.op != "st"

    @property
    def writes(self) -> bool:
        """Whether the access writes."""
        return self.step.op in ("st", "atom", "red")

    def may_touch(self, region: int) -> bool:
        """Return True if the access may reach a region."""
        return self.origin is not None and (self.origin.loose or region in self.origin.regions)


class _Expressions:
    """Looks through registers that are written once, to the instructions that made them."""

    def __init__(self, code: list[Instruction]) -> None:
        """Index the registers that `code` writes only once, by which addresses are traced back and compared."""
        self._made = written_once(code)

    def key(self, operand: Operand, depth: int = 12) -> object:
        """Return a hashable expression tree for an operand, to `depth`.

        Two operands computed in the same way get equal trees.
        """
        step = self._made.get(operand)
        if step is None or not depth or step.op in ("atom", *PAUSES):
            return operand
        if is_copy(step):
            *_, first = itertools.takewhile(is_copy, self._sums(operand))
            return self.key(first.ins[0], depth - 1)
        return step.op, step.offset, tuple(self.key(x, max(depth - 2, 0)) for x in step.ins)

    def _sums(self, operand: Operand) -> Iterator[Instruction]:
        """Yield the chain of copies and additions that computed an address, last first.

        It stops at a cycle, which an unset pointer can form.
        """
        seen = set()
        while operand not in seen and (step := self._made.get(operand)) and (is_copy(step) or step.op == "add"):
            seen.add(operand)
            yield step
            operand = step.ins[0]

    def place(self, access: Instruction) -> object:
        """Return a load's or store's address as (base expression, constant offset), so that two can be compared."""
        base, offset = access.ins[0], access.offset
        for step in self._sums(base):
            if not isinstance(added := 0 if is_copy(step) else step.ins[1], int):
                break
            base, offset = step.ins[0], offset + added
        if isinstance(base, Address):
            base, offset = replace(base, offset=0), offset + base.offset
        return self.key(base), offset


def find_sites(flow: Flow, regions: list[Region], origins: Origins) -> list[Site]:
    """Return a numbered Site for each instruction that a fault can be reported at, such as an access or a barrier.

    Site 0 stands for no site.
    """
    code = [step for block in flow.blocks for step in block.code]
    expressions, uses = _Expressions(code), users(code)
    flags, peeks = volatile_flags(flow, regions, origins), set(_peeks(flow, uses, expressions))
    sites = [Site(0, Instruction(""))]
    for step in code:
        if step.op in _OTHER_SITES:
            sites.append(Site(len(sites), step))
        elif step.op in ACCESSES:
            lanes = math.prod(int(mod[1:]) for mod in step.mods if mod in ("v2", "v4", "v8"))
            site = Site(len(sites), step, origins.of(step.ins[0]), BITS[step.type] // 8 * lanes)
            atomic = is_atomic(step) or id(step) in flags or id(step) in peeks
            bit_field = step.op == "ld" and _sets_a_bit_field(step, uses, expressions)
            sites.append(replace(site, atomic=atomic, sets_a_bit_field=bit_field))
    if len(sites) > MAX_SITES:
        raise Unsupported(f"a kernel with more than {MAX_SITES:,} memory accesses")
    return sites


def _peeks(flow: Flow, uses: dict[Reg, list[Instruction]], expressions: _Expressions) -> Iterator[int]:
    """Yield the id() of each plain load that only prepares an atomic on the same address, and so is no race.

    old = *p; ... atomicCAS(p, old, x);          a peek: the atomic is given the value
    if (x > *p) atomicMax(p, x);                 a peek: the value is compared on the way to the atomic
    atomicMax(p, x); if (*p == x) ...            a race: this load wants the result
    """
    places = {
        id(step): expressions.place(step)
        for block in flow.blocks
        for step in block.code
        if step.op == "atom" and {"cas", "min", "max"} & set(step.mods)
    }

    def onward(block: Block) -> list[Block]:
        """Return a basic block's successors without back edges, or none if it ends in a barrier."""
        if block.code and is_block_barrier(block.code[-1]):
            return []
        return [successor for successor in block.successors if (block, successor) not in flow.back_edges]

    wanted = set(places.values())
    for block in flow.blocks if wanted else ():
        for index, load in enumerate(block.code):
            if load.op == "ld" and (place := expressions.place(load)) in wanted:
                prepared = final_uses(load, uses)
                if any(user.op == "setp" for user in prepared):
                    prepared += block.code[index:]
                    prepared += [step for later in reachable(onward(block), onward) for step in later.code]
                if any(places.get(id(step)) == place for step in prepared):
                    yield id(load)


def _sets_a_bit_field(step: Instruction, uses: dict[Reg, list[Instruction]], expressions: _Expressions) -> bool:
    """Return True if a word is read only so that some of its bits can be replaced and stored back."""
    place = expressions.place(step)
    masked = all(user.op in ("and", "bfi") for user in final_uses(step, uses, ("cvt",)))
    ends = final_uses(step, uses, ("and", "or", "bfi", "cvt"))
    return masked and all(end.op == "st" and expressions.place(end) == place for end in ends)
