"""Make a form of a kernel that takes some pointers as a whole array and an offset into it.

A pointer argument has the bounds of the array that is passed. But a C program may pass `in + RADIUS`, and its kernel
may rightly read `in[-1]`. So the whole array is passed, and the kernel adds the offset, from a hidden last parameter.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rawsim.ptx.dwarf import CType, DebugInfo, Named
from rawsim.ptx.syntax import Declaration, Function, Instruction, Reg, Symbol

OFFSET = "__offset_"  # with a parameter's index, the name of its hidden parameter


def name_with_offsets(symbol: str, indices: Sequence[int]) -> str:
    """Return a name such as "blur+0+2", for a kernel's variant that takes offsets for those pointer parameters."""
    return "+".join([symbol, *map(str, indices)])


def split_name(name: str) -> tuple[str, list[int]]:
    """Split a name such as "blur+0+2" into the kernel's symbol and the parameters' indices.

    Any other name has no indices.
    """
    symbol, *indices = name.split("+")
    return (symbol, [*map(int, indices)]) if all(map(str.isdecimal, indices)) else (name, [])


def offset_of(index: int, parameters: Sequence[Named], arguments: Sequence[Any]) -> int:
    """Return the hidden byte offset that a launch passed for pointer parameter `index`, or 0 if it has none."""
    pairs = zip(parameters, arguments, strict=True)
    return next((int(value) for parameter, value in pairs if parameter.name == f"{OFFSET}{index}"), 0)


def with_offsets(kernel: Function, debug: DebugInfo, indices: Sequence[int]) -> tuple[Function, DebugInfo]:
    """Return the kernel with a hidden offset for each of these pointer parameters, and its debug information."""
    hidden = {kernel.parameters[index].name: f"{OFFSET}{index}" for index in indices}
    body: list[Instruction] = []
    moved = []  # the new index of each old instruction
    for step in kernel.body:
        moved.append(len(body))
        source = step.ins[0] if step.op == "ld" else None
        if isinstance(source, Symbol) and source.name in hidden:
            start, offset = Reg(f"%start{len(body)}", 64), Reg(f"%offset{len(body)}", 64)
            body.append(step._replace(outs=(start,)))
            body.append(step._replace(outs=(offset,), ins=(Symbol(hidden[source.name]),)))
            step = Instruction("add", ("s64",), step.outs, (start, offset), lines=step.lines)
        body.append(step)
    labels = {name: [*moved, len(body)][index] for name, index in kernel.labels.items()}
    parameters = (*kernel.parameters, *(Declaration(name, "param", 8, 8, False) for name in hidden.values()))
    named = [*debug.parameters[kernel.name], *(Named(name, CType("long long", "int", 8)) for name in hidden.values())]
    kernel = replace(kernel, body=body, labels=labels, parameters=parameters)
    return kernel, replace(debug, parameters=debug.parameters | {kernel.name: named})
