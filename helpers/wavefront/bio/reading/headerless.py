"""A text with no header, where only the layout can tell one sequence from a title, a word or a second sequence."""

import re
from itertools import pairwise

from wavefront.bio.bases import invalid_characters, is_filler
from wavefront.bio.reading.lines import Line
from wavefront.bio.reading.lists import LETTER, count_letters, numbers_continue, second_sequence_error
from wavefront.bio.reading.words_or_bases import (
    CAPITALISED,
    LONGEST_WORD,
    PLAIN,
    RUN,
    ambiguous_word_error,
    bases_in,
    is_a_phrase,
    is_comment,
    is_too_short_to_start,
    mostly_bases,
    refuse_bases,
)

LONGEST_TITLE = 5
# The widths at which programs wrap a sequence.
WIDTHS = (50, 60, 64, 70, 72, 75, 76, 80, 100, 120)


def parse_headerless(lines: list[Line], where: str) -> str:
    """Return the one sequence in a text that has no header, skipping any title."""
    not_blank = {line.number for line in lines}
    lines = [line for line in lines if not is_comment(line) and not all(map(is_filler, line.text))]
    origin = next((k for k, line in enumerate(lines) if re.match(r"\s*(ORIGIN\b|SQ\s)", line.text, re.I)), None)
    if origin is not None:
        refuse_bases([line for line in lines[:origin] if not invalid_characters(line.text)], where)
        return bases_in(lines[origin + 1 :], where)
    start = next((k for k, line in enumerate(lines) if mostly_bases(line.text) or RUN.search(line.text)), 0)
    if start <= LONGEST_TITLE:
        for line in lines[:start]:
            if not invalid_characters(line.text) and not CAPITALISED.match(line.text):
                raise ambiguous_word_error(line, line.text.strip(), where)
        lines = lines[start:]
    if bases := bases_in(lines, where):
        lines = [line for line in lines if LETTER.search(line.text)]
        _refuse_words(lines, bases, where)
        refuse_a_second_sequence(lines, not_blank, where)
    return bases


def _refuse_words(lines: list[Line], bases: str, where: str) -> None:
    """Raise if the lines hold something that could as well be a word as bases."""
    first, last = lines[0], lines[-1]
    stub = len(lines) > 1 and is_too_short_to_start(first, lines[1])
    if stub or not PLAIN.search(bases) or (len(lines) == 1 and is_a_phrase(first.text)):
        raise ambiguous_word_error(first, first.text.strip(), where)
    if len(lines) > 1 and count_letters(last) > 3 and not mostly_bases(last.text) and is_a_phrase(last.text):
        raise ambiguous_word_error(last, last.text.strip(), where)
    longest = max((word for line in lines for word in line.text.split()), key=len)
    for line in lines:
        for word in line.text.split():
            if _differs_in_case(word, longest):
                raise ambiguous_word_error(line, word, where)


def _differs_in_case(word: str, longest: str) -> bool:
    """Return True if a short word is in another case than the bases around it, as `Cat` is among capitals."""
    if len(word) >= min(LONGEST_WORD, len(longest)) or not word.isalpha():
        return False
    if word.istitle() and len(word) > 2:
        return longest.isupper() or longest.islower()
    return word.islower() and longest.isupper() and is_a_phrase(word)


def refuse_a_second_sequence(lines: list[Line], not_blank: set[int], where: str) -> None:
    """Raise if a blank line or a short line suggests that the text holds two sequences."""
    breaks = [(above, below) for above, below in pairwise(lines) if below.number > above.number + 1]
    width, last = count_letters(lines[0]), count_letters(lines[-1])
    # Pasting may put a blank line after every line. Two equal lines are as likely to be two sequences.
    double_spaced = len(breaks) == len(lines) - 1 and width in WIDTHS and (len(lines) > 2 or last < width)
    for above, below in breaks:
        # The last line of a wrapped sequence is shorter than the lines around it.
        ended = count_letters(above) < max(count_letters(below), width)
        blank = not not_blank.issuperset(range(above.number, below.number))
        if ended or (blank and not double_spaced and not numbers_continue(above, below)):
            raise second_sequence_error(below, where, "close the space")
