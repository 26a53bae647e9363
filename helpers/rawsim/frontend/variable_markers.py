"""Find the markers for a function's own variables. source_markers.py says what each is for."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from rawsim.frontend.tokens import BEFORE_A_VALUE, Declarator, Tokens

Marker = list[tuple[int, str]]  # positions in the source, with the text to put at each

_NOT_A_NEW_VARIABLE = {"static", "extern", "typedef", "using", "friend", "template", "constexpr", "__shared__"}
_FORWARD_DECLARATIONS = [{"struct"}, {"class"}, {"union"}]
_TYPE_PUNCTUATION = {"*", "<", ">", "::", ","}
_BEFORE_ADDRESS_OF = {"=", "(", ",", "?", ":", "{", "return"}


class VariableMarkers:
    """A finder of the markers for the variables in `tokens`, which are the source or one macro's body.

    `quoted` has the numbers of the tokens that must stay as written.
    """

    def __init__(self, tokens: Tokens, macros: dict[str, set[str]], quoted: set[int]) -> None:
        """Index the tokens of a source or of a macro's body, to find the marker macros that its variables need."""
        self._tokens, self._macros, self._quoted = tokens, macros, quoted
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, text in enumerate(tokens.texts):
            self._places[text].append(number)
        self._runs_in_order = cache(self._is_entered_and_left_plainly)
        # A goto can enter a block past its first marker, and a destructor runs after its last.
        destructors = any(tokens.texts[at + 2 : at + 4] == ["(", ")"] for at in self._places["~"])
        self._follows_blocks = not destructors and "goto" not in self._expanded(tokens.texts)

    def find(self, declarators: list[Declarator]) -> Iterator[Marker]:
        """Yield the marker macros to insert for each local or __shared__ variable among the declarators.

        They tell the checks its type, where it has no value, which pointers come from it, and where its scope ends.
        """
        tokens, declared = self._tokens, {each.name for each in declarators}
        for each in declarators:
            if each.scope != "function" or tokens[each.end] != ";" or tokens.has_condition(each.name, each.end):
                continue
            name, after, words = tokens[each.name], tokens.spans[each.end][1], self._expanded(each.words)
            if "__shared__" in words and not each.has_value:
                yield [(after, f" __RAWSIM_SHARED({name})")]
            if not declares_a_local(words) or tokens[each.name - 1] == "&":
                continue
            if not each.has_value and not self._may_be_set_by_a_neighbour(each):
                yield [(after, f" {self._unset_macro(each)}({name})")]
            if tokens.is_macro or each.block not in tokens.partner:
                continue
            uses = list(self._uses(each, declared))
            pointers = [at for at in uses if self._makes_a_pointer(each, at)]
            for at in pointers:
                yield [(tokens.spans[at][0], "__RAWSIM_WHOLE("), (tokens.spans[at][1], ")")]
            # clang may build a variable that is returned in the caller's own memory, which lives on.
            returned = any("return" in self._expanded(tokens.texts[at - 2 : at]) for at in uses)
            if pointers and each.nested and not returned and self._follows_blocks and self._runs_in_order(each.block):
                yield [
                    (tokens.spans[each.block][1], f" __RAWSIM_ENTER({each.name}) "),
                    (tokens.spans[tokens.partner[each.block]][0], f" __RAWSIM_LEAVE({each.name}, {name}) "),
                ]

    def _expanded(self, words: Iterable[str]) -> set[str]:
        """Return the words, with every token that the source's macros could turn them into."""
        found = set(words)
        pending = list(found)
        while pending:
            fresh = self._macros.get(pending.pop(), set()) - found
            found |= fresh
            pending += fresh
        return found

    def _may_be_set_by_a_neighbour(self, declarator: Declarator) -> bool:
        """Return True if its own statement may set the variable, as in `int rest, whole = divide(7, 2, &rest);`."""
        tokens = self._tokens
        return tokens[declarator.name] in self._expanded(tokens.texts[declarator.name + 1 : declarator.end])

    def _unset_macro(self, declarator: Declarator) -> str:
        """Return the name of the macro that marks this kind of variable as unset."""
        if declarator.is_array:
            return "__RAWSIM_UNSET_ARRAY"
        # `a * b;` looks like a declaration too.
        return "__RAWSIM_UNSET_POINTER" if self._tokens[declarator.name - 1] == "*" else "__RAWSIM_UNSET"

    def _uses(self, declarator: Declarator, declared: set[int]) -> Iterator[int]:
        """Yield each use of a variable's name, until its block ends or the name is declared again."""
        places, end = self._places[self._tokens[declarator.name]], self._tokens.partner[declarator.block]
        for position in range(bisect(places, declarator.name), bisect(places, end)):
            if places[position] in declared:
                return
            if places[position] not in self._quoted:
                yield places[position]

    def _makes_a_pointer(self, declarator: Declarator, at: int) -> bool:
        """Return True for `&v`, `&w[i]`, and an array's name with no index."""
        tokens, before = self._tokens, self._tokens[at - 1]
        if before == "&":
            return tokens[at - 2] in _BEFORE_ADDRESS_OF or tokens.texts[at - 3 : at - 1] == ["*", ")"]
        if before in (".", "->", "::") or before.isidentifier() or tokens[at - 2] in ("decltype", "sizeof"):
            return False
        return declarator.is_array and tokens[at + 1] != "["

    def _is_entered_and_left_plainly(self, brace: int) -> bool:
        """Return True if markers can safely go just inside the `{` and `}` of the block that opens at token `brace`.

        They cannot if it has a `case` or an #if inside, or is `({ ... })`, whose last line is a value.
        """
        tokens, end = self._tokens, self._tokens.partner[brace]
        jumps = self._expanded(tokens.texts[brace:end]) & {"case", "default"}
        return not jumps and not tokens.has_condition(brace, end) and tokens[brace - 1] != "("


def declares_a_local(words: set[str]) -> bool:
    """Return True if these can be the words of a local variable's type. A macro may hide `static`, or `(void)`."""
    if words & (_NOT_A_NEW_VARIABLE | BEFORE_A_VALUE) or words in _FORWARD_DECLARATIONS:
        return False
    return all(word.isidentifier() or word.isdigit() or word in _TYPE_PUNCTUATION for word in words)
