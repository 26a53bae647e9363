"""The known ways to get `walk` wrong."""

import itertools
from typing import Any

from wavecheck.answers.models import inputs
from wavecheck.answers.walk.model import STEPS, Walk
from wavecheck.engine.modelled.mistakes import WRITE_IT, Mistake
from wavefront.bio.reference import DIAGONAL, LEFT, STOP, UP


def _after_the_step(c: Walk) -> list[tuple[str, str]]:
    """Return the columns of a walk that takes its bases after it has stepped."""
    path = c.path()
    c.end = path[-1]
    return [c.column(c.move(*before), *after) for before, after in itertools.pairwise(path)]


def _gap_columns(up: Any, left: Any) -> list[dict[str, Any]]:
    """Return variants that spell one kind of gap, or both, differently."""
    return [
        {"column": lambda c, move, i, j, own=own: own[move](c, i, j) if move in own else Walk.column(c, move, i, j)}
        for own in ({UP: up, LEFT: left}, {UP: up}, {LEFT: left})
    ]


def _only_for(one: int, base_a: Any = Walk.base_a, base_b: Any = Walk.base_b) -> list[dict[str, Any]]:
    """Return a model override in which the move `one` alone picks its bases with `base_a` and `base_b`."""

    def column(c: Walk, move: int, i: int, j: int) -> tuple[str, str]:
        """Return the two characters that a move adds to the alignment, with the mistake if it is the move `one`."""
        if move != one:
            return Walk.column(c, move, i, j)
        return "-" if move == LEFT else base_a(c, i, j), "-" if move == UP else base_b(c, i, j)

    return [{"column": column}]


def _appended(*moves: int) -> Any:
    """Return a model override that adds the columns of these `moves` at the wrong end of the alignment."""

    def columns(c: Walk) -> list[tuple[str, str]]:
        """Return the alignment's columns, last first, but with those of `moves` at the wrong end."""
        taken = list(zip(Walk.columns(c), c.path(), strict=False))
        late = [column for column, cell in taken if c.move(*cell) in moves]
        return late[::-1] + [column for column, cell in taken if c.move(*cell) not in moves]

    return columns


def _else_after_second_if(c: Walk, afresh: bool) -> list[tuple[str, str]]:
    """Return the columns of a walk that has `if`, `if`, `else` for its three moves."""
    i, j = c.start()
    columns: list[tuple[str, str]] = []
    while c.goes_on(i, j, len(columns)):
        if (move := c.move(i, j)) == DIAGONAL:
            columns.append(c.column(DIAGONAL, i, j))
            i, j = i - 1, j - 1
        move = UP if (c.move(i, j) if afresh else move) == UP else LEFT
        columns.append(c.column(move, i, j))
        i, j = i - (move == UP), j - (move == LEFT)
    c.end = i, j
    return columns


