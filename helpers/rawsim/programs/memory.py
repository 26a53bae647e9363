"""A program's memory: what it allocates and frees, and which allocation an address belongs to."""

from bisect import bisect, insort
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rawsim import layout
from rawsim.device import memory, streams
from rawsim.device.memory import Allocation
from rawsim.programs.calls import CallFailed, Code, Run, Work, mistake

# Managed and pinned memory is placed from here on, where no ordinary number is likely to look like a pointer into it.
FIRST_MAPPED = 0x3A5C_9100_0000
_GAP = 1 << 16  # between two pieces of it, and the unit in which Windows maps memory
_PITCH = 512
FILLER = np.uint64(0x5A5A_5A5B_5A5A_5A59)  # what managed memory starts with: a word that still holds it is unwritten


@dataclass(eq=False)
class Block:
    """One allocation or variable, which the program knows by `address`.

    If the host can use it too, the program has its own copy of the bytes, and `allocation` is made when a kernel first
    needs one: see managed_memory.py. For a __device__ variable, `address` is that of the host's empty stand-in.
    """

    kind: Literal["device", "managed", "pinned", "registered", "variable"]
    address: int
    size: int
    line: int = 0
    name: str = ""  # of a variable
    allocation: Allocation | None = None
    freed_on: int | None = None
    short_copy: tuple[int, int] | None = None  # the line and size of a copy that filled only its start
    is_pointed_to: bool = False  # whether device memory may hold a pointer to it
    users: list[Work] = field(default_factory=list)  # the launches since the device took its bytes over

    @property
    def is_mirrored(self) -> bool:
        """Whether both the host and kernels may use this memory: it is managed, pinned or registered."""
        return self.kind not in ("device", "variable")


