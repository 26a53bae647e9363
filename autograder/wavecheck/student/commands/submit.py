"""`wavefront submit`: run the lessons as grading will, warn of lost points, and write the zip to hand in."""

from argparse import Namespace

from wavecheck.student import workspace
from wavecheck.student.review import Reviewer, being_graded
from wavecheck.student.unsaved import SAVE_FIRST
from wavecheck.student.write_zips import write_zips


def run(options: Namespace) -> int:
    """Run the student's lessons, and write the zips to hand in."""
    if not being_graded():
        folder = workspace.existing_folder(options.folder)
        print(f"Running the notebooks in {folder.resolve()}, the way grading will.\n{SAVE_FIRST}\n")
        with Reviewer(folder) as reviewer:
            write_zips(reviewer, options.only, folder)
    return 0
