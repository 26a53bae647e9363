"""What a right `pointers` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, per_cell, recurrence
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import blank
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence

NAMES = ("stop", "diagonal", "up", "left")


class Pointers(per_cell.PerCell, recurrence.Recurrence):
    """The model of `pointers`, which finds the move that gave each cell its score."""

    outputs = ("moves",)
    preference = (1, 2, 3)
    codes = (0, 1, 2, 3)

    def __init__(self, case: KernelCase) -> None:
        """Take the case's finished score matrix as the H that the kernel reads."""
        super().__init__(case)
        self.H = case.finished

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, an unwritten `moves`, both sequences, m and n."""
        a, b = self.case.codes
        return {"H": self.H, "moves": blank(self.H.shape), "a": a, "b": b, "m": self.case.m, "n": self.case.n}

    def offers(self) -> list[Any]:
        """Return the scores that the diagonal, up and left moves offer."""
        return np.broadcast_arrays(self.diagonal(), self.up(), self.left())  # type: ignore[return-value]

    def target(self, offers: list[Any]) -> Any:
        """Return the score that the winning move must offer."""
        return self.at(0, 0)

    def otherwise(self) -> Any:
        """Return the move that is taken when none offers the target."""
        return self.preference[-1]

    def move(self) -> np.ndarray:
        """Return each thread's first move, in order of preference, that offers the target."""
        offers = self.offers()
        target, move = self.target(offers), self.otherwise()
        for k in reversed(self.preference):
            move = np.where(offers[k - 1] == target, k, move)
        return move

    def stops(self) -> np.ndarray:
        """Return which threads' cells end a walk."""
        return self.at(0, 0) == 0

    def result(self) -> Result:
        """Return `moves`, with the code of each cell's winning move, or of a stop."""
        moves = np.where(self.on_border() | self.stops(), 0, self.move())
        return {"moves": self.store(blank(self.H.shape), np.array([*self.codes, *blank(1)])[moves])}


def ways(case: KernelCase) -> np.ndarray:
    """Return how many moves give each cell its score, with 0 for a stop."""
    H = case.finished
    cells = recurrence.Scorer(case, H, *np.indices(H.shape))
    return (H > 0) * np.sum([offer == H for offer in (cells.diagonal(), cells.up(), cells.left())], axis=0)


def explain(model: Pointers, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong move, with the arithmetic of its cell."""
    case, want = model.case, model.result()["moves"]
    place, what, tables = drawing.compare_matrices(
        case, "moves", actual["moves"], want, wrong_masks["moves"], inputs=False
    )
    if not model.H[place]:
        given = drawing.matrix("H", case, model.H, {place: "input"}, place)
        return Evidence(f"{what} H is 0 there, which makes it a stop.", (given, *tables))
    tie = ", the first in order of those that tie" if ways(case)[place] > 1 else ""
    what += f" Its score of {model.H[place]} comes by the {NAMES[want[place]]} move{tie}."
    given = drawing.matrix("H", case, model.H, drawing.input_highlights(place), place)
    return Evidence(what, (given, *tables), drawing.arithmetic(case, model.H, place))
