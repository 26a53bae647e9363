"""The course's figures. Each function returns a `Picture`, which a notebook shows with its alt text."""

from wavefront.figures.matrix import plot_matrix, plot_moves
from wavefront.figures.memory import layouts, one_row, rolling, tile_edges, tile_front, two_memories
from wavefront.figures.occupancy import plot_occupancy
from wavefront.figures.patterns import (
    doubling,
    halo,
    private_counts,
    sliding_weights,
    sparse_rows,
    tile_product,
    tile_transpose,
    two_trees,
)
from wavefront.figures.pixels import origins, pixel_layout, plot_pixels
from wavefront.figures.proteins import plot_chance, substitutions, three_scores
from wavefront.figures.recurrence import dependencies, diagonals, three_ways
from wavefront.figures.results import plot_ranking, plot_tile_bills
from wavefront.figures.style import Picture
from wavefront.figures.tasks import corners
from wavefront.figures.threads import launches, thread_grid, thread_line, which_cell
from wavefront.figures.tracks import edit_matrix, three_edits
from wavefront.figures.warps import by_diagonals, halving, lane_front, plot_lengths, row_and_column

__all__ = [
    "Picture",
    "by_diagonals",
    "corners",
    "dependencies",
    "diagonals",
    "doubling",
    "edit_matrix",
    "halo",
    "halving",
    "lane_front",
    "launches",
    "layouts",
    "one_row",
    "origins",
    "pixel_layout",
    "plot_chance",
    "plot_lengths",
    "plot_matrix",
    "plot_moves",
    "plot_occupancy",
    "plot_pixels",
    "plot_ranking",
    "plot_tile_bills",
    "private_counts",
    "rolling",
    "row_and_column",
    "sliding_weights",
    "sparse_rows",
    "substitutions",
    "thread_grid",
    "thread_line",
    "three_edits",
    "three_scores",
    "three_ways",
    "tile_edges",
    "tile_front",
    "tile_product",
    "tile_transpose",
    "two_memories",
    "two_trees",
    "which_cell",
]
