"""Cut a text into proteins. Every letter is a residue, so only the layout can tell a sequence from words."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from wavefront.bio import residues
from wavefront.bio.bases import Protein, Record, is_filler
from wavefront.bio.reading.formats import FASTA_START, FASTQ_START, record_from_title, refuse_unsupported, split_entries
from wavefront.bio.reading.headerless import refuse_a_second_sequence
from wavefront.bio.reading.lines import Line
from wavefront.bio.reading.lists import refuse_a_list
from wavefront.bio.reading.words_or_bases import IDENTIFIER, NUMBER_AFTER_BASES, is_comment
from wavefront.errors import InputError

# The first line of a GenPept or a UniProt record, or of their kin for DNA.
FLAT_START = re.compile(r"\s*(?:LOCUS|ID)\s+(?P<name>[^\s;]+).*?\s(?P<length>\d+)\s*(?P<unit>aa|bp)\b", re.IGNORECASE)
RESIDUES_FOLLOW = re.compile(r"\s*(ORIGIN\b|SQ\s)", re.IGNORECASE)
DESCRIPTION = re.compile(r"\s*(?:DEFINITION|DE)\s+(?:\w+: Full=)?([^;{]*)", re.IGNORECASE)
THREE_LETTERS = re.compile(
    r"(?:(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)[\s-]*+){3,}", re.IGNORECASE
)
WORD = re.compile("[A-Za-z]+")
LONGEST_WORD = 15


def parse_proteins(lines: list[Line], where: str, default_id: str) -> list[Record]:
    """Detect the format of these lines, and return their protein records. Errors call the text `where`."""
    records: list[Record] = list(_parse_records(lines, where, default_id)) if lines else []
    if not any(record.sequence for record in records):
        raise InputError(f"There is no sequence in {where}: it is empty.")
    residues.refuse_dna("".join(record.sequence for record in records), where)
    return records


def _parse_records(lines: list[Line], where: str, default_id: str) -> Iterator[Protein]:
    """Yield the proteins on these lines, which are FASTA, GenPept or UniProt, or one sequence with no header."""
    refuse_unsupported(lines[0], where)
    if FASTQ_START.match(lines[0].text):
        raise InputError(f"Line {lines[0].number} of {where} starts FASTQ, which holds DNA. Save proteins as FASTA.")
    for k, line in enumerate(lines):
        if FASTA_START.match(line.text):
            _refuse_residues(lines[:k], where)
            found = list(split_entries(lines[k:], FASTA_START))
            aligned = _is_alignment(found)
            yield from (_parse_fasta(entry, where, aligned) for entry in found)
            return
        if FLAT_START.match(line.text):
            _refuse_residues(lines[:k], where)
            yield from (_parse_flat_record(entry, where) for entry in split_entries(lines[k:], FLAT_START))
            return
    yield Protein(default_id, _parse_headerless(lines, where))


def _is_alignment(records: list[list[Line]]) -> bool:
    """Return True if dots pad these FASTA records to one length, as the gaps of an alignment do."""
    rows = ["".join("".join(line.text.split()) for line in body if not is_comment(line)) for _, *body in records]
    return len(set(map(len, rows))) == 1 and len({row.count(".") for row in rows}) > 1


def _parse_fasta(entry: list[Line], where: str, aligned: bool) -> Protein:
    """Return the protein in one FASTA entry. `aligned` says that the file is an alignment, whose dots are gaps."""
    header, *body = entry
    refuse_unsupported(header, where)
    record = record_from_title(header.text.lstrip()[1:], _residues_in(body, where, aligned), header)
    if not record.sequence:
        raise InputError(
            f"Record {record.id[:40]!r} on line {header.number} of {where} is empty.\n"
            "Its residues belong on the lines below the > line."
        )
    return Protein(record.id, record.sequence, record.description)


def _parse_flat_record(entry: list[Line], where: str) -> Protein:
    """Parse one GenPept or UniProt record."""
    name, length, unit = FLAT_START.findall(entry[0].text)[0]
    place = f"The record on line {entry[0].number} of {where}"
    if unit.lower() == "bp":
        raise InputError(f"{place} is DNA, not protein. Download the record of the protein that it codes for.")
    split = max((k for k, line in enumerate(entry) if RESIDUES_FOLLOW.match(line.text)), default=len(entry))
    body = list(takewhile(lambda line: not line.text.lstrip().startswith("//"), entry[split + 1 :]))
    _refuse_residues(entry[split + 1 + len(body) :], where)
    sequence = residues.clean("\n".join(line.text for line in body), where, [line.number for line in body])
    if len(sequence) != int(length):
        raise InputError(
            f"{place} should have {int(length):,} residues but has {len(sequence):,}: it may be cut short.\n"
            "Download it again or, if you changed it on purpose, correct the length on that line."
        )
    descriptions = (found[1].strip() for line in entry[:split] if (found := DESCRIPTION.match(line.text)))
    return Protein(name, sequence, next(descriptions, "").removesuffix("."))


def _parse_headerless(lines: list[Line], where: str) -> str:
    """Return the one protein sequence on these lines. Raise if they may hold a name or a second sequence too."""
    sequence = _residues_in(lines, where)
    body = _sequence_lines(lines)
    if sequence and body:
        first = "".join(WORD.findall(body[0].text))
        # Nobody writes a short peptide in small letters.
        if len(first) <= LONGEST_WORD and not first.isupper():
            raise _ambiguous_line_error(body[0], where)
        refuse_a_second_sequence(body, {line.number for line in lines}, where)
    return sequence


def _sequence_lines(lines: list[Line]) -> list[Line]:
    """Drop comments, closing // lines and lines of filler."""
    return [
        line for line in lines if not (is_comment(line) or line.text.strip() == "//" or all(map(is_filler, line.text)))
    ]


