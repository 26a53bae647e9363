"""The arrays and variables that a kernel can point into, each with its own bounds."""

import re
from dataclasses import dataclass, replace

from rawsim.errors import Unsupported
from rawsim.ptx.dwarf import CType, DebugInfo, Named
from rawsim.ptx.syntax import Address, Declaration, Module

MAX_REGIONS = 4000
DYNAMIC_SHARED = 0  # every `extern __shared__` array is this region
FIRST_PARAMETER = 1
_ALIGNMENT = 16
_TEMPORARY = re.compile(r"__T\d+")  # NVRTC's own variable. For the list in `for (int d : {1, 2})`, its size is wrong


@dataclass(frozen=True)
class Region:
    """`space` is global, shared, local, const or param; or "" for a parameter that is a plain number.

    A variable of the module has a `symbol`. A local one lies at `start` in its thread's frame, and
    is `short_lived` if its function returns before that frame ends, or if it ends `in_block`, at an inner `}`.
    """

    name: str
    space: str
    size: int = 0
    type: CType | None = None
    symbol: str = ""
    start: int = 0
    short_lived: bool = False
    in_block: bool = False

    @property
    def item(self) -> CType | None:
        """The C type of one element of the array or pointer, or else the variable's own type."""
        return self.type.parts[0] if self.type and self.type.kind in ("array", "pointer") else self.type


def plain_name(symbol: str) -> str:
    """Return the last name in a mangled symbol: `tile` for `_ZZ6kernelE4tile`, and `fill` for `_ZN2dp4fillEPi`."""
    if not symbol.startswith("_Z"):
        return symbol
    if nested := re.match(r"_ZNK?", symbol):  # each namespace and then the name, with its length before it
        name, rest = symbol, symbol[nested.end() :]
        while part := re.match(r"L?(\d+)", rest):
            end = part.end() + int(part[1])
            name, rest = rest[part.end() : end], rest[end:]
        return name
    for match in reversed(list(re.finditer(r"E(\d+)", symbol))):
        if re.fullmatch(rf"\w{{{match[1]}}}(_+\d+_?)?", symbol[match.end() :]):
            return symbol[match.end() :][: int(match[1])]
    first = re.search(r"\d+", symbol)
    return symbol[first.end() :][: int(first[0])] if first else symbol


class Regions:
    """Numbers the regions as the inliner meets them, and lays out the frame that holds the local ones."""

    def __init__(self, module: Module, debug: DebugInfo, parameters: list[Named]) -> None:
        """Start the list of a kernel's arrays and variables with dynamic shared memory, and then its parameters."""
        self._module, self._debug = module, debug
        self._in_depot: dict[int, int] = {}  # by region: the offset at which the compiler put it
        self._symbols: dict[str, int] = {}
        self.frame_size = 0
        self.all = [Region("shared memory", "shared")]
        for parameter in parameters:
            space = {"pointer": "global", "struct": "param"}.get(parameter.type.kind, "")
            self.all.append(Region(parameter.name, space, type=parameter.type))

    def variable(self, symbol: str) -> int:
        """Return the region's number for a global, constant or shared variable of the module. It is added if new."""
        if symbol not in self._symbols:
            variable = self._module.variables[symbol]
            known = self._debug.variables.get(symbol, {}).get(0) or self._declared_shared(variable)
            name, ctype = (plain_name(known.name), known.type) if known else (plain_name(symbol), None)
            if variable.space == "shared" and variable.extern:
                self.all[DYNAMIC_SHARED] = Region(name, "shared", type=ctype)
                self._symbols[symbol] = DYNAMIC_SHARED
            else:
                self._symbols[symbol] = self._add(Region(name, variable.space, variable.size, ctype, symbol))
        return self._symbols[symbol]

    def _declared_shared(self, variable: Declaration) -> Named | None:
        """Return the name and type of a function's __shared__ variable, whose symbol starts with the function's."""
        for function, declared in self._debug.shared.items():
            owner = f"_ZZ{function[2:]}E" if function.startswith("_Z") else f"_ZZ{len(function)}{function}E"
            for known in declared if variable.extern or variable.name.startswith(owner) else ():
                if known.name == plain_name(variable.name) and known.type.size == variable.size:
                    return known
        return None

    def local(self, variable: Declaration) -> list[Address]:
        """Split a PTX function's block of local memory into one region for each C variable. Return their addresses.

        Each variable starts on a multiple of 16 bytes, wherever -G packed it. The optimiser would keep `float r[4]` in
        registers, or align it, so `*(float4*)r` is no fault.
        """
        at, pieces = 0, []
        for offset, known in sorted(self._debug.variables.get(variable.name, {}).items()):
            if offset >= at and 0 < known.type.size <= variable.size - offset and not _TEMPORARY.fullmatch(known.name):
                if offset > at:
                    pieces.append(self._piece(Region("", "local", offset - at), at))
                pieces.append(self._piece(Region(known.name, "local", known.type.size, known.type), offset))
                at = offset + known.type.size
        if at < variable.size or not pieces:
            pieces.append(self._piece(Region("", "local", variable.size - at), at))
        return pieces

    def _piece(self, region: Region, offset: int) -> Address:
        """Add a region for the part of a function's local memory at `offset`, and return its address in the frame.

        One with no name may hold several values, each aligned.
        """
        start = self.frame_size + (0 if region.name else offset % _ALIGNMENT)
        self.frame_size = -(-(start + region.size) // _ALIGNMENT) * _ALIGNMENT
        number = self._add(replace(region, start=start))
        self._in_depot[number] = offset
        return Address(number, start)

    def short_lived(self, pieces: list[Address]) -> list[tuple[Address, int]]:
        """Flag an inlined function's local variables as ending at its return. Return the address and size of each."""
        named = [piece for piece in pieces if self.all[piece.region].name]
        for piece in named:
            self.all[piece.region] = replace(self.all[piece.region], short_lived=True)
        return [(piece, self.all[piece.region].size) for piece in named]

    def within(self, pieces: list[Address], offset: int) -> Address:
        """Turn an offset in a function's block of local memory into an address in the variable that lies there."""
        piece = next((piece for piece in reversed(pieces) if self._in_depot.get(piece.region, 0) <= offset), pieces[0])
        return replace(piece, offset=piece.offset + offset - self._in_depot.get(piece.region, 0))

    def _add(self, region: Region) -> int:
        """Append a region, and return its number. Raise Unsupported if there are too many."""
        if len(self.all) == MAX_REGIONS:
            raise Unsupported(f"a kernel with more than {MAX_REGIONS:,} arrays and structs")
        self.all.append(region)
        return len(self.all) - 1
