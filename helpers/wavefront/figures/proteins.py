"""Figures for scoring proteins: a substitution matrix, the three scores of a cell, and what chance earns."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from wavefront.bio.scoring import AffineScoring
from wavefront.errors import InputError
from wavefront.figures.board import Board
from wavefront.figures.style import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PALE_BLUE,
    PAPER,
    RED,
    SCORES,
    SHADE,
    Picture,
    new_figure,
    picture,
    tidy_chart,
)

_FAMILIES = {
    "": "C",
    "small": "STPAG",
    "acids and their amides": "NDEQ",
    "basic": "HRK",
    "oily": "MILV",
    "aromatic": "FYW",
}


def substitutions(scoring: AffineScoring) -> Picture:
    """Draw the scores of the twenty amino acids against each other, with those of like chemistry side by side."""
    if scoring.matrix is None:
        raise InputError('This scoring is for DNA. Give it a matrix, as in wf.AffineScoring(12, 1, matrix="BLOSUM62").')
    order = "".join(_FAMILIES.values())
    codes = scoring.encode(order)
    table = scoring.table[np.ix_(codes, codes)]
    board = Board(20, 20, inches=0.22)
    for i, letter in enumerate(order):
        board.text(i, -1.1, letter, weight="bold", size=9)
        board.text(20.1, i, letter, weight="bold", size=9)
        for j, score in enumerate(table[i, : i + 1].tolist()):
            fill = SCORES(min(1.0, 0.2 + score / 12)) if score > 0 else PAPER if score == 0 else SHADE
            board.cell(i, j, str(score).replace("-", "−"), fill, PAPER if score > 5 else INK, size=7.5)
    for name, family in _FAMILIES.items():
        first = order.index(family)
        board.frame(first, first, BLUE, len(family), len(family), weight=1.2)
        board.note(first + (len(family) - 1) / 2, first + len(family), name, color=BLUE, size=9)
    board.note(0.3, 13, scoring.matrix.upper(), size=11, weight="bold")
    return board.finish(
        f"The table {scoring.matrix.upper()}. Equal residues score from {table.diagonal().min()} to {table.max()}. "
        f"Most unequal pairs are negative, but some of like chemistry are positive: I with V scores "
        f"{table[order.index('I'), order.index('V')]}."
    )


def three_scores() -> Picture:
    """Draw where a cell's E, F and H come from."""
    board = Board(7.2, 8.4, inches=0.48)
    H, E, F = (5.2, 6.4), (5.2, 4.2), (3.2, 6.4)
    board.cell(0.4, 1.1, "H", PALE_BLUE, size=13)
    board.arrow((0.4, 1.1), H, BLUE, trim=0.11)
    board.text(1.5, 3, "+ s", color=BLUE, weight="bold")
    for place, name, target, price, label in (
        ((0.4, 5.5), "H", F, "− open", (1.7, 5.2)),
        ((0.4, 7.3), "F", F, "− extend", (1.7, 7.85)),
        ((4.3, 1.1), "H", E, "− open", (4.25, 2.65)),
        ((6.1, 1.1), "E", E, "− extend", (6.2, 2.65)),
    ):
        board.cell(*place, name, PALE_BLUE, size=13)
        board.arrow(place, target, GREEN if target == F else RED, trim=0.2)
        board.text(*label, price, color=INK)
    for place, name in ((H, "H"), (E, "E"), (F, "F")):
        board.cell(*place, name, ORANGE, size=13)
    board.arrow(E, H, RED)
    board.arrow(F, H, GREEN)
    for i, j, text in ((-0.5, 1.1, "diagonal cell"), (-0.5, 6.4, "cell above"), (3.1, 1.1, "cell to\nthe left")):
        board.text(i, j, text, color=MUTED, size=9, va="center")
    board.text(6.15, 5.6, "this cell", color=MUTED, size=9)
    for i, colour, name, meaning in (
        (1.2, GREEN, "F", "the best that ends in a gap, from above"),
        (2.9, RED, "E", "the best that ends in a gap, from the left"),
        (4.6, BLUE, "H", "the best of all, however it ends"),
    ):
        board.note(i, 9.3, name, color=colour, weight="bold", size=12)
        board.note(i + 0.55, 9.3, meaning)
    return board.finish(
        "F comes from the cell above: its H less open, or its F less extend. E comes from the cell to the left: its H "
        "less open, or its E less extend. H is the best of E, F, and the diagonal cell's H plus s."
    )


def plot_chance(scores: ArrayLike, real: int) -> Picture:
    """Plot the scores of shuffles and their tail, with a bell curve and a Gumbel curve of the same mean and spread."""
    chance = np.asarray(scores)
    if chance.ndim != 1 or not chance.size:
        raise InputError(f"plot_chance takes one score for each shuffle, and was given the shape {chance.shape}.")
    seen, times = np.unique(chance, return_counts=True)
    figure = new_figure(9, 3.2)
    counts, tail = figure.subplots(1, 2, gridspec_kw={"wspace": 0.3})
    counts.bar(seen, times, 0.85, color=BLUE)
    tidy_chart(counts, "best score", "shuffles with that score")
    tail.semilogy(seen, times[::-1].cumsum()[::-1] / chance.size, "o", color=BLUE, markersize=4, label="the shuffles")
    if spread := chance.std():
        x = np.linspace(seen[0], seen[-1], 100)
        z = (x - 0.5 - chance.mean()) / spread  # a whole score of x or more stands for all above x - 0.5
        gumbel = -np.expm1(-np.exp(-z * math.pi / math.sqrt(6) - np.euler_gamma))
        tail.plot(x, [math.erfc(each / math.sqrt(2)) / 2 for each in z], "--", color=MUTED, label="a bell curve")
        tail.plot(x, gumbel, color=GREEN, label="Gumbel's curve")
    tail.set_ylim(0.2 / chance.size, 1.5)
    tidy_chart(tail, "best score", "share with at least that score")
    tail.legend(frameon=False, labelcolor=INK, loc="lower left")
    for axes in (counts, tail):
        axes.axvline(real, color=ORANGE, linewidth=2.5)
        axes.text(real, 0.97, f"  the real {real}", transform=axes.get_xaxis_transform(), va="top", color=INK)
    return picture(
        figure,
        f"{chance.size:,} shuffles score from {seen[0]} to {seen[-1]}, most often {seen[times.argmax()]}. "
        f"{(chance >= real).sum():,} of them reach the real score, {real}.",
    )
