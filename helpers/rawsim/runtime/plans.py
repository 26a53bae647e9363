"""Choose the machine code for a kernel's launches, and keep what launches of one shape have in common.

A kernel starts on machine code that is quick to build and slow to run. Once that has cost about as much as optimising
would, it gets optimised code. That is for one kind of block and the settings in force, so each such build must earn its
own. A launch that turns out to be long is undone and run again.
Both tiers run warps in the same order, so a report does not depend on which one made it.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rawsim.analysis.program import Program
from rawsim.analysis.shapes import row_length
from rawsim.checkers.hooks import Build
from rawsim.codegen.frames import FrameLayout
from rawsim.codegen.jit import Executable, make_executable
from rawsim.codegen.kernel import lower
from rawsim.codegen.scheduler import budget
from rawsim.device.footprints import Shadowing
from rawsim.device.memory import Allocation
from rawsim.errors import Dim3, KernelError
from rawsim.layout import FILLER, STATE, WARP
from rawsim.runtime.workspace import Workspace
from rawsim.settings import Mode

_ALLOWANCE = 400_000  # threads, or loop rounds, that one unoptimised launch may take
_MAX_UNDONE = 1 << 20  # bytes that it is worth copying so that a launch can be undone
_SECONDS_AN_INSTRUCTION = 0.0008  # roughly what optimising takes
_MOST_SITES = 600  # past this, optimising takes too long, and a kernel gets only the quick checks
_MAX_PLANS = 4096

# The grid, the block, the dynamic shared bytes and the mode. Then how many allocations the launch holds, how many of
# those are distinct, and whether it is watched (see Program.shadow_granularity).
Key = tuple[Dim3, Dim3, int, Mode, int, int, bool]


@dataclass(frozen=True, slots=True)
class Plan:
    """`run` takes `head` and the Views. `shadowed` has the index of each held allocation that gets entries, and how.

    `best` is the optimised build for these launches, which `run` is only if `optimised`.
    """

    key: Key
    head: bytes
    buffers: object  # which `head` points into
    run: Callable[[bytes], int]
    optimised: bool
    best: Build
    shadowed: tuple[tuple[int, Shadowing], ...]


class Plans(dict[Key, Plan]):
    """One kernel's plans, each made when it is first asked for.

    `regions` has the region of each allocation that every launch holds. Those that loose pointers may reach follow.
    """

    def __init__(
        self, program: Program, source: str, workspace: Workspace, regions: list[int], max_threads: int
    ) -> None:
        """Start a kernel's cache of launch plans, and build its unoptimised machine code."""
        self._program, self._source, self._workspace = program, source, workspace
        self._regions, self._max_threads = regions, max_threads
        seconds = _SECONDS_AN_INSTRUCTION * sum(len(block.code) for block in program.flow.blocks)
        self._seconds_to_optimise: dict[Build, float] = defaultdict(lambda: seconds)
        self._budget = budget.default(program)
        self._shadowings: dict[tuple[int, int], Shadowing] = {}
        self._executables: dict[Build, tuple[Executable, FrameLayout]] = {}
        if not program.for_counts:  # which never runs on this build
            self._executable(Build())

    def run_unoptimised(self, plan: Plan, views: bytes, held: Sequence[Allocation]) -> tuple[int, Plan]:
        """Run a launch on quickly built machine code. If it proves long, undo it and run it on optimised code.

        Return whether it left anything to report, and the plan that was used.
        """
        may_need_undoing = self._program.has_loops and not plan.key[3].sample_size
        changing = [held[index] for index, _ in plan.shadowed] if may_need_undoing else []
        if sum(allocation.size for allocation in changing) <= _MAX_UNDONE:
            start = time.perf_counter()
            before = [(part, part.copy()) for a in changing for part in (a.bytes, a.unwritten) if part is not None]
            eventful = plan.run(plan.head + views)
            self._seconds_to_optimise[plan.best] -= time.perf_counter() - start + 5e-6
            if STATE.work <= _ALLOWANCE:
                if self._seconds_to_optimise[plan.best] <= 0:
                    self.clear()
                return eventful, plan
            self._workspace.take_findings()
            for part, saved in before:
                part[:] = saved
        self._seconds_to_optimise[plan.best] = 0
        plan = self.__missing__(plan.key)
        return plan.run(plan.head + views), plan

    def __missing__(self, key: Key) -> Plan:
        """Build and cache the Plan for a launch's shape and settings, compiling machine code for it if need be."""
        grid, block, shared_mem, mode, held, distinct, watched = key
        program, aliased = self._program, distinct < held
        if math.prod(block) > self._max_threads:
            raise KernelError(
                "launch",
                f"Bad launch: the block has {math.prod(block):,} threads, and the __launch_bounds__ of {program.name} "
                f"allow {self._max_threads:,}.",
            )
        threads = (mode.sample_size or math.prod(grid)) * math.prod(block)
        best = self._best_build(block, mode, aliased, watched)
        optimised = mode.optimised or self._seconds_to_optimise[best] <= 0 or threads > _ALLOWANCE
        build = best if optimised else Build(extra_hooks=mode.extra_hooks, may_sample=mode.may_sample)
        *granularities, elsewhere = program.shadow_granularity(aliased, watched)
        regions = [*self._regions, *range(len(granularities), len(granularities) + held - len(self._regions))]
        granularities += [elsewhere] * (held - len(self._regions))
        shift = budget.ROUND_SHIFT if mode.budget is None and math.prod(block) > 1 else 0
        executable, frames = self._executable(build)
        head, buffers = self._workspace.head(
            grid,
            block,
            shared_mem,
            granularities,
            frames,
            checking=mode.checking,
            tracing=mode.tracing,
            budget=mode.budget or self._budget >> shift,
            budget_restarts=mode.budget is None,
            round_shift=shift,
            threads_wait=program.threads_wait,
            for_counts=program.for_counts,
            filler=FILLER,
            allowance=1 << 63 if optimised else _ALLOWANCE,
        )
        shadowed = tuple(
            (n, self._shadowing(region, granularities[region]))
            for n, region in enumerate(regions)
            if granularities[region]
        )
        if len(self) >= _MAX_PLANS:
            self.clear()
        self[key] = plan = Plan(key, head, buffers, executable.run, optimised, best, shadowed)
        return plan

    def _best_build(self, block: Dim3, mode: Mode, aliased: bool, watched: bool) -> Build:
        """Return the options of the quickest machine code for launches with this block and these settings."""
        plain = Build(optimised=True, extra_hooks=mode.extra_hooks, may_sample=mode.may_sample)
        if mode.tracing:
            return plain
        inline = replace(
            plain,
            inline=True,
            checking=mode.checking,
            tallying=mode.tallying,
            aliased=aliased and mode.checking,
            watched=watched,
        )
        if len(self._program.sites) > _MOST_SITES:
            return replace(inline, optimised=False)
        return replace(inline, vectors=True, row=row_length(block), whole_warps=block[0] % WARP == 0)

    def _shadowing(self, region: int, granularity: int) -> Shadowing:
        """Return the one shared record of how this kernel tracks an array in shadow memory at this granularity.

        A sweep's launches are then seen to be alike on any grid.
        """
        return self._shadowings.setdefault(
            (region, granularity), Shadowing(self._program, self._source, region, granularity)
        )

    def _executable(self, build: Build) -> tuple[Executable, FrameLayout]:
        """Return the kernel's machine code for these build options, and its stack layout.

        It is compiled at the first use.
        """
        if build not in self._executables:
            code, frames = lower(self._program, build)
            self._executables[build] = make_executable(code, build.optimised), frames
        return self._executables[build]
