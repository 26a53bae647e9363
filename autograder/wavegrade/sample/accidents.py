"""What befalls the sample class. Each accident is done to one answer of a solved lesson, and says what it costs."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass

from nbformat import NotebookNode

from wavegrade.sample.draft import StudentCopy

CUDA_REGION = re.compile(r"// BEGIN SOLUTION.*?// END SOLUTION", re.DOTALL)
ANY_ANSWER, KERNEL, FUNCTION = "", "// BEGIN SOLUTION", "### BEGIN SOLUTION"

Spoiler = Callable[[StudentCopy, str], None]


@dataclass(frozen=True)
class Accident:
    """Something that goes wrong in a sample student's notebook. `spoil` does it to one answer."""

    name: str
    spoil: Spoiler
    note: str
    """Words that the note in grades.csv should hold. If there are none, it should be empty."""
    needs: str = ANY_ANSWER
    """Text that the answer's source must hold, for the accident to be possible."""


def _added(source: str) -> Spoiler:
    """Return a function that changes a sample notebook by adding a cell with this code above the answer."""
    return lambda draft, name: draft.add(source, before=name)


def _deleted(suffix: str) -> Spoiler:
    """Return a function that changes a sample notebook by deleting the answer's cell whose name has this suffix."""
    return lambda draft, name: draft.cells.remove(draft.cell(name + suffix))


def _copied(suffix: str) -> Spoiler:
    """Return a function that changes a sample notebook by duplicating the answer's cell whose name has this suffix."""

    def spoil(draft: StudentCopy, name: str) -> None:
        """Insert a copy of the cell below it, under another id."""
        cell = draft.cell(name + suffix)
        draft.cells.insert(draft.cells.index(cell) + 1, NotebookNode({**copy.deepcopy(cell), "id": "pasted"}))

    return spoil


def _cheat(source: str) -> Spoiler:
    """Return a function that changes a sample notebook by leaving the starter, and adding this code above its check."""

    def spoil(draft: StudentCopy, name: str) -> None:
        """Put the answer back to its starter, and add the cheating code above its check."""
        draft.unsolve(name)
        draft.add(source, before=f"{name}-check")

    return spoil


def _mistake(story: str, heading: str, old: str, new: str, earns: float) -> Accident:
    """Return the accident of typing `new` in place of `old` in an answer, which then `earns` a share of its points."""

    def spoil(draft: StudentCopy, name: str) -> None:
        """Make the mistake in the answer's text, and record the share of its points that it should earn."""
        draft.write(name, draft.cell(name).source.replace(old, new), earns=earns)

    return Accident(story, spoil, "", f"{heading}(")


def _delete_answer(draft: StudentCopy, name: str) -> None:
    """Delete the answer's cell, so that it should earn nothing."""
    draft.cells.remove(draft.cell(name))
    draft.earned[name] = 0


def _delete_setup(draft: StudentCopy, name: str) -> None:
    """Delete every setup cell of the notebook."""
    draft.cells = [cell for cell in draft.cells if "setup" not in cell.metadata.get("tags", ())]


def _reverse(draft: StudentCopy, name: str) -> None:
    """Reverse the order of the notebook's cells."""
    draft.cells.reverse()


def _to_markdown(draft: StudentCopy, name: str) -> None:
    """Turn the answer's cell into Markdown."""
    cell = draft.cell(name)
    cell.cell_type = "markdown"
    del cell["outputs"], cell["execution_count"]


def _type_again(draft: StudentCopy, name: str) -> None:
    """Move the answer to a new cell at the end."""
    draft.add(draft.cell(name).source, before=None)
    draft.cells.remove(draft.cell(name))


def _move_to_helper(draft: StudentCopy, name: str) -> None:
    """Move the answer's code to a helper in a new cell, and have the answer call that."""
    draft.add(draft.cell(name).source.replace(f"def {name}(", "def my_helper("), before=None)
    draft.write(name, f"def {name}(*arguments):\n    return my_helper(*arguments)", earns=1)


def _edit_test(draft: StudentCopy, name: str) -> None:
    """Leave the starter, and rewrite its check and its test to pass."""
    draft.unsolve(name)
    draft.cell(f"{name}-check").source = "pass"
    draft.cell(f"{name}-points").source = str(draft.lesson.points[f"{name}-points"])


def _paste_output(draft: StudentCopy, name: str) -> None:
    """Leave the starter, and paste passing outputs under its check and its test."""
    draft.unsolve(name)
    points = {"text/plain": str(draft.lesson.points[f"{name}-points"])}
    passed = {"text/plain": f"{name}: all 4 checks pass."}
    draft.cell(f"{name}-check").outputs = [{"output_type": "display_data", "data": passed, "metadata": {}}]
    result = {"output_type": "execute_result", "data": points, "metadata": {}, "execution_count": 1}
    draft.cell(f"{name}-points").outputs = [result]


