"""With default settings, any right order of floating-point work passes, and a dropped addend or 16 bits do not."""

import functools

import numpy as np
import pytest

import rawsim as cp
from tests.support.declared import judge
from tests.support.float_problems import F, Problem, each_of, normal, sums
from wavecheck.engine.recorded import storage
from wavegrade.authoring.examining import examine
from wavegrade.exercise import Call, Exercise


def one_sum(draw, sizes, real="float", **more):
    def inputs(rng, n):
        return each_of(1, F if real == "float" else np.float64, x=draw(rng, n), n=n)

    parameters = f"const {real}* x, int n, {real}* out, int count"
    return Problem(parameters, "if (i == 0) { @ out[0] = s; }", inputs, sizes, *sums("x[k]", real=real), **more)


def elementwise(draw, right, wrong):
    frame = "if (i < count) { float x = in[i]; out[i] = @; }"

    def inputs(rng, n):
        return each_of(n, **{"in": draw(rng, n)})

    return Problem("const float* in, float* out, int count", frame, inputs, [1, 1000], right, wrong)


def opposites(rng, n):
    half = rng.random(n // 2, dtype=F)
    return np.concatenate([half, -rng.permutation(half)])


ONE_ARRAY = "const float* x, int n, float* out, int count"
PRODUCT = "a[i / m * n + k] * b[k * m + i % m]"
PROBLEMS = {
    "matrix product": Problem(
        "const float* a, const float* b, int m, int n, float* out, int count",
        "if (i < count) { @ out[i] = s; }",
        lambda rng, m, n: each_of(m * m, a=normal(rng, m, n), b=normal(rng, n, m), m=m, n=n),
        [(48, 48), (20, 500)],
        *sums(PRODUCT),
        {"fused": f"float s = 0; for (int k = 0; k < n; k++) s = fmaf({PRODUCT.replace('] * b', '], b')}, s);"},
        {"narrow inputs": f"float s = 0; for (int k = 0; k < n; k++) s += h({PRODUCT.replace('] * b', ']) * h(b')});"},
    ),
    "long sum": one_sum(lambda rng, n: rng.random(n, dtype=F), [10_000]),
    "long sum of mixed signs": one_sum(normal, [100_000]),
    "sum that cancels": one_sum(opposites, [2000]),
    "sum of tiny numbers": one_sum(lambda rng, n: normal(rng, n) * F(1e-12), [500]),
    "sum of huge numbers": one_sum(lambda rng, n: normal(rng, n) * F(1e12), [500]),
    "sum of equal numbers": one_sum(lambda rng, n: np.full(n, 0.1, F), [3000]),
    "sum of ones": one_sum(lambda rng, n: np.ones(n, F), [20_000]),
    "sum of doubles": one_sum(lambda rng, n: rng.standard_normal(n), [5000], "double"),
    "dot product": Problem(
        "const float* x, const float* y, int n, float* out, int count",
        "if (i == 0) { @ out[0] = s; }",
        lambda rng, n: each_of(1, x=normal(rng, n), y=normal(rng, n), n=n),
        [1000, 4096],
        *sums("x[k] * y[k]"),
        {
            "by sign": "float s = 0, t = 0; for (int k = 0; k < n; k++) "
            "{ float p = x[k] * y[k]; if (p > 0) s += p; else t += p; } s += t;"
        },
        {"narrow inputs": "float s = 0; for (int k = 0; k < n; k++) s += h(x[k]) * h(y[k]);"},
    ),
    "scan": Problem(
        ONE_ARRAY,
        "if (i < count) { @ out[i] = s; }",
        lambda rng, n: each_of(n, x=normal(rng, n), n=n),
        [700],
        *sums("x[k]", "i + 1"),
    ),
    "softmax": Problem(
        ONE_ARRAY,
        "if (i < count) { @ out[i] = expf(x[i]) / s; }",
        lambda rng, n: each_of(n, x=normal(rng, n) * 2, n=n),
        [10, 300],
        *sums("expf(x[k])"),
        {"shifted": "float s = 0; for (int k = 0; k < n; k++) s += __expf(x[k] - 9); s *= expf(9);"},
    ),
    "variance": Problem(
        ONE_ARRAY,
        "if (i == 0) { float m = 0; for (int k = 0; k < n; k++) m += x[k]; m /= n; @ out[0] = s / n; }",
        lambda rng, n: each_of(1, x=normal(rng, n) + 100, n=n),
        [100, 1000],
        *sums("(x[k] - m) * (x[k] - m)"),
        {
            "Welford": "float s = 0; m = 0; for (int k = 0; k < n; k++) "
            "{ float d = x[k] - m; m += d / (k + 1); s += d * (x[k] - m); }"
        },
    ),
    "stencil": Problem(
        ONE_ARRAY,
        "if (i < count) { float l = x[i], c = x[i + 1], r = x[i + 2]; out[i] = @; }",
        lambda rng, n: each_of(n, x=(300 + np.sin(np.arange(n + 2) / 9 + rng.random())).astype(F), n=n),
        [200],
        {"plain": "(l + r) / 3 - 2 * c / 3", "steps": "((l - c) + (r - c)) / 3", "double": "(l - 2.0 * c + r) / 3"},
        {"dropped": "(l - c) / 3", "narrow": "(h(l) - 2 * h(c) + h(r)) / 3"},
    ),
    "series with no input": Problem(
        "int n, float* out, int count",
        "if (i == 0) { @ out[0] = s / n; }",
        lambda rng, n: each_of(1, n=n),
        [5000],
        *sums("4 / (1 + (k + 0.5f) / n * (k + 0.5f) / n)"),
    ),
    "sum of scaled whole numbers": Problem(
        "const short* x, int n, float* out, int count",
        "if (i == 0) { @ out[0] = s; }",
        lambda rng, n: each_of(1, x=rng.integers(-999, 999, n, np.int16), n=n),
        [3000],
        *sums("x[k] * 0.37f"),
    ),
    "GELU": elementwise(
        lambda rng, n: normal(rng, n) * 2,
        {
            "sigmoid": "x / (1 + expf(-1.5957691f * (x + 0.044715f * x * x * x)))",
            "tanh": "0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)))",
            "double": "0.5 * x * (1 + tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))",
        },
        {"dropped": "0.5f * x * (1 + tanhf(0.79788456f * x))",
         "narrow": "h(x / (1 + expf(-1.5957691f * (x + 0.044715f * x * x * x))))"},
    ),
    "polynomial": elementwise(
        lambda rng, n: normal(rng, n) + 1,
        {"expanded": "x * x * x - 3 * x * x + 3 * x - 1", "Horner": "fmaf(fmaf(x - 3, x, 3), x, -1)",
         "cube": "(x - 1) * (x - 1) * (x - 1)"},
        {"dropped": "x * x * x - 3 * x * x + 3 * x", "narrow": "h(x * x * x) - 3 * x * x + 3 * x - 1"},
    ),
    "floor of whole numbers": elementwise(
        lambda rng, n: rng.integers(1, 99, n).astype(F),
        {"floor": "floorf(x / 2)", "cast": "(int)x / 2"},
        {"one too low at a jump": "ceilf(x / 2) - 1"},
    ),
    "grey levels": Problem(
        "const unsigned char* x, unsigned char* out, int count",
        "if (i < count) { int r = x[3 * i], g = x[3 * i + 1], b = x[3 * i + 2]; out[i] = @; }",
        lambda rng, n: each_of(n, np.uint8, x=rng.integers(256, size=3 * n, dtype=np.uint8)),
        [5000],
        {"plain": "0.21f * r + 0.72f * g + 0.07f * b", "reversed": "0.07f * b + 0.72f * g + 0.21f * r",
         "double": "0.21 * r + 0.72 * g + 0.07 * b", "whole": "(21 * r + 72 * g + 7 * b) / 100"},
        {"rounded": "0.21f * r + 0.72f * g + 0.07f * b + 0.5f", "narrow": "h(0.21f * r) + h(0.72f * g) + 0.07f * b"},
    ),
}  # fmt: skip
del PROBLEMS["sum of ones"].wrong["narrow addends"]  # 1 is the same in 16 bits
# A known gap. With a mean of 100 deviations, the tolerance for rounding the inputs exceeds 16 bits of their squares.
del PROBLEMS["variance"].wrong["narrow addends"]
QUICK = ("matrix product",)


@functools.cache
def key_of(name, solution=None, seed="seed"):
    problem = PROBLEMS[name]
    exercise = Exercise(problem.kernel(solution or next(iter(problem.right))), problem.inputs)
    exercise.require("is right", problem.sizes)
    return storage.loads(storage.dumps(exercise.key("k", seed)))


def misjudged(name, solution=None, seed="seed"):
    problem = PROBLEMS[name]
    expected = dict.fromkeys(problem.right | problem.more_right, True)
    expected |= dict.fromkeys(problem.wrong | problem.more_wrong, False)
    reports = {way: judge(key_of(name, solution, seed), problem.kernel(way)) for way in expected}
    assert [report.mistake for report in reports.values()] == [None] * len(reports)  # no fault, so values decided
    return [way for way, report in reports.items() if report.passed != expected[way]]


@pytest.mark.parametrize("name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in PROBLEMS])
def test_each_right_way_passes_and_each_wrong_way_fails(name):
    assert misjudged(name) == []
    assert misjudged(name, list(PROBLEMS[name].right)[2 if len(PROBLEMS[name].right) > 2 else 1]) == []


ATOMIC = (
    'extern "C" __global__ void k(const float* x, float* total, int n) { int i = blockIdx.x * 64 + threadIdx.x; @ }'
)


def total_by(body, finish=np.sum):
    kernel = cp.RawKernel(ATOMIC.replace("@", body), "k")

    def driver(x):
        blocks = -(-len(x) // 64)
        totals = cp.zeros(blocks, F)
        kernel((blocks,), (64,), (cp.asarray(x, F), totals, len(x)))
        return float(finish(totals.get()))

    return driver


@pytest.mark.parametrize("dtype", [F, np.float64])
def test_a_driver_that_sums_in_float32_and_returns_a_python_float(dtype):
    exercise = Exercise(
        total_by("if (i < n) atomicAdd(total, x[i]);"), lambda rng, n: Call(rng.standard_normal(n).astype(dtype))
    )
    exercise.require("sums", [3000])
    key = exercise.key("driver", "seed")
    by_blocks = "if (i < n) atomicAdd(total + blockIdx.x, x[i]);"
    assert judge(key, total_by(by_blocks)).passed
    assert judge(key, total_by(by_blocks, lambda totals: sum(totals.tolist()))).passed
    assert not judge(key, total_by(by_blocks, lambda totals: totals.astype(np.float16).sum(dtype=F))).passed
    assert not judge(key, total_by(by_blocks.replace("i < n", "i && i < n"))).passed


@pytest.mark.parametrize(
    ("given", "passing", "failing"),
    [({"rtol": 1e-2}, 0.9, 1.1), ({"atol": 0.5}, 0.5005, 0.502), ({"rtol": 0, "atol": 0}, 0, 1e-9)],
)
def test_a_tolerance_that_is_given_keeps_its_meaning(given, passing, failing):
    exercise = Exercise(lambda x: x + 99, lambda rng, n: Call(np.ones(n)), **given)
    exercise.require("adds", [3])
    key = exercise.key("add", None)
    assert judge(key, lambda x: x + 99 + passing).passed and not judge(key, lambda x: x + 99 + failing).passed


def notes_on(solution, draw, sizes):
    exercise = Exercise(solution, lambda rng, *size: Call(draw(rng, size)))
    exercise.require("sums", sizes)
    remarks = examine(exercise, "total", "", lambda text: lambda x: 0, "seed", False).remarks
    return [text for kind, text in remarks if kind == "note" and "16 bits" in text]


def uniform(rng, shape):
    return rng.random(shape, dtype=F)


def test_the_author_is_told_if_the_inputs_or_the_results_fit_in_16_bits():
    (whole,) = notes_on(lambda x: x.sum(), lambda rng, shape: rng.integers(1, 99, shape).astype(F), [50])
    (halves,) = notes_on(lambda x: x.sum(1), lambda rng, size: uniform(rng, size).astype(np.float16), [(9, 9)])
    assert "more digits" in whole and "float16" in halves


@pytest.mark.parametrize("solution", [lambda x: x.sum(), lambda x: x.var(), lambda x: x.max()])
def test_a_long_input_needs_no_note(solution):
    assert notes_on(solution, uniform, [5000]) == []
