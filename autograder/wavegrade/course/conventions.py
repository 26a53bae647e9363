"""The tags that our lessons use, and the preprocessors that nbgrader runs on one."""

import re

from nbformat import NotebookNode

RUBRIC = "rubric"
"""The tag of a cell that feedback must leave out."""
NEEDS_PLUGINS = "needs-plugins"
"""The tag of the cell that makes nbgrader refuse a lesson without our plug-ins, and show the lines to add."""

CUDA_STARTER = re.compile(r"^\s*//\| ", re.MULTILINE)


def _steps(names: str) -> list[str]:
    """Return the dotted names of preprocessors. A bare name is one of nbgrader's."""
    return [name if "." in name else f"nbgrader.preprocessors.{name}" for name in names.split()]


GENERATE = _steps(
    "wavegrade.plugins.MakeChecks IncludeHeaderFooter LockCells wavegrade.plugins.SetPoints wavegrade.plugins.SetTerm "
    "wavegrade.plugins.ClearToStarters ClearOutput CheckCellMetadata ComputeChecksums SaveCells ClearHiddenTests "
    "ClearMarkScheme ComputeChecksums wavegrade.plugins.WriteHandout"
)
SANITIZE = _steps("wavegrade.plugins.Rebuild OverwriteCells CheckCellMetadata")
AUTOGRADE = _steps("wavegrade.plugins.ContainedExecute SaveAutoGrades AssignLatePenalties")
FEEDBACK = _steps("GetGrades ClearHiddenTests nbconvert.preprocessors.CSSHTMLHeaderPreprocessor")


def has_starter_lines(cell: NotebookNode) -> bool:
    """Return True if a code cell has a CUDA starter, in lines that begin with `//|`."""
    return cell.cell_type == "code" and CUDA_STARTER.search(cell.source) is not None
