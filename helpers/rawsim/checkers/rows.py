"""What the quick checks work on: a row of lanes whose items lie side by side in one region, or a single item.

A quick check passes only an access that is plainly right, and records it. On any doubt it jumps away, and the lanes go
one by one to the routine in access.py, which alone reports. To check an access twice does no harm.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rawsim import layout
from rawsim.checkers.prefetch import Prefetcher
from rawsim.ir import Code, Fields, Value, vector_of
from rawsim.layout import Memory

SHORTEST_ROW = 8  # lanes: so many are taken at a time, which is about what AVX2's registers hold


@dataclass(frozen=True)
class Window:
    """A region as `items` items of one width, from the device address `start`. `offset` is its start in `memory`."""

    memory: Fields
    start: Value
    offset: Value
    items: Value
    row_starts: Value  # how many of those a whole row may start at
    data: Value
    marks: Value  # this and the next are those of the whole Memory, or 0
    shadow: Value
    summarised: bool = False  # whether accesses through it may make summaries; see summaries.py

    @classmethod
    def of(
        cls, view: Fields, width: int, base: Value | None = None, size: Value | None = None, row: int = 1
    ) -> "Window":
        """Emit the loads of an array's bounds and pointers from its View, for accesses of `width` bytes.

        `base` and `size` may stand in for the fields that are known beforehand. A row has `row` items.
        """
        memory, offset = Memory.at(view.memory), view.start
        # No items if the region is misaligned. Written as a choice, LLVM would test it at every access.
        items = (view.size // width).intrinsic("usub.sat", offset % width << layout.WINDOW_BITS)
        start = memory.base + offset if base is None else base
        items = items if size is None else size // width
        row_starts = items.intrinsic("usub.sat", items.code.value(row - 1))
        return cls(memory, start, offset, items, row_starts, memory.data, memory.unwritten, memory.shadow)

    def where(self, condition: Value, other: "Window") -> "Window":
        """Emit code for a window that is this one if `condition` holds, and else `other`. Neither may be summarised."""
        names = "start", "offset", "items", "row_starts", "data", "marks", "shadow"
        memory = Memory.at(condition.choose(self.memory.address, other.memory.address))
        chosen: dict[str, Any] = {name: condition.choose(getattr(self, name), getattr(other, name)) for name in names}
        return Window(memory, **chosen)

    def pairs(self, width: int) -> Value:
        """Emit code for the address of the first item's shadow entries, if each item of `width` bytes has a pair."""
        return self.shadow + self.offset // width * layout.PAIR


def for_lanes(
    lanes: Value,
    action: Callable[[Value], object],
    ahead: Prefetcher | None = None,
    together: Callable[[list[Value]], object] | None = None,
) -> None:
    """Emit a loop over the lanes of a 32-bit mask, whose body `action` emits.

    A full warp's loop is unrolled, so keep `action` short. It then gets on with what `ahead` has planned, and if there
    is `together`, that emits each round's lanes.
    """
    code, full = lanes.code, lanes.eq(-1)
    with code.when(full, likely=True), code.count(0, layout.WARP, SHORTEST_ROW) as first:
        some = [first + step for step in range(SHORTEST_ROW)]
        if together:
            together(some)
        else:
            for lane in some:
                action(lane)
        if ahead:
            ahead.fetch(code)
    with code.when(~full), code.each_bit(lanes) as lane:
        action(lane)


