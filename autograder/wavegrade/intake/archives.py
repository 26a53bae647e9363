"""List the files in a folder or an archive, and in the archives within, without unpacking or changing anything."""

import contextlib
import io
import lzma
import math
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from wavecheck.grading.limits import MB
from wavecheck.grading.notes import printable
from wavegrade.errors import Refusal
from wavegrade.names import ARCHIVE

DEEPEST_ZIP = 3
DEEPEST_FOLDER = 40
MOST_MEMBERS = 2000
ZIP_ALLOWANCE = 4
"""A student's zip may unpack to this many times the limit for one file."""
CLUTTER = {".git", ".venv", "venv", "__pycache__", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
UNREADABLE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)
LINK = "a link or a special file, which could lead anywhere"


Parts = tuple[str, ...]


@dataclass(frozen=True)
class File:
    """One file of a download, with its content or the reason why it was not read."""

    parts: Parts
    """Its path from the top of the submissions. A zip is a part like any folder."""
    data: bytes = b""
    modified: float = 0
    refused: str | None = None
    skipped: str | None = None
    """Why there is no `data`, when that is no cause for concern."""


def walk(top: Path, file_mb: float) -> Iterator[File]:
    """Yield each file in a folder or an archive. A system folder, such as .git, is one file whatever it holds."""
    skipped: set[Parts] = set()
    for file in _walk(top, int(file_mb * MB)):
        if file.skipped is None or file.parts not in skipped:
            yield file
        if file.skipped:
            skipped.add(file.parts)


def _walk(top: Path, limit: int) -> Iterator[File]:
    """Yield each file in a folder or an archive. None larger than `limit` bytes is read."""
    if top.is_dir():
        yield from _walk_folder(top, (), limit)
    else:
        is_zip = top.suffix.lower() == ".zip" or not ARCHIVE.search(top.name)
        try:
            with top.open("rb") as stream:
                yield from (_walk_zip if is_zip else _walk_tar)(stream, (), limit, None, 1)
        except UNREADABLE as error:
            raise Refusal(f"{top} is not a folder or a whole archive ({error}). Download it again.") from error


def _walk_folder(folder: Path, parts: Parts, limit: int) -> Iterator[File]:
    """Yield each file in a folder and below it. `parts` is the folder's own path."""
    children = sorted(folder.iterdir())
    if parts and not children:
        yield File((*parts, ""), skipped="an empty folder")
    for path in children:
        here = (*parts, _normalise(path.name))
        try:
            status = path.lstat()
            if path.name in CLUTTER:
                yield File(here, skipped="a system file")
            elif stat.S_ISDIR(status.st_mode) and len(here) < DEEPEST_FOLDER:
                yield from _walk_folder(path, here, limit)
            elif not stat.S_ISREG(status.st_mode):
                yield File(here, refused=LINK)
            elif not parts and path.suffix.lower() == ".zip" and status.st_size > limit:
                with path.open("rb") as stream:
                    yield from _walk_zip(stream, here, limit, None, 1)
            elif status.st_size > limit:
                yield File(here, refused=_too_big_message(limit))
            else:
                yield from _walk_file(File(here, path.read_bytes(), status.st_mtime), limit, None, 0)
        except UNREADABLE as error:
            yield File(here, refused=f"unreadable ({error})")


def _walk_file(file: File, limit: int, allowance: list[int] | None, depth: int) -> Iterator[File]:
    """Yield a file, or the files in it if it is an archive.

    `allowance` is one number, shared with the archives within: the bytes that may still be unpacked.
    """
    kind = ARCHIVE.search(file.parts[-1])
    is_zip = file.data.startswith(b"PK")
    if not kind or (kind[0].lower() == ".zip" and not is_zip):
        yield file
    elif depth >= DEEPEST_ZIP:
        yield File(file.parts, refused=f"a zip inside {depth} others")
    else:
        # A zip at the top of a folder may be a whole class's. Any other archive is one student's.
        if allowance is None and (depth or len(file.parts) > 1 or not is_zip):
            allowance = [ZIP_ALLOWANCE * limit]
        try:
            yield from (_walk_zip if is_zip else _walk_tar)(
                io.BytesIO(file.data), file.parts, limit, allowance, depth + 1
            )
        except UNREADABLE as error:
            yield File(file.parts, refused=f"unreadable ({str(error).splitlines()[0]})")


