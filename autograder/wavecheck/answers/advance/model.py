"""What a right `advance` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, per_diagonal
from wavecheck.answers.models.memory import read, write
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence


class Advance(per_diagonal.PerDiagonal):
    """The model of `advance`, which writes one diagonal into H in place."""

    outputs = ("H",)

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, both sequences, n, d, i_start and count."""
        a, b = self.case.codes
        return {"H": self.H, "a": a, "b": b, **self.scalars()}

    def out_width(self) -> int:
        """Return the row length that a thread uses to index the cell that it writes: n + 1."""
        return self.case.n + 1

    def place(self) -> np.ndarray:
        """Return the index in H at which each thread writes."""
        return self.i * self.out_width() + self.j

    def overwritten(self) -> np.ndarray:
        """Return the element that each thread writes, whatever cell it has scored."""
        return read(self.H, self.place())

    def result(self) -> Result:
        """Return `H` after each thread has scored its cell of diagonal d in place, and if several blocks worked."""
        return {"H": write(self.H, self.place(), self.score(), self.guard()), **self.spread()}


def explain(model: Advance, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong cell of H, and the thread that it belongs to."""
    case, want = model.case, model.result()["H"]
    place = drawing.first_wrong(wrong_masks["H"])
    on_front = all(place) and sum(place) == case.d
    _, what, tables = drawing.compare_matrices(case, "H", actual["H"], want, wrong_masks["H"], inputs=on_front)
    if on_front:
        what += f" It belongs to thread {place[0] - model.i_start}."
        return Evidence(what, tables, drawing.arithmetic(case, model.H, place))
    return Evidence(f"{what} It is not an inner cell of diagonal {case.d}, so no thread should write it.", tables)
