"""The solutions, put together as their lessons do, score as Biopython does."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner

import wavefront
from tests.support.lessons import lesson

biopython = PairwiseAligner(mode="local", match_score=3, mismatch_score=-3, gap_score=-2).score


def random_dna(random, longest):
    return "".join(random.choice(list("ACGT"), random.integers(1, longest)))


@pytest.mark.parametrize(
    ("number", "cells", "score"),
    [
        (2, [], "full_sweep(sweep_step, a, b).max()"),
        (4, [], "ride(diagonal, a, b)[1]"),
        (4, ["glide"], "glide(advance, a, b).max()"),
        (7, ["genes"], "by_one_block(one_block, a, b)"),
        (8, [], "tile_sweep(tile, a, b, 32)"),
    ],
)
def test_a_pair_scores_as_in_biopython(number, cells, score):
    names, random = lesson(number).definitions(*cells), np.random.default_rng(number)
    for _ in range(8):
        pair = random_dna(random, 110), random_dna(random, 110)
        names["a"], names["b"] = wavefront.encode(*pair)
        assert eval(score, names) == biopython(*pair)


def test_a_database_scores_as_in_biopython():
    names, random = lesson(9).definitions("rank"), np.random.default_rng(9)
    query, database = random_dna(random, 60), [random_dna(random, 90) for _ in range(40)]
    order, bases = names["interleave"]([wavefront.encode("A", sequence)[1] for sequence in database])
    lengths = [len(database[index]) for index in order]
    scores = names["search"](names["scan"], wavefront.encode(query, "A")[0], bases, lengths, 1, len(database))
    assert scores.tolist() == [biopython(query, database[index]) for index in order]
