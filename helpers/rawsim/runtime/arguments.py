"""Hand a launch's arguments to the kernel's parameters, and refuse whatever would be garbage on a GPU."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rawsim.arrays.ndarray import ndarray
from rawsim.device import memory
from rawsim.device.memory import NULL, VIEW, Allocation, MemoryPointer
from rawsim.errors import KernelError
from rawsim.ptx.dwarf import Named, dtype_of
from rawsim.ptx.syntax import HALF_BITS
from rawsim.wording import plural

_WORD = (1 << 64) - 1
_NUMBERS = frozenset(map(np.dtype, "?bBhHiIlLqQefdFD"))
_AS_PASSED = {bool: np.bool_, float: np.float64, complex: np.complex128}
_INTEGERS = [dtype for dtype in _NUMBERS if dtype.kind in "iu"]

# For arguments of the usual types: what packs all their Views at once, and each array's index and dtype letters.
_Form = tuple[Callable[..., bytes], list[tuple[int, set[str]]]]


class _Refused(Exception):
    """What is wrong with one argument, and the fix."""


def _suits(dtype: np.dtype, wanted: np.dtype) -> bool:
    """Return True if an array of `dtype` may be passed where elements of `wanted` are expected."""
    if wanted.kind == "f":
        return dtype == wanted or (dtype.kind == "c" and dtype.itemsize == 2 * wanted.itemsize)
    return dtype.itemsize == wanted.itemsize and (dtype.kind in "biu" or dtype == np.float16)


class _Parameter:
    """It takes arrays of `dtypes`, or ints from `low` to `high`.

    `formats` has the types of argument that need no converting, each with the struct format of its layout.View.
    """

    def __init__(self, named: Named) -> None:
        """Work out which array dtypes or which range of ints a kernel's parameter accepts, from its C type."""
        self.name, self.type, self.dtype = named.name, named.type, dtype_of(named.type)
        self.dtypes: frozenset[np.dtype] = frozenset()
        self.low, self.high = 1, 0
        if self.type.kind == "pointer":
            target = self.type.parts[0]
            self.wanted = [dtype_of(leaf) for leaf in target.leaves()] or [None]
            if target.kind == "struct":
                self.wanted.append(np.dtype(np.uint8))
            self.dtypes = frozenset(d for d in _NUMBERS if any(w is None or _suits(d, w) for w in self.wanted))
        elif self.type.kind in ("bool", "int", "uint"):
            bits = 1 if self.type.kind == "bool" else min(8 * self.type.size, 64)
            self.low = -1 << bits - 1 if self.type.kind == "int" else 0
            self.high = self.low + (1 << bits) - 1
        self.formats = self._formats()

    def _formats(self) -> dict[type, str]:
        """Return the `struct` format that packs this parameter, for each argument type that needs no converting."""
        dtype = self.dtype
        if self.type.kind == "pointer":
            return {ndarray: f"{VIEW.size}s"}
        if dtype is None or dtype == np.float16:
            return {}
        if dtype.kind in "iu":
            letter = {1: "b", 2: "h", 4: "i", 8: "q"}[dtype.itemsize]
            letter = letter.upper() if dtype.kind == "u" else letter
            types = [int, *(each.type for each in _INTEGERS if each.itemsize >= dtype.itemsize)]
        else:
            letter, types = dtype.char, [dtype.type, *(python for python, to in _AS_PASSED.items() if dtype == to)]
        return dict.fromkeys(types, f"8x{letter}{16 - dtype.itemsize}x")

    def convert(self, value: Any) -> tuple[bytes, Allocation | None]:
        """Check one kernel argument, and return its packed layout.View and any allocation behind it.

        Raise _Refused if it is wrong.
        """
        if type(value) is int and self.low <= value <= self.high:
            return VIEW.pack(0, value & _WORD, 0), None
        if self.type.kind == "pointer":
            return self._pointer(value)
        if self.type.kind == "unknown" and isinstance(value, ndarray) and self.type.size == 8:
            return VIEW.pack(0, value.data.ptr, 0), None
        if isinstance(value, ndarray):
            fix = "Pass int(x) or float(x) to bring the number to the host." if value.size == 1 else _ORDER
            raise _Refused(f"a device array.\nThe kernel would get the array's address. {fix}")
        scalar = self._scalar(value)
        if self.type.kind == "struct":
            allocation = Allocation(np.frombuffer(bytearray(scalar.tobytes()[: self.type.size]), np.uint8), "param")
            return allocation.view(0, allocation.size), allocation
        return VIEW.pack(0, int.from_bytes(scalar.tobytes()[:8], "little"), 0), None

    def _pointer(self, value: Any) -> tuple[bytes, Allocation]:
        """Return the packed View and the allocation for a pointer argument.

        Raise _Refused unless it is null or suitable device memory.
        """
        if isinstance(value, ndarray):
            if value.dtype not in self.dtypes:
                raise _Refused(
                    f"an array of {value.dtype}.\nA GPU would take the bytes as they are, and read garbage. "
                    f"Make the array with dtype=cp.{self._dtype_name(self.wanted[0])}, or convert it with .astype(). "
                    "To pass its bytes as that type on purpose, use .view()."
                )
            if not value.flags.c_contiguous:
                raise _Refused(
                    "a strided or transposed array.\nA kernel gets only the address of the first element, so it would "
                    "read the wrong ones. Pass cp.ascontiguousarray(x), which makes a copy in reading order."
                )
            return value._passed[1:]
        if isinstance(value, np.ndarray):
            raise _Refused("a NumPy array.\nThat is in the host's memory. Copy it to the device with cp.asarray(x).")
        if value is None or (type(value) is int and value == 0):
            return NULL.view(0, 0), NULL
        if isinstance(value, MemoryPointer | int | np.int64 | np.uint64):
            allocation = memory.owner(int(value))
            if allocation and 0 <= (start := int(value) - allocation.base) <= allocation.size:
                return allocation.view(start, allocation.size - start), allocation
        fix = "Make a device array with cp.asarray()." if isinstance(value, list | tuple | str | bytes) else _ORDER
        raise _Refused(f"{_described(value)}.\nA pointer needs a device array. {fix}")

    def _scalar(self, value: Any) -> np.ndarray:
        """Return a scalar or struct argument as the NumPy value that CuPy would pass.

        Raise _Refused if the kernel would read it as garbage.
        """
        if type(value) in _AS_PASSED or isinstance(value, np.generic | np.ndarray):
            scalar = np.asarray(value, _AS_PASSED.get(type(value)))
        elif isinstance(value, int) and -1 << 63 <= value <= _WORD:
            scalar = np.asarray(value, np.int64 if value < 0 else np.uint64)
        elif isinstance(value, int):
            raise _Refused(f"{value:,}, which does not fit in 64 bits.")
        else:
            raise _Refused(f"{_described(value)}.\nA kernel takes only numbers and device arrays.")
        if scalar.size != 1 or scalar.dtype.kind not in "biufcV":
            raise _Refused(f"{_described(value)}.\nThis parameter takes one value. {_ORDER}")
        if [leaf.name for leaf in self.type.leaves()] == [HALF_BITS] and scalar.dtype != np.float16:
            raise _Refused(
                f"{_described(value)}.\nCuPy converts nothing, so a GPU would read garbage. Pass cp.float16(x)."
            )
        if self.dtype is None:
            exact = self.type.kind == "struct" or scalar.dtype.kind == "f"
            if scalar.nbytes < self.type.size or (exact and scalar.nbytes != self.type.size):
                raise _Refused(
                    f"{_described(value)}, of {plural(scalar.nbytes, 'byte')}.\nThe parameter takes {self.type.size}. "
                    "Pass a struct as a NumPy array of one element, with a structured dtype of the same layout."
                )
            return scalar
        whole = self.dtype.kind != "f" and scalar.dtype.kind in "biu"
        if not (scalar.itemsize >= self.dtype.itemsize if whole else scalar.dtype == self.dtype):
            plain = {"i": "int(x)", "u": "int(x)"}.get(self.dtype.kind, f"cp.{self._dtype_name(self.dtype)}(x)")
            raise _Refused(f"{_described(value)}.\nCuPy converts nothing, so a GPU would read garbage. Pass {plain}.")
        same_width = scalar.itemsize == self.dtype.itemsize and not isinstance(value, int)
        if whole and not same_width and not self.low <= scalar.item() <= self.high:
            raise _Refused(f"{scalar.item():,}, which does not fit.\nThat type holds {self.low:,} to {self.high:,}.")
        return scalar

    @staticmethod
    def _dtype_name(dtype: np.dtype | None) -> str:
        """Return a dtype's name as it is written after `cp.`, such as "int32" or "bool_"."""
        return "bool_" if dtype == np.bool_ else str(dtype)


