"""The declaration of an exercise, and the answer key that its solution gives."""

import contextlib
import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rawsim.device import gpus
from wavecheck.engine.recorded import storage
from wavecheck.engine.recorded.comparing import amount, changes, flaws
from wavecheck.engine.recorded.costs import MORE_IS_BETTER
from wavecheck.engine.recorded.inputs import Blank, Input
from wavecheck.engine.recorded.judging import judge
from wavecheck.engine.recorded.key import Bound, Example, Key, Requirement, Values
from wavecheck.engine.recorded.provenance import is_token, needs_kernels
from wavecheck.engine.recorded.running import ExampleRun, run
from wavecheck.engine.report import show
from wavecheck.engine.running.runner import HEADROOM
from wavecheck.engine.running.values import is_named_kernel
from wavegrade.authoring.budget_limits import Limit, checked_limit, checked_number
from wavegrade.authoring.inputs import Call, Launch
from wavegrade.authoring.tolerance import derive_tolerances
from wavegrade.authoring.whole_numbers import whole_number_tolerances
from wavegrade.errors import Refusal

Inputs = Callable[..., Launch | Call]
LEAST_EFFORT, MOST_EFFORT = 1000, 10**8
MOST_MB = 8
MOST_NEARBY = 24
REDRAWS = 4
RTOL, ATOL = 1e-5, 1e-6  # each stands in when only the other is given


@dataclass(frozen=True)
class _Declared:
    """A requirement as the teacher wrote it."""

    claim: str
    sizes: list[Any]
    hidden: list[Any]
    points: float
    hint: str
    inputs: Inputs
    limits: dict[str, Limit]


@dataclass(frozen=True)
class Edit:
    """A known mistake: `new` in place of `old` in the solution, and the hint for it."""

    hint: str
    old: str
    new: str


