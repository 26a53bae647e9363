"""Find lines that compile, and do not mean what they seem to: the compiler's warnings, and Python habits.

They are shown beside a failure, and never cause one. Each sentence must be true of any line that matches, whether or
not that line is what went wrong.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rawsim.frontend import compile_source
from rawsim.frontend.compiled import SOURCE_NAME
from rawsim.wording import code_only, line_name

MOST_SHOWN = 2
_WARNING = re.compile(
    rf"^\S*{re.escape(SOURCE_NAME)}[(:](\d+)(?:\)|:\d+): warning(?: #[\w-]+)? ?: (.*?)(?: \[-W.*)?$", re.M
)
_NO_EFFECT = r"has no effect|result unused|ignoring return value"
_UNSET = r"used before its value is set|uninitialized"
_UNUSED = r"never referenced|never used|unused variable|set but not used"
_INDEX = r"(?:[^\[\](){};,\n]|\([^()]*\))*"
_CONDITION = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"

# A pattern for the warning, one for its line, and what it means. {name} is the name that the warning quotes.
_WARNED = (
    (_NO_EFFECT, r"\b__sync\w+\s*;", "Without its round brackets, `__syncthreads` is not called, and no thread waits."),
    (
        _NO_EFFECT,
        r"(?:^|[;{)])\s*[\w\[\] +*-]+,[\w\[\] +*,-]+=(?!=)",
        "A comma does not assign several values at once: `x, y = p, q` sets only `y`, and to `p`. Give each its own "
        "statement.",
    ),
    (
        _NO_EFFECT,
        r"[=?:]\s*\((?:[^()]|\([^()]*\))*,",
        "C has no tuples. A comma throws away what is left of it, so `(p, q, r)` is just `r`. Store each value by "
        "itself.",
    ),
    (_NO_EFFECT, r"==[^;]*;", "`==` only compares. To store a value, write `=`."),
    (_NO_EFFECT, "", "This works a value out and throws it away. To keep a value, assign it with `=`."),
    (r'use of "=" where', "", "In a condition, `=` assigns. To compare, write `==`."),
    (_UNSET, "", "`{name}` can be read before it has a value. In C a variable does not start at 0."),
    (
        r"comparison of unsigned",
        "",
        "`threadIdx`, `blockIdx` and `blockDim` are unsigned, so never below 0. Use an `int`.",
    ),
    (r"division by zero", "", "The result means nothing."),
)
# Patterns for the code. At least one of the compilers is silent on each.
_HABITS = {
    rf"\w\[{_INDEX},{_INDEX}\]": "In C, `x[i, j]` throws `i` away and means `x[j]`.",
    r"(?:\bif\s*\(|&&|\|\||\band\b)\s*[\w +-]+[<>]=?[\w +-]+[<>]=?[\w +-]+(?:\)|&&|\|\|)": "C does not chain "
    "comparisons: `p <= x <= q` compares 0 or 1 with `q`. Write two, joined by `&&`.",
    r"\bif\s*\((?:[^()\n]*(?:&&|\|\|))?\s*\w+\s*=[^=]": "In a condition, `=` assigns. To compare, write `==`.",
    r"(?:\bif\s*\(+|&&\s*\()\s*[a-z]\s*(?:\|\||\bor\b)\s*[a-z]\s*(?:[=!]=|[<>])": "A comparison does not reach back "
    "over `||`: `x || y == 0` means `x != 0 || y == 0`. Write both comparisons out.",
    r"\b[HSab]\[\s*-\s*\d+\s*\]": "In C a negative index does not count from the end. It reaches before the start.",
    rf"\b(?:if|for)\s*{_CONDITION}[ \t]*;(?=\s*{{|[ \t]*\n)": "The `;` straight after the `( )` is an empty statement, "
    "and that is all that it governs. What follows runs regardless.",
    rf"\bif\s*{_CONDITION}\s*[^\s{{;][^{{;\n]*;[ \t]*return\s*;|"
    rf"^([ \t]*)if\s*{_CONDITION}[ \t]*\n(\1[ \t]+)[^\s{{][^{{;\n]*;[ \t]*\n\2(?!else)[^\s}}]": "Without `{ }`, "
    "an `if` governs one statement only. Indentation means nothing in C.",
    r"^([ \t]*)(?:}[ \t]*)?else[ \t]*\n(\1[ \t]+)(?!if\b)[^\s{][^{;\n]*;[ \t]*\n\2[^\s}]": "Without `{ }`, an `else` "
    "governs one statement only. Indentation means nothing in C.",
}


@dataclass(frozen=True)
class _Warning:
    """A doubtful line, what it means, and the words of the compiler if that found it."""

    line: int
    meaning: str
    compiler_text: str = ""

    def describe(self, source: str) -> str:
        """Return the warning as a paragraph that quotes its line."""
        written, code = (text.split("\n")[self.line - 1] for text in (source, code_only(source)))
        place = f"{line_name(source, self.line)}, `{written[: len(code.rstrip())].strip()}`"
        if self.compiler_text:
            return f"The compiler warns about {place}: {self.compiler_text}. {self.meaning}"
        return f"Look at {place}. {self.meaning}"


def describe_warnings(source: str, options: Sequence[str] = ()) -> tuple[str, ...]:
    """Return the first few warnings about a source that compiles, in words: one for a line, and one of a kind."""
    by_line: dict[int, _Warning] = {}
    for each in (*_python_habits(source), *_explained_warnings(source, options)):
        by_line.setdefault(each.line, each)
    by_meaning = {each.meaning: each for each in sorted(by_line.values(), key=lambda each: -each.line)}
    return tuple(each.describe(source) for each in sorted(by_meaning.values(), key=lambda each: each.line)[:MOST_SHOWN])


def describe_unused_values(source: str, options: Sequence[str] = ()) -> tuple[str, ...]:
    """Return warnings about values that the code never uses. Right code has these too, so they are a last resort."""
    found = [
        _Warning(line, f"Should `{_quoted_name(text)}` have a part in the result?", text)
        for line, text in _compiler_warnings(source, options)
        if re.search(_UNUSED, text)
    ]
    return tuple(each.describe(source) for each in found[-MOST_SHOWN:])


def _python_habits(source: str) -> Iterator[_Warning]:
    """Yield a warning for each line that matches one of _HABITS."""
    code = code_only(source)
    for pattern, meaning in _HABITS.items():
        for found in re.finditer(pattern, code, re.M):
            yield _Warning(code.count("\n", 0, found.end() - 1) + 1, meaning)


def _explained_warnings(source: str, options: Sequence[str]) -> Iterator[_Warning]:
    """Yield those of the compiler's warnings that we have an explanation for."""
    lines = code_only(source).split("\n")
    for line, text in _compiler_warnings(source, options):
        name = _quoted_name(text)
        if re.search(f"{_UNUSED}|{_UNSET}", text) and _hides_another(name, lines, line):
            meaning = f"With a type in front, this makes a second `{name}`, which hides the first until the next `}}`. "
            yield _Warning(
                line, meaning + "To change the first, leave the type out. A new value needs a new name.", text
            )
        for said, written, meaning in _WARNED:
            if re.search(said, text) and re.search(written, lines[line - 1]):
                yield _Warning(line, meaning.format(name=name), text)
                break


