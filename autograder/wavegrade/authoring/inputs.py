"""How a teacher writes down an input, and the plain data that it becomes."""

import inspect
import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from wavecheck.engine.arrays import unwritten
from wavecheck.engine.running.inputs import Blank, GivenKernel, Input, OnDevice
from wavecheck.engine.running.values import is_named_kernel
from wavefront.device.copying import is_on_device
from wavegrade.errors import Refusal

Shape = int | tuple[int, ...]


def blank(shape: Shape, dtype: DTypeLike) -> Blank:
    """Return a device array that nothing has written yet, for a `Launch` or a `Call`."""
    return Blank(_as_tuple(shape, "The shape of blank()"), np.dtype(dtype).str)


class Launch:
    """One launch of a kernel, with its arguments by name and in order. Each array goes to the device."""

    def __init__(
        self,
        grid: Shape,
        block: Shape,
        /,
        *unnamed: Any,
        shared_mem: int = 0,
        defines: Mapping[str, object] | None = None,
        **arguments: Any,
    ) -> None:
        """Store a launch's shape, macros and named arguments as plain data. Refuse an argument with no name."""
        if not isinstance(macros := defines or {}, Mapping) or not all(str(name).isidentifier() for name in macros):
            raise Refusal('Give the macros of a Launch by name, as in defines={"TILE": 8}.')
        if unnamed:
            raise Refusal(
                "Name each argument of a Launch, as in Launch(grid, block, x=x, out=blank(n, np.int32), n=n)."
            )
        plain = {
            name: _as_stored(OnDevice(each) if type(each) is np.ndarray else each) for name, each in arguments.items()
        }
        options = tuple(f"-D{name}={value}" for name, value in macros.items())
        self._input = Input(plain, _as_tuple(grid, "The grid"), _as_tuple(block, "The block"), int(shared_mem), options)

    def input_of(self, kernel: Any) -> Input:
        """Return this launch as plain data. Raise if its arguments are not in the order of `kernel`'s parameters."""
        if not is_named_kernel(kernel):
            raise Refusal("The solution is a Python function, so its input is a Call(...), and not a Launch.")
        code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", kernel.code)
        declared = re.search(rf"\b{re.escape(kernel.name)}\s*\(([^()]*)\)", code)
        names = re.findall(r"(\w+)\s*(?:\[\w*\]\s*)*(?:,|$)", declared[1]) if declared else []
        given = list(self._input.arguments)
        if any(name in names and names.index(name) != place for place, name in enumerate(given)):
            raise Refusal(
                f"The Launch passes ({', '.join(given)}), but the kernel takes ({', '.join(names)}), in that order."
            )
        return self._input


class Call:
    """One call of a Python function. A NumPy array stays on the host, and a `cp` array on the device."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        """Keep the arguments that the function is to be called with."""
        self._arguments, self._named = arguments, named

    def input_of(self, function: Any) -> Input:
        """Return this call as plain data. Raise if `function` cannot take its arguments."""
        if is_named_kernel(function):
            raise Refusal("The solution is a kernel, so its input is a Launch(grid, block, ...), and not a Call.")
        signature = inspect.signature(function)
        try:
            bound = signature.bind(*self._arguments, **self._named)
        except TypeError as error:
            raise Refusal(f"The Call does not suit the solution, which takes {signature}: {error}.") from None
        if bound.kwargs or len(bound.args) != len(bound.arguments):
            raise Refusal(f"A Call passes its arguments in order, so give each of {signature} up to the last you set.")
        return Input(dict(zip(bound.arguments, map(_as_stored, bound.args), strict=True)))


def _as_stored(value: Any) -> Any:
    """Return a copy of an argument in the form that a key stores."""
    if is_on_device(value):
        array = value.get()
        return Blank(array.shape, array.dtype.str) if array.size and unwritten(array).all() else OnDevice(array)
    if is_named_kernel(value):
        return GivenKernel(value.code, value.name, tuple(value.options), value.backend)
    if isinstance(value, OnDevice):
        return OnDevice(value.array.copy())
    return value.copy() if isinstance(value, np.ndarray) else value


def _as_tuple(shape: Any, what: str) -> tuple[int, ...]:
    """Return a shape as a tuple of whole numbers, or raise an error that calls it `what`."""
    try:
        if sizes := tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,))):
            return sizes
    except TypeError:
        pass
    raise Refusal(f"{what} is {shape!r}, and must be a whole number or a tuple of them. In Python, // divides to one.")