def _residues_in(lines: list[Line], where: str, aligned: bool = False) -> str:
    """Return the sequence on these lines. Raise if they hold anything else but comments and filler."""
    lines = _sequence_lines(lines)
    text = "\n".join(line.text for line in lines)
    refuse_a_list(lines, where)
    sequence = residues.clean(text, where, [line.number for line in lines], aligned)
    if len(lines) > 1 and _is_description(lines[0], lines[1]):
        raise _ambiguous_line_error(lines[0], where)
    in_capitals = 2 * sum(map(str.isupper, text)) > len(sequence)
    identifiers = not NUMBER_AFTER_BASES.search(text)
    for line in lines:
        if THREE_LETTERS.fullmatch(line.text.strip()):
            raise InputError(
                f"Line {line.number} of {where} spells each amino acid with three letters.\n"
                "Write one letter for each, as in MVH for Met-Val-His."
            )
        if _is_words(line.text, in_capitals and line is lines[-1]) or (identifiers and IDENTIFIER.search(line.text)):
            raise _ambiguous_line_error(line, where)
    for above, below in pairwise(lines):
        # Only the last line of a wrapped sequence is short.
        if below.number > above.number + 1 and len(above.text) < len(lines[0].text) - LONGEST_WORD:
            raise _ambiguous_line_error(below, where)
    return sequence


def _is_description(first: Line, second: Line) -> bool:
    """Return True if a sequence's first line is unlike its second, as the end of a header that was wrapped is."""
    width, full = len(first.text.strip()), len(second.text.strip())
    if second.text.isupper() and not first.text.isupper():
        return width < full or width <= 2 * LONGEST_WORD
    return width < full / 2 and width <= 2 * LONGEST_WORD


def _is_words(text: str, ends_capitals: bool) -> bool:
    """Return True if a line reads as words: residues come in one run, or in groups of one size.

    `ends_capitals` is True for the last line of a sequence that is written in capitals.
    """
    sizes = [len(group) for group in text.split() if not group.isdecimal()]
    if len(sizes) > 1 and (len(set(sizes[:-1])) > 1 or sizes[-1] > sizes[0] or (1 < sizes[0] < 10 and len(sizes) < 4)):
        return True
    words = WORD.findall(text)
    if not words or not 2 < len(words[0]) <= LONGEST_WORD:
        return False
    return words[0].istitle() or (ends_capitals and len(words) == 1 and words[0].islower())


def _ambiguous_line_error(line: Line, where: str) -> InputError:
    """Make the error for a line that could be a name or could be residues."""
    return InputError(
        f"Line {line.number} of {where}, {line.text.strip()[:40]!r}, could be a name or a note, or could be residues.\n"
        "Put a name and all of its description on one line with > in front, and its residues below it, in capitals, "
        "with no spaces or empty lines. Start a note with #. Nothing is looked up for you: for an accession, download "
        "its record as FASTA."
    )


def _refuse_residues(lines: list[Line], where: str) -> None:
    """Raise if these lines, which lie outside any record and would be skipped, hold residues."""
    for line in _sequence_lines(lines):
        letters = "".join(line.text.split()).strip("0123456789*")
        if letters.isalpha() and len(letters) > LONGEST_WORD and not _is_words(line.text, False):
            raise InputError(
                f"Line {line.number} of {where} holds residues that belong to no record.\n"
                "Give them a line such as >name above, or delete them."
            )
