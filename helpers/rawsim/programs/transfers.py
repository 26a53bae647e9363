"""cudaMemcpy, cudaMemset and their kin. Each is taken as `height` rows of `width` bytes, which is usually one row."""

from dataclasses import dataclass

import numpy as np

from rawsim.device import gpus, stream_races, streams
from rawsim.device.attributes import GPU
from rawsim.device.footprints import READ, WRITE, ArrayUse
from rawsim.device.memory import Allocation
from rawsim.programs.calls import CallFailed, Code, Run, mistake
from rawsim.programs.kernels import Kernels
from rawsim.programs.managed_memory import ManagedMemory
from rawsim.programs.memory import Block, Memory
from rawsim.programs.stream_calls import StreamCalls
from rawsim.settings import add_to_tallies, current

_KINDS = "HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"  # as in cudaMemcpyKind


@dataclass(frozen=True)
class _End:
    """The source or the target of a copy. `room` has the bytes up to the end of a host array, or is negative."""

    address: int
    pitch: int
    block: Block | None
    room: int = -1

    @property
    def offset(self) -> int:
        """The bytes from the start of the allocation to this address."""
        assert self.block
        return self.address - self.block.address

    @property
    def is_device(self) -> bool:
        """Whether only the device can use this memory."""
        return bool(self.block and not self.block.is_mirrored)

    @property
    def allocation(self) -> Allocation | None:
        """The device memory that holds the current bytes, or None if the host process has them."""
        return self.block.allocation if self.block and (self.is_device or self.block.users) else None

    def rows(self, data: np.ndarray, width: int, height: int, start: int = 0) -> np.ndarray:
        """Return a (height, width) view of `data` from byte `start`, whose rows are `pitch` bytes apart."""
        return np.ndarray((height, width), np.uint8, data, start, (self.pitch, 1))


