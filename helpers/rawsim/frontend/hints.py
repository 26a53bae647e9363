"""What a compile error means to a beginner. A hint is given only where the line, or the source, bears it out."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rawsim.wording import code_only, line_name

_UNDEFINED = re.compile(r"identifier \"(\w+)\" is undefined|(?:undeclared identifier|unknown type name) '(\w+)'")
_TYPE = r"(?:int|float|double|bool|char|short|long|unsigned|void|auto|size_t|\w+_t)"
_BUILT_IN = """threadIdx blockIdx blockDim gridDim warpSize __syncthreads __syncwarp __shared__ __global__ __device__
    atomicAdd atomicMax atomicMin printf max min abs return else while break continue float double const"""
_PLAIN = dict(zip("−–—×÷≤≥≠“”‘’；，（）\u00a0", [*"---*/", "<=", ">=", "!=", *"\"\"'';,() "], strict=True))

# A pattern for the line that the compiler stopped at, and the hint. The compiler's own words say little about these.
_BY_LINE = {
    r"^\s*[^#\s].*#": "A comment in C starts with //, not with #.",
    r"\bfor\s*\(?\s*(?:int\s+)?\w+\s+in\b": "In C that loop is: for (int k = 0; k < n; k++) { ... }",
    r"[=\[(,]\s*(?:\.\.\.|…|\?+|_{2,})\s*[;\]),]|=\s+;|\w\[\s+\]\s*=": "This line still has a gap to fill: a "
    "value is missing. A comment, or dots, cannot stand in for it.",
    rf"(?:=|\breturn\b).*\b(?!for\b)\w+\s*\((?:[^()]*,)?\s*(?:const\s+)?{_TYPE}[\s*]+\w+\s*[,)]": "A call passes "
    "values, and leaves their types out: `f(x, n)`. Types belong in the function's declaration.",
    r"\belif\b": "`elif` is Python. In C it is `else if (...)`.",
    r"^\s*}?\s*(?:if|else|while|for)\b[^?]*:\s*$": "C has no colon after if, else, for or while. The condition goes "
    "in ( ), and the body in { }.",
    r"(?:=|\breturn\b).*[\w)\]]\s+if\b.*\belse\b": "In C, `x if p else y` is written `p ? x : y`.",
    r"\b(?:threadIdx|blockIdx|blockDim|gridDim)\b(?!\s*\.)": "threadIdx, blockIdx, blockDim and gridDim each hold "
    "three numbers. Say which one you mean, as in `blockIdx.x`.",
    r"\b__syncthreads\b(?!\s*\()": "A call needs its round brackets: `__syncthreads();`.",
    r"\bprint\s*\(|\bprintf\s*\((?! )\w+\s*[,)]": 'C prints with a format first, as in printf("%d %d\\n", i, j);',
    r"[\w)\]]\s*\*\*\s*\d": "C has no ** for powers. Multiply: `x * x`.",
    r"=[<>](?!=)": "The = comes second: `<=` and `>=`.",
    r"\bfor\s*\([^;]*,[^;]*\)[^;]*$": "The three parts of a for loop are separated by semicolons.",
    r"\[[^\]?]*:[^\]]*\]": "C has no slices. Read or write one element at a time.",
    r"[=(,]\s*\[\s*[\w(-]": "C has no lists. Give each value an element of its own, and nest max for three values.",
    rf"^\s*{_TYPE}\s+\w+\s*(?:,\s*\w+\s*)+=[^=(]*,[^=]*;": "C cannot assign several values at once. Give each "
    "variable its own statement.",
}
# A pattern for a name that nothing declares, and the hint.
_BY_NAME = {
    r"INT_M..|UINT_MAX|FLT_M..|DBL_M..|INFINITY|M_PI": "That constant comes from a header that a RawKernel does not "
    "have. Write the number out, or #define it.",
    r"u?int\d+_t": "A RawKernel has no stdint.h. Use a plain type, or #include <cuda/std/cstdint>.",
    r"(__)?half2?|__(float2half|half2float|floats2half2)\w*": "The 16-bit floats need their header. Put "
    "#include <cuda_fp16.h> at the top.",
    r"True|False": "That word is Python. C writes true and false.",
    r"None|len|range|pass|def|np|cp|wf|math|scoring|self": "That name is Python's. The text of a kernel is CUDA C, and "
    "sees only its parameters and its compile-time constants.",
    r"__(shfl\w*(?<!_sync)|ballot|any|all)": "Warp functions end in _sync, and take a mask of lanes first.",
}
_HALF_AS_A_TYPE = r"\bhalf2?(?:\s+\w|[*&]\s|\s\*\w|\s*\*?\s*>\s*\(|\s*\*\s*\))|[=(,]\s*\(half2?\)\s*[\w(]"
_ASSIGN = r"(?<![=!<>])=(?!=)"
_NOT_ASSIGNABLE = r"modifiable lvalue|read-only variable|not assignable|const-qualified"
# A pattern for the compiler's words, one for the line, and the hint.
_BY_ERROR = (
    (r"\bstdint\.h", "", "A RawKernel has no stdint.h. For uint8_t and its kin, #include <cuda/std/cstdint>."),
    (
        r"open source file|file not found",
        "",
        "A RawKernel has no C library headers, and needs none for printf, assert, min, max or the math functions. "
        "Remove the #include.",
    ),
    (
        r"",
        r"^\s*#\s+\w|^\s*#(?!include|define|if|el|endif|pragma|undef|error)",
        "A comment in C starts with //, not with #.",
    ),
    (
        _NOT_ASSIGNABLE,
        rf"\b(?:if|while)\s*\((?:[^()]|\([^()]*\)|\((?=[^()]*=))*{_ASSIGN}|{_ASSIGN}.*{_ASSIGN}.*\?",
        "In a condition, one = assigns. To compare, write ==.",
    ),
    (
        r"pointer-to-object type|subscripted value",
        r"\]\s*\[",
        "A matrix arrives as one long row, and takes one index: x[i * width + j] in place of x[i][j].",
    ),
    (r"pointer-to-object type|subscripted value", "", "What stands before the [ is one number, and not an array."),
    (r"expected a \"\(\"|expected '\('", "", "In C, what follows if, for and while goes in ( ), and the body in { }."),
    (
        r"expected a statement|expected expression",
        r"\belse\b",
        "This else has no if just before it. Without { }, an if governs one statement only, and a ; straight after "
        "its condition ends it.",
    ),
    (r"expected a \"\)\"|expected '\)'", "", "Count the ( and the ) of this statement: they must pair up."),
    (r"expected a \"\]\"|expected '\]'", "", "Count the [ and the ] of this statement: they must pair up."),
    (r"expected a \";\"|expected ';'", r"^[^(]*(?:\([^()]*\)[^()]*)*\)", "This line has a ) that no ( opened."),
    (r"expected a \";\"|expected ';'", r"[^;\s]\s*$", "Every C statement ends with a semicolon."),
    (r"expected a \";\"|expected ';'", "", "Is an operator or a semicolon missing in this line? C writes 2x as 2 * x."),
    (
        r"already been declared|redefinition of",
        "",
        "That name is declared already. To change its value, leave the type out. A new variable needs a new name.",
    ),
    (
        r"return value type does not match|should not return a value",
        "",
        "A kernel returns nothing: store the result in an array.",
    ),
    (r"may only be used within a loop|not in loop", "", "There is no loop here. To end this thread's work, `return;`."),
    (
        r"overloaded function \"atomic|call to 'atomic",
        "",
        "An atomic takes the place to change, as `x` or `&x[k]`, and then a value of that array's type.",
    ),
    (
        r"overloaded function \"m(ax|in)\"|call to 'm(ax|in)'",
        "",
        "In C, min and max take two values of one type. An array needs its index, and for more values, nest the calls.",
    ),
    (
        r"too (few|many) arguments|no matching function",
        "",
        "Compare this call with the function's declaration: it needs one argument for each parameter, in order.",
    ),
    (
        r"type \"(const )?\w+ \*\" cannot be|to an entity of type \"\w+ \*\"|pointer to integer|integer to pointer|"
        r"with an [lr]value of type '(const )?\w+ \*|operand types are incompatible|between pointer and integer",
        "",
        "One side is a whole array, and the other one number. An element of an array takes an index: `x[k]`.",
    ),
    (
        r"must have class type|not a structure",
        r"\.(?:shape|size|length)\b",
        "An array in a kernel is only an address, and does not know its size. Use the parameters that give it.",
    ),
    (r"apparent call|called object type", "", "An array takes its index in [ ], and a product needs its *."),
    (r"must have integral|subscript is not an integer", r"\[", "An index must be an int, and not a float."),
)


@dataclass(frozen=True)
class FirstError:
    """The compiler's first error, with the source and options that it came from."""

    text: str
    line: int | None
    source: str
    options: Sequence[str]

    @cached_property
    def code(self) -> str:
        """The source, with its comments and strings blanked."""
        return code_only(self.source)

    @property
    def written(self) -> str:
        """The source line that the error is on, without comments or strings, or "" if the line is unknown."""
        return "".join(self.code.split("\n")[self.line - 1 : self.line]) if self.line else ""


