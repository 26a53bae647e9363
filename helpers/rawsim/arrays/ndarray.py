"""The device array: a NumPy array that behaves as CuPy's does, and so keeps the host at arm's length."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from rawsim.arrays import unwritten
from rawsim.cuda import Device
from rawsim.device import ordering, stream_races, streams
from rawsim.device.footprints import READ, WRITE, ArrayUse
from rawsim.device.memory import Allocation, MemoryPointer, address_of, require_room
from rawsim.errors import missing_name_error
from rawsim.settings import add_to_tallies, current

# What np.sum(a), np.add(a, b) and their kin turn into for a device array. routines.py fills it.
ROUTINES: dict[str, Callable[..., Any]] = {}


class ndarray:
    """An array in the simulated device's memory, with the interface of CuPy's ndarray."""

    __module__ = "rawsim"
    __slots__ = ("__weakref__", "_allocation", "_host", "_passed", "_start", "dtype")
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike = float,
        memptr: MemoryPointer | None = None,
        strides: tuple[int, ...] | None = None,
        order: Any = "C",
    ) -> None:
        """Allocate an unwritten device array or, with `memptr`, view existing device memory as one."""
        shape, dtype = validate_layout(shape, dtype)
        if memptr is None:
            host = np.empty(shape, dtype, order)
            self._hold(host, Allocation(host), 0)
            self._allocation.mark_unwritten()
            return
        allocation, start = memptr._allocation, memptr._start
        if strides is None and start + (size := math.prod(shape) * dtype.itemsize) > allocation.size:
            raise ValueError(
                f"This shape and dtype need {size:,} bytes, and the pointer has {allocation.size - start:,}."
            )
        self._hold(np.ndarray(shape, dtype, allocation.bytes.data, start, strides, order), allocation, start)

    def _hold(self, host: np.ndarray, allocation: Allocation, start: int) -> ndarray:
        """Point this device array at the NumPy array `host`, `start` bytes into `allocation`. Return self."""
        self._host, self._allocation, self._start, self.dtype = host, allocation, start, host.dtype
        # All that a launch needs, in one look-up. A strided array has no type that a kernel could take.
        letter = host.dtype.char if host.flags.c_contiguous else ""
        self._passed = letter, allocation.view(start, host.nbytes), allocation
        return self

    def _derive(self, compute: Callable[[], Any], key: Any = ..., indices: Sequence[ndarray] = ()) -> ndarray:
        """Run a NumPy operation such as a slice, and return a device view of this array, or a copy if NumPy copied."""
        host = compute()
        if not np.may_share_memory(host, self._allocation.bytes):
            return compute_array(compute, host, "a copy", (self, *indices), key)
        return ndarray.__new__(ndarray)._hold(host, self._allocation, address_of(host) - self._allocation.record.data)

    def _write(
        self,
        name: str,
        change: Callable[[], object],
        inputs: Sequence[ndarray] = (),
        key: Any = ...,
        stream: Any = None,
    ) -> None:
        """Run `change`, which sets `self[key]` from `inputs`, on a stream.

        This also tracks unwritten elements, and checks for races between streams, where the operation is called `name`.
        """

        def trial() -> np.ndarray:
            """Run the change, return a copy of what it wrote, and undo it."""
            before = self._host[key].copy()
            try:
                change()
                return self._host[key].copy()
            finally:
                self._host[key] = before

        def work() -> None:
            """Run the change, update which elements are unwritten, and report any race with another stream."""
            others = unwritten.results_with_fillers(_holes(inputs), trial)
            with np.errstate(all="ignore"):
                change()
            self._mark(others, key)
            uses = [*(each._use(name, READ) for each in inputs), self._use(name, WRITE, key)]
            current().deliver(stream_races.record_array_operation(uses))

        streams.submit(work, stream)

    def _mark(self, others: list[np.ndarray], key: Any = ...) -> None:
        """Mark `self[key]` as written, except for the elements that were computed from unwritten memory.

        Those are the ones that differ in any of `others`, the results with other bytes in the unwritten inputs.
        """
        allocation = self._allocation
        marks = unwritten.marks_for(self._host[key], others) if others else 0
        if not others and key is ... and self.nbytes == allocation.size:
            allocation.mark_written()
        elif self.size and (others or allocation.unwritten is not None):
            np.ndarray(self.shape, self.dtype, allocation.marks().data, self._start, self.strides)[key] = marks

    def _use(self, name: str, access: int, key: Any = ...) -> tuple[Allocation, ArrayUse]:
        """Describe a read or write of `self[key]`, for the search for races between streams."""
        view = self._host
        if key is not ... and not any(isinstance(part, np.ndarray | list) for part in key):
            view, key = view[key], ...
        return self._allocation, ArrayUse(name, access, self._allocation.record.data, view, key)

    shape = property(lambda self: self._host.shape)
    size = property(lambda self: self._host.size)
    ndim = property(lambda self: self._host.ndim)
    nbytes = property(lambda self: self._host.nbytes)
    itemsize = property(lambda self: self._host.itemsize)
    strides = property(lambda self: self._host.strides)
    flags = property(lambda self: self._host.flags)
    data = property(lambda self: MemoryPointer(self._allocation, self._start))
    device = property(lambda self: Device())
    T = property(lambda self: self._derive(self._host.transpose))
    real = property(lambda self: self._derive(lambda: self._host.real))
    imag = property(lambda self: self._derive(lambda: self._host.imag))

    def get(self, stream: Any = None, order: Any = "C", out: Any = None, blocking: bool = True) -> np.ndarray:
        """Copy the array to the host, and return it as a NumPy array."""
        streams.wait("Bringing an array to the host", stream)
        if stream or stream_races.are_possible():
            with stream or streams.get_current_stream():
                current().deliver(
                    stream_races.record_array_operation([self._use("a copy to the host", READ)], remember=False)
                )
        add_to_tallies(copies_to_host=1, bytes_to_host=self._host.nbytes)
        if out is None:
            return self._host.copy(order)
        self._require_like(out, "get(out=...)")
        np.copyto(out, self._host)
        return out

    def set(self, arr: np.ndarray, stream: Any = None) -> None:
        """Copy a NumPy array of the same shape and dtype into this array."""
        self._require_like(arr, "set()")
        if not self.flags.forc:
            raise RuntimeError("set() needs a contiguous array. For a strided view, write view[...] = cp.asarray(x).")
        streams.refuse_capture("Copying from the host", stream)
        add_to_tallies(copies_to_device=1, bytes_to_device=arr.nbytes)
        self._write("a copy from the host", lambda: np.copyto(self._host, arr), stream=stream)

    def _require_like(self, host: object, what: str) -> None:
        """Raise unless `host` is a NumPy array of this array's shape and dtype."""
        if not isinstance(host, np.ndarray):
            raise TypeError(f"{what} takes a NumPy array, not {_kind(host)}.")
        if host.dtype != self.dtype:
            raise TypeError(f"{what} needs a NumPy array of {self.dtype}, not {host.dtype}. Convert it with .astype().")
        if host.shape != self.shape:
            raise ValueError(f"{what} needs a NumPy array of shape {self.shape}, not {host.shape}.")

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self[...] = value

    def astype(self, dtype: DTypeLike, order: Any = "K", copy: bool = True) -> ndarray:
        """Return a copy with another dtype."""
        _, dtype = validate_layout(self.shape, dtype)
        if not copy and dtype == self.dtype and order == "K":
            return self
        return compute_array(lambda: self._host.astype(dtype, order), None, "a copy", (self,))

    def copy(self, order: Any = "C") -> ndarray:
        """Return a copy on the device."""
        return self.astype(self.dtype, order)

    def sort(self, axis: int = -1) -> None:
        """Sort the array in place."""
        self._write("sort()", lambda: self._host.sort(axis), (self,))

    def item(self) -> Any:
        """Bring the only element to the host, as a Python number."""
        return self.get().item()

    def tolist(self) -> Any:
        """Bring the array to the host, as nested lists."""
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        """Bring the array to the host, as bytes."""
        return self.get().tobytes(order)

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator[ndarray]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> ndarray:
        """Return a view of the device array, or a copy for an index by arrays."""
        key, indices = _index(key), list(device_arrays(key))
        if any(isinstance(part, np.ndarray) and part.dtype == bool for part in key):
            streams.wait("Indexing with a mask")  # the size of the result depends on the mask's values
        return self._derive(lambda: self._host[key], key, indices)

    def __setitem__(self, key: Any, value: Any) -> None:
        """Set elements from a number or a device array. As in CuPy, only an index by arrays takes the host's too."""
        inputs = [*device_arrays(value), *device_arrays(key)]
        key = ... if key is ... else _index(key)
        if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
            if key is ... or not any(isinstance(part, list | np.ndarray) and np.ndim(part) for part in key):
                raise ValueError(
                    f"Part of a device array cannot be set from {_kind(value)}. Wrap it in cp.asarray() first."
                )
            value = np.array(value, self.dtype)
            streams.refuse_capture("Copying from the host")
            add_to_tallies(copies_to_device=1, bytes_to_device=value.nbytes)
        source = value._host if isinstance(value, ndarray) else value
        self._write("an assignment", lambda: self._host.__setitem__(key, source), inputs, key)

    def _scalar(self, convert: Callable[[Any], Any]) -> Any:
        """Bring the only element to the host, and convert it."""
        if not self.ndim:
            return convert(self.get())
        with warnings.catch_warnings(action="ignore"):  # whether this is allowed is NumPy's decision, as in CuPy
            return convert(self.get())

    def __int__(self) -> int:
        return self._scalar(int)

    def __float__(self) -> float:
        return self._scalar(float)

    def __complex__(self) -> complex:
        return self._scalar(complex)

    def __bool__(self) -> bool:
        return self._scalar(bool)

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __format__(self, spec: str) -> str:
        return format(self.get(), spec)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the array as a host copy, which becomes a device array again when it is loaded."""
        return adopt, (self.get(),)

    def __copy__(self) -> ndarray:
        return self.copy()

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Raise TypeError, as CuPy does: NumPy cannot read a device array without `.get()`."""
        raise TypeError(
            "This array is on the device, and NumPy cannot read it there. Bring it to the host with .get()."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Run a NumPy ufunc such as `np.add` as the simulator's routine of that name. Raise if there is none."""
        if method != "__call__" or ufunc.__name__ not in ROUTINES:
            name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
            raise TypeError(str(missing_name_error("cp", name)))
        if "out" in options:
            options["out"] = options["out"][0]
        return ROUTINES[ufunc.__name__](*inputs, **options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        """Run a NumPy function such as `np.sum` as the simulator's routine of that name. Raise if there is none."""
        if function.__module__ != "numpy" or function.__name__ not in ROUTINES:
            raise TypeError(str(missing_name_error("cp", function.__name__)))
        return ROUTINES[function.__name__](*inputs, **options)

    if TYPE_CHECKING:  # routines.py adds the operators and the other methods

        def __getattr__(self, name: str) -> Any: ...
    else:

        def __getattr__(self, name):
            raise missing_name_error("ndarray", name)


def _kind(value: object) -> str:
    """Return words for the type of a value, such as "a NumPy array"."""
    names = {ndarray: "a device array", np.ndarray: "a NumPy array"}
    return names.get(type(value), f"a {type(value).__name__}")


def device_arrays(value: Any) -> Iterator[ndarray]:
    """Yield the device arrays in a value, or in its lists and tuples. A list that starts with a number has none."""
    if isinstance(value, ndarray):
        yield value
    elif isinstance(value, tuple) or (isinstance(value, list) and value and not np.isscalar(value[0])):
        for part in value:
            yield from device_arrays(part)


def _holes(inputs: Sequence[ndarray]) -> unwritten.Holes:
    """Return the bytes of each device array that has unwritten ones, with a mask of which are."""
    marked = [(each._allocation, each._host) for each in inputs if each._allocation.unwritten is not None]
    return unwritten.holes_in(marked) if marked else []


def _index(key: Any) -> tuple[Any, ...]:
    """Return an index as NumPy takes it, with an Ellipsis so that even a single element is an array."""
    parts = list(map(_index_part, key if type(key) is tuple else (key,)))
    return tuple(parts) if any(part is ... for part in parts) else (*parts, ...)


def _index_part(part: Any) -> Any:
    """Return the index for one axis. A slice's bounds may be on the device, as in `kept[:count[0]]`."""
    if type(part) is slice:
        return slice(*(int(x) if isinstance(x, ndarray) else x for x in (part.start, part.stop, part.step)))
    return part._host if isinstance(part, ndarray) else part


def validate_layout(shape: Any, dtype: DTypeLike | None) -> tuple[tuple[int, ...], np.dtype]:
    """Return a shape and a dtype in their usual form. Raise if the device cannot hold such an array."""
    dtype = np.dtype(dtype)
    if dtype.char not in "?bBhHiIlLqQefdFD":
        raise ValueError(f"A device array holds numbers, and cannot have dtype {dtype}. Turn text into codes first.")
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    except TypeError:
        raise TypeError(f"A shape is a whole number or a tuple of them, such as (3, 4), not {shape!r}.") from None
    require_room(math.prod(sizes) * dtype.itemsize)
    return sizes, dtype if dtype.isnative else dtype.newbyteorder()


def adopt(host: np.ndarray) -> ndarray:
    """Make a device array out of a NumPy array that nothing else refers to."""
    if not (host.flags.forc and host.flags.writeable):
        host = host.copy()
    return ndarray.__new__(ndarray)._hold(host, Allocation(host), 0)


def compute_array(
    compute: Callable[[], Any],
    first: Any = None,
    name: str = "making an array",
    inputs: Sequence[ndarray] = (),
    key: Any = ...,
) -> ndarray:
    """Return a new device array of what `compute` gives. A graph that captures this fills the same array again.

    `first` is what `compute` gives, if that is known. It reads `inputs`, and of the first of them only `[key]`.
    """
    with np.errstate(all="ignore"):
        result = adopt(np.asarray(compute() if first is None else first))

    def finish() -> None:
        """Mark the result's elements that came from unwritten inputs, and check for races between streams."""
        if holes := _holes(inputs):
            result._mark(unwritten.results_with_fillers(holes, compute))
        elif result._allocation.unwritten is not None:  # from an earlier replay
            result._allocation.mark_written()
        record_new_array(name, result, inputs, key)

    if streams.recording():
        streams.submit(np.errstate(all="ignore")(lambda: np.copyto(result._host, compute())))
        streams.submit(finish)
    else:
        finish()
    return result


def record_new_array(name: str, result: ndarray, inputs: Sequence[ndarray] = (), key: Any = ...) -> None:
    """Report any race between another stream and the operation `name`, which read `inputs` and wrote `result`."""
    if stream_races.are_possible():
        uses = [each._use(name, READ, ... if index else key) for index, each in enumerate(inputs)]
        remember = streams.current_queue() is not ordering.DEFAULT
        current().deliver(stream_races.record_array_operation([*uses, result._use(name, WRITE)], remember))
