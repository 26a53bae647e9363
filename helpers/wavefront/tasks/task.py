"""A task is four choices. Saved notebooks name a task by its place in `TASKS`, so that list can never change."""

from dataclasses import dataclass
from itertools import permutations, product

RECURRENCES = ("global", "overlap", "edit", "common", "warping")
# Each leaves some slots unused, so none is the plain layout of the lessons.
LAYOUTS = ("rows", "columns", "diagonals by row", "diagonals by column")
# The top left is the lessons' own corner, and would make an easier task.
CORNERS = ("top right", "bottom left", "bottom right")
WAYS = ("diagonal", "vertical", "horizontal")
MOVES = {way: number for number, way in enumerate(WAYS, 1)}
PADDED_TO = 4
"""A line of the first two layouts has a multiple of so many slots."""
WALL = 1_000_000
"""What a border cell holds in time warping."""


@dataclass(frozen=True)
class Task:
    """One of lesson 15's tasks. `ties` has the three ways into a cell, the one that wins a tie first."""

    recurrence: str
    layout: str
    corner: str
    ties: tuple[str, ...]

    @property
    def from_bottom(self) -> bool:
        """Whether the sweep starts in the last row."""
        return self.corner.startswith("bottom")

    @property
    def from_right(self) -> bool:
        """Whether the sweep starts in the last column."""
        return self.corner.endswith("right")

    @property
    def far_corner(self) -> str:
        """The name of the corner in which the sweep ends."""
        return f"{'top' if self.from_bottom else 'bottom'} {'left' if self.from_right else 'right'}"

    @property
    def uses_scoring(self) -> bool:
        """Whether the recurrence uses MATCH, MISMATCH and GAP."""
        return self.recurrence in ("global", "overlap")

    @property
    def keeps_lowest(self) -> bool:
        """Whether the best score is the lowest."""
        return self.recurrence in ("edit", "warping")


TASKS = tuple(Task(*choices) for choices in product(RECURRENCES, LAYOUTS, CORNERS, permutations(WAYS)))
