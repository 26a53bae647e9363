"""Copy device functions into the kernel, so that one list of instructions is all that a thread does.

With one list, a thread can stop at a barrier and go on later with no stack of its own, and a pointer can be followed
from a parameter to its use. The list has a few instructions that PTX lacks: `label`; `call` and `return`, for the
functions that keep one body; and `extern`, for the functions that the simulator itself provides.
"""

import itertools
from dataclasses import dataclass, field, replace

from rawsim.analysis.calls import address_taken, kept_functions
from rawsim.analysis.marks import INDEX_MARK, MARK_BYTES
from rawsim.analysis.regions import FIRST_PARAMETER, Regions, plain_name
from rawsim.analysis.rewrite import is_copy
from rawsim.analysis.sites import ACCESSES
from rawsim.analysis.variables import corrected, in_scope
from rawsim.errors import Unsupported
from rawsim.layout import RETURNED, UNWRITTEN
from rawsim.ptx.dwarf import DebugInfo, Local
from rawsim.ptx.syntax import (
    BITS,
    Address,
    Argument,
    Declaration,
    Function,
    Instruction,
    Module,
    Not,
    Operand,
    Reg,
    Symbol,
    Visible,
)

_MAX_INSTRUCTIONS = 200_000
_STACK_POINTERS = ("%SP", "%SPL")

# Where a variable lives: in a register, in the launch's arguments, or in consecutive regions.
Home = Reg | Argument | list[Address]


@dataclass
class _Copy:
    """One copy of a function."""

    function: Function
    number: int
    callers: tuple[int, ...]
    homes: dict[str, Home]
    registers: dict[Reg, Reg] = field(default_factory=dict)

    def label(self, name: str) -> Symbol:
        """Return a label's unique name in this inlined copy of the function."""
        return Symbol(f"{name}#{self.number}")


