"""The runner and the model of a Python function. The function itself may be in another process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rawsim.frontend.warnings import describe_warnings
from wavecheck.engine.arrays import Result
from wavecheck.engine.running import calling
from wavecheck.engine.running.calling import Stop, crash_of
from wavecheck.engine.running.execution import Run
from wavecheck.engine.running.inputs import GivenKernel, Input
from wavecheck.engine.running.intercepting import LaunchSkipper
from wavecheck.engine.running.kernel import compiler_options
from wavecheck.engine.running.rpc_client import call_remote
from wavecheck.engine.running.runner import CRASH, HEADROOM, Model, Outcome, Runner


class FunctionModel(Model):
    """The model of a Python function. `returned` is what a right one returns, and `read` puts any return in order."""

    reads_raw_value = True
    # What this answer adds to the hint on a fault, by the fault's kind.
    remarks: ClassVar[Mapping[str | None, str]] = {}

    def arguments(self) -> tuple[Any, ...]:
        """Return the arguments that the function is called with."""
        raise NotImplementedError

    def returned(self) -> Any:
        """Compute and return the value that the answer should return. Each exercise's model defines this."""
        raise NotImplementedError

    def read(self, value: Any) -> Result:
        """Return a function's value as named arrays. Raise `Stop` if it is not of the kind asked for."""
        raise NotImplementedError

    def seen(self) -> Result:
        """Return any further results to compare, such as a driver's launches. By default there are none."""
        return {}

    def effort(self) -> int:
        """Return about how many lines an ordinary answer runs."""
        return 10 * self.case.size + 200

    def observe(self, call: Callable[[], Any]) -> tuple[Result, BaseException | None]:
        """Return the result of a call, and any error.

        A variant may crash as an answer does, so that is a result too.
        """
        try:
            value = call()
            if value is None:
                raise Stop("nothing-returned", "Your function returned None. Does every path end in a `return`?")
            return self.read(value) | self.seen(), None
        except (Stop, Exception, SystemExit) as error:
            return {CRASH: np.array(crash_of(error).ended_by), **self.seen()}, error

    def result(self) -> Result:
        """Return the reference's result as named arrays, by calling `returned` and reading its value."""
        return self.observe(self.returned)[0]

    def input(self) -> Input:
        """Return the model's arguments as the `Input` that the answer is called with."""
        return Input({f"argument {k}": value for k, value in enumerate(self.arguments(), 1)})

    def outcome(self, run: Run) -> Outcome:
        """Read what the function returned. A value of the wrong kind is a fault, as a crash is."""

        def returned() -> Any:
            """Return the value that the answer returned, or raise its crash as a `Stop`."""
            if run.ending.crash:
                raise run.ending.crash.as_stop()
            return run.ending.value

        result, error = self.observe(returned)
        if not error:
            return Outcome(result, run.faults, run)
        fault = crash_of(error).fault
        if fault.kind in self.remarks:
            fault = replace(fault, hint=f"{fault.hint} {self.remarks[fault.kind]}")
        return Outcome(result, (fault,), run)


@dataclass(frozen=True)
class Function(Runner):
    """The runner of a Python function, which may launch kernels of its own."""

    parameters: tuple[str, ...]
    watched_for: str = ""

    def refuse(self, name: str, work: Any) -> str | None:
        """Return why `work` is not a function with these parameters, or None."""
        return call_remote(work, calling.refusal, name, self.parameters)

    def warnings(self, work: Any, model: Model, outcome: Outcome) -> tuple[str, ...]:
        """Describe the lines of the function's own kernels that compile, and do not mean what they seem to."""
        if not outcome.run.launched:
            return ()
        return call_remote(work, _warnings_in_own_kernels, model.input(), HEADROOM * model.effort())


def _warnings_in_own_kernels(work: Any, given: Input, effort: int) -> tuple[str, ...]:
    """Run a driver with its launches skipped, and return the warnings on the kernels that it defines itself."""
    skipper = LaunchSkipper()
    skipper.run(work, given, effort)
    passed_in = {each.code for each in given.arguments.values() if isinstance(each, GivenKernel)}
    own = [kernel for code, kernel in skipper.kernels.items() if code not in passed_in]
    return tuple(text for kernel in own for text in describe_warnings(kernel.code, compiler_options(kernel)))
