"""The pieces that every message is made of."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence

from rawsim import cells

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S)


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(part for part in parts if part)


def as_typed(source: str, line: int) -> tuple[str, int]:
    """Return the name of the string that holds a line of the source ("" for the kernel's), and its line in the cell."""
    strings = cells.typed_strings(source)
    string = next((string for string in strings if line in string.lines), None)
    if string:
        return string.name, line + string.shift
    return "the joined source" if strings else "", line


def line_name(source: str, line: int | None) -> str:
    """Return a line's name in a message, such as "line 7" or "line 4 of CELL_SCORE"."""
    if line is None:
        return "an unknown line"
    name, number = as_typed(source, line)
    return f"line {number} of {name}" if name else f"line {number}"


def line_label(source: str, line: int) -> int | str:
    """Return a line's number in its cell, or a label such as "CELL_SCORE 4" if it is in another string."""
    name, number = as_typed(source, line)
    return f"{name} {number}" if name else number


def quote(source: str, *lines: int | None) -> str:
    """Return lines of a kernel's source, in order, numbered as in the cells where they were typed."""
    text = source.split("\n")
    quoted = []
    for line in sorted({line for line in lines if line and line <= len(text)}):
        name, number = as_typed(source, line)
        place = f"    (in {name})" if name else ""
        quoted.append(f"{number:4} | {text[line - 1].rstrip()}{place}")
    return "\n".join(quoted)


def capitalised(text: str) -> str:
    """Return the text with its first letter in upper case, and the rest unchanged."""
    return text[:1].upper() + text[1:]


def code_only(source: str) -> str:
    """Return the source with its comments and strings blanked, and every line and column where it was."""
    return _COMMENT_OR_STRING.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source)


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 thread" or "1,024 threads"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ranges(numbers: Iterable[int], name: Callable[[int], str]) -> list[str]:
    """Name each of some rising numbers, but three or more in a row by their ends, as in ["0", "2 to 31"]."""
    parts: list[str] = []
    for _, pairs in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        parts += map(name, run) if len(run) <= 2 else [f"{name(run[0])} to {name(run[-1])}"]
    return parts


def position(index: Sequence[int], extent: Sequence[int]) -> str:
    """Format a threadIdx or blockIdx, with only the dimensions that the launch uses."""
    used = max((axis for axis, size in enumerate(extent) if size > 1), default=0) + 1
    if used == 1:
        return str(index[0])
    return "(" + ", ".join(f"{axis}={value}" for axis, value in zip("xyz"[:used], index, strict=False)) + ")"