_ORDER = "Are the arguments in the same order as the kernel's parameters?"


def _described(value: Any) -> str:
    """Return words for an argument in an error message, such as "the Python float 0.5"."""
    if isinstance(value, np.ndarray):
        return f"a NumPy array of shape {value.shape}"
    if isinstance(value, np.generic):
        return f"the {value.dtype} {value}"
    if isinstance(value, int | float | complex):
        return f"the Python {type(value).__name__} {value}"
    return "None" if value is None else f"a {type(value).__name__}"


class Signature:
    """One kernel's parameters."""

    def __init__(self, kernel: str, parameters: Sequence[Named]) -> None:
        """Prepare to check and pack the arguments for these parameters of the kernel named `kernel`."""
        self._kernel = kernel
        self._parameters = [_Parameter(named) for named in parameters]
        self._forms: dict[tuple[type, ...], _Form | None] = {}

    def bind(self, arguments: Sequence[Any]) -> tuple[bytes, list[Allocation]]:
        """Check and pack a launch's arguments.

        Return their layout.Views as bytes, and the allocations that they use.
        """
        types = (*map(type, arguments),)
        if form := self._forms.get(types) or self._form(types):
            pack, arrays = form
            values, held = [*arguments], []
            for index, letters in arrays:
                letter, values[index], allocation = values[index]._passed
                if letter not in letters:
                    break
                held.append(allocation)
            else:
                try:
                    return pack(*values), held
                except struct.error:  # an int that does not fit
                    pass
        return self._bind_each(arguments)

    def _form(self, types: tuple[type, ...]) -> _Form | None:
        """Return the cached fast packer for arguments of these types, or None if each must be converted by itself."""
        if types not in self._forms:
            formats = [parameter.formats.get(each) for parameter, each in zip(self._parameters, types, strict=False)]
            self._forms[types] = None
            if len(types) == len(self._parameters) and all(formats):
                arrays = [
                    (n, {str(d.char) for d in p.dtypes})
                    for n, p in enumerate(self._parameters)
                    if p.type.kind == "pointer"
                ]
                self._forms[types] = struct.Struct("=" + "".join(filter(None, formats))).pack, arrays
        return self._forms[types]

    def _bind_each(self, arguments: Sequence[Any]) -> tuple[bytes, list[Allocation]]:
        """Check and pack the arguments one by one, as `bind` returns them.

        Raise KernelError for a wrong count or value.
        """
        if len(arguments) != len(self._parameters):
            raise KernelError(
                "argument",
                f"Wrong arguments: {self._kernel} takes {len(self._parameters)} "
                f"({', '.join(parameter.name for parameter in self._parameters) or 'none'}), "
                f"and the launch passed {len(arguments)}.\nCuPy does not count them: on a GPU a missing one is "
                "garbage.",
            )
        views, held = [], []
        for parameter, value in zip(self._parameters, arguments, strict=True):
            try:
                view, allocation = parameter.convert(value)
            except _Refused as refusal:
                declared = f"`{parameter.type.name} {parameter.name}`"
                message = f"Wrong argument: {self._kernel}'s parameter {declared} was given {refusal}"
                raise KernelError("argument", message) from None
            views.append(view)
            if allocation:
                held.append(allocation)
        return b"".join(views), held
