"""Draw launches that are small enough for a pencil. None comes from a hidden input."""

import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np

from wavecheck.engine.check import Check
from wavecheck.engine.declared.check import DeclaredCheck
from wavecheck.engine.running.inputs import Input, OnDevice
from wavecheck.engine.running.wire import KernelText
from wavecheck.quiz.listing import is_pencil_number

BEST_SIZE = 30  # numbers in the arrays: enough for an inner cell or a second round, and quick to read
LONGEST_SHOWN = 64  # of a longer array, a sheet has only the elements that its questions need

# For a student with no working kernel. Late work may still come, so this is no exercise's solution.
GIVEN = KernelText(
    """\
extern "C" __global__
void climbs(const int* heights, int* out, int n, int reach) {
    __shared__ int rises[4];
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + t;
    int rise = 0;
    if (i + 1 < n) rise = heights[i + 1] - heights[i];
    rises[t] = max(rise, 0);
    __syncthreads();
    if (i >= n) return;
    int total = heights[i];
    for (int k = 1; k <= reach; k++) {
        int other = (t + k) % 4;
        total += k * rises[other];
    }
    out[n - 1 - i] = total;
}""",
    "climbs",
    (),
    "nvrtc",
)


def given_inputs(rng: Random) -> Iterator[Input]:
    """Yield random launches of GIVEN, the ready-made kernel, without end."""
    while True:
        n = rng.choice((6, 7, 9, 10))
        heights = OnDevice(np.array(rng.choices(range(10), k=n), np.int32))
        arguments = {"heights": heights, "out": OnDevice(np.zeros(n, np.int32)), "n": n, "reach": rng.choice((2, 3))}
        yield Input(arguments, (n // 4 + 1,), (4,))


def tiny_inputs(check: Check, rng: Random) -> Iterator[Input]:
    """Yield launches of an exercise's kernel, the most suitable first."""
    if not isinstance(check, DeclaredCheck):
        cases = [case for drawn in check.draw_cases(f"quiz {rng.random()}") for case in drawn if case.size < 400]
        yield from _best_first([check.model(case).input() for case in cases], rng)
        return
    visible = [each.given for each in check.key.examples if not each.hidden and not each.is_precision_case]
    for given in _best_first(visible, rng):
        # The teacher's function is not at hand, so new values may break a rule of the task, and make a right kernel
        # fault. The second try keeps the whole numbers, which may be indices.
        yield _redrawn(given, rng, "iuf")
        yield _redrawn(given, rng, "f")


def _best_first(inputs: list[Input], rng: Random) -> list[Input]:
    """Sort launches, with some chance: first those near BEST_SIZE, with varied values and small macros."""
    sizes = {given: sum(each.size for each in _filled_arrays(given)) for given in inputs}
    # What even the smallest has, such as a table of scores, must not hide how much larger the others are.
    common = max(0, min(sizes.values(), default=0) - BEST_SIZE // 2)

    def distance(given: Input) -> float:
        """Return a penalty for a launch that suits a quiz badly, by its size and the sameness of its values, plus
        chance.
        """
        arrays = _filled_arrays(given)
        ratio = math.log((1 + sizes[given] - common) / BEST_SIZE)
        shares = [np.unique(each, return_counts=True)[1].max() / each.size for each in arrays if each.size]
        sameness = sum(shares) / max(1, len(shares))
        is_one_thread = math.prod(given.grid + given.block) == 1
        has_large_macro = any(len(each.partition("=")[2]) > 3 for each in given.defines)
        return max(2 * ratio, -ratio) + 3 * sameness + is_one_thread + 10 * has_large_macro + rng.random()

    return sorted(inputs, key=distance)


def _filled_arrays(given: Input) -> list[np.ndarray]:
    """Return the arrays of a launch that start with values."""
    return [each.array for each in given.arguments.values() if isinstance(each, OnDevice)]


def _redrawn(given: Input, rng: Random, kinds: str) -> Input:
    """Return a launch with new values in its arrays of these kinds of dtype, and simple floats."""
    arguments = dict(given.arguments)
    for name, value in arguments.items():
        if isinstance(value, OnDevice) and value.array.dtype.kind in kinds and value.array.size:
            arguments[name] = OnDevice(_like(value.array, rng))
        elif isinstance(value, float | np.floating) and not is_pencil_number(float(value)):
            arguments[name] = type(value)(math.copysign(0.5 if abs(float(value)) < 1 else 2, value))
    return replace(given, arguments=arguments)


def _like(array: np.ndarray, rng: Random) -> np.ndarray:
    """Draw whole numbers for an array: small ones in place of floats, and otherwise from its own range."""
    low, high = array.min(), array.max()
    if low == high and float(low).is_integer():
        return array
    if array.dtype.kind == "f":
        low, high = (1, 9) if low >= 0 else (-4, 5)
    values = [rng.randint(int(low), int(high)) for _ in range(array.size)]
    if array.dtype.kind != "f" and array.size > 3 and (array.flat[1:] >= array.flat[:-1]).all():
        values = [low, *sorted(values[2:]), high]  # It may say where rows start.
    return np.array(values, array.dtype).reshape(array.shape)
