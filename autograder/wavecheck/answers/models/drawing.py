"""Evidence about a matrix: the student's beside the right one, and the arithmetic of one cell."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.recurrence import Scorer
from wavecheck.engine.arrays import unwritten
from wavecheck.engine.evidence import Entry, Mark, Table

Place = tuple[int, int]
Marks = Mapping[Place, Mark]

MOST_SHOWN = 8


def number(value: Any) -> str:
    """Format a value for a table. An unwritten one is "?"."""
    if unwritten(np.asarray(value)):
        return "?"
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def describe_element(value: Any) -> str:
    """Say what an element holds: "is 3", or "was never written"."""
    return "was never written" if unwritten(np.asarray(value)) else f"is {number(value)}"


def first_wrong(wrong: np.ndarray) -> Place:
    """Return the first wrong cell in sweep order, since later cells may only have inherited the error."""
    return min(((int(i), int(j)) for i, j in np.argwhere(wrong)), key=lambda place: (sum(place), place))


def wrong_marks(wrong: np.ndarray, first: Place) -> Marks:
    """Return marks for the wrong cells, with its own for the `first`."""
    marks: dict[Place, Mark] = {(int(i), int(j)): "wrong" for i, j in np.argwhere(wrong)}
    return marks | {first: "first"}


def input_marks(place: Place) -> Marks:
    """Return marks for the three neighbours that a cell is worked out from."""
    i, j = place
    return dict.fromkeys([(i - 1, j - 1), (i - 1, j), (i, j - 1)], "input") if i and j else {}


def window(focus: int, size: int, most: int = MOST_SHOWN) -> range:
    """Return the range of at most `most` indices around `focus` that a table shows."""
    start = max(0, min(focus - most // 2, size - most))
    return range(start, min(size, start + most))


def table(title: str, case: Case, cell: Callable[[int, int], Entry], focus: Place, most: int = MOST_SHOWN) -> Table:
    """Return a table of the cells around `focus`, with bases on the axes."""
    rows, columns = window(focus[0], case.m + 1, most), window(focus[1], case.n + 1, most)
    if len(rows) * len(columns) < case.size:
        title += " (a part)"
    return Table(
        title,
        tuple(f"{j} {case.b[j - 1]}" if j else "0" for j in columns),
        tuple((f"{i} {case.a[i - 1] if i else ' '}", tuple(cell(i, j) for j in columns)) for i in rows),
    )


def matrix(title: str, case: Case, values: np.ndarray, marks: Marks, focus: Place) -> Table:
    """Return a table of the `values` around `focus`, with their marks."""
    return table(title, case, lambda i, j: Entry(number(values[i, j]), marks.get((i, j), "")), focus)


def arithmetic(case: Case, H: np.ndarray, place: Place) -> str:
    """Write out the three moves into an inner cell, and their maximum."""
    i, j = place
    cell, scoring = Scorer(case, H, i, j), case.scoring
    name, s = ("MATCH", scoring.match) if cell.same() else ("MISMATCH", f"({scoring.mismatch})")
    rows = [
        ("diagonal", f"H({i - 1}, {j - 1}) + {name}", f"{H[i - 1, j - 1]} + {s}", cell.diagonal()),
        ("up", f"H({i - 1}, {j}) - GAP", f"{H[i - 1, j]} - {scoring.gap}", cell.up()),
        ("left", f"H({i}, {j - 1}) - GAP", f"{H[i, j - 1]} - {scoring.gap}", cell.left()),
    ]
    wide = [max(len(str(row[k])) for row in rows) for k in range(3)]
    lines = [f"{move:{wide[0]}}  {rule:{wide[1]}} = {sums:{wide[2]}} = {total}" for move, rule, sums, total in rows]
    return "\n".join(
        [
            f"Cell ({i}, {j}) pairs {case.a[i - 1]} with {case.b[j - 1]}: a {name.lower()}.",
            *(f"  {line}" for line in lines),
            f"The largest of these and 0 is {cell.score()}.",
        ]
    )


def compare_matrices(
    case: Case, name: str, got: np.ndarray, want: np.ndarray, wrong: np.ndarray, inputs: bool
) -> tuple[Place, str, tuple[Table, Table]]:
    """Return the first wrong cell, a sentence on it, and tables of both matrices, with its `inputs` marked if asked."""
    place = first_wrong(wrong)
    what = f"Row {place[0]}, column {place[1]} of `{name}` {describe_element(got[place])}, and should be {want[place]}."
    yours = matrix(f"Your {name}", case, got, wrong_marks(wrong, place), place)
    return place, what, (yours, matrix(f"The right {name}", case, want, input_marks(place) if inputs else {}, place))
