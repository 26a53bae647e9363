"""Freeze a launch's arguments, and run it again on the simulator, wherever it first ran."""

from __future__ import annotations

import io
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rawsim
from rawsim.settings import current, trace
from rawsim.traces import TracedLaunch
from wavefront.device.copying import ALIGNMENT
from wavefront.device.simulation import simulated_kernel
from wavefront.errors import InputError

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
        if not isinstance(args, tuple | list):
            raise InputError("A kernel's arguments go in a tuple, such as (H, out, n). For just one, write (out,).")
        self.kernel = simulated_kernel(kernel)
        self.grid, self.block, self.shared_mem = grid, block, shared_mem
        self._args = [_Slice(arg.shape, arg.dtype) if is_array(arg) else arg for arg in args]
        self._buffers: list[bytearray] = []
        # In the order of their addresses, an array that starts before the last buffer's end shares that buffer.
        start = end = 0
        for address, k in sorted((_address(arg, k), k) for k, arg in enumerate(args) if is_array(arg)):
            content = (args[k] if isinstance(args[k], np.ndarray) else args[k].get()).tobytes()
            if address >= end or not args[k].flags.c_contiguous:
                start = address if isinstance(args[k], np.ndarray) else address - address % ALIGNMENT
                self._buffers.append(bytearray(address - start))
            self._args[k].buffer, self._args[k].offset = len(self._buffers) - 1, address - start
            self._buffers[-1][address - start : address - start + len(content)] = content
            end = start + len(self._buffers[-1]) if args[k].flags.c_contiguous else 0

    @property
    def nbytes(self) -> int:
        return sum(map(len, self._buffers))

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
        buffers = [_on_simulator(buffer) for buffer in self._buffers]
        return tuple(arg.of(buffers) if isinstance(arg, _Slice) else arg for arg in self._args)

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
    headline, _, details = str(finding).partition("\n")
    if headline.startswith("Endless loop"):
        headline = (
            f"Stopped: {kernel} was still going after {rounds:,} loop rounds in all its threads, this view's limit.\n"
            "Either a loop never ends, or the launch is only too long to show: then try a smaller input."
        )
        finding.args = finding.kind, f"{headline}\n{details}", finding.line


@dataclass
class _Slice:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    buffer: int = 0
    offset: int = 0

    def of(self, buffers: list[Any]) -> Any:
        end = self.offset + self.dtype.itemsize * int(np.prod(self.shape))
        return buffers[self.buffer][self.offset : end].view(self.dtype).reshape(self.shape)


def _on_simulator(buffer: bytearray) -> Any:
    """A device copy in which words that still hold the pattern of `empty` count as unwritten, as they did."""
    host = np.frombuffer(buffer, np.uint8)
    unwritten = host[: len(host) // 4 * 4].view(np.uint32) == rawsim.poison(np.uint32)
    if not unwritten.any():
        return rawsim.asarray(host)
    written = np.pad(~unwritten.repeat(4), (0, len(host) % 4), constant_values=True)
    device = rawsim.empty(len(host), np.uint8)
    device[rawsim.asarray(written)] = rawsim.asarray(host[written])
    return device


def is_array(arg: Any) -> bool:
    """A NumPy array stands for a device array, unless it is a lone number or struct, which goes by value."""
    if isinstance(arg, np.ndarray):
        return arg.ndim > 0 and not arg.dtype.hasobject and not (arg.size == 1 and arg.dtype.names)
    return hasattr(arg, "get") and hasattr(arg, "dtype")


def _address(array: Any, position: int) -> int:
    if isinstance(array, np.ndarray):
        return array.ctypes.data
    if not array.flags.c_contiguous:
        raise InputError(
            f"Argument {position + 1} is a strided or transposed view. A kernel gets only the address of its first "
            "element, and would read the wrong ones. Pass cp.ascontiguousarray(...) of it."
        )
    return array.data.ptr
