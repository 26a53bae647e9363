"""Recognise a text's format by its content, and cut it into records.

Biopython parses FASTQ, and the headers of GenBank and EMBL. Bases are read here from the numbered lines, because
Biopython accepts any character among them and names no place.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from Bio import SeqIO
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from wavefront.bio.bases import Record, clean
from wavefront.bio.reading.headerless import parse_headerless
from wavefront.bio.reading.lines import Line
from wavefront.bio.reading.words_or_bases import bases_in, refuse_bases, refuse_words_under_a_header
from wavefront.errors import InputError


def _pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case and leading spaces."""
    return re.compile(rf"\s*(?:{text})", re.IGNORECASE)


FASTA_START = _pattern(">")
FASTQ_START = _pattern("@")
GENBANK_START = _pattern(r"LOCUS\s.*\d\s*(bp|aa)\b")
LOCUS = re.compile(r"(?P<margin>\s*)LOCUS\s+(?P<name>\S+?)(\s+(?P<length>\d+))?\s*bp(\s|$)", re.IGNORECASE)
EMBL_START = _pattern(r"ID\s.*\d\s*(BP|AA)\b")
# Their sequences share lines with names, which must not be taken for bases.
UNSUPPORTED = {
    "a Clustal alignment": _pattern(r"CLUSTAL\b|MUSCLE \("),
    "a Stockholm alignment": _pattern("# STOCKHOLM"),
    "a NEXUS file": _pattern("#NEXUS"),
    "a PHYLIP alignment": _pattern(r"\d+\s+\d+$"),
    "a SAM file": _pattern(r"@(HD|SQ)\t"),
    "a PIR record, whose second line is a description": _pattern(r">\s*(P1|F1|D[1LC]|R[LC]|N[13]|XX);"),
    "a web page": _pattern("<!DOCTYPE|<html"),
}


def parse(lines: list[Line], where: str, default_id: str) -> list[Record]:
    """Detect the format of these lines, and return their DNA records. Errors call the text `where`."""
    if not lines:
        raise InputError(f"There is no sequence in {where}: it is empty.")
    for k, line in enumerate(lines):
        for start, parser in PARSERS.items():
            if start.match(line.text):
                refuse_unsupported(line, where)
                refuse_bases(lines[:k], where)
                records = list(parser(lines[k:], where))
                return _require_bases(records, where)
    refuse_unsupported(lines[0], where)
    return _require_bases([Record(default_id, parse_headerless(lines, where))], where)


def refuse_unsupported(line: Line, where: str) -> None:
    """Raise if this line starts a known format that cannot be read, such as Clustal or SAM."""
    for what, start in UNSUPPORTED.items():
        if start.match(line.text):
            raise InputError(
                f"Line {line.number} of {where} starts {what}. Save the sequences as FASTA, FASTQ, GenBank or EMBL."
            )


def _require_bases(records: list[Record], where: str) -> list[Record]:
    """Return the records, or raise if all are empty."""
    if not any(record.sequence for record in records):
        raise InputError(f"There is no sequence in {where}: it is empty of bases.")
    return records


def split_entries(lines: list[Line], start: re.Pattern[str]) -> Iterator[list[Line]]:
    """Split the lines into groups, each of which begins with a line that matches `start`."""
    firsts = [k for k, line in enumerate(lines) if start.match(line.text)]
    return (lines[first:last] for first, last in pairwise([*firsts, len(lines)]))


def record_from_title(title: str, sequence: str, header: Line) -> Record:
    """Make a record whose id is the title's first word, and whose description is the rest."""
    name, *description = title.split(maxsplit=1) or [f"line-{header.number}"]
    return Record(name, sequence, "".join(description))


def _parse_fasta(lines: list[Line], where: str) -> Iterator[Record]:
    """Yield the DNA record of each FASTA entry on these lines. Errors call the text `where`."""
    for header, *body in split_entries(lines, FASTA_START):
        refuse_unsupported(header, where)
        record = record_from_title(header.text.lstrip()[1:], bases_in(body, where), header)
        refuse_words_under_a_header(body, where)
        if not record.sequence:
            raise InputError(
                f"Record {record.id[:40]!r} on line {header.number} of {where} is empty.\n"
                "Its bases belong on the lines below the > line."
            )
        yield record


def _parse_fastq(lines: list[Line], where: str) -> Iterator[Record]:
    """Yield the DNA record of each FASTQ read on these lines, without its qualities. Errors call the text `where`."""
    # ; and # are qualities too, but qualities hold no spaces.
    lines = [line for line in lines if not re.match(r"\s*[;#].*\s", line.text)]
    # The blank line at the end serves as the quality of a last read that was trimmed to nothing.
    stream = io.StringIO("".join(line.text.strip() + "\n" for line in lines) + "\n")
    k = 0
    try:
        for title, _, quality in FastqGeneralIterator(stream):
            header = lines[k]
            body: list[Line] = []
            while not lines[k + 1 + len(body)].text.lstrip().startswith("+"):
                body.append(lines[k + 1 + len(body)])
            sequence = clean("\n".join(line.text for line in body), where, [line.number for line in body])
            k += len(body) + 2
            while quality:
                quality, k = quality[len(lines[k].text.strip()) :], k + 1
            yield record_from_title(title, sequence, header)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"The FASTQ read that starts on line {lines[min(k, len(lines) - 1)].number} of {where} is damaged or cut "
            f"short: {error}\nA read is an @name line, its bases, a + line, and one quality character for each base."
        ) from None


