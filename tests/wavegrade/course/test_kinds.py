"""A notebook's kind comes from the imports that it runs, and not from words in it."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from wavegrade.course.kinds import Kind, kind_of


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("from wavegrade.exercise import Exercise", Kind.DECLARED),
        ("import os; from wavegrade import exercise", Kind.DECLARED),
        ("%matplotlib inline\nfrom wavegrade.exercise import (\n    Exercise,\n)", Kind.DECLARED),
        ("import numpy, wavegrade.exercise as e\ne.Exercise(", Kind.DECLARED),
        ("from wavecheck import check\nif 1:\n    from wavecheck.hidden import award", Kind.MODELLED),
        ("from wavecheck import check  # and not wavecheck.hidden", Kind.CHECKED),
        ('"""\nfrom wavegrade.exercise import Exercise\n"""', Kind.PLAIN),
        ("import wavechecker", Kind.PLAIN),
    ],
)
def test_the_imports_state_the_kind(source, kind):
    assert kind_of(nbformat.writes(new_notebook(cells=[new_code_cell(source)])).encode()) is kind
