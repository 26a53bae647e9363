"""`wavefront status`: which answers pass."""

from argparse import Namespace
from collections.abc import Sequence

from wavecheck.student import workspace
from wavecheck.student.review import Reviewer, being_graded
from wavecheck.student.unsaved import SAVE_FIRST


def run(options: Namespace) -> int:
    if not being_graded():
        folder = workspace.existing_folder(options.folder)
        print(f"Checking the notebooks in {folder.resolve()}.\n{SAVE_FIRST}\n")
        with Reviewer(folder) as reviewer:
            show_status(reviewer, options.only)
    return 0


def show_status(reviewer: Reviewer, only: Sequence[int]) -> None:
    for assignment, names in reviewer.lessons(only).items():
        done = []
        for name in names:
            lesson = reviewer.review(name)
            print(lesson)
            done += [verdict.done for verdict in lesson.verdicts]
        print(f"\n{assignment}: {sum(done)} of {len(done)} answers done.\n")
        if not all(done):
            print("An answer's check, in its notebook, shows a failing input and gives a hint.\n")
