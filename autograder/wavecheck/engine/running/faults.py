"""What a run did wrong, apart from its values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """Something that a run did wrong, seen directly: a race, an exception, a bad launch.

    One that happens `whatever_the_input`, as a compile error does, is shown with no case.
    One that `is_minor`, such as a result left on the device, is shown only if the values are right.
    """

    kind: str | None
    message: str
    whatever_the_input: bool = False
    hint: str = ""
    line: int | None = None
    is_minor: bool = False
