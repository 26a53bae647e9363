"""`wavefront status`: which answers pass."""

from argparse import Namespace

from wavecheck.student import workspace
from wavecheck.student.review import Reviewer, being_graded, show_status
from wavecheck.student.unsaved import SAVE_FIRST


def run(options: Namespace) -> int:
    """Print which of the student's answers pass."""
    if not being_graded():
        folder = workspace.existing_folder(options.folder)
        print(f"Checking the notebooks in {folder.resolve()}.\n{SAVE_FIRST}\n")
        with Reviewer(folder) as reviewer:
            show_status(reviewer, options.only)
    return 0
