"""Call a student's driver with a kernel that has no body. Whoever holds the model does each launch's work."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import rawsim
from rawsim.errors import Dim3
from rawsim.frontend import compile_source
from wavecheck.engine.running.calling import Crash, Ending, call, current_line
from wavecheck.engine.running.values import is_named_kernel
from wavefront.device.simulation import simulated_cp

if TYPE_CHECKING:
    from rawsim.runtime.image import Image

# Takes the grid, the block, the arrays, the arguments and the driver's line. An argument is a number, or a list that
# holds the index of an array. Gives the arrays that changed, by index, and what ends the run, if anything.
Launcher = Callable[[Dim3, Dim3, list[np.ndarray], list[Any], str], tuple[dict[int, np.ndarray], Crash | None]]


class EmptyKernel(NamedTuple):
    """A stand-in's text and its PTX. The judge compiles it, which saves each notebook starting a compiler."""

    name: str
    code: str
    ptx: str


def empty_kernel(name: str, parameters: str) -> EmptyKernel:
    """Compile a kernel with this signature and no body."""
    body = "    // The check does this kernel's work. Step from launch to launch, to see what your driver passed."
    code = f'extern "C" __global__ void {name}({parameters}) {{\n{body}\n}}'
    return EmptyKernel(name, code, compile_source(code, marked=True).ptx)


@functools.lru_cache(maxsize=16)
def _image_of(kernel: EmptyKernel) -> "Image":
    """Load an empty kernel's PTX."""
    from rawsim.runtime.image import Image  # LLVM takes a while to import.

    return Image(kernel.code, kernel.ptx, ())


class StandIn(rawsim.RawKernel):
    """A kernel with the right signature and no body. The simulator checks each launch, and `launcher` does its work."""

    def __init__(self, kernel: EmptyKernel, driver: Any, launcher: Launcher) -> None:
        """Make the empty `kernel` for `driver` to launch. `launcher` does its work."""
        super().__init__(kernel.code, kernel.name)
        self._module._image = _image_of(kernel)
        self.compile()  # It takes twice as long once the driver's lines are being counted.
        self._driver, self._do_the_work = driver, launcher

    def _execute(self, call: Any, settings: Any, queue: Any) -> None:
        """Do one launch: copy its arrays to the host, have the model do the work, and copy back what changed."""
        super()._execute(call, settings, queue)
        grid, block, arguments = call[:3]
        # An array that is passed twice stays one array.
        by_address = {each.data.ptr: each for each in arguments if isinstance(each, rawsim.ndarray)}
        addresses, arrays = list(by_address), list(by_address.values())
        passed = [[addresses.index(x.data.ptr)] if isinstance(x, rawsim.ndarray) else int(x) for x in arguments]
        copies = [array.get() for array in arrays]
        changed, crash = self._do_the_work(grid, block, copies, passed, current_line(self._driver))
        if crash:
            raise crash.as_stop()
        for index, copy in changed.items():
            arrays[index].set(copy)


def drive(
    work: Any, kernel: EmptyKernel, arguments: Sequence[Any], lines: int, for_the_wire: bool, launcher: Launcher
) -> Ending:
    """Call the driver `work` with a stand-in for its kernel."""
    with simulated_cp(work), cupy_is_simulated():
        return call(work, (StandIn(kernel, work, launcher), *arguments), lines, for_the_wire)


def kernel_from_notebook(work: Any) -> str | None:
    """Return the name of a kernel in the notebook that the driver refers to, or None."""
    names = getattr(getattr(work, "__code__", None), "co_names", ())
    return next((name for name in names if is_named_kernel(work.__globals__.get(name))), None)


@contextlib.contextmanager
def cupy_is_simulated() -> Iterator[None]:
    """Let `import cupy` give the simulator meanwhile, for a driver that imports it in its own body."""
    real = sys.modules.get("cupy")
    sys.modules["cupy"] = rawsim
    try:
        yield
    finally:
        del sys.modules["cupy"]
        if real:
            sys.modules["cupy"] = real
