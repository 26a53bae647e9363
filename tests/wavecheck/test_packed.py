"""A packed cell is read as its plain text, and what a student types around it is kept."""

from wavecheck.packed import pack, unpack

SOURCE = "k = r'''\n// é\n\nint a;\n'''"
PACKED = pack(SOURCE, "k = r'''\n\n// …\n'''")


def test_a_packed_cell_is_read_as_its_source():
    assert "int a" not in PACKED and unpack(PACKED) == SOURCE
    assert unpack(f"x = 1\n{PACKED}\nprint(k)") == f"x = 1\n{SOURCE}\nprint(k)"


def test_a_packed_cell_that_was_changed_inside_is_read_as_it_is():
    for changed in (PACKED.replace("# k =", "k ="), PACKED.replace('("', '("A'), PACKED.replace('("', '("////')):
        assert unpack(changed) == changed
