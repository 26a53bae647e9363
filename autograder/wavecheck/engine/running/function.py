"""Judge a student's Python function against its model. The function itself may be in another process."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from wavecheck.engine.running import calling
from wavecheck.engine.running.calling import Ending, Stop, crash_of
from wavecheck.engine.running.rpc_client import RemoteFunction, call_remote
from wavecheck.engine.running.runner import CRASH, HEADROOM, Model, Outcome, Result
from wavecheck.engine.running.values import from_data


class FunctionModel(Model):
    """The model of a Python function. `returned` is what a right one returns, and `read` puts any return in order."""

    # What this answer adds to the hint on a fault, by the fault's kind.
    remarks: ClassVar[Mapping[str | None, str]] = {}

    def arguments(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def returned(self) -> Any:
        raise NotImplementedError

    def read(self, value: Any) -> Result:
        """Raises `Stop` for a value that is not of the kind asked for."""
        raise NotImplementedError

    def seen(self) -> Result:
        """What was observed during the call, apart from its return value."""
        return {}

    def lines(self) -> int:
        """About how many lines an ordinary answer runs."""
        return 10 * self.case.size + 200

    def observe(self, call: Callable[[], Any]) -> tuple[Result, BaseException | None]:
        """A variant of the model may crash as a student's code does, so the crash is part of the result."""
        try:
            value = call()
            if value is None:
                raise Stop("nothing-returned", "Your function returned None. Does every path end in a `return`?")
            return self.read(value) | self.seen(), None
        except (Stop, Exception, SystemExit) as error:
            return {CRASH: np.array(crash_of(error).ended_by), **self.seen()}, error

    def result(self) -> Result:
        return self.observe(self.returned)[0]


@dataclass(frozen=True)
class Function:
    parameters: tuple[str, ...]
    watched_for: str = ""

    def refuse(self, name: str, work: Any, answers: Collection[str] = ()) -> str | None:
        return call_remote(work, calling.refusal, name, self.parameters, tuple(answers))

    def call(self, work: Any, model: Any) -> Ending:
        return call_remote(
            work, calling.call, model.arguments(), HEADROOM * model.lines(), isinstance(work, RemoteFunction)
        )

    def run(self, work: Any, model: FunctionModel) -> Outcome:
        ending = self.call(work, model)

        def returned() -> Any:
            if ending.crash:
                raise ending.crash.as_stop()
            return from_data(ending.value) if isinstance(work, RemoteFunction) else ending.value

        result, error = model.observe(returned)
        if not error:
            return Outcome(result, (), ending.state_hint)
        fault = crash_of(error).fault
        if fault.kind in model.remarks:
            fault = replace(fault, hint=f"{fault.hint} {model.remarks[fault.kind]}")
        return Outcome(result, (fault,), ending.state_hint)
