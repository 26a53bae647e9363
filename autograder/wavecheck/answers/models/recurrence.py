"""The recurrence, step by step, and the ways to get it wrong."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavecheck.answers.models.cases import DEFAULT, Case
from wavecheck.answers.models.memory import read
from wavecheck.engine.modelled.mistakes import Mistake, Omission


class Recurrence:
    """Scores the cells (i, j) of H, one for each thread."""

    case: Any
    H: Any
    i: Any
    j: Any

    def width(self) -> int:
        """Return the width that a neighbour's index is worked out with."""
        return self.case.n + 1

    def cell(self) -> tuple[Any, Any]:
        """Return the row and the column that each thread scores."""
        return self.i, self.j

    def index(self, i: Any, j: Any, down: int, right: int) -> Any:
        """Return the index in H of the cell that is `down` rows and `right` columns from (i, j)."""
        width = self.width()
        return i * width + j + (down * width + right)

    def at(self, down: int, right: int) -> np.ndarray:
        """Return the score that each thread reads `down` rows and `right` columns from its cell."""
        return read(self.H, self.index(*self.cell(), down, right))

    def overwritten(self) -> np.ndarray:
        """Return the old score that a `+=` adds each thread's to."""
        return self.at(0, 0)

    def bases(self, a: np.ndarray, b: np.ndarray, i: Any, j: Any) -> tuple[Any, Any]:
        """Return the bases of `a` and `b` that cell (i, j) pairs."""
        return read(a, i - 1), read(b, j - 1)

    def pair(self) -> tuple[Any, Any]:
        """Return the two bases that each thread compares."""
        a, b = self.case.codes
        return self.bases(a, b, *self.cell())

    def same(self) -> np.ndarray:
        """Return which threads find their bases equal."""
        return np.equal(*self.pair())

    def match(self) -> int:
        """Return the score for equal bases."""
        return self.case.scoring.match

    def mismatch(self) -> int:
        """Return the score for unequal bases."""
        return self.case.scoring.mismatch

    def gap(self) -> int:
        """Return the penalty for a gap."""
        return self.case.scoring.gap

    def s(self) -> Any:
        """Return MATCH or MISMATCH for each thread's bases."""
        return np.where(self.same(), self.match(), self.mismatch())

    def diagonal(self) -> Any:
        """Return the score that the diagonal move offers."""
        return self.at(-1, -1) + self.s()

    def up(self) -> Any:
        """Return the score that the move from above offers."""
        return self.at(-1, 0) - self.gap()

    def left(self) -> Any:
        """Return the score that the move from the left offers."""
        return self.at(0, -1) - self.gap()

    def choose(self, diagonal: Any, up: Any, left: Any) -> Any:
        """Return the best of the three moves' scores."""
        return np.maximum(diagonal, np.maximum(up, left))

    def floor(self, score: Any) -> Any:
        """Return the score, raised to 0 if it is below."""
        return np.maximum(score, 0)

    def score(self) -> Any:
        """Return the score of each thread's cell."""
        return self.floor(self.choose(self.diagonal(), self.up(), self.left()))


@dataclass
class Scorer(Recurrence):
    """The recurrence on its own, for a stand-in kernel or for showing the arithmetic."""

    case: Case
    H: np.ndarray
    i: Any
    j: Any


NEVER = -(10**9)


def _gap_moves(value: Any) -> list[dict[str, Any]]:
    """Return model overrides in which `value(model, neighbour's score)` scores up and left, up, or left."""
    up, left = {"up": lambda c: value(c, c.at(-1, 0))}, {"left": lambda c: value(c, c.at(0, -1))}
    return [up | left, up, left]


def _hard_coded() -> list[dict[str, Any]]:
    """Return variants that use the default's number for some of MATCH, MISMATCH and GAP."""
    steps = {name: functools.partial(lambda n, c: getattr(DEFAULT, n), name) for name in ("match", "mismatch", "gap")}
    return [dict(some) for count in (3, 2, 1) for some in itertools.combinations(steps.items(), count)]


