"""A case with a list of sequences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wavecheck.answers.models.cases import KernelCase, abridged
from wavefront import encode


@dataclass(frozen=True)
class Database(KernelCase):
    """`a` is the query. The database holds `b`, and then `more`."""

    more: tuple[str, ...] = ()

    @property
    def sequences(self) -> tuple[str, ...]:
        """The sequences of the database."""
        return self.b, *self.more

    @property
    def size(self) -> int:
        """The number of cells in the matrices of all the sequences."""
        return (self.m + 1) * sum(len(sequence) + 1 for sequence in self.sequences)

    def arrays(self) -> list[np.ndarray]:
        """Return each sequence of the database as an array of numbers."""
        return [encode("A", sequence)[1] for sequence in self.sequences]

    def holding(self, *sequences: str) -> Self:
        """Return this case with `sequences` as its database."""
        return replace(self, b=sequences[0], more=sequences[1:])

    def simpler(self) -> Iterator[Self]:
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        sequences = self.sequences
        if self.more:
            half = len(sequences) // 2
            yield from (self.holding(*some) for some in (sequences[:half], sequences[half:]))
            yield from (self.holding(*sequences[:k], *sequences[k + 1 :]) for k in range(len(sequences)))
        yield from super().simpler()
        for k, sequence in enumerate(sequences[1:], start=1):
            for shorter in filter(None, (sequence[:-1], sequence[1:])):
                yield self.holding(*sequences[:k], shorter, *sequences[k + 1 :])

    def __str__(self) -> str:
        listed = ", ".join(map(abridged, self.sequences[:6]))
        if len(self.sequences) > 6:
            listed += ", ..."
        return f"the query {abridged(self.a)} against {listed}{self.unusual_scoring()}"
