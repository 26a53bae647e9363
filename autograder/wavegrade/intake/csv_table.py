"""Find the header and the rows in a CSV file, as an LMS or a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from itertools import islice, product
from typing import NamedTuple

from wavecheck.grading.notes import printable
from wavegrade.names import letters

HEADER_WITHIN = 30
"""Lines. Above the header there may be a title, or Excel's `sep=;`."""


class Table(NamedTuple):
    """The header and the rows of a CSV file."""

    titles: list[str]
    rows: dict[int, list[str]]
    """Under the number of the line on which each starts. Each is as wide as the header."""
    broken: dict[int, set[int]]
    """For each row that has any, the places of the values that go on over several lines."""


def read_table(text: str, rate_header: Callable[[list[str]], int]) -> Table | None:
    """Return the table under the header that `rate_header` rates highest, or None if it gives each line 0.

    `rate_header` is given the `letters` of each title. A ValueError names a line that cannot be read.
    """
    lines = io.StringIO(text, newline="").readlines()
    if not (found := find_header(lines, rate_header)):
        return None
    above, delimiter = found
    reader = csv.reader(islice(lines, above, None), delimiter=delimiter, skipinitialspace=True)
    table = Table([_tidied(title) for title in next(reader)], {}, {})
    width, header, end = len(table.titles), [*map(letters, table.titles)], reader.line_num + above
    for fields in reader:
        start, end = end, reader.line_num + above
        if any(re.search("[\r\n]", field) for field in fields):
            _require_closed_quotes(lines[start:end], delimiter, start + 1)
            table.broken[start + 1] = {
                position for position, field in enumerate(fields) if re.search("[\r\n]", field.strip())
            }
        values = [_tidied(field) for field in fields]
        if any(values[width:]):
            raise ValueError(f"line {start + 1} has more values than the header. Put quotes round one with a comma")
        values = (values + [""] * width)[:width]
        if [*map(letters, values)] != header:  # Two lists that were pasted together repeat it.
            table.rows[start + 1] = values
    return table


def find_header(lines: list[str], rate_header: Callable[[list[str]], int]) -> tuple[int, str] | None:
    """Return the position and the delimiter of the first line that rates highest as a header, if any line does."""
    headers = []
    for delimiter, start in product(",;\t|", range(min(HEADER_WITHIN, len(lines)))):
        titles = next(csv.reader([lines[start]], delimiter=delimiter, skipinitialspace=True), [])
        if rating := rate_header([letters(title) for title in titles]):
            headers.append((rating, start, delimiter))
    return max(headers, key=lambda header: (header[0], -header[1]))[1:] if headers else None


def _tidied(value: str) -> str:
    """Return a value with single spaces, composed accents and no control characters."""
    return unicodedata.normalize("NFC", " ".join(printable(value).split()))


def _require_closed_quotes(lines: list[str], delimiter: str, number: int) -> None:
    """Raise ValueError, naming line `number`, if these lines of CSV have a quote that is not closed."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise ValueError(f"a quote on line {number} is not closed. Close it, or take it out") from None
