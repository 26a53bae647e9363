"""Read a posted file as a student has it: the zip under any name, or the folder that it was unpacked to."""

import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from wavecheck.student import posted
from wavefront.errors import Explained, InputError

MOST_MB = 500
AGAIN = "Download it again from your course's page."


@dataclass(frozen=True)
class Download:
    """The content of a file that an instructor posted."""

    records: list[posted.Record]
    files: dict[Path, bytes]
    """What lies in the assignments' folders. Where the zip was unpacked, the student may have begun on them."""


def read_download(given: Path) -> Download:
    """Read a posted zip, or the folder that it was unpacked to. Raise InputError if it is neither."""
    path = Path(os.path.expanduser(given))
    if not path.exists() and path.suffix.lower() == ".zip" and path.with_suffix("").is_dir():
        path = path.with_suffix("")
        print(f"Reading the folder {path}, as the zip has been unpacked.")
    if not path.exists():
        raise InputError(f"There is no {path.resolve()}. Give the path of the file that you downloaded, in quotes.")
    if path.is_dir():
        return _from_folder(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _from_zip(archive, path)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        RuntimeError,
        UnicodeError,
        OSError,
    ) as error:
        if isinstance(error, (PermissionError, Explained)):
            raise
        raise InputError(f"{path} is not a whole zip: it is damaged, or is another kind of file. {AGAIN}") from None


def _from_folder(path: Path) -> Download:
    """Read the folder that a posted zip was unpacked to, or a folder that holds just one such."""
    inner = [each for each in path.iterdir() if each.is_dir() and posted.paths_in(each)]
    # A folder such as Downloads may hold several, and then only the student knows which.
    root = inner[0] if len(inner) == 1 and not posted.paths_in(path) else path
    records = _required(posted.records_in(root), path)
    found = (file for name in _assignments(records) for file in sorted((root / name).rglob("*")) if file.is_file())
    return Download(records, {name: file.read_bytes() for file in found if _is_wanted(name := file.relative_to(root))})


def _from_zip(archive: zipfile.ZipFile, path: Path) -> Download:
    """Read a posted zip. Refuse one that is huge, or has a path that leaves its folder."""
    members = {each.filename.replace("\\", "/").removeprefix("./"): each for each in archive.infolist()}
    members = {name: each for name, each in members.items() if name and not name.endswith("/")}
    if leaving := [name for name in members if not posted.stays_inside(name)]:
        raise InputError(f"{path} has a path that leaves its folder, {leaving[0]!r}. Tell your instructor.")
    if sum(each.file_size for each in members.values()) > MOST_MB << 20:
        raise InputError(f"{path} unpacks to more than {MOST_MB} MB, so it is not a file of lessons.")
    wanted = {Path(name): each for name, each in members.items() if _is_wanted(Path(name))}
    found = [name for name in wanted if (name.parent.name, name.suffix) == (posted.FOLDER, posted.SUFFIX)]
    records = _required([posted.read(archive.read(wanted[name]), path) for name in found], path)
    root = found[0].parent.parent  # A zip that was unpacked and packed again has a folder around it all.
    folders = {root / name for name in _assignments(records)}
    inside = (name for name in wanted if not folders.isdisjoint(name.parents))
    return Download(records, {name.relative_to(root): archive.read(wanted[name]) for name in inside})


def _required(records: list[posted.Record], path: Path) -> list[posted.Record]:
    """Return `records` unchanged. If there are none, raise InputError to say that `path` is not a file of lessons."""
    if not records:
        raise InputError(
            f"{path} is not a file of lessons: it has no {posted.FOLDER}/ in it. "
            "Give the zip that your instructor posted, or the folder that it was unpacked to."
        )
    return records


def _assignments(records: list[posted.Record]) -> list[str]:
    """Return the names of the assignments that these records hand out."""
    return sorted({name.parts[0] for record in records for name in record.files})


def _is_wanted(name: Path) -> bool:
    """Return False for hidden files, and for what macOS and Python add to a folder."""
    return not any(part.startswith((".", "__MACOSX", "__pycache__")) for part in name.parts)
