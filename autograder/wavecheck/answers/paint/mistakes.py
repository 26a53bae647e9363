"""The known ways to get `paint` wrong."""

import itertools

import numpy as np

from wavecheck.answers.models import per_cell
from wavecheck.answers.models.memory import blank
from wavecheck.answers.paint.model import ORANGE, TINT, Paint
from wavecheck.engine.modelled.mistakes import Mistake, starter


def _flipped(c: Paint) -> np.ndarray:
    """Return each thread's index in a matrix that is upside down."""
    return (c.case.m - c.i) * (c.case.n + 1) + c.j


MISTAKES = (
    starter("paints every pixel grey", colour=lambda c: [0.5, 0.5, 0.5, 1]),
    Mistake(
        "integer-division",
        "Your v is only ever 0 or 1. In C an int divided by an int is an int, and so is whatever is stored in an "
        "`int`. Is one side a `float` before the division, and does v stay a `float` after it?",
        v=lambda c, score: score // c.top,
    ),
    Mistake(
        "tint-always-zero",
        "Your pixels off diagonal d are black whatever their score, even the top one. Follow a score into v, and v "
        "into a colour: is either divided by too much, kept in an `int`, or never set?",
        v=lambda c, score: 0,
    ),
    Mistake(
        "colours-truncated",
        "Your colours lose their fractions, as whatever is stored in an `int` does. Keep them in `float`s.",
        {"tinted": lambda c, part, v: 0 * v, "front_colour": lambda c, full, v: int(full)},
    ),
    Mistake(
        "score-not-scaled",
        "Your v is the score itself, so the colours go far past 1. Scale it by `top`.",
        v=lambda c, score: score,
    ),
    Mistake(
        "scale-wrong",
        "Your v is not the score divided by `top`, just as it is given. `top` is at least 1, so that division is safe.",
        {"v": lambda c, score: score / (c.top + 1)},
        {"v": lambda c, score: score * c.top},
        {"v": lambda c, score: score / 255},
        {"v": lambda c, score: score / c.case.d},
        {"v": lambda c, score: score / 13},
        {"v": lambda c, score: np.divide(c.top, score, out=np.full(score.shape, np.inf), where=score != 0)},
    ),
    Mistake(
        "score-ignored",
        "Your pixels have the full tint whatever their score. Each of the three colours is multiplied by v.",
        v=lambda c, score: 1,
    ),
    Mistake(
        "tint-missing",
        "Your red, green and blue are all v, which makes grey. Each has its own factor.",
        tint=(1, 1, 1),
    ),
    Mistake(
        "tint-not-multiplied",
        "Your kernel adds v to a colour's factor, or divides by it. 0.35 v means `0.35f * v`.",
        {"tinted": lambda c, part, v: part + v},
        {"tinted": lambda c, part, v: v / part},
    ),
    Mistake(
        "colours-to-255",
        "Your colours run up to 255. These are `float`s, from 0 to 1.",
        {"orange": tuple(255 * part for part in ORANGE), "tint": tuple(255 * part for part in TINT)},
        {"tint": tuple(255 * part for part in TINT)},
        {"orange": tuple(255 * part for part in ORANGE)},
    ),
    Mistake(
        "orange-scaled",
        "Your orange is multiplied by v. The front has one colour, whatever its scores.",
        front_colour=lambda c, full, v: full * v,
    ),
    Mistake(
        "still-grey",
        "Some of your pixels keep the starter's grey. Both kinds of pixel need their own three colours.",
        {"tinted": lambda c, part, v: 0.5},
        {"orange": (0.5, 0.5, 0.5)},
    ),
    Mistake(
        "pixels-unwritten",
        "Your kernel paints only one kind of pixel, those on diagonal d or those off it. `rgba` may start as "
        "rubbish, so every thread has a pixel to write.",
        {"writes": lambda c: c.on_front()},
        {"writes": lambda c: ~c.on_front()},
        {"tinted": lambda c, part, v: blank(1, np.float32)},
    ),
    Mistake(
        "channel-offset-missing",
        "One float of each pixel ends up with another's value, and some are left unwritten. The four are "
        "at p, p + 1, p + 2 and p + 3.",
        *({"channels": some} for some in ((0, 0, 0, 3), (0, 0, 0, 0), (0, 1, 1, 3), (1, 2, 3, 3))),
    ),
    Mistake(
        "channel-stride",
        "Your pixels overlap in `rgba`. Each takes four floats, alpha included, so pixel k starts at 4 k.",
        {"stride": 3},
        {"stride": 3, "channels": (0, 1, 2)},
        {"stride": 1},
        {"offset": lambda c: c.i * c.out_width() + c.j * 4},
    ),
    Mistake(
        "score-read-at-pixel-offset",
        "Your kernel reads H at the index of the pixel's first float. H has one element for each cell, not four.",
        source=lambda c: c.offset(),
    ),
    Mistake(
        "upside-down",
        "Your image is upside down. Row y of the matrix is row y of `rgba`: `imshow` counts from the top, as a "
        "matrix does, so nothing needs flipping.",
        {"place": _flipped},
        {"source": _flipped},
    ),
    Mistake(
        "index-transposed",
        "Your kernel reads H with x and y exchanged. y is the row, and it is the row that is multiplied by the width.",
        {"source": lambda c: c.j * c.width() + c.i},
        {"source": lambda c: c.j * (c.case.m + 1) + c.i},
        {"source": lambda c: c.j * c.width() + c.i, "place": lambda c: c.j * c.width() + c.i},
    ),
    Mistake(
        "width-n",
        "Your kernel steps from row to row by n cells. A row also holds column 0: how long is it?",
        *({step: lambda c: c.case.n for step in steps} for steps in (["width"], ["out_width"], ["width", "out_width"])),
    ),
    Mistake(
        "alpha-unwritten",
        "Your kernel leaves the fourth float of some pixels unwritten. That is alpha, and every branch must set it.",
        {"channels": (0, 1, 2)},
        {"alpha": lambda c, v: blank(1, np.float32)},
        {"alpha": lambda c, v: np.where(c.on_front(), 1, blank(1, np.float32))},
        {"alpha": lambda c, v: np.where(c.on_front(), blank(1, np.float32), 1)},
    ),
    Mistake(
        "alpha-not-one",
        "Your alpha is not always 1. A pixel is opaque at 1, whatever its score.",
        {"alpha": lambda c, v: np.where(c.on_front(), 1, v)},
        {"alpha": lambda c, v: v},
        {"alpha": lambda c, v: 0},
        {"alpha": lambda c, v: 255},
    ),
    Mistake(
        "channels-swapped",
        "Your kernel has the right three numbers in the wrong order. A pixel is red, green, blue, alpha.",
        *({"channels": (*order, 3)} for order in list(itertools.permutations(range(3)))[1:]),
        *({"tint": order} for order in list(itertools.permutations(TINT))[1:]),
        *({"orange": order} for order in list(itertools.permutations(ORANGE))[1:]),
    ),
    Mistake(
        "front-not-orange",
        "Diagonal d gets the same colours as the rest. Does its test ever hold? If so, does the orange reach `rgba`, "
        "and do the other colours then overwrite it?",
        on_front=lambda c: c.i < 0,
    ),
    Mistake(
        "front-skips-border",
        "Your orange line stops short of row 0 and column 0. Here the border pixels with x + y = d are orange too.",
        on_front=lambda c: (c.i + c.j == c.case.d) & ~c.on_border(),
    ),
    Mistake(
        "wrong-diagonal",
        "Your kernel paints other pixels orange than those where x and y add up to exactly d.",
        *({"on_front": lambda c, k=k: c.i + c.j == c.case.d + k} for k in (-2, -1, 1, 2)),
        *(
            {"on_front": lambda c, test=test: test(c.i + c.j, c.case.d)}
            for test in (np.less_equal, np.greater_equal, np.not_equal, lambda total, d: total >= 0)
        ),
        {"on_front": lambda c: c.i == c.j},
        {"on_front": lambda c: c.j - c.i == c.case.d},
        {"on_front": lambda c: c.i - c.j == c.case.d},
    ),
    *per_cell.MISTAKES,
)
