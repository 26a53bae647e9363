"""`wavegrade grade`, from end to end: collect, run, save the facts, and write out what follows from them."""

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.record import update_copies
from wavegrade.course.course import Course
from wavegrade.course.lessons import Lesson
from wavegrade.course.seeds import for_results
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.grade.remarks import (
    MOST_LISTED,
    describe_grader,
    describe_homeworks,
    describe_seed,
    print_ungraded_files,
    student_remarks,
)
from wavegrade.intake.download import DownloadedFile, read_download
from wavegrade.intake.enrol import Intake, enrol
from wavegrade.intake.roster import RosterEntry
from wavegrade.intake.which_homework import HomeworkMatcher
from wavegrade.progress import progress
from wavegrade.results.copies import unreviewed_pairs
from wavegrade.results.gradebook import open_gradebook
from wavegrade.results.opening import open_term
from wavegrade.results.publish import publish
from wavegrade.running.isolation import Isolation
from wavegrade.running.pool import default_workers, fingerprint, grade_all
from wavegrade.running.selection import keep_results, notebooks_to_run
from wavegrade.settings import Homework, Settings
from wavegrade.term.facts import HandIn, Term
from wavegrade.term.homeworks import apply_settings, homeworks_by_lesson, lesson_keys, lessons_keeping_dates
from wavegrade.term.index import TermIndex
from wavegrade.term.scoring import Row
from wavegrade.times import why_too_far


def grade(
    course: Course,
    settings: Settings,
    submissions: Path,
    out: Path,
    *,
    only: Sequence[str],
    roster: Mapping[str, RosterEntry],
    workers: int | None,
    force: bool,
    isolation: Isolation,
) -> list[Row]:
    """Grade a download into the results folder `out`, and return the term's rows."""
    folder = ResultsFolder(out.resolve())
    _require_apart(submissions, out)
    about_grader = describe_grader(settings, isolation)
    print("\n".join(about_grader), flush=True)
    plan = _make_plan(replace(course, term_label=settings.term), settings, only)

    with folder.locked():
        term = open_term(folder, plan.every)
        seed = for_results(folder, settings.seed)
        about_grader.append(describe_seed(seed, settings.seed))
        print(about_grader[-1], flush=True)
        settings = replace(settings, seed=seed)
        asked, intake, remarks = _take_in(term, folder, submissions, roster, plan, settings, force)

        index = TermIndex(term, folder)
        _run_notebooks(index, asked, settings, isolation, workers or default_workers(), force)
        remarks += student_remarks(index, intake, asked, settings, bool(roster))
        term.remarks = about_grader + remarks
        update_copies(index, asked, CourseText(plan.course, index.lessons.values()))
        term.save(folder)

        for remark in remarks:
            print(remark)
        publisher = publish(index)
        _remove_unused_runs(term, folder)
    print_ungraded_files(intake.ungraded_files)
    if pairs := unreviewed_pairs(term.copies or []):
        print(f"Pairs with answers alike: {len(pairs)}. The report has them side by side, and no score has changed.")
    publisher.print_summary(out)
    return publisher.rows


class _Plan(NamedTuple):
    """What the course and the options say of a run, before its download is read."""

    course: Course
    every: list[Lesson]
    chosen: list[Lesson]
    """The graded lessons that --only names, or all of them."""
    homeworks: dict[LessonKey, Homework]
    has_only: bool


def _require_apart(submissions: Path, out: Path) -> None:
    """Refuse submissions that are missing, or that overlap the results folder."""
    source, root = submissions.resolve(), out.resolve()
    if root.is_relative_to(source) or source.is_relative_to(root / "collected"):
        raise Refusal(f"{out} and {submissions} overlap, and submissions are never changed. Give --out another folder.")
    if not source.exists():
        raise Refusal(f"{submissions} does not exist. Give a folder with one subfolder a student, or an LMS's zip.")


def _make_plan(course: Course, settings: Settings, only: Sequence[str]) -> _Plan:
    """Read the course's lessons, and sort them into the settings' homeworks."""
    due = {key for homework in settings.homework for key in lesson_keys(course, homework)}
    every, chosen, broken = course.outline(settings.points, only, due)
    homeworks = homeworks_by_lesson(course, _without_broken_homeworks(course, settings, chosen, broken), every)
    return _Plan(course, every, chosen, homeworks, bool(only))


def _take_in(
    term: Term,
    folder: ResultsFolder,
    submissions: Path,
    roster: Mapping[str, RosterEntry],
    plan: _Plan,
    settings: Settings,
    force: bool,
) -> tuple[dict[LessonKey, Lesson], Intake, list[str]]:
    """Add a download to the term, and put the settings in force for it. Return its lessons, intake and remarks.

    Every other lesson keeps its work, its groups, its points and its dates.
    """
    name, homeworks = submissions.resolve().name, plan.homeworks
    term.course = term.course or plan.course.id
    term.timezone = settings.timezone
    term.runs += 1
    teams = {member.team for members in term.teams.values() for member in members.values()}
    teams |= {listed.team for listed in roster.values()}
    files = read_download(submissions, folder.scratch, plan.every, settings, {*roster, *term.accounts}, teams)

    matcher = HomeworkMatcher(term, files, roster, name, homeworks)
    chosen, remarks = plan.chosen, []
    if homeworks and not plan.has_only:
        meant = matcher.homeworks()
        chosen = [lesson for lesson in chosen if lesson.key in homeworks and homeworks[lesson.key].name in meant]
        remarks.append(describe_homeworks(meant, [each for each in matcher.present if each not in meant]))
    is_named = plan.has_only or bool(homeworks)
    asked = _lessons_to_grade(plan.course, settings, chosen, term, files, is_named)
    if not force:
        matcher.require_fit(asked)
    _require_near_due(roster, [(homeworks.get(key) or settings).due for key in asked], settings.timezone)

    rows_before = _rows_so_far(term, folder, asked)
    term.same_student = settings.same_student
    intake = enrol(term, folder, files, roster, asked, settings.limits.beside_mb, name, is_named)
    term.hand_ins = [_with_marks(each, rows_before) if each.run == term.runs else each for each in term.hand_ins]
    term.add_ungraded_files(intake.ungraded_files, name, asked)
    _require_work(term, asked, intake)
    held, kept_dates = ([], []) if is_named else lessons_keeping_dates(term, intake.hand_ins, settings)
    apply_settings(term, folder, list(asked.values()), settings, homeworks, held)
    return asked, intake, remarks + kept_dates


