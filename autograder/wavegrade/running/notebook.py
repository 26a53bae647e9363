"""Grade one notebook: rebuild it, run it, and let nbgrader score the outputs."""

import copy
import hashlib
import math
from collections.abc import Mapping, Sequence

from nbformat import NotebookNode
from nbgrader.utils import determine_grade, is_grade

from wavecheck.grading.cells import SavedCell, read_notebook
from wavecheck.grading.execute import execute
from wavecheck.grading.notes import REPORT, Note, suspicion
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.roles import ANSWERED, has_tag, is_locked, is_test, name_of
from wavecheck.grading.sandbox import Sandbox
from wavegrade.authoring.check_cells import without_key
from wavegrade.course.lessons import Lesson
from wavegrade.term.autograded import Autograded


def grade_notebook(
    lesson: Lesson,
    data: bytes,
    sandbox: Sandbox,
    seed: str | None,
    beside: Mapping[str, bytes] | None = None,
    seconds: float = math.inf,
) -> tuple[NotebookNode, Autograded]:
    """Grade the notebook whose content is `data`. Return it as it was rebuilt and run, and its scores and notes."""
    saved = read_notebook(data).cells
    book, notes = rebuild(lesson.released, saved)
    hidden = {name_of(cell): cell for cell in lesson.master.cells if is_locked(cell)}
    book.cells = [copy.deepcopy(hidden[name_of(cell)]) if is_locked(cell) else cell for cell in book.cells]
    files = {**(beside or {}), **lesson.files}
    result = Autograded(notes=(notes if saved else []) + execute(book, saved, sandbox, seed, files, seconds))
    for cell in book.cells:
        name = name_of(cell)
        if is_grade(cell):
            result.scores[name] = determine_grade(cell)[0]
        if has_tag(cell, ANSWERED):
            result.answers[name] = hashlib.sha256(cell.source.strip().encode()).hexdigest()
        if is_test(cell):
            cell.source = without_key(cell.source)
            reports = [output.data for output in cell.outputs if output.output_type == "display_data"]
            errors = [output.traceback[0] for output in cell.outputs if output.output_type == "error"]
            result.diagnoses[name] = "\n".join([report["text/plain"] for report in reports] + errors)
            verdicts = [verdict for report in reports for verdict in report[REPORT].get("requirements", ())]
            if failed := [verdict["claim"] for verdict in verdicts if verdict["status"] == "failed"]:
                result.failed_claims[name] = failed
            if mistakes := [report[REPORT]["mistake"] for report in reports if report[REPORT]["mistake"]]:
                result.mistakes[name] = mistakes[-1]
            if reports and (cost := reports[-1][REPORT].get("cost")):
                result.costs[name] = cost
    result.notes += _false_passes(saved, lesson, result)
    return book, result


def _false_passes(cells: Sequence[SavedCell], lesson: Lesson, result: Autograded) -> list[Note]:
    """Flag each check whose saved output shows a pass, though its answer scored 0."""
    failed = {name for name, points in lesson.tests.items() if points and result.scores.get(name) == 0}
    checks = [name for cell in cells if cell.shows_a_pass for name in cell.names[:1] if name.endswith("-check")]
    return [
        suspicion(f"the saved output of {name} shows a pass that the code does not earn (pasted, or stale)")
        for name in checks
        if name.removesuffix("check") + "points" in failed
    ]
