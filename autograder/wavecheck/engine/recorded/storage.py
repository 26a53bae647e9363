"""A key as one line of text. It is data alone, so loading one runs nothing."""

import base64
import json
import zlib
from typing import Any

from wavecheck.engine.recorded.key import Behaviour, Bound, Example, Key, Mistake, Requirement
from wavecheck.engine.running import serialization
from wavecheck.engine.running.inputs import Blank, GivenKernel, Input, OnDevice

RECORDS = {
    each.__name__: each
    for each in (Behaviour, Blank, Bound, Example, GivenKernel, Input, Key, Mistake, OnDevice, Requirement)
}


def dumps(key: Key) -> str:
    return base64.b64encode(zlib.compress(json.dumps(plain(key)).encode())).decode()


def loads(text: str) -> Key:
    return serialization.restored(json.loads(zlib.decompress(base64.b64decode(text))), RECORDS, base64.b64decode)


def plain(value: Any) -> Any:
    return serialization.plain(value, RECORDS, lambda data: base64.b64encode(data).decode())