class Exercise:
    """A solution, and what an answer must do to earn its points.

    `solution` is a kernel or a function, and `inputs(rng, size)` returns a `Launch` or a `Call` of it. Floats may
    differ from the solution's by as much as another order of the work can round them. With `rtol` or `atol`, they may
    differ by `atol + rtol * abs(right)` instead. The arguments in `scratch` are not compared.
    """

    def __init__(
        self,
        solution: Any,
        inputs: Inputs,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        scratch: Iterable[str] = (),
        gpu: str = "T4",
    ) -> None:
        if not callable(solution):
            raise Refusal(f"An Exercise takes a kernel or a function first, and was given a {type(solution).__name__}.")
        self.solution, self._inputs = solution, inputs
        self.edits, self._declared = list[Edit](), list[_Declared]()
        self.is_closed = False
        """Set once its key has been made, after which an addition would be lost."""
        name = solution.name if is_named_kernel(solution) else getattr(solution, "__name__", "answer")
        unjudged = (scratch,) if isinstance(scratch, str) else tuple(scratch)
        self._key = Key(name, 0.0, 0.0, unjudged, gpus.named(gpu).name, (), ())
        self._derives_tolerance = rtol is None and atol is None
        if not self._derives_tolerance:
            rtol, atol = RTOL if rtol is None else rtol, ATOL if atol is None else atol
            self._key = replace(self._key, rtol=checked_number("rtol", rtol), atol=checked_number("atol", atol))

    def require(
        self,
        claim: str,
        sizes: Iterable[Any],
        *,
        points: float = 1,
        hint: str = "",
        hidden: Iterable[Any] = (),
        inputs: Inputs | None = None,
    ) -> None:
        """Require the solution's results, with no fault, at each size. Only grading uses the `hidden` sizes."""
        self._declare(claim, sizes, hidden, points, hint, inputs, {})

    def budget(
        self,
        claim: str,
        sizes: Iterable[Any],
        *,
        points: float = 1,
        hint: str = "",
        hidden: Iterable[Any] = (),
        inputs: Inputs | None = None,
        **limits: float | Limit,
    ) -> None:
        """Require right results within limits on costs, such as `sectors=times(1.5)` or `launches=2`."""
        if not limits:
            raise Refusal(f"The budget {claim!r} bounds nothing. Add a limit, such as sectors=times(1.5).")
        bounded = {figure: checked_limit(figure, value) for figure, value in limits.items()}
        self._declare(claim, sizes, hidden, points, hint, inputs, bounded)

    def rank(self, figure: str) -> None:
        """Have the class report rank the right answers by how little of `figure` they take on the last budget."""
        self._require_open()
        if not any(each.limits for each in self._declared):
            raise Refusal("Answers are ranked on the inputs of the last budget, so declare a budget first.")
        if figure in MORE_IS_BETTER:
            raise Refusal(f"The least comes first in a ranking, and more {figure} is better. Rank by another figure.")
        checked_limit(figure, 0)
        self._key = replace(self._key, ranked_by=figure)

    def mistake(self, hint: str, old: str, new: str) -> None:
        """Show `hint` for an answer that behaves as the solution does with `new` in place of `old`."""
        self._require_open()
        if not all(isinstance(each, str) for each in (hint, old, new)) or not hint.strip() or not old.strip():
            raise Refusal("A mistake is three strings: the hint, a piece of the solution, and what replaces it.")
        self.edits.append(Edit(hint, old, new))

    def check(self) -> None:
        """Show the report that the solution gets. `wavegrade check` also tries the starter, mistakes and mutants."""
        show(judge(self.key(self._key.name, None), self.solution), or_print=True)

    def _require_open(self) -> None:
        if self.is_closed:
            raise Refusal("This adds to an exercise from further up. Move it below that Exercise(...).")

    def _declare(
        self, claim: str, sizes: Any, hidden: Any, points: float, hint: str, inputs: Any, limits: dict[str, Limit]
    ) -> None:
        """Validate a requirement or a budget, and add it."""
        self._require_open()
        if not isinstance(claim, str) or not claim.strip() or not isinstance(hint, str):
            raise Refusal('A requirement starts with its claim, such as "adds each pair". That and its hint are text.')
        if any(claim == each.claim for each in self._declared):
            raise Refusal(f"Two requirements claim {claim!r}. Reword one, or run the cell with Exercise(...) again.")
        if not all(isinstance(each, list | tuple | range | np.ndarray) for each in (sizes, hidden)) or not len(sizes):
            raise Refusal(f"The sizes of {claim!r} must be a list with at least one, such as [5, 100].")
        if not callable(inputs := inputs or self._inputs):
            raise Refusal("The inputs must be a function, such as inputs(rng, n), that returns a Launch or a Call.")
        worth = checked_number(f"The points of {claim!r}", points)
        self._declared.append(_Declared(claim, list(sizes), list(hidden), worth, hint, inputs, limits))

    def key(self, name: str, seed: str | None) -> Key:
        """Run the solution on the visible inputs, and with a `seed` on the hidden ones too."""
        if not self._declared:
            raise Refusal('The exercise has no requirement. Add one, such as exercise.require("adds", [5, 100]).')
        drawn = [self._draw(each, name, None) for each in self._declared]
        more = [self._draw(each, name, seed) if seed else {} for each in self._declared]
        given = {label: each for group in drawn + more for label, each in group.items()}
        if sum(array.nbytes for each in given.values() for array in each.arrays.values()) > MOST_MB << 20:
            raise Refusal(
                f"The inputs hold more than {MOST_MB} MB of arrays. Faults and costs show at small sizes too."
            )
        if unknown := set(self._key.scratch).difference(*(each.arrays for each in given.values())):
            raise Refusal(f"scratch names {min(unknown)!r}, but no input has an array of that name.")
        groups = [
            (declared, [*first, *second]) for declared, first, second in zip(self._declared, drawn, more, strict=True)
        ]
        profiled = {label for declared, labels in groups if declared.limits for label in labels}
        solved = {label: self._solve(label, each, label in profiled) for label, each in given.items()}
        requirements = tuple(
            Requirement(
                each.claim,
                each.points,
                each.hint,
                tuple((list(given).index(label), _bounds(each, label, solved[label][1])) for label in labels),
            )
            for each, labels in groups
        )
        examples = tuple(example for example, _ in solved.values())
        return replace(self._key, name=name, examples=examples, requirements=requirements)

    def nearby(self, name: str) -> Iterator[tuple[Any, Key]]:
        """Yield sizes at the edges of the declared ones, each with its own key, if the solution works at them."""
        return self.at_other_sizes(name, _edge_sizes, None)

    def at_other_sizes(
        self, name: str, others: Callable[[Any], list[Any]], seed: str | None
    ) -> Iterator[tuple[Any, Key]]:
        """Yield each size that `others` gives for a declared one, with its own key, if the solution works at it."""
        sizes = {(new, each.inputs): each for each in self._declared for size in each.sizes for new in others(size)}
        for (size, _), declared in list(sizes.items())[:MOST_NEARBY]:
            other = copy.copy(self)
            other._declared = [replace(declared, sizes=[size], hidden=[], limits={})]
            with contextlib.suppress(Exception):  # Neither the solution nor its inputs need allow this size.
                yield size, other.key(name, seed)

    def _draw(self, declared: _Declared, name: str, seed: str | None) -> dict["_Label", Input]:
        """Draw a requirement's inputs, smallest first. Requirements that name the same size share its input."""
        drawn, times_seen = {}, Counter[str]()
        for size in declared.sizes + (declared.hidden if seed else []):
            times_seen[repr(size)] += 1
            label = _Label(declared.inputs, repr(size), times_seen[repr(size)], bool(seed), size)
            rng = np.random.default_rng([*f"{seed} {name} {label.size} {label.turn}".encode(), bool(seed)])
            drawn[label] = self._input(label, rng)
        return dict(sorted(drawn.items(), key=lambda item: item[1].size))

    def _input(self, label: "_Label", rng: np.random.Generator) -> Input:
        """Call the teacher's inputs function, and return its result as plain data."""
        size = label.declared_size
        made = label.inputs(rng, *(size if isinstance(size, tuple) else (size,)))
        if not isinstance(made, Launch | Call):
            raise Refusal(f"The inputs function must return a Launch or a Call, and returned a {type(made).__name__}.")
        return made.input_of(self.solution)

    def _tolerances(self, label: "_Label", given: Input, values: Values, effort: int) -> Values:
        """Return the error allowed in each element of the solution's `values`."""

        def solve(other: Input) -> Values | None:
            done = run(self.solution, other, HEADROOM * effort, None)
            return None if done.faults else done.values

        def others() -> Iterator[Input]:
            with contextlib.suppress(Exception):  # The inputs function may have only the declared inputs to give.
                yield from (self._input(label, np.random.default_rng(turn)) for turn in range(REDRAWS))

        compared = {name: array for name, array in values.items() if name not in self._key.scratch}
        tolerances = derive_tolerances(given, compared, effort, solve, others())
        for name, allowed in whole_number_tolerances(given, compared, solve).items():
            tolerances[name] = np.maximum(allowed, tolerances.get(name, 0))
        return tolerances

    def _solve(self, label: "_Label", given: Input, profiled: bool) -> tuple[Example, ExampleRun]:
        """Run the solution on `given`, and return the key's record of that, and the run. Raise if it fails."""
        effort, gpu = max(LEAST_EFFORT, given.size), self._key.gpu if profiled else None
        done = run(self.solution, given, effort, gpu)
        while effort < MOST_EFFORT and any(fault.kind == "timeout" for fault in done.faults):
            effort *= 10
            done = run(self.solution, given, effort, gpu)
        if done.faults or done.values is None:
            message = done.faults[0].message
            has_blanks = any(isinstance(each, Blank) for each in given.arguments.values())
            if done.faults[0].kind == "uninitialized" and has_blanks:
                message += "\n\nblank() gives what cp.empty does. For an array that starts at 0, pass np.zeros."
            raise Refusal(f"The solution fails {label}: {given}.\n\n{message}")
        results = {
            name: each for name, each in changes(given.arrays, done.values).items() if name not in self._key.scratch
        }
        example = Example(given, results, effort, done.fetched, done.launched, profiled, label.hidden)
        try:
            storage.plain(example)
        except TypeError as error:
            raise Refusal(f"The input or the result {label} cannot be used. {error}") from None
        if self._derives_tolerance:
            example = replace(example, tolerances=self._tolerances(label, given, done.values, effort))
        if again := flaws(self._key, example, run(self.solution, given, effort, gpu)):
            raise Refusal(f"The solution gives another result the second time, {label}. {again[0].evidence.what}")
        if done.launched and not given.grid:
            example = replace(example, needs_kernels=needs_kernels(self._key, example, self.solution))
            # A solution may read its inputs many times over, and an answer need not.
            largest = max((array.nbytes for array in given.arrays.values()), default=0)
            measured = replace(example, kernel_bytes=min(done.kernel_bytes, largest))
            if example.needs_kernels and not is_token(self._key, measured, self.solution, done):
                example = measured
        return example, done


