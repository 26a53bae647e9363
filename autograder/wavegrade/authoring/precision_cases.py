"""Derive the extra cases on which a long sum shows 16-bit precision, or a dropped addend.

The teacher's own inputs may not. Rounding each of 10,000 addends to 16 bits moves their sum less than another order of
the additions does, and so does leaving out one of 100,000. Both show in a short sum, and there are two ways to get one:

- call the teacher's inputs function with a smaller size, and cut short what it still leaves long;
- keep the launch, and set most of the data to 0.

Only the teacher knows whether the task allows such an input. So an answer fails one of these cases only by a small
error in its floats. If it has a fault there, or a quite different result, the case is not held against it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.declared.model import is_right
from wavecheck.engine.recorded.key import Example
from wavecheck.engine.running.inputs import Blank, Input, OnDevice
from wavegrade.authoring.solver import Draw, Solver
from wavegrade.authoring.tolerance import float_arguments, with_floats_changed

SHORT_SUM, LONG_SUM = 4, 256  # addends
FEW_RESULTS = 32
# The lengths to try. A short sum shows 16 bits in most draws. In a medium one, a dropped addend is still a small error.
SHORT = (8, 8, 8, 12, 16, 32)
MEDIUM = (2000, 2000, 2000, 2000)
BLOCKS = (1, 32, 256, 1024)  # the solution may need a multiple of one of these
# A medium size keeps the factors that it shares with this. An answer may rely on them, and would drop a short tail.
MEDIUM_FACTORS = 1024 * 9 * 125
SPARSE_DRAWS = 3
ADDITIVE_ERROR = 2.0**-21  # a few roundings


def precision_cases(solver: Solver, examples: dict[Draw, Example]) -> Iterator[tuple[Draw, Example]]:
    """Yield extra cases with shorter sums than those of `examples`, on which too little float precision shows.

    Each comes with the draw that it was derived from.
    """
    draws = sorted(examples, key=lambda draw: (examples[draw].given.size, examples[draw].effort))
    # Among many results, some show the error of 16 bits even in sums of several addends.
    has_many = any(_float_count(example) >= FEW_RESULTS for example in examples.values())
    draws = [draw for draw in draws if _has_long_sums(solver, examples[draw], LONG_SUM if has_many else SHORT_SUM)]
    if not draws:
        return
    smallest, largest = draws[0], draws[-1]
    short: list[Example] = []
    for block in BLOCKS:
        short = short or _shorter_cases(solver, smallest, SHORT, block)
    is_additive = _is_additive(solver, examples[smallest])
    if is_additive:
        short += _sparse_cases(solver, examples[smallest], 2)
    yield from ((smallest, case) for case in short)
    if _longest(examples[largest].given) > 2 * max(MEDIUM):
        medium = _shorter_cases(solver, largest, MEDIUM, MEDIUM_FACTORS)
        if is_additive:
            medium += _sparse_cases(solver, examples[largest], max(MEDIUM))
        yield from ((largest, case) for case in medium)


def _has_long_sums(solver: Solver, example: Example, addends: int) -> bool:
    """Return True if each float result of `example` may be a sum of at least `addends` numbers."""
    results = _float_results(example)
    count = _float_count(example)
    if not count:
        return False
    largest = max([_longest(example.given), *(array.size for array in example.given.arrays.values())])
    if largest >= count * addends:
        return True
    # Results may share their addends, as in a scan or a matrix product. Then a few inputs reach most of them.
    rng = np.random.default_rng(0)

    def nudge_a_few(array: np.ndarray) -> np.ndarray:
        """Return the array with about one element in LONG_SUM, chosen at random, multiplied by 0.9."""
        is_nudged = (rng.random(array.shape) < 1 / LONG_SUM) & ~unwritten(array)
        return np.where(is_nudged, array * array.dtype.type(0.9), array)

    moved = solver.results(with_floats_changed(example.given, nudge_a_few), example.effort) or {}
    changed = [moved[name] != array for name, array in results.items() if _has_like(moved, name, array)]
    return sum(int(each.sum()) for each in changed) > count / 4


def _has_like(values: Result, name: str, array: np.ndarray) -> bool:
    """Return True if `values` has an array of that name, shaped as `array` is."""
    return name in values and values[name].shape == array.shape


def _float_count(example: Example) -> int:
    """Return the number of elements in an example's float results."""
    return sum(array.size for array in _float_results(example).values())


def _float_results(example: Example) -> Result:
    """Return those of an example's results that are floats and have a tolerance, by name."""
    return {
        name: each for name, each in example.results.items() if each.dtype.kind in "fc" and name in example.tolerances
    }


def _smaller(size: Any, least: int, factors: int) -> Any:
    """Return `size` with each integer above `least` cut down to about that, as a multiple of its gcd with `factors`."""
    if isinstance(size, tuple):
        return tuple(_smaller(each, least, factors) for each in size)
    if not isinstance(size, int | np.integer) or size <= least:
        return size
    step = math.gcd(size, factors)
    return min(size, math.ceil(least / step) * step)


def _longest(given: Input) -> int:
    """Return the longest axis of the arrays in `given`. A series has none, and only a number to give its length."""
    arrays = [*given.arrays.values(), *float_arguments(given)]
    numbers = [int(each) for each in given.arguments.values() if isinstance(each, int | np.integer)]
    axes = [length for array in arrays if array.size > 1 for length in array.shape]
    return max(axes or numbers, default=0)


