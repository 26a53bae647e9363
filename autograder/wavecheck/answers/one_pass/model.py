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
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        if not self.zeros and not self.noise:
            yield replace(self, zeros=True)
        yield from super().simpler()


class OnePass(per_cell.PerCell, recurrence.Recurrence):
    """The model of `one_pass`, which applies the recurrence once to every cell of H."""

    outputs = ("out",)

    def __init__(self, case: PassCase) -> None:
        """Set up the H that the kernel reads: noise, zeros or the finished matrix, as the case asks."""
        super().__init__(case)
        if case.noise:
            self.H = case.arbitrary()
        else:
            self.H = np.zeros_like(case.finished) if case.zeros else case.finished

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, an unwritten `out`, both sequences, m and n."""
        a, b = self.case.codes
        return {"H": self.H, "out": blank(self.H.shape), "a": a, "b": b, "m": self.case.m, "n": self.case.n}

    def border(self) -> Any:
        """Return what a border cell gets."""
        return 0

    def result(self) -> Result:
        """Return `out`, with the border's value or the recurrence applied to `H` in each cell."""
        return {"out": self.store(blank(self.H.shape), np.where(self.on_border(), self.border(), self.score()))}


def explain(model: OnePass, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong cell of `out`, with the cells of H that it comes from."""
    case = model.case
    place, what, tables = drawing.compare_matrices(
        case, "out", actual["out"], model.result()["out"], wrong_masks["out"], inputs=False
    )
    if not all(place):
        return Evidence(what + " It is on the border.", tables)
    given = drawing.matrix("H, as given", case, model.H, drawing.input_highlights(place), place)
    return Evidence(what, (given, *tables), drawing.arithmetic(case, model.H, place))
