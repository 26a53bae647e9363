"""Run a lesson to draw its figures. The solutions run, and the starters are what is checked and shown."""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import is_solution

from wavecheck.grading import handout
from wavegrade.authoring.mutants import mutants
from wavegrade.authoring.starters import to_solution
from wavegrade.cache import Cache
from wavegrade.course.lessons import data_files
from wavegrade.errors import Refusal
from wavegrade.site import views
from wavegrade.site.notebook import Notebook

_SECONDS_A_CELL = 600
_SAMPLE_SWAPS = {"-": ["+"], "max": ["min"], "==": ["!="]}
Outputs = dict[str, list[NotebookNode]]


@dataclass(frozen=True)
class Run:
    """The outputs of one run of a lesson."""

    solved: Outputs
    """By cell id, what each cell shows once the answers are right. An answer's own cell is not among them."""
    starter: Outputs
    """By the id of each check's cell, what it says of the untouched starter."""
    mutated: Outputs
    """By the id of the first check's cell, what it says of each of a few mistakes in the solution, in turn."""


def run(notebook: Notebook, cache: Cache) -> Run:
    """Return the outputs of a lesson's cells. They come from the cache, unless its code or its data has changed."""
    cells = _cells_to_run(notebook)
    data = {
        name: content for name, content in data_files(notebook.path.parent).items() if not name.endswith(handout.SUFFIX)
    }
    keys = handout.read(notebook.checks).keys if notebook.checks.exists() else None
    inputs = [[(cell.source, cell.metadata) for cell in cells], data, keys]
    stored = cache.get(f"{notebook.key}.outputs", inputs, lambda: json.dumps(_execute(notebook, cells)).encode())
    result = Run({}, {}, {})
    for cell, outputs in zip(cells, json.loads(stored), strict=True):
        if part := cell.metadata.get("part"):
            vars(result)[part].setdefault(cell.metadata.name, []).extend(from_dict(outputs))
    result.solved.update({cell.id: cell.outputs for cell in notebook.source.cells if _is_program(cell)})
    return result


def _is_program(cell: NotebookNode) -> bool:
    """Return True for a %%cuda cell. The site shows its stored output, so that building needs no C++ compiler."""
    return bool(cell.cell_type == "code" and cell.source.startswith("%%cuda"))


def _cells_to_run(notebook: Notebook) -> list[NotebookNode]:
    """Return the lesson's code with its solutions, and before each solution the starter and its check.

    A cell whose outputs are shown has, in its metadata, the `part` of a Run that they go in.
    """
    sources = {cell.id: cell.source for cell in notebook.source.cells if is_solution(cell)}
    code = {cell.id: cell for cell in notebook.released.cells if cell.cell_type == "code" and not _is_program(cell)}
    cells = [new_code_cell(f"%load_ext {views.__name__}")] if code else []
    has_mutants = False
    for name, cell in code.items():
        metadata = {"tags": cell.metadata.get("tags", []), "name": name}
        if name not in sources:
            cells.append(new_code_cell(_without_term_label(cell.source), metadata=metadata | {"part": "solved"}))
            continue
        if check := code.get(f"{name}-check"):
            cells += _checked(cell.source, check, "starter")
            for mutant in [] if has_mutants else _sample_mutants(sources[name]):
                cells += _checked(mutant, check, "mutated")
                has_mutants = True
        cells.append(new_code_cell(to_solution(sources[name]), metadata=metadata))
    return cells


def _checked(answer: str, check: NotebookNode, part: str) -> list[NotebookNode]:
    """Return the cells that run a wrong answer and its check, either of which may fail."""
    may_fail = {"tags": ["raises-exception"]}
    return [
        new_code_cell(answer, metadata=may_fail),
        new_code_cell(check.source, metadata=may_fail | {"name": check.id, "part": part}),
    ]


def _sample_mutants(source: str) -> list[str]:
    """Return buggy versions of a kernel's solution, one for each of _SAMPLE_SWAPS, to make sample reports from."""
    if "__global__" not in source:
        return []
    samples = []
    for token, others in _SAMPLE_SWAPS.items():
        swapped = [
            each for each in mutants(source, {token: others}) if each.cell.count(others[0]) > source.count(others[0])
        ]
        samples += [to_solution(each.cell) for each in swapped[-1:]]
    return samples


def _without_term_label(source: str) -> str:
    """Return a cell's source with the `term="..."` that follows `task_code` emptied, so that any task code is accepted.

    The solution's own task code does not belong to the course's term.
    """
    return re.sub(r'(?<=\(task_code, term=")[^"]*', "", source)


def _execute(notebook: Notebook, cells: list[NotebookNode]) -> list[list[NotebookNode]]:
    """Run the cells in a copy of the lesson's folder, and return the outputs of each."""
    if not cells:
        return []
    # With no folders to search, "python3" is this Python, whatever kernels the user has registered.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    begun: list[str] = []
    client = NotebookClient(
        new_notebook(cells=cells),
        km=kernel,
        timeout=_SECONDS_A_CELL,
        coalesce_streams=True,
        store_widget_state=False,
        record_timing=False,  # it would change the metadata, which the cache goes by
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
                f"solutions filled in. Fix the notebook in source/.\n{cause}"
            ) from error
    return [cell.outputs for cell in client.nb.cells]
