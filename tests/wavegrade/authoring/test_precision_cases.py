"""However long the teacher's sums are, 16 bits and a dropped addend fail, and no right answer pays for that."""

import numpy as np
import pytest

import rawsim as cp
from tests.support.declared import judge
from tests.support.float_problems import PRELUDE, F
from wavecheck.engine.recorded import storage
from wavegrade.exercise import Call, Exercise, Launch


def forward(addends):
    return np.cumsum(addends, -1)[..., -1]


def in_16_bits(array):
    fraction, exponent = np.frexp(array)
    return np.ldexp(np.rint(fraction * 2048) / 2048, exponent)


RIGHT = {
    "forward": forward,
    "reversed": lambda addends: forward(addends[..., ::-1]),
    "sorted": lambda addends: forward(np.sort(addends)),
    "pairwise": lambda addends: addends.sum(-1),
    "double": lambda addends: addends.sum(-1, np.float64).astype(F),
}
WRONG = {
    "narrow addends": lambda addends: forward(in_16_bits(addends)),
    "without the last": lambda addends: forward(addends[..., :-1]),
    "without one inside": lambda addends: forward(np.delete(addends, addends.shape[-1] // 3, -1)),
}


def uniform(rng, *shape):
    return rng.random(shape, dtype=F)


# Each is the work, given a way to add up; its input; and the teacher's only size.
PROBLEMS = {
    "sum": (lambda add, x: add(x), uniform, 100_000),
    "sum far from 0": (lambda add, x: add(x), lambda rng, n: uniform(rng, n) + 5, 65_536),
    "sum whose length is not its size": (lambda add, x: add(x), lambda rng, rows: uniform(rng, rows, 8192), 2),
    "norm of a matrix": (lambda add, x: np.sqrt(add((x * x).ravel())), uniform, (200, 300)),
    "deviation": (lambda add, x: np.sqrt(add((x - add(x) / F(len(x))) ** 2)), uniform, 10_000),
    "softmax": (lambda add, x: np.exp(x) / add(np.exp(x)), uniform, 5000),
    "pixels": (lambda add, x: add(x * F(0.3)), lambda rng, n: rng.integers(256, size=n, dtype=np.uint8), 16_384),
    "series": (lambda add, n: add(4 / (1 + (np.arange(n, dtype=F) / n) ** 2)) / n, lambda rng, n: n, 100_000),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_order_passes_and_each_loss_fails(name):
    work, draw, size = PROBLEMS[name]
    exercise = Exercise(lambda x: work(forward, x), lambda rng, *size: Call(draw(rng, *size)))
    exercise.require("is right", [size])
    key = storage.loads(storage.dumps(exercise.key("total", "seed")))
    passing = [way for way, add in (RIGHT | WRONG).items() if judge(key, lambda x, add=add: work(add, x)).passed]
    assert passing == list(RIGHT)


def kernel(body):
    start = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
    parameters = "const float* x, float* total, int n"
    return cp.RawKernel(f'{PRELUDE}extern "C" __global__ void k({parameters}) {{ {start} {body} }}', "k")


def whole_blocks(rng, n):
    return Launch(-(-n // 256), 256, x=uniform(rng, n), total=np.zeros(1, F), n=n)


@pytest.mark.parametrize("guard", ["if (i < n)", ""])
def test_an_answer_may_rely_on_whole_blocks_if_the_teachers_sizes_are(guard):
    exercise = Exercise(kernel(guard + " atomicAdd(total, x[i]);"), whole_blocks)
    exercise.require("sums", [16_384])
    key = exercise.key("k", "seed")
    assert judge(key, kernel("atomicAdd(total, x[n - 1 - i]);")).passed
    assert judge(key, kernel("if (i < 256) for (int k = 0; k < n / 256; k++) atomicAdd(total, x[k * 256 + i]);")).passed
    report = judge(key, kernel("atomicAdd(total, h(x[i]));"))
    assert not report.passed and "fewer bits" in report.hint


def test_an_answer_may_rely_on_the_structure_of_the_teachers_values():
    def symmetric(rng, n):
        half = uniform(rng, n, n)
        return Call(half + half.T)

    exercise = Exercise(lambda a: a.sum(), symmetric)
    exercise.require("sums", [100])
    key = exercise.key("total", "seed")
    assert any(not np.array_equal(a := each.given.arguments["a"], a.T) for each in key.examples)
    assert judge(key, lambda a: 2 * np.triu(a, 1).sum() + a.trace()).passed


@pytest.mark.parametrize(("solution", "tolerance"), [(lambda x: 2 * x, {}), (lambda x: x.sum(), {"rtol": 1e-3})])
def test_no_case_is_added_without_a_sum_or_with_the_teachers_own_tolerance(solution, tolerance):
    exercise = Exercise(solution, lambda rng, n: Call(uniform(rng, n)), **tolerance)
    exercise.require("is right", [5, 5000])
    assert len(exercise.key("answer", "seed").examples) == 4
