"""Read the student's names and types from the DWARF sections at the end of the PTX."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rawsim.ptx.syntax import HALF_BITS

_ARRAY, _CLASS, _ENUM, _PARAMETER, _MEMBER, _POINTER, _REFERENCE, _STRUCT = 1, 2, 4, 5, 13, 15, 16, 19
_BLOCK, _UNION, _BASE_CLASS, _BASE, _FUNCTION, _VARIABLE = 11, 23, 28, 36, 46, 52
_LOCATION, _NAME, _BYTES, _START, _END, _UPPER_BOUND, _ORIGIN, _COUNT = 2, 3, 11, 17, 18, 47, 49, 55
_DECLARATION, _ENCODING, _SPECIFICATION, _TYPE, _LINKAGE, _OLD_LINKAGE = 60, 62, 71, 73, 110, 0x2007
_KINDS = {2: "bool", 4: "float", 5: "int", 6: "int", 7: "uint", 8: "uint", 16: "uint"}
_FIXED_FORMS = {1: 8, 5: 2, 6: 4, 7: 8, 11: 1, 12: 1, 14: 4, 16: 4, 17: 1, 18: 2, 19: 4, 20: 8, 23: 4, 25: 0, 32: 8}
_BLOCK_FORMS = {3: 2, 4: 4, 10: 1, 9: None, 24: None}
_STRING_FORM = 8
_IN_REGISTER = 0x90
_SHARED_MARK = "__rawsim_shared_"  # see frontend/include/rawsim/marks.h


@dataclass(frozen=True)
class CType:
    """A C type. `kind` is bool, int, uint, float, pointer, array, struct or void.

    `parts` has the target of a pointer, the item of an array, or the members of a struct.
    """

    name: str
    kind: str
    size: int
    parts: tuple["CType", ...] = ()
    shape: tuple[int, ...] = ()
    member_names: tuple[str, ...] = ()

    def leaves(self) -> list["CType"]:
        """Return the numbers and pointers that the type is made of, in order."""
        if self.kind in ("array", "struct"):
            return [leaf for part in self.parts for leaf in part.leaves()]
        return [self]


VOID = CType("void", "void", 1)


def dtype_of(ctype: CType) -> np.dtype | None:
    """Return the NumPy dtype of a C number or pointer, or None for any other type."""
    if ctype.name == HALF_BITS:
        return np.dtype(np.float16)
    letter = {"bool": "b", "int": "i", "uint": "u", "float": "f", "pointer": "u"}.get(ctype.kind)
    return np.dtype(f"{letter}{ctype.size}") if letter and ctype.size in (1, 2, 4, 8) else None


@dataclass(frozen=True)
class Named:
    """A parameter's or variable's name, with its type."""

    name: str
    type: CType


Span = tuple[str, str]  # from one label of a function to another


@dataclass(frozen=True)
class Local:
    """A number that a function keeps in registers: where its name is in scope, and which register holds it where."""

    name: str
    type: CType
    is_parameter: bool
    scope: Span
    homes: tuple[tuple[Span, str], ...]


@dataclass
class DebugInfo:
    """Parameters and locals by function symbol; variables by the symbol that holds them, then by their offset in it."""

    parameters: dict[str, list[Named]] = field(default_factory=dict)
    variables: dict[str, dict[int, Named]] = field(default_factory=dict)
    locals: dict[str, list[Local]] = field(default_factory=dict)
    shared: dict[str, list[Named]] = field(default_factory=dict)  # what __RAWSIM_SHARED tells, by function symbol


@dataclass
class _Entry:
    """One debugging information entry of DWARF."""

    tag: int
    attributes: dict[int, Any]
    children: list["_Entry"]


class _Reader:
    """A section's bytes. Where the assembler would put an address, `symbols` keeps its name."""

    def __init__(self, text: str) -> None:
        """Assemble the text of one DWARF section of PTX into bytes, and note its labels and symbols."""
        self.data, self.at = bytearray(), 0
        self.symbols: dict[int, str] = {}
        self.labels: dict[str, int] = {}
        for label, bits, items in re.findall(r"([\w$]+):|\.b(\d+)\s+([^\n]+)", text):
            if label:
                self.labels[label] = len(self.data)
                continue
            size = int(bits) // 8
            for item in items.split(","):
                item = item.strip()
                if item[0] not in "-0123456789":
                    self.symbols[len(self.data)], item = item, "0"
                self.data += (int(item, 0) % (1 << 8 * size)).to_bytes(size, "little")

    def number(self, size: int | None = None) -> int:
        """Read a little-endian number of `size` bytes, or a LEB128 number."""
        if size is not None:
            self.at += size
            return int.from_bytes(self.data[self.at - size : self.at], "little")
        byte = self.number(1)
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def value(self, form: int) -> Any:
        """Read a value of a DWARF form: a string, the range of a block, or a number."""
        if form == _STRING_FORM:
            start, self.at = self.at, self.data.index(0, self.at) + 1
            return self.data[start : self.at - 1].decode(errors="replace")
        if form in _BLOCK_FORMS:
            size = self.number(_BLOCK_FORMS[form])
            self.at += size
            return range(self.at - size, self.at)
        return self.number(_FIXED_FORMS.get(form))

    def attribute(self, name: int, form: int) -> Any:
        """Read an attribute's value, or its label if it holds one."""
        label = self.symbols.get(self.at) if name in (_LOCATION, _START, _END) else None
        value = self.value(form)
        return label or value

    def register(self, expression: range) -> str | None:
        """Return the register's name if a DWARF location expression is just one register, or else None."""
        self.at = expression.start
        if not expression or self.number(1) != _IN_REGISTER:
            return None
        name = self.number()
        return name.to_bytes(16, "big").lstrip(b"\0").decode(errors="replace") if self.at == expression.stop else None

    def homes(self, start: str) -> Iterator[tuple[Span, str]]:
        """Yield each (label range, register) of a variable's DWARF location list.

        `start` is the list's label, or `.debug_loc+offset`.
        """
        at = self.labels.get(start, int(start.partition("+")[2] or 0))
        while at in self.symbols:
            span, self.at = (self.symbols[at], self.symbols[at + 8]), at + 16
            expression = self.value(3)
            at = expression.stop
            if register := self.register(expression):
                yield span, register

    def place(self, expression: object) -> tuple[str, int] | None:
        """Return the symbol and offset of a DWARF location expression `address [+ constant]`, or None for any other."""
        if not isinstance(expression, range) or expression.start + 1 not in self.symbols:
            return None
        self.at = expression.start + 9
        has_offset = self.at in expression and self.number(1) == 0x23
        return self.symbols[expression.start + 1], self.number() if has_offset else 0


