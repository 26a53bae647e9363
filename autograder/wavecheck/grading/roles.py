"""What each cell of a lesson is for, by nbgrader's metadata and our tags."""

from nbformat import NotebookNode

ADDED, EDITED, ANSWERED = "added", "edited", "answered"
"""The tags of a cell of the student's own, of their version of one of the lesson's, and of an answer they worked on."""


def _grading(cell: NotebookNode, key: str) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get(key))


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def name_of(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id") or cell.id


def answer_of(name: str) -> str:
    """`walk`, for the cells `walk`, `walk-check` and `walk-points`."""
    return name.removesuffix("-check").removesuffix("-points")


def is_answer(cell: NotebookNode) -> bool:
    return _grading(cell, "solution")


def is_locked(cell: NotebookNode) -> bool:
    return not is_answer(cell) and (_grading(cell, "grade") or _grading(cell, "locked"))


def is_code_answer(cell: NotebookNode) -> bool:
    return is_answer(cell) and cell.cell_type == "code"


def is_task_code(cell: NotebookNode) -> bool:
    """The cell in which a student names their own task. It is kept like an answer, but has no test and no points."""
    return has_tag(cell, "task-code")


def is_test(cell: NotebookNode) -> bool:
    return _grading(cell, "grade") and not is_answer(cell) and cell.cell_type == "code"


def is_setup(cell: NotebookNode) -> bool:
    return has_tag(cell, "setup")


def is_added(cell: NotebookNode) -> bool:
    return has_tag(cell, ADDED)


def is_students(cell: NotebookNode) -> bool:
    return is_added(cell) or has_tag(cell, EDITED)
