"""Choose the notebooks that a run must have scores for, and record which run scored each."""

from collections.abc import Callable, Collection, Mapping, Sequence

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.course.lessons import Lesson
from wavegrade.term.facts import HandIn, Term
from wavegrade.term.index import TermIndex


def notebooks_to_run(index: TermIndex, asked: Collection[LessonKey]) -> list[tuple[HandIn, Lesson]]:
    """Return each notebook that could count, once however many share it.

    Work on another lesson is run only if it has no result: the grader failed on it, or it has come to count.
    """
    notebooks = {
        counted.hand_in.key: (counted.hand_in, work.lesson)
        for work in index.all_work()
        for counted in filter(None, [work.counted, *work.attempts])
        if work.lesson.key in asked or index.tested(counted).failed
    }
    return list(notebooks.values())


def keep_results(
    term: Term,
    notebooks: Sequence[tuple[HandIn, Lesson]],
    asked: Mapping[LessonKey, Lesson],
    name_of: Callable[[HandIn, Lesson], str],
) -> None:
    """Record this run's results. An earlier attempt keeps its own, unless its lesson or its tests have changed."""
    term.results = {
        each.key: name
        for each in term.hand_ins
        if (name := term.results.get(each.key))
        and (each.lesson not in asked or name == name_of(each, asked[each.lesson]))
    }
    term.results |= {hand_in.key: name_of(hand_in, lesson) for hand_in, lesson in notebooks}
