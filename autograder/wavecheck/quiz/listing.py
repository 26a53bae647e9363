"""A kernel's text as a quiz prints it, and what that text says of each line."""

import re
import textwrap
from bisect import bisect
from collections import defaultdict
from fractions import Fraction
from itertools import accumulate

from rawsim.cells import library_lines
from rawsim.frontend.source_markers import ASSIGNMENTS
from rawsim.frontend.tokens import Tokens

_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//(?:\\\n|[^\n])*|/\*.*?\*/""", re.S)
_DECIMAL = re.compile(r"(?<![\w.])(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?", re.I)
_DEFINITION = re.compile(r"(?:#\s*define\s+|-D\s*|\bconst(?:expr)?\s+(?:float|double|auto)\s+)(\w+)((?:\\\n|[^\n])*)")
_ROUNDS = re.compile(
    r"\b_*(r?sqrt|r?cbrt|exp\w*|log\d*|log1p|pow|a?(sin|cos|tan)\w*|erf\w*|hypot|fdivide|fmod|f\w+_r[nzud])f?\s*\("
    r"|__half|half2|2half|\bhalf\s+[a-z_]|\bM_[A-Z]"
)
_VARIES = re.compile(r"\b(__activemask|coalesced_threads|clock|clock64|asm|__asm__)\b")
_STRUCTS = re.compile(r"\b(struct|class|union|(u?(char|short|int|long|longlong)|float|double|half)[1-4])\b")
_LOOPS = {"for", "while", "do", "goto"}
_HEADS = {"if", "for", "while"}


def as_printed(code: str) -> tuple[str, frozenset[int]]:
    """Return a kernel's text as a sheet has it, and the numbers of its lines that come from a library string.

    Comments and blank lines are dropped. Each expression gets one line, so that a question can name it.
    """
    library = library_lines(code)
    # A comment's own line breaks go after its line, so that it splits no directive.
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " + "\0" * found[0].count("\n"), code)
    lines = [part for line in bare.split("\n") for part in (line.replace("\0", ""), *[""] * line.count("\0"))]
    kept: list[str] = []
    from_library = set()
    is_in_directive = False
    for number, line in enumerate(lines, 1):
        if not (line := line.expandtabs(4).rstrip()):
            continue
        follows_directive = is_in_directive
        is_in_directive = line.lstrip().startswith("#") or (follows_directive and kept[-1].endswith("\\"))
        if kept and not follows_directive and not is_in_directive and _runs_on(kept[-1], line.lstrip()):
            kept[-1] += " " + line.lstrip()
        else:
            kept.append(line)
        if number in library:
            from_library.add(len(kept))
    return textwrap.dedent("\n".join(kept)), frozenset(from_library)


def _runs_on(line: str, following: str) -> bool:
    """Return True if an expression seems to go on in the following line. To join two others would do no harm."""
    if line.endswith(("\\", "{", "}")):
        return False
    is_open = line.count("(") > line.count(")") or line[-1] in "=+-*/?:,&|<["
    return is_open or (line[-1] != ";" and following[0] in "=+-*/?:,&|<>")


def is_pencil_number(value: float | str) -> bool:
    """Return True for a whole number or a number of quarters, of at most four digits. A pointer's text is neither."""
    return not isinstance(value, str) and abs(value) < 10_000 and float(value * 4).is_integer()


