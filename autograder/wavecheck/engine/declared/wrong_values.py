"""Describe the first value in which an answer differs from a key."""

import numpy as np

from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.budgets import amount
from wavecheck.engine.comparing import Tolerance, content_kind, first_wrong, have_same_form
from wavecheck.engine.declared.model import RecordedModel
from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.running.execution import RETURNED

SHOWN = 8
Index = tuple[int, ...]


def explain(model: RecordedModel, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first result that is wrong: its form, or its first wrong element with a table of those near it."""
    want = model.expected()
    if want.keys() != actual.keys():
        return Evidence(f"Your function returned {_outline(actual)}, and should return {_outline(want)}.")
    name, mask = next(iter(wrong_masks.items()))
    right, yours = want[name], actual[name]
    if not have_same_form(right, yours):
        return Evidence(f"{_as_subject(name)} is {_form_of(yours)}, and should be {_form_of(right)}.")
    at = first_wrong(mask)
    what = _describe_element(name, right, yours, at, model.tolerance)
    if mask.size == 1:
        return Evidence(what)
    return Evidence(f"{what} Wrong values: {mask.sum():,} of {mask.size:,}.", (_table(name, right, yours, mask, at),))


def _describe_element(name: str, expected: np.ndarray, actual: np.ndarray, at: Index, tolerance: Tolerance) -> str:
    """Say what one wrong element is, and what it should be."""
    place = _as_subject(f"{name}[{', '.join(map(str, at))}]" if at else name)
    if unwritten(actual)[at]:
        return f"{place} was never written, and should be {_text(expected, at)}."
    if unwritten(expected)[at]:
        return f"{place} is {_text(actual, at)}, and should not have been written."
    what = f"{place} is {_text(actual, at)}, and should be {_text(expected, at)}"
    atol = tolerance.absolute(name, expected)[at]
    if expected.dtype.kind == "f" and np.isfinite(expected[at]):
        return f"{what}, give or take {atol + tolerance.rtol * abs(float(expected[at])):.2g}."
    if expected.dtype.kind in "iu" and atol:
        return f"{what}, give or take {amount(atol)}."
    return f"{what}."


def _table(name: str, expected: np.ndarray, actual: np.ndarray, wrong_mask: np.ndarray, at: Index) -> Table:
    """Return the elements on either side of the first wrong one, as the answer has them and as they should be."""
    start = max(0, at[-1] - SHOWN // 2)
    near = [(*at[:-1], last) for last in range(start, min(start + SHOWN, expected.shape[-1]))]
    rows = (
        (
            "yours",
            tuple(Entry(_text(actual, i), "first" if i == at else "wrong" if wrong_mask[i] else "") for i in near),
        ),
        ("right", tuple(Entry(_text(expected, i)) for i in near)),
    )
    title = f"{name}[{', '.join(map(str, at[:-1]))}, :]" if len(at) > 1 else name
    return Table(title, tuple(str(i[-1]) for i in near), rows)


def _text(array: np.ndarray, at: Index) -> str:
    """Format one element. An unwritten one is "?"."""
    if unwritten(np.asarray(array[at])):
        return "?"
    return repr(str(array[at])) if content_kind(array) == "text" else str(array[at])


def _form_of(array: np.ndarray) -> str:
    """Describe an array's shape, or what kind of single value it is."""
    if array.shape:
        return f"an array of shape {array.shape}"
    return {"numbers": "one number", "text": "text", "other": "an object of another kind"}[content_kind(array)]


def _as_subject(name: str) -> str:
    """Return a result's name as it starts a sentence."""
    return name[0].upper() + name[1:] if name.startswith(RETURNED) else f"`{name}`"


def _outline(values: Result) -> str:
    """Describe the form of each of the first few values that a function returned."""
    forms = []
    for name, array in values.items():
        if name.startswith(RETURNED):
            place = name.removeprefix(RETURNED)
            forms.append(f"{_form_of(array)} at {place}" if place else _form_of(array))
    if len(forms) > 6:
        forms[6:] = ["and more"]
    return ", ".join(forms) or "None"
