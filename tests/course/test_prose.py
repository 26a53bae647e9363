"""Figures that a lesson's prose quotes and no cell of it prints."""

import pytest
from Bio.Align import PairwiseAligner

import rawsim
import wavefront as wf
from tests.support.lessons import lesson

CHEAP, STRICT = wf.Scoring(3, -3, 2), wf.Scoring(2, -3, 5)


def bases(*names):
    return [wf.bundled(name).sequence for name in names]


def test_how_much_of_hbb_the_control_aligns():
    hbb, hbd = bases("HBB", "HBD")
    spans = (len(wf.align(hbb, wf.shuffled(hbd, seed=1), scoring).a.replace("-", "")) for scoring in (CHEAP, STRICT))
    assert "from {} bases of HBB to {},".format(*spans) in lesson(4).cells["bug-text"].text


@pytest.mark.slow
def test_what_advance_asks_of_memory():
    names = lesson(4).definitions("glide")
    bill = wf.bill(names["glide"], names["advance"], *wf.encode(*bases("HBB", "HBD")), warps=True)
    moved, used = 32 * bill.sectors / 1e6, (bill.bytes_read + bill.bytes_written) / 1e6
    assert f"{moved:.0f} MB in order to use {used:.1f}." in lesson(4).cells["bug-text"].text


@pytest.mark.slow
def test_the_unused_column_keeps_a_tile_clear_of_bank_conflicts():
    names, turns = lesson(8).definitions(), []
    for code in (names["tile"].code, names["tile"].code.replace("TILE + 2", "TILE + 1")):
        kernel = rawsim.RawKernel(code, "tile", options=names["tile"].options)
        with rawsim.profile() as report:
            wf.bill(names["tile_sweep"], kernel, *wf.encode("ACGT" * 8, "GATC" * 8), 32)
        turns.append(report.shared_passes / report.shared_requests)
    assert turns[0] < 1.1 and turns[1] > 10


@pytest.mark.slow
def test_the_table_of_the_genomes_scores_is_biopythons():
    human, orangutan = bases("human-mt", "orangutan-mt")
    aligners = [
        PairwiseAligner(mode="local", match_score=each.match, mismatch_score=each.mismatch, gap_score=-each.gap)
        for each in (CHEAP, STRICT)
    ]
    for pair in [(human, orangutan), (human, wf.shuffled(orangutan, seed=1)), (human[576:] + human[:576], orangutan)]:
        row = " | ".join(f"{aligner.score(*pair):,.0f}" for aligner in aligners)
        assert f"| {row} |" in lesson(8).cells["bug-text"].text
