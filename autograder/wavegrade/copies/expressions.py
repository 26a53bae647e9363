"""The features of code: each statement and each expression in it, in one form for the ways of saying the same thing.

`b > a` is `a < b`, `x += 1` is `x = 1 + x`, and `a, b = c, d` is two statements. Broken code has features too.
"""

import functools
from collections.abc import Iterator, Sequence

from wavegrade.copies.features import Feature
from wavegrade.copies.statements import CLOSING, OPENING, OTHER, Statement, Token, normalise_names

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
COMMUTATIVE = ("+", "*", "==", "!=", "&", "|", "^", "&&", "||", "and", "or", "max", "min")
MIRRORED = {">": "<", ">=": "<="}
BRACKETS = ("()", "[]", "{}")


def code_features(statements: Sequence[Statement], starter: Sequence[Statement]) -> list[Feature]:
    """Return a feature for each statement and each expression, with names as `normalise_names` gives them."""
    return [
        feature
        for statement in normalise_names(statements, starter)
        for whole in _split_assignments(_nest_brackets(statement))
        for feature in whole.with_parts()
    ]


def code_keys(statements: Sequence[Statement], starter: Sequence[Statement]) -> set[int]:
    """Return the keys of `code_features`. This is quicker, where one text is read against many starters."""
    words = (tuple(each.text for each in statement) for statement in normalise_names(statements, starter))
    return set().union(*map(_keys_of, words))


@functools.lru_cache(maxsize=8192)
def _keys_of(words: tuple[str, ...]) -> frozenset[int]:
    """Return the keys of the features of the statement that has these words."""
    wholes = _split_assignments(_nest_brackets([Token(word, OTHER, 0, 0) for word in words]))
    return frozenset(feature.key for whole in wholes for feature in whole.with_parts())


def _nest_brackets(statement: Statement) -> list[Feature]:
    """Return a statement's tokens, with one feature in place of each pair of brackets and all between them."""
    levels: list[list[Feature]] = [[]]
    for each in _expand_increments(statement):
        leaf = Feature.leaf(each.text, each.start, each.end)
        if each.text in OPENING and len(levels) < DEEPEST:
            levels.append([leaf])
        elif each.text in CLOSING and len(levels) > 1:
            opening, *inner = levels.pop()
            made = Feature.of(BRACKETS[OPENING.index(opening.kind)], _parse(inner) if inner else opening)
            levels[-1].append(Feature(made.kind, made.parts, opening.start, each.end, made.key))
        else:
            levels[-1].append(leaf)
    return [each for level in levels for each in level]


def _expand_increments(statement: Statement) -> Iterator[Token]:
    """Yield a statement's tokens, with `k += 1` in place of `k++` and `++k`."""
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


def _split_assignments(items: list[Feature]) -> Iterator[Feature]:
    """Yield a statement as one feature, or as one for each of the assignments that it packs together."""
    sides, _ = _split(items, ("=",))
    targets, values = (_split(side, (",",))[0] for side in (sides[0], sides[-1]))
    if len(sides) > 2:  # int i = 1, j = 2
        yield from (_parse(each) for each in _split(items, (",",))[0] if each)
    elif len(sides) == 2 and len(targets) == len(values) and all(targets + values):
        yield from (Feature.of("=", _parse(one), _parse(other)) for one, other in zip(targets, values, strict=True))
    elif items:
        yield _parse(items)


def _split(items: Sequence[Feature], operators: Sequence[str]) -> tuple[list[list[Feature]], list[str]]:
    """Return the runs of items between these operators, and the operators that were found."""
    between: list[list[Feature]] = [[]]
    found = []
    for item in items:
        if item.kind in operators and not item.parts:
            found.append(item.kind)
            between.append([])
        else:
            between[-1].append(item)
    return between, found


def _parse(items: Sequence[Feature]) -> Feature:
    """Return one feature for a run of items, split at its loosest operators."""
    if len(items) > 1:
        present = {item.kind for item in items}
        for operators in (each for each in OPERATORS if not present.isdisjoint(each)):
            between, found = _split(items, operators)
            if any(between):
                return _combine([_parse(each) if each else None for each in between], found)
    if len(items) == 1:
        return items[0].parts[0] if items[0].kind == "()" else items[0]
    if len(items) == 2 and items[0].kind in COMMUTATIVE and items[1].kind == "()":  # max(a, b)
        arguments = items[1].parts[0]
        return _commutative(items[0].kind, arguments.parts if arguments.kind == "," else [arguments])
    return Feature.of("row", *(item for item in items if item.kind != "." or len(items) < 3 or item is items[0]))


def _combine(sides: Sequence[Feature | None], operators: Sequence[str]) -> Feature:
    """Return the feature of operands and the operators between them, in its one standard form."""
    parts, operator = [side for side in sides if side], operators[0]
    if operator in ("+", "-"):
        signed = [(sign, side) for sign, side in zip(["+", *operators], sides, strict=True) if side]
        return _commutative("+", [side if sign == "+" else _negate(side) for sign, side in signed])
    if len(set(operators)) > 1:
        return Feature.of(" ".join(operators), *parts)
    if operator in UPDATES and len(parts) == 2:
        return Feature.of("=", parts[0], _combine(parts, [operator[:-1]]))
    if operator in MIRRORED:
        return Feature.of(MIRRORED[operator], *reversed(parts))
    if operator == "if" and len(parts) == 1:  # A condition is one feature, and not two.
        return parts[0]
    return _commutative(operator, parts) if operator in COMMUTATIVE else Feature.of(operator, *parts)


def _negate(feature: Feature) -> Feature:
    """Return the feature of minus this one. A sum is negated addend by addend."""
    if feature.kind == "+" and feature.parts:
        return _commutative("+", [_negate(part) for part in feature.parts])
    return feature.parts[0] if feature.kind == "minus" and feature.parts else Feature.of("minus", feature)


def _commutative(operator: str, operands: Sequence[Feature]) -> Feature:
    """Return the feature of an operator whose operands may come in any order and any grouping."""
    flat = [part for each in operands for part in (each.parts if each.kind == operator and each.parts else [each])]
    return Feature.of(operator, *sorted(flat, key=lambda part: part.key))
