"""Read a source notebook that declares exercises, and give its cells the ids and metadata that nbgrader needs."""

import ast
import copy
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from wavecheck.grading.roles import has_tag, is_answer, is_setup, name_of
from wavecheck.grading.schedule import names_in
from wavegrade.course.conventions import NEEDS_PLUGINS
from wavegrade.course.kinds import is_declared
from wavegrade.errors import Refusal

DECLARES = re.compile(
    r"^\s*(from|import) wavegrade\b|^[^#\n]*\bExercise\(|^\s*\w+\.(require|budget|mistake|accept|reject)\(\s*[fr]?[\"']"
    r"|^\s*exercise\.\w+\(",
    re.MULTILINE,
)
"""A cell for the author alone. NumPy's own `np.require(array)` does not start with text."""
QUESTION = re.compile(r"BEGIN SOLUTION\W+([A-Za-z][\w-]*)\W+(\d+(?:\.\d+)?) points?\b", re.ASCII)
NAME = re.compile(r"[A-Za-z]\w{0,55}", re.ASCII)
DAMAGED = (ValueError, TypeError, KeyError, AttributeError, nbformat.ValidationError)
NO_NOTEBOOK = "The file is not a whole notebook. Restore it, or move it out of source/."


def is_declaration(cell: NotebookNode) -> bool:
    """Return True for a cell that declares an exercise, which students never get."""
    return cell.cell_type == "code" and DECLARES.search(cell.source) is not None


def read_source(path: Path) -> NotebookNode:
    """Read a source notebook, with nbgrader's metadata added if it is declared."""
    try:
        book = nbformat.read(path, 4)
    except DAMAGED:
        raise Refusal(NO_NOTEBOOK) from None
    return with_nbgrader_metadata(book) if is_declared(path) else book


def require_ids(path: Path) -> None:
    """Raise Refusal unless each cell has an id of its own. nbformat would invent different ones each time."""
    try:
        ids = [cell.get("id") for cell in json.loads(path.read_bytes())["cells"]]
    except DAMAGED:
        raise Refusal(NO_NOTEBOOK) from None
    for number, cell_id in enumerate(ids, 1):
        if not cell_id or cell_id in ids[: number - 1]:
            raise Refusal(f"Its cell {number} has no id of its own. Open the notebook in JupyterLab and save it.")


def declared_in(cell: NotebookNode) -> list[str]:
    """Return the names of the answers whose `Exercise(answer, ...)` is in this cell."""
    names = []
    for node in ast.walk(syntax_of(cell)) if is_declaration(cell) else ():
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Exercise":
            first = [*node.args[:1], *(each.value for each in node.keywords if each.arg == "solution")]
            if not first or not NAME.fullmatch(name := ast.unparse(first[0])):
                raise Refusal("Give Exercise the answer by its plain name, in ASCII, as in Exercise(add, inputs).")
            names.append(name)
    return names


def with_nbgrader_metadata(source: NotebookNode) -> NotebookNode:
    """Return a copy in which each answer, each written question and the first cell of code have nbgrader's metadata."""
    book = copy.deepcopy(source)
    declared = [name for cell in book.cells for name in declared_in(cell)]
    for name in declared:
        _mark_answer(book, name, declared)
    for number, cell in enumerate(book.cells, 1):
        if "BEGIN SOLUTION" in cell.source and not (
            is_answer(cell) or is_declaration(cell) or has_tag(cell, NEEDS_PLUGINS)
        ):
            _mark_question(cell, number)
    code = [cell for cell in book.cells if cell.cell_type == "code" and not is_declaration(cell)]
    if code and not any(map(is_setup, code)) and "nbgrader" not in code[0].metadata:
        code[0].metadata["tags"] = [*code[0].metadata.get("tags", ()), "setup"]
    for cell in code:
        if is_setup(cell) and "nbgrader" not in cell.metadata:
            set_nbgrader_metadata(cell, cell.id, locked=True)
    _require_no_secrets_used(book)
    taken = [name_of(cell) for cell in book.cells] + [
        f"{name}-{end}" for name in declared for end in ("check", "points")
    ]
    for name in {name for name in taken if taken.count(name) > 1}:
        raise Refusal(f"Two cells would be called {name!r}. Give one answer or question another name.")
    return book


def set_nbgrader_metadata(cell: NotebookNode, name: str, **roles: bool | float) -> NotebookNode:
    """Give a cell this name as its id and grade id, and these nbgrader flags and points. Return the cell."""
    plain = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    cell.id = name
    cell.metadata["nbgrader"] = NotebookNode(plain, grade_id=name, schema_version=3, **roles)
    return cell


