"""What each cell of a lesson is for, by nbgrader's metadata and our tags.

These are asked of every cell many times, so they look up keys: a NotebookNode's attributes are ten times as slow.
"""

from nbformat import NotebookNode

ADDED, EDITED, ANSWERED = "added", "edited", "answered"
"""The tags of a cell of the student's own, of their version of one of the lesson's, and of an answer they worked on."""


def _grading(cell: NotebookNode, key: str) -> bool:
    """Return one of nbgrader's flags in a cell's metadata."""
    return bool(cell["metadata"].get("nbgrader", {}).get(key))


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Return True if the cell has this tag."""
    return tag in cell["metadata"].get("tags", ())


def name_of(cell: NotebookNode) -> str:
    """Return the cell's grade id, or else its id."""
    return cell["metadata"].get("nbgrader", {}).get("grade_id") or cell["id"]


def answer_of(name: str) -> str:
    """Return the answer's name for a cell's name: `walk` for `walk`, `walk-check` and `walk-points`."""
    return name.removesuffix("-check").removesuffix("-points")


def is_answer(cell: NotebookNode) -> bool:
    """Return True for a cell that the student fills in, with code or words."""
    return _grading(cell, "solution")


def has_points(cell: NotebookNode) -> bool:
    """Return True for a test, a written answer or one of nbgrader's task cells."""
    return _grading(cell, "grade") or _grading(cell, "task")


def is_locked(cell: NotebookNode) -> bool:
    """Return True for a cell that is put back as released before grading."""
    return not is_answer(cell) and (_grading(cell, "grade") or _grading(cell, "locked"))


def is_code_answer(cell: NotebookNode) -> bool:
    """Return True for a code cell that the student fills in."""
    return is_answer(cell) and cell["cell_type"] == "code"


def is_task_code(cell: NotebookNode) -> bool:
    """Return True for the cell in which a student names their task. It is kept like an answer, but has no test."""
    return has_tag(cell, "task-code")


def is_test(cell: NotebookNode) -> bool:
    """Return True for a code cell that gives points."""
    return _grading(cell, "grade") and not is_answer(cell) and cell["cell_type"] == "code"


def is_setup(cell: NotebookNode) -> bool:
    """Return True for a cell that always runs before the answers."""
    return has_tag(cell, "setup")


def is_added(cell: NotebookNode) -> bool:
    """Return True for a cell of a rebuilt notebook that the student added."""
    return has_tag(cell, ADDED)


def is_students(cell: NotebookNode) -> bool:
    """Return True for a cell of a rebuilt notebook that the student added or edited, other than an answer."""
    return is_added(cell) or has_tag(cell, EDITED)
