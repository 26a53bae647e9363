"""Each mechanical mutant of a solution fails its check and loses points, unless the bank has it as equivalent."""

import functools

import pytest

from tests.support import answer_cells, bank
from tests.support.answer_mutants import mutants_of
from wavecheck import answers, hidden
from wavecheck.engine import judging
from wavecheck.student import visible

EXPLAINED_EVERY = 24


def test_there_are_at_least_1000():
    assert sum(len(mutants_of(name)) for name in answers.names()) >= 1000


@pytest.mark.slow
@pytest.mark.parametrize("name", answers.names())
def test_only_the_equivalent_mutants_survive(name):
    answer, survivors = answers.load(name), []

    @functools.cache
    def cases(seed):
        return answer.draw_cases(seed, with_example=seed == visible.SEED)

    def passes(work, seed):
        return judging.passes(answer, answer.trial(work), cases(seed))

    for k, (label, cell) in enumerate(mutants_of(name)):
        work = answer_cells.run_cell(name, cell)
        passed = passes(work, visible.SEED)
        for seed in (f"hidden {hidden.PUBLIC_SEED}", *(f"hidden seed {n}" for n in range(5 * passed))):
            assert passes(work, seed) == passed, (label, seed)
        # An explanation changes no verdict, and takes most of the time.
        if k % EXPLAINED_EVERY == 0:
            assert (answer_cells.failure(name, work) is None) == passed, label
        elif k % EXPLAINED_EVERY == EXPLAINED_EVERY // 2:
            assert (answer_cells.share(name, work) == 1) == passed, label
        if passed:
            survivors.append(label)
    assert sorted(survivors) == sorted(bank.equivalent(name))
