"""What a right `walk` does, step by step, and how a wrong result is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from wavecheck.answers.models import drawing
from wavecheck.answers.models.cases import Case
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Highlight
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.function import FunctionModel
from wavecheck.engine.running.values import describe_object
from wavefront.bio import reference
from wavefront.bio.reference import DIAGONAL, LEFT, STOP, UP

STEPS = {DIAGONAL: (1, 1), UP: (1, 0), LEFT: (0, 1)}
ARROWS = "·↖↑←"


@dataclass(frozen=True)
class WalkCase(Case):
    """A case with the cell that the walk starts from."""

    start: tuple[int, int] = (0, 0)

    def on(self, a: str, b: str) -> Iterator[Self]:
        """Yield this case moved to shorter sequences, from a cell that they have."""
        row, column = self.start
        for i, j in dict.fromkeys([(row, column), (row - self.m + len(a), column - self.n + len(b))]):
            if 0 <= i <= len(a) and 0 <= j <= len(b):
                yield replace(self, a=a, b=b, start=(i, j))


class Walk(FunctionModel):
    """The model of `walk`, which follows the moves back from a cell and spells the alignment."""

    remarks: ClassVar = {"number-joined-to-string": "A row is made of characters: bases, or `-`."}

    end = (0, 0)

    def __init__(self, case: WalkCase) -> None:
        """Compute the right matrix of moves for the case's sequences."""
        super().__init__(case)
        self.moves = reference.moves(case.finished, *case.codes, case.scoring)

    def arguments(self) -> tuple[Any, ...]:
        """Return the arguments of the student's function: the moves, both sequences, and the starting cell."""
        return self.moves.copy(), self.case.a, self.case.b, *self.case.start

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        return f"a = {self.case.a}, b = {self.case.b}, from row {self.case.start[0]}, column {self.case.start[1]}"

    def start(self) -> tuple[int, int]:
        """Return the cell that the walk starts from."""
        return self.case.start

    def move(self, i: int, j: int) -> int:
        """Return the move that is read for cell (i, j)."""
        return self.moves[i, j]

    def goes_on(self, i: int, j: int, taken: int) -> bool:
        """Return True if the walk takes another step from (i, j), having `taken` so many."""
        return self.move(i, j) != STOP

    def step(self, move: int) -> tuple[int, int]:
        """Return how many rows up and columns left a move goes."""
        return STEPS.get(move, STEPS[LEFT])

    def base_a(self, i: int, j: int) -> str:
        """Return the base of `a` for cell (i, j)."""
        return self.case.a[i - 1]

    def base_b(self, i: int, j: int) -> str:
        """Return the base of `b` for cell (i, j)."""
        return self.case.b[j - 1]

    def column(self, move: int, i: int, j: int) -> tuple[str, str]:
        """Return the two characters that a move adds to the alignment."""
        down, across = STEPS.get(move, STEPS[LEFT])
        return self.base_a(i, j) if down else "-", self.base_b(i, j) if across else "-"

    def path(self) -> list[tuple[int, int]]:
        """Return the cells whose moves are taken, and then the cell where the walk ends."""
        cells = [self.start()]
        while self.goes_on(*cells[-1], len(cells) - 1):
            (i, j), (up, left) = cells[-1], self.step(self.move(*cells[-1]))
            cells.append((i - up, j - left))
            if len(cells) > 100:
                for i, j in cells:  # a real walk looks up its bases on the way, and may run off them first
                    self.column(self.move(i, j), i, j)
                raise Stop("timeout", "")
        return cells

    def columns(self) -> list[tuple[str, str]]:
        """Return the columns of the alignment, last first."""
        *cells, self.end = self.path()
        return [self.column(self.move(i, j) or LEFT, i, j) for i, j in cells]  # an `else` takes a stop for a move left

    def after_the_loop(self) -> list[tuple[str, str]]:
        """Return the columns that are added for the cell `end`, where the walk has stopped: none."""
        return []

    def spelt(self, characters: list[str]) -> str:
        """Return one row, backwards, from its characters in the order that the walk meets them."""
        return "".join(characters)

    def rows(self, backwards_a: str, backwards_b: str) -> tuple[str, str]:
        """Return the two rows of the alignment, given them backwards."""
        return backwards_a[::-1], backwards_b[::-1]

    def returned(self) -> tuple[str, str]:
        """Follow the moves back from the starting cell, and return the two rows of the alignment."""
        columns = self.columns() + self.after_the_loop()
        return self.rows(self.spelt([x for x, _ in columns]), self.spelt([y for _, y in columns]))

    def read(self, value: Any) -> Result:
        """Return the answer's two strings as `row_a` and `row_b`. Raise `Stop` if it returned anything else."""
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise Stop("wrong-return", f"walk must return two strings, but yours returned {describe_object(value)}.")
        if others := [row for row in value if not isinstance(row, str)]:
            advice = ' `"".join(...)` makes a string from a list of characters.' if isinstance(others[0], list) else ""
            raise Stop("wrong-return", f"Each row must be a string, but yours is {describe_object(others[0])}.{advice}")
        return {"row_a": np.array(value[0]), "row_b": np.array(value[1])}


def explain(model: Walk, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe wrong rows, with the right walk marked on the moves."""
    case, path, want = model.case, model.path(), model.returned()
    highlights: dict[drawing.Place, Highlight] = dict.fromkeys(path, "input")

    def cell(i: int, j: int) -> Entry:
        """Return the table entry for cell (i, j): its move's code and arrow, and any highlight."""
        return Entry(f"{model.moves[i, j]}{ARROWS[model.moves[i, j]]}", highlights.get((i, j), ""))

    lines = [
        f"({i}, {j}) holds {model.moves[i, j]} {ARROWS[model.moves[i, j]]}: {x} in A's row, {y} in B's"
        for (i, j), (x, y) in zip(path, model.columns(), strict=False)
    ]
    yours = tuple(_clipped(str(actual[name])) for name in ("row_a", "row_b"))
    return Evidence(
        f"Your walk returned `{yours}`, and should return `{want}`.",
        (drawing.table("moves", case, cell, case.start),),
        "\n".join([*lines, f"{path[-1]} holds 0: stop, and add nothing"]),
    )


def _clipped(row: str) -> str:
    """Return a row cut to 40 characters, for a message."""
    return row if len(row) <= 40 else row[:40] + "..."
