"""What a right `paint` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, per_cell
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import blank, read, write
from wavecheck.engine.arrays import Result, unwritten
from wavecheck.engine.evidence import Entry, Evidence, Table

ORANGE, TINT = (1.0, 0.6, 0.1), (0.35, 0.95, 0.75)


class Paint(per_cell.PerCell):
    outputs = ("rgba",)
    orange, tint = ORANGE, TINT
    stride, channels = 4, (0, 1, 2, 3)

    def __init__(self, case: KernelCase) -> None:
        super().__init__(case)
        self.H = case.arbitrary() if case.noise else case.finished
        self.top = max(1, int(self.H.max())) + case.noise % 3

    def arguments(self) -> dict[str, Any]:
        case = self.case
        return {"H": self.H, "rgba": self.canvas(), "m": case.m, "n": case.n, "d": case.d, "top": self.top}

    def canvas(self) -> np.ndarray:
        return blank((*self.H.shape, 4), np.float32)

    def width(self) -> int:
        return self.case.n + 1

    def source(self) -> np.ndarray:
        return self.i * self.width() + self.j

    def v(self, score: np.ndarray) -> Any:
        return score / self.top

    def on_front(self) -> np.ndarray:
        return self.i + self.j == self.case.d

    def alpha(self, v: Any) -> Any:
        return 1

    def front_colour(self, full: float, v: Any) -> Any:
        return full

    def tinted(self, part: float, v: Any) -> Any:
        return part * v

    def colour(self) -> list[Any]:
        v, front = self.v(read(self.H, self.source())), self.on_front()
        return [
            *(
                np.where(front, self.front_colour(full, v), self.tinted(part, v))
                for full, part in zip(self.orange, self.tint, strict=True)
            ),
            self.alpha(v),
        ]

    def offset(self) -> np.ndarray:
        return self.place() * self.stride

    def result(self) -> Result:
        values = np.stack(np.broadcast_arrays(self.i, *self.colour())[1:], axis=1)[:, : len(self.channels)]
        where = self.guard() & self.writes()
        return {"rgba": write(self.canvas(), self.offset()[:, None] + self.channels, values, where[:, None])}


def front(case: KernelCase) -> np.ndarray:
    return (np.indices((case.m + 1, case.n + 1)).sum(axis=0) == case.d)[..., None]


def explain(model: Paint, got: Result, wrong: Result) -> Evidence:
    case, yours, want = model.case, got["rgba"], model.result()["rgba"]
    mask = np.asarray(wrong["rgba"].any(axis=2))
    y, x = place = drawing.first_wrong(mask)

    def listed(pixel: np.ndarray) -> str:
        return f"({', '.join(drawing.number(np.round(value, 5)) for value in pixel)})"

    def picture(title: str, rgba: np.ndarray, marks: drawing.Marks) -> Table:
        def cell(i: int, j: int) -> Entry:
            text = " ".join("?" if unwritten(value) else f"{value:.2g}" for value in rgba[i, j])
            colour = None if unwritten(rgba[i, j, :3]).any() else tuple(rgba[i, j].tolist())
            return Entry(text, marks.get((i, j), ""), colour)

        return drawing.table(title, case, cell, place, most=4)

    what = f"Pixel x = {x}, y = {y} is {listed(yours[place])}, and should be {listed(want[place])}."
    if unwritten(yours[place]).any():
        what += " A ? is a channel that was never written."
    score = model.H[place]
    if x + y == case.d:
        working = f"x + y = {case.d} = d, so the pixel is orange."
    else:
        working = (
            f"x + y = {x + y} is not d, and its score is {score}: v = {score} / {model.top} = {score / model.top:.4g}."
        )
    working += f"\nIts four floats start at rgba[{(y * (case.n + 1) + x) * 4}]."
    tables = picture("Your rgba", yours, drawing.wrong_marks(mask, place)), picture("The right rgba", want, {})
    return Evidence(what, tables, working)
