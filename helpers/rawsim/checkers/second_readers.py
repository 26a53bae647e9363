"""Room for an element's second reader, when that is a lane of the same warp as the first.

In `s[t] = s[t] + s[t - 1]`, all lanes read s[t] and then all read s[t - 1]. Each entry has its own lane's read,
which would hide the neighbour's from the write. So the entry gets the bit SEVERAL, and the neighbour's goes in this
table. It is needed only until the warp's turn ends. If another element takes its place before that, the bit still
shows the race, but not the other thread.

Hardly any is ever asked for, and the table is too large for the cache. So they go into a short log first, which is
moved to the table only when it is full or is needed, and is dropped at the end of the turn.
"""

import ctypes

from rawsim.ir import Code, Fields, Value
from rawsim.layout import CLOCK_SHIFT, HAS_EXTRAS, PAIR, SCRAMBLE, THREAD_SHIFT, TICK, Record, record, routine, state

_RUN = 1 << 10  # so many elements in a row have their places in a row
_PLACE_BITS = 16
_TABLE = (ctypes.c_uint64 * ((1 << _PLACE_BITS) + _RUN))()


@record
class _Readers(Record):
    """For each bit n of `lanes`, the thread n after that of `entry` read the element n after that of `slot`."""

    slot: int
    entry: int
    lanes: int


_LOG = (_Readers * 1024)()


def _logged(code: Code, index: Value) -> Fields:
    """Return a handle by which generated code uses record `index` of the log."""
    return _Readers.at(code.address_of(_LOG), index)


def add(code: Code, slot: Value, entry: Value, lanes: Value | int = 1) -> None:
    """Emit code that records `entry` as the second reader of the element whose shadow entry is at `slot`.

    With `lanes`, it does so for neighbouring threads and elements.
    """
    count = state(code).second_readers
    readers = _logged(code, count)
    readers.slot, readers.entry, readers.lanes = slot, entry, lanes
    state(code).second_readers = count + 1
    with code.when(count.eq(len(_LOG) - 1), likely=False):
        file_second_readers(code)


def end_turn(code: Code) -> None:
    """Emit code that drops the log, at the end of a warp's turn."""
    state(code).second_readers = 0


@routine
def file_second_readers(code: Code) -> None:
    """Emit the routine that moves the log's second readers to the table."""
    with code.count(0, state(code).second_readers) as index:
        readers = _logged(code, index)
        with code.each_bit(readers.lanes) as lane:
            slot = readers.slot + lane * PAIR
            code.store(_place(code, slot), _word(slot, readers.entry + (lane << THREAD_SHIFT)))
    state(code).second_readers = 0


def _place(code: Code, slot: Value) -> Value:
    """Emit code for the address, in the hash table of second readers, of the word for the shadow entry at `slot`."""
    element = slot // PAIR
    return ((element // _RUN * SCRAMBLE >> 64 - _PLACE_BITS) + element % _RUN) * 8 + code.address_of(_TABLE)


def _word(slot: Value, entry: Value) -> Value:
    """Emit code that packs a second reader for the table: its thread and site, tagged with the element's number."""
    return slot // PAIR << CLOCK_SHIFT | entry % HAS_EXTRAS


def find(code: Code, slot: Value) -> Value:
    """Emit code that looks up the second reader of the element whose shadow entry is at `slot`.

    The result is its entry, or 0 if it was overwritten.
    """
    file_second_readers(code)
    kept = code.load(_place(code, slot))
    return (kept ^ _word(slot, kept)).eq(0).choose(code.load(slot) & -TICK | kept % HAS_EXTRAS, 0)
