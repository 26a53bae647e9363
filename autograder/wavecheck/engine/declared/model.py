"""Compare a run with what the solution gave, and say where they part. No student code runs here."""

from dataclasses import dataclass, replace

import numpy as np

from rawsim.profiler.results import duration, in_words
from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.recorded.key import Behaviour, Bound, Example, Key, Values
from wavecheck.engine.running.execution import RETURNED, ExampleRun
from wavecheck.engine.running.inputs import unwritten

SHOWN = 8
ALIKE = 1e-5  # the relative difference between wrong values that still counts as the same mistake
CHAOS = 8  # a whole number is chaotic if rounding can move it further than this
CHAOTIC_FOR_A_STRAY = 100
NEAR_TOLERANCES, NEAR_SHARE = 128, 2.0**-10  # a near miss is within so many tolerances, plus this share of the value
SMALL_ERROR = (
    "The error is small, but more than another order of the additions would make. "
    "Is a value kept in fewer bits than the task's, or an addend left out?"
)


@dataclass(frozen=True)
class Flaw:
    kind: str
    evidence: Evidence
    hint: str = ""


def flaws(key: Key, example: Example, run: ExampleRun, bounds: tuple[Bound, ...] = ()) -> list[Flaw]:
    """All that is wrong with the run, the likeliest cause first."""
    if example.is_precision_case:
        near_miss = None if run.faults or run.values is None else _near_miss(key, example, run.values)
        return [Flaw("wrong-values", near_miss, SMALL_ERROR)] if near_miss else []
    found = [Flaw(fault.kind or "error", Evidence(fault.message), fault.hint) for fault in run.faults]
    if run.values is None:
        return found or [Flaw("error", Evidence("Your function did not finish."))]
    if wrong := difference(key, example, example.given.arrays | example.results, run.values):
        found.append(Flaw("wrong-values", wrong))
    if example.launched and not run.launched:
        found.append(Flaw("kernel-not-launched", Evidence("Your function launched no kernel. This work is the GPU's.")))
    if example.fetched and not run.fetched:
        told = "Your function returned a device array. Bring the result to the host, with `.get()`."
        found.append(Flaw("not-fetched", Evidence(told)))
    return found + [flaw for bound in bounds if (flaw := _overspent(key, bound, run))]


def _near_miss(key: Key, example: Example, values: Values) -> Evidence | None:
    """Return how `values` differ from the solution's, if they do so only by a small error in their floats."""
    wanted = example.given.arrays | example.results
    wide = replace(example, tolerances={name: NEAR_TOLERANCES * each for name, each in example.tolerances.items()})
    if difference(replace(key, rtol=NEAR_SHARE), wide, wanted, values):
        return None
    return difference(key, example, wanted, values)


def is_right(key: Key, example: Example, values: Values | None) -> bool:
    return values is not None and not difference(key, example, example.given.arrays | example.results, values)


def behaviour(key: Key, number: int, run: ExampleRun) -> Behaviour:
    bounds = [bound for each in key.requirements for at, bounds in each.examples if at == number for bound in bounds]
    example = key.examples[number]
    kinds = {flaw.kind for flaw in flaws(key, example, run)}
    kinds |= {f"{each.figure} {each.limit}" for each in bounds if run.costs and _overspent(key, each, run)}
    wrong = changes(example.given.arrays, run.values) if run.values is not None and "wrong-values" in kinds else None
    return Behaviour(wrong, tuple(sorted(kinds)))


def alike(key: Key, one: tuple[Behaviour, ...], other: tuple[Behaviour, ...]) -> bool:
    key = replace(key, rtol=max(key.rtol, ALIKE))
    for example, first, second in zip(key.examples, one, other, strict=False):
        start = example.given.arrays
        if first.symptoms != second.symptoms or difference(
            key, example, start | (first.values or {}), start | (second.values or {})
        ):
            return False
    return True


def changes(before: Values, after: Values) -> Values:
    return {
        name: array for name, array in after.items() if name not in before or array.tobytes() != before[name].tobytes()
    }


def difference(key: Key, example: Example, wanted: Values, got: Values) -> Evidence | None:
    if wanted.keys() != got.keys():
        return Evidence(f"Your function returned {_outline(got)}, and should return {_outline(wanted)}.")
    for name in (name for name in wanted if name not in key.scratch):
        right, yours = wanted[name], got[name]
        if right.shape != yours.shape or _sort(right) != _sort(yours):
            return Evidence(f"{_called(name)} is {_described(yours)}, and should be {_described(right)}.")
        atol = _atol(key, example, name, right)
        if (wrong := _wrong(right, yours, key.rtol, atol)).any() and not _are_strays(right, yours, wrong, atol):
            return _first_wrong(name, right, yours, wrong, key.rtol, atol)
    return None


def wrong_elements(key: Key, example: Example, name: str, yours: np.ndarray) -> np.ndarray:
    """Return which elements of `yours` differ from the solution's result of that name, which has the same shape."""
    right = example.results[name]
    return _wrong(right, yours, key.rtol, _atol(key, example, name, right))


def _atol(key: Key, example: Example, name: str, right: np.ndarray) -> np.ndarray:
    atol = np.full(right.shape, key.atol if right.dtype.kind in "fc" else 0.0)
    if name in example.tolerances and example.tolerances[name].shape == right.shape:
        atol += example.tolerances[name]
    return atol


