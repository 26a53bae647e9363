"""`wavegrade init`: a course of one's own, with an example lesson."""

import re
import secrets
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from wavegrade.course.course import CONFIG
from wavegrade.settings import FILE

LESSON = Path("source/homework/01-first-kernels.ipynb")
EXAMPLE = Path(__file__).with_name("example_lesson.md")
KERNELSPEC = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

FILES = {
    CONFIG: '''\
"""nbgrader's settings for this course. nbgrader's own commands and `wavegrade` both read them."""

from wavegrade.plugins import add_course

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "{name}"
c.CourseDirectory.release_directory = "notebooks"
# nbgrader would otherwise skip what `wavegrade release` has written, and leave its gradebook without it.
c.GenerateAssignment.force = True

add_course(c)
''',
    FILE: """\
# The hidden inputs are drawn from this seed. Keep it from students, as you keep source/.
seed = "{seed}"

# due = 2030-03-01T23:59:00-05:00
""",
    "README.md": """\
# {name}

Each lesson is a notebook, with a `.checks` file that must stay beside it. You need Wavefronts installed, and no GPU.

Open a lesson in JupyterLab, and fill in each `YOUR CODE HERE`. In its folder, `wavefront status` shows which of your
answers pass, and `wavefront submit` writes the zip to hand in.
""",
    ".gitignore": ".ipynb_checkpoints/\n__pycache__/\ngradebook.db\n",
}


def write_course(folder: Path) -> None:
    """Write a new course in `folder`: its settings, a private seed, a README and the example lesson."""
    name = re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "course"
    (folder / LESSON).parent.mkdir(parents=True)
    for file, text in FILES.items():
        (folder / file).write_text(text.format(name=name, seed=secrets.token_hex(12)), encoding="utf-8")
    nbformat.write(lesson_from(EXAMPLE.read_text(encoding="utf-8")), folder / LESSON)


def lesson_from(markdown: str) -> nbformat.NotebookNode:
    """Convert Markdown to a notebook. Each block of Python is a code cell, and a rule parts two cells of prose."""
    cells: list[nbformat.NotebookNode] = []
    for number, part in enumerate(re.split(r"^```(?:python)?\n", markdown, flags=re.MULTILINE)):
        prose = (new_markdown_cell(text.strip()) for text in part.split("\n---\n") if text.strip())
        cells += [new_code_cell(part.strip())] if number % 2 else prose
    return new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC, "language_info": {"name": "python"}})
