"""Turn the records of a results folder into JSON and back, with cattrs, which checks each against its class.

msgspec reads and writes the text, several times as fast as `json`, which takes over where msgspec refuses a value.
"""

import json
import math
import operator
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar, get_type_hints

import cattrs
import msgspec
from cattrs.cols import is_namedtuple

Record = TypeVar("Record")
DAMAGED = (ValueError, TypeError, KeyError, AttributeError)
"""What reading a damaged record raises."""
TIME = "//time"
"""The only key of a stored time. No id and no file's name starts with two slashes."""

converter = cattrs.Converter(forbid_extra_keys=True, omit_if_default=True, detailed_validation=False)
converter.register_unstructure_hook(datetime, lambda time: {TIME: time.isoformat()})
converter.register_structure_hook(datetime, lambda stored, _: datetime.fromisoformat(stored[TIME]))
# msgspec would write infinity and NaN as null. `float` reads them back from their text.
converter.register_unstructure_hook(float, lambda number: number if math.isfinite(number) else str(number))


@converter.register_structure_hook_factory(is_namedtuple)
def _named_tuple_reader(kind: Any) -> Callable[[list[Any], Any], Any]:
    """Return the reader of a named tuple. It allows a list that an earlier format stored without the last fields."""
    readers = [_field_reader(field) for field in get_type_hints(kind).values()]
    return lambda stored, _: kind(*map(operator.call, readers, stored))


def _field_reader(kind: Any) -> Callable[[Any], Any]:
    """Return the reader of one field. A plain type reads its own values, as it does in cattrs."""
    read = converter.get_structure_hook(kind)
    return kind if kind in (str, int, float, bool) else lambda value: read(value, kind)


def to_json(record: object) -> bytes:
    """Return a record as JSON, without the fields that have their default values."""
    stored = converter.unstructure(record)
    try:
        return msgspec.json.encode(stored, enc_hook=str.__str__)  # A LessonKey is written as its text.
    except (UnicodeEncodeError, TypeError):  # A lone surrogate, or a subclass of a number.
        return json.dumps(stored).encode()


def parse_json(data: bytes) -> Any:
    """Return the value in JSON text, as `json.loads` does."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError):  # A lone surrogate, an earlier release's NaN, or damage.
        return json.loads(data)


def from_stored(stored: Any, kind: type[Record]) -> Record:
    """Return the record of this kind that parsed JSON stands for. Raise one of DAMAGED if it does not fit."""
    return converter.structure(stored, kind)