def strictly_best(diagonal: Any, up: Any, left: Any) -> list[Any]:
    """Return, for each of the three moves, where it beats both others."""
    return [diagonal > np.maximum(up, left), up > np.maximum(diagonal, left), left > np.maximum(diagonal, up)]


def without_parentheses(*places: tuple[int, ...]) -> Mistake:
    """Return the mistake of writing `i - 1 * width` for `(i - 1) * width`.

    Each of `places` gives one variant: the column offsets (-1 or 0) of the neighbours that are read in that way.
    """

    def index(columns: tuple[int, ...], c: Recurrence, i: Any, j: Any, down: int, right: int) -> Any:
        """Return a neighbour's index in H, with the parentheses left out if its column offset is in `columns`."""
        row = i + down * c.width() if down and right in columns else (i + down) * c.width()
        return row + j + right

    return Mistake(
        "index-parentheses",
        "Your reads from the row above land where `i - 1 * width + j` points. Multiplication comes before subtraction "
        "in C, so the row needs parentheses, inside a macro too.",
        *({"index": functools.partial(index, columns)} for columns in places),
    )


PARENTHESES = without_parentheses((-1, 0))
"""In both reads. In one alone it looks like a missing move, except where row 0 of H may hold any values."""


def _transposed(c: Recurrence, i: Any, j: Any, down: int, right: int) -> Any:
    """Return a neighbour's index as if H were stored column after column."""
    return (j + right) * c.width() + i + down


SCORES = (
    Mistake(
        "scoring-hard-coded",
        "Your kernel uses a number of the lesson's scoring (3, -3 or 2) whatever scoring it is compiled with. "
        "Write MATCH, MISMATCH and GAP, and do not define them yourself: `options=scoring.defines` does.",
        *_hard_coded(),
    ),
    Mistake(
        "mismatch-subtracted",
        "A mismatch raises your score. MISMATCH is already negative, so what happens when you subtract it?",
        mismatch=lambda c: -c.case.scoring.mismatch,
    ),
    Mistake(
        "pair-score-subtracted",
        "Your diagonal move takes the pair's score away. MATCH and MISMATCH carry their own signs, so add either.",
        diagonal=lambda c: c.at(-1, -1) - c.s(),
    ),
    Mistake(
        "mismatch-from-match",
        "You score a mismatch as minus MATCH. That holds for +3 and -3, but MISMATCH is a constant of its own.",
        mismatch=lambda c: -c.case.scoring.match,
    ),
    Mistake(
        "mismatch-free",
        "A mismatch costs nothing in your kernel. The diagonal move adds MISMATCH when the two bases differ.",
        mismatch=lambda c: 0,
    ),
    Mistake(
        "match-inverted",
        "Your kernel rewards bases that differ and penalises bases that are equal. Look at the comparison, and at "
        "which of MATCH and MISMATCH goes with it.",
        same=lambda c: ~Recurrence.same(c),
    ),
    Mistake(
        "always-match",
        "Your kernel scores every pair of bases as a match. Does it compare a base of `a` with a base of `b`?",
        same=lambda c: True,
    ),
    Mistake(
        "never-match",
        "Your kernel scores every pair of bases as a mismatch. Does it compare two bases, and not the pointers `a` and "
        "`b`, or a base with a letter? (Bases are the codes 0 to 3.) Is a MATCH overwritten later?",
        same=lambda c: False,
    ),
    Mistake(
        "comparison-as-score",
        "The diagonal move adds 1 for equal bases and 0 otherwise: that is the value of the comparison itself. "
        "Use the comparison to choose between MATCH and MISMATCH.",
        s=lambda c: c.same() * 1,
    ),
    Mistake(
        "pair-not-scored",
        "Your diagonal move takes the neighbour's score as it is. That move pairs two bases, so it also earns MATCH "
        "or MISMATCH. (`int s = ...` inside an `if` would make a second `s`, which ends with that `if`.)",
        s=lambda c: 0,
    ),
    Mistake(
        "ternary-precedence",
        "Your diagonal move is only ever MATCH or MISMATCH, chosen as if the neighbour were part of the comparison. "
        "In C, `x + p == q ? r : s` means `((x + p) == q) ? r : s`. Put the whole choice in parentheses.",
        {"diagonal": lambda c: np.where(c.at(-1, -1) + c.same(), c.match(), c.mismatch())},
        diagonal=lambda c: np.where(c.at(-1, -1) + c.pair()[0] == c.pair()[1], c.match(), c.mismatch()),
    ),
    Omission(
        "diagonal-neighbour-dropped",
        "Your diagonal move is MATCH or MISMATCH alone. It extends an alignment, so it starts from the score of the "
        "cell up and to the left.",
        diagonal=lambda c: c.s(),
    ),
    Mistake(
        "gap-added",
        "A gap raises your score. GAP is a positive number, and it is a cost.",
        *_gap_moves(lambda c, score: score + c.gap()),
    ),
    Mistake(
        "gap-charged-twice",
        "Your kernel charges GAP twice for one step. A step from above or from the left skips one base.",
        *_gap_moves(lambda c, score: score - 2 * c.gap()),
    ),
    Mistake(
        "gap-free",
        "Your kernel takes a neighbour's score from above or from the left as it is. Each of those two moves opens "
        "a gap, and pays for it.",
        *_gap_moves(lambda c, score: score),
    ),
    Mistake(
        "gap-scored-as-pair",
        "Your moves from above or from the left earn MATCH or MISMATCH. Only the diagonal move pairs two bases; "
        "the other two just pay GAP.",
        *_gap_moves(lambda c, score: score + c.s()),
        _gap_moves(lambda c, score: score + c.s() - c.gap())[0],
        _gap_moves(lambda c, score: score + c.mismatch())[0],
    ),
    Mistake(
        "gap-on-diagonal",
        "Your diagonal move pays GAP as well. It pairs a base with a base, so it has no gap.",
        diagonal=lambda c: Recurrence.diagonal(c) - c.gap(),
    ),
)

