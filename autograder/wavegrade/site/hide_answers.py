"""Find where given code restates a graded answer, so that a page can leave those lines out.

A later lesson needs an earlier answer to run, and gives it. A site shows all lessons at once, so it must not.
"""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from wavecheck.markdown import replace_code_blocks
from wavegrade.authoring.starters import written_lines

# The share of an answer's tokens that code must have, in order. Restating changes names and layout. Code that comes
# before an answer is an example that leads up to it, so it must be all but the same.
_RESTATES, _PRECEDES = 0.65, 0.95
_SHORTEST_RUN, _SHORTEST_ANSWER = 4, 6  # in tokens
_ELEMENT = re.compile(r"\w+(?:\[[^\[\]]+\])+")


@dataclass(frozen=True)
class Answer:
    """The `tokens` that students write, in the cell of that `number` of the source notebook at `path`."""

    path: Path
    number: int
    tokens: tuple[str, ...]


def answers_in(sources: Mapping[Path, NotebookNode]) -> list[Answer]:
    """Return the tokens of each code answer in these notebooks that is long enough to recognise."""
    answers = [
        Answer(path, number, tuple(token for line in written_lines(cell.source) for token in _tokens(line)))
        for path, book in sources.items()
        for number, cell in enumerate(book.cells)
        if cell.cell_type == "code" and is_solution(cell)
    ]
    return [answer for answer in answers if len(answer.tokens) >= _SHORTEST_ANSWER]


def without_answers(
    code: str, answers: Iterable[Answer], place: tuple[Path, int] | None = None, *, keep_accesses: bool = False
) -> str:
    """Return `code` with a comment in place of each line that restates an answer. `place` is its notebook and cell.

    With `keep_accesses`, a comment names the elements that its line uses, for a lesson that discusses them.
    """
    lines = code.split("\n")
    hidden = _restating_lines(lines, answers, place)
    for number in sorted(hidden):
        line = lines[number]
        is_cuda = "\n".join(lines[:number]).count("'''") % 2 or re.search(r";|{$", line)
        note = "…" if number - 1 in hidden else "… left out here, since it gives away a graded answer"
        if keep_accesses and (accesses := accesses_in(line)):
            note += f" (uses {accesses})"
        indent = line[: len(line) - len(line.lstrip())]
        lines[number] = f"{indent}{'//' if is_cuda else '#'} {note}"
    return "\n".join(lines)


def accesses_in(line: str) -> str:
    """Return the array elements that a line of code names, as in "a[i - 1], b[j]"."""
    return ", ".join(dict.fromkeys(_ELEMENT.findall(line)))


def _restating_lines(lines: list[str], answers: Iterable[Answer], place: tuple[Path, int] | None) -> set[int]:
    """Return the numbers of the lines that have a third or more of their tokens from an answer that they restate."""
    tokens = [(token, number) for number, line in enumerate(lines) for token in _tokens(line)]
    matcher = difflib.SequenceMatcher(None, (), [token for token, _ in tokens], autojunk=False)
    found = set[int]()
    for answer in answers:
        if place == (answer.path, answer.number):
            continue
        is_earlier = place and place[0].parent == answer.path.parent and place < (answer.path, answer.number)
        needed = (_PRECEDES if is_earlier else _RESTATES) * len(answer.tokens)
        matcher.set_seq1(answer.tokens)
        if matcher.quick_ratio() * (len(answer.tokens) + len(tokens)) / 2 + 1 < needed:
            continue  # They have too few tokens in common, in any order.
        runs = [run for run in matcher.get_matching_blocks() if run.size >= _SHORTEST_RUN]
        if sum(run.size for run in runs) >= needed:
            matched = Counter(number for run in runs for _, number in tokens[run.b : run.b + run.size])
            found |= {number for number, count in matched.items() if 3 * count >= len(_tokens(lines[number]))}
    return {number for number in found if lines[number].strip() != "}"}


def prose_without_answers(text: str, answers: Iterable[Answer], place: tuple[Path, int] | None = None) -> str:
    """Apply `without_answers` to each block of code in the Markdown `text`."""
    return replace_code_blocks(text, lambda block: without_answers(block, answers, place))


def _tokens(line: str) -> list[str]:
    """Split a line of C or Python into words and signs, without its comment."""
    return re.findall(r"\w+|\S", re.sub(r"(^|\s\s)\s*(//|#\s).*", "", line))
