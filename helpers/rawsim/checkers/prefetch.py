"""Fetch the cache lines of a later warp, when threads step down a column and so miss the cache each time.

A store whose lanes lie far apart plans the same store two warps on. The accesses that follow fetch its lines bit
by bit. All at once, they would fill the processor's queue, and it would wait.
"""

from rawsim.ir import Code, Fields, Value
from rawsim.layout import WARP, Record, record

_CACHE_LINE = 64
_LANES_AHEAD = 2 * WARP


@record
class _Plan(Record):
    left: int  # lanes
    data: int
    data_stride: int
    shadow: int
    shadow_stride: int


_PLAN = _Plan()


def _plan(code: Code) -> Fields:
    return _Plan.at(code.address_of(_PLAN))


def plan(code: Code, data: Value, stride: Value, shadow: tuple[Value, Value] | None = None) -> None:
    """Plan to follow a store whose first lane has the host address `data`. `shadow` is its pair's, and a stride."""
    with code.when(stride + _CACHE_LINE > 2 * _CACHE_LINE):
        ahead = _plan(code)
        with code.count(0, ahead.left):
            fetch(code, shadow is not None)
        ahead.left, ahead.data, ahead.data_stride = WARP, data + stride * _LANES_AHEAD, stride
        if shadow:
            ahead.shadow, ahead.shadow_stride = shadow[0] + shadow[1] * _LANES_AHEAD, shadow[1]


def following_rows(row: Value, size: int) -> None:
    """Prefetch the `size` bytes that lie two such rows on, where a later warp is likely to go."""
    for offset in range(2 * size, 3 * size, _CACHE_LINE):
        row.code.prefetch(row + offset)


def fetch(code: Code, shadowed: bool) -> None:
    """Prefetch the lines of one more of the planned lanes."""
    ahead = _plan(code)
    with code.when(ahead.left.ne(0)):
        ahead.left -= 1
        code.prefetch(ahead.data)
        ahead.data += ahead.data_stride
        if shadowed:
            code.prefetch(ahead.shadow)
            ahead.shadow += ahead.shadow_stride
