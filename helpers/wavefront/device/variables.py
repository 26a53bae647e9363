"""Find what a driver can reach: in its arguments, and in the notebook's variables that its code names."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any, NamedTuple

_DEEPEST = 6  # a list may hold itself


class Variable(NamedTuple):
    value: Any
    assign: Callable[[Any], None]


def entry(names: dict[str, Any], name: str) -> Variable:
    return Variable(names[name], partial(names.__setitem__, name))


def _attribute(owner: object, name: str) -> Variable:
    return Variable(getattr(owner, name), partial(setattr, owner, name))


def mapped(value: Any, change: Callable[[Any], Any], depth: int = _DEEPEST) -> Any:
    """`change(value)`, or a new tuple, list, dict or partial in which each part is changed."""

    def part(each: Any) -> Any:
        return mapped(each, change, depth - 1) if depth else each

    if type(value) in (tuple, list):
        return type(value)(map(part, value))
    if type(value) is dict:
        return {key: part(each) for key, each in value.items()}
    if type(value) is partial:
        return partial(part(value.func), *part(value.args), **part(value.keywords))
    return change(value)


def parts(value: Any) -> list[Any]:
    found: list[Any] = []

    def note(part: Any) -> Any:
        found.append(part)
        return part

    mapped(value, note)
    return found


def globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    while isinstance(function, partial):
        function = function.func
    return getattr(inspect.unwrap(function), "__globals__", {})


def reached(start: Any, namespace: dict[str, Any]) -> Iterator[Variable]:
    """The globals, enclosed variables and defaults of `namespace`'s functions in `start`, and of those they name."""
    pending, seen = [start], set()
    while pending:
        for each in filter(callable, parts(pending.pop())):
            function = inspect.unwrap(getattr(each, "__func__", each))
            if not inspect.isfunction(function) or function.__globals__ is not namespace or function in seen:
                continue
            seen.add(function)
            variables = [entry(namespace, name) for name in set(_names(function.__code__)) if name in namespace]
            variables += [_attribute(function, name) for name in ("__defaults__", "__kwdefaults__")]
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # it has no value yet
                    variables.append(_attribute(cell, "cell_contents"))
            pending += [variable.value for variable in variables]
            yield from variables


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
