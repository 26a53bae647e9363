"""A line that compiles and means something else is pointed out beside a failure, and right code has none."""

import pytest

from rawsim.frontend.warnings import describe_warnings
from tests.kernels.correct import CORRECT
from tests.support import answer_cells, bank


def kernel(body):
    return f'extern "C" __global__ void k(int* H, int* out, float* rgba, int i, int j, int n, int up) {{\n{body}\n}}'


@pytest.mark.parametrize(
    ("code", "meaning", "line"),
    [
        ("out[0] = H[i-1, j] - 2;", "throws `i` away", 1),
        ("out[0] = H[(i - 1), (j - 1)];", "throws `i` away", 1),
        ("if (i <= n && 1 <= j <= n) out[0] = 1;", "does not chain", 1),
        ("out[0] = 1;\nif (i = 0 || j == 0) out[0] = 2;", "`=` assigns", 2),
        ("if (H[i] == up) out[i] == 1;", "only compares", 1),
        ("out[j] = H[-1];", "negative index", 1),
        ("if (i == 0 || j == 0) out[0] = 0; return;", "one statement only", 1),
        ("  if (i == 0)\n    out[0] = 0;\n    return;", "one statement only", 3),
        ("  if (i) out[0] = 1;\n  else\n    out[0] = 0;\n    out[1] = 0;", "one statement only", 4),
        ("if (i == 0);\n{ out[0] = 0; }", "empty statement", 1),
        ("if (i || j == 0) out[0] = 0;", "does not reach back", 1),
        ("rgba[i] = (1, 0.6, 0.1, 1);", "no tuples", 1),
        ("i, j = up, n;\nout[i] = j;", "several values at once", 1),
        ("up + 1;", "throws it away", 1),
        ("int s;\nout[0] = s;", "`s` can be read before", 2),
        ("int s = 0;\nif (i) { int s = 3; }\nout[0] = s;", "a second `s`", 2),
    ],
)
def test_a_slip_is_explained_with_its_line(code, meaning, line):
    (told,) = describe_warnings(kernel(code))
    assert meaning in told and f"line {line + 1}, `{code.splitlines()[line - 1].strip()}`" in told
    assert describe_warnings(kernel("/* " + code + " */")) == ()


@pytest.mark.slow
def test_no_right_kernel_has_a_slip():
    kernels = [(work.code, work.options) for each in bank.right() if "RawKernel" in each.cell and (work := each.work())]
    assert [told for source in kernels + [(c.code, ()) for c in CORRECT] for told in describe_warnings(*source)] == []


def test_a_failed_check_points_it_out_and_a_passed_one_does_not(capsys):
    solution = answer_cells.solution("one_pass")
    comma = solution.replace("H[(i - 1) * width + j]", "H[i - 1, j]")
    assert "throws `i` away" in str(answer_cells.failure("one_pass", answer_cells.run_cell("one_pass", comma)))
    harmless = solution.replace("H[(i - 1) * width + j]", "H[0, i * width - width + j]")
    assert answer_cells.failure("one_pass", answer_cells.run_cell("one_pass", harmless)) is None
    assert "throws" not in capsys.readouterr().out


@pytest.mark.parametrize("index", ["(i - 1) * width + (j - 1)", "(i - 1) * width + j", "i * width + (j - 1)"])
def test_a_move_whose_every_read_goes_astray_is_not_said_to_be_missing(index):
    astray = answer_cells.solution("one_pass").replace(f"H[{index}]", f"H[{index} + 9000]")
    told = str(answer_cells.failure("one_pass", answer_cells.run_cell("one_pass", astray)))
    assert "Out of bounds" in told and "scores lack" not in told and "MISMATCH alone" not in told
