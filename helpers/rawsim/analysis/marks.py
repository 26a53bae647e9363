"""Replace the calls that frontend/source_markers.py put into a kernel with instructions of the simulator's own.

`check indices`   holds each index of an element to its array's length. Its `ins` are the indices and then their
                  limits, where 0 is none, and its `offset` is the element's number in the source
`unset`           leaves its result with no value; see rewrite.watch_unset_variables
`mark bytes`      sets the marks of a local variable's bytes. Its `ins` are an address, a size and the mark
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rawsim.analysis.regions import Region
from rawsim.analysis.rewrite import is_copy, users, written_once
from rawsim.frontend.source_markers import MOST_INDICES, Element, find_markers
from rawsim.layout import RETURNED, UNWRITTEN, VARIABLES
from rawsim.ptx.syntax import BITS, Address, Instruction, Operand, Reg

CHECK_INDICES, MARK_BYTES = "check indices", "mark bytes"
INDEX_MARK = "_ZN18__rawsim_subscriptILb1EE11__rawsim_atExx"  # __rawsim_subscript<true>::__rawsim_at


def resolve_marks(code: list[Instruction], regions: list[Region], source: str) -> list[Instruction]:
    """Replace the calls left by the front end's marker macros with index checks and marks of unset variables."""
    if not any(step.op == "extern" and step.mods[0].startswith("__rawsim_") for step in code):
        return code
    return list(_Resolver(code, regions, find_markers(source).elements).resolved())


class _Resolver:
    """One pass over a kernel's instructions, which replaces the calls left by the marker macros."""

    def __init__(self, code: list[Instruction], regions: list[Region], elements: list[Element]) -> None:
        """Prepare to replace the markers in `code`. `elements` are the source's marked array subscripts, by number."""
        self._code, self._regions, self._elements = code, regions, elements
        self._made = written_once(code)
        # By element and position: the indices that wait for the element's others, each with its limit.
        self._waiting: dict[tuple[int, int], list[tuple[Operand, int]]] = defaultdict(list)

    def resolved(self) -> Iterator[Instruction]:
        """Yield the kernel's instructions, with each marker's call replaced by the instructions that it stands for."""
        stores, block_locals = self._stores_of_unset_values(), self._block_locals()
        for step in self._code:
            name = step.mods[0] if step.op == "extern" else ""
            if name == "__rawsim_at":
                yield from self._index(step)
            elif name == "__rawsim_unset":
                yield Instruction("unset", outs=step.outs, lines=step.lines)
            elif name == "__rawsim_forget":
                yield from self._forget(step, self._source_of(step.ins[1]))
            elif name == "__rawsim_same":
                yield Instruction("mov", ("u64",), step.outs, step.ins, lines=step.lines)
            elif name == "__rawsim_enter":
                yield from (self._mark_all(address, UNWRITTEN) for address in block_locals[self._block_key(step)])
            elif name == "__rawsim_leave":
                if (address := self._local(step.ins[1])) and address in block_locals[self._block_key(step)]:
                    yield self._mark_all(address, RETURNED)
            elif id(step) in stores:
                yield from self._forget(step, BITS[step.type] // 8, step.offset)
            else:
                yield step

    def _source_of(self, operand: Operand) -> Operand:
        """Follow a chain of register copies back from an operand, and return the original operand."""
        seen = set()
        while operand not in seen and (step := self._made.get(operand)) and is_copy(step):
            seen.add(operand)
            operand = step.ins[0]
        return operand

    def _local(self, operand: Operand) -> Address | None:
        """Return the address of the local variable that an operand is a copy of, or None if it is no such address."""
        source = self._source_of(operand)
        return source if isinstance(source, Address) and self._regions[source.region].space == "local" else None

    def _forget(self, step: Instruction, size: Operand, offset: int = 0) -> Iterator[Instruction]:
        """Yield an instruction that marks `size` bytes at `step`'s address as unwritten, if they are a local's."""
        if (address := self._local(step.ins[0])) and isinstance(size, int):
            region = self._regions[address.region]
            if not offset and region.start <= address.offset <= region.start + region.size - size:
                yield Instruction(MARK_BYTES, ins=(address, size, UNWRITTEN), lines=step.lines)

    def _block_key(self, step: Instruction) -> object:
        """Return the key that pairs the marker at a scope's `{` with the one at its `}`, in one inlined copy."""
        return self._source_of(step.ins[0]), step.lines[1:]

    def _block_locals(self) -> dict[object, list[Address]]:
        """Return the local variables that go out of scope at each marked `}`, and flag their regions as short-lived."""
        found = defaultdict(list)
        for step in self._code:
            if step.op == "extern" and step.mods[0] == "__rawsim_leave" and (address := self._local(step.ins[1])):
                region = self._regions[address.region]
                if region.name and address.offset == region.start:
                    self._regions[address.region] = replace(region, short_lived=True, in_block=True)
                    found[self._block_key(step)].append(address)
        return found

    def _mark_all(self, variable: Address, mark: int) -> Instruction:
        """Return an instruction that marks all of a local variable's bytes as UNWRITTEN or RETURNED (out of scope)."""
        return Instruction(MARK_BYTES, ins=(variable, self._regions[variable.region].size, mark))

    def _stores_of_unset_values(self) -> set[int]:
        """Return the id() of each store that only puts a marker's "no value" into a variable that lives in memory."""
        uses, found = users(self._code), set()
        for step in self._code:
            if step.op == "extern" and step.mods[0] == "__rawsim_unset":
                while len(later := [user for out in step.writes() for user in uses[out]]) == 1 and is_copy(later[0]):
                    if later[0].outs[0] not in self._made:
                        break
                    step = later[0]
                found |= {id(user) for user in later if user.op == "st" and self._is_marks_own(user, step)}
        return found

    def _is_marks_own(self, store: Instruction, mark: Instruction) -> bool:
        """Return True if a store writes the very variable that an "unset" marker is for.

        An option such as -DSH=__shared__ can make that no local.
        """
        named = isinstance(self._source_of(store.ins[0]), Address)
        return bool(self._local(store.ins[0])) or (named and store.lines == mark.lines)

    def _index(self, step: Instruction) -> Iterator[Instruction]:
        """Yield a copy of one marked array index and, after an expression's last index, a bounds check of them all."""
        index, facts = step.ins[0], self._source_of(step.ins[1])
        assert isinstance(facts, int)
        number, position = divmod(facts >> 32, MOST_INDICES)
        extent, has_rows = divmod(facts % (1 << 32), 2)
        element = self._elements[number]
        count = len(element.parts)
        if position == count - 1 and (has_rows or not element.accessed):
            extent = 0  # a pointer is made, and may be one to the end of a row
        elif extent == 1 if element.members[position] else position == 0:
            extent = 0  # `int data[1]` stands for a tail of any length, and a whole array's bounds are checked anyway
        constant = self._source_of(index)
        if isinstance(constant, int) and 0 <= constant < extent:
            extent = 0
        assert isinstance(step.outs[0], Reg)
        yield Instruction("mov", ("u64",), step.outs, (index,), lines=step.lines)
        self._waiting[number, position].append((step.outs[0], extent))
        if all(self._waiting[number, each] for each in range(count)):
            indices, limits = zip(*(self._waiting[number, each].pop() for each in range(count)), strict=True)
            if any(limits):
                visible = step.visible[: len(VARIABLES) - count]  # the indices are recorded after them
                yield Instruction(CHECK_INDICES, (), (), indices + limits, number, step.lines, visible=visible)
