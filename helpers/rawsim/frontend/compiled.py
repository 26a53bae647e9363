"""What the two front ends have in common."""

from dataclasses import dataclass, field
from pathlib import Path

SOURCE_NAME = "kernel.cu"
HEADERS = Path(__file__).parent / "include"
# Options that include a header of ours. A compiler would look for a relative path in the working folder first.
NVCC_HEADER = f"--pre-include={HEADERS / 'rawsim' / 'nvcc.h'}"
MARKS_HEADER = f"--pre-include={HEADERS / 'rawsim' / 'marks.h'}"
WARP_REDUCE_HEADER = f"--pre-include={HEADERS / 'rawsim' / 'warp_reduce.h'}"


@dataclass(frozen=True)
class Compiled:
    """PTX with debug information, and the symbol that stands for each name expression. `log` has any warnings."""

    ptx: str
    symbols: dict[str, str]
    log: str = ""
    resources: dict[str, "Resources"] = field(default_factory=dict)  # by symbol, if the compiler can tell


@dataclass(frozen=True)
class Resources:
    """What each thread of a kernel takes on a real GPU."""

    registers: int
    spilled_bytes: int  # this and the next are summed over the instructions, however often each runs
    reloaded_bytes: int


class Refused(Exception):
    """Raised when the source does not compile. The argument is the compiler's log."""


class Crashed(Exception):
    """The compiler's process ended with no answer. The argument is its return code."""
