"""What examining an exercise gives: its keys, and remarks for its author."""

from dataclasses import dataclass, field
from typing import Literal

Remark = tuple[Literal["ok", "note", "problem"], str]
"""A kind and a text. A problem stops a release."""


@dataclass
class Examined:
    """An exercise's points, its keys as text without and with the hidden cases, and the remarks on it."""

    points: float = 0
    visible_key: str = ""
    whole_key: str = ""
    remarks: list[Remark] = field(default_factory=list)
