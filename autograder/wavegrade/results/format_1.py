"""Read a results folder of format 1, which kept one notebook for each lesson, and no term."""

import csv
import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import nbformat

from wavecheck.grading.cells import read_notebook
from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.notes import Note
from wavecheck.grading.recognise import Recogniser
from wavecheck.grading.roles import ANSWERED, has_tag, name_of
from wavegrade.course.conventions import RUBRIC
from wavegrade.course.lessons import Lesson, read_lessons
from wavegrade.folder import ResultsFolder, read_json
from wavegrade.intake.hand_ins import work_digest
from wavegrade.lms import canvas
from wavegrade.results.changes import Published, out_of
from wavegrade.results.gradebook import Submitted, open_gradebook
from wavegrade.term.autograded import Autograded
from wavegrade.term.facts import Account, HandIn, LessonSettings, Term, UnusableFile

LATE = re.compile(r"(\d+) days? late")


def read_format_1(folder: ResultsFolder, course_lessons: Sequence[Lesson]) -> Term:
    """Return the term that the folder stands for. Its files and results are stored anew, and nothing is removed."""
    return _Reader(folder, course_lessons).term


class _Reader:
    def __init__(self, folder: ResultsFolder, course_lessons: Sequence[Lesson]) -> None:
        """Start reading a results folder of format 1 into a new term, with its own lessons and else the course's."""
        self._folder = folder
        config = folder.root / "nbgrader_config.py"
        course = re.search(r"course_id = '(.*)'", config.read_text(encoding="utf-8")) if config.exists() else None
        self.term = Term(course=course[1] if course else "wavefronts")
        self._graded = {each.key: each for each in read_lessons(sorted((folder.state / "source").glob("*")))}
        lessons = {each.key: each for each in course_lessons} | self._graded
        self._recognise = Recogniser({key: each.released for key, each in lessons.items()})
        self._model_answers: dict[str, dict[str, str]] = {key: {} for key in self._graded}
        self._book: dict[tuple[str, str], Submitted] = {}
        self._marked: Mapping[tuple[str, str], Any] = {}
        names = {}
        if folder.gradebook.exists():
            with open_gradebook(folder, self.term.course) as book:
                self._book = book.submitted()
                self._marked = book.markings()
                names = book.student_names()

        receipts = {path.parent.name: read_json(path) or {} for path in folder.root.glob("collected/*/receipt.json")}
        usual = Counter(receipt.get("lms", "") for receipt in receipts.values()).most_common(1)
        for student in sorted(receipts.keys() | names.keys()):
            receipt = receipts.get(student, {"lms": usual[0][0] if usual and student.isdecimal() else ""})
            self._read_student(student, receipt, names.get(student, ""))
        self._read_terms(course_lessons)

    def _read_student(self, student: str, receipt: dict[str, Any], name: str) -> None:
        """Add a student's account and notebooks to the term."""
        lms = "anonymous" if student.startswith("anon_") and receipt.get("lms") else receipt.get("lms", "")
        names = [each for each in dict.fromkeys([receipt.get("name", ""), name]) if each]
        listed = bool(name) and name != receipt.get("name")
        self.term.accounts[student] = Account(student, lms, student, name or receipt.get("name", ""), names, listed)
        attempts = receipt.get("attempts", {})
        missing = sorted(self._graded.keys() - attempts.keys())
        self.term.unusable_files += [
            UnusableFile(student, missing, path, "", "not kept") for path in receipt.get("strays", ())
        ]
        stamps = {
            key: each["handed_in"] and datetime.fromisoformat(each["handed_in"]) for key, each in attempts.items()
        }
        for stored_key, attempt in attempts.items():
            key = LessonKey(stored_key)
            data = (self._folder.root / "collected" / student / f"{key}.ipynb").read_bytes()
            reading, origin = read_notebook(data), attempt["origin"]
            # The gradebook has an assignment's latest time. If no file of it said so, a roster did.
            latest = _moment(self._book[student, key].time) if (student, key) in self._book else None
            uploads = canvas.read_names(origin.split("/"), [student]) if lms else {}
            upload = max((each.upload for each in uploads.values()), default=0)
            hand_in = HandIn(
                account=student,
                lesson=key,
                origin=origin,
                file=self._folder.store(data),
                beside={},
                digest=work_digest(reading.digest, {}),
                strength=attempt["strength"],
                worked=next((each.worked for each in self._recognise(origin, reading) if each.lesson == key), False),
                aside=".ipynb_checkpoints" in origin,
                notes=_notes(attempt["notes"]),
                stamp=stamps[key],
                listed=None if latest in stamps.values() else latest,
                upload=upload,
                attempt=upload,
                late=attempt["late"],
            )
            self.term.hand_ins.append(hand_in)
            if stored := read_json(self._folder.state / "results" / student / f"{key}.json"):
                self._read_result(hand_in, stored)

    def _read_result(self, hand_in: HandIn, stored: dict[str, Any]) -> None:
        """Store a notebook's result in today's form, and take the model answers out of it."""
        del stored["fingerprint"]
        result = Autograded(**stored)
        result.notes = _notes(stored["notes"])
        saved = read_json(self._folder.root / "autograded" / hand_in.account / f"{hand_in.lesson}.ipynb")
        book = nbformat.from_dict(saved) if saved else None
        if book:
            for above, cell in zip([None, *book.cells], book.cells, strict=False):
                if name_of(cell) in result.answers:
                    cell.metadata["tags"] = [*cell.metadata.get("tags", ()), ANSWERED]
                if above and has_tag(cell, RUBRIC):
                    model = re.sub(r"(?m)^> ?", "", cell.source).partition("see this). ")[2]
                    self._model_answers.setdefault(hand_in.lesson, {})[name_of(above)] = model
            book.cells = [cell for cell in book.cells if not has_tag(cell, RUBRIC)]
        self.term.results[hand_in.key] = name = hashlib.sha256(hand_in.key.encode()).hexdigest()
        result.store(self._folder, name, book)

    def _read_terms(self, course_lessons: Sequence[Lesson]) -> None:
        """Add each lesson's settings to the term, as far as the gradebook and grades.csv show them."""
        path, keys = self._folder.root / "grades.csv", {each.name: key for key, each in self._graded.items()}
        table = (
            list(csv.DictReader(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(True)))
            if path.exists()
            else []
        )
        lines = {
            (student, keys[line["notebook"]]): line
            for line in table
            if line.get("notebook") in keys and re.fullmatch(r"[\d.]*", line["score"] + line["max_score"])
            for student in {line["student"], line["student"].removeprefix("'")} & self.term.accounts.keys()
        }
        handed = Counter(each.lesson.assignment for each in self.term.hand_ins if each.lesson in self._graded)
        files = {each.key: each.files for each in course_lessons}
        for key, lesson in self._graded.items():
            theirs = [each for each in self.term.hand_ins if each.lesson == key and (each.account, key) in self._book]
            late = {each.account: self._lateness(each, lines.get((each.account, key), {})) for each in theirs}
            whole = replace(lesson, files=files.get(key, {}), model_answers=self._model_answers[key])
            self.term.lesson_settings[key] = [
                LessonSettings(
                    lesson=self._folder.store(whole.to_json().encode()),
                    required=bool(handed) and lesson.assignment == handed.most_common(1)[0][0],
                    due=next((_moment(row.due) for (_, at), row in self._book.items() if at == key), None),
                    late_penalty=max((round(share / days, 4) for days, share in late.values() if days), default=0),
                    carried=late,
                )
            ]
        published = Published()
        for (student, key), line in lines.items():
            score = out_of(float(line["score"]) if line["score"] else None, float(line["max_score"]))
            published.rows.setdefault(student, {})[key] = {"score": score}
        published.save(self._folder)

    def _lateness(self, hand_in: HandIn, line: Mapping[str, str]) -> tuple[int, float]:
        """Return the days late, and the share of the score that they cost when it was last worked out."""
        row, marks = self._book[hand_in.account, hand_in.lesson], self._marked[hand_in.account, hand_in.lesson].marks
        penalty, stated = row.penalty or 0, LATE.search(line.get("note", ""))
        scores = Autograded.read(self._folder, self.term.results.get(hand_in.key, "")).scores
        earned = sum(mark.extra for mark in marks.values())
        earned += sum(
            {**scores, **{n: m.score for n, m in marks.items() if m.score is not None}}[n] or 0 for n in scores
        )
        # Marks that were given after the last run are in the gradebook, but not yet in its penalty.
        if line.get("score") and abs(float(line["score"]) + penalty - earned) > 0.011:
            earned = float(line["score"]) + penalty
        due, time = _moment(row.due), hand_in.listed or hand_in.stamp
        days = int(stated[1]) if stated else max(1, (time - due).days + 1 if time and due else 1) if penalty else 0
        return days, min(1, penalty / earned) if earned else 0


def _moment(stored: str | None) -> datetime | None:
    """Read a time of the gradebook's, which is in UTC."""
    return datetime.fromisoformat(stored).replace(tzinfo=UTC) if stored else None


def _notes(stored: list[list[Any]]) -> list[Note]:
    """Read format 1's notes. It did not tell a suspicion from a guess, so the student sees neither."""
    return [Note(text, look, private=look) for text, look in stored]
