"""The search for copies in this course's own lessons, on the model-written class."""

import pytest

from tests.support import toy
from tests.wavegrade.copies import written
from wavefront.tasks import draw_code
from wavegrade.copies.class_answers import AnswerSet
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.pairs import find_copies
from wavegrade.course.course import Course

pytestmark = pytest.mark.slow
COURSE = Course(toy.ROOT)


@pytest.fixture(scope="module")
def ours():
    return {lesson.name[:2]: lesson for lesson in COURSE.outline({}, ["01", "04", "15"]).chosen}


def test_five_disguised_copies_are_found_among_sixty_who_worked_alone(ours):
    everyone = written.students("class.txt", "planted.txt")
    work = {ours[number]: written.work(COURSE, ours[number], everyone) for number in ("01", "04")}
    found, copies = {copy.pair for copy in find_copies(work, CourseText(COURSE, work))}, written.planted("planted.txt")
    assert (len(everyone), len(copies)) == (65, 5)
    assert copies <= found and len(found - copies) <= 1


def test_two_with_our_solution_are_no_pair_however_rare_it_is(ours):
    (_, draft), *_ = written.drafts(COURSE, ours["04"], {"": {}})
    solved = draft.sources | ours["04"].model_answers
    work = {ours["04"]: [AnswerSet([id], "", solved, {}) for id in "ab"]}
    assert find_copies(work, CourseText(COURSE, work)) == []


def test_one_task_code_lists_a_pair_however_it_is_typed(ours):
    code, other = draw_code("spring"), draw_code("spring")
    typed = {"a": code, "b": code.lower(), "c": other, "d": "mistyped", "e": "mistyped"}
    work = {ours["15"]: [AnswerSet([id], "", {"task_code": f'task_code = "{text}"'}, {}) for id, text in typed.items()]}
    (copy,) = find_copies(work, CourseText(COURSE, work))
    assert (copy.pair, copy.answer, copy.reason) == (("a", "b"), "task_code", f"the same task code, {code}")
