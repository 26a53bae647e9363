"""The known ways to get `one_pass` wrong."""

from wavecheck.answers.models import per_cell, recurrence
from wavecheck.engine.modelled.mistakes import Mistake, starter

MISTAKES = (
    starter(
        "writes -1",
        {"score": lambda c: -1, "border": lambda c: -1},
        {"score": lambda c: -1},
    ),
    *(each for each in recurrence.MISTAKES if each is not recurrence.PARENTHESES),
    recurrence.without_parentheses((-1, 0), (-1,), (0,)),
    *recurrence.width_mistakes(writes=True),
    *per_cell.MISTAKES,
    *per_cell.BORDER_MISTAKES,
    Mistake(
        "borders-not-zero",
        "Row 0 and column 0 get the starter's -1. They stand for an empty alignment: what does that score?",
        border=lambda c: -1,
    ),
    Mistake(
        "input-copied",
        "Your kernel copies H to `out`. That is right for a finished matrix only: work each cell out from its "
        "three neighbours.",
        score=lambda c: c.at(0, 0),
    ),
)
