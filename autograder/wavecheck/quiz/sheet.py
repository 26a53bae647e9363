"""A quiz as plain data, and as HTML for paper or a notebook. All its text is escaped."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from html import escape

import numpy as np

from wavecheck.engine.running.inputs import Blank
from wavecheck.quiz.listing import is_pencil_number
from wavecheck.quiz.questions import Question
from wavecheck.quiz.trace import Trace

ROW = 16  # elements of a flat array
STYLE = """
.quiz .code { font: 8.5pt/1.2 monospace; margin: .5em 0; }
.quiz .code div { white-space: pre-wrap; overflow-wrap: anywhere; padding-left: 6em; text-indent: -6em; }
.quiz .code b { display: inline-block; width: 2em; margin-right: 1em; text-indent: 0; text-align: right; opacity: .6; }
.quiz .arrays { display: flex; flex-wrap: wrap; gap: .4em 1.5em; align-items: flex-start; }
.quiz table { border-collapse: collapse; font: 9pt monospace; margin: 0; }
.quiz td { border: 1px solid #888; padding: 1px 5px; text-align: right; }
.quiz th { font-weight: normal; padding: 1px 5px; text-align: right; }
.quiz code { font-weight: bold; white-space: nowrap; }
.quiz p { margin: .4em 0; }
.quiz li { margin-bottom: .4em; break-inside: avoid; }
.quiz .blank { height: 1.5em; width: 55%; margin-left: auto; border-bottom: 1px solid #888; }
"""


@dataclass(frozen=True)
class Quiz:
    """A kernel's `lines`, a launch of it, and questions with their answers.

    `library` has the numbers of the lines that the course gave. Each of the `tables` has an array's rows, each a label
    and then values.
    """

    kernel: str
    lines: list[str]
    library: list[int]
    launch: list[str]
    tables: list[list[list[str]]]
    questions: list[str]
    answers: list[str]

    @property
    def code(self) -> str:
        """A short name for the sheet, which its key has too. It tells nothing of the answers."""
        return hashlib.sha256(repr(astuple(self)[:-1]).encode()).hexdigest()[:6]


def as_quiz(trace: Trace, questions: Sequence[Question], library: frozenset[int]) -> Quiz:
    """Describe a launch and its questions."""
    given, launch = trace.given, trace.launch
    numbers = [f"`{name} = {_number(value)}`" for name, value in launch.scalars.items()]
    for option in trace.options:
        macro = re.fullmatch(r"\s*(?:-D|--define-macro[= ])\s*(\w+)(?:=(.*))?", option)
        if macro and re.search(rf"\b{macro[1]}\b", launch.source):
            numbers.append(f"`{macro[1]} = {macro[2] or 1}`")
    facts = [
        f"`{launch.kernel}` is launched once, with `gridDim` {_shape(given.grid)} and `blockDim` {_shape(given.block)}."
    ]
    if numbers:
        facts.append(f"It has {', '.join(numbers)}.")
    if given.shared_mem:
        facts.append(f"It gets {given.shared_mem} bytes of dynamic shared memory.")
    if not trace.listing.has_plain_arrays():
        facts.append("Each member of a struct counts as one element here.")
    tables = []
    needed = {element for each in questions for element in each.needs}
    # A student may have given the parameters other names.
    names = {each.argument: each.name for each in launch.arrays}
    for position, (argument, value) in enumerate(given.arguments.items()):
        if (array := given.arrays.get(argument)) is None or not (name := names.get(position)):
            continue
        size = f"`{name}` has {array.size} element{'' if array.size == 1 else 's'}"
        if isinstance(value, Blank):
            facts.append(f"{size}, unwritten.")
        elif array.size > 1 and (array == array.flat[0]).all():
            facts.append(f"{size}, all {_number(array.flat[0])}.")
        elif name in trace.long_arrays:
            shown = [f"`{name}[{at}] = {_number(array.flat[at])}`" for each, at in sorted(needed) if each == name]
            facts.append(f"{size}, among them {', '.join(shown)}." if shown else f"{size}.")
        elif array.size:
            tables.append(list(_rows(name, array)))
    lines = launch.source.split("\n")
    texts, answers = [each.text for each in questions], [each.answer for each in questions]
    return Quiz(launch.kernel, lines, sorted(library), facts, tables, texts, answers)


def _number(value: float) -> str:
    """Format a number for a quiz sheet, with no needless ".0"."""
    return f"{value + 0:g}" if isinstance(value, float | np.floating) and is_pencil_number(value) else str(value)


def _shape(sizes: tuple[int, ...]) -> str:
    """Format a grid or a block, as in "(x = 2, y = 3)"."""
    return ", ".join(f"{axis} = {size}" for axis, size in zip("xyz", sizes, strict=False)).join("()")


def _rows(name: str, array: np.ndarray) -> Iterator[list[str]]:
    """Yield an array's rows, each after the range of flat indices that it holds."""
    width = array.shape[-1] if array.ndim > 1 and 1 < array.shape[-1] <= ROW else ROW
    for start in range(0, array.size, width):
        values = array.flat[start : start + width]
        span = f"{start}…{start + len(values) - 1}" if len(values) > 1 else start
        yield [f"{name}[{span}]", *map(_number, values)]


def with_code(text: str) -> str:
    """Return text as HTML, with what stands between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def sheet_html(quiz: Quiz, is_practice: bool = False) -> str:
    """Return a quiz as HTML that needs STYLE. For practice the answers are folded, and the course's lines left out."""
    code = []
    for number, line in enumerate(quiz.lines, 1):
        if not is_practice or number not in quiz.library:
            code.append(f"<div><b>{number}</b>{escape(line)}</div>")
        elif number - 1 not in quiz.library:
            code.append(f"<div><b>{number}</b>// what you imported from wavefront.given</div>")
    tables = []
    for table in quiz.tables:
        rows = (f"<tr><th>{escape(label)}<td>{'<td>'.join(map(escape, values))}" for label, *values in table)
        tables.append(f"<table>{''.join(rows)}</table>")
    items = []
    for question, answer in zip(quiz.questions, quiz.answers, strict=True):
        folded = f"<details><summary>Answer</summary>{escape(answer)}</details>"
        room = folded if is_practice else '<div class="blank"></div>'
        items.append(f"<li>{with_code(question)}{room}</li>")
    return (
        f'<div class="quiz"><div class="code">{"".join(code)}</div><p>{with_code(" ".join(quiz.launch))}</p>'
        f'<div class="arrays">{"".join(tables)}</div>'
        "<p>A thread is named by its <code>threadIdx</code> and <code>blockIdx</code>, x first. "
        "Write an element with its index worked out, as in <code>p[7]</code>.</p>"
        f"<ol>{''.join(items)}</ol></div>"
    )
