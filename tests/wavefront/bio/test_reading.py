import bz2
import gzip
import io
import lzma
import re
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from wavefront import bundled, dna, read_sequences
from wavefront.bio.reading import lines

EXPECTED = [("X00001.1", bundled("HBB").sequence[:130]), ("X00002.3", bundled("HBD").sequence[:70] + "NRY")]
GENE = EXPECTED[0][1]
FORMATS = ("fasta", "fastq", "genbank", "embl")


def written_as(format):
    records = [
        SeqRecord(
            Seq(bases),
            name,
            name.split(".")[0],
            "a gène, with a description that is long enough to be wrapped over more than one line of a flat file",
            features=[SeqFeature(SimpleLocation(0, 9), "CDS", qualifiers={"translation": ["MEEPQ"]})],
            annotations={"molecule_type": "DNA"},
            # These qualities are @, +, >, ; and #, each of which starts another kind of line.
            letter_annotations={"phred_quality": ([31, 10, 29, 26, 2] * 30)[: len(bases)]},
        )
        for name, bases in EXPECTED
    ]
    text = io.StringIO()
    SeqIO.write(records, text, format)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        path = tmp_path / "sample.dat"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(record.id, record.sequence) for record in read_sequences(path)]

    return read_content


SAVED = {
    "as written": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "double spaced": lambda text: text.replace("\n", " \n\n"),
    "indented": lambda text: re.sub("(?m)^", "    ", text),
    "tabs": lambda text: re.sub(" {2,}", "\t", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "title": lambda text: "Human DNA, week 3\n\n" + text,
    "comments": lambda text: "; first\n# second\n" + text + "# the end\n",
    "code fence": lambda text: f"```\n{text}```\n",
    "invisible": lambda text: text.replace("\n", "\u200b\n\ufeff"),
    "dos end mark": lambda text: text + "\x1a",
    "padded": lambda text: text + "\0" * 7,
    "a mark, then Windows-1252": lambda text: b"\xef\xbb\xbf" + text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode("utf-16"))),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    **{
        encoding: lambda text, encoding=encoding: text.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252", "mac-roman")
    },
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_however_it_was_saved(read, format, how):
    assert read(SAVED[how](written_as(format))) == EXPECTED


@pytest.mark.parametrize("case", [str.lower, str.upper])
@pytest.mark.parametrize("format", FORMATS)
def test_a_whole_file_in_one_case(read, format, case):
    assert read(case(written_as(format))) == [(case(name), bases) for name, bases in EXPECTED]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("> one two\nac-g.u 10\n; note\nNN~–a\n", [("one", "ACGTNNA")]),
        (">all\nACGT\nRYSWKMBDHVN\n", [("all", "ACGTRYSWKMBDHVN")]),
        (">primer\n5'-GGATCC-3'\n", [("primer", "GGATCC")]),
        (">\nACGT\n", [("line-1", "ACGT")]),
        ("@a\nAC\nGT\n+a\n@I\n+I\n@b\n\n+\n\n", [("a", "ACGT"), ("b", "")]),
        (f"{GENE[:60]}\n{GENE[60:]}", [("sample", GENE)]),
        (f"My favourite gene\n{GENE}", [("sample", GENE)]),
        (f"Human DNA\n{GENE}", [("sample", GENE)]),
        ("CDS 1..20\nORIGIN\n   1 acgtacgtac gtacgtacgt\n  21 ac\n//\n", [("sample", "ACGT" * 5 + "AC")]),
        ("gt acgtacgtac\n 61 gt", [("sample", "GTACGTACGTACGT")]),
    ],
)
def test_what_surrounds_the_bases_is_dropped(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("; only a comment\n", "empty"),
        (">a\nACGT\n>b\n", "'b' on line 3 of sample.dat is empty"),
        (">p53\nMEEPQSDPSVEPPLSQETFSDLWKLL\n", "protein.*'E' at line 2, column 2"),
        (">a\n\nACGT\n; note\nAC*T\n", r"'\*' at line 5, column 3"),
        (">a\nACGT\nAСGT\n", r"CYRILLIC CAPITAL LETTER ES\) at line 3, column 2"),
        (">a\nACGT>b\nACGT\n", "'>' at line 2, column 5"),
        ("@a\nAC\n+\nII\n@b\nA?\n+\nII\n", r"'\?' at line 6, column 2"),
        ("@a\nAC\n+\nII\n@b\nACGT\n+\nII", "read that starts on line 5 .* cut short"),
        ("XXXXXXXXXXXXXXXXAC\nACGTACGT", "'X' at line 1, column 1"),
        ("ACGTACGT\n>b\nACGT\n", "Line 1 .* belong to no record"),
        (">a\nACGTACGT\nThanks\n", "Line 3 .* starts with 'Thanks'"),
        ("rat\tACGTACGT\ncat\tACGTACGA\n", "Line 1 .* starts with 'rat'"),
        ("human dna\nACGTACGT\n", "Line 1 .* starts with 'human dna'"),
        ("ACGTACGT\nACG\n\nTTGGCCAA\nTT\n", "second sequence seems to start on line 4"),
        (" 2 8\nRAT       ACGTACGT\nCAT       ACGTACGA\n", "PHYLIP"),
        ("CLUSTAL W\n\nRAT ACGTACGT\n", "Clustal"),
        ("<!DOCTYPE html>\n<pre>\nACGT\n", "web page"),
        ("ACGT\n????\nACGT", r"'\?' at line 2"),
        (b"{\\rtf1 ACGT}", "Make Plain Text"),
        (b"PK\x03\x04ACGT", "Unzip"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (gzip.compress(b">a\nACGT\n" * 99, mtime=0)[:-12], "cut short"),
    ],
)
def test_what_cannot_be_trusted_is_refused_with_its_place(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_a_damaged_flat_file_is_refused(read, format):
    text = written_as(format)
    first_bases = text.index(GENE[:10].lower())
    with pytest.raises(ValueError, match="should have 130 bases but has 10"):
        read(text[: first_bases + 10])
    with pytest.raises(ValueError, match="has no bases"):
        read(text[:200])
    with pytest.raises(ValueError, match=f"'x' at line {text.count(chr(10), 0, first_bases) + 1}, "):
        read(text[:first_bases] + "x" + text[first_bases + 1 :])
    with pytest.raises(ValueError, match="belong to no record"):
        read(text + ">more\nACGTACGT\n")


def test_a_file_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "LARGEST", 10**6)
    with pytest.raises(ValueError, match="more than 1 MB"):
        read(gzip.compress(b"A" * 2 * 10**6))


