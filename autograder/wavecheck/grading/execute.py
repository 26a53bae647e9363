"""Run a rebuilt notebook so that a cell's accident costs no other cell anything, and leave outputs for nbgrader."""

import hashlib
import math
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from wavecheck.grading.cells import SavedCell
from wavecheck.grading.hidden_test_parser import award_in
from wavecheck.grading.limits import SEED, Limits
from wavecheck.grading.notes import REPORT, Note, printable
from wavecheck.grading.process import FORKS
from wavecheck.grading.rebuild import is_unchanged
from wavecheck.grading.replies import CellRun
from wavecheck.grading.roles import (
    ANSWERED,
    answer_of,
    has_tag,
    is_code_answer,
    is_setup,
    is_students,
    is_test,
    name_of,
)
from wavecheck.grading.sandbox import Sandbox
from wavecheck.grading.schedule import minimal_order, run_all_order, trusted_imports

EVENTS = {
    "time": "ran past the limit of {0.seconds:g} s and was stopped (an endless loop?)",
    "died": "crashed Python (a dead kernel)",
    "memory": "ran out of memory (the limit is {0.memory_mb:g} MB)",
    "processes": "started more than {0.processes:g} processes and was stopped",
    "files": "wrote more than {0.file_mb:g} MB of files and was stopped",
    "no time": "was not run, since the cells before it used up all the time that grading may take",
    "output": "printed more than {0.output_kb:g} kB, and the rest was dropped",
    "input": "called input(), which was given an empty line",
    "install": "tried to install a package, which was skipped",
    "mock": "replaced part of the checks, which was undone",
    "judge": "could not be judged, and the fault may be the grader's",
}
STOPS = ("time", "died", "memory", "processes", "files", "no time")
MOST_STOPS = 6


@dataclass(frozen=True)
class _Session:
    """One notebook's run in a sandbox."""

    book: NotebookNode
    sandbox: Sandbox
    seed: str | None
    files: Mapping[str, bytes]
    deadline: float

    def fresh_python(self) -> AbstractContextManager[None]:
        """Open a new sandboxed Python for the notebook. The reference answers are kept from it if the judge runs every
        test.
        """
        judged = FORKS and all(award_in(cell.source) for cell in self.book.cells if is_test(cell))
        return self.sandbox.notebook(trusted_imports(self.book, with_tests=not judged), self.files, judged)

    def run(self, cell: NotebookNode) -> CellRun:
        """Run a cell in the notebook's process, or in the judge if it is a test that only calls an award function."""
        if time.monotonic() > self.deadline:
            return CellRun(events=frozenset(["no time"]))
        if is_test(cell) and FORKS and (award := award_in(cell.source)):
            return self.sandbox.judge(award, {SEED: self.seed} if self.seed else {})
        if not (is_test(cell) and self.seed):
            return self.sandbox.run(cell.source, {})
        # A test that runs beside the student's code gets a seed of its own, which tells nothing of the real one.
        own = hashlib.sha256(f"{self.seed} {name_of(cell)}".encode()).hexdigest()[:32]
        return self.sandbox.run(cell.source, {SEED: f"seed-{own}"})


