"""The real sequences that come with the course (see data/README.md), and a shuffled control."""

import gzip
import random
from importlib.resources import files

from wavefront.bio.bases import BUNDLED, Protein, Record, bases_of, mark_as_letters
from wavefront.bio.residues import residues_of
from wavefront.errors import InputError

# Lesson 6's made-up pair. They share GATTAC…GTCCGA, with one base changed and one lost.
LESSON_PAIR = ("TTAGCGATTACAGGCTAACGTCCGAATTTGAC", "CCGCACCTGGATTACTGGCTACGTCCGACGGCGCTA")


def bundled(name: str) -> Record:
    """Return one of the course's real sequences by its short name, or a globin by its name in Swiss-Prot."""
    if name not in BUNDLED and (found := [protein for protein in globins() if protein.id == name]):
        return found[0]
    if name not in BUNDLED:
        raise InputError(
            f"No bundled sequence is called {name!r}. The names are {', '.join(BUNDLED)}, "
            "and those of the proteins in globins(), such as HBB_HUMAN."
        )
    return _load(name)[0]


def orchids() -> list[Record]:
    """Return the ITS region of 94 slipper orchids: a small database to search."""
    return _load("orchids")


def globins() -> list[Record]:
    """Return 630 globins, the proteins that carry and store oxygen: a small database to search."""
    return _load("globins", Protein)


def shuffled(sequence: str | Record, seed: int = 0) -> str:
    """Return the same bases, or a `Protein`'s residues, in a random order, to show what chance alone scores."""
    letters = list((residues_of if isinstance(sequence, Protein) else bases_of)(sequence, "to shuffle"))
    random.Random(seed).shuffle(letters)
    return mark_as_letters("".join(letters))


def _load(name: str, kind: type[Record] = Record) -> list[Record]:
    """Read the records of a bundled FASTA file."""
    # Not read_sequences: the GPU check uses these on machines that have no Biopython.
    text = gzip.decompress((files("wavefront.bio") / "data" / f"{name}.fasta.gz").read_bytes()).decode()
    records = []
    for entry in text.split(">")[1:]:
        header, *lines = entry.splitlines()
        accession, _, description = header.partition(" ")
        records.append(kind(accession, "".join(lines), description))
    return records
