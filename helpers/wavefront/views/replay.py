"""Freeze a launch's arguments, and run it again on the simulator, wherever it first ran."""

from __future__ import annotations

import io
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

import rawsim
from rawsim.recording.runs import MOST_ROUNDS, name_the_limit
from rawsim.settings import current, trace
from rawsim.traces import TracedLaunch
from wavefront.device.copying import copy_arguments
from wavefront.device.kernels import simulated_kernel, variables_kept

_ROUNDS_TRACED_OF_AN_ENDLESS_LOOP = 50_000


@dataclass(frozen=True)
class Replay:
    """What a launch did. `launch` is None if it was refused, and `values` has each array argument as it ended."""

    launch: TracedLaunch | None
    values: dict[str, NDArray[Any]]
    findings: list[rawsim.KernelError]


class Snapshot:
    """A launch with its own copy of each array. Arrays that share memory still do, since that can make a race."""

    def __init__(self, kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0) -> None:
        """Save a launch for replay: a simulator kernel of the same code, and a copy of each array."""
        self._args = copy_arguments(args, rawsim)
        self.kernel = simulated_kernel(kernel)
        self.grid, self.block, self.shared_mem = grid, block, shared_mem

    def replay(self) -> Replay:
        """Run the saved launch, and return its trace of memory accesses, its arrays afterwards and its findings.

        It runs once for the findings and once for the trace, which is far too slow to wait for an endless loop.
        """
        args = self.fresh_arguments()
        findings = self._run(args)
        endless = any(finding.kind == "timeout" for finding in findings)
        with redirect_stdout(io.StringIO()), trace() as launches:
            self._run(self.fresh_arguments(), _ROUNDS_TRACED_OF_AN_ENDLESS_LOOP if endless else None)
        if not launches:
            return Replay(None, {}, findings)
        launch = replace(launches[0], complete=False) if endless else launches[0]
        passed = {array.name: args[array.argument] for array in launch.arrays if array.argument is not None}
        values = {name: arg.get() for name, arg in passed.items() if isinstance(arg, rawsim.ndarray)}
        return Replay(launch, values, findings)

    def fresh_arguments(self) -> tuple[Any, ...]:
        """Return the arguments, with new copies of the arrays on the simulator."""
        return copy_arguments(self._args, rawsim)

    def _run(self, args: tuple[Any, ...], rounds: int | None = None) -> list[rawsim.KernelError]:
        """Launch with every check, and return the findings."""
        budget = rounds or current().budget or MOST_ROUNDS
        with rawsim.checks("all"), rawsim.step_budget(budget), rawsim.findings() as found:
            try:
                with variables_kept(rawsim, self.kernel):
                    self.kernel(self.grid, self.block, args, shared_mem=self.shared_mem)
            except rawsim.KernelError as refusal:
                return [refusal]
        if not current().budget:
            for finding in found:
                name_the_limit(finding, self.kernel.name)
        return found
