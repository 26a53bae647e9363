"""Split CUDA C into tokens, and find its declarations. Macros are not expanded, so this can be wrong about a line."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

_COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(
    rf"""(?P<skipped>{_COMMENT}|\\\n)
    | ^[ \t]*\#(?:[ \t]*define[ \t]+(?P<macro>\w+)(?:\([^)]*\))?)?
      (?P<body>(?:"(?:\\.|[^"\\\n])*"|{_COMMENT}|\\\n|[^\n])*)
    | R"(?P<fence>[^(\s"]{{0,16}})\(.*?\)(?P=fence)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \d[\w.']* | \w+ | -> | :: | && | \+\+ | -- | \#\# | [-+*/%&|^=!]= | \S""",
    re.X | re.M | re.S,
)
_CONDITION = re.compile(r"\s*(if|el|endif)")
_PAIRS = {")": "(", "]": "[", "}": "{"}
_LONGEST_TEMPLATE = 300  # tokens
ATTRIBUTES = {"__align__", "alignas", "__attribute__", "decltype", "__launch_bounds__"}
# A name after one of these words is used, and not declared.
BEFORE_A_VALUE = {"return", "else", "do", "case", "goto", "delete", "sizeof", "and", "or", "not", "xor"}


@dataclass(frozen=True)
class Declarator:
    """One name that a statement declares. `name` and `end`, which is the statement's `;`, are numbers of tokens.

    `scope` is "function", "struct" or "file". `words` are those of the type, such as `__shared__` and `const`.
    `block` is the `{` before it that is still open, or -1. It is `nested` if that block lies inside a function.
    """

    name: int
    end: int
    scope: str
    words: frozenset[str]
    is_array: bool
    has_value: bool
    block: int
    nested: bool


