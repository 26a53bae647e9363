"""Put global memory back at the end of a counting run. A sector is saved before the launch's first store to it."""

import ctypes

from rawsim.checkers.hooks import Hooks, InlineAccess, Running
from rawsim.ir import Code, Fields, Value
from rawsim.layout import (
    SECTOR,
    Memory,
    Record,
    SectorClocks,
    View,
    counting_routine,
    record,
    routine_address,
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
        super().__init__(running)
        now = state(self.code)
        now.before_store = routine_address(self.code, "save_sector", 2)
        now.last_saved = now.sectors_written = 0

    def inline_access(self, access: InlineAccess) -> None:
        """Save the sector that a store to global memory is about to change."""
        if access.ahead is not None:
            code, view = self.code, View.at(state(self.code).views, access.region)
            memory, ahead = Memory.at(view.memory), view.start + access.ahead
            code.prefetch(SectorClocks.at(memory.sector_clocks, ahead // SECTOR).address)
            code.prefetch(memory.data + (ahead | SECTOR - 1))  # on the host, a sector may end in the next cache line
            _save_sector(code, memory, view.start + access.offset)

    def end_launch(self) -> None:
        """Restore every saved sector."""
        restore_sectors(self.code)


@counting_routine
def save_sector(code: Code, address: Value, offset: Value) -> None:
    """Save the sector at `offset` of the Memory at `address`, unless this launch has already."""
    _save_sector(code, Memory.at(address), offset)


def _save_sector(code: Code, memory: Fields, offset: Value) -> None:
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
    """Copy every saved sector back to its array."""
    now, again = state(code), code.label()
    current, ahead = code.variable(now.last_saved), code.variable(now.last_saved)

    def look_ahead() -> None:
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
    now.before_store = 0
    pool.shrink(code, pool.at(code, _POOL))


def _copy(code: Code, target: Value, source: Value, size: Value) -> None:
    """Copy a sector. Only an array's last can be short, and a copy of a fixed size needs no call."""
    with code.when(size.eq(SECTOR), likely=True):
        code.copy(target, source, SECTOR)
    with code.when(size.ne(SECTOR), likely=False):
        code.copy(target, source, size)
