"""The traits of code: each statement and each expression in it, in one form for the ways of saying the same thing.

`b > a` is `a < b`, `x += 1` is `x = 1 + x`, and `a, b = c, d` is two statements. Broken code has traits too.
"""

from collections.abc import Iterator, Sequence

from wavegrade.copies.features import Trait
from wavegrade.copies.statements import CLOSING, OPENING, Statement, Token, without_names

DEEPEST = 20
UPDATES = ("+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>=")
# From the loosest to the tightest. C and Python differ in places, which does no harm: all answers are read alike.
OPERATORS = (
    (";",),
    ("=", ":=", *UPDATES),
    ("for", "in"),
    (",",),
    ("?", ":", "if", "else", "while", "return"),
    ("||", "or"),
    ("&&", "and"),
    ("==", "!=", "<", "<=", ">", ">="),
    ("&", "|", "^", "<<", ">>"),
    ("+", "-"),
    ("*", "/", "//", "%"),
)
IN_ANY_ORDER = ("+", "*", "==", "!=", "&", "|", "^", "&&", "||", "and", "or", "max", "min")
TURNED = {">": "<", ">=": "<="}
BRACKETS = ("()", "[]", "{}")


def of_code(statements: Sequence[Statement], starter: Sequence[Statement]) -> list[Trait]:
    return [
        trait
        for statement in without_names(statements, starter)
        for whole in _separately(_nested(statement))
        for trait in whole.with_parts()
    ]


def _nested(statement: Statement) -> list[Trait]:
    """Its tokens, with one trait in place of each pair of brackets and all between them."""
    levels: list[list[Trait]] = [[]]
    for each in _without_steps(statement):
        leaf = Trait.leaf(each.text, each.start, each.end)
        if each.text in OPENING and len(levels) < DEEPEST:
            levels.append([leaf])
        elif each.text in CLOSING and len(levels) > 1:
            opening, *inner = levels.pop()
            made = Trait.of(BRACKETS[OPENING.index(opening.kind)], _parsed(inner) if inner else opening)
            levels[-1].append(Trait(made.kind, made.parts, opening.start, each.end, made.key))
        else:
            levels[-1].append(leaf)
    return [each for level in levels for each in level]


def _without_steps(statement: Statement) -> Iterator[Token]:
    """`k++` and `++k` as `k += 1`."""
    waiting: list[Token] = []
    for before, each in zip([None, *statement], statement, strict=False):
        if each.text in ("++", "--"):
            waiting = [each._replace(text=text) for text in (f"{each.text[0]}=", "1")]
            if not before or before.text in (";", ",", *OPENING):
                continue
        else:
            yield each
        yield from waiting
        waiting = []


def _separately(items: list[Trait]) -> Iterator[Trait]:
    sides, _ = _split(items, ("=",))
    targets, values = (_split(side, (",",))[0] for side in (sides[0], sides[-1]))
    if len(sides) > 2:  # int i = 1, j = 2
        yield from (_parsed(each) for each in _split(items, (",",))[0] if each)
    elif len(sides) == 2 and len(targets) == len(values) and all(targets + values):
        yield from (Trait.of("=", _parsed(one), _parsed(other)) for one, other in zip(targets, values, strict=True))
    elif items:
        yield _parsed(items)


def _split(items: Sequence[Trait], operators: Sequence[str]) -> tuple[list[list[Trait]], list[str]]:
    between: list[list[Trait]] = [[]]
    found = []
    for item in items:
        if item.kind in operators and not item.parts:
            found.append(item.kind)
            between.append([])
        else:
            between[-1].append(item)
    return between, found


def _parsed(items: Sequence[Trait]) -> Trait:
    if len(items) > 1:
        present = {item.kind for item in items}
        for operators in (each for each in OPERATORS if not present.isdisjoint(each)):
            between, found = _split(items, operators)
            if any(between):
                return _joined([_parsed(each) if each else None for each in between], found)
    if len(items) == 1:
        return items[0].parts[0] if items[0].kind == "()" else items[0]
    if len(items) == 2 and items[0].kind in IN_ANY_ORDER and items[1].kind == "()":  # max(a, b)
        arguments = items[1].parts[0]
        return _in_any_order(items[0].kind, arguments.parts if arguments.kind == "," else [arguments])
    return Trait.of("row", *(item for item in items if item.kind != "." or len(items) < 3 or item is items[0]))


def _joined(sides: Sequence[Trait | None], operators: Sequence[str]) -> Trait:
    parts, operator = [side for side in sides if side], operators[0]
    if operator in ("+", "-"):
        signed = [(sign, side) for sign, side in zip(["+", *operators], sides, strict=True) if side]
        return _in_any_order("+", [side if sign == "+" else _negated(side) for sign, side in signed])
    if len(set(operators)) > 1:
        return Trait.of(" ".join(operators), *parts)
    if operator in UPDATES and len(parts) == 2:
        return Trait.of("=", parts[0], _joined(parts, [operator[:-1]]))
    if operator in TURNED:
        return Trait.of(TURNED[operator], *reversed(parts))
    if operator == "if" and len(parts) == 1:  # A condition is one trait, and not two.
        return parts[0]
    return _in_any_order(operator, parts) if operator in IN_ANY_ORDER else Trait.of(operator, *parts)


def _negated(trait: Trait) -> Trait:
    if trait.kind == "+" and trait.parts:
        return _in_any_order("+", [_negated(part) for part in trait.parts])
    return trait.parts[0] if trait.kind == "minus" and trait.parts else Trait.of("minus", trait)


def _in_any_order(operator: str, operands: Sequence[Trait]) -> Trait:
    flat = [part for each in operands for part in (each.parts if each.kind == operator and each.parts else [each])]
    return Trait.of(operator, *sorted(flat, key=lambda part: part.key))
