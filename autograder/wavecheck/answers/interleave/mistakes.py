"""The known ways to get `interleave` wrong."""

import numpy as np

from wavecheck.answers.interleave.model import Interleave
from wavecheck.engine.modelled.mistakes import Mistake, starter


def _as_given(c: Interleave) -> np.ndarray:
    """Return the order that leaves the sequences unsorted."""
    return np.arange(len(c.lengths))


MISTAKES = (
    starter("neither sorts nor fills", order=_as_given, placed=lambda c, order: []),
    Mistake(
        "not-sorted",
        "Your `order` is just 0, 1, 2 and so on. Do you sort the indices by their sequences' lengths, and keep the "
        "result? `sorted` returns a new list.",
        order=_as_given,
    ),
    Mistake(
        "sequences-sorted-not-indices",
        "Your columns are sorted, but `order` is just 0, 1, 2 and so on. It must say where each column's sequence was "
        "in the list that you were given. Is it made only after the sequences have moved?",
        reported=lambda c, order: _as_given(c),
    ),
    Mistake(
        "shortest-first",
        "Your `order` goes from shortest to longest, as `sorted` and `np.argsort` do unless told otherwise.",
        {"order": lambda c: Interleave.order(c)[::-1]},
        {"order": lambda c: np.argsort(c.lengths, kind="stable")},
    ),
    Mistake(
        "only-reversed",
        "Your `order` is the indices from last to first, whatever the lengths. Does your sort compare the sequences' "
        "lengths, or the indices themselves?",
        order=lambda c: _as_given(c)[::-1],
    ),
    Mistake(
        "table-not-filled",
        "Your `bases` holds only zeros. Is each sequence stored in that very table?",
        placed=lambda c, order: [],
    ),
    Mistake(
        "columns-not-sorted",
        "Your `bases` has the sequences in their old order. Column t is for sequence `order[t]`: one of those "
        "two numbers picks the column, and the other the sequence.",
        placed=lambda c, order: enumerate(_as_given(c)),
    ),
    Mistake(
        "order-inverted",
        "Your code puts sequence t in column `order[t]`. It is the other way round: `order[t]` names the "
        "sequence that goes in column t.",
        placed=lambda c, order: zip(order, _as_given(c), strict=True),
    ),
    Mistake(
        "sequences-in-rows",
        "Your table has a sequence in each row. Interleaved, each has a column, so the first index is the base's "
        "position.",
        stored=lambda c, table: table.T.copy(),
    ),
    Mistake(
        "transposed-view",
        "Your table has the right numbers, but in memory it still goes sequence after sequence, as `.T` or a "
        "reordering of columns leaves it. A kernel sees only the memory. `np.ascontiguousarray` makes a real copy.",
        {"stored": lambda c, table: np.asfortranarray(table)},
    ),
    Mistake(
        "table-reshaped",
        "Your table has the right shape, but still holds one whole sequence after another, as `reshape` leaves "
        "it. Changing the shape moves no number.",
        stored=lambda c, table: table.T.reshape(table.shape).copy(),
    ),
    Mistake(
        "wrong-dtype",
        "Your table does not hold `int32`, which is what the kernel's `int*` reads. NumPy makes 64-bit arrays "
        "unless it is given a `dtype`.",
        *({"dtype": np.dtype(name)} for name in ("float64", "int64", "int8", "uint8")),
    ),
    Mistake(
        "table-too-short",
        "Your table is not as tall as the longest sequence. Take the height from the sequence that `order` puts "
        "first, and not from the list as it was given.",
        height=lambda c: c.lengths[0],
    ),
)
