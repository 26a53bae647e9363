"""What a right `tile` does, step by step, and how a wrong result is shown."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Self

import numpy as np

from wavecheck.answers.models import drawing
from wavecheck.answers.models.memory import read, write
from wavecheck.answers.models.tiling import Tiled, fill_tile
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Highlight, Table
from wavecheck.engine.running.kernel import KernelModel

EDGES = ("top", "left", "corners")


@dataclass(frozen=True)
class TileCase(Tiled):
    """The edges hold arbitrary scores, of which those named by `high` are so high that they decide the best."""

    d: int = 0
    noise: int = 0
    high: str = ""

    def simpler(self) -> Iterator[Self]:
        """Yield smaller or plainer versions of this case, to find a small one that still fails."""
        if self.high:
            yield replace(self, high="")
        yield from super().simpler()

    def on(self, a: str, b: str) -> Iterator[Self]:
        """Yield this case moved to shorter sequences, if those are whole tiles."""
        if len(a) % self.side == len(b) % self.side == 0:
            last = (len(a) + len(b)) // self.side - 2
            yield from (replace(self, a=a, b=b, d=d) for d in range(min(self.d, last) + 1))


@functools.lru_cache(maxsize=256)
def _given(case: TileCase) -> dict[str, Any]:
    """Return the kernel's arguments, with arbitrary scores in the edges."""
    a, b = case.padded()
    given: dict[str, Any] = {"a": a, "b": b}
    for name, size in zip((*EDGES, "best"), (b.size, a.size, case.down, 1), strict=True):
        rng = Random(f"{name} {case.noise}")
        least = 200 if name == case.high else 0
        scores = [least if name == "best" else least + rng.randint(1, 19) for _ in range(size)]
        given[name] = np.array(scores, np.int32)
    return given | {"d": case.d, "r_start": case.rows_of(case.d).start}