BASES = (
    Mistake(
        "base-off-by-one",
        "Your kernel compares the base after the right one, as `a[i]` or `b[j]` would. Row 0 and column 0 stand for "
        "no base at all, so which element of `a` belongs to row 1?",
        {"bases": lambda c, a, b, i, j: (read(a, i), read(b, j))},
        {"bases": lambda c, a, b, i, j: (read(a, i), read(b, j - 1))},
        {"bases": lambda c, a, b, i, j: (read(a, i - 1), read(b, j))},
    ),
    Mistake(
        "sequences-swapped",
        "Your kernel looks up A by the column and B by the row, but A runs down the rows. Are the two exchanged in an "
        "index, or in a call's arguments?",
        bases=lambda c, a, b, i, j: (read(a, j - 1), read(b, i - 1)),
    ),
    Mistake(
        "one-index-for-both",
        "Your kernel looks up both sequences with the same index. A cell compares the base of its row with the base "
        "of its column.",
        {"bases": lambda c, a, b, i, j: (read(a, i - 1), read(b, i - 1))},
        {"bases": lambda c, a, b, i, j: (read(a, j - 1), read(b, j - 1))},
    ),
    Mistake(
        "one-sequence-twice",
        "Your kernel compares a sequence with itself. One base comes from `a`, and the other from `b`.",
        {"bases": lambda c, a, b, i, j: (read(a, i - 1), read(a, j - 1))},
        {"bases": lambda c, a, b, i, j: (read(b, i - 1), read(b, j - 1))},
    ),
)