def gather(lanes: Value, host_of: Callable[[Value], Value], bits: int, row: Value, ahead: Prefetcher | None) -> Value:
    """Emit a load of each lane's item of `bits` from its host address, through scratch at `row`. Return the vector."""
    code = lanes.code

    def copy(some: list[Value]) -> None:
        """Emit the copy for neighbouring lanes, with one store. A load of a vector would wait for several."""
        items = code.vector([code.load(host_of(lane), f"i{bits}") for lane in some])
        code.store(row + some[0] * (bits // 8), items, volatile=True)

    for_lanes(lanes, lambda lane: copy([lane]), ahead, copy)
    # Load in the pieces that were stored, so that the processor can take each straight from its store.
    piece, starts = vector_of(SHORTEST_ROW, f"i{bits}"), range(0, layout.WARP, SHORTEST_ROW)
    return joined([code.load(row + start * bits // 8, piece, volatile=True) for start in starts])


def item_index(offset: Value, width: int) -> Value:
    """Emit code that turns a byte offset into an index of `width`-byte items.

    It is huge if the offset is negative or misaligned.
    """
    return offset.intrinsic("fshr", offset, offset.code.value(width.bit_length() - 1))


@dataclass(frozen=True)
class Row:
    """`count` lanes from `thread` on, of which those in `active` take part. With a count of 0, one item.

    `thread` is then the first that uses the item, and `others` has the further lanes that do, if there can be any.

    Items that are not neighbours, such as one member of each lane's struct, are `spacing` bytes apart. If all of each
    struct is known to be in bounds, `before` is the member's offset. The processor can then take a load straight from
    the last store to any member.
    """

    thread: Value
    doubt: str
    active: Value | None = None
    others: Value | None = None
    spacing: int = 0
    before: int | None = None

    @property
    def code(self) -> Code:
        """The LLVM function that is being emitted."""
        return self.thread.code

    @property
    def count(self) -> int:
        """The number of lanes in this vector access, or 0 if it is to a single item."""
        return 0 if self.active is None else self.active.count

    def where(self, condition: Value) -> Value:
        """Emit code that makes a vector of conditions false in the lanes that take no part in the access."""
        return condition if self.active is None else condition & self.active

    def doubt_if(self, condition: Value) -> None:
        """Emit a jump to the slow path, taken if `condition` holds in any lane that takes part."""
        self.code.jump_if(self.where(condition).any(), self.doubt, likely=False)

    def _stretch(self, address: Value, bits: int, parts: int) -> tuple[Value, Value, list[range]]:
        """Emit a load of the memory that holds the lanes' items, as one vector of values of `bits`.

        Return its address, that vector, and for each part of an item its places in the vector.
        """
        size = bits // 8
        step, first = self.spacing // size or parts, (self.before or 0) // size
        length = self.count * step - (step - parts if self.before is None else 0)
        start = address - first * size
        whole = self.code.load(start, vector_of(length, f"i{bits}"))
        return start, whole, [range(first + part, length, step) for part in range(parts)]

    def load(self, address: Value, bits: int, parts: int = 1) -> list[Value]:
        """Emit a load of the lanes' items, each of `parts` values of `bits`. The first is at `address`.

        Return a value for each part.
        """
        if not self.count:
            return [self.code.load(address + part * bits // 8, f"i{bits}") for part in range(parts)]
        _, whole, places = self._stretch(address, bits, parts)
        return [whole] if whole.count == self.count else [whole.picked(each) for each in places]

    def store(self, address: Value, parts: list[Value]) -> None:
        """Emit a store of the items of the lanes that take part. The first lane's is at `address`.

        Each item has one value from each of `parts`.
        """
        if self.active is None:
            for index, part in enumerate(parts):
                self.code.store(address + index * part.bits // 8, part)
            return
        if len(parts) == 1 and not self.spacing:
            self.code.store_where(address, parts[0], self.active)
            return
        full = self.active.mask().eq(-1)
        for all_active in (True, False):
            with self.code.when(full if all_active else ~full, likely=all_active):
                start, whole, places = self._stretch(address, parts[0].bits, len(parts))
                items = [part.splat(self.count) for part in parts]
                if not all_active:
                    items = [self.active.choose(new, whole.picked(old)) for new, old in zip(items, places, strict=True)]
                sources = {place: index for index, place in enumerate(itertools.chain(*places))}
                spread = joined(items).picked(sources.get(place, 0) for place in range(whole.count))
                order = (place + whole.count * (place in sources) for place in range(whole.count))
                self.code.store(start, whole.picked(order, spread))


def joined(vectors: list[Value]) -> Value:
    """Emit code that concatenates 1, 2, 4 or 8 vectors of one type."""
    while len(vectors) > 1:
        vectors = [a.picked(range(2 * a.count), b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
    return vectors[0]