class Tile(KernelModel):
    """The model of `tile`, in which each block sweeps one tile from its edges and stores new ones."""

    outputs = (*EDGES, "best")
    sweeps = True
    stores = EDGES

    def __init__(self, case: TileCase) -> None:
        """Build the kernel's arguments for the case, and number the threads of a block."""
        super().__init__(case)
        self.t = np.arange(case.side)
        self.arrays = dict(_given(case))

    def arguments(self) -> dict[str, Any]:
        """Return the kernel's arguments by name: the padded sequences, the edge arrays, `best`, d and r_start."""
        return _given(self.case)

    def defines(self) -> tuple[str, ...]:
        """Return the macros that the kernel is compiled with."""
        return (*super().defines(), f"-DTILE={self.case.side}")

    def block(self) -> tuple[int, ...]:
        """Return the block of the launch."""
        return (self.case.side,)

    def grid(self) -> tuple[int, ...]:
        """Return the grid of the launch."""
        return (len(self.case.rows_of(self.case.d)),)

    def effort(self) -> int:
        """Return enough loop rounds for each thread to go through every diagonal of its tile."""
        return self.grid()[0] * (2 * self.case.side + 4) ** 2

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        return f"TILE = {self.case.side}, {super().setting()}"

    def slots(self, name: str, r: int, c: int) -> np.ndarray:
        """Return the indices in the edge array `name` that belong to tile (r, c)."""
        return np.array([r]) if name == "corners" else (c if name == "top" else r) * self.case.side + self.t

    # Each load and each store is a step of its own, so that mistakes in two of them can be made at once.
    load_top = load_left = load_corners = store_top = store_left = store_corners = slots

    def loaded(self, name: str, r: int, c: int) -> np.ndarray:
        """Return the scores that tile (r, c) reads from an edge array."""
        return read(self.arrays[name], getattr(self, f"load_{name}")(name, r, c))

    def sides(self, r: int, c: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the top row and the left column that tile (r, c) starts from, without the corner."""
        return self.loaded("top", r, c), self.loaded("left", r, c)

    def corner(self, r: int, c: int) -> int:
        """Return the score in the top left corner of S."""
        return self.loaded("corners", r, c)[0]

    def starts(self, r: int, c: int) -> tuple[int, int]:
        """Return the indices of the tile's first bases in `a` and `b`."""
        return r * self.case.side, c * self.case.side

    def matrix(self, r: int, c: int) -> np.ndarray:
        """Return the filled matrix S of tile (r, c)."""
        a, b = (read(self.arrays[name], start + self.t) for name, start in zip("ab", self.starts(r, c), strict=True))
        return fill_tile(*self.sides(r, c), self.corner(r, c), a, b, self.case.scoring)

    def new_top(self, S: np.ndarray) -> np.ndarray:
        """Return the scores that are stored for the tile below."""
        return S[-1, 1:]

    def new_left(self, S: np.ndarray) -> np.ndarray:
        """Return the scores that are stored for the tile on the right."""
        return S[1:, -1]

    def new_corner(self, S: np.ndarray) -> int:
        """Return the score that is stored as the next tile's corner."""
        return S[0, -1]

    def result(self) -> Result:
        """Fill each tile of tile-diagonal d, and return `best` and the edge arrays as that leaves them."""
        arrays = self.arrays
        for r in self.case.rows_of(self.case.d) if self.sweeps else ():
            c = self.case.d - r
            S = self.matrix(r, c)
            arrays["best"] = np.maximum(arrays["best"], S[1:, 1:].max())
            new = {"top": self.new_top(S), "left": self.new_left(S), "corners": self.new_corner(S)}
            for name in self.stores:
                slots = getattr(self, f"store_{name}")(name, r, c)
                arrays[name] = write(arrays[name], slots, new[name], np.array(True))
        return {name: arrays[name] for name in self.outputs}


def explain(model: Tile, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first wrong element of `best` or of an edge."""
    case, want, side = model.case, Tile(model.case).result(), model.case.side
    name = next(name for name in ("best", *EDGES) if name in wrong_masks)
    k = int(wrong_masks[name].argmax())
    what = f"`{name}[{k}]` is {actual[name][k]}, and should be {want[name][k]}."
    rows = case.rows_of(case.d)
    if name == "best":
        r = max(rows, key=lambda r: model.matrix(r, case.d - r)[1:, 1:].max())
    else:
        r = {"top": case.d - k // side, "left": k // side, "corners": k}[name]
    tables = [_edges(name, model.arguments()[name], actual[name], want[name], k)]
    if r not in rows:
        return Evidence(f"{what} No tile of this launch owns that slot, so it must not change.", tuple(tables))

    c = case.d - r
    S = model.matrix(r, c)
    i, j = np.unravel_index(S[1:, 1:].argmax(), (side, side))
    place = {"top": (side, k % side + 1), "left": (k % side + 1, side), "corners": (0, side)}.get(
        name, (int(i) + 1, int(j) + 1)
    )
    if S[place] != want[name][k]:
        return Evidence(f"{what} It was higher than any score of these tiles before the launch.", tuple(tables))
    own = replace(case, a=case.a[r * side :][:side], b=case.b[c * side :][:side])
    highlights: dict[drawing.Place, Highlight] = {place: "input"}
    tables.append(drawing.matrix("S, as it should be", own, S, highlights, place))
    return Evidence(
        f"{what} That score is in row {place[0]}, column {place[1]} of S, in the tile with r = {r} and c = {c}.",
        tuple(tables),
    )


def _edges(name: str, before: np.ndarray, actual: np.ndarray, expected: np.ndarray, first: int) -> Table:
    """Return a table of an edge array before the launch, as the answer left it, and as it should be."""
    shown = drawing.window(first, len(expected))
    yours = tuple(
        Entry(str(actual[k]), "first" if k == first else "wrong" if actual[k] != expected[k] else "") for k in shown
    )
    plain_rows = [tuple(Entry(str(values[k])) for k in shown) for values in (before, expected)]
    return Table(name, tuple(map(str, shown)), (("before", plain_rows[0]), ("yours", yours), ("right", plain_rows[1])))
