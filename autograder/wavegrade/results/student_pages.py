"""Write each student's feedback page, the instructor's page on them, and their notebooks.

A page has a section for each lesson, which carries a digest of all that it was made from. A section whose digest
still holds is taken from the old page, so a week's run draws only that week's.
"""

import functools
import hashlib
import json
import marshal
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wavegrade.folder import read_if_there
from wavegrade.names import folder_name
from wavegrade.progress import progress
from wavegrade.results import shown_answers
from wavegrade.results.ranking import Rank, Rankings
from wavegrade.results.templating import templates
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row
from wavegrade.times import format_time

# No text from a student or a marker can hold these, since it is escaped.
SECTION_START, SECTION_END = b"<!--section ", b"<!--end-->\n"
SECTIONS = b"<!--sections-->"
DIGEST_LENGTH = 32
NOTEBOOK_FOLDERS = ("collected", "autograded")


class StudentPages:
    """The pages and notebooks of a results folder's students."""

    def __init__(self, index: TermIndex) -> None:
        """Prepare to write the students' pages in the results folder of `index`."""
        self._index = index
        self._root = index.folder.root
        self.digests: dict[Row, bytes] = {}
        """That of each row's section."""

    def write(self, students_rows: Sequence[Sequence[Row]], graded_in_lms: Mapping[Row, str], ranks: Rankings) -> None:
        """Bring the files of these students up to date. `graded_in_lms` has the rows whose grade is not ours."""
        for rows in progress([rows for rows in students_rows if rows], "Writing", "students"):
            student = rows[0].student
            own_ranks: dict[str, dict[str, Rank]] = {}
            for (lesson, test), entries in ranks.items():
                if student in entries:
                    own_ranks.setdefault(lesson, {})[test] = entries[student]
            self._write_student(rows, graded_in_lms, own_ranks)

    def sections(self, rows: Sequence[Row]) -> list[bytes]:
        """Return the feedback on these rows of one student, as `write` left it, without the digests."""
        written = _read_sections(self._root / "feedback" / f"{rows[0].student.id}.html")
        return [written[self.digests[row]].partition(b"-->")[2].removesuffix(SECTION_END) for row in rows]

    def _write_student(
        self, rows: Sequence[Row], graded_in_lms: Mapping[Row, str], ranks: Mapping[str, Mapping[str, Rank]]
    ) -> None:
        """Write one student's two pages, and draw each section that they do not hold yet."""
        student = rows[0].student
        paths = {part: self._root / part / f"{student.id}.html" for part in ("feedback", "review")}
        sections = {part: _read_sections(path) for part, path in paths.items()}
        assignments = {row.lesson.assignment for row in rows}
        collected, autograded = (self._notebooks_in(f"{part}/{student.id}", assignments) for part in NOTEBOOK_FOLDERS)
        notebooks = collected & autograded
        for row in rows:
            own_ranks = ranks.get(row.lesson.name, {})
            digest = self.digests[row] = self._digest(row, graded_in_lms.get(row, ""), own_ranks)
            has_notebooks = not row.counted or f"{row.lesson.key}.ipynb" in notebooks
            if not (digest in sections["feedback"] and digest in sections["review"] and has_notebooks):
                drawn = self._write_row(row, graded_in_lms.get(row, ""), own_ranks)
                for part in paths:
                    sections[part][digest] = SECTION_START + digest + b"-->" + drawn[part].encode() + SECTION_END
        heading = page_heading(student.name, [row for row in rows if row not in graded_in_lms], student.id)
        for part, path in paths.items():
            page = render_page(f"{part}.html", heading, [sections[part][self.digests[row]] for row in rows])
            self._index.folder.write(path, page)

    def _digest(self, row: Row, lms_note: str, ranks: Mapping[str, Rank]) -> bytes:
        """Return a digest of all that a row's sections and files are made from."""
        index, work = self._index, row.work
        hand_ins = work.group.hand_ins if work.group else work.hand_ins
        files, times = [], [row.due, row.time]
        for each in hand_ins:
            files.append((each.key, each.origin, each.worked, index.result_of(each)))
            times.append(each.listed or each.stamp)
        rare = ranks, index.unusable_files(work), row.notes, row.settled, row.decision
        facts: Any = (
            (_code_version(), row.settings.lesson, index.term.timezone, row.student.id, lms_note),
            (files, row.counted and row.counted.hand_in.key, [time and time.timestamp() for time in times]),
            (row.score, [*map(tuple, row.parts)], row.days_late, row.tested.diagnoses, row.marking.comments),
            {name: [*map(tuple, entries)] for name, entries in row.marking.log.items()},
            any(rare) and repr(rare),
        )
        # Version 2 writes the values alone, and not which of them are one object. It is much faster than JSON.
        return hashlib.sha256(marshal.dumps(facts, 2)).hexdigest()[:DIGEST_LENGTH].encode()

    def _notebooks_in(self, folder: str, assignments: Iterable[str]) -> set[str]:
        """Return the `assignment/name` of each file that one student's folder has for these assignments."""
        found: set[str] = set()
        for assignment in assignments:
            with suppress(FileNotFoundError):
                found |= {f"{assignment}/{name}" for name in os.listdir(f"{self._root}/{folder}/{assignment}")}
        return found

    def _write_row(self, row: Row, lms_note: str, ranks: Mapping[str, Rank]) -> dict[str, str]:
        """Write a row's notebooks and files, and return its section of each of the two pages."""
        index, folder = self._index, self._index.folder
        book = shown_answers.with_model_answers(index, row)
        collected, autograded = (
            self._root / part / row.student.id / f"{row.lesson.key}.ipynb" for part in NOTEBOOK_FOLDERS
        )
        if row.counted:
            folder.write(collected, folder.read_stored(row.counted.hand_in.file))
            folder.write(autograded, json.dumps(book))
        else:
            collected.unlink(missing_ok=True)
            autograded.unlink(missing_ok=True)
        files = files_of(index, row)
        for name in files:
            folder.write(self._root / "review/files" / name, folder.read_stored(name.partition("/")[0]))
        values = {
            "row": row,
            "lms_note": lms_note,
            "answers": shown_answers.answers(row, book),
            "own_cells": shown_answers.own_cells(book),
            "zone": index.term.timezone,
            "ranks": ranks,
        }
        return {
            "feedback": templates.get_template("feedback_section.html").render(values),
            "review": templates.get_template("review_section.html").render(values, files=files),
        }