def _wrong(right: np.ndarray, yours: np.ndarray, rtol: float, atol: np.ndarray) -> np.ndarray:
    if right.dtype.kind not in "fc":
        if not atol.any():
            return np.asarray(right != yours)
        return np.where(atol > 0, ~(np.abs(yours.astype(np.float64) - right) <= atol), right != yours)
    with np.errstate(all="ignore"):
        close = np.isclose(yours, right, rtol, atol, equal_nan=True)
    return np.asarray(~close | (unwritten(right) != unwritten(yours)))


def _are_strays(right: np.ndarray, yours: np.ndarray, wrong: np.ndarray, atol: np.ndarray) -> bool:
    """Return True if the `wrong` whole numbers are few, and near enough, to be chaotic ones that no trial found."""
    if right.dtype.kind not in "iu" or wrong.sum() > np.count_nonzero(atol > CHAOS) // CHAOTIC_FOR_A_STRAY:
        return False
    return bool(np.allclose(yours[wrong], right[wrong], rtol=0.5, atol=0))


def _first_wrong(
    name: str, right: np.ndarray, yours: np.ndarray, wrong: np.ndarray, rtol: float, atol: np.ndarray
) -> Evidence:
    at = tuple(int(index) for index in np.argwhere(wrong)[0])
    place = _called(name + f"[{', '.join(map(str, at))}]" * bool(at))
    if unwritten(yours)[at]:
        what = f"{place} was never written, and should be {_text(right, at)}."
    elif unwritten(right)[at]:
        what = f"{place} is {_text(yours, at)}, and should not have been written."
    else:
        what = f"{place} is {_text(yours, at)}, and should be {_text(right, at)}"
        if right.dtype.kind == "f" and np.isfinite(right[at]):
            what += f", give or take {atol[at] + rtol * abs(float(right[at])):.2g}."
        elif right.dtype.kind in "iu" and atol[at]:
            what += f", give or take {amount(atol[at])}."
        else:
            what += "."
    if wrong.size == 1:
        return Evidence(what)
    start = max(0, at[-1] - SHOWN // 2)
    near = [(*at[:-1], last) for last in range(start, min(start + SHOWN, right.shape[-1]))]
    rows = (
        ("yours", tuple(Entry(_text(yours, i), "first" if i == at else "wrong" if wrong[i] else "") for i in near)),
        ("right", tuple(Entry(_text(right, i)) for i in near)),
    )
    title = name + f"[{', '.join(map(str, at[:-1]))}, :]" * (len(at) > 1)
    table = Table(title, tuple(str(i[-1]) for i in near), rows)
    return Evidence(f"{what} Wrong values: {wrong.sum():,} of {wrong.size:,}.", (table,))


def _overspent(key: Key, bound: Bound, run: ExampleRun) -> Flaw | None:
    cost = run.costs[bound.figure]
    if cost.amount is None:
        why = f"This machine cannot count `{bound.figure}`, which takes NVIDIA's compiler and a launch."
        return Flaw("not-counted", Evidence(why))
    if cost.amount >= bound.limit if bound.at_least else cost.amount <= bound.limit:
        return None
    figure = f"`{bound.figure}`" + f" (an estimate for the {key.gpu})" * (bound.figure == "seconds")
    told = duration if bound.figure == "seconds" else amount
    spent, limit = told(cost.amount), told(bound.limit)
    if spent == limit:
        spent = f"just {'under' if bound.at_least else 'over'} {limit}"
    what = f"The values are right, but {figure} is {spent}, and must be at "
    what += f"{'least' if bound.at_least else 'most'} {limit}."
    if cost.causes:
        parts = ", ".join(f"{in_words(name)} {duration(seconds)}" for name, seconds in cost.causes[:3])
        what += f" What takes longest: {parts}. `wf.profile` says why, and gives the likeliest cure."
    elif cost.line and bound.figure == "active_lanes":
        what += f" This line leaves most lanes idle:\n\n{cost.line}"
    elif cost.line and not bound.at_least:
        what += f" This line spends most{f', {told(cost.most)}' if cost.most else ''}:\n\n{cost.line}"
    return Flaw(f"budget-{bound.figure}", Evidence(what))


def amount(number: float) -> str:
    return f"{int(number):,}" if float(number).is_integer() else f"{number:,.6g}"


def _text(array: np.ndarray, at: tuple[int, ...]) -> str:
    return (
        "?" if unwritten(np.asarray(array[at])) else repr(str(array[at])) if _sort(array) == "text" else str(array[at])
    )


def _sort(array: np.ndarray) -> str:
    return "numbers" if array.dtype.kind in "biufc" else "text" if array.dtype.kind in "SU" else "other"


def _described(array: np.ndarray) -> str:
    one = {"numbers": "one number", "text": "text", "other": "an object of another kind"}[_sort(array)]
    return f"an array of shape {array.shape}" if array.shape else one


def _called(name: str) -> str:
    return name[0].upper() + name[1:] if name.startswith(RETURNED) else f"`{name}`"


def _outline(values: Values) -> str:
    parts = {name.removeprefix(RETURNED): array for name, array in values.items() if name.startswith(RETURNED)}
    told = [_described(array) + f" at {place}" * bool(place) for place, array in parts.items()]
    return ", ".join(told[:6]) + ", and more" * (len(told) > 6) or "None"
