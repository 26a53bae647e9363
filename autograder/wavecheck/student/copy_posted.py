"""Bring the lessons of a posted file into a student's folder, and leave their work as it is."""

import shlex
from pathlib import Path

from wavecheck.grading.cells import read_notebook
from wavecheck.student import posted, workspace
from wavecheck.student.download import Download
from wavecheck.student.posted import linked_only_to
from wavecheck.student.unsaved import read_with_unsaved
from wavecheck.student.writing import write_if_absent, write_or_explain


def copy_posted(download: Download, folder: Path) -> list[Path]:
    """Copy a posted file's lessons into the folder, and return the names of those that were copied.

    A file that the student has changed stays. One that is still as it was handed out gives way to a newer one.
    """
    records = posted.records_in(folder)
    before = posted.handed_out(records)
    latest = posted.handed_out([*records, *download.records])
    every = [workspace.installed(), *(each.files for each in [*records, *download.records])]

    def is_fresh(name: Path, data: bytes) -> bool:
        """Return True if the file's content is as it was once posted, apart from links to other lessons."""
        return any(
            _without_lesson_links(name, files[name]) == _without_lesson_links(name, data)
            for files in every
            if name in files
        )

    # The records go first, so that a folder which is half filled is never topped up with the installed lessons.
    for record in download.records:
        write_if_absent(folder / record.name, record.to_bytes())
    copied = []
    remarks = []
    files = posted.handed_out(download.records) | download.files
    for name, data in files.items():
        target = folder / name
        is_begun = not is_fresh(name, data)
        data = data if is_begun else latest.get(name, data)
        if write_if_absent(target, data):
            copied.append(name)
        elif not target.is_file() or (present := read_with_unsaved(target)) == data:
            continue
        elif _differ_only_in_links(name, present, data):
            write_or_explain(target, data)
        elif is_fresh(name, present):
            write_or_explain(target, data)
            copied.append(name)
        elif is_begun:
            remarks.append(
                f"{name} was changed in both places. The one in your folder stays, and is the one handed in."
            )
        elif _without_lesson_links(name, before.get(name, data)) != _without_lesson_links(name, data):
            if name.suffix == ".ipynb":
                how = f"`wavefront reset {shlex.quote(name.stem)}` gives you the new one, and keeps yours"
            else:
                how = "for the new one, rename yours and run this again"
            remarks.append(f"Your instructor has changed {name}. Your copy stays: {how}.")
    print(f"Your lessons are in {folder}: {len(copied)} copied, {len(files) - len(copied)} left as they were.")
    for remark in remarks:
        print(remark)
    return copied


def _without_lesson_links(name: Path, data: bytes) -> bytes:
    """Return a file without its links to other lessons, which come and go with what has been posted."""
    return linked_only_to((), name, data)


def _differ_only_in_links(name: Path, first: bytes, second: bytes) -> bool:
    """Return True if the cells of two notebooks say the same, but for their links. Outputs do not count."""
    if name.suffix != ".ipynb" or read_notebook(first).digest == read_notebook(second).digest:
        return False
    return (
        read_notebook(_without_lesson_links(name, first)).digest
        == read_notebook(_without_lesson_links(name, second)).digest
    )
