"""Mechanical mutants of a solution: one operator, constant or name changed, or one statement dropped or moved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wavegrade.authoring.starters import MARKER, STARTER_LINE

Swaps = dict[str, list[str]]
TOKEN = re.compile(r'"[^"\n]*"|\d+\.\d*f?|\w+|<<=?|>>=?|->|[-+*/<>=!]=|\+\+|--|&&|\|\||//|\*\*|\S')
SWAPS = {
    "+": ["-"], "-": ["+"], "*": ["+"], "/": ["*"], "//": ["%"], "%": ["/"], "+=": ["-=", "="], "-=": ["+="],
    "<": ["<=", ">"], "<=": ["<"], ">": [">=", "<"], ">=": [">"], "==": ["!=", ">="], "!=": ["=="],
    "&&": ["||"], "||": ["&&"], "max": ["min"], "min": ["max"],
}  # fmt: skip
BUILT_IN_SWAPS = {
    "blockIdx": ["threadIdx"], "threadIdx": ["blockIdx"], "blockDim": ["gridDim"], "gridDim": ["blockDim"],
    "fmaxf": ["fminf"], "fminf": ["fmaxf"], "<<": [">>"], ">>": ["<<"], "and": ["or"], "or": ["and"],
}  # fmt: skip
ATOMIC = re.compile(r"atomicAdd\((.+), ([^,]+)\);")
DECLARATION = re.compile(r"(\s+(?:int|unsigned|float|double|long long|bool) )([^;()]+);")
LOOP_BOUND = re.compile(r"\bfor\s*\([^;]*;[^;<>]*<[^;<>=&|?]+(?=;)")


@dataclass(frozen=True)
class Mutant:
    """A whole `cell` with `changed` in place of `line`. A dropped statement is changed to nothing."""

    line: str
    changed: str
    cell: str


def mutants(cell: str, swaps: Swaps | None = None, *, with_short_loops: bool = False) -> Iterator[Mutant]:
    """Yield each mutant of the lines between the solution markers, which are the ones that students write.

    `swaps` says what each token may become. By default those are operators, built-ins and the `int` parameters.
    `with_short_loops` also turns the `< n` of each CUDA `for` into `< n - 1`.
    """
    if swaps is None:
        swaps = SWAPS | BUILT_IN_SWAPS | rotations(list(dict.fromkeys(re.findall(r"\bint (\w+)\s*[,)]", cell))))
    lines = cell.split("\n")
    comment = ""  # how a comment starts in this solution region, and empty outside one
    for number, line in enumerate(lines):
        if marker := MARKER.fullmatch(line):
            comment = marker["comment"] if marker["edge"] == "BEGIN" else ""
        elif comment and not STARTER_LINE.fullmatch(line) and (code := line.partition(comment)[0].rstrip()):
            indent = code[: len(code) - len(code.lstrip())]
            changes = list(_changes(code, swaps, in_cuda=comment == "//"))
            if with_short_loops:
                changes += [f"{code[: loop.end()]} - 1{code[loop.end() :]}" for loop in LOOP_BOUND.finditer(code)]
            for changed in dict.fromkeys(changes):
                written = changed or indent + (";" if comment == "//" else "pass")
                yield Mutant(code.strip(), changed.strip(), "\n".join([*lines[:number], written, *lines[number + 1 :]]))
            if comment == "//":
                yield from _never_reset(lines, number, code)


def _never_reset(lines: list[str], number: int, code: str) -> Iterator[Mutant]:
    """Yield a mutant for each variable that this line starts afresh in a loop, in which it starts before that loop."""
    if not (declared := DECLARATION.fullmatch(code)):
        return
    indent = len(code) - len(code.lstrip())
    opening = next((k for k in reversed(range(number)) if lines[k][:indent].strip()), 0)
    if not re.match(r"\s*(for|while) ", lines[opening]):
        return
    kind, parts = declared[1], declared[2].split(", ")
    for part in parts:
        start = re.fullmatch(r"(\w+) = -?([\d.]+f?|[A-Z_]+)", part)
        if start and re.search(rf"\b{start[1]} [-+*]?= ", "\n".join(lines[number + 1 :])):
            moved, rest = f"{kind}{part};", ", ".join(each for each in parts if each is not part)
            cell = [*lines[:opening], moved, *lines[opening:number], rest and f"{kind}{rest};", *lines[number + 1 :]]
            yield Mutant(code.strip(), f"{moved.strip()} // before the loop", "\n".join(cell))


def rotations(names: list[str]) -> Swaps:
    """Return the swaps that turn each of `names` into the next, and the last into the first."""
    return {name: [other] for name, other in zip(names, names[1:] + names[:1], strict=True) if name != other}


def _changes(code: str, swaps: Swaps, in_cuda: bool) -> Iterator[str]:
    """Yield each mutation of one line of code, and "" if its statement can be dropped."""
    for token in TOKEN.finditer(code):
        others = list(swaps.get(token[0], ()))
        if token[0].isdecimal():
            others += [str(int(token[0]) + 1), f"{int(token[0]) - 1}" if int(token[0]) else "(-1)"]
        elif re.fullmatch(r"\d+\.\d*f?", token[0]):
            suffix = "f" if token[0].endswith("f") else ""
            others.append(f"{float(token[0].rstrip('f')) + 0.01:.9}{suffix}")
        elif in_cuda and token[0] in ("x", "y") and code[: token.start()].endswith("."):
            others.append("y" if token[0] == "x" else "x")
        yield from (code[: token.start()] + other + code[token.end() :] for other in others)
    if in_cuda and ATOMIC.search(code):
        yield ATOMIC.sub(r"*(\1) += \2;", code)
    if code.endswith(";") if in_cuda else not code.endswith(":"):
        yield ""
