"""Add checks to the LLVM IR of a program's host half, before it is optimised.

Before each call and each access to memory, the program notes its line in `__rawsim_place`, so that any message can name
it. And it tests each address: one that is the device's, or that the simulator is watching, goes to `__rawsim_touch`.
It also notes the size of what it allocates, so that a copy past the end of a std::vector is caught.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from rawsim import layout
from rawsim.programs.source import JoinedSource, line_in


class Touch(IntEnum):
    """What the host does with an address."""

    READ = 0
    WRITE = 1
    FREE = 2
    SIGNAL = 3  # an atomic or volatile access, which may be meant to meet a running kernel


class Place(NamedTuple):
    """A line of the joined source, or 0. `ignores_result` is True at a call whose value is thrown away."""

    line: int
    ignores_result: bool

    @classmethod
    def decode(cls, word: int) -> "Place":
        """Unpack the host program's `__rawsim_place` into its line, and whether it ignores a call's result."""
        return cls(word >> 1, bool(word & 1))


_CHECK = f"""
@__rawsim_place = external global i32
@__rawsim_watched = external global [2 x i64]
declare void @__rawsim_note_size(ptr, i64) nounwind
declare void @__rawsim_touch(i64, i32) cold nounwind
define internal void @__rawsim_check(ptr %pointer, i32 %how) alwaysinline nounwind {{
  %address = ptrtoint ptr %pointer to i64
  %start = load i64, ptr @__rawsim_watched
  %size = load i64, ptr getelementptr (i64, ptr @__rawsim_watched, i64 1)
  %offset = sub i64 %address, %start
  %watched = icmp ult i64 %offset, %size
  %device = icmp uge i64 %address, {layout.FIRST_ALLOCATION_TAG << layout.WINDOW_BITS}
  %either = or i1 %watched, %device
  br i1 %either, label %tell, label %done
tell:
  call void @__rawsim_touch(i64 %address, i32 %how)
  br label %done
done:
  ret void
}}
"""
# The functions of the C and C++ libraries that use memory, with what each does to its pointer arguments, in order.
_LIBRARY = {
    r"(llvm\.)?mem(cpy|move)\b.*|strn?cpy": (Touch.WRITE, Touch.READ),
    r"(llvm\.)?memset\b.*|fread|qsort": (Touch.WRITE,),
    r"memcmp|strn?cmp": (Touch.READ, Touch.READ),
    r"strlen|puts|fputs|fwrite": (Touch.READ,),
    r"free|realloc|_Zd[la]Pv.*": (Touch.FREE,),
}
_FUNCTION = re.compile(r"^define .*?^}", re.M | re.S)
_NAME = r'[%@](?:"[^"]*"|[\w.$]+)'
_POINTER = rf"{_NAME}|null|(?:getelementptr|inttoptr) [^()]*\([^()]*\)"
_ACCESS = re.compile(rf"\s+(?:{_NAME} = )?(load|store) .*?, ptr ({_POINTER}), align")
_SIGNAL = re.compile(
    rf"\s+(?:{_NAME} = )?(?:(?:load|store) (?:atomic|volatile) .*, |(?:atomicrmw|cmpxchg) [a-z_ ]*?)ptr ({_POINTER})"
)
_ALLOCATION = re.compile(rf"\s+({_NAME}) = call .*?@(?:malloc|_Zn[wa][my])\(i64 (\S+)\)")
_CALL = re.compile(rf"\s+(?:({_NAME}) = )?(?:call|invoke) .*?({_NAME})\((.*)")
_ARGUMENT = re.compile(rf"(?:^|, )ptr (?:\w+(?:\(\d+\))? )*?({_POINTER})")
_NODE = re.compile(r"^!(\d+) = (?:distinct )?!DI(?:File|Subprogram|LexicalBlock\w*|Location)\((.*)", re.M)


def instrument(ir: str, source: JoinedSource) -> str:
    """Return a host program's LLVM IR with code added to note the current line and to check each address.

    Its debug information is disabled.
    """
    lines = _own_lines(ir, source)
    ir = _FUNCTION.sub(lambda found: "\n".join(_instrumented(found[0], lines)), ir)
    return ir.replace('!"Debug Info Version"', '!"unused"') + _CHECK


def managed_variables(ir: str) -> list[str]:
    """Return the symbols of the variables that are declared `__managed__`."""
    annotations = "".join(re.findall(r"^@llvm\.global\.annotations.*", ir, re.M))
    return re.findall(r"\{ ptr @([\w$]+),", annotations)


def _own_lines(ir: str, source: JoinedSource) -> dict[str, int]:
    """Return the joined source's line for each debug location in the program's own files, by the location's number."""
    nodes = {number: dict(re.findall(r'(\w+): !?("[^"]*"|\w+)', fields)) for number, fields in _NODE.findall(ir)}
    files = {}
    for number, node in nodes.items():
        if "filename" in node:
            parts = (node[name][1:-1].replace("%", "%25") for name in ("directory", "filename"))
            files[number] = source.lines_of(unquote(re.sub(r"\\(\\|(?=\w\w))", _escape_as_url, os.path.join(*parts))))
    lines = {}
    for number, node in nodes.items():
        if "file" not in node and "scope" in node:
            file = nodes.get(node["scope"], {}).get("file", "")
            lines[number] = line_in(files.get(file, range(0)), int(node.get("line", 0)))
    return lines


def _escape_as_url(found: re.Match[str]) -> str:
    """Turn an escape in a string of LLVM IR, which is two backslashes or one before two hex digits, into a URL's."""
    return "%5C" if found[1] else "%"


def _instrumented(function: str, lines: dict[str, int]) -> Iterator[str]:
    """Yield the lines of one LLVM function, with a line note and address checks before its accesses and calls."""
    texts = function.replace("\n          to label", " to label").split("\n")
    if "__device_stub__" in texts[0]:  # it has the line of the kernel, and the launch's is wanted
        yield function
        return
    variables = set(re.findall(rf"({_NAME}) = alloca", function))
    mentions = Counter(re.findall(_NAME, function))
    for text in texts:
        location = re.search(r"!dbg !(\d+)", text)
        line = lines.get(location[1], 0) if location else 0
        touched: list[tuple[str, Touch]] = []
        notes_place, ignores_result = "!llvm.loop" in text, False
        if signal := _SIGNAL.match(text):
            touched = [(signal[1], Touch.SIGNAL)]
        elif access := _ACCESS.match(text):
            touched = [(access[2], Touch.READ if access[1] == "load" else Touch.WRITE)]
        elif call := _CALL.match(text):
            result, callee, arguments = call.groups()
            uses = next((uses for name, uses in _LIBRARY.items() if re.fullmatch(name, callee[1:])), ())
            touched = list(zip(_ARGUMENT.findall(arguments), uses, strict=False))
            notes_place, ignores_result = not callee.startswith("@llvm."), mentions[result] < 2
        elif re.search(r"= [su](div|rem) ", text):
            notes_place = True
        touched = [(pointer, how) for pointer, how in touched if pointer not in variables]
        if line and (touched or notes_place):
            yield f"  store volatile i32 {line << 1 | ignores_result}, ptr @__rawsim_place"
        for pointer, how in touched:
            yield f"  call void @__rawsim_check(ptr {pointer}, i32 {how})"
            if how == Touch.FREE:
                yield f"  call void @__rawsim_note_size(ptr {pointer}, i64 -1)"
        yield text
        if allocation := _ALLOCATION.match(text):
            yield f"  call void @__rawsim_note_size(ptr {allocation[1]}, i64 {allocation[2]})"
