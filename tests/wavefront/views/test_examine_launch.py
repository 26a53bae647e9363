import re

import numpy as np
import pytest

import rawsim
from tests.support.small_kernels import BROKEN, RUNNING_TOTAL, SHIFT, TRANSPOSE, ints, kernel, zeros
from wavefront import examine


def kinds(result):
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize("place", [np.asarray, lambda array: rawsim.asarray(array)])
def test_a_sound_launch_shows_its_output_and_leaves_the_arguments_alone(place):
    out = place(zeros(3))
    result = examine(SHIFT, (1,), (4,), (place(ints(5, 6, 7, 8)), out, 3), show="out")
    assert repr(result).startswith("out after the launch:\n6 7 8\n\nThe simulator found no fault.")
    assert out.tolist() == [0, 0, 0]


def test_the_output_comes_before_the_finding_and_marks_the_contested_cell():
    result = examine(RUNNING_TOTAL, (1,), (4,), (ints(1, 10, 100, 1000), 4), show="total")
    assert kinds(result)[0] == "race"
    assert repr(result).startswith(f"total after the launch:\n   1   11  110 1100\n\n{result.findings[0]}")
    table, finding = result._repr_html_().split("</table>")
    assert str(result.arrays["total"][result.findings[0].element]) in re.findall(r"<b>(\d+)</b>", table)
    assert "x &gt; 0 &amp;&amp; x &lt; n" in finding


def test_without_show_it_shows_what_was_written():
    result = examine(TRANSPOSE, (1, 1), (4, 4), (ints([1, 2, 3], [4, 5, 6]), zeros(3, 2), 2, 3))
    assert {name: array.tolist() for name, array in result.arrays.items()} == {"out": [[1, 4], [2, 5], [3, 6]]}


@pytest.mark.parametrize("place", [np.asarray, lambda array: rawsim.asarray(array)])
def test_arguments_that_share_memory_still_share_it(place):
    both = place(ints(1, 2, 3, 4, 5, 6))
    assert kinds(examine(SHIFT, (1,), (4,), (both, both, 4))) == ["race"]
    assert kinds(examine(SHIFT, (1,), (4,), (both[1:], both[:4], 4))) == ["race"]
    apart = examine(SHIFT, (1,), (4,), (both[:3], both[3:], 2), show="out")
    assert (kinds(apart), apart.arrays["out"].tolist()) == ([], [2, 3, 6])


def test_memory_that_nothing_wrote_stays_unwritten_in_the_copy():
    assert kinds(examine(SHIFT, (1,), (4,), (rawsim.empty(4, np.int32), zeros(3), 3))) == ["uninitialized"]
    result = examine(SHIFT, (1,), (4,), (ints(1, 2, 3), rawsim.empty(3, np.int32), 2))
    assert repr(result).startswith("out after the launch, where ? was never written:\n2 3 ?")


@pytest.mark.parametrize(
    "launch, kind",
    [
        ((BROKEN, (1,), (1,), (zeros(1),)), "compile"),
        ((SHIFT, 1, 4, (zeros(4), zeros(4), 3)), "launch"),
        ((SHIFT, (1,), (4,), (np.zeros(4), zeros(4), 3)), "argument"),
        ((SHIFT, (1,), (4,), ([1, 2], zeros(4), 3)), "argument"),
        ((SHIFT, (1,), (4,), (zeros(4), zeros(4), 4)), "bounds"),
        ((kernel("int* out", "while (x < 9) out[x] += 1;"), (1,), (1,), (zeros(1),)), "timeout"),
    ],
)
def test_a_fault_is_shown_and_not_raised(launch, kind):
    result = examine(*launch, show="out")
    assert kinds(result) == [kind]
    assert repr(result).endswith(str(result.findings[0]))


def test_a_big_array_is_cut_short_and_says_so():
    result = examine(TRANSPOSE, (1, 1), (4, 4), (zeros(300, 400), zeros(400, 300), 300, 400))
    assert "(the first 16 of its 400 rows and 24 of its 300 columns):" in repr(result)
    assert len(result._repr_html_()) < 50_000


@pytest.mark.parametrize(
    ("shape", "part"),
    [
        ((32,), "24 of its 32 elements"),
        ((20, 3), "16 of its 20 rows"),
        ((2, 7, 4), "24 of its 28 elements in each row"),
    ],
)
def test_only_what_was_cut_is_named(shape, part):
    assert f"(the first {part}):" in repr(examine(SHIFT, (1,), (1,), (zeros(2), zeros(*shape), 1)))


def test_dynamic_shared_memory_is_passed_on():
    through = kernel("int* out", "extern __shared__ int s[]; s[x] = x; __syncthreads(); out[x] = s[1 - x];")
    assert examine(through, (1,), (2,), (zeros(2),), shared_mem=8).arrays["out"].tolist() == [1, 0]


def test_bad_calls_are_explained():
    with pytest.raises(ValueError, match='"src", "out"'):
        examine(SHIFT, (1,), (4,), (zeros(4), zeros(4), 3), show="output")
    with pytest.raises(ValueError, match=r"\(out,\)"):
        examine(SHIFT, (1,), (4,), zeros(4))
    with pytest.raises(ValueError, match=r"Argument 1.*ascontiguousarray"):
        examine(SHIFT, (1,), (4,), (rawsim.zeros(8, np.int32)[::2], zeros(4), 3))
    with pytest.raises(TypeError, match="RawKernel"):
        examine(SHIFT.code, (1,), (4,), ())


def test_a_kernel_prints_once(capsys):
    examine(kernel("int* out", 'printf("I am %d\\n", x);'), (1,), (2,), (zeros(2),))
    assert capsys.readouterr().out == "I am 0\nI am 1\n"


def test_a_step_budget_around_it_is_obeyed():
    counting = kernel("int* out", "for (int k = 0; k < 100; k++) out[x] += 1;")
    with rawsim.step_budget(50):
        assert kinds(examine(counting, (1,), (1,), (zeros(1),))) == ["timeout"]


def test_a_long_launch_is_told_of_the_views_limit_and_not_called_endless():
    counting = kernel("int* out", "int s = 0; for (int k = 0; k < 40000; k++) s ^= k; out[x] = s;")
    (finding,) = examine(counting, (1,), (256,), (zeros(256),)).findings
    assert "10,000,000 loop rounds in all its threads, this view's limit" in str(finding)
    assert "Endless" not in str(finding) and "s ^= k" in str(finding)


@pytest.mark.parametrize("null", [None, 0])
@pytest.mark.parametrize("show", [None, "out"])
def test_a_null_pointer_before_the_output_does_not_hide_it(null, show):
    optional = kernel("const int* bias, int n, const int* src, int* out", "out[x] = src[x] + (bias ? bias[x] : n);")
    result = examine(optional, (1,), (2,), (null, 0, ints(5, 6), zeros(2)), show=show)
    assert {name: array.tolist() for name, array in result.arrays.items()} == {"out": [5, 6]}
