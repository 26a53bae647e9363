"""A task code, such as `2030-spring-K7QD2-M6RBG`: the term if there is one, six random characters, four that check.

The task and the check are hashes of the term and the random characters. The course's seed has no part in either.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator

from wavefront.errors import InputError
from wavefront.tasks.task import TASKS, Task

# Crockford's alphabet, which leaves out the letters that pass for digits.
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
LOOK_ALIKES = str.maketrans("OIL", "011")
DRAWN, CHECKING = 6, 4
LONGEST_TERM = 30
LONGEST_TEXT = 100
ASSIGNMENT = re.compile(r"""^task_code\s*=\s*["']+([^"'\n]*)["']""", re.MULTILINE)
KEEP_YOUR_WORK = "Your kernel and your driver need no change. Do not draw a new code, which would be for another task."


class TaskCodeError(InputError):
    """A task code is missing, mistyped or of another term."""


def term_name(text: object) -> str:
    """Return a term's name as a task code spells it: "Spring 2030" gives spring-2030."""
    if not isinstance(text, str) or not re.fullmatch(rf"[A-Za-z0-9 _-]{{0,{LONGEST_TERM}}}", text):
        raise InputError(
            f'term is {text!r}, and must be up to {LONGEST_TERM} of A to Z, digits and spaces, as in "2030 spring"'
        )
    return "-".join(re.findall("[a-z0-9]+", text.lower()))


def draw_code(term: str = "") -> str:
    """Return a new random task code for a term."""
    return full_code(term_name(term), "".join(secrets.choice(ALPHABET) for _ in range(DRAWN)))


def full_code(term: str, drawn: str) -> str:
    """Return the task code that has this term and these random characters, with its checksum."""
    letters = drawn + _checksum(term, drawn)
    return "-".join(filter(None, (term, letters[:5], letters[5:])))


def task_of(code: object) -> Task:
    """Return the task that a code names. Raise TaskCodeError if the code is not valid."""
    return TASKS[_hash_number("task", *parse_code(code)) % len(TASKS)]


def require_term(code: object, term: str) -> None:
    """Raise if a code belongs to another term. A course that names no term takes a code of any."""
    theirs, ours = parse_code(code)[0], term_name(term)
    if ours and theirs != ours:
        raise TaskCodeError(
            f"The task code is for {f'the term {theirs}' if theirs else 'no term'}, and this course's term is {ours}.\n"
            "If you have solved its task already, keep the notebook as it is and ask your instructor. If not, empty "
            "the quotes of `task_code` in the notebook that your instructor handed out, and draw a code there."
        )


def parse_code(code: object) -> tuple[str, str]:
    """Return a code's term and random characters, or raise. Case, spaces and the kind of dash make no difference."""
    if not isinstance(code, str):
        raise TaskCodeError('The task code must be text in quotes, as in `task_code = "..."`.')
    if not code.strip():
        raise TaskCodeError(
            "The task code is missing.\nPut it between the quotes where the cell of `task_code` says YOUR CODE HERE, "
            "and run that cell. If you never had one, the cell below that one draws it. If you had one, put the same "
            "one back, since your work is for its task. It heads that task, if the notebook still shows it."
        )
    if found := _parse_if_valid(code):
        return found
    near = {full_code(*found) for guess in _one_typo_from(code) if (found := _parse_if_valid(guess))}
    advice = f"Did you mean {near.pop()}?" if len(near) == 1 else "Compare it with the one that you were given."
    raise TaskCodeError(f"The task code {code[:LONGEST_TEXT]!r} is mistyped. {advice}\n{KEEP_YOUR_WORK}")


def code_in(sources: Iterable[str]) -> str | None:
    """Return the last valid code that these cells give to `task_code`, spelt as it was drawn."""
    found = [valid for source in sources for text in ASSIGNMENT.findall(source) if (valid := _parse_if_valid(text))]
    return full_code(*found[-1]) if found else None


def _parse_if_valid(code: str) -> tuple[str, str] | None:
    """Return the term and the random characters, or None unless the checksum is right."""
    size = DRAWN + CHECKING
    places = [each.start() for each in re.finditer("[A-Za-z0-9]", code[: LONGEST_TEXT + 1])]
    if len(places) < size or len(code) > LONGEST_TEXT:
        return None
    term = "-".join(re.findall("[a-z0-9]+", code[: places[-size]].lower()))
    letters = "".join(code[place] for place in places[-size:]).upper().translate(LOOK_ALIKES)
    drawn, check = letters[:DRAWN], letters[DRAWN:]
    return (term, drawn) if set(drawn) <= set(ALPHABET) and check == _checksum(term, drawn) else None


def _one_typo_from(code: str) -> Iterator[str]:
    """Yield each text that has one character of `code` dropped, added or changed, or two swapped."""
    for k in range(len(code) + 1 if len(code) <= LONGEST_TEXT else 0):
        before, after = code[:k], code[k:]
        yield before + after[1:]
        yield before + after[1::-1] + after[2:]
        yield from (before + letter + rest for letter in ALPHABET + "ILOU" for rest in (after, after[1:]))


def _checksum(term: str, drawn: str) -> str:
    """Return the characters that end a task code and catch a typo, from its term and its random characters."""
    number = _hash_number("check", term, drawn)
    return "".join(ALPHABET[number >> 5 * k & 31] for k in range(CHECKING))


def _hash_number(purpose: str, term: str, drawn: str) -> int:
    """Hash a code's parts to a number, which differs for each `purpose`."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {term} {drawn}".encode()).digest())
