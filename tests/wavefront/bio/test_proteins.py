"""Affine gaps, substitution matrices, global alignment and edit distance, against Biopython."""

import re

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given, settings
from hypothesis import strategies as st

import wavefront as wf
from wavefront import AffineScoring, Protein, Scoring, edits

BLAST = AffineScoring(12, 1, matrix="BLOSUM62")
MATRICES = ("BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250")
EDITS = PairwiseAligner(mode="global", match_score=0, mismatch_score=-1, gap_score=-1)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
modes = st.sampled_from(["local", "global"])
dna = st.one_of(*(st.text(letters, min_size=1, max_size=30) for letters in ("ACGT", "AC")))
proteins = st.one_of(*(st.text(letters, min_size=1, max_size=30) for letters in (BLAST.letters[:-1], "WCH")))
gaps = st.tuples(st.integers(0, 13), st.integers(0, 4)).map(lambda pair: sorted(pair, reverse=True))


def agrees(a, b, scoring, mode, **pairs):
    """The score is Biopython's, and the rows spell the sequences and earn it."""
    peer = PairwiseAligner(mode=mode, open_gap_score=-scoring.open, extend_gap_score=-scoring.extend, **pairs)
    given = (Protein("a", a), Protein("b", b)) if scoring.matrix else (a, b)
    result, H = wf.align(*given, scoring, mode=mode), wf.sweep(*given, scoring, mode=mode)
    code = scoring.letters.index
    earned = sum(scoring.table[code(x), code(y)] for x, y in zip(result.a, result.b, strict=True) if "-" not in x + y)
    paid = sum(scoring.open + scoring.extend * (len(gap) - 1) for gap in re.findall("-+", f"{result.a} {result.b}"))
    assert result.score == peer.score(a, b) == earned - paid == H[result.end]
    for sequence, row, end in zip((a, b), (result.a, result.b), result.end, strict=True):
        assert sequence[:end].endswith(row.replace("-", ""))
        assert mode == "local" or row.replace("-", "") == sequence


@seeded
@given(proteins, proteins, gaps, st.sampled_from(MATRICES), modes)
def test_proteins_align_as_in_biopython(a, b, gap, matrix, mode):
    agrees(a, b, AffineScoring(*gap, matrix=matrix), mode, substitution_matrix=substitution_matrices.load(matrix))


@seeded
@given(dna, dna, gaps, st.integers(1, 6), st.integers(-6, 0), modes)
def test_dna_aligns_as_in_biopython(a, b, gap, match, mismatch, mode):
    agrees(a, b, AffineScoring(*gap, match=match, mismatch=mismatch), mode, match_score=match, mismatch_score=mismatch)


@pytest.mark.parametrize("mode", ["local", "global"])
def test_a_gap_may_be_longer_than_the_distance_between_kept_rows(mode):
    whole = wf.bundled("HBB_HUMAN").sequence
    for pair in ((whole, whole[:50] + whole[90:]), (whole[:50] + whole[90:], whole)):
        agrees(*pair, BLAST, mode, substitution_matrix=substitution_matrices.load("BLOSUM62"))


@seeded
@given(st.text("ACN", max_size=20), st.text("ACN", max_size=20), st.integers(0, 4))
def test_equal_open_and_extend_give_the_first_lessons_alignment_ties_and_all(a, b, gap):
    assert wf.align(a, b, AffineScoring(gap, gap)) == wf.align(a, b, Scoring(gap=gap))


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_is_biopythons(name):
    scoring, theirs = AffineScoring(12, 1, matrix=name.lower()), substitution_matrices.load(name)
    assert (scoring.letters, scoring.table.tolist()) == (theirs.alphabet, np.array(theirs).tolist())


@pytest.mark.parametrize(
    ("name", "local", "whole"),
    [
        ("HBB_HORSE", 645, 645),
        ("HBA_HUMAN", 285, 277),
        ("MYG_PHYCA", 101, 75),
        ("GLB5_PETMA", 124, 88),
        ("LGB2_LUPLU", 39, 12),
    ],
)
def test_the_globins_score_as_in_biopython(name, local, whole):
    pair = wf.bundled("HBB_HUMAN"), wf.bundled(name)
    assert (wf.align(*pair, BLAST).score, wf.align(*pair, BLAST, mode="global").score) == (local, whole)


def test_an_empty_sequence_aligns_globally_as_one_gap():
    assert wf.align("", "WHY", BLAST, mode="global") == wf.align("", "why*", BLAST, mode="global")
    assert wf.align("", "WHY", BLAST, mode="global").score == wf.align("WHY", "", BLAST, mode="global").score == -14
    assert wf.align("ACG", "", mode="global").b == "---"


def test_rare_residues_score_as_x_and_a_protein_shuffles_as_one():
    assert BLAST.encode("UOJ").tolist() == BLAST.encode("XXX").tolist()
    lupin = wf.bundled("LGB2_LUPLU")
    assert sorted(wf.shuffled(lupin)) == sorted(lupin.sequence) and wf.shuffled(lupin) != lupin.sequence
    assert wf.format_alignment("WX-L", "WXAL", protein=True).splitlines()[1] == "    |  |"


@seeded
@given(dna, dna)
def test_edit_distance_is_biopythons_and_the_number_of_fronts(a, b):
    assert wf.edit_distance(a, b) == -EDITS.score(a, b) == len(list(edits.fronts(*wf.encode(a, b)))) - 1


@pytest.mark.parametrize(
    ("a", "b", "distance"),
    [
        ("", "", 0),
        ("", "ACG", 3),
        ("ANA", "ANA", 1),
        ("acgu", "ACGT", 0),
        ("HBB", "HBD", 32),
        ("human-mt", "orangutan-mt", 3315),
    ],
)
def test_known_edit_distances(a, b, distance):
    assert wf.edit_distance(*((wf.bundled(a), wf.bundled(b)) if distance > 3 else (a, b))) == distance


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: AffineScoring(-12, -1), "use open=12, extend=1"),
        (lambda: AffineScoring(1, 12), "at least extend"),
        (lambda: AffineScoring(10, 0.5), "whole number"),
        (lambda: AffineScoring(12, 1, matrix="BLOSUM63"), "BLOSUM62"),
        (lambda: AffineScoring(12, 1, match=2, matrix="PAM30"), "not both"),
        (lambda: AffineScoring(12, 1, mismatch=3), "use mismatch=-3"),
        (lambda: wf.align("A", "A", mode="semiglobal"), '"global"'),
        (lambda: wf.align(Protein("p", "CATCH"), "ACGT"), "is a protein"),
        (lambda: wf.align(wf.bundled("HBB"), "WHY", BLAST), "was read as DNA"),
        (lambda: wf.align(wf.bundled("HBB").sequence, "WHY", BLAST), "looks like DNA"),
        (lambda: wf.align("hbb.faa", "WHY", BLAST), r"protein\(\) first"),
        (lambda: wf.align("WH?", "WHY", BLAST), "position 3"),
        (lambda: wf.align("A" * 200_000, "A" * 200_000, mode="global"), "Too big"),
        (lambda: wf.sweep("AC", "AC", AffineScoring(2**30, 1), mode="global"), "overflow"),
        (lambda: wf.edit_distance("A" * 400_000, "C" * 400_000), "Too big"),
    ],
)
def test_bad_input_names_the_cause(call, advice):
    with pytest.raises(ValueError, match=advice):
        call()
