"""What a right `diagonal_lengths` does, step by step, and how a wrong result is shown."""

from typing import Any

from wavecheck.answers.models import drawing
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Entry, Evidence, Table
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.function import FunctionModel
from wavecheck.engine.running.values import as_numbers, describe_object


class Lengths(FunctionModel):
    """The model of `diagonal_lengths`, which counts the inner cells of each diagonal."""

    kept = slice(None)  # the diagonals whose counts end up in the list

    def arguments(self) -> tuple[int, int]:
        """Return the arguments that the student's function is called with: m and n."""
        return self.case.m, self.case.n

    def setting(self) -> str:
        """Describe the case's sizes in words, for the student's report."""
        return f"m = {self.case.m}, n = {self.case.n}"

    def effort(self) -> int:
        """Return how many lines of Python to allow for: an answer may look at every cell once for each diagonal."""
        return self.case.size * (self.case.m + self.case.n) // 10 + super().effort()

    def sizes(self) -> tuple[int, int]:
        """Return m and n, as the function uses them."""
        return self.case.m, self.case.n

    def first(self) -> int:
        """Return the first diagonal that is counted."""
        return 2

    def last(self) -> int:
        """Return the last diagonal that is counted."""
        return sum(self.sizes())

    def top(self, d: int, m: int, n: int) -> int:
        """Return the first row of diagonal d."""
        return max(1, d - n)

    def bottom(self, d: int, m: int, n: int) -> int:
        """Return the last row of diagonal d."""
        return min(m, d - 1)

    def count(self, top: int, bottom: int) -> int:
        """Return how many rows there are from `top` to `bottom`."""
        return bottom - top + 1

    def returned(self) -> list[int]:
        """Return the number of inner cells on each diagonal, from the first to the last."""
        m, n = self.sizes()
        diagonals = range(self.first(), self.last() + 1)[self.kept]
        return [self.count(self.top(d, m, n), self.bottom(d, m, n)) for d in diagonals]

    def read(self, value: Any) -> Result:
        """Return the answer's list as the array `lengths`. Raise `Stop` unless it is a list of numbers."""
        lengths = as_numbers(value)
        if lengths is None or lengths.ndim != 1:
            raise Stop(
                "wrong-return", f"Return a list of numbers, one for each diagonal. Yours is {describe_object(value)}."
            )
        return {"lengths": lengths}


def explain(model: Lengths, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe the first diagonal whose length is wrong."""
    case, yours, want = model.case, actual["lengths"].tolist(), model.returned()
    k = next((k for k, (x, y) in enumerate(zip(yours, want, strict=False)) if x != y), min(len(yours), len(want)))
    if len(yours) == len(want):
        what = f"Your count for d = {k + 2} is {yours[k]}, and should be {want[k]}."
    else:
        what = f"Your list has {len(yours)} counts. From d = 2 to d = {case.m + case.n} there should be {len(want)}."
    shown = drawing.window(k, max(len(yours), len(want)), most=12)

    def row(counts: list[int], marked: bool) -> tuple[Entry, ...]:
        """Return a table row of the `counts` in view. If `marked`, the first wrong one is highlighted."""
        return tuple(
            Entry(str(counts[x]) if x < len(counts) else "", "first" if marked and x == k else "") for x in shown
        )

    lists = Table(
        "Counts, by d", tuple(str(x + 2) for x in shown), (("yours", row(yours, True)), ("right", row(want, False)))
    )
    rows, columns = range(1, min(case.m, 8) + 1), range(1, min(case.n, 8) + 1)
    cells = Table(
        "d of each inner cell",
        tuple(map(str, columns)),
        tuple((str(i), tuple(Entry(str(i + j), "input" if i + j == k + 2 else "") for j in columns)) for i in rows),
    )
    return Evidence(what, (lists, cells))
