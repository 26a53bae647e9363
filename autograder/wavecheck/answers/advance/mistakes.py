"""The known ways to get `advance` wrong."""

from wavecheck.answers.models import per_diagonal, recurrence
from wavecheck.engine.modelled.mistakes import Mistake

MISTAKES = (
    Mistake(
        "written-by-thread-number",
        "Your threads write at the start of H, as if it were `values`. H is the whole matrix: which element is "
        "the cell in row i, column j?",
        {"place": lambda c: c.t},
        {"place": lambda c: c.i},
    ),
    Mistake(
        "written-transposed",
        "Your threads write with row and column exchanged. H is stored row after row, so it is the row that is "
        "multiplied by the width.",
        place=lambda c: c.j * c.out_width() + c.i,
    ),
    Mistake(
        "write-index-wrong",
        "Your threads work out the right score and store it in the wrong element. Cell (i, j) comes after i whole "
        "rows, each n + 1 long, and j more cells. Check the parentheses, and that the index is a single number.",
        {"place": lambda c: c.i * c.case.n + 1 + c.j},
        {"place": lambda c: c.j},
        {"place": lambda c: c.i + c.j},
        {"place": lambda c: c.t * c.out_width() + c.j},
        {"place": lambda c: (c.i - 1) * c.out_width() + c.j - 1},
        {"out_width": lambda c: c.count},
        {"out_width": lambda c: c.count + 1},
    ),
    *per_diagonal.MISTAKES,
    *recurrence.MISTAKES,
    *recurrence.width_mistakes(writes=True),
)
