"""What a right `own_step` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wavecheck.answers.models import drawing
from wavecheck.answers.models.memory import blank
from wavecheck.answers.models.tasks import Place, Rules, TaskCase, solved, steps_along
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Highlight, Table
from wavecheck.engine.running.kernel import KernelModel

PARAMETERS = "int* H, int* moves, const int* a, const int* b, int m, int n, int d"


class Step(Rules, KernelModel):
    """The model of `own_step`, which fills one diagonal of a task's `H` and `moves`."""

    outputs = ("H", "moves")

    def __init__(self, case: TaskCase) -> None:
        """Keep the right `H` and `moves` for the case."""
        super().__init__(case)
        self.solved = solved(case)

    def given(self, finished: np.ndarray) -> np.ndarray:
        """Return a finished array as the kernel gets it: unwritten from diagonal d on."""
        d = self.solved.p + self.solved.q
        return np.where((d >= 0) & (d < self.case.d), finished, blank(finished.shape))

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H and moves, filled up to diagonal d, both sequences, m, n and d."""
        case, (a, b) = self.case, self.case.codes
        H, moves = self.given(self.solved.H), self.given(self.solved.moves)
        return {"H": H, "moves": moves, "a": a, "b": b, "m": case.m, "n": case.n, "d": case.d}

    def needed(self) -> tuple[int, ...]:
        """Return how many threads the launch needs to cover this case."""
        return (len(steps_along(self.case, self.case.d)),)

    def launched(self) -> int:
        """Return how many threads the launch has."""
        return self.grid()[0] * self.block()[0]

    def taken(self) -> Iterable[int]:
        """Return the cells of diagonal d to compute, each as p, its distance in rows from the starting corner."""
        return steps_along(self.case, self.case.d)

    def stored(self, score: int, move: int, is_inner: bool) -> tuple[int | None, int | None]:
        """Return what a thread writes to `H` and to `moves`."""
        return score, move

    def result(self) -> Result:
        """Return `H` and `moves` after the cells of diagonal d have been filled in."""
        arrays = {"H": self.given(self.solved.H), "moves": self.given(self.solved.moves)}
        before = arrays["H"].ravel().tolist()
        for p in self.taken():
            q = self.case.d - p
            values = self.stored(*self.worked_out(before, p, q), bool(p and q))
            for array, value in zip(arrays.values(), values, strict=True):
                if value is not None and 0 <= (at := self.place(p, q)) < array.size:
                    array.flat[at] = value
        return arrays


def explain(model: Step, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong element of `H` or `moves`, as a cell of the task's matrix."""
    right, name = model.solved, "H" if "H" in wrong_masks else "moves"
    line, slot = (int(index) for index in np.argwhere(wrong_masks[name])[0])
    p, q = int(right.p[line, slot]), int(right.q[line, slot])
    where, value = f"`{name}[{line * model.width + slot}]` (line {line}, slot {slot})", actual[name][line, slot]
    if p < 0:
        return Evidence(f"Your kernel wrote {value} to {where}, which your layout leaves unused.")
    at = model.cell(p, q)
    if p + q != model.case.d:
        return Evidence(f"Your kernel wrote {value} to {where}. That is cell {at}, which is on diagonal {p + q}.")
    want = model.result()
    neighbours = (model.cell(*model.neighbour(way, p, q)) for way in right.offers(p, q))
    highlights = drawing.wrong_highlights(right.as_matrix(wrong_masks[name]), at)
    return Evidence(
        f"Cell {at} is {where}. It {drawing.describe_element(value)}, and should be {want[name][line, slot]}.",
        (
            _table(f"Your {name}, as a matrix", model, actual[name], highlights, at),
            _table("The right scores", model, want["H"], dict.fromkeys(neighbours, "input"), at),
        ),
        right.arithmetic(p, q),
    )


def _table(title: str, model: Step, array: np.ndarray, highlights: drawing.Highlights, focus: Place) -> Table:
    """Return a table of the cells around `focus`, with the border where the task has it."""
    case, values = model.case, model.solved.as_matrix(array)
    rows, columns = drawing.window(focus[0], case.m + 1), drawing.window(focus[1], case.n + 1)
    a, b = case.a + " " if model.from_bottom else " " + case.a, case.b + " " if model.from_right else " " + case.b

    def entry(i: int, j: int) -> Entry:
        """Return the table entry for cell (i, j): its value, and any highlight."""
        highlight: Highlight = highlights.get((i, j), "")
        return Entry(drawing.number(values[i, j]), highlight)

    return Table(
        f"{title} (a part)" if len(rows) * len(columns) < case.size else title,
        tuple(f"{j} {b[j]}".strip() for j in columns),
        tuple((f"{i} {a[i]}", tuple(entry(i, j) for j in columns)) for i in rows),
    )
