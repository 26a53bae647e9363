import numpy as np
import pytest

from wavefront import Scoring, bundled, encode, orchids, require_room, shuffled, sweep
from wavefront.bio import reference

A, B = "TGTTACGG", "GGTTGACTA"


def cell_by_cell(a, b, scoring):
    H = np.zeros((len(a) + 1, len(b) + 1), dtype=int)
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            s = scoring.match if x == y != "N" else scoring.mismatch
            H[i, j] = max(0, H[i - 1, j - 1] + s, H[i - 1, j] - scoring.gap, H[i, j - 1] - scoring.gap)
    return H


@pytest.mark.parametrize("scoring", [Scoring(), Scoring(2, -3, 5), Scoring(1, 0, 0)])
@pytest.mark.parametrize(("a", "b"), [(A, B), (B, A), ("G", B), (A, "T"), ("ACNNG", "ACNNG"), ("", B), ("", "")])
def test_sweep_is_the_recurrence(a, b, scoring):
    H = sweep(a, b, scoring)
    assert H.dtype == np.int32 and H.flags.c_contiguous
    assert H.tolist() == cell_by_cell(a, b, scoring).tolist()


def test_the_running_example():
    H = sweep(A, B)
    assert reference.best_cell(H) == (13, 6, 7)
    assert H[-1, -1] == 7


def test_best_cell_is_the_first_in_sweep_order():
    assert reference.best_cell(np.array([[0, 0, 0, 0], [0, 0, 0, 5], [0, 5, 0, 0]])) == (5, 2, 1)
    assert reference.best_cell(sweep("AACC", "CCAA")) == (6, 2, 4)
    assert reference.best_cell(sweep("AAAA", "CCCC")) == (0, 0, 0)


def test_a_zero_is_a_stop_even_where_a_move_ties_with_it():
    a, b = encode("AC", "AG")
    assert reference.moves(sweep("AC", "AG"), a, b, Scoring()).tolist() == [[0, 0, 0], [0, 1, 3], [0, 2, 0]]


def test_unknown_bases_get_codes_that_match_nothing():
    a, b = encode("acgu NR", "ACGT-NR")
    assert (a.tolist(), b.tolist()) == ([0, 1, 2, 3, 4, 4], [0, 1, 2, 3, 5, 5])
    assert a.dtype == b.dtype == np.int32


@pytest.mark.parametrize(
    ("b", "error", "message"),
    [
        ("ACG?T", ValueError, r"sequence B has '\?' at position 4"),
        ("MEEPQSDPSV", ValueError, "protein"),
        (">one\nACGT", ValueError, r"dna\(\)"),
        ("human.gb", ValueError, r"dna\(\)"),
        ([0, 1, 2], TypeError, "must be a string"),
    ],
)
def test_what_is_not_a_sequence_is_refused(b, error, message):
    with pytest.raises(error, match=message):
        sweep(A, b)


def test_scoring_becomes_compiler_options():
    assert Scoring().defines == ("-DMATCH=3", "-DMISMATCH=-3", "-DGAP=2")
    assert repr(Scoring(np.int64(2), -1, 5)) == "Scoring(match=2, mismatch=-1, gap=5)"


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"gap": -2}, "use gap=2"),
        ({"mismatch": 3}, "use mismatch=-3"),
        ({"match": 0}, "above 0"),
        ({"gap": 0.5}, "whole number"),
        ({"match": 2**31}, "32-bit"),
    ],
)
def test_a_scoring_with_a_wrong_sign_or_type_is_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        Scoring(**scores)


def test_a_matrix_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="32-bit"):
        sweep("AAA", "AAA", Scoring(match=10**9))


def test_a_matrix_that_would_not_fit_is_refused_with_its_size():
    require_room(5_589, 5_589)
    with pytest.raises(ValueError, match=r"16,569 × 16,499 bases would need 8\.75 GB"):
        require_room(16_569, 16_499)
    with pytest.raises(ValueError, match=r"would need 21\.50 GB"):
        sweep(bundled("globin-region"), bundled("globin-region"))


def test_bundled_records():
    region, hbb = bundled("globin-region"), bundled("HBB")
    assert (region.id, len(region.sequence), len(hbb.sequence)) == ("U01317.1", 73_308, 444)
    assert hbb.sequence[:92] in region.sequence
    assert len({record.id for record in orchids()}) == 94
    with pytest.raises(ValueError, match="The names are HBB, HBD"):
        bundled("insulin")


def test_a_shuffle_keeps_the_bases_and_depends_only_on_its_seed():
    gene = bundled("HBB").sequence
    assert sorted(shuffled(gene)) == sorted(gene)
    assert gene != shuffled(gene) == shuffled(gene, seed=0) != shuffled(gene, seed=1)
