"""Find what a driver can reach: in its arguments, and in the variables that its code names.

Tuples, lists, dicts and partials are looked into. An array in any other object, as in `self.H`, is not found.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, ModuleType
from typing import Any, NamedTuple

_DEEPEST = 6  # a list may hold itself
_OURS = "rawsim", "wavefront", "wavecheck", "wavegrade", "cupy"  # whose insides must stay as they are


class Variable(NamedTuple):
    """A variable's value, and a function that assigns to it."""

    value: Any
    assign: Callable[[Any], None]


def dict_variable(names: dict[str, Any], name: str) -> Variable:
    """Return `names[name]` as a Variable."""
    return Variable(names[name], partial(names.__setitem__, name))


def _attribute_variable(owner: object, name: str) -> Variable:
    """Return the attribute `name` of `owner` as a Variable, which has its value and a way to set it."""
    return Variable(getattr(owner, name), partial(setattr, owner, name))


def map_nested(value: Any, change: Callable[[Any], Any], depth: int = _DEEPEST) -> Any:
    """Apply `change` to a value, or to each value nested in its tuples, lists, dicts and partials, in a new copy."""

    def part(each: Any) -> Any:
        """Apply `change` within one item of a container, unless it is nested too deep."""
        return map_nested(each, change, depth - 1) if depth else each

    if type(value) in (tuple, list):
        return type(value)(map(part, value))
    if type(value) is dict:
        return {key: part(each) for key, each in value.items()}
    if type(value) is partial:
        return partial(part(value.func), *part(value.args), **part(value.keywords))
    return change(value)


def nested_values(value: Any) -> list[Any]:
    """Return the value itself, or all the values nested in its tuples, lists, dicts and partials."""
    found: list[Any] = []

    def note(part: Any) -> Any:
        """Add the value to `found`, and return it unchanged."""
        found.append(part)
        return part

    map_nested(value, note)
    return found


def globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the global variables of a function, looking through partials and decorators."""
    while isinstance(function, partial):
        function = function.func
    return getattr(inspect.unwrap(function), "__globals__", {})


def reachable_variables(start: Any, namespace: dict[str, Any]) -> Iterator[Variable]:
    """Yield the globals, enclosed variables and defaults that the functions in `start` use, directly or not.

    Only functions that were defined in `namespace`, or in the user's own files, are followed.
    """
    pending, seen = [start], set()
    while pending:
        for each in filter(callable, nested_values(pending.pop())):
            function = inspect.unwrap(getattr(each, "__func__", each))
            if not inspect.isfunction(function) or function in seen:
                continue
            if function.__globals__ is not namespace and not _is_users(function.__globals__):
                continue
            seen.add(function)
            variables = list(_named_in(function.__globals__, set(_names_used(function.__code__))))
            variables += [_attribute_variable(function, name) for name in ("__defaults__", "__kwdefaults__")]
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # it has no value yet
                    variables.append(_attribute_variable(cell, "cell_contents"))
            pending += [variable.value for variable in variables]
            yield from variables


def _is_users(namespace: dict[str, Any]) -> bool:
    """Return True for the globals of a notebook, or of a file that is neither an installed library's nor ours."""
    file, package = str(namespace.get("__file__")), str(namespace.get("__name__")).partition(".")[0]
    is_installed = "site-packages" in file or "dist-packages" in file or package in sys.stdlib_module_names
    return not is_installed and package not in _OURS


def _named_in(namespace: dict[str, Any], names: set[str]) -> Iterator[Variable]:
    """Yield the variables that have these names, in `namespace` and in the user's modules among them."""
    for name in names & namespace.keys():
        yield dict_variable(namespace, name)
        if isinstance(module := namespace[name], ModuleType) and _is_users(vars(module)):
            yield from _named_in(vars(module), names - {name})


def _names_used(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names that compiled code uses, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_used(constant)
