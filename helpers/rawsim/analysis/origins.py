"""Which array does each pointer point into? When that is known here, a launch need not look it up."""

from collections import defaultdict
from dataclasses import dataclass

from rawsim.analysis.regions import FIRST_PARAMETER, Region
from rawsim.analysis.rewrite import is_copy
from rawsim.ptx.syntax import Address, Argument, Instruction, Operand, Reg


@dataclass(frozen=True)
class Origin:
    """The regions that a pointer comes from. A `loose` one may also come from memory, and so point anywhere."""

    regions: frozenset[int]
    loose: bool

    @property
    def only(self) -> int | None:
        """The number of the one array or variable that the pointer surely points into, or None."""
        return next(iter(self.regions)) if len(self.regions) == 1 and not self.loose else None


def _carried(step: Instruction, short: bool) -> tuple[Operand, ...]:
    """Return the operands of an instruction from which its result could inherit a pointer.

    `short` is whether a pointer can have 32 bits.
    """
    if is_copy(step) or step.op in ("sub", "narrow", "widen") or (short and step.op == "cvt"):
        return step.ins[:1]
    if step.op == "mad":
        return step.ins[2:]
    return step.ins[:2] if step.op in ("add", "or", "and", "selp") else ()


class Origins:
    """The Origin of every register that may hold a pointer."""

    def __init__(self, code: list[Instruction], regions: list[Region]) -> None:
        """Work out, by data flow through `code`, which of the `regions` each register may point into."""
        self._all = regions
        self._regions: dict[Reg, frozenset[int]] = defaultdict(frozenset)
        self._loose: set[Reg] = set()
        self._short = any(step.op == "narrow" for step in code)
        wide = [(out, step) for step in code for out in step.writes() if out.bits >= (32 if self._short else 64)]
        # The difference of two pointers is a number, but that shows only once the second is known to be a pointer.
        self._spread(wide)
        numbers = {id(step) for _, step in wide if step.op == "sub" and self._sources(step.ins[1])}
        if numbers:
            self._regions.clear()
            self._spread([(out, step) for out, step in wide if id(step) not in numbers])
        while fresh := {out for out, step in wide if out not in self._loose and self._loosens(step)}:
            self._loose |= fresh

    def of(self, pointer: Operand) -> Origin:
        """Return the arrays and variables that a pointer operand may point into."""
        regions = self._sources(pointer)
        return Origin(regions, self._is_loose(pointer) or not regions)

    def _spread(self, wide: list[tuple[Reg, Instruction]]) -> None:
        """Propagate the arrays that each register may point into from operands to results, until nothing changes."""
        changed = True
        while changed:
            changed = False
            for out, step in wide:
                merged = self._regions[out].union(*map(self._sources, _carried(step, self._short)))
                changed |= merged != self._regions[out]
                self._regions[out] = merged

    def _sources(self, operand: Operand) -> frozenset[int]:
        """Return the numbers of the arrays and variables that an operand is so far known to derive from."""
        if isinstance(operand, Address):
            return frozenset([operand.region])
        if isinstance(operand, Argument) and self._all[FIRST_PARAMETER + operand.index].space:
            return frozenset([FIRST_PARAMETER + operand.index])
        return self._regions[operand] if isinstance(operand, Reg) else frozenset()

    def _is_loose(self, operand: Operand) -> bool:
        """Return True if an operand may point anywhere, since it comes from memory or from a plain number."""
        return operand in self._loose or (isinstance(operand, Argument) and not self._sources(operand))

    def _loosens(self, step: Instruction) -> bool:
        """Return True if an instruction's result cannot be traced to known arrays, and so may point anywhere."""
        carried = _carried(step, self._short)
        if is_copy(step) or step.op == "selp":
            return any(map(self._is_loose, carried))
        pointers = [operand for operand in carried if self._sources(operand)]
        return not pointers or any(map(self._is_loose, pointers))
