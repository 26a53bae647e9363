"""The known ways to get `diagonal` wrong."""

from wavecheck.answers.models import per_diagonal, recurrence
from wavecheck.engine.modelled.mistakes import Mistake

MISTAKES = (
    Mistake(
        "diagonal-reversed",
        "Your values come bottom first. Thread 0 owns the top cell, in row `i_start`, and `values[0]`.",
        {"row": lambda c: c.i_start + c.count - 1 - c.t},
        {"place": lambda c: c.count - 1 - c.t},
    ),
    Mistake(
        "values-indexed-by-cell",
        "Your threads index `values` by their row or their column. It holds only this diagonal: "
        "`count` elements, one for each thread.",
        {"place": lambda c: c.i},
        {"place": lambda c: c.i - 1},
        {"place": lambda c: c.j},
    ),
    Mistake(
        "values-indexed-within-block",
        "Every block writes the first elements of `values`. Index it by the thread's number in the whole launch.",
        place=lambda c: c.threads.thread_idx[0],
    ),
    Mistake(
        "cell-read-not-computed",
        "Your values are whatever H holds on diagonal d. That diagonal is not in H yet: your kernel is "
        "what computes it.",
        score=lambda c: c.at(0, 0),
    ),
    *per_diagonal.MISTAKES,
    *recurrence.MISTAKES,
    *recurrence.width_mistakes(writes=False),
)
