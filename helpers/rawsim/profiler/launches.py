"""Count each launch on the code that a GPU would run, before the launch itself.

The count is a run of its own, which puts memory back. So the results, and the faults, still come from the -G code.
"""

from rawsim.device import gpus
from rawsim.device.occupancy import occupancy
from rawsim.device.ordering import Queue
from rawsim.profiler import counting_run
from rawsim.profiler.kernel_totals import KernelTotals
from rawsim.profiler.results import KernelProfile
from rawsim.runtime import gpu_limits, turns
from rawsim.runtime.kernel import RawKernel
from rawsim.runtime.launcher import Call, Launcher
from rawsim.settings import Profiling, Settings, Tally


class Profiler:
    """A profile in progress. `outer` is the one that it lies inside, if any: each counts a launch, which runs once."""

    def __init__(self, gpu: gpus.Gpu, sample: int | None, outer: Profiling | None) -> None:
        """Start a profile for `gpu`, of `sample` blocks of each launch or all, inside the profile `outer` if any."""
        self.gpu, self.sample, self._outer = gpu, sample, outer
        self.all_tallies: tuple[Tally, ...] = (*(outer.all_tallies if outer else ()), Tally())
        self._kernels: dict[Launcher, tuple[Launcher, KernelTotals]] = {}
        self._results: list[KernelProfile] | None = None

    def results(self) -> list[KernelProfile]:
        """Return the profile of each kernel that was launched."""
        if self._results is None:
            self._results = [totals.result() for _, totals in self._kernels.values() if totals.launches]
        return self._results

    def launch(self, kernel: RawKernel, call: Call, settings: Settings, queue: Queue | None, sample: int = 0) -> None:
        """Count a launch's costs on the optimised code, then run it with its checks.

        `sample` is the largest sample of the profiles inside this one.
        """
        launcher, found = kernel._load(), settings.found or ()
        grid, block, _, shared, _, _ = call
        if self.sample:
            sample = max(sample, self.sample)
        with turns.lock:
            optimised, totals = self._kernels.get(launcher) or self._open(kernel)
            blocks, threads = grid[0] * grid[1] * grid[2], block[0] * block[1] * block[2]
            shared += optimised.workspace.static_shared
            error, size = counting_run.count(optimised, call, settings, self.sample, totals.tables, self.gpu.l2_size)
            fit, known = occupancy(self.gpu, threads, totals.registers, shared), len(found)
            if not fit.blocks:
                raise gpu_limits.too_large(self.gpu, kernel.name, threads, totals.registers, shared)
            if self._outer:
                self._outer.launch(kernel, call, settings, queue, sample)
            elif sample:
                counting_run.check_sample(launcher, call, settings, sample, kernel._noted)
            else:
                launcher.launch(call, settings, queue, kernel._noted)
            if error and len(settings.found or ()) == known:
                raise error
            ran = min(blocks, self.sample or blocks)
            totals.add((blocks, ran, threads, shared, fit.blocks, size, grid[0]))
            self._results = None

    def _open(self, kernel: RawKernel) -> tuple[Launcher, KernelTotals]:
        """Compile a kernel's optimised PTX, and return its launcher with new, empty totals for it."""
        optimised, resources = kernel._optimised(self.gpu.architecture)
        self._kernels[kernel._load()] = optimised, KernelTotals(self.gpu, optimised.program, kernel.code, resources)
        return self._kernels[kernel._load()]