NEIGHBOURS = (
    Mistake(
        "index-transposed",
        "Your kernel reads H with row and column exchanged. H is stored row after row, so it is the row that is "
        "multiplied by the width.",
        {"index": lambda c, i, j, down, right: (j + right) * (c.case.m + 1) + i + down},
        index=_transposed,
    ),
    Mistake(
        "row-not-scaled",
        "Your index into H does not multiply the row by the width. A step up is a whole row back in memory.",
        {"index": lambda c, i, j, down, right: i + down + j + right},
        {"index": lambda c, i, j, down, right: i * c.width() + j + down + right},
        {"index": lambda c, i, j, down, right: (i + down) * (j + right)},
    ),
    PARENTHESES,
    Mistake(
        "comma-index",
        "Your kernel reads only from row 0 of H, as `H[i, j]` does: in C the comma throws `i` away. H is one flat "
        "array, and needs one index, made from the row, the width and the column.",
        index=lambda c, i, j, down, right: j + right,
    ),
    Mistake(
        "neighbours-ahead",
        "Your kernel reads a neighbour below or to the right. A cell extends shorter alignments, which end above "
        "it and to its left.",
        *(
            {"index": lambda c, i, j, down, right, y=y, x=x: (i + y * down) * c.width() + j + x * right}
            for y, x in ((-1, -1), (-1, 1), (1, -1))
        ),
        {"up": lambda c: c.at(1, 0) - c.gap()},
        {"left": lambda c: c.at(0, 1) - c.gap()},
    ),
    Mistake(
        "diagonal-wrong-neighbour",
        "Your diagonal move starts from the wrong cell. It uses up one base of each sequence, so it comes from one "
        "row up and one column left.",
        *({"diagonal": lambda c, to=to: c.at(*to) + c.s()} for to in ((0, 0), (-1, 0), (0, -1), (-1, 1))),
    ),
)