def hint_for(error: FirstError) -> tuple[str, int | None]:
    """Return a hint for a compile error, or "", and the line that the hint is about."""
    if found := _unpaired_brace(error):
        return found
    hints = (
        find(error) for find in (_non_ascii_sign, _by_line, _undeclared, _floor_division, _not_assignable, _by_error)
    )
    return next(filter(None, hints), ""), error.line


def _by_line(error: FirstError) -> str:
    """Return a hint for a compile error whose source line matches a known beginner's mistake, or ""."""
    return next((hint for pattern, hint in _BY_LINE.items() if re.search(pattern, error.written)), "")


def _by_error(error: FirstError) -> str:
    """Return the hint that fits both the compiler's words and the line, or ""."""
    fitting = (hint for said, line, hint in _BY_ERROR if re.search(said, error.text) and re.search(line, error.written))
    return next(fitting, "")


def _non_ascii_sign(error: FirstError) -> str:
    """Return a hint if the line has a sign from pasted text, such as a curly quote."""
    sign = next((each for each in error.written if not each.isascii() and not each.isalpha()), None)
    if sign is None:
        return ""
    fix = f"Type {_PLAIN[sign].strip() or 'a space'} in its place." if sign in _PLAIN else "Type it again."
    name = unicodedata.name(sign, "unnamed").lower()
    return f"The {sign} in this line ({name}) is not a sign that C knows. It comes with pasted text. {fix}"


