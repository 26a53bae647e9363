"""Run a report's failing case again, watched: keep what it prints, hand it to the debugger, and follow it back.

The report shows that case anyway, so a trace reveals no hidden input. An answer that passes is not run again.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import rawsim
from rawsim import recording as recorder
from rawsim.recording import Event, Launches, Recording, origins
from wavecheck.engine import clues
from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.budgets import MISSED
from wavecheck.engine.check import Check
from wavecheck.engine.evidence import Counterexample, Evidence, Trace
from wavecheck.engine.report import Report
from wavecheck.engine.running.calling import overheard
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.runner import Model
from wavecheck.engine.trial import WRONG_VALUES

MOST_PRINTED_LINES, MOST_PRINTED_WIDTH = 20, 200
MOST_GRADED_ELEMENTS, MOST_GRADED_ENTRIES = 4096, 30_000  # of an input and of its log, so that grading stays quick
HOW_TO_READ = "Your kernel on this input. Under each line are a few of its steps"


def add_trace(report: Report, check: Check, work: Any) -> Report:
    """Return the report of a student's own check with the trace of its failing case, which `wf.debug()` then opens."""
    failing = report.counterexample
    if failing is None:
        recorder.forget_failure(report.answer)
        return report
    run = _run_watched(check, work, failing)
    kind = failing.problem.kind or ""
    title = f"The last check of {report.answer} failed on this input."
    if kind.startswith(MISSED):
        title += f" The values are right, but it missed its budget for {kind.removeprefix(MISSED)}."
    recording, can_be_debugged = None, bool(run.launches.kept)
    if not failing.is_explained and not isinstance(check.runner, Driver):
        try:
            recording = _record(run, failing)
        except rawsim.KernelError:  # the recorder refuses this kernel, and the report stands without it
            can_be_debugged = False
    recorder.remember_failure(run.launches, run.wrong, title, report.answer, recording)
    report = replace(report, trace=Trace(run.printed, can_be_debugged=can_be_debugged))
    return _follow_back(report, failing, run, recording)


def add_graded_trace(report: Report, check: Check, work: Any) -> Report:
    """Return a graded report with the trace of the case that it shows, if that is a kernel's and is small.

    A function, or a kernel with a __device__ variable, gets none: it could have kept a hidden input from another run.
    """
    failing = report.counterexample
    if not failing or failing.is_explained or not failing.input.grid or failing.input.elements > MOST_GRADED_ELEMENTS:
        return report
    try:
        run = _run_watched(check, work, failing)
        if any(start.has_device_variables for start in run.launches.kept):
            return report
        recording = _record(run, failing, MOST_GRADED_ENTRIES)
        return _follow_back(replace(report, trace=Trace(run.printed)), failing, run, recording)
    except Exception:  # The points are settled, and an error in the test would take them all.
        return report


@dataclass(frozen=True)
class _WatchedRun:
    """A second run of a failing case: its model, its launches, what it printed, and its wrong element if any."""

    model: Model
    launches: Launches
    printed: str
    wrong: recorder.WrongValue | None


def _run_watched(check: Check, work: Any, failing: Counterexample) -> _WatchedRun:
    """Run the answer on the failing case again, and keep its launches and what it prints."""
    model = check.model(failing.case)
    model.gpu = None  # its costs are known
    with recorder.capture() as launches, overheard() as printed:
        outcome = check.runner.run(work, model)
    for start in launches.kept if failing.input.grid and not outcome.faults else ():
        start.ends = start.is_faultless = True
    # Told of a wrong value, the debugger would wait for the launch to end.
    wrong = None if failing.is_endless else _wrong_element(failing, outcome.result, launches)
    return _WatchedRun(model, launches, _shortened(printed.getvalue()), wrong)


def _record(run: _WatchedRun, failing: Counterexample, most_entries: int | None = None) -> Recording | None:
    """Record the run's launches, or return None if there is neither a wrong element nor a fault to follow back."""
    if not run.launches.kept or not (run.wrong or failing.fault):
        return None
    return recorder.record_launches(run.launches, run.wrong, most_entries=most_entries)


def _follow_back(report: Report, failing: Counterexample, run: _WatchedRun, recording: Recording | None) -> Report:
    """Return the report with the recorded steps that led to its fault or its wrong value."""
    trace = report.trace
    if recording is None:
        return report
    if failing.problem is not WRONG_VALUES:
        return _follow_fault(report, trace, recording)
    if run.wrong:
        trace = _follow_wrong_value(trace, recording, run.wrong, failing, run.model)
    # General advice would only draw the eye from what is known of this answer.
    return replace(report, trace=trace, general_advice="" if trace.findings else report.general_advice)


def _shortened(printed: str) -> str:
    """Return the first lines of what was printed, and a count of the rest."""
    lines = [line[:MOST_PRINTED_WIDTH] for line in printed.splitlines()]
    if len(lines) > MOST_PRINTED_LINES:
        lines[MOST_PRINTED_LINES:] = [f"... and {len(lines) - MOST_PRINTED_LINES:,} more lines"]
    return "\n".join(lines)


