"""Put global memory back at the end of a counting run. A sector is saved before the launch's first store to it."""

import ctypes

from rawsim.checkers.hooks import Hooks, Request, Running
from rawsim.checkers.locate import locate
from rawsim.ir import Code, Fields, Value
from rawsim.layout import (
    SECTOR,
    SPACES,
    UNKNOWN,
    WINDOW_BITS,
    Memory,
    Record,
    SectorClocks,
    View,
    counting_routine,
    record,
    state,
)
from rawsim.profiler import pool

_LOOK_AHEAD = 16  # sectors
_POOL = pool.Pool(most=1 << 32)


@record
class _Saved(Record):
    """The sector's bytes follow."""

    previous: int
    data: int
    size: int


class Undo(Hooks):
    """The hooks that save each sector before it is changed, and restore them all at the end."""

    def __init__(self, running: Running) -> None:
        """Emit code that turns on the saving of overwritten sectors at a launch's start, with an empty undo list."""
        super().__init__(running)
        now = state(self.code)
        now.undoing = 1
        now.last_saved = now.sectors_written = 0

    def request(self, request: Request) -> None:
        """Emit code that saves the old bytes of the sectors that a store to global memory is about to change."""
        if request.site.writes and "global" in self.program.spaces(request.site):
            save_sectors(self.code, request.addresses(), self.running.lanes)

    def end_launch(self) -> None:
        """Emit code that copies every saved sector back, which undoes the launch's stores."""
        restore_sectors(self.code)


@counting_routine
def save_sectors(code: Code, addresses: Value, lanes: Value) -> None:
    """Emit the routine that saves a copy of the global-memory sector at each lane's address, once in a launch."""
    last, tag, found = code.variable(-1), code.variable(-1), code.variable(0)
    with code.each_bit(lanes) as lane:
        address = code.load(addresses + lane * 8)
        with code.when(last.get().ne(address // SECTOR)):
            last.set(address // SECTOR)
            with code.when(tag.get().ne(address >> WINDOW_BITS)):
                tag.set(address >> WINDOW_BITS)
                found.set(0)
                region = locate(code, address)
                with code.when(region.ne(UNKNOWN)):
                    memory = Memory.at(View.at(state(code).views, region).memory)
                    found.set(memory.space.eq(SPACES["global"]).choose(memory.address, 0))
            memory = Memory.at(found.get())
            with code.when(memory.address.ne(0)), code.when(address - memory.base < memory.size):
                _save_sector(code, memory, address - memory.base)


def _save_sector(code: Code, memory: Fields, offset: Value) -> None:
    """Emit code that adds a copy of the sector at `offset` in `memory` to the undo list, unless it is there already."""
    now, start = state(code), offset & -SECTOR
    clocks, launch_start = SectorClocks.at(memory.sector_clocks, offset // SECTOR), now.launch_start
    with code.when(clocks.saved.ne(launch_start)):
        data, size = memory.data + start, (memory.size - start).intrinsic("umin", code.value(SECTOR))
        saved = _Saved.at(pool.take(code, pool.at(code, _POOL), ctypes.sizeof(_Saved) + SECTOR))
        with code.when(saved.address.ne(0), likely=True):
            saved.previous, saved.data, saved.size = now.last_saved, data, size
            clocks.saved, now.last_saved = launch_start, saved.address
            now.sectors_written += 1
            _copy(code, saved.address + ctypes.sizeof(_Saved), data, size)


@counting_routine
def restore_sectors(code: Code) -> None:
    """Emit the routine that copies every saved sector back to its array, and frees the undo list."""
    now, again = state(code), code.label()
    current, ahead = code.variable(now.last_saved), code.variable(now.last_saved)

    def look_ahead() -> None:
        """Emit code that prefetches the target of a later entry in the undo list, and moves on one entry."""
        with code.when(ahead.get().ne(0), likely=True):
            saved = _Saved.at(ahead.get())
            code.prefetch(saved.data)
            code.prefetch(saved.data + (SECTOR - 1))
            ahead.set(saved.previous)

    with code.count(0, _LOOK_AHEAD):
        look_ahead()
    code.place(again)
    with code.when(current.get().ne(0)):
        look_ahead()
        saved = _Saved.at(current.get())
        current.set(saved.previous)
        _copy(code, saved.data, saved.address + ctypes.sizeof(_Saved), saved.size)
        code.jump(again)
    now.undoing = 0
    pool.shrink(code, pool.at(code, _POOL))


def _copy(code: Code, target: Value, source: Value, size: Value) -> None:
    """Emit code that copies a sector. Only an array's last can be short, and a copy of a fixed size needs no call."""
    with code.when(size.eq(SECTOR), likely=True):
        code.copy(target, source, SECTOR)
    with code.when(size.ne(SECTOR), likely=False):
        code.copy(target, source, size)
