"""What a right `own_sweep` does, step by step, and how a wrong result is shown."""

from typing import Any

import numpy as np

from wavecheck.answers.models import launching
from wavecheck.answers.models.tasks import Place, Rules, TaskCase, solved, steps_along
from wavecheck.answers.own_task.own_step.model import PARAMETERS
from wavecheck.engine.arrays import Result
from wavecheck.engine.evidence import Evidence
from wavecheck.engine.running.calling import Stop
from wavecheck.engine.running.driver import Size
from wavecheck.engine.running.values import as_numbers, describe_object
from wavefront.tasks import wording

BLOCK = (32, 1, 1)
NO_PATH = np.zeros((0, 2), int)


class Sweep(launching.Sweeper):
    """The model of `own_sweep`, which launches each diagonal of a task and walks back through `moves`."""

    kernel = "own_step"
    parameters = PARAMETERS
    logged = ("d", "block")
    block = BLOCK

    def __init__(self, case: TaskCase) -> None:
        """Keep the rules of the case's task."""
        super().__init__(case)
        self.rules = Rules(case)

    def setting(self) -> str:
        """Describe this case's input in words, for the student's report."""
        return f"{self.case}, with the check's own kernel, which multiplies every score by {self.case.scale}"

    def launch(self, grid: Size, block: Size, *arguments: Any) -> None:
        """Log a launch, check its arguments, and do the kernel's work on them."""
        H, moves, a, b, m, n, d = arguments
        self.note(d, block)
        self.require_sequences(a, b, m=m, n=n)
        self.require_layout(H, moves)
        steps, rules = steps_along(self.case, d), self.rules
        if grid[0] * block[0] < len(steps):
            raise Stop(
                "grid-too-small",
                f"Diagonal {d} has {len(steps)} cells, counting those on the border, but a grid of "
                f"{launching.without_trailing_ones(grid, 1)} blocks of "
                f"{launching.without_trailing_ones(block, 1)} threads has only "
                f"{grid[0] * block[0]} threads along x.",
            )
        before = H.ravel().tolist()
        for p in steps:
            at = rules.place(p, d - p)
            H.flat[at], moves.flat[at] = rules.worked_out(before, p, d - p)

    def require_layout(self, H: np.ndarray, moves: np.ndarray) -> None:
        """Raise `Stop` unless `H` and `moves` are two arrays that can hold the task's layout."""
        lines, slots = self.rules.shape()
        if H is moves:
            raise Stop("same-buffer", "Your driver passed the kernel one array as both `H` and `moves`. They need two.")
        for name, array in (("H", H), ("moves", moves)):
            if array.size < lines * slots or (array.ndim == 2 and array.shape[1] != slots):
                raise Stop(
                    "wrong-shape",
                    f"Your driver passed the kernel an array of shape {array.shape} as `{name}`. For these sequences, "
                    f"your layout has {lines} lines of {slots} slots.",
                    wording.describe_layout(self.case.task),
                )

    def first(self) -> int:
        """Return the first diagonal that is launched, which here holds the corner."""
        return 0

    def fresh(self) -> np.ndarray:
        """Return a new array for `H` or `moves`."""
        return np.zeros(self.rules.shape(), np.int32)

    def shape(self, d: int) -> tuple[Size, Size]:
        """Return the grid and the block of the launch for diagonal d."""
        return (-(-len(steps_along(self.case, d)) // self.block[0]), 1, 1), self.block

    def score(self, H: np.ndarray) -> int:
        """Return the score that the driver takes from `H`."""
        return H[self.rules.slot(self.case.m, self.case.n)]

    def path(self, moves: np.ndarray) -> list[Place]:
        """Return the cells of the walk through `moves`, as rows and columns."""
        return [self.rules.cell(*steps) for steps in self.rules.walk(moves.ravel().tolist())]

    def returned(self) -> tuple[int, list[Place]]:
        """Launch each diagonal in turn, as a right `own_sweep` does, and return (score, path)."""
        H, moves, case = self.fresh(), self.fresh(), self.case
        for d in self.order():
            grid, block = self.shape(d)
            self.try_launch(self.as_launched(grid), block, H, moves, *case.codes, case.m, case.n, d)
        return self.score(H), self.path(moves)

    def read(self, value: Any) -> Result:
        """Return the answer's (score, path) as named arrays. Raise `Stop` unless it is a pair that starts with a
        number.
        """
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise Stop(
                "wrong-return", f"own_sweep must return (score, path), but yours returned {describe_object(value)}."
            )
        score, path = map(as_numbers, value)
        if score is None or score.size != 1:
            raise Stop("wrong-return", f"`score` must be one number, but yours is {describe_object(value[0])}.")
        # A path that is still to be written does not cost the score its share.
        return {"score": score.reshape(()), "path": path if path is not None and path.shape[1:] == (2,) else NO_PATH}


def explain(model: Sweep, actual: Result, wrong_masks: Result) -> Evidence:
    """Describe a wrong score, path or launch."""
    case, want = model.case, Sweep(model.case).result()
    far = model.rules.cell(case.m, case.n)
    if "score" in wrong_masks:
        line, slot = model.rules.slot(case.m, case.n)
        H = solved(case).H
        told = (
            f"Your score is {actual['score']}. The far corner is cell {far}, in line {line}, slot {slot} of `H`, and "
        )
        told += f"after a whole sweep it holds {H[line, slot]}."
        in_order = np.array_equal(actual["d"], want["d"])
        return Evidence(told if in_order else f"{told} {launching.describe_launch_order(actual['d'], want['d'])}")
    if "d" in wrong_masks:
        return Evidence(launching.describe_launch_order(actual["d"], want["d"]))
    if "block" in wrong_masks:
        block = next(block for block in actual["block"] if tuple(block) != BLOCK)
        return Evidence(
            f"Your driver launched blocks of {launching.without_trailing_ones(block, 1)} threads. They should be (32,)."
        )
    yours, right = (" ".join(f"({i:g}, {j:g})" for i, j in result["path"][:80]) for result in (actual, want))
    if not yours:
        return Evidence(f"Your path is empty, or is not a list of (row, column) pairs. It should be {right}.")
    return Evidence("Your path is not the one that the kernel's moves give.", working=f"yours  {yours}\nright  {right}")
