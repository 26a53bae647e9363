"""One notebook at a time: what an accident costs, and what the note says."""

import json
from dataclasses import replace

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from tests.support.toy import ROOT, as_bytes, cell, find, read, save, solved
from wavecheck.grading.cells import as_cells, read_notebook
from wavecheck.grading.limits import SEED, Limits
from wavecheck.grading.notes import joined
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.sandbox import Sandbox
from wavecheck.grading.schedule import run_all_order
from wavecheck.markdown import relink
from wavegrade.running.notebook import grade_notebook
from wavegrade.running.version import digest_of
from wavegrade.sample.accidents import ACCIDENTS, ANY_ANSWER, FUNCTION


@pytest.fixture(scope="module")
def sandbox():
    sandbox = Sandbox(Limits(seconds=60, memory_mb=400, processes=8))
    yield sandbox
    sandbox.close()


@pytest.fixture
def one_second(sandbox, monkeypatch):
    """Only for a cell that never ends. Any other would race this limit."""
    monkeypatch.setattr(sandbox, "limits", replace(sandbox.limits, seconds=1))


@pytest.fixture
def draft(lessons):
    return solved(lessons["01-scale"])


@pytest.fixture
def run(lessons, sandbox):
    """Returns the points of double and negate, the note, and the whole result."""

    def run(content, seed=None):
        lesson = lessons["01-scale"]
        released = json.dumps(lesson.released)
        book, result = grade_notebook(lesson, as_bytes(content), sandbox, seed)
        assert json.dumps(lesson.released) == released
        nbformat.validate(json.loads(json.dumps(book)))
        assert len(json.dumps(book)) < 100_000
        return (result.scores["double-points"], result.scores["negate-points"]), joined(result.notes), result

    return run


# The others need a kernel, the real checks or the intake, and befall the sample class of the real course.
ELSEWHERE = ("a renamed notebook", "a missing notebook", "a truncated notebook", "the hidden tests mocked")


@pytest.mark.parametrize(
    "accident",
    [each for each in ACCIDENTS if each.needs in (ANY_ANSWER, FUNCTION) and each.name not in ELSEWHERE],
    ids=lambda accident: accident.name,
)
def test_an_accident_costs_only_what_it_touches(run, draft, accident, request):
    if accident.note == "endless loop":
        request.getfixturevalue("one_second")
    draft.write("double", draft.cell("double").source.replace("2 * x", "x + x"), earns=1)
    accident.spoil(draft, "negate")
    scores, note, _ = run(draft)
    assert scores == (4, 2 * draft.earned["negate"])
    assert accident.note in note


def test_a_clean_notebook_has_no_note_and_its_written_answer_awaits_a_mark(run, draft):
    scores, note, result = run(draft)
    assert (scores, note, result.scores["question"]) == ((4, 2), "", None)


def test_the_untouched_release_earns_nothing(run, lessons):
    _, note, result = run(json.dumps(lessons["01-scale"].released))
    assert result.scores == {"double-points": 0.0, "negate-points": 0.0, "question": 0} and not note


WORDS = "It makes every number twice as large."
MOVED, ASTRAY = "LOOK: the answer to question was not in its own cell", "LOOK: question is unanswered"


@pytest.mark.parametrize(
    ("kind", "source", "before", "said"),
    [
        ("code", WORDS, "elsewhere", MOVED),
        ("code", "It scales.", "elsewhere", MOVED),
        ("code", f'"""{WORDS}"""', "elsewhere", MOVED),
        ("code", f"answer = {WORDS!r}", "elsewhere", ASTRAY),
        ("code", f"2 * 21  # {WORDS}", "elsewhere", ASTRAY),
        ("code", "O(n) steps", "elsewhere", MOVED),
        ("code", "m + n - 1", "elsewhere", ASTRAY),
        ("code", WORDS, None, ASTRAY),
        ("markdown", "It scales.", None, ASTRAY),
        ("markdown", WORDS, "ask", ASTRAY),
        ("edit", "It scales.", "elsewhere", ASTRAY),
        ("edit", "It scales.", "ask", ASTRAY),
        ("code", "for x in range(3):\n    print(double(x))  # try it", "elsewhere", ""),
        ("code", "%timeit double(3)", "elsewhere", ""),
        ("code", "print(double(3)", "elsewhere", ""),
        ("code", f"double(3)  # {WORDS}", None, ""),
        ("code", "# print(double(3))", None, ""),
        ("markdown", "Student One, group 3", "title", ""),
    ],
)
def test_words_in_the_wrong_place_count_or_are_flagged_and_scratch_work_is_not(draft, kind, source, before, said):
    draft.unsolve("question")
    if kind == "edit":
        draft.cell(before).source = f"{source}\n\n{draft.cell(before).source}"
    else:
        place = draft.cells.index(draft.cell(before)) if before else len(draft.cells)
        draft.cells.insert(place, cell("mine", source, markdown=kind == "markdown"))
    book, notes = rebuild(draft.lesson.released, as_cells(draft.cells))
    assert joined(notes).partition(",")[0] == said
    assert (source in find(book, "question").source) == (said == MOVED)


