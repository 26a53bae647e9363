"""Whole quizzes on the course's kernels, and practice in a notebook."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import rawsim
from tests.support import answer_cells, bank
from tests.support.lessons import ROOT
from wavecheck import practise
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.running.inputs import OnDevice
from wavecheck.engine.running.kernel import Kernel
from wavecheck.grading import handout
from wavecheck.quiz.inputs import GIVEN, given_inputs, tiny_inputs
from wavecheck.quiz.making import NoQuiz, exercise_check, make_quiz
from wavecheck.quiz.sheet import sheet_html
from wavefront.errors import InputError, WrongKind

KEYS = {name: key for path in ROOT.glob("notebooks/*/*.checks") for name, key in handout.read(path).keys.items()}


def solution(name):
    return answer_cells.run_cell(name, answer_cells.solution(name))


def quiz_on(name, kernel, seed=0):
    rng = Random(seed)
    return make_quiz(kernel, tiny_inputs(exercise_check(name, key=KEYS.get(name, "")), rng), rng)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paint", "tile", "local_scan", "add_up"])
def test_a_solution_gets_four_or_five_questions_on_a_short_input(name):
    assert isinstance(exercise_check(name, key=KEYS.get(name, "")).runner, Kernel)
    quiz = quiz_on(name, solution(name))
    assert 4 <= len(quiz.questions) <= 5
    assert any("delete line" in question for question in quiz.questions)
    shown = [value for table in quiz.tables for _, *row in table for value in row]
    assert 0 < len(shown) <= 100
    assert all(re.fullmatch(r"-?\d{1,4}", value) for value in shown)


def climbs_by_hand(quiz):
    """Return the values that each line of the given kernel sets or writes in each thread, from the sheet alone."""
    heights = [int(each) for each in quiz.tables[0][0][1:]]
    n, reach = len(heights), int(re.search(r"reach = (\d)", " ".join(quiz.launch))[1])
    rise = [heights[i + 1] - heights[i] if i + 1 < n else 0 for i in range(12)]

    def values(block, t):
        i = 4 * block + t
        others = [(t + k) % 4 for k in range(1, reach + 1)]
        added = [k * max(rise[4 * block + other], 0) for k, other in enumerate(others, 1)]
        totals = np.cumsum([heights[i] if i < n else 0, *added]).tolist()
        once = {4: t, 5: i, 6: 0, 7: rise[i], 8: max(rise[i], 0), 11: totals[0], 16: totals[-1]}
        return {line: [value] for line, value in once.items()} | {12: [1, 2, 3, 4], 13: others, 14: totals[1:]}

    return values


def test_the_key_of_the_given_kernel_agrees_with_python():
    compared = 0
    for seed in range(12):
        rng = Random(seed)
        quiz = make_quiz(GIVEN, given_inputs(rng), rng)
        assert len(quiz.questions) == 5
        for question, answer in zip(quiz.questions, quiz.answers, strict=True):
            if found := re.match(
                r"In thread (\d) of block (\d), what value does line (\d+) [^,]*(, the \w+)?", question
            ):
                turn = ["first", "second", "third", "fourth"].index((found[4] or "first").split()[-1])
                assert int(answer) == climbs_by_hand(quiz)(int(found[2]), int(found[1]))[int(found[3])][turn]
                compared += 1
    assert compared >= 30


def test_a_seed_gives_one_quiz_and_another_seed_another_input():
    kernel = solution("diagonal")
    assert quiz_on("diagonal", kernel, 1) == quiz_on("diagonal", kernel, 1)
    assert quiz_on("diagonal", kernel, 1).tables != quiz_on("diagonal", kernel, 2).tables


def test_no_input_comes_from_a_hidden_example():
    key = exercise_check(key=KEYS["running_sums"]).key
    first = key.examples[0]
    secret = replace(first.given, arguments=first.given.arguments | {"x": OnDevice(np.arange(30)), "n": 30})
    check = check_of(replace(key, examples=(*key.examples, replace(first, given=secret, hidden=True))))
    sizes = {given.arguments["n"] for given in tiny_inputs(check, Random(0))}
    assert sizes == {each.given.arguments["n"] for each in key.examples} != {30}
    assert 30 not in sizes


def test_a_kernel_with_a_race_gets_no_quiz():
    racy = replace(GIVEN, code=GIVEN.code.replace("__syncthreads();", ""))
    with pytest.raises(NoQuiz, match="has a fault"):
        make_quiz(racy, given_inputs(Random(0)), Random(0))


def test_a_sheet_keeps_code_as_text_and_has_no_answers():
    code = GIVEN.code.replace("int rise = 0;", 'int rise = 0; if (n < 0) printf("</div><script>");')
    quiz = make_quiz(replace(GIVEN, code=code), given_inputs(Random(0)), Random(0))
    assert "<script>" not in sheet_html(quiz) and "&lt;script&gt;" in sheet_html(quiz)
    assert sheet_html(quiz) == sheet_html(replace(quiz, answers=[""] * len(quiz.answers)))


def test_practice_folds_its_answers_and_prints_no_other_exercise_s_solution():
    plain = next(each for each in bank.right() if each.answer == "sweep_step" and "cell_score" in each.cell)
    shown = practise(plain.work())
    page = shown._repr_html_()
    assert page.count("<details>") == len(shown.quiz.questions) >= 3
    assert "MISMATCH;" in "".join(shown.quiz.lines) and "MISMATCH;" not in page
    asked = {int(line) for question in shown.quiz.questions for line in re.findall(r"line (\d+)", question)}
    assert asked.isdisjoint(shown.quiz.library)


def test_practice_finds_a_declared_exercise_and_explains_what_it_cannot_find():
    assert practise(solution("running_sums")).quiz.kernel == "running_sums"
    with pytest.raises(InputError, match="No exercise is called climbs"):
        practise(rawsim.RawKernel(GIVEN.code, GIVEN.name))
    with pytest.raises(WrongKind, match="needs a kernel"):
        practise(len)
