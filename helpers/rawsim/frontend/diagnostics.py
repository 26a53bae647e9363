"""Reduce a compiler's log to its first error and a hint."""

import re
from collections.abc import Sequence

from rawsim.errors import KernelError, Unsupported
from rawsim.frontend import confinement
from rawsim.frontend.compiled import SOURCE_NAME, Crashed
from rawsim.frontend.hints import FirstError, hint_for
from rawsim.wording import code_only, line_name, paragraphs, plural, quote

# Where the kernel used the template in which a header has its error.
_USED_AT = re.compile(rf"at line (\d+) of \S*{SOURCE_NAME}|{SOURCE_NAME}:(\d+):\d+: note: in instantiation")
_ERROR = re.compile(r"^(?:(?P<file>.*?)[(:](?P<line>\d+)(?:\)|:\d+): )?.*?error(?: #[\w-]+)? ?: (?P<text>.*)$", re.M)
_BLAMED = re.compile(rf"{SOURCE_NAME}[(:](\d+)(?:\)|:\d+): (?:error|note)")
_FUNCTION_AS_VARIABLE = re.compile(
    r'attribute "\w+" does not apply here|incomplete type "?(void)?"? ?is not allowed|may not be initialized'
    r'|"?inline"? specifier allowed on function'
)

_HOST_CODE = re.compile(r"\b(?:int|void)\s+main\s*\(|\bcuda(?:Malloc\w*|Memcpy\w*|Free|DeviceSynchronize)\s*\(")

# What a GPU accepts and the simulator leaves out, as the compiler meets it.
_LEFT_OUT = {
    r"mma\.h|wmma|nvcuda": "tensor cores",
    r"cooperative_groups/|\b(memcpy_async|this_cluster|this_multi_grid)\b": "cooperative groups' asynchronous copies, "
    "or groups of several blocks",
    r"cuda_(bf16|fp8)\.h": "bfloat16 and 8-bit floats",
    r"cudaTextureObject_t|cudaSurfaceObject_t|\b(tex|surf)[123]D": "textures and surfaces",
    r"(__global__|kernel) (function )?(call|launch)|cudaLaunchDevice|cudaConfigureCall|cudaPushCall|"
    r"reference to __global__": "dynamic parallelism (a kernel that launches a kernel)",
    r"[\"'](cuda|cub|thrust|cupy)/|curand": "libraries of headers, apart from <cuda/std/cstdint> and <cuda/std/limits>",
}


def explain(log: str, source: str, options: Sequence[str] = ()) -> KernelError:
    """Return the error for a source that does not compile: the first message of the log, its line and a hint."""
    errors = list(_ERROR.finditer(log))
    if not errors:
        return KernelError("compile", f"The kernel does not compile:\n\n{log.strip()}")
    first = _cause(errors)
    text = first["text"].strip().removesuffix(".")
    line = int(first["line"]) if (first["file"] or "").endswith(SOURCE_NAME) else None
    if line is None and (use := _USED_AT.search(log, first.end())):
        line = int(use[1] or use[2])
    if confinement.MARK in text:
        return confinement.file_access_error(source, line)
    if host := _HOST_CODE.search(code_only(source)):
        return _host_code_error(source, source.count("\n", 0, host.start()) + 1)
    if feature := left_out_feature(text):
        return unsupported_error(Unsupported(feature, line), source)
    if line and _is_after_the_gap(text, log[first.end() :]):
        line = _code_line_before(source, line)
    hint, line = hint_for(FirstError(text, line, source, options))
    more = f"The compiler reports {plural(len(errors) - 1, 'more error')}, which may follow from this one."
    advice = "\n".join(filter(None, [hint, more if len(errors) > 1 else ""]))
    return KernelError(
        "compile", paragraphs(f"The kernel does not compile: {text}.", quote(source, line), advice), line
    )


def left_out_feature(text: str) -> str | None:
    """Return the feature that a compiler's error is about, if it is one that the simulator leaves out."""
    return next((feature for pattern, feature in _LEFT_OUT.items() if re.search(pattern, text)), None)


def _host_code_error(source: str, line: int) -> KernelError:
    """Return the error for a RawKernel whose text has part of a whole program."""
    advice = (
        "A RawKernel holds only kernels and their __device__ functions, and Python is its host. To run a whole "
        "program, put it in a cell that starts with %%cuda, or in a file for `wavefront run`."
    )
    headline = "The kernel does not compile: this is host code, from a whole CUDA program."
    return KernelError("compile", paragraphs(headline, quote(source, line), advice), line)


def error_lines(log: str) -> set[int]:
    """Return the lines of the kernel's source that a log's errors point at, or that their notes do."""
    return {int(found[1]) for found in _BLAMED.finditer(log)}


def _cause(errors: list[re.Match[str]]) -> re.Match[str]:
    """Return the error to report: the first, unless it only follows from a parameter's unknown type.

    NVRTC reads `void k(flaot* a)` as a variable `k` with the value `flaot * a`, and complains of that variable first.
    """
    return next((error for error in errors if not _FUNCTION_AS_VARIABLE.search(error["text"])), errors[0])


def explain_crash(crash: Crashed, what: str = "kernel") -> KernelError:
    """Return the error for a compiler that ended with no message."""
    return KernelError(
        "compile",
        f"The {what} does not compile: the compiler stopped with no message (exit code {crash}).\n\n"
        "It crashed, or the machine ran out of memory. Look for a macro or a template that expands without end, or for "
        "very deep nesting. Taking code out until the rest compiles will find the place.",
    )


def require_text(source: str, options: Sequence[str]) -> None:
    """Raise if the source or an option has a character that cannot be handed to a compiler."""
    for text in (source, *options):
        if found := re.search("[\0\ud800-\udfff]", text):
            line = text.count("\n", 0, found.start()) + 1 if text is source else None
            place = line_name(source, line) if line else f"the option {text!r}"
            advice = "Python turns \\0 into such a character, unless the string has an r before its opening quotes."
            headline = f"The kernel does not compile: {place} has the character {found[0]!r}, which is not text."
            raise KernelError("compile", paragraphs(headline, advice if found[0] == "\0" else ""), line)


def _is_after_the_gap(text: str, rest: str) -> bool:
    """Return True if a missing `;` or bracket belongs on an earlier line than the one that NVRTC names.

    NVRTC puts its caret on what follows the gap, which may start a line.
    """
    shown = re.match(r"\n(\s*)\S.*\n(\s*)\^", rest)
    return bool(re.match(r'expected a "[;)\]]"', text) and shown and len(shown[1]) == len(shown[2]))


def _code_line_before(source: str, line: int) -> int:
    """Return the number of the last line before `line` that has code."""
    return code_only("\n".join(source.split("\n")[: line - 1])).rstrip().count("\n") + 1


def unsupported_error(problem: Unsupported, source: str) -> KernelError:
    """Return the error for a feature that the simulator leaves out, with its line quoted."""
    headline = f"The simulator does not support {problem.feature}."
    return KernelError("compile", paragraphs(headline, quote(source, problem.line)), problem.line)