@dataclass(frozen=True)
class FlatFile:
    """GenBank or EMBL: a header of keyword lines, a table of features, the bases, and //."""

    name: str
    start: re.Pattern[str]
    keywords: tuple[str, ...]
    keyword_width: int
    bases_follow: str

    def __call__(self, lines: list[Line], where: str) -> Iterator[Record]:
        """Yield the records on these lines, and raise if one has fewer or more bases than its header says."""
        for entry in split_entries(lines, self.start):
            place = f"The {self.name} record on line {entry[0].number} of {where}"
            markers = [k for k, line in enumerate(entry) if line.text.split()[0].upper() == self.bases_follow]
            split = markers[-1] if markers else len(entry)
            header, rest = entry[:split], entry[split + 1 :]
            body = list(takewhile(lambda line: not line.text.lstrip().startswith("//"), rest))
            refuse_bases(rest[len(body) :], where)
            sequence = clean("\n".join(line.text for line in body), where, [line.number for line in body])
            if not sequence:
                raise InputError(
                    f"{place} has no bases under {self.bases_follow}.\nDownload the full record, or its FASTA form."
                )
            header[0] = _normalise_locus(header[0], len(sequence) if len(body) < len(rest) else None, place)
            name, description, length = self.read_header(header, place)
            if length != len(sequence):
                raise InputError(
                    f"{place} should have {length:,} bases but has {len(sequence):,}: it may be cut short.\n"
                    "Download it again or, if you changed it on purpose, correct the length on that line."
                )
            yield Record(name, sequence, description)

    def read_header(self, header: list[Line], place: str) -> tuple[str, str, int]:
        """Return the id, description and length. Only their fields are parsed, so that an odd feature does no harm."""
        kept, wanted = [], False
        margin = _indent(header[0].text)
        for line in header:
            keyword, *value = line.text.split(maxsplit=1)
            if _indent(line.text) <= margin:
                wanted = keyword.upper() in self.keywords
            else:
                keyword, value = "", [line.text.strip()]
            if wanted:
                kept.append(keyword.upper().ljust(self.keyword_width) + "".join(value) + "\n")
        # Biopython knows these two words in one case only.
        kept[0] = re.sub(r"(?i); sv ", "; SV ", kept[0].replace(" BP ", " bp "))
        try:
            with warnings.catch_warnings(action="ignore"):
                ending = "ORIGIN\n//\n" if self.name == "GenBank" else "SQ   \n//\n"
                parsed = SeqIO.read(io.StringIO("".join(kept) + ending), self.name.lower())
        except (ValueError, AssertionError, IndexError) as error:
            raise InputError(
                f"{place} has a header that cannot be read: {error}\nDownload it again, or its FASTA form."
            ) from None
        return parsed.id, parsed.description, len(parsed)


def _normalise_locus(line: Line, length: int | None, place: str) -> Line:
    """Rewrite a LOCUS line in the layout that Biopython reads. `length` is that of a record that reached its //.

    Prokka lets a long name touch the length, as in `contig_7191762 bp`. Only the bases can say where to cut.
    """
    found = LOCUS.match(line.text)
    if not found or (not found["length"] and found["name"].isdecimal()):
        return line
    name, stated = found["name"], found["length"] or str(length)
    if not found["length"]:
        if not name.endswith(stated):
            raise InputError(
                f"{place} may be cut short: it has no closing //, or its count of bases is not the end of {name!r}.\n"
                "Download it again, or put a space between the name and the length on that line."
            )
        name = name.removesuffix(stated)
    return Line(line.number, f"{found['margin']}LOCUS {name} {stated} bp DNA linear UNK 01-JAN-1980")


def _indent(text: str) -> int:
    """Return the number of white-space characters that start the text."""
    return len(text) - len(text.lstrip())


PARSERS: dict[re.Pattern[str], Callable[[list[Line], str], Iterator[Record]]] = {
    FASTA_START: _parse_fasta,
    FASTQ_START: _parse_fastq,
    GENBANK_START: FlatFile("GenBank", GENBANK_START, ("LOCUS", "DEFINITION", "ACCESSION", "VERSION"), 12, "ORIGIN"),
    EMBL_START: FlatFile("EMBL", EMBL_START, ("ID", "AC", "SV", "DE"), 5, "SQ"),
}
