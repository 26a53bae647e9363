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
    """Return a handle by which generated code uses the record of the addresses that are still to be prefetched."""
    return _Plan.at(code.address_of(_PLAN))


def plan(code: Code, data: Value, stride: Value, shadow: tuple[Value, Value] | None = None) -> None:
    """Emit code that schedules CPU prefetches for the same strided store two warps later.

    `data` is the host address of the first lane's item. `shadow` has that of its shadow entries, and their stride.
    """
    with code.when(stride + _CACHE_LINE > 2 * _CACHE_LINE):
        ahead = _plan(code)
        with code.count(0, ahead.left):
            fetch(code, shadow is not None)
        ahead.left, ahead.data, ahead.data_stride = WARP, data + stride * _LANES_AHEAD, stride
        if shadow:
            ahead.shadow, ahead.shadow_stride = shadow[0] + shadow[1] * _LANES_AHEAD, shadow[1]


def following_rows(row: Value, size: int) -> None:
    """Emit CPU prefetches of the `size` bytes that start `2 * size` after `row`, where a later warp is likely to go."""
    for offset in range(2 * size, 3 * size, _CACHE_LINE):
        row.code.prefetch(row + offset)


def fetch(code: Code, shadowed: bool) -> None:
    """Emit a CPU prefetch of the next address that `plan` scheduled and, if `shadowed`, of its shadow entries."""
    ahead = _plan(code)
    with code.when(ahead.left.ne(0)):
        ahead.left -= 1
        code.prefetch(ahead.data)
        ahead.data += ahead.data_stride
        if shadowed:
            code.prefetch(ahead.shadow)
            ahead.shadow += ahead.shadow_stride
