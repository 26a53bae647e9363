"""The memory that a launch works in, apart from its arrays: shared memory, stacks, and room for findings."""

import ctypes
from collections.abc import Callable

import numpy as np

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.analysis.regions import DYNAMIC_SHARED, FIRST_PARAMETER
from rawsim.checkers import barriers, happens_before, races, tracing, vector_clocks
from rawsim.codegen import printing
from rawsim.codegen.frames import STACK_LIMIT, FrameLayout
from rawsim.device import memory
from rawsim.device.geometry import DEFAULT_SHARED, MAX_SHARED
from rawsim.device.memory import VIEW, Allocation, address_of, aligned_zeros
from rawsim.errors import Dim3, KernelError
from rawsim.layout import FINDING_SIZE, SETUP, SPACES, STATE, WARP, Fault, Finding, LaunchSetup, Memory

_ALIGNMENT = 16
_SHARED_ROOM = MAX_SHARED + (64 << 10)  # alignment wastes some
_MARGIN = WARP * layout.WIDEST  # for a row whose idle lanes lie before the first array

_shared, _shared_unwritten, _shared_shadow, _shared_summaries = (
    aligned_zeros((_MARGIN + _SHARED_ROOM) * each)[_MARGIN * each :] for each in (1, 1, layout.PAIR, layout.PAIR)
)
_buffers: dict[str, np.ndarray] = {}
on_rewind: list[Callable[[], None]] = []  # each forgets readings of the clock that a higher layer keeps


def buffer(name: str, size: int) -> np.ndarray:
    """Return the shared scratch buffer `name`, grown to at least `size` bytes. Untouched pages cost nothing."""
    if name not in _buffers or _buffers[name].size < size:
        _buffers[name] = aligned_zeros(1 << max(12, (size - 1).bit_length()))
    return _buffers[name]


def rewind_clock() -> None:
    """Reset the race checker's logical clock before it overflows, and clear every timestamp that was taken from it."""
    memory.clear_shadows()
    _shared_shadow.fill(0)
    _shared_summaries.fill(0)
    for forget in on_rewind:
        forget()
    happens_before.forget_times()
    barriers.forget_times()
    STATE.now = layout.TICK


def block_starts() -> np.ndarray:
    """Return a copy of the clock at the start of each block of the last launch."""
    return _words(SETUP.history, STATE.block + 1 if SETUP.checking else 0, 1)[:, 0].view(np.uint64)


def traced() -> np.ndarray:
    """Return a copy of the accesses that the last launch kept for trace()."""
    return _words(SETUP.traced, min(STATE.traced_count, tracing.MAX_TRACED), tracing.TRACED_WORDS)


def printed() -> list[bytes]:
    """Return a copy of what the last launch gave to printf."""
    first, size = ctypes.addressof(printing.PRINTED), printing.ENTRY_SIZE
    return [ctypes.string_at(first + n * size, size) for n in range(min(STATE.printed, printing.MAX_PRINTED))]


def _words(address: int, rows: int, columns: int) -> np.ndarray:
    """Return a copy of the 64-bit words at a host address, as an array of this many rows and columns."""
    return np.frombuffer(ctypes.string_at(address, rows * columns * 8), np.int64).reshape(rows, columns)