def _floor_division(error: FirstError) -> str:
    """Return a hint if the line has Python's `//`, as in `int half = n // 2;`."""
    whole = error.source.split("\n")[error.line - 1] if error.line and error.written else ""
    if re.search(r"[\w)\]]\s*$", error.written) and re.search(r"//\s*[\w(][^/]*;", whole):
        return "In C, // starts a comment, so the rest of this line is not read. To divide two ints, write /."
    return ""


def _not_assignable(error: FirstError) -> str:
    """Return a hint if what stands left of an `=` cannot be assigned to."""
    target = re.search(r"(\w+)\s*((?:\[[^=]*\])?)\s*[-+*/]?=(?!=)", error.written)
    if not target or not re.search(_NOT_ASSIGNABLE, error.text) or _by_error(error):
        return ""
    name = target[1]
    declarations = list(re.finditer(rf"(const\s+)?{_TYPE}[\s*]+{name}\b((?:\s*\[[^\]]*\])*)", error.code))
    if declarations and declarations[-1][1]:
        return f"`{name}` is declared const, so the kernel may only read it. Where should the result go?"
    if declarations and declarations[-1][2].count("[") > target[2].count("]["):
        return "What is left of the = is a whole array, such as one row of a 2D array. It needs one more index."
    return "What is left of the = must be a variable, or an element of an array."


