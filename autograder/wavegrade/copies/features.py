"""A feature is a piece of an answer, such as an expression or a few words, in a form that no disguise changes."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

LONGEST = 20_000
"""The characters of an answer that are compared."""
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|\d+(?:[,.]\d+)*|[^\W\d_\u3040-\u9fff]+")


class Feature(NamedTuple):
    """One piece of an answer, with the pieces that it is made of and where it stands in the text."""

    kind: str
    parts: tuple["Feature", ...]
    start: int
    end: int
    key: int
    """Equal for the same piece, wherever it stands. It holds within one process."""

    @classmethod
    def leaf(cls, text: str, start: int, end: int) -> "Feature":
        """Return the feature for one token or word, which stands from `start` to `end` in an answer's text."""
        return cls(text, (), start, end, hash(text))

    @classmethod
    def of(cls, kind: str, *parts: "Feature") -> "Feature":
        """Return the feature that is made of these parts."""
        start, end = min(part.start for part in parts), max(part.end for part in parts)
        return cls(kind, parts, start, end, hash((kind, *(part.key for part in parts))))

    def with_parts(self) -> Iterator["Feature"]:
        """Yield this feature, and every feature within it."""
        waiting = [self]
        while waiting:
            yield (feature := waiting.pop())
            waiting += feature.parts


def word_features(text: str) -> list[Feature]:
    """Return a feature for each two words in a row, and each three. Case and punctuation make no difference."""
    words = [
        Feature.leaf(unicodedata.normalize("NFKC", word[0]).casefold().replace(",", ""), *word.span())
        for word in WORD.finditer(text)
    ]
    twos = [Feature.leaf(f"{one.kind} {next_one.kind}", one.start, next_one.end) for one, next_one in pairwise(words)]
    return twos + [Feature.of("words", *pair) for pair in pairwise(twos)]
