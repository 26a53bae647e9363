"""A student's notebook as a marker and a feedback page show it."""

import re
import textwrap
from dataclasses import dataclass

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from wavecheck.grading.cells import read_notebook
from wavecheck.grading.rebuild import as_typed, rebuild, show_as_typed
from wavecheck.grading.roles import ANSWERED, answer_of, has_tag, is_answer, is_students, name_of
from wavegrade.course.conventions import RUBRIC
from wavegrade.folder import read_json
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import CellScore, Row


@dataclass(frozen=True)
class ShownAnswer:
    """One answer, with all that a page shows about it."""

    name: str
    part: CellScore | None
    question: str
    """In Markdown, for a written answer."""
    typed: str | None
    """None if it was not touched."""
    is_code: bool
    diagnosis: str
    comment: str


def with_model_answers(index: TermIndex, row: Row) -> NotebookNode | None:
    """Return the notebook that was run, with the model answer below each written one, or None if there is none."""
    if not row.counted:
        return None
    folder, hand_in = index.folder, row.counted.hand_in
    stored = read_json(folder.run_path(index.result_of(hand_in), ".ipynb"))
    if stored:
        book = nbformat.from_dict(stored)
    else:  # The grader failed on it, but it can still be read.
        book, _ = rebuild(row.lesson.released, read_notebook(folder.read_stored(hand_in.file)).cells)
    show_as_typed(book)
    names = [name_of(cell) for cell in book.cells]
    for name, model in reversed(row.lesson.model_answers.items()):
        if name in names:
            text = textwrap.indent(f"**Model answer** (students do not see this). {model}", "> ", lambda line: True)
            below = names.index(name) + 1
            book.cells.insert(below, new_markdown_cell(text, id=f"rubric-{below}", metadata={"tags": [RUBRIC]}))
    return book


def answers(row: Row, book: NotebookNode | None) -> list[ShownAnswer]:
    """Return each answer of a row's notebook, and each other cell that has points or a comment."""
    cells = {name_of(cell): cell for cell in (book.cells if book else ()) if is_answer(cell)}
    parts = {answer_of(part.name): part for part in row.parts}
    diagnoses = row.tested.diagnoses
    found = []
    for name in dict.fromkeys([*cells, *parts, *row.marking.comments]):
        cell, part = cells.get(name), parts.get(name)
        typed = as_typed(cell) if cell and has_tag(cell, ANSWERED) else None
        is_code = not cell or cell.cell_type == "code"
        diagnosis = diagnoses.get(part.name, "") if part else ""
        asked = "" if is_code else question(row.lesson.released, name)
        found.append(ShownAnswer(name, part, asked, typed, is_code, diagnosis, row.marking.comments.get(name, "")))
    return found


def own_cells(book: NotebookNode | None) -> list[str]:
    """Return the text of each cell that the student added or changed."""
    return [as_typed(cell) for cell in book.cells if is_students(cell)] if book else []


def question(released: NotebookNode, name: str) -> str:
    """Return the text between the last heading above a written answer and its cell."""
    position = [name_of(cell) for cell in released.cells].index(name)
    above = released.cells[position - 1] if position else None
    return re.split(r"(?m)^#+ .*\n", above.source)[-1].strip() if above and above.cell_type == "markdown" else ""
