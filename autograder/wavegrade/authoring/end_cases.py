"""Draw the extra cases on which an array's first and last elements decide the result.

The last of 65 random numbers is seldom their maximum, so an answer that skips it would pass. The same goes for a search
or a count. Which value counts as skipped depends on the task, so a low, a middle and a high one must each change the
result, in some case, when put in the element's place.

Those changed inputs only test the solution. Each added case is the teacher's own inputs function at a declared size.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import rawsim
from wavecheck.engine.arrays import unwritten
from wavecheck.engine.declared.model import changes, is_right
from wavecheck.engine.recorded.key import Example
from wavecheck.engine.running.inputs import Input, OnDevice
from wavegrade.authoring.solver import Draw, Solver
from wavegrade.errors import Refusal

LOW, MIDDLE, HIGH = "low", "middle", "high"
FIRST_DRAWS, MOST_DRAWS, MOST_DRAWN_ELEMENTS = 12, 256, 200_000  # for one requirement
MOST_TRIES, MOST_TRIED_EFFORT = 16, 200_000  # of those draws, for one probe
SOLVE_RUNS = 40  # about what deriving a case's tolerances takes

Cases = dict[Draw, Example]


@dataclass(frozen=True)
class Probe:
    """A change of the first (0) or last (-1) element of the array `name` to a value at that `level` of the array's."""

    name: str
    index: int
    level: str

    @property
    def element(self) -> str:
        """The element, in words."""
        return f"the {'last' if self.index else 'first'} element of `{self.name}`"


def end_cases(solver: Solver, cases: Cases, seed: str) -> tuple[list[Example], dict[str, bool]]:
    """Return the cases to add to a requirement's `cases`, and for each end that the solution reads, whether it now
    decides a result.

    The visible ones do not depend on `seed`. Hidden ones are added only for what the visible cases had lacked.
    """
    visible = _long_enough({draw: each for draw, each in cases.items() if not draw.hidden})
    hidden = _long_enough({draw: each for draw, each in cases.items() if draw.hidden})
    names = dict.fromkeys(name for each in visible.values() for name in each.given.array_names)
    probes = [Probe(*each) for each in itertools.product(names, (-1, 0), (LOW, MIDDLE, HIGH))]
    probes = [
        probe for probe in probes if any(_data(solver, each.given, probe) is not None for each in visible.values())
    ]
    lacking = _lacking(solver, probes, visible)
    added, unmet = _search(solver, lacking, visible, "")
    if hidden:
        added += _search(solver, _lacking(solver, lacking, hidden), hidden, seed)[0]
    decides = {each.element: True for each in probes if each not in unmet}
    for probe in unmet:
        if probe.element in decides or any(_is_read(solver, each, probe) for each in visible.values()):
            decides[probe.element] = False
    return added, decides


def _long_enough(cases: Cases) -> Cases:
    """Return the cases whose size has no 1, if any. A lone element is both first and last, and shows neither."""
    longer = {}
    for draw, example in cases.items():
        numbers = draw.size if isinstance(draw.size, tuple) else (draw.size,)
        if not any(isinstance(each, int | np.integer) and each == 1 for each in numbers):
            longer[draw] = example
    return longer or cases


def _data(solver: Solver, given: Input, probe: Probe) -> np.ndarray | None:
    """Return the probe's array, flattened, or None unless it holds real numbers that are not all equal."""
    argument = given.arguments.get(probe.name)
    array = argument.array if isinstance(argument, OnDevice) else argument
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf" or probe.name in solver.key.scratch:
        return None
    return array.ravel() if array.size and array.min() < array.max() and not unwritten(array).any() else None


def _lacking(solver: Solver, probes: Sequence[Probe], cases: Cases) -> list[Probe]:
    """Return the probes that change the result of none of the cases."""
    return [probe for probe in probes if not any(_shows(solver, each, probe) for each in cases.values())]


def _search(solver: Solver, probes: Sequence[Probe], cases: Cases, seed: str) -> tuple[list[Example], list[Probe]]:
    """Return new cases at the smallest sizes whose results the probes change, and the probes that changed none."""
    if not probes:
        return [], []
    redraws = _redraws(solver, cases, seed)
    first = list(itertools.islice(redraws, FIRST_DRAWS))
    rest: list[tuple[Draw, Input]] = []  # drawn only if the first few will not do
    added: list[Example] = []
    unmet: list[Probe] = []
    for probe in probes:
        if any(_shows(solver, each, probe) for each in added):
            continue
        candidates = _likeliest(solver, first, probe)
        found = _first_showing(solver, candidates, cases, probe)
        if not found and not any(each.element == probe.element for each in unmet):
            rest += redraws
            candidates = _likeliest(solver, rest, probe) or candidates
            found = _first_showing(solver, candidates, cases, probe)
        if found:
            added.append(found)
        elif candidates:  # with none, the element always has that value already, as padding does
            unmet.append(probe)
    return added, unmet