class Memory:
    """All the blocks of one run. The freed ones stay, so that a later use can be named."""

    def __init__(self, run: Run) -> None:
        """Start one run's empty table of device and host allocations."""
        self._run = run
        self._on_device: dict[int, Block] = {}  # by the tag of its device addresses
        self.on_host: list[Block] = []  # in the order of their addresses
        self.freed_on_host: list[Block] = []
        self.mapped_end = FIRST_MAPPED

    def find(self, address: int) -> Block | None:
        """Return the allocation or variable that an address points into or just past, or None.

        A device address may also be far outside it.
        """
        if block := self._on_device.get(address >> layout.WINDOW_BITS):
            return block
        index = bisect(self.on_host, address, key=lambda block: block.address)
        block = self.on_host[index - 1] if index else None
        if block and address - block.address < block.size + (1 if address >= FIRST_MAPPED else 0):
            return block
        return None

    def describe(self, block: Block) -> str:
        """Return words for an allocation, such as "the device memory from line 7", or a variable's name."""
        if block.name:
            return block.name
        return f"the {block.kind} memory from {self._run.line_name(block.line)}"

    def add(self, block: Block) -> Block:
        """Register an allocation or variable so that `find` can look it up by address, and return it."""
        if block.kind == "device":
            self._on_device[block.address >> layout.WINDOW_BITS] = block
        else:
            insort(self.on_host, block, key=lambda block: block.address)
        return block

    def require_live(self, block: Block | None) -> None:
        """Fail the call in progress if it was given memory that has been freed."""
        if block and block.freed_on is not None:
            when = self._run.line_name(block.freed_on)
            message = f"Use after free: {self._run.call} was given {self.describe(block)}, which {when} had freed."
            raise mistake(message, block.line, block.freed_on)

    def cudaMalloc(self, out: int, size: int) -> None:
        """Allocate device memory, all of it unwritten."""
        self._run.require_pointer(out)
        address = 0
        if size:
            _require_room(size)
            allocation = Allocation(np.empty(size, np.uint8))
            allocation.mark_unwritten()
            memory.exposed.add(allocation)
            address = self.add(Block("device", allocation.base, size, self._run.line, allocation=allocation)).address
        self._run.process.write_number(out, "Q", address)

    def cudaMallocPitch(self, out: int, pitch_out: int, width: int, height: int) -> None:
        """Allocate device memory for rows that each start on a multiple of 512 bytes."""
        pitch = -(-width // _PITCH) * _PITCH
        self.cudaMalloc(out, pitch * height)
        self._run.process.write_number(self._run.require_pointer(pitch_out), "Q", pitch)

    def cudaMallocManaged(self, out: int, size: int) -> None:
        """Allocate memory for both the host and the device, all of it unwritten."""
        if address := self._map("managed", out, size):
            self._run.process.write(address, np.full(size // 8, FILLER).view(np.uint8))

    def cudaMallocHost(self, out: int, size: int) -> None:
        """Allocate pinned host memory, which kernels can use too."""
        self._map("pinned", out, size)

    def _map(self, kind: Literal["managed", "pinned"], out: int, size: int) -> int:
        """Map managed or pinned memory into the host process, write its address to `out`, and return that address."""
        self._run.require_pointer(out)
        address = 0
        if size:
            _require_room(size)
            if not (address := self._run.process.map(self.mapped_end, size)):
                raise CallFailed(Code.cudaErrorMemoryAllocation, f"The host has no room for {size:,} bytes.")
            self.mapped_end += (size // _GAP + 2) * _GAP
            self.add(Block(kind, address, size, self._run.line))
        self._run.process.write_number(out, "Q", address)
        return address

    def cudaHostRegister(self, address: int, size: int) -> None:
        """Pin memory that the program already has."""
        if self.find(address) or self.find(address + size - 1):
            raise CallFailed(Code.cudaErrorHostMemoryAlreadyRegistered, "That memory is already known to CUDA.")
        self.add(Block("registered", address, size, self._run.line))

    def cudaHostUnregister(self, address: int) -> None:
        """Forget memory that cudaHostRegister pinned."""
        block = self.find(address)
        if not block or block.kind != "registered":
            raise CallFailed(Code.cudaErrorHostMemoryNotRegistered, "cudaHostRegister has not pinned that memory.")
        streams.wait_for_device()
        self.on_host.remove(block)

    def cudaHostGetDevicePointer(self, out: int, address: int) -> None:
        """Give the address by which kernels know pinned memory, which is the host's own."""
        block = self.find(address)
        if not block or not block.is_mirrored:
            raise CallFailed(Code.cudaErrorInvalidValue, "Only pinned host memory has an address on the device.")
        self._run.process.write_number(self._run.require_pointer(out), "Q", address)

    def cudaFree(self, address: int) -> None:
        """Wait for the device, and free device or managed memory."""
        if address:
            block = self._block_to_free(address, "device", "managed")
            streams.wait_for_device()
            self._free(block)

    def cudaFreeAsync(self, address: int, stream: int) -> None:
        """Free device memory, with no wait."""
        if address:
            self._free(self._block_to_free(address, "device"))

    def cudaFreeHost(self, address: int) -> None:
        """Wait for the device, and free pinned memory."""
        if address:
            block = self._block_to_free(address, "pinned")
            streams.wait_for_device()
            self._free(block)

    def free_all(self) -> None:
        """Free every allocation, as cudaDeviceReset does."""
        for block in (*self._on_device.values(), *self.on_host):
            if not block.name and block.freed_on is None and block.kind != "registered":
                self._free(block)

    def _block_to_free(self, address: int, *kinds: str) -> Block:
        """Return the allocation that a free call was given.

        Raise CallFailed for a double free, a kind not in `kinds`, or a pointer that is not an allocation's start.
        """
        block, call = self.find(address), self._run.call
        if block is None:
            advice = "Memory from malloc goes to free, and memory from new to delete."
            raise mistake(f"Wrong free: {call} was given a pointer that CUDA did not allocate.", advice=advice)
        what = self.describe(block)
        if block.freed_on is not None:
            message = f"Double free: {call} was given {what}, which {self._run.line_name(block.freed_on)} had freed."
            raise mistake(message, block.line, block.freed_on)
        if block.kind not in kinds or block.name:
            raise mistake(f"Wrong free: {call} was given {what}.", block.line, advice=how_to_free(block))
        if address != block.address:
            raise mistake(f"Wrong free: {call} was given a pointer into {what}, and not its start.", block.line)
        return block

    def _free(self, block: Block) -> None:
        """Mark an allocation as freed on the current line, drop its device bytes, and unmap any host copy."""
        if block.allocation:
            memory.exposed.discard(block.allocation)
        block.freed_on, block.allocation, block.users = self._run.line, None, []
        if block.is_mirrored:
            self._run.process.unmap(block.address, block.size)
            self.freed_on_host.append(block)


def how_to_free(block: Block) -> str:
    """Return a sentence that says which CUDA call, if any, frees an allocation."""
    if block.name or block.kind == "registered":
        return "CUDA did not allocate it, so CUDA does not free it."
    return f"It is freed with {'cudaFreeHost' if block.kind == 'pinned' else 'cudaFree'}."


def _require_room(size: int) -> None:
    """Raise CallFailed with cudaErrorMemoryAllocation unless the device has room for `size` bytes."""
    try:
        memory.require_room(size % (1 << 64))
    except memory.OutOfMemoryError:
        room = min(memory.MAX_ARRAY_BYTES, max(0, memory.capacity() - memory.in_use()))
        message = f"Out of memory: {size % (1 << 64):,} bytes were asked for, and the simulator can give {room:,}."
        raise CallFailed(Code.cudaErrorMemoryAllocation, message) from None