def test_a_path_that_is_no_file(tmp_path):
    (tmp_path / "gene.fasta.txt").write_text("ACGT")
    with pytest.raises(ValueError, match=r"Did you mean gene\.fasta\.txt"):
        read_sequences(tmp_path / "gene.fasta")
    with pytest.raises(ValueError, match="is a folder"):
        read_sequences(tmp_path)
    with pytest.raises(ValueError, match=r"use dna\(text\)"):
        read_sequences(">a\nACGT")


def test_dna_takes_text_a_name_a_path_or_a_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cat").write_text(">a\nGATTACA\n")
    sources = ("gattaca", "GATT.ACA", "\n  >a 1/2\n  GATT\n  ACA\n", "cat", tmp_path / "cat", read_sequences("cat")[0])
    assert [dna(source) for source in sources] == ["GATTACA"] * len(sources)
    assert dna(GENE * 100) == GENE * 100


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("human.dna", "no file human.dna"),
        ("data/rat", "no file rat"),
        ("HBB", "could be a name"),
        ("", "empty"),
        (">a\nAC\n>b\nGT", r"here are 2 \(a, b\)"),
    ],
)
def test_dna_does_not_guess(source, message):
    with pytest.raises(ValueError, match=message):
        dna(source)


@pytest.mark.parametrize("name", ["U01317", "AY136510.1", " U01317 U01318\n", "GATA1", "BRCA-1", ">x\nU01317"])
def test_an_accession_is_not_read_as_bases(name):
    with pytest.raises(ValueError, match="looks like an accession"):
        dna(name)


@pytest.mark.parametrize("word", ["human", "HUMAN", "mutant", "my cat", "banana", "tuna", "KRAS", "DNA", "what a day"])
def test_a_word_is_not_read_as_bases(word):
    with pytest.raises(ValueError, match="could be a name or a word"):
        dna(word)


@pytest.mark.parametrize("name", ["Cat", "U01317", "human", "Cat DNA", "Gnat"])
@pytest.mark.parametrize("layout", ["{name}\n{bases}", "{bases}\n{name}", "{bases} {name}", "{name} {bases}"])
def test_a_name_beside_the_bases_never_joins_them(name, layout):
    with pytest.raises(ValueError, match="a name"):
        dna(layout.format(name=name, bases=GENE[:60]))


@pytest.mark.parametrize("name", ["cat", "CAT", "GATA"])
def test_a_stub_above_the_bases_could_be_their_name(name):
    with pytest.raises(ValueError, match=f"Line 1 .* starts with '{name}'"):
        dna(f"{name}\n{GENE}")


@pytest.mark.parametrize("lengths", [(16, 16), (16, 20), (20, 16), (16, 16, 16), (60, 60), (97, 97, 97)])
def test_a_blank_line_may_part_two_sequences(lengths):
    with pytest.raises(ValueError, match="second sequence seems to start on line 3"):
        dna("\n\n".join(GENE[:length] for length in lengths))


