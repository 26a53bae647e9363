"""No lesson prints the graded answer of one that is posted with it."""

import re

import pytest

from tests.support.lessons import LESSONS, lesson
from wavecheck import CheckFailed, check
from wavefront import given

# The instructors' guide posts the six lessons in pairs, and each optional assignment whole.
OPTIONAL = sorted({page.path.parent.name for page in LESSONS} - {"wavefronts"})
POSTINGS = [[lesson(first), lesson(first + 1)] for first in (1, 3, 5)]
POSTINGS += [[page for page in LESSONS if page.path.parent.name == name] for name in OPTIONAL]
ANSWERS = [(page, answer, posting) for posting in POSTINGS for page in posting for answer in page.answers]
RUN = 8  # tokens in a row
ALIKE_ON_PURPOSE = {
    ("full_sweep", "repeat"): "lesson 1 teaches the swap of two buffers, in a loop over passes and not diagonals",
    ("diagonal_lengths", "restated"): "every driver since lesson 3 has this count, and the task's own hint says so",
}


def tokens(text):
    return re.findall(r"\w+|[^\w\s]", re.sub(r"(//|#).*", "", text))


def share_printed(page, answer, text):
    """Return the share of the solution's tokens that lie in runs which `text` also has."""
    (region,) = re.findall(r"BEGIN SOLUTION.*?\n(.*)\n.*?END SOLUTION", page.cells[answer].text, re.DOTALL)
    ours, theirs = tokens(region), tokens(text)
    runs = {tuple(theirs[at : at + RUN]) for at in range(len(theirs))}
    found = {at + k for at in range(len(ours) - RUN + 1) if tuple(ours[at : at + RUN]) in runs for k in range(RUN)}
    return len(found) / len(ours)


@pytest.mark.parametrize(("page", "answer", "posting"), ANSWERS, ids=[answer for _, answer, _ in ANSWERS])
def test_no_cell_of_another_lesson_has_half_of_an_answer(page, answer, posting):
    cells = [cell for other in posting if other != page for cell in other.released.cells.values()]
    printing = {cell.id for cell in cells if share_printed(page, answer, cell.text + cell.printed) > 0.5}
    assert printing == {cell for name, cell in ALIKE_ON_PURPOSE if name == answer}


@pytest.mark.parametrize(("number", "answer", "text"), [(1, "one_pass", "CELL_SCORE"), (3, "diagonal", "DIAGONAL")])
def test_the_measure_would_notice_what_the_lessons_import(number, answer, text):
    assert share_printed(lesson(number), answer, getattr(given, text)) > 0.5


def test_the_tournament_of_summit_is_not_printed_again():
    texts = (cell.text for number in (11, 12) for cell in lesson(number).released.cells.values())
    assert not any(re.search(r"max\(\w+, __shfl_(down|xor)", text) for text in texts)


def test_lesson_4s_kernel_pasted_into_lesson_3_is_refused():
    names = lesson(3).definitions()
    exec(lesson(4).released.cells["restated"].text, names)
    with pytest.raises(CheckFailed, match="write those lines yourself"):
        check.diagonal(names["diagonal"])


def test_lesson_2s_helper_is_refused_in_lesson_1():
    names = lesson(1).definitions()
    own = names["one_pass"]
    with pytest.raises(CheckFailed, match="CELL_SCORE"):
        check.one_pass(type(own)(given.CELL_SCORE + own.code, own.name, own.options))
