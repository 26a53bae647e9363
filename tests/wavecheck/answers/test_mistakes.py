"""Each mistake of each answer fires: work that behaves like it fails the check, and is told of that mistake.

The mistake's own variant stands in for a student's work, so nothing is compiled, and a new mistake needs no new test.
"""

import functools
from dataclasses import replace

import numpy as np
import pytest

from wavecheck import answers
from wavecheck.engine import judging
from wavecheck.engine.modelled import shrinking
from wavecheck.engine.modelled.diagnosis import CHEAP_CELLS, Variant
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.runner import CRASH, Outcome, Runner
from wavecheck.student import visible

pytestmark = [pytest.mark.slow, pytest.mark.no_compiler]


class Acted(Runner):
    """The runner of a variant."""

    def refuse(self, name, work):
        return None

    def run(self, variant, model):
        result = {name: np.asarray(value) for name, value in variant.predict(model.case).items()}
        return Outcome(result, (Fault(str(result[CRASH]), "It crashed."),) if CRASH in result else ())


@pytest.mark.parametrize("name", answers.names())
def test_each_mistake_fails_the_check_and_is_named(name, monkeypatch):
    answer = replace(answers.load(name), runner=Acted())
    every, cases = answer.variants, answer.draw_cases(visible.SEED)
    small = [[case for case in group if case.size <= CHEAP_CELLS] for group in cases]
    # Each prediction is made once, and the failing input is shown as it is.
    monkeypatch.setattr(Variant, "predict", functools.cache(Variant.predict))
    monkeypatch.setattr(shrinking, "SHRINK_TRIES", 0)

    def reports(mistake):
        """More cases can only rule out rivals, so the large ones are tried only if the small ones name nothing."""
        for some in (small, cases):
            yield from (
                judging.judge_trial(answer, answer.trial(each), some) for each in every if each.mistake is mistake
            )

    for mistake in answer.mistakes:
        if mistake.name in answer.lookalikes:
            assert {report.mistake for report in reports(mistake) if not report.passed} == {None}, mistake.name
        else:
            told = next((each for each in reports(mistake) if each.hint), None)
            assert told and (told.mistake, told.hint) == (mistake.name, mistake.hint), mistake.name


@pytest.mark.parametrize("name", answers.names())
def test_no_variant_has_a_slip_of_its_own(name):
    """A function's variant may crash as a student's code does, but not on a name that we misspelt."""
    answer = answers.load(name)
    for variant in answer.variants:
        ending = str(variant.predict(answer.example).get(CRASH))
        assert ending not in ("undefined-name", "AttributeError"), variant.mistake.name
