"""RawKernel and RawModule, as CuPy has them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rawsim.device import geometry, streams
from rawsim.device.attributes import GPU
from rawsim.device.memory import MemoryPointer
from rawsim.errors import Dim3, KernelError, Partial
from rawsim.frontend import nvcc
from rawsim.frontend.printf_formats import printf_mistakes
from rawsim.frontend.warnings import describe_warnings
from rawsim.runtime import gpu_limits
from rawsim.settings import Settings, count_launch, current
from rawsim.wording import paragraphs

if TYPE_CHECKING:
    from rawsim.device.ordering import Queue
    from rawsim.frontend.compiled import Resources
    from rawsim.runtime.image import Image
    from rawsim.runtime.launcher import Call, Launcher

_ATTRIBUTES = """
    max_threads_per_block shared_size_bytes const_size_bytes local_size_bytes num_regs ptx_version binary_version
    cache_mode_ca max_dynamic_shared_size_bytes preferred_shared_memory_carveout"""


class RawModule(Partial):
    """CUDA C with several kernels, template kernels, or variables that the host fills."""

    __module__ = "rawsim"

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | Path | None = None,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        """Keep CUDA C source and its options, to compile at first use. Raise for an option that the simulator lacks."""
        wanted = {
            "a compiled module from path=": path,
            f"backend={backend!r}": backend not in ("nvrtc", "nvcc"),
            "translate_cucomplex": translate_cucomplex,
            "jitify": jitify,
        }
        if feature := next((feature for feature, asked in wanted.items() if asked), None):
            raise KernelError("compile", f"The simulator does not support {feature}.")
        if not isinstance(code, str):
            raise TypeError(f"The code of a kernel is a string of CUDA C, not {type(code).__name__}.")
        if not isinstance(options, tuple) or not all(isinstance(option, str) for option in options):
            raise TypeError(f'options is a tuple of strings, such as ("-DSIZE=8",) with its comma, not {options!r}.')
        if backend == "nvcc" and name_expressions:
            raise ValueError('Only NVRTC can look up name_expressions. Leave out backend="nvcc".')
        self.code, self.options, self.backend = code, options, backend
        self.name_expressions = tuple(name_expressions or ())
        self._image: Image | None = None

    def _compiler_options(self) -> tuple[str, ...]:
        """Return the options for the compiler, translated to NVRTC's if the backend is "nvcc"."""
        return nvcc.translate_options(self.options) if self.backend == "nvcc" else self.options

    def _load(self) -> Image:
        """Return the compiled module, and compile it at the first call."""
        if self._image is None:
            from rawsim.runtime.image import load  # LLVM takes a while to import, and arrays do not need it

            self._image = load(self.code, self._compiler_options(), self.name_expressions)
        return self._image

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle or copy, without the compiled code."""
        return self.__dict__ | {"_image": None}

    def compile(self, log_stream: Any = None) -> None:
        """Compile the source now."""
        self._load()

    def get_function(self, name: str) -> RawKernel:
        """Return the kernel with this name."""
        kernel = RawKernel(self.code, name, self.options, self.backend)
        kernel._module = self
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        """Return a pointer to a __device__ or __constant__ variable."""
        return MemoryPointer(self._load().named_variable(name))


class RawKernel(Partial):
    """A kernel in CUDA C. It is compiled at its first launch: `kernel(grid, block, args)`."""

    __module__ = "rawsim"

    def __init__(
        self, code: str, name: str, options: tuple[str, ...] = (), backend: str = "nvrtc", **more: Any
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"RawKernel takes the code, then the kernel's name as a string, not {type(name).__name__}.")
        self._module = RawModule(code=code, options=options, backend=backend, **more)
        self._name = name
        self._launcher: Launcher | None = None
        self._dynamic_shared: int | None = None
        self._noted: set[object] = set()
        self._vetted: set[tuple[Dim3, int]] = set()  # each block and shared_mem that a GPU's limits were checked for

    code = property(lambda self: self._module.code)
    name = __name__ = property(lambda self: self._name)
    options = property(lambda self: self._module.options)
    backend = property(lambda self: self._module.backend)
    max_threads_per_block = property(lambda self: self._load().max_threads)
    shared_size_bytes = property(lambda self: self._load().workspace.static_shared)
    const_size_bytes = property(lambda self: sum(r.size for r in self._load().program.regions if r.space == "const"))
    local_size_bytes = property(lambda self: self._optimised(GPU.architecture)[0].program.locals_size)
    ptx_version = binary_version = property(lambda self: GPU.architecture)
    cache_mode_ca = property(lambda self: 0)
    preferred_shared_memory_carveout = -1  # a hint to a GPU, which may be set and changes nothing here
    attributes = property(lambda self: {name: getattr(self, name) for name in _ATTRIBUTES.split()})

    @property
    def num_regs(self) -> int | None:
        """The registers that a thread uses, as ptxas counts them for the simulated GPU.

        clang cannot tell, and gives None.
        """
        resources = self._optimised(GPU.architecture)[1]
        return resources.registers if resources else None

    @property
    def max_dynamic_shared_size_bytes(self) -> int:
        """The most that a launch's `shared_mem` may be."""
        return self._dynamic_shared or geometry.DEFAULT_SHARED - self.shared_size_bytes

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size: int) -> None:
        if not 0 <= size <= (limit := geometry.MAX_SHARED - self.shared_size_bytes):
            raise KernelError("launch", f"max_dynamic_shared_size_bytes can be 0 to {limit:,}, not {size:,}.")
        self._dynamic_shared = size

    def __repr__(self) -> str:
        return f"<RawKernel {self._name}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle or copy, without the compiled code."""
        return self.__dict__ | {"_launcher": None}

    def _load(self) -> Launcher:
        """Return the kernel's Launcher, and compile the kernel at the first call."""
        if self._launcher is None:
            self._launcher = self._module._load().launcher(self._name)
        return self._launcher

    def compile(self, log_stream: Any = None) -> None:
        """Compile the kernel now."""
        self._load()

    def __call__(self, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None) -> None:
        """Launch the kernel."""
        launcher = self._launcher or self._load()
        grid, block = geometry.dimensions(grid, block)
        if type(args) is not tuple:
            if not isinstance(args, list | tuple):
                raise KernelError(
                    "argument", "Wrong arguments: they go in a tuple. For only one, write (x,) with a comma."
                )
            args = tuple(args)
        if shared_mem or type(shared_mem) is not int:
            shared_mem = geometry.shared_bytes(shared_mem, self.shared_size_bytes, self._dynamic_shared)
        if (block, shared_mem) not in self._vetted:
            self._vet(launcher, block, shared_mem)
        if stream is not None or streams.captures:
            if streams.recording(stream):
                frozen = tuple(copy(value) if isinstance(value, np.ndarray) else value for value in args)
                call = grid, block, frozen, shared_mem, *launcher.signature.bind(frozen)
                streams.submit(lambda: self._execute(call, current(), None), stream)
                return
            stream = stream and stream.open_queue()
        views, held = launcher.signature.bind(args)
        settings = current()
        if settings.all_tallies:
            count_launch(settings.all_tallies)
        self._execute((grid, block, args, shared_mem, views, held), settings, stream)

    def _vet(self, launcher: Launcher, block: Dim3, shared_mem: int) -> None:
        """Raise if a GPU has too few registers for the block.

        Print, once each, notes on other GPU limits and on printf formats.
        """
        module, threads = self._module, math.prod(block)
        if threads <= launcher.max_threads and gpu_limits.may_lack_registers(launcher.program, threads):
            resources = module._load().resources(self._name, module._compiler_options(), module.name_expressions)
            gpu_limits.require_registers(self._name, threads, resources)
        notes = {
            "instructions": gpu_limits.instruction_notes(launcher.program, self.code),
            "shared memory": gpu_limits.shared_memory_notes(launcher.program.name, self.shared_size_bytes + shared_mem),
            "printf": printf_mistakes(self.code, module._load().log, launcher.program.printing_lines),
        }
        for topic, texts in notes.items():
            if texts and topic not in self._noted:
                self._noted.add(topic)
                current().show("\n".join(texts) + "\n", True)
        self._vetted.add((block, shared_mem))

    def _execute(self, call: Call, settings: Settings, queue: Queue | None) -> None:
        """Run a launch, through the profiler if one is on.

        On a fault, keep the launch for the debugger, and add warnings.
        """
        launcher, start = self._launcher or self._load(), None
        if launcher.copy_allowance > 0 or settings.captures:
            from rawsim.runtime.launch_start import before_launch

            start = before_launch(self, call, settings)
        try:
            if settings.profiler:
                settings.profiler.launch(self, call, settings, queue)
            else:
                launcher.launch(call, settings, queue, self._noted)
        except KernelError as error:
            if error.locations:  # a thread did something wrong, and a line that draws a warning may be why
                from rawsim.runtime.launch_start import after_fault

                after_fault(self, call, start, error)
                told = describe_warnings(self.code, self._module._compiler_options())
                error.args = error.kind, paragraphs(str(error), *told), error.line
            raise

    def _optimised(self, architecture: int) -> tuple[Launcher, Resources | None]:
        """Return this kernel's Launcher as optimised for a GPU architecture, and its registers and spills if known."""
        module = self._module
        return module._load().optimised(self._name, module._compiler_options(), module.name_expressions, architecture)
