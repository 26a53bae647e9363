"""A task in words. Code is in backticks."""

from wavefront.tasks.task import MOVES, PADDED_TO, WALL, Task

EXAMPLE = ("GCAT", "CCAAT")
"""Under every task, its matrix has a tie."""

NAMES = {
    "global": "global alignment",
    "overlap": "overlap alignment",
    "edit": "edit distance",
    "common": "longest common subsequence",
    "warping": "time warping",
}
PURPOSES = {
    "global": "Align all of one sequence with all of the other, as Needleman and Wunsch did. Scores may go below 0.",
    "overlap": "Find how well the end of one sequence overlaps the start of the other, as an assembler of reads does. "
    "Scores may go below 0.",
    "edit": "Count the fewest changes, insertions and deletions that turn one sequence into the other.",
    "common": "Count the most bases that both sequences have in the same order, as `diff` does with lines.",
    "warping": "Take each code (A 0, C 1, G 2, T 3) as the level of a signal, and stretch the two signals in time "
    "until they fit best, as is done with the current from a nanopore.",
}
STORED = {
    "rows": "by rows, padded",
    "columns": "by columns, padded",
    "diagonals by row": "by diagonals, with a slot for each row",
    "diagonals by column": "by diagonals, with a slot for each column",
}
_PAIRED = "adds `MATCH` if the two bases are equal, and `MISMATCH` if not"
_APART = "adds the distance between the two codes that (i, j) compares: their difference, without its sign"
PRICES = {
    "global": (_PAIRED, "subtracts `GAP`", "subtracts `GAP`"),
    "overlap": (
        _PAIRED,
        "subtracts `GAP`, or nothing if j = {border_column}",
        "subtracts `GAP`, or nothing if i = {far_row}",
    ),
    "edit": ("adds 0 if the two bases are equal, and 1 if not", "adds 1", "adds 1"),
    "common": ("adds 1 if the two bases are equal; if not, this way is closed", "adds 0", "adds 0"),
    "warping": (_APART, "adds the same distance", "adds the same distance"),
}
_PADDING = f"and then unused slots up to the next multiple of {PADDED_TO}, if that count is not one already"
LINES = {
    "rows": f"a line for each of the m + 1 rows. A line has a slot for each of the n + 1 columns, {_PADDING}. "
    "Cell (i, j) is in line i, slot j",
    "columns": f"a line for each of the n + 1 columns. A line has a slot for each of the m + 1 rows, {_PADDING}. "
    "Cell (i, j) is in line j, slot i",
    "diagonals by row": "a line for each of the m + n + 1 diagonals. A line has a slot for each of the m + 1 rows, "
    "and those that the diagonal misses are unused. Cell (i, j) of diagonal d is in line d, slot i",
    "diagonals by column": "a line for each of the m + n + 1 diagonals. A line has a slot for each of the n + 1 "
    "columns, and those that the diagonal misses are unused. Cell (i, j) of diagonal d is in line d, slot j",
}


def title(task: Task) -> str:
    """Return a task's title: its recurrence, corner and layout."""
    return f"{NAMES[task.recurrence]}, from the {task.corner}, stored {STORED[task.layout]}"


def lowest_or_highest(task: Task) -> str:
    """Return "lowest" or "highest", whichever score is best in this task."""
    return "lowest" if task.keeps_lowest else "highest"


def describe_bases(task: Task) -> str:
    """Say which two bases an inner cell compares."""
    x, y = "a[i]" if task.from_bottom else "a[i - 1]", "b[j]" if task.from_right else "b[j - 1]"
    return f"An inner cell (i, j) compares `{x}` with `{y}`."


def describe_corner(task: Task) -> str:
    """Say where the sweep starts and ends, and which cells are the border."""
    row, far_row = ("m", "0") if task.from_bottom else ("0", "m")
    column, far_column = ("n", "0") if task.from_right else ("0", "n")
    backwards = " and ".join(name for name, is_ in (("A", task.from_bottom), ("B", task.from_right)) if is_)
    return (
        "A has m bases, and B has n. "
        "The matrix has rows 0 to m, counted from the top, and columns 0 to n, counted from the left. Your sweep "
        f"starts at the {task.corner}, cell ({row}, {column}), and ends at the far corner, cell ({far_row}, "
        f"{far_column}), so it meets the bases of {backwards} from last to first. Diagonal d is the cells whose "
        f"distances from the start, in rows and in columns, add up to d. Row {row} and column {column} are the border, "
        f"and the other cells are inner. {describe_bases(task)}"
    )


def describe_recurrence(task: Task) -> str:
    """Say what the task computes, and how a cell's score and move are chosen."""
    one_way = task.from_bottom != task.from_right
    backwards, forwards = ("A", "B") if task.from_bottom else ("B", "A")
    turned = f" Seen from your corner, {backwards} is reversed and {forwards} is not." if one_way else ""
    return (
        f"{PURPOSES[task.recurrence]}{turned} There are three ways into an inner cell (i, j). Its score is "
        f"the {lowest_or_highest(task)} that any of them gives, and its move is the number of that way. In the "
        "figure, an arrow points into the cell whose move it is."
    )


def describe_ways(task: Task) -> list[tuple[str, str, str]]:
    """Return, for each way into cell (i, j), its move, the neighbour that it comes from, and its price."""
    i, j = "i + 1" if task.from_bottom else "i − 1", "j + 1" if task.from_right else "j − 1"
    cells = f"({i}, {j})", f"({i}, j)", f"(i, {j})"
    edges = {"border_column": "n" if task.from_right else "0", "far_row": "0" if task.from_bottom else "m"}
    return [
        (f"{number}, {way}", cell, price.format(**edges))
        for (way, number), cell, price in zip(MOVES.items(), cells, PRICES[task.recurrence], strict=True)
    ]


def describe_border(task: Task) -> str:
    """Say what the border cells hold."""
    score = f"{WALL}, a wall that no path crosses" if task.recurrence == "warping" else "what that way gives"
    free = f" So column {'n' if task.from_right else '0'} is all zeros." if task.recurrence == "overlap" else ""
    return (
        "The starting corner has score 0 and move 0. Any other border cell has only one of the three ways in, the one "
        f"along the border, and that is its move. Its score is {score}.{free}"
    )


def describe_ties(task: Task) -> str:
    """Say which way wins a tie."""
    first, second, last = task.ties
    return (
        f"Of the ways in that give the {lowest_or_highest(task)} score, take {first} first, then {second}, then {last}."
    )


def describe_layout(task: Task) -> str:
    """Say where each cell is stored in `H` and `moves`."""
    return f"`H` and `moves` are 2D arrays, each with {LINES[task.layout]}. The lines lie end to end in memory."
