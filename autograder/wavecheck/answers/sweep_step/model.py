"""What a right `sweep_step` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wavecheck.answers.models import drawing, per_cell, per_diagonal, recurrence
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import blank, read
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence


@dataclass(frozen=True)
class ScrambledCase(KernelCase):
    """The noise covers the earlier diagonals too, so that computing a cell again differs from copying it."""

    def simpler(self) -> Iterator[Self]:
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        yield from (case for case in super().simpler() if case.noise)


class SweepStep(per_cell.PerCell, recurrence.Recurrence):
    """The model of `sweep_step`, which scores diagonal d and copies every other cell."""

    outputs = ("out",)

    def __init__(self, case: KernelCase) -> None:
        """Set up the H that the kernel reads: noise for a scrambled case, or else the sweep up to diagonal d."""
        super().__init__(case)
        self.H = case.arbitrary() if isinstance(case, ScrambledCase) else per_diagonal.unfinished(case)

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, an unwritten `out`, both sequences, m, n and d."""
        case, (a, b) = self.case, self.case.codes
        return {"H": self.H, "out": blank(self.H.shape), "a": a, "b": b, "m": case.m, "n": case.n, "d": case.d}

    def on_diagonal(self) -> np.ndarray:
        """Return which threads take their cell to be on diagonal d."""
        return self.i + self.j == self.case.d

    def computes(self) -> np.ndarray:
        """Return which threads apply the recurrence."""
        return self.on_diagonal() & ~self.on_border()

    def carried(self) -> Any:
        """Return what a thread that is off the diagonal writes: its own cell of `H`, unchanged."""
        return read(self.H, self.place())

    def result(self) -> Result:
        """Return `out`: the recurrence in the cells of diagonal d, and a copy of `H` in all others."""
        return {"out": self.store(blank(self.H.shape), np.where(self.computes(), self.score(), self.carried()))}


def front(case: KernelCase) -> np.ndarray:
    """Return a mask of the inner cells of diagonal d."""
    return per_cell.inner(case) & (np.indices(case.finished.shape).sum(axis=0) == case.d)


def explain(model: SweepStep, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong cell of `out`, and whether it should be computed or copied."""
    case = model.case
    place, what, tables = drawing.compare_matrices(
        case, "out", actual["out"], model.result()["out"], wrong_masks["out"], inputs=False
    )
    if front(case)[place]:
        given = drawing.matrix("H, as given", case, model.H, drawing.input_highlights(place), place)
        return Evidence(
            f"{what} It is on diagonal {case.d}.", (given, *tables), drawing.arithmetic(case, model.H, place)
        )
    where = f"on diagonal {sum(place)}, not {case.d}" if all(place) else "on the border"
    given = drawing.matrix("H, as given", case, model.H, {place: "input"}, place)
    return Evidence(f"{what} It is {where}, so it keeps the value that it has in H.", (given, *tables))