def _undeclared(error: FirstError) -> str:
    """Return a hint for a name that is not declared: misspelt, out of scope, or from Python."""
    if not (found := _UNDEFINED.search(error.text)):
        return ""
    name = found[1] or found[2]
    a_variable = name in ("half", "half2") and not re.search(_HALF_AS_A_TYPE, error.written)
    if not a_variable and (hint := next((hint for said, hint in _BY_NAME.items() if re.fullmatch(said, name)), "")):
        return hint
    declared = _declarations(error.code)
    assigned = re.search(rf"(?:^|[;{{(])\s*{name}\s*=(?!=)", error.written)
    lines = [line for each, line in declared if each == name]
    function = _function_around(error)
    if earlier := [line for line in lines if function.start <= line <= (error.line or 0)]:
        return (
            f"The `{name}` of {line_name(error.source, earlier[-1])} lasts only to the end of the if or loop that "
            "it is declared in. To use one here, declare it at this level, before that."
        )
    if later := [line for line in lines if line in function]:
        return f"`{name}` is not declared until {line_name(error.source, later[0])}. Declare it before its use."
    if lines and not assigned:
        return (
            f"The `{name}` of {line_name(error.source, lines[0])} belongs to another function, and this one cannot "
            f"see it. Declare a `{name}` of your own, with its type."
        )
    constants = re.findall(r"(?:-D|--define-macro[= ])\s*(\w+)", " ".join(error.options))
    known = {each.lower(): each for each in [*_BUILT_IN.split(), *constants, *(each for each, _ in declared)]}
    known = {lower: each for lower, each in known.items() if each != name}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.9 if assigned else 0.75)
    meant = f" Did you mean `{known[close[0]]}`?" if close else ""
    if assigned:
        return f"In C a new variable is declared with its type, as in `int {name} = ...;`.{meant}"
    if name.isupper() and len(name) > 1 and not close:
        return 'If it is a compile-time constant, pass it in RawKernel\'s options, as in options=("-DNAME=3",).'
    return f"Nothing called `{name}` is declared: not as a parameter, and not as a variable with its type.{meant}"


def _function_around(error: FirstError) -> range:
    """Return the lines from the end of the function before the error to the end of the one that it is in."""
    ends, depth = [0], 0
    for number, text in enumerate(error.code.split("\n"), 1):
        depth += text.count("{") - text.count("}")
        if "}" in text and depth <= 0:
            ends.append(number)
    before = max(end for end in ends if end < (error.line or 1))
    return range(before + 1, min((end for end in ends if end > before), default=number) + 1)


def _declarations(code: str) -> list[tuple[str, int]]:
    """Return the names that the code declares, with their lines: `int a = 1, b;` has two."""
    found = [(match[1], match.start(1)) for match in re.finditer(rf"(?:\b{_TYPE}[\s*&]+|#define\s+)(?=(\w+))", code)]
    flat = re.sub(r"(?<=[\w=,\s])(?<!for)(?<!for )\([^();{}]*\)", lambda match: " " * len(match[0]), code)
    for statement in re.finditer(rf"\b{_TYPE}\s+\w+[^;{{}}()]*;", flat):
        found += [(more[1], statement.start()) for more in re.finditer(r",\s*(\w+)\s*(?=[=,;])", statement[0])]
    return sorted(((name, code.count("\n", 0, at) + 1) for name, at in found), key=lambda each: each[1])


def _unpaired_brace(error: FirstError) -> tuple[str, int] | None:
    """Return a hint and a line for a missing or extra brace, which is found from the indentation."""
    code = error.code
    surplus = code.count("{") - code.count("}")
    opened: list[tuple[int, int]] = []  # the line and the indentation of each { that is still open
    culprit = emptied = None
    for number, text in enumerate(code.split("\n"), 1):
        indent = len(text.expandtabs(4)) - len(text.expandtabs(4).lstrip())
        for brace in re.finditer(r"[{}]", text):
            if brace[0] == "{":
                opened.append((number, indent))
            elif not opened:
                culprit, emptied = culprit or number, emptied or number
            else:
                line, depth = opened.pop()
                if not culprit and not text[: brace.start()].strip() and (depth - indent) * surplus > 0:
                    if surplus < 0:
                        culprit = number
                    elif opened:
                        culprit = line
                if culprit and not opened:
                    emptied = emptied or number
    if surplus > 0 and (re.search("[\"']}[\"']", error.text) or re.match(r"\s*else\b", error.written)):
        which = "The { on this line" if culprit else "The { on this line, or one after it,"
        return f"{which} is never closed. Every {{ needs its }}.", culprit or opened[-1][0]
    if surplus < 0 and culprit and emptied and (error.line or emptied) >= emptied:
        return "There is one } too many: this one, or one before it. It ends the function too early.", culprit
    return None
