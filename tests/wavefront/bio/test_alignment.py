import io
import random
import re
import sys

import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given, settings
from hypothesis import strategies as st

from wavefront import Scoring, align, bundled, encode, format_alignment, orchids, sweep
from wavefront.bio import reference

sequences = st.one_of(*(st.text(letters, min_size=1, max_size=40) for letters in ("ACGT", "AC", "ACGTNR")))
scorings = st.builds(Scoring, st.integers(1, 6), st.integers(-6, 0), st.integers(0, 6))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def pair_score(x, y, scoring):
    return scoring.match if x == y and x in "ACGT" else scoring.mismatch


def biopython_score(a, b, scoring):
    table = substitution_matrices.Array("ACGTNR", dims=2)
    for x in table.alphabet:
        for y in table.alphabet:
            table[x, y] = pair_score(x, y, scoring)
    return PairwiseAligner(mode="local", substitution_matrix=table, gap_score=-scoring.gap).score(a, b)


def rescore(result, scoring):
    columns = zip(result.a, result.b, strict=True)
    return sum(-scoring.gap if "-" in (x, y) else pair_score(x, y, scoring) for x, y in columns)


def from_the_full_matrix(a, b, scoring):
    H = sweep(a, b, scoring)
    moves = reference.moves(H, *encode(a, b), scoring)
    best, i, j = reference.best_cell(H)
    end, row_a, row_b = (i, j), "", ""
    while move := moves[i, j]:
        down, across = int(move != reference.LEFT), int(move != reference.UP)
        row_a, row_b = (a[i - 1] if down else "-") + row_a, (b[j - 1] if across else "-") + row_b
        i, j = i - down, j - across
    return best, end, row_a, row_b


def fields(result):
    return result.score, result.end, result.a, result.b


@seeded
@given(sequences, sequences, scorings)
def test_agrees_with_biopython(a, b, scoring):
    result = align(a, b, scoring)
    assert result.score == biopython_score(a, b, scoring) == rescore(result, scoring)
    assert a[: result.end[0]].endswith(result.a.replace("-", ""))
    assert b[: result.end[1]].endswith(result.b.replace("-", ""))


@seeded
@given(sequences, sequences, scorings)
def test_breaks_ties_as_the_lessons_do(a, b, scoring):
    assert fields(align(a, b, scoring)) == from_the_full_matrix(a, b, scoring)


@pytest.mark.parametrize("scoring", [Scoring(), Scoring(5, -9, 1), Scoring(2, -3, 0)])
def test_follows_gaps_longer_than_the_distance_between_kept_rows(scoring):
    draw = random.Random(1)
    start, middle, finish = ("".join(draw.choices("ACGT", k=120)) for _ in range(3))
    a, b = start + "N" * 50 + middle + finish, start + middle + "N" * 70 + finish
    for pair in ((a, b), (b, a)):
        result = align(*pair, scoring)
        assert "-" * 50 in result.a and "-" * 50 in result.b
        assert fields(result) == from_the_full_matrix(*pair, scoring)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("TGTTACGG", "GGTTGACTA", (13, (6, 7), "GTT-AC", "GTTGAC")),
        ("CGATCT", "CGCT", (8, (6, 4), "CGATCT", "CG--CT")),
        ("AAAA", "CCCC", (0, (0, 0), "", "")),
        ("acgu", "ACGT", (12, (4, 4), "ACGT", "ACGT")),
        ("ACGNNACG", "ACGNNACG", (12, (8, 8), "ACGNNACG", "ACGNNACG")),
        ("AACC", "CCAA", (6, (2, 4), "AA", "AA")),
        ("", "ACGT", (0, (0, 0), "", "")),
        ("", "", (0, (0, 0), "", "")),
    ],
)
def test_small_known_answers(a, b, expected):
    assert fields(align(a, b)) == expected


def test_score_past_int16():
    assert align("A" * 10_923, "A" * 10_923).score == 32_769


@pytest.mark.parametrize(
    ("a", "b", "scoring", "score", "end"),
    [
        ("HBB", "HBD", Scoring(), 1151, (442, 441)),
        ("HBB", "HBE1", Scoring(), 821, None),
        ("HBB", "HBG1", Scoring(), 805, None),
        ("fau-mrna", "fau-gene", Scoring(), 725, (509, 1963)),
        ("fau-mrna", "fau-gene", Scoring(2, -3, 5), 358, None),
        pytest.param("human-mt", "orangutan-mt", Scoring(), 35_246, (16_569, 16_025), marks=pytest.mark.slow),
    ],
)
def test_real_pairs(a, b, scoring, score, end):
    result = align(bundled(a), bundled(b), scoring)
    assert result.score == score == rescore(result, scoring)
    assert end in (None, result.end)


def test_orchid_search():
    by_id = {record.id: record for record in orchids()}
    scores = [align(by_id["Z78533.1"], by_id[other]).score for other in ("Z78533.1", "Z78531.1", "Z78526.1")]
    assert scores == [2220, 1536, 1491]


def test_refuses_two_chromosomes_with_the_memory_needed():
    with pytest.raises(ValueError, match=r"1,000,000 × 1,000,000 bases would need 16\.10 GB"):
        align("A" * 10**6, "C" * 10**6)


def test_only_a_long_alignment_draws_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    align("ACGT", "ACGT")
    assert terminal.getvalue() == ""
    align("A" * 1000, "C" * 50_000)
    assert "\rAligning:   0%|" in terminal.getvalue() and "\rAligning: 100%|" in terminal.getvalue()
    assert re.fullmatch(r"Aligning: 100%\|[^ |]{25}\| 00:00 *\n", terminal.getvalue().rpartition("\r")[2])


def test_format_numbers_each_block_and_marks_only_true_matches():
    assert format_alignment("GTN---AC", "GANGGGAC", end=(6, 12), width=3).splitlines() == [
        *("A  2 GTN 4", "     |", "B  5 GAN 7", ""),
        *("A  4 --- 4", "", "B  8 GGG 10", ""),
        *("A  5 AC 6", "     ||", "B 11 AC 12"),
    ]
    assert format_alignment("AC", "AC") == "A 1 AC 2\n    ||\nB 1 AC 2"
    assert format_alignment("", "") == "(an empty alignment)"


def test_format_explains_rows_of_different_lengths():
    with pytest.raises(ValueError, match="A has 5 characters and B has 6"):
        format_alignment("GTTAC", "GTTGAC")
