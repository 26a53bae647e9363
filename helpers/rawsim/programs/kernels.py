"""A program's kernels and device variables. Each launch becomes a call of a RawKernel, as a notebook would make it."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rawsim import frontend
from rawsim.analysis.regions import plain_name
from rawsim.arrays.ndarray import ndarray
from rawsim.device import geometry, gpus, streams
from rawsim.device.attributes import GPU
from rawsim.device.memory import Allocation, MemoryPointer
from rawsim.device.occupancy import occupancy
from rawsim.errors import Dim3, KernelError
from rawsim.frontend.compiled import Compiled
from rawsim.layout import WARP
from rawsim.profiler.profile import profile
from rawsim.programs.build import Build
from rawsim.programs.calls import CallFailed, Code, Run, Work
from rawsim.programs.managed_memory import ManagedMemory
from rawsim.programs.memory import Block, Memory
from rawsim.programs.stream_calls import StreamCalls
from rawsim.ptx.dwarf import Named, dtype_of
from rawsim.ptx.offsets import name_with_offsets
from rawsim.ptx.syntax import HALF_BITS
from rawsim.runtime.kernel import RawKernel, RawModule
from rawsim.settings import changed
from rawsim.wording import paragraphs, quote

SAMPLE = 64  # blocks of a launch from which its time is estimated
_MAX_DYNAMIC_SHARED = 8  # a cudaFuncAttribute
_runs = itertools.count()


@dataclass(frozen=True)
class _Launch:
    """A launch as RawKernel takes it. `pointers` has each pointer parameter's value and block, by its name."""

    kernel: RawKernel
    grid: Dim3
    block: Dim3
    arguments: tuple[Any, ...]
    shared: int
    line: int
    pointers: dict[str, tuple[int, Block | None]]

    def run(self, stream: streams.Stream | None = None) -> None:
        """Launch the kernel with these arguments, on `stream` or the current stream."""
        self.kernel(self.grid, self.block, self.arguments, shared_mem=self.shared, stream=stream)


