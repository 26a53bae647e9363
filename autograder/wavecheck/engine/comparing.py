"""Compare an answer's result with the reference's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wavecheck.engine.arrays import OneOf, Result, unwritten

Masks = Mapping[str, Any]
"""Which values to compare. {"best": True, "H": H > 0} means all of "best", and the positive cells of "H"."""

CHAOS = 8  # a whole number is chaotic if rounding can move it further than this
CHAOTIC_FOR_A_STRAY = 100


@dataclass(frozen=True)
class Tolerance:
    """How far a float may be from the right one. `by_element` allows each element of a result some more."""

    rtol: float = 1e-6
    atol: float = 1e-5
    by_element: Result = field(default_factory=dict)

    def absolute(self, name: str, expected: np.ndarray) -> np.ndarray:
        """Return the absolute error allowed in each element of the result `name`."""
        atol = np.full(expected.shape, self.atol if expected.dtype.kind in "fc" else 0.0)
        if name in self.by_element and self.by_element[name].shape == expected.shape:
            atol += self.by_element[name]
        return atol


USUAL = Tolerance()


def differences(actual: Result, expected: Result, masks: Masks | None = None, tolerance: Tolerance = USUAL) -> Result:
    """Return a mask of the wrong elements for each result that has any, or a single True if it has the wrong form.

    With no `masks`, all is compared but for names such as "_bases", which are kept only for the evidence.
    If `actual` is `OneOf` several, an element is wrong only if it is so in each.
    """
    wrong = {}
    for name in masks if masks is not None else [name for name in expected | actual if not name.startswith("_")]:
        if name not in actual or name not in expected or not have_same_form(actual[name], expected[name]):
            wrong[name] = np.array(True)
            continue
        unequal = wrong_elements(name, np.asarray(expected[name]), np.asarray(actual[name]), tolerance)
        if isinstance(predicted := actual[name], OneOf):
            for other in predicted.others:
                unequal &= wrong_elements(name, np.asarray(expected[name]), other, tolerance)
        if masks is not None:
            unequal = unequal & masks[name]
        if unequal.any() and not _are_strays(name, expected[name], actual[name], unequal, tolerance):
            wrong[name] = unequal
    return wrong


def have_same_form(one: np.ndarray, other: np.ndarray) -> bool:
    """Return True if the arrays have the same shape, and hold the same kind of thing."""
    return one.shape == other.shape and (not one.size or content_kind(one) == content_kind(other))


def content_kind(array: np.ndarray) -> str:
    """Return "numbers", "text" or "other"."""
    if array.dtype.kind in "biufc":
        return "numbers"
    return "text" if array.dtype.kind in "SU" else "other"


def wrong_elements(name: str, expected: np.ndarray, actual: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """Return which elements of `actual` are further from those of `expected` than the tolerance allows."""
    is_float = expected.dtype.kind in "fc"
    if not is_float and name not in tolerance.by_element:
        return np.asarray(expected != actual)
    atol = tolerance.absolute(name, expected)
    if not is_float:
        return np.where(atol > 0, ~(np.abs(actual.astype(np.float64) - expected) <= atol), expected != actual)
    with np.errstate(all="ignore"):
        close = np.isclose(actual, expected, tolerance.rtol, atol, equal_nan=True)
    return np.asarray(~close | (unwritten(expected) != unwritten(actual)))


def _are_strays(
    name: str, expected: np.ndarray, actual: np.ndarray, wrong_mask: np.ndarray, tolerance: Tolerance
) -> bool:
    """Return True if the wrong integers can be forgiven as rounding: they are few, and each is within 50%.

    This holds only for a result in which the solution's own values were seen to jump when its input was nudged.
    """
    if name not in tolerance.by_element or expected.dtype.kind not in "iu":
        return False
    if wrong_mask.sum() > np.count_nonzero(tolerance.absolute(name, expected) > CHAOS) // CHAOTIC_FOR_A_STRAY:
        return False
    return bool(np.allclose(actual[wrong_mask], expected[wrong_mask], rtol=0.5, atol=0))


def first_wrong(wrong_mask: np.ndarray) -> tuple[int, ...]:
    """Return the index of the first True in a mask, in the order of memory."""
    return tuple(int(index) for index in np.argwhere(wrong_mask)[0])
