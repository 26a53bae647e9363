"""What makes an assignment one of this course's, and the preprocessors that nbgrader runs on one."""

import functools
import re
from pathlib import Path

from nbformat import NotebookNode

from wavecheck.grading.cells import read_notebook

RUBRIC = "rubric"
"""The tag of a cell that feedback must leave out."""
NEEDS_PLUGINS = "needs-plugins"
"""The tag of the cell that makes nbgrader refuse a lesson without our plug-ins, and show the lines to add."""

CHECKS = re.compile(r"^\s*(from|import) (wavecheck|wavegrade\.exercise)\b", re.MULTILINE)
CUDA_STARTER = re.compile(r"^\s*//\| ", re.MULTILINE)


def _steps(names: str) -> list[str]:
    return [name if "." in name else f"nbgrader.preprocessors.{name}" for name in names.split()]


GENERATE = _steps(
    "wavegrade.plugins.MakeChecks IncludeHeaderFooter LockCells wavegrade.plugins.SetPoints wavegrade.plugins.SetTerm "
    "wavegrade.plugins.ClearToStarters ClearOutput CheckCellMetadata ComputeChecksums SaveCells ClearHiddenTests "
    "ClearMarkScheme ComputeChecksums wavegrade.plugins.WriteHandout"
)
SANITIZE = _steps("wavegrade.plugins.Rebuild OverwriteCells CheckCellMetadata")
AUTOGRADE = _steps("wavegrade.plugins.ContainedExecute SaveAutoGrades AssignLatePenalties")
FEEDBACK = _steps("GetGrades ClearHiddenTests nbconvert.preprocessors.CSSHTMLHeaderPreprocessor")


def notebooks_in(folder: Path) -> list[Path]:
    """As nbgrader finds them. A hidden one is an editor's lock or backup."""
    return sorted(path for path in folder.glob("[!.]*.ipynb") if path.is_file())


def is_ours(assignment: Path) -> bool:
    """One of its notebooks imports the checks, or has an answer with the cells that ours have: X, X-check, X-points."""
    return any(_is_our_lesson(path.read_bytes()) for path in notebooks_in(assignment))


@functools.lru_cache(maxsize=64)
def _is_our_lesson(data: bytes) -> bool:
    """Each of nbgrader's steps asks again, for each notebook."""
    cells = read_notebook(data).cells
    names = {name for cell in cells for name in cell.names}
    return any(cell.kind == "code" and CHECKS.search(cell.source) for cell in cells) or (
        "setup" in names and any({f"{name}-check", f"{name}-points"} <= names for name in names)
    )


def has_starter_lines(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and CUDA_STARTER.search(cell.source) is not None
