"""The report that `with profile()` gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from rawsim.device import gpus
from rawsim.profiler.results import Counts, KernelProfile, Lines, duration, measured_error
from rawsim.settings import Tally


def _total(name: str) -> property:
    """Return a property of Profile that gives the count `name` for all its kernels together."""
    return property(lambda self: getattr(sum(self.kernels.values(), Counts()), name))


def _of_costliest(name: str) -> property:
    """Return a property of Profile that gives the field `name` of the kernel that takes longest, or None."""
    return property(lambda self: getattr(self.costliest, name, None))


class Profile:
    """What the launches and copies so far would ask of a GPU, and an estimate of how long they would take.

    The counts cover all kernels. `lines`, `registers` and `occupancy` are those of the kernel that takes longest, and
    `kernels` has each kernel's own.
    """

    __module__ = "rawsim"

    def __init__(self, gpu: str, sample: int | None, bill: Tally, results: Callable[[], list[KernelProfile]]) -> None:
        """Wrap a profile's results.

        `bill` counts its launches and copies, and `results` gives each kernel's profile.
        """
        self.gpu, self.sample, self.bill, self._results = gpu, sample, bill, results

    requests, sectors, atomics = _total("requests"), _total("sectors"), _total("atomics")
    atomic_updates = _total("atomic_updates")
    global_atomics, shared_atomics = _total("global_atomics"), _total("shared_atomics")
    idle_lanes = _total("idle_lanes")
    shared_requests, shared_passes = _total("shared_requests"), _total("shared_passes")
    instructions, active_lanes = _total("instructions"), _total("active_lanes")
    registers, spilled_bytes = _of_costliest("registers"), _of_costliest("spilled_bytes")
    occupancy, occupancy_limit = _of_costliest("occupancy"), _of_costliest("occupancy_limit")

    @property
    def kernels(self) -> dict[str, KernelProfile]:
        """Each kernel by name, in the order of their first launches. A second of the same name is "name (2)"."""
        kernels, seen = {}, Counter[str]()
        for kernel in self._results():
            seen[kernel.name] += 1
            kernels[kernel.name if seen[kernel.name] == 1 else f"{kernel.name} ({seen[kernel.name]})"] = kernel
        return kernels

    @property
    def costliest(self) -> KernelProfile | None:
        """The kernel that takes longest, or None if none was launched."""
        return max(self._results(), key=lambda kernel: kernel.seconds, default=None)

    @property
    def lines(self) -> Lines:
        """The counts of the costliest kernel's lines. Kernels from the same source text count together."""
        lines, costliest = Lines(), self.costliest
        for kernel in self._results():
            for number, counts in kernel.lines.items() if costliest and kernel.source == costliest.source else ():
                lines[number] += counts
        return Lines(sorted(lines.items()))

    @property
    def causes(self) -> dict[str, float]:
        """The estimated seconds by what limits them, such as "DRAM" or "launches", with the largest first."""
        bill, kernels, causes = self.bill, self._results(), dict[str, float]()
        for kernel in kernels:
            for name, seconds in kernel.causes.items():
                causes[name] = causes.get(name, 0.0) + seconds
        in_graphs = max(0, sum(kernel.launches for kernel in kernels) - bill.launches)
        causes["launches"] = (bill.launches + bill.graph_launches) * gpus.LAUNCH + in_graphs * gpus.GRAPH_NODE
        causes["copies"] = (bill.copies_to_device + bill.copies_to_host) * gpus.COPY
        causes["copies"] += (bill.bytes_to_device + bill.bytes_to_host) / gpus.named(self.gpu).host_rate
        return {name: causes[name] for name in sorted(causes, key=lambda name: -causes[name]) if causes[name]}

    @property
    def seconds(self) -> float:
        """The estimated time of everything in the profile."""
        return float(sum(self.causes.values()))

    @property
    def limit(self) -> str | None:
        """The name of the largest cause of the estimated time, such as "DRAM", or None if nothing ran."""
        return next(iter(self.causes), None)

    def __repr__(self) -> str:
        """Return a summary: the estimated time, a line of counts for each kernel, and the model's error."""
        if self.limit is None:
            return "Profile: nothing was launched or copied."
        sampled = f", from a sample of {self.sample:,} of each launch's blocks" if self.sample else ""
        lines = [f"Estimate for the {self.gpu}: {duration(self.seconds)}, limited by {self.limit}{sampled}."]
        for name, kernel in self.kernels.items():
            registers = "registers unknown" if kernel.registers is None else f"{kernel.registers} registers"
            lines.append(
                f"{name}: {kernel.sectors:,} sectors in {kernel.requests:,} requests, {kernel.shared_passes:,} shared "
                f"passes in {kernel.shared_requests:,} requests, {kernel.instructions:,} instructions with "
                f"{kernel.active_lanes:.1f} of 32 lanes, {registers}, occupancy {kernel.occupancy:.0%} (limited by "
                f"{kernel.occupancy_limit})."
            )
        return "\n".join([*lines, measured_error(self.gpu)])
