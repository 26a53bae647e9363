"""What a right `diagonal` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, per_diagonal
from wavecheck.answers.models.memory import blank, write
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence


class Diagonal(per_diagonal.PerDiagonal):
    """The model of `diagonal`, which writes the scores of one diagonal into `values`."""

    outputs = ("values",)

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, an unwritten `values`, both sequences, n, d, i_start and count."""
        a, b = self.case.codes
        return {"H": self.H, "values": blank(self.count), "a": a, "b": b, **self.scalars()}

    def place(self) -> np.ndarray:
        """Return the index in `values` at which each thread writes."""
        return self.t

    def result(self) -> Result:
        """Return `values`, with the score of each cell of diagonal d, and whether several blocks worked."""
        return {"values": write(blank(self.count), self.place(), self.score(), self.guard()), **self.spread()}


def explain(model: Diagonal, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong element of `values`, as a cell of the matrix."""
    case, want = model.case, model.result()["values"]
    rows = model.i_start + np.arange(model.count)
    yours, right, mask = model.H.copy(), model.H.copy(), np.zeros(model.H.shape, bool)
    for matrix, values in ((yours, actual["values"]), (right, want), (mask, wrong_masks["values"])):
        matrix[rows, case.d - rows] = values
    place = drawing.first_wrong(mask)
    t = place[0] - model.i_start
    what = (
        f"`values[{t}]` {drawing.describe_element(actual['values'][t])}, and should be {want[t]}. "
        f"It belongs to thread {t}, whose cell is in row {place[0]}, column {place[1]}."
    )
    tables = (
        drawing.matrix("H with your values", case, yours, drawing.wrong_highlights(mask, place), place),
        drawing.matrix("H with the right values", case, right, drawing.input_highlights(place), place),
    )
    return Evidence(what, tables, drawing.arithmetic(case, model.H, place))
