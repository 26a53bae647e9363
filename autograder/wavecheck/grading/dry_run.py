"""Grade a saved notebook as the grader will, with each visible check in place of its hidden test."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from nbformat import NotebookNode

from wavecheck.grading.cells import SavedNotebook
from wavecheck.grading.execute import execute
from wavecheck.grading.limits import IN_METADATA, Limits
from wavecheck.grading.notes import REPORT, Note
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.roles import ANSWERED, answer_of, has_tag, is_answer, is_students, is_task_code, is_test, name_of
from wavecheck.grading.sandbox import Sandbox
from wavecheck.grading.schedule import trusted_imports

NOT_STARTED = "not started"


@dataclass(frozen=True)
class AnswerStatus:
    """How one answer fared in a dry run. `detail` is its line in `wavefront status`."""

    answer: str
    points: float
    done: bool
    detail: str
    report: str = ""
    """All that the check said."""
    earned: float | None = None
    """The points that the visible check gives. None for an answer that the instructor marks."""


@dataclass(frozen=True)
class DryRun:
    """The result of a dry run, with the notebook as it was rebuilt and run."""

    verdicts: list[AnswerStatus]
    notes: list[Note]
    book: NotebookNode


def limits_of(reading: SavedNotebook) -> Limits:
    """Return the limits that the notebook was handed out with."""
    carried = reading.metadata.get(IN_METADATA)
    given = carried if isinstance(carried, dict) else {}
    names = [each.name for each in fields(Limits)]
    return Limits(**{name: given[name] for name in names if isinstance(given.get(name), int | float)})


def dry_run(
    released: NotebookNode, reading: SavedNotebook, sandbox: Sandbox, files: Mapping[str, bytes], always: bool = False
) -> DryRun:
    """Rebuild and run a student's notebook with the visible checks, and return how each answer fared.

    A notebook with no code of the student's is not run, unless `always`.
    """
    book, notes = rebuild(released, reading.cells)
    cells = {name_of(cell): cell for cell in book.cells}
    # A hidden test imports what it calls, so a notebook's own `check` must not stand in for ours here either.
    imports = [statement for statement in trusted_imports(book) if "wavecheck" in statement]
    for test in filter(is_test, book.cells):
        test.source = "\n".join([*imports, cells.get(f"{answer_of(name_of(test))}-check", test).source])
    ran = always or any(
        cell.cell_type == "code" and (has_tag(cell, ANSWERED) or is_students(cell)) for cell in book.cells
    )
    if ran:
        notes += execute(book, reading.cells, sandbox, None, files)
    answers = {name: cell for name, cell in cells.items() if is_answer(cell) and not is_task_code(cell)}
    verdicts = [_answer_status(cell, cells.get(f"{name}-points"), ran) for name, cell in answers.items()]
    return DryRun(verdicts, notes if reading.cells else [], book)


def _answer_status(answer: NotebookNode, test: NotebookNode | None, ran: bool) -> AnswerStatus:
    """Read an answer's status from the outputs of its cell and of its test. A written answer has no test."""
    name = name_of(answer)
    started = has_tag(answer, ANSWERED)
    points = (test or answer).metadata.nbgrader.get("points", 0)
    if test is None:
        return AnswerStatus(name, points, started, "written; your instructor marks it" if started else NOT_STARTED)
    if not ran:
        return AnswerStatus(name, points, False, NOT_STARTED, earned=0)
    if not (error := _first_error(test)):
        return AnswerStatus(name, points, True, "passes", earned=points)
    shown = [output.data for output in test.outputs if REPORT in output.get("data", {})]
    requirements = shown[-1][REPORT]["requirements"] if shown else []
    met = sum(each["status"] == "passed" for each in requirements)
    share = shown[-1][REPORT].get("share", met / len(requirements)) if requirements else 0
    if not started:
        detail = NOT_STARTED
    elif own_error := _first_error(answer):
        detail = f"its cell fails: {own_error}"
    elif not requirements:
        detail = f"not checked: {error}"
    else:
        first = next((each["claim"] for each in requirements if each["status"] == "failed"), "")
        detail = f"{met} of {len(requirements)} checks pass; not yet: {first}"
    return AnswerStatus(name, points, False, detail, shown[-1]["text/plain"] if shown else detail, points * share)


def _first_error(cell: NotebookNode) -> str:
    """Return the first line of the cell's error, or ""."""
    errors = (f"{output.ename}: {output.evalue}" for output in cell.outputs if output.output_type == "error")
    return next(errors, "").partition("\n")[0][:160]
