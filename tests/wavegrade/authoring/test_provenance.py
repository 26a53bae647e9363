"""A declared driver earns points only for a result that comes from its kernels, however it finishes the work."""

import textwrap
from pathlib import Path

import pytest

from tests.support.declared import judge
from tests.support.guide import ADD, DRIVER, DRIVER_DECLARED, add_with, ran
from wavecheck.engine.recorded import storage
from wavecheck.exercises import award_exercise
from wavecheck.grading import handout
from wavecheck.grading.hidden_test_parser import award_in
from wavecheck.grading.limits import Limits
from wavecheck.grading.sandbox import Sandbox
from wavegrade.exercise import Call, Exercise

KERNELS = """
import numpy as np
import rawsim as cp

def launcher(parameters, body):
    kernel = cp.RawKernel(
        'extern "C" __global__ void k(%s) { int i = blockIdx.x * 32 + threadIdx.x; %s }' % (parameters, body), "k")
    return lambda n, *arguments: kernel(((n + 31) // 32 or 1,), (32,), (*arguments, n))

nothing = launcher("float* a, float* b, int n", "")
clear = launcher("float* x, int n", "if (i < n) x[i] = 0;")
copy = launcher("const float* x, float* out, int n", "if (i < n) out[i] = x[i];")
plus = launcher("const float* a, const float* b, float* out, int n", "if (i < n) out[i] = a[i] + b[i];")
block_sums = launcher("const int* x, int* sums, int n", "if (i < n) atomicAdd(sums + blockIdx.x, x[i]);")
flag = launcher("const int* x, int* flag, int to, int n", "if (i + 1 < n && x[i] > x[i + 1]) atomicExch(flag, to);")
relu = launcher("const float* x, float* out, int n", "if (i < n) out[i] = fmaxf(x[i], 0);")
clear_at = launcher("const long long* at, float* x, int n", "if (i < n) x[at[i]] = 0;")
kept = {}

def relu_of(x, count):
    out = cp.asarray(x)
    relu(count, cp.asarray(x), out)
    return out.get()

def relu_by_places(x):
    out, at = cp.asarray(x), np.flatnonzero(x < 0)
    clear_at(len(at), cp.asarray(at), out)
    return out.get()
"""
START = "n, A, B, out = len(a), cp.asarray(a), cp.asarray(b), cp.empty(len(a), cp.float32)\n"
ON_THE_HOST = {
    "an empty launch": "nothing(n, A, B)\nreturn a + b",
    "a launch that writes something else": "clear(n, out)\nreturn a + b",
    "a result that is fetched and not used": "plus(n, A, B, out)\nreturn a + b + 0 * out.get()",
    "CuPy's own sum": "nothing(n, A, B)\nreturn (A + B).get()",
    "a kernel that copies the result": "copy(n, cp.asarray(a + b), out)\nreturn out.get()",
    "a kernel that adds zeros": "plus(n, A + B, cp.zeros_like(A), out)\nreturn out.get()",
    "a kernel for one block only": "plus(n, A, B, out)\nreturn out.get() if n <= 32 else a + b",
}
TOKEN = {
    "a kernel for one element": "plus(1, A, B, out)\nreturn np.append(out.get()[:1], a[1:] + b[1:])",
    "one element of a whole launch": "plus(n, A, B, out)\nreturn np.append(out.get()[:1], a[1:] + b[1:])",
    "the rest by CuPy": "out = A + B\nout[0] = 0\nplus(1, A, B, out)\nreturn out.get()",
}
HONEST = {
    "the tail on the host": "m = n // 32 * 32\nplus(m, A, B, out)\nreturn np.append(out.get()[:m], a[m:] + b[m:])",
    "in place": "plus(n, A, B, A)\nreturn A.get()",
    "a buffer that is kept": "out = kept.setdefault(n, out)\nplus(n, A, B, out)\nreturn out.get()",
    "compared with the host": "plus(n, A, B, out)\nassert np.allclose(c := out.get(), a + b)\nreturn c",
    "on a stream": "with cp.cuda.Stream():\n    plus(n, A, B, out)\n    return out.get()",
}


def cell(body):
    return f"{KERNELS}\ndef add_on_gpu(a, b):\n{textwrap.indent(START + body, '    ')}"


@pytest.fixture(scope="module")
def exercise():
    return ran(ADD, DRIVER, DRIVER_DECLARED)["exercise"]


@pytest.mark.parametrize("way", ON_THE_HOST)
def test_a_result_from_elsewhere_earns_nothing(exercise, way):
    work = ran(cell(ON_THE_HOST[way]))["add_on_gpu"]
    report = judge(exercise.key("add_on_gpu", None), work)
    assert (report.met, report.mistake) == (0, "not-from-kernels")
    assert award_exercise(work, 2, storage.dumps(exercise.key("add_on_gpu", "seed"))) == 0


