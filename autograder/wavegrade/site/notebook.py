"""A notebook of the site, as students get it and as its author wrote it."""

import re
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from wavecheck.grading import handout
from wavecheck.grading.roles import is_answer, is_setup


@dataclass(frozen=True, eq=False)
class Notebook:
    """A lesson, with all that its page is made from."""

    path: Path
    """The released file, with its data files beside it."""
    origin: str
    """Its place in the course, such as notebooks/wavefronts/05-traceback.ipynb, which its links start from."""
    released: NotebookNode
    source: NotebookNode
    shown: tuple[str, ...]
    """The text of each released cell, without the lines that restate a graded answer."""

    @property
    def key(self) -> str:
        """The lesson's `assignment/name`, which is also its page's path."""
        return f"{self.path.parent.name}/{self.path.stem}"

    @property
    def checks(self) -> Path:
        """The path of its .checks file, which only a lesson with declared exercises has."""
        return self.path.with_suffix(handout.SUFFIX)

    @property
    def text(self) -> str:
        """The text of all its released cells."""
        return "\n".join(cell.source for cell in self.released.cells)

    @property
    def title(self) -> str | None:
        """The heading that starts its first cell, if there is one."""
        prose = "\n".join(cell.source for cell in self.released.cells[:1] if cell.cell_type == "markdown")
        heading = re.match(r"\s*# (.+)", prose)
        return heading[1] if heading else None


def is_example(cell: NotebookNode) -> bool:
    """Return True for code that is there to be read. A setup cell only has to run."""
    return cell.cell_type == "code" and not is_setup(cell) and not is_answer(cell)
