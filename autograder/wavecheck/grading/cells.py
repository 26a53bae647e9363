"""Read the cells of a submitted notebook, however damaged it is. nbformat could not, and takes seconds to import."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from wavecheck.grading.notes import REPORT, printable

FIRST_CELL = re.compile(r'"cells"\s*:\s*\[')
ANY_CELL = re.compile(r'\{\s*"(?:attachments|cell_type)"')
BETWEEN_CELLS = re.compile(r"[\s,]*")
DEFINITION = re.compile(r"^(?:def\s+(\w+)\s*\(|(\w+)[ \t]*(?::[^=\n]+)?=(?!=))", re.MULTILINE)
CONFLICT = re.compile(r"^<{7}.*?\n(.*?)^(?:\|{7}.*?^)?={7}\r?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)
MOST_BREAKS = 50
MOST_CELLS = 2000


@dataclass(frozen=True, eq=False)
class SavedCell:
    """A cell of a student's notebook, reduced to what grading needs. `kind` is its cell type."""

    kind: str
    source: str
    names: tuple[str, ...]
    """What the cell may be known by, the surest first: its grade_id, its id, and the id that Colab keeps."""
    pristine: bool
    """It matches its own checksum, so it is as it was released, even if the lesson has changed since."""
    has_output: bool
    shows_a_pass: bool

    @cached_property
    def defined(self) -> set[str]:
        """The names that the cell defines at its top level.

        Read from the text, so that a cell with a syntax error is still known for what it is.
        """
        return {function or variable for function, variable in DEFINITION.findall(self.source)}

    @cached_property
    def text_hash(self) -> str:
        """A short hash of the cell's text. A released cell lists those of its earlier texts, under `earlier_texts`."""
        return hashlib.sha256(self.source.strip().encode(errors="replace")).hexdigest()[:12]


@dataclass(frozen=True)
class SavedNotebook:
    """The cells that could be read from a notebook's file. `damaged` is True if some may be missing."""

    cells: list[SavedCell]
    damaged: bool
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """A hash of the cells' text, which ignores outputs and empty cells."""
        said = [(cell.kind, cell.source.strip()) for cell in self.cells if cell.source.strip()]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def read_notebook(data: bytes) -> SavedNotebook:
    """Return the cells of an .ipynb file. Where the JSON is cut short or broken, the cells that are still whole.

    Of a git conflict the first side is read. That is damage only if the two sides differ in what a cell says.
    """
    text = data.decode(json.detect_encoding(data), errors="replace")
    if not 0 < text.count("\n<<<<<<<") == text.count("\n=======") == text.count("\n>>>>>>>") <= MOST_CELLS:
        return _parse_notebook(text)
    ours, theirs = (_parse_notebook(CONFLICT.sub(side, text)) for side in (r"\1", r"\2"))
    return replace(ours, damaged=ours.damaged or ours.digest != theirs.digest)


def _parse_notebook(text: str) -> SavedNotebook:
    """Parse a notebook's JSON. If that fails, keep the cells that are still whole."""
    try:
        book = json.loads(text, strict=False)
        cells = book["cells"]
        return SavedNotebook(as_cells(cells[:MOST_CELLS]), len(cells) > MOST_CELLS, _as_dict(book.get("metadata")))
    except (ValueError, TypeError, KeyError, RecursionError):
        return SavedNotebook(as_cells(_intact_cells(text))[:MOST_CELLS], damaged=True)


def as_cells(raw: Iterable[Any]) -> list[SavedCell]:
    """Convert a notebook's raw cells, and skip anything that is not a cell."""
    return [_saved_cell(cell) for cell in raw if isinstance(cell, dict) and "source" in cell]


def _intact_cells(text: str) -> Iterator[Any]:
    """Yield each cell that can still be parsed from broken JSON."""
    start = FIRST_CELL.search(text)
    position = start.end() if start else 0
    breaks = 0
    decoder = json.JSONDecoder(strict=False)
    while breaks < MOST_BREAKS:
        gap = BETWEEN_CELLS.match(text, position)
        position = gap.end() if gap else position
        try:
            cell, position = decoder.raw_decode(text, position)
            yield cell
        except (ValueError, RecursionError):
            if not (following := ANY_CELL.search(text, position + 1)):
                return
            position = following.start()
            breaks = breaks + 1


def _saved_cell(raw: dict[str, Any]) -> SavedCell:
    """Convert one raw cell, any part of which may be missing or of the wrong type."""
    metadata = _as_dict(raw.get("metadata"))
    graded = _as_dict(metadata.get("nbgrader"))
    outputs = [_as_dict(output) for output in raw["outputs"]] if isinstance(raw.get("outputs"), list) else []
    source = _as_text(raw["source"])
    return SavedCell(
        kind=str(raw.get("cell_type")),
        source=printable(source),
        names=tuple(name for name in (graded.get("grade_id"), raw.get("id"), metadata.get("id")) if type(name) is str),
        pristine=_matches_checksum(source, graded),
        has_output=bool(outputs),
        shows_a_pass=any(map(_shows_a_pass, outputs)),
    )


def _matches_checksum(source: str, graded: dict[str, Any]) -> bool:
    """Return True if the checksum that nbgrader stored in the cell is still right."""
    try:
        grade = graded.get("grade", False)
        solution = graded.get("solution", False)
        locked = not solution and (grade or graded.get("locked", False))
        parts = [source, graded["cell_type"], grade, solution, locked, graded["grade_id"]]
        text = "".join(map(str, parts + ([float(graded["points"])] if grade else [])))
        return graded["checksum"] == hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
    except (KeyError, AttributeError, TypeError, ValueError, OverflowError, RecursionError):
        return False


def _shows_a_pass(output: dict[str, Any]) -> bool:
    """Return True if a saved output claims that checks passed. It may be pasted text, so its words are read too."""
    data = _as_dict(output.get("data"))
    if REPORT in data:
        return _as_dict(data[REPORT]).get("passed") is True
    text = _as_text(data.get("text/plain") or output.get("text"))[:1000]
    return re.search(r"(?i)\b(all( \d+)?|(\d+) of \3) (checks?|tests?) pass", text) is not None


def _as_dict(value: object) -> dict[str, Any]:
    """Return `value` if it is a dict, and an empty dict otherwise."""
    return value if isinstance(value, dict) else {}


def _as_text(value: object) -> str:
    """Join a notebook's string or list of lines. Anything else gives ""."""
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))
