"""An instructor who grades the toy course week after week into one folder."""

import contextlib
import copy
import csv
import functools
import json
import os
import shutil

import pytest
from nbformat import NotebookNode
from nbgrader import api
from sqlalchemy import URL, create_engine, event

from tests.support import toy
from wavecheck.grading.roles import is_test
from wavegrade.cli import main
from wavegrade.course.course import Course
from wavegrade.running import notebook


class Teacher:
    def __init__(self, root, lessons):
        self.root, self.lessons, self.out = root, lessons, root / "out"
        self.course = toy.make_course(root / "course")

    def notebook(self, name, *, wrong=(), words="Because."):
        draft = toy.solved(self.lessons[name])
        draft.cell("question").source = words
        for answer in wrong:
            draft.unsolve(answer)
        return draft.text()

    def starter(self, name):
        return json.dumps(self.lessons[name].released)

    def set(self, settings):
        toy.save(self.course / "wavegrade.toml", settings)

    def download(self, name, members):
        return toy.save(self.root / f"{name}.zip", toy.zipped(members))

    def grade(self, download, *only, roster=None, status=0):
        options = ["--out", self.out, "--course", self.course, "--jobs", 1, *(["--only", *only] if only else [])]
        options += ["--roster", toy.save(self.root / "roster.csv", roster)] if roster else []
        ended = main(["grade", *map(str, [download, *options])])
        assert status in (ended, None)
        return ended

    def settle(self, *arguments, status=0):
        assert main(["settle", str(self.out), *arguments]) == status

    def mark(self, student, lesson, score, comment=None, cell="question", extra=None):
        """As the formgrader does. Returns what the cell was out of."""
        with api.Gradebook(URL.create("sqlite", database=str(self.out / "gradebook.db"))) as book:
            given = book.find_grade(cell, lesson, "toy", student)
            most = given.max_score
            given.manual_score = score(most) if callable(score) else score
            given.needs_manual_grade, given.extra_credit = False, extra
            if comment:
                book.find_comment(cell, lesson, "toy", student).manual_comment = comment
            book.db.commit()
        return most

    def scores(self):
        return {(student, name[:2]): row["score"] for (student, name), row in toy.grades(self.out).items()}

    def note(self, student, lesson):
        return next(
            row["note"] for (s, name), row in toy.grades(self.out).items() if (s, name[:2]) == (student, lesson)
        )

    def imported(self, name):
        """What an LMS would take from one of our files: each grade, under the student's id there."""
        _, *lines = csv.reader(self.page(f"lms/{name}.csv").splitlines())
        ids, grade = {"canvas": ((1, 3), 5), "moodle": ((0,), 2)}.get(name.partition("-")[0], ((0,), 1))
        grades = {"".join(line[at] for at in ids).removeprefix("Participant "): line[grade] for line in lines}
        return {id: grade for id, grade in grades.items() if id}

    def changes(self):
        return toy.table(self.out / "changes.csv")

    def page(self, name):
        return (self.out / name).read_text()


_generated = {}


@pytest.fixture
def teacher(tmp_path, lessons, monkeypatch):
    """These tests are about the record, so the steps that take seconds are made quick."""
    generate = Course.outline

    def lessons_once(course, points, only, due=()):
        if (key := json.dumps(points)) not in _generated:
            _generated[key] = generate(course, points, ())[0]
        every = copy.copy(_generated[key])
        return every, [lesson for lesson in every if lesson.points and lesson.key in course.keys(only)], {}

    monkeypatch.setattr(Course, "outline", lessons_once)
    monkeypatch.setattr(notebook, "execute", run_here)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(api, "create_engine", functools.cache(_engine))
    return Teacher(tmp_path, lessons)


def _engine(url, **options):
    """Kept from one run to the next, it translates each query once. Closing a gradebook still closes its file."""
    engine = create_engine(url, **options)
    event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = OFF"))
    return engine


def run_here(book, saved, sandbox, seed, files, seconds):
    names = {}
    for cell in (cell for cell in book.cells if cell.cell_type == "code" and cell.id != "example"):
        if is_test(cell):
            points = NotebookNode({"text/plain": repr(float(eval(cell.source, names)))})
            cell.outputs = [NotebookNode(output_type="execute_result", data=points, metadata={}, execution_count=1)]
        else:
            with contextlib.suppress(AssertionError):
                exec(cell.source, names)
    return []


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(renames):
    """End whatever runs here at its next rename after so many: every lasting change is one. Yields their targets."""
    rename, done = os.replace, []

    def counted(source, target):
        if len(done) >= renames:
            raise Killed
        rename(source, target)
        done.append(os.path.basename(target))

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(os, "replace", counted)
        patch.setattr(shutil, "rmtree", functools.partial(_unless_killed, shutil.rmtree, done, renames))
        yield done


def _unless_killed(remove, done, renames, *arguments, **options):
    """A killed process tidies nothing."""
    if len(done) < renames:
        remove(*arguments, **options)