CHOICE = (
    Mistake(
        "no-zero-floor",
        "Your scores go below zero. A local alignment may start afresh in any cell, so there is a fourth candidate.",
        floor=lambda c, score: score,
    ),
    Omission(
        "diagonal-move-missing",
        "Your scores lack the diagonal move, the only one that can earn a score.",
        diagonal=lambda c: NEVER,
    ),
    Omission(
        "up-move-missing",
        "Your scores lack the move from the cell above. Three neighbours lead into a cell: are all three read, "
        "and do all three always reach the maximum?",
        up=lambda c: NEVER,
    ),
    Omission(
        "left-move-missing",
        "Your scores lack the move from the cell to the left. Three neighbours lead into a cell: does what you "
        "read for this one really hold its score, and do all three always reach the maximum?",
        left=lambda c: NEVER,
    ),
    Omission(
        "gap-moves-missing",
        "Your kernel only ever takes the diagonal move. The cells above and to the left are candidates too.",
        {"up": lambda c: NEVER, "left": lambda c: NEVER},
    ),
    Mistake(
        "minimum-taken",
        "Your kernel keeps the smaller of its candidates. A score is a reward, so the best move is the largest.",
        {"choose": lambda c, diagonal, up, left: np.minimum(diagonal, np.minimum(up, left))},
        {"choose": lambda c, diagonal, up, left: np.maximum(diagonal, np.minimum(up, left))},
        {"floor": lambda c, score: np.minimum(score, 0)},
    ),
    Mistake(
        "moves-summed",
        "Your kernel adds the three moves up. An alignment arrives by only one of them: the best.",
        choose=lambda c, diagonal, up, left: diagonal + up + left,
    ),
    Mistake(
        "first-better-move",
        "Once the move from above beats the diagonal, your kernel no longer tries the move from the left, as an "
        "`else if` would have it. Every candidate must be compared with the best so far.",
        {"choose": lambda c, diagonal, up, left: np.where(up > diagonal, up, np.maximum(diagonal, left))},
        choose=lambda c, diagonal, up, left: np.where(up > np.maximum(diagonal, 0), up, np.maximum(diagonal, left)),
    ),
    Mistake(
        "ties-fall-through",
        "When the best two moves are equal, your kernel can miss both, as happens when each must be strictly `>` both "
        "others. `max` has no such gap.",
        {"choose": lambda c, *moves: np.select(strictly_best(*moves), moves, moves[2])},
        {"choose": lambda c, *moves: np.select(strictly_best(*moves), moves, 0)},
    ),
    Mistake(
        "not-compared-with-best",
        "Your kernel lets a later move replace a better one. Compare each candidate with the best so far, and not "
        "with just one of the others.",
        {"choose": lambda c, diagonal, up, left: np.where(left > diagonal, left, np.maximum(diagonal, up))},
        {"choose": lambda c, diagonal, up, left: np.where(left > up, left, np.maximum(diagonal, up))},
        {"choose": lambda c, diagonal, up, left: np.select([left > 0, up > 0], [left, up], diagonal)},
    ),
    Mistake(
        "first-positive-move",
        "Your kernel takes the first move that is above 0 and tries no other, as a chain of `else if` would have it. "
        "A later move may be better still.",
        choose=lambda c, diagonal, up, left: np.select([diagonal > 0, up > 0], [diagonal, up], left),
    ),
    Mistake(
        "bases-choose-the-move",
        "Your kernel takes the diagonal move only when the bases match. A mismatch may be the best move too: "
        "the bases decide what the diagonal earns, and the maximum decides the move.",
        {"choose": lambda c, diagonal, up, left: np.where(c.same(), diagonal, np.maximum(up, left))},
        diagonal=lambda c: np.where(c.same(), Recurrence.diagonal(c), NEVER),
    ),
    Mistake(
        "old-score-kept",
        "What your kernel writes depends on the cell's own old value in H, which may be rubbish. A score comes only "
        "from the three neighbours, or is 0.",
        {"floor": lambda c, score: np.maximum(score, c.at(0, 0))},
        {"floor": lambda c, score: np.maximum(score, 0) + c.overwritten()},
    ),
    Mistake(
        "wrong-cell-scored",
        "Each of your threads works out the score of another cell than the one it writes. Check the row and the "
        "column that go into the recurrence, and their order.",
        {"cell": lambda c: (c.j, c.i)},
        {"cell": lambda c: (c.i - 1, c.j - 1)},
        {"cell": lambda c: (c.i + 1, c.j + 1)},
    ),
)


def width_mistakes(writes: bool) -> tuple[Mistake, ...]:
    """Return the mistakes of a wrong width where H is read and, if the kernel `writes` a matrix, where it writes."""

    def variants(*widths: Any) -> list[dict[str, Any]]:
        """Return model overrides that use each of `widths` as the row length for reading, for writing, or for both."""
        places = [("width",), ("out_width",), ("width", "out_width")] if writes else [("width",)]
        return [dict.fromkeys(steps, width) for width in widths for steps in places]

    return (
        Mistake(
            "width-n",
            "Your kernel steps from row to row by n elements. A row of H also holds column 0: how long is it?",
            *variants(lambda c: c.case.n),
            {"index": lambda c, i, j, down, right: i * c.width() + j + down * c.case.n + right},
        ),
        Mistake(
            "width-from-m",
            "Your kernel takes the length of a row from m. But m counts the bases down the side; "
            "a row has a cell for each column.",
            *variants(lambda c: c.case.m + 1, lambda c: c.case.m),
        ),
        Mistake(
            "width-plus-two",
            "Your kernel steps from row to row by n + 2 elements. Is 1 added twice, for instance by passing the "
            "width to a function that expects n?",
            width=lambda c: c.case.n + 2,
        ),
        Mistake(
            "size-hard-coded",
            "Your kernel takes a row to be 10 cells long, as in the running example. Work the width out from n.",
            *variants(lambda c: 10),
        ),
    )


MISTAKES = (*CHOICE, *SCORES, *BASES, *NEIGHBOURS)
