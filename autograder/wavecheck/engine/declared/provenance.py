"""Find the inputs on which a driver's right result does not come from its kernels.

The driver runs again while its launches do nothing. If the result is still right, something else worked it out.
That run also shows kernels that do only a token part of the work.
"""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavecheck.engine.arrays import Result
from wavecheck.engine.comparing import wrong_elements
from wavecheck.engine.declared.model import RecordedModel, is_right
from wavecheck.engine.recorded.key import Example, Key
from wavecheck.engine.running.execution import Run, run
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.inputs import Input, OnDevice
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
    "Your function works out nearly all of its result on the host: its kernels contribute only a small part.",
    hint="Launch enough threads for the whole input, and use what they wrote. The host may finish what is left.",
)
TOKEN_SHARE = 1 / 8


@dataclass
class DriverTrial(Trial):
    """A trial of a declared function, in which a right result that does not come from its kernels is a fault."""

    key: Key = field(kw_only=True)
    _judged: dict[Example, Outcome] = field(default_factory=dict)

    def outcome(self, case: Example) -> Outcome:
        """Return the outcome on an example, with a fault if its result came from elsewhere."""
        if case not in self._judged:
            self._judged[case] = self.model(case).outcome(self._judged_run(case))
        return self._judged[case]

    def _ordinary_run(self, example: Example) -> Run:
        return super().outcome(example).run

    def _judged_run(self, example: Example) -> Run:
        """Return the run, with a fault if its result came from elsewhere, or excused if it needed no launch."""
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
            elif not uses_kernels and is_token(self.key, example, self.work, done):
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
        values, passed = run_without_kernels(work, example.given, effort)
        return is_right(key, example, values) or _holds_results(key, example, passed)

    if not has_result():
        return True
    # A driver that keeps its buffers from call to call still has the last result in them. This run replaces it.
    run(work, _zeroed(example.given), effort, None)
    return not has_result()


def is_token(key: Key, example: Example, work: Any, done: Run) -> bool:
    """Return True if the host does nearly all the work of the driver `work`, whose right run on `example` is `done`.

    Either the kernels touch little memory while the host works on the bulk of the input, or nearly every element of the
    result is right without them. A starting value, or an input that is only copied, is not work.
    """
    if not example.kernel_bytes:
        return False
    effort, zeros = HEADROOM * example.effort, _zeroed(example.given)
    # This run also replaces the last result in any buffers that the driver keeps.
    on_zeros = run(work, zeros, effort, None)

    def without_kernels(given: Input) -> Result:
        values = run_without_kernels(work, given, effort)[0] or {}
        return {
            name: values[name]
            for name, right in example.results.items()
            if name in values and values[name].shape == right.shape and values[name].dtype.kind in "biufc"
        }

    start = without_kernels(zeros)
    # A search may stop early on one of the two inputs.
    if max(done.kernel_bytes, on_zeros.kernel_bytes) < TOKEN_SHARE * example.kernel_bytes:
        middle = _zeroed(example.given, keep_middle=True)  # an honest host may take the elements at either end
        for name, array in without_kernels(middle).items():
            if name in start and _differs(array, start[name]).any() and not _copies_middle(array, middle):
                return True
    from_host = 0
    for name, array in without_kernels(example.given).items():
        if name in start and not _rearranges(array[worked := _differs(array, start[name])], example.given):
            wrong = wrong_elements(name, example.results[name], array, RecordedModel(key, example).tolerance)
            from_host += int(np.count_nonzero(worked & ~wrong))
    return from_host > (1 - TOKEN_SHARE) * sum(array.size for array in example.results.values())


def _differs(array: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray((array != other) & ~np.isnan(array))


def _copies_middle(array: np.ndarray, given: Input) -> bool:
    """Return True if the middle half of `array` is that of one of the inputs."""
    inputs = [each for each in given.arrays.values() if each.size == array.size > 1]
    return any(np.array_equal(array.flat[_middle(array)], each.flat[_middle(each)]) for each in inputs)


def _rearranges(array: np.ndarray, given: Input) -> bool:
    """Return True if all but a few of the values in `array` can be found in one of the inputs."""
    inputs = [each for each in given.arrays.values() if each.dtype.kind in "biufc"]
    return any(np.isin(array, each).sum() >= (1 - TOKEN_SHARE) * array.size for each in inputs)


def _middle(array: np.ndarray) -> slice:
    return slice(-(-array.size // 4), array.size * 3 // 4)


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


def _zeroed(given: Input, keep_middle: bool = False) -> Input:
    """Return `given` with zeros in its arrays, or only in the first and last quarter of each."""

    def zeroed(value: Any) -> Any:
        if isinstance(value, OnDevice):
            return OnDevice(zeroed(value.array))
        if not isinstance(value, np.ndarray):
            return value
        array = np.zeros_like(value)
        if keep_middle:
            array.flat[_middle(array)] = value.flat[_middle(value)]
        return array

    return replace(given, arguments={name: zeroed(value) for name, value in given.arguments.items()})
