"""What the runners share. A runner takes an answer and the model of one case, and gives an outcome."""

import abc
import functools
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, cast

from wavecheck.engine.arrays import Result
from wavecheck.engine.comparing import Masks, differences
from wavecheck.engine.running.execution import Run, run
from wavecheck.engine.running.faults import Fault
from wavecheck.engine.running.inputs import Input

AnyCase = Any
"""One input to an answer, in the form that its check's model takes. It is hashable."""

CRASH = "ended by"  # in the result of a run that did not end
HEADROOM = 100  # how many times an ordinary answer's loop rounds or lines a run may take
NO_FAULTS = ", with no access out of bounds, no race and no read of unwritten memory"


@dataclass(frozen=True)
class Outcome:
    """A run, as the model of its case reads it. The likeliest cause of a failure is the first of the `faults`."""

    result: Result
    faults: tuple[Fault, ...] = ()
    run: Run = field(default_factory=Run)

    @property
    def fault(self) -> Fault | None:
        """The first fault, if there is any."""
        return self.faults[0] if self.faults else None


class Model:
    """The reference for one case: what to give an answer, how to read its run, and what the result should be.

    A lesson's model works the result out, in steps so small that a mistake is one step done differently.
    A `RecordedModel` takes it from a key.
    """

    gpu: str | None = None
    """The GPU for which the run's costs are counted. They are needed if the case is a budget's."""
    hidden = False
    """If True, no report shows this case."""
    reads_raw_value = False
    """If True, `outcome` gets what a function returned as it is, and not as named arrays."""

    def __init__(self, case: AnyCase) -> None:
        self.case = case

    def input(self) -> Input:
        """Return the launch or the call that an answer gets."""
        raise NotImplementedError

    def effort(self) -> int:
        """Return about how many loop rounds in a launch, or lines of Python, a right answer takes."""
        raise NotImplementedError

    def outcome(self, run: Run) -> Outcome:
        """Read an answer's run: put its values in the form of `result`, and list its faults."""
        raise NotImplementedError

    def result(self) -> Result:
        """Compute this model's result for its case, as arrays by name. Each exercise's model defines this."""
        raise NotImplementedError

    def expected(self) -> Result:
        """Return the right result, which is worked out once for each case."""
        return _cached_result(cast(Hashable, type(self)), self.case)

    def wrong_values(self, actual: Result, masks: Masks) -> Result:
        """Return masks of the values in `masks` that `actual` has wrong."""
        return differences(actual, self.expected(), masks)

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        return str(self.case)

    def listing(self) -> str:
        """Print the arrays that `setting` and the evidence leave out."""
        return ""

    def needed_inputs(self, name: str, element: int) -> Result:
        """Return, by argument, flat indices of input elements that one element of the right result depends on."""
        return {}


@functools.lru_cache(maxsize=1024)
def _cached_result(model: Any, case: AnyCase) -> Result:
    """Return the result of the model class `model` on `case`, and remember it."""
    return model(case).result()


class Runner(abc.ABC):
    """Runs one kind of answer: a kernel, a function or a driver. Only a runner touches a student's Python."""

    watched_for = ""
    """What a pass has ruled out besides wrong values, to end a sentence with."""

    @abc.abstractmethod
    def refuse(self, name: str, work: Any) -> str | None:
        """Return why `work` is not this kind of answer at all, or None."""

    def run(self, work: Any, model: Any) -> Outcome:
        """Run `work` on the model's input."""
        return model.outcome(run(work, model.input(), HEADROOM * model.effort(), model.gpu, model.reads_raw_value))

    def warnings(self, work: Any, model: Model, outcome: Outcome) -> tuple[str, ...]:
        """Describe the lines of the answer's CUDA C that compile, and do not mean what they seem to."""
        return ()