def _wrong_element(failing: Counterexample, result: Result, launches: Launches) -> recorder.WrongValue | None:
    """Find the first wrong value on the device: in the kernel's argument, or in the array that a function fetched."""
    value = failing.wrong_value
    if value is None or value.name not in result or not launches.kept:
        return None
    got = result[value.name]
    if failing.input.grid:
        passed = [dict(zip(failing.input.arguments, launches.kept[-1].arguments, strict=True)).get(value.name)]
    else:
        passed = [each for start in reversed(launches.kept) for each in reversed(start.arguments)]
    for array in passed:
        if not isinstance(array, rawsim.ndarray) or array.size != got.size or not array.flags.c_contiguous:
            continue
        if failing.input.grid or np.array_equal(array.get().ravel(), got.ravel(), got.dtype.kind == "f"):
            element = int(np.ravel_multi_index(value.index, got.shape)) if value.index else 0
            right = None if unwritten(np.asarray(value.right)) else np.asarray(value.right).item()
            return recorder.WrongValue(array, element, right)
    return None


def _follow_fault(report: Report, trace: Trace, recording: Recording) -> Report:
    """Return the report with the steps that chose the element at fault."""
    launch = recording.launches[recording.focus]
    if not launch.faults or launch.faults[0].error.kind != report.mistake:
        return replace(report, trace=trace)
    error = launch.faults[0].error
    if hint := next(clues.about_pointers(recording), ""):
        # The fault's own last paragraph guesses at another cause.
        what = "\n\n".join(str(error).split("\n\n")[:-1]) if error.kind == "race" else str(error)
        return replace(report, trace=trace, hint=hint, evidence=Evidence(what))
    accesses = [
        event
        for thread, step in launch.faults[0].places
        for event in recording.steps[step].events
        if event.thread == thread and event.array and (event.array.name, event.element) == (error.array, error.element)
    ]
    if any(each.index_sources for each in accesses):
        steps = recorder.annotated_source(recording, accesses, whole=error.kind != "race")
        trace = replace(trace, title=f"{HOW_TO_READ}, chiefly those that led to the fault:", steps=steps)
    return replace(report, trace=trace)


def _follow_wrong_value(
    trace: Trace, recording: Recording, wrong: recorder.WrongValue, failing: Counterexample, model: Model
) -> Trace:
    """Return the trace with the steps that made the wrong value, or with what was written if nothing made it."""
    is_whole = len(recording.launches) == recording.launch_count and all(
        each.finished and len(each.threads) == each.thread_count for each in recording.launches
    )
    findings = list(clues.about_pointers(recording))
    if not recording.wrong:
        if is_whole:
            trace = _follow_missing_write(trace, recording, wrong)
        return replace(trace, findings=(*findings, *trace.findings))
    followed = [recording.wrong]
    if is_whole and failing.input.grid and failing.wrong_value:
        needed = model.needed_inputs(failing.wrong_value.name, wrong.element)
        positions = {list(failing.input.arguments).index(name): each for name, each in needed.items()}
        findings += clues.about_missing_inputs(recording, recording.wrong, positions)
    if is_whole and (reads := clues.reads_of_the_right_value(recording, recording.wrong, wrong.expected)):
        followed.append(origins.last_copy(recording, reads))
        findings = findings or [clues.about_lost_value(recording, reads[0], followed[-1])]
    if earlier := clues.replaced_right_value(recording, recording.wrong, wrong.expected):
        followed.append(earlier)
        findings.append(clues.about_replaced_value(recording, earlier, recording.wrong))
    expected = model.expected()
    right = {k: expected[name].ravel() for k, name in enumerate(failing.input.arguments) if name in expected}

    def is_right(event: Event) -> bool | None:
        """Say whether a write of the result is right. A float or a scratch array may be right in other ways."""
        array = event.array
        if array is None or not recording.wrong or array is not recording.wrong.array or event.note:
            return None
        if not failing.input.grid or array.argument not in right or event.element == wrong.element:
            return None
        return bool(right[array.argument][event.element] == event.value)

    return replace(
        trace,
        findings=tuple(findings),
        chain=recorder.explain_value(recording, recording.wrong, is_right),
        title=f"{HOW_TO_READ}, chiefly those that led to `{recording.wrong.name}`{_as_in_the_tables(failing)}:",
        steps=recorder.annotated_source(recording, followed, is_right=is_right),
    )


def _as_in_the_tables(failing: Counterexample) -> str:
    """Return words that tie a kernel's flat index to the wrong value's row and column, or "" if it has none."""
    value = failing.wrong_value
    return " (row {}, column {})".format(*value.index) if value and len(value.index) == 2 else ""


def _follow_missing_write(trace: Trace, recording: Recording, wrong: recorder.WrongValue) -> Trace:
    """Return the trace with which elements of the result were written, and how the nearest of them was chosen."""
    address = wrong.array.data.ptr
    arrays = [each for launch in recording.launches for each in launch.arrays if each.address == address]
    if not arrays:
        return trace
    name = arrays[-1].name
    writes = [each for each in recording.events if each.kind == "write" and each.array in arrays]
    finding = f"No thread wrote anything to `{name}`."
    if writes:
        written = clues.spans(name, (each.element for each in writes))
        finding = f"No thread wrote `{name}[{wrong.element}]`. Your threads wrote only {written}."
    nearest = sorted(writes, key=lambda each: abs(each.element - wrong.element))[:1]
    # A second writer of that element may well be the thread that should have written the missing one.
    rivals = (each for each in writes if each.element == nearest[0].element and each.thread != nearest[0].thread)
    if rival := next(rivals, None):
        launch = recording.launches[rival.launch]
        writers = " and ".join(launch.thread_name(each.thread) for each in (nearest[0], rival))
        finding += f" Both {writers} wrote `{rival.name}`."
        nearest.append(rival)
    steps = recorder.annotated_source(recording, nearest, None if nearest else len(recording.launches) - 1)
    return replace(trace, findings=(finding,), title=f"{HOW_TO_READ}:", steps=steps)