class Transfers:
    """The copies and fills of one run."""

    def __init__(
        self, run: Run, blocks: Memory, managed: ManagedMemory, stream_calls: StreamCalls, kernels: Kernels
    ) -> None:
        """Connect cudaMemcpy and cudaMemset to one run's allocations, managed memory, streams and device variables."""
        self._run, self._blocks, self._managed = run, blocks, managed
        self._streams, self._kernels = stream_calls, kernels

    def cudaMemcpy(self, to: int, to_pitch: int, to_room: int, of: int, of_pitch: int, of_room: int, *how: int) -> None:
        """Copy between any two places. `how` has the width, the height, the kind, the stream, and 1 for no wait."""
        target = self._end(to, to_pitch, to_room)
        self._copy(target, self._end(of, of_pitch, of_room), *how)

    cudaMemcpyAsync = cudaMemcpy2D = cudaMemcpy2DAsync = cudaMemcpy

    def cudaMemcpyToSymbol(self, symbol: int, offset: int, source: int, room: int, size: int, *how: int) -> None:
        """Copy into a __device__ or __constant__ variable."""
        target = _End(symbol + offset, size, self._kernels.variable(symbol))
        self._copy(target, self._end(source, size, room), size, 1, *how)

    def cudaMemcpyFromSymbol(self, symbol: int, offset: int, target: int, room: int, size: int, *how: int) -> None:
        """Copy out of a __device__ or __constant__ variable."""
        source = _End(symbol + offset, size, self._kernels.variable(symbol))
        self._copy(self._end(target, size, room), source, size, 1, *how)

    cudaMemcpyToSymbolAsync, cudaMemcpyFromSymbolAsync = cudaMemcpyToSymbol, cudaMemcpyFromSymbol

    def cudaMemset(self, address: int, pitch: int, byte: int, width: int, height: int, stream: int) -> None:
        """Set every byte of some device memory."""
        if not (width and height):
            return
        target, run = self._end(address, pitch), self._run
        if target.block is None:
            advice = "It is for device memory. For the host's, use memset."
            raise mistake(f"Host pointer: {run.call} was given memory that CUDA did not allocate.", advice=advice)
        self._require_inside(target, "set", width, height)
        name = f"{run.call} on {run.line_name(run.line)}"

        def work() -> None:
            """Fill the bytes, check for races between streams, and add the estimated time."""
            self._write(target, np.broadcast_to(np.uint8(byte % 256), (height, width)), None)
            self._find_races(name, width, height, (target, WRITE))
            run.seconds += gpus.LAUNCH + width * height / GPU.dram_rate

        streams.submit(work, self._streams.stream(stream))

    cudaMemsetAsync = cudaMemset2D = cudaMemset

    def _end(self, address: int, pitch: int, room: int = -1) -> _End:
        """Return the source or target of a copy at an address.

        Raise CallFailed if it is freed, or is a device variable's symbol.
        """
        block = self._blocks.find(address)
        self._blocks.require_live(block)
        if block and block.kind == "variable":
            advice = "The host does not know its address. Use cudaMemcpyToSymbol, or cudaGetSymbolAddress."
            raise mistake(f"Device variable: {self._run.call} was given {block.name} by name.", advice=advice)
        return _End(address, pitch, block, room)

    def _copy(self, target: _End, source: _End, width: int, height: int, kind: int, stream: int, is_async: int) -> None:
        """Check a copy, do it or record it in a graph, and wait for its stream if CUDA would."""
        run, chosen = self._run, self._streams.stream(stream)
        call, line, size = run.call, run.line, width * height
        if not 0 <= kind < len(_KINDS):
            raise CallFailed(Code.cudaErrorInvalidMemcpyDirection, f"{kind} is no cudaMemcpyKind.", mistake=True)
        if not size:
            return
        self._require_direction(target, source, _KINDS[kind])
        self._require_inside(source, "read", width, height)
        self._require_inside(target, "write", width, height)
        # Even an asynchronous copy waits if it goes to host memory that is not pinned.
        waits = target.block is None if is_async else not (target.is_device and source.is_device)
        if not is_async:
            streams.refuse_capture(call, chosen)

        def work() -> None:
            """Copy the bytes, wait if CUDA would, check for races between streams, and add the estimated time."""
            started = run.start_work(call, line, chosen)
            if waits:
                streams.wait(call, chosen)
            data, marks = self._read(source, width, height)
            if marks is not None and marks.all() and not target.is_device:
                note = f"Note: on {run.line_name(line)}, {call} copied memory that nothing had written."
                run.notes.setdefault(("unwritten", line), f"{note} On a GPU it would hold whatever was there before.")
            self._write(target, data, marks)
            self._find_races(f"{call} on {run.line_name(line)}", width, height, (source, READ), (target, WRITE))
            if waits:
                streams.wait(call, chosen)
            elif target.block and source.is_device and not target.allocation and height == 1:
                self._managed.watch_copy(target.address, width, started)
            self._count(target, source, size)

        streams.submit(work, chosen)
        if target.is_device and target.block and not target.offset:
            target.block.short_copy = (line, size) if size < target.block.size and height == 1 else None

    def _require_direction(self, target: _End, source: _End, kind: str) -> None:
        """Fail the call if its kind says that a pointer is on the side where it is not."""
        call = self._run.call
        for end, role in ((target, "target"), (source, "source")):
            if not end.address:
                raise mistake(f"Null pointer: the {role} of {call} is null.", advice="Has it been allocated?")
        if kind == "Default":
            return
        said_source, said_target = kind.split("To")
        wrong = [
            f"its {role} is {self._blocks.describe(end.block) if end.block else 'host memory'}"
            for end, role, said in ((target, "target", said_target), (source, "source", said_source))
            if (end.block is None if said == "Device" else end.is_device)
        ]
        if wrong:
            lines = [end.block.line for end in (target, source) if end.block]
            advice = "The target comes first and the source second, as in an assignment."
            message = f"Wrong direction: {call} was told cudaMemcpy{kind}, but {' and '.join(wrong)}."
            raise mistake(message, *lines, advice=advice)

    def _require_inside(self, end: _End, verb: str, width: int, height: int) -> None:
        """Fail the call if its rows go outside their block, or outside a host array whose size is known."""
        call, size = self._run.call, (end.pitch * (height - 1) + width) % (1 << 64)
        if height > 1 and end.pitch < width:
            message = f"{call} was given rows of {width:,} bytes that lie only {end.pitch:,} bytes apart."
            raise CallFailed(Code.cudaErrorInvalidPitchValue, message, mistake=True)
        advice = "Every size in CUDA's runtime is in bytes: n values take n * sizeof(the type)."
        start = f"Past the end: {call} was asked to {verb} {size:,} bytes"
        if end.block and not 0 <= end.offset <= end.block.size - size:
            where = f", from byte {end.offset:,}" if end.offset else ""
            message = f"{start}{where}, and {self._blocks.describe(end.block)} has {end.block.size:,}."
            raise mistake(message, end.block.line, advice=advice)
        if not end.block and 0 <= end.room < size:
            message = f"{start}, and the host memory at that pointer has {end.room:,}."
            advice += "\nCUDA does not know where a host array ends, so it would have gone on past it, or crashed."
            raise self._run.error("bounds", message, advice=advice)

    def _read(self, source: _End, width: int, height: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a source's rows, with pointers as the device knows them, and which bytes are unwritten, if any is."""
        if allocation := source.allocation:
            parts = allocation.bytes, allocation.unwritten
            data, marks = (None if part is None else source.rows(part, width, height, source.offset) for part in parts)
            assert data is not None
            return data, marks
        data = self._run.process.read(source.address, source.pitch * (height - 1) + width)
        self._managed.to_device_pointers(data)
        return source.rows(data, width, height), None

    def _write(self, target: _End, data: np.ndarray, marks: np.ndarray | None) -> None:
        """Put rows into a target. `marks` says which of their bytes are unwritten."""
        height, width = data.shape
        if (allocation := target.allocation) is None:
            for number, row in enumerate(data):
                row = self._managed.to_host_pointers(np.ascontiguousarray(row))
                self._run.process.write(target.address + number * target.pitch, row)
            return
        target.rows(allocation.bytes, width, height, target.offset)[...] = data
        if marks is None and data.size == allocation.size:
            allocation.mark_written()
        elif marks is not None or allocation.unwritten is not None:
            target.rows(allocation.marks(), width, height, target.offset)[...] = 0 if marks is None else marks

    def _find_races(self, name: str, width: int, height: int, *ends: tuple[_End, int]) -> None:
        """Raise if work on another stream uses the same device memory, with nothing to put the two in order."""
        uses = []
        for end, access in ends:
            if allocation := end.allocation:
                view = end.rows(allocation.bytes, width, height, end.offset)
                uses.append((allocation, ArrayUse(name, access, allocation.record.data, view, is_of_program=True)))
        if uses:
            current().deliver(stream_races.record_array_operation(uses))

    def _count(self, target: _End, source: _End, size: int) -> None:
        """Add a copy to the estimated time, and to a profile."""
        if target.is_device and source.is_device:
            self._run.seconds += gpus.LAUNCH + 2 * size / GPU.dram_rate
        elif target.is_device or source.is_device:
            self._run.seconds += gpus.COPY + size / GPU.host_rate
            side = "device" if target.is_device else "host"
            add_to_tallies(**{f"copies_to_{side}": 1, f"bytes_to_{side}": size})
