"""A matrix cut into tiles, and the sweep inside one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wavecheck.answers.models.cases import Case
from wavefront import Scoring


@dataclass(frozen=True)
class Tiled(Case):
    """`side` is the kernel's TILE."""

    side: int = 32

    @property
    def down(self) -> int:
        """The number of rows of tiles."""
        return -(-self.m // self.side)

    @property
    def across(self) -> int:
        """The number of columns of tiles."""
        return -(-self.n // self.side)

    def rows_of(self, d: int) -> range:
        """Return the rows that have a tile on tile-diagonal d."""
        return range(max(0, d - self.across + 1), min(self.down - 1, d) + 1)

    def padded(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the sequences padded to whole tiles, with codes that match nothing."""
        a, b = self.codes
        return np.pad(a, (0, -self.m % self.side), constant_values=4), np.pad(
            b, (0, -self.n % self.side), constant_values=5
        )

    def simpler(self) -> Iterator[Self]:
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        for side in (side for side in (2, 4, 8) if side < self.side):
            yield replace(self, a=self.a[: side * self.down], b=self.b[: side * self.across], side=side)
        yield from super().simpler()


def fill_tile(
    top: np.ndarray, left: np.ndarray, corner: int, a: np.ndarray, b: np.ndarray, scoring: Scoring
) -> np.ndarray:
    """Return a tile's score matrix S, filled in from its top row, left column and corner."""
    S = np.empty((len(a) + 1, len(b) + 1), np.int64)
    S[0, 0], S[0, 1:], S[1:, 0] = corner, top, left
    pairs = np.where(a[:, None] == b, scoring.match, scoring.mismatch)
    costs = scoring.gap * np.arange(len(b) + 1)
    for i in range(1, len(S)):
        S[i, 1:] = np.maximum(np.maximum(S[i - 1, :-1] + pairs[i - 1], S[i - 1, 1:] - scoring.gap), 0)
        S[i] = np.maximum.accumulate(S[i] + costs) - costs  # every move from the left, in one go
    return S
