"""Write a student's files whole or not at all, so that a full disk or a kill loses nothing."""

import contextlib
import itertools
import os
from pathlib import Path

from wavecheck.grading import disk
from wavecheck.student.workspace import KEPT
from wavefront.errors import SetupError


def write_or_explain(target: Path, content: bytes) -> None:
    """Write `content` to `target`. An older file of that name stays until the new one is whole and on the disk."""
    try:
        disk.write_whole(target, content)
    except OSError as error:
        fix = "Free some space" if disk.is_full(error) else "Fix that"
        raise SetupError(
            f"Could not write {target}: {error.strerror or error}. Nothing was lost. {fix}, and try again."
        ) from None


def write_if_absent(target: Path, content: bytes) -> bool:
    """Write `content` to `target` unless something has that name. Return True if it was written."""
    if os.path.lexists(target):
        return False
    write_or_explain(target, content)
    return True


def keep_copy(path: Path, folder: Path) -> Path:
    """Copy a file that is about to be replaced into `folder`'s previous/, under a new name. Return the copy's path."""
    places = (folder / KEPT / f"{path.stem}-{number}{path.suffix}" for number in itertools.count(1))
    place = next(place for place in places if not os.path.lexists(place))
    saved = path.stat()
    write_or_explain(place, path.read_bytes())
    # The grader takes a file's time for the time of its work.
    with contextlib.suppress(OSError):
        os.utime(place, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    return place
