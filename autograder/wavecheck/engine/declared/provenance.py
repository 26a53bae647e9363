"""Find the inputs on which a driver's right result does not come from its kernels.

The driver runs again while its launches do nothing. If the result is still right, something else worked it out.
That run also shows kernels that do only a token part of the work.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wavecheck.engine.declared.model import is_right, wrong_elements
from wavecheck.engine.recorded.key import Example, Key, Values
from wavecheck.engine.running.execution import ExampleRun, run, run_without_kernels
from wavecheck.engine.running.inputs import Input, OnDevice
from wavecheck.engine.running.runner import HEADROOM, Fault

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


class Provenance:
    """`runs` gives the driver's ordinary run on the example of that number."""

    def __init__(self, key: Key, work: Any, runs: Callable[[int], ExampleRun]) -> None:
        self.key, self.work, self.runs = key, work, runs

    def judged(self, number: int) -> ExampleRun:
        """Return that run, with a fault if its result came from elsewhere, or excused if it needed no launch."""
        example, done = self.key.examples[number], self.runs(number)
        if not (example.launched and is_right(self.key, example, done.values)):
            return done
        bypassed, uses_kernels = self._findings
        if number in bypassed:
            return replace(done, faults=(*done.faults, bypassed[number])) if done.launched else done
        return replace(done, launched=True) if uses_kernels and not example.profiled else done

    @functools.cached_property
    def _findings(self) -> tuple[dict[int, Fault], bool]:
        """Return the examples that count as bypassed, with why, and whether any right result came from a kernel.

        A driver that halves its array until the host can finish has no launch to make on a small input. So the search
        goes from the largest input down, and once a result has come from a kernel, only budgets are still looked at.
        """
        examples, bypassed, uses_kernels = self.key.examples, set[int](), False
        token = dict[int, Fault]()
        launched = [number for number, each in enumerate(examples) if each.launched]
        for number in sorted(launched, key=lambda number: -examples[number].given.size):
            example = examples[number]
            if (uses_kernels and not example.profiled) or not is_right(self.key, example, self.runs(number).values):
                continue
            if not needs_kernels(self.key, example, self.work):
                if example.needs_kernels:
                    bypassed.add(number)
            elif not uses_kernels and is_token(self.key, example, self.work, self.runs(number)):
                token[number] = TOKEN_KERNELS
            else:
                uses_kernels = True
        if not uses_kernels:
            return dict.fromkeys(launched if bypassed or token else (), NOT_FROM_KERNELS) | token, False
        # What the driver starts with, such as "not found", may happen to be right.
        if not _vary([examples[number] for number in bypassed]):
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


def is_token(key: Key, example: Example, work: Any, done: ExampleRun) -> bool:
    """Return True if the host does nearly all the work of the driver `work`, whose right run on `example` is `done`.

    Either the kernels touch little memory while the host works on the bulk of the input, or nearly every element of the
    result is right without them. A starting value, or an input that is only copied, is not work.
    """
    if not example.kernel_bytes:
        return False
    effort, zeros = HEADROOM * example.effort, _zeroed(example.given)
    # This run also replaces the last result in any buffers that the driver keeps.
    on_zeros = run(work, zeros, effort, None)

    def without_kernels(given: Input) -> Values:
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
            from_host += int(np.count_nonzero(worked & ~wrong_elements(key, example, name, array)))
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


def _vary(examples: list[Example]) -> bool:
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