@pytest.mark.parametrize("address", ["https://example.org/", None])
def test_the_links_of_a_copy_for_colab_are_no_answer(address):
    for path in ROOT.glob("notebooks/*/*.ipynb"):
        released, copy = read(path), json.loads(path.read_bytes())["cells"]
        for each in (each for each in copy if each["cell_type"] == "markdown"):
            each["source"] = relink("".join(each["source"]), path.name, lambda place: address)
        assert not rebuild(released, as_cells(copy))[1], path.name


def test_a_crash_in_the_first_answer_spares_the_second(run, draft):
    draft.write("double", "import os\ndef double(x):\n    os._exit(1)", earns=0)
    assert run(draft)[0] == (0, 2)


def test_a_loop_that_ignores_the_interrupt_is_killed(run, draft, one_second):
    draft.write("double", "def double(x):\n    return sum(range(10**15))", earns=0)
    scores, note, _ = run(draft)
    assert scores == (0, 2) and "endless loop" in note


def test_what_an_endless_loop_has_hoarded_leaves_the_answers_their_memory(run, draft, one_second):
    draft.add("import time\nhoard = b'x' * (120 << 20), bytes(100 << 20)\ntime.sleep(600)", before="double")
    draft.write("double", "def double(x):\n    bytes(200 << 20)\n    return 2 * x", earns=1)
    scores, note, _ = run(draft)
    assert scores == (4, 2) and "endless loop" in note and "memory" not in note


def test_warnings_on_stderr_cost_nothing(run, draft):
    source = "import os, warnings\ndef double(x):\n    warnings.warn('hm')\n    os.write(2, b'hm')\n    return 2 * x"
    draft.write("double", source, earns=1)
    assert run(draft)[0] == (4, 2)


def test_an_answer_may_use_a_name_from_a_demonstration(run, draft):
    draft.write("double", "def double(x):\n    return TWO * x", earns=1)
    assert run(draft)[:2] == ((4, 2), "")


def test_an_edited_demonstration_runs_only_if_an_answer_needs_it(run, draft):
    draft.cell("example").source = "def twice(x):\n    return 2 * x\ninput()"
    assert run(draft)[:2] == ((4, 2), "")
    draft.write("double", "def double(x):\n    return twice(x)", earns=1)
    scores, note, _ = run(draft)
    assert scores == (4, 2) and "input()" in note


def test_a_duplicated_cell_is_not_called_copied(run, draft):
    draft.cells.append({**draft.cell("double"), "id": "copy"})
    assert run(draft)[1].startswith("the double cell is in the notebook more than once")


def test_of_two_differing_copies_the_last_counts_and_is_flagged(run, draft):
    draft.cells.append({**draft.cell("double"), "id": "copy"})
    draft.write("double", "def double(x):\n    return 0", earns=0)
    scores, note, _ = run(draft)
    assert scores == (4, 2) and "LOOK: the double cell was copied and the copies differ" in note


def test_another_lessons_cell_that_restates_an_answer_earns_nothing(run, draft):
    restated = cell("restated", draft.cell("negate").source, locked=True)
    restated.metadata.nbgrader.update(cell_type="code", checksum=compute_checksum(restated))
    draft.cells[draft.cells.index(draft.cell("negate"))] = restated
    draft.add("scratch = 1", before=None)
    scores, note, _ = run(draft)
    assert scores == (4, 0) and "LOOK: a cell from another lesson" in note


def test_a_second_definition_is_flagged(run, draft):
    draft.add(draft.cell("double").source, before=None)
    draft.write("double", "def double(x):\n    return 0", earns=0)
    scores, note, _ = run(draft)
    assert scores == (1, 2) and "LOOK: double is defined again" in note


