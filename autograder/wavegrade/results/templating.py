"""The Jinja environment of the results' pages, which escapes all text. The pages load nothing from elsewhere."""

import html
import re
from collections.abc import Callable, Container, Iterable, Sequence

import mistune
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from wavecheck.grading.roles import answer_of
from wavegrade.course.lessons import Lesson
from wavegrade.results.spreadsheet import format_number
from wavegrade.term.scoring import Row
from wavegrade.times import format_for_input, format_time

_markdown = mistune.create_markdown(escape=True, hard_wrap=True, plugins=["table", "strikethrough"])


def _score_cells(
    rows: Sequence[Row], lessons: Iterable[Lesson], address: Callable[[Row], str], graded_in_lms: Container[Row]
) -> Markup:
    """Return a student's cells in the table of scores: one for each lesson, what lateness cost, and the total.

    A term has one for each student and lesson, which is too many for a template's loop.
    """
    links = {
        row.lesson: f'<a href="{html.escape(address(row))}">{"LMS" if row in graded_in_lms else _short_score(row)}</a>'
        for row in rows
    }
    cells = [links.get(lesson, "") for lesson in lessons]
    cells += format_number(sum(row.penalty for row in rows)), _total(row for row in rows if row not in graded_in_lms)
    return Markup("".join(f'<td class="number">{cell}</td>\n' for cell in cells))


def _total(rows: Iterable[Row]) -> str:
    """Return the sum of these rows' scores."""
    return format_number(sum(row.rounded for row in rows))


def _short_score(row: Row) -> str:
    """Return a row's score for a table: "?" if the grader failed, and "none" for a 0 with nothing handed in."""
    if row.score is None:
        return "?"
    return format_number(row.score) if row.counted or row.score else "none"


templates = Environment(
    loader=PackageLoader("wavegrade.results"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    number=format_number,
    score_cells=_score_cells,
    answer=answer_of,
    when=format_time,
    as_typed=format_for_input,
    markdown=lambda text: Markup(_markdown(text)),
    ticks=lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    total=_total,
)