def _shorter_cases(solver: Solver, source: Draw, lengths: tuple[int, ...], factors: int) -> list[Example]:
    """Return a case like those of `source` for each of `lengths`, with about so many addends in each sum."""
    cases: list[Example] = []
    for turn, least in enumerate(lengths):
        for given in solver.redraws(replace(source, size=_smaller(source.size, least, factors)), [turn]):
            length = _longest(given)
            case = _case(solver, _cut_short(given, length, _smaller(length, least, factors))) or _case(solver, given)
            if case and not any(solver.is_same(case.given, each.given) for each in cases):
                cases.append(case)
    return cases


def _cut_short(given: Input, length: int, short: int) -> Input:
    """Return `given` with each axis of that `length`, and each argument that equals it, cut down to `short`."""

    def cut(value: Any) -> Any:
        """Return one argument with each axis of `length`, or the number `length` itself, cut down to `short`."""
        match value:
            case OnDevice():
                return OnDevice(cut(value.array))
            case Blank():
                return replace(value, shape=tuple(map(cut, value.shape)))
            case np.ndarray() if value.ndim:
                return value[tuple(slice(cut(each)) for each in value.shape)].copy()
            case int() | np.integer() if value == length:
                return type(value)(short)
        return value

    return replace(given, arguments={name: cut(value) for name, value in given.arguments.items()})


def _sparse_cases(solver: Solver, example: Example, kept: int) -> list[Example]:
    """Return cases that are `example` with 0 in all but `kept` places."""
    length = _longest(example.given)
    inputs = [_thinned(example.given, length, places) for places in _places(length, kept)]
    cases = [_case(solver, given) for given in inputs if not solver.is_same(given, example.given)]
    return [case for case in cases if case]


def _places(length: int, count: int) -> list[np.ndarray]:
    """Return a few choices of `count` places along an axis: first its two ends, and then any."""
    rng = np.random.default_rng(0)
    drawn = [rng.choice(length, count, replace=False) for _ in range(SPARSE_DRAWS - 1)]
    return [np.arange(-count // 2, count // 2), *drawn]


def _is_additive(solver: Solver, example: Example) -> bool:
    """Return True if the results for two elements among zeros, or their squares, are the sums of those for each.

    If not, a 0 adds something, as to a variance. The sum is then as long as ever, and its equal addends round badly.
    """
    length = _longest(example.given)
    if length < FEW_RESULTS:
        return False
    for places in _places(length, 2):
        inputs = [_thinned(example.given, length, each) for each in (places, places[:1], places[1:])]
        with np.errstate(all="ignore"):
            runs = [solver.results(given, example.effort) or {} for given in inputs]
        for name, array in _float_results(example).items():
            if not all(_has_like(each, name, array) for each in runs):
                return False
            both, first, second = (each[name][~unwritten(array)].astype(complex) for each in runs)
            allowed = ADDITIVE_ERROR * (abs(first) + abs(second))
            is_sum = abs(first + second - both) <= allowed
            is_norm = abs(np.hypot(abs(first), abs(second)) - both) <= allowed
            if not (is_sum.all() or is_norm.all()):
                return False
    return True


def _thinned(given: Input, length: int, places: np.ndarray) -> Input:
    """Return `given` with its arrays zeroed except at `places`, along their axis of this `length`.

    An array that has no value near 0 is left as it is.
    """

    def thinned(array: np.ndarray) -> np.ndarray:
        """Return one array zeroed except at `places`, or unchanged if it lacks the axis or has no value near 0."""
        if length not in array.shape or unwritten(array).any() or np.abs(array).min() > np.abs(array).max() / 20:
            return array
        index = (slice(None),) * array.shape.index(length) + (places,)
        sparse = np.zeros_like(array)
        sparse[index] = array[index]
        return sparse

    # Beside floats, whole numbers are most likely indices.
    has_floats = any(length in array.shape and not unwritten(array).any() for array in float_arguments(given))
    return with_floats_changed(given, thinned, kinds="fc" if has_floats else "iu")


def _case(solver: Solver, given: Input) -> Example | None:
    """Return the precision case for `given`, or None unless the solution has finite float results on it."""
    try:
        with np.errstate(all="ignore"):
            example, _ = solver.solve(None, given, profiled=False)
    except Exception:  # The solution need not work on an input that the teacher never chose.
        return None
    results = _float_results(example)
    if not results or not all(np.isfinite(array).all() for array in results.values()):
        return None
    return replace(example, launched=False, is_precision_case=True)


def rounds_to_16_bits_unseen(solver: Solver, examples: list[Example]) -> bool:
    """Return True if the solution passes all of `examples` that have float results, with its inputs in 16 bits."""

    def rounded(array: np.ndarray) -> np.ndarray:
        """Return the array with each float rounded to the 11 significant bits of a half."""
        if array.dtype.kind == "c":
            return np.asarray(rounded(array.real) + 1j * rounded(array.imag), array.dtype)
        fraction, exponent = np.frexp(array)  # 11 significant bits, whatever the range
        return np.where(unwritten(array), array, np.ldexp(np.rint(fraction * 2048) / 2048, exponent))

    tried = False
    for example in examples:
        has_wide_floats = any(each.itemsize > 2 and each.ndim and each.any() for each in float_arguments(example.given))
        if not (has_wide_floats and _float_results(example)):
            continue
        tried = True
        with np.errstate(all="ignore"):
            values = solver.results(with_floats_changed(example.given, rounded), example.effort) or {}
        results = {name: array for name, array in values.items() if name in example.results}
        if not is_right(solver.key, example, example.given.arrays | results):
            return False
    return tried
