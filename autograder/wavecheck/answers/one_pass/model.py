"""What a right `one_pass` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wavecheck.answers.models import drawing, per_cell, recurrence
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import blank
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence


@dataclass(frozen=True)
class PassCase(KernelCase):
    """H is arbitrary if there is `noise`, else all zeros or finished."""

    zeros: bool = False

    def simpler(self) -> Iterator[Self]:
        if not self.zeros and not self.noise:
            yield replace(self, zeros=True)
        yield from super().simpler()


class OnePass(per_cell.PerCell, recurrence.Recurrence):
    outputs = ("out",)

    def __init__(self, case: PassCase) -> None:
        super().__init__(case)
        self.H = case.arbitrary() if case.noise else case.finished * np.int32(not case.zeros)

    def arguments(self) -> dict[str, Any]:
        a, b = self.case.codes
        return {"H": self.H, "out": blank(self.H.shape), "a": a, "b": b, "m": self.case.m, "n": self.case.n}

    def border(self) -> Any:
        return 0

    def result(self) -> Result:
        return {"out": self.store(blank(self.H.shape), np.where(self.on_border(), self.border(), self.score()))}


def explain(model: OnePass, got: Result, wrong: Result) -> Evidence:
    case = model.case
    place, what, tables = drawing.compared(case, "out", got["out"], model.result()["out"], wrong["out"], inputs=False)
    if not all(place):
        return Evidence(what + " It is on the border.", tables)
    given = drawing.matrix("H, as given", case, model.H, drawing.input_marks(place), place)
    return Evidence(what, (given, *tables), drawing.arithmetic(case, model.H, place))
