"""Read a hidden test that only calls an award function, so that the judge can make that call in its own process."""

import ast
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from wavecheck.grading.syntax import parse_python

AWARD_FUNCTIONS = {("wavecheck.hidden", "award"), ("wavecheck.exercises", "award_exercise")}
"""The imports that hidden tests are written with. `jobs.award` calls these functions."""

Argument = tuple[str, Any]
"""An argument as plain data: ("name", a variable), ("literal", a value), or ("tuple" | "list", arguments)."""


@dataclass(frozen=True)
class Award:
    """One call of an award function, as plain data that can be sent to the judge."""

    function: str
    arguments: list[Argument]
    keywords: dict[str, Argument]

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that the call takes from the student's notebook."""
        return tuple(dict.fromkeys(_names_in([*self.arguments, *self.keywords.values()])))


@functools.lru_cache(maxsize=64)
def award_in(test: str) -> Award | None:
    """Return the call in a test that only imports an award function and calls it with names and literals, or None.

    Any other test may do anything with the student's objects, so it has to run in the student's process.
    """
    try:
        *imports, last = parse_python(test).body
        functions = _imported_functions(imports)
        match last:
            case ast.Expr(ast.Call(ast.Name(called), arguments, keywords)) if called in functions:
                named = {each.arg: _as_argument(each.value) for each in keywords if each.arg}
                if len(named) == len(keywords):
                    return Award(functions[called], [_as_argument(each) for each in arguments], named)
    except (SyntaxError, ValueError):
        pass
    return None


def evaluate(argument: Argument, variables: Mapping[str, object]) -> object:
    """Return the value of an argument. Raise NameError if it needs a variable that the notebook does not have."""
    kind, content = argument
    if kind == "literal":
        return content
    if kind == "name":
        if content not in variables:
            raise NameError(f"name {content!r} is not defined")
        return variables[content]
    items = [evaluate(each, variables) for each in content]
    return tuple(items) if kind == "tuple" else items


def _imported_functions(statements: list[ast.stmt]) -> dict[str, str]:
    """Return the award functions by the names that they are imported as. Raise ValueError for any other code."""
    functions = {}
    for statement in statements:
        if not isinstance(statement, ast.ImportFrom) or not (statement.module or "").startswith("wavecheck."):
            raise ValueError("not an import from wavecheck")
        for alias in statement.names:
            if (statement.module, alias.name) in AWARD_FUNCTIONS:
                functions[alias.asname or alias.name] = alias.name
    return functions


def _as_argument(node: ast.expr) -> Argument:
    """Convert a name, a literal, or a tuple or list of those. Raise ValueError for any other expression."""
    match node:
        case ast.Name(name):
            return "name", name
        case ast.Tuple(items):
            return "tuple", [_as_argument(item) for item in items]
        case ast.List(items):
            return "list", [_as_argument(item) for item in items]
        case ast.Constant(str() | int() | float() | None) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return "literal", ast.literal_eval(node)
    raise ValueError("not a name or a literal")


def _names_in(arguments: list[Argument]) -> Iterator[str]:
    """Yield the notebook's variables that these arguments name."""
    for kind, content in arguments:
        if kind == "name":
            yield content
        elif kind != "literal":
            yield from _names_in(content)
