"""Turn one student's files into hand-ins: each notebook, with the files that lay beside it."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Sequence

from wavecheck.grading import extra_files
from wavecheck.grading.cells import read_notebook
from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note, suspicion
from wavecheck.grading.recognise import NAME_ONLY, PARTIAL, Match
from wavecheck.student.workspace import KEPT
from wavegrade.intake.download import DownloadedFile
from wavegrade.lms import canvas
from wavegrade.lms.system import Owner
from wavegrade.term.facts import HandIn

UNMENTIONED = "not a notebook"
"""The reason of a file that goes with a notebook, though its code does not mention it."""
BACKUP_FOLDERS = {".ipynb_checkpoints": "Jupyter's autosaved copy", KEPT: "a copy that `wavefront reset` set aside"}
SPARE = re.compile(r"(?<![a-z])(copy|old|backup|bak|draft)(?![a-z])", re.IGNORECASE)


def make_hand_ins(
    files: Sequence[DownloadedFile], lessons: Collection[LessonKey], beside_mb: float, keep: Callable[[bytes], str]
) -> list[HandIn]:
    """Return a hand-in for each notebook of `lessons`, as yet nobody's, and bring each file's `reason` up to date.

    `keep` stores a file, and returns its name.
    """
    hand_ins = []
    attempt = canvas.attempt_number(file.owner.upload for file in files if file.owner)
    for file in files:
        if not file.matches or not file.owner:
            continue
        matches, data = [match for match in file.matches if match.lesson in lessons], file.read()
        reading, near = read_notebook(data), _files_beside(file, file.owner, files)
        sizes = {name: each.copy.stat().st_size for name, each in near.items() if each.copy}
        chosen = extra_files.choose(reading.cells, sizes, lambda name: near[name].read(), beside_mb)  # noqa: B023
        for name in chosen.files:
            if name in chosen.named or near[name].reason:
                near[name].reason, near[name].look = "" if name in chosen.named else UNMENTIONED, False
        file.reason = "" if matches else "its lesson was not among those graded"
        if not matches:
            continue
        notebook, kept = keep(data), {name: keep(content) for name, content in chosen.files.items()}
        digest = work_digest(reading.digest, {name: kept[name] for name in chosen.named})
        too_big = [
            Note(f"{name} is past the {beside_mb:g} MB of files that a notebook may have beside it")
            for name in chosen.too_big[:3]
        ]
        hand_ins += [
            HandIn(
                account="",
                lesson=match.lesson,
                origin=file.path,
                file=notebook,
                beside=kept,
                digest=digest,
                strength=match.strength,
                worked=match.worked,
                aside=bool(_backup_kind(file.owner)) or not (match.damaged or match is file.matches[0]),
                notes=_notes_on_file(file, file.owner, match) + too_big,
                stamp=file.handed_in,
                upload=file.owner.upload,
                attempt=attempt,
                late=file.owner.late,
                modified=file.modified,
                rank=_rank(file.owner, match),
            )
            for match in matches
        ]
    return hand_ins


def work_digest(cells: str, named_files: dict[str, str]) -> str:
    """Return what is equal for the same work: a digest of the cells' text, and of the files that they mention."""
    return hashlib.sha256(json.dumps([cells, named_files], sort_keys=True).encode()).hexdigest()


def _files_beside(notebook: DownloadedFile, owner: Owner, files: Sequence[DownloadedFile]) -> dict[str, DownloadedFile]:
    """Return the files in the notebook's folder and below it, by their paths from there."""
    depth, near = len(notebook.parts) - 1, {}
    for file in files:
        is_below = file.parts[:depth] == notebook.parts[:depth] and file.parts[-1]
        if is_below and file.owner and file.owner.stated == owner.stated and not file.matches:
            name = "/".join(file.owner.inner[max(0, len(owner.inner) - 1) :])
            near[name] = file
            if owner.upload and len(owner.inner) == 1:
                near.setdefault(canvas.name_before_repeat(name), file)
    return {name: file for name, file in near.items() if name and ".." not in name.split("/")}


def _backup_kind(owner: Owner) -> str:
    """Return what kind of backup a file is, by its folder, or "" if it is none."""
    return next((BACKUP_FOLDERS[part] for part in owner.inner[:-1] if part in BACKUP_FOLDERS), "")


def _rank(owner: Owner, match: Match) -> list[int]:
    """Return a sort key that breaks a tie between files saved at one moment. The greatest counts.

    It prefers a file that is not named as a copy, then the least deep, then the highest numbers in its path.
    """
    path = "/".join(owner.inner).replace(match.lesson.name, "")
    return [not SPARE.search(path), -len(owner.inner), *(int(digits) for digits in re.findall(r"\d{1,18}", path))]


def _notes_on_file(file: DownloadedFile, owner: Owner, match: Match) -> list[Note]:
    """Return a note on each odd thing about a notebook's file, such as damage or another name."""
    name, lesson, notes = file.parts[-1], match.lesson.name, []
    if match.strength == NAME_ONLY:
        notes.append(Note(f"{name} is empty, cut short or not a notebook, and no cell of it could be read", look=True))
    elif match.damaged:
        notes.append(Note(f"{name} is cut short or damaged, so only its whole cells were graded", look=True))
    elif match.strength == PARTIAL:
        notes.append(Note(f"{name} holds only part of this lesson, and was graded as it", look=True))
    elif not _backup_kind(owner) and not re.search(rf"(^|_){re.escape(lesson)}(-\d+)?\.ipynb$", name):
        notes.append(Note(f"the notebook was renamed to {name}, and was recognised by its cells"))
    if copy := _backup_kind(owner):
        notes.append(Note(f"{copy} was graded, for want of a better one", look=True))
    return notes + [suspicion(text) for text in (owner.doubt, file.time_trouble) if text]
