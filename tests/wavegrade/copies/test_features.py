"""What a disguise does not change, and what is a real difference."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavegrade.copies.expressions import code_features, code_keys
from wavegrade.copies.features import word_features
from wavegrade.copies.statements import python_statements

KERNEL = 'fill = cp.RawKernel(r"""\nextern "C" __global__ void fill(int* H, int n, int d) {{\n{}\n}}""", "fill")'


def keys(text, starter=""):
    statements = python_statements(text), python_statements(starter)
    found = {trait.key for trait in code_features(*statements)}
    assert code_keys(*statements) == found
    return found


def in_kernel(body):
    return keys(KERNEL.format(body), KERNEL.format(""))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("int i = d - 1; H[i] = n;", "const int ROW=d-1; /* it's mine */\n H[ROW] = n; // done"),
        ("if (d > n) H[0] = 1; else H[0] = 2;", "if (n < d) { H[0] = 1; }\nelse\n{ H[0] = 2; }"),
        ("H[(d - 1) * n + (d - 1)] = 0;", "H[d + n * (d - 1) - 1] = (0);"),
        ("H[0] = max(max(n, d), 0);", "H[0] = max(0, max(d, n));"),
        ("int i = n, j = d;", "int y = d; int x = n;"),
        ("for (int k = 0; k < n; k++) H[k] += d;", "for (int q = 0; n > q; ++q) { H[q] = d + H[q]; }"),
        ("#define AT(r) (r * n)\nH[AT(d)] = 0;", "#define CELL(y) (n * y) // flat\nH[CELL(d)] = 0;"),
        ("int q = n; q++;", "int r = n; ++r;"),
    ],
)
def test_a_disguised_kernel_has_the_same_traits(one, other):
    assert in_kernel(one) == in_kernel(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("H[0] = n - d;", "H[0] = d - n;"),
        ("H[0] = n < d;", "H[0] = n <= d;"),
        ("H[0] = max(n, d);", "H[0] = min(n, d);"),
        ("H[0] = GAP;", "H[0] = MATCH;"),
        ("H[threadIdx.x] = 0;", "H[threadIdx.y] = 0;"),
        ("H[0] = (n + d) * 2;", "H[0] = n + d * 2;"),
    ],
)
def test_a_different_kernel_has_other_traits(one, other):
    assert in_kernel(one) != in_kernel(other)


def test_the_starters_own_variables_may_be_renamed_or_swapped():
    starter = "def f(a, b):\n    m, n = len(a), len(b)\n    return None"
    answer = "def f({0}, {1}):\n    {2}, {3} = len({0}), len({1})\n    return {0}[{3} - {2}]"
    plain = keys(answer.format(*"abmn"), starter)
    assert plain == keys(answer.format(*"xyzw"), starter) == keys(answer.format(*"banm"), starter)
    assert plain != keys(answer.format(*"abmn").replace("n - m", "m - n"), starter)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It takes 1,000 passes.", "it  takes\n**1000** PASSES"),
        ("因为每一遍只能前进一格", "因为每一遍，只能前进一格。"),
    ],
)
def test_words_are_the_same_however_they_are_set(one, other):
    assert {trait.key for trait in word_features(one)} == {trait.key for trait in word_features(other)} != set()


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["(", "a[", "-", "a-(", "x=", "max(1,", "a?b:"])
def test_endless_nesting_is_read(piece):
    assert keys("x = " + piece * 1100 + ")" * 1100) and in_kernel(piece * 1100)


PIECES = [*"()[]{};:,.=+-*<>?#'\"\\\n a1", "++", "+=", "if ", "else ", "for ", "int ", "max", "//", "/*", "é", "\r\n"]


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_the_traits_of_any_text_lie_within_it(body):
    for text in (body, KERNEL.format(body)):
        assert all(0 <= trait.start <= trait.end <= len(text) for trait in code_features(python_statements(text), []))