def _run_notebooks(
    index: TermIndex,
    asked: Mapping[LessonKey, Lesson],
    settings: Settings,
    isolation: Isolation,
    workers: int,
    force: bool,
) -> None:
    """Run each notebook that could count and has no up-to-date result, and enter the results in the term."""
    notebooks = notebooks_to_run(index, asked)
    runs = grade_all(notebooks, index.folder, settings, isolation, workers, force)
    with contextlib.closing(runs):
        ran = sum(progress(runs, "Grading", "notebooks", len(notebooks)))
    keep_results(
        index.term, notebooks, asked, lambda hand_in, lesson: fingerprint(hand_in, lesson, settings, isolation)
    )
    index.reread_results({*asked, *(lesson.key for _, lesson in notebooks)})
    unchanged = f"unchanged since the last run: {len(notebooks) - ran}"
    print(f"Students: {len(index.students)}. Notebooks graded: {ran}; {unchanged}.")


def _remove_unused_runs(term: Term, folder: ResultsFolder) -> None:
    """Delete the stored results that no hand-in refers to any more."""
    in_use = set(term.results.values())
    runs = folder.state / "runs"
    for name in os.listdir(runs) if runs.exists() else ():
        if name.partition(".")[0] not in in_use:
            (runs / name).unlink()


def _require_near_due(roster: Mapping[str, RosterEntry], dues: Sequence[datetime | None], zone: str) -> None:
    """Refuse a roster with a time that is too far from every due date to be believed."""
    for id, listed in roster.items():
        if listed.handed_in and dues and all(far := [why_too_far(listed.handed_in, due, zone) for due in dues]):
            raise Refusal(
                f"Cannot use the roster: on line {listed.line}, the time of {id} is unclear. As read, {far[0]}. "
                "Write it as 2030-03-01 23:59, or correct `due`."
            )


def _rows_so_far(term: Term, folder: ResultsFolder, lessons: Collection[LessonKey]) -> dict[tuple[str, str], Row]:
    """Return the rows of these lessons as they stand before this run, by account and lesson."""
    if not (graded := [lesson for lesson in lessons if lesson in term.lesson_settings]):
        return {}
    with open_gradebook(folder, term.course) as book:
        markings = book.markings()
    index = TermIndex(term, folder)
    rows = [index.row(work, markings) for lesson in graded for work in index.class_work(lesson)]
    return {(account.id, row.lesson.key): row for row in rows for account in row.student.accounts}


def _with_marks(hand_in: HandIn, rows: Mapping[tuple[str, str], Row]) -> HandIn:
    """Return `hand_in` with a record of the marks and extra credit that its student's row in `rows` has so far."""
    parts = row.parts if (row := rows.get((hand_in.account, hand_in.lesson))) else []
    marks = {part.name: part.score / part.points for part in parts if part.by_hand and part.points}
    return replace(hand_in, marks=marks, extra=sum(part.extra for part in parts))


def _without_broken_homeworks(
    course: Course, settings: Settings, chosen: Sequence[Lesson], broken: Mapping[str, str]
) -> Settings:
    """Return the settings without each homework that has a broken lesson, and so would get a wrong total.

    Raise a Refusal if such a homework is to be graded now.
    """
    sound = []
    for homework in settings.homework:
        keys = course.keys(homework.lessons) if broken else []
        if not (lost := [key for key in keys if key in broken]):
            sound.append(homework)
        elif any(lesson.key in keys for lesson in chosen):
            raise Refusal(f"The homework {homework.name!r} has a lesson that cannot be generated. {broken[lost[0]]}")
    if settings.homework and not sound:
        raise Refusal(f"Each homework has a lesson that cannot be generated. {next(iter(broken.values()))}")
    return replace(settings, homework=tuple(sound))


def _lessons_to_grade(
    course: Course,
    settings: Settings,
    chosen: Sequence[Lesson],
    term: Term,
    files: Sequence[DownloadedFile],
    named: bool,
) -> dict[LessonKey, Lesson]:
    """Return the chosen lessons, ready to grade. No solutions are run for an assignment that nobody handed in."""
    handed = {match.lesson for file in files for match in file.matches} | term.lesson_settings.keys()
    tried = {key.assignment for key in handed}
    lessons = [lesson for lesson in chosen if named or not lesson.is_outline or lesson.assignment in tried]
    needed = [*handed, *(word for homework in settings.homework for word in course.keys(homework.lessons))]
    return {lesson.key: lesson for lesson in course.solved(lessons, settings.points, settings.seed, needed)}


def _require_work(term: Term, asked: Collection[LessonKey], intake: Intake) -> None:
    """Refuse a run in which nobody has a notebook of the lessons that were asked for."""
    if not any(each.lesson in asked for each in term.hand_ins):
        reasons = "".join(f"\n  {each.path}: {each.reason}" for each in intake.ungraded_files[:MOST_LISTED])
        lessons = ", ".join(key.name for key in asked)
        raise Refusal(f"Nobody handed in {lessons} in a way that can be used. Choose lessons with --only.{reasons}")
