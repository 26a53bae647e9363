"""What Python's exceptions mean, where beginners meet them in these answers."""

import difflib
import re
from collections.abc import Iterable

from wavecheck.engine.running.faults import Fault

LAUNCH = "A launch is `kernel(grid, block, (first, second, ...))`: three tuples, the last with all the arguments."

# The name, a pattern for "Type: message", and the hint. The first that matches is taken.
MEANINGS = (
    (
        "launch-miswritten",
        r"TypeError: .*(__call__\(\) (takes|missing|got)|'(StandIn|RawKernel)' object is not subscriptable)",
        LAUNCH,
    ),
    (
        "used-before-set",
        r"UnboundLocalError",
        "That line uses a variable before your function has given it a value. Set it earlier, on every path.",
    ),
    (
        "call-missing",
        r"\w+Error: .*'(method|function|builtin_function_or_method)'",
        "That line uses a function or a method itself, and not its result. A call needs round brackets, as in "
        "`.get()`.",
    ),
    (
        "result-is-none",
        r"\w+Error: .*'?NoneType",
        "Something on that line is None. A launch returns None, and so do `append`, `sort` and `reverse`: they "
        "change their object in place, so do not assign their result.",
    ),
    (
        "string-used-as-list",
        r"\w+Error: 'str' object (has no attribute '(append|insert|reverse|extend)'|does not support item)",
        "A string cannot be changed in place. Make a new one with `+`, and assign it to the same name.",
    ),
    (
        "number-joined-to-string",
        r"\w+Error: (can only concatenate str|ufunc 'add' did not contain a loop|.*for \+=?: '[\w.]+' and 'str')",
        "That line adds a string to something that is not one.",
    ),
    (
        "number-used-as-list",
        r"TypeError: ('(numpy\.)?int\d*' object is not|cannot unpack non-iterable|can only concatenate list|"
        r"object of type '(numpy\.)?int)|IndexError: invalid index to scalar",
        "That line treats one number as if it were several. `enumerate` gives a loop pairs of index and value, "
        "`range` gives it indices, and `append` adds one number to a list.",
    ),
    (
        "float-for-int",
        r"TypeError: '(numpy\.)?float\d*' object cannot be interpreted",
        "That line needs a whole number, and got a `float`. In Python `/` always gives a float, and `//` an int.",
    ),
    (
        "index-not-an-int",
        r"IndexError: (only integers|arrays used as indices)|TypeError: (\w+|slice) indices must be|"
        r"TypeError: only integer scalar",
        "An index on that line is not a whole number. Is it a float, a pair, or a whole list or array?",
    ),
    (
        "array-for-number",
        r"ValueError: (The truth value|setting an array element)|TypeError: only (length-1|0-dim)",
        "That line has a whole array where one number belongs. A 2D array needs two indices, as in `x[i, j]`, and a "
        "1D array needs one.",
    ),
    (
        "shapes-differ",
        r"ValueError: (could not broadcast|shape mismatch|operands could not)",
        "The two sides of that line have different lengths. Slice the longer one to the length of the other, and "
        "check which index is the row.",
    ),
    (
        "index-out-of-range",
        r"IndexError: .*out of (range|bounds)",
        "An index on that line is past the end. Work out its largest value for this input by hand. (Assigning to "
        "`x[k]` does not make a list longer; `append` does.)",
    ),
    (
        "device-array-on-host",
        r"TypeError: (Implicit conversion|Unsupported type)",
        "That line mixes a device array with NumPy. `.get()` brings an array to the host, and `cp.asarray` sends one "
        "to the device.",
    ),
    (
        "host-array-fetched",
        r"AttributeError: 'numpy.ndarray' object has no attribute 'get'",
        "That array is already on the host, so there is nothing to fetch. Was a device array's name given to it?",
    ),
)


def fault_of(error: BaseException, known_names: Iterable[str]) -> Fault:
    """Return the fault for an exception in a student's function, with a hint if it is a common one.

    Python says what went wrong only in its message, so that is matched. One that is not recognised just has no hint.
    """
    said = f"{type(error).__name__}: {error}"
    message = f"Your function raised {said}"
    if type(error) is NameError and error.name:
        close = difflib.get_close_matches(error.name, list(known_names), n=1, cutoff=0.7)
        hint = f"Nothing is called `{error.name}` in your function, or in a cell that has been run."
        return Fault("undefined-name", message, hint=hint + (f" Did you mean `{close[0]}`?" if close else ""))
    name, hint = next(((name, hint) for name, pattern, hint in MEANINGS if re.match(pattern, said)), (None, ""))
    return Fault(name, message, hint=hint)
