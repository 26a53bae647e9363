"""Measure `wavegrade grade`: against stock nbgrader, as the class grows, and as the term does. Run nothing else."""

import argparse
import contextlib
import csv
import os
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
from nbgrader.api import Gradebook

from benchmarks.long_term import WEEKS, LongTerm
from wavecheck.grading.roles import is_code_answer
from wavecheck.student.search_path import path_with_our_commands
from wavegrade.course.course import CONFIG, Course
from wavegrade.sample.classroom import EXPECTED, write_sample
from wavegrade.sample.expected import differences
from wavegrade.settings import Settings

COURSE = Course(Path(__file__).resolve().parents[1])
ASSIGNMENT = "wavefronts"
CORES = 2
MOST_FOR_STOCK = 8
"""Stock nbgrader starts a kernel for each notebook and shares nothing, so a few students show what each costs."""
TURNS = 7
MB = 1 << 20
ENVIRONMENT = os.environ | {
    "PATH": path_with_our_commands(),
    "WAVEFRONT_BACKEND": "sim",
}


@dataclass(frozen=True)
class Cost:
    """What some commands took. `total_mb` includes all the processes that they start.

    `cpu_seconds` are the whole machine's, less the benchmark's own, since no parent is told those of a killed sandbox.
    """

    seconds: float
    cpu_seconds: float
    grader_mb: float
    total_mb: float


def measure(commands: Sequence[Sequence[str]], folder: Path) -> Cost:
    """Run the commands side by side, and return their times and their peak memory."""
    start, grader, total = time.monotonic(), 0, 0
    cpu_before = _cpu_seconds_of_others()
    with tempfile.TemporaryFile("w+") as log:
        runs = [psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log) for command in commands]
        while running := [run for run in runs if run.poll() is None]:
            with contextlib.suppress(psutil.Error):
                own = sum(run.memory_info().rss for run in running)
                children = [child for run in running for child in run.children(recursive=True)]
                grader = max(grader, own)
                total = max(total, own + sum(child.memory_full_info().pss for child in children))
            time.sleep(0.25)
        if any(run.wait() for run in runs):
            log.seek(0)
            raise SystemExit(f"{' '.join(commands[0])} failed:\n{log.read()[-3000:]}")
    return Cost(time.monotonic() - start, _cpu_seconds_of_others() - cpu_before, grader / MB, total / MB)


def _cpu_seconds_of_others() -> float:
    machine = psutil.cpu_times()
    return float(machine.user + machine.nice + machine.system - time.process_time())


def make_kernels_differ(submissions: Path) -> None:
    """Put the student's name in each kernel that they wrote. The grader judges the same text only once."""
    released = (nbformat.read(path, 4) for path in (COURSE.root / "notebooks" / ASSIGNMENT).glob("*.ipynb"))
    given = {cell.source for book in released for cell in book.cells}
    for path in submissions.glob("*/*.ipynb"):
        book = nbformat.read(path, 4)
        for cell in book.cells:
            if is_code_answer(cell) and cell.source not in given:
                cell.source = cell.source.replace("__global__", f"/* {path.parent.name} */ __global__")
        nbformat.write(book, path)


def ours(folder: Path, only: Sequence[str]) -> Cost:
    """Grade the sample class in `folder`, which must get the scores that it was built to get."""
    (folder / "settings.toml").touch()
    options = ["--course", str(COURSE.root), "--settings", "settings.toml", "--jobs", str(CORES), "--only", *only]
    cost = measure([["wavegrade", "grade", "submissions", "--out", "out", *options]], folder)
    if wrong := differences(folder / EXPECTED, folder / "out/grades.csv"):
        raise SystemExit("\n".join(wrong))
    return cost


def stock(folder: Path, students: Sequence[str]) -> Cost:
    """nbgrader's default autograder. It uses one core, so the class is split between as many as we get."""
    root = folder / "stock"
    shutil.copytree(COURSE.source, root / "source")
    shutil.copy(COURSE.root / CONFIG, root)
    measure([["nbgrader", "generate_assignment", ASSIGNMENT]], root)
    (root / CONFIG).write_text((root / CONFIG).read_text() + '\ndel c["Autograde"]\n')
    for index, student in enumerate(students):
        shutil.copytree(folder / "submissions" / student, root / f"part-{index % CORES}" / student / ASSIGNMENT)
    part = "--CourseDirectory.submitted_directory=part-{}"
    cost = measure([["nbgrader", "autograde", ASSIGNMENT, part.format(index)] for index in range(CORES)], root)

    expected = Counter[str]()
    for row in csv.DictReader((folder / EXPECTED).read_text().splitlines()):
        if row["student"] in students:
            expected[row["student"]] += int(row["score"])
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", COURSE.id) as book:
        if (scores := {each: book.find_submission(ASSIGNMENT, each).score for each in students}) != dict(expected):
            raise SystemExit(f"Stock nbgrader gave {scores}, not {dict(expected)}.")
    return cost


