"""Find the inputs on which a driver's right result does not come from its kernels.

The driver runs again while its launches do nothing. If the result is still right, something else worked it out.
So has it if the driver hands a kernel the finished result to copy. `host_share` finds kernels that do only part of the
work. A driver may leave a small input to the host, if a larger one goes through its kernels and the small one is no
budget's. None of this is asked of an answer where the solution does not meet it.
"""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavecheck.engine.declared.host_share import FEW, MOST_ON_HOST, host_share
from wavecheck.engine.declared.model import is_right
from wavecheck.engine.recorded.key import Example, Key
from wavecheck.engine.running.execution import Run, run
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.inputs import Blank, Input, OnDevice
from wavecheck.engine.running.intercepting import run_without_kernels
from wavecheck.engine.running.runner import HEADROOM, Outcome
from wavecheck.engine.trial import Trial

NOT_FROM_KERNELS = Fault(
    "not-from-kernels",
    "Your function's result does not come from its kernels: it works out the same values when its launches do nothing.",
    hint="Let a kernel do the work, and use the array that the kernel wrote.",
)
TOKEN_KERNELS = Fault(
    "not-from-kernels",
    "Your function does much of its work on the host: its kernels have no part in a large share of it.",
    hint="Launch enough threads for the whole input, and use what they wrote. The host may finish what is left.",
)
NEARLY_ALL = 7 / 8
# On an array of one, two or three axes that are this long, no block's or tile's remainder is a large share.
LONG_ENOUGH = (4096, 256, 64)
MOST_ELEMENTS = 1 << 19
ENLARGED_HEADROOM = 8  # the enlarged input is run many times, so work that grows faster than it is cut short


@dataclass
class DriverTrial(Trial):
    """A trial of a declared function, in which a right result that does not come from its kernels is a fault."""

    key: Key = field(kw_only=True)
    _judged: dict[Example, Outcome] = field(default_factory=dict)

    def outcome(self, case: Example) -> Outcome:
        """Return the driver's outcome on an example, with a fault if its result is right but no kernel computed it."""
        if case not in self._judged:
            self._judged[case] = self.model(case).outcome(self._judged_run(case))
        return self._judged[case]

    def _ordinary_run(self, example: Example) -> Run:
        """Return the driver's run on an example, before any test of whether kernels computed its result."""
        return super().outcome(example).run

    def _judged_run(self, example: Example) -> Run:
        """Return the run on an example, with a fault added if its right result was not computed by kernels.

        A driver that uses kernels on other examples is excused a missing launch, except on a budget's example.
        """
        done = self._ordinary_run(example)
        if not (example.launched and is_right(self.key, example, done.values)):
            return done
        faults, uses_kernels = self._findings
        if example in faults:
            return replace(done, faults=(*done.faults, faults[example])) if done.launched else done
        return replace(done, launched=True) if uses_kernels and not example.profiled else done

    @functools.cached_property
    def _findings(self) -> tuple[dict[Example, Fault], bool]:
        """The examples whose result came from elsewhere, with why, and whether any right result came from a kernel.

        A driver that halves its array until the host can finish has no launch to make on a small input. So the search
        goes from the largest input down, and once a result has come from a kernel, only budgets are still looked at.
        """
        bypassed: list[Example] = []
        token: dict[Example, Fault] = {}
        uses_kernels = False
        launched = [each for each in self.key.examples if each.launched]
        for example in sorted(launched, key=lambda each: -each.given.size):
            if uses_kernels and not example.profiled:
                continue
            done = self._ordinary_run(example)
            if not is_right(self.key, example, done.values):
                continue
            if not needs_kernels(self.key, example, self.work):
                if example.needs_kernels:
                    bypassed.append(example)
            elif not uses_kernels and host_does_the_work(example, self.work, done):
                token[example] = TOKEN_KERNELS
            else:
                uses_kernels = True
        if not uses_kernels:
            return dict.fromkeys(launched if bypassed or token else (), NOT_FROM_KERNELS) | token, False
        # What the driver starts with, such as "not found", may happen to be right.
        if not _results_vary(bypassed):
            bypassed.clear()
        return dict.fromkeys(bypassed, NOT_FROM_KERNELS) | token, True


