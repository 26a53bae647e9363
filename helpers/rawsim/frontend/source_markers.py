"""Add markers to a kernel's text, so that its PTX keeps facts that a compiler drops. Line numbers do not change.

    tile[y][x]                 each index is marked with its array's length: `tile[0][9]` and `(&tile[0][0])[9]` are
                               the same PTX, and only the first is a fault
    int v;                     the place where `v` loses its value, in each round of a loop
    __shared__ P s[2];         the type of `s`
    *(w + 3), &v               which local variable a pointer comes from: NVRTC adds constants to its place in the frame
    { int w[3]; p = w; }       where the life of a variable with a pointer to it starts and ends

A marker is a macro of include/rawsim/marks.h. The compiler works out the types, and analysis/marks.py reads them.

Markers do not follow macros, and the arguments of `assert` and of macros that use # or ## get none. A line whose marker
the compiler refuses loses its markers, and if that does not help, the whole source does. Its indices are then held only
to whole arrays, as a pointer always is.
"""

from bisect import bisect
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from rawsim.frontend.tokens import BEFORE_A_VALUE, Declarator, Tokens
from rawsim.frontend.variable_markers import Marker, VariableMarkers

MOST_INDICES = 8  # in one element
ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"}


@dataclass(frozen=True)
class Element:
    """An expression such as `s[i].m[j]`, whose `parts` are the texts before its indices: "s" and ".m".

    `members` says of each index whether its array lies inside something larger, as a struct's member does. Without
    `accessed`, only the element's address is taken, which may be a pointer past its row's end.
    """

    parts: tuple[str, ...]
    members: tuple[bool, ...]
    accessed: bool
    written: bool


@dataclass(frozen=True)
class Markers:
    """Each group of `insertions` is one marker: positions in the source, with the text to put at each."""

    source: str
    elements: list[Element]
    insertions: list[Marker]

    def applied(self, but_lines: Container[int] = ()) -> str:
        """Return the source with the text of each marker macro inserted, except for markers on `but_lines`."""
        starts = list(accumulate((len(line) + 1 for line in self.source.split("\n")), initial=0))
        kept = (marker for marker in self.insertions if not any(bisect(starts, at) in but_lines for at, _ in marker))
        pieces, done = list[str](), 0
        for at, text in sorted((each for marker in kept for each in marker), key=lambda each: each[0]):
            pieces += self.source[done:at], text
            done = at
        return "".join([*pieces, self.source[done:]])


@lru_cache(maxsize=128)
def find_markers(source: str) -> Markers:
    """Return the marker macros to insert in a source, so that its PTX keeps array lengths and variables' lifetimes."""
    whole = Tokens(source)
    declared = {tokens: list(tokens.declarators()) for tokens in (whole, *(body for _, body in whole.macros))}
    quoting = {"assert"}  # the macros that may turn their arguments into a string, or paste them
    for name, body in whole.macros:
        if quoting.union(("#", "##")).intersection(body.texts):
            quoting.add(name)
    macros: dict[str, set[str]] = {}  # the tokens of each, from all of its definitions
    for name, body in whole.macros:
        macros.setdefault(name, set()).update(body.texts)
    names = _Names([(tokens, each) for tokens in declared for each in declared[tokens]])
    addressed = _Addressed(whole)
    markers = Markers(source, [], [])
    for tokens, declarators in declared.items():
        quoted = _arguments(tokens, quoting)
        markers.insertions.extend(VariableMarkers(tokens, macros, quoted).find(declarators))
        for start, brackets in _indexed(tokens, quoted.union(each.name for each in declarators)):
            if names.needs_markers(tokens, start, brackets):
                markers.insertions.append(list(_index_markers(tokens, start, brackets, len(markers.elements))))
                markers.elements.append(_element(tokens, start, brackets, names, addressed))
    return markers


def _arguments(tokens: Tokens, macros: set[str]) -> set[int]:
    """Return the indices of the tokens that lie inside a call of one of `macros`."""
    calls = (at for at, text in enumerate(tokens.texts) if text in macros and tokens[at + 1] == "(")
    return {number for at in calls for number in range(at, tokens.after(at + 1))}


class _Addressed:
    """Where a macro parts an element from its `&`: `&AT(i, j)`, or `END(s[i][j])` with a `&` in END's body."""

    def __init__(self, whole: Tokens) -> None:
        """Find the macros whose result has its address taken, and the calls of macros that take an address."""
        after_ampersand, with_ampersand = set(), set()
        every = [("", whole), *whole.macros]
        for name, tokens in every:
            for at, text in enumerate(tokens.texts):
                if text.isidentifier() and _is_addressed(tokens, at) and not _is_an_atomics_address(tokens, at):
                    after_ampersand.add(text)
                    with_ampersand.add(name)
        for name, body in reversed(whole.macros):  # a macro that stands for another
            if name in after_ampersand:
                after_ampersand.update(body.texts[:2])
        self._bodies = {body for name, body in whole.macros if name in after_ampersand}
        self._arguments = {tokens: _arguments(tokens, with_ampersand) for _, tokens in every}

    def includes(self, tokens: Tokens, start: int) -> bool:
        """Return True if a macro takes the address of the element that starts at this token."""
        return start in self._arguments[tokens] or (tokens in self._bodies and _before_brackets(tokens, start) < 0)


