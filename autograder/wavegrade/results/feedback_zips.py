"""Write each homework's feedback as one zip, which Canvas or Moodle hands back to the class.

A page goes back under the ids that its work came under, so the LMS shows it to whoever sent that work. An LMS gives
a group's file to every member. So a page is sent only if it is the same for all who may see it.
"""

import hashlib
import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from wavegrade.lms import SYSTEMS
from wavegrade.lms.system import FeedbackFile, Lms
from wavegrade.names import list_names
from wavegrade.results.changes import WrittenZip
from wavegrade.results.columns import Column, Hold
from wavegrade.results.import_files import ImportFiles
from wavegrade.results.student_pages import StudentPages, page_heading, render_page
from wavegrade.term.facts import HandIn
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row
from wavegrade.term.students import Student

NO_UPLOAD = "the LMS has no upload of theirs to attach a page to"
UNKNOWN_GROUP = "their work came under another name, so others may see its page"
SHARED_ID = "their group's id is also a participant's number, which an older Moodle would take it for"
PAGES_DIFFER = "the members of their group have different pages"


class FeedbackZips:
    """The feedback zips of a results folder. They hold the pages of the students who are in the import files."""

    def __init__(self, index: TermIndex, written: dict[str, WrittenZip]) -> None:
        """Start from what was `written`, which is by each zip's name and is kept up to date."""
        self._index = index
        self._written = written

    @property
    def remarks(self) -> list[str]:
        """A line on each set of finished students whose pages are not in a zip."""
        return [remark for each in self._written.values() for remark in each.remarks]

    def write(self, imports: ImportFiles, pages: StudentPages) -> list[str]:
        """Bring the zips up to date with the students' pages, and return their names."""
        used = {account.lms for account in self._index.term.accounts.values()}
        before = dict(self._written)
        self._written.clear()
        for lms in (each for each in SYSTEMS if each.feedback_file and each.key in used):
            for column in (each for each in imports.columns if not each.parts):
                name = f"{lms.key}-{column.name}-feedback.zip"
                path = self._index.folder.root / "lms" / name
                holds = imports.holds[column]
                digest = self._digest(lms, column, holds, pages)
                old = before.get(name)
                if old and old.digest == digest and (not old.has_pages or _has_digest(path, digest)):
                    self._written[name] = old
                else:
                    self._written[name] = WrittenZip(digest, *self._write_zip(path, digest, lms, column, holds, pages))
        return [name for name, each in self._written.items() if each.has_pages]

    def _digest(self, lms: Lms, column: Column, holds: Mapping[Student, Hold], pages: StudentPages) -> str:
        """Return a digest of all that a column's zip is made from."""
        sections = [pages.digests[row] for rows in column.rows.values() for row in rows]
        names = [student.name for student in column.rows if student not in holds]
        facts = self._assignment(lms, column), sorted(student.id for student in holds), names
        return hashlib.sha256(b"".join(sections) + repr(facts).encode()).hexdigest()

    def _write_zip(
        self, path: Path, comment: str, lms: Lms, column: Column, holds: Mapping[Student, Hold], pages: StudentPages
    ) -> tuple[bool, list[str]]:
        """Write one zip, unless it has no pages. Return whether it has any, and a line on who is left out."""
        viewers, left_out = self._viewers(lms, column, holds)
        old = _read_members(path)
        members: dict[str, tuple[bytes, bytes]] = {}
        for file, students in viewers.items():
            rows = column.rows[students[0]]
            group = rows[0].work.group
            title = group.name if group and students[1:] else students[0].name or students[0].id
            sections = [pages.digests[row] for student in students for row in column.rows[student]]
            digest = hashlib.sha256(repr((title, sections)).encode()).hexdigest().encode()
            if file.name in old and old[file.name][0] == digest:
                members[file.name] = old[file.name]
                continue
            own, *others = (pages.sections(column.rows[student]) for student in students)
            if all(each == own for each in others):
                members[file.name] = digest, file.pack(render_page("feedback.html", page_heading(title, rows), own))
            else:
                left_out[PAGES_DIFFER].update(students)
        if members:
            self._index.folder.write(path, _zipped(members, comment))
        return bool(members), [
            f"{path.name} has no page for {list_names((each.label for each in students), 8, '; ')}: {reason}. "
            "Hand theirs back from feedback/."
            for reason, students in left_out.items()
        ]

    def _viewers(
        self, lms: Lms, column: Column, holds: Mapping[Student, Hold]
    ) -> tuple[dict[FeedbackFile, list[Student]], dict[str, set[Student]]]:
        """Return the students who will see each feedback file in the LMS, and by reason those who get none."""
        assert lms.feedback_file
        assignment = self._assignment(lms, column)
        accounts = self._index.term.accounts
        here = {id for id, each in accounts.items() if (each.lms, each.assignment) == (lms.key, assignment)}
        numbers = {accounts[id].number for id in here}
        viewers: dict[FeedbackFile, dict[Student, None]] = defaultdict(dict)
        left_out: dict[str, set[Student]] = defaultdict(set)
        for student, rows in column.rows.items():
            ids = here.intersection(account.id for account in student.accounts)
            uploads = [each for row in rows for each in row.work.hand_ins if each.account in here]
            if student in holds or not ids or not any(row.counted or row.score for row in rows):
                continue
            # Only a student's latest upload is still attached in the LMS. A group's is attached for every member.
            upload = max((each for each in uploads if each.account in ids or each.sent_as), key=_age, default=None)
            file = upload and lms.feedback_file(upload.origin.split("/"), accounts[upload.account].number)
            if not upload or not file:
                left_out[NO_UPLOAD].add(student)
            elif upload.sent_as and not any(row.work.group for row in rows):
                left_out[UNKNOWN_GROUP].add(student)
            elif file.id in numbers and file.id != accounts[upload.account].number:
                left_out[SHARED_ID].add(student)
            else:
                viewers[file] |= dict.fromkeys([student, *_partners(lms, upload, rows)])
        finished = {
            file: list(students)
            for file, students in viewers.items()
            if all(student in column.rows and student not in holds for student in students)
        }
        for students in (students for file, students in viewers.items() if file not in finished):
            left_out[PAGES_DIFFER].update(each for each in students if each in column.rows and each not in holds)
        return finished, left_out

    def _assignment(self, lms: Lms, column: Column) -> int:
        """Return the Moodle assignment that a column's feedback goes to: its own, or the latest of its lessons.

        Lessons of which only starters have come belong to no assignment yet, so it is the one that those came from.
        In another LMS it is 0.
        """
        if not lms.renumbers:
            return 0
        term = self._index.term
        lessons = (row.lesson.key for row in next(iter(column.rows.values())))
        if known := column.assignment or max((term.moodle.get(lesson, 0) for lesson in lessons), default=0):
            return known
        attempts = (row.counted for rows in column.rows.values() for row in rows if row.counted)
        return max((term.accounts[each.hand_in.account].assignment for each in attempts), default=0)


