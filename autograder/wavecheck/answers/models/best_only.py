"""What the kernels that keep no matrix share. Only their best score shows, so fewer mistakes can be told apart."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from random import Random
from typing import Any

import numpy as np

from wavecheck.answers.models import drawing, inputs, recurrence
from wavecheck.answers.models.cases import Case
from wavecheck.engine.evidence import Evidence, Highlight
from wavecheck.engine.modelled.mistakes import WRITE_IT, Idle, Mistake
from wavefront.bio import reference

# Each best alignment needs one thing: a gap or two in a row each way, a mismatch, a fresh start, a border, no more.
REVEALING = (
    ("ACTGA", "ACGA"), ("ACGA", "ACTGA"), ("ACTTGA", "ACGA"), ("ACGA", "ACTTGA"), ("ACTGA", "ACCGA"),
    ("TTACG", "GGACG"), ("ACGTT", "ACGAA"), ("TTAC", "ACG"), ("ACG", "TTAC"), ("AAC", "ACC"), ("ACA", "AAAC"),
    ("AAAA", "AA"), ("AA", "AAAA"), ("CAG", "GTC"),
)  # fmt: skip
# A best score of 0, or of one MATCH, is all that these leave to see.
ALIKE = (
    "never-match", "diagonal-move-missing", "pair-not-scored", "diagonal-neighbour-dropped", "ternary-precedence",
    "minimum-taken",
)  # fmt: skip
# These need a matrix in memory.
INAPT = ("old-score-kept", "wrong-cell-scored")


class Rolling(recurrence.Recurrence):
    """The recurrence in a kernel that keeps no matrix, and only each thread's best score."""

    def keep(self, mine: Any, score: Any) -> Any:
        """Return a thread's best score so far, `mine`, after it has seen `score`."""
        return np.maximum(mine, score)

    def rounds(self, *shape: int) -> Iterator[tuple[int, ...]]:
        """Yield the index of each round of the kernel's loops, with `same` and `s` giving that round's values.

        Neither depends on a score, so they are worked out for all rounds at once. `i` and `j` must have the rounds
        along their first axes, and `shape` is theirs together, with the threads last.
        """
        same, s = np.broadcast_to(self.same(), shape), np.broadcast_to(self.s(), shape)
        for index in itertools.product(*map(range, shape[:-1])):
            vars(self).update(same=partial(same.__getitem__, index), s=partial(s.__getitem__, index))
            yield index


def pairs(rng: Random) -> Iterable[inputs.Pair]:
    """Return small pairs whose best score shows each step of the recurrence."""
    return [*inputs.permute_bases(rng, *REVEALING), *inputs.small_pairs(rng)]


def explain(case: Case, name: str, actual: Any) -> Evidence:
    """Describe a wrong best score beside the right matrix, since the student's was never stored."""
    best, *cell = reference.best_cell(case.finished)
    place = cell[0], cell[1]
    what = f"`{name}` {drawing.describe_element(actual)}, and should be {best}"
    highlights: dict[drawing.Place, Highlight] = {place: "input"} if best else {}
    tables = (drawing.matrix("The matrix that it should sweep", case, case.finished, highlights, place),)
    if not best:
        return Evidence(f"{what}, since no cell is above 0.", tables)
    working = drawing.arithmetic(case, case.finished, place)
    return Evidence(f"{what}, the score in row {place[0]}, column {place[1]}.", tables, working)


def no_growth(where: str, *variants: dict[str, Any]) -> Mistake:
    """Return the mistake in which the diagonal move ignores its neighbour's score. `where` goes into its hint."""
    return Mistake(
        "scores-never-grow",
        "Your best score is never more than one MATCH, so no cell builds on its diagonal neighbour. "
        f"{where}, and does the diagonal move add MATCH or MISMATCH, in parentheses, to that neighbour's score?",
        {"diagonal": lambda c: c.s()},
        *variants,
    )


MISTAKES = (
    Idle(
        "best-stays-zero",
        f"Your best score is always 0, as the starter's is. {WRITE_IT} If you have: does a cell with equal bases get "
        "a score above 0, and does that reach `mine`? (`int mine = ...` inside the loop would make a second `mine`.)",
        keep=lambda c, mine, score: mine,
    ),
    Mistake(
        "last-score-for-best",
        "Each of your threads keeps its last score, not its highest. A local alignment may end in any cell, so `mine` "
        "must never go down.",
        keep=lambda c, mine, score: score,
    ),
    Mistake(
        "scores-summed",
        "Each of your threads adds its scores up. `mine` is the highest of them.",
        keep=lambda c, mine, score: mine + score,
    ),
    *(each for each in (*recurrence.CHOICE, *recurrence.SCORES) if each.name not in (*ALIKE, *INAPT)),
)