class Tokens:
    """The tokens of a source without its directives, or of one macro's body. `macros` has each name and body."""

    def __init__(self, source: str, start: int = 0, end: int | None = None) -> None:
        """Split CUDA C into tokens, and pair up its brackets. With `end`, the text from `start` is a macro's body."""
        self.is_macro = end is not None
        self.macros: list[tuple[str, Tokens]] = []
        self.spans: list[tuple[int, int]] = []
        self._conditions: list[int] = []  # the number of the token after each #if, #else or #endif
        for found in _TOKEN.finditer(source, start, len(source) if end is None else end):
            if found["macro"] and not self.is_macro:
                self.macros.append((found["macro"], Tokens(source, *found.span("body"))))
            elif not found["skipped"] and found["body"] is None:
                self.spans.append(found.span())
            elif _CONDITION.match(found["body"] or ""):
                self._conditions.append(len(self.spans))
        self.texts = [source[start:end] for start, end in self.spans]
        self.partner: dict[int, int] = {}  # of each bracket
        opened: list[int] = []
        for number, text in enumerate(self.texts):
            if text in _PAIRS.values():
                opened.append(number)
            elif opened and self.texts[opened[-1]] == _PAIRS.get(text):
                self.partner[number] = opened.pop()
                self.partner[self.partner[number]] = number

    def __getitem__(self, number: int) -> str:
        """Return the text of token `number`, or "" if that is out of range."""
        return self.texts[number] if 0 <= number < len(self.texts) else ""

    def after(self, number: int) -> int:
        """Return the index of the next token. For an opening bracket, skip to the one after its closing bracket."""
        return max(number, self.partner.get(number, number)) + 1

    def text(self, start: int, end: int) -> str:
        """Return the source of the tokens from index `start` up to `end` as one line, with no comments."""
        spans = self.spans
        gaps = (
            " " if number > start and spans[number - 1][1] < spans[number][0] else "" for number in range(start, end)
        )
        return "".join(gap + text for gap, text in zip(gaps, self.texts[start:end], strict=True))

    def has_condition(self, first: int, last: int) -> bool:
        """Return True if an #if, #else or #endif stands between two tokens."""
        return bisect(self._conditions, first) < bisect(self._conditions, last)

    def ends_an_attribute(self, number: int) -> bool:
        """Return True if this token is the `)` of such as `__align__(16)`."""
        return self[number] == ")" and self[self.partner.get(number, 0) - 1] in ATTRIBUTES

    def declarators(self) -> Iterator[Declarator]:
        """Yield each variable that a statement or the head of a `for` loop declares."""
        scopes = ["function" if self.is_macro else "file"]
        braces = [-1]
        for number, text in enumerate(self.texts):
            before = self[number - 1]
            block = braces[-1], scopes[-2:-1] == ["function"]
            after_label = before == ":" and (self[number - 2] == "default" or self[number - 3] == "case")
            if before in (";", "{", "}") or after_label or (before == "(" and self[number - 2] == "for"):
                yield from self._declaration(number, "for" if before == "(" else scopes[-1], *block)
            elif not number and (not self.is_macro or self[1].isidentifier()):  # a macro may be `a * b[i]`
                yield from self._declaration(number, scopes[-1], *block)
            if text == "{":
                scopes.append(self._scope_opened(number, scopes[-1]))
                braces.append(number)
            elif text == "}" and len(scopes) > 1:
                scopes.pop()
                braces.pop()

    def _scope_opened(self, brace: int, outer: str) -> str:
        """Return the kind of scope that a `{` opens: "struct", "function", or else `outer`."""
        at = brace - 1
        while at >= 0 and self[at] not in (";", "{", "}"):
            if self[at] in ("struct", "class", "union"):
                return "struct"
            if self[at] == ")" and not self.ends_an_attribute(at):
                return "function"
            at = min(at, self.partner.get(at, at)) - 1
        return outer

    def _declaration(self, at: int, scope: str, block: int, nested: bool) -> Iterator[Declarator]:
        """Yield a Declarator for each name if a declaration such as `int a, b[3];` starts at token `at`."""
        names: list[int] = []
        while self[at].isidentifier() or (names and self[at] in ("*", "&", "::", "<")):
            if self[at] in BEFORE_A_VALUE:
                return
            if self[at] in ATTRIBUTES:
                names.append(at)
                at = self.after(at + 1)
            elif self[at] == "<":
                at = self.after_template_arguments(at)
            else:
                if self[at].isidentifier() and self[at - 1] != "::":
                    names.append(at)
                at += 1
        if len(names) < 2 or names[-1] != at - 1 or self[at] not in ("[", "=", ",", ";"):
            return
        declared = [names.pop()]
        while self[at] not in (";", "", ")", "}"):
            if self[at] == ",":
                while self[at + 1] in ("*", "&", "const", "__restrict__"):
                    at += 1
                if self[at + 1].isidentifier() and self[at + 2] in ("[", "=", ",", ";"):
                    declared.append(at + 1)
            at = self.after_template_arguments(at) if self._starts_a_template_call(at) else self.after(at)
        words = frozenset(self[number] for number in names)
        for name in declared:
            rest = name + 1
            while self[rest] == "[":
                rest = self.after(rest)
            yield Declarator(name, at, scope, words, rest > name + 1, self[rest] not in (",", ";"), block, nested)

    def after_template_arguments(self, start: int) -> int:
        """Return the number of the token after the `>` that closes the `<` at `start`, or of the statement's end."""
        at, depth = start + 1, 1
        while depth and at < start + _LONGEST_TEMPLATE and self[at] not in (";", "{", "}", ")", ""):
            depth += {"<": 1, ">": -1}.get(self[at], 0)
            at = self.after(at)
        return at

    def _starts_a_template_call(self, at: int) -> bool:
        """Return True for the `<` in such as `int v = f<A, B>(x);`, where B is not a second variable."""
        return self[at] == "<" and self[self.after_template_arguments(at)] in ("(", "::")
