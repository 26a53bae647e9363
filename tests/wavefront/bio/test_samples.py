"""A bundled sequence's name is told from a sequence."""

import pytest

import wavefront as wf
from wavefront.bio.bases import BUNDLED

BLAST = wf.AffineScoring(12, 1, matrix="BLOSUM62")


@pytest.mark.parametrize("use", [wf.align, wf.edit_distance, wf.sweep, lambda a, b: wf.align(a, b, BLAST)])
def test_a_name_in_place_of_its_sequence_points_to_bundled(use):
    for name in (*BUNDLED, *(protein.id for protein in wf.globins())):
        with pytest.raises(ValueError) as refusal:
            use("ACGT", name)
        assert f"wf.bundled({name!r})" in str(refusal.value)


def test_letters_that_spell_a_name_still_align(tmp_path):
    (file := tmp_path / "short.fasta").write_text(">short\nHBB\n")
    (record,) = wf.read_sequences(file)
    for letters in (record, record.sequence, wf.dna(file), "hbb", *(wf.shuffled("BBH", seed) for seed in range(9))):
        assert wf.align(letters, "ACGT").score == 0 and wf.edit_distance(letters, "ACGT") == 4
    for letters in (wf.protein(file), wf.protein(file).sequence, "hbb"):
        assert wf.align(letters, letters, BLAST).score == 8 + 4 + 4
