"""The known ways to get `sweep_step` wrong."""

import numpy as np

from wavecheck.answers.models import per_cell, recurrence
from wavecheck.answers.models.memory import blank, read
from wavecheck.answers.sweep_step.model import SweepStep
from wavecheck.engine.modelled.mistakes import FaultEffect, Mistake, starter

# The neighbours are read from `out`. In one warp, no thread has written it yet.
FAULT_EFFECTS = (FaultEffect("uninitialized", {"at": lambda c, *to: read(blank(c.H.shape), c.index(*c.cell(), *to))}),)

MISTAKES = (
    starter("writes -1", score=lambda c: -1, carried=lambda c: -1),
    Mistake(
        "not-copied-forward",
        "Your kernel computes diagonal d, but not every other cell of H gets to `out`. The next launch reads `out` and "
        "nothing else. What does a thread before that diagonal store, and one after it?",
        {"writes": lambda c: c.computes()},
        {"writes": lambda c: c.computes() | c.on_border()},
        {"writes": lambda c: c.i + c.j <= c.case.d},
        {"writes": lambda c: c.computes() | (c.i + c.j < c.case.d)},
        {"carried": lambda c: np.where(c.on_border(), 0, -1)},
        {"carried": lambda c: -1},
        {"writes": lambda c: c.on_diagonal()},
    ),
    Mistake(
        "others-zeroed",
        "Your kernel writes 0 to cells off diagonal d. Each of those, before that diagonal or after it, keeps its old "
        "value: where can a thread find that?",
        {"carried": lambda c: 0},
        {"carried": lambda c: np.where(c.i + c.j < c.case.d, read(c.H, c.place()), 0)},
    ),
    Mistake(
        "everything-copied",
        "Your kernel copies diagonal d like any other. Does the test for it ever hold? If so, is the new score stored, "
        "and does the copy then overwrite it?",
        computes=lambda c: c.i < 0,
    ),
    Mistake(
        "more-than-one-diagonal",
        "Your kernel computes cells off diagonal d as well. Only inner cells with i + j exactly d are new: which "
        "others get through your tests?",
        *(
            {"on_diagonal": lambda c, test=test: test(c.i + c.j, c.case.d)}
            for test in (np.less_equal, np.greater_equal, lambda total, d: total >= 0)
        ),
        {"computes": lambda c: (c.i + c.j == c.case.d) | ~c.on_border()},
    ),
    Mistake(
        "wrong-diagonal",
        "Your kernel computes another line of cells than diagonal d. Cell (i, j) is on it when row and column "
        "add up to d, with nothing added or taken away.",
        *({"on_diagonal": lambda c, k=k: c.i + c.j == c.case.d + k} for k in (-2, -1, 1, 2)),
        {"on_diagonal": lambda c: c.i - c.j == c.case.d},
        {"on_diagonal": lambda c: c.j - c.i == c.case.d},
        {"on_diagonal": lambda c: c.i == c.j},
        {"on_diagonal": lambda c: c.i == c.case.d},
    ),
    Mistake(
        "score-not-stored",
        "Your kernel copies the other cells, but writes nothing on diagonal d. Does a thread on it get past every "
        "`return`, and does it then store what `cell_score` gives it?",
        {"writes": lambda c: ~c.computes()},
        {"writes": lambda c: ~c.on_diagonal()},
        {"score": lambda c: -1},
    ),
    Mistake(
        "last-row-not-computed",
        "Your kernel copies the cells of diagonal d that are in row m or column n. Those are inner cells too.",
        computes=lambda c: SweepStep.computes(c) & (c.i < c.case.m) & (c.j < c.case.n),
    ),
    Mistake(
        "branches-swapped",
        "Your kernel copies diagonal d and computes the other inner cells: the two cases are the wrong way round.",
        {"on_diagonal": lambda c: c.i + c.j != c.case.d},
        {"computes": lambda c: ~SweepStep.computes(c)},
    ),
    *recurrence.MISTAKES,
    *recurrence.width_mistakes(writes=True),
    *per_cell.MISTAKES,
    *per_cell.BORDER_MISTAKES,
)
