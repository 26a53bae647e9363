"""Make nbgrader's Validate button tell the truth.

Validate runs a notebook and reads only its graded cells, which in a student's copy hold just a comment. It has no
plug-ins, and reads no config of ours. So while it runs, each of those cells is made to give the verdict of `status`.
"""

import functools
import re
from pathlib import Path
from typing import Any

from wavefront.errors import Explained

POINTS_CELL = re.compile(r"# (\w+) is worth [\d.]+ points?\b.*\s*")


class NotYet(Explained, AssertionError):
    """An answer does not pass."""


def fill_points_cells(shell: Any, check: object) -> None:
    """Make each points cell fail in this shell unless its answer passes, for nbgrader's Validate.

    `check` is the object that has the visible checks.
    """

    def fill(lines: list[str]) -> list[str]:
        """Return a cell's lines, or a call of `require` in their place if it is a points cell."""
        if not (match := POINTS_CELL.fullmatch("".join(lines))):
            return lines
        shell.user_ns["_require_answer"] = functools.partial(require, match[1], shell, check)
        return ["_require_answer()\n"]

    shell.input_transformers_cleanup.append(fill)


def require(answer: str, shell: Any, check: object) -> None:
    """Raise unless `wavefront status` would call this answer done."""
    path = _running_notebook(shell.history_manager.input_hist_raw[1:])
    if verdict := path and _verdicts(path).get(answer):
        if not verdict.done:
            raise NotYet(verdict.report)
    else:  # An instructor's own lesson, of which this installation has no copy.
        getattr(check, answer)(shell.ev(answer))


def _running_notebook(history: list[str]) -> Path | None:
    """Return the notebook here whose cells start with those run.

    Validate does not tell the kernel which file it runs.
    """
    from wavecheck.grading.cells import read_notebook

    ran = [source.strip() for source in history if source.strip()]
    for path in sorted(Path.cwd().glob("*.ipynb"), key=lambda path: -path.stat().st_mtime):
        cells = read_notebook(path.read_bytes()).cells
        if [cell.source.strip() for cell in cells if cell.kind == "code" and cell.source.strip()][: len(ran)] == ran:
            return path
    return None


@functools.cache
def _verdicts(path: Path) -> dict[str, Any]:
    """Do a dry run of a notebook, and return each answer's status by its name."""
    from wavecheck.student.review import Reviewer

    with Reviewer(path.parent, {path: path.read_bytes()}) as reviewer:
        names = [name for name, copies in reviewer.copies.items() if copies]
        return {verdict.answer: verdict for name in names for verdict in reviewer.review(name, always=True).verdicts}
