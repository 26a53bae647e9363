"""The known ways to get `pointers` wrong."""

import itertools
from typing import Any

import numpy as np

from wavecheck.answers.models import per_cell, recurrence
from wavecheck.answers.models.memory import blank
from wavecheck.answers.pointers.model import NAMES, Pointers
from wavecheck.engine.modelled.mistakes import Mistake, starter

ORDERS = list(itertools.permutations((1, 2, 3)))


def _raw_neighbours(c: Pointers) -> list[Any]:
    """Return the three neighbours' scores, with nothing added for the moves."""
    return [c.at(-1, -1), c.at(-1, 0), c.at(0, -1)]


MISTAKES = (
    starter("writes -1", {"codes": (-1, -1, -1, -1)}, {"codes": (0, -1, -1, -1)}),
    Mistake(
        "up-and-left-swapped",
        "Your kernel writes 3 for up and 2 for left, or takes one neighbour for the other. Up comes from the row "
        "above, and is 2; left comes from the column before, and is 3.",
        {"codes": (0, 1, 3, 2)},
        {"codes": (0, 1, 3, 2), "preference": (1, 3, 2)},
    ),
    Mistake(
        "pointer-codes-swapped",
        "Your kernel finds the right move and gives it another's code. They are 0 stop, 1 diagonal, 2 up, 3 left.",
        *({"codes": (0, *order)} for order in ORDERS[2:]),
        {"codes": (0, 0, 1, 2)},
    ),
    Mistake(
        "tie-order",
        "When several moves give a cell its score, your kernel does not pick diagonal first, then up, then left. "
        "Follow a tie through your code: can a later move replace an equal one, or be tried first? Can both be passed "
        "over?",
        *({"preference": order} for order in ORDERS[1:]),
        *(
            {"move": lambda c, k=k: np.select(recurrence.strictly_best(*c.offers()), (1, 2, 3), k)}
            for k in (0, 3, len(NAMES))
        ),
    ),
    Mistake(
        "zero-not-a-stop",
        "An inner cell whose score is 0 gets a move from your kernel. It is a stop even if a move happens to give "
        "exactly 0. Do you allow for a stop, and can a move win that tie, or overwrite it?",
        {"stops": lambda c: c.i < 0},
        {"stops": lambda c: c.i < 0, "on_border": lambda c: c.i < 0},
        {"stops": lambda c: ~np.any(np.equal(c.offers(), c.at(0, 0)), axis=0)},
        {"stops": lambda c: c.choose(*c.offers()) < 0},
    ),
    Mistake(
        "stops-unwritten",
        "Your kernel writes nothing for a stop, and `moves` may start as garbage. Does a stop's thread reach a line "
        "that stores its 0?",
        {"writes": lambda c: ~c.stops() & ~c.on_border()},
        {"writes": lambda c: ~c.stops() | c.on_border()},
    ),
    Mistake(
        "largest-neighbour",
        "Your kernel compares the three neighbours on equal terms. The diagonal move is worth its neighbour plus "
        "MATCH or MISMATCH, and the other two are worth theirs minus GAP.",
        {"offers": _raw_neighbours, "target": lambda c, offers: c.choose(*offers)},
        {"offers": _raw_neighbours},
    ),
    Mistake(
        "score-for-move",
        "Your kernel writes the cell's score. `moves` is for the code of the move that gave that score.",
        result=lambda c: {"moves": c.store(blank(c.H.shape), c.at(0, 0))},
    ),
    Mistake(
        "match-means-diagonal",
        "Your kernel takes the diagonal only when the bases match. A mismatch can be the move that gave the score.",
        {"diagonal": lambda c: np.where(c.same(), recurrence.Recurrence.diagonal(c), recurrence.NEVER)},
        {"move": lambda c: np.select([c.same(), c.up() >= c.left()], (1, 2), 3)},
    ),
    Mistake(
        "move-never-chosen",
        "One of the three moves never appears in your `moves`. Is each neighbour tested, and has each its own code?",
        *({move: lambda c: recurrence.NEVER} for move in ("diagonal", "up", "left")),
        {"codes": (0, 1, 2, 2)},
    ),
    # To add the pair's score to all three is to compare them on equal terms.
    *(each for each in recurrence.SCORES if each.name != "gap-scored-as-pair"),
    *recurrence.BASES,
    *recurrence.NEIGHBOURS,
    *recurrence.width_mistakes(writes=True),
    *per_cell.MISTAKES,
)

STYLES = (
    {"target": lambda c, offers: c.choose(*offers)},
    {"otherwise": lambda c: 0},
    {"otherwise": lambda c: len(c.codes)},
)
