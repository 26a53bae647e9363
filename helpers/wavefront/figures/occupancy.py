"""The log-scale plot of threads with work, against threads launched."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import StrMethodFormatter

from wavefront.errors import InputError
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, Picture, new_figure, picture, tidy_chart


def plot_occupancy(m: int, n: int, lengths: Sequence[int] | None = None, *, block: int = 32) -> Picture:
    """Plot each launch of an m × n sweep: the cells with work, and the threads of a full-matrix and a compact launch.

    `lengths` holds the cells with work for d = 2 … m + n, if you have counted them yourself.
    """
    if min(m, n, block) < 1:
        raise InputError(f"m, n and block must be at least 1, and they are {m}, {n} and {block}.")
    diagonals = np.arange(2, m + n + 1)
    true_lengths = np.minimum(m, diagonals - 1) - np.maximum(1, diagonals - n) + 1
    work = true_lengths if lengths is None else np.asarray(lengths)
    if work.shape != diagonals.shape:
        raise InputError(
            f"A {m} × {n} sweep has {diagonals.size} diagonals (d = 2 to {m + n}), but lengths holds {work.size}."
        )
    full = (m + 1) * (n + 1)
    compact = -(-work // block) * block

    figure = new_figure(7.2, 3.8)
    axes = figure.add_subplot(yscale="log")
    axes.plot(
        diagonals,
        np.full(diagonals.size, full),
        "--",
        color=MUTED,
        label=f"full-matrix launch: {full:,} threads pass the guard",
    )
    axes.step(diagonals, compact, where="mid", color=BLUE, label=f"compact launch: whole blocks of {block}")
    axes.plot(diagonals, work, color=ORANGE, linewidth=3, label=f"cells with work: {work.sum():,} in all")
    axes.fill_between(diagonals, work, 0.7, color=ORANGE, alpha=0.15, linewidth=0)
    axes.set_ylim(0.7, 2 * max(full, compact.max()))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    tidy_chart(axes, "diagonal d (one launch each)", "threads (log scale)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, labelcolor=INK)
    return picture(
        figure,
        f"Threads for each of {diagonals.size} launches, on a log scale. The cells with work peak at {work.max():,}. "
        f"A compact launch has at most {compact.max():,} threads, and a full-matrix launch a flat {full:,}.",
    )