def _redraws(solver: Solver, cases: Cases, seed: str) -> Iterator[tuple[Draw, Input]]:
    """Yield further inputs at the two smallest sizes of `cases`, by turns."""
    draws = list(cases)[:2]
    rng = np.random.default_rng([*f"ends {seed}".encode()])
    count = min(MOST_DRAWS, MOST_DRAWN_ELEMENTS // max(1, cases[draws[-1]].given.elements))
    for draw in itertools.islice(itertools.cycle(draws), max(1, count)):
        for given in solver.redraws(draw, [int(rng.integers(2**63))]):
            yield draw, given


def _likeliest(solver: Solver, drawn: Sequence[tuple[Draw, Input]], probe: Probe) -> list[tuple[Draw, Input]]:
    """Return a few inputs to try: those whose element the probe moves furthest, by turns with any others."""
    distances = {}
    for number, (_, given) in enumerate(drawn):
        if values := _replacements(solver, given, probe):
            array = given.arrays[probe.name].ravel()
            low, high = sorted([array[probe.index], values[0]])
            distances[number] = np.mean((low <= array) & (array <= high))
    furthest = sorted(distances, key=lambda number: -distances[number])
    numbers = dict.fromkeys(itertools.chain(*zip(furthest, distances, strict=True)))
    return [drawn[number] for number in list(numbers)[:MOST_TRIES]]


def _first_showing(
    solver: Solver, candidates: Sequence[tuple[Draw, Input]], cases: Cases, probe: Probe
) -> Example | None:
    """Return the key's record of the first candidate whose result the probe changes, or None."""
    effort = 0
    for draw, given in candidates:
        like = cases[draw]
        if effort > MOST_TRIED_EFFORT:
            break
        effort += like.effort
        if solver.is_same(given, like.given) or (values := solver.results(given, like.effort)) is None:
            continue
        # Deriving tolerances takes many runs, so first see whether anything changes at all.
        rough = replace(like, given=given, results=changes(given.arrays, values), tolerances={})
        if _shows(solver, rough, probe):
            with contextlib.suppress(Refusal):
                example, _ = solver.solve(draw, given, profiled=False)
                if _shows(solver, example, probe):
                    return example
            effort += SOLVE_RUNS * like.effort
    return None


def _replacements(solver: Solver, given: Input, probe: Probe) -> list[Any]:
    """Return the values that the probe puts in its element's place: none if it and others are at that level."""
    if (array := _data(solver, given, probe)) is None:
        return []
    others = np.sort(np.delete(array, probe.index))
    value = {LOW: array.min(), MIDDLE: others[others.size // 2], HIGH: array.max()}[probe.level]
    if value == array[probe.index] and value in others:
        return []
    if probe.level == MIDDLE or array.dtype.kind == "b":
        return [value]
    # A second copy of the maximum changes no maximum, so go beyond it too.
    if array.dtype.kind == "f":
        most = float(np.finfo(array.dtype).max)
        least, step = -most, max(1, abs(value.item()))
    else:
        least, most, step = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max, 1
    beyond = value.item() + (step if probe.level == HIGH else -step)
    return [value, beyond] if least <= beyond <= most else [value]


def _shows(solver: Solver, example: Example, probe: Probe) -> bool:
    """Return True if the probe changes the example's result."""
    return any(_differs(solver, example, probe, value) for value in _replacements(solver, example.given, probe))


def _is_read(solver: Solver, example: Example, probe: Probe) -> bool:
    """Return True if the solution faults, or has another result, when the probe's element is left unwritten."""
    array = _data(solver, example.given, probe)
    return array is not None and _differs(solver, example, probe, rawsim.poison(array.dtype))


def _differs(solver: Solver, example: Example, probe: Probe, value: Any) -> bool:
    """Return True if the solution fails `example` when it is run with `value` in the probe's element."""
    given = example.given
    array = given.arrays[probe.name].copy()
    array.flat[probe.index] = value
    argument = OnDevice(array) if isinstance(given.arguments[probe.name], OnDevice) else array
    with np.errstate(all="ignore"):
        values = solver.results(replace(given, arguments=given.arguments | {probe.name: argument}), example.effort)
    if values is not None and probe.name not in example.results:
        values = values | {probe.name: given.arrays[probe.name]}
    return not is_right(solver.key, example, values)
