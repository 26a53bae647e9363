"""A lesson's copy for Colab, whose first cell installs the package."""

import copy
from collections.abc import Mapping

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from wavecheck.markdown import relink
from wavegrade.site.notebook import Notebook
from wavegrade.site.repository import Repository


def place(notebook: Notebook) -> str:
    """Return the path in the site of a lesson's copy for Colab."""
    return f"colab/{notebook.key}.ipynb"


def copy_for_colab(
    notebook: Notebook, repository: Repository | None, wavefronts: Repository, by_origin: Mapping[str, Notebook]
) -> NotebookNode:
    """Return a lesson's copy for Colab: it installs from `wavefronts`, and its links point into `repository`."""

    def place_of(path: str) -> str | None:
        """Colab has no folder around a notebook, so a link to another lesson opens that lesson's copy."""
        if not repository:
            return None
        return repository.in_colab(place(by_origin[path])) if path in by_origin else repository.file(path)

    made = with_install(notebook.released, wavefronts)
    for cell in made.cells:
        if cell.cell_type == "markdown" and "nbgrader" not in cell.metadata:
            cell.source = relink(cell.source, notebook.origin, place_of)
    return made


def with_install(released: NotebookNode, wavefronts: Repository) -> NotebookNode:
    """Return a copy of a notebook that asks for a GPU, and whose first cell installs the package."""
    made = copy.deepcopy(released)
    reminder = "# Run this first, each time that Colab gives you a new machine."
    made.cells.insert(0, new_code_cell(f"{reminder}\n{wavefronts.install}", id="install"))
    made.metadata["accelerator"] = "GPU"
    return made
