"""Freeze a launch's arguments, and run it again on the simulator, wherever it first ran."""

from __future__ import annotations

import io
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

import rawsim
from rawsim.settings import current, trace
from rawsim.traces import TracedLaunch
from wavefront.device.copying import copy_arguments, is_array
from wavefront.device.simulation import simulated_kernel

_MOST_ROUNDS = 10_000_000  # of loops, in all threads; launches small enough to look at need far fewer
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
        self._args = copy_arguments(args, rawsim)
        self.kernel = simulated_kernel(kernel)
        self.grid, self.block, self.shared_mem = grid, block, shared_mem
        self.nbytes = sum(arg.nbytes for arg in self._args if is_array(arg))

    def findings(self) -> list[rawsim.KernelError]:
        with redirect_stdout(io.StringIO()):
            return self._run(self.fresh_arguments())

    def replay(self, printing: bool = False) -> Replay:
        """Run once for the verdict and once for the trace, which is far too slow to wait for an endless loop."""
        args = self.fresh_arguments()
        with redirect_stdout(sys.stdout if printing else io.StringIO()):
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
        return copy_arguments(self._args, rawsim)

    def _run(self, args: tuple[Any, ...], rounds: int | None = None) -> list[rawsim.KernelError]:
        budget = rounds or current().budget or _MOST_ROUNDS
        with rawsim.checks("all"), rawsim.step_budget(budget), rawsim.findings() as found:
            try:
                self.kernel(self.grid, self.block, args, shared_mem=self.shared_mem)
            except rawsim.KernelError as refusal:
                return [refusal]
        if not current().budget:
            for finding in found:
                _name_the_limit(finding, self.kernel.name, budget)
        return found


def _name_the_limit(finding: rawsim.KernelError, kernel: str, rounds: int) -> None:
    """A correct kernel can pass this limit, which is far below the simulator's own."""
    if finding.out_of_budget:
        details = str(finding).partition("\n")[2]
        headline = (
            f"Stopped: {kernel} was still going after {rounds:,} loop rounds in all its threads, this view's limit.\n"
            "Either a loop never ends, or the launch is only too long to show: then try a smaller input."
        )
        finding.args = finding.kind, f"{headline}\n{details}", finding.line
