"""Keep the two copies of managed and pinned memory in step, and catch the host at memory that it may not use.

A launch takes a block's bytes over from the program, and they go back when the host has waited. Meanwhile the program
reports any use of them. It is a fault only if a kernel has changed that very byte, since a GPU lets the host work
beside a kernel. The same watch catches freed memory, __device__ variables, and the target of an asynchronous copy.
"""

from dataclasses import dataclass

import numpy as np

from rawsim import layout
from rawsim.device import memory
from rawsim.device.memory import Allocation
from rawsim.errors import KernelError
from rawsim.programs.calls import Run, Work
from rawsim.programs.instrument import Touch
from rawsim.programs.memory import FILLER, FIRST_MAPPED, Block, Memory, how_to_free
from rawsim.wording import capitalised

_MOST_WATCHED = 256  # as in forward.c
_MOST_FREED_WATCHED = 16
_MOST_HARMLESS = 2000  # uses of unchanged bytes after which a watch ends, since each costs a message
_VERBS = {Touch.READ: "read", Touch.WRITE: "wrote to", Touch.FREE: "freed", Touch.SIGNAL: "used"}


@dataclass(eq=False)
class _Unfinished:
    """Host bytes that `work` writes. Where `changed` is given, only those that it marks."""

    address: int
    size: int
    work: Work
    changed: np.ndarray | None = None
    harmless: int = 0