def throughput(size: int) -> None:
    """The class has no accidents, since a single copied cell ends stock nbgrader's run.

    It is graded as it is, and again with as many wrong answers as students. A notebook with one runs twice.
    """
    print(f"| CPU seconds a student, in a class of {size} | stock nbgrader | `wavegrade grade` | against stock |")
    print("|---|---|---|---|")
    for name, mistakes in {
        "answers right or untouched": False,
        "and a wrong one in a sixth of the notebooks": True,
    }.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_sample(
                COURSE, Settings(), [ASSIGNMENT], folder := Path(scratch), size, accidents=False, mistakes=mistakes
            )
            make_kernels_differ(folder / "submissions")
            students = sorted(path.name for path in (folder / "submissions").iterdir())
            peer = stock(folder, students[:MOST_FOR_STOCK]).cpu_seconds / min(size, MOST_FOR_STOCK)
            own = ours(folder, [ASSIGNMENT]).cpu_seconds / size
        print(f"| {name} | {peer:.1f} | {own:.2f} | {peer / own:.1f}× |", flush=True)


def growth(sizes: Sequence[int], only: Sequence[str]) -> None:
    """Each class has every accident, so the peak in all includes a student who fills the memory limit."""
    print("| students | seconds | again, unchanged | peak MB, grader | peak MB, in all |\n|---|---|---|---|---|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_sample(COURSE, Settings(), only, folder := Path(scratch), size)
            cost, again = ours(folder, only), ours(folder, only)
        print(
            f"| {size} | {cost.seconds:.0f} | {again.seconds:.0f} | {cost.grader_mb:.0f} | {cost.total_mb:.0f} |",
            flush=True,
        )


def term(size: int) -> None:
    """Print the CPU seconds of a first and a twelfth week, and of a mark and a decision after them."""
    with tempfile.TemporaryDirectory() as scratch:
        long_term = LongTerm(Path(scratch) / "term", size)
        long_term.write_course()
        for week in range(1, WEEKS + 1):
            if week == WEEKS:
                long_term.mark_all()
            long_term.hand_in(week)
            if week in (1, WEEKS):
                long_term.keep_copy(week)
            long_term.grade(week)
        # One run's time moves by a tenth, so the two weeks take turns.
        pairs = [(long_term.grade_copy(1), long_term.grade_copy(WEEKS)) for _ in range(TURNS)]
        long_term.mark_all()
        shown, ended = long_term.settle()
        server = long_term.mark_in_server(5)
    print(f"| {size} students | CPU seconds |\n|---|---|")
    first, last = map(statistics.median, zip(*pairs, strict=True))
    ratios = sorted(late / early for early, late in pairs)
    print(f"| `grade`, beyond running the notebooks: week 1 and week {WEEKS} | {first:.1f} and {last:.1f} |")
    print(f"| their ratio | {statistics.median(ratios):.2f}×, from {ratios[0]:.2f} to {ratios[-1]:.2f} |")
    print(f"| `settle`, until it shows the score, and until it ends | {shown:.2f} and {ended:.1f} |")
    print(f"| `mark`, until it serves | {server['start'][0]:.1f} |")
    for name in ("mark", "decision"):
        print(f"| a {name} there, until the page shows it | {min(server[name]):.2f} to {max(server[name]):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["throughput", "growth", "term"])
    parser.add_argument("sizes", type=int, nargs="*", help="students (default: 8 40, 30 100 300, or 1200)")
    parser.add_argument("--only", nargs="+", default=[ASSIGNMENT], help="lessons, for a shorter run of growth")
    options = parser.parse_args()
    if options.what == "growth":
        growth(options.sizes or [30, 100, 300], options.only)
    elif options.what == "term":
        for size in options.sizes or [1200]:
            term(size)
    else:
        for size in options.sizes or [8, 40]:
            throughput(size)


if __name__ == "__main__":
    main()
