"""A course of three tiny lessons that keeps the real one's conventions, and costs almost nothing to grade."""

import copy
import csv
import functools
import io
import shutil
import zipfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from wavegrade.sample.draft import StudentCopy

ROOT = Path(__file__).parents[2]


def cell(name, source, *, markdown=False, tags=(), **nbgrader):
    made = (new_markdown_cell if markdown else new_code_cell)(source, id=name)
    if nbgrader:
        blank = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        made.metadata["nbgrader"] = {**blank, "grade_id": name, **nbgrader}
    if tags:
        made.metadata["tags"] = list(tags)
    return made


def hidden_test(name, points, body):
    source = f"# {name} is worth {points} points.\n### BEGIN HIDDEN TESTS\n{body}\n### END HIDDEN TESTS"
    return cell(f"{name}-points", source, grade=True, locked=True, points=points)


def exercise(name, expression, cases):
    answer = (
        f"def {name}(x):\n    ### BEGIN SOLUTION\n    #| return None\n    return {expression}\n    ### END SOLUTION"
    )
    body = f"share([{name}(x) == y for x, y in {cases}], points={len(cases)})"
    return [
        cell(name, answer, solution=True),
        cell(f"{name}-check", f"assert {name}({cases[0][0]}) == {cases[0][1]}", locked=True),
        hidden_test(name, len(cases), body),
    ]


def lesson(title, *exercises):
    setup = "import math\n\ndef share(passes, points):\n    return points * sum(passes) / len(passes)"
    return notebook(
        cell("title", f"# {title}", markdown=True),
        cell("setup", setup, locked=True, tags=["setup"]),
        cell("example", f"TWO = 2\nprint({title!r}, TWO)"),
        *(part for parts in exercises for part in parts),
        cell("ask", f"Say in your own words what {title} is for.", markdown=True),
        cell(
            "question",
            "=== BEGIN SOLUTION ===\nA model answer.\n=== END SOLUTION ===",
            markdown=True,
            grade=True,
            solution=True,
            points=2,
        ),
        cell("elsewhere", f"{title} turns up elsewhere too.", markdown=True),
    )


def notebook(*cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=list(cells), metadata={"kernelspec": kernel})


def write(path, book):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(book, path)
    return path


def read(path):
    return nbformat.read(path, 4)


def find(book, name):
    return next(cell for cell in book.cells if cell.get("id") == name)


# 01-scale is worth 4 + 2 + 2 points, 02-roots 2 + 2, and the optional 07-cubes 2 + 2.
LESSONS = {
    "toy/00-welcome": lambda: notebook(cell("hello", "# Welcome", markdown=True)),
    "toy/01-scale": lambda: lesson(
        "Scaling",
        exercise("double", "2 * x", [(0, 0), (1, 2), (7001, 14002), (-4, -8)]),
        exercise("negate", "-x", [(1, -1), (-5, 5)]),
    ),
    "toy/02-roots": lambda: lesson("Rooting", exercise("root", "math.isqrt(x)", [(4, 2), (81, 9)])),
    "extra/07-cubes": lambda: lesson("Cubing", exercise("cube", "x**3", [(2, 8), (3, 27)])),
}


def make_course(root):
    for key, make in LESSONS.items():
        write(root / "source" / f"{key}.ipynb", make())
    shutil.copy(ROOT / "nbgrader_config.py", root)
    return root


@functools.cache
def _source(key):
    return LESSONS[key]()


def solved(lesson):
    """A student's copy of one of these lessons with every answer right, to spoil further."""
    draft = StudentCopy(lesson, copy.deepcopy(_source(lesson.key)))
    draft.solve_all()
    return draft


def save(path, content):
    """Write a draft, text or bytes, and the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def as_bytes(content):
    content = content.text() if isinstance(content, StudentCopy) else content
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return data.getvalue()


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def grades(folder):
    """The rows of grades.csv, by student and notebook."""
    return {(row["student"], row["notebook"]): row for row in table(folder / "grades.csv")}