@pytest.mark.parametrize(
    "text",
    [
        *("cat", "Gattaca", "ACGTN", "acgu", "atg gtg cac", "Atg gtg cac", "ATG\nGTG\nCAC", "5'-GGATCC-3'"),
        *("TTYGARGCNYTNGGNTTY", "gtgycagcmgccgcggtaa", "ACGTRYSWKMBDHVN", "acgtrcgtac gtacgtacgy"),
        f"{GENE[:60]}\n\n{GENE[60:120]}\n\n{GENE[120:]}",
        f"{GENE[:60]}\n\n{GENE[60:70]}",
        f"1 {GENE[:30]}\n\n31 {GENE[30:60]}",
        f"{GENE[:60]}60\n{GENE[60:63]}63",
        f"{GENE[:60]}\nacg",
        f"{GENE[:60]}\nARY",
    ],
)
def test_bases_that_look_a_little_like_those_are_still_read(text):
    assert dna(text) == re.sub("[^A-Z]", "", text.upper()).replace("U", "T")


@pytest.mark.parametrize("name", ["NODE_1_length_130_cov_13.6631", "sample_contig000001", "a_(paired)_contig"])
@pytest.mark.parametrize("space", ["", " "])
def test_a_locus_name_may_touch_its_length(read, name, space):
    text = f"LOCUS       {name}{space}130 bp   DNA linear\n01-MAY-2020\nACCESSION   \nVERSION\nORIGIN\n 1 {GENE}\n//\n"
    assert read(text) == [(name, GENE)]
    for damaged in (text[:-104], text.replace(GENE, GENE[:120])):
        with pytest.raises(ValueError, match="cut short"):
            read(damaged)


@pytest.mark.parametrize("place", ["../gene.fa", "../beyond/gene.fa", "data/gene.fa"])
def test_a_file_that_was_uploaded_to_another_folder_is_pointed_out(tmp_path, monkeypatch, place):
    (tmp_path / "work/wavefronts").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work/wavefronts")
    Path(place).parent.mkdir(exist_ok=True)
    Path(place).write_text("GATTACA")
    with pytest.raises(ValueError, match=re.escape(f'Write "{place}"')):
        dna("gene.fa")
    assert dna(place) == "GATTACA"


@pytest.mark.parametrize("rest", ["mRNA", "cDNA", "DNA", "CDS", "human", "human mRNA", "HBB", "cat", "A", "mRNA."])
@pytest.mark.parametrize("bases", [GENE[:60], GENE[:60].lower(), f"{GENE[:60]}\n{GENE[60:70]}", GENE])
def test_the_end_of_a_wrapped_header_never_joins_the_bases(read, rest, bases):
    with pytest.raises(ValueError, match=r"Line 4 .* could be a name or a word"):
        read(f">first\nACGT\n>a beta globin,\n{rest}\n{bases}\n")


@pytest.mark.parametrize("body", ["mRNA", "mRNA\nACGT", "DNA\nGATTACA", f"{GENE}\nmRNA", f"{GENE}\nthanks"])
def test_a_word_at_either_end_of_a_record_is_refused(body):
    with pytest.raises(ValueError, match="could be a name or a word"):
        dna(f">a beta globin,\n{body}")


@pytest.mark.parametrize(
    "item",
    ["{k}\t{bases}", "{k}. {bases}", "0{k} {bases}", "{k}00 {bases}", "{bases}\t{k}", "- {bases}", "5'-{bases}-3'"],
)
@pytest.mark.parametrize("header", ["", ">primers\n"])
def test_a_list_is_not_joined_into_one_sequence(item, header):
    text = header + "\n".join(item.format(k=k, bases=GENE[20 * k : 20 * k + 20]) for k in (1, 2, 3))
    with pytest.raises(ValueError, match=f"second sequence seems to start on line {3 if header else 2}"):
        dna(text)


@pytest.mark.parametrize(
    "body",
    [
        f"1 {GENE[:60]}\n61 {GENE[60:120]}\n121 {GENE[120:122]}",
        f"1 {GENE[:57]}\n61 {GENE[60:120]}",
        f"{GENE[:60]} 60\n{GENE[60:61]} 61",
        f"120 {GENE[:60]} 61\n60 {GENE[60:120]} 1",
        f"1 {GENE[:10]}{'-' * 50}\n61 {GENE[10:70]}",
        f"{'-' * 57}CAT\n{GENE[:60]}",
        f"5'-{GENE[:60]}\n{GENE[60:120]}-3'",
        f"{GENE[:60].lower()}\n{GENE[60:120]}\nacgtn",
        f"{GENE[:20]}\n{GENE[20:]}",
        "RGATCY",
    ],
)
def test_numbers_gaps_and_uneven_lines_of_one_sequence_are_still_read(body):
    assert dna(f">a\n{body}") == re.sub("[^A-Z]", "", body.upper())
