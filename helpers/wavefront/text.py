"""Turn the bytes of a user's file into text."""

import codecs
import math

from charset_normalizer import CharsetMatch, from_bytes

# Left free to choose, the library takes short Western text for other code pages.
UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Latin-1 is Windows-1252 with its five unassigned bytes filled in, so any bytes have a reading.
CODE_PAGES = ["cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Return the text in `data`, which is in a Unicode encoding or in the Western European code page."""
    return str(_best_reading(data))


def is_in_code_page(data: bytes) -> bool:
    """Return True if `decode` reads `data` as Western European. A file does not say which code page it is in."""
    return _best_reading(data).encoding in CODE_PAGES


def _best_reading(data: bytes) -> CharsetMatch:
    # Bases and ids are no language, so nothing is refused as noise. Some editors put UTF-8's mark before a code page.
    return from_bytes(data.removeprefix(codecs.BOM_UTF8), cp_isolation=UNICODE + CODE_PAGES, threshold=math.inf)[0]
