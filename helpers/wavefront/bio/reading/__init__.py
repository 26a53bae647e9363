"""Sequences from files and pasted text, as people have them. What is ambiguous is refused, never guessed."""

import os
import re
from pathlib import Path

from wavefront.bio.bases import Protein, Record, bases_of
from wavefront.bio.reading.formats import parse
from wavefront.bio.reading.lines import read_text, split_lines
from wavefront.bio.reading.proteins import parse_proteins
from wavefront.bio.residues import residues_of
from wavefront.errors import InputError

__all__ = ["dna", "protein", "read_sequences"]

# One line with a slash or a suffix. A dot between plain bases is a gap, not a suffix.
FILE_NAME = re.compile(r"(?![>@;#])(.*[/\\].*[^/\s].*|.*\.(?![ACGTUN]+$)[A-Z]\w{0,6})", re.IGNORECASE)


def read_sequences(path: str | os.PathLike[str], *, protein: bool = False) -> list[Record]:
    """Read the records of a FASTA, FASTQ, GenBank, EMBL or plain text file, compressed or not.

    Each has `.id`, `.description` and `.sequence` (upper case, U as T, no gaps). Raises ValueError naming the cause.
    With `protein`, the file is FASTA, GenPept, UniProt or plain text, and each record is a `Protein`.
    """
    if isinstance(path, str) and ("\n" in path or path.startswith(">")):
        raise InputError("read_sequences takes the name of a file. For pasted text, use dna(text) or protein(text).")
    file = Path(os.path.expanduser(path))
    parser = parse_proteins if protein else parse
    return parser(split_lines(read_text(file)), file.name, default_id=file.name.split(".")[0])


def dna(source: str | os.PathLike[str] | Record) -> str:
    """Return one clean DNA sequence, from pasted text or from the file that `source` names."""
    if not isinstance(source, str | os.PathLike):
        return bases_of(source, "for dna()")
    return _read_one_record(source, protein=False).sequence


def protein(source: str | os.PathLike[str] | Record) -> Protein:
    """Return one protein, from pasted text or from the file that `source` names, as a `Protein`."""
    record = _read_one_record(source, protein=True) if isinstance(source, str | os.PathLike) else source
    sequence = residues_of(record, "for protein()")
    return Protein(record.id, sequence, record.description)


def _read_one_record(source: str | os.PathLike[str], protein: bool) -> Record:
    """Parse pasted text or a file, and raise unless it holds exactly one record."""
    if isinstance(source, str) and not _names_a_file(source.strip()):
        records = (parse_proteins if protein else parse)(split_lines(source), "the pasted text", default_id="pasted")
        advice = "Paste one at a time."
    else:
        path = source.strip() if isinstance(source, str) else os.fspath(source)
        records = read_sequences(path, protein=protein)
        first = ", protein=True)[0]" if protein else ")[0].sequence"
        advice = f"Choose one: wf.read_sequences({path!r}{first} is the first."
    if len(records) > 1:
        names = ", ".join(record.id for record in records[:3]) + (", ..." if len(records) > 3 else "")
        function = "protein" if protein else "dna"
        raise InputError(f"{function}() gives one sequence, but here are {len(records):,} ({names}).\n{advice}")
    return records[0]


def _names_a_file(text: str) -> bool:
    """Return True if `text` is the path of a file, or looks like one, and so is no pasted sequence."""
    return os.path.isfile(text) or (len(text) < 1000 and FILE_NAME.fullmatch(text) is not None)
