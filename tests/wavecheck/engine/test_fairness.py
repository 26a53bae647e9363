"""An answer that is nearer to right never earns less, and advice is given only where the evidence fits."""

import ast
import functools
import io
import itertools
import re
import sys
from random import Random

import numpy as np
import pytest

import wavefront
from tests.support import answer_cells, bank
from tests.support.lessons import ROOT
from wavecheck import answers, check
from wavecheck.engine import judging


def edited(answer, *edits):
    return answer_cells.run_cell(answer, bank.edited(answer_cells.solution(answer), edits))


def met(answer, work):
    return judging.judge(answers.load(answer), work, "any", with_example=False, explain=False).met


def told(answer, *edits):
    return " ".join(str(answer_cells.failure(answer, edited(answer, *edits))).split())


EARLY_READ = "int width = n + 1;", "int width = n + 1; volatile int early = a[i - 1];"
UNPADDED = "(a_gpu, b_gpu, top", "(cp.asarray(a), cp.asarray(b), top"


@pytest.mark.parametrize(
    ("answer", "edits", "count"),
    [
        ("sweep_step", ("i > 0 && j > 0", "(i || j != 0)"), 3),
        ("one_pass", EARLY_READ, 3),
        ("one_pass", (*EARLY_READ, "- GAP", "- 2"), 2),
        ("one_pass", (*EARLY_READ, "max(0, diag)", "diag"), 1),
        ("one_pass", (*EARLY_READ, "if (i > m || j > n) return;", ""), 2),
        ("diagonal", ("if (t >= count)", "if (threadIdx.x >= count)"), 3),
        ("diagonal", ("if (t >= count)", "if (t > count)"), 3),
        ("sweep_step", ("cell_score(H,", "cell_score(out,"), 1),
        ("one_pass", ("out[i * width + j] = max(max(0, diag), max(up, left));", ""), 1),
        ("one_pass", (": MISMATCH", ": -MISMATCH"), 1),
        ("one_pass", ("(a[i - 1] == b[j - 1]) ? MATCH : MISMATCH", "MATCH"), 1),
        ("one_pass", ("max(max(0, diag), max(up, left))", "max(0, up)"), 1),
        ("one_pass", ("max(max(0, diag), max(up, left))", "min(0, max(0, diag))"), 1),
        ("sweep_step", ("cell_score(H, a, b,", "cell_score(H, a, a,"), 1),
        ("sweep_step", ("} else {", "} {"), 1),
        ("pointers", ("else moves[here] = 3;", "moves[here] = 0;"), 1),
        ("paint", ("x + y == d", "false", "(float)H[y * width + x] / top", "H[y * width + x] / (top + 1)"), 1),
        ("tile_sweep", UNPADDED, 2),
        ("tile_sweep", (*UNPADDED, "across - 1)", "across - 2)"), 0),
        ("tile_sweep", ("int(best[0])", "0"), 2),
        ("full_sweep", ("return H.get()", "H.get()"), 2),
        ("full_sweep", ("m, n, d)", "m + 1, n, d)"), 2),
        ("full_sweep", ("m, n, d)", "m + 1, n, d)", "H, out = out, H", "pass"), 1),
    ],
)
def test_a_fault_costs_one_requirement(answer, edits, count):
    assert met(answer, edited(answer, *edits)) == count


@pytest.mark.slow
@pytest.mark.parametrize("answer", bank.with_wrong_answers())
def test_mending_one_of_two_mistakes_never_loses_points(answer):
    base, edits = bank.edits(answer)
    pairs = [(x, y) for (_, x), (_, y) in itertools.combinations(edits, 2) if bank.are_apart(base, x, y)]
    assert pairs

    @functools.cache
    def earned(*edit):
        return met(answer, answer_cells.run_cell(answer, bank.edited(base, edit)))

    for x, y in Random(answer).sample(pairs, min(len(pairs), 8)):
        assert earned(*x, *y) <= min(earned(*x), earned(*y)), (x, y)


