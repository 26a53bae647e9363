"""Name the mistakes in printf's formats. Only the compiler knows the values' types, so its warnings are the source."""

import re
from collections.abc import Collection

from rawsim.frontend.warnings import warnings_in
from rawsim.wording import line_name

_WRONG_TYPE = re.compile(
    r'expected type "(.*?)" but argument has type "(.*?)"'
    r"|format specifies type '(.*?)'(?: \(aka '.*?'\))? but the argument has (?:underlying )?type '(?:.*\(aka ')?(.*?)'"
)
_OTHER_MISTAKES = {
    r"requires additional arguments|more '%' conversions": "has more % conversions than values, so the rest print "
    "garbage",
    r"ends before this argument|data argument not used": "has more values than % conversions, so the rest are not "
    "printed",
    r"invalid format string conv|(invalid conversion|incomplete format) specifier": "has a % that starts no "
    "conversion. To print the sign itself, write %%",
}
# By a pattern for a C type: what it is, and its conversion. printf widens a float, and the integers below an int.
_KINDS = {
    r"\*|\[": ("a pointer", "%p"),
    r"float|double": ("a float or a double", "%f"),
    r"long|size_t|ptrdiff_t|intmax_t": ("a 64-bit integer", "%lld"),
    r"": ("an int", "%d"),
}


def printf_mistakes(source: str, log: str, printing_lines: Collection[int]) -> list[str]:
    """Return a note for each mistake that the log tells of in the calls of printf that start on `printing_lines`."""
    notes = []
    for line, warning in warnings_in(log, source):
        starts = [start for start in printing_lines if start <= line]
        # The source may have other kernels, and a call may run over several lines.
        own = starts and not any(";" in text for text in source.split("\n")[max(starts) - 1 : line - 1])
        if own and (mistake := _mistake(warning)):
            notes.append(f"Note: on {line_name(source, line)}, printf's format {mistake}.")
    return list(dict.fromkeys(notes))


def _mistake(warning: str) -> str:
    """Return what a compiler's warning about a format means, or "" if it does no harm."""
    if not (found := _WRONG_TYPE.search(warning)):
        return next((words for pattern, words in _OTHER_MISTAKES.items() if re.search(pattern, warning)), "")
    wanted, given = filter(None, found.groups())
    # For %s, NVRTC may name the types that the two pointers lead to.
    if (wanted == "char" and found[1]) or ("char *" in wanted and "char" not in given):
        return "asks for a string with %s and is given something else, so it prints garbage"
    (asked, _), (got, conversion) = _kind(wanted), _kind(given)
    if asked == got:
        return ""
    return f"asks for {asked} and is given {got}, so it can print garbage. Use {conversion}, or cast the value"


def _kind(c_type: str) -> tuple[str, str]:
    """Return what a C type is in words, and the conversion that prints it."""
    return next(kind for pattern, kind in _KINDS.items() if re.search(pattern, c_type))
