"""What a student's function may return: how to speak of it, read numbers from it, and send it to the judge."""

import contextlib
import inspect
from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

import rawsim
from wavecheck.engine.running.rpc_client import RemoteFunction
from wavecheck.engine.running.serialization import KINDS
from wavecheck.engine.running.wire import Described, record
from wavefront.device.copying import is_on_device

DEEPEST, MOST_ITEMS, MOST_ARRAY_BYTES = 4, 100_000, 16 << 20


def is_named_kernel(value: object) -> bool:
    """Return True for a kernel of CuPy's or the simulator's, or for the text of one."""
    return isinstance(getattr(value, "code", None), str) and isinstance(getattr(value, "name", None), str)


def describe_object(value: Any) -> str:
    """Say what kind of thing a value is, such as "a list of 3"."""
    if value is None:
        return "None"
    if isinstance(value, Described | RemoteFunction):
        return str(value.description)
    if is_named_kernel(value):
        return "a kernel"
    if hasattr(value, "shape") and value.shape:
        return f"an array of shape {value.shape}"
    if inspect.isfunction(value):
        return "a Python function"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)}"
    return f"a value of type {type(value).__name__}"


def as_numbers(value: Any) -> np.ndarray | None:
    """Return any array or nested list of numbers, from the host or the device, as a NumPy array, or else None."""
    if isinstance(value, list | tuple):
        items = [as_numbers(item) for item in value]
        shapes = {None if item is None else item.shape for item in items}
        return np.array(items) if None not in shapes and len(shapes) <= 1 else None
    array = np.asarray(value.get() if is_on_device(value) else value)
    return array if array.dtype.kind in "iuf" else None


@record
@dataclass(frozen=True, eq=False)
class Placed:
    """An array whose place the checks can see: "device", or on the host but not row after row: "columns" or "apart"."""

    array: np.ndarray
    place: str


def as_data(value: Any, depth: int = 0) -> Any:
    """Convert a value from the notebook to plain data that can be sent to the judge, for `from_data` to rebuild.

    What is too large, or of another type, is replaced by a description of it.
    """
    if isinstance(value, np.ndarray | rawsim.ndarray):
        if value.dtype.kind not in KINDS or value.nbytes > MOST_ARRAY_BYTES:
            return Described(describe_object(value))
        if isinstance(value, rawsim.ndarray):
            return Placed(value.get(), "device")
        place = "columns" if value.flags.f_contiguous else "apart"
        return np.asarray(value) if value.flags.c_contiguous else Placed(np.asarray(value), place)
    if value is None or (isinstance(value, np.generic) and value.dtype.kind in KINDS):
        return value
    for kind in (bool, int, float, str):
        if isinstance(value, kind) and not (isinstance(value, int) and value.bit_length() > 1000):
            return kind(value)
    if isinstance(value, Sized) and len(value) <= MOST_ITEMS:
        if isinstance(value, dict) and depth < DEEPEST:
            return {as_data(key, depth + 1): as_data(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list | tuple) and depth < DEEPEST:
            return (list if isinstance(value, list) else tuple)(as_data(each, depth + 1) for each in value)
        if not isinstance(value, list | tuple):
            with contextlib.suppress(Exception):
                return Described(describe_object(value), as_numbers(value))
    return Described(describe_object(value))


def from_data(value: Any) -> Any:
    """Rebuild a value from `as_data`, with each array back on the device or in its order in memory."""
    if isinstance(value, Placed):
        array = np.array(value.array)
        if value.place == "device":
            return rawsim.asarray(array)
        return np.asfortranarray(array) if value.place == "columns" else np.stack([array, array], axis=-1)[..., 0]
    if isinstance(value, dict):
        return {key: from_data(each) for key, each in value.items()}
    return type(value)(map(from_data, value)) if isinstance(value, list | tuple) else value
