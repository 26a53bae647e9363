"""The Jinja environment of the results' pages, which escapes all text. The pages load nothing from elsewhere."""

import re
from collections.abc import Iterable

import mistune
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from wavecheck.grading.roles import answer_of
from wavegrade.course.lessons import Lesson
from wavegrade.results.spreadsheet import format_number
from wavegrade.term.scoring import Row
from wavegrade.times import format_for_input, format_time

_markdown = mistune.create_markdown(escape=True, hard_wrap=True, plugins=["table", "strikethrough"])


def _in_columns(rows: Iterable[Row], lessons: Iterable[Lesson]) -> list[Row | None]:
    """Return a student's row for each of the lessons, or None where they have none."""
    by_lesson = {row.lesson: row for row in rows}
    return [by_lesson.get(lesson) for lesson in lessons]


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
    in_columns=_in_columns,
    short_score=_short_score,
    answer=answer_of,
    when=format_time,
    as_typed=format_for_input,
    markdown=lambda text: Markup(_markdown(text)),
    ticks=lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    total=lambda rows: format_number(sum(row.rounded for row in rows)),
)
