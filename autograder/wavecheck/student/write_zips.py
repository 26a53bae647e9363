"""Write the zips that a student hands in, and never one that has less work than the last."""

import json
from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from wavecheck.student.review import LessonFile, Review, Reviewer
from wavecheck.student.writing import keep_copy, write_or_explain
from wavecheck.student.zip_format import Entry, files_named_by, make_zip, read_entries
from wavefront.errors import Explained, SetupError


class NotWritten(Explained):
    """One assignment's zip would be empty, or would lack work that the earlier one has."""


def write_zips(reviewer: Reviewer, only: Sequence[int], folder: Path, label: str = "") -> list[Path]:
    """Write one zip for each assignment, and return their paths. One that is refused does not stop the others."""
    targets = []
    refusals = []
    for assignment, names in reviewer.lessons(only).items():
        targets.append(folder / f"{assignment}{label}-submission.zip")
        try:
            _write_zip(reviewer, assignment, names, targets[-1])
        except NotWritten as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise SetupError("\n\n".join(refusals))
    return targets


def _write_zip(reviewer: Reviewer, assignment: str, asked: list[Path], target: Path) -> None:
    """Write the lessons that were asked for, and every other lesson that the earlier zip has."""
    earlier = read_entries(target)
    known = [name for name in reviewer.copies if name.parts[0] == assignment]
    losses = {name: _describe_loss(reviewer, name, earlier[name.name]) for name in known if name.name in earlier}
    _refuse_lost_work(reviewer, asked, losses, target)

    # A lesson that was not asked for is run only if the student has worked on it since.
    changed = [name for name, loss in losses.items() if not loss and _has_changed(reviewer, name, earlier[name.name])]
    entries = dict(earlier)
    lessons = []
    for name in sorted({*asked, *changed}):
        lessons.append(lesson := reviewer.review(name))
        print(lesson)
        if lesson.copy:
            entries[name.name] = Entry(_with_fresh_outputs(lesson.copy, lesson.book), lesson.files)

    is_same = bool(earlier) and all(entry.has_same_work(entries[name]) for name, entry in earlier.items())
    kept = keep_copy(target, target.parent) if target.is_file() and not is_same else None
    write_or_explain(target, make_zip(assignment, sorted(entries.items())))
    if carried := sorted(earlier.keys() - {lesson.name.name for lesson in lessons}):
        print(f"\nStill in the zip, as you submitted them before: {', '.join(Path(name).stem for name in carried)}")
    if files := sorted({name for entry in entries.values() for name in entry.files}):
        print(f"\nHanded in too, because your code names them: {', '.join(files)}")
    if kept:
        print(f"\nYour earlier zip is now {kept}.")
    print(f"\n{_summary(lessons)}\nHand in {target.resolve()}\n")


def _has_changed(reviewer: Reviewer, name: Path, earlier: Entry) -> bool:
    """Return True if the student's copy of a lesson has other work than the earlier zip has."""
    copy = reviewer.counted_copy(name)
    return copy is not None and not earlier.has_same_work(Entry(copy.data, copy.files_beside().files))


def _describe_loss(reviewer: Reviewer, name: Path, earlier: Entry) -> str:
    """Say what the earlier zip has of this lesson that the student's folder no longer has. Return "" if nothing."""
    if (copy := reviewer.counted_copy(name)) is None:
        return "is missing"
    if answers := sorted(reviewer.answered(name, earlier.reading) - reviewer.answered(name, copy.reading)):
        return f"no longer has your work on {', '.join(answers)}"
    if copy.match.damaged and not earlier.reading.damaged:
        return "is damaged"
    if files := sorted(files_named_by(earlier.files, copy.reading).keys() - copy.files_beside().files.keys()):
        return f"needs {', '.join(files)}, which is now missing or too big"
    return ""


def _refuse_lost_work(reviewer: Reviewer, asked: list[Path], losses: dict[Path, str], target: Path) -> None:
    """Raise `NotWritten` if a lesson that was asked for has lost work, or if none of them is there."""
    if lost := [f"  {name.as_posix()} {losses[name]}" for name in asked if losses.get(name)]:
        fix = (
            "To get that work back, unpack the zip and copy it from there. To leave it in the zip as it is, submit "
            "only your other lessons.\nTo go on without it, rename the zip and submit again."
        )
        raise NotWritten("\n".join([f"{target.resolve()} stays as it was, as a new one would have less:", *lost, fix]))
    if not any(map(reviewer.counted_copy, asked)):
        raise NotWritten(
            f"{target.name} was not written, because {asked[0].as_posix()} is missing, and there is no other lesson to "
            f"hand in. Put it back, or start again with `wavefront reset {asked[0].stem}`."
        )


def _summary(lessons: list[Review]) -> str:
    """Return the closing lines of `submit`: how many answers are done, and how many points would be lost."""
    verdicts = [verdict for lesson in lessons for verdict in lesson.verdicts]
    if not (undone := [verdict for verdict in verdicts if not verdict.done]):
        warned = any(lesson.warnings for lesson in lessons)
        return f"All {len(verdicts)} answers are done{', but read the warnings above' if warned else ''}."
    lost = sum(verdict.points - (verdict.earned or 0) for verdict in undone)
    lines = [
        f"Warning: {len(undone)} of {len(verdicts)} answers are not done, so {round(lost, 2):g} of "
        f"{sum(verdict.points for verdict in verdicts):g} points would be lost."
    ]
    if code := [verdict for verdict in verdicts if verdict.earned is not None]:
        lines.append(
            f"The checks that you can see give your code {round(sum(each.earned or 0 for each in code), 2):g} of "
            f"{sum(each.points for each in code):g} points. Grading tries other inputs."
        )
    return "\n".join([*lines, "You can fix your answers and submit again."])


def _with_fresh_outputs(copy: LessonFile, book: NotebookNode) -> bytes:
    """Return the student's own cells, word for word, with the outputs of the clean run and no others.

    A file that is not plain, whole JSON goes in as it is, since the grader or an instructor may still save something.
    """
    ran = {cell.source: cell for cell in book.cells if cell.get("execution_count")}
    try:
        notebook = json.loads(copy.data)
        notebook["metadata"].pop("widgets", None)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                run = ran.get("".join(cell["source"]), {})
                cell.update(outputs=run.get("outputs", []), execution_count=run.get("execution_count"))
    except (ValueError, TypeError, KeyError, AttributeError):
        return copy.data
    return json.dumps(notebook, indent=1).encode()
