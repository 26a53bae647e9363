"""Cut a cell's Python, and the CUDA in its strings, into statements with no comments, layout or names of one's own."""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import CudaLexer, PythonLexer

NAME, TYPE, OTHER = "name", "type", "other"
ANY_NAME = "<name>"
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
PIECE = re.compile(r"\d[\w.]*|\w+|\+\+|--|&&|\|\||(?:<<|>>|//|\*\*|[-+*/%&|^<>=!:])=?|\\\r?\n|\n|\S")
IS_CUDA = re.compile(r"__(global|device)__")
DIRECTIVE = re.compile(r"^([ \t]*)#(.*?)(//.*)?\n", re.MULTILINE)
C_TYPES = re.compile(
    r"const|constexpr|volatile|static|auto|register|unsigned|signed|bool|char|short|int|long|float|double|void|inline"
    r"|size_t|u?int\d+_t|__restrict__|__forceinline__"
)
C_WORDS = re.compile(
    r"if|else|for|while|do|switch|case|break|continue|return|true|false|define|(thread|block)Idx|(block|grid)Dim|__\w+"
)
_python, _cuda = PythonLexer(), CudaLexer()


class Token(NamedTuple):
    """A word or an operator, and where it stands in the text."""

    text: str
    kind: str
    start: int
    end: int


Statement = list[Token]


def python_statements(text: str) -> list[Statement]:
    """Return the statements of Python code, and then those of the CUDA in its strings."""
    tokens: list[Token] = []
    kernels: list[Statement] = []
    for kind, start, end in _runs(_python, text):
        piece = text[start:end]
        if kind in token.String and (IS_CUDA.search(piece) or (kind is token.String and ";\n" in piece)):
            kernels += cuda_statements(re.sub(r"^\w*['\"]+|['\"]+$", lambda quotes: " " * len(quotes[0]), piece), start)
        elif kind is token.String:
            tokens.append(Token(repr(piece.strip("'\"")), OTHER, start, end))
        elif kind is token.Text:
            for each in PIECE.finditer(text, start, end):
                is_name = each[0].isidentifier() and not keyword.iskeyword(each[0])
                tokens.append(Token(each[0], NAME if is_name else OTHER, *each.span()))
    return [*_split_statements(tokens, ("\n", ";", ":")), *kernels]


def cuda_statements(text: str, offset: int = 0) -> list[Statement]:
    """Return the statements of CUDA code, which starts at `offset` in its cell."""
    text = DIRECTIVE.sub(r"\1\2;\3\n", text)  # The same length, and a macro is lexed as a statement.
    tokens = []
    for kind, start, end in _runs(_cuda, text):
        if kind is token.String:
            tokens.append(Token(text[start:end], OTHER, offset + start, offset + end))
        elif kind is token.Text:
            for each in PIECE.finditer(text, start, end):
                word = each[0]
                is_name = word.isidentifier() and not C_WORDS.fullmatch(word)
                is_type = C_TYPES.fullmatch(word) or (word in "*&" and tokens and tokens[-1].kind == TYPE)
                if word != "\n":
                    sort = TYPE if is_type else NAME if is_name else OTHER
                    tokens.append(Token(word, sort, offset + each.start(), offset + each.end()))
    return list(_split_statements(tokens, (";", "{", "}"), heads=("if", "for", "while")))


def _runs(lexer: Lexer, text: str) -> Iterator[tuple[token._TokenType, int, int]]:
    """Yield the kind, start and end of each stretch of comment, docstring, string and other text."""
    kinds = (token.Comment, token.String.Doc, token.String)
    lexed = lexer.get_tokens_unprocessed(text + "\n")  # A comment needs its end of line.
    for kind, run in groupby(lexed, lambda each: next((kind for kind in kinds if each[1] in kind), token.Text)):
        pieces = list(run)
        yield kind, pieces[0][0], min(len(text), pieces[-1][0] + len(pieces[-1][2]))


def _split_statements(tokens: Iterable[Token], ends: Sequence[str], heads: Sequence[str] = ()) -> Iterator[Statement]:
    """Split tokens at `ends`. One of `heads` ends with its bracket, so braces round one statement do not count."""
    statement: Statement = []
    depth = 0
    for each in tokens:
        is_over = each.text in ends and not depth
        if not is_over and not each.text.endswith("\n") and (statement or each.text != "else"):
            statement.append(each._replace(text="if") if each.text == "elif" else each)
            depth = max(0, depth + (each.text in OPENING) - (each.text in CLOSING))
            is_over = each.text == ")" and not depth and statement[0].text in heads
        if is_over and statement:
            yield statement
            statement = []
    if statement:
        yield statement


def normalise_names(statements: Sequence[Statement], starter: Sequence[Statement]) -> list[Statement]:
    """Give each of the starter's variables the starter's name for it, and all that the student named one name.

    Attributes, and the functions and constants that come from elsewhere, such as `max` and `GAP`, keep their names.
    """
    names, own = _starters_names(statements, starter), set(_declared(statements))

    def renamed(before: str, each: Token, after: str) -> Token:
        """Return the token `each` under its standard name. `before` and `after` are the texts of its neighbours."""
        if each.kind != NAME or before == ".":
            return each
        from_elsewhere = each.text not in own and (after == "(" or (each.text.isupper() and len(each.text) > 1))
        return Token(names.get(each.text) or (each.text if from_elsewhere else ANY_NAME), NAME, each.start, each.end)

    return [[renamed(*each) for each in _in_context(statement) if each[1].kind != TYPE] for statement in statements]


def _in_context(statement: Statement) -> Iterator[tuple[str, Token, str]]:
    """Return each token of a statement, between the texts of its neighbours."""
    texts = ["", *(TYPE if each.kind == TYPE else each.text for each in statement), ""]
    return zip(texts, statement, texts[2:], strict=False)


def _declared(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield the names that the statements declare or assign to."""
    for statement in statements:
        for before, each, after in _in_context(statement):
            if statement[0].text in ("def", "for") and after != "(":
                yield each.text
            if before in (TYPE, "def", "define", "as") or after == "=":
                yield each.text


def _starters_names(statements: Sequence[Statement], starter: Sequence[Statement]) -> dict[str, str]:
    """Return the starter's name for each of the student's variables that has one, by lining up their statements."""
    given, theirs = (
        [tuple(each.kind if each.kind == NAME else each.text for each in statement) for statement in side]
        for side in (starter, statements)
    )
    names: dict[str, str] = {}
    for first, second, size in SequenceMatcher(None, given, theirs).get_matching_blocks():
        for original, statement in zip(starter[first : first + size], statements[second:], strict=False):
            for was, now in zip(original, statement, strict=True):
                if was.kind == NAME and was.text not in names.values():
                    names.setdefault(now.text, was.text)
    kept = {each.text for statement in starter for each in statement if each.kind == NAME} - set(names.values())
    return {name: name for name in kept} | names