def test_the_seed_is_there_only_for_tests_and_is_kept_out_of_the_feedback(run, draft):
    draft.add(f"import os\nassert {SEED!r} not in os.environ\nready = True", before="double")
    draft.write("double", f"def double(x):\n    raise ValueError(ready, os.environ[{SEED!r}])", earns=0)
    _, note, result = run(draft, seed="our-secret")
    assert result.diagnoses["double-points"] == "ValueError: (True, '[seed]')"
    assert "our-secret" not in note


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\xfe\0", b"[]", b'{"cells": 3}', b'{"cells": [1, null, {"source": 5, "metadata": []}]}', b"[" * 10**5],
    ids=range(6),
)
def test_rubbish_scores_nothing_and_raises_nothing(run, content):
    assert run(content)[0] == (0, 0)


def test_a_file_cut_anywhere_keeps_the_answers_before_the_cut(run, draft):
    text = draft.text()
    for answer, scores in [("double-check", (4, 0)), ("negate-check", (4, 2))]:
        for offset in (-30, 0, 17):
            assert run(text[: text.index(f'"id": "{answer}"') + offset])[0] == scores


@pytest.mark.parametrize(
    ("demonstration", "answer"),
    [
        (None, "TWO = int(TWO)\ndef double(x):\n    return TWO * x"),
        (None, "%time print(TWO)\ndef double(x):\n    return 2 * x"),
        (None, "def double(x):\n    return eval('TWO') * x"),
        ("from operator import *", "def double(x):\n    return mul(2, x)"),
        ("open('two.txt', 'w').write('2')", "def double(x):\n    return int(open('two.txt').read()) * x"),
        ("exec('def double(x): return 2 * x')", "# It is above."),
    ],
)
def test_an_answer_that_passes_from_the_top_earns_its_points(run, draft, demonstration, answer):
    draft.cell("example").source = demonstration or draft.cell("example").source
    draft.write("double", answer, earns=1)
    assert run(draft)[:2] == ((4, 2), "")


@pytest.mark.parametrize(
    ("answer", "points", "flagged"), [("2 * x", 4, False), ("math.twice(x)", 4, True), ("x", 1, True)]
)
def test_an_edit_to_the_setup_counts_and_is_flagged_where_it_may_matter(run, draft, answer, points, flagged):
    draft.cell("setup").source = draft.cell("setup").source.replace("import math", "class math: twice = (2).__mul__")
    draft.write("double", f"def double(x):\n    return {answer}", earns=points / 4)
    scores, note, _ = run(draft)
    assert scores == (points, 2) and ("LOOK: double lost points" in note) == ("LOOK" in note) == flagged


def test_cells_that_work_only_in_the_students_own_order_earn_their_points(run, draft):
    draft.write("double", "minus = negate\ndef double(x):\n    return x - minus(x)", earns=1)
    draft.write("negate", "def negate(x):\n    return -x\nglobals().pop('double', None)", earns=1)
    draft.cells.insert(2, draft.cells.pop(draft.cells.index(draft.cell("negate"))))
    assert run(draft)[0] == (4, 2)


def test_a_file_beside_the_notebook_is_there_when_it_runs(lessons, sandbox, draft):
    draft.write("double", "from mytools import double", earns=1)
    _, result = grade_notebook(
        lessons["01-scale"], as_bytes(draft), sandbox, None, {"mytools.py": b"double = lambda x: 2 * x"}
    )
    assert result.scores["double-points"] == 4 and not result.notes


def test_a_cell_is_known_to_be_as_released_by_nbgraders_checksum(lessons):
    graded = [cell for cell in lessons["01-scale"].master.cells if "nbgrader" in cell.metadata]
    assert len(graded) == 8 and all(cell.pristine for cell in as_cells(graded))
    assert not any(cell.pristine for cell in as_cells({**each, "source": each.source + "x"} for each in graded))


def test_a_mended_header_runs_everything_again_and_an_edited_view_nothing(tmp_path):
    packages = [tmp_path / "rawsim", tmp_path / "wavefront"]
    header, view = save(packages[0] / "prelude/threads.h", "a"), save(packages[1] / "views/animation.py", "a")
    before = digest_of(packages)
    save(view, "b")
    assert digest_of(packages) == before
    save(header, "b")
    assert digest_of(packages) != before


def test_a_run_from_the_top_leaves_out_the_figures_but_not_what_their_arguments_do(lessons, draft):
    draft.cell(
        "example"
    ).source = "H = f()\nwf.plot_matrix(H, A)\nwf.animate(g(), *h(), A, d=(d := 2), **k())\nview = wf.figures.grid(H)"
    book = lessons["01-scale"].master
    order = run_all_order(book, read_notebook(as_bytes(draft)).cells, [find(book, "double-points")])
    assert order[1].source == "H = f()\ng()\n[*h()]\n(d := 2)\nk()\nview = wf.figures.grid(H)"
    assert order[-1].id == "double-points"