def page_heading(name: str, rows: Sequence[Row], id: str = "") -> dict[str, object]:
    """Return what the top of a page says of these rows. `name` and `id` are a student's, or a group's."""
    lost = (row.tested.diagnoses.get(part.name) for row in rows for part in row.parts if part.score < part.points)
    return {
        "name": name,
        "id": id,
        "rows": rows,
        "most": sum(row.max_score for row in rows),
        "unmarked": sum(row.unmarked for row in rows),
        "lost_points": any(lost),
    }


def render_page(template: str, heading: Mapping[str, object], sections: Sequence[bytes]) -> bytes:
    """Return a page with these sections below its heading."""
    return templates.get_template(template).render(heading).encode().replace(SECTIONS, b"".join(sections))


def files_of(index: TermIndex, row: Row) -> dict[str, tuple[str, str]]:
    """Return all that was handed in for a lesson: under `stored name/file name`, its origin and a word on it."""
    files: dict[str, tuple[str, str]] = {}

    def add(stored: str, origin: str, what: str) -> None:
        """List one stored file, with where it came from and a word on it, unless it is listed already."""
        files.setdefault(f"{stored}/{folder_name(origin.rpartition('/')[2])}", (origin, what))

    if row.counted:
        add(row.counted.hand_in.file, row.counted.hand_in.origin, "counts")
        for name, stored in row.counted.hand_in.beside.items():
            add(stored, name, "beside the notebook")
    for each in [*row.work.hand_ins, *index.choices(row.work)]:
        time = each.listed or each.stamp
        when = f"of {format_time(time, index.term.timezone)}, " if time else ""
        add(each.file, each.origin, f"{when}does not count" if each.worked else "has no answers")
    for file in index.unusable_files(row.work):
        if file.file:
            add(file.file, file.origin, file.reason)
    return files


def _read_sections(page: Path) -> dict[bytes, bytes]:
    """Return the whole sections of a page by their digests. A page that is missing has none."""
    data = read_if_there(page)
    pieces = data[data.find(SECTION_START) :].split(SECTION_END)[:-1]
    start = len(SECTION_START)
    return {piece[start : start + DIGEST_LENGTH]: piece + SECTION_END for piece in pieces}


@functools.cache
def _code_version() -> str:
    """Return a digest of the code and the templates that draw a section."""
    here = Path(__file__).parent
    paths = [Path(__file__), here / "shown_answers.py", here / "templating.py", *sorted(here.glob("templates/*"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
