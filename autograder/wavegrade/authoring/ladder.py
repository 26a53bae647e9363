"""Make a key's ladder: small inputs on which a student's check can show a failure.

A student's key has no solution, so their check cannot shrink an input. Each rung comes from the teacher's inputs
function, at a size below a declared one, and the solution and each accepted answer pass it.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.declared.model import RecordedModel
from wavecheck.engine.recorded import storage
from wavecheck.engine.recorded.key import Example, Rung
from wavecheck.engine.running.inputs import Blank, Input, OnDevice
from wavecheck.engine.trial import Trial
from wavegrade.authoring.exercise import Exercise
from wavegrade.authoring.solver import Draw, Inputs, Solver

# No number of a size is above the cap. Some mistakes show only past half a warp, a warp or a block.
CAPS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 8, 9, 12, 17, 24, 33, 65, 129, 257)
DRAWS_OF_A_CAP = 3
MOST_ELEMENTS = 1200
MOST_CHANGED_RUNS = 60  # to find what one rung's result depends on


def ladder(exercise: Exercise, name: str, accepted: Sequence[Any] = ()) -> tuple[Rung, ...]:
    """Return small inputs for each requirement, smallest first, with the solution's results, to show failures on.

    An input that one of the `accepted` answers fails is left out.
    """
    solver, rungs = exercise.solver, []
    solved: dict[str, tuple[Example, dict[str, Result]] | None] = {}  # requirements often draw the same input
    for claim, inputs, sizes in exercise.sizes_by_claim():
        for text, (draw, given) in _small_inputs(solver, name, inputs, sizes).items():
            if text not in solved:
                example = _solve(solver, draw, given, accepted)
                solved[text] = (example, _needs(solver, example)) if example else None
            if found := solved[text]:
                rungs.append(Rung(claim, *found))
    return tuple(sorted(rungs, key=lambda rung: rung.example.given.elements))


def _small_inputs(solver: Solver, name: str, inputs: Inputs, sizes: Sequence[Any]) -> dict[str, tuple[Draw, Input]]:
    """Draw inputs at sizes below the declared ones, and return each by its stored text."""

    def draw(numbers: Sequence[Any], like: Any, turn: int) -> tuple[Draw, Input] | None:
        """Return the draw and the input for a size with these `numbers`, or None if the inputs function raises."""
        made = Draw(inputs, tuple(numbers) if isinstance(like, tuple) else numbers[0], turn, hidden=False)
        with contextlib.suppress(Exception):  # the inputs function need not allow this size
            return made, solver.input(made, np.random.default_rng([*f"ladder {name} {turn}".encode()]))
        return None

    found = {}
    for turn, (declared, numbers) in enumerate(_smaller_sizes(sizes)):
        if not (drawn := draw(numbers, declared, turn)):
            continue
        # A number that makes no array larger, such as a price or a block's size, stays as the teacher declared it.
        for place, number in enumerate(_as_list(declared)):
            restored = [*numbers[:place], number, *numbers[place + 1 :]]
            other = draw(restored, declared, turn) if number is not numbers[place] else None
            if other and other[1].elements <= drawn[1].elements:
                numbers, drawn = restored, other
        if drawn[1].elements <= MOST_ELEMENTS:
            found[str(storage.plain(drawn[1]))] = drawn
    return found


def _smaller_sizes(sizes: Sequence[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Yield declared sizes, each with its numbers lowered: all to a cap, or one to the cap and the others further."""
    rng = np.random.default_rng(0)
    tops = [max((each for each in _as_list(size) if type(each) is int), default=0) for size in sizes]
    largest = max(tops)
    caps = [cap for cap in CAPS if cap < largest] + [largest]
    for turn, cap in enumerate(np.repeat(caps, DRAWS_OF_A_CAP).tolist()):
        declared = sizes[rng.choice(np.flatnonzero(np.array(tops) >= cap))]
        numbers = _as_list(declared)
        lowered = [place for place, each in enumerate(numbers) if type(each) is int and each > 1]
        if turn % DRAWS_OF_A_CAP and len(lowered) <= 1 and cap > 4:
            continue
        kept = rng.permutation(lowered)[: len(lowered) - turn % DRAWS_OF_A_CAP or 1]
        for place in lowered:
            numbers[place] = min(numbers[place], cap if place in kept else int(rng.integers(1, min(cap, 2) + 1)))
        yield declared, numbers


def _as_list(size: Any) -> list[Any]:
    """Return a size's numbers as a list, whether it is a tuple or one number."""
    return list(size) if isinstance(size, tuple) else [size]


def _solve(solver: Solver, draw: Draw, given: Input, accepted: Sequence[Any]) -> Example | None:
    """Return the key's record of an input, or None if the solution or an accepted answer fails on it."""
    with contextlib.suppress(Exception):
        example, _ = solver.solve(draw, given, profiled=False)
        check = check_of(replace(solver.key, examples=(example,)))
        if not any(Trial(check.runner, check.model, each).fails(example, ()) for each in accepted):
            return example
    return None


def _needs(solver: Solver, example: Example) -> dict[str, Result]:
    """Find input elements that each element of the result depends on, by changing halves of each array in turn.

    The last come first, since work that stops short is the common mistake, and there may not be runs enough for all.
    """
    given, model = example.given, RecordedModel(solver.key, example)
    rows: dict[str, dict[str, list[tuple[int, int]]]] = {}
    names = [
        name
        for name, array in given.arrays.items()
        if array.dtype.kind in "iuf" and not isinstance(given.arguments[name], Blank) and name not in solver.key.scratch
    ]
    for name in names:
        pending = [range(given.arrays[name].size)]
        for _ in range(MOST_CHANGED_RUNS // len(names)):
            if not pending:
                break
            span = pending.pop()
            changed = _with_changed_elements(given, name, span)
            values = solver.results(changed, example.effort)
            moved = {} if values is None else model.wrong_values(values, {})
            for result, mask in moved.items():
                if values and result == name and mask.shape:
                    # A changed element that the solution leaves alone is no result.
                    mask &= (values[name] != changed.arrays[name]) | (changed.arrays[name] == given.arrays[name])
                if len(span) == 1:
                    found = [(int(element), span[0]) for element in np.flatnonzero(mask)]
                    rows.setdefault(result, {}).setdefault(name, []).extend(found)
            has_effect = values is None or any(moved[each].any() for each in moved if each in example.results)
            if len(span) > 1 and has_effect:
                pending += [span[: len(span) // 2], span[len(span) // 2 :]]
    return {
        result: {name: np.array(found, np.int32).reshape(-1, 2) for name, found in by_name.items()}
        for result, by_name in rows.items()
        if result in example.results
    }


def _with_changed_elements(given: Input, name: str, span: range) -> Input:
    """Return the input with some elements of one array moved by 1. A positive one falls, so an index stays valid."""
    array = given.arrays[name].copy()
    part = array.reshape(-1)[span.start : span.stop]
    part[:] = np.where(part > 0, part - 1, part + 1)
    value = OnDevice(array) if isinstance(given.arguments[name], OnDevice) else array
    return replace(given, arguments=given.arguments | {name: value})
