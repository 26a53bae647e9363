"""Sequences and scorings drawn from a seed.

Each family starts with patterns that are known to be awkward, so that its strength does not depend on the seed's luck.
"""

from random import Random

from wavefront import Scoring

Pair = tuple[str, str]

BASES = "ACGT"
EXAMPLE: Pair = ("TGTTACGG", "GGTTGACTA")
# Two pairs of one size, whose matrices have little in common.
UNLIKE: tuple[Pair, Pair] = (("CATGCA", "CATGGA"), ("GGACTT", "TCGACT"))

# Equal first bases, a mismatch inside a run, the best cell in the corner; a gap each way; ties; no match at all.
SQUARE = (("ACGTCAG", "ACGACAG"), ("ACGTAC", "ACTACG"), ("TACGCA", "ACGTCA"), ("AACC", "CCAA"), ("AAA", "CCC"))
OBLONG = (("CGATCT", "CGCT"), ("CGCT", "CGATCT"), ("A", "ACAGA"), ("CAGAC", "C"), ("G", "G"), ("G", "T"))


def permute_bases(rng: Random, *patterns: Pair) -> list[Pair]:
    """Return the pairs, each with A, C, G and T swapped about in its own way."""
    return [(a, b) for a, b in (permute_bases_alike(rng, *pattern) for pattern in patterns)]


def permute_bases_alike(rng: Random, *sequences: str) -> list[str]:
    """Return the sequences with A, C, G and T swapped about in the same way in all."""
    table = str.maketrans(BASES, "".join(rng.sample(BASES, 4)))
    return [sequence.translate(table) for sequence in sequences]


def related(rng: Random, m: int, n: int) -> Pair:
    """Draw sequences of m and n bases, the second a mutated copy of the first."""
    a = "".join(rng.choices(BASES, k=m))
    return a, mutated(rng, a, n)


def mutated(rng: Random, a: str, n: int) -> str:
    """Return a copy of `a` with bases changed, lost and added, n long."""
    b = [base if rng.random() < 0.8 else rng.choice(BASES) for base in a if rng.random() < 0.9]
    while len(b) < n:
        b.insert(rng.randint(0, len(b)), rng.choice(BASES))
    start = rng.randint(0, len(b) - n)
    return "".join(b[start : start + n])


def squares(rng: Random) -> list[Pair]:
    """Return small pairs of equal length, on which confusing m with n does no harm."""
    return [*permute_bases(rng, *SQUARE), *(related(rng, size, size) for size in (5, 6, 7))]


def oblongs(rng: Random) -> list[Pair]:
    """Return small pairs of unequal length, down to one base."""
    return [*permute_bases(rng, *OBLONG), related(rng, 7, rng.randint(3, 6)), related(rng, rng.randint(3, 6), 7)]


def small_pairs(rng: Random) -> list[Pair]:
    """Return small pairs of equal and of unequal length."""
    return squares(rng) + oblongs(rng)


def other_scoring(rng: Random) -> Scoring:
    """Draw a scoring that shares no number with the default or within itself, and under which each move can win."""
    while True:
        match, mismatch, gap = rng.randint(5, 9), -rng.choice((1, 4, 5)), rng.randint(3, 5)
        if len({match, -mismatch, gap}) == 3 and gap < match and -mismatch < 2 * gap:
            return Scoring(match, mismatch, gap)


def other_scorings(rng: Random) -> list[Scoring]:
    """Draw an ordinary scoring, and one whose sums do not fit 16 bits."""
    return [other_scoring(rng), Scoring(rng.randint(21000, 29000), -rng.randint(5000, 7000), rng.randint(8000, 9000))]
