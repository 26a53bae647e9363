"""Which hidden tests the judge takes, and the request that it gets."""

import json
from dataclasses import asdict

import pytest

from tests.support import toy
from wavecheck.grading.hidden_test_parser import Award, award_in, evaluate


@pytest.mark.parametrize(
    ("test", "names"),
    [
        ('from wavecheck.hidden import award\naward("a", b, points=2)', ("b",)),
        ('from wavecheck.hidden import award as give\ngive("a", (b, c, b), points=2)', ("b", "c")),
        ('from wavecheck.hidden import award\naward("a", b(), points=2)', None),
        ('from wavecheck.hidden import award\nassert b\naward("a", b, points=2)', None),
        ('from wavecheck.hidden import award\naward("a", b, **c)', None),
        ('award("a", b, points=2)', None),
        ("assert f(1) == 2", None),
        ("%time f()", None),
        ("# Nothing.", None),
    ],
)
def test_the_judge_takes_a_test_that_only_awards(test, names):
    assert getattr(award_in(test), "names", None) == names


def test_the_judge_takes_every_test_of_the_course():
    books = [toy.read(path) for path in (toy.ROOT / "source").glob("*/*.ipynb")]
    tests = [cell for book in books for cell in book.cells if cell.id.endswith("-points")]
    assert len(tests) >= 15 and all(award_in(cell.source) for cell in tests)


def test_a_call_reaches_the_judge_as_plain_data():
    sent = award_in('from wavecheck.hidden import award as give\ngive("a", (b, [None, -1.5]), task=c)')
    call = Award(**json.loads(json.dumps(asdict(sent))))
    assert (call.function, call.names) == ("award", ("b", "c"))
    assert [evaluate(each, {"b": 7}) for each in call.arguments] == ["a", (7, [None, -1.5])]
    with pytest.raises(NameError, match="name 'c' is not defined"):
        evaluate(call.keywords["task"], {"b": 7})
