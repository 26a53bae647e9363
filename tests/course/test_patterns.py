"""The assignment `patterns`: its exercises are fair under either compiler, and what its prose says is true."""

import functools
import re

import pytest

from tests.support.lessons import LESSONS
from tests.support.sass import count, needs_nvdisasm, sass
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.recorded import storage
from wavecheck.grading import handout
from wavegrade.authoring.other_answers import about_other_answers

PATTERNS = {answer: page for page in LESSONS if page.path.parent.name == "patterns" for answer in page.answers}
# What each task says of the slow way, and what its rejected answer must then take.
QUOTED = {
    "transpose": ("touches 6,912", "6,912"),
    "product": ("makes 16,512", "16,512"),
    "convolve": ("makes 608", "608"),
    "stencil": ("come to 81,920", "81,920"),
    "add_up": ("about 20,000", r"20,\d{3}"),
    "histogram": ("makes 4,096", "4,096"),
    "running_sums": ("over 1,000", r"1,\d{3}"),
    "sparse_product": ("over 6,000", r"6,\d{3}"),
}


@functools.cache
def declared(answer):
    """Return the answer's Exercise, and the names that its notebook defines."""
    names = PATTERNS[answer].definitions()
    exec(PATTERNS[answer].cells[f"{answer}-declared"].text.replace("exercise.check()", ""), names)
    return names["exercise"], names


def test_there_are_eight_each_with_a_figure_two_other_right_answers_and_a_slow_one():
    assert sorted(PATTERNS) == sorted(QUOTED)
    for answer, page in PATTERNS.items():
        losses = [each.loses for each in declared(answer)[0].other_answers]
        assert losses.count("") >= 2 and any(losses) and f"{answer}-figure" in page.cells
        assert re.findall(r"(?m)^(?:from|import) (\S+)", page.cells[f"{answer}-declared"].text) == [
            "wavegrade.exercise"
        ]


@pytest.mark.slow
@pytest.mark.also_clang
@pytest.mark.parametrize("answer", QUOTED)
def test_the_released_check_judges_each_answer_as_declared_with_room_to_spare(answer):
    page, (exercise, names) = PATTERNS[answer], declared(answer)

    def make(cell):
        exec(cell, own := dict(names))
        return own[answer]

    check = check_of(storage.loads(handout.read(page.released.path.with_suffix(handout.SUFFIX)).keys[answer]))
    remarks = list(about_other_answers(exercise, check, page.cells[answer].text, make))
    assert [text for kind, text in remarks if kind != "ok"] == []
    budgets = [each.claim for each in check.requirements if each.is_budget]
    assert all(each.loses in budgets for each in exercise.other_answers if each.loses)
    margins = "\n".join(text for _, text in remarks)
    assert all(not 80 < int(share) < 125 for share in re.findall(r"\((\d+)%\)", margins))
    said, measured = QUOTED[answer]
    assert said in page.cells[f"{answer}-task"].text and re.search(f"loses has {measured} ", margins)


def code_in(answer, cell):
    return re.search(r"r'''(.*?)'''", PATTERNS[answer].cells[cell].text, re.S)[1]


@pytest.mark.slow
@needs_nvdisasm
def test_what_the_prose_says_of_a_real_gpu_is_in_the_sass():
    convert = sass(code_in("convolve", "constant"), 75)["convert"]
    assert (count(convert, "LDG"), count(convert, "STG")) == (1, 1)
    assert count(sass(code_in("convolve", "convolve"), 75)["slide"], "LDG") == 9
    add_up = sass(code_in("add_up", "add_up"), 75)["add_up"]
    assert sum(each.startswith("@") and "STS" in each for each in add_up) == 8  # lanes are switched off, with no branch
    histogram = sass(code_in("histogram", "histogram"), 75)["histogram"]
    assert (count(histogram, "ATOMS"), count(histogram, "RED")) == (1, 1)
