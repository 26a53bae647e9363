"""The reference for one example of a key."""

from dataclasses import replace

import numpy as np

from wavecheck.engine.arrays import Result
from wavecheck.engine.comparing import Masks, Tolerance, differences
from wavecheck.engine.recorded.key import Example, Key
from wavecheck.engine.running.execution import RETURNED, Run
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.inputs import Input
from wavecheck.engine.running.runner import CRASH, Model, Outcome

NEAR_TOLERANCES, NEAR_SHARE = 128, 2.0**-10  # a near miss is within so many tolerances, plus this share of the value
NOT_FINISHED = Fault(None, "Your function did not finish.")
NOT_LAUNCHED = Fault("kernel-not-launched", "Your function launched no kernel. This work is the GPU's.", is_minor=True)
NOT_FETCHED = Fault(
    "not-fetched", "Your function returned a device array. Bring the result to the host, with `.get()`.", is_minor=True
)


class RecordedModel(Model):
    """A model that takes its result from a key, and does not work it out."""

    case: Example

    def __init__(self, key: Key, example: Example) -> None:
        """Take the reference from `example`, one of the solution's recorded runs in `key`."""
        super().__init__(example)
        self.key = key
        self.gpu = key.gpu if example.profiled else None
        self.hidden = example.hidden
        self.tolerance = Tolerance(key.rtol, key.atol, example.tolerances)

    def input(self) -> Input:
        """Return the input that the solution was run on."""
        return self.case.given

    def effort(self) -> int:
        """Return the loop rounds, or lines of Python, that were enough for the solution."""
        return self.case.effort

    def expected(self) -> Result:
        """Return each array argument as the solution left it, and what the solution returned."""
        return self.case.given.arrays | self.case.results

    def outcome(self, run: Run) -> Outcome:
        """Read a run. It is a fault not to launch a kernel, or not to fetch the result, where the solution does."""
        if self.case.is_precision_case:
            if run.values is not None and not run.faults and self._is_near(run.values):
                return Outcome(run.values, (), run)
            return Outcome(self.expected(), (), run)  # the task may not allow this input, so only a near miss fails
        faults = [
            replace(each, whatever_the_input=each.kind in ("compile", "confined", "argument")) for each in run.faults
        ]
        if run.values is None:
            return Outcome({CRASH: np.array(True)}, tuple(faults) or (NOT_FINISHED,), run)
        if self.case.launched and not run.launched:
            faults.append(NOT_LAUNCHED)
        if self.case.fetched and not run.fetched:
            faults.append(NOT_FETCHED)
        return Outcome(run.values, tuple(faults), run)

    def _is_near(self, values: Result) -> bool:
        """Return True if `values` differ from the solution's by no more than a small error in their floats."""
        wide = {name: NEAR_TOLERANCES * each for name, each in self.case.tolerances.items()}
        model = RecordedModel(replace(self.key, rtol=NEAR_SHARE), replace(self.case, tolerances=wide))
        return not model.wrong_values(values, {})

    def wrong_values(self, actual: Result, masks: Masks) -> Result:
        """Return masks of the values that `actual` has wrong. Each requirement of a key is about the whole result."""
        return self.differences(actual, self.expected())

    def differences(self, actual: Result, expected: Result) -> Result:
        """Compare two results within this example's tolerance, but for the key's scratch arrays."""
        if actual.keys() != expected.keys():
            return {RETURNED: np.array(True)}
        return differences(
            actual, expected, {name: True for name in expected if name not in self.key.scratch}, self.tolerance
        )

    def setting(self) -> str:
        """Describe this example's input in words, for the student's report."""
        return str(self.case.given)

    def listing(self) -> str:
        """Return the contents of the input's longer arrays, as text for the report."""
        return self.case.given.listing()

    def needed_inputs(self, name: str, element: int) -> Result:
        """Return, by argument, the indices of the input that one element of the result `name` is known to depend on."""
        needs = next((rung.needs for rung in self.key.ladder if rung.example is self.case), {})
        return {argument: rows[rows[:, 0] == element, 1] for argument, rows in needs.get(name, {}).items()}


def is_right(key: Key, example: Example, values: Result | None) -> bool:
    """Return True if a run that left `values` has the solution's result on `example`."""
    return values is not None and not RecordedModel(key, example).wrong_values(values, {})


def changes(before: Result, after: Result) -> Result:
    """Return the arrays of `after` that are new, or are not as they were `before`."""
    return {
        name: array for name, array in after.items() if name not in before or array.tobytes() != before[name].tobytes()
    }
