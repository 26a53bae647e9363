"""Keep unwritten memory unwritten through an array operation, such as a copy.

The operation is tried with two other fillers in the unwritten bytes of its inputs. An element of the result that
changes came from them. So `empty.copy()` and `empty + 1` are unwritten, and `cp.where(mask, empty, 0)` only in part.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.lib.array_utils import byte_bounds

from rawsim.device.memory import Allocation
from rawsim.errors import KernelError
from rawsim.settings import current

_FILLERS = 0x00, 0xC0  # zero, and in every signed type a negative number
Holes = list[tuple[np.ndarray, np.ndarray]]  # some bytes, and which of them are unwritten


def holes_in(inputs: Iterable[tuple[Allocation, np.ndarray]]) -> Holes:
    """Return the bytes of each (allocation, view) that has unwritten ones, with a mask of which are."""
    holes = []
    for allocation, view in inputs:
        if allocation.unwritten is not None and view.size and current().checking:
            low, high = (address - allocation.record.data for address in byte_bounds(view))
            if (marks := allocation.unwritten[low:high]).any():
                holes.append((allocation.bytes[low:high], marks.astype(bool)))
    return holes


@contextmanager
def _filled(holes: Holes, filler: int) -> Iterator[None]:
    """Put `filler` in the unwritten bytes until the block ends."""
    saved = [part.copy() for part, _ in holes]
    try:
        for part, unwritten in holes:
            np.copyto(part, filler, where=unwritten)
        yield
    finally:
        for (part, _), before in zip(holes, saved, strict=True):
            part[:] = before


def results_with_fillers(holes: Holes, compute: Callable[[], np.ndarray]) -> list[np.ndarray]:
    """Run `compute` once for each test value put into the unwritten bytes, and return the results.

    An element that differs from the real result depends on unwritten memory.
    """
    results = []
    for filler in _FILLERS if holes else ():
        with _filled(holes, filler), np.errstate(all="ignore"):
            try:
                results.append(np.array(compute()))
            except (IndexError, ValueError):  # the filler is no valid index or count
                continue
    return results


def marks_for(result: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """Return the map of unwritten bytes for `result`: 1 in each byte of an element that differs in any of `others`."""
    item, changed = np.dtype(f"V{result.itemsize}"), np.zeros(result.shape, bool)
    for other in others:
        changed |= other.shape != result.shape or other.view(item) != result.view(item)
    marks = np.zeros(result.shape, result.dtype)
    marks.view(item)[changed] = np.void(b"\1" * result.itemsize)
    return marks


def require_some_written(result: Allocation, source: tuple[Allocation, np.ndarray], operation: str) -> None:
    """Report a read of unwritten memory if every element of a reduction's result depends on it.

    One filler in all of `source` gives the same argmax() as another, so that case is looked for by itself.
    """
    nothing_written = any(marks.all() for _, marks in holes_in([source]))
    if result.size and (nothing_written or (result.unwritten is not None and result.unwritten.all())):
        message = (
            f"Unwritten memory: {operation} read elements that nothing had written, and its result depends on them.\n\n"
            "cp.empty leaves whatever was in memory before. On a GPU that is often zeros, which hides the mistake. "
            "Write every element first, or make the array with cp.zeros."
        )
        current().deliver([KernelError("uninitialized", message)])
