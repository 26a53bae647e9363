import gzip
import io
import textwrap

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import wavefront as wf

BETA, ALPHA = (wf.bundled(name).sequence for name in ("HBB_HUMAN", "HBA_HUMAN"))
WRAPPED = textwrap.fill(BETA, 60)
IN_TENS = "\n".join("     " + " ".join(textwrap.wrap(line, 10)) for line in WRAPPED.splitlines())
FASTA = f">HBB_HUMAN beta chain\n{WRAPPED}\n"
UNIPROT = (
    "ID   HBB_HUMAN               Reviewed;         146 AA.\nAC   P68871;\nDE   RecName: Full=beta chain;\n"
    f"SQ   SEQUENCE   146 AA;\n{IN_TENS}\n//\n"
)


def genpept():
    record = SeqRecord(Seq(BETA), "HBB_HUMAN", "HBB_HUMAN", "beta chain", annotations={"molecule_type": "protein"})
    return record.format("genbank")


@pytest.mark.parametrize(
    "text",
    [
        FASTA,
        FASTA.replace("\n", "\r\n"),
        FASTA.replace("\n", "\n\n"),
        FASTA.replace(">", "> "),
        "My favourite proteins\n" + FASTA + "# that is all\n",
        FASTA.replace(WRAPPED, WRAPPED.lower()),
        FASTA.replace(WRAPPED, WRAPPED + "*"),
        FASTA.replace(WRAPPED, IN_TENS),
        FASTA.replace("VHL", "V--HL"),
        FASTA.replace("VHL", "V--H..L"),
        FASTA.replace(WRAPPED, WRAPPED + "."),
        UNIPROT,
        genpept(),
    ],
)
def test_a_protein_reads_the_same_however_it_is_saved(text, tmp_path):
    (tmp_path / "p.gz").write_bytes(gzip.compress(text.encode()))
    assert wf.protein(text) == wf.protein(tmp_path / "p.gz") == wf.Protein("HBB_HUMAN", BETA, "beta chain")


@pytest.mark.parametrize("text", [BETA, BETA.lower(), WRAPPED, IN_TENS, " ".join(BETA)])
def test_residues_need_no_header(text):
    assert wf.protein(text).sequence == BETA


def test_a_database_reads_as_in_biopython(tmp_path):
    text = "".join(f">{each.id}\n{textwrap.fill(each.sequence, 60)}\n" for each in wf.globins())
    (tmp_path / "all.faa").write_text(text)
    ours = wf.read_sequences(tmp_path / "all.faa", protein=True)
    assert len(ours) == 630
    assert [(each.id, each.sequence) for each in ours] == [
        (each.id, each.seq) for each in SeqIO.parse(io.StringIO(text), "fasta")
    ]


def test_dna_stays_the_default_and_says_how_to_ask_for_a_protein():
    with pytest.raises(ValueError, match="protein=True"):
        wf.dna(FASTA)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f">P1;HBB\nhemoglobin\n{WRAPPED}*", "Line 1 .* PIR"),
        (f"My proteins\n{FASTA}>F1;HBA\nHEMOGLOBIN\nVLSPAD*", "Line 6 .* PIR"),
        *[
            (f">a beta\n{rest}\n{WRAPPED}", "Line 2")
            for rest in ("hemoglobin", "PRECURSOR", "HBB", "hypothetical protein", "acetyltransferase", "mRNA")
        ],
        (f">a beta\nchain\n{WRAPPED.lower()}", "Line 2"),
        (f"1\t{BETA}\n2\t{ALPHA}", "second sequence seems to start on line 2"),
        (f">both\n1. {BETA}\n2. {ALPHA}", "second sequence seems to start on line 3"),
        (">a\nMKWLEHDFRYPQCI.NEWTH", "stop or a gap.*line 2, column 15"),
        (">a\nMKWLEHDFRYPQCI.\nNEWTH.", "stop or a gap.*line 2, column 15"),
        (">a\nMKWLEHDFRY..NEWTH\n>b\nMKWLEHDFRY..NEWTA", "stop or a gap"),
        (FASTA + "Thanks\n", "Line 5 .* could be a name or a note"),
        (FASTA + "sent from my phone\n", "Line 5"),
        (FASTA + "\nEND\n", "Line 6"),
        (FASTA + "\n" + ALPHA, "Line 6"),
        ("human beta globin\n" + WRAPPED, "Line 1"),
        ("HBB\n" + WRAPPED, "Line 1"),
        ("insulin", "Line 1"),
        ("P68871", "Nothing is looked up"),
        ("Met-Val-His-Leu", "three letters"),
        (f"{BETA}\n\n{ALPHA}", "second sequence"),
        (ALPHA + "\n" + FASTA, "belong to no record"),
        (FASTA.replace("VHL", "V?L"), "line 2, column 2"),
        (">empty\n" + FASTA, "is empty"),
        (FASTA + FASTA, "here are 2"),
        (UNIPROT[:-30], "cut short"),
        (UNIPROT.replace("146 AA.", "146 BP."), "is DNA"),
        (">gene\n" + wf.bundled("HBB").sequence, "looks like DNA"),
        ("@read\nACGT\n+\nIIII", "FASTQ"),
        ("CLUSTAL W\n\na VHL\nb VHL", "Clustal"),
        ("\n", "empty"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_refused(text, advice):
    with pytest.raises(ValueError, match=advice):
        wf.protein(text)


def test_a_dot_is_a_gap_only_in_an_alignment(tmp_path):
    (tmp_path / "family.fa").write_text(">a\nMKW..HDF\n>b\nMKWLEH.F\n")
    assert [each.sequence for each in wf.read_sequences(tmp_path / "family.fa", protein=True)] == ["MKWHDF", "MKWLEHF"]
    with pytest.raises(ValueError, match="stop or a gap"):
        wf.align("MKWLEHDFRYPQCI.NEWTH", BETA, wf.AffineScoring(12, 1, matrix="BLOSUM62"))
