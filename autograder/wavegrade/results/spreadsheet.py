"""Write a table so that a spreadsheet shows it as it is."""

import csv
import functools
import io
import re
from collections.abc import Iterable

from wavegrade.lms.system import Line

FORMULA = re.compile(r"(^|[;\t\n])(?=\s*[-=+@])")
"""Where a formula could start. In much of Europe, a spreadsheet starts a new field at each semicolon."""


@functools.lru_cache(maxsize=4096)
def format_number(value: float) -> str:
    """Return a number with at most two decimals."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def as_csv(table: Iterable[Line]) -> str:
    """Return a table as CSV, in which no text can start a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_safe_field, line) for line in table)
    return text.getvalue()


@functools.lru_cache(maxsize=1 << 14)
def _safe_field(value: str | float | None) -> str:
    """Return a value as a field. What starts like a formula gets an apostrophe, which makes it text."""
    if not isinstance(value, str):
        return "" if value is None else format_number(value)
    return FORMULA.sub(r"\1'", value) if value != "-" and FORMULA.search(value) else value
