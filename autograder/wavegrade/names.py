"""The names of students, groups and archives, as folders take them and as they are compared."""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Iterable

LONGEST_ID = 120
ARCHIVE = re.compile(r"(\.zip|\.tar(-\d+)?(\.(gz|bz2|xz))?|\.tgz)$", re.IGNORECASE)
GROUP_WORD = "(group|team|gruppe|groupe|grupo|gruppo|groep|équipe|equipo)s?"


def folder_name(student: str) -> str:
    """Return an id in a form that can name a file or a folder. Two long ids that start alike stay two."""
    data = student.encode()
    ending = f"-{hashlib.sha256(data).hexdigest()[:8]}" if len(data) > LONGEST_ID else ""
    return re.sub(r"^[.\s]|[/\\\t\n]", "_", data[:LONGEST_ID].decode(errors="ignore")) + ending


@functools.lru_cache(maxsize=1 << 16)
def letters(text: str) -> str:
    """Return text without the case, spaces and punctuation that an LMS or a spreadsheet may change. Accents stay."""
    return "".join(
        each for each in unicodedata.normalize("NFC", text).casefold() if unicodedata.category(each)[0] in "LMN"
    )


def words(name: str) -> set[str]:
    """Return the `letters` of each word of a name."""
    return {letters(word) for word in name.replace(",", " ").split()} - {""}


@functools.cache
def team_label(team: str) -> str:
    """Return a team's name in a standard form for comparing, without capitals, punctuation or leading zeros."""
    parts = re.findall(r"\d{1,18}|\D+", team)
    return " ".join(filter(None, (str(int(part)) if part.isdecimal() else letters(part) for part in parts))) or team


def is_name_of(written: str, name: str, exactly: bool) -> bool:
    """Return whether a name on a file can be this person's, in any order and with no spaces or accents.

    Unless it must match `exactly`, either may lack a part, such as a middle name.
    """
    rest, parts = unaccented(written), [unaccented(word) for word in re.split(r"[\s,-]+", name)]
    if exactly:
        return sorted(rest) == sorted("".join(parts))
    has_every_part = all(part in rest for part in parts)
    for part in sorted(parts, key=len, reverse=True):
        rest = rest.replace(part, " ", 1) if part else rest
    return not rest.strip() or (has_every_part and not re.search(GROUP_WORD, rest))


def unaccented(text: str) -> str:
    """Return the `letters` of a text, without their accents."""
    return "".join(each for each in unicodedata.normalize("NFKD", letters(text)) if not unicodedata.combining(each))


def list_names(names: Iterable[str], most: int = 100, between: str = ", ") -> str:
    """Return the first `most` names in order, and how many more there are."""
    listed = sorted(names)
    text = between.join(listed[:most])
    return f"{text} and {len(listed) - most} more" if len(listed) > most else text
