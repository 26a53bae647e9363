"""The known ways to get `full_sweep` wrong."""

from wavecheck.answers.full_sweep.model import FullSweep
from wavecheck.answers.models import launching
from wavecheck.answers.models.memory import blank
from wavecheck.engine.modelled.mistakes import FaultEffect, Mistake, starter

FAULT_EFFECTS = (FaultEffect("uninitialized", {"new_matrix": lambda c: blank(c.case.finished.shape)}),)

MISTAKES = (
    starter("launches nothing, and returns zeros", order=lambda c: []),
    *launching.MISTAKES,
    Mistake(
        "buffers-not-swapped",
        "Every launch of yours reads the same matrix of zeros, so none sees what the last one wrote. Do the two "
        "buffers trade places inside the loop, and do the next launch's arguments change with them?",
        {"swap": lambda c, H, out: (H, out)},
        {"swap": lambda c, H, out: (H, out), "newest": lambda c, H, out: out},
    ),
    Mistake(
        "buffers-aliased",
        "After your first launch, `H` and `out` are two names for one array. Does your swap set both names? If it does "
        "so in two steps, does the first lose the array that the second needs?",
        {"swap": lambda c, H, out: (out, out)},
        {"swap": lambda c, H, out: (H, H)},
    ),
    Mistake(
        "stale-buffer-returned",
        "Your driver returns the buffer that the last launch read, so the corner is missing. Follow the last launch "
        "and the last swap: which name ends up with the newest matrix?",
        newest=lambda c, H, out: out,
    ),
    Mistake(
        "grid-x-and-y-swapped",
        "Your grid counts rows first. x comes first, and x counts columns.",
        counts=lambda c: (c.case.m + 1, c.case.n + 1),
    ),
    Mistake(
        "grid-without-border",
        "Your grid covers n columns or m rows, which is one too few whenever that is a multiple of 8. "
        "Row 0 and column 0 need threads too.",
        {"counts": lambda c: (c.case.n, c.case.m)},
        {"counts": lambda c: (c.case.n + 1, c.case.m)},
        {"counts": lambda c: (c.case.n, c.case.m + 1)},
    ),
    Mistake(
        "grid-rounded-down",
        "Your grid is rounded down, so the cells of a part-full block get no thread. 9 columns need two blocks of 8, "
        "and `//` rounds down.",
        blocks=lambda c, count, size: count // size,
    ),
    Mistake(
        "grid-fixed",
        "Your grid has one size, whatever the sequences. Work it out from m and n.",
        *({"blocks": lambda c, count, size, k=k: k} for k in (1, 2)),
    ),
    launching.grid_and_block_swapped(lambda c: FullSweep.shape(c)[::-1]),
    Mistake(
        "grid-in-one-dimension",
        "Your grid has a single row of blocks. The launch is 2D, so the grid is (blocks across, blocks down).",
        {"shape": lambda c: ((-(-c.case.size // 64), 1, 1), c.block)},
        {"shape": lambda c: ((c.case.n // 8 + 1, 1, 1), c.block)},
    ),
    Mistake(
        "wrong-block",
        "Your driver chooses its own block. The Requirements fix it at 8 × 8.",
        *({"block": (size, size, 1)} for size in (4, 16, 32)),
    ),
)
