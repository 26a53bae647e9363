"""Find the notebook cells in which a kernel was typed, so that a message can give the line that a student sees.

In `RawKernel(CELL_SCORE + r'''...''')`, the compiler counts the lines of CELL_SCORE too. The cells are searched by
their text, since a kernel that real CuPy made remembers nothing else.
"""

import difflib
import linecache
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

_LITERAL = re.compile(r"""(?:(\w+)\s*=\s*)?([rRfF]{0,2})('{3}|"{3})(\\\n)?(.*?)\3""", re.S)
_KERNEL = re.compile(r"__global__\s+void\s+(\w+)")
LEAST_LIKENESS = 0.6  # the share of its lines that a string keeps when values are filled in
_foreign: list[str] = []
_library: list[str] = []
_programs: dict[str, tuple["TypedString", ...]] = {}


@dataclass(frozen=True)
class TypedString:
    """A string in a cell: its `lines` in the source, and what to add for the cell's. `name` is "" for the kernel's."""

    lines: range
    shift: int
    name: str


def typed_strings(source: str) -> tuple[TypedString, ...]:
    """Return where each part of a kernel's source was typed in a notebook cell, the kernel's own string first.

    It is empty if no cell holds that string.
    """
    return _programs.get(source) or _typed_strings(source, _cells())


def add_program(source: str, files: Sequence[TypedString]) -> None:
    """Let messages name the lines of a whole program, whose files were joined into `source`."""
    _programs[source] = tuple(files)


def is_program(source: str) -> bool:
    """Return True if the source is a whole program's, so that advice must speak of C and not of CuPy."""
    return source in _programs


def cells_of(source: str) -> tuple[str, ...]:
    """Return the cells in which parts of a kernel were typed, newest first."""
    holding = (cell for cell in _cells() if any(text in source or _runs(text, source) for _, text, _ in _strings(cell)))
    return tuple(dict.fromkeys(holding))


def add_library_string(name: str, text: str) -> None:
    """Let messages name the lines of a string that notebooks import, as if it had been typed in a cell."""
    _library.append(f"{name} = r'''{text}'''")


def library_lines(source: str) -> frozenset[int]:
    """Return the lines of a source that come from a string that notebooks import."""
    lines: set[int] = set()
    for _, text, _ in (string for cell in _library for string in _strings(cell)):
        if text in source:
            first = source.count("\n", 0, source.index(text.strip())) + 1
            lines.update(range(first, first + text.strip().count("\n") + 1))
    return frozenset(lines)


@contextmanager
def typed_in(cells: Sequence[str]) -> Iterator[None]:
    """Let messages also find lines in these cells, which another process ran, until the block ends."""
    _foreign.extend(cells)
    try:
        yield
    finally:
        _foreign.clear()


def _cells() -> tuple[str, ...]:
    """Return the text of each notebook cell that has been run, newest first, and then the library's strings."""
    ipython = sys.modules.get("IPython")
    history = getattr(ipython and ipython.get_ipython(), "history_manager", None)
    compiled = [entry[2] for entry in list(linecache.cache.values()) if len(entry) == 4 and entry[1] is None]
    return *_foreign, *reversed(history.input_hist_raw if history else ()), *map("".join, reversed(compiled)), *_library


@lru_cache(maxsize=16)
def _typed_strings(source: str, cells: tuple[str, ...]) -> tuple[TypedString, ...]:
    """Find the strings of `cells` that `source` was joined from."""
    own: TypedString | None = None
    others: dict[range, TypedString] = {}
    for cell in cells:
        for name, text, line in _strings(cell):
            if text not in source:
                continue
            start = source.count("\n", 0, source.index(text)) + 1
            first = start + text.startswith("\n")
            lines = range(first, start + text.rstrip().count("\n") + 1)
            shift = line - start
            if "__global__" in text and not own:
                own = TypedString(lines, shift, "")
            else:
                others.setdefault(lines, TypedString(lines, shift, name or "another string"))
    owns = (own,) if own else _filled_in(source, cells)
    return (*owns, *others.values()) if owns else ()


def _filled_in(source: str, cells: tuple[str, ...]) -> tuple[TypedString, ...]:
    """Find the newest kernel string in `cells` that became `source` by an f-string or `replace`.

    Return its runs of lines, each with the shift to the cell's line numbers.
    """
    for cell in cells:
        for _, text, line in _strings(cell):
            if runs := _runs(text, source):
                return tuple(TypedString(lines, line - 1 + shift, "") for lines, shift in runs)
    return ()


def _runs(text: str, source: str) -> list[tuple[range, int]]:
    """Match the lines of a kernel string `text` to those of `source`, and return each (line range, shift to `text`).

    Empty unless `text` has a kernel of the same name, and most of its lines are in `source`.
    """
    if not set(_KERNEL.findall(text)) & set(_KERNEL.findall(source)):
        return []
    typed, joined = (re.sub(r"([{}%\\])\1+", r"\1", each).split("\n") for each in (text, source))
    steps = difflib.SequenceMatcher(None, typed, joined, autojunk=False).get_opcodes()
    if sum(end - start for kind, start, end, _, _ in steps if kind == "equal") < LEAST_LIKENESS * len(typed):
        return []
    runs = []
    for _, start, end, first, last in steps:
        if start == 0 and not typed[0]:  # the rest of the line with the opening quotes, which another string may share
            start, first = 1, last - (end - 1)
        runs.append((range(first + 1, min(last, first + end - start) + 1), start - first))
    return runs


@lru_cache(maxsize=4096)
def _strings(cell: str) -> list[tuple[str, str, int]]:
    """Return each string of several lines in a cell: the name that it is given or "", its text, and its first line."""
    return [
        (
            found[1],
            found[5] if "r" in found[2].lower() else found[5].replace("\\\\", "\\"),
            cell.count("\n", 0, found.start(5)) + 1,
        )
        for found in _LITERAL.finditer(cell)
        if "\n" in found[5].strip()
    ]
