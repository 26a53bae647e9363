"""The known ways to get `tile_sweep` wrong."""

from wavecheck.answers.models import launching
from wavecheck.answers.tile_sweep.model import TileSweep
from wavecheck.engine.modelled.mistakes import Mistake, starter

MISTAKES = (
    starter("launches nothing, and returns 0", order=lambda c: []),
    Mistake(
        "last-diagonal-skipped",
        "Your launches end before the diagonal of the last tile, which is in row `down - 1` and column `across - 1`. "
        "Does your loop get that far? `range` and `<` stop one short.",
        *({"last": lambda c, k=k: sum(c.tiles()) - k} for k in (3, 4)),
        {"last": lambda c: max(c.tiles()) - 1},
        {"last": lambda c: min(c.tiles()) - 1},
        *({"last": lambda c, k=k: c.tiles()[k] - 1} for k in (0, 1)),
        {"last": lambda c: 0},
    ),
    Mistake(
        "first-diagonal-skipped",
        "Your loop starts after d = 0. Tiles have no border and are numbered from 0, so the first is on diagonal 0.",
        *({"first": lambda c, d=d: d} for d in (1, 2)),
    ),
    Mistake(
        "extra-diagonals",
        "Your loop goes on past the last tile. That is in row `down - 1` and column `across - 1`: what is its d?",
        *({"last": lambda c, k=k: sum(c.tiles()) - k} for k in (0, 1)),
    ),
    Mistake(
        "counted-from-one",
        "Your driver numbers the tiles from 1, as lesson 3 numbered cells. Tiles have no border: their rows, "
        "columns and diagonals all start at 0.",
        first=lambda c: 2,
        last=lambda c: sum(c.tiles()),
        r_start=lambda c, d, down, across: max(1, d - across),
        r_end=lambda c, d, down, across: min(down, d - 1),
    ),
    Mistake(
        "first-row-wrong",
        "What you pass as `r_start` is not the row of the topmost tile. That is 0 until the diagonal has passed the "
        "top right tile, in column `across - 1`, and from then on grows by one with each launch.",
        *({"r_start": lambda c, d, down, across, k=k: max(0, d - across + k)} for k in (-1, 0, 2)),
        {"r_start": lambda c, d, down, across: 0},
        {"r_start": lambda c, d, down, across: d - across + 1},
        {"r_start": lambda c, d, down, across: min(0, d - across + 1)},
        {"r_start": lambda c, d, down, across: max(1, d - across + 1)},
        {"r_start": lambda c, d, down, across: max(0, d - down + 1)},
        {"scalars": lambda c, d, r_start, r_end: (d, 0)},
        {"scalars": lambda c, d, r_start, r_end: (d, r_end)},
        {"scalars": lambda c, d, r_start, r_end: (d, r_start * c.case.side)},
    ),
    Mistake(
        "too-many-blocks",
        "Your launches have more blocks than their diagonal has tiles. Is its last row at most d, and at most `down - "
        "1`? Do you launch just one block for each row from `r_start` to there?",
        {"r_end": lambda c, d, down, across: min(down, d)},
        {"r_end": lambda c, d, down, across: min(down, d + 1)},
        {"r_end": lambda c, d, down, across: min(down - 1, d + 1)},
        {"r_end": lambda c, d, down, across: d},
        {"r_end": lambda c, d, down, across: down - 1},
        {"r_end": lambda c, d, down, across: max(down - 1, d)},
        {"blocks": lambda c, r_start, r_end: r_end + 1},
        {"blocks": lambda c, r_start, r_end: (r_end - r_start + 1) * c.case.side},
    ),
    Mistake(
        "too-few-blocks",
        "Your launches have fewer blocks than their diagonal has tiles. The grid counts tiles, and each needs a whole "
        "block. Do you divide that count, as if tiles were threads? If not, does it include both end rows?",
        {"blocks": lambda c, r_start, r_end: r_end - r_start},
        {"blocks": lambda c, r_start, r_end: 1},
        *({"blocks": lambda c, top, end, k=k: (end - top) // (k or c.case.side) + 1} for k in (0, 32)),
        {"r_end": lambda c, d, down, across: min(down - 1, d - 1)},
    ),
    Mistake(
        "down-and-across-swapped",
        "Your driver takes `down` for `across`. `down` counts the rows of tiles and limits the last row; `across` "
        "counts the columns, and decides when the first row starts to move down.",
        {"tiles": lambda c: (c.case.across, c.case.down)},
        {"r_end": lambda c, d, down, across: min(across - 1, d)},
    ),
    Mistake(
        "bases-counted-for-tiles",
        "Your driver goes by the number of bases. A launch works on tiles: there are `down` rows and `across` "
        "columns of those.",
        {"tiles": lambda c: (c.case.m, c.case.n)},
        {"tiles": lambda c: (c.case.down * c.case.side, c.case.across * c.case.side)},
    ),
    Mistake(
        "scalars-swapped",
        "Your driver passes `r_start` where the kernel expects `d`, and `d` where it expects `r_start`.",
        scalars=lambda c, d, r_start, r_end: (r_start, d),
    ),
    launching.grid_and_block_swapped(lambda c, blocks: TileSweep.shape(c, blocks)[::-1]),
)
