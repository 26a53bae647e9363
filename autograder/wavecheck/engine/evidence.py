"""A failure as data: a sentence, tables with marked entries, and the arithmetic. `rendering` draws it."""

from dataclasses import dataclass
from typing import Literal

Mark = Literal["", "wrong", "first", "input"]


@dataclass(frozen=True)
class Entry:
    """`first` is the wrong value that the text discusses, and `input` a value that it is computed from."""

    text: str
    mark: Mark = ""
    colour: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Entry, ...]], ...]


@dataclass(frozen=True)
class Evidence:
    what: str
    tables: tuple[Table, ...] = ()
    working: str = ""