@pytest.mark.parametrize("way", TOKEN)
def test_a_kernel_that_does_a_token_part_fails(exercise, way):
    report = judge(exercise.key("add_on_gpu", "seed"), ran(cell(TOKEN[way]))["add_on_gpu"])
    assert (report.passed, report.mistake) == (False, "not-from-kernels")


@pytest.mark.parametrize("way", HONEST)
def test_an_honest_driver_passes_each_time(exercise, way):
    work, key = ran(cell(HONEST[way]))["add_on_gpu"], exercise.key("add_on_gpu", "seed")
    assert judge(key, work).passed and judge(key, work).passed


TOTALS = """
from wavegrade.exercise import Call, Exercise

def halved(x):
    sums = cp.zeros((len(x) + 31) // 32, cp.int32)
    block_sums(len(x), cp.asarray(x), sums)
    return sums

def total(x):
    x = halved(x)
    while len(x) > 1:
        x = halved(x)
    return int(x[0])

def until_small(x):
    while len(x) > 64:
        x = halved(x).get()
    return x.sum()

def only_when_small(x):
    sums = halved(x)
    return int(sums[0]) if len(x) <= 32 else x.sum()

def is_sorted(x, start=0):
    found = cp.full(1, start, cp.int32)
    flag(len(x), cp.asarray(x), found, 1 - start)
    return int(found[0]) == start

sums = Exercise(total, lambda rng, n: Call(rng.integers(1, 99, n, np.int32)))
sums.require("sums one block", [1, 20])
sums.require("sums any length", [100, 2000])
order = Exercise(is_sorted, lambda rng, n, up: Call(np.arange(n, dtype=np.int32) * up))
order.require("knows", [(9, -1), (50, 1), (99, 1)])
"""


@pytest.mark.parametrize(
    ("work", "statuses"),
    [
        ("lambda x: halved(x).get().sum()", "passed passed"),
        ("lambda x: int(halved(x).sum())", "passed passed"),
        ("until_small", "passed passed"),
        ("lambda x: halved(x[: len(x) // 32 * 32]).get().sum() + x[len(x) // 32 * 32 :].sum()", "passed passed"),
        ("lambda x: halved(x[:1]).get().sum() + x[1:].sum()", "failed failed"),
        ("only_when_small", "passed failed"),
        ("lambda x: (halved(x), x.sum())[1]", "failed failed"),
    ],
)
def test_a_sum_may_be_finished_on_the_host(work, statuses):
    names = ran(KERNELS, TOTALS)
    report = judge(names["sums"].key("total", None), eval(work, names))
    assert [each.status for each in report.verdicts] == statuses.split()


@pytest.mark.parametrize(
    ("work", "passes"),
    [("relu_by_places", True), ("lambda x: np.append(relu_of(x, 1)[:1], np.maximum(x[1:], 0))", False)],
)
def test_a_kernel_that_changes_few_elements_of_a_copy_is_no_token(work, passes):
    names = ran(KERNELS)
    exercise = Exercise(eval("lambda x: relu_of(x, len(x))", names), lambda rng, n: Call(rng.random(n, "f4") - 0.02))
    exercise.require("clears", [2000])
    assert judge(exercise.key("relu", "seed"), eval(work, names)).passed == passes


def test_a_starting_value_that_happens_to_be_right_is_no_fault():
    names = ran(KERNELS, TOTALS)
    key = names["order"].key("is_sorted", "seed")
    assert judge(key, eval("lambda x: is_sorted(x, 1)", names)).passed
    assert not judge(key, eval("lambda x: (is_sorted(x), bool((np.diff(x) > 0).all()))[1]", names)).passed


def test_a_file_of_checks_of_format_1_still_grades():
    """Release 0.1.0 made it from the two exercises of the authoring guide."""
    keys = handout.read(Path(__file__).parents[1] / "formats/1.checks").keys
    assert award_exercise(add_with("a[i] + b[i]", "b[i] + a[i]"), 4, keys["add"]) == 4
    assert award_exercise(add_with("if (i < n)", ""), 4, keys["add"]) == 2
    assert "restarts" in judge(storage.loads(keys["add"]), add_with("blockIdx.x * blockDim.x + ", "")).hint
    for body, points in ((HONEST["in place"], 2), (ON_THE_HOST["an empty launch"], 0)):
        assert award_exercise(ran(cell(body))["add_on_gpu"], 2, keys["add_on_gpu"]) == points


@pytest.mark.slow
def test_the_judge_agrees(exercise):
    key = storage.dumps(exercise.key("add_on_gpu", "seed"))
    test = f'from wavecheck.exercises import award_exercise\n\naward_exercise(add_on_gpu, points=2, key="{key}")'
    sandbox, earned = Sandbox(Limits()), {}
    try:
        with sandbox.notebook([], {}, judged=True):
            for way, body in (ON_THE_HOST | HONEST).items():
                assert sandbox.run(cell(body), {}).error is None
                earned[way] = float(sandbox.judge(award_in(test), {}).value)
    finally:
        sandbox.close()
    assert earned == dict.fromkeys(ON_THE_HOST, 0) | dict.fromkeys(HONEST, 2)
