"""Derive how far each float of a right answer may lie from the solution's, by running the solution on nudged inputs.

A sum of n addends, added in any usual order, is off by about sqrt(n) roundings of its largest partial sum. That can be
far more than a share of the result, since addends cancel. Nudging the inputs shows how large the addends are:

- nudging each number at random moves a sum by the root of the sum of its addends' squares, which is how large a partial
  sum of mixed signs gets. It also rerolls the solution's own roundings;
- nudging a run of numbers the same way moves a sum by that run's partial sum.

In float32, with n the size of the largest input, an element may be off by the largest of:

- 1.5e-7 * sqrt(n), and at least 1e-5, of the result or its largest partial sum;
- 1e-5 to 4.6e-5, by n, of the root of the sum of its addends' squares;
- up to 2.4e-4 of the result, if the addends round that badly, as equal ones do;
- 6 times the solution's own rounding error.

In a long sum that can hide 16-bit precision or a dropped addend: precision_cases.py adds cases that show them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.running.inputs import Input, OnDevice

Solve = Callable[[Input], Result | None]
"""Runs the solution. Gives None if it cannot run on that input."""
Pattern = Callable[[tuple[int, ...]], np.ndarray]
"""Takes an array's shape, and gives how many steps each element moves."""

# These three count roundings. The first is 1e-5 in float32, and leaves room for functions such as `__expf`.
LEAST, MOST_FOR_MIXED_SIGNS, NEAR_ZERO = 168, 768, 64
MOST_NEAR_ZERO = 1e-6
MOST_DRIFT = 2.0**-12  # 16-bit floats are off by up to twice this
ADDENDS_FOR_A_DRIFT = 32  # a smooth series may be off by a rounding for every so many addends
DEVIATIONS = 6
RANDOM_TRIALS, COARSE_TRIALS, RUNS = 8, 3, 4
RUN_STEP, COARSE_STEP = 2.0**-10, 2.0**-7
SINGLE = 2.0**-24
DOUBLE = 2.0**-46  # far above a double's own rounding, and still too fine for work in float32 to pass
HALF_SHARE = 2.0**-8