def _partners(lms: Lms, upload: HandIn, rows: Sequence[Row]) -> Iterator[Student]:
    """Yield the members of the rows' groups to whom the LMS may also show feedback on this upload."""
    for group in filter(None, (row.work.group for row in rows)):
        if upload.sent_as or upload.may_be_group or (lms.grades_whole_groups and not group.doubt):
            yield from group.members


def _age(hand_in: HandIn) -> tuple[int, int]:
    """Return a sort key that puts a student's later uploads after their earlier ones."""
    return hand_in.upload, hand_in.run


def _read_members(path: Path) -> dict[str, tuple[bytes, bytes]]:
    """Return the digest and the content of each file in a zip that we wrote. One that is damaged has none."""
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {each.filename: (each.comment, archive.read(each)) for each in archive.infolist()}
    return {}


def _has_digest(path: Path, digest: str) -> bool:
    """Return True if a zip ends with this comment. A run that was killed may have left another than it recorded."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-len(digest), os.SEEK_END)
        return file.read() == digest.encode()
    return False


def _zipped(members: Mapping[str, tuple[bytes, bytes]], comment: str) -> bytes:
    """Return a zip with each file's digest as its comment. It is not compressed, since each mark writes it again."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.comment = comment.encode()
        for name, (digest, content) in members.items():
            member = zipfile.ZipInfo(name)
            member.comment = digest
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content)
    return data.getvalue()
