"""From text to a protein's clean residues, which are read only on request: most bases are residues too."""

import re
from collections.abc import Sequence

from wavefront.bio.bases import Protein, Record, is_filler, mark_as_letters, point_at, refuse_name
from wavefront.errors import InputError, WrongKind

# The twenty amino acids; B for N or D; Z for Q or E; X for any; * for a stop. Every bundled matrix has this order.
LETTERS = "ARNDCQEGHILKMFPSTWYVBZX*"
# J (I or L), pyrrolysine and selenocysteine have no row in the matrices, and score as X.
RARE = "JOU"
RESIDUES = frozenset(LETTERS + RARE + (LETTERS + RARE).lower())
SHORTEST_DNA = 20
DOT_INSIDE = re.compile(r"[A-Za-z*][\s\d]*+(\.)[^A-Za-z]*+[A-Za-z]")


def clean(text: str, where: str, line_numbers: Sequence[int] | None = None, aligned: bool = False) -> str:
    """Return the residues in `text`, less a stop at its end. An error calls it `where`, and numbers its lines as told.

    A dot among residues is refused, unless the text is a row of an alignment: it is `aligned`, or has dashes too.
    """
    others = set(text) - RESIDUES
    if unknown := {character for character in others if not is_filler(character)}:
        stray, place, excerpt = point_at(text, min(map(text.index, unknown)), line_numbers)
        raise InputError(
            f"Not a residue: {where} has {stray} at {place}.{excerpt}"
            "Residues are the letters A to Z, one for each amino acid. Remove it, or write X for one that is not known."
        )
    if "." in others and "-" not in others and not aligned and (dot := DOT_INSIDE.search(text)):
        _, place, excerpt = point_at(text, dot.start(1), line_numbers)
        raise InputError(
            f"A dot could be a stop or a gap: {where} has one at {place}.{excerpt}"
            "Write * for a stop, which some programs print as a dot, and - for a gap."
        )
    return mark_as_letters(text.translate(dict.fromkeys(map(ord, others))).upper().rstrip("*"))


def refuse_dna(residues: str, where: str) -> None:
    """Raise if a supposed protein of 20 letters or more has only the letters of bases."""
    if len(residues) >= SHORTEST_DNA and set(residues) <= set("ACGTUN"):
        raise InputError(
            f"This looks like DNA, not protein: {where} has no letter but those of bases.\n"
            "Translate it first, or treat it as DNA. If it is a protein after all, write wf.Protein(name, residues)."
        )


def residues_of(sequence: object, name: str) -> str:
    """Return the clean residues of a string or of a protein's record. An error calls the argument `name`."""
    if isinstance(sequence, Protein):
        return clean(sequence.sequence, f"sequence {name}")
    if isinstance(sequence, Record):
        raise InputError(
            f"Sequence {name}, {sequence.id}, was read as DNA, and a protein is needed here.\n"
            "For DNA, use a scoring with no matrix. To read a protein, pass protein=True to read_sequences."
        )
    if not isinstance(sequence, str):
        raise WrongKind(f"Sequence {name} must be a string such as 'VHLTPEEK', not {type(sequence).__name__}.")
    if sequence.lstrip().startswith(">") or re.fullmatch(r".+\.(fa|faa|fasta|pep|gp|dat|txt|gz)", sequence):
        raise InputError(
            f"Sequence {name} must be residues alone. For a file or FASTA text, pass it through protein() first."
        )
    refuse_name(sequence, name)
    residues = clean(sequence, f"sequence {name}")
    refuse_dna(residues, f"sequence {name}")
    return residues
