"""What the runners share: each is a form, which takes a student's work and a model, and gives an outcome."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

# Everything that was observed of one run, by name: {"out": matrix}, or {"H": matrix, "best": score, ...}.
# A name such as "_bases" is kept for the evidence, and compared only where a mask asks for it.
Result = dict[str, np.ndarray]
CRASH = "ended by"  # in the result of a function that did not return
HEADROOM = 100  # how many times an ordinary answer's loop rounds or lines a run may take
NO_FAULTS = ", with no access out of bounds, no race and no read of unwritten memory"


@dataclass(frozen=True)
class Fault:
    """Something that a run did wrong, seen directly and whatever its values: a race, an exception, a bad launch."""

    kind: str | None
    message: str
    whatever_the_input: bool = False
    hint: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Outcome:
    """One run. The likeliest cause is the first of its `faults`.

    `state_hint` says why a second run might give another result. It is "" for a kernel, which can remember nothing.
    """

    result: Result
    faults: tuple[Fault, ...] = ()
    state_hint: str = ""

    @property
    def fault(self) -> Fault | None:
        return self.faults[0] if self.faults else None

    @property
    def raced(self) -> bool:
        return any(fault.kind == "race" for fault in self.faults)


class Model:
    """The reference for an answer, in steps so small that a mistake is one step done differently."""

    def __init__(self, case: Any) -> None:
        self.case = case

    def result(self) -> Result:
        raise NotImplementedError

    def setting(self) -> str:
        """The input, in words."""
        return str(self.case)


class Runner(Protocol):
    """How one kind of answer is run: a kernel, a driver or a plain function. Only a form touches a student's Python."""

    @property
    def watched_for(self) -> str:
        """What a pass has ruled out besides wrong values."""

    def refuse(self, name: str, work: Any, answers: Collection[str] = ()) -> str | None:
        """Why `work` is not this kind of answer at all, or is another of the `answers`."""

    def run(self, work: Any, model: Any) -> Outcome: ...
