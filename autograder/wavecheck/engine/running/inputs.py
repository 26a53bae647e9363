"""One input of an exercise, as plain data: the launch of a kernel, or the call of a function."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import rawsim
from wavecheck.engine.running.wire import KernelText

MOST_IN_A_SENTENCE, MOST_LISTED = 12, 300  # elements of an array


@dataclass(frozen=True)
class Blank:
    """A device array that nothing has written, as `cp.empty` makes."""

    shape: tuple[int, ...]
    dtype: str

    def contents(self) -> np.ndarray:
        """Return what the array holds, on the host."""
        return np.full(self.shape, rawsim.poison(self.dtype), self.dtype)


@dataclass(frozen=True, eq=False)
class OnDevice:
    """An array that an answer gets on the device."""

    array: np.ndarray

    def contents(self) -> np.ndarray:
        """Return what the array holds, on the host."""
        return self.array


class GivenKernel(KernelText):
    """A kernel that a driver is passed."""


@dataclass(frozen=True, eq=False)
class Input:
    """A launch, or a call if it has no grid. `arguments` are in the order in which they are passed."""

    arguments: dict[str, Any]
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    shared_mem: int = 0
    defines: tuple[str, ...] = ()
    """Options such as "-DTILE=8", which replace the kernel's own for those macros."""

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """What each array holds at the start."""
        values = {name: self.arguments[name] for name in self.array_names}
        return {name: value if isinstance(value, np.ndarray) else value.contents() for name, value in values.items()}

    @property
    def array_names(self) -> list[str]:
        """The names of the arguments that are arrays."""
        return [name for name, value in self.arguments.items() if isinstance(value, np.ndarray | Blank | OnDevice)]

    @property
    def elements(self) -> int:
        """The number of array elements."""
        return sum(array.size for array in self.arrays.values())

    @property
    def size(self) -> int:
        """The number of array elements and threads, by which inputs are put in order."""
        return self.elements + math.prod(self.grid) * math.prod(self.block)

    def fresh(self) -> dict[str, Any]:
        """Return new copies of the arguments for one run, which may change them."""
        return {name: _fresh(value) for name, value in self.arguments.items()}

    def listing(self) -> str:
        """Print each array that is too long for a sentence, and short enough for a report."""
        lines = []
        for name, array in self.arrays.items():
            if MOST_IN_A_SENTENCE < array.size <= MOST_LISTED and not isinstance(self.arguments[name], Blank):
                is_column = array.ndim == 2 and array.shape[1] == 1
                start, shown = (f"{name}[:, 0] = ", array[:, 0]) if is_column else (f"{name} = ", array)
                lines.append(start + np.array2string(shown, 110, precision=4, separator=", ", prefix=start))
        return "\n".join(lines)

    def __str__(self) -> str:
        parts = [
            _describe_argument(name, value)
            for name, value in self.arguments.items()
            if not isinstance(value, GivenKernel)
        ]
        if self.grid:
            parts.append(f"launched with grid {self.grid} and block {self.block}")
        if self.defines:
            parts.append(f"compiled with {' '.join(self.defines)}")
        return ", ".join(parts) or "no arguments"


def _fresh(value: Any) -> Any:
    """Return a new copy of an argument, on the device if it belongs there."""
    match value:
        case Blank():
            return rawsim.empty(value.shape, value.dtype)
        case OnDevice():
            return rawsim.array(value.array)
        case GivenKernel():
            return rawsim.RawKernel(value.code, value.name, value.options, value.backend)
        case np.ndarray():
            return value.copy()
        case list() | tuple():
            return type(value)(map(_fresh, value))
        case dict():
            return {key: _fresh(each) for key, each in value.items()}
    return value


def _describe_argument(name: str, value: Any) -> str:
    """Describe one argument: its value if that is short, or else its shape."""
    array = value.array if isinstance(value, OnDevice) else value
    if isinstance(array, Blank) or (isinstance(array, np.ndarray) and array.size > MOST_IN_A_SENTENCE):
        return f"`{name}` of shape {array.shape}"
    text = (
        " ".join(np.array2string(array, precision=4, separator=", ").split()) if isinstance(array, np.ndarray) else ""
    )
    text = text or (repr(array) if isinstance(array, str) else str(array))
    return f"`{name}` = {text if len(text) <= 160 else text[:160] + '…'}"
