"""Run one kernel's launches. A sweep makes thousands of short ones, so the usual path here is kept short too."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from rawsim.analysis.program import Program
from rawsim.analysis.regions import FIRST_PARAMETER
from rawsim.codegen.scheduler import blocks
from rawsim.device import ordering, stream_races
from rawsim.device.memory import Allocation, exposed
from rawsim.device.ordering import DEFAULT, Queue
from rawsim.errors import Dim3, KernelError
from rawsim.layout import STATE, State
from rawsim.reports import after_launch, interrupt
from rawsim.reports.finished_launch import FinishedLaunch
from rawsim.runtime import turns, workspace
from rawsim.runtime.absent_lanes import AbsentLanes
from rawsim.runtime.arguments import Signature
from rawsim.runtime.plans import Plan, Plans
from rawsim.runtime.workspace import Workspace
from rawsim.settings import Settings

# `kernel(grid, block, arguments, shared_mem=...)`, and then what Signature.bind made of the arguments.
Call = tuple[Dim3, Dim3, Sequence[Any], int, bytes, list[Allocation]]


class Launcher:
    """One kernel, with what its launches share."""

    def __init__(self, program: Program, source: str, variables: dict[int, Allocation], max_threads: int) -> None:
        """Set up what a kernel's launches share: its argument checks, its working memory and its machine code."""
        self.program, self.source, self.max_threads = program, source, max_threads
        self.signature = Signature(program.name, program.parameters)
        self.workspace = Workspace(program, variables)
        parameters = range(FIRST_PARAMETER, FIRST_PARAMETER + len(program.parameters))
        self._regions = [number for number in parameters if program.regions[number].space] + list(variables)
        self.plans = Plans(program, source, self.workspace, self._regions, max_threads)
        self.variables = list(variables.values())
        self.copy_allowance = 8 << 20  # bytes; see launch_start.before_launch
        self.needs_more = bool(self.workspace.tail or program.stores_pointers or program.has_loose_pointers)
        self.absent_lanes = AbsentLanes() if program.has_shuffles else None

    def with_more(self, views: bytes, held: list[Allocation]) -> tuple[bytes, list[Allocation]]:
        """Return the packed arguments and allocations, extended by the kernel's variables and any array it may reach.

        A pointer that the kernel reads from memory may lead to one of those.
        """
        views, held = views + self.workspace.tail, held + self.variables
        others = list(exposed) if self.program.has_loose_pointers else []
        if self.program.stores_pointers:
            exposed.update(held)
        for allocation in others:
            views += allocation.view(0, allocation.size)
        return views, held + others

    def launch(self, call: Call, settings: Settings, queue: Queue | None, noted: set[object]) -> None:
        """Run a launch. `queue` is None for the current stream's, and `noted` has the notes already printed."""
        grid, block, arguments, shared_mem, views, held = call
        if self.needs_more:
            views, held = self.with_more(views, held)
        with turns.lock:
            checking, watched = settings.checking, False
            queue = stream_races.tracked_queue(queue) if checking and ordering.others else None
            if queue:
                watched = stream_races.before_launch(queue, held)
            plan = self.plans[grid, block, shared_mem, settings.mode, len(held), len({*held}), watched]
            unchecked: tuple[int, ...] = ()  # the arrays that are too large to check for races
            if checking:
                since = STATE.now
                for index, shadowing in plan.shadowed:
                    allocation = held[index]
                    if shadowing.granularity < allocation.granularity and not allocation.make_shadow(
                        shadowing.granularity
                    ):
                        unchecked += (index,)
                    elif not queue:
                        allocation.last_launch = DEFAULT.tick, shadowing, views, since
            else:
                for index, _ in plan.shadowed:
                    if held[index].unwritten is not None:
                        held[index].mark_written()  # nobody will know which parts this launch writes
            if settings.warps:
                settings.warps.before_launch(self)
            if self.absent_lanes:
                self.absent_lanes.prepare([held[index] for index, _ in plan.shadowed], math.prod(grid + block))
            eventful, plan = self.run(call, plan, views, held)
            if settings.tallies:
                after_launch.tally_launch(settings.tallies, math.prod(grid + block), STATE)
                if settings.warps:
                    settings.warps.after_launch(self, settings.tallies)
            finished = None
            if eventful or unchecked or settings.traces:
                finished = self.finished_launch(grid, block, arguments, plan.head + views)
            if self.absent_lanes:
                finished = self.absent_lanes.judge(finished, partial(self._run_again, plan))
            races: Sequence[KernelError] = ()
            if queue:
                races = stream_races.after_launch(queue, held, plan.shadowed, views, since)
            if finished:
                self._conclude(finished, unchecked, settings, noted)
            if races:
                settings.deliver(list(races))

    def run(self, call: Call, plan: Plan, views: bytes, held: list[Allocation]) -> tuple[int, Plan]:
        """Run a prepared launch, and say where its threads were if it is interrupted.

        Return whether it left anything to report, and the plan that was used.
        """
        try:
            if plan.optimised:
                return plan.run(plan.head + views), plan
            return self.plans.run_unoptimised(plan, views, held)
        except KeyboardInterrupt as stop:
            interrupt.explain(self.finished_launch(*call[:3], plan.head + views), stop)
            raise
        except BaseException:  # from another signal's handler
            self.workspace.take_findings()
            raise

    def finished_launch(self, grid: Dim3, block: Dim3, arguments: Sequence[Any], packet: bytes) -> FinishedLaunch:
        """Return a FinishedLaunch with copies of the last launch's findings, output and state.

        This clears the findings.
        """
        state, found = State.from_buffer_copy(STATE), self.workspace.take_findings()
        left = state, found, workspace.block_starts(), workspace.printed(), workspace.traced()
        return FinishedLaunch(self.program, self.source, grid, block, arguments, packet, *left)

    def _run_again(self, plan: Plan, finished: FinishedLaunch, packet: bytes) -> FinishedLaunch:
        """Run a finished launch again with the changed setup `packet`, and return the new FinishedLaunch."""
        try:
            plan.run(packet)
        finally:
            again = self.finished_launch(finished.grid, finished.block, finished.arguments, packet)
        return again

    def _conclude(
        self, finished: FinishedLaunch, unchecked: Sequence[int], settings: Settings, noted: set[object]
    ) -> None:
        """Print a finished launch's output and notes, and raise its errors.

        Rewind the clock if it is nearly out of bits.
        """
        names = [
            self.program.regions[self._regions[n]].name if n < len(self._regions) else "an array" for n in unchecked
        ]
        try:
            after_launch.report(finished, names, settings, noted)
        finally:
            if STATE.now >= blocks.CLOCK_LIMIT:
                workspace.rewind_clock()
