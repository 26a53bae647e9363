"""Rewrite a kernel's source so that its variables stay in memory. Line numbers do not change.

Both compilers keep numbers in registers, and their debug information loses track of many: `u = best` and `int k = 7`
may become no instruction at all. Once a variable's address has been taken, each assignment to it is a store on its
own line.
"""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from rawsim.frontend.source_markers import ASSIGNMENTS, Markers
from rawsim.frontend.tokens import Declarator, Tokens
from rawsim.frontend.variable_markers import Marker, declares_a_local
from rawsim.recording.data_classes import Variable

_TYPE_WORDS = {"int", "char", "short", "long", "float", "double", "bool", "unsigned", "const"}


@dataclass(frozen=True)
class _Function:
    """A device function or a kernel, with the numbers of the tokens that open its parameters and its body."""

    name: str
    is_kernel: bool
    parameters: int
    body: int


class Declarations:
    """The `variables` of a source's device functions, and the `markers` that keep the plain ones in memory."""

    def __init__(self, source: str) -> None:
        """Find the variables of a source's device functions, and the marker macros that keep them in memory."""
        self._tokens = tokens = Tokens(source)
        self._line_starts = list(accumulate((len(line) + 1 for line in source.split("\n")), initial=0))
        self.variables: list[Variable] = []
        self.markers = Markers(source, [], [])
        declarators = list(tokens.declarators())
        for function in self._functions():
            self.markers.insertions.extend(self._parameters(function))
            for each in declarators:
                if function.body < each.name < tokens.partner[function.body] and each.scope in ("function", "for"):
                    self.markers.insertions.extend(self._local(function, each))

    def variable(self, name: str, line: int) -> Variable | None:
        """Return the variable that a name means on a line, or else the first of that name."""
        named = [each for each in self.variables if each.name == name]
        return next((each for each in reversed(named) if line in each.scope), named[0] if named else None)

    def _functions(self) -> Iterator[_Function]:
        """Yield each function that is defined with __device__ or __global__."""
        tokens = self._tokens
        for at, text in enumerate(tokens.texts):
            if text not in ("__device__", "__global__"):
                continue
            parameters = 0
            while tokens[at] not in ("{", ";", "", "[") and not (tokens[at] == ":" and parameters):
                if tokens[at] == "(" and not tokens.ends_an_attribute(tokens.partner.get(at, at)):
                    parameters = at
                at = tokens.after(at)
            if tokens[at] == "{" and parameters and at in tokens.partner:
                yield _Function(tokens[parameters - 1], text == "__global__", parameters, at)

    def _parameters(self, function: _Function) -> Iterator[Marker]:
        """Record a function's parameters as variables, and yield the markers that keep them in memory.

        A pointer, or any parameter of a kernel, needs one only if the function assigns to it.
        """
        tokens = self._tokens
        end = tokens.partner[function.body]
        changed = {
            tokens[at]
            for at in range(function.body, end)
            if (tokens[at + 1] in ASSIGNMENTS and tokens[at - 1] != "*")
            or {"++", "--"} & {tokens[at - 1], tokens[at + 1]}
        }
        for parameter in tokens.text(function.parameters + 1, tokens.partner[function.parameters]).split(","):
            words = parameter.partition("=")[0].replace("*", " ").split()
            if len(words) > 1 and all(map(str.isidentifier, words)) and words[-1] not in _TYPE_WORDS:
                self._declare(words[-1], function, function.parameters, end)
                if words[-1] in changed or not (function.is_kernel or "*" in parameter):
                    yield [(tokens.spans[function.body][1], f" __RAWSIM_KEEP({words[-1]});")]

    def _local(self, function: _Function, declarator: Declarator) -> Iterator[Marker]:
        """Record a local variable, and yield the marker that keeps it in memory.

        An array or a reference gets none.
        """
        tokens = self._tokens
        name = tokens[declarator.name]
        if tokens[declarator.end] != ";" or not declares_a_local(set(declarator.words)):
            return
        in_loop_head = declarator.scope == "for"
        end = self._end_of_loop(declarator.end) if in_loop_head else tokens.partner.get(declarator.block, function.body)
        self._declare(name, function, declarator.name, end)
        if declarator.is_array or tokens[declarator.name - 1] == "&":
            return
        if not in_loop_head:
            yield [(tokens.spans[declarator.end][1], f" __RAWSIM_KEEP({name});")]
        elif tokens[declarator.end + 1] != ";":
            yield [(tokens.spans[declarator.end][1], f" __RAWSIM_KEEP({name}),")]

    def _end_of_loop(self, at: int) -> int:
        """Return the number of a `for` loop's last token, given that of a token in its head."""
        tokens = self._tokens
        while tokens[at] not in (")", ""):
            at = tokens.after(at)
        while tokens[at] not in ("{", ";", "") or tokens[at + 1] == "else":
            at = tokens.after(at)
        while tokens[at] == "{" and tokens[tokens.after(at)] == "else":
            at = tokens.after(at)
            while tokens[at] not in ("{", ";", ""):
                at = tokens.after(at)
        return min(tokens.after(at), len(tokens.texts)) - 1

    def _declare(self, name: str, function: _Function, first: int, last: int) -> None:
        """Record a variable whose scope runs from the line of token `first` to that of token `last`."""
        start, end = (bisect(self._line_starts, self._tokens.spans[at][0]) for at in (first, last))
        self.variables.append(Variable(name, function.name, range(start, end + 1)))
