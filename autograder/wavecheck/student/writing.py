"""Write a student's files whole or not at all, so that a full disk or a kill loses nothing."""

import contextlib
import itertools
import os
from pathlib import Path

from wavecheck.grading.disk import is_full
from wavecheck.student.workspace import KEPT
from wavefront.errors import SetupError


def write_whole(target: Path, content: bytes) -> None:
    """Write `content` to `target`. An older file of that name stays until the new one is whole and on the disk."""
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        fix = "Free some space" if is_full(error) else "Put that right"
        raise SetupError(
            f"Could not write {target}: {error.strerror or error}. Nothing was lost. {fix}, and try again."
        ) from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_if_absent(target: Path, content: bytes) -> bool:
    """Write `content` to `target` unless something has that name. Return True if it was written."""
    if os.path.lexists(target):
        return False
    write_whole(target, content)
    return True


def keep_copy(path: Path, folder: Path) -> Path:
    """Copy a file that is about to be replaced into `folder`'s previous/, under a new name. Return the copy's path."""
    places = (folder / KEPT / f"{path.stem}-{number}{path.suffix}" for number in itertools.count(1))
    place, saved = next(place for place in places if not os.path.lexists(place)), path.stat()
    write_whole(place, path.read_bytes())
    # The grader takes a file's time for the time of its work.
    with contextlib.suppress(OSError):
        os.utime(place, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    return place
