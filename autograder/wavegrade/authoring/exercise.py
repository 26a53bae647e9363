"""The declaration of an exercise, and the answer key that its solution gives."""

import contextlib
import copy
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rawsim.device import gpus
from wavecheck.engine.budgets import Bound, amount
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.judging import judge
from wavecheck.engine.recorded.key import Key, RequirementRecord
from wavecheck.engine.report import show
from wavecheck.engine.running.costs import MORE_IS_BETTER
from wavecheck.engine.running.execution import Run
from wavecheck.engine.running.inputs import Input
from wavecheck.engine.running.values import is_named_kernel
from wavegrade.authoring.budget_limits import Limit, checked_limit, checked_number
from wavegrade.authoring.end_cases import end_cases
from wavegrade.authoring.precision_cases import precision_cases
from wavegrade.authoring.solver import Draw, Inputs, Solver
from wavegrade.errors import Refusal

MOST_MB = 8
MOST_NEARBY = 24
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


@dataclass(frozen=True)
class OtherAnswer:
    """An answer that must earn full points, or else lose the claim `loses`. Reports call it `label`."""

    label: str
    code: Any
    loses: str = ""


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
        """Declare an exercise from the teacher's `solution`, and the function `inputs` that makes an input of a size.

        `rtol` and `atol` set the tolerance, `scratch` names arrays that are not compared, and costs are estimated for
        `gpu`.
        """
        if not callable(solution):
            raise Refusal(f"An Exercise takes a kernel or a function first, and was given a {type(solution).__name__}.")
        self.solution = solution
        self.edits: list[Edit] = []
        self.other_answers: list[OtherAnswer] = []
        self.is_closed = False
        """Set once its key has been made, after which an addition would be lost."""
        self.untested_ends: list[str] = []
        """The arrays' ends that the solution reads, and that decide no visible result of the last key made."""
        self._inputs = inputs
        self._declared: list[_Declared] = []
        self._ranked_by = ""
        name = solution.name if is_named_kernel(solution) else getattr(solution, "__name__", "answer")
        unjudged = (scratch,) if isinstance(scratch, str) else tuple(scratch)
        settings = Key(name, 0.0, 0.0, unjudged, gpus.named(gpu).name, (), ())
        derives_tolerance = rtol is None and atol is None
        if not derives_tolerance:
            settings = replace(
                settings,
                rtol=checked_number("rtol", RTOL if rtol is None else rtol),
                atol=checked_number("atol", ATOL if atol is None else atol),
            )
        self.solver = Solver(solution, settings, derives_tolerance)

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
        self._ranked_by = figure

    def mistake(self, hint: str, old: str, new: str) -> None:
        """Show `hint` for an answer that behaves as the solution does with `new` in place of `old`."""
        self._require_open()
        if not all(isinstance(each, str) for each in (hint, old, new)) or not hint.strip() or not old.strip():
            raise Refusal("A mistake is three strings: the hint, a piece of the solution, and what replaces it.")
        self.edits.append(Edit(hint, old, new))

    def accept(self, code: Any) -> None:
        """Declare another right answer, which must earn full points.

        `code` is the text to put between the solution markers, or a list of texts if there are several pairs. It may
        also be the answer's whole cell, a kernel's whole CUDA source, or a kernel or function.
        """
        self._add_other_answer("Accepted", code, "")

    def reject(self, code: Any, loses: str) -> None:
        """Declare a slow or wrong answer, which must lose the claim `loses`. `code` is as for `accept`."""
        if not isinstance(loses, str) or not loses:
            raise Refusal('Say which claim a rejected answer loses, as in loses="reads side by side".')
        self._add_other_answer("Rejected", code, loses)

    def _add_other_answer(self, kind: str, code: Any, loses: str) -> None:
        """Validate an accepted or a rejected answer, and add it."""
        self._require_open()
        texts = code if isinstance(code, list | tuple) else [code]
        if not callable(code) and not all(isinstance(each, str) for each in texts):
            raise Refusal(f"Give another answer as the text between the solution markers, not as {code!r}.")
        number = 1 + sum(bool(each.loses) == bool(loses) for each in self.other_answers)
        self.other_answers.append(OtherAnswer(f"{kind} answer {number}", code, loses))

    def check(self) -> None:
        """Show the report that the solution gets. `wavegrade check` tries all else that is declared, and mutants."""
        if "NBGRADER_EXECUTION" in os.environ:  # nobody would see it
            return
        show(judge(check_of(self.key(self.solver.key.name, None)), self.solution), or_print=True)

    def _require_open(self) -> None:
        """Raise Refusal if the exercise's declaration is over, so that nothing more can be added to it."""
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

    def key(self, name: str, seed: str | None, *, with_added_cases: bool = True) -> Key:
        """Run the solution on the visible inputs, and with a `seed` on the hidden ones too, and return the key."""
        if not self._declared:
            raise Refusal('The exercise has no requirement. Add one, such as exercise.require("adds", [5, 100]).')
        inputs: dict[Draw, Input] = {}
        draws: dict[str, list[Draw]] = {each.claim: [] for each in self._declared}
        for each_seed in (None, seed) if seed else (None,):
            for declared in self._declared:
                drawn = self._draw(declared, name, each_seed)
                inputs |= drawn
                draws[declared.claim] += drawn
        self._require_usable(inputs.values())
        profiled = {draw for each in self._declared if each.limits for draw in draws[each.claim]}
        solved = {draw: self.solver.solve(draw, given, draw in profiled) for draw, given in inputs.items()}
        cases = {
            each.claim: [(solved[draw][0], _bounds(each, draw, solved[draw][1])) for draw in draws[each.claim]]
            for each in self._declared
        }
        examples = [example for example, _ in solved.values()]
        if with_added_cases and self.solver.derives_tolerance:
            claims = {draw: each.claim for each in self._declared if not each.limits for draw in draws[each.claim]}
            visible = {draw: solved[draw][0] for draw in claims if not draw.hidden}
            for draw, example in precision_cases(self.solver, visible):
                examples.append(example)
                cases[claims[draw]].append((example, ()))
        ends: list[dict[str, bool]] = []
        for each in self._declared:
            if with_added_cases and not each.limits:
                own = {draw: solved[draw][0] for draw in draws[each.claim]}
                added, decides = end_cases(self.solver, own, f"{seed} {name}")
                ends.append(decides)
                examples += added
                cases[each.claim] += [(example, ()) for example in added]
        self.untested_ends = sorted({end for each in ends for end in each if not any(one.get(end) for one in ends)})
        examples.sort(key=lambda example: example.hidden)
        requirements = []
        for each in self._declared:
            numbered = [(examples.index(example), bounds) for example, bounds in cases[each.claim]]
            numbered.sort(key=lambda case: examples[case[0]].hidden)
            requirements.append(RequirementRecord(each.claim, each.points, each.hint, tuple(numbered)))
        return replace(
            self.solver.key,
            name=name,
            examples=tuple(examples),
            requirements=tuple(requirements),
            ranked_by=self._ranked_by,
        )

    def nearby(self, name: str) -> Iterator[tuple[Any, Key]]:
        """Yield (size, key) for input sizes near the declared ones, such as one more or less, at which the solution
        works.
        """
        sizes: dict[tuple[Any, Inputs], _Declared] = {}
        for declared in self._declared:
            sizes |= {(near, declared.inputs): declared for size in declared.sizes for near in _edge_sizes(size)}
        for (size, _), declared in list(sizes.items())[:MOST_NEARBY]:
            other = copy.copy(self)
            other._declared = [replace(declared, sizes=[size], hidden=[], limits={})]
            with contextlib.suppress(Exception):  # Neither the solution nor its inputs need allow this size.
                yield size, other.key(name, None, with_added_cases=False)

    def sizes_by_claim(self) -> Iterator[tuple[str, Inputs, list[Any]]]:
        """Yield each requirement's claim, its inputs function and its visible sizes."""
        return ((each.claim, each.inputs, each.sizes) for each in self._declared)

    def _draw(self, declared: _Declared, name: str, seed: str | None) -> dict[Draw, Input]:
        """Draw a requirement's inputs, smallest first. Requirements that name the same size share its input."""
        drawn = {}
        times_seen = Counter[str]()
        for size in declared.sizes + (declared.hidden if seed else []):
            times_seen[repr(size)] += 1
            draw = Draw(declared.inputs, size, times_seen[repr(size)], hidden=bool(seed))
            rng = np.random.default_rng([*f"{seed} {name} {draw.size_text} {draw.turn}".encode(), bool(seed)])
            drawn[draw] = self.solver.input(draw, rng)
        return dict(sorted(drawn.items(), key=lambda item: item[1].size))

    def _require_usable(self, inputs: Collection[Input]) -> None:
        """Raise if the inputs are too large for a key, or lack an array that `scratch` names."""
        if sum(array.nbytes for each in inputs for array in each.arrays.values()) > MOST_MB << 20:
            raise Refusal(
                f"The inputs hold more than {MOST_MB} MB of arrays. Faults and costs show at small sizes too."
            )
        if unknown := set(self.solver.key.scratch).difference(*(each.arrays for each in inputs)):
            raise Refusal(f"scratch names {min(unknown)!r}, but no input has an array of that name.")


