"""The rule for naming a mistake, and the catalogue of mistakes under it."""

import functools
import itertools
from random import Random

import numpy as np
import pytest

from tests.support import bank, task_solutions
from wavecheck import answers
from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.tasks import TaskCase
from wavecheck.engine import judging
from wavecheck.engine.comparing import differences
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.modelled.check import ModelledCheck
from wavecheck.engine.modelled.diagnosis import find_fit, variants
from wavecheck.engine.modelled.mistakes import Mistake
from wavecheck.engine.requirements import Requirement, whole
from wavecheck.engine.running.function import Function, FunctionModel
from wavecheck.engine.running.runner import CRASH, Model
from wavefront.tasks import Task

pytestmark = pytest.mark.no_compiler
PROBES = [Case("A" * m, "A") for m in (1, 2, 3, 4)]


class Counting(Model):
    first, step, last = 0, 1, None

    def result(self):
        values = self.first + self.step * np.arange(self.case.m)
        return {"values": np.append(values, self.last if self.last and self.case.m > 2 else -1)}


def named(student, *mistakes):
    def observe(case):
        model = Counting(case)
        vars(model).update(student(case) if callable(student) else student)
        return model.result()

    found = find_fit(variants(Counting, mistakes), PROBES, observe)
    return [variant.mistake.name for variant in found.named] if found else []


def probes_of(answer):
    cases = {case for group in answer.draw_cases("any") for case in group}
    return sorted(cases, key=lambda case: (case.size, str(case)))


FROM_ONE, BY_TWO = Mistake("from-one", "", first=1), Mistake("by-two", "", step=2)


def test_a_variant_that_predicts_everything_is_named():
    assert named({"first": 1}, FROM_ONE, BY_TWO) == ["from-one"]


def test_one_probe_that_it_misses_is_enough_to_withhold_the_name():
    assert named(lambda case: {"first": 1 if case.m < 4 else 5}, FROM_ONE, BY_TWO) == []


def test_two_differing_values_are_too_few():
    assert named({"last": 7}, Mistake("seven", "", last=7)) == []


def test_a_rival_withholds_the_name():
    assert named({"first": 1}, FROM_ONE, Mistake("rival", "", first=1)) == []


def test_two_mistakes_together_are_both_named():
    assert named({"first": 1, "step": 2}, FROM_ONE, BY_TWO) == ["from-one", "by-two"]


def test_of_two_mistakes_only_the_one_without_a_rival_is_named():
    assert named({"first": 1, "step": 2}, FROM_ONE, BY_TWO, Mistake("rival", "", step=2)) == ["from-one"]


def test_a_right_result_has_no_mistake():
    assert named({}, Mistake("harmless", "", first=0)) == []


def test_a_case_on_which_two_mistakes_cancel_is_not_shown_as_failing():
    class Sum(FunctionModel):
        x = y = 0

        def arguments(self):
            return (self.case.m,)

        def returned(self):
            m = self.case.m
            return [self.x * self.y if m == 1 else self.x - self.y if m == 2 else self.x + (m - 1) * self.y] * 3

        def read(self, value):
            return {"values": np.array(value)}

    def explain(model, got, wrong):
        return Evidence(str(wrong["values"]))

    right = Requirement("is 0", lambda rng: PROBES, "", whole("values"), needs=())
    mistakes = Mistake("x", "", x=1), Mistake("y", "", y=1)
    answer = ModelledCheck("sum", Function(("m",)), Sum, (right,), explain, example=PROBES[0], mistakes=mistakes)
    work = {1: [1] * 3, 2: [0] * 3, 3: [3] * 3, 4: [4] * 3}
    report = judging.judge(answer, lambda m: work[m], "", with_example=False)
    assert report.mistake == "x" and "(m = 3)" in report.smallest


@pytest.mark.slow
@pytest.mark.parametrize("name", answers.names())
def test_two_mistakes_together_give_a_whole_result_and_are_never_blamed_on_a_third(name):
    answer = answers.load(name)
    case = sorted(answer.draw_cases("any")[0], key=lambda c: (c.size, str(c)))[1]
    pairs = [(x, y) for x, y in itertools.combinations(answer.variants, 2) if x.combines_with(y) and not x.style]
    compared = {name for name in answer.model(case).expected() if not name.startswith("_")}
    for x, y in pairs:
        result = x.plus(y).predict(case)
        assert CRASH in result or compared <= result.keys(), (x.mistake.name, y.mistake.name)

    probes, told = probes_of(answer), 0
    for x, y in Random(name).sample(pairs, 6):
        observe = functools.cache(x.plus(y).predict)
        found = find_fit(answer.variants, probes, observe)
        names = {each.mistake.name for each in found.named} if found else set()
        # Two mistakes can add up to exactly what a third does alone, and its hint is then true of them.
        same_as_one = (
            found and not found.is_pair and not any(differences(found.whole.predict(c), observe(c)) for c in probes)
        )
        assert same_as_one or names <= {x.mistake.name, y.mistake.name}
        told += bool(names & {x.mistake.name, y.mistake.name})
    assert told


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("i, j = m, 0", "i, j = m, n", "score and your walk both"), ("H[at(i, j)]", "H[at(0, 0)]", "score is from")],
)
def test_a_wrong_corner_in_lesson_15_is_named_for_all_that_it_spoils(old, new, said):
    task = Task("overlap", "diagonals by row", "top right", ("diagonal", "vertical", "horizontal"))
    work = task_solutions.written("own_sweep", bank.edited(task_solutions.cells(task)["own_sweep"], (old, new)))
    check = answers.load_for_task("own_sweep", task)
    trial = check.trial(work)
    probes = [TaskCase(a, b, task=task) for a, b in (("AC", "CG"), ("GA", "AGT"), ("TCA", "CA"))]
    (variant,) = find_fit(check.variants, probes, lambda case: trial.outcome(case).result).named
    assert said in variant.mistake.hint
