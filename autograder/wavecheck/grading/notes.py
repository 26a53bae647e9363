"""What the grader has to say about a notebook, beside its score."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

REPORT = "application/vnd.wavecheck.report+json"
"""The media type under which a check displays its verdict."""


class Note(NamedTuple):
    """A remark on a notebook. `look` flags it for the instructor, and a `private` one is never shown to the student."""

    text: str
    look: bool = False
    private: bool = False
    kind: Literal["", "answer", "error", "restored"] = ""
    """What it is about: an answer under test, a cell that raised, or locked cells that were put back."""


def suspicion(text: str) -> Note:
    """Return a note that flags the notebook for the instructor, and that the student never sees."""
    return Note(text, look=True, private=True)


def joined(notes: Iterable[Note]) -> str:
    """Return the notes as one line, with "LOOK:" before each flagged one."""
    return "; ".join(f"LOOK: {note.text}" if note.look else note.text for note in dict.fromkeys(notes))


def printable(text: str, limit: int | None = None) -> str:
    """Return text that any file can hold, cut to `limit`: no lone surrogates, and no controls but tabs and newlines."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return text.encode(errors="replace").decode().translate(_CONTROLS)


_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), 127])