def _edge_sizes(size: Any) -> list[Any]:
    """Return 1, one past each usual block, `size` ± 1, and a whole block. Of a tuple, one number changes at a time."""
    if isinstance(size, tuple) and all(type(each) in (int, float, str) for each in size):
        return [(*size[:at], near, *size[at + 1 :]) for at, each in enumerate(size) for near in _edge_sizes(each)]
    if type(size) is not int or size < 1:
        return []
    blocks = [block for block in (32, 64, 128, 256, 512, 1024) if block < size]
    return [1, *(block + 1 for block in blocks), max(1, size - 1), size + 1, *blocks[-1:]]


def _bounds(declared: _Declared, draw: Draw, solved: Run) -> tuple[Bound, ...]:
    """Return a budget's limits as numbers, for one input. Raise if the solution misses one."""
    bounds = []
    for figure, limit in declared.limits.items():
        if (spent := solved.costs[figure].amount) is None:
            raise Refusal(f"The solution's {figure} cannot be counted here: that takes NVIDIA's compiler and a launch.")
        bounds.append(bound := limit.bound(figure, spent))
        if spent < bound.limit if bound.at_least else spent > bound.limit:
            raise Refusal(
                f"The solution misses the budget {declared.claim!r} {draw}: its {figure} is {amount(spent)}, and the "
                f"limit is {amount(bound.limit)}."
            )
    return tuple(bounds)
