"""The notebooks that the site offers: as released, but with each cell that restates a graded answer packed."""

import copy
from dataclasses import replace
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from wavecheck.grading import handout
from wavecheck.grading.roles import is_answer
from wavecheck.packed import pack
from wavegrade.site.notebook import Notebook


def for_download(notebook: Notebook) -> NotebookNode:
    """Return a copy of the released notebook that shows no more of an answer than its page does.

    A starter stays as it is, since students must edit it.
    """
    book = copy.deepcopy(notebook.released)
    for cell, shown in zip(book.cells, notebook.shown, strict=True):
        if shown != cell.source and not is_answer(cell):
            cell.source = pack(cell.source, shown) if cell.cell_type == "code" else shown
    return book


def write_downloads(notebook: Notebook, site: Path) -> None:
    """Write the notebook beside its page, with its .checks file, which holds a copy of the notebook too."""
    path = site / f"{notebook.key}.ipynb"
    text = nbformat.writes(for_download(notebook)) + "\n"
    path.write_text(text, encoding="utf-8")
    if notebook.checks.exists():
        handout.write(path.with_suffix(handout.SUFFIX), replace(handout.read(notebook.checks), notebook=text))
