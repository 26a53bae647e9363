"""What a right `paint` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, per_cell
from wavecheck.answers.models.cases import KernelCase
from wavecheck.answers.models.memory import blank, read, write, write_each
from wavecheck.engine.arrays import OneOf, Result, unwritten
from wavecheck.engine.evidence import Entry, Evidence, Table

ORANGE, TINT = (1.0, 0.6, 0.1), (0.35, 0.95, 0.75)


class Paint(per_cell.PerCell):
    """The model of `paint`, which gives each cell a colour for its score."""

    outputs = ("rgba",)
    orange, tint = ORANGE, TINT
    stride, channels = 4, (0, 1, 2, 3)

    def __init__(self, case: KernelCase) -> None:
        """Set up the matrix H to paint, and the `top` score that the kernel is given."""
        super().__init__(case)
        self.H = case.arbitrary() if case.noise else case.finished
        self.top = max(1, int(self.H.max())) + case.noise % 3

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: H, the picture `rgba`, m, n, d and the top score."""
        case = self.case
        return {"H": self.H, "rgba": self.canvas(), "m": case.m, "n": case.n, "d": case.d, "top": self.top}

    def canvas(self) -> np.ndarray:
        """Return the picture `rgba` as it is before the kernel paints it."""
        return blank((*self.H.shape, 4), np.float32)

    def width(self) -> int:
        """Return the width that the index into H is worked out with."""
        return self.case.n + 1

    def source(self) -> np.ndarray:
        """Return the index in H that each thread reads."""
        return self.i * self.width() + self.j

    def v(self, score: np.ndarray) -> Any:
        """Return the score as a share of the top score."""
        return score / self.top

    def on_front(self) -> np.ndarray:
        """Return which threads take their cell to be on diagonal d."""
        return self.i + self.j == self.case.d

    def alpha(self, v: Any) -> Any:
        """Return a pixel's fourth float."""
        return 1

    def front_colour(self, full: float, v: Any) -> Any:
        """Return one channel of a pixel on diagonal d, whose orange has the value `full`."""
        return full

    def tinted(self, part: float, v: Any) -> Any:
        """Return one channel of any other pixel, whose tint has the value `part`."""
        return part * v

    def colour(self) -> list[Any]:
        """Return the red, green, blue and alpha of each thread's pixel."""
        v, front = self.v(read(self.H, self.source())), self.on_front()
        return [
            *(
                np.where(front, self.front_colour(full, v), self.tinted(part, v))
                for full, part in zip(self.orange, self.tint, strict=True)
            ),
            self.alpha(v),
        ]

    def offset(self) -> np.ndarray:
        """Return the index in `rgba` of the first float of each thread's pixel."""
        return self.place() * self.stride

    def result(self) -> Result:
        """Return `rgba` after each thread has written its pixel's colour."""
        values = np.stack(np.broadcast_arrays(self.i, *self.colour())[1:], axis=1)[:, : len(self.channels)]
        where = self.guard() & self.writes()
        places = self.offset()[:, None] + self.channels
        rgba = write(self.canvas(), places, values, where[:, None])
        if not (places[where, 0] % 4).any():
            return {"rgba": rgba}
        # Where pixels overlap, the order of the answer's stores decides which stays.
        result = rgba.view(OneOf)
        result.others = list(write_each(rgba, places[where].ravel(), values[where].ravel()))
        return {"rgba": result}


def front(case: KernelCase) -> np.ndarray:
    """Return a mask of the pixels on diagonal d."""
    return (np.indices((case.m + 1, case.n + 1)).sum(axis=0) == case.d)[..., None]


def explain(model: Paint, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong pixel, with both pictures."""
    case, yours, want = model.case, actual["rgba"], model.result()["rgba"]
    mask = np.asarray(wrong_masks["rgba"].any(axis=2))
    y, x = place = drawing.first_wrong(mask)

    def listed(pixel: np.ndarray) -> str:
        """Format a pixel's floats as "(r, g, b, a)"."""
        return f"({', '.join(drawing.number(np.round(value, 5)) for value in pixel)})"

    def picture(title: str, rgba: np.ndarray, highlights: drawing.Highlights) -> Table:
        """Return a table of the pixels around the first wrong one, each on its own colour."""

        def cell(i: int, j: int) -> Entry:
            """Return the table entry for pixel (i, j): its floats, any highlight, and its colour."""
            text = " ".join("?" if unwritten(value) else f"{value:.2g}" for value in rgba[i, j])
            colour = None if unwritten(rgba[i, j, :3]).any() else tuple(rgba[i, j].tolist())
            return Entry(text, highlights.get((i, j), ""), colour)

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
    tables = picture("Your rgba", yours, drawing.wrong_highlights(mask, place)), picture("The right rgba", want, {})
    return Evidence(what, tables, working)