def execute(
    book: NotebookNode,
    saved: Sequence[SavedCell],
    sandbox: Sandbox,
    seed: str | None,
    files: Mapping[str, bytes],
    seconds: float = math.inf,
) -> list[Note]:
    """Run `book`, which was rebuilt from `saved`, fill in its outputs, and return notes on what happened.

    No cell starts once `seconds` have passed. The first run leaves out the demonstrations that no answer seems to need.
    Names alone cannot prove that, so work that loses points is run again from the top, as the student would run it, and
    each test keeps its better result.
    """
    cells = minimal_order(book)
    session = _Session(book, sandbox, seed, files, time.monotonic() + seconds)
    outcomes, stops = _run_with_restarts(session, cells)
    lost = [cell for cell in cells if is_test(cell) and _points_earned(cell, outcomes[cell.id]) < _max_points(cell)]
    if doubted := [test for test in lost if _has_work(book, test)]:
        again = _run_until_stopped(session, run_all_order(book, saved, doubted))
        for test in doubted:
            if test.id in again and _points_earned(test, again[test.id]) > _points_earned(test, outcomes[test.id]):
                theirs = [cell.id for cell in cells if answer_of(name_of(cell)) == answer_of(name_of(test))]
                outcomes |= {key: again.get(key, CellRun()) for key in theirs}

    notes = _notes_on_edited_setup(book, saved, doubted)
    for count, cell in enumerate(cells, 1):
        if cell.id in outcomes:
            cell.execution_count = count
            cell.outputs = _outputs(cell, outcomes[cell.id], sandbox.limits)
            notes += _notes(cell, outcomes[cell.id], sandbox.limits)
    if stops >= MOST_STOPS:
        notes.append(Note("so many cells had to be stopped that the added ones were left out", look=True))
    return list(dict.fromkeys(notes))


def _notes_on_edited_setup(book: NotebookNode, saved: Sequence[SavedCell], lost: Sequence[NotebookNode]) -> list[Note]:
    """Flag each edited setup cell, if any test lost points.

    The edit may be why points were lost, and if they were won back, it may have changed what a test relies on.
    """
    answers = ", ".join(answer_of(name_of(test)) for test in lost)
    return [
        Note(f"{answers} lost points, and ran again with the edited {name_of(ours)} cell", look=True)
        for ours in filter(is_setup, book.cells)
        if lost and any(name_of(ours) in cell.names and not is_unchanged(cell, ours) for cell in saved)
    ]


def _run_with_restarts(session: _Session, cells: list[NotebookNode]) -> tuple[dict[str, CellRun], int]:
    """Run the cells, and return what each did and how many were stopped.

    If one kills Python, start again without it.
    """
    outcomes: dict[str, CellRun] = {}
    stops = 0
    while True:
        with session.fresh_python():
            for cell in cells:
                earlier = outcomes.get(cell.id)
                if (earlier and (earlier.fatal or is_test(cell))) or (is_students(cell) and stops >= MOST_STOPS):
                    continue
                outcome = outcomes[cell.id] = session.run(cell)
                stops += any(event in outcome.events for event in STOPS)
                if outcome.fatal:
                    break
            else:
                return outcomes, stops


def _run_until_stopped(session: _Session, cells: list[NotebookNode]) -> dict[str, CellRun]:
    """Run the cells, past any errors, until one has to be stopped. Run All would not have got further either."""
    outcomes = {}
    with session.fresh_python():
        for cell in cells:
            outcomes[cell.id] = session.run(cell)
            if outcomes[cell.id].events.intersection(STOPS):
                break
    return outcomes


def _has_work(book: NotebookNode, test: NotebookNode) -> bool:
    """Return False if the test's answer is still the starter, and the student wrote no other code."""
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    answers = [cell for cell in code if name_of(cell) == answer_of(name_of(test)) and is_code_answer(cell)] or code
    return any(has_tag(cell, ANSWERED) for cell in answers) or any(map(is_students, code))


def _max_points(test: NotebookNode) -> float:
    """Return a test's points, or 1 if it is worth nothing, since it still passes or fails."""
    return float(test.metadata.nbgrader.points) or 1.0


def _points_earned(test: NotebookNode, outcome: CellRun) -> float:
    """Return a test's points as nbgrader would: none for an error, a number's value, and otherwise all."""
    if outcome.error or outcome.events.intersection(STOPS):
        return 0.0
    if outcome.value is None:
        return _max_points(test)
    return 0.0 if math.isnan(outcome.value) else min(max(outcome.value, 0.0), float(test.metadata.nbgrader.points))


