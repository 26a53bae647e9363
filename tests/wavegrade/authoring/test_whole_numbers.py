"""A whole number may differ where rounding can change it, and nowhere else."""

from dataclasses import replace

import numpy as np
import pytest

import rawsim as cp
from rawsim.runtime.jitter import Jitter
from tests.support.declared import judge
from tests.support.float_problems import F, Problem, each_of, normal, sums
from wavegrade.exercise import Call, Exercise


def escape(real="float", x="x * x - y * y + a", y="2 * x * y + b", limit="4", start="0"):
    return (
        f"{real} a = -2 + 3 * ({real})(i % n) / n, b = -1 + 2 * ({real})(i / n) / n, x = 0, y = 0; int s = {start}; "
        f"while (s < 200 && x * x + y * y <= {limit}) {{ {real} t = {x}; y = {y}; x = t; s++; }}"
    )


def near_ties(rng, n):
    """Rows of 4 lists. In every other row, the two largest sums have the same addends in another order."""
    x = rng.random((n, 4, 50), dtype=F)
    x[::2, 1] += F(0.5)
    x[::2, 2] = rng.permuted(x[::2, 1], axis=1)
    return x


PROBLEMS = {
    "Mandelbrot": Problem(
        "int n, int* out, int count",
        "if (i < count) { @ out[i] = s; }",
        lambda rng, n: each_of(n * n, np.int32, n=n),
        [30, 75],
        {"plain": escape(), "fused": escape(x="fmaf(x, x, fmaf(-y, y, a))", y="fmaf(2 * x, y, b)"),
         "double": escape("double"), "factored": escape(x="(x - y) * (x + y) + a")},
        {"one more": escape(start="1"), "radius": escape(limit="4.1f"), "narrow": escape(y="h(2 * x * y + b)"),
         "open disc": escape(limit="3.9999998f")},
    ),
    "argmax of sums": Problem(
        "const float* x, int n, int* out, int count",
        "if (i < count) { float best = -1; for (int j = 0; j < 4; j++) { @ if (s > best) best = s, out[i] = j; } }",
        lambda rng, n: each_of(n, np.int32, x=near_ties(rng, n), n=50),
        [200],
        sums("x[(4 * i + j) * n + k]")[0],
        {"dropped": sums("x[(4 * i + j) * n + k]")[1]["dropped"]},
    ),
    "first of equal sums": Problem(
        "const float* x, int* out, int count",
        "if (i < count) { float best = -99; for (int j = 0; j < 3; j++) "
        "{ float s = x[6 * i + j] * 0.3f + x[6 * i + 3 + j]; if (@) best = s, out[i] = j; } }",
        lambda rng, n: each_of(n, np.int32, x=normal(rng, n, 2, 2)[:, :, [0, 1, 0]].copy()),
        [40],
        {"first": "s > best", "turned": "best < s"},
        {"last": "s >= best"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", [pytest.param(n, marks=() if "first" in n else pytest.mark.slow) for n in PROBLEMS])
def test_each_right_way_passes_and_each_wrong_way_fails(name):
    problem = PROBLEMS[name]
    for solution in list(problem.right)[:2]:
        exercise = Exercise(problem.kernel(solution), problem.inputs)
        exercise.require("is right", problem.sizes)
        key = exercise.key("k", "seed")
        assert [way for way in problem.right | problem.wrong if judge(key, problem.kernel(way)).passed] == [
            *problem.right
        ]


@pytest.mark.parametrize(("counts", "passes"), [([90], True), ([90, 95], True), ([90, 95, 97], False), ([1], False)])
def test_a_few_counts_beside_many_chaotic_ones_may_differ(counts, passes):
    """An orbit can wander for 100 rounds, and escape only once in hundreds of roundings."""
    exercise = Exercise(lambda n: np.full(n, 100), lambda rng, n: Call(n))
    exercise.require("counts", [1000])
    key = exercise.key("count", None)
    chaotic = replace(key.examples[0], tolerances={"the result": np.repeat([0.0, 100.0], [800, 200])})
    report = judge(replace(key, examples=(chaotic,)), lambda n: np.append(counts, np.full(n - len(counts), 100)))
    assert report.passed == passes


def cutting(scaled, cut=lambda levels: levels.astype(np.int32)):
    code = '__constant__ float w[1]; extern "C" __global__ void k(const int* x, float* out) { int i = blockIdx.x; @; }'
    module = cp.RawModule(code=code.replace("@", f"out[i] = {scaled}"))

    def driver(x):
        cp.ndarray(1, F, module.get_global("w"))[0] = 0.7
        out = cp.empty(len(x), F)
        module.get_function("k")((len(x),), (1,), (cp.asarray(x), out))
        return cut(out.get())

    return driver


def test_a_driver_may_cut_the_floats_of_its_kernel():
    exercise = Exercise(cutting("x[i] * w[0]"), lambda rng, n: Call(rng.integers(999, size=n, dtype=np.int32)))
    exercise.require("scales", [300])
    key, other = exercise.key("driver", "seed"), cutting("nextafterf(x[i] * w[0], 0)")
    assert (other(*key.examples[0].given.arguments.values()) != key.examples[0].results["the result"]).any()
    assert judge(key, other).passed
    assert not judge(key, cutting("x[i] * w[0]", np.rint)).passed


def test_sums_on_the_host_may_break_a_near_tie_either_way():
    exercise = Exercise(lambda x: x.cumsum(2)[..., -1].argmax(1), lambda rng, n: Call(near_ties(rng, n)))
    exercise.require("finds", [200])
    key = exercise.key("best", "seed")
    assert judge(key, lambda x: x.sum(2, np.float64).argmax(1)).passed
    assert not judge(key, lambda x: x[..., 1:].sum(2).argmax(1)).passed


@pytest.mark.parametrize("solution", [lambda x: x.argsort(kind="stable"), lambda x: x > F(0.1), lambda x: x.argmax()])
def test_comparing_floats_is_exact(solution):
    exercise = Exercise(solution, lambda rng, n: Call(np.append(rng.random(n, dtype=F).repeat(2), F(0.1))))
    exercise.require("compares", [100])
    assert {len(example.tolerances) for example in exercise.key("compare", "seed").examples} == {0}


@pytest.mark.slow
def test_errors_in_each_operation_leave_the_maths_library_working():
    calls = "roundf sinf expf logf tanhf erff cbrtf sqrtf rsqrtf __expf __frcp_rn log1pf atanf floorf"
    addends = [f"{call}(v)" for call in calls.split()] + [
        f"{call}((double)v)" for call in ("round", "sin", "exp", "log", "sqrt")
    ]
    addends += ["powf(v, 1.7f)", "fmodf(v, 0.3f)", "hypotf(v, 2)", "__half2float(__float2half(v))", "twice(v)"]
    body = " ".join(f"atomicAdd(out + {64 * at} + i, (float){addend});" for at, addend in enumerate(addends))
    kernel = cp.RawKernel(
        "#include <cuda_fp16.h>\ntemplate <class T> __device__ T twice(T x) { return x + x; }\n"
        f'extern "C" __global__ void k(const float* x, float* out) {{ int i = threadIdx.x; float v = x[i]; {body} }}',
        "k",
    )
    x = cp.asarray(np.random.default_rng(0).uniform(0.1, 9, 64), F)
    plain, jittered = (cp.zeros((len(addends), 64), F) for _ in range(2))
    kernel((1,), (64,), (x, plain))
    with Jitter().seeded(1, 1):
        kernel((1,), (64,), (x, jittered))
    assert (plain.get() != jittered.get()).any()
    assert [
        addend
        for addend, a, b in zip(addends, plain.get(), jittered.get(), strict=True)
        if not np.allclose(a, b, 2e-5, 0)
    ] == []
