"""Choose which cells of a rebuilt notebook run when it is graded, and in what order."""

import ast
import functools
import re
import symtable
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nbformat import NotebookNode

from wavecheck.grading.cells import SavedCell
from wavecheck.grading.rebuild import is_unchanged, restates_an_answer
from wavecheck.grading.roles import answer_of, is_added, is_code_answer, is_locked, is_setup, is_test, name_of
from wavecheck.grading.syntax import LONGEST_CELL, UNPARSABLE, parse_python

DRAWS = re.compile(r"wf\.(figures\.\w+|plot_\w+|animate\w*|show_threads|debug|examine)")
LONGEST_CHAIN = 100


class Names(NamedTuple):
    """The global names that a cell defines, and those that it uses."""

    binds: frozenset[str]
    reads: frozenset[str]


def minimal_order(book: NotebookNode) -> list[NotebookNode]:
    """Return the setup, answers, student's own cells and tests, each after the cells whose names it needs.

    The lesson's figures and demonstrations are left out, edited or not, unless an answer uses one of their names.
    """
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    names = [names_in(cell.source) for cell in code]
    # The first pass finds which of the student's cells the answers rest on, so that the second can meet their needs.
    _, needed = _order_with_dependencies(
        code, names, {index for index, cell in enumerate(code) if is_code_answer(cell) or is_test(cell)}
    )
    order, _ = _order_with_dependencies(code, names, needed)
    return [code[index] for index in order]


def run_all_order(book: NotebookNode, saved: Sequence[SavedCell], tests: Sequence[NotebookNode]) -> list[NotebookNode]:
    """Return the student's code cells as Run All would run them, with each of `tests` where its check stands."""
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    known = {key: cell for cell in code for key in (cell.source.strip(), name_of(cell))}
    waiting = {answer_of(name_of(test)): test for test in tests}
    order = []
    for cell in saved:
        if cell.kind != "code" or not waiting or restates_an_answer(cell, book):
            continue
        ours = next((known[key] for key in (*cell.names, cell.source.strip()) if key in known), None)
        if ours is None or not is_locked(ours):
            is_answer = ours is not None and is_code_answer(ours) and ours.source == cell.source
            order.append(
                ours if ours and is_answer else _plain_cell(replace(cell, source=_without_figures(cell.source)))
            )
            continue
        edit = [] if is_unchanged(cell, ours) else [_plain_cell(cell)]
        if not (is_test(ours) or name_of(ours).endswith("-check")):
            order += [ours, *edit]  # In the minimal order ours has the last word. Here theirs has, as it had for them.
            continue
        order += edit
        if test := waiting.pop(answer_of(name_of(ours)), None):
            order.append(test)
    return [*(cell for cell in code if is_setup(cell) and cell not in order), *order, *waiting.values()]


@functools.lru_cache(maxsize=256)
def _without_figures(source: str) -> str:
    """Return the source without the statements that show one of our figures. They change nothing, and are slow.

    An argument that calls or assigns something may change something, so it stays as a statement of its own.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse_python(source[:LONGEST_CELL])
    except UNPARSABLE:
        return source
    kept = [node for statement in tree.body for node in _without_drawing(statement)]
    return source if kept == tree.body or len(source) > LONGEST_CELL else "\n".join(map(ast.unparse, kept))


def _without_drawing(statement: ast.stmt) -> list[ast.stmt]:
    """Return the statement itself or, if it calls one of our figures, those arguments that call or assign something."""
    match statement:
        case ast.Expr(ast.Call(function, arguments, keywords)) if DRAWS.fullmatch(ast.unparse(function)):
            return [
                ast.Expr(ast.List([argument]) if isinstance(argument, ast.Starred) else argument)
                for argument in [*arguments, *(keyword.value for keyword in keywords)]
                if any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(argument))
            ]
    return [statement]


def _plain_cell(cell: SavedCell) -> NotebookNode:
    """Return a student's cell as a code cell with no name and no role."""
    return NotebookNode(id="", cell_type="code", source=cell.source, metadata=NotebookNode())


def _order_with_dependencies(
    code: list[NotebookNode], names: list[Names], wanted: set[int]
) -> tuple[list[int], set[int]]:
    """Return the indexes of the cells to run, in order, and the set of those that are `wanted` or that those need."""
    order: dict[int, None] = {}
    visited: set[int] = set()
    tests = {index for index, cell in enumerate(code) if is_test(cell)}

    def add_with_needs(index: int, depth: int = 0) -> None:
        """Add a cell to the order, after the nearest cells that define the names which it reads."""
        if index in visited:
            return
        visited.add(index)
        nearest = [other for other in [*range(index - 1, -1, -1), *range(index + 1, len(code))] if other not in tests]
        for name in sorted(names[index].reads - names[index].binds):
            source = next((other for other in nearest if name in names[other].binds), None)
            # Lesson cells reuse names. One must not replace what setup or the student has defined already.
            defined = any(name in names[earlier].binds for earlier in order)
            if source is not None and (source in order or not defined) and depth < LONGEST_CHAIN:
                add_with_needs(source, depth + 1)
        order[index] = None

    for index, cell in enumerate(code):
        if is_setup(cell):
            visited.add(index)
            order[index] = None
        elif index in wanted:
            add_with_needs(index)
        elif is_added(cell):
            order[index] = None
    return list(order), visited


def trusted_imports(book: NotebookNode, with_tests: bool = True) -> list[str]:
    """Return the import statements of the instructor's setup cells, and of the tests if `with_tests`."""
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    sources = [cell.source for cell in code if is_setup(cell) or (with_tests and is_test(cell))]
    return [statement for source in sources for statement in _imports(source)]


@functools.lru_cache(maxsize=256)
def _imports(source: str) -> tuple[str, ...]:
    """Return a cell's top-level import statements, and then each attribute of those names that running it looks up.

    A package may import a module only at such a look-up, as for `wf.Scoring`.
    """
    try:
        body = parse_python(_without_magics(source)).body
    except UNPARSABLE:
        return ()
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {each.asname or each.name for node in imports for each in node.names}
    nodes = (node for statement in body if isinstance(statement, ast.Assign | ast.Expr) for node in ast.walk(statement))
    uses = [node for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) in names]
    return tuple(map(ast.unparse, [*imports, *uses]))


@functools.lru_cache(maxsize=256)
def names_in(source: str) -> Names:
    """Return the global names that a cell defines and uses. A cell that is not Python has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(_without_magics(source[:LONGEST_CELL]), "cell", "exec")
        reads = frozenset(_globals_read(table))
    except UNPARSABLE:
        return Names(frozenset(), frozenset())
    binds = (each.get_name() for each in table.get_symbols() if each.is_assigned() or each.is_imported())
    return Names(frozenset(binds), reads)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    """Yield the global names that a scope, or any scope inside it, uses."""
    yield from (each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced())
    for child in table.get_children():
        yield from _globals_read(child)


def _without_magics(source: str) -> str:
    """Return a cell's source without its lines that start with % or !."""
    return "\n".join(line for line in source.split("\n") if not line.startswith(("%", "!")))
