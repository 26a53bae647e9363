"""The biology lessons' solutions score as Biopython does, and the figures that their prose quotes hold."""

import math
import re

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

import rawsim
import wavefront as wf
from tests.support.declared import passes, released_key
from tests.support.lessons import lesson

BLOSUM62 = substitution_matrices.load("BLOSUM62")


def biopython(mode):
    return PairwiseAligner(mode=mode, substitution_matrix=BLOSUM62, open_gap_score=-12, extend_gap_score=-1)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["local", "global"])
def test_proteins_score_as_in_biopython(mode):
    names, random = lesson(13).definitions("family"), np.random.default_rng(13)
    query = wf.bundled("HBB_HUMAN").sequence[20:90]
    pieces = [each.sequence[random.integers(60) :][: random.integers(1, 110)] for each in wf.globins()[::9]]
    assert names["search"](names[f"{mode}_scan"], query, pieces).tolist() == [
        biopython(mode).score(query, piece) for piece in pieces
    ]


@pytest.mark.slow
def test_edit_distances_are_biopythons():
    names, random = lesson(14).definitions("genes", "genomes", "race"), np.random.default_rng(14)
    exec(lesson(14).cells["race"].text.split("\n\n\n")[0], names)
    peer = PairwiseAligner(mode="global", match_score=0, mismatch_score=-1, gap_score=-1)
    for _ in range(25):
        pair = ["".join(random.choice(list("AACGT"), random.integers(1, 60))) for _ in range(2)]
        for driver, kernel in (("by_scores", "spread"), ("in_one_block", "wfa"), ("by_diagonals", "edit_sweep")):
            assert names[driver](names[kernel], *wf.encode(*pair)) == -peer.score(*pair)


def test_cheaper_gaps_are_fewer():
    pair = wf.bundled("HBB_HUMAN"), wf.bundled("HBA_HUMAN")
    found = (wf.align(*pair, wf.AffineScoring(12, extend, matrix="BLOSUM62")) for extend in (12, 1))
    assert [list(map(len, re.findall("-+", f"{each.a} {each.b}"))) for each in found] == [[2, 1, 2, 3], [2, 6]]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "score", "chance"), [("LGB2_LUPLU", 48, 2e-3), ("MYG_PHYCA", 101, 1e-9)])
def test_gumbels_curve_gives_the_chances_that_are_quoted(name, score, chance):
    peer, query, other = biopython("local"), wf.bundled("HBB_HUMAN").sequence, wf.bundled(name)
    scores = np.array([peer.score(query, wf.shuffled(other, seed)) for seed in range(1000)])
    scale = scores.std() * math.sqrt(6) / math.pi
    assert chance / 3 < math.exp(-(score - 0.5 - scores.mean()) / scale - np.euler_gamma) < chance * 3


def test_some_800_edits_come_from_where_the_genomes_are_cut():
    human, orangutan = (wf.bundled(name).sequence for name in ("human-mt", "orangutan-mt"))
    assert round(3315 - wf.edit_distance(human[576:] + human[:576], orangutan), -2) == 800


@pytest.mark.slow
def test_wfa_wins_a_few_times_over_on_equal_sequences_and_loses_on_the_last_two(capsys):
    names = lesson(14).definitions("genomes")
    names |= {name: wf.bundled(f"{name}-mt").sequence for name in ("human", "orangutan")}
    exec(lesson(14).cells["race"].text, names)
    times = re.findall(r"(\d+) +(\d+)$", capsys.readouterr().out, re.MULTILINE)
    equal, related, shuffled, piece = (int(sweep) / int(wfa) for wfa, sweep in times)
    assert 2 < related < equal < 8 and shuffled < 1.2 and piece < 0.6


@pytest.mark.slow
@pytest.mark.parametrize("tracks", ["; t == 0 && k <=", "; k <="], ids=["one thread does all", "every thread does all"])
def test_a_wfa_that_shares_nothing_out_misses_its_budget(tracks):
    code = lesson(14).definitions()["wfa"].code.replace("+ t; k <=", tracks).replace("k += blockDim.x", "k++")
    assert not passes(released_key(lesson(14), "wfa"), rawsim.RawKernel(code, "wfa"))


def test_the_film_counts_the_cells_that_the_fronts_visit():
    film = wf.animate_by_score("GATTACAG", "GACTATCAG")
    # Score 0 slides over 3 cells, score 1 visits 1 + 3 + 2, and score 2 visits 1 + 1 + 1 + 4 + 2.
    assert [re.search(r"\d+ of 90", frame.alt)[0] for frame in film.frames.values()] == [
        "3 of 90",
        "9 of 90",
        "18 of 90",
    ]
    assert len(wf.animate_by_score("ACGT", "ACGT").frames) == 1
    with pytest.raises(ValueError, match="Show a part"):
        wf.animate_by_score("A" * 1001, "A")
