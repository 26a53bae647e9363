"""Find out whether an exercise's inputs can tell 16-bit precision, or a dropped addend, from rounding.

In a long sum they cannot, since an honest order is off by as much. The author is then told which size would.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wavecheck.engine.recorded.comparing import is_right
from wavecheck.engine.recorded.inputs import Input, OnDevice, unwritten
from wavecheck.engine.recorded.key import Example, Key
from wavecheck.engine.recorded.running import run
from wavecheck.engine.running.runner import HEADROOM
from wavegrade.authoring.exercise import Exercise
from wavegrade.authoring.remarks import Remark
from wavegrade.authoring.tolerance import float_arguments, with_floats_changed

SMALLER = (10, 3, 30, 100)  # in the order in which they are tried
LONG_SUM = 500
Spoil = Callable[[Input], Input | None]
"""Gives the input as a wrong answer would see it, or None if that mistake cannot be tried on it."""


def about_blind_spots(exercise: Exercise, key: Key, seed: str) -> Iterator[Remark]:
    """Yield a note for each of the two mistakes that earns full points from an exercise with derived tolerances."""
    dtypes = {each.results[name].dtype for each in key.examples for name in each.results if name in each.tolerances}
    if not any(dtype.kind in "fc" for dtype in dtypes):
        return
    if dtypes == {np.dtype(np.float16)}:
        yield "note", "The results are float16, whose rounding can hide work in 16 bits. To forbid that, use float32."
    smaller = functools.cache(lambda: list(exercise.at_other_sizes(key.name, _smaller, seed)))
    noted = False
    for mistake, spoil in (("keeps its inputs in 16 bits", _in_16_bits), ("drops an addend", _without_an_addend)):
        if _is_caught(exercise.solution, key, spoil) is False:
            sizes = (size for size, other in smaller() if _is_caught(exercise.solution, other, spoil))
            fix = "No smaller size shows it either. Draw values with more digits, and of like size, from `rng`."
            if (size := next(sizes, None)) is not None:
                fix = f"Add a smaller size: {size} shows it."
            noted = True
            yield (
                "note",
                f"An answer that {mistake} earns full points: these inputs cannot tell it from rounding. {fix}",
            )
    # Addends that the solution works out itself cannot be reached through its inputs.
    if not noted and all(_addends_for_each_result(each) >= LONG_SUM for each in key.examples):
        told = f"Every input has {LONG_SUM} or more addends for each result, where rounding can hide 16-bit work."
        yield "note", f"{told} Add a smaller size, such as 10."


def _is_caught(solution: Any, key: Key, spoil: Spoil) -> bool | None:
    """Return whether the solution's results on spoilt inputs fail `key`, or None if they show nothing either way."""
    caught = None
    for example in sorted(key.examples, key=lambda each: each.given.size):
        if (given := spoil(example.given)) is None:
            continue
        done = run(solution, given, HEADROOM * example.effort, None)
        if done.faults or done.values is None:
            continue
        results = {name: array for name, array in done.values.items() if name in example.results}
        if not is_right(key, example, example.given.arrays | results):
            return True
        # An element that makes no difference, as most do to a maximum, is not an addend.
        if spoil is _in_16_bits or any(results[name].tobytes() != example.results[name].tobytes() for name in results):
            caught = False
    return caught


def _in_16_bits(given: Input) -> Input | None:
    """Return `given` with each float rounded to the 11 significant bits of a float16, whatever its range."""

    def rounded(array: np.ndarray) -> np.ndarray:
        if array.dtype.kind == "c":
            return np.asarray(rounded(array.real) + 1j * rounded(array.imag), array.dtype)
        fraction, exponent = np.frexp(array)
        return np.where(unwritten(array), array, np.ldexp(np.rint(fraction * 2048) / 2048, exponent))

    if not any(np.finfo(each.dtype).bits > 16 and each.ndim and each.any() for each in float_arguments(given)):
        return None
    with np.errstate(all="ignore"):
        return with_floats_changed(given, rounded)


def _without_an_addend(given: Input) -> Input | None:
    """Return `given` with 0 for the last element of its largest array of data, floats first, that is not 0."""
    data = {
        name: array
        for name, array in given.arrays.items()
        if array.dtype.kind in "iufc" and array.any() and not unwritten(array).any()
    }
    if not data:
        return None
    name = max(data, key=lambda name: (data[name].dtype.kind in "fc", data[name].size))
    array = data[name].copy()
    array.flat[np.flatnonzero(array)[-1]] = 0
    value = OnDevice(array) if isinstance(given.arguments[name], OnDevice) else array
    return replace(given, arguments=given.arguments | {name: value})


def _smaller(size: Any) -> list[Any]:
    """Return `size` with each of its whole numbers cut down to each of SMALLER."""

    def cut(each: Any, most: int) -> Any:
        return min(each, most) if isinstance(each, int | np.integer) else each

    if isinstance(size, tuple) and all(isinstance(each, int | np.integer | float | str) for each in size):
        return [tuple(cut(each, most) for each in size) for most in SMALLER]
    return [cut(size, most) for most in SMALLER] if isinstance(size, int | np.integer) else []


def _addends_for_each_result(example: Example) -> float:
    """Return the largest input's size over the result's. A series has only a number to give its length."""
    lengths = [array.size for name, array in example.given.arrays.items() if name not in example.results]
    counts = [int(each) for each in example.given.arguments.values() if isinstance(each, int | np.integer)]
    longest = max(lengths or counts, default=0)
    return longest / max([1, *(array.size for array in example.results.values())])
