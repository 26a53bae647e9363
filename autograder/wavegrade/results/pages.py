"""The feedback pages, the instructor's page on each student, and the class report. They load nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean, median
from typing import Any

import mistune
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from nbformat import NotebookNode

from wavecheck import answers
from wavecheck.grading.roles import answer_of
from wavegrade.course.lessons import Lesson
from wavegrade.names import folder_name
from wavegrade.results import copies, shown_answers
from wavegrade.results.changes import Change
from wavegrade.results.import_files import Imports
from wavegrade.results.ranking import rankings
from wavegrade.results.spreadsheet import format_number
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row, once_for_each_group
from wavegrade.term.students import Student
from wavegrade.times import format_for_input, format_time

BINS = 10
MOST_MISTAKES = 15
MOST_CHANGES = 50

_markdown = mistune.create_markdown(escape=True, hard_wrap=True, plugins=["table", "strikethrough"])
templates = Environment(
    loader=PackageLoader("wavegrade.results"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    number=format_number,
    answer=answer_of,
    when=format_time,
    as_typed=format_for_input,
    markdown=lambda text: Markup(_markdown(text)),
    ticks=lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    total=lambda rows: format_number(sum(round(row.score or 0, 2) for row in rows)),
)


def student_pages(
    index: TermIndex, rows: Sequence[Row], books: Mapping[Row, NotebookNode | None], kept: Mapping[Row, str]
) -> tuple[str, str]:
    """One student's feedback, and the same for the instructor, with our doubts and all that was handed in."""
    values = {
        "student": rows[0].student,
        "rows": rows,
        "kept": kept,
        "answers": {row: shown_answers.answers(index, row, books[row]) for row in rows},
        "own_cells": {row: shown_answers.own_cells(books[row]) for row in rows},
        "zone": index.term.timezone,
        "places": {key: entries.get(rows[0].student) for key, entries in rankings(index).items()},
    }
    files = {row: files_of(index, row) for row in rows}
    feedback, review = (templates.get_template(name) for name in ("feedback.html", "review.html"))
    return feedback.render(values), review.render(values, files=files)


def files_of(index: TermIndex, row: Row) -> dict[str, tuple[str, str]]:
    """All that was handed in for a lesson: under `kept name/file name`, its path in the download and a word on it."""
    files: dict[str, tuple[str, str]] = {}

    def add(kept: str, origin: str, what: str) -> None:
        files.setdefault(f"{kept}/{folder_name(origin.rpartition('/')[2])}", (origin, what))

    if row.counted:
        add(row.counted.hand_in.file, row.counted.hand_in.origin, "counts")
        for name, kept in row.counted.hand_in.beside.items():
            add(kept, name, "beside the notebook")
    for each in [*row.work.hand_ins, *index.choices(row.work)]:
        when = f"of {format_time(time, index.term.timezone)}, " if (time := each.listed or each.stamp) else ""
        add(each.file, each.origin, f"{when}does not count" if each.worked else "has no answers")
    for stray in index.unusable_files(row.work):
        if stray.file:
            add(stray.file, stray.origin, stray.reason)
    return files


def overview(rows: Sequence[Row]) -> dict[str, Any]:
    """The rows, sorted as the report and the formgrader's first page show them."""
    by_lesson: dict[Lesson, list[Row]] = defaultdict(list)
    by_student: dict[Student, dict[Lesson, Row]] = defaultdict(dict)
    for row in rows:
        by_lesson[row.lesson].append(row)
        by_student[row.student][row.lesson] = row
    return {
        "by_lesson": dict(sorted(by_lesson.items(), key=lambda item: item[0].name)),
        "by_student": by_student,
        "looks": [row for row in rows if row.open_flags],
        "to_mark": (to_mark := once_for_each_group([row for row in rows if row.unmarked])),
        "settled": [row for row in rows if row.settled and not row.open_flags],
        "unmarked": sum(row.unmarked for row in to_mark),
    }


def report(index: TermIndex, rows: Sequence[Row], changes: Sequence[Change], imports: Imports) -> str:
    values, kept = overview(rows), imports.graded_in_lms()
    mistakes = Counter((row.lesson.name, *mistake) for row in rows for mistake in row.mistakes)
    leftovers = [(download, file) for download, files in index.term.ungraded_files.items() for file in files]
    return templates.get_template("report.html").render(
        values,
        lessons={lesson: _summary(theirs, kept) for lesson, theirs in values["by_lesson"].items()},
        mistakes=[(*key, count, _hint(*key[1:])) for key, count in mistakes.most_common(MOST_MISTAKES)],
        unusable=[(download, file) for download, file in leftovers if file.look],
        passed_over=[(download, file) for download, file in leftovers if not file.look],
        changes=changes[::-1][:MOST_CHANGES],
        remarks=[*index.term.remarks, *imports.remarks],
        holds=imports.holds,
        kept=kept,
        student_of=index.student_of,
        rankings=rankings(index),
        copies=copies.section(index),
        zone=index.term.timezone,
    )


def _hint(test: str, mistake: str) -> str:
    """What the students were told, if it is one of the checks' named mistakes."""
    name = answer_of(test)
    known = answers.load(name).mistakes if name in answers.names() else ()
    return next((each.hint for each in known if each.name == mistake), "")


def _summary(rows: list[Row], kept: Mapping[Row, str]) -> dict[str, object]:
    """Of those who handed the lesson in, and whose grade is ours."""
    most = rows[0].max_score
    scores = [row.score for row in rows if row.counted and row.score is not None and row not in kept]
    bins = Counter(min(BINS - 1, max(0, int(BINS * score / (most or 1)))) for score in scores)
    return {
        "count": len(scores),
        "mean": mean(scores) if scores else 0,
        "median": median(scores) if scores else 0,
        "most": most,
        "terms": rows[0].settings,
        "bins": [bins[index] for index in range(BINS)],
    }
