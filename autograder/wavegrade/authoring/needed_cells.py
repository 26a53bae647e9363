"""Choose the cells of a source notebook that its answer keys rest on. Others take time, or fail on purpose."""

import ast
from collections.abc import Sequence

from nbformat import NotebookNode

from wavecheck.grading.roles import is_code_answer, is_setup, is_test, name_of
from wavecheck.grading.schedule import names_in
from wavegrade.course.declarations import is_declaration, syntax_of
from wavegrade.errors import Refusal


def needed_cells(book: NotebookNode) -> list[NotebookNode]:
    """Return the setup, answers and declarations, and each cell among them that changes a name which those use.

    A cell that changes one only through a function, as `fill(table)` does, is not found.
    """
    code = [cell for cell in book.cells if cell.cell_type == "code" and not is_test(cell)]
    needed = {cell.id for cell in code if is_setup(cell) or is_code_answer(cell) or is_declaration(cell)}
    while code and code[-1].id not in needed:
        code.pop()
    return _with_dependencies(code, needed, set())


def cells_behind(book: NotebookNode, answer: str, declarations: Sequence[str]) -> list[NotebookNode]:
    """Return the needed cells that can affect one exercise, given the ids of the cells that declare it."""
    code = needed_cells(book)
    code = code[: [cell.id for cell in code].index(declarations[-1]) + 1]
    others = {cell.id for cell in code if is_declaration(cell) or (is_code_answer(cell) and name_of(cell) != answer)}
    # Most declarations use the same few names, each for its own things.
    own = {name for cell in code if cell.id in declarations for name in _defined_afresh(cell)}
    return _with_dependencies(code, {cell.id for cell in code} - (others - set(declarations)), own)


def _with_dependencies(code: list[NotebookNode], chosen: set[str], ignored: set[str]) -> list[NotebookNode]:
    """Return the `chosen` cells of `code`, and each that changes a name which they use, but for `ignored` names."""
    modules = {name for cell in code for name in _imported(cell)}
    changes = {cell.id: names_in(cell.source).binds | (_changed_in_place(cell) - modules) for cell in code}
    while True:
        used = {name for cell in code if cell.id in chosen for name in names_in(cell.source).reads} - ignored
        more = {cell.id for cell in code if changes[cell.id] & used} - chosen
        if not more:
            return [cell for cell in code if cell.id in chosen]
        chosen = chosen | more


def _defined_afresh(cell: NotebookNode) -> set[str]:
    """Return the names that a cell imports, defines as functions or gives to an Exercise, whatever they were before."""
    names = _imported(cell)
    for node in syntax_of(cell).body:
        match node:
            case ast.FunctionDef(name) | ast.Assign([ast.Name(name)], ast.Call(ast.Name("Exercise"))):
                names.add(name)
    return names


def _imported(cell: NotebookNode) -> set[str]:
    """Return the names that a cell imports."""
    return {(node.asname or node.name).partition(".")[0] for node in _nodes(cell) if isinstance(node, ast.alias)}


def _changed_in_place(cell: NotebookNode) -> set[str]:
    """Return the names that a cell changes in place, as `table[0] = 1` and `table.append(1)` do."""
    names = set()
    for node in _nodes(cell):
        match node:
            case (
                ast.Subscript(owner, ctx=ast.Store())
                | ast.Attribute(owner, ctx=ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(owner)))
            ):
                while isinstance(owner, ast.Subscript | ast.Attribute):
                    owner = owner.value
                if isinstance(owner, ast.Name):
                    names.add(owner.id)
    return names


def _nodes(cell: NotebookNode) -> list[ast.AST]:
    """Return all the nodes of a cell's syntax tree, or none if it is not Python."""
    try:
        return list(ast.walk(syntax_of(cell)))
    except Refusal:  # A demonstration may show a syntax error.
        return []