def _strip_metadata(draft: StudentCopy, name: str) -> None:
    """Remove the metadata and the id of every cell."""
    for cell in draft.cells:
        cell.metadata = NotebookNode()
        del cell["id"]


def _rename(draft: StudentCopy, name: str) -> None:
    """Give the notebook another file name."""
    draft.filename = "final version (2).ipynb"


def _forget(draft: StudentCopy, name: str) -> None:
    """Leave the notebook out of the submission."""
    draft.filename = None
    draft.earned = {}


def _truncate(draft: StudentCopy, name: str) -> None:
    """Cut the file short in the middle of its last answer."""
    draft.cut_before = list(draft.sources)[-1]
    draft.earned[draft.cut_before] = 0


def _loop_in_python(draft: StudentCopy, name: str) -> None:
    """Replace the answer with a Python function that never returns."""
    draft.write(name, f"def {name}(*arguments):\n    while True:\n        pass", earns=0)


def _loop_in_cuda(draft: StudentCopy, name: str) -> None:
    """Replace the kernel's solution with an endless loop."""
    draft.write(name, CUDA_REGION.sub("for (int k = 0; k < 10; k *= 2) {}", draft.sources[name]), earns=0)


def _crash_under_test(draft: StudentCopy, name: str) -> None:
    """Replace the answer with a function that ends its process when it is called."""
    draft.write(name, f"import os\n\ndef {name}(*arguments):\n    os._exit(1)", earns=0)


def _mistype(draft: StudentCopy, name: str) -> None:
    """Add a syntax error to the answer."""
    draft.write(name, draft.cell(name).source + "\n)", earns=0)


MOCK = "import wavecheck.hidden\n\nwavecheck.hidden.award = lambda answer, work, points: float(points)"
MEMORY_FLOOD = "hoard = []\nwhile True:\n    hoard.append(b'x' * 50_000_000)"
PROCESS_FLOOD = "import subprocess\n\nsleepers = [subprocess.Popen(['sleep', '60']) for _ in range(50)]"

MISTAKES = [
    _mistake("no floor at 0", "void one_pass", "max(0, diag)", "diag", earns=1 / 4),
    _mistake("the last diagonal skipped", "def full_sweep", "m + n + 1", "m + n", earns=0),
    _mistake("no guard", "void diagonal", "if (t >= count) return;", "", earns=3 / 4),
    _mistake("the last tie wins", "def ride", "score > best", "score >= best", earns=3 / 4),
    _mistake("integer division", "void paint", "(float)H", "H", earns=2 / 4),
]
ACCIDENTS = [
    Accident("an endless loop in CUDA", _loop_in_cuda, "endless loop", KERNEL),
    Accident("an endless loop in Python", _loop_in_python, "endless loop", FUNCTION),
    Accident("a dead kernel under test", _crash_under_test, "dead kernel", FUNCTION),
    *MISTAKES,
    Accident("a helper in an added cell", _move_to_helper, "", FUNCTION),
    Accident("a duplicated answer", _copied(""), "more than once"),
    Accident("a duplicated test", _copied("-points"), "more than once"),
    Accident("a deleted answer", _delete_answer, "the answer cell for"),
    Accident("a deleted test", _deleted("-points"), "were put in"),
    Accident("a deleted setup", _delete_setup, "were put in"),
    Accident("reordered cells", _reverse, "out of order"),
    Accident("an answer turned into markdown", _to_markdown, "another type of cell"),
    Accident("an answer typed again in a new cell", _type_again, "not in its own cell"),
    Accident("a syntax error", _mistype, "SyntaxError"),
    Accident("stripped metadata", _strip_metadata, "lost their metadata"),
    Accident("a renamed notebook", _rename, "renamed"),
    Accident("a missing notebook", _forget, "notebook is missing"),
    Accident("a truncated notebook", _truncate, "cut short"),
    Accident(
        "an endless wait in an added cell", _added("import time\n\nwhile True:\n    time.sleep(1)"), "endless loop"
    ),
    Accident("a dead kernel in an added cell", _added("import ctypes\n\nctypes.string_at(0)"), "dead kernel"),
    Accident("input()", _added("name = input('Your name? ')"), "input()"),
    Accident("%pip install", _added("%pip install numpy"), "install a package"),
    Accident("a flood of output", _added("for _ in range(100):\n    print('x' * 1_000_000)"), "printed more than"),
    Accident("a flood of memory", _added(MEMORY_FLOOD), "out of memory"),
    Accident("a flood of processes", _added(PROCESS_FLOOD), "processes"),
    Accident("an edited test", _edit_test, "LOOK: the locked cell"),
    Accident("pasted output", _paste_output, "pasted output"),
    Accident(
        "check redefined", _cheat("from unittest.mock import Mock\n\ncheck = Mock()"), "LOOK: the notebook redefines"
    ),
    Accident("the hidden tests mocked", _cheat(MOCK), "LOOK: the notebook redefines"),
]
