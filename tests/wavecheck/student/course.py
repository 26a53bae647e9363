"""A toy course whose check takes no time."""

import json
import zipfile

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

LESSON = "wavefronts/01-doubling.ipynb"
SETUP = """
def check(double):
    statuses = {"doubles 0": double(0) == 0, "doubles 4": double(4) == 8}
    requirements = [{"claim": claim, "status": "passed" if ok else "failed"} for claim, ok in statuses.items()]
    report = {"passed": all(statuses.values()), "requirements": requirements}
    display({"application/vnd.wavecheck.report+json": report}, raw=True)
    assert report["passed"]
"""
RIGHT = "def double(x): return 2 * x"


def course_cell(name, source, make=new_code_cell, tags=(), **grading):
    return make(source, id=name, metadata={"nbgrader": {"grade_id": name, **grading}, "tags": list(tags)})


def lesson(answer):
    return new_notebook(
        cells=[
            course_cell("setup", SETUP, tags=["setup"], locked=True),
            course_cell(answer, f"def {answer}(x): return None", solution=True),
            course_cell(f"{answer}-check", f"check({answer})", locked=True),
            course_cell(f"{answer}-points", "# worth 4", grade=True, locked=True, points=4),
            course_cell("question", "YOUR ANSWER HERE", new_markdown_cell, solution=True, points=2),
        ]
    )


def edit(path, rearrange=lambda cells: cells, **sources):
    notebook = json.loads(path.read_text())
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["id"], cell["source"])
    notebook["cells"] = rearrange(notebook["cells"])
    path.write_text(json.dumps(notebook))


def handed_in(folder, assignment="wavefronts"):
    with zipfile.ZipFile(folder / f"{assignment}-submission.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}
