"""A marker's spreadsheet: write one in which all text stays text, and read it back as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import python_calamine
import xlsxwriter

from wavecheck.grading.notes import printable
from wavefront.text import decode
from wavegrade.errors import Refusal
from wavegrade.intake.csv_table import find_header
from wavegrade.names import letters

WIDTHS = {
    **{"Lesson": 14, "Student": 11, "Question": 36, "Model answer": 44, "Answer": 64},
    **{"Given so far": 36, "Out of": 7, "Mark": 8, "Comment": 36, "Marker": 12, "Code": 16},
}
"""Each column's title, and its width in characters."""
FILLED_IN = ("Mark", "Comment")
NEEDED = {"code", "mark", "comment"}
LONGEST_CELL = 16_000
"""Characters. Excel holds 32,767, and counts some as two."""
CUT_SHORT = " […] The rest is in `wavegrade mark`."
LINE_HEIGHT, TALLEST_ROW = 15, 409
WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


class OutgoingLine(NamedTuple):
    """One answer to mark. The fields are the columns of WIDTHS."""

    lesson: str
    student: str
    question: str
    model_answer: str
    answer: str
    given_so_far: str
    out_of: float
    mark: None
    comment: None
    marker: str
    code: str


class ReturnedLine(NamedTuple):
    """One line of a sheet that has come back, with each cell as text."""

    where: str
    code: str
    mark: str
    comment: str
    marker: str


def as_workbook(lines: Sequence[OutgoingLine]) -> bytes:
    """Return an .xlsx file. Each text is stored as a string, which no spreadsheet takes for a formula or a date."""
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Marks")
        wrapped = {"text_wrap": True, "valign": "top"}
        to_fill = wrapped | {"bg_color": "#FFF4CC", "border": 1, "border_color": "#CCCCCC"}
        styles = {title: book.add_format(wrapped | {"quote_prefix": True}) for title in WIDTHS}
        styles["Out of"] = book.add_format(wrapped)
        # As text, a mark of 1.5 does not become the first of May, nor a comment that starts with - a formula.
        styles |= dict.fromkeys(FILLED_IN, book.add_format(to_fill | {"num_format": "@"}))
        for column, (title, width) in enumerate(WIDTHS.items()):
            is_unused = title == "Given so far" and not any(line.given_so_far for line in lines)
            sheet.set_column(column, column, width, options={"hidden": is_unused})
            sheet.write_string(0, column, title, book.add_format({"bold": True}))
        for row, line in enumerate(lines, 1):
            heights = [1]
            for column, (title, value) in enumerate(zip(WIDTHS, line, strict=True)):
                if isinstance(value, str):
                    text = _fit(printable(value))
                    sheet.write_string(row, column, text, styles[title])
                    heights.append(sum(len(each) // WIDTHS[title] + 1 for each in text.split("\n")))
                else:
                    sheet.write(row, column, value, styles[title])
            sheet.set_row(row, min(TALLEST_ROW, LINE_HEIGHT * (max(heights) + 1)))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(lines), len(WIDTHS) - 1)
    return data.getvalue()


def _fit(text: str) -> str:
    """Return text that a cell can hold as it is. XlsxWriter takes <r>...</r> for markup, unless a space follows."""
    if len(text) > LONGEST_CELL:
        return text[:LONGEST_CELL] + CUT_SHORT
    return f"{text} " if text.endswith("</r>") else text


def read_sheet(path: Path) -> list[ReturnedLine]:
    """Return the lines of a sheet, from each of its tabs that has our columns."""
    try:
        data = path.read_bytes()
        tabs = list(_workbook_tabs(data) if data.startswith(WORKBOOK_STARTS) else _csv_tabs(decode(data)))
        if not any(_is_header(row) for _, rows in tabs for row in rows):
            raise ValueError("it has no columns called Mark, Comment and Code. Give a sheet from `wavegrade sheets`")
        return [line for tab, rows in tabs for line in _lines(f"{path}{tab}", rows)]
    except python_calamine.CalamineError as error:
        raise Refusal(f"Cannot use {path}: {error}. Save it as .xlsx, with no password.") from error
    except (OSError, ValueError, csv.Error) as error:
        raise Refusal(f"Cannot use {path}: {error}.") from error


def _workbook_tabs(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield what to call each tab of a workbook in a message, and its cells as text."""
    book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        yield f", tab {name}" if book.sheet_names[1:] else "", [[str(value) for value in row] for row in rows]


def _csv_tabs(text: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield a CSV file's cells as one tab, if it has our header."""
    lines = io.StringIO(text, newline="").readlines()
    if header := find_header(lines, lambda titles: int(NEEDED.issubset(titles))):
        try:
            yield "", list(csv.reader(lines, delimiter=header[1], strict=True))
        except csv.Error:
            raise ValueError("a quote in it is not closed. Save it as .xlsx") from None


def _is_header(row: Sequence[str]) -> bool:
    """Return True if a row has the titles of the columns that are read."""
    return NEEDED.issubset(letters(cell) for cell in row if len(cell) < 30)


def _lines(name: str, rows: Sequence[Sequence[str]]) -> Iterator[ReturnedLine]:
    """Yield each line below a header. Sheets that were pasted together have several headers."""
    titles: list[str] = []
    for number, row in enumerate(rows, 1):
        if _is_header(row):
            titles = [letters(cell) for cell in row]
            if twice := [title for title in sorted(NEEDED) if titles.count(title) > 1]:
                raise ValueError(f"it has two columns called {twice[0]}. Rename one")
        elif titles:
            cells = {
                title: printable(re.sub(r"\r\n?", "\n", cell)).strip() for title, cell in zip(titles, row, strict=False)
            }
            code, mark, comment, marker = (cells.get(title, "") for title in ("code", "mark", "comment", "marker"))
            yield ReturnedLine(f"{name}, row {number}", letters(code), mark, comment, marker)
