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
    """Emit code for the address, in the hash table of second readers, of the word for the shadow entry at `slot`."""
    element = slot // PAIR
    return ((element // RUN * SCRAMBLE >> 64 - _PLACE_BITS) + element % RUN) * 8 + code.address_of(_TABLE)


def word(slot: Value, entry: Value) -> Value:
    """Emit code that packs a second reader for the table: its thread and site, tagged with the element's number."""
    return slot // PAIR << CLOCK_SHIFT | entry % HAS_EXTRAS


def find(code: Code, slot: Value) -> Value:
    """Emit code that looks up the second reader of the element whose shadow entry is at `slot`.

    The result is its entry, or 0 if it was overwritten.
    """
    kept = code.load(place(code, slot))
    return (kept ^ word(slot, kept)).eq(0).choose(code.load(slot) & -TICK | kept % HAS_EXTRAS, 0)