class Kernels:
    """The kernels and variables that a program has registered, and what its kernels have printed."""

    def __init__(self, run: Run, blocks: Memory, managed: ManagedMemory, stream_calls: StreamCalls) -> None:
        """Start one run's empty registry of kernels and device variables."""
        self._run, self._blocks, self._managed, self._streams = run, blocks, managed, stream_calls
        self._number = next(_runs)
        self._modules: dict[int, RawModule] = {}
        self._symbols: dict[int, tuple[int, str]] = {}  # the unit and symbol of each, by its address on the host
        self._kernels: dict[tuple[int, str], RawKernel] = {}
        self._dynamic_shared: dict[int, int] = {}
        self._estimates: dict[object, float] = {}
        self._work: Work | None = None  # the latest launch
        self.printed: list[tuple[Work, str]] = []  # which the host has not waited for

    @property
    def has_launched(self) -> bool:
        """Whether any kernel has run."""
        return self._work is not None

    def registerKernel(self, unit: int, address: int, name: int, length: int) -> None:
        """Record the mangled name and the .cu file of the kernel that a host function's address stands for."""
        self._symbols[address] = unit, self._run.process.read(name, length).tobytes().decode()

    def registerVariable(self, unit: int, address: int, name: int, length: int, size: int) -> None:
        """Register a __device__, __constant__ or __managed__ variable under the host address that stands for it."""
        symbol = self._run.process.read(name, length).tobytes().decode()
        block = Block("managed" if symbol in self._run.build.managed else "variable", address, size)
        block.name = plain_name(symbol)
        with suppress(KernelError):  # the compiler may drop one that no kernel uses
            block.allocation = self._module(unit).get_global(symbol)._allocation
        self._managed.allocation(self._blocks.add(block))
        self._managed.variables.append(block)
        if block.is_mirrored:
            self._managed.download(block)

    def variable(self, address: int) -> Block:
        """Return the device variable that a symbol's host address stands for. Raise CallFailed if there is none."""
        block = self._blocks.find(address)
        if not block or not block.name or block.address != address:
            message = f"Bad symbol: {self._run.call} was given no __device__ or __constant__ variable."
            advice = "Pass the variable itself: with no &, and not its name in quotes."
            raise CallFailed(Code.cudaErrorInvalidSymbol, message, advice=advice, mistake=True)
        return block

    def cudaGetSymbolAddress(self, out: int, symbol: int) -> None:
        """Write a device variable's address to the program's pointer `out`."""
        block = self.variable(symbol)
        if not block.is_mirrored:
            base = self._managed.allocation(block).base
            block = self._blocks.add(Block("device", base, block.size, 0, block.name, block.allocation))
        self._run.process.write_number(self._run.require_pointer(out), "Q", block.address)

    def cudaGetSymbolSize(self, out: int, symbol: int) -> None:
        """Write a device variable's size in bytes to the program's pointer `out`."""
        self._run.process.write_number(self._run.require_pointer(out), "Q", self.variable(symbol).size)

    def _module(self, unit: int) -> RawModule:
        """Return the RawModule for the program's .cu file number `unit`, which is made at the first call."""
        if unit not in self._modules:
            option = f"--program={self._number}.{unit}"
            frontend.program_compilers[option] = partial(_compiled, self._run.build, unit, option)
            self._modules[unit] = RawModule(code=self._run.build.source.text, options=(option,))
        return self._modules[unit]

    def _kernel(self, address: int, offsets: tuple[int, ...] = ()) -> RawKernel:
        """Return the RawKernel that a host function's address stands for.

        With `offsets`, return its variant that takes a byte offset for each of those pointer parameters.
        """
        if address not in self._symbols:
            raise CallFailed(Code.cudaErrorInvalidDeviceFunction, f"{self._run.call} was given no __global__ function.")
        unit, symbol = self._symbols[address]
        key = address, name_with_offsets(symbol, offsets)
        if key not in self._kernels:
            self._kernels[key] = self._module(unit).get_function(key[1])
        if address in self._dynamic_shared:
            self._kernels[key].max_dynamic_shared_size_bytes = self._dynamic_shared[address]
        return self._kernels[key]

    def cudaLaunchKernel(self, address: int, arguments: int, shared: int, stream: int, *sizes: int) -> None:
        """Run a kernel, or record it in a graph. `sizes` has the grid's three, and then the block's."""
        kernel, chosen = self._kernel(address), self._streams.stream(stream)
        grid, block = (sizes[0], sizes[1], sizes[2]), (sizes[3], sizes[4], sizes[5])
        _require_configuration(kernel, grid, block, shared)
        launch = self._prepare(address, arguments, grid, block, shared)
        streams.submit(partial(self._before, launch, streams.recording(chosen)), chosen)
        try:
            launch.run(chosen if chosen.ptr else None)
        except KernelError as error:
            raise self._explain(error, launch) from None

    def _prepare(self, address: int, arguments: int, grid: Dim3, block: Dim3, shared: int) -> _Launch:
        """Read a launch's arguments from the program, and turn each into what a RawKernel takes."""
        process, parameters = self._run.process, self._kernel(address)._load().program.parameters
        places = process.read(arguments, 8 * len(parameters)).view(np.uint64).tolist()
        data = process.read_all([(at, each.type.size) for at, each in zip(places, parameters, strict=True)])
        values: list[Any] = []
        offsets, pointers = {}, {}
        for index, (parameter, raw) in enumerate(zip(parameters, data, strict=True)):
            if parameter.type.kind != "pointer":
                if parameter.type.kind in ("struct", "unknown"):
                    self._managed.to_device_pointers(raw, anywhere=True)
                values.append(_scalar(parameter, raw))
                continue
            pointer = int(raw.view(np.int64)[0])
            found = self._blocks.find(pointer)
            pointers[parameter.name] = pointer, found
            # A pointer that the kernel may not use keeps its value, and is a fault only if it is followed.
            if found and found.freed_on is None and found.kind != "variable":
                values.append(_array(parameter, self._managed.allocation(found)))
                pointer -= found.address
            else:
                values.append(None)
            if pointer:
                offsets[index] = pointer
        kernel = self._kernel(address, tuple(offsets))
        return _Launch(kernel, grid, block, (*values, *offsets.values()), shared, self._run.line, pointers)

    def _before(self, launch: _Launch, in_graph: bool) -> None:
        """Give the device the managed memory that a launch may use, and add its estimated time if events need that."""
        program = launch.kernel._load().program
        self._work = self._run.start_work(program.name, launch.line, streams.get_current_stream())
        blocks = [block for _, block in launch.pointers.values() if block]
        self._managed.take_over(blocks, program.has_loose_pointers, self._work)
        if self._run.is_timing:
            self._run.seconds += self._estimate(launch) + (gpus.GRAPH_NODE if in_graph else gpus.LAUNCH)

    def _estimate(self, launch: _Launch) -> float:
        """Return a kernel's estimated seconds, from a sample that is undone. A repeated launch is not counted again."""
        numbers = [value.tobytes() for value in launch.arguments if isinstance(value, np.generic)]
        key = launch.kernel, launch.grid, launch.block, launch.shared, *numbers
        if key not in self._estimates:
            self._estimates[key] = 0.0
            try:
                quietly = changed(profiler=None, found=[], tallies=(), show=self._keep_note)
                with quietly, profile(GPU.name, SAMPLE) as report:
                    launch.run()
                self._estimates[key] = sum(kernel.seconds for kernel in report.kernels.values())
            except KernelError:  # if the kernel is at fault, the launch itself says so
                name = launch.kernel._load().program.name
                self._run.notes[name] = f"Note: the time of {name} could not be estimated, so events count it as 0."
        return self._estimates[key]

    def show(self, text: str, is_note: bool) -> None:
        """Store a launch's output: a simulator's note until the program ends, and printf's until the host waits."""
        self._keep_note(text, is_note)
        if self._work and not is_note:
            self.printed.append((self._work, text))

    def _keep_note(self, text: str, is_note: bool) -> None:
        """Keep a simulator's note to show when the program ends. Ignore printf's text."""
        if is_note:
            self._run.notes[text] = text.strip()

    def _explain(self, error: KernelError, launch: _Launch) -> KernelError:
        """Return a kernel's error with the line of its launch, and with what the host did to cause it."""
        run, name = self._run, launch.kernel._load().program.name
        pointer, block = launch.pointers.get(error.array or "", (0, None))
        lines, given = [error.line or 0], f"{name} used {error.array}, which the launch set to"
        if error.kind == "bounds" and pointer and (block is None or block.kind == "variable"):
            if block:
                headline = (
                    f"Device variable as an argument: {given} {block.name}, whose address the host does not know."
                )
                return run.error("argument", headline, *lines, advice="Use it by name in the kernel, with no argument.")
            advice = (
                "A kernel cannot reach the host's memory. Allocate with cudaMalloc, copy the values over with "
                "cudaMemcpy, and pass that pointer."
            )
            return run.error(
                "argument",
                f"Host pointer in a kernel: {given} memory that CUDA did not allocate.",
                *lines,
                advice=advice,
            )
        if error.kind == "bounds" and block and block.freed_on is not None:
            what, when = self._blocks.describe(block), run.line_name(block.freed_on)
            return run.error(
                "bounds", f"Use after free: {given} {what}, which {when} had freed.", *lines, block.freed_on
            )
        story, lines = f"It was launched on {run.line_name(launch.line)}.", [launch.line]
        if error.kind == "uninitialized" and block and block.short_copy:
            line, size = block.short_copy
            story += (
                f" The copy on {run.line_name(line)} filled only {size:,} of the {block.size:,} bytes of {error.array}."
            )
            lines.append(line)
        elif error.kind in ("bounds", "uninitialized") and block and block.line:
            story += f" {error.array} has the {block.size:,} bytes that {run.line_name(block.line)} allocated."
            lines.append(block.line)
        error.args = error.kind, paragraphs(str(error), story, quote(run.build.source.text, *lines)), error.line
        return error

    def cudaFuncSetAttribute(self, address: int, attribute: int, value: int) -> None:
        """Let a kernel have more dynamic shared memory. Any other attribute is a hint."""
        most = GPU.shared - self._kernel(address).shared_size_bytes
        if attribute == _MAX_DYNAMIC_SHARED:
            if not 0 <= value <= most:
                message = f"{value:,} bytes of dynamic shared memory were asked for, and a {GPU.name} has {most:,}."
                raise CallFailed(Code.cudaErrorInvalidValue, message)
            self._dynamic_shared[address] = value

    def cudaFuncGetAttributes(self, out: int, address: int) -> None:
        """Fill a cudaFuncAttributes. clang cannot count registers, so those are 0."""
        kernel = self._kernel(address)
        sizes = kernel.shared_size_bytes, kernel.const_size_bytes, kernel.local_size_bytes
        rest = kernel.max_threads_per_block, 0, GPU.architecture, GPU.architecture, kernel.max_dynamic_shared_size_bytes
        self._run.process.write_number(self._run.require_pointer(out), "3Q5i", *sizes, *rest)

    def cudaOccupancyMaxActiveBlocksPerMultiprocessor(self, out: int, address: int, threads: int, shared: int) -> None:
        """Give the number of blocks that an SM can hold, if registers are no limit."""
        if threads < 1:
            raise CallFailed(Code.cudaErrorInvalidValue, f"A block cannot have {threads} threads.")
        fit = occupancy(GPU, threads, None, shared + self._kernel(address).shared_size_bytes)
        self._run.process.write_number(self._run.require_pointer(out), "i", fit.blocks)

    def cudaOccupancyMaxPotentialBlockSize(self, grid: int, block: int, address: int, shared: int, most: int) -> None:
        """Give the largest block that fills an SM best, and the grid that then fills the GPU."""
        kernel = self._kernel(address)
        sizes = range(min(most or kernel.max_threads_per_block, kernel.max_threads_per_block), 0, -WARP)
        fits = {size: occupancy(GPU, size, None, shared + kernel.shared_size_bytes) for size in sizes}
        best = max(fits, key=lambda size: fits[size].share)
        self._run.process.write_number(self._run.require_pointer(grid), "i", fits[best].blocks * GPU.sms)
        self._run.process.write_number(self._run.require_pointer(block), "i", best)


