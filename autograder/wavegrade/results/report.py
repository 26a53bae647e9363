"""Draw the class report, and sort the rows as it and the formgrader's first page show them."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from statistics import fmean, median
from typing import Any, NamedTuple
from urllib.parse import quote

from wavecheck import answers
from wavecheck.engine.budgets import MISSED
from wavecheck.grading.roles import answer_of, is_answer, name_of
from wavegrade.course.lessons import Lesson
from wavegrade.results import copies
from wavegrade.results.changes import Change
from wavegrade.results.import_files import ImportFiles
from wavegrade.results.ranking import rankings
from wavegrade.results.templating import templates
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row, once_for_each_group
from wavegrade.term.students import Student

BINS = 10
MOST_MISTAKES = 15
MOST_CHANGES = 50


_quoted = functools.cache(quote)


class Memo:
    """The parts of the files that are written at each mark, kept so that only those that change are made again."""

    def __init__(self) -> None:
        """Start with an empty cache of the report's pieces."""
        self._used: dict[tuple[str, Hashable], Any] = {}
        self._earlier: dict[tuple[str, Hashable], Any] = {}

    def get(self, kind: str, made_from: Hashable, caller: Callable[[], Any]) -> Any:
        """Return the cached piece of the report for (`kind`, `made_from`), or else render it with `caller` and cache
        it.

        Jinja's `call` blocks need the name `caller`.
        """
        key = kind, made_from
        part = self._used[key] = self._earlier[key] if key in self._earlier else caller()
        return part

    def drop_unused(self) -> None:
        """Drop the cached pieces that the last rendering of the report did not use."""
        self._earlier = self._used
        self._used = {}


class FailedCheck(NamedTuple):
    """One check, and how many of the answers that were tried fail it. A group's answer is one."""

    lesson: str
    test: str
    claim: str
    """Empty for a hidden test that reports no claims."""
    failed: int
    tried: int


def overview(rows_of: Mapping[Student, Sequence[Row]]) -> dict[str, Any]:
    """Return the rows by lesson and by student, and those that have something left to do."""
    rows = [row for theirs in rows_of.values() for row in theirs]
    by_lesson: dict[Lesson, list[Row]] = defaultdict(list)
    for row in rows:
        by_lesson[row.lesson].append(row)
    to_mark = once_for_each_group([row for row in rows if row.unmarked])
    return {
        "by_lesson": dict(sorted(by_lesson.items(), key=lambda item: item[0].name)),
        "by_student": {student: tuple(theirs) for student, theirs in rows_of.items() if theirs},
        "flagged": [row for row in rows if row.open_flags],
        "settled": [row for row in rows if row.settled and not row.open_flags],
        "to_mark": to_mark,
        "unmarked": sum(row.unmarked for row in to_mark),
    }


def render(
    index: TermIndex,
    rows_of: Mapping[Student, Sequence[Row]],
    changes: Sequence[Change],
    imports: ImportFiles,
    remarks: Sequence[str],
    memo: Memo,
) -> str:
    """Return the class report."""
    values, graded_in_lms = overview(rows_of), imports.graded_in_lms()
    lessons = {
        lesson: memo.get("summary", tuple(rows), functools.partial(_summarise, rows, graded_in_lms))
        for lesson, rows in values["by_lesson"].items()
    }
    mistakes: Counter[tuple[str, str, str]] = sum((summary["mistakes"] for summary in lessons.values()), Counter())
    checks = [check for summary in lessons.values() for check in summary["checks"]]
    ungraded = [(download, file) for download, files in index.term.ungraded_files.items() for file in files]
    return templates.get_template("report.html").render(
        values,
        lessons=lessons,
        checks=sorted(checks, key=lambda each: (-each.failed / each.tried, -each.failed))[:MOST_MISTAKES],
        mistakes=[
            (lesson, test, _in_words(mistake), count, _hint(test, mistake))
            for (lesson, test, mistake), count in mistakes.most_common(MOST_MISTAKES)
        ],
        unusable=tuple((download, file) for download, file in ungraded if file.look),
        not_needed=tuple((download, file) for download, file in ungraded if not file.look),
        changes=changes[-MOST_CHANGES:][::-1],
        remarks=[*index.term.remarks, *remarks],
        holds={column: tuple(holds.items()) for column, holds in imports.holds.items()},
        graded_in_lms=graded_in_lms,
        student_of=index.student_of,
        rankings={key: tuple(entries.items()) for key, entries in rankings(chain(*rows_of.values())).items()},
        copies=memo.get("pairs", None, functools.partial(copies.section, index)),
        zone=index.term.timezone,
        memo=memo,
        address=_review_address,
    )


def _review_address(row: Row) -> str:
    """Return the link from the class report to this row's section of its student's review page."""
    return f"review/{_quoted(row.student.id)}.html#{_quoted(row.lesson.name)}"


def _summarise(rows: Sequence[Row], graded_in_lms: Mapping[Row, str]) -> dict[str, Any]:
    """Return the figures of one lesson. Its scores are of those who handed it in, and whose grade is ours."""
    most = rows[0].max_score
    scores = [row.score for row in rows if row.counted and row.score is not None and row not in graded_in_lms]
    bins = Counter(min(BINS - 1, max(0, int(BINS * score / (most or 1)))) for score in scores)
    return {
        "count": len(scores),
        "mean": fmean(scores) if scores else 0,
        "median": median(scores) if scores else 0,
        "most": most,
        "settings": rows[0].settings,
        "bins": [bins[position] for position in range(BINS)],
        "checks": _failed_checks(once_for_each_group(rows)),
        "mistakes": Counter(
            (row.lesson.name, test, mistake)
            for row in rows
            for test, mistake in row.tested.mistakes.items()
            if answer_of(test) in row.tested.answers
        ),
    }


def _failed_checks(rows: Sequence[Row]) -> list[FailedCheck]:
    """Return each check of one lesson that some answer fails, named mistake or not. Starters are left out."""
    lesson = rows[0].lesson
    found = []
    for test, points in lesson.tests.items():
        answer = answer_of(test)
        # A teacher's own test may be named for no answer. Then any work on the lesson has tried it.
        has_own_answer = any(is_answer(cell) and name_of(cell) == answer for cell in lesson.master.cells)
        tried = [row.tested for row in rows if (answer in row.tested.answers if has_own_answer else row.tested.answers)]
        claims: Counter[str] = Counter()
        for result in tried:
            lost_points = (result.scores.get(test) or 0) < points
            claims.update(result.failed_claims.get(test) or ([""] if lost_points else []))
        found += [FailedCheck(lesson.name, test, claim, count, len(tried)) for claim, count in claims.items()]
    return found


def _in_words(mistake: str) -> str:
    """Return what the report calls the mistake that has this label."""
    if mistake.startswith(MISSED):
        return f"misses the budget for {mistake.removeprefix(MISSED).replace('_', ' ')}"
    return "access out of bounds" if mistake == "bounds" else mistake.replace("-", " ")


def _hint(test: str, mistake: str) -> str:
    """Return what the students were told, if it is one of the checks' named mistakes."""
    name = answer_of(test)
    known = answers.load(name).mistakes if name in answers.names() else ()
    return next((each.hint for each in known if each.name == mistake), "")
