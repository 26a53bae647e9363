"""`wavegrade grade`, from end to end: collect, run, save the facts, and write out what follows from them."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.copies.class_answers import class_answers
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.pairs import find_copies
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
from wavegrade.results.gradebook import markings, open_gradebook
from wavegrade.results.migration import open_term
from wavegrade.results.publish import print_summary, publish
from wavegrade.running.isolation import Isolation
from wavegrade.running.pool import default_workers, fingerprint, grade_all
from wavegrade.running.selection import keep_results, notebooks_to_run
from wavegrade.settings import Settings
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
    folder, source = ResultsFolder(out.resolve()), submissions.resolve()
    if folder.root.is_relative_to(source) or source.is_relative_to(folder.root / "collected"):
        raise Refusal(f"{out} and {submissions} overlap, and submissions are never changed. Give --out another folder.")
    if not source.exists():
        raise Refusal(f"{submissions} does not exist. Give a folder with one subfolder a student, or an LMS's zip.")
    how = describe_grader(settings, isolation)
    print("\n".join(how), flush=True)
    course = replace(course, term_label=settings.term)
    due = {key for homework in settings.homework for key in lesson_keys(course, homework)}
    every, chosen, broken = course.outline(settings.points, only, due)
    homeworks = homeworks_by_lesson(course, _sound_homeworks(course, settings, chosen, broken), every)

    with folder.locked():
        term = open_term(folder, every)
        seed = for_results(folder, settings.seed)
        how.append(describe_seed(seed, settings.seed))
        print(how[-1], flush=True)
        settings = replace(settings, seed=seed)
        term.course, term.runs, term.timezone = term.course or course.id, term.runs + 1, settings.timezone
        marks = _marks_so_far(term, folder)
        term.same_student = settings.same_student
        teams = {member.team for members in term.teams.values() for member in members.values()}
        teams |= {listed.team for listed in roster.values()}
        files = read_download(submissions, folder.scratch, every, settings, {*roster, *term.accounts}, teams)
        purpose, remarks = HomeworkMatcher(term, files, roster, source.name, homeworks), []
        if homeworks and not only:
            meant = purpose.homeworks()
            chosen = [lesson for lesson in chosen if lesson.key in homeworks and homeworks[lesson.key].name in meant]
            remarks.append(describe_homeworks(meant, [each for each in purpose.present if each not in meant]))
        is_named = bool(only or homeworks)
        asked = _ready(course, settings, chosen, term, files, is_named)
        if not force:
            purpose.require_fit(asked)
        _require_near_due(roster, [(homeworks.get(key) or settings).due for key in asked], settings.timezone)
        intake = enrol(term, folder, files, roster, asked, settings.limits.beside_mb, source.name, is_named)
        term.hand_ins = [_with_marks(each, marks) if each.run == term.runs else each for each in term.hand_ins]
        term.add_ungraded_files(intake.ungraded_files, source.name, asked)
        _require_work(term, asked, intake)
        held, kept_dates = ([], []) if is_named else lessons_keeping_dates(term, intake.hand_ins, settings)
        apply_settings(term, folder, list(asked.values()), settings, homeworks, held)

        tasks = notebooks_to_run(TermIndex(term, folder), asked)
        runs = grade_all(tasks, folder, settings, isolation, workers or default_workers(), force)
        with contextlib.closing(runs):
            ran = sum(progress(runs, "Grading", "notebooks", len(tasks)))
        keep_results(term, tasks, asked, lambda hand_in, lesson: fingerprint(hand_in, lesson, settings, isolation))
        index = TermIndex(term, folder)
        remarks += kept_dates + student_remarks(index, intake, asked, settings, bool(roster))
        term.remarks = how + remarks
        term.copies = find_copies(class_answers(index), CourseText(course, index.lessons.values()))
        term.save(folder)

        unchanged = f"unchanged since the last run: {len(tasks) - ran}"
        print(f"Students: {len(index.students)}. Notebooks graded: {ran}; {unchanged}.")
        for remark in remarks:
            print(remark)
        outcome = publish(index)
        in_use = set(term.results.values())
        for path in (folder.state / "runs").glob("*"):
            if path.stem not in in_use:
                path.unlink()
    print_ungraded_files(intake.ungraded_files)
    if pairs := {copy.pair for copy in term.copies}:
        print(f"Pairs with answers alike: {len(pairs)}. The report has them side by side, and no score has changed.")
    print_summary(out, outcome)
    return outcome.rows


def _require_near_due(roster: Mapping[str, RosterEntry], dues: Sequence[datetime | None], zone: str) -> None:
    for id, listed in roster.items():
        if listed.handed_in and dues and all(far := [why_too_far(listed.handed_in, due, zone) for due in dues]):
            raise Refusal(
                f"Cannot use the roster: on line {listed.line}, the time of {id} is unclear. As read, {far[0]}. "
                "Write it as 2030-03-01 23:59, or correct `due`."
            )


def _marks_so_far(term: Term, folder: ResultsFolder) -> dict[tuple[str, str], Row]:
    """Return each row as it stands before this run, by account and lesson."""
    if not term.lesson_settings:
        return {}
    with open_gradebook(folder, term.course) as book:
        rows = TermIndex(term, folder).rows(markings(book))
    return {(account.id, row.lesson.key): row for row in rows for account in row.student.accounts}


def _with_marks(hand_in: HandIn, rows: Mapping[tuple[str, str], Row]) -> HandIn:
    parts = row.parts if (row := rows.get((hand_in.account, hand_in.lesson))) else []
    marks = {part.name: part.score / part.points for part in parts if part.by_hand and part.points}
    return replace(hand_in, marks=marks, extra=sum(part.extra for part in parts))


def _sound_homeworks(
    course: Course, settings: Settings, chosen: Sequence[Lesson], broken: Mapping[str, str]
) -> Settings:
    """A homework with a broken lesson would get a wrong total. It can wait if none of it is to be graded now."""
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


def _ready(
    course: Course,
    settings: Settings,
    chosen: Sequence[Lesson],
    term: Term,
    files: Sequence[DownloadedFile],
    named: bool,
) -> dict[LessonKey, Lesson]:
    """The lessons to grade. Running solutions takes time, which an assignment that nobody handed in is spared."""
    handed = {match.lesson for file in files for match in file.matches} | term.lesson_settings.keys()
    tried = {key.assignment for key in handed}
    lessons = [lesson for lesson in chosen if named or not lesson.is_outline or lesson.assignment in tried]
    needed = [*handed, *(word for homework in settings.homework for word in course.keys(homework.lessons))]
    return {lesson.key: lesson for lesson in course.solved(lessons, settings.points, settings.seed, needed)}


def _require_work(term: Term, asked: Collection[LessonKey], intake: Intake) -> None:
    if not any(each.lesson in asked for each in term.hand_ins):
        reasons = "".join(f"\n  {each.path}: {each.reason}" for each in intake.ungraded_files[:MOST_LISTED])
        lessons = ", ".join(key.name for key in asked)
        raise Refusal(f"Nobody handed in {lessons} in a way that can be used. Choose lessons with --only.{reasons}")
