"""The bank of model-written answers in tests/wavecheck/answers/, at most one file for each answer of the course.

`[right]` maps a style to code. `[wrong]` maps the expected `.mistake` ("unnamed" for None) to a list of answers, each
either code, or `[old, new, ...]`: replacements in the whole cell of the file's first right answer.
`[equivalent]` maps the changed line of a mutant that passes to why no input can tell it from the solution.
"""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.support import answer_cells


@dataclass(frozen=True)
class Attempt:
    answer: str
    label: str
    cell: str
    mistake: str | None = None

    def work(self):
        return answer_cells.run_cell(self.answer, self.cell)

    def __str__(self):
        return f"{self.answer}-{self.label}"


@functools.cache
def _files():
    paths = sorted((Path(__file__).parents[1] / "wavecheck/answers").glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def with_wrong_answers():
    return [answer for answer, file in _files().items() if "wrong" in file]


def equivalent(answer):
    return _files().get(answer, {}).get("equivalent", {})


@functools.cache
def right():
    return [
        Attempt(answer, style, answer_cells.filled_in(answer, code))
        for answer, file in _files().items()
        for style, code in file.get("right", {}).items()
    ]


@functools.cache
def wrong():
    entries = []
    for answer in with_wrong_answers():
        file = _files()[answer]
        base = answer_cells.filled_in(answer, next(iter(file["right"].values())))
        for mistake, items in file["wrong"].items():
            for k, item in enumerate(items):
                cell = answer_cells.filled_in(answer, item) if isinstance(item, str) else edited(base, item)
                entries.append(Attempt(answer, f"{mistake}-{k}", cell, None if mistake == "unnamed" else mistake))
    return entries


def edits(answer):
    """The first right answer's cell, and those wrong answers that are replacements in it, each after its mistake."""
    file = _files()[answer]
    base = answer_cells.filled_in(answer, next(iter(file["right"].values())))
    return base, [(name, item) for name, items in file["wrong"].items() for item in items if not isinstance(item, str)]


def are_apart(cell, *edits):
    """Whether no two of the edits change one line."""
    changed = [set(cell.splitlines()) - set(edited(cell, each).splitlines()) for each in edits]
    return all(changed) and not set.intersection(*changed)


def edited(cell, replacements):
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in cell, f"{old!r} is not in\n{cell}"
        cell = cell.replace(old, new)
    return cell
