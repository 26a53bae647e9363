"""Grade one submission inside Gradescope. Written answers and lateness are left to Gradescope."""

import contextlib
import json
import shutil
import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wavecheck.grading.containment.folders import model_folders
from wavecheck.grading.disk import scratch_folder, write_whole
from wavecheck.grading.limits import Limits
from wavecheck.grading.notes import joined
from wavecheck.grading.roles import answer_of
from wavefront.errors import Explained
from wavegrade.course.lessons import Lesson, read_lessons
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.gradescope import failure
from wavegrade.intake.download import read_download
from wavegrade.intake.hand_ins import make_hand_ins
from wavegrade.running.isolation import isolate
from wavegrade.running.notebook import grade_notebook
from wavegrade.settings import Settings
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import HandIn
from wavegrade.term.latest_attempt import latest_attempt

# Gradescope's defaults are ten minutes and 768 MB. The rest is for starting, for the last cell and for the judge.
SECONDS = 480
MEMORY_MB = 400
KEPT_FOR_A_LESSON = 30
NOT_FOUND = "No notebook of this assignment was found. Upload the zip that `wavefront submit` writes."


def run(root: Path) -> None:
    """Grade root/submission, and write root/results/results.json. What is printed is for the instructor alone."""
    path = root / "results/results.json"
    write_whole(path, failure.RESULTS.encode())
    try:
        write_whole(path, json.dumps(_grade(root), indent=1).encode())
    except Explained as error:
        print(error)
    except Exception:
        traceback.print_exc(file=sys.stdout)


def _grade(root: Path) -> dict[str, Any]:
    """Return the contents of results.json."""
    deadline = time.monotonic() + SECONDS
    stored = json.loads((root / "source/settings.json").read_bytes())
    limits = Limits(**stored["limits"])
    if limits.memory_mb == Limits().memory_mb:
        limits = replace(limits, memory_mb=MEMORY_MB)
    settings = Settings(seed=stored["seed"], limits=limits)
    lessons = read_lessons(sorted((root / "source/lessons").iterdir()))
    others = read_lessons(sorted(root.glob("source/others/*")))
    isolation = isolate(_close_to_others(root), False, "Or download the submissions, and run `wavegrade grade`.")
    print(isolation.description)
    tests = []
    with (
        scratch_folder() as scratch,
        (folder := ResultsFolder(Path(scratch, "results"))).locked(),
        contextlib.closing(isolation.sandbox(settings.limits)) as sandbox,
    ):
        shutil.copytree(root / "submission", Path(scratch, "class/you"), symlinks=True)
        hand_ins, lines = _collect(Path(scratch, "class"), folder, lessons, others, settings)
        for done, lesson in enumerate(lessons):
            result = Autograded()
            if counted := latest_attempt([each for each in hand_ins if each.lesson == lesson.key]):
                beside = {name: folder.read_stored(kept) for name, kept in counted.hand_in.beside.items()}
                left = deadline - time.monotonic()
                later = len(lessons) - done - 1
                share = max(left - KEPT_FOR_A_LESSON * later, left / (later + 1))
                _, result = grade_notebook(
                    lesson, folder.read_stored(counted.hand_in.file), sandbox, settings.seed, beside, share
                )
                notes = [*counted.notes, *result.notes]
                if said := joined(note._replace(look=False) for note in notes if not note.private):
                    lines.append(f"{lesson.name}: {said}")
                if doubts := joined(note for note in notes if note.look):
                    print(f"{lesson.name}: {doubts}")
            tests += [_test_result(lesson, name, points, result) for name, points in lesson.tests.items()]
    return {"output": "\n".join(lines), "output_format": "text", "stdout_visibility": "hidden", "tests": tests}


def _close_to_others(root: Path) -> list[Path]:
    """Make all under `root` unreadable to other users, except Python and the packages. Return the paths that were
    closed.

    The models are closed too, but not returned: the judge needs them, and loads them before it becomes another user.
    """
    needed = {root / name for name in ("python", "venv", "source", "source/packages")}
    private = [path for path in (*root.iterdir(), *(root / "source").iterdir()) if path not in needed]
    for path in [*private, *(folder for folder in model_folders() if root in folder.parents)]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & 0o700)
    return private


def _collect(
    top: Path, folder: ResultsFolder, lessons: Sequence[Lesson], others: Sequence[Lesson], settings: Settings
) -> tuple[list[HandIn], list[str]]:
    """Return the submission's hand-ins, and a line for the student on each file that is not graded."""
    try:
        files = read_download(top, folder.scratch, [*lessons, *others], settings, ["you"])
    except Refusal:
        return [], [NOT_FOUND]
    hand_ins = make_hand_ins(files, [lesson.key for lesson in lessons], settings.limits.beside_mb, folder.store)
    unused = [f"Not graded: {file.path.removeprefix('you/')} ({file.reason})" for file in files if file.look]
    return hand_ins, unused if hand_ins else [NOT_FOUND, *unused]


def _test_result(lesson: Lesson, name: str, points: float, result: Autograded) -> dict[str, Any]:
    """Return one test's entry in results.json."""
    return {
        "name": f"{lesson.name}: {answer_of(name)}",
        "score": result.scores.get(name) or 0,
        "max_score": points,
        "output": result.diagnoses.get(name, "This notebook was not handed in."),
        "output_format": "text",
        "visibility": "visible",
    }


if __name__ == "__main__":
    run(Path(sys.argv[1]))
