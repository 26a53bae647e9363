"""Draw an exercise's inputs, run its solution on them, and record the results with their tolerances."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.declared.model import changes
from wavecheck.engine.declared.provenance import host_does_the_work, needs_kernels
from wavecheck.engine.explaining import describe
from wavecheck.engine.recorded import storage
from wavecheck.engine.recorded.key import Example, Key
from wavecheck.engine.running.execution import Run, run
from wavecheck.engine.running.inputs import Blank, Input
from wavecheck.engine.running.runner import HEADROOM
from wavecheck.engine.trial import Trial
from wavegrade.authoring.inputs import Call, Launch
from wavegrade.authoring.tolerance import derive_tolerances
from wavegrade.authoring.whole_numbers import whole_number_tolerances
from wavegrade.errors import Refusal

Inputs = Callable[..., Launch | Call]
LEAST_EFFORT, MOST_EFFORT = 1000, 10**8
REDRAWS = 4


@dataclass(frozen=True)
class Draw:
    """One call of a teacher's inputs function. `turn` counts the times that a requirement names this size."""

    inputs: Inputs
    size: Any = field(compare=False)  # it may be an array, so draws are compared by `size_text`
    turn: int
    hidden: bool
    size_text: str = field(init=False)

    def __post_init__(self) -> None:
        """Store the size's `repr` in `size_text`."""
        object.__setattr__(self, "size_text", repr(self.size))

    def __str__(self) -> str:
        return f"at size {self.size_text}, on a hidden input" if self.hidden else f"at size {self.size_text}"


@dataclass(frozen=True)
class Solver:
    """A solution, and how its results are compared. `key` has those settings, and no examples."""

    solution: Any
    key: Key
    derives_tolerance: bool

    def input(self, draw: Draw, rng: np.random.Generator) -> Input:
        """Call the teacher's inputs function, and return its result as plain data."""
        made = draw.inputs(rng, *(draw.size if isinstance(draw.size, tuple) else (draw.size,)))
        if not isinstance(made, Launch | Call):
            raise Refusal(f"The inputs function must return a Launch or a Call, and returned a {type(made).__name__}.")
        return made.input_of(self.solution)

    def redraws(self, draw: Draw, seeds: Iterable[int]) -> Iterator[Input]:
        """Yield another input of that size for each seed. The inputs function need not be able to give any."""
        with contextlib.suppress(Exception):
            yield from (self.input(draw, np.random.default_rng(seed)) for seed in seeds)

    @staticmethod
    def is_same(one: Input, other: Input) -> bool:
        """Return True if two inputs have the same launch and values."""
        return bool(storage.plain(one) == storage.plain(other))

    def results(self, given: Input, effort: int) -> Result | None:
        """Return the solution's values for an input that takes about `effort`, or None if it has a fault there."""
        done = run(self.solution, given, HEADROOM * effort, None)
        return None if done.faults else done.values

    def solve(self, draw: Draw | None, given: Input, profiled: bool) -> tuple[Example, Run]:
        """Run the solution on `given`, and return the key's record of that, and the run. Raise if it fails.

        `draw` is where `given` came from, and None for a precision case.
        """
        gpu = self.key.gpu if profiled else None
        effort = max(LEAST_EFFORT, given.size)
        done = run(self.solution, given, effort, gpu)
        while effort < MOST_EFFORT and any(fault.kind == "timeout" for fault in done.faults):
            effort *= 10
            done = run(self.solution, given, effort, gpu)
        if done.faults or done.values is None:
            message = done.faults[0].message
            has_blanks = any(isinstance(each, Blank) for each in given.arguments.values())
            if done.faults[0].kind == "uninitialized" and has_blanks:
                message += "\n\nblank() gives what cp.empty does. For an array that starts at 0, pass np.zeros."
            raise Refusal(f"The solution fails {draw}: {given}.\n\n{message}")
        compared = {name: array for name, array in done.values.items() if name not in self.key.scratch}
        results = changes(given.arrays, compared)
        example = Example(
            given, results, effort, done.fetched, done.launched, profiled, hidden=bool(draw and draw.hidden)
        )
        try:
            storage.plain(example)
        except TypeError as error:
            raise Refusal(f"The input or the result {draw} cannot be used. {error}") from None
        if self.derives_tolerance:
            example = replace(example, tolerances=self._tolerances(draw, given, compared, effort))
        check = check_of(replace(self.key, examples=(example,)))
        again = Trial(check.runner, check.model, self.solution)
        if problems := again.problems(example):
            what = describe(check, again, example, problems[0]).what
            raise Refusal(f"The solution gives another result the second time, {draw}. {what}")
        if done.launched and not given.grid:
            example = self._with_kernels_share(example, done)
        return example, done

    def _tolerances(self, draw: Draw | None, given: Input, values: Result, effort: int) -> Result:
        """Return the error allowed in each element of the solution's `values`."""

        def solve(other: Input) -> Result | None:
            """Return the solution's results on another input, or None if it has a fault there."""
            return self.results(other, effort)

        tolerances = derive_tolerances(given, values, effort, solve, self.redraws(draw, range(REDRAWS)) if draw else ())
        for name, allowed in whole_number_tolerances(given, values, solve).items():
            tolerances[name] = np.maximum(allowed, tolerances.get(name, 0))
        return tolerances

    def _with_kernels_share(self, example: Example, done: Run) -> Example:
        """Return `example` with a record of whether the solution's kernels do its work, so that no answer is asked for
        more.
        """
        example = replace(example, needs_kernels=needs_kernels(self.key, example, self.solution))
        # A solution may read its inputs many times over, and an answer need not.
        largest = max((array.nbytes for array in example.given.arrays.values()), default=0)
        measured = replace(example, kernel_bytes=min(done.kernel_bytes, largest))
        if example.needs_kernels and not host_does_the_work(measured, self.solution, done):
            return measured
        return example