@dataclass(frozen=True)
class _Label:
    """What identifies one drawn input. `turn` counts the times that a requirement names its size."""

    inputs: Inputs
    size: str
    turn: int
    hidden: bool
    declared_size: Any = field(compare=False)

    def __str__(self) -> str:
        return f"at size {self.size}, on a hidden input" if self.hidden else f"at size {self.size}"


def _edge_sizes(size: Any) -> list[Any]:
    """Return 1, one past each usual block, `size` ± 1, and a whole block. Of a tuple, one number changes at a time."""
    if isinstance(size, tuple) and all(type(each) in (int, float, str) for each in size):
        return [(*size[:at], near, *size[at + 1 :]) for at, each in enumerate(size) for near in _edge_sizes(each)]
    if type(size) is not int or size < 1:
        return []
    blocks = [block for block in (32, 64, 128, 256, 512, 1024) if block < size]
    return [1, *(block + 1 for block in blocks), max(1, size - 1), size + 1, *blocks[-1:]]


def _bounds(declared: _Declared, label: _Label, solved: ExampleRun) -> tuple[Bound, ...]:
    """Return a budget's limits as numbers, for one input. Raise if the solution misses one."""
    bounds = []
    for figure, limit in declared.limits.items():
        if (spent := solved.costs[figure].amount) is None:
            raise Refusal(f"The solution's {figure} cannot be counted here: that takes NVIDIA's compiler and a launch.")
        bounds.append(bound := limit.bound(figure, spent))
        if spent < bound.limit if bound.at_least else spent > bound.limit:
            raise Refusal(
                f"The solution misses the budget {declared.claim!r} {label}: its {figure} is {amount(spent)}, and the "
                f"limit is {amount(bound.limit)}."
            )
    return tuple(bounds)