def _abbreviations(reader: _Reader) -> Iterator[tuple[int, tuple[int, bool, list[tuple[int, int]]]]]:
    """Yield each abbreviation's code, with its tag, whether it has children, and its attributes' forms."""
    while code := reader.number():
        tag, has_children = reader.number(), bool(reader.number(1))
        yield code, (tag, has_children, list(iter(lambda: (reader.number(), reader.number()), (0, 0))))


def _entries(reader: _Reader, abbreviations: _Reader) -> dict[int, _Entry]:
    """Read every entry of .debug_info, by its offset."""
    layouts = dict(_abbreviations(abbreviations))
    entries, parents = {}, [_Entry(0, {}, [])]
    reader.at = 11  # past the unit's header
    while reader.at < len(reader.data) and parents:
        start = reader.at
        if not (code := reader.number()):
            parents.pop()
            continue
        tag, has_children, forms = layouts[code]
        entries[start] = entry = _Entry(tag, {name: reader.attribute(name, form) for name, form in forms}, [])
        parents[-1].children.append(entry)
        if has_children:
            parents.append(entry)
    for entry in entries.values():
        for link in (_ORIGIN, _SPECIFICATION):
            if entry.attributes.get(link) in entries:
                entry.attributes = entries[entry.attributes[link]].attributes | entry.attributes
    return entries


