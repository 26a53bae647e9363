"""Tell bases from words. Sixteen letters are nucleotide codes, so "Human DNA" would pass for a sequence."""

import re

from wavefront.bio.bases import clean
from wavefront.bio.reading.lines import Line
from wavefront.bio.reading.lists import LETTER, count_letters, refuse_a_list
from wavefront.errors import InputError

LONGEST_WORD = 10
# X is no base, but it stands for masked ones: a line of them is a sequence to refuse, not a title to skip.
PLAIN = re.compile("[ACGTUNX]", re.IGNORECASE)
RUN = re.compile("[ACGTUNX]{8}", re.IGNORECASE)
AMBIGUOUS_LETTER = re.compile("[RYSWKMBDHV]", re.IGNORECASE)
CAPITALISED = re.compile(r"\s*([A-Z][a-z]{2,11})\b")
LABELLED = re.compile(r"\s*(\d*[A-Za-z][\w.-]{0,11})\s+([A-Za-z-]+)")
PRIME_MARKS = re.compile(r"^\s*5\s*['′’]|3\s*['′’]$")
# An accession or a gene's symbol, such as U01317 or GATA1, unless position numbers touch the bases all through.
IDENTIFIER = re.compile(r"(?<!\S)[A-Za-z]{1,6}-?\d[\w.]*(?!\S)")
NUMBER_AFTER_BASES = re.compile(r"[A-Za-z]{7}-?\d")
KIND_OF_MOLECULE = re.compile(r"\s*([a-z]{1,3}[DR]NAs?)\.?")


def mostly_bases(text: str) -> bool:
    """Return True if at least 80% of the letters are A, C, G, T, U, N or X."""
    return len(PLAIN.findall(text)) >= 0.8 * len(LETTER.findall(text)) > 0


def is_a_phrase(text: str) -> bool:
    """Return True if the text reads as words, as `human`, `my cat`, `KRAS` and `tuna` do, and `gattaca` does not."""
    words = re.findall("[A-Za-z]+", text)
    if not words or max(map(len, words)) > LONGEST_WORD:
        return False
    letters = "".join(words)
    unusual = AMBIGUOUS_LETTER.search(letters) or set("tun") <= set(letters.lower())
    return not mostly_bases(text) or bool(unusual and len(letters) <= LONGEST_WORD and not letters.isupper())


def is_too_short_to_start(first: Line, second: Line) -> bool:
    """Return True if `first` is too short to start a wrapped sequence: `CAT` above 60 bases may well be their name."""
    return not RUN.search(first.text) and count_letters(first) < min(12, count_letters(second) / 2)


def refuse_words_under_a_header(lines: list[Line], where: str) -> None:
    """Raise if a record starts with the end of a header that was wrapped, or ends in a note."""
    lines = [line for line in lines if not is_comment(line)]
    for line in lines[:1] + lines[-1:]:
        if found := KIND_OF_MOLECULE.fullmatch(line.text):
            raise ambiguous_word_error(line, found[1], where)
    if len(lines) < 2:
        return
    first, second, before_last, last = lines[0], lines[1], lines[-2], lines[-1]
    is_short = len(first.text) < len(second.text)
    is_far_shorter = (
        len(first.text.strip()) < 12 and count_letters(second) >= 20 and is_too_short_to_start(first, second)
    )
    if (is_far_shorter and LETTER.search(first.text)) or (
        (is_short or first.text.isupper() != second.text.isupper()) and is_a_phrase(first.text)
    ):
        raise ambiguous_word_error(first, first.text.strip(), where)
    if before_last.text.isupper() and last.text.islower() and count_letters(last) > 3 and not mostly_bases(last.text):
        raise ambiguous_word_error(last, last.text.strip(), where)


def is_comment(line: Line) -> bool:
    """Return True if the line starts with ; or #."""
    return line.text.lstrip().startswith((";", "#"))


def bases_in(lines: list[Line], where: str) -> str:
    """Return the sequence on these lines. Raise if they hold anything else but comments and filler."""
    lines = [line for line in lines if not is_comment(line)]
    if lines and lines[-1].text.strip() == "//":
        lines = lines[:-1]
    text = "\n".join(PRIME_MARKS.sub(lambda mark: " " * len(mark[0]), line.text) for line in lines)
    bases = clean(text, where, [line.number for line in lines])
    identifiers = re.search(r"\d", text) and not NUMBER_AFTER_BASES.search(text)
    for line in lines:
        if word := _leading_word(line.text):
            raise ambiguous_word_error(line, word, where)
        if identifiers and (found := IDENTIFIER.search(PRIME_MARKS.sub("", line.text))):
            raise InputError(
                f"Line {line.number} of {where} has {found[0][:40]!r}, which looks like an accession or a name, not "
                "bases.\nNothing is looked up for you: download that record as FASTA, and paste it or name its file. "
                "If the bases are here already, put the name on a line above them, with > in front."
            )
    refuse_a_list(lines, where)
    return bases


def _leading_word(text: str) -> str | None:
    """Return the note or name that starts a line whose letters are all nucleotide codes, if there is one."""
    if (found := CAPITALISED.match(text)) and len(AMBIGUOUS_LETTER.findall(found[1])) >= len(found[1]) / 4:
        return found[1]
    if (found := LABELLED.match(text)) and len(found[1]) < len(found[2]):
        label, rest = found.groups()
        if not mostly_bases(label) or re.search(r"\d", label) or (rest.isupper() and not label.isupper()):
            return label
    return None


def ambiguous_word_error(line: Line, word: str, where: str) -> InputError:
    """Make the error for a word that could be a name or could be bases."""
    verb = "starts with" if line.text.lstrip().startswith(word) else "has"
    return InputError(
        f"Line {line.number} of {where} {verb} {word[:40]!r}, which could be a name or a word, or could be bases.\n"
        "Put a name and all of its description on one line, with > in front. Write bases in capitals, with no spaces, "
        "below such a line."
    )


def refuse_bases(lines: list[Line], where: str) -> None:
    """Raise if these lines, which lie outside any record and would be skipped, hold bases."""
    for line in lines:
        if not is_comment(line) and mostly_bases(line.text) and len(LETTER.findall(line.text)) > 3:
            raise InputError(
                f"Line {line.number} of {where} holds bases that belong to no record.\n"
                "Give them a line such as >name above, or delete them."
            )
