"""From text to clean bases, and from bases to the codes that kernels compare."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from wavefront.errors import InputError, WrongKind

Codes = NDArray[np.int32]

BASES = "ACGT"
AMBIGUOUS = "NRYSWKMBDHV"
# Amino acids whose letters mean nothing in DNA. They make up about a third of a protein.
PROTEIN_ONLY = "EFILPQ"
NUCLEOTIDES = frozenset(BASES + AMBIGUOUS + "U" + (BASES + AMBIGUOUS + "U").lower())
# Unicode's digits, dashes, spaces and invisible formatting marks, which position numbers, gaps and pasting leave.
FILLER_CATEGORIES = ("Nd", "Pd", "Zs", "Zl", "Zp", "Cf")
FOR_PROTEINS = (
    "Proteins are taken only on request: read one with wf.protein() or read_sequences(path, protein=True), and align "
    'it with wf.AffineScoring(12, 1, matrix="BLOSUM62").'
)
FILLER = ".~…−\t\n\r\f\v"
BUNDLED = ("HBB", "HBD", "HBE1", "HBG1", "globin-region", "fau-mrna", "fau-gene", "human-mt", "orangutan-mt")
BUNDLED_PROTEIN = re.compile(r"(HB|MYG|GL[BP]|LGB|BAH)[A-Z\d]{0,3}_[A-Z]{3,5}")


@dataclass(frozen=True, repr=False)
class Record:
    """A named sequence: upper case, U as T, no gaps."""

    id: str
    sequence: str
    description: str = ""
    _units: ClassVar[str] = "bases"

    def __repr__(self) -> str:
        start = self.sequence if len(self.sequence) <= 24 else self.sequence[:21] + "..."
        return f"<{self.id}, {len(self.sequence):,} {self._units}: {start}>"


class Protein(Record):
    """A named protein: one capital letter for each residue, no gaps."""

    _units = "residues"


class _Letters(str):
    """Letters that have been read as a sequence, and happen to spell a bundled name."""


def mark_as_letters(letters: str) -> str:
    """Return `letters`, tagged so that `refuse_name` lets them pass even if they spell a bundled sequence's name."""
    return _Letters(letters) if letters in BUNDLED else letters


def refuse_name(text: str, name: str) -> None:
    """Raise if `text` is the name of a bundled sequence. Several of those could pass for bases or residues."""
    if not isinstance(text, _Letters) and (text in BUNDLED or BUNDLED_PROTEIN.fullmatch(text)):
        message = (
            f"Sequence {name}, {text!r}, is a name and not a sequence. For a bundled one, write wf.bundled({text!r})."
        )
        if text in BUNDLED and text.isalpha():
            message += f"\nIf you mean just these letters, write {text.swapcase()!r}."
        raise InputError(message)


def is_filler(character: str) -> bool:
    """Return True for a character that is ignored among bases, such as a digit, a space or a dash."""
    return character in FILLER or unicodedata.category(character) in FILLER_CATEGORIES


def invalid_characters(text: str) -> set[str]:
    """Return the characters of `text` that are neither bases nor filler."""
    return {character for character in set(text) - NUCLEOTIDES if not is_filler(character)}


def looks_like_protein(text: str) -> bool:
    """Return True if a tenth of the letters, and at least two, are amino acids that mean nothing in DNA."""
    letters = re.sub("[^A-Z]", "", text.upper())
    counts = [letters.count(letter) for letter in PROTEIN_ONLY]
    return sum(counts) >= max(2, len(letters) / 10)


def clean(text: str, where: str, line_numbers: Sequence[int] | None = None) -> str:
    """Return the bases in `text`, in capitals, with U as T and no filler. Raise at any other character.

    The error calls the text `where`, and numbers its lines by `line_numbers`.
    """
    if unknown := invalid_characters(text):
        raise InputError(_invalid_base_message(text, min(map(text.index, unknown)), where, line_numbers))
    filler = dict.fromkeys(map(ord, set(text) - NUCLEOTIDES))
    return mark_as_letters(text.translate(filler).upper().replace("U", "T"))


def point_at(text: str, at: int, line_numbers: Sequence[int] | None) -> tuple[str, str, str]:
    """Return, for an error message, the character `text[at]`, its position, and an excerpt that points at it."""
    line = text.count("\n", 0, at)
    start = text.rfind("\n", 0, at) + 1
    place = f"position {at + 1}"
    if line_numbers or "\n" in text:
        place = f"line {line_numbers[line] if line_numbers else line + 1}, column {at - start + 1}"
    before, after = text[max(start, at - 30) : at], text[at : at + 30].partition("\n")[0]
    shown = "".join(character if character.isprintable() else " " for character in before + after)
    excerpt = f"\n\n    {shown}\n    {' ' * len(before)}^\n\n"
    stray = repr(text[at]) if text[at].isascii() else f"{text[at]!r} ({unicodedata.name(text[at], 'unnamed')})"
    return stray, place, excerpt


def _invalid_base_message(text: str, at: int, where: str, line_numbers: Sequence[int] | None) -> str:
    """Return the error message for `text[at]`, which is not a base. It says so if the text looks like a protein."""
    stray, place, excerpt = point_at(text, at, line_numbers)
    if looks_like_protein(text):
        return (
            f"This looks like protein or prose, not DNA: {where} has {stray} at {place}.{excerpt}"
            "Use a nucleotide sequence, such as the gene or mRNA that codes for the protein.\n" + FOR_PROTEINS
        )
    return (
        f"Not a base: {where} has {stray} at {place}.{excerpt}"
        "Bases are A, C, G, T, U and the IUPAC codes. Remove it, or write N for a base that is not known."
    )


def bases_of(sequence: object, name: str) -> str:
    """Return the clean bases of a string or of a record. An error calls the argument `name`."""
    if isinstance(sequence, Protein):
        raise InputError(f"Sequence {name}, {sequence.id}, is a protein, and DNA is needed here.\n{FOR_PROTEINS}")
    text = sequence.sequence if isinstance(sequence, Record) else sequence
    if not isinstance(text, str):
        raise WrongKind(f"Sequence {name} must be a string such as 'GATTACA', not {type(text).__name__}.")
    if text.lstrip().startswith(">") or re.fullmatch(r".+\.(fa|fasta|fna|fq|fastq|gb|gbk|embl|txt|gz)", text):
        raise InputError(f"Sequence {name} must be bases alone. For a file or FASTA text, pass it through dna() first.")
    if not isinstance(sequence, Record):
        refuse_name(text, name)
    return clean(text, f"sequence {name}")


def encode(a: str | Record, b: str | Record) -> tuple[Codes, Codes]:
    """Encode two sequences as host int32 arrays: A 0, C 1, G 2, T 3.

    Any other base is 4 in a and 5 in b, so that it matches nothing.
    """
    return _encode_bases(bases_of(a, "A"), unknown=4), _encode_bases(bases_of(b, "B"), unknown=5)


def _encode_bases(bases: str, unknown: int) -> Codes:
    """Return the code of each base, and `unknown` for any but A, C, G and T."""
    table = np.full(128, unknown, dtype=np.int32)
    table[[ord(base) for base in BASES]] = range(len(BASES))
    return table[np.frombuffer(bases.encode("ascii"), dtype=np.uint8)]
