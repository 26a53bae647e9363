"""Say what kind of lesson a source notebook is. Its author states that by what it imports."""

import ast
import contextlib
import enum
import functools
from pathlib import Path

from wavecheck.grading.cells import read_notebook
from wavecheck.grading.syntax import UNPARSABLE, parse_python


class Kind(enum.Enum):
    """What a notebook says of itself."""

    DECLARED = "imports wavegrade.exercise"
    MODELLED = "imports wavecheck.hidden"
    CHECKED = "imports some other part of wavecheck, or has cells named setup, X, X-check and X-points"
    PROGRAMS = "imports wavefront, and has a %%cuda cell"
    PLAIN = "has none of those"


def notebooks_in(folder: Path) -> list[Path]:
    """Return a folder's notebooks, as nbgrader finds them. A hidden one is an editor's lock or backup."""
    return sorted(path for path in folder.glob("[!.]*.ipynb") if path.is_file())


def is_ours(assignment: Path) -> bool:
    """Return True if the plug-ins should handle this assignment, and False if nbgrader should treat it as any other."""
    return any(kind_of(path.read_bytes()) is not Kind.PLAIN for path in notebooks_in(assignment))


def is_declared(path: Path) -> bool:
    """Return True if this notebook's cells get their nbgrader metadata from us.

    That holds if it declares an exercise, or if it is not modelled and a notebook beside it declares one.
    """
    kind = kind_of(path.read_bytes())
    if kind in (Kind.DECLARED, Kind.MODELLED):
        return kind is Kind.DECLARED
    return any(kind_of(other.read_bytes()) is Kind.DECLARED for other in notebooks_in(path.parent))


@functools.lru_cache(maxsize=64)  # Each of nbgrader's steps asks again, for each notebook.
def kind_of(notebook: bytes) -> Kind:
    """Return which `Kind` of lesson a notebook's content is, going by its imports and its cells' names."""
    cells = read_notebook(notebook).cells
    imported = {name for cell in cells if cell.kind == "code" for name in _imported_names(cell.source)}
    for kind, module in _MODULES.items():
        if any(f"{name}.".startswith(f"{module}.") for name in imported):
            return kind
    if "wavefront" in imported and any(cell.source.startswith("%%cuda") for cell in cells):
        return Kind.PROGRAMS
    names = {name for cell in cells for name in cell.names}
    has_our_cells = "setup" in names and any({f"{name}-check", f"{name}-points"} <= names for name in names)
    return Kind.CHECKED if has_our_cells else Kind.PLAIN


_MODULES = {Kind.DECLARED: "wavegrade.exercise", Kind.MODELLED: "wavecheck.hidden", Kind.CHECKED: "wavecheck"}


def _imported_names(source: str) -> list[str]:
    """Return the full dotted name of each thing that a cell imports."""
    names = []
    for node in _syntax_nodes(source) if "import" in source else []:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def _syntax_nodes(source: str) -> list[ast.AST]:
    """Parse a cell, or each of its lines if it has a magic or a syntax error, which must not change its kind."""
    with contextlib.suppress(*UNPARSABLE):
        return list(ast.walk(parse_python(source)))
    nodes: list[ast.AST] = []
    for line in source.splitlines():
        # `from module import (` goes on in later lines, and the module's name is enough.
        statement = line.strip().partition("(")[0].rstrip(" \\")
        with contextlib.suppress(*UNPARSABLE):
            nodes += parse_python(f"{statement} *" if statement.endswith(" import") else statement).body
    return nodes
