"""Room for the entries that do not fit in an element's pair, when several threads use it with no order among them.

An entry with the HAS_EXTRAS bit has a row in one table, found from the entry's own address. A row has two halves of one
place for each lane: the second for atomics of full scope, which never race with each other, and the first for the rest.
A thread whose place is another's takes a free one. An entry is lost if its half is full, or if another element takes
over its row. That can only hide a race.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rawsim import layout
from rawsim.ir import Code, Fields, Value
from rawsim.layout import HAS_EXTRAS, MAX_THREADS, WARP, Record, record, state

FIRST_HALF, BOTH_HALVES = (1 << WARP) - 1, -1
_ROWS = 16381  # a prime, so that elements at any stride spread over them all
_Entries: Any = ctypes.c_uint64 * (2 * WARP)


@record
class _Row(Record):
    owner: int
    used: int  # a bit for each place
    entries: _Entries


_TABLE = (_Row * _ROWS)()


def _row(code: Code, slot: Value) -> Fields:
    """Emit code that finds the overflow table's row for the shadow-memory entry at the address `slot`."""
    return _Row.at(code.address_of(_TABLE), slot // 8 % _ROWS)


def add(code: Code, slot: Value, entry: Value, second_half: Value) -> None:
    """Emit code that stores one more access record, `entry`, in the overflow row of the shadow entry at `slot`.

    `second_half` is true for an atomic of device scope.
    """
    row, main = _row(code, slot), code.load(slot)
    half = second_half.choose(WARP, 0)
    place = code.variable(((entry >> layout.THREAD_SHIFT) + state(code).block) % WARP + half)
    used = ((main & HAS_EXTRAS).ne(0) & row.owner.eq(slot)).choose(row.used, 0)
    free = ~used & code.value(FIRST_HALF) << half
    with code.when((used >> place.get()).resize(1) & free.ne(0)):
        held = code.load(row.place("entries") + place.get() * 8)
        own = (held >= state(code).block_start) & ((held ^ entry) >> layout.THREAD_SHIFT & MAX_THREADS - 1).eq(0)
        place.set(own.choose(place.get(), free.lowest_bit()))
    row.owner, row.used = slot, used | code.value(1) << place.get()
    code.store(row.place("entries") + place.get() * 8, entry)
    code.store(slot, main | HAS_EXTRAS)


def drop_second_half(code: Code, slot: Value) -> None:
    """Emit code that forgets the device-scope atomics in the overflow row of the shadow entry at `slot`."""
    row, main = _row(code, slot), code.load(slot)
    with code.when((main & HAS_EXTRAS).ne(0), likely=False), code.when(row.owner.eq(slot)):
        row.used &= FIRST_HALF


@contextmanager
def each(code: Code, slot: Value, halves: Value) -> Iterator[Value]:
    """Emit a loop over the access records in the overflow row of the shadow entry at `slot`, and yield each.

    `halves` is the mask of the places to visit.
    """
    with code.when((code.load(slot) & HAS_EXTRAS).ne(0), likely=False):
        row = _row(code, slot)
        with code.each_bit(row.owner.eq(slot).choose(row.used & halves, 0)) as place:
            yield code.load(row.place("entries") + place * 8)