MISTAKES = (
    Mistake(
        "nothing-walked",
        f"Your walk returns two empty strings, like the starter. {WRITE_IT} "
        "If you have: does the loop ever run, and does it add to both rows?",
        columns=lambda c: [],
    ),
    Mistake(
        "walk-not-reversed",
        "One or both of your rows read backwards. The walk meets the last column of the alignment first.",
        {"rows": lambda c, a, b: (a, b)},
        {"rows": lambda c, a, b: (a[::-1], b)},
        {"rows": lambda c, a, b: (a, b[::-1])},
    ),
    Mistake(
        "rows-swapped",
        "Your two rows are right, but B's comes first.",
        returned=lambda c: Walk.returned(c)[::-1],
    ),
    Mistake(
        "walk-stops-late",
        "Your walk does not end at the first stop without adding anything. A 0 in `moves` is where the alignment "
        "begins, and it may be far from the border.",
        {"goes_on": lambda c, i, j, taken: i > 0 and j > 0},
        {"goes_on": lambda c, i, j, taken: i > 0 or j > 0},
        {"goes_on": lambda c, i, j, taken: i > 0 and j > 0, "move": lambda c, i, j: c.moves[i, j] or DIAGONAL},
        *({"after_the_loop": lambda c, last=last: [c.column(last, *c.end)]} for last in (DIAGONAL, LEFT)),
    ),
    Mistake(
        "walk-stops-early",
        "Your rows end before the walk reaches a stop. Every cell with a move adds a column, those in row 1 and column "
        "1 too. Can anything but a 0 end your loop, such as a `return` inside it? Is the last column kept?",
        {"goes_on": lambda c, i, j, taken: c.move(i, j) != STOP and i > 1 and j > 1},
        {"goes_on": lambda c, i, j, taken: c.move(i, j) == DIAGONAL},
        {"goes_on": lambda c, i, j, taken: c.move(i, j) != STOP and not taken},
        {"columns": lambda c: Walk.columns(c)[:-1]},
        {"rows": lambda c, a, b: (a[0], b[0]) if a else None},
    ),
    Mistake(
        "gap-in-wrong-row",
        "Your walk puts the - in the other row. A move up uses up a base of A, so it is B that has the gap; "
        "a move left is the reverse.",
        *_gap_columns(lambda c, i, j: ("-", c.base_b(i, j)), lambda c, i, j: (c.base_a(i, j), "-")),
    ),
    Mistake(
        "gap-not-written",
        "Your walk does not write a - for a gap. Each move adds exactly one character to both rows, and a "
        "sequence that gives no base gets the -.",
        *_gap_columns(lambda c, i, j: (c.base_a(i, j), ""), lambda c, i, j: ("", c.base_b(i, j))),
        *_gap_columns(lambda c, i, j: ("", ""), lambda c, i, j: ("", "")),
        *_gap_columns(*[lambda c, i, j: (c.base_a(i, j), c.base_b(i, j))] * 2),
        *(
            _gap_columns(lambda c, i, j, x=x: (c.base_a(i, j), x), lambda c, i, j, x=x: (x, c.base_b(i, j)))[0]
            for x in "_ "
        ),
    ),
    Mistake(
        "base-beside-gap-dropped",
        "Your walk leaves out the base that stands opposite a gap. Each move adds one character to both rows.",
        *_gap_columns(lambda c, i, j: ("", "-"), lambda c, i, j: ("-", "")),
    ),
    Mistake(
        "up-and-left-swapped",
        "Your walk goes left on a 2 and up on a 3. A 2 is up, which makes the row smaller; a 3 is left.",
        {"move": lambda c, i, j: (STOP, DIAGONAL, LEFT, UP)[c.moves[i, j]]},
        {"step": lambda c, move: Walk.step(c, move)[::-1]},
    ),
    Mistake(
        "step-wrong",
        "Your walk takes a wrong step for one of the moves. A diagonal move changes both indices, up changes only "
        "the row, and left only the column.",
        *(
            {"step": lambda c, move, one=one, step=step: step if move == one else Walk.step(c, move)}
            for one in STEPS
            for step in STEPS.values()
            if step != STEPS[one]
        ),
        {"step": lambda c, move: (1, 1)},
    ),
    Mistake(
        "base-off-by-one",
        "Your walk takes the base after the right one, as `a[i]` or `b[j]` would. Row 0 and column 0 stand for no "
        "base, so which character of `a` belongs to row 1?",
        {"base_a": lambda c, i, j: c.case.a[i], "base_b": lambda c, i, j: c.case.b[j]},
        {"base_a": lambda c, i, j: c.case.a[i]},
        {"base_b": lambda c, i, j: c.case.b[j]},
        *_only_for(DIAGONAL, base_a=lambda c, i, j: c.case.a[i], base_b=lambda c, i, j: c.case.b[j]),
        *_only_for(UP, base_a=lambda c, i, j: c.case.a[i]),
        *_only_for(LEFT, base_b=lambda c, i, j: c.case.b[j]),
    ),
    Mistake(
        "one-sequence-twice",
        "Your walk takes bases from the wrong sequence. A's row is spelt from `a`, and B's from `b`.",
        {"base_b": lambda c, i, j: c.case.a[j - 1]},
        {"base_b": lambda c, i, j: c.case.a[i - 1]},
        {"base_a": lambda c, i, j: c.case.b[j - 1], "base_b": lambda c, i, j: c.case.a[i - 1]},
        *_only_for(LEFT, base_b=lambda c, i, j: c.case.a[i - 1]),
        *_only_for(LEFT, base_b=lambda c, i, j: c.case.a[j - 1]),
    ),
    Mistake(
        "example-spelt",
        "Your walk spells its rows from the lesson's `A` and `B`, whatever it is given. Use the parameters, which "
        "are `a` and `b`.",
        base_a=lambda c, i, j: inputs.EXAMPLE[0][i - 1],
        base_b=lambda c, i, j: inputs.EXAMPLE[1][j - 1],
    ),
    Mistake(
        "rows-overwritten",
        "Your walk keeps only the last column that it meets. Each new character joins the row so far, and does "
        "not replace it.",
        spelt=lambda c, characters: "".join(characters[-1:]),
    ),
    Mistake(
        "added-at-both-ends",
        "Your walk puts the characters of some moves at the front of the rows, and those of others at the back. "
        "All three branches must add at the same end.",
        *(
            {"columns": _appended(*some), "rows": rows}
            for some in ((DIAGONAL,), (UP,), (LEFT,), (DIAGONAL, LEFT), (UP, LEFT), (DIAGONAL, UP))
            for rows in (Walk.rows, lambda c, a, b: (a, b))
        ),
    ),
    Mistake(
        "extra-move-left",
        "After a diagonal move, your walk also makes a move left, as when `if`, `if`, `else` stands for `if`, "
        "`elif`, `else`. An `else` belongs only to the last `if`.",
        *({"columns": lambda c, afresh=afresh: _else_after_second_if(c, afresh)} for afresh in (False, True)),
    ),
    Mistake(
        "gaps-at-the-end",
        "Your rows have the right bases, and all their gaps at the right-hand end. A `-` goes on the same side of "
        "its row as a base does.",
        spelt=lambda c, characters: "".join(sorted(characters, key=lambda each: each != "-")),
    ),
    Mistake(
        "step-before-base",
        "Your walk takes the base before the right one, as when the step comes first. A column belongs to the cell "
        "that the move starts from.",
        {"columns": _after_the_step},
        {"base_a": lambda c, i, j: c.case.a[i - 2], "base_b": lambda c, i, j: c.case.b[j - 2]},
    ),
    Mistake(
        "indices-swapped",
        "Your walk takes a row for a column. `moves` is indexed by row and then column; `a` goes with the row, "
        "and `b` with the column.",
        {"move": lambda c, i, j: c.moves[j, i]},
        {"start": lambda c: c.case.start[::-1]},
        {"base_a": lambda c, i, j: c.case.a[j - 1], "base_b": lambda c, i, j: c.case.b[i - 1]},
        {"base_a": lambda c, i, j: c.case.a[j - 1]},
        {"base_b": lambda c, i, j: c.case.b[i - 1]},
        *_only_for(LEFT, base_b=lambda c, i, j: c.case.b[i - 1]),
    ),
    Mistake(
        "move-read-once",
        "Your walk takes the first cell's move again and again. Look the move up afresh after every step.",
        {"move": lambda c, i, j: c.moves[c.case.start]},
        {"move": lambda c, i, j: c.moves[c.case.start], "goes_on": lambda c, i, j, taken: c.moves[i, j] != STOP},
        {
            "move": lambda c, i, j: c.moves[c.case.start],
            "goes_on": lambda c, i, j, taken: c.moves[c.case.start] != STOP and i > 0 and j > 0,
        },
    ),
    Mistake(
        "starts-at-corner",
        "Your walk starts in the bottom right corner. A local alignment ends where `row` and `column` say.",
        start=lambda c: (c.case.m, c.case.n),
    ),
    Mistake(
        "start-off-by-one",
        "Your walk starts one row up and one column left of where it is told to. `moves` has a border, as H does, "
        "so only the indices into `a` and `b` lose 1.",
        {"start": lambda c: (c.case.start[0] - 1, c.case.start[1] - 1)},
        {"move": lambda c, i, j: c.moves[i - 1, j - 1]},
    ),
)