def derive_tolerances(given: Input, expected: Result, effort: int, solve: Solve, others: Iterable[Input]) -> Result:
    """Return the allowed error of each element of the float arrays in `expected`, which the solution gave for `given`.

    `effort` bounds the solution's loop rounds. `others` are more inputs of the same size, which show how large a
    typical result is. An argument that the solution never changes gets no tolerance.
    """
    floats = {name: array for name, array in expected.items() if array.dtype.kind in "fc"}
    # A total that started at 0 and is still 0 may have cancelled exactly.
    if not any(_is_changed(given, name, array) or not array.any() for name, array in floats.items()):
        return {}
    with np.errstate(all="ignore"):
        probe = _Probe(given, floats, solve)
        samples = [expected, *filter(None, map(solve, others))]
        rounding = DOUBLE if probe.works_in_double() else SINGLE
        largest = max((array.size for array in (*given.arrays.values(), *probe.floats)), default=1)
        addends = max(largest, effort // max(1, *(array.size for array in probe.expected.values())))
        drift = max(2 * probe.drift(), rounding * _unseen_addends(given, probe) / ADDENDS_FOR_A_DRIFT)
        share = max(rounding * max(LEAST, 2.5 * math.sqrt(addends)), min(drift, MOST_DRIFT))
        mixed = max(share, rounding * min(24 * math.sqrt(addends), MOST_FOR_MIXED_SIGNS))
        scatter, runs = probe.scatter(mixed), probe.largest_runs()
        found = {}
        for name, array in probe.expected.items():
            if not (_is_changed(given, name, array) or name in probe.changed):
                continue
            typical, own_share = _typical(name, samples), share
            if array.dtype == np.float16:
                own_share = HALF_SHARE
                scatter[name] = np.maximum(scatter[name], HALF_SHARE * runs[name])
            # Constants can cancel too, as in 1 + tanh(x), and no nudge shows that. Nor does any show whole numbers.
            allowed = np.maximum(own_share * np.maximum(_magnitudes(array), runs[name]), scatter[name])
            if probe.floats:
                allowed += min(NEAR_ZERO * rounding * typical, MOST_NEAR_ZERO)
            else:
                allowed = np.maximum(allowed, own_share * typical)
            found[name] = _rounded_up(allowed + (np.finfo(array.dtype).tiny if array.itemsize > 2 else 0))
        return found


def _unseen_addends(given: Input, probe: "_Probe") -> float:
    """Estimate how many numbers are summed into each result, from the input's sizes. Return 0 if it has a float array.

    Floats that are computed from whole numbers cannot be nudged, so their sums cannot be measured.
    """
    if any(each.ndim for each in probe.floats):
        return 0
    counts = [int(each) for each in given.arguments.values() if isinstance(each, int | np.integer)]
    longest = max([0, *counts, *(array.size for array in given.arrays.values())])
    return longest / max(1, *(array.size for array in probe.expected.values()))


class _Probe:
    """Runs the solution on nudged copies of one input. `changed` names each array that any such run wrote to."""

    def __init__(self, given: Input, expected: Result, solve: Solve) -> None:
        """Prepare to run `solve` on nudged copies of `given`, for which the solution gave `expected`."""
        self.given, self.expected, self.solve, self.changed = given, expected, solve, set[str]()
        floats = [each for each in float_arguments(given) if _magnitudes(each).any()]
        # A single number such as 1 / n scales a whole sum, which would hide the size of its addends.
        self.nudges_scalars = not any(each.ndim for each in floats)
        self.floats = [each for each in floats if each.ndim or self.nudges_scalars]
        self.rng = np.random.default_rng(0)

    def moved(self, step: float, pattern: Pattern) -> Result:
        """Return how far each result moves when each float is multiplied by `1 + step * pattern`, and 0 if unknown."""

        def nudge(array: np.ndarray) -> np.ndarray:
            """Return the array multiplied by `1 + step * pattern`, wherever it is written and stays finite."""
            if not (array.ndim or self.nudges_scalars):
                return array
            nudged = (array * (1 + step * np.asarray(pattern(array.shape), np.float64))).astype(array.dtype)
            return np.where(np.isfinite(nudged) & ~unwritten(array), nudged, array)

        given = with_floats_changed(self.given, nudge)
        got = (self.solve(given) if self.floats else None) or {}
        moves = {}
        for name, array in self.expected.items():
            moves[name] = np.zeros(array.shape)
            if name in got and got[name].shape == array.shape and got[name].dtype.kind in "fc":
                is_known = ~(unwritten(got[name]) | unwritten(array))
                moves[name] = is_known * _magnitudes(got[name].astype(complex) - array)
                if _is_changed(given, name, got[name]):
                    self.changed.add(name)
        return moves

    def scatter(self, share: float) -> Result:
        """Return an allowed error for each result: how far it moves when the inputs get random relative errors of
        `share`.
        """
        least_step = max((4 * float(np.finfo(each.dtype).eps) for each in self.floats), default=0)
        step = max(share / DEVIATIONS, least_step)
        fine = [self.moved(step, self.rng.standard_normal) for _ in range(RANDOM_TRIALS)]
        # A jump, as of floor(x) at a whole number, is no larger after a coarse nudge. It must not count as rounding.
        coarse = [self.moved(COARSE_STEP, self.rng.standard_normal) for _ in range(COARSE_TRIALS)]
        return {
            name: np.minimum(_root_mean_square(name, fine) * share / step, _root_mean_square(name, coarse) / 16)
            for name in self.expected
        }

    def largest_runs(self) -> Result:
        """Estimate the largest partial sum behind each result, by nudging alternate inputs, and the inputs up to some
        place.
        """

        def up_to_a_place(shape: tuple[int, ...]) -> np.ndarray:
            """Return a mask of the elements that come before a random place on a random axis."""
            if not shape:
                return np.array(self.rng.random() < 0.5)
            axis = self.rng.integers(len(shape))
            return np.indices(shape)[axis] < self.rng.random() * shape[axis]

        def every_other(shape: tuple[int, ...]) -> np.ndarray:
            """Return a chessboard of 0s and 1s in this shape."""
            return np.indices(shape).sum(axis=0) % 2

        trials = [self.moved(RUN_STEP, pattern) for pattern in (every_other, *[up_to_a_place] * RUNS)]
        return {name: np.max([each[name] for each in trials], axis=0) / RUN_STEP for name in self.expected}

    def works_in_double(self) -> bool:
        """Return True if all floats are doubles, and the results follow a nudge that float32 would not notice."""
        if not self.floats or any(np.finfo(each.dtype).bits < 64 for each in (*self.floats, *self.expected.values())):
            return False
        seen, fine = (self.moved(step, np.random.default_rng(0).standard_normal) for step in (2.0**-22, 2.0**-32))
        ratios = [(2.0**10 * fine[name] / seen[name])[seen[name] > 0] for name in self.expected]
        follows = [np.median(np.abs(each - 1)) < 0.01 for each in ratios if each.size]
        return bool(follows) and all(follows)

    def drift(self) -> float:
        """Return the largest relative error in adding up one of the arrays, or its squares, from first to last.

        Roundings can lean one way and so grow faster than sqrt(n): when addends are equal, or too small to count.
        """
        errors = [0.0]
        for array in (each for each in self.floats if np.finfo(each.dtype).bits > 16):
            sizes = _magnitudes(array).astype(array.real.dtype).ravel()
            for addends in (sizes, sizes * sizes):
                errors.append(abs(float(addends.cumsum()[-1]) / addends.sum(dtype=np.float64) - 1))
        return max(filter(math.isfinite, errors))


def float_arguments(given: Input) -> list[np.ndarray]:
    """Return the float arrays and numbers among the arguments."""
    found: list[np.ndarray] = []

    def collect(array: np.ndarray) -> np.ndarray:
        """Add the array to `found`, and return it unchanged."""
        found.append(array)
        return array

    _mapped(given.arguments, collect)
    return found


def with_floats_changed(given: Input, change: Callable[[np.ndarray], np.ndarray], kinds: str = "fc") -> Input:
    """Return `given` with `change` applied to each of its float numbers, and its arrays of NumPy's `kinds`."""
    return replace(given, arguments=_mapped(given.arguments, change, kinds))


def _mapped(value: Any, change: Callable[[np.ndarray], np.ndarray], kinds: str = "fc") -> Any:
    """Return `value` with `change` applied to each array of those `kinds`, list of floats and single float in it."""
    match value:
        case OnDevice():
            return OnDevice(_mapped(value.array, change, kinds))
        case np.ndarray() if value.dtype.kind in kinds:
            return change(value)
        case np.inexact() | float():
            return type(value)(change(np.asarray(value))[()])
        case list() | tuple() if all(type(each) is float for each in value):
            return type(value)(change(np.array(value)).tolist())
        case list() | tuple():
            return type(value)(_mapped(each, change, kinds) for each in value)
        case dict():
            return {key: _mapped(each, change, kinds) for key, each in value.items()}
    return value


def _is_changed(given: Input, name: str, array: np.ndarray) -> bool:
    """Return True if `array` is not the input's array of that name, bit for bit, or the input has none."""
    before = given.arrays.get(name)
    return before is None or before.tobytes() != array.tobytes()


def _magnitudes(array: np.ndarray) -> np.ndarray:
    """Return the absolute values as doubles, with 0 for any that is unwritten, infinite or not a number."""
    return np.where(np.isfinite(array) & ~unwritten(array), np.abs(array), 0).astype(np.float64)


def _root_mean_square(name: str, trials: Sequence[Result]) -> np.ndarray:
    """Return the root mean square of the result `name` over the trials, element by element."""
    return np.asarray(np.hypot.reduce([each[name] for each in trials]) / math.sqrt(len(trials)))


def _typical(name: str, samples: Sequence[Result]) -> float:
    """Return the median size of the elements of that result which are not 0."""
    arrays = [each[name] for each in samples if name in each and each[name].dtype.kind in "fc"]
    sizes = np.concatenate([_magnitudes(array).ravel() for array in arrays])
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0


def _rounded_up(allowed: np.ndarray) -> np.ndarray:
    """Round each number up to four significant bits, so that a key compresses well."""
    fraction, exponent = np.frexp(allowed)
    return np.asarray(np.ldexp(np.ceil(fraction * 16) / 16, exponent))
