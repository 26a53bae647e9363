"""A large class's term on Canvas, in toy lessons, for `benchmarks.grading term`.

The notebooks run in the grader's own process, and that time is taken off. What is left is the cost of the record.
"""

import contextlib
import csv
import io
import json
import multiprocessing
import os
import random
import resource
import shutil
import string
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from tests.support import toy
from wavegrade.course.course import Course
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish
from wavegrade.sample.draft import StudentCopy
from wavegrade.term.marks import GivenMark, Outcome

WEEKS = 12
FIRST_ID = 10_000


class LongTerm:
    """Each week, 2% send nothing, and a fifth get one of two exercises wrong."""

    def __init__(self, root: Path, size: int) -> None:
        self.root = root
        self.results = root / "results"
        self.chance = random.Random(0)
        self.names = {FIRST_ID + number: self._word().title() for number in range(size)}
        self.vocabulary = [self._word() for _ in range(3000)]

    def _word(self) -> str:
        return "".join(self.chance.choices(string.ascii_lowercase, k=7))

    def write_course(self) -> None:
        """Write a lesson and a homework for each week."""
        settings = "timezone = 'UTC'\nlate_penalty = 0.1\n"
        for week in range(1, WEEKS + 1):
            exercises = (toy.exercise(f"{name}{week}", f"{week} * x", [(1, week), (2, 2 * week)]) for name in "fg")
            toy.write(self.root / f"course/source/toy/{week:02}-week.ipynb", toy.lesson(f"Week {week}", *exercises))
            settings += f"[[homework]]\nname = 'week-{week}'\nlessons = [{week}]\ndue = 2030-{week:02}-01\n"
        shutil.copy(toy.ROOT / "nbgrader_config.py", self.root / "course")
        toy.save(self.root / "course/wavegrade.toml", settings)

    def hand_in(self, week: int) -> None:
        """Write a week's download, and a class list with the grades that the import files hold."""
        _, (lesson,) = Course(self.root / "course").lessons({}, [f"{week:02}"])
        draft = StudentCopy(lesson, toy.read(self.root / f"course/source/{lesson.key}.ipynb"))
        draft.solve_all()
        draft.cell("question").source = "WORDS"
        right = draft.text()
        draft.cell(f"g{week}").source = f"def g{week}(x):\n    return {week}"
        wrong = draft.text()
        members = {}
        for id, name in self.names.items():
            if self.chance.random() > 0.02:
                words = " ".join(self.chance.choices(self.vocabulary, k=40))
                notebook = (wrong if self.chance.random() < 0.2 else right).replace("WORDS", words)
                upload = f"{name.lower()}student_{id}_{week * 100_000 + id}_toy.zip"
                members[upload] = toy.zipped({f"toy/{lesson.name}.ipynb": notebook})
        toy.save(self.root / f"week-{week}.zip", toy.zipped(members))

        columns = {f"week-{each} ({each})": self._imported(f"week-{each}") for each in range(1, WEEKS + 1)}
        with (self.root / "roster.csv").open("w", newline="") as file:
            lines = csv.writer(file)
            lines.writerow(["Student", "ID", "Section", *columns])
            for id, name in self.names.items():
                lines.writerow([f"{name}, Student", id, "A", *(grades.get(str(id)) for grades in columns.values())])

    def _imported(self, homework: str) -> dict[str, str]:
        path = self.results / f"lms/canvas-{homework}.csv"
        return {line["ID"]: line[homework] for line in toy.table(path)} if path.exists() else {}

    def grade(self, week: int, root: Path | None = None) -> float:
        """Grade a week in a new process, and return its CPU seconds beyond running the notebooks."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(grade_week, root or self.root, week).result()

    def keep_copy(self, week: int) -> None:
        """Copy the term as it stands before this week is graded."""
        shutil.copytree(self.root, self.root.with_name(f"before-{week}"))

    def grade_copy(self, week: int) -> float:
        """Grade a week once more, from what `keep_copy` kept, and return its CPU seconds as `grade` does."""
        root = shutil.copytree(self.root.with_name(f"before-{week}"), self.root.with_name("again"))
        os.sync()
        seconds = self.grade(week, root)
        shutil.rmtree(root)
        return seconds

    def mark_all(self) -> None:
        """Give every written answer a mark and a comment, and write the results."""
        with open_index(self.results) as index, contextlib.redirect_stdout(io.StringIO()):
            with open_gradebook(index.folder, index.term.course) as book:
                for each in book.submitted().values():
                    if each.work:
                        book.set_mark(each.id, "question", 0.5)
                        book.set_comment(each.id, "question", "Say why.")
                        book.log_mark(each.id, "question", GivenMark(0, "a", "", "w", 1, 2, "Say why.", Outcome.TAKEN))
            publish(index)

    def settle(self) -> tuple[float, float]:
        """Return the CPU seconds of `wavegrade settle` until it shows the score, and until it ends."""
        command = [sys.executable, "-m", "wavegrade", "settle", str(self.results), str(FIRST_ID), "12", "--score", "1"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            line = process.stdout.readline()
            shown = _cpu_seconds(process)
            process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        if "settled, with 1 of 6" not in line:
            raise SystemExit(f"settle said: {line}")
        return shown, usage.ru_utime + usage.ru_stime

    def mark_in_server(self, count: int) -> dict[str, list[float]]:
        """Return the server's CPU seconds to start, and for each of `count` marks and decisions with its next page."""
        from tests.browser.lab import serve

        with open_index(self.results) as index, open_gradebook(index.folder, index.term.course) as book:
            ids = [each.id for (_, lesson), each in book.submitted().items() if lesson == "toy/12-week" and each.work]
        before = set(psutil.Process().children())
        with serve(self.root, "wavegrade", "mark", self.results) as url:
            (server,) = set(psutil.Process().children()) - before
            browser = _Browser(url)
            seconds: dict[str, list[float]] = {"start": [_cpu_seconds(server)], "mark": [], "decision": []}
            for id in ids[1 : count + 1]:
                browser.ask(f"submissions/{id}/")
                grades = json.loads(browser.ask(f"api/grades?submission_id={id}"))
                grade = next(each["id"] for each in grades if each["name"] == "question")
                with _timed(server, seconds["mark"]):
                    browser.ask(f"api/grade/{grade}", '{"manual_score": 1.25}', "PUT")
                    page = browser.ask(f"submissions/{id}/")
                with _timed(server, seconds["decision"]):
                    page += browser.ask(f"submissions/{id}/", "score=0.75", "POST")
                if ".25 of 6" not in page or "0.75 of 6" not in page:
                    raise SystemExit("The page does not show the mark or the decision.")
        return seconds


