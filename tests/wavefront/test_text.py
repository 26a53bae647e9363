"""Short class lists and short sequences, which give an encoding detector the least to go on."""

import random

import pytest

from wavefront.text import decode, is_in_code_page

WESTERN = ["Élève Müller", "José Núñez", "Zoë", "Søren Åberg", "François", "Ana", "O’Brien", "É"]
OTHER = ["Łukasz Żółć", "李明", "Иван Петров", "Nguyễn Văn", "Çağla"]


def samples(names):
    rng = random.Random(0)
    for _ in range(100):
        rows = [f"{rng.randrange(9999)},{rng.choice(names)}\n" for _ in range(rng.randint(1, 4))]
        yield rng.choice(["student,name\n", "ID;Name\r\n"]) + "".join(rows)
        bases = rng.choices(rng.choice(["ACGT", "acgt"]), k=rng.randint(4, 90))
        yield rng.choice([">x\n", ">NM_0005.1 gène\n", ""]) + "".join(bases) + rng.choice(["", "\n"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_comes_back_as_it_was_typed(encoding):
    for text in samples(WESTERN if encoding == "cp1252" else WESTERN + OTHER):
        assert decode(text.encode(encoding)) == text
        if not text.isascii():
            assert is_in_code_page(text.encode(encoding)) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("pasted", "encoding"), [("\u200b", "utf-8"), ("\u200c", "utf-8-sig"), ("\xa0", "utf-8"), ("\xa0", "cp1252")]
)
def test_an_invisible_character_from_a_web_page_changes_no_other(pasted, encoding):
    for text in samples(["Ana"]):
        text = text[:3] + pasted + text[3:]
        assert decode(text.encode(encoding)) == text


def test_any_bytes_have_a_reading():
    rng = random.Random(0)
    for start in (b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\0\0\xfe\xff"):
        assert all(decode(start + rng.randbytes(size) + b"abcd") for size in range(60))
    assert decode(b"") == ""