class ManagedMemory:
    """The blocks whose bytes the device has taken over, and the ranges that the program must report."""

    def __init__(self, run: Run, blocks: Memory) -> None:
        """Start one run's tracking of managed and pinned memory, with nothing on the device and nothing watched."""
        self._run, self._blocks = run, blocks
        self._taken: list[Block] = []
        self._by_tag: dict[int, Block] = {}
        self._unfinished: list[_Unfinished] = []
        self._table, self._watched = 0, list[tuple[int, int]]()
        self.variables: list[Block] = []

    def start(self, table: int) -> None:
        """Store the address of the host program's table of watched ranges, any use of which it reports to us."""
        self._table = table

    def allocation(self, block: Block) -> Allocation:
        """Return the device-side memory of an allocation or variable, and create it if there is none."""
        if block.allocation is None:
            block.allocation = Allocation(np.zeros(block.size, np.uint8))
        memory.exposed.add(block.allocation)
        if block.is_mirrored:
            self._by_tag[block.allocation.base >> layout.WINDOW_BITS] = block
        return block.allocation

    def take_over(self, blocks: list[Block], follows_pointers: bool, work: Work) -> None:
        """Copy to the device the managed and pinned memory that a launch may use, and note the launch as its user.

        That is `blocks`, the __managed__ variables and, with `follows_pointers`, any that a stored pointer may lead to.
        """
        wanted = {block for block in (*blocks, *self.variables) if block.is_mirrored}
        done: set[Block] = set()
        while True:
            if follows_pointers:
                wanted.update(block for block in self._by_tag.values() if block.is_pointed_to)
            if wanted == done:
                return
            for block in wanted - done:
                if block.freed_on is None:
                    if not block.users:
                        self._upload(block)
                    block.users = [*(each for each in block.users if each.queue is not work.queue), work]
            done |= wanted

    def _upload(self, block: Block) -> None:
        """Copy a managed or pinned allocation from the host process to the device, and translate the pointers in it."""
        allocation = self.allocation(block)
        allocation.bytes[:] = self._run.process.read(block.address, block.size)
        unwritten = _words(allocation.bytes) == FILLER
        allocation.mark_written()
        if unwritten.any():
            allocation.marks()[: 8 * len(unwritten)] = unwritten.repeat(8)
        self.to_device_pointers(allocation.bytes)
        self._taken.append(block)

    def download(self, block: Block) -> np.ndarray:
        """Copy a managed or pinned allocation from the device back to the host process, and return its bytes."""
        data = self.to_host_pointers(self.allocation(block).bytes)
        self._run.process.write(block.address, data)
        block.users = []
        return data

    def to_device_pointers(self, data: np.ndarray, anywhere: bool = False) -> None:
        """Turn each pointer to managed or pinned memory among some bytes into the device's address for it.

        A variable or registered memory may lie at a small address, so those are sought only with `anywhere`.
        """
        if not self._blocks.on_host:
            return
        words = _words(data)
        low, high = (1, 1 << 48) if anywhere else (FIRST_MAPPED, self._blocks.mapped_end)
        for index in np.flatnonzero((words >= low) & (words < high)):
            block = self._blocks.find(address := int(words[index]))
            if block and block.is_mirrored and block.freed_on is None:
                block.is_pointed_to = True
                words[index] = self.allocation(block).base + address - block.address

    def to_host_pointers(self, data: np.ndarray) -> np.ndarray:
        """Return some bytes of the device, with each pointer to managed or pinned memory as the host knows it."""
        if not self._by_tag:
            return data
        words = _words(data := data.copy())
        for index in np.flatnonzero(np.isin(words >> layout.WINDOW_BITS, np.array(list(self._by_tag), np.uint64))):
            tag = int(words[index]) >> layout.WINDOW_BITS
            block, offset = self._by_tag[tag], int(words[index]) - layout.base_address(tag)
            if 0 <= offset <= block.size:
                words[index] = block.address + offset
        return data

    def watch_copy(self, address: int, size: int, work: Work) -> None:
        """Watch the host target of an asynchronous copy, so that using it before a synchronise is reported."""
        self._unfinished = [*self._unfinished[-_MOST_WATCHED // 2 :], _Unfinished(address, size, work)]

    def after_call(self) -> None:
        """Copy back the managed memory that the host has waited for, and update the program's watched ranges."""
        for block in self._taken:
            if any(work.is_finished for work in block.users):
                self.download(block)
        self._taken = [block for block in self._taken if block.users]
        self._unfinished = [each for each in self._unfinished if not each.work.is_finished]
        variables = [block for block in self.variables if not block.is_mirrored]
        watched: list[Block | _Unfinished] = [
            *self._taken,
            *self._unfinished,
            *self._blocks.freed_on_host[-_MOST_FREED_WATCHED:],
            *variables,
        ]
        ranges = [(each.address, each.size) for each in watched[:_MOST_WATCHED]]
        if ranges != self._watched:
            self._watched = ranges
            start = min((address for address, _ in ranges), default=0)
            end = max((address + size for address, size in ranges), default=0)
            table = np.array([start, end - start, len(ranges), *np.ravel(ranges)], np.uint64)
            self._run.process.write(self._table, table.view(np.uint8))

    def touch(self, address: int, how: int) -> None:
        """Check the host's read, write or free of a device address or a watched one.

        Raise KernelError if it is a fault.
        """
        block, verb = self._blocks.find(address), _VERBS[Touch(how)]
        if block and (error := self._forbidden(block, Touch(how))):
            raise error
        if block and block.users:
            work, before = block.users[-1], self._run.process.read(block.address, block.size)
            if (changed := self.download(block) != before).any():
                self._unfinished.append(_Unfinished(block.address, block.size, work, changed))
        for each in list(self._unfinished):
            if 0 <= (offset := address - each.address) < each.size:
                # The access's size is not known. A change to any byte of its aligned word counts.
                is_changed = each.changed is None or each.changed[offset : (offset // 4 + 1) * 4].any()
                if is_changed and how != Touch.SIGNAL:
                    raise self._too_early(verb, block, each.work)
                each.harmless += 1
                if how == Touch.SIGNAL or each.harmless > _MOST_HARMLESS:
                    self._unfinished.remove(each)

    def _forbidden(self, block: Block, how: Touch) -> KernelError | None:
        """Return the error for a host access to device or freed memory, or for free() of CUDA's, or else None."""
        run, what = self._run, self._blocks.describe(block)
        if how == Touch.FREE and block.kind != "registered":
            headline = f"Wrong free: the host's free or delete was given {what}."
            return run.error("argument", headline, block.line, advice=how_to_free(block))
        if block.freed_on is not None:
            headline = (
                f"Use after free: the host {_VERBS[how]} {what}, which {run.line_name(block.freed_on)} had freed."
            )
            return run.error("bounds", headline, block.line, block.freed_on)
        if block.kind == "variable":
            call = "cudaMemcpyToSymbol" if how == Touch.WRITE else "cudaMemcpyFromSymbol"
            advice = f"On a real GPU, the host would get an empty stand-in that no kernel sees. Use {call}."
            return run.error("bounds", f"Device variable on the host: the host {_VERBS[how]} {what}.", advice=advice)
        if block.kind == "device":
            fix = "Fill a host array, and copy it over" if how == Touch.WRITE else "Copy the values to a host array"
            advice = (
                f"Only kernels can use that memory. On a real GPU the program would crash here. {fix} with cudaMemcpy."
            )
            headline = f"Device pointer on the host: the host {_VERBS[how]} {what}."
            return run.error("bounds", headline, block.line, advice=advice)
        return None

    def _too_early(self, verb: str, block: Block | None, work: Work) -> KernelError:
        """Return the error for a host access to memory that a launch or a copy may still be writing."""
        what = self._blocks.describe(block) if block else "memory"
        headline = f"No synchronise: the host {verb} {what} while {work.name} may still be writing it."
        advice = (
            f"{capitalised(self._run.line_name(work.line))} only starts the work, and the host goes on at once. On a "
            "GPU, either can be first. Call cudaDeviceSynchronize() in between."
        )
        return self._run.error("race", headline, work.line, advice=advice)


def _words(data: np.ndarray) -> np.ndarray:
    """Return a view of some bytes as 64-bit words, without any odd bytes at the end."""
    return data[: len(data) // 8 * 8].view(np.uint64)