def needs_kernels(key: Key, example: Example, work: Any) -> bool:
    """Return True if the driver `work`, which is right on `example`, does not have that result without its kernels."""
    effort = HEADROOM * example.effort

    def has_result() -> bool:
        """Run the driver with its launches skipped. Return True if it has the right result anyway, or passes it on."""
        values, passed = run_without_kernels(work, example.given, effort)
        return is_right(key, example, values) or _holds_results(key, example, passed)

    if not has_result():
        return True
    # A driver that keeps its buffers from call to call still has the last result in them. This run replaces it.
    run(work, _zeroed(example.given), effort, None)
    return not has_result()


def host_does_the_work(example: Example, work: Any, done: Run) -> bool:
    """Return True if the host does much of the work of the driver `work`, whose right run on `example` is `done`.

    A driver may leave the last, partial block to the host, and that can be half of a small input. So a share that is
    too large is measured again on a larger input. If there can be none, only nearly all of the work is too much.
    """
    if not example.kernel_bytes or done.values is None:
        return False
    share = host_share(work, example.given, HEADROOM * example.effort, done.values)
    if share <= MOST_ON_HOST:
        return False
    larger = _enlarged(example.given)
    if larger is example.given:
        return True
    if larger:
        effort = ENLARGED_HEADROOM * example.effort * larger.size // example.given.size
        again = run(work, larger, effort)
        if again.values is not None and not again.faults:
            return host_share(work, larger, effort, again.values) > MOST_ON_HOST
    return share >= NEARLY_ALL


def _enlarged(given: Input) -> Input | None:
    """Return `given` with its arrays repeated along each long axis, or itself if it is large, or None if in doubt."""
    largest = max(given.arrays.values(), key=lambda array: array.size)
    long_axes = [length for length in largest.shape if length > FEW]
    if not long_axes:
        return None
    wanted = math.ceil(LONG_ENOUGH[min(len(long_axes), len(LONG_ENOUGH)) - 1] / min(long_axes))
    if wanted == 1:
        return given
    times = min(wanted, int((MOST_ELEMENTS / largest.size) ** (1 / len(long_axes))))
    lengths = {length for array in given.arrays.values() for length in array.shape if length > FEW}
    numbers = {each for each in given.arguments.values() if isinstance(each, int | np.integer) and each > FEW}
    # Such a number may be the width of a matrix that is passed flat.
    if times < 2 or any(largest.size % each == 0 for each in numbers - lengths):
        return None

    def enlarged(value: Any) -> Any:
        """Return one argument with each long axis, or the number that gives its length, multiplied by `times`."""
        if isinstance(value, OnDevice):
            return OnDevice(enlarged(value.array))
        if isinstance(value, Blank):
            return replace(value, shape=tuple(map(enlarged, value.shape)))
        if isinstance(value, np.ndarray):
            return np.tile(value, [times if length in lengths else 1 for length in value.shape])
        return value * times if isinstance(value, int | np.integer) and value in lengths else value

    return replace(given, arguments={name: enlarged(value) for name, value in given.arguments.items()})


def _holds_results(key: Key, example: Example, passed: tuple[np.ndarray, ...]) -> bool:
    """Return True if each result was among the arrays `passed` to kernels, which then had only to copy it."""
    worked_out = _worked_out(example)
    return bool(worked_out) and all(
        np.unique(right).size > 2
        and any(
            is_right(key, example, example.given.arrays | example.results | {name: array.reshape(right.shape)})
            for array in passed
            if array.size == right.size
        )
        for name, right in worked_out.items()
    )


def _worked_out(example: Example) -> dict[str, np.ndarray]:
    """Return the results that are not just one of the inputs, as a sorted array is after sorting."""
    inputs = [array.ravel() for array in example.given.arrays.values()]
    return {
        name: array
        for name, array in example.results.items()
        if not any(np.array_equal(array.ravel(), each) for each in inputs)
    }


def _results_vary(examples: list[Example]) -> bool:
    """Return True if some result has more than one value, within one of `examples` or between them."""
    values: dict[str, set[object]] = {}
    for example in examples:
        for name, array in _worked_out(example).items():
            values.setdefault(name, set()).update(np.unique(array)[:2].tolist())
    return any(len(each) > 1 for each in values.values())


def _zeroed(given: Input) -> Input:
    """Return `given` with zeros in its arrays."""

    def zeroed(value: Any) -> Any:
        """Return one argument, filled with zeros if it is an array."""
        if isinstance(value, OnDevice):
            return OnDevice(zeroed(value.array))
        return np.zeros_like(value) if isinstance(value, np.ndarray) else value

    return replace(given, arguments={name: zeroed(value) for name, value in given.arguments.items()})
