"""Refuse a full matrix that would not fit, before any of it is allocated.

The limits are fixed, so that a pair that works on one student's laptop works on another's.
"""

import math

from wavefront.errors import InputError

# H and moves, on the device and on the host, and the simulator's record of who touched each cell.
LESSON_BYTES_PER_CELL = 32
LESSON_LIMIT = 10**9
MATRIX_LIMIT = 2 * 10**9


def require_room(m: int, n: int) -> None:
    """Refuse sequences of m and n bases if a lesson's full matrices for them would need more than 1 GB."""
    require_bytes(m, n, LESSON_BYTES_PER_CELL, LESSON_LIMIT)


def require_bytes(m: int, n: int, bytes_per_cell: int, limit: int) -> None:
    """Raise if the full matrix of m and n bases, at `bytes_per_cell`, would need more than `limit` bytes."""
    cells = (int(m) + 1) * (int(n) + 1)
    if cells * bytes_per_cell > limit:
        side = math.isqrt(limit // bytes_per_cell) - 1
        raise InputError(
            f"Too big for a full matrix: {m:,} × {n:,} bases would need {cells * bytes_per_cell / 1e9:,.2f} GB of "
            f"memory, at {bytes_per_cell} bytes a cell. The limit is {limit / 1e9:g} GB, "
            f"or {side:,} × {side:,} bases.\n"
            "Align a part, such as a[:2000], or use wf.align(a, b), which keeps no full matrix."
        )


def require_room_to_align(m: int, n: int, rows: int) -> None:
    """Refuse a pair for which `align` would have to keep this many rows of 8-byte scores.

    For m × n bases that is about 16 √m × n bytes, or three times as much with affine gaps or from end to end.
    """
    if (needed := 8 * (n + 1) * rows) > MATRIX_LIMIT:
        raise InputError(
            f"Too big to align: {m:,} × {n:,} bases would need {needed / 1e9:,.2f} GB of memory, and "
            f"the limit is {MATRIX_LIMIT / 1e9:g} GB.\nAlign a part, or use a tool made for genomes, like minimap2."
        )