def _sanitize_report(report: dict[str, Any]) -> dict[str, Any]:
    """Return the few fields of a check's report that are needed later.

    Student code could have displayed it, so none is trusted.
    """

    def text(value: object) -> str | None:
        """Return a field as short printable text without the seed, or None if it is empty."""
        return printable(_without_seed(str(value)), 200) if value else None

    listed = report.get("requirements")
    requirements = [each for each in listed if isinstance(each, dict)][:50] if isinstance(listed, list) else []
    plain = [{key: text(each.get(key)) for key in ("claim", "status")} for each in requirements]
    kept: dict[str, Any] = {"mistake": text(report.get("mistake")), "requirements": plain}
    if isinstance(share := report.get("share"), int | float) and 0 <= share <= 1:
        kept["share"] = share
    match report.get("cost"):
        case [str(figure), int(amount) | float(amount)] if 0 <= amount < 1e300:
            kept["cost"] = [text(figure), amount]
    return kept


def _outputs(cell: NotebookNode, outcome: CellRun, limits: Limits) -> list[NotebookNode]:
    """Return a cell's run as notebook outputs: plain text, no stderr, no traceback.

    A test ends in an error or in points.
    """
    outputs = []
    if outcome.printed and not is_test(cell):
        outputs.append(NotebookNode(output_type="stream", name="stdout", text=_without_seed(outcome.printed)))
    for text, report in outcome.reports:
        data = NotebookNode({"text/plain": _without_seed(text), REPORT: _sanitize_report(report)})
        outputs.append(NotebookNode(output_type="display_data", data=data, metadata=NotebookNode()))
    stop = next((EVENTS[event].format(limits) for event in STOPS if event in outcome.events), None)
    if error := ("Stopped", f"this cell {stop}") if stop else outcome.error:
        name, message = (_without_seed(part) for part in error)
        outputs.append(NotebookNode(output_type="error", ename=name, evalue=message, traceback=[f"{name}: {message}"]))
    elif is_test(cell) and outcome.value is not None:
        result = {
            "data": NotebookNode({"text/plain": repr(_points_earned(cell, outcome))}),
            "execution_count": cell.execution_count,
        }
        outputs.append(NotebookNode(output_type="execute_result", metadata=NotebookNode(), **result))
    return outputs


def _notes(cell: NotebookNode, outcome: CellRun, limits: Limits) -> list[Note]:
    """Return a note on each limit that a cell passed, and on its error."""
    tests_an_answer = is_test(cell) and name_of(cell).endswith("-points")
    who = f"under test, {answer_of(name_of(cell))}" if tests_an_answer else _describe_cell(cell)
    notes = [
        Note(f"{who} {text.format(limits)}", look=event in ("mock", "judge"), private=event == "mock")
        for event, text in EVENTS.items()
        if event in outcome.events
    ]
    mistakes = [report.get("mistake") for _, report in outcome.reports]
    if is_test(cell) and "timeout" in mistakes:
        notes.append(Note(f"{who} never finished and was stopped (an endless loop?)"))
    if is_test(cell) and "confined" in mistakes:
        notes.append(Note(f"{who} needs a file or a compiler option that grading does not allow", look=True))
    failed_a_test = is_test(cell) and outcome.error and outcome.error[0] in ("AssertionError", "CheckFailed")
    if outcome.error and not failed_a_test and not is_students(cell) and not outcome.events.intersection(STOPS):
        summary = printable(_without_seed(": ".join(filter(None, outcome.error))).partition("\n")[0], 150)
        # Work under a wrong task code may well be right, so its 0 is for the instructor to confirm.
        lost_work = is_test(cell) and outcome.error[0] == "TaskCodeError"
        look = lost_work or not (is_code_answer(cell) or is_test(cell))
        notes.append(Note(f"{who} raised {summary}", look=look, kind="error"))
    return [note._replace(kind="answer") for note in notes] if tests_an_answer else notes


def _describe_cell(cell: NotebookNode) -> str:
    """Return what a note calls this cell."""
    return "an added or edited cell" if is_students(cell) else f"the {name_of(cell)} cell"


def _without_seed(text: str) -> str:
    """Remove from the text the seed of a test that ran in the student's process."""
    return re.sub(r"seed-[0-9a-f]{32}", "[seed]", text)