def _mark_answer(book: NotebookNode, name: str, declared: list[str]) -> None:
    """Find the one cell that defines a declared answer, and make it an answer cell."""
    if declared.count(name) > 1:
        raise Refusal(f"{name} is declared twice. Give it one Exercise, with all of its requirements.")
    solutions = (cell for cell in book.cells if cell.cell_type == "code" and "BEGIN SOLUTION" in cell.source)
    cells = [cell for cell in solutions if not is_declaration(cell) and _defines(cell, name)]
    if len(cells) != 1:
        raise Refusal(
            f"{name} must be defined in one cell that has BEGIN SOLUTION and END SOLUTION lines, and {len(cells)} do. "
            "Keep a kernel's text in the cell of its cp.RawKernel, and its Exercise in another cell."
        )
    if is_answer(cells[0]) and name_of(cells[0]) in declared and name_of(cells[0]) != name:
        raise Refusal(f"{name} and {name_of(cells[0])} are defined in one cell. Give each answer a cell of its own.")
    set_nbgrader_metadata(cells[0], name, solution=True)


def _defines(cell: NotebookNode, name: str) -> bool:
    """Return True if the cell defines `name`. Raise Refusal if it is not Python."""
    syntax_of(cell)  # A cell that is not Python would seem to define nothing.
    return name in names_in(cell.source).binds


def _mark_question(cell: NotebookNode, number: int) -> None:
    """Make a Markdown cell with a model answer a written question, with the name and points that it states."""
    if cell.cell_type != "markdown":
        raise Refusal(
            f"Cell {number} has a solution, but no Exercise(...) names what it defines. Declare one below it."
        )
    if len({name for name, _ in QUESTION.findall(cell.source)}) > 1:
        raise Refusal(f"Cell {number} has two written answers. Give each a cell of its own.")
    if not (found := QUESTION.search(cell.source)):
        raise Refusal(
            f"The written answer in cell {number} needs a name and points: <!-- BEGIN SOLUTION why, 2 points -->"
        )
    set_nbgrader_metadata(cell, found[1], solution=True, grade=True, points=float(found[2]))


def _require_no_secrets_used(book: NotebookNode) -> None:
    """Raise Refusal if a cell that students get uses a name that only a declaration defines."""
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    private = _names_defined(filter(is_declaration, code)) - _names_defined(
        cell for cell in code if not is_declaration(cell)
    )
    for number, cell in enumerate(book.cells, 1):
        for name in sorted(names_in(cell.source).reads & private) if cell in code and not is_declaration(cell) else ():
            raise Refusal(
                f"Cell {number} uses `{name}`, which only a declaration defines, and students get no declarations. "
                "Define it in a cell that does not import wavegrade, or move these lines into the declaration's cell."
            )


def _names_defined(cells: Iterable[NotebookNode]) -> set[str]:
    """Return the global names that these cells define."""
    return {name for cell in cells for name in names_in(cell.source).binds}


def syntax_of(cell: NotebookNode) -> ast.Module:
    """Parse a cell, magics included. Raise Refusal if it is not Python."""
    try:
        return ast.parse(TransformerManager().transform_cell(cell.source))
    except SyntaxError as error:
        raise Refusal(
            f"A cell is not Python: {error.msg}.\n    {error.lineno} | {(error.text or '').strip()}"
        ) from None


def model_answers(source: Path, points: Mapping[str, float]) -> dict[str, str]:
    """Return each written question's model answer and rubric, with the rubric's points scaled to `points`."""
    answers = {}
    for cell in read_source(source).cells:
        if is_answer(cell) and cell.cell_type == "markdown":
            text = re.sub(r".*(BEGIN|END) SOLUTION.*", "", cell.source).strip()
            worth = cell.metadata.nbgrader.get("points")
            answers[name_of(cell)] = _rescaled(text, points[name_of(cell)] / worth) if worth else text
    return answers


def _rescaled(rubric: str, factor: float) -> str:
    """Return a rubric with each "N points:" multiplied by `factor`."""

    def rescale(match: re.Match[str]) -> str:
        """Return one matched "N points:" with N multiplied by `factor`."""
        points = round(float(match[1]) * factor, 2)
        return "1 point:" if points == 1 else f"{points:g} points:"

    return re.sub(r"(\d+(?:\.\d+)?) points?:", rescale, rubric)