def _compiled(build: Build, unit: int, option: str, text: str, optimised: bool) -> Compiled:
    """Return a .cu file's PTX with a comment unique to this run, so that it gets its own __device__ variables."""
    return Compiled(f"// {option}\n{build.ptx(unit, text, optimised)}", {}, build.log)


def _require_configuration(kernel: RawKernel, grid: Dim3, block: Dim3, shared: int) -> None:
    """Fail the call if a GPU would refuse the launch."""
    start, threads = f"Bad launch of {kernel._load().program.name}:", math.prod(block)
    if threads > geometry.MAX_BLOCK[0]:
        message = f"{start} its block has {threads:,} threads, and a GPU allows {geometry.MAX_BLOCK[0]:,}."
        raise CallFailed(Code.cudaErrorInvalidConfiguration, message, advice="<<<>>> takes the grid, then the block.")
    for name, sizes, limits in (("grid", grid, geometry.MAX_GRID), ("block", block, geometry.MAX_BLOCK)):
        for axis, size, limit in zip("xyz", sizes, limits, strict=True):
            if not 1 <= size <= limit:
                message = f"{start} its {name} is {size:,} long in {axis}, and a GPU allows 1 to {limit:,}."
                raise CallFailed(Code.cudaErrorInvalidConfiguration, message)
    if threads > kernel.max_threads_per_block:
        message = (
            f"{start} its block has {threads:,} threads, and __launch_bounds__ allows {kernel.max_threads_per_block:,}."
        )
        raise CallFailed(Code.cudaErrorInvalidValue, message)
    if not 0 <= shared <= (most := kernel.max_dynamic_shared_size_bytes):
        message = f"{start} it asks for {shared:,} bytes of dynamic shared memory, and may have {most:,}."
        raise CallFailed(Code.cudaErrorInvalidValue, message)


def _scalar(parameter: Named, raw: np.ndarray) -> np.generic:
    """Return the bytes of an argument as a NumPy scalar of its parameter's type."""
    dtype = dtype_of(parameter.type)
    if [leaf.name for leaf in parameter.type.leaves()] == [HALF_BITS]:
        dtype = np.dtype(np.float16)
    value: np.generic = raw.view(f"V{len(raw)}" if dtype is None else dtype)[0]
    return value


def _array(parameter: Named, allocation: Allocation) -> ndarray | MemoryPointer:
    """Return a whole allocation as an array of the type that a parameter points to, where it divides into those."""
    target = parameter.type.parts[0]
    dtype = dtype_of(target) if target.kind not in ("struct", "void") else np.dtype(np.uint8)
    if dtype is None or allocation.size % dtype.itemsize:
        return MemoryPointer(allocation)
    return ndarray(allocation.size // dtype.itemsize, dtype, MemoryPointer(allocation))
