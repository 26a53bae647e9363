"""A key as one line of text. It is data alone, so loading one runs nothing."""

import base64
import json
import zlib
from typing import Any

from wavecheck.engine.budgets import Bound
from wavecheck.engine.recorded.key import Behaviour, Example, Key, MistakeRecord, RequirementRecord, Rung
from wavecheck.engine.running import serialization
from wavecheck.engine.running.inputs import Blank, GivenKernel, Input, OnDevice

# Files of checks hold these names, and each record's fields in order. So a new field goes last, with a default.
RECORDS = {
    "Behaviour": Behaviour,
    "Blank": Blank,
    "Bound": Bound,
    "Example": Example,
    "GivenKernel": GivenKernel,
    "Input": Input,
    "Key": Key,
    "Mistake": MistakeRecord,
    "OnDevice": OnDevice,
    "Requirement": RequirementRecord,
    "Rung": Rung,
}


def dumps(key: Key) -> str:
    """Return a key as one line of text."""
    return base64.b64encode(zlib.compress(json.dumps(plain(key)).encode())).decode()


def loads(text: str) -> Key:
    """Return the key that `dumps` gave this text for."""
    return serialization.from_json(json.loads(zlib.decompress(base64.b64decode(text))), RECORDS, base64.b64decode)


def plain(value: Any) -> Any:
    """Return a key, or any part of one, as JSON can hold it. Raise TypeError if it cannot be stored."""
    return serialization.to_json(value, RECORDS, lambda data: base64.b64encode(data).decode())
