"""Find the whole numbers in a result that another order of the floating-point work could change, and by how much.

`(int)(0.299f * r + 0.587f * g + 0.114f * b)` is 100 or 99 for a grey of 100, depending on the roundings. So is a count
of Mandelbrot iterations near the set's edge, or the place of the larger of two sums that are nearly equal. Running the
solution with more rounding error than any right answer has shows which elements those are.
"""

import numpy as np

from rawsim.runtime.jitter import ERROR, Jitter
from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.comparing import CHAOS
from wavecheck.engine.declared.model import changes
from wavecheck.engine.running.inputs import Input
from wavegrade.authoring.tolerance import Solve, float_arguments, with_floats_changed

TRIALS, MARGIN = 32, 2
CHAOS_TRIALS, CHAOS_SCALE, MOST_CHAOTIC = 64, 16, 0.75
LARGEST_WHOLE_FLOAT = 2**16  # far above this, a float is whole by chance
WAVES = 2.0**14  # with ERROR, too gentle a slope to swap two numbers


def whole_number_tolerances(given: Input, expected: Result, solve: Solve) -> Result:
    """Return the allowed error of each array of whole numbers in `expected` that rounding can change."""
    changed = changes(given.arrays, expected)
    # An array that started at 0 and is still 0 may be a result too, such as a flag.
    results = {name: array for name, array in expected.items() if name in changed or not array.any()}
    whole = {name: array.astype(np.float64) for name, array in results.items() if _is_whole(array)}
    lowest = {name: np.zeros(array.shape) for name, array in whole.items()}
    highest, jitter = dict(lowest), Jitter()
    # A driver may also work on the host, where only its inputs can be reached.
    nudges_inputs = not given.grid and bool(float_arguments(given))

    def widen(seeds: range, scale: float) -> Result:
        """Run a trial for each seed, and return how far apart each element's values have been so far."""
        for seed in seeds if whole else ():
            with jitter.seeded(seed, scale):
                got = solve(_nudged(given, seed) if nudges_inputs else given) or {}
            if not (jitter.has_floats or nudges_inputs):
                break
            for name, array in whole.items():
                if name in got and got[name].shape == array.shape and _is_whole(got[name]):
                    move = np.where(unwritten(got[name]) | unwritten(expected[name]), 0, got[name] - array)
                    lowest[name], highest[name] = np.minimum(lowest[name], move), np.maximum(highest[name], move)
        return {name: highest[name] - lowest[name] for name in whole}

    spans = {name: span for name, span in widen(range(TRIALS), 1).items() if span.any()}
    # A cut moves by 1 at most. What moves further may not have shown its furthest.
    found = {name: np.where(span > 1, MARGIN * span, span) for name, span in spans.items()}
    if chaotic := [name for name, span in spans.items() if span.max() > CHAOS]:
        # No number of trials bounds a chaotic element, and some move only rarely. The steady ones are left to judge by.
        spans = widen(range(TRIALS, TRIALS + CHAOS_TRIALS), CHAOS_SCALE)
        for name in (name for name in chaotic if np.mean(spans[name] > 0) < MOST_CHAOTIC):
            extent = np.ptp(whole[name][~unwritten(expected[name])])
            found[name] = np.where(spans[name] > 0, np.maximum(MARGIN * spans[name], extent), 0)
    return found


def _is_whole(array: np.ndarray) -> bool:
    """Return True for an array of integers or bools, or of floats whose written values are whole and not huge."""
    if array.dtype.kind != "f":
        return array.dtype.kind in "biu"
    written = array[~unwritten(array)].astype(np.float64)
    return bool(np.all((np.abs(written) <= LARGEST_WHOLE_FLOAT) & (written == np.rint(written))))


def _nudged(given: Input, seed: int) -> Input:
    """Return `given` with its floats moved by a few roundings, keeping their order and their ties.

    A number that an author would type, such as 0.1, stays as it is: it may be there to test `>` against `>=`.
    """
    rng = np.random.default_rng(seed)
    waves, phase = WAVES * rng.uniform(0.5, 1), rng.uniform(0, 2 * np.pi)

    def nudge(array: np.ndarray) -> np.ndarray:
        """Return the array with a tiny relative error in each float, but for those with at most three decimals."""
        if array.dtype.kind == "c":
            return array
        wide = array.astype(np.float64)
        error = ERROR.get(8 * array.itemsize, 0)
        nudged = (wide * (1 + error * np.sin(waves * np.log(np.abs(wide)) + phase))).astype(array.dtype)
        is_typed = np.round(wide, 3).astype(array.dtype) == array
        return np.where(np.isfinite(nudged) & ~is_typed & ~unwritten(array), nudged, array)

    with np.errstate(all="ignore"):
        return with_floats_changed(given, nudge)
