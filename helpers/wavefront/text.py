"""Turn the bytes of a user's file into text."""

from json import detect_encoding

from bs4.dammit import UnicodeDammit

# Latin-1 is Windows-1252 with its five unassigned bytes filled in, so any bytes have a reading.
CODE_PAGES = ["cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Return the text in `data`, which is in a Unicode encoding or in the Western European code page."""
    return _read(data).unicode_markup or ""


def is_in_code_page(data: bytes) -> bool:
    """Return True if `decode` reads `data` as Western European. A file does not say which code page it is in."""
    return _read(data).original_encoding in CODE_PAGES


def _read(data: bytes) -> UnicodeDammit:
    """Decode `data`, and return Beautiful Soup's result, which has the text and the encoding that it chose."""
    # Bases and ids are no language, so the detectors that go by statistics misread them, even as valid UTF-8.
    return UnicodeDammit(data, known_definite_encodings=[detect_encoding(data)], user_encodings=CODE_PAGES)
