"""Which lessons a run is asked to grade, and on what terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from wavegrade.course.course import Course
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.folder import Folder
from wavegrade.settings import Homework, Settings
from wavegrade.term.facts import HandIn, LessonTerms, Term
from wavegrade.times import shown


def keys_in(course: Course, homework: Homework) -> list[str]:
    try:
        return course.keys(homework.lessons)
    except Refusal as refusal:
        raise Refusal(f"In the homework {homework.name!r}: {refusal}") from None


def homework_of(course: Course, settings: Settings, lessons: Sequence[Lesson]) -> dict[str, Homework]:
    """For each lesson that is in one."""
    graded = [lesson.key for lesson in lessons if lesson.points]
    found: dict[str, Homework] = {}
    for homework in settings.homework:
        keys = [key for key in keys_in(course, homework) if key in graded]
        if not keys:
            raise Refusal(f"The homework {homework.name!r} has nothing to grade. Give it a lesson with answers.")
        namesake = {key for key in graded if key.partition("/")[0].casefold() == homework.name.casefold()}
        if namesake and namesake != set(keys):
            raise Refusal(f"{homework.name!r} is an assignment, whose totals have that name. Rename the homework.")
        for key in keys:
            if found.setdefault(key, homework) is not homework:
                raise Refusal(
                    f"{key} is in two homeworks, {found[key].name!r} and {homework.name!r}. Take it out of one."
                )
    return found


def set_terms(
    term: Term,
    folder: Folder,
    lessons: Sequence[Lesson],
    settings: Settings,
    homeworks: Mapping[str, Homework],
    held: Sequence[str],
) -> None:
    """Put the settings in force for `lessons`. Those that are `held` keep the dates and the penalty that they had.

    Where the settings name no homework, everyone is due the assignment that most handed in, and any other is optional.
    """
    handed = {(each.account, each.lesson) for each in term.hand_ins}
    popularity = Counter(
        lesson.partition("/")[0] for _, lesson in sorted(handed, key=lambda each: each[1].split("/")[1])
    )
    main = popularity.most_common(1)[0][0] if popularity else ""
    graded = {homeworks[lesson.key].name for lesson in lessons if lesson.key in homeworks}
    for key, history in term.terms.items():
        if history[-1].homework in graded and (key not in homeworks or homeworks[key].name != history[-1].homework):
            history.append(replace(history[-1], homework="", together=[]))  # It has been taken out of that homework.
    for lesson in lessons:
        history, homework = term.terms.setdefault(lesson.key, []), homeworks.get(lesson.key)
        dates = homework or settings
        terms = LessonTerms(
            lesson=folder.keep(lesson.to_json().encode()),
            required=bool(homework) or lesson.assignment == main or bool(history and history[-1].required),
            due=dates.due,
            late_penalty=dates.late_penalty,
            extensions=dates.extensions,
            homework=homework.name if homework else "",
            together=[key for key, each in homeworks.items() if each is homework],
            timezone=settings.timezone,
        )
        if lesson.key in held:
            terms = replace(history[-1], lesson=terms.lesson)
        history += [terms] * (terms not in history[-1:])


def earlier_weeks(term: Term, hand_ins: Sequence[HandIn], settings: Settings) -> tuple[list[str], list[str]]:
    """With no homeworks and no --only: the lessons that a new `due` is not meant for, and a line on each.

    It is meant for the lessons on which this download brings the first work, and for those that have it already.
    If there are none, it corrects the latest date among the lessons in the download.
    """
    before = {each.lesson for each in term.hand_ins if each.worked and each.run < term.runs} & term.terms.keys()
    dues = {lesson: term.terms[lesson][-1].due for lesson in sorted(before)}
    here = {each.lesson for each in hand_ins if each.worked}
    meant = {lesson for lesson in here if dues.get(lesson, settings.due) == settings.due}
    if not meant:
        last = max(filter(None, (dues[lesson] for lesson in here)), default=None)
        meant = {lesson for lesson, due in dues.items() if due == last}
    held = [lesson for lesson, due in dues.items() if lesson not in meant and due != settings.due]
    return held, [
        f"{lesson} keeps the due date that it was graded on ({shown(due, settings.timezone) if due else 'none'}). "
        "To give it the new one, name it with --only."
        for lesson, due in dues.items()
        if lesson in held
    ]
