"""Compile a stranger's kernel so that neither its text nor its options can make the compiler open another file.

Only a compiler can tell a directive from a comment, a string or dead code. So whatever might be a directive that opens
a file is turned into an #error where it stands, and does nothing unless the compiler takes it for one:

    #include "/etc/passwd"        becomes  #error outside_file include "/etc/passwd"
    // #include "../old.h"        is changed alike, and is still a comment
    #include "cuda_fp16.h"        becomes  #include <cuda_fp16.h>, which is sought only among our own headers
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rawsim.errors import KernelError
from rawsim.frontend.compiled import HEADERS, MARKS_HEADER, NVCC_HEADER, WARP_REDUCE_HEADER
from rawsim.wording import paragraphs, quote

MARK = "outside_file"
_entered: list[None] = []

_HARMLESS_OPTION = re.compile(
    r"""(?:-D|--define-macro[= ])\ *[A-Za-z_][ -~]* | (?:-U|--undefine-macro[= ])\ *\w+ | --?std[= ]c\+\+\d\d
    | --?(?:fmad|prec-div|prec-sqrt|maxrregcount|rdc|split-compile)=\w+ | --?diag-(?:suppress|warn|error)=[\d,]+
    | --?(?:use_fast_math|restrict|ewp|minimal|w|disable-warnings|extra-device-vectorization|device-int128
        |default-device|device-as-default-execution-space|Wno-deprecated-gpu-targets
        |(?:Xptxas|ptxas-options)[= ]-(?:v|O\d|d[ls]cm=\w+))""",
    re.X | re.A,
)
_OWN_OPTIONS = (MARKS_HEADER, NVCC_HEADER, WARP_REDUCE_HEADER)
_HARMLESS_EXPRESSION = re.compile(r"[\w :<>,()\[\]&*+'.-]*", re.A)

# A backslash, or its trigraph, joins two lines. Whatever is not printable ASCII may be white space to some compiler.
_JOIN = r"(?:\\|\?\?/)[^!-~]*+"


def _joined(*words: str) -> str:
    """Return a regular expression for any of the words, even if backslash-newlines split them."""
    return "|".join(f"(?:{_JOIN})*+".join(map(re.escape, word)) for word in words)


_PLAIN_NAME = r"(?:[\w-]+/)*[\w-]+(?:\.\w+)?"
_HEADER = rf"(?:<(?P<angled>{_PLAIN_NAME})>|\"(?P<quoted>{_PLAIN_NAME})\")"
_OPENING = _joined("include", "include_next", "__include_macros", "import", "embed", "using")
_DIRECTIVE = re.compile(
    rf"#(?P<plain>[ \t]*include[ \t]*){_HEADER}|(?:{_joined('#', '%:', '??=')})"
    rf"(?=[^\n!-~]*+(?:(?:{_JOIN})*+(?:(?:{_OPENING})(?!\w)|{_joined('/*')})|\\[uUN]))",
    re.A,
)
_QUESTIONS = ("__has_include", "__has_include_next", "__has_embed")
_PLAIN_QUESTION = re.compile(
    rf"\b__has_include[ \t]*\([ \t]*{_HEADER}[ \t]*\)|\b(?P<test>(?:defined|ifn?def)[ \t(]+)__has_include\b", re.A
)


@contextmanager
def confined() -> Iterator[None]:
    """Forbid kernels to #include any file but the simulator's own headers, in all threads, until the block ends.

    A compiler quotes the files that it reads, so an #include could show any file in an error. A kernel is compiled at
    its first launch, and again for a profile, so those must lie inside the block.
    """
    _entered.append(None)
    try:
        yield
    finally:
        _entered.pop()


def is_confined() -> bool:
    """Return True inside a `with confined()` block of any thread."""
    return bool(_entered)


def without_file_access(source: str, options: Sequence[str], expressions: Sequence[str]) -> str:
    """Return the source, with the same line numbers, changed so that it can open no file. Raise if it cannot be."""
    for option in options:
        if option not in _OWN_OPTIONS and not _HARMLESS_OPTION.fullmatch(option.strip(" ")):
            raise KernelError(
                "confined",
                f"The kernel does not compile: the option {option!r} is not allowed here, where the compiler may use "
                "no files but its own.\nRemove it. Options such as -DNAME=3, -std=c++17 and --use_fast_math are fine.",
            )
    for expression in expressions:
        if not _HARMLESS_EXPRESSION.fullmatch(expression):
            raise KernelError("confined", f"The name expression {expression!r} is not a name, such as kernel<int, 4>.")
    text = _DIRECTIVE.sub(_harmless_directive, _PLAIN_QUESTION.sub(_evaluate_has_include, source))
    if question := _has_include_spelt_by("\n".join([text, *(re.sub(r"^ *-D", "", option) for option in options)])):
        line = text.count("\n", 0, text.index(question)) + 1 if question in text else None
        raise file_access_error(source, line, question)
    return text


def file_access_error(source: str, line: int | None, what: str = "this line") -> KernelError:
    """Return the error for a line that would open a file outside our headers."""
    headline = f"The kernel does not compile: {what} may not look for a file here."
    advice = (
        "Only CUDA's own headers can be used, each by its plain name, as in #include <cooperative_groups.h>. "
        "Put any code of your own in the kernel's text."
    )
    return KernelError("confined", paragraphs(headline, quote(source, line), advice), line)


def _harmless_directive(found: re.Match[str]) -> str:
    """Return an #include of one of our own headers, or an #error, in place of a directive that opens a file."""
    return f"#{found['plain']}<{found['angled'] or found['quoted']}>" if found["plain"] else f"{found[0]}error {MARK} "


def _evaluate_has_include(found: re.Match[str]) -> str:
    """Return the value that a plain `__has_include` has when only our own headers exist."""
    if found["test"]:
        return f"{found['test']}__LINE__"  # which is always defined too
    name = found["angled"] or found["quoted"]
    return str(int(any(path.relative_to(HEADERS).as_posix() == name for path in HEADERS.rglob("*"))))


def _has_include_spelt_by(text: str) -> str | None:
    """Return `__has_include` or its like if the text has it, or has pieces that a macro could paste into it."""
    words = set(re.findall(r"\w+", text + " " + re.sub(_JOIN, "", text), re.A))
    for question in _QUESTIONS:
        pieces = "|".join(word for word in words if word in question)
        if re.fullmatch(f"(?:{pieces})+", question):
            return question
    return None