def grade_week(root: Path, week: int) -> float:
    """Grade a week, and return this process's CPU seconds so far, less those of running the notebooks."""
    from tests.support.teacher import run_here
    from wavegrade import cli
    from wavegrade.running import notebook, pool

    running: list[float] = []

    def timed(*arguments: Any) -> Any:
        start = time.thread_time()
        result = grade_notebook(*arguments)
        running.append(time.thread_time() - start)
        return result

    grade_notebook = pool.grade_notebook
    options = ["--roster", "roster.csv", "--only", f"week-{week}", "--out", "results", "--course", "course", "--jobs=1"]
    with (
        mock.patch.object(notebook, "execute", run_here),
        mock.patch.object(pool, "grade_notebook", timed),
        contextlib.chdir(root),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        if cli.main(["grade", f"week-{week}.zip", *options]):
            raise SystemExit(f"Grading week {week} failed.")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime - sum(running)


class _Browser:
    """Asks the marking server what its pages would."""

    def __init__(self, url: str) -> None:
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._base, self._token = url.split("/?token=")

    def ask(self, path: str, body: str | None = None, method: str = "GET") -> str:
        data = None if body is None else body.encode()
        request = urllib.request.Request(f"{self._base}/formgrader/{path}", data, method=method)
        request.add_header("Authorization", f"token {self._token}")
        if method == "PUT":
            request.add_header("Content-Type", "application/json")
        with self._opener.open(request) as reply:
            return reply.read().decode()


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


@contextlib.contextmanager
def _timed(process: psutil.Process, seconds: list[float]) -> Iterator[None]:
    start = _cpu_seconds(process)
    yield
    seconds.append(_cpu_seconds(process) - start)
