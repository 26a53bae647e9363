"""Replace each declaration in a source notebook with a check cell and a hidden test, which hold its keys."""

import hashlib
import json
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from rawsim.frontend import other_compiler
from wavecheck.engine.recorded import storage
from wavecheck.grading import handout
from wavecheck.grading.roles import is_code_answer, name_of
from wavecheck.hidden import PUBLIC_SEED
from wavefront.errors import SetupError
from wavegrade.authoring.needed_cells import needed_cells
from wavegrade.authoring.remarks import Examined
from wavegrade.authoring.starters import to_starter
from wavegrade.course.declarations import declared_in, is_declaration, set_nbgrader_metadata
from wavegrade.errors import Refusal

CHECK = """\
from wavecheck.exercises import check_exercise

check_exercise("{name}", {name}, {file})"""
TEST = """\
# {name} is worth {points:g} point{s}. Grading runs the same checks, on other inputs too.
### BEGIN HIDDEN TESTS
from wavecheck.exercises import award_exercise

award_exercise({name}, points={points:.12g}, key="{key}")
### END HIDDEN TESTS"""


def examine_notebook(
    book: NotebookNode,
    folder: Path,
    seed: str | None,
    thorough: bool = False,
    skip: Collection[str] = (),
    for_students: bool = False,
) -> dict[str, Examined]:
    """Run the solutions of the marked notebook `book`, and return each exercise's keys and remarks by name.

    If `thorough`, also try mutants, and the other compiler if it is installed. The exercises in `skip` are left out.
    Keys `for_students` also hold what only explains a failure.
    """
    ends = {name: cells[-1] for name, cells in declaration_cells(book).items()}
    if not ends.keys() - set(skip):
        return {}
    numbers = {cell.id: number for number, cell in enumerate(book.cells, 1)}
    answers = {name_of(cell): cell.source for cell in book.cells if is_code_answer(cell)}
    for name in ends:
        try:
            to_starter(answers[name])
        except ValueError as error:
            raise Refusal(f"In the cell of {name}, {error}.") from None
    steps: list[dict[str, Any]] = [
        {
            "number": numbers[cell.id],
            "source": cell.source,
            "declares": declared_in(cell),
            "completes": [name for name, end in ends.items() if end == cell.id and name not in skip],
        }
        for cell in needed_cells(book)
    ]
    job = {
        "steps": steps,
        "answers": {name: answers[name] for name in ends},
        "seed": seed or PUBLIC_SEED,
        "skip": [*skip],
        "for_students": for_students,
    }
    from wavegrade.authoring import worker  # It takes a while to import, and most commands make no key.

    examined = worker.examine_in_subprocess(job | {"mutants": thorough, "keys": {}}, folder)
    keys = {name: each.whole_key for name, each in examined.items() if each.whole_key}
    if thorough and keys and (compiler := other_compiler()):
        for step in steps:
            step["completes"] = [name for name in step["completes"] if name in keys]
        for name, again in worker.examine_in_subprocess(job | {"keys": keys}, folder, compiler).items():
            if name in keys:
                _add_new_remarks(examined[name], again)
    return examined


def _add_new_remarks(examined: Examined, again: Examined) -> None:
    """Add the remarks under the other compiler that say something new. None of them stops a release."""
    known = [text for _, text in examined.remarks]
    for kind, text in again.remarks:
        if not any(text.endswith(each) for each in known):
            examined.remarks.append(("note" if kind == "problem" else kind, text))


def empty_keys(book: NotebookNode) -> dict[str, Examined]:
    """Return a blank entry for each exercise, which is enough to give a lesson its cells with nothing run."""
    return {name: Examined() for name in declaration_cells(book)}


def source_digest(cells: Sequence[NotebookNode], folder: Path) -> str:
    """Return a digest of the cells and files that keys are made from. Unlike keys, it is the same on any machine."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".ipynb", ".pyc"))
    names = sorted(path.relative_to(folder).as_posix() for path in paths)
    digest = hashlib.sha256(json.dumps([handout.FORMAT, *(cell.source for cell in cells)]).encode())
    for name in (name for name in names if "/." not in f"/{name}"):
        digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def released_keys(path: Path, made_from: str) -> dict[str, Examined] | None:
    """Return the visible keys in an earlier release's `.checks` file, or None unless its source had that digest."""
    try:
        given = handout.read(path)
    except SetupError:
        return None
    if given.made_from != made_from:
        return None
    return {name: Examined(storage.loads(key).points, key) for name, key in given.keys.items()}


def declaration_cells(book: NotebookNode) -> dict[str, list[str]]:
    """Return the ids of the cells of each exercise's declaration, which may go on until the next answer."""
    cells: dict[str, list[str]] = {}
    open_: list[str] = []
    for number, cell in enumerate(book.cells, 1):
        if is_code_answer(cell):
            open_ = []
        elif is_declaration(cell):
            open_ = declared_in(cell) or open_
            if not open_ and re.search(r"\.(require|budget|mistake|accept|reject)\(", cell.source):
                raise Refusal(f"Cell {number} adds to an exercise from further up. Move it below that Exercise(...).")
            for name in open_:
                cells.setdefault(name, []).append(cell.id)
    return cells


def with_checks(book: NotebookNode, examined: Mapping[str, Examined], file: str) -> list[NotebookNode]:
    """Return a marked notebook's cells, with a check and a test in place of each declaration. Raise on a problem."""
    problems = []
    for name, each in examined.items():
        problems += [textwrap.indent(f"{name}: {text}", "  ") for kind, text in each.remarks if kind == "problem"]
    if problems:
        raise Refusal("\n".join(["Fix this first:", *problems]))
    cells = []
    for cell in book.cells:
        if not is_declaration(cell):
            cells.append(cell)
        for name in declared_in(cell):
            points = examined[name].points
            check = CHECK.format(name=name, file=json.dumps(file, ensure_ascii=False))
            test = TEST.format(name=name, points=points, s="" if points == 1 else "s", key=examined[name].whole_key)
            cells.append(set_nbgrader_metadata(new_code_cell(check), f"{name}-check", locked=True))
            cells.append(
                set_nbgrader_metadata(new_code_cell(test), f"{name}-points", locked=True, grade=True, points=points)
            )
    return cells


def without_key(test: str) -> str:
    """Return a test cell's source with its key cut out. A copy for each student would be most of what is stored."""
    return re.sub(r'(?m)^(award_exercise\(.*?, key=")[^"]*', r"\1…", test)