class Listing:
    """A kernel's `code`, with the tokens of each line. Lines count from 1."""

    def __init__(self, code: str, options: tuple[str, ...] = ()) -> None:
        """Split a kernel's `code` into numbered lines and tokens, and note its macros."""
        self.code = code
        self.lines = dict(enumerate(code.split("\n"), 1))
        self._tokens = tokens = Tokens(code)
        starts = list(accumulate((len(line) + 1 for line in self.lines.values()), initial=0))
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for number, (start, _) in enumerate(tokens.spans):
            self._numbers[bisect(starts, start)].append(number)
        self._macros = {name: body.texts for name, body in tokens.macros}
        heads = (each for each, text in enumerate(tokens.texts) if text == "(" and tokens[tokens.after(each)] == "{")
        self._functions = {tokens[each - 1] for each in heads} - _HEADS - {"switch", "]"}
        self._functions.update(re.findall(r"(\w+)\s*=\s*\[", code))  # lambdas
        self._inexact_names: set[str] = set()
        for name, value in _DEFINITION.findall("\n".join([*options, code])):
            if self._is_inexact(value) or _VARIES.search(value) or ("/" in value and _DECIMAL.search(value)):
                self._inexact_names.add(name)

    def words(self, line: int) -> list[str]:
        """Return the tokens of a line."""
        return [self._tokens[number] for number in self._numbers[line]]

    def without(self, line: int) -> str:
        """Return the code with one line left blank."""
        return "\n".join("" if number == line else text for number, text in self.lines.items())

    def is_whole(self, line: int) -> bool:
        """Return True if no expression runs into this line or out of it, so that all agree on what the line does."""
        words = self.words(line)
        if not words or words.count("(") != words.count(")"):
            return False
        numbers = self._numbers[line]
        return self._starts_a_statement(numbers[0]) and self._starts_a_statement(numbers[-1] + 1)

    def calls(self, line: int) -> int:
        """Count the line's calls of the source's own functions. A macro that makes any counts as two."""
        macros = {name for name, body in self._macros.items() if not self._functions.isdisjoint(body)}
        return sum((word in self._functions) + 2 * (word in macros) for word in self.words(line))

    def can_be_deleted(self, line: int) -> bool:
        """Return True if the line has whole statements, and the lines around it mean the same without it."""
        words, numbers = self.words(line), self._numbers[line]
        if not self.is_whole(line) or words.count("{") != words.count("}") or words[0] in ("}", "else"):
            return False
        if words[-1] not in (";", "}"):
            return False
        returns_a_value = any(self._tokens[each] == "return" and self._tokens[each + 1] != ";" for each in numbers)
        stands_alone = self._tokens[numbers[0] - 1] in (";", "{", "}") and self._tokens[numbers[-1] + 1] != "else"
        return stands_alone and not returns_a_value

    def sets(self, line: int, variable: str) -> bool:
        """Return True if the line's own text assigns to the variable, and no macro or parameter there may do so."""
        in_macros = {word for name in self.words(line) for word in self._macros.get(name, ())}
        if in_macros & ASSIGNMENTS or {"__device__", "__global__"}.intersection(self.words(line)):
            return False
        return any(self._is_assigned(each) for each in self._numbers[line] if self._tokens[each] == variable)

    def indexes(self, line: int, array: str) -> bool:
        """Return True if the line uses the array only as `array[...]`, and that name always means the same memory."""
        tokens = self._tokens
        uses = [each for each in self._numbers[line] if tokens[each] == array]
        if not uses or any(tokens[each + 1] != "[" for each in uses) or not self.has_plain_arrays():
            return False
        return not any(self._is_assigned(each) for each, text in enumerate(tokens.texts) if text == array)

    def has_plain_arrays(self) -> bool:
        """Return True if each element is one number. The record counts a struct's or a vector's parts."""
        return _STRUCTS.search(self.code) is None

    def is_read_only(self, array: str) -> bool:
        """Return True if the array is declared as constant."""
        return re.search(rf"\b(const|__constant__)\b[^,();=]*\b{re.escape(array)}\b", self.code) is not None

    def may_repeat(self, line: int) -> bool:
        """Return True if a loop starts on this line or above it."""
        return "goto" in self.code or any(_LOOPS.intersection(self.words(each)) for each in range(1, line + 1))

    def may_round(self, line: int) -> bool:
        """Return True if the line has a constant or a function whose value a pencil would not get exactly."""
        return self._is_inexact(self.lines.get(line, ""))

    def divides(self, line: int) -> bool:
        """Return True if the line divides by anything but a power of 2, which rounds no float."""
        divisors = (self._tokens[each + 1] for each in self._numbers[line] if self._tokens[each] in ("/", "/="))
        return not all(re.fullmatch(r"(2|4|8|16|32|64|128|256)(\.0?f?)?", each) for each in divisors)

    def varies(self, line: int) -> bool:
        """Return True if the line asks the hardware for something that can differ from run to run."""
        return _VARIES.search(self.lines.get(line, "")) is not None

    def discards_atomics(self) -> bool:
        """Return True if each atomic is a statement of its own, so that nothing sees the value that it found."""
        tokens = self._tokens
        if any(word.startswith("atomic") for body in self._macros.values() for word in body):
            return False
        calls = (each for each, text in enumerate(tokens.texts) if text.startswith("atomic"))
        return all(self._starts_a_statement(each) and tokens[tokens.after(each + 1)] == ";" for each in calls)

    def _is_inexact(self, text: str) -> bool:
        """Return True if `text` has a constant, a function or a name whose value cannot be got exactly by hand."""
        constants = (Fraction(each) for each in _DECIMAL.findall(text) if len(each.lower().partition("e")[2]) < 4)
        has_name = not self._inexact_names.isdisjoint(re.findall(r"\w+", text))
        return has_name or _ROUNDS.search(text) is not None or any((each * 4).denominator > 1 for each in constants)

    def _is_assigned(self, number: int) -> bool:
        """Return True if the token with this number is followed by an assignment, or follows ++ or --."""
        tokens = self._tokens
        return tokens[number + 1] in ASSIGNMENTS or tokens[number - 1] in ("++", "--")

    def _starts_a_statement(self, number: int) -> bool:
        """Return True if the token with this number is the first of a statement."""
        tokens = self._tokens
        if tokens[number - 1] == ")":
            return tokens[tokens.partner.get(number - 1, 0) - 1] in _HEADS
        return tokens[number - 1] in (";", "{", "}", "else")