class Workspace:
    """One kernel's shared and local regions. `tail` has the Views of the regions that follow the parameters."""

    def __init__(self, program: Program, variables: dict[int, Allocation]) -> None:
        """Lay out a kernel's shared and local variables. Raise KernelError if they exceed a GPU's limits."""
        self._program = program
        self.static_shared = sum(region.size for region in program.regions if region.space == "shared")
        for what, size, limit in (
            ("__shared__ arrays take {:,} bytes a block", self.static_shared, DEFAULT_SHARED),
            ("local arrays take {:,} bytes a thread", program.locals_size, STACK_LIMIT),
        ):
            if size > limit:
                raise KernelError("compile", f"{program.name}'s {what.format(size)}, and a GPU allows {limit:,}.")
        self._memories: dict[int, Memory] = {}
        self._shared_end = 0
        first = FIRST_PARAMETER + len(program.parameters)
        self.tail = b"".join(
            variables[number].view(0, region.size) if number in variables else self._place(number)
            for number, region in enumerate(program.regions[first:], first)
        )
        self._place(DYNAMIC_SHARED)
        self._after_barriers = barriers.after_barriers_table(program)
        self._signals = races.signals_table(program)
        self._findings = buffer("findings", len(program.sites) * len(Fault) * FINDING_SIZE)

    def _place(self, number: int) -> bytes:
        """Lay out shared or local variable `number`, create its Memory record, and return its packed View."""
        region, base, start = self._program.regions[number], layout.base_address(number + 1), self._shared_end
        if region.space == "local":
            record = Memory(
                base, 0, self._program.locals_size * WARP, 0, SPACES["local"], self._program.local_units[number]
            )
        else:
            data, unwritten, shadow = map(address_of, (_shared, _shared_unwritten, _shared_shadow))
            record = Memory(base, data + start, unwritten + start, shadow + start * layout.PAIR, SPACES["shared"])
            record.summaries = address_of(_shared_summaries) + start * layout.PAIR
            self._shared_end += -(-region.size // _ALIGNMENT) * _ALIGNMENT
        self._memories[number] = record
        return VIEW.pack(ctypes.addressof(record), region.start, region.size)

    def head(
        self, grid: Dim3, block: Dim3, shared_mem: int, granularities: list[int], frames: FrameLayout, **fields: int
    ) -> tuple[bytes, object]:
        """Build the start of a launch's packet: its LaunchSetup and the View of dynamic shared memory.

        Return those bytes, and the buffers that they point into. `fields` are those of a LaunchSetup that depend on the
        settings. `tracing` asks for room.
        """
        program, blocks, threads = self._program, grid[0] * grid[1] * grid[2], block[0] * block[1] * block[2]
        stacks = -(-threads // WARP) if program.threads_wait else 1
        sizes = {"frames": frames.stack_size * stacks, "history": 8 * blocks, "registers": frames.registers_size}
        sizes["copied_marks"] = len(program.sites) * WARP * layout.WIDEST
        if program.has_fences and fields["checking"]:
            sizes["clocks"] = vector_clocks.ROOM
        if fields.pop("tracing"):
            sizes["traced"] = tracing.MAX_TRACED * tracing.TRACED_WORDS * 8
        buffers = {name: buffer(name, size) for name, size in sizes.items()}
        buffers |= {
            "granularities": np.array(granularities, np.uint8),
            "after_barriers": self._after_barriers,
            "signals": self._signals,
            "findings": self._findings,
        }
        buffers |= {"shared": _shared, "shared_unwritten": _shared_unwritten}
        record = LaunchSetup(
            *grid,
            *block,
            blocks=blocks,
            threads=threads,
            regions=len(granularities),
            shared_size=self._shared_end + shared_mem,
            frame_size=frames.frame_size,
            resume_slot=frames.resume_slot,
            warps_interleave=program.yields or program.has_fences,
            lanes_interleave=program.has_warp_operations,
            stack_size=frames.stack_size if program.threads_wait else 0,
            **{name: address_of(array) for name, array in buffers.items()},
            **fields,
        )
        record.frames += frames.head_size
        dynamic = VIEW.pack(ctypes.addressof(self._memories[DYNAMIC_SHARED]), 0, shared_mem)
        return bytes(record) + dynamic, buffers

    def take_findings(self) -> list[tuple[int, Fault, Finding]]:
        """Return and clear the findings: each one's site, fault and record, in the order of finding."""
        if not STATE.found:
            return []
        rows = self._findings[: len(self._program.sites) * len(Fault) * FINDING_SIZE].reshape(-1, FINDING_SIZE)
        threads, found = rows.view(np.uint64)[:, 0], []
        for index in np.flatnonzero(threads).tolist():
            found.append((index // len(Fault), Fault(index % len(Fault)), Finding.from_buffer_copy(rows[index].data)))
            threads[index] = 0
        STATE.found = 0
        return sorted(found, key=lambda each: each[2].order)