def _type_of(owner: _Entry, entries: dict[int, _Entry], follow: bool = True) -> CType:
    """Return an entry's type. A pointer's target is followed once only, since a struct may point at itself."""
    entry = entries.get(owner.attributes.get(_TYPE, -1))
    if entry is None or entry.attributes.get(_NAME) == "void":
        return VOID
    name, size = entry.attributes.get(_NAME, ""), entry.attributes.get(_BYTES, 0)
    if entry.tag in (_BASE, _ENUM):
        return CType(name, _KINDS.get(entry.attributes.get(_ENCODING, 5), "int"), size)
    if entry.tag in (_POINTER, _REFERENCE):
        target = _type_of(entry, entries, False) if follow else VOID
        return CType(f"{target.name}*", "pointer", 8, (target,))
    if entry.tag in (_STRUCT, _CLASS, _UNION):
        members = [child for child in entry.children if child.tag in (_MEMBER, _BASE_CLASS)]
        members = [member for member in members if _DECLARATION not in member.attributes]  # static ones
        parts = tuple(_type_of(member, entries, False) for member in members)
        return CType(name, "struct", size, parts, (), tuple(member.attributes.get(_NAME, "") for member in members))
    inner = _type_of(entry, entries, follow)
    if entry.tag == _ARRAY:
        bounds = [child.attributes for child in entry.children]
        shape = tuple(bound.get(_COUNT, bound.get(_UPPER_BOUND, -1) + 1) for bound in bounds)
        item = inner.parts[0] if inner.kind == "array" else inner
        return CType(f"{item.name}[]", "array", inner.size * math.prod(shape), (item,), shape + inner.shape)
    return replace(inner, name=name) if name and inner.kind != "pointer" else inner  # a typedef, const or volatile


def read_debug_info(sections: dict[str, str]) -> DebugInfo:
    """Return the parameters and variables that a module's DWARF sections describe."""
    info = DebugInfo()
    if "debug_info" not in sections:
        return info
    reader = _Reader(sections["debug_info"])
    entries = _entries(reader, _Reader(sections["debug_abbrev"]))

    def named(entry: _Entry) -> Named:
        """Return the name and C type of a DWARF entry."""
        return Named(entry.attributes.get(_NAME, ""), _type_of(entry, entries))

    lists = _Reader(sections.get("debug_loc", ""))

    def locals_of(block: _Entry, scope: Span) -> Iterator[Local]:
        """Yield each scalar variable of a DWARF function or block and its inner blocks, with its registers."""
        scope = block.attributes.get(_START, scope[0]), block.attributes.get(_END, scope[1])
        for child in block.children:
            where = child.attributes.get(_LOCATION)
            if child.tag == _BLOCK and _START in child.attributes:
                yield from locals_of(child, scope)
            elif child.tag in (_VARIABLE, _PARAMETER) and (known := named(child)).type.kind in _KINDS.values():
                register = reader.register(where) if isinstance(where, range) else None
                homes = lists.homes(where) if isinstance(where, str) else [(scope, register)] if register else []
                yield Local(known.name, known.type, child.tag == _PARAMETER, scope, tuple(homes))

    def shared_in(block: _Entry) -> Iterator[Named]:
        """Yield the name and type of each __shared__ variable that a __RAWSIM_SHARED marker names in a DWARF scope."""
        for child in block.children:
            if child.tag == _BLOCK:
                yield from shared_in(child)
            elif child.attributes.get(_NAME, "").startswith(_SHARED_MARK):
                pointer = entries[child.attributes[_TYPE]]
                yield Named(child.attributes[_NAME].removeprefix(_SHARED_MARK), _type_of(pointer, entries))

    for entry in entries.values():
        if entry.tag == _FUNCTION:
            symbol = next(filter(None, map(entry.attributes.get, (_LINKAGE, _OLD_LINKAGE, _NAME))), "")
            info.parameters[symbol] = [named(child) for child in entry.children if child.tag == _PARAMETER]
            info.shared.setdefault(symbol, []).extend(shared_in(entry))
            if _START in entry.attributes:
                info.locals[symbol] = list(locals_of(entry, ("", "")))
        elif entry.tag in (_VARIABLE, _PARAMETER) and (place := reader.place(entry.attributes.get(_LOCATION))):
            info.variables.setdefault(place[0], {})[place[1]] = named(entry)
    return info
