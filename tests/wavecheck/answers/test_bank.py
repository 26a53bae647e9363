"""No right answer is rejected, and each wrong one is told what is true of it."""

import pytest

from tests.support import answer_cells, bank
from wavecheck import answers, hidden
from wavecheck.engine import judging

HIDDEN = f"hidden {hidden.PUBLIC_SEED}"


def sampled(entries, step):
    """CI runs every entry, and every `step`th under clang too. One in five of those is a quick test."""

    def marks(k):
        return [pytest.mark.slow] * bool(k % (5 * step)) + [pytest.mark.also_clang] * (k % step == 0)

    return [pytest.param(entry, id=str(entry), marks=marks(k)) for k, entry in enumerate(entries)]


@pytest.mark.parametrize("entry", sampled(bank.right(), 4))
def test_a_right_answer_passes_and_earns_every_point(entry, capsys):
    work = entry.work()
    error = answer_cells.failure(entry.answer, work)
    assert error is None, str(error)
    assert answer_cells.share(entry.answer, work) == 1
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("entry", sampled(bank.wrong(), 9))
def test_a_wrong_answer_is_named_and_loses_points(entry):
    work = entry.work()
    error = answer_cells.failure(entry.answer, work)
    assert error is not None
    assert error.mistake == entry.mistake, str(error)
    assert not judging.judge(answers.load(entry.answer), work, HIDDEN, with_example=False, explain=False).passed


def test_the_bank_covers_every_mistake_of_its_answers():
    assert len(bank.right()) >= 93
    known = {mistake.name for name in bank.with_wrong_answers() for mistake in answers.load(name).mistakes}
    assert len(known) >= 228
    assert known - {entry.mistake for entry in bank.wrong()} == set()