def _walk_zip(stream: IO[bytes], parts: Parts, limit: int, allowance: list[int] | None, depth: int) -> Iterator[File]:
    """Yield each file in a zip, and refuse those that are unsafe or past the limits."""
    with zipfile.ZipFile(stream) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        if allowance and sum(not _is_clutter(member.filename) for member in members) > MOST_MEMBERS:
            yield File(parts, refused=f"a zip of more than {MOST_MEMBERS:,} files")
            return
        for member, following in zip(members, [*members[1:], None], strict=False):
            name = _zipped_name(member)
            here = _join(parts, name)
            if here == parts:
                continue
            if unread := _refused_or_skipped(
                parts, name, stat.S_ISLNK(member.external_attr >> 16), member.file_size, limit
            ):
                yield unread
            elif name.endswith("/"):
                if not (following and following.filename.startswith(member.filename)):
                    yield File((*here, ""), skipped="an empty folder")
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python unpacks the other methods without a bound, whatever size the zip declares.
                yield File(here, refused="packed by a method other than zip's usual deflate")
            elif allowance and member.file_size > allowance[0]:
                yield File(here, refused=f"its zip unpacks to more than {ZIP_ALLOWANCE * limit / MB:g} MB")
            else:
                if allowance:
                    allowance[0] -= member.file_size
                try:
                    with archive.open(member) as content:
                        file = File(here, content.read(member.file_size + 1), _modified_time(member))
                except UNREADABLE as error:
                    file = File(here, refused=f"unreadable ({error})")
                yield from [file] if file.refused else _walk_file(file, limit, allowance, depth)


def _walk_tar(stream: IO[bytes], parts: Parts, limit: int, allowance: list[int] | None, depth: int) -> Iterator[File]:
    """Yield each file in a tar. It has no index, so even a member that is skipped counts against the allowance."""
    stream.seek(0)
    with tarfile.open(fileobj=stream) as archive:
        for count, member in enumerate(archive):
            if allowance:
                allowance[0] -= member.size
                if allowance[0] < 0 or count >= MOST_MEMBERS:
                    most = f"{ZIP_ALLOWANCE * limit / MB:g} MB or {MOST_MEMBERS:,} files"
                    yield File(parts, refused=f"it unpacks to more than {most}, so the rest of it was not read")
                    return
            name = _normalise(member.name)
            if member.isdir() or _join(parts, name) == parts:
                continue
            if unread := _refused_or_skipped(parts, name, not member.isfile(), member.size, limit):
                yield unread
            elif content := archive.extractfile(member):
                modified = member.mtime if math.isfinite(member.mtime) else 0
                yield from _walk_file(File(_join(parts, name), content.read(), modified), limit, allowance, depth)


def _refused_or_skipped(parts: Parts, name: str, is_link: bool, size: int, limit: int) -> File | None:
    """Return a member of an archive that is not to be read, with the reason. Return None for any other."""
    here = _join(parts, name)
    if ".." in here or re.match(r"/|[A-Za-z]:/", name):
        return File((*parts, name) if name.startswith(("/", ".")) else here, refused="its path leaves the folder")
    if _is_clutter(name):
        outermost = next((depth for depth, part in enumerate(here, 1) if part in CLUTTER), len(here))
        return File(here[:outermost], skipped="a system file")
    if is_link:
        return File(here, refused=LINK)
    return File(here, refused=_too_big_message(limit)) if size > limit else None


def _is_clutter(name: str) -> bool:
    """Return True for a file that a system or a tool left, such as one in .git."""
    parts = name.rstrip("/").split("/")
    return not CLUTTER.isdisjoint(parts) or parts[-1].startswith("._")


def _join(parts: Parts, name: str) -> Parts:
    """Return the path of an archive's member, below the archive's own."""
    return (*parts, *(part for part in name.split("/") if part not in ("", ".")))


def _zipped_name(member: zipfile.ZipInfo) -> str:
    """Return a member's name. Many programs write UTF-8 without saying so, which Python reads as DOS's code page."""
    name = member.filename
    if not member.flag_bits & 0x800:
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _normalise(name).replace("\\", "/")


def _normalise(name: str) -> str:
    """Return a name that is printable, with composed accents. macOS's spelling of é must not make another student."""
    return unicodedata.normalize("NFC", printable(name))


def _too_big_message(limit: int) -> str:
    """Return the reason for skipping a file of more than `limit` bytes."""
    return f"larger than the limit of {limit / MB:g} MB (file_mb in the settings)"


def _modified_time(member: zipfile.ZipInfo) -> float:
    """Return when a zip's member was last changed, as a Unix time, or 0 if its date is not valid."""
    try:
        return datetime(*member.date_time).timestamp()
    except ValueError:
        return 0
