"""The reference for every task of lesson 15.

Cell (p, q) is p rows and q columns from the starting corner, and is on diagonal p + q. `cell` gives its row and column.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wavecheck.answers.models.cases import Case, KernelCase
from wavecheck.answers.models.memory import blank
from wavefront import Scoring
from wavefront.tasks import TASKS, Task, wording
from wavefront.tasks.task import MOVES, PADDED_TO, WALL

Place = tuple[int, int]
BACK = {"diagonal": (1, 1), "vertical": (1, 0), "horizontal": (0, 1)}


@dataclass(frozen=True)
class TaskCase(KernelCase):
    """Every price is multiplied by `scale`, which a driver is not told."""

    task: Task = TASKS[0]
    scale: int = 1

    first_diagonal: ClassVar[int] = 0


def steps_along(case: Case, d: int) -> range:
    """Return the cells of diagonal d, each as p, its distance in rows from the starting corner."""
    return range(max(0, d - case.n), min(case.m, d) + 1)


def element(values: Sequence[int], index: int) -> int:
    """Return `values[index]`, or 0 if that is out of bounds, as on the simulator."""
    return values[index] if 0 <= index < len(values) else 0


class Rules:
    """A task's four choices as steps, each of which a mistake can replace. H is a flat list."""

    def __init__(self, case: TaskCase) -> None:
        """Take the recurrence, layout, corner and tie rule from the case's task, with its scoring and sequences."""
        self.case: Any = case
        task = case.task
        self.recurrence, self.layout, self.ties = task.recurrence, task.layout, task.ties
        self.from_bottom, self.from_right = task.from_bottom, task.from_right
        self.scoring = case.scoring
        self.a, self.b = (codes.tolist() for codes in case.codes)

    def cell(self, p: int, q: int) -> Place:
        """Return the row and column of the cell that is p rows and q columns from the starting corner."""
        return self.case.m - p if self.from_bottom else p, self.case.n - q if self.from_right else q

    def padded(self, count: int) -> int:
        """Return `count` rounded up to a whole padded line."""
        return -(-count // PADDED_TO) * PADDED_TO

    def shape(self) -> Place:
        """Return the shape of `H` in the task's layout."""
        m, n = self.case.m, self.case.n
        if self.layout == "rows":
            return m + 1, self.padded(n + 1)
        if self.layout == "columns":
            return n + 1, self.padded(m + 1)
        return m + n + 1, (m if self.layout == "diagonals by row" else n) + 1

    def slot(self, p: int, q: int) -> Place:
        """Return the two indices at which the task's layout stores the cell (p, q) in H."""
        i, j = self.cell(p, q)
        slots = {"rows": (i, j), "columns": (j, i), "diagonals by row": (p + q, i), "diagonals by column": (p + q, j)}
        return slots[self.layout]

    @functools.cached_property
    def width(self) -> int:
        """The number of slots in a line of H."""
        return self.shape()[1]

    def place(self, p: int, q: int) -> int:
        """Return the flat index in H of the cell (p, q)."""
        line, slot = self.slot(p, q)
        return line * self.width + slot

    def base(self, steps: int, length: int, backwards: bool) -> int:
        """Return the index of the base that is so many rows or columns from the border."""
        return length - steps if backwards else steps - 1

    def bases(self, p: int, q: int) -> Place:
        """Return the two bases that the cell (p, q) pairs."""
        x = element(self.a, self.base(p, self.case.m, self.from_bottom))
        return x, element(self.b, self.base(q, self.case.n, self.from_right))

    def distance(self, x: int, y: int) -> int:
        """Return how far apart two bases are, for time warping."""
        return abs(x - y)

    def is_free(self, way: str, p: int, q: int) -> bool:
        """Return True if this gap costs nothing in an overlap alignment."""
        return q == 0 if way == "vertical" else p == self.case.m

    def price(self, way: str, p: int, q: int) -> int | None:
        """Return what the move `way` into cell (p, q) adds to its neighbour's score, or None if that move is not
        allowed.
        """
        if way != "diagonal" and self.recurrence != "warping":
            free = self.recurrence == "overlap" and self.is_free(way, p, q)
            return 0 if free else {"edit": 1, "common": 0}.get(self.recurrence, -self.scoring.gap)
        x, y = self.bases(p, q)
        prices = {"edit": int(x != y), "common": 1 if x == y else None, "warping": self.distance(x, y)}
        return prices.get(self.recurrence, self.scoring.match if x == y else self.scoring.mismatch)

    def neighbour(self, way: str, p: int, q: int) -> Place:
        """Return the cell from which `way` leads into (p, q)."""
        return p - BACK[way][0], q - BACK[way][1]

    def offers(self, H: Sequence[int], p: int, q: int) -> dict[str, int]:
        """Return the score that each allowed move would give cell (p, q), by the move's name, in the order that breaks
        ties.
        """
        prices = {way: self.price(way, p, q) for way in self.ties if p >= BACK[way][0] and q >= BACK[way][1]}
        return {
            way: _as_int32(element(H, self.place(*self.neighbour(way, p, q))) + self.case.scale * price)
            for way, price in prices.items()
            if price is not None
        }

    def keeps_lowest(self) -> bool:
        """Return True if the recurrence takes the lowest offer, and not the highest."""
        return self.recurrence in ("edit", "warping")

    def inner(self, H: Sequence[int], p: int, q: int) -> Place:
        """Return the score and the move of an inner cell."""
        offers = self.offers(H, p, q)
        way = (min if self.keeps_lowest() else max)(offers, key=offers.__getitem__)
        return offers[way], MOVES[way]

    def border_score(self, H: Sequence[int], way: str, p: int, q: int) -> int:
        """Return the score of a border cell that is entered by `way`."""
        return WALL if self.recurrence == "warping" else self.offers(H, p, q)[way]

    def border(self, H: Sequence[int], p: int, q: int) -> Place:
        """Return the score and the move of a border cell."""
        way = "vertical" if p else "horizontal"
        return (self.border_score(H, way, p, q), MOVES[way]) if p or q else (0, 0)

    def worked_out(self, H: Sequence[int], p: int, q: int) -> Place:
        """Return the score and the move of any cell."""
        return self.inner(H, p, q) if p and q else self.border(H, p, q)

    def walk(self, moves: Sequence[int], end: Place | None = None) -> list[Place]:
        """Return each cell from the starting corner to the far one, or to another `end`."""
        ways = dict(zip(MOVES.values(), MOVES, strict=True))
        path = [end or (self.case.m, self.case.n)]
        while way := ways.get(moves[self.place(*path[-1])]):
            path.append(self.neighbour(way, *path[-1]))
        return path[::-1]


def _as_int32(value: int) -> int:
    """Wrap a number round as a C `int` does."""
    return (value + 2**31) % 2**32 - 2**31


@dataclass(frozen=True, eq=False)
class Solved:
    """`H` and `moves` are in the task's layout. `p` and `q` say which cell each element is, and are -1 if none."""

    rules: Rules
    H: np.ndarray
    moves: np.ndarray
    p: np.ndarray
    q: np.ndarray

    def as_matrix(self, array: np.ndarray) -> np.ndarray:
        """Rearrange an array from the task's layout into rows and columns."""
        case = self.rules.case
        matrix = np.zeros((case.m + 1, case.n + 1), array.dtype)
        for p, q in np.ndindex(matrix.shape):
            matrix[self.rules.cell(p, q)] = array[self.rules.slot(p, q)]
        return matrix

    def offers(self, p: int, q: int) -> dict[str, int]:
        """Return the score that each allowed move would give cell (p, q), by the move's name."""
        return self.rules.offers(self.H.ravel().tolist(), p, q)

    def tied(self) -> dict[Place, frozenset[str]]:
        """Return, for each inner cell, the set of moves that give it its score."""
        H, rules = self.H.ravel().tolist(), self.rules
        cells = ((p, q) for p in range(1, rules.case.m + 1) for q in range(1, rules.case.n + 1))
        return {
            at: frozenset(way for way, offer in rules.offers(H, *at).items() if offer == H[rules.place(*at)])
            for at in cells
        }

    def arithmetic(self, p: int, q: int) -> str:
        """Write out how one cell gets its score and its move."""
        rules, task = self.rules, self.rules.case.task
        score, move = self.H[rules.slot(p, q)], self.moves[rules.slot(p, q)]
        if not (p or q):
            return f"Cell {rules.cell(p, q)} is the starting corner. Its score is 0, and its move is 0."
        if not (p and q) and task.recurrence == "warping":
            return f"Cell {rules.cell(p, q)} is on the border. Its score is {WALL}, and its move is {move}."
        offers, lines = self.offers(p, q), []
        for way in (way for way in MOVES if way in offers or (p and q)):
            start, price = rules.neighbour(way, p, q), rules.price(way, p, q)
            sum_ = "is closed, since the bases differ"
            if price is not None:
                sum_ = f"{self.H[rules.slot(*start)]} {'-' if price < 0 else '+'} {abs(price)} = {offers[way]}"
            lines.append(f"  {way:<10}  from cell {rules.cell(*start)}  {sum_}")
        if not (p and q):
            return "\n".join(
                [f"Cell {rules.cell(p, q)} is on the border, and has one way in.", *lines, f"Its move is {move}."]
            )
        case = rules.case
        x, y = rules.base(p, case.m, rules.from_bottom), rules.base(q, case.n, rules.from_right)
        best = [way for way in offers if offers[way] == score]
        tie = f", a tie that {best[0]} wins" if len(best) > 1 else ""
        return "\n".join(
            [
                f"Cell {rules.cell(p, q)} compares a[{x}] = {case.a[x]} with b[{y}] = {case.b[y]}.",
                *lines,
                f"The {wording.lowest_or_highest(task)} is {score}{tie}, so its move is {move}.",
            ]
        )


def solved(case: TaskCase) -> Solved:
    """Return the right `H` and `moves` for a case's task and sequences."""
    return _solved(case.task, case.a, case.b, case.scoring, case.scale)


@functools.lru_cache(maxsize=512)
def _solved(task: Task, a: str, b: str, scoring: Scoring, scale: int) -> Solved:
    """Fill `H` and `moves`, cell by cell."""
    rules = Rules(case := TaskCase(a, b, scoring, task=task, scale=scale))
    H = blank(rules.shape()).ravel().tolist()
    moves, ps, qs = H.copy(), [-1] * len(H), [-1] * len(H)
    for p in range(case.m + 1):
        for q in range(case.n + 1):
            at = rules.place(p, q)
            (H[at], moves[at]), ps[at], qs[at] = rules.worked_out(H, p, q), p, q
    return Solved(rules, *(np.array(each, np.int32).reshape(rules.shape()) for each in (H, moves, ps, qs)))
