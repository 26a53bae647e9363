"""A kernel that remembers its launches, wherever they run."""

from __future__ import annotations

from typing import Any

import rawsim
from rawsim.recording import Launches, launch_start
from rawsim.runtime.launch_start import LaunchStart
from wavefront.device.copying import address_of, copy_arguments, is_array
from wavefront.device.kernels import simulated_kernel


class Recorded:
    """A kernel that launches as `kernel` does, and keeps in `launches` what each started from. `len()` counts them."""

    def __init__(self, kernel: Any) -> None:
        """Wrap `kernel`, with no launches recorded yet."""
        simulated_kernel(kernel)  # refuses anything else now, and not at the first launch
        self.code, self.name, self.options = kernel.code, kernel.name, kernel.options
        self.launches = Launches()
        self.refusal: rawsim.KernelError | None = None  # why the simulator would not start a launch
        self.__wrapped__ = kernel

    backend = property(lambda self: self.__wrapped__.backend)
    max_dynamic_shared_size_bytes = property(lambda self: self.__wrapped__.max_dynamic_shared_size_bytes)

    def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
        """Save the launch's arguments as they are now, so that it can be replayed, and then launch the kernel."""
        start = None
        if self.launches.wants_next:
            try:
                start = start_on_simulator(self.__wrapped__, grid, block, args, options.get("shared_mem", 0))
            except rawsim.KernelError as refusal:
                self.refusal = refusal
        self.launches.add(start)
        self.__wrapped__(grid, block, args, **options)

    def __len__(self) -> int:
        """Return how many times the kernel has been launched."""
        return self.launches.count

    def __bool__(self) -> bool:
        """Return True, even if no launch has been recorded yet."""
        return True

    def __repr__(self) -> str:
        return f"<{self.name}, with a record of {len(self):,} launch{'' if len(self) == 1 else 'es'}>"


def record(kernel: Any) -> Recorded:
    """Wrap a kernel so that `debug` can replay its launches. The launches themselves run as before.

    Each launch's arrays are copied first. A long run is thinned evenly, to 512 launches and 64 MiB.
    """
    return Recorded(kernel)


def start_on_simulator(kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int) -> LaunchStart:
    """Return a snapshot of a launch's kernel and arguments, which may be CuPy's, for replay on the simulator."""
    simulated = kernel if isinstance(kernel, rawsim.RawKernel) else simulated_kernel(kernel)
    if isinstance(args, tuple | list) and all(isinstance(each, rawsim.ndarray) for each in filter(is_array, args)):
        return launch_start(simulated, grid, block, args, shared_mem)
    start = launch_start(simulated, grid, block, copy_arguments(args, rawsim), shared_mem)
    start.addresses = {position: address_of(each) for position, each in enumerate(args) if is_array(each)}
    return start
