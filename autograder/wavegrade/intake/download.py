"""Read each file of a download once, and say whose it is, what it is and when it was handed in."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from wavecheck.grading import handout
from wavecheck.grading.cells import read_notebook
from wavecheck.grading.recognise import Match, Recogniser, may_be_notebook
from wavecheck.student import posted
from wavefront.text import decode
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.intake.archives import Parts, walk
from wavegrade.intake.owners import find_owners
from wavegrade.lms import SYSTEMS
from wavegrade.lms.system import Owner
from wavegrade.progress import progress
from wavegrade.settings import Settings
from wavegrade.times import read_time

TIMESTAMP_FILE = "timestamp.txt"


@dataclass(eq=False, slots=True)
class DownloadedFile:
    """One file of a download, and what is known of it so far."""

    parts: Parts
    modified: float
    reason: str
    """Why it was not graded, or "" once it has been used."""
    look: bool = False
    copy: Path | None = None
    """Files wait on disk, so that memory does not grow with the class."""
    digest: str = ""
    """Of its content, if that was read."""
    matches: list[Match] = field(default_factory=list)
    receipt: Owner | None = None
    """Set if an LMS wrote this file about an upload."""
    owner: Owner | None = None
    handed_in: datetime | None = None
    time_trouble: str = ""

    @property
    def path(self) -> str:
        """Its path in the download, as text."""
        return "/".join(self.parts)

    def read(self) -> bytes:
        """Return its content, or nothing if that was not read."""
        return self.copy.read_bytes() if self.copy else b""


def read_download(
    submissions: Path,
    scratch: Path,
    lessons: Sequence[Lesson],
    settings: Settings,
    known: Collection[str],
    teams: Collection[str] = (),
) -> list[DownloadedFile]:
    """Read a download. `known` has the ids of students who were met already, and `teams` the names of groups."""
    files = _read_files(submissions, scratch, lessons, settings.limits.file_mb)
    notebooks = [file.parts for file in files if file.matches]
    assignments = {lesson.assignment for lesson in lessons}
    names = {file.receipt.student: file.receipt.name for file in files if file.receipt and file.receipt.student}
    owners = find_owners([file.parts for file in files], notebooks, assignments, {*known, *names}, teams)
    for file, owner in zip(files, owners, strict=True):
        file.owner = owner and replace(owner, name=owner.name or names.get(owner.student, ""))
    _skip_exchange_files(files)
    _skip_receipts(files)
    stamps = {
        file.parts[:-1]: file
        for file in files
        if file.parts[-1] == TIMESTAMP_FILE and file.copy and not _is_uploaded(file)
    }
    for file in files:
        if file.owner and file.matches:
            enclosing = (file.parts[:length] for length in range(1, len(file.parts)))
            _set_hand_in_time(
                file, file.owner, next((stamps[parts] for parts in enclosing if parts in stamps), None), settings
            )
        elif file.matches:
            file.reason, file.look = "a notebook, but its path does not say whose", True
    if not any(file.matches and file.owner for file in files):
        listing = "".join(f"\n  {file.path}: {file.reason}" for file in files[:10])
        raise Refusal(
            f"No student's notebook of this course is in {submissions}. Give a folder with one subfolder a student, "
            f"an nbgrader exchange, or the zip that your LMS downloads.{listing}"
        )
    return files


def _read_files(submissions: Path, scratch: Path, lessons: Sequence[Lesson], file_mb: float) -> list[DownloadedFile]:
    """Copy each file of a download to `scratch`, and recognise the lessons and the receipts among them."""
    recognise, files = Recogniser({lesson.key: lesson.released for lesson in lessons}), list[DownloadedFile]()
    graded = {lesson.key for lesson in lessons if lesson.points}
    for file in progress(walk(submissions, file_mb), "Collecting", "files"):
        seen, name = DownloadedFile(file.parts, file.modified, file.skipped or ""), file.parts[-1] if file.parts else ""
        if file.refused:
            seen.reason, seen.look = f"refused: {file.refused}", True
        elif name.endswith(handout.SUFFIX):
            seen.reason = "the checks that were handed out"
        elif name.endswith(posted.SUFFIX):
            seen.reason = "the record of the lessons that were handed out"
        elif not file.skipped:
            matches = recognise(name, read_notebook(file.data)) if may_be_notebook(name, file.data) else []
            seen.matches = [match for match in matches if match.lesson in graded]
            if name != TIMESTAMP_FILE:
                seen.reason = "a page with nothing to grade" if matches else "not a notebook of this course"
                seen.look = not matches
            seen.receipt = next(filter(None, (lms.read_receipt(name, file.data) for lms in SYSTEMS)), None)
            seen.copy, seen.digest = scratch / str(len(files)), hashlib.sha256(file.data).hexdigest()
            seen.copy.write_bytes(file.data)
        files.append(seen)
    return files


def _skip_exchange_files(files: Sequence[DownloadedFile]) -> None:
    """Mark the files in an nbgrader exchange's outbound/ and feedback/ as not students' work."""
    dated = (file.parts for file in files if file.owner and file.owner.stated)
    courses = {parts[: parts.index("inbound")] for parts in dated if "inbound" in parts}
    released = {(*course, name) for course in courses for name in ("outbound", "feedback")}
    for file in files:
        if not file.owner and any(file.parts[: len(top)] == top for top in released):
            file.reason, file.look, file.matches = "handed out through the exchange", False, []


def _skip_receipts(files: Sequence[DownloadedFile]) -> None:
    """Mark the receipts and the index page that an LMS adds to a download as not students' work.

    A receipt that came with no file stays, since it may hold typed text.
    """
    uploads = {(file.owner.student, file.owner.stated) for file in files if file.owner and not file.receipt}
    is_from_lms = any(file.owner and file.owner.lms for file in files)
    for file in files:
        is_receipt = file.receipt and file.owner and (file.owner.student, file.owner.stated) in uploads
        if is_receipt or (is_from_lms and not file.owner and file.parts[-1] == "index.html"):
            file.reason, file.look, file.owner = "written by the LMS", False, None


def _is_uploaded(stamp: DownloadedFile) -> bool:
    """Return True if this timestamp.txt came through an LMS. No LMS writes one, so the student did."""
    return bool(stamp.owner and stamp.owner.lms)


def _set_hand_in_time(file: DownloadedFile, owner: Owner, stamp: DownloadedFile | None, settings: Settings) -> None:
    """Set a file's time from its path, or else from `stamp`. nbgrader's stamps are in UTC.

    `stamp` is the outermost timestamp.txt, since one further in is the student's own.
    """
    if not owner.stated and not stamp:
        return
    text = owner.stated
    try:
        if stamp and not text:
            text = decode(stamp.read()[:200]).strip()
        file.handed_in = read_time(text, settings.zone if owner.lms else settings.zone or UTC)
    except ValueError as error:
        file.time_trouble = f"its hand-in time {text[:60]!r} was refused: {error}"
        if stamp and not owner.stated:
            stamp.reason, stamp.look = f"refused: {error}", True
