"""Sort the lessons into homeworks, and put the settings in force for those that a run grades."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.course.course import Course
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.folder import ResultsFolder
from wavegrade.settings import Homework, Settings
from wavegrade.term.facts import HandIn, LessonSettings, Term
from wavegrade.times import format_time


def lesson_keys(course: Course, homework: Homework) -> list[LessonKey]:
    """Return the keys of the lessons that a homework names."""
    try:
        return course.keys(homework.lessons)
    except Refusal as refusal:
        raise Refusal(f"In the homework {homework.name!r}: {refusal}") from None


def homeworks_by_lesson(course: Course, settings: Settings, lessons: Sequence[Lesson]) -> dict[LessonKey, Homework]:
    """Return the homework of each graded lesson that is in one. Refuse homeworks that are empty or overlap."""
    graded = [lesson.key for lesson in lessons if lesson.points]
    found: dict[LessonKey, Homework] = {}
    for homework in settings.homework:
        keys = [key for key in lesson_keys(course, homework) if key in graded]
        if not keys:
            raise Refusal(f"The homework {homework.name!r} has nothing to grade. Give it a lesson with answers.")
        namesake = {key for key in graded if key.assignment.casefold() == homework.name.casefold()}
        if namesake and namesake != set(keys):
            raise Refusal(f"{homework.name!r} is an assignment, whose totals have that name. Rename the homework.")
        for key in keys:
            if found.setdefault(key, homework) is not homework:
                raise Refusal(
                    f"{key} is in two homeworks, {found[key].name!r} and {homework.name!r}. Take it out of one."
                )
    return found


def apply_settings(
    term: Term,
    folder: ResultsFolder,
    lessons: Sequence[Lesson],
    settings: Settings,
    homeworks: Mapping[LessonKey, Homework],
    held: Sequence[LessonKey],
) -> None:
    """Put the settings in force for `lessons`. Those that are `held` keep the dates and the penalty that they had.

    Where the settings name no homework, everyone is due the assignment that most handed in, and any other is optional.
    """
    handed = {(each.account, each.lesson) for each in term.hand_ins}
    popularity = Counter(lesson.assignment for _, lesson in sorted(handed, key=lambda each: each[1].name))
    main = popularity.most_common(1)[0][0] if popularity else ""
    graded = {homeworks[lesson.key].name for lesson in lessons if lesson.key in homeworks}
    for key, history in term.lesson_settings.items():
        if history[-1].homework in graded and (key not in homeworks or homeworks[key].name != history[-1].homework):
            history.append(replace(history[-1], homework="", together=[]))  # It has been taken out of that homework.
    for lesson in lessons:
        history, homework = term.lesson_settings.setdefault(lesson.key, []), homeworks.get(lesson.key)
        dates = homework or settings
        in_force = LessonSettings(
            lesson=folder.store(lesson.to_json().encode()),
            required=bool(homework) or lesson.assignment == main or bool(history and history[-1].required),
            due=dates.due,
            late_penalty=dates.late_penalty,
            extensions=dates.extensions,
            homework=homework.name if homework else "",
            together=[key for key, each in homeworks.items() if each is homework],
            timezone=settings.timezone,
        )
        if lesson.key in held:
            in_force = replace(history[-1], lesson=in_force.lesson)
        if in_force not in history[-1:]:
            history.append(in_force)


def lessons_keeping_dates(
    term: Term, hand_ins: Sequence[HandIn], settings: Settings
) -> tuple[list[LessonKey], list[str]]:
    """Return the lessons that a new `due` is not meant for, and a line on each, in a run that names no lessons.

    It is meant for the lessons on which this download brings the first work, and for those that have it already. If
    there are none, it corrects the latest date among the lessons in the download.
    """
    before = {
        each.lesson for each in term.hand_ins if each.worked and each.run < term.runs
    } & term.lesson_settings.keys()
    dues = {lesson: term.lesson_settings[lesson][-1].due for lesson in sorted(before)}
    here = {each.lesson for each in hand_ins if each.worked}
    meant = {lesson for lesson in here if dues.get(lesson, settings.due) == settings.due}
    if not meant:
        last = max(filter(None, (dues[lesson] for lesson in here)), default=None)
        meant = {lesson for lesson, due in dues.items() if due == last}
    held = [lesson for lesson, due in dues.items() if lesson not in meant and due != settings.due]
    return held, [
        f"{lesson} keeps the due date that it was graded on "
        f"({format_time(due, settings.timezone) if due else 'none'}). To give it the new one, name it with --only."
        for lesson, due in dues.items()
        if lesson in held
    ]
