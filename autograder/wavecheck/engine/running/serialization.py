"""Values as JSON can hold them. Reading one back makes only numbers, text, arrays, containers and known records."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

KINDS = "biufcSU"
CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {"list": list, "tuple": tuple, "dict": dict}


def to_json(value: Any, records: Mapping[str, type], put: Callable[[bytes], object], kinds: str = KINDS) -> Any:
    """Return `value` as JSON can hold it: JSON's own values as they are, and any other as a list that starts with its
    kind.

    `put` gives what stands for an array's bytes, as in ["array", "<i4", [2, 3], put(its_bytes)].
    """
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in kinds:
        kind = "array" if isinstance(value, np.ndarray) else "number"
        return [kind, value.dtype.str, value.shape, put(value.tobytes())]
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple | dict):
        kind = next(name for name, each in CONTAINERS.items() if isinstance(value, each))  # type: ignore[arg-type]
        parts = value.items() if isinstance(value, dict) else value
    elif type(value) in records.values():
        kind = next(name for name, each in records.items() if each is type(value))
        parts = [getattr(value, each.name) for each in dataclasses.fields(value)]
    else:
        raise TypeError(
            f"A check cannot store a {type(value).__name__}. It takes numbers, text, arrays of numbers, and lists, "
            "tuples and dicts of those."
        )
    return [kind, *(to_json(part, records, put, kinds) for part in parts)]


def from_json(value: Any, records: Mapping[str, type], get: Callable[[Any], bytes]) -> Any:
    """Rebuild a value from its JSON form. `get` gives an array's bytes from what stands for them."""
    if not isinstance(value, list):
        return value
    kind, *parts = value
    if kind in ("array", "number"):
        dtype, shape, where = parts
        if not re.fullmatch(rf"[<>|][{KINDS}V]\d+", dtype):
            raise TypeError(f"An array of {dtype} is not plain data.")
        # NumPy reads no array from an empty string's bytes.
        array = np.frombuffer(data, dtype).reshape(shape) if (data := get(where)) else _empty(dtype, shape)
        return array if kind == "array" else array[()]
    items = [from_json(part, records, get) for part in parts]
    return records[kind](*items) if kind in records else CONTAINERS[kind](items)


def _empty(dtype: str, shape: list[int]) -> np.ndarray:
    """Return an array that has no bytes."""
    return np.array("", dtype) if not shape and np.dtype(dtype).kind in "SU" else np.empty(0, dtype).reshape(shape)
