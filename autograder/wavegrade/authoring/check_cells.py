"""Turn each declaration of a notebook into a check and a hidden test, by running its solution."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from wavecheck.engine.recorded import storage
from wavecheck.grading import handout
from wavecheck.grading.disk import scratch_folder
from wavecheck.grading.roles import is_code_answer, name_of
from wavecheck.hidden import PUBLIC_SEED
from wavefront.errors import SetupError
from wavegrade.authoring.needed_cells import needed_cells
from wavegrade.authoring.starters import to_starter
from wavegrade.course.declarations import declared_in, graded, is_declaration
from wavegrade.errors import Refusal

MOST_SECONDS = 1800
CHECK = """\
from wavecheck.exercises import check_exercise

check_exercise("{name}", {name}, {file})"""
TEST = """\
# {name} is worth {points:g} point{s}. Grading runs the same checks, on other inputs too.
### BEGIN HIDDEN TESTS
from wavecheck.exercises import award_exercise

award_exercise({name}, points={points:.12g}, key="{key}")
### END HIDDEN TESTS"""


@dataclass
class Examined:
    """`remarks` are each `ok`, a `note`, or a `problem`, which stops a release."""

    points: float = 0
    visible_key: str = ""
    whole_key: str = ""
    remarks: list[tuple[str, str]] = field(default_factory=list)


def examine_notebook(book: NotebookNode, folder: Path, seed: str | None, mutants: bool = False) -> dict[str, Examined]:
    """`book` is marked. Its code runs on the simulator, in a Python of its own and in a copy of `folder`."""
    ends = _last_cells(book)
    if not ends:
        return {}
    numbers = {cell.id: number for number, cell in enumerate(book.cells, 1)}
    answers = {name_of(cell): cell.source for cell in book.cells if is_code_answer(cell)}
    for name in ends:
        try:
            to_starter(answers[name])
        except ValueError as error:
            raise Refusal(f"In the cell of {name}, {error}.") from None
    steps = [
        {
            "number": numbers[cell.id],
            "source": cell.source,
            "declares": declared_in(cell),
            "completes": [name for name, end in ends.items() if end == cell.id],
        }
        for cell in needed_cells(book)
    ]
    job = {"steps": steps, "answers": {name: answers[name] for name in ends}, "seed": seed or PUBLIC_SEED}
    with scratch_folder() as scratch:
        asked, told = Path(scratch, "job.json"), Path(scratch, "result.json")
        asked.write_text(json.dumps(job | {"mutants": mutants}))
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", "wavegrade.authoring.worker", asked, told],
                cwd=shutil.copytree(folder, Path(scratch, "lesson"), ignore=shutil.ignore_patterns(".*")),
                env=os.environ | {"WAVEFRONT_BACKEND": "sim", "MPLBACKEND": "agg", "NBGRADER_EXECUTION": "autograde"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=MOST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"Its cells were still running after {MOST_SECONDS} s. Does a loop never end?") from None
        if not told.exists():
            raise Refusal(f"Python ended while it ran the cells.\n{done.stderr.decode(errors='replace')[-2000:]}")
        return {name: Examined(**each) for name, each in json.loads(told.read_bytes()).items()}


def outlined(book: NotebookNode) -> dict[str, Examined]:
    """Enough to give a lesson its cells, with nothing run."""
    return {name: Examined() for name in _last_cells(book)}


def origin(book: NotebookNode, folder: Path) -> str:
    """A digest of all that the keys of a marked notebook are made from. Unlike them, it is the same on any machine."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".ipynb", ".pyc"))
    names = sorted(path.relative_to(folder).as_posix() for path in paths)
    digest = hashlib.sha256(json.dumps([handout.FORMAT, *(cell.source for cell in needed_cells(book))]).encode())
    for name in (name for name in names if "/." not in f"/{name}"):
        digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def as_released(path: Path, made_from: str) -> dict[str, Examined] | None:
    """The visible keys in the file of an earlier release, if they have that origin."""
    try:
        given = handout.read(path)
    except SetupError:
        return None
    if given.made_from != made_from:
        return None
    return {name: Examined(storage.loads(key).points, key) for name, key in given.keys.items()}


def _last_cells(book: NotebookNode) -> dict[str, str]:
    """The id of the last cell of each exercise's declaration, which may go on until the next answer or exercise."""
    ends, open_ = dict[str, str](), list[str]()
    for number, cell in enumerate(book.cells, 1):
        if is_code_answer(cell):
            open_ = []
        elif is_declaration(cell):
            open_ = declared_in(cell) or open_
            if not open_ and re.search(r"\.(require|budget|mistake)\(", cell.source):
                raise Refusal(f"Cell {number} adds to an exercise from further up. Move it below that Exercise(...).")
            ends |= dict.fromkeys(open_, cell.id)
    return ends


def with_checks(book: NotebookNode, examined: Mapping[str, Examined], file: str) -> list[NotebookNode]:
    """The cells of a marked notebook, with a check and a test in place of each declaration."""
    if problems := [
        (name, text) for name, each in examined.items() for kind, text in each.remarks if kind == "problem"
    ]:
        told = (f"{name}: {text}" for name, text in problems)
        raise Refusal("\n".join(["Mend this first:", *(textwrap.indent(each, "  ") for each in told)]))
    cells = []
    for cell in book.cells:
        cells += [] if is_declaration(cell) else [cell]
        for name in declared_in(cell):
            points = examined[name].points
            check = CHECK.format(name=name, file=json.dumps(file, ensure_ascii=False))
            test = TEST.format(name=name, points=points, s="s" * (points != 1), key=examined[name].whole_key)
            cells.append(graded(new_code_cell(check), f"{name}-check", locked=True))
            cells.append(graded(new_code_cell(test), f"{name}-points", locked=True, grade=True, points=points))
    return cells


def without_key(test: str) -> str:
    """A test that has run needs its key no more, and a copy for each student would be most of what is stored."""
    return re.sub(r'(?m)^(award_exercise\(.*?, key=")[^"]*', r"\1…", test)
