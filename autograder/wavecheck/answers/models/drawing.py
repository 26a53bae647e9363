"""Evidence about a matrix: the student's beside the right one, and the arithmetic of one cell."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wavecheck.answers.models.cases import Case
from wavecheck.answers.models.recurrence import Scorer
from wavecheck.engine.arrays import unwritten
from wavecheck.engine.evidence import Entry, Highlight, Table

Place = tuple[int, int]
Highlights = Mapping[Place, Highlight]

MOST_SHOWN = 8


def number(value: Any) -> str:
    """Format a value for a table. An unwritten one is "?"."""
    if unwritten(np.asarray(value)):
        return "?"
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def describe_element(value: Any) -> str:
    """Say what an element holds: "is 3", or "was never written"."""
    return "was never written" if unwritten(np.asarray(value)) else f"is {number(value)}"


def first_wrong(wrong_mask: np.ndarray) -> Place:
    """Return the first wrong cell in sweep order, since later cells may only have inherited the error."""
    return min(((int(i), int(j)) for i, j in np.argwhere(wrong_mask)), key=lambda place: (sum(place), place))


def wrong_highlights(wrong_mask: np.ndarray, first: Place) -> Highlights:
    """Return a highlight for each cell in `wrong_mask`, with a stronger one for the `first`."""
    highlights: dict[Place, Highlight] = {(int(i), int(j)): "wrong" for i, j in np.argwhere(wrong_mask)}
    return highlights | {first: "first"}


def input_highlights(place: Place) -> Highlights:
    """Return a highlight for each of the three neighbours that the cell at `place` is computed from."""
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


def matrix(title: str, case: Case, values: np.ndarray, highlights: Highlights, focus: Place) -> Table:
    """Return a table of the `values` around the cell `focus`, with these highlights."""
    return table(title, case, lambda i, j: Entry(number(values[i, j]), highlights.get((i, j), "")), focus)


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
    case: Case, name: str, actual: np.ndarray, expected: np.ndarray, wrong_mask: np.ndarray, inputs: bool
) -> tuple[Place, str, tuple[Table, Table]]:
    """Return the first wrong cell, a sentence on it, and tables of the answer's matrix and the right one.

    With `inputs`, the right one highlights the three cells that the wrong one is computed from.
    """
    place = first_wrong(wrong_mask)
    holds = describe_element(actual[place])
    what = f"Row {place[0]}, column {place[1]} of `{name}` {holds}, and should be {expected[place]}."
    yours = matrix(f"Your {name}", case, actual, wrong_highlights(wrong_mask, place), place)
    return (
        place,
        what,
        (yours, matrix(f"The right {name}", case, expected, input_highlights(place) if inputs else {}, place)),
    )
