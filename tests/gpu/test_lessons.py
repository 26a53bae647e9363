"""Each solution notebook prints what is stored in it. Nothing is drawn, so that no plotting library is needed."""

import re
import sys
from importlib.util import find_spec
from unittest.mock import MagicMock

import pytest

import wavefront
from tests.support.lessons import LESSONS

DRAWING = (
    "figures",
    "animate",
    "animate_by_score",
    "plot_matrix",
    "plot_occupancy",
    "show_threads",
    "debug",
    "examine",
    "compare",
    "roofline",
)
NEEDS_MORE = re.compile(r"^(from|import) (Bio|matplotlib|IPython|ipywidgets)\b|read_sequences\(|\.dna\(", re.M)


@pytest.mark.parametrize("cp", ["gpu", pytest.param("sim", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_prints_its_stored_results(cp, lesson, capsys, monkeypatch, request):
    if cp.__name__ == "rawsim" and request.config.pluginmanager.hasplugin("nbval"):
        pytest.skip("nbval and the site's tests run this lesson on the simulator")
    for name in DRAWING:
        monkeypatch.setitem(vars(wavefront), name, MagicMock())
    if not find_spec("matplotlib"):  # A profile needs these only to show itself.
        for name in ("wavefront.figures", "wavefront.figures.style", "wavefront.profiles.lanes"):
            monkeypatch.setitem(sys.modules, name, MagicMock())
    names, compared = {"__name__": "__main__"}, 0
    for cell in lesson.cells.values():
        if cell.kind == "code" and not cell.is_declaration and not NEEDS_MORE.search(cell.text):
            exec(cell.text, names)
            printed = capsys.readouterr().out
            if "nbval-check-output" in cell.tags:
                assert printed == cell.printed, cell.id
                compared += 1
    assert names["cp"] is cp
    assert compared
