"""Fetch the cache lines of a later warp, when threads step down a column and so miss the cache each time.

A store whose lanes lie far apart plans the same store two warps on. The accesses that follow fetch its lines bit
by bit. All at once, they would fill the processor's queue, and it would wait.
"""

from rawsim.ir import Code, Fields, Value
from rawsim.layout import WARP, Record, record

_CACHE_LINE = 64
_LANES_AHEAD, _AT_A_TIME = 2 * WARP, 2


@record
class _Plan(Record):
    left: int  # lanes
    target: int
    stride: int


class Prefetcher:
    """The addresses that are still to be prefetched, of one kind of memory."""

    def __init__(self) -> None:
        """Start with none."""
        self._plan = _Plan()

    def _ahead(self, code: Code) -> Fields:
        """Return a handle by which generated code uses the plan."""
        return _Plan.at(code.address_of(self._plan))

    def plan(self, first: Value, stride: Value) -> None:
        """Emit code that schedules prefetches for a store two warps after one whose lanes start at `first`."""
        code = first.code
        with code.when(stride + _CACHE_LINE > 2 * _CACHE_LINE):
            ahead = self._ahead(code)
            with code.count(0, ahead.left, _AT_A_TIME):
                self.fetch(code)
            ahead.left, ahead.target, ahead.stride = WARP, first + stride * _LANES_AHEAD, stride

    def fetch(self, code: Code) -> None:
        """Emit CPU prefetches of the next few addresses that `plan` scheduled."""
        ahead = self._ahead(code)
        with code.when(ahead.left.ne(0)):
            target, stride = ahead.target, ahead.stride
            for _ in range(_AT_A_TIME):
                code.prefetch(target)
                target += stride
            ahead.left, ahead.target = ahead.left - _AT_A_TIME, target


DATA, SHADOW = Prefetcher(), Prefetcher()


def following_rows(row: Value, size: int) -> None:
    """Emit CPU prefetches of the `size` bytes that start `2 * size` after `row`, where a later warp is likely to go."""
    for offset in range(2 * size, 3 * size, _CACHE_LINE):
        row.code.prefetch(row + offset)
