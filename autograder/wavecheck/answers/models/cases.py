"""One input to a check, and the simpler inputs near it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from wavefront import Scoring, encode
from wavefront.bio import reference

DEFAULT = Scoring()
READABLE = Scoring(5, -4, 3)


@dataclass(frozen=True)
class Case:
    """Two sequences and a scoring. Answers that need more add fields in a subclass."""

    a: str
    b: str
    scoring: Scoring = DEFAULT

    # The arguments of a kernel that `str` already gives.
    stated: ClassVar[tuple[str, ...]] = ("m", "n")

    @property
    def m(self) -> int:
        """The length of `a`, which runs down the rows."""
        return len(self.a)

    @property
    def n(self) -> int:
        """The length of `b`, which runs along the columns."""
        return len(self.b)

    @property
    def size(self) -> int:
        """The number of cells in the matrix, with its border."""
        return (self.m + 1) * (self.n + 1)

    @property
    def length(self) -> int:
        """The number of bases in both sequences."""
        return self.m + self.n

    @property
    def defines(self) -> tuple[str, ...]:
        """The compiler options that give a kernel the scoring."""
        return self.scoring.defines

    @property
    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        """The two sequences as read-only arrays of numbers."""
        return _codes(self.a, self.b)

    @property
    def finished(self) -> np.ndarray:
        """The right score matrix, which is read-only."""
        return _finished(self.a, self.b, self.scoring)

    def simpler(self) -> Iterator[Self]:
        """Yield smaller versions of this case, the biggest change first, to find a small one that still fails."""
        if self.scoring != DEFAULT:
            yield replace(self, scoring=DEFAULT)
            if self.scoring.match >= 100:
                yield replace(self, scoring=READABLE)
        for a, b in _shorter_pairs(self.a, self.b):
            yield from self.on(a, b)

    def on(self, a: str, b: str) -> Iterator[Self]:
        """Yield a copy of this case that has the shorter sequences `a` and `b` in place of its own."""
        yield replace(self, a=a, b=b)

    def with_other_data(self) -> Self:
        """Return this case with sequences of the same lengths that have no base in common."""
        return replace(self, a="A" * self.m, b="C" * self.n)

    def __str__(self) -> str:
        return f"A = {abridged(self.a)} (m = {self.m}), B = {abridged(self.b)} (n = {self.n}){self.unusual_scoring()}"

    def unusual_scoring(self) -> str:
        """Describe the scoring, to end a sentence with, or return "" if it is the default."""
        scoring = self.scoring
        if scoring == DEFAULT:
            return ""
        return f", MATCH = {scoring.match}, MISMATCH = {scoring.mismatch}, GAP = {scoring.gap}"


@dataclass(frozen=True)
class KernelCase(Case):
    """A case for one launch.

    With no `block`, one block holds exactly the threads needed. `spare` blocks are added in each direction. `d` is the
    diagonal, where there is one. A `noise` other than 0 puts arbitrary scores wherever the Requirements allow them.
    """

    block: tuple[int, ...] | None = None
    spare: int = 0
    d: int | None = None
    noise: int = 0

    first_diagonal: ClassVar[int] = 2

    def simpler(self) -> Iterator[Self]:
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        if self.spare:
            yield replace(self, spare=0)
        if self.block:
            yield replace(self, block=None)
            if max(self.block) > 2:
                yield replace(self, block=tuple(min(size, 2) for size in self.block))
        if self.noise:
            yield replace(self, noise=0)
        yield from super().simpler()

    def on(self, a: str, b: str) -> Iterator[Self]:
        """Yield this case moved to shorter sequences, on a diagonal that they have."""
        if self.d is None:
            yield replace(self, a=a, b=b)
            return
        lost = self.m + self.n - len(a) - len(b)
        for d in sorted({min(max(self.first_diagonal, d), len(a) + len(b)) for d in (self.d - lost, self.d)}):
            yield replace(self, a=a, b=b, d=d)

    def arbitrary(self) -> np.ndarray:
        """Return a matrix of pseudo-random scores from 0 to 9, with zero borders. A cell's value does not depend on m
        or n.
        """
        i, j = np.indices((self.m + 1, self.n + 1))
        scores = (i * 7919 + j * 104729 + self.noise) ** 2 % 1009 % 13
        return np.where((i == 0) | (j == 0) | (scores > 9), 0, scores).astype(np.int32)


def _shorter_pairs(a: str, b: str) -> Iterator[tuple[str, str]]:
    """Yield the pair with bases cut from either sequence or both, the largest cut first."""
    cut = max(len(a), len(b)) - 1
    while cut:
        for keep in (slice(None, -cut), slice(cut, None)):
            yield from ((x, y) for x, y in ((a[keep], b[keep]), (a[keep], b), (a, b[keep])) if x and y)
        cut //= 2
    if len(a) + len(b) <= 16:
        yield from ((a[:k] + a[k + 1 :], b) for k in range(1, len(a) - 1))
        yield from ((a, b[:k] + b[k + 1 :]) for k in range(1, len(b) - 1))


def abridged(sequence: str) -> str:
    """Return a sequence cut to 20 characters, for a message."""
    return sequence if len(sequence) <= 20 else sequence[:17] + "..."


@functools.lru_cache(maxsize=1024)
def _codes(a: str, b: str) -> tuple[np.ndarray, np.ndarray]:
    """Encode two sequences as read-only arrays."""
    codes = encode(a, b)
    for array in codes:
        array.flags.writeable = False
    return codes


@functools.lru_cache(maxsize=1024)
def _finished(a: str, b: str, scoring: Scoring) -> np.ndarray:
    """Work out the right score matrix, as a read-only array."""
    H = reference.matrix(*_codes(a, b), scoring)
    H.flags.writeable = False
    return H
