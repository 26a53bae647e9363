"""Run a driver while something else handles each of its launches."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import rawsim
from rawsim.settings import changed, current, in_every_thread
from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.running.calling import silenced
from wavecheck.engine.running.execution import call_on_simulator, values_left
from wavecheck.engine.running.inputs import Input
from wavecheck.engine.running.rpc_client import call_remote

MOST_KEPT_BYTES = 16 << 20


class Interceptor:
    """Takes each launch in a profiler's place."""

    all_tallies: tuple[rawsim.Tally, ...] = ()

    def launch(self, kernel: Any, call: Any, settings: Any, queue: Any, sample: int = 0) -> None:
        """Pass a launch on to `intercept`."""

        def proceed() -> None:
            """Run the launch on the simulator, without intercepting it again."""
            with changed(profiler=None):
                kernel._execute(call, current(), queue)

        self.intercept(kernel, call[2], proceed)

    def intercept(self, kernel: Any, arguments: Sequence[Any], proceed: Callable[[], None]) -> None:
        """Handle a launch of `kernel` with `arguments`. Calling `proceed` runs it."""
        raise NotImplementedError

    def run(self, work: Any, given: Input, effort: int) -> Result | None:
        """Run the driver `work`, which is in this process. Return its values, or None if it did not end."""
        arguments = given.fresh()
        with (
            silenced(),
            rawsim.checks("all"),
            rawsim.step_budget(effort),
            rawsim.findings(),
            rawsim.tally(),  # as in an ordinary run, whose machine code is then used again
            changed(profiler=self),
            in_every_thread(),
        ):
            ending = call_on_simulator(work, arguments, effort)
            return None if ending.crash else values_left(given, arguments, ending.value)


class LaunchSkipper(Interceptor):
    """Runs no launch. It notes the `kernels`, and the arrays `passed` to them as they were first seen."""

    def __init__(self) -> None:
        """Start with no kernels or arrays seen, and with room to keep MOST_KEPT_BYTES of arrays."""
        self.kernels: dict[str, Any] = {}  # by their code
        self.passed: list[np.ndarray] = []
        self._seen = weakref.WeakValueDictionary[int, rawsim.ndarray]()
        self._room = MOST_KEPT_BYTES

    def intercept(self, kernel: Any, arguments: Sequence[Any], proceed: Callable[[], None]) -> None:
        """Note the kernel and its new arrays."""
        self.kernels[kernel.code] = kernel
        for array in arguments:
            if not isinstance(array, rawsim.ndarray) or id(array) in self._seen:
                continue
            self._seen[id(array)] = array
            host = array.get()
            # What cp.empty leaves is over a billion, and a driver may take it for the length of its next array.
            if (holes := unwritten(host)).any():
                host[holes] = 0
                array.set(host)
            self._room -= max(host.nbytes, 4096)
            if self._room > 0:
                self.passed.append(host)


def run_without_kernels(work: Any, given: Input, effort: int) -> tuple[Result | None, tuple[np.ndarray, ...]]:
    """Run a driver while its launches do nothing. Return its values, and the arrays that it passed to its kernels."""
    return call_remote(work, _run_without_kernels, given, effort)


def _run_without_kernels(work: Any, given: Input, effort: int) -> tuple[Result | None, tuple[np.ndarray, ...]]:
    """Do `run_without_kernels` in this process, which is the one that has the driver."""
    skipper = LaunchSkipper()
    return skipper.run(work, given, effort), tuple(skipper.passed)
