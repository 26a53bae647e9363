"""The numbers that score an alignment."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np

from wavefront.bio import residues
from wavefront.bio.bases import BASES, Codes, Record, bases_of
from wavefront.bio.substitution import substitution_matrix
from wavefront.errors import InputError, WrongKind

INT32_MAX = 2**31 - 1


def _require_integers(scoring: object, *names: str) -> None:
    """Convert these fields of a scoring to int. Raise if one is not a whole number that fits 32 bits."""
    for name in names:
        value = getattr(scoring, name)
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, since kernels score in int, but it is {value!r}.")
        if abs(int(value)) > INT32_MAX:
            raise InputError(f"{name}={value} does not fit the 32-bit int that kernels score in.")
        object.__setattr__(scoring, name, int(value))


@dataclass(frozen=True)
class Scoring:
    """A pair of bases adds `match` or `mismatch` to the score, and each base opposite a gap subtracts `gap`."""

    match: int = 3
    mismatch: int = -3
    gap: int = 2

    def __post_init__(self) -> None:
        """Raise InputError unless `match`, `mismatch` and `gap` are integers with the right signs."""
        _require_integers(self, "match", "mismatch", "gap")
        if self.match <= 0:
            raise InputError(f"match is the reward for equal bases, so it must be above 0, but it is {self.match}.")
        if self.mismatch > 0:
            raise InputError(
                f"mismatch is added to the score, so a penalty is negative: use mismatch={-self.mismatch}."
            )
        if self.gap < 0:
            raise InputError(f"gap is subtracted from the score, so a penalty is positive: use gap={-self.gap}.")

    @property
    def defines(self) -> tuple[str, ...]:
        """The `options` of a `RawKernel` whose code uses MATCH, MISMATCH and GAP."""
        return (f"-DMATCH={self.match}", f"-DMISMATCH={self.mismatch}", f"-DGAP={self.gap}")


DEFAULT_SCORING = Scoring()


@dataclass(frozen=True)
class AffineScoring:
    """A gap costs `open` for its first letter and `extend` for each further one.

    It scores DNA, by `match` and `mismatch` as `Scoring` does, unless `matrix` names a matrix for proteins.
    """

    open: int
    extend: int
    _: KW_ONLY
    match: int | None = None
    mismatch: int | None = None
    matrix: str | None = None

    def __post_init__(self) -> None:
        """Raise InputError unless the gap costs are valid, and only one way to score letters is given."""
        _require_integers(self, "open", "extend")
        if min(self.open, self.extend) < 0:
            raise InputError(
                "A gap's costs are subtracted from the score, so they are positive: "
                f"use open={abs(self.open)}, extend={abs(self.extend)}."
            )
        if self.open < self.extend:
            raise InputError(
                f"open is the whole cost of a gap's first letter, so it must be at least extend, but it is {self.open} "
                f"against {self.extend}. For a tool that charges both on the first letter, as BLAST does, add the two."
            )
        if self.matrix is not None and (self.match, self.mismatch) != (None, None):
            raise InputError("Give a matrix, for proteins, or match and mismatch, for DNA, but not both.")
        self.table  # noqa: B018 (it refuses what is wrong with the rest)

    @property
    def letters(self) -> str:
        """The letter of each code, and so of each row and column of `table`."""
        return BASES + "N" if self.matrix is None else residues.LETTERS

    @property
    def table(self) -> Codes:
        """The score of each pair of codes, as a square int32 array."""
        if self.matrix is not None:
            return substitution_matrix(self.matrix)
        given = {name: value for name in ("match", "mismatch") if (value := getattr(self, name)) is not None}
        pairs = Scoring(**given)
        return np.where(np.diag([letter in BASES for letter in self.letters]), pairs.match, pairs.mismatch).astype("i4")

    def encode(self, sequence: str | Record) -> Codes:
        """Encode a sequence as a host int32 array. A letter with no code counts as N in DNA, and X in a protein."""
        return self.codes_of(self.letters_of(sequence, "to encode"))

    def letters_of(self, sequence: str | Record, name: str) -> str:
        """Return a sequence's clean bases or residues. An error calls the argument `name`."""
        return (bases_of if self.matrix is None else residues.residues_of)(sequence, name)

    def codes_of(self, letters: str) -> Codes:
        """Encode letters that are clean already."""
        codes = np.full(128, self.letters.index("N" if self.matrix is None else "X"), dtype=np.int32)
        codes[list(self.letters.encode())] = range(len(self.letters))
        return codes[np.frombuffer(letters.encode("ascii"), dtype=np.uint8)]


def require_scoring(scoring: object) -> None:
    """Raise unless the argument is a scoring."""
    if not isinstance(scoring, AffineScoring) and not hasattr(scoring, "gap"):
        raise WrongKind(
            f"scoring must be one such as wf.Scoring(match=3, mismatch=-3, gap=2), not {type(scoring).__name__}. "
            "Give any other argument by its name."
        )


def require_int32(scoring: Scoring, m: int, n: int) -> None:
    """Refuse a scoring under which a cell of the matrix could overflow."""
    if scoring.match * min(m, n) > INT32_MAX:
        raise InputError(
            f"With match={scoring.match}, {min(m, n):,} bases could score more than a 32-bit int holds. "
            "Scale the three scores down."
        )