class _Names:
    """What the source declares, by name alone."""

    def __init__(self, declarators: list[tuple[Tokens, Declarator]]) -> None:
        """Sort a source's declared names into member arrays and references, local arrays, and non-constants."""
        declared = [(tokens[each.name], each) for tokens, each in declarators]
        arrays = [(name, each) for name, each in declared if each.is_array]
        self._parts = {name for name, each in arrays if each.scope == "struct"}
        self._parts |= {tokens[each.name] for tokens, each in declarators if tokens[each.name - 1] == "&"}
        self._locals = {name for name, each in arrays if each.scope == "function" and "__shared__" not in each.words}
        self._variables = {name for name, each in declared if not each.words & {"const", "constexpr"}} | {"threadIdx"}

    def indexes_a_part(self, tokens: Tokens, bracket: int) -> bool:
        """Return True if the array before a `[` may lie inside something larger: `s.m`, `(t[y])` or a reference."""
        in_brackets = tokens[bracket - 1] == ")" and tokens[bracket - 2] == "]"
        return in_brackets or tokens[bracket - 2] in (".", "->") or tokens[bracket - 1] in self._parts

    def needs_markers(self, tokens: Tokens, start: int, brackets: list[int]) -> bool:
        """Return True if an indexed expression needs a check of each index, beyond the whole array's bounds check.

        That holds for several indices, for an array inside something larger, and for a constant index into a local
        array. NVRTC adds that to the array's place in the frame, which makes `three[3]` look like the start of the next
        variable.
        """
        if len(brackets) > 1 or self.indexes_a_part(tokens, brackets[0]):
            return len(brackets) <= MOST_INDICES
        index = tokens.texts[brackets[0] + 1 : tokens.partner[brackets[0]]]
        return tokens[start] in self._locals and index != ["0"] and self._variables.isdisjoint(index)


def _indexed(tokens: Tokens, skipped: set[int]) -> Iterator[tuple[int, list[int]]]:
    """Yield the first token and each `[` of every expression such as `a[i]`, `s.m[i][j]` or `(*p)[i][j]`."""
    for start, text in enumerate(tokens.texts):
        before = tokens[start - 1]
        if start in skipped or not (text.isidentifier() or text == "(") or text in BEFORE_A_VALUE:
            continue
        if before in (".", "->", "::", "##") or (before.isidentifier() and before not in BEFORE_A_VALUE):
            continue
        if tokens.ends_an_attribute(start - 1) or (text == "(" and before in (">", "]")) or text == "operator":
            continue
        at, brackets = tokens.after(start), []
        if text.endswith("_cast") and tokens[at] == "<":
            at = tokens.after(tokens.after_template_arguments(at))
        while True:
            if tokens[at] == "[" and tokens.partner.get(at, 0) > at + 1:
                brackets.append(at)
                at = tokens.after(at)
            elif tokens[at] in (".", "->", "::") and tokens[at + 1].isidentifier():
                at += 2
            else:
                break
        if brackets:
            yield start, brackets


def _index_markers(tokens: Tokens, start: int, brackets: list[int], number: int) -> Iterator[tuple[int, str]]:
    """Yield each (position, text) to insert so that every index of an expression is wrapped in __RAWSIM_INDEX."""
    for position, bracket in enumerate(brackets):
        array = tokens.text(start, bracket)
        yield tokens.spans[bracket][1], f"__RAWSIM_INDEX({number * MOST_INDICES + position}, ({array}), ("
        yield tokens.spans[tokens.partner[bracket]][0], "))"


def _element(tokens: Tokens, start: int, brackets: list[int], names: _Names, addressed: _Addressed) -> Element:
    """Return the array names in an indexed expression such as `s[i].m[j]`, and whether it is accessed or written."""
    starts = [start, *map(tokens.after, brackets)]
    parts = tuple(tokens.text(first, bracket) for first, bracket in zip(starts, brackets, strict=False))
    in_struct = tuple(names.indexes_a_part(tokens, at) for at in brackets)
    end = starts[-1]
    while tokens[end] == "." and tokens[end + 1].isidentifier():
        end += 2
    written = tokens[end] in ASSIGNMENTS or tokens[start - 1] in ("++", "--")
    if not _is_addressed(tokens, start):
        return Element(parts, in_struct, written or not addressed.includes(tokens, start), written)
    atomic = _is_an_atomics_address(tokens, start)
    return Element(parts, in_struct, atomic, atomic)


def _before_brackets(tokens: Tokens, start: int) -> int:
    """Return the index of the nearest token before `start` that is not a `(`, or -1."""
    before = start - 1
    while tokens[before] == "(":
        before -= 1
    return before


def _is_addressed(tokens: Tokens, start: int) -> bool:
    """Return True if a `&` takes the address of the expression that starts at this token."""
    before = _before_brackets(tokens, start)
    return tokens[before] == "&" and not _ends_a_value(tokens, before - 1)


def _is_an_atomics_address(tokens: Tokens, start: int) -> bool:
    """Return True if the `&` before this token starts the first argument of an atomic."""
    ampersand = _before_brackets(tokens, start)
    return tokens[ampersand - 1] == "(" and tokens[ampersand - 2].startswith("atomic")


def _ends_a_value(tokens: Tokens, number: int) -> bool:
    """Return True if a `&` after this token is surely a bitwise and. After `(name)`, it may follow a cast."""
    if tokens[number] == ")":
        inside = tokens.texts[tokens.partner.get(number, number) : number]
        return not {"+", "-", "|", "^", "~", "%", "/"}.isdisjoint(inside) or tokens[number - 1][:1].isdigit()
    return tokens[number] == "]" or (tokens[number][-1:].isalnum() and tokens[number] != "return")