@pytest.mark.slow
@pytest.mark.also_clang
@pytest.mark.parametrize(
    ("answer", "edits", "said", "unsaid"),
    [
        ("tile_sweep", UNPADDED, "without its padding", "changed places"),
        ("tile_sweep", ("top, left, corners, best, d", "left, top, corners, best, d"), "changed places", "padding"),
        ("tile_sweep", ("cp.zeros(down,", "cp.zeros(1,"), "one for each row of tiles", "changed places"),
        (
            "diagonal_lengths",
            ("m, n):", "m, n, lengths=[]):", "    lengths = []\n", ""),
            "The default value of `lengths` is made once",
            "by hand",
        ),
        (
            "diagonal_lengths",
            ("    lengths = []\n", "", "def diag", "lengths = []\ndef diag"),
            "another result the second time",
            "by hand",
        ),
        ("paint", ("rgba[p + 3] = 1.0f;", "rgba[p + 3] = (1, 0.6, 0.1, 0);"), "no tuples", "Does every branch"),
        ("scan", ("diag = up;\n            left = score;", "diag, left = up, score;"), "A comma", "by hand"),
        ("one_block", ("        __syncthreads();", "        __syncthreads;"), "round brackets", "outside any"),
        (
            "one_block",
            ("if (i <= m && j >= 1 && j <= n) {", "if (i > m || j < 1 || j > n) continue;\n{"),
            "The `continue` on line 17",
            "outside any",
        ),
        ("diagonal", ("int i =", "i ="), "as in `int i = ...;`", "CELL_SCORE"),
        ("advance", ("(n + 1)", "width"), "line 5 of CELL_SCORE belongs to another function", "Did you mean"),
        ("scan", ("int score =", "int diag = diag + 1;\nint score ="), "a second `diag`", "can be read before"),
        ("tile_sweep", ("kernel((", "print(("), "never launched", "of its own"),
        ("diagonal", ("d - i;", "d - i - t;"), "had t=1, i=2, j=0", "by hand"),
        (
            "paint",
            ("(float)H", "H", "    rgba[p + 3] = 1.0f;\n", "", "(x + y == d)", "false"),
            "There is a second mistake",
            "Follow the thread",
        ),
        ("diagonal", ("if (t >= count) return;", ""), "no spare threads", "block 1"),
        ("diagonal", ("if (t >= count)", "if (t >= count || t == 5)"), "values[5]", "spare threads. A"),
        ("one_pass", ("int up =", "short up ="), "works with +3, -3 and 2", "square"),
        ("one_pass", ("int s =", "if (m > n + 1) i = 1;\nint s ="), "square matrices", "spare threads. A"),
        ("one_pass", ("max(up, left)", "max(up, up - 1)"), "neighbour", "+3, -3"),
    ],
)
def test_the_report_fits_the_evidence(answer, edits, said, unsaid):
    text = told(answer, *edits)
    assert said in text and unsaid not in text, text


def test_a_driver_that_launches_the_notebooks_kernel_is_told_its_name():
    own = answer_cells.run_cell("sweep_step", answer_cells.solution("sweep_step"))
    cell = answer_cells.solution("full_sweep").replace("kernel(grid", "sweep_step(grid")
    error = answer_cells.failure("full_sweep", answer_cells.run_cell("full_sweep", cell, sweep_step=own))
    assert "and not `sweep_step`" in " ".join(str(error).split())


@pytest.mark.slow
@pytest.mark.also_clang
def test_an_unused_variable_is_pointed_out_only_when_nothing_else_explains_the_failure():
    spare = "int width = n + 1;", "int width = n + 1, spare = 1;"
    assert "`spare`" in told("one_pass", *spare, "+ s;", "+ s + 1;")
    assert "`spare`" not in told("one_pass", *spare, "max(0, diag)", "diag")


@pytest.mark.slow
@pytest.mark.also_clang
def test_every_snippet_in_a_message_runs_in_a_lesson():
    """A lesson has `wf`, `cp` and `np`, and does not have the packages' own names."""
    lesson, found = {"wf": wavefront, "cp": wavefront.cp, "np": np}, []
    for path in [*(ROOT / "helpers").rglob("*.py"), *(ROOT / "autograder/wavecheck").rglob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
                calls = re.findall(r"(?<![\w.])(wf|cp|np|wavefront|rawsim|cupy|numpy)\.(\w+)\(", node.value)
                found += [(path.name, owner, name) for owner, name in calls if "cli" not in path.parts]
    assert len(found) > 10
    assert [each for each in found if not hasattr(lesson.get(each[1]), each[2])] == []


def test_a_pass_can_be_printed_in_windows_1252(monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", piped)
    check.full_sweep(edited("full_sweep"))
    assert "+ covers a matrix of any size with 8 × 8 blocks" in piped.buffer.getvalue().decode("cp1252")
