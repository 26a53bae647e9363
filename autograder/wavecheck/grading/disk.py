"""Write files whole, and notice a full disk, so that it is never taken for a fault of a notebook."""

import contextlib
import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wavecheck.grading.limits import MB
from wavefront.errors import SetupError

LEAST_MB = 1


class DiskFull(SetupError):
    """The disk of `folder` has too little room. With no folder, that is the disk of temporary files."""

    def __init__(self, folder: Path | None = None, needed_mb: float = 0) -> None:
        """Word the error for the disk that holds `folder`, or the temporary files, with how much to free."""
        place = folder or f"the temporary folder {tempfile.gettempdir()}"
        amount = f"{needed_mb:g} MB" if needed_mb else "some space"
        other_way = "" if folder else ", or set TMPDIR to a folder on another disk"
        super().__init__(
            f"The disk that holds {place} is too full. Free {amount} there{other_way}, and run this again."
        )


def is_full(error: BaseException | None) -> bool:
    """Return True if the error says that a disk or a quota is full."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def write_whole(
    path: Path, data: bytes, *, durable: bool = True, mode: int | None = None, scratch: Path | None = None
) -> None:
    """Write a file whole or not at all. An older file of that name stays until the new one is complete.

    A `durable` file outlasts a power failure too. `mode` replaces the usual permissions. The partial file is kept in
    `scratch`, which must be on the same disk, or else beside `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f".{secrets.token_hex(8)}.partial"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)  # The umask may have taken some away.
        os.replace(partial, path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def require_room(megabytes: float) -> None:
    """Raise DiskFull unless the disk of temporary files has this much free."""
    if shutil.disk_usage(tempfile.gettempdir()).free < megabytes * MB:
        raise DiskFull(needed_mb=megabytes)


@contextlib.contextmanager
def scratch_folder(inside: Path | None = None) -> Iterator[Path]:
    """Yield a temporary folder. If the work fails and the disk is full, raise DiskFull, whatever the error was."""
    try:
        with tempfile.TemporaryDirectory(prefix=".scratch-" if inside else None, dir=inside) as folder:
            try:
                yield Path(folder)
            except DiskFull:
                raise
            except Exception as error:
                # A copy of a folder, or another process, reports a full disk in words of its own.
                if shutil.disk_usage(folder).free < LEAST_MB * MB:
                    raise DiskFull(inside) from error
                raise
    except OSError as error:
        if is_full(error):
            raise DiskFull(inside) from error
        raise


def holds_more_than(folder: Path, size: float) -> bool:
    """Return True if the files beneath `folder` have more than `size` bytes, or a part of it cannot be listed."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    # Even an empty file takes room, and counting that bounds this walk.
                    size -= max(entry.stat(follow_symlinks=False).st_size, 4096)
                    if size < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return False
