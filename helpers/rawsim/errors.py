"""The exceptions that the simulator raises."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

Kind = Literal["bounds", "race", "uninitialized", "barrier", "timeout", "argument", "launch", "compile", "confined"]
Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class ThreadLocation:
    """One thread at one line. `thread` and `block` are threadIdx and blockIdx, as (x, y, z)."""

    line: int | None
    thread: Dim3
    block: Dim3
    write: bool = False


class KernelError(Exception):
    """A fault in a kernel or in its launch.

    `line` counts from 1 in the kernel's source string. A fault in memory names its `array` and the flat `element`.
    `locations` holds the thread at fault, then the other thread of a race or of a divergent barrier.
    """

    __module__ = "rawsim"
    can_be_debugged = False  # True once its launch has been kept as the last failure
    debugger_hint = ""  # what a notebook then shows below the message. The library that has a debugger sets it
    out_of_budget = False  # True for a timeout that too many loop rounds caused, and not too deep a recursion

    def __init__(
        self,
        kind: Kind,
        message: str,
        line: int | None = None,
        array: str | None = None,
        element: int | None = None,
        locations: tuple[ThreadLocation, ...] = (),
    ) -> None:
        super().__init__(kind, message, line)
        self.kind = kind
        self.line = line
        self.array = array
        self.element = element
        self.locations = locations

    def __str__(self) -> str:
        return str(self.args[1])

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython shows in place of a traceback through the simulator."""
        hint = ["", self.debugger_hint] if self.can_be_debugged and self.debugger_hint else []
        return [*str(self).splitlines(), *hint]


class Unsupported(Exception):
    """CUDA that the simulator does not run. It becomes a `compile` error once the source is at hand to quote."""

    def __init__(self, feature: str, line: int | None = None) -> None:
        super().__init__(feature)
        self.feature = feature
        self.line = line


def missing_name_error(owner: str, name: str) -> AttributeError:
    """Return the error for a name outside the part of CuPy that the simulator has."""
    return AttributeError(
        f"{owner}.{name} is not in the simulator, which has only the part of CuPy that goes with RawKernel. "
        "If CuPy has it, it needs a GPU. Otherwise check the spelling, or do this step in NumPy: "
        ".get() brings an array to the host, and cp.asarray() sends it back."
    )


class Partial:
    """A base for classes that have only some members of CuPy's class. Asking for another explains that."""

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Raise an AttributeError that explains that the simulator lacks this member of CuPy's class."""
            raise missing_name_error(type(self).__name__, name)
