"""An answer that skips an array's first or last element fails, even if that element seldom decides the result."""

from dataclasses import replace

import numpy as np
import pytest

import rawsim as cp
from tests.support.declared import passes
from wavegrade.authoring.examining import examine
from wavegrade.authoring.mutants import mutants
from wavegrade.exercise import Call, Exercise, Launch, blank

ROW_MAXIMUM = """extern "C" __global__ void k(const float* a, float* out, int cols) {
    // BEGIN SOLUTION
    float m = a[threadIdx.x * cols];
    for (int c = 0; c < cols; c++) m = fmaxf(m, a[threadIdx.x * cols + c]);
    out[threadIdx.x] = m;
    // END SOLUTION
}"""
COUNT = """extern "C" __global__ void k(const int* x, int* count, int n) {
    int i = threadIdx.x;
    if (i < n && x[i] > 90) atomicAdd(count, 1);
}"""


def kernel(code, old="", new=""):
    assert old in code
    return cp.RawKernel(code.replace(old, new), "k")


def passes_by_visibility(key, work):
    """Return whether `work` passes the visible cases alone, and the hidden ones alone."""
    (requirement,) = key.requirements
    verdicts = []
    for hidden in (False, True):
        kept = tuple(case for case in requirement.examples if key.examples[case[0]].hidden == hidden)
        verdicts.append(passes(replace(key, requirements=(replace(requirement, examples=kept),)), work))
    return verdicts


@pytest.mark.parametrize("seed", "abcde")
@pytest.mark.parametrize("is_flat", [False, True])
def test_a_row_maximum_that_skips_a_column_fails(seed, is_flat):
    def inputs(rng, rows, cols):
        a = rng.normal(size=rows * cols if is_flat else (rows, cols)).astype(np.float32)
        return Launch(1, rows, a=a, out=blank(rows, np.float32), cols=cols)

    exercise = Exercise(kernel(ROW_MAXIMUM), inputs)
    exercise.require("finds each maximum", [(3, 64), (4, 1), (3, 65), (2, 20)])
    key = exercise.key(f"rowmax_{seed}", seed)
    assert exercise.untested_ends == []
    assert passes(key, kernel(ROW_MAXIMUM, "int c = 0; c < cols; c++", "int c = cols - 1; c > 0; c--"))
    assert not passes(exercise.key(f"rowmax_{seed}", None), kernel(ROW_MAXIMUM, "c < cols", "c < cols - 1"))
    assert not passes(key, kernel(ROW_MAXIMUM, "c < cols", "c < cols - 1"))


@pytest.mark.parametrize("seed", "abc")
@pytest.mark.parametrize("guard", ["i < n - 1", "i > 0 && i < n"])
def test_a_count_that_skips_an_end_fails_on_visible_and_on_hidden_cases(seed, guard):
    def inputs(rng, n):
        return Launch(1, 64, x=rng.integers(100, size=n, dtype=np.int32), count=np.zeros(1, np.int32), n=n)

    exercise = Exercise(kernel(COUNT), inputs)
    exercise.require("counts", [33, 64])
    key = exercise.key("count", seed)
    assert passes_by_visibility(key, kernel(COUNT)) == [True, True]
    assert passes_by_visibility(key, kernel(COUNT, "i < n", guard)) == [False, False]


@pytest.mark.parametrize("work", [np.max, np.min, np.argmax, lambda x: abs(x).max(), lambda x: (x > 2).any()])
def test_other_results_that_one_element_decides(work):
    exercise = Exercise(lambda x: work(x), lambda rng, n: Call(rng.normal(size=n)))
    exercise.require("is right", [1, 20, 100])
    key = exercise.key("answer", "seed")
    assert passes(key, lambda x: work(x)) and exercise.untested_ends == []
    assert not passes(key, lambda x: work(x[: max(1, len(x) - 1)]))
    assert not passes(key, lambda x: work(np.r_[np.median(x), x[1:]]))


@pytest.mark.parametrize("work", [np.sum, np.cumsum, lambda x: x[1:-1].sum()])
def test_nothing_is_added_or_noted_if_the_ends_always_matter_or_are_never_read(work):
    exercise = Exercise(lambda x: work(x), lambda rng, n: Call(rng.integers(1000, size=n)))
    exercise.require("is right", [5, 100])
    assert len(exercise.key("answer", "seed").examples) == 4 and exercise.untested_ends == []


def test_check_notes_an_end_that_no_draw_makes_decisive():
    def inputs(rng, n):
        x = rng.integers(100, size=n)
        x[n // 2] = 1000
        return Call(x)

    exercise = Exercise(lambda x: x.max(), inputs)
    exercise.require("is right", [9])
    remarks = examine(exercise, "answer", "", lambda cell: lambda x: 0, "seed", with_mutants=False).remarks
    assert [kind for kind, text in remarks if "skips the last element of `x`" in text] == ["note"]


def test_a_mutant_ends_each_loop_early():
    added = set(mutants(ROW_MAXIMUM, with_short_loops=True)) - set(mutants(ROW_MAXIMUM))
    assert [each.cell for each in added] == [ROW_MAXIMUM.replace("c < cols", "c < cols - 1")]


def test_a_mutant_forgets_to_start_a_variable_afresh_in_each_round():
    body = """// BEGIN SOLUTION
    int total = 0;
    for (int i = 0; i < m; i++) {
        int sum = 0, fixed = 3, first = x[i];
        for (int j = 0; j < n; j++) sum += x[j] * fixed;
        first = total += sum;
    }
    // END SOLUTION"""
    (moved,) = (each.cell for each in mutants(body) if "before the loop" in each.changed)
    assert moved.split() == body.replace("sum = 0, ", "").replace("total = 0;", "total = 0; int sum = 0;").split()
