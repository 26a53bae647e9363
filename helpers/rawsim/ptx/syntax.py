"""PTX as data: operands, instructions, variables and functions."""

from dataclasses import dataclass, field
from typing import NamedTuple

BITS = {"pred": 1, "f16x2": 32} | {f"{kind}{bits}": bits for kind in "busf" for bits in (8, 16, 32, 64)}
HALF_BITS = "__half_bits"  # the C type of the one member of __half, in frontend/include/cuda_fp16.h


@dataclass(frozen=True, slots=True, eq=False)
class Reg:
    """A register. Each is its own object, so a copy of a function gets new ones with no renaming."""

    name: str
    bits: int


@dataclass(frozen=True, slots=True)
class Not:
    """A predicate register, negated."""

    register: Reg


@dataclass(frozen=True, slots=True)
class Symbol:
    """The name of a variable, a function or a label."""

    name: str
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Special:
    """A built-in register, such as tid.x."""

    name: str


@dataclass(frozen=True, slots=True)
class Argument:
    """The value of one of the kernel's parameters."""

    index: int


@dataclass(frozen=True, slots=True)
class Address:
    """A place in one of the program's regions; with `callee`, in the frame of the function about to be called."""

    region: int
    offset: int
    callee: bool = False


Operand = Reg | Not | Symbol | Special | Argument | Address | int | float


class Visible(NamedTuple):
    """One of the student's variables, and what holds it. `function` is "" in the kernel. `kind` is as in a CType."""

    function: str
    name: str
    kind: str
    size: int
    value: Operand


class Instruction(NamedTuple):
    """One instruction. `ld.v2.u32 {a, b}, [p+8]` has op "ld", mods ("v2", "u32"), outs (a, b), ins (p,) and offset 8.

    `lines` holds the line of the kernel's source, then the lines of the calls that led there.
    """

    op: str
    mods: tuple[str, ...] = ()
    outs: tuple[Operand, ...] = ()
    ins: tuple[Operand, ...] = ()
    offset: int = 0
    lines: tuple[int, ...] = ()
    guard: Operand | None = None
    visible: tuple[Visible, ...] = ()

    @property
    def type(self) -> str:
        """The last type among the modifiers, such as "u32"."""
        return next((mod for mod in reversed(self.mods) if mod in BITS), "b32")

    @property
    def line(self) -> int | None:
        """The line of the kernel's source, if it is known."""
        return self.lines[0] if self.lines else None

    def reads(self) -> list[Reg]:
        """Return the registers among the inputs."""
        return [x.register if isinstance(x, Not) else x for x in self.ins if isinstance(x, Reg | Not)]

    def writes(self) -> list[Reg]:
        """Return the registers among the outputs."""
        return [x for x in self.outs if isinstance(x, Reg)]


@dataclass(frozen=True)
class Declaration:
    """A variable in any space. `initial` holds its first items, each `item` bytes long."""

    name: str
    space: str
    size: int
    item: int
    array: bool
    extern: bool = False
    initial: tuple[Operand, ...] = ()


@dataclass(frozen=True)
class Function:
    """A kernel, if `entry`, or else a device function."""

    name: str
    entry: bool
    parameters: tuple[Declaration, ...]
    results: tuple[Declaration, ...]
    body: list[Instruction]
    variables: dict[str, Declaration]
    max_threads: int = 1024
    labels: dict[str, int] = field(default_factory=dict)  # the index in `body` at which each stands
    registers: dict[str, Reg] = field(default_factory=dict)


@dataclass
class Module:
    """All that one PTX text holds, by name."""

    functions: dict[str, Function] = field(default_factory=dict)
    variables: dict[str, Declaration] = field(default_factory=dict)
    sections: dict[str, str] = field(default_factory=dict)
