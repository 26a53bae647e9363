"""Edit distance: the fewest bases to change, add or remove that turn one sequence into another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wavefront.bio.bases import BASES, Codes, Record, encode
from wavefront.errors import InputError

MOST_CELLS = 10**11


def edit_distance(a: str | Record, b: str | Record) -> int:
    """Return the edit distance of two DNA sequences. N and the other IUPAC codes match nothing, not even themselves."""
    short, long = sorted(encode(a, b), key=len)
    if len(short) * len(long) > MOST_CELLS:
        raise InputError(
            f"Too big for edit_distance: {len(short):,} × {len(long):,} bases are more than {MOST_CELLS:,} cells.\n"
            "Compare a part, or use a tool made for genomes, like edlib."
        )
    # Myers's method. Neighbouring cells differ by 1 at most, so a whole row is two integers with a bit for each
    # column: where the row rises from the cell on the left, and where it falls.
    equal = [int.from_bytes(np.packbits(long == code, bitorder="little"), "little") for code in range(len(BASES))]
    every = (1 << len(long)) - 1
    rises, falls = every, 0
    for code in short.tolist():
        free = (equal[code] if code < len(BASES) else 0) | falls
        level = (((free & rises) + rises) ^ rises) | free  # equal to the diagonal neighbour
        above_is_less = (falls | (every ^ (level | rises))) << 1 | 1
        above_is_more = (rises & level) << 1
        rises = (above_is_more | (every ^ (level | above_is_less))) & every
        falls = above_is_less & level & every
    return len(short) + rises.bit_count() - falls.bit_count()


class Front(NamedTuple):
    """The tracks k = j - i that a score can reach, the row at which each lands, and the row to which it then slides."""

    tracks: range
    landed: list[int]
    reached: list[int]


def fronts(a: Codes, b: Codes) -> Iterator[Front]:
    """Run the wavefront algorithm (WFA). For each score up to the edit distance, yield each track's reach."""
    m, n = len(a), len(b)
    down, across = a.tolist(), b.tolist()
    last: dict[int, int] = {}
    for score in range(max(m, n) + 1):
        front = Front(range(max(-score, -m), min(score, n) + 1), [], [])
        for k in front.tracks:
            i = min(max(last.get(k, -1) + 1, last.get(k + 1, -1) + 1, last.get(k - 1, -1)), m, n - k)
            front.landed.append(i)
            while i < m and i + k < n and down[i] == across[i + k]:
                i += 1
            front.reached.append(i)
        yield front
        last = dict(zip(front.tracks, front.reached, strict=True))
        if last.get(n - m) == m:
            return
