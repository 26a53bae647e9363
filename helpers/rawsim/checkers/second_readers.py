"""Room for an element's second reader, when that is a lane of the same warp as the first.

In `s[t] = s[t] + s[t - 1]`, all lanes read s[t] and then all read s[t - 1]. Each entry has its own lane's read,
which would hide the neighbour's from the write. So the entry gets the bit SEVERAL, and the neighbour's goes in this
table. It is needed only until the warp's turn ends. If another element takes its place before that, the bit still
shows the race, but not the other thread.
"""

import ctypes

from rawsim.ir import Code, Value
from rawsim.layout import CLOCK_SHIFT, HAS_EXTRAS, PAIR, SCRAMBLE, TICK, WARP

RUN = 1 << 10  # so many elements in a row have their places in a row
_PLACE_BITS = 16
_TABLE = (ctypes.c_uint64 * ((1 << _PLACE_BITS) + RUN + WARP))()


def place(code: Code, slot: Value) -> Value:
    """Return the address of the table's word for the entry at `slot`."""
    element = slot // PAIR
    return ((element // RUN * SCRAMBLE >> 64 - _PLACE_BITS) + element % RUN) * 8 + code.address_of(_TABLE)


def word(slot: Value, entry: Value) -> Value:
    """Return what the table keeps of an entry: its thread and site, with the element's number in place of the clock."""
    return slot // PAIR << CLOCK_SHIFT | entry % HAS_EXTRAS


def find(code: Code, slot: Value) -> Value:
    """Return the entry of the second reader of the element at `slot`, or 0 if it is lost."""
    kept = code.load(place(code, slot))
    return (kept ^ word(slot, kept)).eq(0).choose(code.load(slot) & -TICK | kept % HAS_EXTRAS, 0)
