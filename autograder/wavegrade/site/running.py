"""Run a lesson to draw its figures. The solutions run, and the starters are what is checked and shown."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import is_solution

from wavegrade.authoring.mutants import mutants
from wavegrade.authoring.starters import to_solution
from wavegrade.errors import Refusal
from wavegrade.site import views
from wavegrade.site.notebook import Notebook

_SECONDS_A_CELL = 600
_SAMPLE_SWAPS = {"-": ["+"], "max": ["min"]}
Outputs = dict[str, list[NotebookNode]]


@dataclass(frozen=True)
class Run:
    solved: Outputs
    """By cell id, what each cell shows once the answers are right. An answer's own cell is not among them."""
    started: Outputs
    """By the id of each check's cell, what it says of the untouched starter."""
    slipped: Outputs
    """By the id of the first check's cell, what it says of each of a few slips in the solution, in turn."""


def run(notebook: Notebook) -> Run:
    sources = {cell.id: cell.source for cell in notebook.source.cells if is_solution(cell)}
    solutions = {name: to_solution(source) for name, source in sources.items()}
    code = {cell.id: cell for cell in notebook.released.cells if cell.cell_type == "code"}
    cells = [new_code_cell(f"%load_ext {views.__name__}")]
    solved: dict[str, list[NotebookNode]] = {}
    started: dict[str, list[NotebookNode]] = {}
    slips: dict[str, list[NotebookNode]] = {}
    for name, cell in code.items():
        if name in solutions and (check := code.get(f"{name}-check")):
            tries = [(started, cell.source)]
            if not slips:
                tries += [(slips, text) for text in _sample_mutants(sources[name])]
            for kept, text in tries:
                cells += [_may_fail(text), _may_fail(check.source)]
                kept.setdefault(check.id, []).append(cells[-1])
        tags = cell.metadata.get("tags", [])
        cells.append(
            new_code_cell(solutions.get(name) or _in_no_term(cell.source), metadata={"tags": tags, "name": name})
        )
        if name not in solutions:
            solved[name] = [cells[-1]]
    if code:
        _execute(notebook, cells)
    return Run(_outputs(solved), _outputs(started), _outputs(slips))


def _sample_mutants(source: str) -> list[str]:
    """Return a kernel's solution with each of _SAMPLE_SWAPS made once, so that a report has a mistake to name."""
    if "__global__" not in source:
        return []
    samples = []
    for token, others in _SAMPLE_SWAPS.items():
        swapped = [
            each for each in mutants(source, {token: others}) if each.cell.count(others[0]) > source.count(others[0])
        ]
        samples += [to_solution(each.cell) for each in swapped[-1:]]
    return samples


def _in_no_term(source: str) -> str:
    """The task code among the solutions is of no term."""
    return re.sub(r'(?<=\(task_code, term=")[^"]*', "", source)


def _outputs(cells: dict[str, list[NotebookNode]]) -> Outputs:
    return {name: [output for cell in each for output in cell.outputs] for name, each in cells.items()}


def _may_fail(source: str) -> NotebookNode:
    return new_code_cell(source, metadata={"tags": ["raises-exception"]})


def _execute(notebook: Notebook, cells: list[NotebookNode]) -> None:
    # With no folders to search, "python3" is this Python, whatever kernels the user has registered.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    begun: list[str] = []
    client = NotebookClient(
        new_notebook(cells=cells),
        km=kernel,
        timeout=_SECONDS_A_CELL,
        coalesce_streams=True,
        store_widget_state=False,
        extra_arguments=["--log-level=ERROR"],
        on_cell_start=lambda cell, **_: begun.append(cell.metadata.get("name", "")),
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(notebook.path.parent, Path(scratch, "lesson"))
        try:
            client.execute(cwd=str(folder), cleanup_kc=True)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            cause = f"{error.ename}: {error.evalue}" if isinstance(error, CellExecutionError) else str(error)
            raise Refusal(
                f"The figures of {notebook.key} cannot be drawn, since its cell {begun[-1]!r} fails with the "
                f"solutions filled in. Mend the notebook in source/.\n{cause}"
            ) from error