class Inliner:
    """The flat `code` of one kernel, with its device functions copied in."""

    def __init__(self, module: Module, kernel: Function, regions: Regions, debug: DebugInfo) -> None:
        """Flatten a PTX kernel into `code`: its body with calls inlined, then each function that is not inlined."""
        self.code: list[Instruction] = []
        self.own_registers: set[Reg] = set()  # those of the student's functions, as against the library's
        self._module, self._regions, self._debug = module, regions, debug
        self._locals: dict[str, list[Local]] = {}
        self._kept = sorted(kept_functions(module, kernel))
        self._indirect = address_taken(module)
        self._numbers = itertools.count()
        self.slots: dict[int, Address] = {}

        homes: dict[str, Home] = {}
        addressed = {step.ins[0] for step in kernel.body if is_copy(step)}
        for index, parameter in enumerate(kernel.parameters):
            by_address = regions.all[FIRST_PARAMETER + index].space == "param"
            homes[parameter.name] = [Address(FIRST_PARAMETER + index, 0)] if by_address else Argument(index)
            if not by_address and Symbol(parameter.name) in addressed:
                homes[parameter.name] = self._in_memory(index, parameter.size)
        self._copy(kernel, homes, ())
        self.code.append(Instruction("exit"))
        for function in (module.functions[name] for name in self._kept):
            self.code.append(Instruction("label", ("function",), ins=(Symbol(function.name),)))
            self._copy(function, {v.name: [self._slot(n)] for n, v in _numbered(function).items()}, ())
            self.code.append(Instruction("return"))

    def _in_memory(self, index: int, size: int) -> list[Address]:
        """Append a store of kernel argument `index` to local memory, and return its address there.

        NVRTC takes the address of a __grid_constant__.
        """
        home = self._regions.local(Declaration("", "local", size, 1, True))
        self.code.append(Instruction("st", (f"b{8 * size}",), ins=(home[0], Argument(index))))
        return home

    def _slot(self, number: int) -> Address:
        """Return the place in a stack frame for argument `number` of any function that is not inlined.

        The result's number is -1.
        """
        if number not in self.slots:
            sizes = [v.size for name in self._kept if (v := _numbered(self._module.functions[name]).get(number))]
            self.slots[number] = self._regions.local(Declaration("", "local", max(sizes, default=8), 1, True))[0]
        return self.slots[number]

    def _copy(
        self, function: Function, homes: dict[str, Home], callers: tuple[int, ...], outer: tuple[Visible, ...] = ()
    ) -> None:
        """Append one inlined copy of a function's body to `code`.

        `homes` says where its parameters live, `callers` has the lines of the calls that led here, and `outer` has the
        callers' variables.
        """
        copy = _Copy(function, next(self._numbers), callers, homes)
        for call in (step for step in function.body if step.op == "call" and self._keeps_body(step.ins[0])):
            for number, operand in [*enumerate(call.ins[1:]), *((-1, out) for out in call.outs)]:
                assert isinstance(operand, Symbol)
                homes[operand.name] = [replace(self._slot(number), callee=True)]
        for name, variable in function.variables.items():
            if name not in homes and variable.space in ("param", "local"):
                in_register = variable.space == "param" and not variable.array
                homes[name] = Reg(name, 8 * variable.size) if in_register else self._regions.local(variable)
            if variable.space == "local":
                homes |= dict.fromkeys(_STACK_POINTERS, homes[name])
        # A function that was copied into its caller has no frame of its own to leave, so its variables are marked.
        depot = homes.get("%SP") if callers and any(step.lines for step in function.body) else None
        variables = self._regions.short_lived(depot) if isinstance(depot, list) else []
        self.code += [Instruction(MARK_BYTES, ins=(*variable, UNWRITTEN)) for variable in variables]
        for index, step in enumerate(function.body):
            if step.op == "call" or (step.op in ACCESSES and "param" not in step.mods):
                step = step._replace(visible=outer + self._visible(copy, index) if step.lines else outer)
            self._step(step._replace(lines=step.lines + callers), copy)
        self.code.append(Instruction("label", ins=(copy.label("end"),)))
        self.code += [Instruction(MARK_BYTES, ins=(*variable, RETURNED)) for variable in variables]
        if any(step.lines for step in function.body):
            self.own_registers.update(copy.registers.values())
        if len(self.code) > _MAX_INSTRUCTIONS:
            raise Unsupported(f"a kernel of more than {_MAX_INSTRUCTIONS:,} instructions")

    def _visible(self, copy: _Copy, index: int) -> tuple[Visible, ...]:
        """Return the student's variables that are in scope at one instruction."""
        function = copy.function
        if function.name not in self._locals:
            self._locals[function.name] = corrected(function, self._debug.locals.get(function.name, []))
        owner = "" if function.entry else plain_name(function.name)
        return tuple(
            Visible(owner, local.name, local.type.kind, local.type.size, self._operand(register, copy))
            for local, register in in_scope(function, self._locals[function.name], index)
        )

    def _keeps_body(self, target: Operand) -> bool:
        """Return True if a call to `target` is not inlined: it is indirect, or its function is recursive or large."""
        return not isinstance(target, Symbol) or target.name in self._kept

    def _step(self, step: Instruction, copy: _Copy) -> None:
        """Append one PTX instruction of an inlined copy.

        Predicates and jump tables become branches, and calls are expanded.
        """
        if step.op == "ret":
            step = step._replace(op="bra", ins=(Symbol("end"),))
        if step.op in ("label", "bra"):
            assert isinstance(step.ins[0], Symbol)
            condition = () if step.guard is None else (self._operand(step.guard, copy),)
            self.code.append(Instruction(step.op, ins=(copy.label(step.ins[0].name), *condition), lines=step.lines))
        elif step.guard is not None:
            after = Symbol(f"guard{next(self._numbers)}")
            opposite = step.guard.register if isinstance(step.guard, Not) else Not(step.guard)  # type: ignore[arg-type]
            self._step(Instruction("bra", ins=(after,), lines=step.lines, guard=opposite), copy)
            self._step(step._replace(guard=None), copy)
            self._step(Instruction("label", ins=(after,)), copy)
        elif step.op == "brx":
            self._switch(step, copy)
        elif step.op == "call":
            self._call(step, copy)
        elif not any(isinstance(out, Reg) and out.name in _STACK_POINTERS for out in step.outs):
            self.code.append(self._plain(step, copy))
            if step.op == "st" and self._is_empty(place := self.code[-1].ins[0]):
                self.code[-1] = self.code[-1]._replace(ins=(place, *[0] * (len(step.ins) - 1)))

    def _is_empty(self, place: Operand) -> bool:
        """Return True if the address is in a struct with no members.

        It has a byte, which compilers fill from an unset register.
        """
        ctype = self._regions.all[place.region].type if isinstance(place, Address) else None
        return ctype is not None and ctype.kind == "struct" and ctype.size == 1 and not ctype.leaves()

    def _switch(self, step: Instruction, copy: _Copy) -> None:
        """Append a PTX jump table (`brx`) as a chain of comparisons and branches."""
        table = next(x for x in copy.function.body if x.op == "label" and x.ins[0] == step.ins[1])
        for case, target in enumerate(table.outs):
            taken = Reg("case", 1)
            self._step(Instruction("setp", ("eq", "u32"), (taken,), (step.ins[0], case), lines=step.lines), copy)
            self._step(Instruction("bra", ins=(target,), lines=step.lines, guard=taken), copy)

    def _call(self, step: Instruction, copy: _Copy) -> None:
        """Append a call: as the callee's inlined body, a real `call`, or an `extern` that the simulator provides."""
        target = step.ins[0]
        if self._keeps_body(target):
            targets = [] if isinstance(target, Symbol) else self._indirect
            ins = (target,) if isinstance(target, Symbol) else (self._operand(target, copy), *map(Symbol, targets))
            self.code.append(Instruction("call", ins=ins, lines=step.lines))
            return
        assert isinstance(target, Symbol)
        homes = [copy.homes[x.name] for x in (*step.outs, *step.ins[1:]) if isinstance(x, Symbol)]
        if target.name != INDEX_MARK and (function := self._module.functions.get(target.name)):
            names = [variable.name for variable in (*function.results[: len(step.outs)], *function.parameters)]
            self._copy(function, dict(zip(names, homes, strict=True)), step.lines, step.visible)
        else:
            registers = tuple(home for home in homes if isinstance(home, Reg))
            outs, ins = registers[: len(step.outs)], registers[len(step.outs) :]
            name = "__rawsim_at" if target.name == INDEX_MARK else plain_name(target.name)
            self.code.append(Instruction("extern", (name,), outs, ins, lines=step.lines, visible=step.visible))

    def _plain(self, step: Instruction, copy: _Copy) -> Instruction:
        """Return an instruction with this inlined copy's registers, and registers or addresses for its variables."""
        outs = tuple(self._operand(x, copy) if isinstance(x, Reg) else 0 for x in step.outs)
        first = step.ins[0] if step.ins else None
        home = copy.homes.get(first.name) if isinstance(first, Reg | Symbol) else None
        if isinstance(home, list) and step.op in ("add", "or") and isinstance(step.ins[1], int):
            address = self._regions.within(home, step.ins[1])
            return Instruction("mov", ("u64",), outs, (address,), lines=step.lines)
        try:
            rest = tuple(self._operand(x, copy) for x in step.ins[home is not None :])
        except Unsupported as problem:
            raise Unsupported(problem.feature, step.line) from None
        if home is None:
            return step._replace(outs=outs, ins=rest)
        if isinstance(home, list):
            return step._replace(outs=outs, ins=(self._regions.within(home, step.offset), *rest), offset=0)
        if step.op not in ("ld", "st") or step.offset:
            raise Unsupported(f"`{step.op}` on part of a parameter", step.line)
        outs, source = ((home,), rest[0]) if step.op == "st" else (outs, home)
        assert isinstance(outs[0], Reg)
        if BITS[step.type] == outs[0].bits:
            return Instruction("mov", (step.type,), outs, (source,), lines=step.lines)
        narrow = step.type.replace("b", "u")
        return Instruction("cvt", (f"{narrow[0]}{outs[0].bits}", narrow), outs, (source,), lines=step.lines)

    def _operand(self, operand: Operand, copy: _Copy) -> Operand:
        """Return the register, address or constant that a PTX operand stands for in one inlined copy."""
        if isinstance(operand, Reg | Symbol) and isinstance(home := copy.homes.get(operand.name), list):
            return home[0]
        if isinstance(operand, Reg):
            return copy.registers.get(operand) or copy.registers.setdefault(operand, Reg(operand.name, operand.bits))
        if isinstance(operand, Not):
            return Not(self._operand(operand.register, copy))  # type: ignore[arg-type]
        if not isinstance(operand, Symbol):
            return operand
        if operand.name in self._module.variables:
            return Address(self._regions.variable(operand.name), operand.offset)
        if operand.name in self._indirect:
            return self._indirect.index(operand.name) + 1
        if operand.name in self._module.functions:
            raise Unsupported("dynamic parallelism (a kernel that launches a kernel)")
        raise Unsupported(f"`{plain_name(operand.name)}`, which is declared and never defined")


def _numbered(function: Function) -> dict[int, Declaration]:
    """Return a function's parameters by their numbers, and its result as -1."""
    return dict(enumerate(function.parameters)) | dict(enumerate(function.results, -1))
