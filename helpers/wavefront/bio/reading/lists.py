"""Tell a list of sequences from one sequence whose lines carry position numbers."""

import re
from itertools import pairwise

from wavefront.bio.reading.lines import Line
from wavefront.errors import InputError

LETTER = re.compile(r"[^\W\d_]")
NUMBER = re.compile(r"(?<!\d)\d{1,12}(?!\d|\s*['′’])")
BULLET = re.compile(r"\s*[-–—]\s+[A-Za-z]{2}")
FIVE_PRIME = re.compile(r"\s*5\s*['′’]")


def count_letters(line: Line) -> int:
    """Return the number of letters on a line."""
    return len(LETTER.findall(line.text))


def second_sequence_error(line: Line, where: str, fix: str) -> InputError:
    """Make the error for a line on which a second sequence seems to start."""
    return InputError(
        f"A second sequence seems to start on line {line.number} of {where}.\n"
        f"Give each sequence a line such as >name above it, or {fix} if they are one."
    )


def refuse_a_list(lines: list[Line], where: str) -> None:
    """Raise if these lines are the items of a list: numbered 1, 2, 3, or each with a dash or a 5' in front."""
    if all(line.text.isalpha() for line in lines):
        return
    lines = [line for line in lines if LETTER.search(line.text)]
    for above, below in pairwise(lines):
        if FIVE_PRIME.match(below.text) or (BULLET.match(above.text) and BULLET.match(below.text)):
            raise second_sequence_error(below, where, "remove the mark at the start of that line")
        if (step := _number_difference(above, below)) is None:
            continue
        # A position number before the letters counts the line above, and one after them its own. Gaps may count too,
        # and a student may have added or removed some letters.
        counted = above if above.text.lstrip()[0].isdecimal() else below
        width = len(re.sub(r"[\d\s]", "", counted.text))
        if not count_letters(counted) / 2 < abs(step) <= 2 * width:
            raise second_sequence_error(below, where, "remove the numbers")


def numbers_continue(above: Line, below: Line) -> bool:
    """Return True if position numbers, before the letters or after them, count on exactly from one line to the next."""
    return _number_difference(above, below) in (count_letters(above), count_letters(below))


def _number_difference(above: Line, below: Line) -> int | None:
    """Return how much the first number on `below` exceeds that on `above`, or None unless both have one."""
    if (before := NUMBER.search(above.text)) and (after := NUMBER.search(below.text)):
        return int(after[0]) - int(before[0])
    return None
