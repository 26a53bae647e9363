"""Diagrams of edit distance: its matrix, and how a front moves along the matrix's tracks."""

from __future__ import annotations

from rawsim.wording import plural
from wavefront import edits
from wavefront.bio.bases import encode
from wavefront.errors import InputError
from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, GREEN, INK, MUTED, ORANGE, PALE_BLUE, PAPER, RED, SKY, Picture

_FILLS = (ORANGE, SKY, PALE_BLUE)


def _distances(a: str, b: str) -> dict[tuple[int, int], int]:
    """Return the edit distance of every pair of prefixes, by their lengths."""
    if max(len(a), len(b)) > 20:
        raise InputError("This diagram has room for 20 bases each way. For more, use wf.animate_by_score(a, b).")
    return {(i, j): edits.edit_distance(a[:i], b[:j]) for i in range(len(a) + 1) for j in range(len(b) + 1)}


def edit_matrix(a: str, b: str) -> Picture:
    """Draw the matrix of edit distances, with the cells that hold 0, 1 and 2 picked out."""
    distances = _distances(a, b)
    m, n = len(a), len(b)
    board = Board(m + 1, n + 1, inches=0.38)
    for (i, j), distance in distances.items():
        near = distance < len(_FILLS)
        board.cell(i, j, distance, _FILLS[distance] if near else PAPER, INK if near else MUTED)
    board.bases(a, b)
    board.frame(m, n, INK)
    for distance, fill in enumerate(_FILLS):
        board.key(1 + 1.2 * distance, n + 1.6, fill, f"{plural(distance, 'edit')} from the start")
    board.note(m, n + 0.8, "← the edit distance")
    return board.finish(
        f"The edit distances of {a} and {b}, from 0 at the top left to {distances[m, n]} at the bottom right. Along "
        "any line that runs down and to the right, they never fall."
    )


def three_edits(a: str, b: str, score: int, k: int) -> Picture:
    """Draw the front of the score before `score`, and the three edits that lead from it to track `k`."""
    distances = _distances(a, b)
    m, n = len(a), len(b)
    fronts = list(edits.fronts(*encode(a, b)))
    if not 0 < score < len(fronts) or not {k - 1, k + 1} <= set(fronts[score - 1].tracks):
        raise InputError(f"Track {k} has no three ways in at score {score}. Choose a track well inside that front.")
    last = dict(zip(fronts[score - 1].tracks, fronts[score - 1].reached, strict=True))
    board = Board(m + 1, n + 1, inches=0.38)
    for (i, j), distance in distances.items():
        furthest = last.get(j - i) == i
        board.cell(i, j, i if furthest else "", SKY if furthest else PALE_BLUE if distance < score else PAPER)
    board.bases(a, b)
    ways = (
        (k, 1, BLUE, "change a base", "the same track, one row on"),
        (k + 1, 1, GREEN, "remove a base of A: down", "from track k + 1, one row on"),
        (k - 1, 0, RED, "add a base of B: right", "from track k − 1, the same row"),
    )
    for line, (track, down, colour, edit, meaning) in enumerate(ways):
        i = last[track]
        board.arrow((i, i + track), (i + down, i + down + k), colour, trim=0.24, weight=2.2)
        board.note(2.4 + 1.8 * line, n + 1.3, edit, color=colour, weight="bold")
        board.note(3.05 + 1.8 * line, n + 1.3, meaning)
    landed = max(last[track] + down for track, down, *_ in ways)
    board.cell(landed, landed + k, fill=ORANGE)
    board.key(0, n + 1.6, SKY, f"the front at score {score - 1}, with its rows")
    board.key(1, n + 1.6, ORANGE, f"where track {k} lands at score {score}")
    for track in last:
        i = min(m, n - track)
        board.text(i + 0.95, i + track + (0.4 if i == m else 1), f"k = {track}".replace("-", "−"), size=7, color=MUTED)
        board.axes.plot(
            [last[track] + track + 0.4, i + track + 0.5], [last[track] + 0.4, i + 0.5], ":", color=MUTED, lw=0.8
        )
    return board.finish(
        f"At score {score - 1}, tracks {k - 1}, {k} and {k + 1} reach rows {last[k - 1]}, {last[k]} and {last[k + 1]}. "
        f"An edit leads from each to track {k}: {'; '.join(meaning for *_, meaning in ways)}. "
        f"The furthest lands in row {landed}."
    )
