"""Turn the records of a results folder into JSON and back, with cattrs, which checks each against its class."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar, get_type_hints

import cattrs
from cattrs.cols import is_namedtuple

Record = TypeVar("Record")
DAMAGED = (ValueError, TypeError, KeyError, AttributeError)
"""What reading a damaged record raises."""
TIME = "//time"
"""The only key of a stored time. No id and no file's name starts with two slashes."""

converter = cattrs.Converter(forbid_extra_keys=True, omit_if_default=True, detailed_validation=False)
converter.register_unstructure_hook(datetime, lambda time: {TIME: time.isoformat()})
converter.register_structure_hook(datetime, lambda stored, _: datetime.fromisoformat(stored[TIME]))


@converter.register_structure_hook_factory(is_namedtuple)
def _named_tuple_reader(kind: Any) -> Callable[[list[Any], Any], Any]:
    """Return the reader of a named tuple. It allows a list that an earlier format stored without the last fields."""
    readers = [(converter.get_structure_hook(field), field) for field in get_type_hints(kind).values()]
    return lambda stored, _: kind(*[read(value, field) for (read, field), value in zip(readers, stored, strict=False)])


def to_json(record: object) -> str:
    """Return a record as JSON, without the fields that have their default values."""
    return json.dumps(converter.unstructure(record))


def from_stored(stored: Any, kind: type[Record]) -> Record:
    """Return the record of this kind that parsed JSON stands for. Raise one of DAMAGED if it does not fit."""
    return converter.structure(stored, kind)