def _hides_another(name: str, lines: list[str], line: int) -> bool:
    """Return True if the line declares `name` inside a block that already has a variable of that name."""
    before = "\n".join([*lines[: line - 1], re.split(rf"\b{name}\b", lines[line - 1])[0]])
    while (shorter := re.sub(r"(?:\([^(){}]*\)\s*)?{[^{}]*}", "", before)) != before:
        before = shorter
    declares = re.search(rf"\b(?:int|float|double|bool)\s+(?:[^;]*,\s*)?{name}\b", lines[line - 1])
    return bool(declares and re.search(rf"\b(?:int|float|double|bool)\s+(?:[^;(){{}}]*,\s*)?{name}\s*[=;,]", before))


def _compiler_warnings(source: str, options: Sequence[str]) -> list[tuple[int, str]]:
    """Compile the source, and return the line and the text of each warning."""
    return warnings_in(compile_source(source, options).log, source)


def warnings_in(log: str, source: str) -> list[tuple[int, str]]:
    """Return the line and the text of each warning that a compiler's log has about the source."""
    found = _WARNING.findall(log)
    return list(dict.fromkeys((int(line), text) for line, text in found if int(line) <= source.count("\n") + 1))


def _quoted_name(warning: str) -> str:
    """Return the first name that a warning has in quotes, or ""."""
    found = re.search(r"[\"'](\w+)[\"']", warning)
    return found[1] if found else ""
